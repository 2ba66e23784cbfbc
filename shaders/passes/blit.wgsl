// Blits a finished picture into another texture. The engine puts color.wgsl before this.

override encode_srgb: bool;
override decode_srgb: bool;
override flip_vertical: bool;
override flip_horizontal: bool;

@group(0) @binding(0) var source: texture_2d<f32>;
@group(0) @binding(1) var source_sampler: sampler;

struct Varyings {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn full_screen_triangle(@builtin(vertex_index) index: u32) -> Varyings {
    let uv = 2.0 * vec2f(f32(index & 1u), f32(index >> 1u));
    return Varyings(vec4f(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0), select(uv, 1.0 - uv, vec2(flip_horizontal, flip_vertical)));
}

@fragment
fn blit(in: Varyings) -> @location(0) vec4f {
    var color = textureSampleLevel(source, source_sampler, in.uv, 0.0).rgb;
    if encode_srgb {
        color = srgb_from_linear(color);
    }
    if decode_srgb {
        color = linear_from_srgb(color);
    }
    return vec4f(color, 1.0);
}
