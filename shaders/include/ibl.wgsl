// Image-based lighting (IBL) from prefiltered cube maps. `passes/prefilter.wgsl` makes their levels.

const ROUGHEST_LEVEL = 4.0;
const IRRADIANCE_LEVEL = 5.0;

// The level that holds a roughness. From the second level on, each has twice the roughness of the one before.
fn prefiltered_level(roughness: f32) -> f32 {
    return select(ROUGHEST_LEVEL + log2(max(roughness, 0.125)), 8.0 * roughness, roughness < 0.125);
}

fn environment_light(direction: vec3f, level: f32) -> vec3f {
#ifdef HAS_ENVIRONMENT
    let rotation = frame.environment_from_world;
    let turned = direction + 2.0 * cross(rotation.xyz, cross(rotation.xyz, direction) + rotation.w * direction);
    return frame.environment_intensity * textureSampleLevel(environment_cubes, environment_sampler, turned, frame.environment_cube, level).rgb;
#else
    return vec3f(0.0);
#endif
}
