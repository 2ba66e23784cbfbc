// The shader of imported materials: Blinn-Phong and metallic-roughness ones, each by either BRDF, as the pipeline asks.
// docs/shaders.md lists its flags, docs/materials.md has its formulas, and docs/shading.md explains its modes.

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
// These need no flag: each is read if the material gives it.
sampler2D detailMap = sampler_state { Optional = true; Texels = Color; };
sampler2D specularLevelMap = sampler_state { Optional = true; };
sampler2D opacityColorMap = sampler_state { Optional = true; Texels = Color; };
sampler2D occlusionMap = sampler_state { Optional = true; };
sampler2D lightMap = sampler_state { Optional = true; Texels = Color; };
sampler2D metallicMap = sampler_state { Optional = true; };
sampler2D roughnessMap = sampler_state { Optional = true; };
sampler2D transmissionMap = sampler_state { Optional = true; };
// Only a pipeline that shades physically draws these, and loads them.
sampler2D thicknessMap = sampler_state { Optional = true; };
sampler2D clearcoatMap = sampler_state { Optional = true; };
sampler2D clearcoatRoughnessMap = sampler_state { Optional = true; };
sampler2D clearcoatNormalMap = sampler_state { Optional = true; };
sampler2D sheenColorMap = sampler_state { Optional = true; Texels = Color; };
sampler2D sheenRoughnessMap = sampler_state { Optional = true; };
// A pipeline gives this one, for rough and refracting glass.
sampler2D backdropMap = sampler_state { Address = Clamp; };

// Colour and opacity.
float4 matDiffuseCol = {1, 1, 1, 1};
// The highlight's colour and exponent.
float4 matSpecParams = {0, 0, 0, 20};
float4 matEmissiveCol = {0, 0, 0, 0};
// The opacity where a map's alpha is 0.
float matOpacityFloor = 0;
float matBumpScale = 1;
// The UV set, 0 or 1, of the albedo, opacity, normal and emissive maps. The others lie as the albedo map does. A sampler
// with a UV mapping of its own follows neither this nor the next.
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
// The least opacity that passes the alpha test.
float matAlphaCutoff = 0.5;

// Under _F31_Tinted: what multiplies the opacity of red, green and blue, with their value where opacityColorMap is 0;
// and what multiplies the light that the opacity lets through.
float4 matOpacityCol = {1, 1, 1, 0};
float4 matTint = {1, 1, 1};

// A ramp is a number that a map can vary: its value with no map or where the map is 1, its value where the map is 0, and
// the map's channel, from 0 for red to 3 for alpha, or 4 for the luminance.
// The ramps of occlusionMap and of specularLevelMap.
float4 matOcclusion = {1, 0, 0};
float4 matSpecularLevel = {1, 0, 3};

// Under _F30_MetallicRoughness, with the meanings and defaults of glTF. First three ramps.
float4 matMetallic = {1, 0, 2};
float4 matRoughness = {1, 0, 1};
float4 matTransmission = {0, 0, 0};
float matIor = 1.5;
// Multiplies a dielectric's reflectance, as specularMap and matSpecularLevel do.
float4 matSpecularTint = {1, 1, 1};
// The ramp of the volume's thickness; and the colour of white light after a distance in it, with that distance or 0.
float4 matThickness = {0, 0, 1};
float4 matAttenuation = {1, 1, 1, 0};
// Only under PHYSICAL: the clear coat's two ramps and the scale of its normal map, and the sheen's colour and ramp.
float4 matClearcoat = {0, 0, 0};
float4 matClearcoatRoughness = {0, 0, 1};
float matClearcoatBumpScale = 1;
float4 matSheenCol = {0, 0, 0};
float4 matSheenRoughness = {0, 0, 3};
// The engine sets it for what moves under a sky. See weathering.wgsl.
float isMover = 0;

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
    Weathering = true;
}

