// The surface that a material of model.shader gives a fragment.

#include "builtin:shaders/include/model_varyings.wgsl"
#include "builtin:shaders/include/lighting.wgsl"
#include "builtin:shaders/include/model_maps.wgsl"
#ifdef _F30_MetallicRoughness
#ifndef _F06_Unlit
#define METALLIC_ROUGHNESS
#include "builtin:shaders/include/model_metallic_roughness.wgsl"
#endif
#endif

// Trilinear filtering blurs more than a pixel is wide, and under a tone mapping curve the paper then swallows the print of a
// sign. Half a mip level makes up for that. The wires of a cut-out would crawl.
#ifdef PHYSICAL
#ifndef _F05_AlphaTest
#define SHARPENS_COLORS
#endif
#endif

fn sample_color(map: texture_2d<f32>, filtering: sampler, uv: vec2f) -> vec4f {
#ifdef SHARPENS_COLORS
    return textureSampleBias(map, filtering, uv, -0.5);
#else
    return textureSample(map, filtering, uv);
#endif
}

// Straight colour and opacity.
fn albedo(in: Varyings) -> vec4f {
    let uniforms = constants(in);
    var color = vec4f(uniforms.diffuse.rgb, 1.0);
#ifndef _F12_NoAlbedoMap
    let texel = sample_color(albedoMap, albedoMap_sampler, albedo_uv(in));
    color *= vec4f(texel.rgb * (1.0 / max(texel.a, 1e-4)), texel.a);
#endif
#ifdef WITH_detailMap
    color *= vec4f(textureSample(detailMap, detailMap_sampler, detailMap_mapped_uv(uv_sets(in), albedo_uv(in))).rgb, 1.0);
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

fn alpha_cutoff() -> f32 {
#ifdef WITH_matAlphaCutoff
    return material.matAlphaCutoff;
#else
    return 0.5;
#endif
}

// The alpha test, with its edge as wide as a pixel (Golus, "Anti-aliased Alpha Test", 2017).
fn sharpened_alpha(alpha: f32) -> f32 {
    return saturate((alpha - alpha_cutoff() + 1e-5) / max(fwidth(alpha), 1e-5) + 0.5);
}

// How a point combines with what lies behind it, for each of red, green and blue.
struct Blending {
    // The weight of the surface's own light.
    coverage: vec3f,
    // The weight of the light from behind.
    transmittance: vec3f,
    // The part of that which passes through the material, and not between its specks.
    refracted: vec3f,
}

#ifdef WITH_matTint
// `color` is the point's base colour and alpha, and `unreflected` the share of light that can enter it.
fn tinted_blending(in: Varyings, color: vec4f, unreflected: f32) -> Blending {
    var opacity_color = material.matOpacityCol.rgb;
#ifdef WITH_opacityColorMap
    let uv = opacityColorMap_mapped_uv(uv_sets(in), albedo_uv(in));
    opacity_color = mix(material.matOpacityCol.www, opacity_color, textureSample(opacityColorMap, opacityColorMap_sampler, uv).rgb);
#endif
    var alpha = saturate(color.a);
    var tint = material.matTint.rgb;
#ifdef _F05_AlphaTest
#ifdef PHYSICAL
    alpha = sharpened_alpha(color.a);
#else
    alpha = f32(color.a >= alpha_cutoff());
#endif
    tint = mix(vec3f(1.0), tint, alpha);
#endif
    let coverage = saturate(alpha * opacity_color);
    var refracted = vec3f(0.0);
#ifdef METALLIC_ROUGHNESS
    refracted = coverage * unreflected * transmission(in) * transmitted_color(in, color.rgb);
#endif
    return Blending(coverage, saturate((1.0 - coverage) * tint + refracted), saturate(refracted));
}
#endif

// Returns the share of a pixel that a point of some alpha hides.
fn covering(in: Varyings, alpha: f32) -> f32 {
    var opacity = alpha;
#ifdef TUBE_SOLID
#ifdef _F05_AlphaTest
    opacity = step(alpha_cutoff(), alpha);
#else
    opacity = 1.0;
#endif
#endif
#ifdef TUBE
    opacity *= tube_coverage(in.tube_section);
#endif
    return opacity;
}

// The share that a translucent material hides of the colour that it hides least of.
fn least_opacity(in: Varyings) -> f32 {
#ifdef _F31_Tinted
    let clear = tinted_blending(in, albedo(in), 1.0).transmittance;
    return 1.0 - max(max(clear.r, clear.g), clear.b);
#else
    return covering(in, albedo(in).a);
#endif
}

// The normal of the triangle itself, on the side of the eye.
fn face_normal(in: Varyings) -> vec3f {
    let position = in.position_u.xyz;
    let normal = unit(cross(unit(dpdx(position)), unit(dpdy(position))));
    return normal * sign(dot(normal, direction_to_eye(constants(in).around, position)));
}

// The slopes along u and v of a normal map's texel.
fn normal_map_slopes(texel: vec3f) -> vec2f {
    let stored = 2.0 * texel - 1.0;
    // A map with no blue, such as a BC5 one, holds the x and y of unit normals.
    let z = select(stored.z, sqrt(saturate(1.0 - dot(stored.xy, stored.xy))), stored.z == -1.0);
    return stored.xy / max(z, 0.05);
}

// What tilts a unit normal by slopes along u and v. The tangent frame comes from the screen-space derivatives of the position
// and the UVs, so meshes need no tangents.
fn tilt_by_derivatives(normal: vec3f, slopes: vec2f, position: vec3f, uv: vec2f) -> vec3f {
    let across = cross(dpdy(position), normal);
    let down = cross(normal, dpdx(position));
    let side = sign(dot(dpdx(position), across));
    let u = across * dpdx(uv.x) + down * dpdy(uv.x);
    let v = across * dpdx(uv.y) + down * dpdy(uv.y);
    return side * (slopes.x * unit(u) - slopes.y * unit(v));
}

fn perturbed_normal(normal: vec3f, slopes: vec2f, position: vec3f, uv: vec2f) -> vec3f {
    return normal + material.matBumpScale * tilt_by_derivatives(normal, slopes, position, uv);
}

#ifdef MESH_TANGENTS
// Tilts a unit normal along the mesh's tangent. Where the mesh has none, it returns `otherwise`.
fn tilted_along_tangent(normal: vec3f, slopes: vec2f, stored: vec4f, otherwise: vec3f) -> vec3f {
    let across = stored.xyz - normal * dot(normal, stored.xyz);
    let tangent = unit(across);
    let tilt = slopes.x * tangent + slopes.y * cross(normal, tangent) * sign(stored.w);
    return select(otherwise, normal + material.matBumpScale * tilt, dot(across, across) > 1e-8);
}
#endif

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
#ifdef WITH_UV_MAPPINGS
    let set_ends = mat2x4f(dpdx(in.uv_sets), dpdy(in.uv_sets)) * pixels;
#endif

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
#ifdef WITH_UV_MAPPINGS
    out.uv_sets += depth * set_ends;
#endif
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
    var out = Surface(position, vec3f(0.0), color.rgb, covering(in, color.a), uniforms.specular.rgb, uniforms.specular.a, uniforms.emission.rgb);
#ifdef METALLIC_ROUGHNESS
#ifndef PHYSICAL_MODEL
    out = blinn_phong_equivalent(in, out);
#endif
#else
    out.specular *= specular_texel(in);
#ifdef WITH_specularLevelMap
    out.specular *= specular_level(in);
#endif
#endif
#ifdef _F08_EmissiveMap
    out.emission *= sample_color(emissiveMap, emissiveMap_sampler, in.other_uvs.zw).rgb;
#endif
#ifndef _F06_Unlit
#ifdef PHYSICAL
    shadow_plane_normal = face_normal(in);
#endif
    var normal = vertex_normal(in);
#ifdef _F13_Flat
    normal = face_normal(in) * select(-1.0, 1.0, is_front) * f32(any(normal != vec3f(0.0)));
#endif
#ifdef _F02_NormalMapping
    let slopes = normal_map_slopes(textureSample(normalMap, normalMap_sampler, in.normal_uv).xyz);
    let by_derivatives = perturbed_normal(unit(normal), slopes, position, unshifted.normal_uv);
#ifdef MESH_TANGENTS
    normal = tilted_along_tangent(unit(normal), slopes, in.tangent, by_derivatives);
#else
    normal = by_derivatives;
#endif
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
#ifndef OWN_ALPHA_TEST
    if color.a < alpha_cutoff() {
        discard;
    }
#endif
#endif
    return out;
}
