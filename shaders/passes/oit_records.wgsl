// The A-buffer of order-independent transparency, which oit_capture.wgsl and oit_resolve.wgsl share. Its names keep clear
// of an author's.
//
// Each pixel of a strip has its own slots, so no pixel can use up another's. It has one for each sample of each layer
// that its tile has room for. A fragment is stored as its radiance and its transmittance, which covers every blend mode
// that is linear in the picture.
//
// Which fragments find a slot in a full pixel depends on the device's timing. So that nothing flickers, such a pixel
// is drawn again: its nearest layers go into the slots, and the others spill straight into the target. Any tile can
// overflow, since rounding may fold more faces over a pixel than its tile has a spare layer for.

const VZX_SAMPLES = SAMPLE_COUNT;
const VZX_TILE = 16u;

struct VzxStrip {
    // Its first pixel in the target.
    corner: vec2u,
    width: u32,
    pixels: u32,
    // Added to the key, so that materials which lie in one plane keep an order, whatever the rounding.
    bias: u32,
    // The share of a depth that may be rounding.
    depth_tolerance: f32,
}

@group(OIT_GROUP) @binding(0) var<uniform> vzx_strip: VzxStrip;
// Each pixel's count; each pixel's cut-off key; a word that is 1 if any has one; and, from the end, the chains.
@group(OIT_GROUP) @binding(1) var<storage, read_write> vzx_words: array<atomic<u32>>;
// Each tile's first layer in the A-buffer and, in the high half, its number of layers.
@group(OIT_GROUP) @binding(2) var vzx_tiles: texture_storage_2d<r32uint, read>;

// A pixel's part of the A-buffer.
struct VzxRoom {
    first_layer: u32,
    layers: u32,
    slots: u32,
    // The pixel's place in its tile.
    place: u32,
}

fn vzx_room(at: vec2u) -> VzxRoom {
    let tile = textureLoad(vzx_tiles, at / VZX_TILE).x;
    // Block by block of 4x4, since pixels that are shaded together then share cache lines.
    let block = at % VZX_TILE / 4u;
    let place = (block.y * (VZX_TILE / 4u) + block.x) * 16u + at.y % 4u * 4u + at.x % 4u;
    return VzxRoom(tile & 0xffffu, tile >> 16u, (tile >> 16u) * VZX_SAMPLES, place);
}

// The index of a fragment's pixel, which is `pixels` or more outside the strip. A scissor rectangle is not enough: with
// several samples, Mesa's software driver lets some of the next pixel's through it.
fn vzx_pixel(position: vec4f) -> u32 {
    let at = vec2u(position.xy) - vzx_strip.corner;
    return select(0xffffffffu, at.y * vzx_strip.width + at.x, at.x < vzx_strip.width && at.y < 0x10000u);
}

// Records are texels, which a software adapter reads several times as fast as a buffer. They come in pages of one slot
// of one tile. The first page has only the overflow record, which a pixel that overflows sets.
fn vzx_record_texel(room: VzxRoom, slot: u32) -> vec2u {
    let index = (1u + room.first_layer * VZX_SAMPLES + slot) * VZX_TILE * VZX_TILE + room.place;
    return vec2u(index % 4096u, index / 4096u);
}

// x is the key, which is greater for nearer fragments; y and z hold the radiance as bfloat16, and the opacity in
// 16 bits; w holds the root of the transmittance's tint, which keeps its dark colours apart, and the samples covered, in bytes.
fn vzx_record(key: u32, radiance: vec3f, transmittance: vec3f, samples: u32) -> vec4u {
    let most = max(max(transmittance.r, transmittance.g), max(transmittance.b, 1e-9));
    let light = (bitcast<vec3u>(radiance) + 0x8000u) >> vec3u(16u);
    let opacity = u32(saturate(1.0 - most) * 65535.0 + 0.5);
    let tint = pack4x8unorm(vec4f(sqrt(transmittance / most), 0.0));
    return vec4u(key, light.r | light.g << 16u, light.b | opacity << 16u, tint | samples << 24u);
}

// A pixel's chain has a link for each layer. It holds the greatest keys that were offered to it, in order, and is zero
// between strips.
fn vzx_chain_index(room: VzxRoom, link: u32) -> u32 {
    return arrayLength(&vzx_words) - 1u - ((room.first_layer + link) * VZX_TILE * VZX_TILE + room.place);
}

// The first step only looks at the last link, which turns most keys away. It is part of the loop, since a software
// adapter works through each access once, even if no fragment comes here.
fn vzx_offer(room: VzxRoom, key: u32) {
    var carried = key;
    for (var link = -1; link < i32(room.layers) && carried != 0u; link++) {
        let held = atomicMax(&vzx_words[vzx_chain_index(room, min(u32(link), room.layers - 1u))], select(carried, 0u, link < 0));
        carried = select(min(carried, held), select(0u, key, key > held), link < 0);
    }
}