context TRANSLUCENT
{
    Unless = _F16_Wireframe, _F17_HiddenLine, _F31_Tinted;
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_LIT;
    ZWriteEnable = false;
    BlendMode = Blend;
    Weathering = true;
}

context TRANSLUCENT
{
    When = _F31_Tinted;
    Unless = _F16_Wireframe, _F17_HiddenLine;
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_TINTED;
    ZWriteEnable = false;
    BlendMode = {One, Src1Color};
}

// Blurs and shifts the opaque scene behind rough glass and volumes. The glass itself is then blended over that as any other.
context REFRACTION
{
    When = _F28_Refracts;
    Unless = _F16_Wireframe, _F17_HiddenLine, _F18_Glenz;
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_REFRACTION;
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
    Weathering = true;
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

// The light that glass lets through.
context SHADOWMAP_TINT
{
    Unless = _F16_Wireframe, _F17_HiddenLine, _F18_Glenz;
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_SHADOWMAP_TINT;
    CullMode = None;
    BlendMode = Mult;
}

// Keeps rain and snow out wherever a cut-out has no hole, so its panes count too.
context SHELTER
{
    Unless = _F16_Wireframe;
    VertexShader = compile WGSL VS_GENERAL;
    PixelShader = compile WGSL FS_SHELTER;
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
#ifdef MESH_TANGENTS
    @location(2) tangent: vec4f,
#else
#ifdef TUBE
    @location(2) tangent: vec4f,
#endif
#endif
#ifdef _F01_Skinning
    @location(3) joints: vec4u,
    @location(4) weights: vec4f,
#ifdef HAS_FURTHER_JOINTS
    @location(13) further_joints: vec2u,
#endif
#endif
#ifdef _F09_VertexColors
    @location(7) color: vec4f,
#endif
#ifdef _F32_LightMap
    @location(12) light_texel: vec3f,
#endif
}

fn image_uv(uv_sets: vec4f, which: f32) -> vec2f {
    let uv = select(uv_sets.xy, uv_sets.zw, which > 0.5) * material.matUvTransform.xy + material.matUvTransform.zw;
    return vec2f(uv.x, 1.0 - uv.y);
}

fn normal_map_uv(uv_sets: vec4f) -> vec2f {
    return normalMap_mapped_uv(uv_sets, image_uv(uv_sets, material.matUvSets.z));
}

#ifdef MESH_TANGENTS
// The directions in which the normal map's u and v grow. It may be turned or mirrored against the mesh's UVs.
fn normal_map_axes(in: Vertex) -> mat2x3f {
    let origin = normal_map_uv(vec4f(0.0));
    let with_u = normal_map_uv(vec4f(1.0, 0.0, 1.0, 0.0)) - origin;
    let with_v = normal_map_uv(vec4f(0.0, 1.0, 0.0, 1.0)) - origin;
    let mesh_axes = mat2x3f(in.tangent.xyz, cross(in.normal, in.tangent.xyz) * in.tangent.w);
    return mesh_axes * mat2x2f(with_u.x, with_v.x, -with_u.y, -with_v.y);
}
#endif

@vertex
fn main(in: Vertex) -> Varyings {
    let world = mat3x4f(in.world_x, in.world_y, in.world_z);
    var position = in.position;
    var normal = in.normal;
#ifdef MESH_TANGENTS
    var axes = normal_map_axes(in);
#endif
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
    var skin = skin_matrix(in.numbers.x, in.joints, in.weights);
#ifdef HAS_FURTHER_JOINTS
    skin = with_further_joints(skin, in.numbers.x, in.further_joints);
#endif
    position = vec4f(position, 1.0) * skin;
    normal = vec4f(normal, 0.0) * skin;
#ifdef MESH_TANGENTS
    axes = mat2x3f(vec4f(axes[0], 0.0) * skin, vec4f(axes[1], 0.0) * skin);
#endif
#endif
#endif
    let uv_sets = vec4f(in.uv0, in.uv1);
    let uv = albedoMap_mapped_uv(uv_sets, image_uv(uv_sets, material.matUvSets.x));
    out.position_u = vec4f(vec4f(position, 1.0) * world, uv.x);
#ifdef TUBE
    let tube = widened_tube(world, out.position_u.xyz, normal, in.tangent.xyz, in.uv1.x);
    out.position_u = vec4f(tube.position, uv.x);
    out.tube_section = tube.section;
#endif
    out.normal_v = vec4f(normal_matrix(world) * normal, uv.y);
#ifdef CENTROID_NORMAL
    out.centroid_normal = out.normal_v.xyz;
#endif
    out.clip = frame.clip_from_world * vec4f(out.position_u.xyz, 1.0);
#ifdef MORE_MAPS
    out.normal_uv = normal_map_uv(uv_sets);
    let opacity_uv = opacityMap_mapped_uv(uv_sets, image_uv(uv_sets, material.matUvSets.y));
    out.other_uvs = vec4f(opacity_uv, emissiveMap_mapped_uv(uv_sets, image_uv(uv_sets, material.matUvSets.w)));
#endif
#ifdef WITH_UV_MAPPINGS
    out.uv_sets = uv_sets;
#endif
#ifdef MESH_TANGENTS
    let tangent = vec4f(axes[0], 0.0) * world;
    let handedness = sign(dot(cross(out.normal_v.xyz, tangent), vec4f(axes[1], 0.0) * world));
    out.tangent = vec4f(tangent * inverseSqrt(max(dot(tangent, tangent), 1e-30)), handedness);
#endif
#ifdef VOLUME_SCALE
    out.scale = pow(abs(dot(in.world_x.xyz, cross(in.world_y.xyz, in.world_z.xyz))), 1.0 / 3.0);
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
#define SHADES
#ifdef BEFORE_TONE_MAP
#ifdef _F05_AlphaTest
#define ALPHA_TO_COVERAGE
#define OWN_ALPHA_TEST
#endif
#endif
#include "builtin:shaders/include/model_modes.wgsl"
#include "builtin:shaders/include/output_alpha.wgsl"
#ifdef ALPHA_TO_COVERAGE
#include "builtin:shaders/include/model_coverage.wgsl"
#endif

struct Shaded {
    @location(0) color: vec4f,
#ifdef ALPHA_TO_COVERAGE
    @builtin(sample_mask) samples: u32,
#endif
}

@fragment
fn main(in: Varyings, @builtin(front_facing) is_front: bool) -> Shaded {
    let surface = styled(in, is_front);
    let radiance = shade_model(in, surface, is_front);
    var out: Shaded;
    out.color = vec4f(radiance, output_alpha(surface.opacity));
#ifdef ALPHA_TO_COVERAGE
    out.samples = coverage_mask(in, surface.opacity);
    if out.samples == 0u {
        discard;
    }
#endif
    return out;
}

[[FS_TINTED]]
#ifdef DUAL_SOURCE_BLENDING
enable dual_source_blending;
#endif
#define SHADES
#define TRANSMITS
#ifdef PHYSICAL
#define OWN_ALPHA_TEST
#endif
#include "builtin:shaders/include/model_modes.wgsl"

struct Layer {
#ifdef DUAL_SOURCE_BLENDING
    @location(0) @blend_src(0) radiance: vec4f,
    @location(0) @blend_src(1) transmittance: vec4f,
#else
    @location(0) radiance: vec4f,
#endif
}

@fragment
fn main(in: Varyings, @builtin(front_facing) is_front: bool) -> Layer {
    let surface = styled(in, is_front);
    // The fog in front replaces what the surface hides, and that is not the weight of the surface's own light.
    let fog = fogged(vec3f(0.0), surface.position);
    let own = shade_model(in, surface, is_front) - fog;
    let blending = tinted_blending(in, vec4f(albedo(in).rgb, surface.opacity), unreflected_share());
    let clear = dot(blending.transmittance, LUMINANCE);
    var out: Layer;
    out.radiance = vec4f(blending.coverage * own + (1.0 - blending.transmittance) * fog, 1.0 - clear);
#ifdef DUAL_SOURCE_BLENDING
    out.transmittance = vec4f(blending.transmittance, clear);
#endif
    return out;
}

[[FS_REFRACTION]]
#include "builtin:shaders/include/model_surface.wgsl"
#ifdef METALLIC_ROUGHNESS
#include "builtin:shaders/include/model_transmission.wgsl"
#endif

@fragment
fn main(in: Varyings, @builtin(front_facing) is_front: bool) -> @location(0) vec4f {
    var out = vec4f(0.0);
#ifdef METALLIC_ROUGHNESS
    let backdrop = refracted_backdrop(in, surface(in, is_front));
    let blending = tinted_blending(in, albedo(in), 1.0);
    let refracted_share = dot(blending.refracted, LUMINANCE) / max(dot(blending.transmittance, LUMINANCE), 1e-6);
    out = vec4f(backdrop.radiance, backdrop.share * refracted_share);
#endif
    if out.a <= 0.0 {
        discard;
    }
    return out;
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
    if least_opacity(in) < 0.995 {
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
    // If that holds the ambient light, w is 1 plus the other bits, or -1 if the light is not baked.
    @location(3) emission: vec4f,
}

@fragment
fn main(in: Varyings, @builtin(front_facing) is_front: bool) -> Attributes {
    let shaded = styled(in, is_front);
    var emission = vec4f(shaded.emission, 0.0);
#ifdef _F32_LightMap
    emission.w = f32(1u + (baked_scene >> 10u));
#else
#ifdef OWN_AMBIENT
    emission.w = -1.0;
#endif
#endif
    return Attributes(vec4f(shaded.albedo, 1.0), vec4f(shaded.normal, shaded.shininess), vec4f(shaded.specular, f32(baked_scene & 1023u)), emission);
}

[[FS_SHADOWMAP]]
#include "builtin:shaders/include/model_surface.wgsl"

@fragment
fn main(in: Varyings) {
#ifdef _F05_AlphaTest
    if albedo(in).a < alpha_cutoff() {
        discard;
    }
#endif
}

[[FS_SHADOWMAP_CUTOUT]]
#include "builtin:shaders/include/model_surface.wgsl"

@fragment
fn main(in: Varyings) {
    if least_opacity(in) < 0.5 {
        discard;
    }
}

[[FS_SHELTER]]
#include "builtin:shaders/include/model_surface.wgsl"

@fragment
fn main(in: Varyings) {
    // In a coarser mip level, a grating would look like a pane.
    var alpha = 1.0;
#ifndef _F12_NoAlbedoMap
    alpha *= textureSampleLevel(albedoMap, albedoMap_sampler, albedo_uv(in), 0.0).a;
#endif
#ifdef _F07_OpacityMap
    alpha *= textureSampleLevel(opacityMap, opacityMap_sampler, in.other_uvs.xy, 0.0).a;
#endif
    if mix(material.matOpacityFloor, material.matDiffuseCol.a, alpha) < 0.05 {
        discard;
    }
}

[[FS_SHADOWMAP_TINT]]
#include "builtin:shaders/include/model_surface.wgsl"

@fragment
fn main(in: Varyings) -> @location(0) vec4f {
    let color = albedo(in);
#ifdef _F31_Tinted
    return shadow_tint(tinted_blending(in, color, 1.0).transmittance, in.clip);
#else
    var opacity = saturate(color.a);
#ifdef _F05_AlphaTest
    opacity *= f32(color.a >= alpha_cutoff());
#endif
    return shadow_tint(vec3f(1.0 - opacity), in.clip);
#endif
}
