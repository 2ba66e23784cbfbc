// What mirror.shader shows at a fragment.

#include "builtin:shaders/include/reflection.wgsl"

const BACK_ALBEDO = vec3f(0.05);
// The mip level whose depths correct the parallax of a convex mirror. A finer one would tear the outlines of near things.
const PARALLAX_LEVEL = 2.0;
// Trilinear filtering goes by the longer axis of a pixel, and so blurs more than it must.
const SHARPENING = 0.7;

struct MirrorFragment {
    @builtin(position) clip: vec4f,
    @builtin(front_facing) is_front: bool,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) @interpolate(flat) node: u32,
}

// The light along a reflected ray, with the fog of its whole way.
fn mirrored_light(reflection: Reflection, position: vec3f, direction: vec3f) -> vec3f {
#ifdef _F01_Convex
    // The ray does not pass through the camera, so where it lands in the picture depends on how far it goes.
    let far = reflection_uv(reflection, position + reflection.reach * direction);
    let per_column = reflection_uv(reflection, position + reflection.reach * (direction + dpdx(direction))) - far;
    let per_row = reflection_uv(reflection, position + reflection.reach * (direction + dpdy(direction))) - far;
    var uv = far;
    for (var round = 0; round < 2; round++) {
        let nearness = textureSampleLevel(reflectionMap, reflectionMap_sampler, uv, PARALLAX_LEVEL).a;
        uv = reflection_uv(reflection, position + distance_to_nearness(reflection, position, direction, nearness) * direction);
    }
    // The camera stands just behind the mirror, so its picture lacks the fog between that and the eye.
    return fogged(textureSampleGrad(reflectionMap, reflectionMap_sampler, uv, SHARPENING * per_column, SHARPENING * per_row).rgb / pre_exposure(), position);
#else
    return textureSampleLevel(reflectionMap, reflectionMap_sampler, reflection_uv(reflection, position), 0.0).rgb;
#endif
}

fn mirror_color(in: MirrorFragment) -> vec3f {
    let normal = unit(in.normal);
    let direction = reflect(-direction_to_eye(surroundings(), in.position), normal);
    let reflection = reflection_of(in.node);
    var light = mirrored_light(reflection, in.position, direction);
    if !in.is_front {
        return shade(Surface(in.position, -normal, BACK_ALBEDO, 1.0, vec3f(0.0), 1.0, vec3f(0.0)), in.clip.xy);
    }
    if reflection.reach == 0.0 {
        light = distant_reflection(in.position, normal, direction, 0.0);
    }
    // The mirror does not dim the fog in front of it.
    return mix(fogged(vec3f(0.0), in.position), light, material.reflectance.rgb);
}
