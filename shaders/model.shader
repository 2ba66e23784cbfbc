// The shader of imported materials: the Blinn-Phong BRDF in linear light. docs/shaders.md lists its flags, and
// docs/shading.md explains its modes.

[[FX]]
version 1;

sampler2D albedoMap = sampler_state { Texels = Color; };
sampler2D opacityMap;
sampler2D normalMap;
sampler2D specularMap = sampler_state { Texels = Color; };
sampler2D emissiveMap = sampler_state { Texels = Color; };
samplerCube envMap = sampler_state { Texels = Color; Address = Clamp; };
sampler2D sphereMap = sampler_state { Texels = Color; Address = Clamp; };
sampler2D matcapMap = sampler_state { Texels = Color; Address = Clamp; };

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
// How far height 0 of a parallax map lies below the surface, in metres.
float matParallaxDepth = 0.03;
// The share of each colour that is mirrored: from an environment map or, by the ray tracer, from the scene.
float4 matReflectCol = {0, 0, 0};
// The index of refraction, which only the ray tracer reads.
float matRefraction = 1;
// The colours of a wireframe's lines, and of the faces that hide lines.
float4 matLineCol = {0.75, 0.85, 0.95};
float4 matFillCol = {0.04, 0.045, 0.055};
// The opacity of a glenz facet that faces the eye, and of one that is seen edge on.
float4 matGlenzOpacity = {0.25, 0.6};

// The engine sets this flag for the meshes that `vizir bake` has given a light map.
lightmap _F32_LightMap;

shading "flat" { Flag = _F13_Flat; }
shading "gouraud" { Flag = _F14_Gouraud; }
shading "phong" { }
shading "matcap" { Flag = _F15_Matcap; }
shading "wireframe" { Flag = _F16_Wireframe; DoubleSided = true; }
shading "hidden-line" { Flag = _F17_HiddenLine; }
shading "glenz" { Flag = _F18_Glenz; Class = "Translucent.Glenz"; DoubleSided = true; }

context OPAQUE
{
    Unless = _F16_Wireframe, _F17_HiddenLine;
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_LIT;
}

context TRANSLUCENT
{
    Unless = _F16_Wireframe, _F17_HiddenLine;
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_LIT;
    ZWriteEnable = false;
    BlendMode = Blend;
}

// The depth of a translucent material's solid texels, so that the wires of a guard hide what is behind them in
// whatever order its triangles come.
context SOLID_DEPTH
{
    Unless = _F16_Wireframe, _F17_HiddenLine;
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_SOLID;
}

context ATTRIBPASS
{
    Unless = _F16_Wireframe, _F17_HiddenLine;
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_ATTRIBPASS;
}

context SHADOWMAP
{
    Unless = _F16_Wireframe;
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_SHADOWMAP;
    CullMode = None;
}

context SHADOWMAP_CUTOUT
{
    Unless = _F16_Wireframe;
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_SHADOWMAP_CUTOUT;
    CullMode = None;
}

context LINES
{
    When = _F16_Wireframe, _F17_HiddenLine;
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_LINES;
    FillMode = Wireframe;
}

// The faces that hide lines stand back from their own.
context OPAQUE
{
    When = _F17_HiddenLine;
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_LIT;
    ZBias = 2;
}

context ATTRIBPASS
{
    When = _F17_HiddenLine;
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_ATTRIBPASS;
    ZBias = 2;
}

[[VS_GENERAL]]
#include "builtin:shaders/include/color.wgsl"
#include "builtin:shaders/include/model_varyings.wgsl"
#ifdef _F01_Skinning
#include "builtin:shaders/include/skinning.wgsl"
#endif
#ifdef _F14_Gouraud
#include "builtin:shaders/include/gouraud.wgsl"
#else
#include "builtin:shaders/include/probes.wgsl"
#endif

