// Ground-truth ambient occlusion at half the resolution (Jimenez, Wu, Pesce and Jarabo, "Practical Realtime Strategies for
// Accurate Indirect Occlusion", 2016). Four by four texels share out the directions, and a bilateral filter gathers them.
//
// Depth does not tell how thick an occluder is. Each sample is given a fixed thickness, and hides only the angles that this
// spans (Therrien, Levesque and Gilet, "Screen Space Indirect Lighting with Visibility Bitmask", 2023). So a wall or a crate
// occludes in full, and a rail or a rope has no dark halo.
//
// A texel of the result holds the visibility, the distance along the view, and by how much that distance may differ
// nearby on the same surface.

override denoises_rows: bool = false;

@group(0) @binding(2) var depth_buffer: SAMPLED_TEXTURE;
@group(0) @binding(2) var depths: texture_2d<f32>;
@group(0) @binding(2) var noisy: texture_2d<f32>;

const QUARTER_TURN = 1.5707963;
const SLICES = 2;
const STEPS = 4;
// The outer share of the radius, over which an occluder fades out.
const FALLOFF = 0.3;
// An occluder's thickness, as a share of the radius.
const THICKNESS = 0.27;
// The search ends at an angle from the line of sight, and the radius is at most this many times as long. So the thickness
// suits a cab's controls as it does a hall.
const RADIUS_PER_SEARCH = 8.0;
// A wall that still rises where the search ends is taken to go on, for up to this many times the search's length.
const EXTRAPOLATION = 1.5;
// What rises less steeply from the tangent plane does not occlude: the facets of a curved surface, and rounding.
const LEAST_SINE = 0.06;

// A texel has the first sample of its first pixel. A mean would be no point of any surface.
@fragment
fn halve_depth(@builtin(position) position: vec4f) -> @location(0) f32 {
    return linear_depth(textureLoad(depth_buffer, 2 * vec2i(position.xy), 0).r, 2.0 * position.xy - 0.5);
}

fn pixel_of(texel: vec2i) -> vec2f {
    return vec2f(2 * texel) + 0.5;
}

// The metres across the view for each unit of the window.
fn window_scale(depth: f32) -> f32 {
    return select(depth, 1.0, is_orthographic());
}

// A texel's point in view space, but with the distance along the view as z.
fn point_at(texel: vec2i) -> vec3f {
    let is_inside = all(vec2u(texel) < textureDimensions(depths));
    let depth = select(NOTHING, textureLoad(depths, select(vec2i(0), texel, is_inside), 0).r, is_inside);
    return vec3f(on_window(pixel_of(texel)) * window_scale(depth), depth);
}

struct Tangent {
    direction: vec3f,
    // The distance that the surface gains over a texel. It is 0 on what is too thin to tell.
    slope: f32,
}

// Of the neighbours along an axis, the one at the more similar distance is on the same surface.
fn tangent_along(axis: vec2i, texel: vec2i, centre: vec3f) -> Tangent {
    let before = centre - point_at(texel - axis);
    let after = point_at(texel + axis) - centre;
    let step = select(before, after, abs(after.z) < abs(before.z));
    return Tangent(normalize(step), select(0.0, abs(step.z), before.z * after.z > 0.0));
}

// Within 0.01 of `acos`, and exact at -1, 0 and 1.
fn fast_acos(cosine: vec2f) -> vec2f {
    let acute = sqrt(1.0 - abs(cosine)) * (QUARTER_TURN - 0.1566 * abs(cosine));
    return select(acute, 2.0 * QUARTER_TURN - acute, cosine < vec2f(0.0));
}

// The cosine-weighted visibility of one side of a slice, from the eye's direction to each of two horizons (equation 7).
// `normal` is along that side, and towards the eye.
fn arcs(cos_horizons: vec2f, normal: vec2f) -> vec2f {
    let cosine = clamp(cos_horizons, vec2f(-1.0), vec2f(1.0));
    let sine_squared = 1.0 - cosine * cosine;
    return 0.5 * (normal.y * sine_squared + normal.x * (fast_acos(cosine) - sqrt(sine_squared) * cosine));
}

// The point that is being occluded.
struct Receiver {
    texel: vec2i,
    point: vec3f,
    normal: vec3f,
    to_eye: vec3f,
    // In metres: how far across the view occluders are sought, and how far away they count.
    search: f32,
    radius: f32,
    // The rounding of its depth, in metres.
    rounding: f32,
    // Where its steps lie within their intervals.
    jitter: f32,
}

// Carries the last sample on along the line from the one before, if both are on one surface that rises from the receiver.
fn extrapolated(receiver: Receiver, before: vec3f, last: vec3f) -> vec3f {
    let step = last - before;
    let step_length = length(step);
    let is_rising = dot(receiver.normal, before) > 2.0 * LEAST_SINE * length(before) && dot(receiver.normal, step) > 0.0;
    let further = clamp((1.0 - FALLOFF) * receiver.radius - length(last), 0.0, EXTRAPOLATION * receiver.search);
    return select(last, last + step * (further / max(step_length, 1e-9)), is_rising && step_length < EXTRAPOLATION * receiver.search);
}

