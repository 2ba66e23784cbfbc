// Irradiance probes: baked light for surfaces that have no light map, and the light that passes between a baked scene and
// what is around it. Each baked scene has a grid of ambient cubes. The ray tracer has the same formulas.

#include "builtin:shaders/include/ibl.wgsl"

// A grid's part of `rows`: three rows of the transform into it; the number of its probes along each axis, and 1 if it knows
// its walls; the first column and row in `baked_probes` of its light, and of its sky visibility; and the ambient light that
// its bake lacks, and 1 if it lacks an environment's too.
const GRID_ROWS = 6u;
// How far a scene's box reaches past its first and last inner probes, in steps.
const PROBE_INSET = 0.3;
// How far before a surface the probes are read, in steps. A grid that does not know its walls must keep clear of the probes
// behind the surface.
const LIFT = 0.03;
const LIFT_WITHOUT_WALLS = 0.3;
// By this, one probe indoors outweighs those outdoors with which it is blended.
const INDOORS_GAIN = 8.0;
// What is left of a hidden probe's weight, so that a point which sees no probe blends them all.
const LEAST_VISIBILITY = 1e-9;
// Marks the headlight, which no baked surface needs.
const EVERY_BAKE = -1.0;

var<private> has_light_map: bool;
// The number of the inner scene whose light map the surface has, counted from 1, or 0.
var<private> baked_scene: u32;

// What multiplies the direct light of the even sky on the surface that is being lit.
var<private> direct_sky_gain: vec3f;

// Must come before a bake is read for a surface.
fn turn_to_sky(normal: vec3f) {
#ifdef HAS_SKY
    direct_sky_gain = environment_light(normal, IRRADIANCE_LEVEL) / even_sky(normal, IRRADIANCE_LEVEL);
#endif
}

// The layers of the atlases that give light. After the first come the `SkyLayers` of `formats/src/bake.rs`.
fn baked_layer_count() -> u32 {
#ifdef HAS_SKY
    return frame.relighting.baked_layers;
#else
    return 1u;
#endif
}

// What multiplies a layer after the first.
fn baked_layer_gain(layer: u32) -> vec3f {
    let later = select(frame.relighting.bounce_gain, vec3f(frame.relighting.photometric_gain), layer == 3u);
    return select(later, direct_sky_gain, layer == 1u);
}

// The light at a place in the first layer of `baked_probes`, with that of the other layers.
fn probes_sample(at: vec3f) -> vec3f {
    var light = textureSampleLevel(baked_probes, baked_sampler, at, 0.0).rgb;
    for (var layer = 1u; layer < baked_layer_count(); layer++) {
        let below = vec3f(0.0, f32(layer) / f32(baked_layer_count()), 0.0);
        light += baked_layer_gain(layer) * textureSampleLevel(baked_probes, baked_sampler, at + below, 0.0).rgb;
    }
    return light;
}

// `baked_scene` for a light-mapped instance. Each run's row has its first node, in halves of 16 bits, and its scene.
fn baked_scene_of(node: u32) -> u32 {
    var low = frame.light_map_runs.x;
    var high = frame.light_map_runs.y;
    while low + 1u < high {
        let middle = (low + high) / 2u;
        if ((u32(rows[middle].x) << 16u) | u32(rows[middle].y)) <= node {
            low = middle;
        } else {
            high = middle;
        }
    }
    return select(0u, u32(rows[low].z), low < high);
}

fn grid_of(scene: u32) -> u32 {
    return frame.probe_rows.x + (scene - 1u) * GRID_ROWS;
}

// Takes a direction into a grid's space, with no change of length.
fn grid_normal(grid: u32, normal: vec3f) -> vec3f {
    return normalize(normal * mat3x3f(normalize(rows[grid].xyz), normalize(rows[grid + 1u].xyz), normalize(rows[grid + 2u].xyz)));
}

// The place in a grid, counted in probes.
fn grid_cell(grid: u32, position: vec3f) -> vec3f {
    return vec4f(position, 1.0) * mat3x4f(rows[grid], rows[grid + 1u], rows[grid + 2u]);
}

// Which of a block's six layers hold the faces along x, y and z.
fn face_layers(is_negative: vec3<bool>) -> vec3f {
    return vec3f(0.0, 2.0, 4.0) + vec3f(is_negative);
}

