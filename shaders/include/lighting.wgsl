// Clustered forward shading with shadow maps and fog, by the Blinn-Phong BRDF (Blinn 1977) or, under PHYSICAL, by that of
// brdf.wgsl. `shade` does all of it. Vertex shaders can call only `incidence_of`, `blinn_phong_specular` and `lobe_of_roughness`.

#include "builtin:shaders/include/fog.wgsl"
#include "builtin:shaders/include/probes.wgsl"
#include "builtin:shaders/include/shadows.wgsl"
#include "builtin:shaders/include/software.wgsl"
#include "builtin:shaders/include/surroundings.wgsl"
#include "builtin:shaders/include/weathering.wgsl"
#ifdef HAS_BAKE
#define WITH_BAKED_LIGHT
#endif
#ifdef HAS_INNER_BAKE
#define WITH_BAKED_LIGHT
#endif
#ifdef PHYSICAL
#include "builtin:shaders/include/physical.wgsl"
#endif

struct Surface {
    position: vec3f,
    // Of unit length, or zero if the surface is not lit.
    normal: vec3f,
    albedo: vec3f,
    opacity: f32,
    specular: vec3f,
    shininess: f32,
    emission: vec3f,
}

// Normalises a vector. Zero stays zero.
fn unit(vector: vec3f) -> vec3f {
    return vector * inverseSqrt(max(dot(vector, vector), 1e-30));
}

// A range of `tiles`, which lists the lights that may reach a point.
struct LightCluster {
    first: u32,
    end: u32,
}

// `pixel` is the point's position in the target.
fn cluster_at(position: vec3f, pixel: vec2f) -> LightCluster {
    let tile = min(vec2u(pixel / frame.size * f32(TILES)), vec2u(TILES - 1u));
    let table = tiles[2u * (tile.y * TILES + tile.x) + 1u];
    let depth = dot(position - frame.eye, frame.forward);
    var low = 0u;
    var high = tiles[table];
    while low + 1u < high {
        let middle = (low + high) / 2u;
        let is_nearer = depth < bitcast<f32>(tiles[table + 2u * middle]);
        low = select(middle, low, is_nearer);
        high = select(high, middle, is_nearer);
    }
    return LightCluster(tiles[table + 2u * low + 1u], tiles[table + 2u * low + 3u]);
}

// A lamp ends where it gives less than this, and so is the same whichever clusters list it.
const MIN_IRRADIANCE = 1.5e-4;

// How a light falls on a surface, before shadows.
struct Incidence {
    to_light: vec3f,
    distance: f32,
    // The share of its colour that a white surface gives back.
    strength: f32,
}

fn incidence_of(light: Light, surface: Surface) -> Incidence {
    var to_light = -light.direction;
    var distance = 1.0;
    var strength = 1.0;
    if light.kind != DIRECTIONAL {
        distance = max(length(light.position - surface.position), 1e-6);
        to_light = (light.position - surface.position) / distance;
        let relative_distance = max(distance - light.fade_start, 0.0) / (light.radius - light.fade_start);
        strength = max(1.0 - relative_distance * relative_distance, 0.0);
        let attenuation = dot(light.attenuation.xyz, vec3f(1.0, distance, distance * distance));
        let color = abs(light.color);
        strength *= f32(MIN_IRRADIANCE * attenuation < max(max(color.r, color.g), color.b)) / max(attenuation, 1.0);
    }
    if light.kind == SPOT {
        let cosine = dot(light.direction, -to_light);
        strength *= smoothstep(light.cone.x, light.cone.y, cosine) * pow(max(cosine, 1e-6), light.exponent);
    }
    return Incidence(to_light, distance, strength * max(dot(surface.normal, to_light), 0.0));
}

// The specular lobe. `to_eye` may have any length. Working with the cosine's square spares a root.
fn blinn_phong_specular(surface: Surface, to_light: vec3f, to_eye: vec3f) -> f32 {
    let half_vector = to_light * length(to_eye) + to_eye;
    let cosine_times_length = max(dot(surface.normal, half_vector), 1e-12);
    return power(cosine_times_length * cosine_times_length / max(dot(half_vector, half_vector), 1e-12), 0.5 * surface.shininess);
}

// A Blinn-Phong lobe. Its peak is for a reflectance of 1.
struct SpecularLobe {
    shininess: f32,
    peak: f32,
}

// The lobe with GGX's width (Walter et al. 2007, section 5.2) and its peak. Below the least roughness here, a highlight
// would fall between the pixels.
fn lobe_of_roughness(roughness: f32) -> SpecularLobe {
    let limited = clamp(roughness, 0.15, 1.0);
    let alpha_squared = limited * limited * limited * limited;
    return SpecularLobe(2.0 / alpha_squared - 2.0, 0.25 / alpha_squared);
}

