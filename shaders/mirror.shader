// What a <Mirror> node is drawn with. The node gives all its values, and _F01_Convex.

[[FX]]
version 1;

sampler2D reflectionMap = sampler_state { Address = Clamp; };

float4 reflectance = {1, 1, 1};
// The reciprocal of the radius, or 0.
float curvature = 0;

context OPAQUE
{
    VertexShader = compile WGSL VS_MIRROR;
    PixelShader = compile WGSL FS_MIRROR;
    CullMode = None;
}

context ATTRIBPASS
{
    VertexShader = compile WGSL VS_MIRROR;
    PixelShader = compile WGSL FS_ATTRIBPASS;
    CullMode = None;
}

context SHADOWMAP
{
    VertexShader = compile WGSL VS_MIRROR;
    PixelShader = compile WGSL FS_SHADOWMAP;
    CullMode = None;
}

[[VS_MIRROR]]
struct Varyings {
    @builtin(position) clip: vec4f,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(2) @interpolate(flat) node: u32,
}

@vertex
fn main(@builtin(instance_index) index: u32, @location(0) local: vec3f) -> Varyings {
    let instance = instances[index];
    let position = vec4f(local, 1.0) * instance.world;
    let tilt = material.curvature * local.xy;
    let normal = normal_matrix(instance.world) * vec3f(tilt, sqrt(1.0 - dot(tilt, tilt)));
    return Varyings(frame.clip_from_world * vec4f(position, 1.0), position, normal, instance.node);
}

[[FS_MIRROR]]
#include "builtin:shaders/include/mirror_surface.wgsl"

@fragment
fn main(in: MirrorFragment) -> @location(0) vec4f {
    let color = mirror_color(in);
    return vec4f(color, output_alpha(1.0));
}

[[FS_ATTRIBPASS]]
#include "builtin:shaders/include/mirror_surface.wgsl"

@fragment
fn main(in: MirrorFragment) -> Attributes {
    return attributes_of(mirror_color(in), in.position);
}

[[FS_SHADOWMAP]]
@fragment
fn main() {}
