// The sky of an <Environment> with a time, as surfaces meet it: aerial perspective, the clouds' shadows and its light.
// `src/model/sky/` works out `frame.sky` and the tables, and has the Rust copy of this. Use it under HAS_SKY only.
#ifndef SKY
#define SKY

#include "builtin:shaders/include/henyey_greenstein.wgsl"
#include "builtin:shaders/include/interiors.wgsl"

const SKY_TABLE_SIZE = vec2f(32.0, 65.0);
// The layers of `sky_tables`. Those from 2 on are the prefiltered levels of the same numbers.
const CLEAR_SKY = 0;
const CLEAR_AIRLIGHT = 1;

// The metres over which the ground fog thins out above its top.
const FOG_SOFTNESS = 4.0;
const CLOUD_MAP_PERIOD = 16000.0;
const CLOUD_MAP_SIDE = 512.0;
const CLOUD_BASE = 1400.0;
// Where the cloud map is this far above its threshold, a cloud is opaque.
const CLOUD_EDGE = 0.14;

// A direction's place in the tables, which are symmetric about the sun's bearing.
fn sky_view_uv(direction: vec3f) -> vec2f {
    let cos_azimuth = dot(direction.xz, frame.sky.sun_bearing) * inverseSqrt(max(dot(direction.xz, direction.xz), 1e-12));
    let uv = vec2f(sqrt(saturate(0.5 - 0.5 * cos_azimuth)), 0.5 + 0.5 * sign(direction.y) * sqrt(saturate(abs(direction.y))));
    return (uv * (SKY_TABLE_SIZE - 1.0) + 0.5) / SKY_TABLE_SIZE;
}

fn sky_table(direction: vec3f, layer: i32) -> vec3f {
    return textureSampleLevel(sky_tables, sky_table_sampler, sky_view_uv(direction), layer, 0.0).rgb;
}

// The radiance that things fade to along a direction, where haze and fog have an extinction.
fn airlight(direction: vec3f, haze: f32) -> vec3f {
    let of_haze = frame.sky.haze_ambient + frame.sky.haze_glow * henyey_greenstein(dot(direction, frame.sky.key_direction), 0.7);
    return mix(sky_table(direction, CLEAR_AIRLIGHT), of_haze, haze / max(haze + frame.sky.clear_extinction, vec3f(1e-12)));
}

// From 1 in the ground fog to 0 above it.
fn ground_fog_density(height: f32) -> f32 {
    return saturate(1.0 + (frame.sky.fog_top - height) / FOG_SOFTNESS);
}

// The integral of that density from a height up, in metres.
fn ground_fog_above(height: f32) -> f32 {
    let density = ground_fog_density(height);
    return 0.5 * FOG_SOFTNESS * density * density + max(frame.sky.fog_top - height, 0.0);
}

// The same from the eye. That of water's reflection is under the water, and its rays have come down through the fog to there.
fn ground_fog_above_eye() -> f32 {
    return 2.0 * ground_fog_above(frame.eye.y + frame.water_above_eye) - ground_fog_above(frame.eye.y + 2.0 * frame.water_above_eye);
}

// The mean extinction of haze and ground fog in the open, from a height over a rise. `above` is the fog above that height.
fn outdoor_haze(height: f32, above: f32, rise: f32) -> f32 {
    let is_level = abs(rise) <= 0.05;
    let sloping = (above - ground_fog_above(height + rise)) / select(rise, 1.0, is_level);
    return frame.sky.haze_extinction + frame.sky.fog_extinction * select(sloping, ground_fog_density(height + 0.5 * rise), is_level);
}

// What interiors take from that mean, on the line from the eye along `offset`.
fn haze_kept_out(offset: vec3f) -> f32 {
    var sum = 0.0;
    var span = vec2f(0.0);
    for (var row = frame.interior_rows.x; row < frame.interior_rows.y && span.y < 1.0; row += 3u) {
        span = next_indoor_span(offset, span.y);
        let height = frame.eye.y + span.x * offset.y;
        sum += (span.y - span.x) * outdoor_haze(height, ground_fog_above(height), (span.y - span.x) * offset.y);
    }
    return sum;
}

// The mean extinction of haze and ground fog between the eye and a point.
fn haze_towards(position: vec3f) -> f32 {
    let offset = position - frame.eye;
    return max(outdoor_haze(frame.eye.y, ground_fog_above_eye(), offset.y) - haze_kept_out(offset), 0.0);
}

fn transmittance_through(haze: f32, position: vec3f) -> vec3f {
    return exp(-(frame.sky.clear_extinction + haze) * distance(position, frame.eye));
}

fn air_transmittance(position: vec3f) -> vec3f {
    return transmittance_through(haze_towards(position), position);
}

