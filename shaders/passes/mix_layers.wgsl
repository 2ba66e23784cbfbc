// Mixes the layers of a reflection probe into its cube. It follows prefilter.wgsl, and `gpu_scene/probe_layers.rs` explains it.

struct Mix {
    // For the directions +X, -X, +Y, -Y, +Z and -Z.
    direct_gains: array<vec4f, 6>,
    bounce_gain: vec3f,
    photometric_gain: f32,
    // The sun or the moon: its irradiance, and the direction towards it in the box's space.
    key_color: vec4f,
    key_direction: vec4f,
    // The probe's box, and its eye in the box's space.
    box_from_world: mat3x3f,
    half_size: vec4f,
    eye: vec4f,
    // The layers of the lamps that are on: without the photometric ones, and with them.
    lamps: vec2u,
}

// The first five layers.
const UNBOUNCED = 0u;
const STEADY = 1u;
const SKY_SEEN = 2u;
const SKY_OUTSIDE = 3u;
const SKY_SHINING = 4u;

// The even sky's radiance below the horizon.
const EVEN_GROUND = 0.16;
const METERING_THREADS = 32u;
const METERING_STRIDE = 2u;
const KEY_BOUNCES = 3;
// With this, `lobe_weight` gives the faces of a cube their form factors from its middle.
const COSINE_EXPONENT = 2.3;
const SHARPEST_EXPONENT = 10.0;

// What `meter_daylight` finds.
struct Metered {
    // The light that comes in under the present sky, over that under the even sky.
    sky_gain: vec3f,
    // The light that each face of the box gives back of the even sky and of the key light, times its solid angle.
    even_bounced: array<vec3f, 6>,
    key_bounced: array<vec3f, 6>,
}

@group(0) @binding(0) var layers: texture_2d_array<f32>;
@group(0) @binding(1) var<uniform> gains: Mix;
@group(0) @binding(3) var<storage, read_write> metered: Metered;

fn layer_at(texel: vec3u, layer: u32) -> vec3f {
    return textureLoad(layers, texel.xy, 6u * layer + texel.z, 0).rgb;
}

// The even sky's light in a texel, by its way there.
struct Daylight {
    direct: vec3f,
    // Off surfaces outside the box.
    outside: vec3f,
    inside: vec3f,
}

fn daylight_at(texel: vec3u) -> Daylight {
    let direct = max(layer_at(texel, SKY_SEEN) - layer_at(texel, UNBOUNCED), vec3f(0.0));
    let outside = max(layer_at(texel, SKY_OUTSIDE) - layer_at(texel, SKY_SEEN), vec3f(0.0));
    let inside = max(layer_at(texel, SKY_SHINING) - layer_at(texel, STEADY) - direct - outside, vec3f(0.0));
    return Daylight(direct, outside, inside);
}

// What comes in from a direction under the present sky.
fn incoming_light(daylight: Daylight, direction: vec3f) -> vec3f {
    let faces = vec3u(0u, 2u, 4u) + vec3u(direction < vec3f(0.0));
    let by_axis = mat3x3f(gains.direct_gains[faces.x].rgb, gains.direct_gains[faces.y].rgb, gains.direct_gains[faces.z].rgb);
    return by_axis * (direction * direction) * daylight.direct + gains.bounce_gain * daylight.outside;
}

// The faces of the box are numbered as those of a cube map are.
fn face_normal(face: u32) -> vec3f {
    return select(vec3f(0.0), vec3f(1.0 - 2.0 * f32(face & 1u)), vec3u(0u, 1u, 2u) == vec3u(face / 2u));
}

struct Exit {
    face: u32,
    distance: f32,
}

// Where a ray leaves the box.
fn exit_of(start: vec3f, heading: vec3f) -> Exit {
    let distances = max(gains.half_size.xyz - sign(heading) * start, vec3f(1e-4)) / max(abs(heading), vec3f(1e-9));
    let axis = select(select(2u, 1u, distances.y < distances.z), 0u, distances.x < min(distances.y, distances.z));
    return Exit(2u * axis + u32(heading[axis] < 0.0), distances[axis]);
}

// How much a face counts, for each unit of its solid angle, in a lobe around a direction.
fn lobe_weight(face: u32, heading: vec3f, exponent: f32) -> f32 {
    return pow(max(0.5 + 0.5 * dot(face_normal(face), heading), 1e-3), exponent);
}

// Sums over the texels that show one face of the box, each times its solid angle.
struct FaceSums {
    // Under the even sky: the light that comes in, with the solid angle in w, and that which has bounced inside.
    incoming: vec4f,
    inside: vec3f,
    // The flux of key light that falls on it from all openings.
    key_flux: vec3f,
}

struct Sums {
    faces: array<FaceSums, 6>,
    // What comes in under the present sky.
    present: vec3f,
}

var<workgroup> partial_sums: array<Sums, METERING_THREADS>;

