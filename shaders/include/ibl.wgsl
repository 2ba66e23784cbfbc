// Image-based lighting (IBL) from prefiltered cube maps. `passes/prefilter.wgsl` makes their levels.

#ifdef HAS_ENVIRONMENT_MAP
#include "builtin:shaders/include/quaternion.wgsl"
#endif
#ifdef HAS_SKY
#include "builtin:shaders/include/sky.wgsl"
#endif

const ROUGHEST_LEVEL = 4.0;
const IRRADIANCE_LEVEL = 5.0;

// The level that holds a roughness. From the second level on, each has twice the roughness of the one before.
fn prefiltered_level(roughness: f32) -> f32 {
    return select(ROUGHEST_LEVEL + log2(max(roughness, 0.125)), 8.0 * roughness, roughness < 0.125);
}

// The even sky of `src/model/sky/relighting.rs` at a level: white, above a grey ground.
fn even_sky(direction: vec3f, level: f32) -> f32 {
    return mix(0.16, 1.0, saturate(0.5 + 0.5 * direction.y * exp2(max(ROUGHEST_LEVEL - level, 0.0))));
}

fn environment_light(direction: vec3f, level: f32) -> vec3f {
    var light = vec3f(0.0);
#ifdef HAS_ENVIRONMENT_MAP
    let turned = rotated_by_quaternion(direction, frame.environment_from_world);
    light += frame.environment_intensity * textureSampleLevel(environment_cubes, ibl_sampler, turned, frame.environment_cube, level).rgb;
#endif
#ifdef HAS_SKY
    light += sky_light(direction, level) + frame.relighting.even_sky_light * even_sky(direction, level);
#endif
    return light;
}

const ROWS_PER_REFLECTION_PROBE = 5u;

struct ReflectionProbe {
    // A row in each column. The box's space is in metres, around its middle.
    box_from_world: mat3x4f,
    half_size: vec3f,
    fade: f32,
    eye: vec3f,
    // Its place in `environment_cubes`, or -1 while it is black.
    cube: i32,
}

fn reflection_probe_at(row: u32) -> ReflectionProbe {
    let size = rows[row + 3u];
    let eye = rows[row + 4u];
    return ReflectionProbe(mat3x4f(rows[row], rows[row + 1u], rows[row + 2u]), size.xyz, size.w, eye.xyz, i32(eye.w));
}

// The point is moved along its normal first. So the inner face of a wall is in the box, and the outer one is not.
fn reflection_probe_weight(probe: ReflectionProbe, position: vec3f, normal: vec3f) -> f32 {
    let in_box = vec4f(position + probe.fade * normal, 1.0) * probe.box_from_world;
    return smoothstep(0.0, 1.0, 1.0 - length(max(abs(in_box) - probe.half_size, vec3f(0.0))) / probe.fade);
}

// The direction from the probe's eye to where a ray leaves its box (Lagarde and Zanuttini, "Local Image-based Lighting with
// Parallax-corrected Cubemaps", 2012).
fn parallax_corrected(probe: ReflectionProbe, position: vec3f, direction: vec3f) -> vec3f {
    let start = vec4f(position, 1.0) * probe.box_from_world;
    let heading = vec4f(direction, 0.0) * probe.box_from_world;
    let distances = max(probe.half_size - sign(heading) * start, vec3f(1e-4)) / max(abs(heading), vec3f(1e-6));
    return normalize(position + min(min(distances.x, distances.y), distances.z) * direction - probe.eye);
}

// The light that reaches a surface from a direction, at a level of the cubes: that of the reflection probes around it, the
// smallest first, and for the rest the environment's. `parallax` falls from 1 for a mirror to 0 for a matte surface, whose
// lobe meets many sides of the box.
fn image_based_light(position: vec3f, normal: vec3f, direction: vec3f, level: f32, parallax: f32) -> vec3f {
    var light = vec3f(0.0);
    var rest = 1.0;
#ifdef HAS_REFLECTION_PROBES
    for (var row = frame.reflection_probe_rows.x; row < frame.reflection_probe_rows.y; row += ROWS_PER_REFLECTION_PROBE) {
        let probe = reflection_probe_at(row);
        let weight = rest * reflection_probe_weight(probe, position, normal);
        if weight > 0.0 && probe.cube >= 0 {
            let seen = mix(direction, parallax_corrected(probe, position, direction), parallax);
            light += weight / frame.pre_exposure * textureSampleLevel(environment_cubes, ibl_sampler, seen, probe.cube, level).rgb;
        }
        rest -= weight;
    }
    if rest <= 0.0 {
        return light;
    }
#endif
    return light + rest * environment_light(direction, level);
}