struct Vertex {
    @location(8) world_x: vec4f,
    @location(9) world_y: vec4f,
    @location(10) world_z: vec4f,
    // The instance's `first_row` and `node`.
    @location(11) numbers: vec2u,
    @location(0) position: vec3f,
    @location(1) normal: vec3f,
    @location(5) uv0: vec2f,
    @location(6) uv1: vec2f,
#ifdef _F01_Skinning
    @location(3) joints: vec4u,
    @location(4) weights: vec4f,
    @location(13) further_joints: vec2u,
#endif
#ifdef _F09_VertexColors
    @location(7) color: vec4f,
#endif
#ifdef _F32_LightMap
    @location(12) light_texel: vec3f,
#endif
}

fn image_uv(in: Vertex, which: f32) -> vec2f {
    let uv = select(in.uv0, in.uv1, which > 0.5) * material.matUvTransform.xy + material.matUvTransform.zw;
    return vec2f(uv.x, 1.0 - uv.y);
}

@vertex
fn main(in: Vertex) -> Varyings {
    let world = mat3x4f(in.world_x, in.world_y, in.world_z);
    var position = in.position;
    var normal = in.normal;
    var out: Varyings;
#ifdef _F32_LightMap
    let first = vec2f(vec2u(in.numbers.x & 0xffffu, in.numbers.x >> 16u));
    out.light_uv = (first.xyy + in.light_texel + 0.5) / vec2f(textureDimensions(baked_light_map)).xyy;
#ifdef HAS_INNER_BAKE
    baked_scene = baked_scene_of(in.numbers.y);
    out.baked_scene = baked_scene;
#endif
#else
#ifdef _F01_Skinning
    let skin = skin_matrix(in.numbers.x, in.joints, in.weights, in.further_joints);
    position = vec4f(position, 1.0) * skin;
    normal = vec4f(normal, 0.0) * skin;
#endif
#endif
    let uv = image_uv(in, material.matUvSets.x);
    out.position_u = vec4f(vec4f(position, 1.0) * world, uv.x);
    out.normal_v = vec4f(normal_matrix(world) * normal, uv.y);
    out.clip = frame.clip_from_world * vec4f(out.position_u.xyz, 1.0);
#ifdef MORE_MAPS
    out.normal_uv = image_uv(in, material.matUvSets.z);
    out.other_uvs = vec4f(image_uv(in, material.matUvSets.y), image_uv(in, material.matUvSets.w));
#endif
#ifdef _F09_VertexColors
    out.color = vec4f(linear_from_srgb(in.color.rgb), in.color.a);
#endif
#ifdef _F14_Gouraud
    out = with_light(out);
#endif
#ifdef PACKED_CONSTANTS
    out = pack_constants(out);
#endif
    return out;
}

[[FS_LIT]]
#include "builtin:shaders/include/model_modes.wgsl"

@fragment
fn main(in: Varyings, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    let surface = styled(in, is_front);
    return vec4f(shade_in(constants(in).around, surface, in.clip.xy), surface.opacity);
}

[[FS_LINES]]
#include "builtin:shaders/include/fog.wgsl"
#include "builtin:shaders/include/model_varyings.wgsl"

@fragment
fn main(in: Varyings) -> @location(0) vec4f {
    return vec4f(fogged(material.matLineCol.rgb, in.position_u.xyz), 1.0);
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
#include "builtin:shaders/include/model_modes.wgsl"

// The G-buffer, which deferred.shader reads.
struct Attributes {
    @location(0) albedo: vec4f,
    @location(1) normal_shininess: vec4f,
    // With the low ten bits of `baked_scene` in w. A half float is exact only up to 2048.
    @location(2) specular: vec4f,
    // If that holds the ambient light, w is 1 plus the other bits.
    @location(3) emission: vec4f,
}

@fragment
fn main(in: Varyings, @builtin(front_facing) is_front: bool) -> Attributes {
    let shaded = styled(in, is_front);
    var emission = vec4f(shaded.emission, 0.0);
#ifdef OWN_AMBIENT
    emission.w = f32(1u + (baked_scene >> 10u));
#endif
    return Attributes(vec4f(shaded.albedo, 1.0), vec4f(shaded.normal, shaded.shininess), vec4f(shaded.specular, f32(baked_scene & 1023u)), emission);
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
