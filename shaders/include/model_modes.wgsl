// The modes and environment maps of model.shader. docs/shading.md has their formulas.

#ifdef _F32_LightMap
#define OWN_AMBIENT
#endif
// A matcap is not lit, and needs the binding of one of these maps for its own.
#ifndef _F15_Matcap
#ifdef WITH_occlusionMap
#define AMBIENT_MAPS
#endif
#ifdef WITH_lightMap
#define AMBIENT_MAPS
#endif
#endif
#ifdef AMBIENT_MAPS
#define OWN_AMBIENT
#endif
// A section that calls `shade_model` defines SHADES. Light at the vertices is Blinn-Phong in any pipeline.
#ifdef PHYSICAL
#ifdef SHADES
#ifndef _F14_Gouraud
#define PHYSICAL_MODEL
#endif
#endif
#endif
#include "builtin:shaders/include/model_surface.wgsl"
#ifdef _F32_LightMap
#include "builtin:shaders/include/light_map.wgsl"
#ifdef _F02_NormalMapping
#define BUMPED_LIGHT_MAP
#endif
#ifdef _F10_BumpMap
#define BUMPED_LIGHT_MAP
#endif
#endif

#ifdef PHYSICAL_MODEL
#include "builtin:shaders/include/model_physical.wgsl"
#else
// The radiance that reaches the eye from a surface that `styled` has made.
fn shade_model(in: Varyings, surface: Surface, is_front: bool) -> vec3f {
    return shade_in(constants(in).around, surface, in.clip.xy);
}

// A Blinn-Phong surface's transmission allows for what it reflects.
fn unreflected_share() -> f32 {
    return 1.0;
}
#endif

// The ambient or baked irradiance on a surface, before its occlusion and light maps.
fn irradiance_on(in: Varyings, surface: Surface, is_front: bool) -> vec3f {
#ifdef _F32_LightMap
    var light = light_map_irradiance_facing(select(in.light_uv.xz, in.light_uv.xy, is_front), surface.position, surface.normal);
#ifdef HAS_INNER_BAKE
    has_light_map = true;
    baked_scene = in.baked_scene;
#endif
#ifdef PHYSICAL_MODEL
#ifdef BUMPED_LIGHT_MAP
    light *= bump_gain(surface.position, in.normal_v.xyz * select(-1.0, 1.0, is_front), surface.normal);
#endif
#endif
#ifdef HAS_BAKE
    if baked_scene == 0u && frame.opened_grid != 0u && any(surface.normal != vec3f(0.0)) {
        light += unbaked_light(frame.opened_grid, surface.normal);
    }
#endif
#ifdef HAS_INNER_BAKE
    light += light_from_outside(surface.position, surface.normal);
#endif
    return light;
#else
    return ambient_irradiance(constants(in).around, surface);
#endif
}

// A surface that shows a colour, whatever the lights.
fn unlit_surface(color: vec3f, surface: Surface) -> Surface {
    return Surface(surface.position, vec3f(0.0), color, surface.opacity, vec3f(0.0), 1.0, surface.emission);
}

// Where a sphere map, the image of a ball that faces the eye, shows a normal in view space.
fn sphere_map_uv(normal: vec3f) -> vec2f {
    return 0.5 + vec2f(0.5, -0.5) * normal.xy;
}

fn view_direction(direction: vec3f) -> vec3f {
    return (frame.view_from_world * vec4f(direction, 0.0)).xyz;
}

#ifdef _F15_Matcap
fn matcap(normal: vec3f) -> vec3f {
    let seen = view_direction(normal);
    let texel = textureSample(matcapMap, matcapMap_sampler, sphere_map_uv(seen)).rgb;
    // Without an image it is a glazed ball, cool below and warm above.
    let lit = 0.5 + 0.5 * dot(seen, vec3f(-0.48, 0.64, 0.6));
    let plain = mix(vec3f(0.04, 0.06, 0.12), vec3f(1.0, 0.95, 0.85), lit * lit) + pow(max(lit, 1e-6), 120.0);
    return select(texel, plain, all(textureDimensions(matcapMap) == vec2u(1u)));
}
#endif

#ifdef _F14_Gouraud
// The light that the vertices have got. The sun's shadows still fall on single pixels.
fn gouraud(in: Varyings, surface: Surface, is_front: bool) -> vec3f {
    let around = constants(in).around;
    let diffuse = select(in.back_diffuse, in.front_diffuse, is_front);
    let specular = select(in.back_specular, in.front_specular, is_front);
    var sun = around.sun_color;
#ifdef HAS_SHADOWS
    if frame.sun.shadows > 0u {
        sun *= shadow_transmittance(sun_of(around), surface, -around.sun_direction, 1.0);
    }
#endif
    return surface.albedo * (ambient_on(around, surface) + diffuse.rgb + sun * diffuse.w)
        + surface.specular * (specular.rgb + sun * specular.w);
}
#endif

// The material's surface as its mode has it. Only what keeps its normal is left for the lights.
fn styled(in: Varyings, is_front: bool) -> Surface {
    var out = surface(in, is_front);
#ifdef WEATHERED
    out = weathered(out, unit(vertex_normal(in)) * select(-1.0, 1.0, is_front));
#endif
    let to_eye = direction_to_eye(constants(in).around, out.position);
    let is_lit = any(out.normal != vec3f(0.0));
#ifdef _F04_EnvMapping
    out.albedo *= 1.0 - material.matReflectCol.rgb;
    out.emission += material.matReflectCol.rgb * textureSample(envMap, envMap_sampler, reflect(-to_eye, out.normal)).rgb;
#endif
#ifdef _F19_SphereMap
    let mirror_normal = unit(view_direction(reflect(-to_eye, out.normal)) + vec3f(0.0, 0.0, 1.0));
    out.albedo *= 1.0 - material.matReflectCol.rgb;
    out.emission += material.matReflectCol.rgb * textureSample(sphereMap, sphereMap_sampler, sphere_map_uv(mirror_normal)).rgb;
#endif
#ifdef _F15_Matcap
    out = unlit_surface(out.albedo * select(vec3f(1.0), matcap(out.normal), is_lit), out);
#endif
#ifdef _F17_HiddenLine
    out = unlit_surface(material.matFillCol.rgb, out);
    out.emission = vec3f(0.0);
#endif
#ifdef _F18_Glenz
    let facing = dot(face_normal(in), to_eye);
    out.opacity *= mix(material.matGlenzOpacity.y, material.matGlenzOpacity.x, facing);
    out = unlit_surface(out.albedo * (0.4 + 0.6 * facing) * select(0.5, 1.0, is_front), out);
#endif
#ifdef OWN_AMBIENT
#ifndef PHYSICAL_MODEL
    out.emission += out.albedo * ambient_share(in) * irradiance_on(in, out, is_front) * f32(any(out.normal != vec3f(0.0)));
#endif
#endif
#ifdef _F14_Gouraud
    out = unlit_surface(select(out.albedo, gouraud(in, out, is_front), is_lit), out);
#endif
    return out;
}
