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

// The normal of the triangle itself, on the side of the eye.
fn facet(in: Varyings) -> vec3f {
    let normal = unit(cross(unit(dpdx(in.position)), unit(dpdy(in.position))));
    return normal * sign(dot(normal, towards_eye(constants(in).around, in.position)));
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

#ifdef _F03_ParallaxMapping
const PARALLAX_STEPS = 12.0;

// The UVs at which the ray from the eye meets the relief, which is cut into the surface.
fn displaced(in: Varyings) -> vec4f {
    let given = constants(in);
    let normal = unit(in.normal);
    let to_eye = towards_eye(given.around, in.position);
    // The way along the surface that the ray makes on its way down to height 0.
    let cosine = dot(normal, to_eye);
    let way = (normal * cosine - to_eye) * material.matParallaxDepth / max(abs(cosine), 0.1);
    let across = cross(dpdy(in.position), normal);
    let area = dot(dpdx(in.position), across);
    let pixels = vec2f(dot(way, across), dot(way, cross(normal, dpdx(in.position)))) * sign(area) / max(abs(area), 1e-30);
    let shift = pixels.x * dpdx(in.uvs) + pixels.y * dpdy(in.uvs);

    let start = uv(in, given.uv_sets.z);
    let end = select(shift.xy, shift.zw, given.uv_sets.z > 0.5);
    let slopes = mat2x2f(dpdx(start), dpdy(start));
    var depth = 0.0;
    var gap = 0.0;
    for (var step = 0.0; step <= PARALLAX_STEPS; step += 1.0) {
        depth = step / PARALLAX_STEPS;
        let texel = textureSampleGrad(normalMap, normalMap_sampler, start + depth * end, slopes[0], slopes[1]);
#ifdef _F02_NormalMapping
        let next = 1.0 - texel.a - depth;
#else
        let next = 1.0 - texel.g - depth;
#endif
        if next <= 0.0 {
            depth += next / max(gap - next, 1e-6) / PARALLAX_STEPS;
            break;
        }
        gap = next;
    }
    return in.uvs + depth * shift;
}
#endif

fn surface(stated: Varyings, is_front: bool) -> Surface {
    var in = stated;
#ifdef _F03_ParallaxMapping
    in.uvs = displaced(stated);
#endif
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
#ifdef _F13_Flat
    normal = facet(in) * select(-1.0, 1.0, is_front) * f32(any(normal != vec3f(0.0)));
#endif
    let at = uv(stated, given.uv_sets.z);
    let shifted = uv(in, given.uv_sets.z);
#ifdef _F02_NormalMapping
    let stored = 2.0 * textureSample(normalMap, normalMap_sampler, shifted).xyz - 1.0;
    normal = tilted(unit(normal), stored.xy / max(stored.z, 0.05), in.position, at);
#endif
#ifdef _F10_BumpMap
    let step = 1.0 / vec2f(textureDimensions(normalMap));
    let height = textureSample(normalMap, normalMap_sampler, shifted).g;
    let right = textureSample(normalMap, normalMap_sampler, shifted + vec2f(step.x, 0.0)).g;
    let above = textureSample(normalMap, normalMap_sampler, shifted - vec2f(0.0, step.y)).g;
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
