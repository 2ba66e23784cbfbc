// Light points. Each is a triangle around a bell-shaped spot, whose pixels add up to the light that reaches the eye, however
// small the lens. The depth buffer is read at the lens alone, so glare spreads over what is nearer, as it does in the eye.

[[FX]]
version 1;

context GLOW
{
    VertexShader = compile WGSL VS_POINT;
    PixelShader = compile WGSL FS_SPOT;
    ZWriteEnable = false;
    BlendMode = {One, One};
    CullMode = None;
}

[[VS_POINT]]
#include "builtin:shaders/include/fog.wgsl"
#include "builtin:shaders/include/quaternion.wgsl"
#include "builtin:shaders/include/scene_depth.wgsl"

const HALF_TURN = 3.14159265;
// The least radius of a spot, in pixels. Its values at the pixels then add up to the same within 1%, wherever it lies.
const MIN_SPOT_RADIUS = 1.75;
// A spot that would be brighter than white widens by this power of the excess.
const GLARE_EXPONENT = 0.2;
// The most light in the middle of a spot. With more, tone mapping would bleach its colour.
const MAX_SPOT_PEAK = 3.0;
// How many radii a full halo reaches past its spot, and its share of the spot's peak.
const HALO_WIDTH = 2.5;
const HALO_SHARE = 0.15;
// A spot with less in its middle is not drawn. That is under half a step of the darkest sRGB.
const MIN_SPOT_PEAK = 1.5e-4;

// What the points of a node share. Angles are in radians.
struct Style {
    // In the scene's unit of light times square metres.
    intensity: vec3f,
    lens_size: f32,
    node_from_world: vec4f,
    // How far a point with no phase is through its period, and through its turn.
    cycle: f32,
    duty: f32,
    turn: f32,
    // 1 if the lobes turn counter-clockwise, -1 if clockwise, else 0.
    spin: f32,
    // Half a lobe's width and height. Along an axis on which it has no edge, that is a full turn.
    half_angles: vec2f,
    elevation: f32,
    lobes: f32,
    softness: f32,
    spill: f32,
}

fn style_at(row: u32) -> Style {
    let lens = rows[row];
    let timing = rows[row + 2u];
    let lobe = rows[row + 3u];
    let edge = rows[row + 4u];
    return Style(lens.rgb, lens.w, rows[row + 1u], timing.x, timing.y, timing.z, timing.w, lobe.xy, lobe.z, lobe.w, edge.x, edge.y);
}

// The share of its intensity that a point sends along a unit vector.
fn share_towards(style: Style, phase: f32, heading: f32, direction: vec3f) -> f32 {
    let is_lit = style.duty >= 1.0 || fract(style.cycle - phase) < style.duty;
    let local = rotated_by_quaternion(direction, style.node_from_world);
    let azimuth = atan2(-local.x, select(-local.z, 1e-9, local.z == 0.0));
    let spacing = 2.0 * HALF_TURN / style.lobes;
    let in_spacings = (azimuth - heading - 2.0 * HALF_TURN * style.spin * (style.turn - phase)) / spacing;
    let angles = vec2f((in_spacings - round(in_spacings)) * spacing, atan2(local.y, max(length(local.xz), 1e-9)) - style.elevation);
    let edges = smoothstep(vec2f(-style.softness), vec2f(style.softness), 1.0 - abs(angles) / style.half_angles);
    let inside = select(edges, vec2f(1.0), style.half_angles > vec2f(HALF_TURN));
    return f32(is_lit) * mix(style.spill, 1.0, inside.x * inside.y);
}

// The share of a lens that nothing hides. `depth` is the stored depth that a surface must be nearer than.
//
// Four samples around a small lens enclose it, so on any plane that it lies on, one of them is behind it. Letting that one
// decide keeps a light on the ground steady at a grazing angle.
fn visible_share(centre: vec2f, lens_radius: f32, depth: f32) -> f32 {
    let reach = max(0.5 * lens_radius, 0.5);
    var open = 0.0;
    for (var tap = 0u; tap < 4u; tap++) {
        let corner = 2.0 * vec2f(vec2u(tap & 1u, tap >> 1u)) - 1.0;
        let stored = scene_depth(vec2i(floor(centre - first_sample_offset + corner * reach)), 0);
        open += f32(frame.depth_sign * (stored - depth) >= 0.0);
    }
    return mix(min(open, 1.0), open / 4.0, smoothstep(1.0, 4.0, lens_radius));
}

