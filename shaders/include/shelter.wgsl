// Reads the depth maps that are drawn along the direction in which rain and snow fall. Their four levels are the quarters of
// each layer of `shelter_map`. `src/model/weather/shelter.rs` places them, explains the layers, and has the same lengths.

#include "builtin:shaders/include/interiors.wgsl"

const WHOLE_SHELTER = 0;
const STATIC_SHELTER = 1;
const SHELTER_LEVELS = 4u;
const SHELTER_DEPTH = 8192.0;
const SHELTER_SIDE = 32.0;
// How far from the eye's line of fall the finest level is read, in metres. It always holds that much.
const SHELTER_REACH = 13.0;
// A floor lies on the face of its interior's box, and so is judged this far above itself.
const INDOOR_LIFT = 0.25;

// A point's metres along the two axes of the maps.
fn across_fall(position: vec3f) -> vec2f {
    return vec2f(dot(position, frame.weather.right), dot(position, frame.weather.up));
}

// How far a point is from the eye's line of fall, in reaches of the finest level, and at least 1.
fn shelter_remoteness(position: vec3f) -> f32 {
    let aside = abs(across_fall(position - frame.weather.centre));
    return max(max(aside.x, aside.y) / SHELTER_REACH, 1.0);
}

struct ShelterLevel {
    // The u and v of the world's origin in `shelter_map`, and what each metre adds to them.
    origin: vec2f,
    scale: f32,
    // In metres.
    texel: f32,
    // 0 beyond the last level, where nothing shelters. Else 1.
    is_mapped: f32,
}

fn shelter_level(remoteness: f32) -> ShelterLevel {
    let wanted = u32(ceil(0.5 * log2(remoteness)));
    let level = min(wanted, SHELTER_LEVELS - 1u);
    let pair = select(frame.weather.near_origins, frame.weather.far_origins, level > 1u);
    let scale = 0.5 / (SHELTER_SIDE * f32(1u << (2u * level)));
    let texel = 1.0 / (scale * f32(textureDimensions(shelter_map).x));
    return ShelterLevel(select(pair.xy, pair.zw, (level & 1u) == 1u), scale, texel, f32(wanted == level));
}

// A point's u, v and depth.
fn shelter_coordinates(level: ShelterLevel, position: vec3f) -> vec3f {
    let depth = frame.weather.origin_depth + dot(position, frame.weather.fall) / SHELTER_DEPTH;
    // A point beyond the far plane must still pass against a texel that holds nothing.
    return vec3f(level.origin + level.scale * across_fall(position), min(depth, 1.0));
}

// Whether a point in the air is in the open, with all the texels around it.
fn is_unsheltered(position: vec3f) -> bool {
    let level = shelter_level(shelter_remoteness(position));
    let point = shelter_coordinates(level, position);
    return textureSampleCompareLevel(shelter_map, shadow_sampler, point.xy, WHOLE_SHELTER, point.z) > 0.99 || level.is_mapped == 0.0;
}

// The metres from a point, along the fall, to the first surface that the fall meets. They are negative under a roof.
fn distance_to_landing(position: vec3f) -> f32 {
    let point = shelter_coordinates(shelter_level(shelter_remoteness(position)), position);
    return (textureLoad(shelter_map, vec2u(point.xy * vec2f(textureDimensions(shelter_map))), WHOLE_SHELTER, 0) - point.z) * SHELTER_DEPTH;
}

// The share of the fall that reaches a surface. The filter widens evenly with the distance, which hides where the levels meet.
fn exposure_to_fall(position: vec3f, normal: vec3f, is_mover: bool) -> f32 {
    let layer = select(STATIC_SHELTER, WHOLE_SHELTER, is_mover || is_indoors(position + INDOOR_LIFT * normal));
    let remoteness = shelter_remoteness(position);
    let level = shelter_level(remoteness);
    let radius = 0.06 * remoteness;
    let cosine = dot(normal, frame.weather.fall);
    // The normal offset clears the surface's own plane under the whole filter, and the view's coarser LODs.
    let lod_error = dot(frame.weather.lod_error, vec2f(1.0, distance(position, frame.eye)));
    let lift = 0.3 * level.texel + lod_error + 1.42 * (radius + level.texel) * sqrt(saturate(1.0 - cosine * cosine));
    let point = shelter_coordinates(level, position + lift * normal);
    let long = radius * level.scale;
    let short = 0.4 * long;
    var sum = textureSampleCompareLevel(shelter_map, shadow_sampler, point.xy + vec2f(long, short), layer, point.z);
    sum += textureSampleCompareLevel(shelter_map, shadow_sampler, point.xy + vec2f(-short, long), layer, point.z);
    sum += textureSampleCompareLevel(shelter_map, shadow_sampler, point.xy - vec2f(long, short), layer, point.z);
    sum += textureSampleCompareLevel(shelter_map, shadow_sampler, point.xy + vec2f(short, -long), layer, point.z);
    // The whole of the soft edge lies outside, so that none of it passes a wall.
    return max(saturate(0.5 * sum - 1.0), 1.0 - level.is_mapped);
}
