// Physically based shading of a surface. lighting.wgsl includes this under PHYSICAL, and its `shade` then ends here.

#include "builtin:shaders/include/brdf.wgsl"
#include "builtin:shaders/include/luminance.wgsl"

// The most light that a target of half floats takes, with room for a few layers of it.
const MAX_RADIANCE = 30000.0;
// The most reflectance that a Blinn-Phong highlight stands for: about a diamond's.
const MAX_BLINN_PHONG_F0 = 0.16;

// The lobes of the point that is being shaded, which `reflected_radiance` reads for each light.
var<private> shaded_lobes: Lobes;

// The luminance that full ambient occlusion would take from the point that has just been shaded.
var<private> occludable_luminance: f32;

// The light that does not come straight from a lamp or a sun.
struct Indirect {
    // On the diffuse base, before `occlusion`.
    irradiance: vec3f,
    // What occlusion and light maps leave of it.
    occlusion: vec3f,
}

// The material that a Blinn-Phong surface stands for: a dielectric whose highlight is as wide (Walter et al. 2007, section
// 5.2) and, within reason, as bright. A surface with no highlight stays Lambertian.
fn pbr_of_blinn_phong(surface: Surface) -> PbrMaterial {
    let alpha_squared = 2.0 / (max(surface.shininess, 0.0) + 2.0);
    var out = PbrMaterial();
    out.diffuse_color = surface.albedo;
    out.roughness = sqrt(sqrt(alpha_squared));
    out.f90 = saturate(4.0 * greatest(surface.specular));
    out.f0 = clamp(4.0 * alpha_squared * surface.specular, vec3f(GLASS_F0 * out.f90), vec3f(MAX_BLINN_PHONG_F0));
    return out;
}

// The mean radiance over a GGX lobe.
fn prefiltered_radiance(around: Surroundings, position: vec3f, normal: vec3f, to_eye: vec3f, roughness: f32) -> vec3f {
    // A rough lobe's peak lies nearer to the normal than the mirror direction does.
    let alpha = roughness * roughness;
    let direction = normalize(mix(reflect(-to_eye, normal), normal, alpha * alpha));
    return hemisphere_irradiance(around, direction) + image_based_light(position, normal, direction, prefiltered_level(roughness), 1.0 - alpha);
}

// The share of a lobe that an ambient occlusion leaves (Lagarde and de Rousiers, "Moving Frostbite to PBR", 2014).
fn specular_occlusion(occlusion: f32, cos_view: f32, roughness: f32) -> f32 {
    return saturate(pow(cos_view + occlusion, exp2(-16.0 * roughness * roughness - 1.0)) - 1.0 + occlusion);
}

fn indirect_radiance(indirect: Indirect, around: Surroundings, lobes: Lobes, position: vec3f, normal: vec3f, to_eye: vec3f) -> vec3f {
    var reflected = lobes.specular.albedo * prefiltered_radiance(around, position, normal, to_eye, lobes.specular.roughness);
    if lobes.under_clearcoat < 1.0 {
        reflected += lobes.clearcoat.albedo * prefiltered_radiance(around, position, lobes.clearcoat_normal, to_eye, lobes.clearcoat.roughness);
    }
#ifdef WITH_BAKED_LIGHT
    // A bake knows how much of the distant light arrives, so reflections are dimmed alike (Lazarov, "Getting More Physical in
    // Call of Duty: Black Ops II", 2013). What it has of other light is reflected as if it came from all sides.
    let distant = distant_irradiance(around, position, normal);
    let arrived = min(indirect.irradiance, distant);
    reflected = reflected * arrived / max(distant, vec3f(1e-12)) + (lobes.specular.albedo + lobes.clearcoat.albedo) * (indirect.irradiance - arrived);
#endif
    reflected *= specular_occlusion(greatest(indirect.occlusion), view_cosine(normal, to_eye), lobes.specular.roughness);
    return reflected + (lobes.diffuse + lobes.sheen_albedo) * indirect.irradiance * indirect.occlusion;
}

// The share of occluded light that does not come back from the occluders, taken to have the same albedo. It is the
// multi-bounce fit of Jimenez et al. 2016 (equation 10), at a visibility of one half.
fn share_not_bounced(albedo: vec3f) -> vec3f {
    return saturate(1.072 - 0.868 * albedo);
}

// The radiance that reaches the eye from a surface of a material. Of the surface's own colours it takes the emission and, if
// it is not lit, the albedo.
fn shade_physical(indirect: Indirect, around: Surroundings, surface: Surface, material: PbrMaterial, pixel: vec2f) -> vec3f {
    let most = vec3f(MAX_RADIANCE / pre_exposure());
    var color = surface.albedo + surface.emission;
    if any(surface.normal != vec3f(0.0)) {
        let to_eye = direction_to_eye(around, surface.position);
#ifdef WEATHERED
        shaded_lobes = lobes_of(covered_material(shaded_cover, material), surface.normal, to_eye);
#else
        shaded_lobes = lobes_of(material, surface.normal, to_eye);
#endif
        let ambient = indirect_radiance(indirect, around, shaded_lobes, surface.position, surface.normal, to_eye);
        color = surface.emission * shaded_lobes.under_clearcoat + ambient + direct_radiance(around, surface, to_eye, pixel);
        let occludable = min(ambient, most) * share_not_bounced(shaded_lobes.diffuse + shaded_lobes.specular.albedo);
        occludable_luminance = dot(occludable, LUMINANCE) * clearness(surface.position);
    }
    // `min` would make the brightest of lamps of a NaN or an infinity, and bloom would spread that.
    let is_finite = (bitcast<vec3u>(color) & vec3u(0x7f800000u)) != vec3u(0x7f800000u);
    return fogged(select(vec3f(0.0), min(color, most), is_finite), surface.position);
}
