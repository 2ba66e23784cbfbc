// The store of exact translucency, which capture.wgsl and layers.wgsl share. Its names keep clear of an author's.
//
// Each pixel of a band has its own slots, so no pixel can use up another's. A fragment is stored as what it adds and
// what it lets through, which covers every blend mode that is linear in the picture.
//
// Which fragments find a slot in a full pixel depends on the device's timing. So that nothing flickers, such a pixel
// is drawn again: its nearest layers go into the slots, and the others are blended straight into the target.

const VZX_LAYERS = 32u;
const VZX_SAMPLES = SAMPLE_COUNT;

struct VzxBand {
    // Its first pixel in the target.
    corner: vec2u,
    width: u32,
    pixels: u32,
    // For each pixel.
    slots: u32,
    // Added to the key, so that materials which lie in one plane keep an order, whatever the rounding.
    bias: u32,
    depth_sign: f32,
    // The share of a depth that may be rounding.
    slack: f32,
}

@group(LAYER_GROUP) @binding(0) var<uniform> vzx_band: VzxBand;
// Each pixel's count; each pixel's cut; and, from the end, the chains.
@group(LAYER_GROUP) @binding(1) var<storage, read_write> vzx_words: array<atomic<u32>>;
// The gate, which a pixel that overflows sets, and then the records, slot by slot. In a record, x is the key, which is
// greater for nearer fragments; y and z hold what is added and the opacity, in half floats; w holds the tint of what gets
// through and the samples covered, in bytes.
@group(LAYER_GROUP) @binding(2) var<storage, read_write> vzx_records: array<vec4u>;

// The index of a fragment's pixel, which is `pixels` or more outside the band. A scissor rectangle is not enough: with
// several samples, Mesa's software driver lets some of the next pixel's through it.
fn vzx_pixel(position: vec4f) -> u32 {
    let at = vec2u(position.xy) - vzx_band.corner;
    return select(0xffffffffu, at.y * vzx_band.width + at.x, at.x < vzx_band.width && at.y < 0x10000u);
}

fn vzx_place(slot: u32, pixel: u32) -> u32 {
    return 1u + slot * vzx_band.pixels + pixel;
}

fn vzx_record(key: u32, added: vec3f, through: vec3f, samples: u32) -> vec4u {
    let most = max(max(through.r, through.g), max(through.b, 1e-9));
    let light = clamp(added, vec3f(-6e4), vec3f(6e4));
    let tint = pack4x8unorm(vec4f(through / most, 0.0));
    return vec4u(key, pack2x16float(light.rg), pack2x16float(vec2f(light.b, 1.0 - most)), tint | samples << 24u);
}

// A pixel's chain holds the greatest keys that were offered to it, in order, and is zero between bands.
fn vzx_link(pixel: u32, link: u32) -> u32 {
    return arrayLength(&vzx_words) - 1u - (link * vzx_band.pixels + pixel);
}

fn vzx_offer(pixel: u32, key: u32) {
    var carried = select(0u, key, key > atomicLoad(&vzx_words[vzx_link(pixel, VZX_LAYERS)]));
    for (var link = 0u; link <= VZX_LAYERS && carried != 0u; link++) {
        carried = min(carried, atomicMax(&vzx_words[vzx_link(pixel, link)], carried));
    }
}
