// glTF's metallic-roughness BRDF: a Lambertian base under a GGX lobe, with a sheen and a clear coat on top. Each layer takes its
// directional albedo from those below, and GGX is compensated for multiple scattering (Turquin, "Practical Multiple
// Scattering Compensation for Microfacet Models", 2019), so a white surface reflects all the light that it gets.
//
// As everywhere in Vizir's shaders, a BRDF is multiplied by π. `src/model/microfacet.rs` has the same terms.

const MIN_ROUGHNESS = 0.045;
const MIN_SHEEN_ROUGHNESS = 0.07;
// The reflectance of a dielectric with an index of refraction of 1.5, as a clear coat is.
const GLASS_F0 = 0.04;
const DFG_SIDE = 32.0;

// A point's material.
struct PbrMaterial {
    diffuse_color: vec3f,
    metal_color: vec3f,
    metallic: f32,
    // The dielectric's reflectance along the normal, and at 90 degrees.
    f0: vec3f,
    f90: f32,
    roughness: f32,
    sheen_color: vec3f,
    sheen_roughness: f32,
    clearcoat: f32,
    clearcoat_roughness: f32,
    clearcoat_normal: vec3f,
    // What is added to alpha squared for lamps and suns, in the base and in the clear coat. See `normal_variance`.
    widening: vec2f,
}

// A GGX lobe with Schlick's Fresnel term.
struct GgxLobe {
    f0: vec3f,
    f90: vec3f,
    roughness: f32,
    // What it reflects of light that is the same from all sides.
    albedo: vec3f,
}

// A material as one direction sees it. The weights of the layers are in each lobe.
struct Lobes {
    diffuse: vec3f,
    specular: GgxLobe,
    sheen: vec3f,
    sheen_roughness: f32,
    sheen_albedo: vec3f,
    clearcoat: GgxLobe,
    clearcoat_normal: vec3f,
    widening: vec2f,
    // The share of the light that gets through the clear coat, and that which gets into the dielectric.
    under_clearcoat: f32,
    refracted: f32,
}

fn greatest(color: vec3f) -> f32 {
    return max(max(color.r, color.g), color.b);
}

// A normal map can turn a normal away from the eye.
fn view_cosine(normal: vec3f, to_eye: vec3f) -> f32 {
    return clamp(abs(dot(normal, to_eye)), 1e-4, 1.0);
}

// `src/model/dfg.rs` says what the table holds.
fn dfg(cos_view: f32, roughness: f32) -> vec3f {
    let uv = (vec2f(sqrt(cos_view), roughness) * (DFG_SIDE - 1.0) + 0.5) / DFG_SIDE;
    return textureSampleLevel(dfg_table, ibl_sampler, uv, 0.0).rgb;
}

fn ggx_lobe(f0: vec3f, f90: f32, roughness: f32, single_scattering: vec2f) -> GgxLobe {
    let compensation = 1.0 + f0 * (1.0 / (single_scattering.x + single_scattering.y) - 1.0);
    let albedo = compensation * (f0 * single_scattering.x + f90 * single_scattering.y);
    return GgxLobe(compensation * f0, compensation * f90, roughness, albedo);
}

fn weighted_lobe(lobe: GgxLobe, weight: f32) -> GgxLobe {
    return GgxLobe(weight * lobe.f0, weight * lobe.f90, lobe.roughness, weight * lobe.albedo);
}

