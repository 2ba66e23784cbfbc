// What VS_GENERAL of model.shader hands to a pixel shader.

#include "builtin:shaders/include/surroundings.wgsl"
#ifdef PACKED_CONSTANTS
#define WANTS_PACKING
#include "builtin:shaders/include/software.wgsl"
#endif

#ifdef TUBE
#include "builtin:shaders/include/tube.wgsl"
#endif

// The maps that may use another UV set than the albedo map.
#ifdef _F02_NormalMapping
#define MORE_MAPS
#endif
#ifdef _F03_ParallaxMapping
#define MORE_MAPS
#endif
#ifdef _F07_OpacityMap
#define MORE_MAPS
#endif
#ifdef _F08_EmissiveMap
#define MORE_MAPS
#endif
#ifdef _F10_BumpMap
#define MORE_MAPS
#endif

// Light at the vertices has no use for tangents, and takes their location.
#ifdef _F29_Tangents
#ifdef _F02_NormalMapping
#ifndef _F14_Gouraud
#define MESH_TANGENTS
#endif
#endif
#endif

// A volume's thickness is in its mesh's space. A light map takes the location of the scale.
#ifdef _F30_MetallicRoughness
#ifdef _F31_Tinted
#ifndef _F32_LightMap
#define VOLUME_SCALE
#endif
#endif
#endif

#ifdef PHYSICAL
#ifndef _F14_Gouraud
#define CENTROID_NORMAL
#endif
#endif

struct Varyings {
    // Contexts that draw a surface twice need the same depth both times.
    @builtin(position) @invariant clip: vec4f,
    // With the albedo map's u and v in w. All v run down the image.
    @location(0) position_u: vec4f,
    @location(1) normal_v: vec4f,
#ifdef MORE_MAPS
    // The UVs of the normal map, and those of the opacity and emissive maps.
    @location(2) normal_uv: vec2f,
    @location(3) other_uvs: vec4f,
#endif
#ifdef _F09_VertexColors
    // In linear light.
    @location(4) color: vec4f,
#endif
#ifdef PACKED_CONSTANTS
    @location(5) @interpolate(flat) diffuse_specular: vec4u,
    @location(6) @interpolate(flat) emission_sun: vec4u,
    @location(7) @interpolate(flat) ambient: vec4u,
    @location(8) @interpolate(flat) viewpoint: vec4f,
#endif
#ifdef _F14_Gouraud
    // For the front and the back, the light of all lights but the sun, with the share of the sun's in w.
    @location(9) front_diffuse: vec4f,
    @location(10) front_specular: vec4f,
    @location(11) back_diffuse: vec4f,
    @location(12) back_specular: vec4f,
#endif
#ifdef MESH_TANGENTS
    // Along the normal map's u, or zero if the mesh has none. In w is the sign of the bitangent.
    @location(9) tangent: vec4f,
#endif
#ifdef CENTROID_NORMAL
    @location(10) @interpolate(perspective, centroid) centroid_normal: vec3f,
#endif
#ifdef VOLUME_SCALE
    @location(13) @interpolate(flat) scale: f32,
#endif
#ifdef _F32_LightMap
    // The light map's u, and its v for the front and the back. Past a triangle's edge lies another surface's light.
    @location(13) @interpolate(perspective, centroid) light_uv: vec3f,
#ifdef HAS_INNER_BAKE
    @location(14) @interpolate(flat) baked_scene: u32,
#endif
#endif
#ifdef TUBE
    // A tube has no light map.
    @location(14) tube_section: vec2f,
#endif
#ifdef WITH_UV_MAPPINGS
    // Both of the mesh's sets, for the maps that lie neither as the albedo map does nor by UVs of their own above.
    @location(15) uv_sets: vec4f,
#endif
}

// The interpolated normal, of any length. Under MSAA a pixel's centre may lie outside a thin bevel, where its normal would be
// turned far past its ends, and sparkle (Vlachos, "Advanced VR Rendering", 2015).
fn vertex_normal(in: Varyings) -> vec3f {
#ifdef CENTROID_NORMAL
    // A vertex section of an author's own may have left it zero.
    return select(in.normal_v.xyz, in.centroid_normal, any(in.centroid_normal != vec3f(0.0)));
#else
    return in.normal_v.xyz;
#endif
}

// The uniforms that every pixel needs.
struct Constants {
    diffuse: vec4f,
    specular: vec4f,
    // With the opacity floor in w.
    emission: vec4f,
    around: Surroundings,
}

fn uniform_constants() -> Constants {
    let emission = vec4f(material.matEmissiveCol.rgb, material.matOpacityFloor);
    return Constants(material.matDiffuseCol, material.matSpecParams, emission, surroundings());
}

fn constants(in: Varyings) -> Constants {
#ifdef PACKED_CONSTANTS
    return unpack_constants(in);
#else
    return uniform_constants();
#endif
}
