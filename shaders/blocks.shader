// The faces of a <Blocks> node. Their materials and coatings come with the vertices.

[[FX]]
version 1;

// The colours of a wireframe's lines, and of the faces that hide lines.
float4 matLineCol = {0.75, 0.85, 0.95};
float4 matFillCol = {0.04, 0.045, 0.055};
// The ground stands still, so what moves over it leaves no dry patch. See weathering.wgsl.
float isMover = 0;

shading "wireframe" { Flag = _F16_Wireframe; DoubleSided = true; }
shading "hidden-line" { Flag = _F17_HiddenLine; }

context OPAQUE
{
    Unless = _F16_Wireframe;
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_LIT;
    Weathering = true;
}

context TRANSLUCENT
{
    Unless = _F16_Wireframe;
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_LIT;
    ZWriteEnable = false;
    BlendMode = Blend;
}

context ATTRIBPASS
{
    Unless = _F16_Wireframe;
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_ATTRIBPASS;
    Weathering = true;
}

context LINES
{
    When = _F16_Wireframe;
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_LINES;
}

context SHADOWMAP
{
    Unless = _F16_Wireframe;
    VertexShader = compile WGSL VS_SHADOWMAP;
    PixelShader = compile WGSL FS_SHADOWMAP;
    CullMode = None;
}

// Only the faces towards the light count, so a body of glass dims it as one pane.
context SHADOWMAP_TINT
{
    Unless = _F16_Wireframe, _F17_HiddenLine;
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_SHADOWMAP_TINT;
    BlendMode = Mult;
}

[[VS_GENERAL]]
#include "builtin:shaders/include/color.wgsl"
#include "builtin:shaders/include/blocks_varyings.wgsl"

struct Vertex {
    @location(8) world_x: vec4f,
    @location(9) world_y: vec4f,
    @location(10) world_z: vec4f,
    // In sixths of the lattice. w has twice the grain, and 1 more if the block is glued.
    @location(0) position: vec4u,
    // With the gloss in w.
    @location(1) normal: vec4i,
    @location(2) color: vec4f,
    @location(5) coat: vec4f,
    @location(6) edges: vec4f,
}

@vertex
fn main(in: Vertex) -> Varyings {
    let world = mat3x4f(in.world_x, in.world_y, in.world_z);
    var out: Varyings;
    out.lattice = vec3f(in.position.xyz);
    out.position = vec4f(out.lattice, 1.0) * world;
    out.clip = frame.clip_from_world * vec4f(out.position, 1.0);
    out.edges = in.edges;
    out.normal = normalize(normal_matrix(world) * vec3f(in.normal.xyz));
    out.color = vec4f(linear_from_srgb(in.color.rgb), in.color.a);
    out.coat = vec4f(linear_from_srgb(in.coat.rgb), in.coat.a);
    out.finish = vec3f(f32(in.normal.w) / 127.0, f32(in.position.w >> 1u) / 127.0, f32(in.position.w & 1u));
    return out;
}

[[FS_LIT]]
#include "builtin:shaders/include/blocks_surface.wgsl"
#include "builtin:shaders/include/output_alpha.wgsl"

@fragment
fn main(in: Varyings) -> @location(0) vec4f {
    let surface = surface(in);
    let radiance = shade(surface, in.clip.xy);
    return vec4f(radiance, output_alpha(surface.opacity));
}

[[FS_LINES]]
#include "builtin:shaders/include/blocks_surface.wgsl"

@fragment
fn main(in: Varyings) -> @location(0) vec4f {
    if outline(in) < 0.5 {
        discard;
    }
    return vec4f(fogged(material.matLineCol.rgb, in.position), 1.0);
}

[[FS_ATTRIBPASS]]
#include "builtin:shaders/include/blocks_surface.wgsl"

// The G-buffer, which deferred.shader reads.
struct Attributes {
    @location(0) albedo: vec4f,
    @location(1) normal_shininess: vec4f,
    @location(2) specular: vec4f,
    @location(3) emission: vec4f,
}

@fragment
fn main(in: Varyings) -> Attributes {
    let shaded = surface(in);
    return Attributes(vec4f(shaded.albedo, 1.0), vec4f(shaded.normal, shaded.shininess), vec4f(shaded.specular, 0.0), vec4f(shaded.emission, 0.0));
}

[[FS_SHADOWMAP_TINT]]
#include "builtin:shaders/include/blocks_surface.wgsl"

@fragment
fn main(in: Varyings) -> @location(0) vec4f {
    return shadow_tint(vec3f(1.0 - mix(in.color.a, 1.0, in.coat.a)), in.clip);
}

[[VS_SHADOWMAP]]
@vertex
fn main(@location(8) x: vec4f, @location(9) y: vec4f, @location(10) z: vec4f, @location(0) position: vec4u) -> @builtin(position) vec4f {
    return frame.clip_from_world * vec4f(vec4f(vec3f(position.xyz), 1.0) * mat3x4f(x, y, z), 1.0);
}

[[FS_SHADOWMAP]]
@fragment
fn main() {}
