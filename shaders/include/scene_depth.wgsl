// The depth buffer of the target, for the vertex and pixel shaders of a <DrawGeometry readsDepth="true">.

// From the middle of a pixel to its sample 0.
@group(2) @binding(0) var<uniform> first_sample_offset: vec2f;
#ifdef HAS_DEPTH_SAMPLES
@group(2) @binding(1) var scene_depth_buffer: texture_multisampled_2d<f32>;
#else
@group(2) @binding(1) var scene_depth_buffer: texture_2d<f32>;
#endif

fn scene_depth_samples() -> i32 {
#ifdef HAS_DEPTH_SAMPLES
    return i32(textureNumSamples(scene_depth_buffer));
#else
    return 1;
#endif
}

// The stored depth of a sample. A pixel outside the target has that of the nearest inside.
fn scene_depth(pixel: vec2i, sample: i32) -> f32 {
    return textureLoad(scene_depth_buffer, clamp(pixel, vec2i(0), vec2i(frame.size) - 1), sample).r;
}

// The stored depths of four samples that are spread over a pixel.
fn four_scene_depths(pixel: vec2i) -> vec4f {
#ifdef HAS_DEPTH_SAMPLES
    let samples = vec3i(1, 2, 3) * scene_depth_samples() / 4;
    return vec4f(scene_depth(pixel, 0), scene_depth(pixel, samples.x), scene_depth(pixel, samples.y), scene_depth(pixel, samples.z));
#else
    return vec4f(scene_depth(pixel, 0));
#endif
}