// Blends the probes of the block that starts at the column and row `first`. Each column of the result is the face along an axis.
fn grid_faces(grid: u32, first: vec2f, cell: vec3f, is_negative: vec3<bool>) -> mat3x3f {
    let count = rows[grid + 3u].xyz;
    let size = vec3f(textureDimensions(baked_probes));
    let at = vec3f(first, 0.0) + clamp(cell, vec3f(0.0), count - 1.0) + 0.5;
    let uv = at.xy / size.xy;
    let layers = (at.z + count.z * face_layers(is_negative)) / size.z;
    return mat3x3f(probes_sample(vec3f(uv, layers.x)), probes_sample(vec3f(uv, layers.y)), probes_sample(vec3f(uv, layers.z)));
}

fn grid_sample(grid: u32, first: vec2f, cell: vec3f, normal: vec3f) -> vec3f {
    return grid_faces(grid, first, cell, normal < vec3f(0.0)) * (normal * normal);
}

// A stored plane's normal, and its offset from the cell's centre. `formats/src/bake/cells.rs` explains cells and planes.
fn cell_plane(texel: vec3f) -> vec4f {
    let numbers = texel / 255.0 - 1.0;
    let z = 1.0 - abs(numbers.x) - abs(numbers.y);
    return vec4f(numbers.xy + sign(numbers.xy) * min(z, 0.0), z, 0.6 * numbers.z);
}

// 1 if a point of a cell is above one of its planes, else 0.
fn side_of_plane(texel: vec3f, from_centre: vec3f) -> u32 {
    let plane = cell_plane(texel);
    return u32(dot(plane.xyz, from_centre) > plane.w);
}

fn corner_offset(corner: u32) -> vec3u {
    return (vec3u(corner) >> vec3u(0u, 1u, 2u)) & vec3u(1u);
}

// A corner's weight in linear interpolation. It is never zero, since the other corners may be out of sight.
fn corner_weight(corner: vec3u, from_centre: vec3f) -> f32 {
    let weights = 0.5 + (2.0 * vec3f(corner) - 1.0) * clamp(from_centre, vec3f(-0.499), vec3f(0.499));
    return weights.x * weights.y * weights.z;
}

// A texel of one of the six layers of the block that starts at `first`.
fn probe_texel(first: vec3i, count: vec3i, layer: i32) -> vec3f {
    return textureLoad(baked_probes, first + vec3i(0, 0, layer * count.z), 0).rgb;
}

// Likewise for a probe's face, with the light of all the atlas's layers.
fn probe_face(first: vec3i, count: vec3i, face: i32) -> vec3f {
    var light = probe_texel(first, count, face);
    for (var layer = 1u; layer < baked_layer_count(); layer++) {
        let below = vec3i(0, i32(layer * textureDimensions(baked_probes).y / baked_layer_count()), 0);
        light += baked_layer_gain(layer) * probe_texel(first + below, count, face);
    }
    return light;
}

// Blends two neighbouring bits of a row of an occluder's mask.
fn mask_row_at(occluder: vec3i, count: vec3i, row: u32, column: u32, fraction: f32) -> f32 {
    let bits = u32(probe_texel(occluder, count, 2 + i32(row / 3u))[row % 3u]) >> column;
    return mix(f32(bits & 1u), f32((bits >> 1u) & 1u), fraction);
}

// How open an occluder is where the line from a point of its cell to a corner crosses it. Its layers hold its plane; the corners
// above it, and its axis; and the nine rows of its mask.
fn visibility_past(occluder: vec3i, count: vec3i, from_centre: vec3f, corner: u32) -> f32 {
    let plane = cell_plane(probe_texel(occluder, count, 0));
    let numbers = vec3u(probe_texel(occluder, count, 1));
    let probe = vec3f(corner_offset(corner)) - 0.5;
    let heights = vec2f(dot(plane.xyz, from_centre), dot(plane.xyz, probe)) - plane.w;
    if u32(heights.x > 0.0) == ((numbers.x >> corner) & 1u) {
        return 1.0;
    }
    let crossing = mix(from_centre, probe, abs(heights.x) / (abs(heights.x) + abs(heights.y) + 1e-6)) + 0.5;
    let place = 8.0 * vec2f(crossing[(numbers.y + 1u) % 3u], crossing[(numbers.y + 2u) % 3u]);
    let low = min(vec2u(place), vec2u(7u));
    let fraction = place - vec2f(low);
    let below = mask_row_at(occluder, count, low.y, low.x, fraction.x);
    let above = mask_row_at(occluder, count, low.y + 1u, low.x, fraction.x);
    return saturate(2.0 * mix(below, above, fraction.y) - 1.0);
}

