// The last step of a <ToneMap> command. Each sample gets its ambient occlusion, the bloom, the exposure and the curve
// before the samples are averaged, so the edge of a bright lamp is as smooth as any other.

const NEUTRAL = 0u;
const ACES = 1u;
const AGX = 2u;
const CLIP = 3u;
// The light stays as it is, for a picture that another one shows.
const LINEAR = 4u;

override curve: u32;
override has_bloom: bool;
override has_occlusion: bool;

// In alpha is what `output_alpha` has put there.
@group(0) @binding(2) var light: SAMPLED_TEXTURE;
@group(0) @binding(3) var depth_buffer: SAMPLED_TEXTURE;
// At half and at a quarter of the resolution.
@group(0) @binding(4) var occlusion: texture_2d<f32>;
@group(0) @binding(5) var bloom: texture_2d<f32>;

// Every curve is white long before this, and its square is still finite.
const MAX_LIGHT = 1e9;

// The four texels of the ambient occlusion around a pixel.
struct OcclusionTexels {
    visibilities: vec4f,
    depths: vec4f,
    inverse_tolerances: vec4f,
    weights: vec4f,
}

fn occlusion_around(pixel: vec2i) -> OcclusionTexels {
    let low = pixel >> vec2u(1u);
    let high = min(low + 1, vec2i(textureDimensions(occlusion)) - 1);
    let texels = transpose(mat4x4f(
        textureLoad(occlusion, low, 0),
        textureLoad(occlusion, vec2i(high.x, low.y), 0),
        textureLoad(occlusion, vec2i(low.x, high.y), 0),
        textureLoad(occlusion, high, 0),
    ));
    // No weight is quite 0, since the nearest texel may be of another surface.
    let f = select(vec2f(0.05), vec2f(0.5), (pixel & vec2i(1)) == vec2i(1));
    let weights = vec4f(1.0 - f.x, f.x, 1.0 - f.x, f.x) * vec4f(1.0 - f.yy, f.yy);
    return OcclusionTexels(saturate(texels[0]), texels[1], 1.0 / texels[2], weights);
}

// Joint bilateral upsampling (Kopf et al. 2007). What is too thin to have a texel is not occluded.
fn visibility_at(depth: f32, texels: OcclusionTexels) -> f32 {
    let weights = texels.weights * saturate(2.0 - abs(texels.depths - depth) * texels.inverse_tolerances);
    return (dot(weights, texels.visibilities) + 1e-5) / (dot(weights, vec4f(1.0)) + 1e-5);
}

fn mapped(exposed: vec3f) -> vec3f {
    if curve == NEUTRAL {
        return neutral_tone_mapping(exposed);
    } else if curve == ACES {
        return aces_tone_mapping(exposed);
    } else if curve == AGX {
        return agx_tone_mapping(exposed);
    }
    return exposed;
}

// Adds under half a step of 8-bit sRGB. That breaks up bands, and leaves alone a colour that has a code of its own.
fn dithered(color: vec3f, pixel: vec2f) -> vec3f {
    let noise = gradient_noise(pixel) - 0.5;
    let step = (1.35 * sqrt(color) + 0.7 * color) / 255.0;
    return color + noise * step;
}

@fragment
fn tone_map(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let pixel = vec2i(position.xy) + parameters.guard;
    var glow = vec3f(0.0);
    if has_bloom {
        let uv = (vec2f(pixel) + 0.5) / vec2f(4u * textureDimensions(bloom));
        glow = parameters.bloom_strength * textureSampleLevel(bloom, bilinear, uv, 0.0).rgb;
    }
    var texels = OcclusionTexels();
    if has_occlusion {
        texels = occlusion_around(pixel);
    }

    var sum = vec4f(0.0);
    for (var sample = 0; sample < i32(SAMPLE_COUNT); sample++) {
        let stored = finite(textureLoad(light, pixel, sample));
        var color = max(stored.rgb, vec3f(0.0));
        if has_occlusion {
            let indirect_share = saturate(-stored.a / max(dot(color, LUMINANCE), 1e-12));
            let depth = linear_depth(textureLoad(depth_buffer, pixel, sample).r, vec2f(pixel) + 0.5);
            color *= 1.0 - indirect_share * (1.0 - visibility_at(depth, texels));
        }
        if has_bloom {
            color = (1.0 - parameters.bloom_strength) * color + glow;
        }
        let exposed = min(color * parameters.exposure, vec3f(MAX_LIGHT));
        if curve == LINEAR {
            // With no curve to average after, bright samples count for less (Karis, "High Quality Temporal Supersampling", 2014).
            sum += vec4f(color, 1.0) / max(max(exposed.r, exposed.g), max(exposed.b, 1.0));
        } else {
            sum += vec4f(saturate(mapped(exposed)), 1.0);
        }
    }
    let mean = sum.rgb / sum.a;
    let linear = min(parameters.linear_gain * mean, vec3f(6e4));
    return vec4f(select(dithered(mean, position.xy), linear, curve == LINEAR), 1.0);
}
