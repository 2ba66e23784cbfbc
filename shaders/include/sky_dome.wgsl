// The sky as a camera sees it: clouds, the sun, the moon and the stars. `src/model/sky/shading.rs` has the Rust copy.

#include "builtin:shaders/include/quaternion.wgsl"
#include "builtin:shaders/include/sky.wgsl"

const CLOUD_THICKNESS = 600.0;
const CLOUD_STEPS = 8u;
// The angular radius of the sun and the moon.
const DISC_RADIUS = 0.00465;
// The cells of the stars' grid to a radian.
const STAR_CELLS = 48.0;

struct Cloud {
    radiance: vec3f,
    opacity: f32,
}

// The excess that a cloud needs to reach a height, from 0 at its flat base to 1.
fn cloud_profile(height: f32) -> f32 {
    return 0.55 * height * (0.1 + 0.9 * height);
}

// The mip level whose texels are so many metres wide.
fn cloud_level(metres: f32) -> f32 {
    return log2(max(metres, 1e-3) * CLOUD_MAP_SIDE / CLOUD_MAP_PERIOD);
}

// Clouds are a height field, whose density is the excess over the profile. That is taken as linear between two steps and
// integrated exactly, from a level as coarse as the steps, so a few leave neither slices nor noise. One finer sample frays
// the edges. `pixel` is the angle that a pixel spans.
fn march_clouds(direction: vec3f, pixel: f32) -> Cloud {
    let start = cloud_distance(frame.eye, direction, 0.0);
    let end = cloud_distance(frame.eye, direction, CLOUD_THICKNESS);
    let base = cloud_uv(frame.eye + direction * start);
    let to_top = direction.xz * ((end - start) / CLOUD_MAP_PERIOD);
    let step_length = (end - start) / f32(CLOUD_STEPS);
    let sharp_level = cloud_level(start * pixel * inverseSqrt(max(direction.y, 0.1)));
    let level = max(sharp_level, cloud_level(0.7 * step_length * length(direction.xz)));
    // The detail lies on a dome of its own, so that it is not squashed towards the horizon.
    let detail_uv = cloud_uv(frame.eye + direction * (start + end) * (0.275 + 0.45 * sqrt(direction.y)));
    let detail = 0.2 * (textureSampleLevel(cloud_map, sky_table_sampler, 5.0 * detail_uv.yx, sharp_level + 2.0).r - 0.5);
    var before = cloud_excess(base, level) + detail;
    var transmittance = 1.0;
    var weighted_height = 0.0;
    for (var step = 0u; step < CLOUD_STEPS; step++) {
        let height = f32(step + 1u) / f32(CLOUD_STEPS);
        let after = cloud_excess(base + height * to_top, level) + detail - cloud_profile(height);
        let inside = max(before, 0.0) + max(after, 0.0);
        let share = inside / max(abs(before) + abs(after), 1e-6);
        let stopped = transmittance * (1.0 - exp(-0.018 * inside * share * step_length));
        let entry = select(1.0 - share, 0.0, before > 0.0);
        weighted_height += stopped * (f32(step) + entry) / f32(CLOUD_STEPS);
        transmittance -= stopped;
        before = after;
    }

    // The cloud is lit once, where the ray has entered it, by one step towards the light.
    let opacity = 1.0 - transmittance;
    let height = weighted_height / max(opacity, 1e-4);
    let to_light = frame.sky.key_direction;
    let cover = cloud_excess(base + height * to_top + to_light.xz * (260.0 / CLOUD_MAP_PERIOD), max(sharp_level, level - 1.0)) + detail;
    let shadowing = max(cover - cloud_profile(height + 0.3 * to_light.y), 0.0);
    let phase = 0.8 + 0.2 * henyey_greenstein(dot(direction, to_light), 0.6);
    let thickness = saturate(0.7 * (cover - cloud_profile(height)));
    let radiance = frame.sky.cloud_shade * (1.25 - 0.5 * thickness) + frame.sky.cloud_lit * phase * exp(-6.0 * shadowing);
    return Cloud(distant_cloud(radiance, direction, start), opacity);
}

