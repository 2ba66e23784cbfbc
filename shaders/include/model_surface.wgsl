// The surface that a material of model.shader gives a fragment.

#include "builtin:shaders/include/model_varyings.wgsl"
#include "builtin:shaders/include/lighting.wgsl"

fn uv(in: Varyings, which: f32) -> vec2f {
    return select(in.uvs.xy, in.uvs.zw, which > 0.5);
}

// Straight colour and opacity.
fn albedo(in: Varyings) -> vec4f {
    let given = constants(in);
    var color = vec4f(given.diffuse.rgb, 1.0);
#ifndef _F12_NoAlbedoMap
    let texel = textureSample(albedoMap, albedoMap_sampler, uv(in, given.uv_sets.x));
    color *= vec4f(texel.rgb * (1.0 / max(texel.a, 1e-4)), texel.a);
#endif
#ifdef _F07_OpacityMap
    color.a *= textureSample(opacityMap, opacityMap_sampler, uv(in, given.uv_sets.y)).a;
#endif
    color.a = mix(given.emission.w, given.diffuse.a, color.a);
#ifdef _F09_VertexColors
    color *= in.color;
#endif
    return color;
}

// Tilts a normal by slopes along u and v. Their directions come from how the position and the UVs change from pixel
// to pixel, so meshes need no tangents.
fn tilted(normal: vec3f, slopes: vec2f, position: vec3f, uv: vec2f) -> vec3f {
    let across = cross(dpdy(position), normal);
    let down = cross(normal, dpdx(position));
    let side = sign(dot(dpdx(position), across));
    let u = across * dpdx(uv.x) + down * dpdy(uv.x);
    let v = across * dpdx(uv.y) + down * dpdy(uv.y);
    let tilt = slopes.x * unit(u) - slopes.y * unit(v);
    return normal + side * material.matBumpScale * tilt;
}

fn surface(in: Varyings, is_front: bool) -> Surface {
    let given = constants(in);
    let color = albedo(in);
    var out = Surface(in.position, vec3f(0.0), color.rgb, color.a, given.specular.rgb, given.specular.a, given.emission.rgb);
#ifdef _F11_SpecularMap
    out.specular *= textureSample(specularMap, specularMap_sampler, uv(in, given.uv_sets.x)).rgb;
#endif
#ifdef _F08_EmissiveMap
    out.emission *= textureSample(emissiveMap, emissiveMap_sampler, uv(in, given.uv_sets.w)).rgb;
#endif
#ifndef _F06_Unlit
    var normal = in.normal;
    let at = uv(in, given.uv_sets.z);
#ifdef _F02_NormalMapping
    let stored = 2.0 * textureSample(normalMap, normalMap_sampler, at).xyz - 1.0;
    normal = tilted(unit(normal), stored.xy / max(stored.z, 0.05), in.position, at);
#endif
#ifdef _F10_BumpMap
    let step = 1.0 / vec2f(textureDimensions(normalMap));
    let height = textureSample(normalMap, normalMap_sampler, at).g;
    let right = textureSample(normalMap, normalMap_sampler, at + vec2f(step.x, 0.0)).g;
    let above = textureSample(normalMap, normalMap_sampler, at - vec2f(0.0, step.y)).g;
    normal = tilted(unit(normal), 2.0 * (height - vec2f(right, above)), in.position, at);
#endif
    out.normal = unit(normal) * select(-1.0, 1.0, is_front);
#endif
#ifdef _F05_AlphaTest
    if color.a < 0.5 {
        discard;
    }
#endif
    return out;
}
