// The shader of imported materials: Blinn-Phong in linear light. docs/shaders.md lists its flags.

[[FX]]
version 1;

sampler2D albedoMap = sampler_state { Texels = Color; };
sampler2D opacityMap;
sampler2D normalMap;
sampler2D specularMap = sampler_state { Texels = Color; };
sampler2D emissiveMap = sampler_state { Texels = Color; };

// Colour and opacity.
float4 matDiffuseCol = {1, 1, 1, 1};
// The highlight's colour and exponent.
float4 matSpecParams = {0, 0, 0, 20};
float4 matEmissiveCol = {0, 0, 0, 0};
// The opacity where a map's alpha is 0.
float matOpacityFloor = 0;
float matBumpScale = 1;
// The UV set, 0 or 1, of the albedo and specular, opacity, normal and emissive maps.
float4 matUvSets = {0, 0, 0, 0};
// What u and v are multiplied by, then what is added to them.
float4 matUvTransform = {1, 1, 0, 0};

context OPAQUE
{
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_LIT;
}

context TRANSLUCENT
{
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_LIT;
    ZWriteEnable = false;
    BlendMode = Blend;
}

// The depth of a see-through material's solid texels, so that the wires of a guard hide what is behind them in
// whatever order its triangles come.
context SOLID_DEPTH
{
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_SOLID;
}

context ATTRIBPASS
{
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_ATTRIBPASS;
}

context SHADOWMAP
{
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_SHADOWMAP;
    CullMode = None;
}

context SHADOWMAP_CUTOUT
{
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_SHADOWMAP_CUTOUT;
    CullMode = None;
}

[[VS_GENERAL]]
#include "builtin:shaders/include/color.wgsl"
#include "builtin:shaders/include/model_varyings.wgsl"

struct Vertex {
    @location(8) world_x: vec4f,
    @location(9) world_y: vec4f,
    @location(10) world_z: vec4f,
    @location(11) first_row: u32,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(5) uv0: vec2f,
    @location(6) uv1: vec2f,
#ifdef _F01_Skinning
    @location(3) joints: vec4u,
    @location(4) weights: vec4f,
#endif
#ifdef _F09_VertexColors
    @location(7) color: vec4f,
#endif
}

fn image_uv(stated: vec2f) -> vec2f {
    let uv = stated * material.matUvTransform.xy + material.matUvTransform.zw;
    return vec2f(uv.x, 1.0 - uv.y);
}

@vertex
fn main(in: Vertex) -> Varyings {
    let world = mat3x4f(in.world_x, in.world_y, in.world_z);
    var position = in.position;
    var normal = in.normal;
#ifdef _F01_Skinning
    var skin = mat3x4f();
    for (var rank = 0; rank < 4; rank++) {
        let row = in.first_row + 3u * in.joints[rank];
        skin += mat3x4f(rows[row], rows[row + 1u], rows[row + 2u]) * in.weights[rank];
    }
    position = vec4f(position, 1.0) * skin;
    normal = vec4f(normal, 0.0) * skin;
#endif
    var out: Varyings;
    out.position = vec4f(position, 1.0) * world;
    out.clip = frame.clip_from_world * vec4f(out.position, 1.0);
    out.normal = normal_matrix(world) * normal;
    out.uvs = vec4f(image_uv(in.uv0), image_uv(in.uv1));
#ifdef _F09_VertexColors
    out.color = vec4f(linear_from_srgb(in.color.rgb), in.color.a);
#endif
    return with_constants(out);
}

[[FS_LIT]]
#include "builtin:shaders/include/model_surface.wgsl"

@fragment
fn main(in: Varyings, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let surface = surface(in, is_front);
    return vec4f(shade_in(constants(in).around, surface, in.clip.xy), surface.opacity);
}

[[FS_SOLID]]
#include "builtin:shaders/include/model_surface.wgsl"

@fragment
fn main(in: Varyings) {
    if albedo(in).a < 0.995 {
        discard;
    }
}

[[FS_ATTRIBPASS]]
#include "builtin:shaders/include/model_surface.wgsl"

// What deferred.shader reads.
struct Attributes {
    @location(0) albedo: vec4f,
    @location(1) normal_shininess: vec4f,
    @location(2) specular: vec4f,
    @location(3) emission: vec4f,
}

@fragment
fn main(in: Varyings, @builtin(front_facing) is_front: bool) -> Attributes {
    let it = surface(in, is_front);
    return Attributes(vec4f(it.albedo, 1.0), vec4f(it.normal, it.shininess), vec4f(it.specular, 0.0), vec4f(it.emission, 0.0));
}

[[FS_SHADOWMAP]]
#include "builtin:shaders/include/model_surface.wgsl"

@fragment
fn main(in: Varyings) {
#ifdef _F05_AlphaTest
    if albedo(in).a < 0.5 {
        discard;
    }
#endif
}

[[FS_SHADOWMAP_CUTOUT]]
#include "builtin:shaders/include/model_surface.wgsl"

@fragment
fn main(in: Varyings) {
    if albedo(in).a < 0.5 {
        discard;
    }
}
