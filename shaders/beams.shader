// The beams of lamps in fog and rain: single scattering along each pixel's line of sight, up to the first opaque surface.
// Samples are spaced by equal angles as the lamp sees them (Kulla and Fajardo, "Importance Sampling Techniques for Path
// Tracing in Participating Media", 2012), which leaves few to take. `src/model/beams.rs` has the Rust copy, which always takes the most.

[[FX]]
version 1;

context GLOW
{
    VertexShader = compile WGSL VS_FULL_SCREEN;
    PixelShader = compile WGSL FS_BEAMS;
    ZWriteEnable = false;
    BlendMode = {One, One};
    CullMode = None;
}

[[VS_FULL_SCREEN]]
@vertex
fn main(@location(0) corner: vec3f) -> @builtin(position) vec4f {
    // With no lamp in view the triangle has no area.
    return vec4f((2.0 * corner.xy - 1.0) * f32(frame.light_count > 0u), 0.5, 1.0);
}

[[FS_BEAMS]]
#include "builtin:shaders/include/gradient_noise.wgsl"
#include "builtin:shaders/include/henyey_greenstein.wgsl"
#include "builtin:shaders/include/lighting.wgsl"
#include "builtin:shaders/include/scene_depth.wgsl"

// The most samples along a beam with no shadows, which is smooth, and along one with shadows.
const SMOOTH_STEPS = 12u;
const SHADOWED_STEPS = 32u;
// A fainter beam takes fewer: this many times the root of its radiance, which keeps their error level in sRGB.
const STEPS_AT_WHITE = 32.0;
const MIN_STEPS = 2u;
// Drops scatter mostly forward. The rest, which stands for multiple scattering too, goes to all sides.
const FORWARD_SHARE = 0.6;
const ASYMMETRY = 0.7;
// No light from farther than this optical depth counts.
const MAX_OPTICAL_DEPTH = 8.0;
const ENDLESS = 1e9;

struct LineOfSight {
    // On the near plane.
    start: vec3f,
    direction: vec3f,
    // The distances from there at which four of the pixel's samples end.
    ends: vec4f,
}

fn line_of_sight(pixel: vec2f) -> LineOfSight {
    let on_screen = vec2f(2.0, -2.0) * (pixel / frame.size - 0.5);
    let near = frame.world_from_clip * vec4f(on_screen, 0.5 - 0.5 * frame.depth_sign, 1.0);
    let on_window = (frame.gl_clip_from_view[2].xy + vec2f(on_screen.x, -on_screen.y)) / vec2f(frame.gl_clip_from_view[0].x, frame.gl_clip_from_view[1].y);
    let direction = normalize((frame.world_from_view * vec4f(on_window * (1.0 - frame.orthographic), -1.0, 0.0)).xyz);
    // The near plane of a reflection is oblique, and a line may never meet it.
    if near.w <= 0.0 {
        return LineOfSight(frame.eye, direction, vec4f(0.0));
    }
    var sight = LineOfSight(near.xyz / near.w, direction, vec4f(ENDLESS));
    for (var index = 0; index < 4; index++) {
        let depth = scene_depth(vec2i(pixel), index * scene_depth_samples() / 4);
        let point = frame.world_from_clip * vec4f(on_screen, depth, 1.0);
        if depth != 0.5 + 0.5 * frame.depth_sign {
            sight.ends[index] = dot(point.xyz / point.w - sight.start, direction);
        }
    }
    return sight;
}

// Its pixels count from the camera's axis, so screens in one plane share it.
fn jitter_at(pixel: vec2f) -> f32 {
    let axis = 0.5 * frame.size * (1.0 - frame.gl_clip_from_view[2].xy);
    return gradient_noise(floor(pixel - axis + 0.25));
}

// Where a line enters and leaves what a lamp lights, counted from the line's nearest point, which is at `offset` from the lamp.
fn lit_span(light: Light, offset: vec3f, direction: vec3f) -> vec2f {
    let miss_squared = dot(offset, offset);
    let half_chord = sqrt(max(light.reach * light.reach - miss_squared, 0.0));
    if light.kind != SPOT || light.cone.x <= 0.0 {
        return vec2f(-half_chord, half_chord);
    }
    // The line is within the double cone where a t² + 2 b t + c is above 0.
    let cosine_squared = light.cone.x * light.cone.x;
    let along = dot(direction, light.direction);
    let ahead = dot(offset, light.direction);
    let a = select(along * along - cosine_squared, -1e-7, abs(along * along - cosine_squared) < 1e-7);
    let b = along * ahead;
    let root = sqrt(max(b * b - a * (ahead * ahead - cosine_squared * miss_squared), 0.0));
    var span = vec2f(root - b, -root - b) / a;
    if a > 0.0 {
        span = select(vec2f(-ENDLESS, span.y), vec2f(span.x, ENDLESS), along > 0.0);
    } else if ahead < 0.0 {
        span = vec2f(0.0);
    }
    return clamp(span, vec2f(-half_chord), vec2f(half_chord));
}

