// The beams of lamps in fog and rain: single scattering along each pixel's line of sight, up to the first opaque surface.
// Samples are spaced by equal angles as the lamp sees them (Kulla and Fajardo, "Importance Sampling Techniques for Path
// Tracing in Participating Media", 2012), which leaves few to take. Shadows need more samples than the smooth light does, so they
// get cheap ones of their own, and each sample of light is multiplied by the mean of those around it.
// `src/model/beams.rs` has the Rust copy, which takes many samples of both.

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
#include "builtin:shaders/include/transmittance.wgsl"

// A beam takes so many samples of light, and of shadow, times the root of its radiance. That keeps their error level in sRGB.
const STEPS_AT_WHITE = 24.0;
const TAPS_AT_WHITE = 32.0;
const MIN_STEPS = 2.0;
const MAX_STEPS = 12.0;
// Drops scatter mostly forward. The rest, which stands for multiple scattering too, goes to all sides.
const FORWARD_SHARE = 0.6;
const ASYMMETRY = 0.7;
// No light from farther than this optical depth counts.
const MAX_OPTICAL_DEPTH = 8.0;
// The metres that rounding can leave of an empty span.
const MIN_SPAN = 1e-4;
const ENDLESS = 1e9;

struct LineOfSight {
    // On the near plane.
    start: vec3f,
    direction: vec3f,
    // The distances from there at which four of the pixel's samples end.
    ends: vec4f,
    // Those between which this drawing gathers light.
    span: vec2f,
#ifdef HAS_LAYERS_BEHIND
    // Those of the translucent layers within that.
    layers: vec4f,
#endif
}

// The distances along a line of sight to four stored depths.
fn distances_to(depths: vec4f, on_screen: vec2f, sight: LineOfSight) -> vec4f {
    let at_zero = frame.world_from_clip * vec4f(on_screen, 0.0, 1.0);
    let per_depth = frame.world_from_clip[2];
    let w = at_zero.w + per_depth.w * depths;
    let along = (dot(at_zero.xyz, sight.direction) + dot(per_depth.xyz, sight.direction) * depths) / w;
    let is_far = (depths == vec4f(0.5 + 0.5 * frame.depth_sign)) | (w <= vec4f(0.0));
    return select(along - dot(sight.start, sight.direction), vec4f(ENDLESS), is_far);
}