// What the eye sees of a colour at a point. Against the horizon, a contrast falls as Koschmieder's law says.
fn with_aerial_perspective(color: vec3f, position: vec3f) -> vec3f {
    let direction = (position - frame.eye) / max(distance(position, frame.eye), 1e-6);
    let haze = haze_towards(position);
    return mix(airlight(direction, haze), color, transmittance_through(haze, position));
}

// The metres along a ray to a layer that is `height` above its start. It curves with a radius of 60 km, far more than the earth,
// so that the clouds at the horizon are near enough for a few steps to resolve their sides.
fn layer_distance(up: f32, height: f32) -> f32 {
    return 2.0 * height / (up + sqrt(up * up + height / 30000.0));
}

// The metres to a height within the clouds. An eye is never in them or above them.
fn cloud_distance(start: vec3f, direction: vec3f, above_base: f32) -> f32 {
    return layer_distance(max(direction.y, 0.0), max(frame.sky.cloud_base - start.y, 100.0) + above_base);
}

fn cloud_uv(position: vec3f) -> vec2f {
    return frame.sky.cloud_offset + position.xz / CLOUD_MAP_PERIOD;
}

// Above 0 under a cloud, and the more so the taller that is.
fn cloud_excess(uv: vec2f, level: f32) -> f32 {
    return textureSampleLevel(cloud_map, sky_table_sampler, uv, level).r - frame.sky.cloud_threshold;
}

// That of the clouds' base alone.
fn cloud_opacity(start: vec3f, direction: vec3f) -> f32 {
    return saturate(cloud_excess(cloud_uv(start + direction * cloud_distance(start, direction, 0.0)), 0.0) / CLOUD_EDGE);
}

// The share of the key light that clouds and ground fog let through to a point. Most of what fog scatters goes on forward.
fn cloud_shadow(position: vec3f) -> f32 {
    let fog_depth = frame.sky.fog_extinction * ground_fog_above(position.y) / max(frame.sky.key_direction.y, 0.05);
    // The fewer the clouds, the smaller they are, and the more light comes through them.
    let leak = 0.25 * saturate(frame.sky.cloud_threshold);
    return (1.0 - (1.0 - leak) * frame.sky.is_shown * cloud_opacity(position, frame.sky.key_direction)) * exp(-0.3 * fog_depth);
}

fn distant_cloud(radiance: vec3f, direction: vec3f, distance: f32) -> vec3f {
    return mix(sky_table(direction, CLEAR_AIRLIGHT), radiance, exp(-distance / 16000.0));
}

// Puts haze and fog before the sky's radiance, or else gives the ground below the horizon. Both end in the same airlight.
// `indoor_depth` is the optical depth that interiors take away.
fn through_air(sky: vec3f, direction: vec3f, indoor_depth: f32) -> vec3f {
    let reach = 1.0 / max(abs(direction.y), 1e-4);
    let is_sky = direction.y > 0.0;
    let at_eye = frame.sky.haze_extinction + frame.sky.fog_extinction * ground_fog_density(frame.eye.y);
    let haze = select(outdoor_haze(frame.eye.y, ground_fog_above_eye(), direction.y * 60.0 * reach), at_eye, is_sky);
    let haze_overhead = frame.sky.haze_extinction * frame.sky.haze_depth + frame.sky.fog_extinction * ground_fog_above_eye();
    let depth = select(60.0 * (frame.sky.clear_extinction + haze), 120.0 * frame.sky.clear_extinction + haze_overhead, is_sky);
    return mix(airlight(direction, haze), select(frame.sky.ground, sky, is_sky), exp(min(indoor_depth - depth * reach, vec3f(0.0))));
}

// The light from a direction at a level of ibl.wgsl, without the key light. A smooth surface mirrors each cloud, in one colour.
fn sky_light(direction: vec3f, level: f32) -> vec3f {
    let unit_direction = direction * inverseSqrt(max(dot(direction, direction), 1e-12));
    let layer = min(level, 4.0);
    var light = sky_table(unit_direction, i32(max(ceil(layer), 2.0)));
    if layer < 2.0 {
        let distance = layer_distance(max(unit_direction.y, 0.0), CLOUD_BASE);
        let cloud = distant_cloud(frame.sky.cloud_shade + 0.3 * frame.sky.cloud_lit, unit_direction, distance);
        let sharp = mix(sky_table(unit_direction, CLEAR_SKY), cloud, cloud_opacity(frame.eye, unit_direction));
        light = mix(through_air(sharp, unit_direction, 0.0), light, smoothstep(0.5, 2.0, layer));
    } else if layer < 4.0 {
        light = mix(sky_table(unit_direction, i32(layer)), light, fract(layer));
    }
    return frame.sky.is_shown * light;
}
#endif
