// What a <Terrain> node is drawn with: each pixel casts a ray at the heights. docs/terrain.md lists its flags.

[[FX]]
version 1;

// The node gives these two.
sampler2D heightLevels;
sampler2D colorMap = sampler_state { Texels = Color; };
// It multiplies the colours, and repeats `detailRepeats` times along each side of the map.
sampler2D detailMap = sampler_state { Texels = Color; };

float4 matDiffuseCol = {1, 1, 1, 1};
float detailRepeats = 300;
// How many pixels wide the cells of distant ground are. 0 keeps the full detail.
float coarseness = 2;
// The ground stands still, so what moves over it leaves no dry patch. See weathering.wgsl.
float isMover = 0;

context OPAQUE
{
    VertexShader = compile WGSL VS_RAYS;
    PixelShader = compile WGSL FS_LIT;
    CullMode = None;
    Weathering = true;
}

context ATTRIBPASS
{
    VertexShader = compile WGSL VS_RAYS;
    PixelShader = compile WGSL FS_ATTRIBPASS;
    CullMode = None;
    Weathering = true;
}

context SHADOWMAP
{
    VertexShader = compile WGSL VS_RAYS;
    PixelShader = compile WGSL FS_SHADOWMAP;
    CullMode = None;
}

// These two are for Horde3D's forward pipelines.
context AMBIENT
{
    VertexShader = compile WGSL VS_RAYS;
    PixelShader = compile WGSL FS_AMBIENT;
    CullMode = None;
}

context LIGHTING
{
    VertexShader = compile WGSL VS_RAYS;
    PixelShader = compile WGSL FS_LIGHTING;
    CullMode = None;
    ZWriteEnable = false;
    BlendMode = Add;
}

[[VS_RAYS]]
#include "builtin:shaders/terrain/rays.wgsl"

@vertex
fn main(@location(0) corner: vec3f, @location(11) row: u32) -> Rays {
    let projection = frame.gl_clip_from_view;
    let scale = 1.0 / vec2f(projection[0].x, projection[1].y);
    let on_window = (corner.xy + projection[2].xy - projection[3].xy) * scale;
    let aside = frame.world_from_view * vec4f(on_window, 0.0, 0.0);
    let pixel = 2.0 * scale / frame.size;
    let at_eye = frame.clip_from_world * vec4f(frame.eye, 1.0);
    let ahead = frame.clip_from_world * vec4f(frame.forward, 0.0);
    let depths = 0.5 + vec2f(-0.5, 0.5) * frame.depth_sign;

    var out: Rays;
    out.clip = clip_from_gl(vec4f(corner.xy, 0.0, 1.0));
    out.origin = frame.eye - rows[row + 3u].xyz + aside.xyz * frame.orthographic;
    out.direction = frame.forward + aside.xyz * (1.0 - frame.orthographic);
    out.right = vec4f(frame.world_from_view[0].xyz * pixel.x, depths.x);
    out.up = vec4f(frame.world_from_view[1].xyz * pixel.y, depths.y);
    out.depth = vec4f(at_eye.zw, ahead.zw);
    out.depth_tilt = 0.5 * frame.depth_sign * dot(vec2f(projection[0].z, projection[1].z), on_window);
    out.map_x = rows[row];
    out.map_y = rows[row + 1u];
    out.map_z = rows[row + 2u];
    out.eye = rows[row + 3u];
    out.texels = vec4i(rows[row + 4u]);
    out.heights = rows[row + 5u];
    out.heights.z = material.coarseness * pixel.y * out.eye.w;
    return out;
}

[[FS_LIT]]
#include "builtin:shaders/terrain/surface.wgsl"
#include "builtin:shaders/include/output_alpha.wgsl"

@fragment
fn main(in: Rays) -> Shaded {
    let terrain = ground(in);
    let radiance = shade(surface_of(terrain), in.clip.xy);
    return Shaded(vec4f(radiance, output_alpha(1.0)), terrain.depth);
}

[[FS_ATTRIBPASS]]
#include "builtin:shaders/terrain/surface.wgsl"

struct Attributes {
    @location(0) first: vec4f,
    @location(1) normal: vec4f,
    @location(2) third: vec4f,
    @location(3) fourth: vec4f,
    @builtin(frag_depth) depth: f32,
}

@fragment
fn main(in: Rays) -> Attributes {
    let terrain = ground(in);
    let surface = surface_of(terrain);
    var out = Attributes(vec4f(surface.albedo, 1.0), vec4f(surface.normal, surface.shininess), vec4f(surface.specular, 0.0), vec4f(surface.emission, 0.0), terrain.depth);
    // Horde3D's buffers start with the position, and have the colour third.
    if frame.depth_sign > 0.0 {
        out.third = out.first;
        out.first = vec4f(terrain.position - frame.eye, 1.0);
    }
    return out;
}

[[FS_SHADOWMAP]]
#include "builtin:shaders/terrain/walk.wgsl"

@fragment
fn main(in: Rays) -> @builtin(frag_depth) f32 {
    // A mountain can stand nearer the sun than its map starts.
    let hit = first_hit(in, 5e4 * frame.orthographic);
    // Horde3D's maps hold the distance as a share of the light's radius.
    if frame.light_position.w > 0.0 {
        return hit.t * length(in.direction) / frame.light_position.w + frame.shadow_bias;
    }
    // The camera sees other levels than the light does, so the caster is set back by one of its cells.
    return depth_at(in, hit.t + pixel_metres(in, hit.t) * material.coarseness);
}

[[FS_AMBIENT]]
#include "builtin:shaders/terrain/ground.wgsl"

// Such a pipeline has no sun, so a light from above one side shows the relief.
@fragment
fn main(in: Rays) -> Shaded {
    let terrain = ground(in);
    return Shaded(vec4f(terrain.albedo * (0.55 + 0.4 * dot(terrain.normal, vec3f(-0.6, 0.8, 0.0))), 1.0), terrain.depth);
}

[[FS_LIGHTING]]
#include "builtin:shaders/terrain/ground.wgsl"

@fragment
fn main(in: Rays) -> Shaded {
    let terrain = ground(in);
    let beam = terrain.position - frame.light_position.xyz;
    let relative_distance = length(beam) / frame.light_position.w;
    let cone = saturate(5.0 * (dot(normalize(beam), frame.light_direction.xyz) - frame.light_direction.w));
    var strength = cone * saturate(1.0 - relative_distance * relative_distance) * saturate(-dot(normalize(beam), terrain.normal));
    if frame.shadow_map_size > 4.0 {
        let passed = step(frame.shadow_splits.xyz, vec3f(dot(terrain.position - frame.eye, frame.forward)));
        let point = frame.shadow_from_world[u32(dot(passed, vec3f(1.0)))] * vec4f(terrain.position, 1.0);
        strength *= max(textureSampleCompareLevel(loop_shadow_map, shadow_sampler, point.xy / point.w, relative_distance), 0.3);
    }
    // Two shaders may round one ray's depth differently.
    return Shaded(vec4f(terrain.albedo * frame.light_color * strength, 1.0), terrain.depth - 3e-7 * frame.depth_sign);
}
