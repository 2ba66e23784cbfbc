// The backdrop of rough and refracting glass: what has been drawn so far, with mip levels of ever wider blur. In alpha is
// the reciprocal of the distance along the view, so that the mean of several texels leans to what is near.

@group(0) @binding(2) var light: SAMPLED_TEXTURE;
@group(0) @binding(3) var depth_buffer: SAMPLED_TEXTURE;
@group(0) @binding(2) var finer: texture_2d<f32>;

fn nearness(pixel: vec2f) -> f32 {
    return 1.0 / max(linear_depth(textureLoad(depth_buffer, vec2i(pixel), 0).r, pixel), 1e-4);
}

@fragment
fn resolve(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let sum = sum_of_samples(light, vec2i(position.xy));
    return vec4f(min(sum / f32(SAMPLE_COUNT), vec3f(6e4)), nearness(position.xy));
}

// The first level of a reflection's picture, whose samples are resolved already.
@fragment
fn copy(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let color = finite(textureLoad(finer, vec2i(position.xy), 0)).rgb;
    return vec4f(clamp(color, vec3f(0.0), vec3f(6e4)), nearness(position.xy));
}

// Two bilinear taps along each axis weigh four texels by 1, 3, 3 and 1.
@fragment
fn downsample(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let size = textureDimensions(finer);
    let centre = position.xy / vec2f(max(size / 2u, vec2u(1u)));
    var sum = vec4f(0.0);
    for (var tap = 0u; tap < 4u; tap++) {
        let offset = 1.5 * vec2f(vec2u(tap & 1u, tap >> 1u)) - 0.75;
        sum += textureSampleLevel(finer, bilinear, centre + offset / vec2f(size), 0.0);
    }
    return sum / 4.0;
}
