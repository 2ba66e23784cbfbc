// The inputs of the metallic-roughness model, and its Blinn-Phong equivalent. docs/materials.md has the formulas.

// The share of a metal's colour that is reflected diffusely. It stands for the surroundings that the metal mirrors.
const METAL_DIFFUSE = 0.5;
// Likewise for glass, unless it does mirror them.
#ifdef PHYSICAL_MODEL
const GLASS_DIFFUSE = 0.0;
#else
const GLASS_DIFFUSE = 0.1;
#endif
// The specular-glossiness model has a metal as a base colour darker than the first, with a reflectance above the second.
const DARK_BASE = 0.1;
const MAX_DIELECTRIC = 0.2;

fn metallic(in: Varyings) -> f32 {
#ifdef WITH_metallicMap
    let uv = metallicMap_mapped_uv(uv_sets(in), albedo_uv(in));
    return ramp(material.matMetallic, textureSample(metallicMap, metallicMap_sampler, uv));
#else
    return material.matMetallic.x;
#endif
}

fn roughness(in: Varyings) -> f32 {
    var value = material.matRoughness.x;
#ifdef WITH_roughnessMap
// Vertices, which are lit by the plain number, cannot read the map.
#ifndef _F14_Gouraud
    let uv = roughnessMap_mapped_uv(uv_sets(in), albedo_uv(in));
    value = ramp(material.matRoughness, textureSample(roughnessMap, roughnessMap_sampler, uv));
#endif
#endif
    return value;
}

fn transmission_factor(in: Varyings) -> f32 {
    var value = material.matTransmission.x;
#ifdef WITH_transmissionMap
    let uv = transmissionMap_mapped_uv(uv_sets(in), albedo_uv(in));
    value = ramp(material.matTransmission, textureSample(transmissionMap, transmissionMap_sampler, uv));
#endif
    return saturate(value);
}

// The share of a point's diffuse light that passes through instead.
fn transmission(in: Varyings) -> f32 {
    return transmission_factor(in) * (1.0 - saturate(metallic(in))) * (1.0 - GLASS_DIFFUSE);
}

// A dielectric's reflectance along the normal.
fn dielectric_f0(in: Varyings) -> vec3f {
    let root = (material.matIor - 1.0) / (material.matIor + 1.0);
    return min(material.matSpecularTint.rgb * specular_texel(in) * root * root, vec3f(1.0)) * specular_level(in);
}

// The volume's thickness in metres.
fn thickness(in: Varyings) -> f32 {
    var value = material.matThickness.x;
#ifdef PHYSICAL
#ifdef WITH_thicknessMap
    let uv = thicknessMap_mapped_uv(uv_sets(in), albedo_uv(in));
    value = ramp(material.matThickness, textureSample(thicknessMap, thicknessMap_sampler, uv));
#endif
#ifdef VOLUME_SCALE
    value *= in.scale;
#endif
#endif
    return max(value, 0.0);
}

// What is left of white light that passes through a point of this base colour, by the Beer-Lambert law.
fn transmitted_color(in: Varyings, base_color: vec3f) -> vec3f {
    let attenuation = material.matAttenuation;
    var depth = select(0.0, thickness(in) / attenuation.w, attenuation.w > 0.0);
#ifndef PHYSICAL
    depth = saturate(depth);
#endif
    return base_color * pow(max(attenuation.rgb, vec3f(1e-6)), vec3f(depth));
}

// Takes a surface whose albedo is the base colour.
fn blinn_phong_equivalent(in: Varyings, base: Surface) -> Surface {
    // Lines and points have no normal, and show their whole colour.
    let metal = saturate(metallic(in)) * f32(any(in.normal_v.xyz != vec3f(0.0)));
    let dielectric = dielectric_f0(in);
    let lobe = lobe_of_roughness(roughness(in));
    var out = base;
    let darkness = saturate(1.0 - max(max(base.albedo.r, base.albedo.g), base.albedo.b) / DARK_BASE);
    let mirrored = METAL_DIFFUSE * darkness * saturate((dielectric - MAX_DIELECTRIC) / (1.0 - MAX_DIELECTRIC));
    out.albedo = mix(base.albedo + mirrored, base.albedo * METAL_DIFFUSE, metal);
    out.specular = mix(dielectric - mirrored, base.albedo * (1.0 - METAL_DIFFUSE), metal) * lobe.peak;
    out.shininess = lobe.shininess;
#ifdef TRANSMITS
    out.albedo *= 1.0 - transmission(in);
#endif
    return out;
}