// The phase function times π, which turns a light's colour into irradiance.
fn drop_phase(cosine: f32) -> f32 {
    return 0.25 * mix(1.0, henyey_greenstein(cosine, ASYMMETRY), FORWARD_SHARE);
}

fn beam_radiance(light: Light, sight: LineOfSight, length: f32, jitter: f32) -> vec3f {
    let nearest = dot(light.position - sight.start, sight.direction);
    let offset = sight.start + nearest * sight.direction - light.position;
    let span = clamp(lit_span(light, offset, sight.direction), vec2f(-nearest), vec2f(length - nearest));
    if span.x >= span.y {
        return vec3f(0.0);
    }
    // Within its core a lamp's light is about even, so samples need not crowd there.
    let terms = max(light.attenuation.xyz, vec3f(1.0, 0.0, 0.0));
    let core = min(2.0 * terms.x / max(terms.y + sqrt(terms.y * terms.y + 4.0 * terms.z * terms.x), 1e-9), 0.5 * light.reach);
    let scale = sqrt(dot(offset, offset) + core * core);
    let angles = atan(span / scale);

    var has_shadows = false;
#ifdef HAS_SHADOWS
    has_shadows = light.shadows > 0u;
#endif
    // The radiance is estimated as if the air were everywhere as thick as it gets, and lit on the lamp's axis.
    let closest = clamp(0.0, span.x, span.y);
    let to_closest = offset + closest * sight.direction;
    let squared = dot(to_closest, to_closest);
    let falloff = 1.0 / max(dot(light.attenuation.xyz, vec3f(1.0, sqrt(squared), squared)), 1.0);
    let phase = drop_phase(-dot(unit(offset + scale * tan(0.5 * (angles.x + angles.y)) * sight.direction), sight.direction));
    let thickest = extinction_at(vec3f(0.0, -ENDLESS, 0.0));
    let path = (scale + closest * closest / scale) * (angles.y - angles.x);
    let estimate = light.beam * max(light.color.r, max(light.color.g, light.color.b)) * falloff * phase * thickest * path;
    let most = select(SMOOTH_STEPS, SHADOWED_STEPS, has_shadows);
    let steps = clamp(u32(ceil(STEPS_AT_WHITE * sqrt(saturate(estimate)))), MIN_STEPS, most);
    let angle_step = (angles.y - angles.x) / f32(steps);
    let first_angle = angles.x + angle_step * select(0.5, jitter, has_shadows);
    var sum = 0.0;
    for (var index = 0u; index < steps; index++) {
        let along = clamp(scale * tan(first_angle + angle_step * f32(index)), span.x, span.y);
        let from_lamp = offset + along * sight.direction;
        var air = Surface();
        air.position = light.position + from_lamp;
        air.normal = -unit(from_lamp);
        var share = incidence_of(light, air).strength * dot(step(vec4f(nearest + along), sight.ends), vec4f(0.25));
#ifdef HAS_SHADOWS
        if has_shadows {
            share *= shadow_in_air(light, air.position, air.normal);
        }
#endif
        let scattered = extinction_at(air.position) * drop_phase(dot(air.normal, sight.direction));
        sum += share * scattered * clearness(air.position) * (scale + along * along / scale);
    }
    return light.color * (light.beam * sum * angle_step);
}

@fragment
fn main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    var radiance = vec3f(0.0);
#ifdef HAS_LAMPS
    let tile = min(vec2u(pixel.xy / frame.size * f32(TILES)), vec2u(TILES - 1u));
    let list = 2u * (tile.y * TILES + tile.x);
    let sight = line_of_sight(pixel.xy);
    let farthest = max(max(sight.ends.x, sight.ends.y), max(sight.ends.z, sight.ends.w));
    let length = clamp(farthest, 0.0, frame.fog_start + MAX_OPTICAL_DEPTH / max(even_extinction(), 1e-9));
    let jitter = jitter_at(pixel.xy);
    for (var entry = tiles[list]; entry < tiles[list + 1u]; entry++) {
        let light = lights[tiles[entry]];
        if light.beam > 0.0 {
            radiance += beam_radiance(light, sight, length, jitter);
        }
    }
#endif
    // A target of half floats must hold it.
    return vec4f(min(radiance, vec3f(10000.0)), 0.0);
}