// The visibility that one side of a slice loses. `reach` is where the search ends, in texels.
fn occlusion_towards(receiver: Receiver, direction: vec3f, reach: vec2f) -> f32 {
    let normal = vec2f(dot(receiver.normal, direction), dot(receiver.normal, receiver.to_eye));
    let cos_tangent = -normal.x * inverseSqrt(max(dot(normal, normal), 1e-12));
    let reach_texels = max(length(reach), 1e-6);
    var cos_horizon = cos_tangent;
    var occlusion = 0.0;
    var before = vec3f(0.0);
    for (var step = 0; step < STEPS; step++) {
        let share = (f32(step) + receiver.jitter) / f32(STEPS);
        let texels = mix(1.0, max(reach_texels, 2.0), share * sqrt(share));
        let sampled = point_at(receiver.texel + vec2i(round(reach * (texels / reach_texels)))) - receiver.point;
        var offset = sampled;
        if step == STEPS - 1 {
            offset = extrapolated(receiver, before, sampled);
        }
        before = sampled;
        let inverse_distance = inverseSqrt(dot(offset, offset));
        // The rounding of the depth tilts the normal too, so its effect grows with the distance.
        let sine = (dot(receiver.normal, offset) - receiver.rounding * (1.0 + texels)) * inverse_distance;
        let falloff = saturate((1.0 - 1.0 / (inverse_distance * receiver.radius)) / FALLOFF);
        let weight = falloff * saturate(sine / LEAST_SINE - 1.0);
        let back = sampled - THICKNESS * receiver.radius * receiver.to_eye;
        let cos_front = dot(offset, receiver.to_eye) * inverse_distance;
        let cos_back = select(cos_tangent, dot(back, receiver.to_eye) * inverseSqrt(dot(back, back)), dot(receiver.normal, back) > 0.0);
        // What lies below the horizon so far has been counted.
        let cos_low = max(cos_horizon, cos_back);
        let visible = arcs(vec2f(cos_low, cos_front), normal);
        occlusion += select(0.0, weight * (visible.x - visible.y), weight > 0.0 && cos_front > cos_low);
        cos_horizon = max(cos_horizon, mix(cos_tangent, cos_front, weight));
    }
    return occlusion;
}

@fragment
fn search_horizons(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let texel = vec2i(position.xy);
    let point = point_at(texel);
    if point.z >= NOTHING {
        return vec4f(1.0, NOTHING, 1.0, 0.0);
    }
    let across = tangent_along(vec2i(1, 0), texel, point);
    let up = tangent_along(vec2i(0, 1), texel, point);
    let tangents = off_axis(pixel_of(texel));
    let texel_metres = 2.0 * parameters.window_per_pixel * window_scale(point.z);
    let distance = select(length(point), parameters.orthographic_distance, is_orthographic());
    let normal = cross(up.direction, across.direction);
    let search = min(parameters.occlusion_radius, parameters.occlusion_reach * distance);
    let receiver = Receiver(
        texel,
        point,
        normal * inverseSqrt(max(dot(normal, normal), 1e-20)),
        -normalize(vec3f(tangents, 1.0)),
        search,
        min(parameters.occlusion_radius, RADIUS_PER_SEARCH * search),
        select(1e-6 * point.z, -2.4e-7 * parameters.depth_terms.x, is_orthographic()),
        (f32((texel.y - texel.x) & 3) + 1.0) / 4.0,
    );

    // Slices are spread evenly around the line of sight, and not on the screen, so that every screen finds the same.
    let right = normalize(vec3f(1.0, 0.0, -tangents.x));
    let above = cross(right, receiver.to_eye);
    let turn = (f32(4 * ((texel.x + texel.y) & 3) + (texel.x & 3)) + 0.5) / 16.0;
    var occlusion = 0.0;
    for (var slice = 0; slice < SLICES; slice++) {
        let angle = (f32(slice) + turn) * (2.0 * QUARTER_TURN / f32(SLICES));
        let direction = cos(angle) * right + sin(angle) * above;
        let reach = (direction.xy - tangents * direction.z) * search / texel_metres;
        occlusion += occlusion_towards(receiver, direction, reach) + occlusion_towards(receiver, -direction, -reach);
    }
    let tolerance = 3.0 * texel_metres.y + 2.5 * (across.slope + up.slope) + receiver.rounding;
    // Single slices can lose more than all, so only their mean is clamped.
    return vec4f(1.0 - occlusion / f32(SLICES), point.z, tolerance, 0.0);
}

// Averages one period of the pattern, along one axis.
@fragment
fn denoise(@builtin(position) position: vec4f) -> @location(0) vec4f {
    let texel = vec2i(position.xy);
    let axis = select(vec2i(0, 1), vec2i(1, 0), denoises_rows);
    let centre = textureLoad(noisy, texel, 0);
    let sum = vec2f(centre.x, 1.0)
        + weighted_visibility(centre, texel - axis) + weighted_visibility(centre, texel + axis)
        + 0.5 * (weighted_visibility(centre, texel - 2 * axis) + weighted_visibility(centre, texel + 2 * axis));
    return vec4f(sum.x / sum.y, centre.yzw);
}

// A neighbour's visibility times its weight, and that weight.
fn weighted_visibility(centre: vec4f, texel: vec2i) -> vec2f {
    let other = textureLoad(noisy, clamp(texel, vec2i(0), vec2i(textureDimensions(noisy)) - 1), 0);
    return vec2f(other.x, 1.0) * saturate(2.0 - abs(other.y - centre.y) / max(centre.z, other.z));
}
