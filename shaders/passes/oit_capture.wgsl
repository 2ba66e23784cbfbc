// What the engine puts around a pixel shader, after oit_records.wgsl, to capture its fragments in the A-buffer. The engine
// also defines:
// - VZX_SPILLS, for the second drawing of pixels that overflowed;
// - vzx_visible_samples, which is vzx_depth_test for each sample unless the device has tested depth already;
// - VZX_CLAMPED, if the target holds only 0 to 1;
// - VZX_REVERSED, if depth falls with distance;
// - vzx_radiance and vzx_transmittance, from the context's blend mode.

@group(OIT_GROUP) @binding(3) var vzx_records: texture_storage_2d<rgba32uint, write>;
@group(OIT_GROUP) @binding(4) var vzx_depths: SAMPLED_TEXTURE;

// Before the author's code, which may discard the fragment's neighbours. Returns the depth's slopes.
fn vzx_before(position: vec4f) -> vec2f {
    let slopes = vec2f(dpdx(position.z), dpdy(position.z));
    // A device that cannot skip the second drawing is spared its shading.
    if VZX_SPILLS && atomicLoad(&vzx_words[2u * vzx_strip.pixels]) == 0u {
        discard;
    }
    return slopes;
}

// The bit of a sample, if the fragment is not behind what is there. `offset` is the sample's from the middle of its pixel.
fn vzx_depth_test(position: vec4f, slopes: vec2f, sample: u32, offset: vec2f) -> u32 {
    let own = position.z + dot(slopes, offset);
    let behind = select(1.0, -1.0, VZX_REVERSED) * (own - textureLoad(vzx_depths, vec2u(position.xy), sample).r);
    // A surface must pass against its own depth, whatever the rounding.
    return u32(behind <= vzx_strip.depth_tolerance * position.z + 0.01 * (abs(slopes.x) + abs(slopes.y))) << sample;
}

// After the author's code. Returns the colour of a fragment that is to be blended into the target.
fn vzx_after(position: vec4f, slopes: vec2f, covered: u32, authored: vec4f, second: vec4f) -> vec4f {
    let color = select(vec4f(authored.rgb, saturate(authored.a)), saturate(authored), VZX_CLAMPED);
    let radiance = vzx_radiance(color, saturate(second));
    let transmittance = vzx_transmittance(color, saturate(second));
    let samples = covered & vzx_visible_samples(position, slopes);
    let pixel = vzx_pixel(position);
    let contributes = pixel < vzx_strip.pixels && samples != 0u && (any(radiance != vec3f(0.0)) || any(transmittance != vec3f(1.0)));

    // The bits of a positive float sort as it does. 0 stands for no fragment.
    let depth = bitcast<u32>(max(position.z, 1e-30));
    let key = select(0x7f000000u - depth, depth, VZX_REVERSED) + vzx_strip.bias;
    var is_stored = contributes;
    var is_blended = false;
    if VZX_SPILLS {
        let cutoff = atomicLoad(&vzx_words[vzx_strip.pixels + select(0u, pixel, contributes)]);
        is_stored = contributes && cutoff != 0u && key > cutoff;
        is_blended = contributes && key <= cutoff;
    }
    if is_stored {
        let room = vzx_room(vec2u(position.xy));
        let slot = atomicAdd(&vzx_words[pixel], 1u);
        let fits = slot < room.slots;
        // One store serves for both cases, since a software adapter works through a branch that no fragment takes.
        let overflow = vec4u((vzx_strip.pixels + 255u) / 256u, 1u, 1u, 0x7fffffffu);
        let record = select(overflow, vzx_record(key, radiance, transmittance, samples), fits);
        textureStore(vzx_records, select(vec2u(), vzx_record_texel(room, slot), fits), record);
        if !VZX_SPILLS && !fits && room.layers > 0u {
            vzx_offer(room, key);
        }
    }
    if VZX_SPILLS && !is_blended {
        discard;
    }
    return authored;
}
