// What a <Water> node is drawn with. The node gives its colour, and its waves as rows.

[[FX]]
version 1;

sampler2D reflectionMap = sampler_state { Address = Clamp; };

float4 bodyCol;

context OPAQUE
{
    VertexShader = compile WGSL VS_WATER;
    PixelShader = compile WGSL FS_WATER;
}

context ATTRIBPASS
{
    VertexShader = compile WGSL VS_WATER;
    PixelShader = compile WGSL FS_ATTRIBPASS;
}

[[VS_WATER]]
#include "builtin:shaders/include/waves.wgsl"

// As in `src/nodes/water.rs`.
const CELLS_PER_DISTANCE = 24.0;
const MIN_CELLS_PER_WAVE = 2.5;

// `vertex` has a point of the square from -1 to 1, and the number of its ring.
@vertex
fn main(@builtin(instance_index) index: u32, @location(0) vertex: vec3f) -> WaterVaryings {
    let instance = instances[index];
    let corners = rows[instance.first_row];
    let distance = rows[instance.first_row + 1u].x;
    let wavy_rings = min(vertex.z, rows[instance.first_row + 1u].y);
    let growth = exp2(wavy_rings * log2(1.0 + 1.0 / CELLS_PER_DISTANCE) + 3.0 * (vertex.z - wavy_rings));
    let point = clamp(vertex.xy * distance * (growth - 1.0), corners.xy, corners.zw);
    let cell = (distance + max(abs(point.x), abs(point.y))) / CELLS_PER_DISTANCE;
    let height = wave_height(instance.first_row, point, MIN_CELLS_PER_WAVE * cell);

    var out: WaterVaryings;
    out.position = vec4f(point.x, height, point.y, 1.0) * instance.world;
    out.clip = frame.clip_from_world * vec4f(out.position, 1.0);
    out.point = point;
    out.along = vec4f(1.0, 0.0, 0.0, 0.0) * instance.world;
    out.up = vec4f(0.0, 1.0, 0.0, 0.0) * instance.world;
    out.numbers = vec2u(instance.first_row, instance.node);
    return out;
}

[[FS_WATER]]
#include "builtin:shaders/include/water_surface.wgsl"

@fragment
fn main(in: WaterVaryings) -> @location(0) vec4f {
    return vec4f(water_color(in), output_alpha(1.0));
}

[[FS_ATTRIBPASS]]
#include "builtin:shaders/include/water_surface.wgsl"

@fragment
fn main(in: WaterVaryings) -> Attributes {
    return attributes_of(water_color(in), in.position);
}