fn line_of_sight(pixel: vec2f, layer_nearnesses: vec4f) -> LineOfSight {
    let on_screen = vec2f(2.0, -2.0) * (pixel / frame.size - 0.5);
    let near = frame.world_from_clip * vec4f(on_screen, 0.5 - 0.5 * frame.depth_sign, 1.0);
    let on_window = (frame.gl_clip_from_view[2].xy + vec2f(on_screen.x, -on_screen.y)) / vec2f(frame.gl_clip_from_view[0].x, frame.gl_clip_from_view[1].y);
    var sight = LineOfSight();
    sight.direction = normalize((frame.world_from_view * vec4f(on_window * (1.0 - frame.orthographic), -1.0, 0.0)).xyz);
    // The near plane of a reflection is oblique, and a line may never meet it.
    if near.w <= 0.0 {
        return sight;
    }
    sight.start = near.xyz / near.w;
    sight.ends = distances_to(four_scene_depths(vec2i(pixel)), on_screen, sight);
    let farthest = max(max(sight.ends.x, sight.ends.y), max(sight.ends.z, sight.ends.w));
    let end = clamp(farthest, 0.0, frame.fog_start + MAX_OPTICAL_DEPTH / max(even_extinction(), 1e-9));
    let last_layer = clamp(distances_to(depths_of(vec4f(farthest_layer(pixel))), on_screen, sight).x, 0.0, end);
#ifdef HAS_LAYERS_BEHIND
    sight.layers = distances_to(depths_of(layer_nearnesses), on_screen, sight);
    sight.span = vec2f(0.0, last_layer);
#else
    sight.span = vec2f(last_layer, end);
#endif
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

// The part of a line of sight that a lamp lights. Its points are `offset + scale * tan(angle) * direction` from the lamp.
struct LitPath {
    offset: vec3f,
    direction: vec3f,
    scale: f32,
    // Its first and last distance from `offset`, the cosine and sine of either's angle, and the radians between those.
    span: vec2f,
    first: vec2f,
    last: vec2f,
    angle: f32,
}

fn cosine_and_sine(angle: f32) -> vec2f {
    return vec2f(cos(angle), sin(angle));
}

// Adds two angles, each given by its cosine and sine. Stepping so spares each sample a tangent.
fn sum_of_angles(a: vec2f, b: vec2f) -> vec2f {
    return vec2f(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

// A path's brightest channel, up to white, if the air were everywhere as thick as it gets, and lit on the lamp's axis.
fn estimated_radiance(light: Light, path: LitPath) -> f32 {
    let closest = clamp(0.0, path.span.x, path.span.y);
    let squared = dot(path.offset, path.offset) + closest * closest;
    let falloff = 1.0 / max(dot(light.attenuation.xyz, vec3f(1.0, sqrt(squared), squared)), 1.0);
    let middle = path.first + path.last;
    let phase = drop_phase(-dot(unit(middle.x * path.offset + middle.y * path.scale * path.direction), path.direction));
    let thickest = even_extinction() + frame.sky.fog_extinction;
    let length = (path.scale + closest * closest / path.scale) * path.angle;
    let brightest = pre_exposure() * max(light.color.r, max(light.color.g, light.color.b));
    return saturate(light.beam * brightest * falloff * phase * thickest * length);
}

#ifdef HAS_SHADOWS
// A bit for each of up to 32 points along a path, which is set if the point is in shadow. A line stays a line in a shadow map's
// homogeneous coordinates, so it is projected only once for each face of a cube that it crosses.
fn shadowed_taps(light: Light, path: LitPath, taps: u32, jitter: f32) -> u32 {
    let turn = cosine_and_sine(path.angle / f32(taps));
    let to_lamp = mat2x3f(-path.offset, -path.scale * path.direction);
    // Homogeneous coordinates need no unit length.
    var angle = mix(path.first, sum_of_angles(path.first, turn), jitter);
    let page_size = vec2f(textureDimensions(shadow_maps));
    var bits = 0u;
    for (var tap = 0u; tap < taps;) {
        let face = first_layer(light, to_lamp * angle);
        let layer = shadow_layers[face];
        let line = layer.texture_from_world * mat2x4f(vec4f(light.position - to_lamp[0], 1.0), vec4f(-to_lamp[1], 0.0));
        loop {
            let point = line * angle;
            let coordinates = point.xyz / point.w;
            let uv = layer.corner + layer.side * clamp(coordinates.xy, vec2f(layer.texel_uv), vec2f(1.0 - layer.texel_uv));
            bits |= u32(textureLoad(shadow_maps, vec2u(uv * page_size), layer.page, 0) < coordinates.z) << tap;
            angle = sum_of_angles(angle, turn);
            continuing {
                tap++;
                break if tap == taps || first_layer(light, to_lamp * angle) != face;
            }
        }
    }
    return bits;
}
#endif

// Counts the set bits below a place from 0 to 32. The one that it lies in counts in part, so two steps can share a tap.
fn set_bits_below(bits: u32, place: f32) -> f32 {
    let whole = min(u32(place), 31u);
    return f32(countOneBits(bits & ((1u << whole) - 1u))) + f32((bits >> whole) & 1u) * (place - f32(whole));
}

// `changes` are those of the line's `NearerLayers`.
fn beam_radiance(light: Light, sight: LineOfSight, changes: mat4x3f, jitter: f32) -> vec3f {
    let nearest = dot(light.position - sight.start, sight.direction);
    let offset = sight.start + nearest * sight.direction - light.position;
    let span = clamp(lit_span(light, offset, sight.direction), vec2f(sight.span.x - nearest), vec2f(sight.span.y - nearest));
    if span.x >= span.y {
        return vec3f(0.0);
    }
    // Within its core a lamp's light is about even, so samples need not crowd there.
    let terms = max(light.attenuation.xyz, vec3f(1.0, 0.0, 0.0));
    let core = min(2.0 * terms.x / max(terms.y + sqrt(terms.y * terms.y + 4.0 * terms.z * terms.x), 1e-9), 0.5 * light.reach);
    let scale = sqrt(dot(offset, offset) + core * core);
    let first = normalize(vec2f(scale, span.x));
    let last = normalize(vec2f(scale, span.y));
    let path = LitPath(offset, sight.direction, scale, span, first, last, atan2(abs(first.x * last.y - first.y * last.x), dot(first, last)));

    let root_of_radiance = sqrt(estimated_radiance(light, path));
    let steps = clamp(ceil(STEPS_AT_WHITE * root_of_radiance), MIN_STEPS, MAX_STEPS);
    let taps = max(ceil(TAPS_AT_WHITE * root_of_radiance), steps);
    var shadowed = 0u;
#ifdef HAS_SHADOWS
    if light.shadows > 0u {
        shadowed = shadowed_taps(light, path, u32(taps), jitter);
    }
#endif

    let angle_step = path.angle / steps;
    let half_turn = cosine_and_sine(0.5 * angle_step);
    let turn = sum_of_angles(half_turn, half_turn);
    var angle = sum_of_angles(first, half_turn);
    var sum = 0.0;
    var shadowed_before = 0.0;
#ifdef HAS_LAYERS_BEHIND
    // A layer takes its share of the step that it lies in, or the beam would show bands.
    let to_layers = sight.layers - nearest;
    let steps_to_layers = atan2(first.x * to_layers - first.y * scale, first.x * scale + first.y * to_layers) / max(angle_step, 1e-20);
    var sums_behind = vec4f(0.0);
#endif
    for (var index = 0.0; index < steps; index += 1.0) {
        let along = clamp(scale * angle.y / max(angle.x, 1e-9), span.x, span.y);
        let from_lamp = offset + along * sight.direction;
        var air = Surface();
        air.position = light.position + from_lamp;
        air.normal = -unit(from_lamp);
        let unhidden = dot(step(vec4f(nearest + along), sight.ends), vec4f(0.25));
        let shadowed_so_far = set_bits_below(shadowed, (index + 1.0) * taps / steps);
        let lit = saturate(1.0 - (shadowed_so_far - shadowed_before) * steps / taps);
        shadowed_before = shadowed_so_far;
        let scattered = extinction_at(air.position) * clearness(air.position) * drop_phase(dot(air.normal, sight.direction));
        let own = incidence_of(light, air).strength * lit * unhidden * scattered * (scale + along * along / scale);
        sum += own;
#ifdef HAS_LAYERS_BEHIND
        sums_behind += own * saturate(index + 1.0 - steps_to_layers);
#endif
        angle = sum_of_angles(angle, turn);
    }
    var seen = vec3f(sum);
#ifdef HAS_LAYERS_BEHIND
    seen = max(seen + changes * sums_behind, vec3f(0.0));
#endif
    return light.color * seen * (light.beam * angle_step);
}

// The lamps that may light the span of a line of sight.
fn lamps_along(sight: LineOfSight, pixel: vec2f) -> LightCluster {
    let tile = min(vec2u(pixel / frame.size * f32(TILES)), vec2u(TILES - 1u));
    let list = 2u * (tile.y * TILES + tile.x);
    var lamps = LightCluster(tiles[list], tiles[list + 1u]);
#ifdef HAS_LAYERS_BEHIND
    // A span up to a windscreen crosses only empty clusters before its last, and so has only that one's lamps.
    let last = cluster_at(sight.start + sight.span.y * sight.direction, pixel);
    if last.first == tiles[lamps.end + 1u] {
        lamps = last;
    }
#endif
    lamps.end = select(0u, lamps.end, sight.span.y - sight.span.x > MIN_SPAN);
    return lamps;
}

@fragment
fn main(@builtin(position) pixel: vec4f) -> @location(0) vec4f {
    var radiance = vec3f(0.0);
#ifdef HAS_LAMPS
    var layers = NearerLayers();
#ifdef HAS_LAYERS_BEHIND
    layers = nearer_layers(pixel.xy);
#endif
    let sight = line_of_sight(pixel.xy, layers.nearnesses);
    let jitter = jitter_at(pixel.xy);
    let lamps = lamps_along(sight, pixel.xy);
    for (var entry = lamps.first; entry < lamps.end; entry++) {
        let light = lights[tiles[entry]];
        if light.beam > 0.0 {
            radiance += beam_radiance(light, sight, layers.changes, jitter);
        }
    }
#endif
    // A target of half floats must hold it.
    return vec4f(min(radiance, vec3f(10000.0)), 0.0);
}
