// What water.shader shows at a fragment. `src/model/water_shading.rs` has the same formulas.

#include "builtin:shaders/include/reflection.wgsl"
#include "builtin:shaders/include/waves.wgsl"

const WATER_F0 = 0.02;
// The middles of five slices of a normal distribution that are equally likely.
const SLOPE_QUANTILES = array(-1.4, -0.53, 0.0, 0.53, 1.4);
// Blinn-Phong's lights have no size, so a narrower highlight would fall between the pixels.
const MIN_BLINN_PHONG_VARIANCE = 4e-4;
const MAX_WATER_RADIANCE = 3e4;

// A point of water as the eye sees it.
struct WaterPoint {
    position: vec3f,
    to_eye: vec3f,
    // The level's normal, and the unit vectors in the level towards the eye and across.
    up: vec3f,
    towards: vec3f,
    aside: vec3f,
    // The mean normal, with a height of 1 above the level.
    tilted: vec3f,
    variance: f32,
}

fn water_point(in: WaterVaryings) -> WaterPoint {
    let to_eye = direction_to_eye(surroundings(), in.position);
    let world_from_level = mat2x3f(in.along, cross(in.along, in.up));
    let heading = normalize(to_eye * world_from_level + vec2f(1e-6, 0.0));
    let across = vec2f(-heading.y, heading.x);
    // The footprint comes from the lens and not from derivatives, which would show the triangles.
    let depth = select(dot(in.position - frame.eye, frame.forward), 1.0, frame.orthographic > 0.0);
    let width = 2.0 * depth / (frame.gl_clip_from_view[1].y * frame.size.y);
    let footprint = mat2x2f(width * across, width / max(dot(to_eye, in.up), 1e-3) * heading);
    let facet = facet_at(in.numbers.x, in.point, footprint);
    let tilted = in.up - world_from_level * facet.slope;
    return WaterPoint(in.position, to_eye, in.up, world_from_level * heading, world_from_level * across, tilted, facet.variance);
}

fn water_fresnel(cosine: f32) -> f32 {
    let grazing = saturate(1.0 - cosine);
    return mix(WATER_F0, 1.0, grazing * grazing * grazing * grazing * grazing);
}

// A ray that is sent downwards meets the next wave, which sends it up again.
fn reflected_upwards(water: WaterPoint, normal: vec3f) -> vec3f {
    let direction = reflect(-water.to_eye, normal);
    return direction - 2.0 * min(dot(direction, water.up), 0.0) * water.up;
}

// How far the reflected rays of a point go. What is near moves little with the waves, so a wall stays joined to its image.
fn reflected_distance(reflection: Reflection, water: WaterPoint) -> f32 {
    let level = log2(f32(textureDimensions(reflectionMap).y) / 64.0);
    let direction = reflected_upwards(water, normalize(water.tilted));
    let first = textureSampleLevel(reflectionMap, reflectionMap_sampler, reflection_uv(reflection, water.position), level).a;
    let reached = water.position + distance_to_nearness(reflection, water.position, direction, first) * direction;
    let second = textureSampleLevel(reflectionMap, reflectionMap_sampler, reflection_uv(reflection, reached), level).a;
    return distance_to_nearness(reflection, water.position, direction, 0.5 * (first + second));
}

// Three taps in a row. Waves draw a reflection out towards the eye far more than across.
fn streak(uv: vec2f, step: vec2f, level: f32) -> vec3f {
    var sum = vec3f(0.0);
    for (var tap = -1.0; tap <= 1.0; tap += 1.0) {
        sum += textureSampleLevel(reflectionMap, reflectionMap_sampler, uv + tap * step, level).rgb;
    }
    return sum / 3.0;
}

// The light that a point mirrors, times its Fresnel reflectance, which is in alpha. The waves within the pixel are five normals,
// each weighted by how much the eye sees of it. So distant water shows the sky well above the horizon, as it does in nature.
fn mirrored_by_water(water: WaterPoint, node: u32) -> vec4f {
    let reflection = reflection_of(node);
    let deviation = sqrt(0.5 * water.variance);
    let distance = reflected_distance(reflection, water);
    let spread = mat2x3f(water.towards, water.aside) * deviation;
    let middle = reflection_uv(reflection, water.position + distance * reflect(-water.to_eye, water.up));
    let lengthwise = reflection_uv(reflection, water.position + distance * reflect(-water.to_eye, normalize(water.up + spread[0]))) - middle;
    let crosswise = reflection_uv(reflection, water.position + distance * reflect(-water.to_eye, normalize(water.up + 2.0 * spread[1]))) - middle;

    let texels = vec2f(textureDimensions(reflectionMap));
    let level = log2(max(max(length(crosswise * texels), 0.4 * length(lengthwise * texels)), 1.0));

    var sum = vec4f(0.0);
    var total = 0.0;
    for (var slice = 0; slice < 5; slice++) {
        let tilted = water.tilted + SLOPE_QUANTILES[slice] * spread[0];
        let normal = normalize(tilted);
        let direction = reflected_upwards(water, normal);
        let uv = reflection_uv(reflection, water.position + distance * direction);
        var light = streak(uv, 0.25 * lengthwise, level);
        var pictured = f32(reflection.reach > 0.0);
#ifdef HAS_ENVIRONMENT
        pictured *= saturate(20.0 * (0.5 - max(abs(uv.x - 0.5), abs(uv.y - 0.5))));
#endif
        if pictured < 1.0 {
            light = mix(distant_reflection(water.position, water.up, direction, prefiltered_level(min(2.0 * sqrt(deviation), 1.0))), light, pictured);
        }
        let weight = max(dot(tilted, water.to_eye), 1e-4);
        sum += weight * water_fresnel(dot(normal, water.to_eye)) * vec4f(light, 1.0);
        total += weight;
    }
    return sum / total;
}

fn water_color(in: WaterVaryings) -> vec3f {
    let around = surroundings();
    let water = water_point(in);
    let mirrored = mirrored_by_water(water, in.numbers.y);
    let body = material.bodyCol.rgb;
    var surface = Surface(water.position, normalize(water.tilted), body * (1.0 - mirrored.a), 1.0, vec3f(0.0), 1.0, vec3f(0.0));
    shadow_plane_normal = water.up;
#ifdef PHYSICAL
    var dielectric = PbrMaterial();
    dielectric.diffuse_color = body;
    dielectric.f0 = vec3f(WATER_F0);
    dielectric.f90 = 1.0;
    dielectric.roughness = sqrt(sqrt(water.variance));
    shaded_lobes = lobes_of(dielectric, surface.normal, water.to_eye);
#else
    let variance = max(water.variance, MIN_BLINN_PHONG_VARIANCE);
    surface.shininess = 2.0 / variance - 2.0;
    surface.specular = vec3f(0.25 * mirrored.a / (variance * max(dot(water.to_eye, water.up), 0.1)));
#endif
    let direct = min(direct_radiance(around, surface, water.to_eye, in.clip.xy), vec3f(MAX_WATER_RADIANCE / pre_exposure()));
    let from_below = fogged(body * ambient_irradiance(around, surface), water.position);
    return mirrored.rgb + (1.0 - mirrored.a) * from_below + clearness(water.position) * direct;
}
