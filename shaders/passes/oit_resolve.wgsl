// Sorts and blends each pixel's fragments in the A-buffer, and composites the result. The engine puts oit_records.wgsl
// before this.

// To the pixel shaders, these are the results.
@group(0) @binding(2) var records: texture_2d<u32>;
@group(0) @binding(3) var<storage, read_write> counters: Counters;
// Laid out as the records are, with a slot for each sample.
@group(0) @binding(4) var results: texture_storage_2d<rgba32uint, write>;

fn load_record(slot: u32, pixel: u32) -> vec4u {
    return textureLoad(records, vzx_record_texel(slot, pixel), 0);
}

fn count(pixel: u32) -> u32 {
    return select(0u, atomicLoad(&vzx_words[pixel]), pixel < vzx_strip.pixels);
}

fn radiance(record: vec4u) -> vec3f {
    return vec3f(unpack2x16float(record.y), unpack2x16float(record.z).x);
}

fn transmittance(record: vec4u) -> vec3f {
    return unpack4x8unorm(record.w).rgb * (1.0 - unpack2x16float(record.z).y);
}

// Empties a pixel that overflowed, and notes the key of the first fragment past its nearest layers.
@compute @workgroup_size(256)
fn find_cutoff(@builtin(global_invocation_id) id: vec3u) {
    let pixel = id.x;
    if count(pixel) <= vzx_strip.slots {
        return;
    }
    for (var slot = 0u; slot < vzx_strip.slots; slot++) {
        vzx_offer(pixel, load_record(slot, pixel).x);
    }
    var last = 0u;
    for (var link = 0u; link <= VZX_LAYERS; link++) {
        last = atomicExchange(&vzx_words[vzx_chain_index(pixel, link)], 0u);
    }
    atomicStore(&vzx_words[vzx_strip.pixels + pixel], last);
    atomicStore(&vzx_words[pixel], 0u);
    atomicAdd(&counters.overflowed_pixels, 1u);
}

// Four fragments in order, from the nearest. They stay in registers, as an array would not.
struct SortedFour {
    keys: vec4u,
    slots: vec4u,
}

// Puts a fragment in its place. `above` is the last of the four before these, from which it may have pushed one down.
fn insert(four: SortedFour, key: u32, slot: u32, above: vec2u) -> SortedFour {
    let moves = vec4u(key) >= four.keys;
    let shifts = vec4(key >= above.x, moves.xyz);
    return SortedFour(
        select(four.keys, select(vec4u(key), vec4u(above.x, four.keys.xyz), shifts), moves),
        select(four.slots, select(vec4u(slot), vec4u(above.y, four.slots.xyz), shifts), moves),
    );
}

// Sorts eight fragments at a time and blends them from the front, for four samples at once: one in each component.
fn blend_samples(pixel: u32, total: u32, first_sample: u32) {
    var light = mat3x4f();
    var clear = mat3x4f(vec4f(1.0), vec4f(1.0), vec4f(1.0));
    var last = vec2u(0xffffffffu);
    for (var done = 0u; done < total; done += 8u) {
        var near = SortedFour();
        var far = SortedFour();
        for (var slot = 0u; slot < total; slot++) {
            var key = load_record(slot, pixel).x;
            key = select(0u, key, key < last.x || (key == last.x && slot < last.y));
            far = insert(far, key, slot, vec2u(near.keys.w, near.slots.w));
            near = insert(near, key, slot, vec2u(0xffffffffu));
        }
        last = vec2u(far.keys.w, far.slots.w);
        for (var left = min(total - done, 8u); left > 0u; left--) {
            let record = load_record(near.slots.x, pixel);
            near.slots = vec4u(near.slots.yzw, far.slots.x);
            far.slots = far.slots.yzwx;
            let covers = (vec4u(record.w >> (24u + first_sample)) & vec4u(1u, 2u, 4u, 8u)) != vec4u(0u);
            let own = radiance(record);
            let passed = transmittance(record);
            light[0] = select(light[0], light[0] + clear[0] * own.r, covers);
            light[1] = select(light[1], light[1] + clear[1] * own.g, covers);
            light[2] = select(light[2], light[2] + clear[2] * own.b, covers);
            clear[0] = select(clear[0], clear[0] * passed.r, covers);
            clear[1] = select(clear[1], clear[1] * passed.g, covers);
            clear[2] = select(clear[2], clear[2] * passed.b, covers);
        }
    }
    let lights = transpose(light);
    let clears = transpose(clear);
    textureStore(results, vzx_record_texel(first_sample, pixel), vzx_record(0u, lights[0], clears[0], 0u));
    if VZX_SAMPLES > 1u {
        textureStore(results, vzx_record_texel(first_sample + 1u, pixel), vzx_record(0u, lights[1], clears[1], 0u));
    }
    if VZX_SAMPLES > 2u {
        textureStore(results, vzx_record_texel(first_sample + 2u, pixel), vzx_record(0u, lights[2], clears[2], 0u));
        textureStore(results, vzx_record_texel(first_sample + 3u, pixel), vzx_record(0u, lights[3], clears[3], 0u));
    }
}

@compute @workgroup_size(256)
fn sort_and_blend(@builtin(global_invocation_id) id: vec3u) {
    if id.x < vzx_strip.pixels {
        let total = min(count(id.x), vzx_strip.slots);
        blend_samples(id.x, total, 0u);
        if VZX_SAMPLES > 4u {
            blend_samples(id.x, total, 4u);
        }
    }
}

@vertex
fn full_screen_triangle(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(4.0 * vec2f(f32(index & 1u), f32(index >> 1u)) - 1.0, 0.0, 1.0);
}

fn result(position: vec4f, sample: u32) -> vec4u {
    let pixel = vzx_pixel(position);
    if pixel >= vzx_strip.pixels {
        discard;
    }
    return load_record(sample, pixel);
}

@fragment
fn radiance_and_opacity(@builtin(position) position: vec4f, @builtin(sample_index) sample: u32) -> @location(0) vec4f {
    let record = result(position, sample);
    return vec4f(radiance(record), unpack2x16float(record.z).y);
}

@fragment
fn colored_transmittance(@builtin(position) position: vec4f, @builtin(sample_index) sample: u32) -> @location(0) vec4f {
    return vec4f(transmittance(result(position, sample)), 1.0);
}
