// Sorts and blends each sample's fragments in the A-buffer, over the target. The engine puts oit_records.wgsl before this.

@group(0) @binding(3) var records: texture_storage_2d<rgba32uint, read>;
@group(0) @binding(4) var<storage, read_write> counters: Counters;

fn load_record(room: VzxRoom, slot: u32) -> vec4u {
    return textureLoad(records, vzx_record_texel(room, slot));
}

fn count(pixel: u32) -> u32 {
    return select(0u, atomicLoad(&vzx_words[pixel]), pixel < vzx_strip.pixels);
}

fn covers(record: vec4u, sample: u32) -> bool {
    return VZX_SAMPLES == 1u || (record.w & 1u << (24u + sample)) != 0u;
}

fn radiance(record: vec4u) -> vec3f {
    return bitcast<vec3f>(vec3u(record.y << 16u, record.y & 0xffff0000u, record.z << 16u));
}

fn transmittance(record: vec4u) -> vec3f {
    let root = unpack4x8unorm(record.w).rgb;
    return root * root * (1.0 - unpack2x16unorm(record.z).y);
}

// Empties a pixel that overflowed, and notes the key of the first fragment past its nearest layers.
@compute @workgroup_size(256)
fn find_cutoff(@builtin(global_invocation_id) id: vec3u) {
    let pixel = id.x;
    if count(pixel) == 0u {
        return;
    }
    let room = vzx_room(vzx_strip.corner + vec2u(pixel % vzx_strip.width, pixel / vzx_strip.width));
    if count(pixel) <= room.slots || room.layers == 0u {
        return;
    }
    for (var slot = 0u; slot < room.slots; slot++) {
        vzx_offer(room, load_record(room, slot).x);
    }
    var last = 0u;
    for (var link = 0u; link < room.layers; link++) {
        last = atomicExchange(&vzx_words[vzx_chain_index(room, link)], 0u);
    }
    atomicStore(&vzx_words[vzx_strip.pixels + pixel], last);
    atomicStore(&vzx_words[2u * vzx_strip.pixels], 1u);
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

@vertex
fn full_screen_triangle(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(4.0 * vec2f(f32(index & 1u), f32(index >> 1u)) - 1.0, 0.0, 1.0);
}

// Sorts eight fragments at a time, and blends them from the front. Returns their radiance and their opacity.
@fragment
fn radiance_and_opacity(@builtin(position) position: vec4f, @builtin(sample_index) sample: u32) -> @location(0) vec4f {
    let room = vzx_room(vec2u(position.xy));
    let total = min(count(vzx_pixel(position)), room.slots);
    if total == 0u {
        discard;
    }
    var light = vec3f(0.0);
    var clear = vec3f(1.0);
    var last = vec2u(0xffffffffu);
    for (var done = 0u; done < total; done += 8u) {
        var near = SortedFour();
        var far = SortedFour();
        for (var slot = 0u; slot < total; slot++) {
            var key = load_record(room, slot).x;
            key = select(0u, key, key < last.x || (key == last.x && slot < last.y));
            far = insert(far, key, slot, vec2u(near.keys.w, near.slots.w));
            near = insert(near, key, slot, vec2u(0xffffffffu));
        }
        last = vec2u(far.keys.w, far.slots.w);
        for (var left = min(total - done, 8u); left > 0u; left--) {
            let record = load_record(room, near.slots.x);
            near.slots = vec4u(near.slots.yzw, far.slots.x);
            far.slots = far.slots.yzwx;
            light = select(light, light + clear * radiance(record), covers(record, sample));
            clear = select(clear, clear * transmittance(record), covers(record, sample));
        }
    }
    return vec4f(light, 1.0 - max(max(clear.r, clear.g), clear.b));
}

// A product needs no sorting.
@fragment
fn colored_transmittance(@builtin(position) position: vec4f, @builtin(sample_index) sample: u32) -> @location(0) vec4f {
    let room = vzx_room(vec2u(position.xy));
    var clear = vec3f(1.0);
    for (var left = min(count(vzx_pixel(position)), room.slots); left > 0u; left--) {
        let record = load_record(room, left - 1u);
        clear = select(clear, clear * transmittance(record), covers(record, sample));
    }
    return vec4f(clear, dot(clear, LUMINANCE));
}
