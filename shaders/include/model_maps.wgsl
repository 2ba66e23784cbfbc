// Reads the maps of model.shader that lie as the albedo map does, unless their samplers have UV mappings of their own.

#include "builtin:shaders/include/luminance.wgsl"

fn albedo_uv(in: Varyings) -> vec2f {
    return vec2f(in.position_u.w, in.normal_v.w);
}

fn uv_sets(in: Varyings) -> vec4f {
#ifdef WITH_UV_MAPPINGS
    return in.uv_sets;
#else
    return vec4f(0.0);
#endif
}

// The number that a ramp makes of a texel. model.shader says what a ramp holds.
fn ramp(values: vec4f, texel: vec4f) -> f32 {
    let stored = dot(texel, vec4f(vec4f(floor(values.z)) == vec4f(0.0, 1.0, 2.0, 3.0)));
    return mix(values.y, values.x, select(stored, dot(texel.rgb, LUMINANCE), values.z >= 4.0));
}

fn specular_texel(in: Varyings) -> vec3f {
#ifdef _F11_SpecularMap
    return textureSample(specularMap, specularMap_sampler, specularMap_mapped_uv(uv_sets(in), albedo_uv(in))).rgb;
#else
    return vec3f(1.0);
#endif
}

#ifdef WITH_matSpecularLevel
fn specular_level(in: Varyings) -> f32 {
#ifdef WITH_specularLevelMap
    let uv = specularLevelMap_mapped_uv(uv_sets(in), albedo_uv(in));
    return ramp(material.matSpecularLevel, textureSample(specularLevelMap, specularLevelMap_sampler, uv));
#else
    return material.matSpecularLevel.x;
#endif
}
#endif

// What the occlusion map and the authored light map leave of the ambient or baked light.
fn ambient_share(in: Varyings) -> vec3f {
    var share = vec3f(1.0);
#ifdef AMBIENT_MAPS
#ifdef WITH_occlusionMap
    let occlusion_uv = occlusionMap_mapped_uv(uv_sets(in), albedo_uv(in));
    share *= ramp(material.matOcclusion, textureSample(occlusionMap, occlusionMap_sampler, occlusion_uv));
#endif
#ifdef WITH_lightMap
    share *= textureSample(lightMap, lightMap_sampler, lightMap_mapped_uv(uv_sets(in), albedo_uv(in))).rgb;
#endif
#endif
    return share;
}