// Adds one texel, which stands for a square of `METERING_STRIDE`.
fn meter_texel(thread: u32, texel: vec3u, side: u32) {
    let point = cube_point(texel.z, (vec2f(texel.xy) + 0.5) / f32(side));
    let direction = normalize(point);
    let width = 2.0 * f32(METERING_STRIDE) / f32(side);
    let solid_angle = width * width * pow(dot(point, point), -1.5);
    let daylight = daylight_at(texel);
    let heading = gains.box_from_world * direction;
    let seen = exit_of(gains.eye.xyz, heading);
    partial_sums[thread].present += solid_angle * incoming_light(daylight, direction);
    partial_sums[thread].faces[seen.face].incoming += solid_angle * vec4f(daylight.direct + daylight.outside, 1.0);
    partial_sums[thread].faces[seen.face].inside += solid_angle * daylight.inside;

    // Below the horizon an opening shows the ground. Above it, what stands outside hides the sun too.
    let openness = saturate(select((daylight.direct + daylight.outside) / EVEN_GROUND, daylight.direct, direction.y > 0.0));
    let normal = face_normal(seen.face);
    let area = solid_angle * seen.distance * seen.distance / dot(heading, normal);
    let lit = exit_of(gains.eye.xyz + seen.distance * heading, -gains.key_direction.xyz);
    partial_sums[thread].faces[lit.face].key_flux += area * openness * max(dot(normal, gains.key_direction.xyz), 0.0);
}

// The irradiance on a face from the light of all faces, each given times its solid angle.
fn irradiance_from(lights: array<vec3f, 6>, face: u32) -> vec3f {
    var sum = vec4f(0.0);
    for (var other = 0u; other < 6u; other++) {
        sum += lobe_weight(other, -face_normal(face), COSINE_EXPONENT) * vec4f(lights[other], partial_sums[0].faces[other].incoming.w);
    }
    return sum.rgb / sum.w;
}

// Radiosity between the six faces. A face's albedo is what it gives back of the even sky's light.
fn bounce_key_light() {
    var even: array<vec3f, 6>;
    for (var face = 0u; face < 6u; face++) {
        even[face] = partial_sums[0].faces[face].incoming.rgb + partial_sums[0].faces[face].inside;
    }
    let size = 2.0 * gains.half_size.xyz;
    let areas = max(size.yzx * size.zxy, vec3f(1e-9));
    var bounced = array<vec3f, 6>();
    for (var bounce = 0; bounce < KEY_BOUNCES; bounce++) {
        let before = bounced;
        for (var face = 0u; face < 6u; face++) {
            let sums = partial_sums[0].faces[face];
            let albedo_times_angle = min(sums.inside / max(irradiance_from(even, face), vec3f(1e-9)), vec3f(sums.incoming.w));
            let direct = gains.key_color.rgb * sums.key_flux / areas[face / 2u];
            bounced[face] = albedo_times_angle * (direct + irradiance_from(before, face));
        }
    }
    metered.key_bounced = bounced;
}

// Finds what the present sky and its key light make of the daylight that has bounced within the box.
@compute @workgroup_size(METERING_THREADS)
fn meter_daylight(@builtin(local_invocation_index) thread: u32) {
    let side = textureDimensions(layers).x;
    let count = side / METERING_STRIDE;
    for (var index = thread; index < 6u * count * count; index += METERING_THREADS) {
        meter_texel(thread, vec3u(METERING_STRIDE * (vec2u(index, index / count) % count), index / (count * count)), side);
    }
    workgroupBarrier();
    if thread != 0u {
        return;
    }
    var present = vec3f(0.0);
    var even = vec3f(0.0);
    for (var other = 0u; other < METERING_THREADS; other++) {
        present += partial_sums[other].present;
    }
    for (var face = 0u; face < 6u; face++) {
        var total = FaceSums();
        for (var other = 0u; other < METERING_THREADS; other++) {
            let part = partial_sums[other].faces[face];
            total = FaceSums(total.incoming + part.incoming, total.inside + part.inside, total.key_flux + part.key_flux);
        }
        partial_sums[0].faces[face] = total;
        metered.even_bounced[face] = total.inside;
        even += total.incoming.rgb;
    }
    metered.sky_gain = present / max(even, vec3f(1e-9));
    bounce_key_light();
}

// What multiplies the even sky's bounces in a texel. Its lobe, which is narrower in the finer levels, may meet several faces.
fn inside_gain(direction: vec3f) -> vec3f {
    let heading = gains.box_from_world * direction;
    let exponent = clamp(COSINE_EXPONENT * f32(textureDimensions(destination).x) / f32(LAMBERT_SIDE), COSINE_EXPONENT, SHARPEST_EXPONENT);
    var key = vec3f(0.0);
    var even = vec3f(0.0);
    for (var face = 0u; face < 6u; face++) {
        let weight = lobe_weight(face, heading, exponent);
        key += weight * metered.key_bounced[face];
        even += weight * metered.even_bounced[face];
    }
    return metered.sky_gain + key / max(even, vec3f(1e-12));
}

@compute @workgroup_size(8, 8)
fn mix_layers(@builtin(global_invocation_id) texel: vec3u) {
    let direction = direction_of(texel, vec2f(0.5));
    let lamps = mix(layer_at(texel, gains.lamps.x), layer_at(texel, gains.lamps.y), gains.photometric_gain);
    let daylight = daylight_at(texel);
    store(texel, min(lamps + incoming_light(daylight, direction) + inside_gain(direction) * daylight.inside, vec3f(6e4)));
}