// What a surface reflects of one light towards the eye.
fn reflected_radiance(light: Light, surface: Surface, to_eye: vec3f) -> vec3f {
    let incidence = incidence_of(light, surface);
    var strength = vec3f(incidence.strength);
#ifdef HAS_SHADOWS
    if incidence.strength > 0.0 && light.shadows > 0u {
        strength *= shadow_transmittance(light, surface, incidence.to_light, incidence.distance);
    }
#endif
#ifdef PHYSICAL
    return light.color * strength * pbr_reflectance(shaded_lobes, surface.normal, incidence.to_light, to_eye);
#else
    return light.color * strength * (surface.albedo + surface.specular * blinn_phong_specular(surface, incidence.to_light, to_eye));
#endif
}

// From a point to the eye, of any length.
fn vector_to_eye(around: Surroundings, position: vec3f) -> vec3f {
    return around.viewpoint.xyz - around.viewpoint.w * position;
}

fn direction_to_eye(around: Surroundings, position: vec3f) -> vec3f {
    return unit(vector_to_eye(around, position));
}

fn sun_of(around: Surroundings) -> Light {
    // With its kind a constant, the compiler leaves out the code for the other kinds.
    var sun = frame.sun;
    sun.kind = DIRECTIONAL;
    sun.direction = around.sun_direction;
    sun.color = around.sun_color;
    return sun;
}

// The ambient irradiance on a surface. Code that adds that itself defines OWN_AMBIENT.
fn ambient_on(around: Surroundings, surface: Surface) -> vec3f {
#ifdef OWN_AMBIENT
    return vec3f(0.0);
#else
    return ambient_irradiance(around, surface);
#endif
}

// The irradiance of the ambient lights.
fn hemisphere_irradiance(around: Surroundings, normal: vec3f) -> vec3f {
    return mix(around.ambient_down, around.ambient_up, 0.5 + 0.5 * normal.y);
}

// The irradiance of ambient lights, the environment and reflection probes, where no bake says how much of it arrives.
fn distant_irradiance(around: Surroundings, position: vec3f, normal: vec3f) -> vec3f {
    return hemisphere_irradiance(around, normal) + image_based_light(position, normal, normal, IRRADIANCE_LEVEL, 0.0);
}

// The ambient irradiance on a surface, whoever adds it.
fn ambient_irradiance(around: Surroundings, surface: Surface) -> vec3f {
#ifdef HAS_BAKE
    var light = probes_light(surface.position, surface.normal);
#else
    var light = distant_irradiance(around, surface.position, surface.normal);
#endif
#ifdef HAS_INNER_BAKE
    light = with_room_light(light, surface.position, surface.normal);
#endif
    return light;
}

// A light without the share that a surface has from a bake.
fn without_baked_share(light: Light, room: Room) -> Light {
    var rest = light;
#ifdef HAS_INNER_BAKE
    rest.color *= unbaked_share(light, room);
#endif
    return rest;
}

// The radiance that reaches the eye from a surface. `pixel` is the fragment's position in the target.
fn shade(surface: Surface, pixel: vec2f) -> vec3f {
    return shade_in(surroundings(), surface, pixel);
}

fn shade_in(around: Surroundings, surface: Surface, pixel: vec2f) -> vec3f {
    return shade_under(ambient_on(around, surface), around, surface, pixel);
}

fn shade_under(ambient: vec3f, around: Surroundings, surface: Surface, pixel: vec2f) -> vec3f {
#ifdef PHYSICAL
    return shade_physical(Indirect(ambient, vec3f(1.0)), around, surface, pbr_of_blinn_phong(surface), pixel);
#else
    var color = surface.albedo;
    if any(surface.normal != vec3f(0.0)) {
        color = color * ambient + direct_radiance(around, surface, vector_to_eye(around, surface.position), pixel);
    }
    return fogged(color + surface.emission, surface.position);
#endif
}

// What a surface reflects of all suns and lamps. Under PHYSICAL, `to_eye` must be of unit length.
fn direct_radiance(around: Surroundings, surface: Surface, to_eye: vec3f, pixel: vec2f) -> vec3f {
    var color = vec3f(0.0);
    var room = Room();
#ifdef HAS_INNER_BAKE
    // The opened scene's light maps take no light from an inner scene's probes.
    if baked_scene != 0u || !has_light_map {
        room = room_at(surface.position);
    }
#endif
#ifdef HAS_SUN
    var sun = without_baked_share(sun_of(around), room);
#ifdef HAS_SKY
    sun.color *= cloud_shadow(surface.position);
#endif
    color += reflected_radiance(sun, surface, to_eye);
#endif
#ifdef HAS_LAMPS
    let cluster = cluster_at(surface.position, pixel);
    for (var entry = cluster.first; entry < cluster.end; entry++) {
        color += reflected_radiance(without_baked_share(lights[tiles[entry]], room), surface, to_eye);
    }
#endif
    return color;
}