// `to_eye` is of unit length.
fn lobes_of(material: PbrMaterial, normal: vec3f, to_eye: vec3f) -> Lobes {
    let cos_view = view_cosine(normal, to_eye);
    var out = Lobes();
    out.under_clearcoat = 1.0;
    out.widening = material.widening;
    if material.clearcoat > 0.0 {
        let table = dfg(view_cosine(material.clearcoat_normal, to_eye), material.clearcoat_roughness);
        out.clearcoat = weighted_lobe(ggx_lobe(vec3f(GLASS_F0), 1.0, material.clearcoat_roughness, table.xy), material.clearcoat);
        out.clearcoat_normal = material.clearcoat_normal;
        out.under_clearcoat = 1.0 - out.clearcoat.albedo.x;
    }
    var under_sheen = out.under_clearcoat;
    if greatest(material.sheen_color) > 0.0 {
        let albedo = dfg(cos_view, material.sheen_roughness).z;
        out.sheen = out.under_clearcoat * material.sheen_color / max(albedo, 1.0);
        out.sheen_roughness = material.sheen_roughness;
        out.sheen_albedo = out.sheen * albedo;
        under_sheen -= greatest(out.sheen_albedo);
    }
    let table = dfg(cos_view, material.roughness).xy;
    let dielectric = ggx_lobe(material.f0, material.f90, material.roughness, table);
    let metal = ggx_lobe(material.metal_color, 1.0, material.roughness, table);
    let m = material.metallic;
    let mixed = GgxLobe(mix(dielectric.f0, metal.f0, m), mix(dielectric.f90, metal.f90, m), material.roughness, mix(dielectric.albedo, metal.albedo, m));
    out.specular = weighted_lobe(mixed, under_sheen);
    out.refracted = under_sheen * (1.0 - greatest(dielectric.albedo));
    out.diffuse = material.diffuse_color * (1.0 - m) * out.refracted;
    return out;
}

// GGX (Walter et al. 2007) with the height-correlated Smith term (Heitz 2014).
fn ggx_reflectance(lobe: GgxLobe, widening: f32, normal: vec3f, to_light: vec3f, to_eye: vec3f, half_vector: vec3f) -> vec3f {
    let limited = max(lobe.roughness, MIN_ROUGHNESS);
    let alpha_squared = min(limited * limited * limited * limited + widening, 1.0);
    let cos_half = saturate(dot(normal, half_vector));
    // The sine from a cross product keeps its precision at the peak of a narrow lobe.
    let across = cross(normal, half_vector);
    let root = dot(across, across) + cos_half * cos_half * alpha_squared;
    let cosines = vec2f(view_cosine(normal, to_eye), saturate(dot(normal, to_light)));
    let visibility = 0.5 / dot(cosines.yx, sqrt(cosines * cosines * (1.0 - alpha_squared) + alpha_squared));
    let grazing = saturate(1.0 - dot(to_eye, half_vector));
    let fresnel = mix(lobe.f0, lobe.f90, grazing * grazing * grazing * grazing * grazing);
    return fresnel * (visibility * alpha_squared / max(root * root, 1e-20));
}

// Estevez and Kulla's "Charlie" distribution (2017) with Neubelt and Pettineo's visibility (2013).
fn sheen_reflectance(roughness: f32, cos_view: f32, cos_light: f32, cos_half: f32) -> f32 {
    let limited = max(roughness, MIN_SHEEN_ROUGHNESS);
    let exponent = 1.0 / (limited * limited);
    let distribution = (1.0 + 0.5 * exponent) * pow(max(1.0 - cos_half * cos_half, 1e-12), 0.5 * exponent);
    return distribution / (4.0 * (cos_light + cos_view - cos_light * cos_view));
}

// The BRDF for one light. The directions are of unit length.
fn pbr_reflectance(lobes: Lobes, normal: vec3f, to_light: vec3f, to_eye: vec3f) -> vec3f {
    let sum = to_light + to_eye;
    let half_vector = sum * inverseSqrt(max(dot(sum, sum), 1e-20));
    let cos_light = saturate(dot(normal, to_light));
    var reflectance = lobes.diffuse + ggx_reflectance(lobes.specular, lobes.widening.x, normal, to_light, to_eye, half_vector);
    if greatest(lobes.sheen) > 0.0 {
        reflectance += lobes.sheen * sheen_reflectance(lobes.sheen_roughness, view_cosine(normal, to_eye), cos_light, dot(normal, half_vector));
    }
    if lobes.under_clearcoat < 1.0 {
        // The caller multiplies by the base's cosine, and the coat has its own.
        let own_cosine = saturate(dot(lobes.clearcoat_normal, to_light)) / max(cos_light, 1e-3);
        reflectance += own_cosine * ggx_reflectance(lobes.clearcoat, lobes.widening.y, lobes.clearcoat_normal, to_light, to_eye, half_vector);
    }
    return reflectance;
}