// Blends the light of the probes that a point sees. To the right of a grid's light is a block of its cells. Their first three
// layers hold nine numbers: 0 unless the cell is divided, else 1 plus the count of its occluders; and its regions. The other
// three are its planes. Further right is a block for each of a cell's occluders.
fn visible_faces(grid: u32, cell: vec3f, is_negative: vec3<bool>) -> mat3x3f {
    let count = vec3i(rows[grid + 3u].xyz);
    let first = vec3i(vec2i(rows[grid + 4u].xy), 0);
    let inside = clamp(cell, vec3f(0.0), vec3f(count - 1));
    var low = min(vec3i(inside), count - 2);
    let walls = first + low + vec3i(count.x, 0, 0);
    let blocks = i32(rows[grid + 3u].w * probe_texel(walls, count, 0).r);
    if blocks == 0 {
        return grid_faces(grid, rows[grid + 4u].xy, cell, is_negative);
    }
    let from_centre = inside - vec3f(low) - 0.5;
    let number = 1u + side_of_plane(probe_texel(walls, count, 3), from_centre)
        + 2u * side_of_plane(probe_texel(walls, count, 4), from_centre)
        + 4u * side_of_plane(probe_texel(walls, count, 5), from_centre);
    var mask = u32(probe_texel(walls, count, i32(number / 3u))[number % 3u]);
    if mask >= 256u {
        low += vec3i((vec3u(mask) >> vec3u(0u, 2u, 4u)) & vec3u(3u)) - 1;
        mask = 1u;
    }
    let layers = vec3i(face_layers(is_negative));
    var sum = mat3x3f();
    var total = 0.0;
    for (; mask != 0u; mask &= mask - 1u) {
        let corner = corner_offset(firstTrailingBit(mask));
        let probe = first + clamp(low + vec3i(corner), vec3i(0), count - 1);
        var visibility = 1.0;
        for (var block = 1; block < blocks; block++) {
            visibility *= visibility_past(walls + vec3i(block * count.x, 0, 0), count, from_centre, firstTrailingBit(mask));
        }
        let weight = max(visibility, LEAST_VISIBILITY) * corner_weight(corner, from_centre);
        sum += weight * mat3x3f(probe_face(probe, count, layers.x), probe_face(probe, count, layers.y), probe_face(probe, count, layers.z));
        total += weight;
    }
    return sum * (1.0 / total);
}

// The light a little way before a surface. The outer layer holds that far outside: ambient light, the environment and baked
// suns. It takes over within one step below the scene's floor, where the grid has no such layer.
fn grid_light(grid: u32, position: vec3f, world_normal: vec3f) -> vec3f {
    let normal = grid_normal(grid, world_normal);
    turn_to_sky(world_normal);
    let cell = grid_cell(grid, position) + select(LIFT_WITHOUT_WALLS, LIFT, rows[grid + 3u].w != 0.0) * normal;
    let above_floor = saturate(cell.y + 1.3);
    var light = above_floor * (visible_faces(grid, cell, normal < vec3f(0.0)) * (normal * normal));
    if above_floor < 1.0 {
        light += (1.0 - above_floor) * grid_sample(grid, rows[grid + 4u].xy, vec3f(0.0), normal);
    }
    return light;
}

// The irradiance of the ambient lights and the environment that a grid's bake lacks.
fn unbaked_light(grid: u32, normal: vec3f) -> vec3f {
    return rows[grid + 5u].rgb + rows[grid + 5u].w * environment_light(normal, IRRADIANCE_LEVEL);
}

// The light of the opened scene's bake, with the ambient light and the environment that it lacks.
fn probes_light(position: vec3f, normal: vec3f) -> vec3f {
    if frame.opened_grid == 0u {
        return vec3f(0.0);
    }
    return grid_light(frame.opened_grid, position, normal) + unbaked_light(frame.opened_grid, normal);
}

// The nearest place that is not in the outer layer.
fn inner_cell(grid: u32, cell: vec3f) -> vec3f {
    return clamp(cell, vec3f(1.0, 0.0, 1.0), rows[grid + 3u].xyz - 2.0);
}

