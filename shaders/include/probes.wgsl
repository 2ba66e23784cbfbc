// Irradiance probes: baked light for surfaces that have no light map, and the light that passes between a baked scene and
// what is around it. Each baked scene has a grid of ambient cubes. The ray tracer has the same formulas.

// A grid's part of `rows`: three rows of the transform into it; the number of its probes along each axis; the first
// column and row in `baked_probes` of its light, and of its sky visibility; and the ambient light that its bake lacks.
const GRID_ROWS = 6u;
// How far a scene's box reaches past its first and last inner probes, in steps.
const PROBE_INSET = 0.3;
// By this, one probe indoors outweighs those outdoors with which it is blended.
const INDOORS_GAIN = 8.0;
// Marks the headlight, which no baked surface needs.
const EVERY_BAKE = -1.0;

var<private> has_light_map: bool;
// The number of the inner scene whose light map the surface has, counted from 1, or 0.
var<private> baked_scene: u32;

// That number for a light-mapped instance. Each run's row has its first node, in halves of 16 bits, and its scene.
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

// Blends the probes of the block that starts at the column and row `first`.
fn grid_sample(grid: u32, first: vec2f, cell: vec3f, normal: vec3f) -> vec3f {
    let count = rows[grid + 3u].xyz;
    let size = vec3f(textureDimensions(baked_probes));
    let at = vec3f(first, 0.0) + clamp(cell, vec3f(0.0), count - 1.0) + 0.5;
    let uv = at.xy / size.xy;
    let layers = (at.z + count.z * (vec3f(0.0, 2.0, 4.0) + vec3f(normal < vec3f(0.0)))) / size.z;
    let x = textureSampleLevel(baked_probes, baked_sampler, vec3f(uv, layers.x), 0.0).rgb;
    let y = textureSampleLevel(baked_probes, baked_sampler, vec3f(uv, layers.y), 0.0).rgb;
    let z = textureSampleLevel(baked_probes, baked_sampler, vec3f(uv, layers.z), 0.0).rgb;
    return mat3x3f(x, y, z) * (normal * normal);
}

// The light a little way before a surface. The outer layer holds that far outside: ambient light and baked suns. It
// takes over within one step below the scene's floor, where the grid has no such layer.
fn grid_light(grid: u32, position: vec3f, world_normal: vec3f) -> vec3f {
    let normal = grid_normal(grid, world_normal);
    let cell = grid_cell(grid, position) + 0.3 * normal;
    let above_floor = saturate(cell.y + 1.3);
    var light = above_floor * grid_sample(grid, rows[grid + 4u].xy, cell, normal);
    if above_floor < 1.0 {
        light += (1.0 - above_floor) * grid_sample(grid, rows[grid + 4u].xy, vec3f(0.0), normal);
    }
    return light;
}

// The light of the opened scene's bake.
fn probes_light(position: vec3f, normal: vec3f) -> vec3f {
    if frame.opened_grid == 0u {
        return vec3f(0.0);
    }
    return grid_light(frame.opened_grid, position, normal);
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
    return probes_light(position, normal);
#else
    return rows[grid + 5u].rgb;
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
