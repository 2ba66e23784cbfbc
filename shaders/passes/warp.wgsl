// Warps and blends a finished picture for a projector. The engine puts color.wgsl before this, and src/model/warp.rs is
// the other copy.

override is_source_linear: bool;
override wants_linear: bool;

// An interpolated point with less W than this is next to one that was not measured.
const MEASURED = 0.999;
// How far past the drawn picture's edge a point may lie by rounding, as a share of the picture.
const EDGE_SLACK = 1e-4;

struct Warp {
    source_from_point: mat4x4f,
    // These turn a place of the projector's picture into a column and a row of `points`.
    grid_scale: vec2f,
    grid_offset: vec2f,
    target_size: vec2f,
    // The exponent of the projector's response, or 0 for the sRGB curve.
    gamma: f32,
}

@group(0) @binding(0) var<uniform> warp: Warp;
@group(0) @binding(1) var source: texture_2d<f32>;
@group(0) @binding(2) var points: texture_2d<f32>;
@group(0) @binding(3) var alpha_map: texture_2d<f32>;
@group(0) @binding(4) var beta_map: texture_2d<f32>;
@group(0) @binding(5) var bilinear: sampler;

@vertex
fn full_screen_triangle(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(4.0 * vec2f(f32(index & 1u), f32(index >> 1u)) - 1.0, 0.0, 1.0);
}

// A sampler's weights have only 8 bits, which would leave steps of several pixels between the points of a coarse grid.
fn point_at(place: vec2f) -> vec4f {
    let last = textureDimensions(points) - 1u;
    let position = clamp(place * warp.grid_scale + warp.grid_offset, vec2f(0.0), vec2f(last));
    let first = vec2u(position);
    let next = min(first + 1u, last);
    let weights = fract(position);
    let upper = mix(textureLoad(points, first, 0), textureLoad(points, vec2u(next.x, first.y), 0), weights.x);
    let lower = mix(textureLoad(points, vec2u(first.x, next.y), 0), textureLoad(points, next, 0), weights.x);
    return mix(upper, lower, weights.y);
}

// Some devices give no number for a power of 0.
fn power(base: vec3f, exponent: f32) -> vec3f {
    return select(pow(base, vec3f(exponent)), vec3f(0.0), base <= vec3f(0.0));
}

@fragment
fn warp_and_blend(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    let place = pixel.xy / warp.target_size;
    let point = point_at(place);
    let projected = warp.source_from_point * point;
    let is_shown = point.w >= MEASURED && projected.w > 0.0
        && all(abs(projected.xy - 0.5 * projected.w) <= vec2f((0.5 + EDGE_SLACK) * projected.w));
    let sampled = textureSampleLevel(source, bilinear, projected.xy / projected.w, 0.0).rgb;
    var signal = select(vec3f(0.0), sampled, is_shown);
    if is_source_linear {
        signal = srgb_from_linear(signal);
    }

    let alpha = textureSampleLevel(alpha_map, bilinear, place, 0.0).rgb;
    let beta = textureSampleLevel(beta_map, bilinear, place, 0.0).rgb;
    let share = alpha * (1.0 - beta);
    if warp.gamma > 0.0 {
        signal = power(power(signal, warp.gamma) * share + beta, 1.0 / warp.gamma);
    } else {
        signal = srgb_from_linear(linear_from_srgb(signal) * share + beta);
    }
    if wants_linear {
        signal = linear_from_srgb(signal);
    }
    return vec4f(signal, 1.0);
}
