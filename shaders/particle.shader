// Particles as billboards. They are soft discs unless _F01_Texture gives them albedoMap.
// They cover what is behind them, as smoke does, unless _F02_Glow adds their light, as sparks do.
// Under a sky, those that cover take the scene's light, unless they have _F03_Unlit.

[[FX]]
version 1;

sampler2D albedoMap = sampler_state { Texels = Color; Address = Clamp; };

context TRANSLUCENT
{
    VertexShader = compile WGSL VS_PARTICLE;
    PixelShader = compile WGSL FS_PARTICLE;
    ZWriteEnable = false;
    BlendMode = {One, OneMinusSrcAlpha};
    CullMode = None;
}

[[VS_PARTICLE]]
struct Varyings {
    @builtin(position) clip: vec4f,
    @location(0) uv: vec2f,
    @location(1) color: vec4f,
    @location(2) position: vec3f,
}

@vertex
fn main(@builtin(instance_index) instance: u32, @location(0) uv: vec2f, @location(1) particle: f32) -> Varyings {
    let row = instances[instance].first_row + 3u * u32(particle);
    let size_angle = rows[row + 1u];
    let turn = vec2f(cos(size_angle.y), sin(size_angle.y));
    let offset = mat2x2f(turn, vec2f(-turn.y, turn.x)) * (uv - 0.5) * size_angle.x;
    let position = rows[row].xyz + (frame.world_from_view * vec4f(offset, 0.0, 0.0)).xyz;
    return Varyings(frame.clip_from_world * vec4f(position, 1.0), vec2f(uv.x, 1.0 - uv.y), rows[row + 2u], position);
}

[[FS_PARTICLE]]
#ifdef HAS_SKY
#ifndef _F02_Glow
#ifndef _F03_Unlit
#define LIT
#endif
#endif
#endif
#ifdef LIT
#include "builtin:shaders/include/airborne.wgsl"

// A puff has the ambient light of a surface that faces up and leans towards the eye.
fn puff_light(position: vec3f, pixel: vec2f) -> vec3f {
    let around = surroundings();
    var puff: Surface;
    puff.position = position;
    puff.normal = normalize(vec3f(0.0, 2.0, 0.0) + direction_to_eye(around, position));
    var room = Room();
#ifdef HAS_INNER_BAKE
    room = room_at(position);
#endif
    return ambient_irradiance(around, puff) + airborne_light(position, pixel, DIFFUSE_PHASE, room);
}
#else
#include "builtin:shaders/include/fog.wgsl"
#endif

@fragment
fn main(@builtin(position) pixel: vec4f, @location(0) uv: vec2f, @location(1) color: vec4f, @location(2) position: vec3f) -> @location(0) vec4f {
#ifdef _F01_Texture
    let shape = textureSample(albedoMap, albedoMap_sampler, uv);
#else
    let rim = max(1.0 - 4.0 * dot(uv - 0.5, uv - 0.5), 0.0);
    let shape = vec4f(rim * rim);
#endif
    var own = shape * vec4f(max(color.rgb, vec3f(0.0)), 1.0) * saturate(color.a);
#ifdef LIT
    own *= vec4f(puff_light(position, pixel.xy), 1.0);
#endif
#ifdef _F02_Glow
    return vec4f(own.rgb * clearness(position), 0.0);
#else
    return vec4f(own.rgb * clearness(position) + own.a * fogged(vec3f(0.0), position), own.a);
#endif
}
