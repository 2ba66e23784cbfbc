// The ground as a surface to shade.

#include "builtin:shaders/terrain/ground.wgsl"
#include "builtin:shaders/include/lighting.wgsl"

fn surface_of(terrain: Ground) -> Surface {
    return weathered(Surface(terrain.position, terrain.normal, terrain.albedo, 1.0, vec3f(0.0), 1.0, vec3f(0.0)), terrain.normal);
}
