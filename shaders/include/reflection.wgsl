// Finds a point of the scene in the picture that a mirror or water has been given as `reflectionMap`. That holds linear light,
// pre-exposed and with the fog of the whole way from its camera, and in alpha the reciprocal of the depth.

#include "builtin:shaders/include/lighting.wgsl"
#include "builtin:shaders/include/output_alpha.wgsl"

const ROWS_PER_REFLECTION = 5u;

struct Reflection {
    // A row in each column. It gives u and v times w, the depth along the camera's view, and w.
    map_from_world: mat4x4f,
    // How far a ray is followed where it meets nothing. It is 0 if the node has no picture in this view.
    reach: f32,
}

fn reflection_of(node: u32) -> Reflection {
    var found = Reflection();
    for (var row = frame.reflection_rows.x; row < frame.reflection_rows.y; row += ROWS_PER_REFLECTION) {
        let last = rows[row + 4u];
        if all(vec2u(last.xy) == vec2u(node >> 16u, node & 0xffffu)) {
            found = Reflection(mat4x4f(rows[row], rows[row + 1u], rows[row + 2u], rows[row + 3u]), last.z);
        }
    }
    return found;
}

// A point behind the camera comes out beyond the picture's edge.
fn reflection_uv(reflection: Reflection, position: vec3f) -> vec2f {
    let projected = vec4f(position, 1.0) * reflection.map_from_world;
    return 0.5 + (projected.xy - 0.5 * projected.w) / max(projected.w, 1e-4);
}

// How far a ray goes before it has the depth of a texel's alpha.
fn distance_to_nearness(reflection: Reflection, position: vec3f, direction: vec3f, nearness: f32) -> f32 {
    let depths = reflection.map_from_world[2];
    let beyond = 1.0 / max(nearness, 1e-6) - dot(depths, vec4f(position, 1.0));
    return clamp(beyond / max(dot(depths.xyz, direction), 0.1), 0.0, reflection.reach);
}

// What a reflector shows in a direction for which it has no picture: the light of its surroundings, with the fog before it.
fn distant_reflection(position: vec3f, normal: vec3f, direction: vec3f, level: f32) -> vec3f {
    return fogged(hemisphere_irradiance(surroundings(), direction) + image_based_light(position, normal, direction, level, 1.0), position);
}

// The G-buffer that deferred.shader reads, with a finished colour as its emission.
struct Attributes {
    @location(0) albedo: vec4f,
    @location(1) normal_shininess: vec4f,
    @location(2) specular: vec4f,
    @location(3) emission: vec4f,
}

// Deferred lighting adds the fog, so that is taken out here.
fn attributes_of(color: vec3f, position: vec3f) -> Attributes {
    let unfogged = (color - fogged(vec3f(0.0), position)) / max(clearness(position), 1e-3);
    return Attributes(vec4f(0.0, 0.0, 0.0, 1.0), vec4f(0.0), vec4f(0.0), vec4f(unfogged, 0.0));
}
