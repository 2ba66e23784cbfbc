// Bloom and tone mapping.

[[FX]]
version 1;

sampler2D buf0 = sampler_state { Address = Clamp; Filter = Bilinear; };
sampler2D buf1 = sampler_state { Address = Clamp; Filter = Bilinear; };

// What all light is multiplied by.
float exposure = 1;
// Light above this glows.
float bloomThreshold = 1;
float bloomStrength = 0.4;
// The direction of a blur, in texels.
float4 blurStep = {1, 0};

context BRIGHTPASS
{
    VertexShader = compile WGSL VS_QUAD;
    PixelShader = compile WGSL FS_BRIGHTPASS;
}

context BLUR
{
    VertexShader = compile WGSL VS_QUAD;
    PixelShader = compile WGSL FS_BLUR;
}

context TONEMAP
{
    VertexShader = compile WGSL VS_QUAD;
    PixelShader = compile WGSL FS_TONEMAP;
    ZEnable = false;
}

[[VS_QUAD]]
#include "builtin:shaders/include/quad.wgsl"

[[FS_BRIGHTPASS]]
// Draws at a quarter of the size. Four filtered taps take in all sixteen pixels, so small lamps do not flicker.
@fragment
fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
    var sum = vec3f(0.0);
    for (var tap = 0; tap < 4; tap++) {
        let offset = (vec2f(vec2(tap % 2, tap / 2)) - 0.5) / (2.0 * frame.size);
        let light = material.exposure * textureSample(buf0, buf0_sampler, uv + offset).rgb;
        sum += clamp(light - material.bloomThreshold, vec3f(0.0), vec3f(64.0));
    }
    return vec4f(sum / 4.0, 1.0);
}

[[FS_BLUR]]
// One axis of a Gaussian blur whose deviation is two steps.
@fragment
fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
    var sum = vec4f(0.0);
    for (var tap = -5.0; tap <= 5.0; tap += 1.0) {
        let light = textureSample(buf0, buf0_sampler, uv + tap * material.blurStep.xy / frame.size).rgb;
        sum += vec4f(light, 1.0) * exp(-tap * tap / 8.0);
    }
    return sum / sum.a;
}

[[FS_TONEMAP]]
// Light up to this is shown as it is. Above, a shoulder of the same slope bends it towards white.
const KNEE = 0.5;

@fragment
fn main(@location(0) uv: vec2f) -> @location(0) vec4f {
    let glow = material.bloomStrength * textureSample(buf1, buf1_sampler, uv).rgb;
    let light = material.exposure * textureSample(buf0, buf0_sampler, uv).rgb + glow;
    let shoulder = 1.0 - (1.0 - KNEE) * exp((KNEE - light) / (1.0 - KNEE));
    return vec4f(select(shoulder, light, light <= vec3f(KNEE)), 1.0);
}
