// Deferred lighting of the G-buffer that the ATTRIBPASS context of model.shader has filled.

[[FX]]
version 1;

sampler2D gbuf0;
sampler2D gbuf1;
sampler2D gbuf2;
sampler2D gbuf3;
sampler2D depthBuf;

// It also copies the depth, against which the sky and translucent objects are then drawn.
context LIGHTING
{
    VertexShader = compile WGSL VS_QUAD;
    PixelShader = compile WGSL FS_LIGHTING;
    ZFunc = Always;
}

[[VS_QUAD]]
#include "builtin:shaders/include/quad.wgsl"

[[FS_LIGHTING]]
#include "builtin:shaders/include/lighting.wgsl"

struct Lit {
    @location(0) color: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn main(@builtin(position) pixel: vec4f, @location(0) uv: vec2f) -> Lit {
    let at = vec2u(pixel.xy);
    let albedo = textureLoad(gbuf0, at, 0);
    if albedo.a == 0.0 {
        discard;
    }
    let depth = textureLoad(depthBuf, at, 0).r;
    let point = frame.world_from_clip * vec4f(2.0 * uv.x - 1.0, 1.0 - 2.0 * uv.y, depth, 1.0);
    let normal = textureLoad(gbuf1, at, 0);
    let emission = textureLoad(gbuf3, at, 0);
    let specular = textureLoad(gbuf2, at, 0);
#ifdef HAS_INNER_BAKE
    has_light_map = emission.w > 0.0;
    baked_scene = select(0u, ((u32(emission.w) - 1u) << 10u) | u32(specular.w), has_light_map);
#endif
    let surface = Surface(point.xyz / point.w, unit(normal.xyz), albedo.rgb, 1.0, specular.rgb, normal.w, emission.rgb);
    let ambient = ambient_on(surroundings(), surface) * saturate(1.0 - abs(emission.w));
    return Lit(vec4f(shade_under(ambient, surroundings(), surface, pixel.xy), 1.0), depth);
}
