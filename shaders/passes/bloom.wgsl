// Bloom: a pyramid of ever wider blurs, summed on the way back up (Jimenez, "Next Generation Post Processing in Call of
// Duty: Advanced Warfare", 2014). Every filter is a B-spline whose weights sum to 1, so no light is lost or made, and a
// lamp's glow does not pulse as it crosses the texels.

@group(0) @binding(2) var light: SAMPLED_TEXTURE;
@group(0) @binding(2) var finer: texture_2d<f32>;
@group(0) @binding(2) var same_level: texture_2d<f32>;
@group(0) @binding(3) var coarser: texture_2d<f32>;

// The standard deviation of a level's whole blur, in its texels. bloom.rs has the same number.
const BLUR_TEXELS = 0.93;

fn sample_at(image: texture_2d<f32>, texel: vec2f) -> vec3f {
    return textureSampleLevel(image, bilinear, texel / vec2f(textureDimensions(image)), 0.0).rgb;
}

// The mean of all samples of two by two pixels.
@fragment
fn halve(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let first = 2 * vec2i(position.xy);
    let sum = sum_of_samples(light, first) + sum_of_samples(light, first + vec2i(1, 0))
        + sum_of_samples(light, first + vec2i(0, 1)) + sum_of_samples(light, first + 1);
    return vec4f(min(sum / f32(4u * SAMPLE_COUNT), vec3f(6e4)), 1.0);
}

// Three bilinear taps weigh six texels by 1, 5, 10, 10, 5 and 1.
const OUTER_TAP = 1.5 + 1.0 / 6.0;

fn filtered_row(centre: vec2f) -> vec3f {
    let aside = vec2f(OUTER_TAP, 0.0);
    return 0.625 * sample_at(finer, centre) + 0.1875 * (sample_at(finer, centre - aside) + sample_at(finer, centre + aside));
}

@fragment
fn downsample(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let centre = 2.0 * position.xy;
    let up = vec2f(0.0, OUTER_TAP);
    return vec4f(0.625 * filtered_row(centre) + 0.1875 * (filtered_row(centre - up) + filtered_row(centre + up)), 1.0);
}

// A cubic B-spline from four bilinear taps (Sigg and Hadwiger, GPU Gems 2, chapter 20).
fn sample_cubic(image: texture_2d<f32>, texel: vec2f) -> vec3f {
    let centre = floor(texel - 0.5) + 0.5;
    let f = texel - centre;
    let second = 2.0 / 3.0 + f * f * (0.5 * f - 1.0);
    let fourth = f * f * f / 6.0;
    let low_weight = (1.0 - f) * (1.0 - f) * (1.0 - f) / 6.0 + second;
    let low = centre - 1.0 + second / low_weight;
    let high = centre + 1.0 + fourth / (1.0 - low_weight);
    let lower_row = mix(sample_at(image, vec2f(high.x, low.y)), sample_at(image, low), low_weight.x);
    let upper_row = mix(sample_at(image, high), sample_at(image, vec2f(low.x, high.y)), low_weight.x);
    return mix(upper_row, lower_row, low_weight.y);
}

// Blends a level with the coarser ones. The result is the mean of all blurs that are at least as wide as its own. In
// `parameters`, a pixel is one of its texels.
//
// Away from the camera's axis a texel spans a smaller angle, and more so radially. The share and a radial blur make up
// for both, so a glow has one shape around the line of sight, whichever screen shows it.
@fragment
fn upsample(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let tangents = off_axis(position.xy);
    let tangent_squared = dot(tangents, tangents);
    let narrowing = 0.5 * log2(1.0 + tangent_squared) / parameters.blur_octaves;
    let wider_share = 1.0 - saturate(parameters.wide_blur - narrowing);
    let whole_share = 1.0 - saturate(parameters.narrow_blur - narrowing);

    // Taps that are too far apart would show as copies of a lamp.
    let radial = sqrt(3.0) * BLUR_TEXELS * tangents * inverseSqrt(max(tangent_squared / 2.5, 1.0));
    let outer = sample_at(same_level, position.xy - radial) + sample_at(same_level, position.xy + radial);
    let own = (4.0 * sample_at(same_level, position.xy) + outer) / 6.0;
    return vec4f(mix(own, sample_cubic(coarser, 0.5 * position.xy), wider_share / max(whole_share, 1e-6)), 1.0);
}
