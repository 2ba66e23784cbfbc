// Water and snow on a surface. lighting.wgsl includes this, and `src/model/weather/cover.rs` has the same formulas.

#ifndef WEATHERED
fn weathered(surface: Surface, smooth_normal: vec3f) -> Surface {
    return surface;
}
#else
#include "builtin:shaders/include/shelter.wgsl"

const SNOW_ALBEDO = vec3f(0.84, 0.86, 0.89);
const SNOW_ROUGHNESS = 0.75;
const WATER_F0 = 0.02;
// What a soaked porous surface loses of its diffuse light.
const WET_DARKENING = 0.55;
// Turns a pattern off the axes, and keeps its period whole.
const PATTERN_TURN = mat2x2f(2.0, 1.0, -1.0, 2.0);

// What lies on a point. Each share is from 0 to 1.
struct Cover {
    wet: f32,
    puddle: f32,
    snow: f32,
    // What darkens the snow's hollows, which an overcast sky would leave without relief.
    snow_shade: f32,
    // That of the water.
    roughness: f32,
    normal: vec3f,
}

// The cover that `weathered` has last found, which `shade` then puts on the physical material.
var<private> shaded_cover: Cover;

fn pattern_hash(x: vec4u, y: vec4u) -> vec4u {
    let sum = x * 0x9e3779b1u + y * 0x7feb352du;
    let mixed = (sum ^ (sum >> vec4u(15u))) * 0x2c1b3c6du;
    return mixed ^ (mixed >> vec4u(13u));
}

// The slopes of value noise, and in z its value from -0.5 to 0.5. It fades as `footprint` nears a cell.
fn pattern_noise(at: vec2f, footprint: f32) -> vec3f {
    let low = vec2i(floor(at));
    let bits = pattern_hash(vec4u((low.x + vec4i(0, 1, 0, 1)) & vec4i(255)), vec4u((low.y + vec4i(0, 0, 1, 1)) & vec4i(255)));
    let corners = vec4f(vec4i(bits >> vec4u(16u))) / 65536.0 - 0.5;
    let within = fract(at);
    let share = within * within * (3.0 - 2.0 * within);
    let slopes = (corners.yz - corners.x + dot(corners, vec4f(1.0, -1.0, -1.0, 1.0)) * share.yx) * 6.0 * within * (1.0 - within);
    let sides = mix(corners.xz, corners.yw, share.x);
    return vec3f(slopes, mix(sides.x, sides.y, share.y)) * saturate(1.5 - footprint);
}

// The slopes of rings that spread in the cells of a unit grid.
fn ripple_slopes(at: vec2f) -> vec2f {
    let cell = vec2u(vec2i(floor(at)) & vec2i(255));
    let cycles = frame.weather.ripple_cycles + f32(i32(pattern_hash(cell.xxxx, cell.yyyy).x >> 16u)) / 65536.0;
    let bits = pattern_hash(cell.xxxx + u32(i32(cycles) & 255) * 263u, cell.yyyy).x;
    let random = vec3f(vec3i((vec3u(bits) >> vec3u(0u, 8u, 16u)) & vec3u(255u))) / 255.0;
    let offset = fract(at) - 0.35 - 0.3 * random.xy;
    let distance = max(length(offset), 1e-4);
    let wave = clamp((distance - 0.27 * fract(cycles)) / 0.08, -1.0, 1.0);
    let strength = 0.9 * (1.0 - fract(cycles)) * f32(random.z < frame.sky.rain);
    return offset / distance * strength * wave * (1.0 - wave * wave) * (1.0 - wave * wave);
}

fn tilted_by(normal: vec3f, slopes: vec2f) -> vec3f {
    return normal - vec3f(slopes.x, 0.0, slopes.y);
}

