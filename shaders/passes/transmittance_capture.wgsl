// What the engine puts around a pixel shader to draw its fragments into the transmittance map, which
// include/transmittance.wgsl explains. Only the fragment's transmittance is used, so the compiler drops its shading. The engine
// also defines:
// - VZX_INNER, for the second drawing, which knows each pixel's nearest and farthest layer;
// - VZX_TESTS_DEPTH, if opaque surfaces hide the fragments;
// - VZX_MAY_REFRACT, for glass that can blur what is behind it, however clear it is;
// - VZX_CLAMPED, VZX_REVERSED and vzx_transmittance, as for oit_capture.wgsl.

@group(2) @binding(1) var vzx_depths: SAMPLED_TEXTURE;
@group(2) @binding(2) var vzx_outer_layers: texture_2d<f32>;

// A layer that lets less through counts as one of this transmittance.
const VZX_LEAST_TRANSMITTANCE = 1.0 / 4096.0;

// Before the author's code, which may discard the fragment's neighbours. Returns the depth's slopes.
fn vzx_before(position: vec4f) -> vec2f {
    return vec2f(dpdx(position.z), dpdy(position.z));
}

fn vzx_reversed(depth: f32) -> f32 {
    return select(1.0 - depth, depth, VZX_REVERSED);
}

// Whether a fragment is behind all the samples of its pixel. A decal must not be, whatever the rounding.
fn vzx_is_hidden(position: vec4f, slopes: vec2f) -> bool {
    var farthest = 1.0;
    for (var sample = 0u; sample < SAMPLE_COUNT; sample++) {
        farthest = min(farthest, vzx_reversed(textureLoad(vzx_depths, vec2u(position.xy), sample).r));
    }
    return 1.0001 * vzx_reversed(position.z) + abs(slopes.x) + abs(slopes.y) < farthest;
}

// After the author's code. Returns a colour for the depths, which keep the greatest, and one for each slab, which add up.
fn vzx_after(position: vec4f, slopes: vec2f, covered: u32, authored: vec4f, second: vec4f) -> mat3x4f {
    let color = select(vec4f(authored.rgb, saturate(authored.a)), saturate(authored), VZX_CLAMPED);
    let transmittance = clamp(vzx_transmittance(color, saturate(second)), vec3f(VZX_LEAST_TRANSMITTANCE), vec3f(1.0));
    let is_clear = !VZX_MAY_REFRACT && all(transmittance > vec3f(0.999));
    if is_clear || (VZX_TESTS_DEPTH && vzx_is_hidden(position, slopes)) {
        discard;
    }
    let nearness = vzx_nearness(vzx_reversed(position.z));
    let farness = vzx_flipped(nearness);
    if !VZX_INNER {
        return mat3x4f(vec4f(nearness, farness, 0.0, 0.0), vec4f(0.0), vec4f(0.0));
    }
    let outer = textureLoad(vzx_outer_layers, vec2u(position.xy), 0);
    if farness >= VZX_ROUNDING * outer.y {
        discard;
    }
    let absorbance = -log2(transmittance);
    let slab = vec4f(absorbance, dot(absorbance, vec3f(1.0 / 3.0)) * log2(outer.x / nearness));
    let in_front = f32(nearness * nearness >= outer.x * vzx_flipped(outer.y));
    let behind = 1.0 - in_front;
    return mat3x4f(vec4f(in_front * farness, behind * nearness, behind * farness, 0.0), in_front * slab, behind * slab);
}
