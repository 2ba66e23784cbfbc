// The surface that a material of model.shader gives a fragment.

#include "builtin:shaders/include/model_varyings.wgsl"
#include "builtin:shaders/include/lighting.wgsl"

fn albedo_uv(in: Varyings) -> vec2f {
    return vec2f(in.position_u.w, in.normal_v.w);
}

// Straight colour and opacity.
fn albedo(in: Varyings) -> vec4f {
    let uniforms = constants(in);
    var color = vec4f(uniforms.diffuse.rgb, 1.0);
#ifndef _F12_NoAlbedoMap
    let texel = textureSample(albedoMap, albedoMap_sampler, albedo_uv(in));
    color *= vec4f(texel.rgb * (1.0 / max(texel.a, 1e-4)), texel.a);
#endif
#ifdef _F07_OpacityMap
    color.a *= textureSample(opacityMap, opacityMap_sampler, in.other_uvs.xy).a;
#endif
    color.a = mix(uniforms.emission.w, uniforms.diffuse.a, color.a);
#ifdef _F09_VertexColors
    color *= in.color;
#endif
    return color;
}

// The normal of the triangle itself, on the side of the eye.
fn face_normal(in: Varyings) -> vec3f {
    let position = in.position_u.xyz;
    let normal = unit(cross(unit(dpdx(position)), unit(dpdy(position))));
    return normal * sign(dot(normal, direction_to_eye(constants(in).around, position)));
}

// Tilts a normal by slopes along u and v. The tangent frame comes from the screen-space derivatives of the position and
// the UVs, so meshes need no tangents.
fn perturbed_normal(normal: vec3f, slopes: vec2f, position: vec3f, uv: vec2f) -> vec3f {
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

// Parallax occlusion mapping (Tatarchuk 2006): moves the UVs to where the ray from the eye meets the relief, which is cut
// into the surface.
fn parallax_shifted(in: Varyings) -> Varyings {
    let position = in.position_u.xyz;
    let normal = unit(in.normal_v.xyz);
    let to_eye = direction_to_eye(constants(in).around, position);
    // The way along the surface that the ray makes on its way down to height 0.
    let cosine = dot(normal, to_eye);
    let way = (normal * cosine - to_eye) * material.matParallaxDepth / max(abs(cosine), 0.1);
    let across = cross(dpdy(position), normal);
    let area = dot(dpdx(position), across);
    let pixels = vec2f(dot(way, across), dot(way, cross(normal, dpdx(position)))) * sign(area) / max(abs(area), 1e-30);
    let start = in.normal_uv;
    let slopes = mat2x2f(dpdx(start), dpdy(start));
    let end = slopes * pixels;
    let albedo_end = mat2x2f(dpdx(albedo_uv(in)), dpdy(albedo_uv(in))) * pixels;
    let other_ends = mat2x4f(dpdx(in.other_uvs), dpdy(in.other_uvs)) * pixels;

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
    var out = in;
    out.position_u.w += depth * albedo_end.x;
    out.normal_v.w += depth * albedo_end.y;
    out.normal_uv += depth * end;
    out.other_uvs += depth * other_ends;
    return out;
}
#endif

fn surface(unshifted: Varyings, is_front: bool) -> Surface {
    var in = unshifted;
#ifdef _F03_ParallaxMapping
    in = parallax_shifted(unshifted);
#endif
    let uniforms = constants(in);
    let color = albedo(in);
    let position = in.position_u.xyz;
    var out = Surface(position, vec3f(0.0), color.rgb, color.a, uniforms.specular.rgb, uniforms.specular.a, uniforms.emission.rgb);
#ifdef _F11_SpecularMap
    out.specular *= textureSample(specularMap, specularMap_sampler, albedo_uv(in)).rgb;
#endif
#ifdef _F08_EmissiveMap
    out.emission *= textureSample(emissiveMap, emissiveMap_sampler, in.other_uvs.zw).rgb;
#endif
#ifndef _F06_Unlit
    var normal = in.normal_v.xyz;
#ifdef _F13_Flat
    normal = face_normal(in) * select(-1.0, 1.0, is_front) * f32(any(normal != vec3f(0.0)));
#endif
#ifdef _F02_NormalMapping
    let stored = 2.0 * textureSample(normalMap, normalMap_sampler, in.normal_uv).xyz - 1.0;
    // A map with no blue, such as a BC5 one, holds the x and y of unit normals.
    let z = select(stored.z, sqrt(saturate(1.0 - dot(stored.xy, stored.xy))), stored.z == -1.0);
    normal = perturbed_normal(unit(normal), stored.xy / max(z, 0.05), position, unshifted.normal_uv);
#endif
#ifdef _F10_BumpMap
    let step = 1.0 / vec2f(textureDimensions(normalMap));
    let height = textureSample(normalMap, normalMap_sampler, in.normal_uv).g;
    let right = textureSample(normalMap, normalMap_sampler, in.normal_uv + vec2f(step.x, 0.0)).g;
    let above = textureSample(normalMap, normalMap_sampler, in.normal_uv - vec2f(0.0, step.y)).g;
    normal = perturbed_normal(unit(normal), 2.0 * (height - vec2f(right, above)), position, unshifted.normal_uv);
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
