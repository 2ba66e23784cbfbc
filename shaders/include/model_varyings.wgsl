#include "builtin:shaders/include/surroundings.wgsl"

// What VS_GENERAL of model.shader hands to a pixel shader.
struct Varyings {
    // Contexts that draw a surface twice need the same depth both times.
    @builtin(position) @invariant clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    // Both sets, with v running down the image.
    @location(2) uvs: vec4f,
#ifdef _F09_VertexColors
    // In linear light.
    @location(3) color: vec4f,
#endif
#ifdef SOFTWARE
    // The constants. To Mesa's software driver, reading one number of a uniform in a pixel shader costs as much as 25
    // multiplications, and reading an input next to nothing.
    @location(4) @interpolate(flat) paint: vec4u,
    @location(5) @interpolate(flat) finish: vec4u,
    @location(6) @interpolate(flat) ambient: vec4u,
    @location(7) @interpolate(flat) sun: vec4f,
    @location(8) @interpolate(flat) viewpoint: vec4f,
#endif
#ifdef _F14_Gouraud
    // For the front and the back, the light of all lamps, with the share of the sun's in w.
    @location(9) front_diffuse: vec4f,
    @location(10) front_specular: vec4f,
    @location(11) back_diffuse: vec4f,
    @location(12) back_specular: vec4f,
#endif
#ifdef _F32_LightMap
    // The light map's u, and its v for the front and the back. Past a triangle's edge lies another surface's light.
    @location(13) @interpolate(perspective, centroid) light_uv: vec3f,
#endif
}

// The uniforms that every pixel needs.
struct Constants {
    diffuse: vec4f,
    specular: vec4f,
    // With the opacity floor in w.
    emission: vec4f,
    uv_sets: vec4f,
    around: Surroundings,
}

fn stated_constants() -> Constants {
    let emission = vec4f(material.matEmissiveCol.rgb, material.matOpacityFloor);
    return Constants(material.matDiffuseCol, material.matSpecParams, emission, material.matUvSets, surroundings());
}

#ifdef SOFTWARE
// Two numbers from 0 to 60,000 in each word, as floats with 5 bits of exponent and 11 of fraction. That driver's own
// half floats are slow.
fn pack(a: vec4f, b: vec4f) -> vec4u {
    let first = bitcast<vec4u>(clamp(a, vec4f(0.0), vec4f(6e4)) * 0x1p-112f) + 0x800u;
    let second = bitcast<vec4u>(clamp(b, vec4f(0.0), vec4f(6e4)) * 0x1p-112f) + 0x800u;
    return (first >> vec4u(12u)) | ((second >> vec4u(12u)) << vec4u(16u));
}

fn low(words: vec4u) -> vec4f {
    return high(words << vec4u(16u));
}

fn high(words: vec4u) -> vec4f {
    return bitcast<vec4f>((words >> vec4u(16u)) << vec4u(12u)) * 0x1p112f;
}
#endif

// A vertex shader must pass its result through this.
fn with_constants(own: Varyings) -> Varyings {
    var out = own;
#ifdef SOFTWARE
    let all = stated_constants();
    let around = all.around;
    out.paint = pack(all.diffuse, all.specular);
    out.finish = pack(all.emission, all.uv_sets);
    out.ambient = pack(vec4f(around.ambient_up, around.sun_color.r), vec4f(around.ambient_down, around.sun_color.g));
    out.sun = vec4f(around.sun_direction, around.sun_color.b);
    out.viewpoint = around.viewpoint;
#endif
    return out;
}

fn constants(in: Varyings) -> Constants {
#ifdef SOFTWARE
    let sun_color = vec3f(low(in.ambient).w, high(in.ambient).w, in.sun.w);
    let around = Surroundings(low(in.ambient).rgb, high(in.ambient).rgb, in.sun.xyz, sun_color, in.viewpoint);
    return Constants(low(in.paint), high(in.paint), low(in.finish), high(in.finish), around);
#else
    return stated_constants();
#endif
}
