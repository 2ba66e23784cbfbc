// The kernels of `render/device/prefilter.rs`. Each thread writes one texel of one face of a cube's level.

@group(0) @binding(0) var equirectangular: texture_2d<f32>;
@group(0) @binding(0) var radiance: texture_cube<f32>;
@group(0) @binding(1) var trilinear: sampler;
@group(0) @binding(2) var destination: texture_storage_2d_array<rgba16float, write>;

const PI = 3.14159265;
const SIDE = 256.0;
// The level whose roughness is 1. Each level before it has half the roughness. ibl.wgsl has the same number.
const ROUGHEST_LEVEL = 4.0;
// The side of the level that is summed for the irradiance.
const LAMBERT_SIDE = 16u;

// The point on the cube from -1 to 1 that a face shows at a place from 0 to 1.
fn cube_point(face: u32, place: vec2f) -> vec3f {
    let at = 2.0 * place - 1.0;
    let side = select(1.0, -1.0, (face & 1u) == 1u);
    if face < 2u {
        return vec3f(side, -at.y, -side * at.x);
    } else if face < 4u {
        return vec3f(at.x, side, side * at.y);
    }
    return vec3f(side * at.x, -at.y, side);
}

// `offset` is within the texel, from 0 to 1.
fn direction_of(texel: vec3u, offset: vec2f) -> vec3f {
    return normalize(cube_point(texel.z, (vec2f(texel.xy) + offset) / vec2f(textureDimensions(destination))));
}

fn store(texel: vec3u, light: vec3f) {
    if all(texel.xy < textureDimensions(destination)) {
        textureStore(destination, texel.xy, texel.z, vec4f(light, 1.0));
    }
}

// Takes four by four samples, so that a sun of one texel keeps its power.
@compute @workgroup_size(8, 8)
fn from_equirectangular(@builtin(global_invocation_id) texel: vec3u) {
    var sum = vec3f(0.0);
    for (var tap = 0u; tap < 16u; tap++) {
        let direction = direction_of(texel, (vec2f(vec2u(tap % 4u, tap / 4u)) + 0.5) / 4.0);
        let uv = vec2f(0.5 + atan2(direction.z, direction.x) / (2.0 * PI), acos(clamp(direction.y, -1.0, 1.0)) / PI);
        sum += textureSampleLevel(equirectangular, trilinear, uv, 0.0).rgb;
    }
    store(texel, sum / 16.0);
}

// From a level of twice the size, this is the mean of four texels.
@compute @workgroup_size(8, 8)
fn copy_level(@builtin(global_invocation_id) texel: vec3u) {
    store(texel, textureSampleLevel(radiance, trilinear, direction_of(texel, vec2f(0.5)), 0.0).rgb);
}

// Filtered importance sampling (Křivánek and Colbert 2008), for an eye along the normal: each sample reads the mip level
// whose texels are as large as the solid angle that it stands for.
@compute @workgroup_size(8, 8)
fn convolve_ggx(@builtin(global_invocation_id) texel: vec3u) {
    let level = log2(SIDE / f32(textureDimensions(destination).x));
    let alpha = pow(4.0, level - ROUGHEST_LEVEL);
    let count = 16u << u32(round(level * 1.3));
    let normal = direction_of(texel, vec2f(0.5));
    let tangent = normalize(cross(select(vec3f(0.0, 1.0, 0.0), vec3f(1.0, 0.0, 0.0), abs(normal.y) > 0.999), normal));
    let basis = mat3x3f(tangent, cross(normal, tangent), normal);
    var sum = vec4f(0.0);
    for (var index = 0u; index < count; index++) {
        let share = (f32(index) + 0.5) / f32(count);
        let azimuth = 2.0 * PI * f32(reverseBits(index)) * 0x1p-32f;
        let cos_half_squared = (1.0 - share) / (1.0 + (alpha * alpha - 1.0) * share);
        let cos_light = 2.0 * cos_half_squared - 1.0;
        if cos_light <= 0.0 {
            break;
        }
        let to_light = vec3f(sqrt(1.0 - cos_light * cos_light) * vec2f(cos(azimuth), sin(azimuth)), cos_light);
        let root = cos_half_squared * (alpha * alpha - 1.0) + 1.0;
        let pdf = alpha * alpha / (4.0 * PI * root * root);
        let texels = 6.0 * SIDE * SIDE / (4.0 * PI * f32(count) * pdf);
        sum += cos_light * vec4f(textureSampleLevel(radiance, trilinear, basis * to_light, 0.5 * log2(texels) + 0.5).rgb, 1.0);
    }
    store(texel, sum.rgb / sum.a);
}

// Sums every texel of a small level, each by its cosine and its solid angle.
@compute @workgroup_size(8, 8)
fn convolve_lambert(@builtin(global_invocation_id) texel: vec3u) {
    let normal = direction_of(texel, vec2f(0.5));
    let level = log2(SIDE / f32(LAMBERT_SIDE));
    var sum = vec4f(0.0);
    for (var index = 0u; index < 6u * LAMBERT_SIDE * LAMBERT_SIDE; index++) {
        let place = (vec2f(vec2u(index, index / LAMBERT_SIDE) % LAMBERT_SIDE) + 0.5) / f32(LAMBERT_SIDE);
        let point = cube_point(index / (LAMBERT_SIDE * LAMBERT_SIDE), place);
        let weight = max(dot(normal, point), 0.0) / (dot(point, point) * dot(point, point));
        sum += weight * vec4f(textureSampleLevel(radiance, trilinear, point, level).rgb, 1.0);
    }
    store(texel, sum.rgb / sum.a);
}
