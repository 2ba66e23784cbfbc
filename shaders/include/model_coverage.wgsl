// Alpha to coverage for the alpha test of model.shader. It writes a sample mask, since `output_alpha` needs the alpha.

#ifdef MSAA_16
const SAMPLES = 16.0;
#endif
#ifdef MSAA_8
const SAMPLES = 8.0;
#endif
#ifdef MSAA_4
const SAMPLES = 4.0;
#endif
#ifdef MSAA_2
const SAMPLES = 2.0;
#endif
#ifdef MSAA_1
const SAMPLES = 1.0;
#endif

// The alpha of four neighbouring texels of the full-size maps, a share of a pixel away from its centre.
fn finest_alphas(in: Varyings, offset: vec2f) -> vec4f {
    var alphas = vec4f(1.0);
#ifndef _F12_NoAlbedoMap
    alphas *= textureGather(3, albedoMap, albedoMap_sampler, shifted_uv(albedo_uv(in), offset));
#endif
#ifdef _F07_OpacityMap
    alphas *= textureGather(3, opacityMap, opacityMap_sampler, shifted_uv(in.other_uvs.xy, offset));
#endif
    return alphas;
}

fn shifted_uv(uv: vec2f, pixels: vec2f) -> vec2f {
    return uv + pixels.x * dpdx(uv) + pixels.y * dpdy(uv);
}

fn texels_per_pixel(uv: vec2f, size: vec2u) -> f32 {
    return max(length(dpdx(uv) * vec2f(size)), length(dpdy(uv) * vec2f(size)));
}

// 0 while the maps are magnified, and 1 once a pixel covers several texels.
fn minification(in: Varyings) -> f32 {
    var texels = 0.0;
#ifndef _F12_NoAlbedoMap
    texels = texels_per_pixel(albedo_uv(in), textureDimensions(albedoMap));
#endif
#ifdef _F07_OpacityMap
    texels = max(texels, texels_per_pixel(in.other_uvs.xy, textureDimensions(opacityMap)));
#endif
    return saturate(texels - 1.0);
}

// The share of the texels under a pixel that pass the test.
//
// If every texel is clear or solid, the filtered alpha is just that, and is steady. Some full-size texels correct it for
// any other alpha, as a control variate. Only what two places agree on counts, so soft rims of wires add no noise.
fn minified_coverage(in: Varyings, alpha: f32) -> f32 {
    let uniforms = constants(in);
    // The alpha where the maps are clear, and where they are solid.
    var range = vec2f(uniforms.emission.w, uniforms.diffuse.a);
#ifdef _F09_VertexColors
    range *= in.color.a;
#endif
    let passes = step(vec2f(alpha_cutoff()), range);
    let filtered = saturate((alpha - range.x) / select(range.y - range.x, 1.0, range.x == range.y));
    let first = coverage_error(finest_alphas(in, vec2f(0.3, 0.15)), range, passes);
    let second = coverage_error(finest_alphas(in, vec2f(-0.3, -0.15)), range, passes);
    return mix(passes.x, passes.y, filtered) + clamp(0.0, min(first, second), max(first, second));
}

fn coverage_error(texels: vec4f, range: vec2f, passes: vec2f) -> f32 {
    let passed = step(vec4f(alpha_cutoff()), mix(range.xxxx, range.yyyy, texels));
    return dot(passed - mix(passes.xxxx, passes.yyyy, texels), vec4f(0.25));
}

// The samples that a fragment of this alpha covers.
fn coverage_mask(in: Varyings, alpha: f32) -> u32 {
    let far = minification(in);
    let coverage = saturate(mix(sharpened_alpha(alpha), minified_coverage(in, alpha), far));
    // Far away, an ordered dither keeps the coverage that is finer than a sample.
    let cell = vec2u(in.clip.xy) & vec2u(1u);
    let threshold = (f32(2u * (cell.x ^ cell.y) + cell.y) + 0.5) / 4.0;
    return (1u << u32(coverage * SAMPLES + mix(0.5, threshold, far))) - 1u;
}