struct Varyings {
    @builtin(position) clip: vec4f,
    // The middle of the spot, its radius and that of its halo, in pixels.
    @location(0) @interpolate(flat) spot: vec4f,
    // The light in its middle, and the share of that which the halo adds there.
    @location(1) @interpolate(flat) peak: vec4f,
    // The stored depth that glass must be nearer than, to dim it.
    @location(2) @interpolate(flat) depth: f32,
}

@vertex
fn main(
    @builtin(vertex_index) vertex: u32,
    @builtin(instance_index) instance: u32,
    @location(0) position_and_phase: vec4f,
    @location(1) color_and_heading: vec4f,
) -> Varyings {
    let hidden = Varyings(vec4f(2.0, 2.0, 2.0, 1.0), vec4f(0.0), vec4f(0.0), 0.0);
    let position = vec4f(position_and_phase.xyz, 1.0) * instances[instance].world;
    let clip = frame.clip_from_world * vec4f(position, 1.0);
    if clip.w <= 0.0 {
        return hidden;
    }
    let style = style_at(instances[instance].first_row);
    let to_eye = select(normalize(frame.eye - position), -frame.forward, frame.orthographic > 0.0);
    let pixels_per_metre = 0.5 * frame.size * abs(vec2f(frame.gl_clip_from_view[0].x, frame.gl_clip_from_view[1].y)) / clip.w;
    let pixel_width = inverseSqrt(pixels_per_metre.x * pixels_per_metre.y);
    let centre = (vec2f(clip.x, -clip.y) / clip.w + 1.0) * 0.5 * frame.size;

    // Neither its own housing hides it, nor a surface that a LOD has moved by a pixel.
    let front = frame.clip_from_world * vec4f(position + to_eye * (style.lens_size + pixel_width), 1.0);
    let lens_radius = 0.5 * style.lens_size / pixel_width;
    let depth = select(0.5 - 0.5 * frame.depth_sign, front.z / front.w, front.w > 0.0);
    let visible = visible_share(centre, lens_radius, depth);

    let share = share_towards(style, position_and_phase.w, color_and_heading.w, to_eye) * visible;
    let projected_pixel_area = pixel_width * pixel_width * dot(to_eye, -frame.forward);
    let total = style.intensity * color_and_heading.rgb * clearness(position) * (share / projected_pixel_area);
    let brightest = max(max(total.r, total.g), total.b);

    let volume_factor = HALF_TURN / 4.0;
    let excess = max(brightest / (volume_factor * MIN_SPOT_RADIUS * MIN_SPOT_RADIUS), 1.0);
    // The bell has half its height at about half its radius.
    let radius = max(MIN_SPOT_RADIUS * pow(excess, GLARE_EXPONENT), 2.0 * lens_radius * sqrt(visible));
    let volume = max(volume_factor * radius * radius, brightest / MAX_SPOT_PEAK);
    if brightest < MIN_SPOT_PEAK * volume {
        return hidden;
    }
    // Only a wide and bright spot has a halo, so that many far ones fill few pixels.
    let halo = smoothstep(3.0, 8.0, radius) * brightest / (volume * MAX_SPOT_PEAK);
    let reach = radius * (1.0 + HALO_WIDTH * halo);
    // The margin keeps all the samples of a pixel that the spot reaches within the triangle.
    var corners = array(vec2f(0.0, 2.0), vec2f(-1.7321, -1.0), vec2f(1.7321, -1.0));
    let corner = clip.xy / clip.w + corners[vertex % 3u] * (reach + 0.4) * 2.0 / frame.size;
    return Varyings(vec4f(corner, clip.z / clip.w, 1.0), vec4f(centre, radius, reach), vec4f(total / volume, HALO_SHARE * halo), depth);
}

[[FS_SPOT]]
#include "builtin:shaders/include/transmittance.wgsl"

@fragment
fn main(
    @builtin(position) pixel: vec4f,
    @location(0) @interpolate(flat) spot: vec4f,
    @location(1) @interpolate(flat) peak: vec4f,
    @location(2) @interpolate(flat) depth: f32,
) -> @location(0) vec4f {
    let in_radii = distance(pixel.xy, spot.xy) / spot.zw;
    let bell = max(1.0 - in_radii.x * in_radii.x, 0.0);
    let halo = max(1.0 - in_radii.y, 0.0);
    var light = peak.rgb * (bell * bell * bell + peak.w * halo * halo * halo * halo);
#ifndef PHYSICAL
    // Clipping each channel by itself would turn amber to yellow.
    light /= max(max(light.r, light.g), max(light.b, 1.0));
#endif
    return vec4f(light * drawn_share(pixel.xy, depth), 0.0);
}
