// Shades a fragment of model.shader under PHYSICAL. docs/physical.md has the formulas.

// Specular anti-aliasing (Tokuyoshi and Kaplanyan, "Improved Geometric Specular Antialiasing", 2019) widens a lobe by how much
// the normal varies within the pixel, so that thin pipes keep a steady highlight.
//
// These multiply that variance. The first is for a box filter of one pixel, which is enough for an environment. Lamps are
// points, and get the second besides, which makes it the paper's Gaussian.
const BOX_FILTER = 1.0 / 12.0;
const LAMP_FILTER = 0.22;
// The most that either adds to alpha squared. At a silhouette the variance says nothing of the surface.
const MAX_WIDENING = 0.1;

fn normal_variance(normal: vec3f) -> f32 {
    return dot(dpdx(normal), dpdx(normal)) + dot(dpdy(normal), dpdy(normal));
}

fn anti_aliased(material: PbrMaterial, normal: vec3f) -> PbrMaterial {
    let variance = vec2f(normal_variance(normal), normal_variance(material.clearcoat_normal));
    let roughness = vec2f(material.roughness, material.clearcoat_roughness);
    let alpha = roughness * roughness;
    let filtered = sqrt(sqrt(saturate(alpha * alpha + min(BOX_FILTER * variance, vec2f(MAX_WIDENING)))));
    var out = material;
    out.roughness = filtered.x;
    out.clearcoat_roughness = filtered.y;
    out.widening = min(LAMP_FILTER * variance, vec2f(MAX_WIDENING));
    return out;
}

#ifdef METALLIC_ROUGHNESS
fn clearcoat(in: Varyings) -> f32 {
#ifdef WITH_clearcoatMap
    let uv = clearcoatMap_mapped_uv(uv_sets(in), albedo_uv(in));
    return ramp(material.matClearcoat, textureSample(clearcoatMap, clearcoatMap_sampler, uv));
#else
    return material.matClearcoat.x;
#endif
}

fn clearcoat_roughness(in: Varyings) -> f32 {
#ifdef WITH_clearcoatRoughnessMap
    let uv = clearcoatRoughnessMap_mapped_uv(uv_sets(in), albedo_uv(in));
    return ramp(material.matClearcoatRoughness, textureSample(clearcoatRoughnessMap, clearcoatRoughnessMap_sampler, uv));
#else
    return material.matClearcoatRoughness.x;
#endif
}

// The coat is smooth over the base's normal map, unless it has one of its own.
fn clearcoat_normal(in: Varyings, is_front: bool) -> vec3f {
    var normal = unit(vertex_normal(in));
#ifdef WITH_clearcoatNormalMap
    let uv = clearcoatNormalMap_mapped_uv(uv_sets(in), albedo_uv(in));
    let slopes = normal_map_slopes(textureSample(clearcoatNormalMap, clearcoatNormalMap_sampler, uv).xyz);
    normal = unit(normal + material.matClearcoatBumpScale * tilt_by_derivatives(normal, slopes, in.position_u.xyz, uv));
#endif
    return normal * select(-1.0, 1.0, is_front);
}

fn sheen_color(in: Varyings) -> vec3f {
#ifdef WITH_sheenColorMap
    let uv = sheenColorMap_mapped_uv(uv_sets(in), albedo_uv(in));
    return material.matSheenCol.rgb * textureSample(sheenColorMap, sheenColorMap_sampler, uv).rgb;
#else
    return material.matSheenCol.rgb;
#endif
}

fn sheen_roughness(in: Varyings) -> f32 {
#ifdef WITH_sheenRoughnessMap
    let uv = sheenRoughnessMap_mapped_uv(uv_sets(in), albedo_uv(in));
    return ramp(material.matSheenRoughness, textureSample(sheenRoughnessMap, sheenRoughnessMap_sampler, uv));
#else
    return material.matSheenRoughness.x;
#endif
}

// The surface's albedo is the base colour.
fn pbr_material(in: Varyings, surface: Surface, is_front: bool) -> PbrMaterial {
    var out = PbrMaterial();
    out.diffuse_color = surface.albedo;
#ifdef TRANSMITS
    out.diffuse_color *= 1.0 - transmission_factor(in);
#endif
    out.metal_color = saturate(surface.albedo);
    out.metallic = saturate(metallic(in));
    out.f0 = dielectric_f0(in);
    out.f90 = saturate(specular_level(in));
    out.roughness = saturate(roughness(in));
    out.sheen_color = saturate(sheen_color(in));
    out.sheen_roughness = saturate(sheen_roughness(in));
    out.clearcoat = saturate(clearcoat(in));
    out.clearcoat_normal = clearcoat_normal(in, is_front);
    out.clearcoat_roughness = saturate(clearcoat_roughness(in));
    return out;
}
#else
// What `matReflectCol` mirrors is a metal's share, unless a map of the material's own stands for the surroundings.
fn pbr_material(in: Varyings, surface: Surface, is_front: bool) -> PbrMaterial {
    var out = pbr_of_blinn_phong(surface);
#ifndef _F04_EnvMapping
#ifndef _F19_SphereMap
    let mirrored = saturate(material.matReflectCol.rgb);
    out.metallic = greatest(mirrored);
    out.metal_color = mirrored / max(out.metallic, 1e-6);
    // A mirror with no highlight has no width to take.
    out.roughness *= 1.0 - f32(out.metallic > 0.0 && out.f90 == 0.0);
#endif
#endif
    return out;
}
#endif

// The radiance that reaches the eye from a surface that `styled` has made.
fn shade_model(in: Varyings, surface: Surface, is_front: bool) -> vec3f {
    let pbr = anti_aliased(pbr_material(in, surface, is_front), surface.normal);
    let indirect = Indirect(irradiance_on(in, surface, is_front), ambient_share(in));
    return shade_physical(indirect, constants(in).around, surface, pbr, in.clip.xy);
}

// The share of the light from behind that the surface, which has just been shaded, does not reflect. An unlit one has no lobes.
fn unreflected_share() -> f32 {
    return select(1.0, shaded_lobes.refracted, shaded_lobes.under_clearcoat > 0.0);
}
