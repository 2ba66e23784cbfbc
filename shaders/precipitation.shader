// Falling rain and snow, and the splashes of rain. An <Environment> with a sky draws them with this.
//
// Each is one triangle around a soft ellipse. It is too small for its light to vary, so the vertices are lit.

[[FX]]
version 1;

context GLOW
{
    VertexShader = compile WGSL VS_SPRITE;
    PixelShader = compile WGSL FS_SPRITE;
    ZWriteEnable = false;
    BlendMode = {One, OneMinusSrcAlpha};
    CullMode = None;
}

[[VS_SPRITE]]
#include "builtin:shaders/include/airborne.wgsl"
#include "builtin:shaders/include/shelter.wgsl"

// The kinds of `src/model/weather/precipitation.rs`.
const SNOWFLAKE = 1.0;
const SPLASH = 2.0;

struct Varyings {
    @builtin(position) clip: vec4f,
    // The ellipse is the unit disc of these.
    @location(0) point: vec2f,
    // Premultiplied.
    @location(1) @interpolate(flat) color: vec4f,
}

// Each sprite has three rows: its centre with its opacity, its longer half axis with its kind, and its shorter half axis.
@vertex
fn main(@builtin(instance_index) instance: u32, @builtin(vertex_index) vertex: u32) -> Varyings {
    let corner = vertex % 3u;
    let row = instances[instance].first_row + vertex - corner;
    var centre = rows[row].xyz;
    var opacity = rows[row].w;
    var axes = mat2x3f(rows[row + 1u].xyz, rows[row + 2u].xyz);
    let kind = rows[row + 1u].w;
    if kind == SPLASH {
        let size = vec2f(axes[0].x, axes[1].y);
        centre += frame.weather.fall * (distance_to_landing(centre) - 0.01) + vec3f(0.0, size.y, 0.0);
        let pixel = 2.0 * distance(centre, frame.eye) / (frame.size.y * abs(frame.gl_clip_from_view[1].y));
        let drawn = max(size, vec2f(0.9 * pixel));
        let sight = unit(centre - frame.eye);
        let right = unit(cross(sight, vec3f(0.0, 1.0, 0.0)));
        axes = mat2x3f(right * drawn.x, cross(right, sight) * drawn.y);
        opacity *= size.x * size.y / (drawn.x * drawn.y);
    }
    let is_shown = opacity > 0.004 && is_unsheltered(centre + 0.7 * axes[0]) && is_unsheltered(centre - 0.7 * axes[0]);

    let middle = frame.clip_from_world * vec4f(centre, 1.0);
    let pixel = saturate(0.5 + vec2f(0.5, -0.5) * middle.xy / max(middle.w, 1e-6)) * frame.size;
    var phase = RAIN_PHASE;
    if kind == SNOWFLAKE {
        phase = DIFFUSE_PHASE;
    }
    let radiance = fogged(frame.sky.ambient + airborne_light(centre, pixel, phase, Room()), centre);

    let point = select(vec2f(-1.0, select(-1.7321, 1.7321, corner == 1u)), vec2f(2.0, 0.0), corner == 0u);
    let clip = frame.clip_from_world * vec4f(centre + axes * point, 1.0);
    return Varyings(select(vec4f(2.0, 2.0, 2.0, 1.0), clip, is_shown), point, vec4f(min(radiance, vec3f(1000.0)), 1.0) * opacity);
}

[[FS_SPRITE]]
#include "builtin:shaders/include/scene_depth.wgsl"
#include "builtin:shaders/include/transmittance.wgsl"

@fragment
fn main(@builtin(position) pixel: vec4f, @location(0) point: vec2f, @location(1) @interpolate(flat) color: vec4f) -> @location(0) vec4f {
    let rim = saturate(1.0 - dot(point, point));
    let unhidden = dot(step(vec4f(0.0), frame.depth_sign * (four_scene_depths(vec2i(pixel.xy)) - pixel.z)), vec4f(0.25));
    let share = drawn_share(pixel.xy, pixel.z);
    // A drop hides only the light from behind it. Clear layers are taken to add none of their own, and dense ones nearly all.
    let clear = dot(share, vec3f(1.0 / 3.0));
    return color * vec4f(share, clear * (2.0 - clear)) * (rim * rim * unhidden);
}
