// What a <Sky> node shows behind everything: a gradient, a cube map (_F01_CubeMap), a panorama (_F02_Panorama) or the
// light of the scene's <Environment>, which reflection probes see in place of any of those (_F04_Environment).
// _F05_Outdoors is the sky of an <Environment> with a time.

[[FX]]
version 1;

samplerCube cubeMap = sampler_state { Texels = Color; Address = Clamp; };
sampler2D panoramaMap = sampler_state { Texels = Color; };

float4 zenithCol = {0.12, 0.28, 0.7};
float4 horizonCol = {0.62, 0.72, 0.85};
float4 groundCol = {0.2, 0.19, 0.17};
// Multiplies the colours and the maps.
float intensity = 1;

// Lines are drawn on the plain background.
shading "wireframe" { Flag = _F03_Hidden; }
shading "hidden-line" { Flag = _F03_Hidden; }

context SKY
{
    When = _F03_Hidden;
    VertexShader = compile WGSL VS_SKY;
    PixelShader = compile WGSL FS_NOTHING;
    ZWriteEnable = false;
}

context SKY
{
    VertexShader = compile WGSL VS_SKY;
    PixelShader = compile WGSL FS_SKY;
    ZWriteEnable = false;
}

[[VS_SKY]]
struct Varyings {
    @builtin(position) clip: vec4f,
    @location(0) direction: vec3f,
    @location(1) world_direction: vec3f,
}

@vertex
fn main(@builtin(instance_index) instance: u32, @location(0) position: vec3f) -> Varyings {
    let gl = 2.0 * position.xy - 1.0;
    let projection = frame.gl_clip_from_view;
    let ahead = (gl + projection[2].xy) / vec2f(projection[0].x, projection[1].y) * (1.0 - frame.orthographic);
    let direction = (frame.world_from_view * vec4f(ahead, -1.0, 0.0)).xyz;
    // The transpose of the node's rotation undoes it.
    return Varyings(clip_from_gl(vec4f(gl, 1.0, 1.0)), (instances[instance].world * direction).xyz, direction);
}

[[FS_NOTHING]]
@fragment
fn main() {}

[[FS_SKY]]
#include "builtin:shaders/include/ibl.wgsl"

#ifdef _F05_Outdoors
#include "builtin:shaders/include/sky_dome.wgsl"
#endif

const TURN = 6.2831853;

@fragment
fn main(@location(0) unscaled: vec3f, @location(1) world_direction: vec3f) -> @location(0) vec4f {
    let direction = normalize(unscaled);
    let far_color = select(material.groundCol.rgb, material.zenithCol.rgb, direction.y > 0.0);
    var color = mix(material.horizonCol.rgb, far_color, 1.0 - exp(-abs(direction.y) * select(20.0, 3.0, direction.y > 0.0)));
#ifdef _F01_CubeMap
    color = textureSample(cubeMap, cubeMap_sampler, direction).rgb;
#endif
#ifdef _F02_Panorama
    let uv = vec2f(0.5 + atan2(direction.x, -direction.z) / TURN, 2.0 * acos(clamp(direction.y, -1.0, 1.0)) / TURN);
    color = textureSampleLevel(panoramaMap, panoramaMap_sampler, uv, 0.0).rgb;
#endif
    // A texture of half floats has clipped what is brighter than this.
    let is_clipped = color >= vec3f(6e4);
    color *= material.intensity;
#ifdef _F04_Environment
    if any(is_clipped) {
        color = select(color, max(color, environment_light(world_direction, 0.0)), is_clipped);
    }
    if frame.is_probe != 0u {
        // A sun past the range of half floats keeps its power in a blurred level, each of which has about a sixteenth of the peak.
        let level = clamp(ceil(0.25 * log2(max(frame.pre_exposure * frame.environment_intensity, 1.0))), 0.0, ROUGHEST_LEVEL);
        color = environment_light(world_direction, level);
    }
#endif
#ifdef _F05_Outdoors
    let seen = normalize(world_direction);
    color = sky_dome(seen, max(length(dpdx(seen)), length(dpdy(seen))));
    if frame.is_probe != 0u {
        color = vec3f(frame.relighting.even_sky_seen * even_sky(seen, 0.0));
    }
#endif
    // Fog lies in a layer about 100 m deep, so it hides the horizon first.
    let depth = 100.0 / max(direction.y, 1e-3);
    var clear = exp(-frame.fog_density * depth);
#ifdef HAS_LINEAR_FOG
    clear *= saturate(1.0 - frame.fog_slope * max(depth - frame.fog_start, 0.0));
#endif
    return vec4f(mix(frame.pre_exposure * frame.fog_color, min(frame.pre_exposure * color, vec3f(6e4)), clear), 1.0);
}
