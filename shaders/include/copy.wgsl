// Copies a finished picture into another texture. The engine runs this itself, after color.wgsl.

override encode: bool;
override decode: bool;
override flip_rows: bool;
override flip_columns: bool;

@group(0) @binding(0) var picture: texture_2d<f32>;
@group(0) @binding(1) var picture_sampler: sampler;

struct Corner {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
}

@vertex
fn corner(@builtin(vertex_index) index: u32) -> Corner {
    let uv = 2.0 * vec2f(f32(index & 1u), f32(index >> 1u));
    return Corner(vec4f(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, 0.0, 1.0), select(uv, 1.0 - uv, vec2(flip_columns, flip_rows)));
}

@fragment
fn copy(corner: Corner) -> @location(0) vec4f {
    var color = textureSampleLevel(picture, picture_sampler, corner.uv, 0.0).rgb;
    if encode {
        color = srgb_from_linear(color);
    }
    if decode {
        color = linear_from_srgb(color);
    }
    return vec4f(color, 1.0);
}