// The PCG hash (Jarzynski and Olano, "Hash Functions for GPU Rendering", 2020).
fn star_hash(value: u32) -> u32 {
    let state = value * 747796405u + 2891336453u;
    let word = ((state >> ((state >> 28u) + 4u)) ^ state) * 277803737u;
    return (word >> 22u) ^ word;
}

// Each cell of a grid has a random point, which is a star if it lies on the unit sphere. A star is a Gaussian as wide as a
// pixel, so it keeps its brightness as the view turns.
fn star(direction: vec3f, pixel: f32) -> vec3f {
    let among_stars = rotated_by_quaternion(direction, frame.sky.stars_from_world);
    let cell = floor(among_stars * STAR_CELLS);
    let index = vec3u(cell + STAR_CELLS);
    let hash = star_hash(index.x | (index.y << 8u) | (index.z << 16u));
    let random = unpack4x8unorm(hash);
    let centre = (cell + 0.3 + 0.4 * random.xyz) / STAR_CELLS;
    let brightness = pow(f32(star_hash(hash) >> 20u) / 4096.0 + 1e-3, -0.8) * f32(abs(length(centre) - 1.0) <= 0.1 / STAR_CELLS);
    let color = mix(vec3f(0.8, 0.95, 1.3), vec3f(1.3, 0.95, 0.7), random.w);
    let sigma = clamp(0.6 * pixel, 1e-5, 0.07 / STAR_CELLS);
    let offset = (among_stars - normalize(centre)) / sigma;
    return color * (frame.sky.star * brightness * exp(-0.5 * dot(offset, offset)) / (2.0 * sigma * sigma) * saturate(5.0 * direction.y));
}

fn disc_coverage(direction: vec3f, centre: vec3f, radius: f32, pixel: f32) -> f32 {
    return saturate(0.5 + (radius - distance(direction, centre)) / max(pixel, 1e-6));
}

// A disc that is smaller than a pixel is drawn larger and dimmer. The moon is a ball in the sun's light, which gives its phase.
fn celestial_bodies(direction: vec3f, pixel: f32) -> vec3f {
    let sun = frame.sky.sun_direction;
    let moon = frame.sky.moon_direction;
    let radius = max(DISC_RADIUS, pixel);
    let across = (direction - moon) / radius;
    let normal = across - moon * sqrt(saturate(1.0 - dot(across, across)));
    let side = normalize(cross(moon, vec3f(1e-6, 1.0, 0.0)));
    let maria = textureSampleLevel(cloud_map, sky_table_sampler, vec2f(dot(across, side), dot(across, cross(side, moon))) * 0.09, 0.0).r;
    let lit = saturate(8.0 * dot(normal, sun)) * (0.45 + 0.55 * maria) * DISC_RADIUS * DISC_RADIUS / (radius * radius);
    let behind = frame.sky.sun_disc * disc_coverage(direction, sun, radius, pixel) / (radius * radius) + star(direction, pixel);
    return mix(behind, frame.sky.moon_disc * lit, disc_coverage(direction, moon, radius, pixel));
}

fn sky_dome(direction: vec3f, pixel: f32) -> vec3f {
    var cloud = Cloud();
    if frame.sky.has_clouds != 0u && direction.y > 0.0 {
        cloud = march_clouds(direction, pixel);
    }
    // The sun is so bright that it would shine through any cloud that is not quite opaque.
    let clearness = 1.0 - cloud.opacity;
    let clear = sky_table(direction, CLEAR_SKY) + celestial_bodies(direction, pixel) * clearness * clearness * clearness;
    return through_air(mix(clear, cloud.radiance, cloud.opacity), direction, INDOOR_REACH * haze_kept_out(INDOOR_REACH * direction));
}