// `footprint` is the metres of the surface that a pixel spans, and `exposure` the share of the fall that reaches it.
fn cover_of(surface: Surface, smooth_normal: vec3f, footprint: f32, exposure: f32) -> Cover {
    let fall = frame.weather.fall;
    let at = surface.position.xz + frame.weather.pattern_origin;
    let broad = pattern_noise(PATTERN_TURN * at * 0.125, 0.28 * footprint);
    let medium = pattern_noise(at * PATTERN_TURN * 0.5, 1.1 * footprint);
    let fine = pattern_noise(PATTERN_TURN * at * 4.0, 9.0 * footprint);

    let wet = frame.sky.wetness * exposure * saturate(0.55 - 1.2 * dot(smooth_normal, fall));
    let height = 0.5 + 0.68 * broad.z + 0.26 * medium.z + 0.06 * fine.z;
    let depth = 0.6 * wet * smoothstep(0.99, 0.998, smooth_normal.y) - 0.18 - height;
    let puddle = smoothstep(-0.02, 0.03, depth);
    let roughness = mix(mix(0.42, 0.24, smoothstep(-0.3, 0.0, depth)), 0.04, puddle);

    let facing = dot(unit(surface.normal + smooth_normal), normalize(vec3f(0.0, 1.0, 0.0) - 0.5 * fall));
    let amount = frame.sky.snow_cover * exposure * smoothstep(0.25, 0.75, facing);
    // Where the grain is too fine to be seen, its specks make a wider ramp.
    let blur = 0.25 * saturate(9.0 * footprint - 0.5);
    let patches = smoothstep(-blur, 0.3 + blur, 1.4 * amount - 0.5 - 0.14 * broad.z - 0.2 * medium.z - 0.5 * fine.z);
    let snow = mix(0.4 * amount, 1.0, patches);

    let ripples = ripple_slopes(at * 4.0) + 0.45 * (ripple_slopes(PATTERN_TURN * at * 2.0) * PATTERN_TURN);
    let water = tilted_by(smooth_normal, ripples * max(1.0 - footprint / 0.06, 0.0));
    let drifts = tilted_by(smooth_normal, 0.05 * (PATTERN_TURN * medium.xy) + 0.03 * (fine.xy * PATTERN_TURN));
    let normal = unit(mix(mix(surface.normal, water, max(puddle, 0.3 * wet)), drifts, snow * amount));
    return Cover(wet * (1.0 - snow), puddle * (1.0 - snow), snow, 0.94 + 0.1 * broad.z + 0.08 * medium.z + 0.06 * fine.z, roughness, normal);
}

fn covered_color(cover: Cover, dry: vec3f, porosity: f32) -> vec3f {
    return mix(dry * (1.0 - WET_DARKENING * porosity * cover.wet) * (1.0 - 0.4 * cover.puddle), SNOW_ALBEDO * cover.snow_shade, cover.snow);
}

#ifdef PHYSICAL
fn covered_material(cover: Cover, dry: PbrMaterial) -> PbrMaterial {
    var out = dry;
    out.diffuse_color = covered_color(cover, dry.diffuse_color, smoothstep(0.2, 0.6, dry.roughness));
    out.roughness = mix(mix(dry.roughness, min(dry.roughness, cover.roughness), cover.wet), SNOW_ROUGHNESS, cover.snow);
    out.f0 = mix(max(dry.f0, vec3f(WATER_F0 * cover.wet)), vec3f(WATER_F0), cover.snow);
    out.f90 = max(dry.f90, cover.wet);
    out.metallic *= 1.0 - cover.snow;
    out.sheen_color *= 1.0 - max(cover.wet, cover.snow);
    out.clearcoat *= 1.0 - cover.snow;
    return out;
}
#else
// The Blinn-Phong BRDF mirrors no sky, so the water's image of it is added as emission.
fn covered_surface(cover: Cover, dry: Surface, to_eye: vec3f) -> Surface {
    let lobe = lobe_of_roughness(cover.roughness);
    let grazing = saturate(1.0 - dot(cover.normal, to_eye));
    let mirrored = cover.wet * mix(WATER_F0, 1.0 - 2.0 * cover.roughness, grazing * grazing * grazing * grazing * grazing);
    var out = dry;
    out.albedo = covered_color(cover, dry.albedo, saturate(1.0 - max(max(dry.specular.r, dry.specular.g), dry.specular.b))) * (1.0 - mirrored);
    out.specular = max(dry.specular, vec3f(cover.wet * WATER_F0 * lobe.peak)) * (1.0 - cover.snow);
    out.shininess = mix(dry.shininess, max(dry.shininess, lobe.shininess), cover.wet);
    out.emission += mirrored * environment_light(reflect(-to_eye, cover.normal), prefiltered_level(cover.roughness));
    return out;
}
#endif

// A surface with the water or snow that lies on it. `smooth_normal` is its unit normal without a normal map. What is unlit stays
// as it is. So does glass, since nothing would wipe it.
fn weathered(surface: Surface, smooth_normal: vec3f) -> Surface {
    let is_lit = any(surface.normal != vec3f(0.0));
    let to_eye = direction_to_eye(surroundings(), surface.position);
    let pixel = 2.0 * mix(distance(surface.position, frame.eye), 1.0, frame.orthographic) / (frame.size.y * frame.gl_clip_from_view[1].y);
    let footprint = abs(pixel) * inverseSqrt(max(abs(dot(smooth_normal, to_eye)), 0.01));
#ifdef WITH_isMover
    let is_mover = material.isMover > 0.5;
#else
    let is_mover = true;
#endif
    var exposure = exposure_to_fall(surface.position, smooth_normal, is_mover) * f32(is_lit);
#ifdef BLENDS
    exposure *= smoothstep(0.9, 1.0, surface.opacity);
#endif
    shaded_cover = cover_of(surface, smooth_normal, footprint, exposure);
    var out = surface;
#ifndef PHYSICAL
    out = covered_surface(shaded_cover, surface, to_eye);
#endif
    out.normal = shaded_cover.normal;
    return out;
}
#endif
