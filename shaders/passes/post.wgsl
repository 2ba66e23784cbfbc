// What the steps of a <ToneMap> command share. Each is one triangle over its output, and has its own textures from
// binding 2 on. A "pixel" is one of the command's source, guard band included.

struct Parameters {
    // Where the corner of pixel 0, 0 lies on the camera's window, and a pixel's size there. The window is one metre ahead.
    window_corner: vec2f,
    window_per_pixel: vec2f,
    // The pixels of the guard band, before the picture's first.
    guard: vec2i,
    // With these, x * depth + y is the distance along the view if that is orthographic, and else its reciprocal.
    depth_terms: vec2f,
    // What a reflection's oblique near plane adds to that, for each unit of the window.
    depth_tilt: vec2f,
    // For an orthographic view, the distance from which a usual lens would see as much. Else 0.
    orthographic_distance: f32,
    // What is left of the exposure after the pre-exposure.
    exposure: f32,
    bloom_strength: f32,
    occlusion_radius: f32,
    // How far the search for occluders may go for each metre of distance.
    occlusion_reach: f32,
    // A level of the bloom has the blurs between these two widths, as shares of the whole range in octaves.
    narrow_blur: f32,
    wide_blur: f32,
    blur_octaves: f32,
    // What multiplies a picture that stays in linear light.
    linear_gain: f32,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var bilinear: sampler;

// The distance that stands for a pixel where nothing was drawn.
const NOTHING = 1e8;

@vertex
fn full_screen_triangle(@builtin(vertex_index) index: u32) -> @builtin(position) vec4f {
    return vec4f(4.0 * vec2f(f32(index & 1u), f32(index >> 1u)) - 1.0, 0.0, 1.0);
}

fn is_orthographic() -> bool {
    return parameters.orthographic_distance > 0.0;
}

fn on_window(pixel: vec2f) -> vec2f {
    return parameters.window_corner + pixel * parameters.window_per_pixel;
}

// The tangents of the angles between a pixel's line of sight and the camera's axis.
fn off_axis(pixel: vec2f) -> vec2f {
    return select(on_window(pixel), vec2f(0.0), is_orthographic());
}

// The distance along the view of a value of the depth buffer, at a pixel.
fn linear_depth(depth: f32, pixel: vec2f) -> f32 {
    let term = parameters.depth_terms.x * depth + parameters.depth_terms.y + dot(parameters.depth_tilt, on_window(pixel));
    return select(select(1.0 / max(term, 1.0 / NOTHING), term, is_orthographic()), NOTHING, depth == 0.0);
}

// Replaces NaN and infinity by 0. It tests bits, since a compiler may assume that every float is finite.
fn finite(value: vec4f) -> vec4f {
    return select(value, vec4f(0.0), (bitcast<vec4u>(value) & vec4u(0x7f800000u)) == vec4u(0x7f800000u));
}

// The sum of a pixel's samples, without what is negative or not finite.
fn sum_of_samples(image: SAMPLED_TEXTURE, pixel: vec2i) -> vec3f {
    let inside = min(pixel, vec2i(textureDimensions(image)) - 1);
    var sum = vec3f(0.0);
    for (var sample = 0; sample < i32(SAMPLE_COUNT); sample++) {
        sum += max(finite(textureLoad(image, inside, sample)).rgb, vec3f(0.0));
    }
    return sum;
}