// The share of the outer ambient light that arrives at a place in a grid, and the weight of the probes indoors there.
fn sky_at(grid: u32, cell: vec3f, normal: vec3f) -> vec2f {
    // The outer layer counts only outside the scene's box.
    let inner = inner_cell(grid, cell);
    let outward = sign(cell - inner) * saturate((abs(cell - inner) - PROBE_INSET) / (1.0 - PROBE_INSET));
    let texel = grid_sample(grid, rows[grid + 4u].zw, inner + outward, normal);
    return vec2f(mix(texel.r, texel.b / max(texel.g, 1e-4), saturate(INDOORS_GAIN * texel.g)), texel.g);
}

// The share of the ambient light around an inner scene that reaches one of its own surfaces.
fn sky_visibility(grid: u32, position: vec3f, world_normal: vec3f) -> f32 {
    let normal = grid_normal(grid, world_normal);
    let cell = grid_cell(grid, position);
    // So far out, all eight probes are before the surface.
    let offset = normal * dot(abs(normal), vec3f(1.0));
    let far = sky_at(grid, cell + offset, normal);
    // That may be beyond the next wall. Half as far out, the probes behind an outer wall weigh at most a half.
    let near = sky_at(grid, cell + 0.5 * offset, normal);
    let underside = saturate(-20.0 * (cell.y + PROBE_INSET) - normal.y);
    return mix(mix(far.x, near.x, saturate(INDOORS_GAIN * (near.y - 0.55))), 1.0, underside);
}

// The inner scene, other than the surface's own, in whose rooms a point is.
struct Room {
    scene: u32,
    // From 0 to 1.
    indoors: f32,
}

fn room_at(position: vec3f) -> Room {
    var room = Room();
    // Vertices cannot read the probes, so a surface that is lit at its vertices keeps the live lights.
#ifndef _F14_Gouraud
    for (var scene = 1u; grid_of(scene) < frame.probe_rows.y; scene++) {
        let grid = grid_of(scene);
        let cell = grid_cell(grid, position);
        let inner = inner_cell(grid, cell);
        let beyond = abs(cell - inner);
        // The box leaves out its bottom, which is the ground that the scene stands on.
        let in_box = saturate(1.0 - 50.0 * (max(max(beyond.x, beyond.y), beyond.z) - PROBE_INSET))
            * saturate(200.0 * (cell.y + PROBE_INSET) - 0.5);
        if in_box > 0.0 && scene != baked_scene {
            // A wall may stand anywhere between a probe indoors and one outdoors, and the room must reach it.
            let blended = grid_sample(grid, rows[grid + 4u].zw, inner, vec3f(0.0, 1.0, 0.0)).g;
            let indoors = in_box * saturate(INDOORS_GAIN * blended);
            if indoors > 0.0 && indoors >= room.indoors {
                room = Room(scene, indoors);
            }
        }
    }
#endif
    return room;
}

// The share of a live light that is not already in a surface's baked light.
fn unbaked_share(light: Light, room: Room) -> f32 {
    let scene = light.attenuation.w;
    if baked_scene != 0u && (scene == f32(baked_scene) || scene == EVERY_BAKE) {
        return 0.0;
    }
    return 1.0 - room.indoors * f32(scene == f32(room.scene) || scene == EVERY_BAKE);
}

// The ambient light around an inner scene, without its own.
fn outer_ambient(grid: u32, position: vec3f, normal: vec3f) -> vec3f {
#ifdef HAS_BAKE
#ifdef HAS_SKY
    // The opened scene's probes have the sky, which a bake under one has of its own.
    return rows[grid + 5u].w * probes_light(position, normal);
#else
    return probes_light(position, normal);
#endif
#else
    return unbaked_light(grid, normal);
#endif
}

// Puts the light of the room that a surface is in, if any, in place of that `outdoors`.
fn with_room_light(outdoors: vec3f, position: vec3f, normal: vec3f) -> vec3f {
    let room = room_at(position);
    if room.scene == 0u {
        return outdoors;
    }
    let grid = grid_of(room.scene);
    let sky = sky_at(grid, grid_cell(grid, position), grid_normal(grid, normal)).x;
    let let_in = sky * outer_ambient(grid, position, normal);
    return mix(outdoors, grid_light(grid, position, normal) + let_in, room.indoors);
}

// What a surface with an inner scene's light map gets from around that scene.
fn light_from_outside(position: vec3f, normal: vec3f) -> vec3f {
    if baked_scene == 0u || all(normal == vec3f(0.0)) {
        return vec3f(0.0);
    }
    let grid = grid_of(baked_scene);
    return sky_visibility(grid, position, normal) * with_room_light(outer_ambient(grid, position, normal), position, normal);
}
