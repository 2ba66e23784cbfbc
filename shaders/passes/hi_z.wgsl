// Hi-Z occlusion culling. Three dispatches build a pyramid of the farthest depths, and one tests instances against it.
// Depths are negated where needed, so that greater is nearer.

struct Parameters {
    clip_from_world: mat4x4f,
    // The target's width and height in pixels.
    size: vec2u,
    // The draws to test.
    first_draw: u32,
    draw_count: u32,
    // Where the boxes of their submeshes start in `rows`: a lowest and a highest corner for each draw.
    first_box: u32,
    depth_sign: f32,
}

struct Instance {
    world: mat3x4f,
    numbers: vec4u,
}

struct Draw {
    index_count: u32,
    instance_count: u32,
    first_index: u32,
    base_vertex: u32,
    first_instance: u32,
}

@group(0) @binding(0) var<uniform> parameters: Parameters;
@group(0) @binding(1) var depths: DEPTH_TEXTURE;
@group(0) @binding(2) var<storage, read_write> instances: array<Instance>;
@group(0) @binding(3) var<storage, read_write> draws: array<Draw>;
@group(0) @binding(4) var<storage, read_write> pyramid: array<f32>;
@group(0) @binding(5) var<storage> rows: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> counters: Counters;

// A cell is 4, 16 or 64 pixels a side.
fn level_size(level: u32) -> vec2u {
    return ((parameters.size - 1u) >> vec2u(2u + 2u * level)) + 1u;
}

fn cell_index(level: u32, cell: vec2u) -> u32 {
    let before = select(0u, level_size(0u).x * level_size(0u).y, level > 0u) + select(0u, level_size(1u).x * level_size(1u).y, level > 1u);
    return before + cell.y * level_size(level).x + cell.x;
}

fn depth(x: u32, y: u32, sample: u32) -> f32 {
    return -parameters.depth_sign * textureLoad(depths, min(vec2u(x, y), parameters.size - 1u), i32(sample)).r;
}

fn depth_row(x: u32, y: u32, sample: u32) -> vec4f {
    return vec4f(depth(x, y, sample), depth(x + 1u, y, sample), depth(x + 2u, y, sample), depth(x + 3u, y, sample));
}

@compute @workgroup_size(8, 8)
fn build_level_0(@builtin(global_invocation_id) id: vec3u) {
    let at = 4u * id.xy;
    var farthest = vec4f(1.0);
    for (var sample = 0u; sample < SAMPLE_COUNT; sample++) {
        let upper = min(depth_row(at.x, at.y, sample), depth_row(at.x, at.y + 1u, sample));
        farthest = min(min(farthest, upper), min(depth_row(at.x, at.y + 2u, sample), depth_row(at.x, at.y + 3u, sample)));
    }
    if all(id.xy < level_size(0u)) {
        pyramid[cell_index(0u, id.xy)] = min(min(farthest.x, farthest.y), min(farthest.z, farthest.w));
    }
}

fn reduce(level: u32, cell: vec2u) {
    var farthest = 1.0;
    for (var at = 0u; at < 16u; at++) {
        farthest = min(farthest, pyramid[cell_index(level - 1u, min(4u * cell + vec2u(at % 4u, at / 4u), level_size(level - 1u) - 1u))]);
    }
    if all(cell < level_size(level)) {
        pyramid[cell_index(level, cell)] = farthest;
    }
}

@compute @workgroup_size(8, 8)
fn build_level_1(@builtin(global_invocation_id) id: vec3u) {
    reduce(1u, id.xy);
}

@compute @workgroup_size(8, 8)
fn build_level_2(@builtin(global_invocation_id) id: vec3u) {
    reduce(2u, id.xy);
}

// A box that is inside out is never hidden.
fn is_hidden(world: mat3x4f, box: mat2x4f) -> bool {
    var low = vec3f(1e30);
    var high = vec3f(-1e30);
    for (var corner = 0u; corner < 8u; corner++) {
        let point = select(box[0], box[1], (vec4u(corner) & vec4u(1u, 2u, 4u, 0u)) != vec4u(0u));
        let clip = parameters.clip_from_world * vec4f(point * world, 1.0);
        if clip.w <= 0.0 || box[0].x > box[1].x {
            return false;
        }
        let at = vec3f((vec2f(clip.x, -clip.y) / clip.w + 1.0) / 2.0 * vec2f(parameters.size), -parameters.depth_sign * clip.z / clip.w);
        low = min(low, at);
        high = max(high, at);
    }
    // The margins allow for rounding, and for the width of lines.
    let nearest = high.z + 1e-4 * abs(high.z);
    let first = vec2u(clamp(low.xy - 1.0, vec2f(0.0), vec2f(parameters.size - 1u)));
    let last = vec2u(clamp(high.xy + 1.0, vec2f(0.0), vec2f(parameters.size - 1u)));
    let span = max(last.x - first.x, last.y - first.y);
    let level = u32(span > 48u) + u32(span > 192u);
    let start = first >> vec2u(2u + 2u * level);
    let count = (last >> vec2u(2u + 2u * level)) - start + 1u;
    let base = cell_index(level, start);
    let stride = level_size(level).x;
    var cell = vec2u(0u);
    while cell.y < count.y && pyramid[base + cell.y * stride + cell.x] > nearest {
        cell = select(vec2u(0u, cell.y + 1u), vec2u(cell.x + 1u, cell.y), cell.x + 1u < count.x);
    }
    return cell.y == count.y;
}

// Moves a draw's instances that may show to its start, in their order.
@compute @workgroup_size(64)
fn cull_instances(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= parameters.draw_count {
        return;
    }
    let draw = draws[parameters.first_draw + id.x];
    let box = mat2x4f(rows[parameters.first_box + 2u * id.x], rows[parameters.first_box + 2u * id.x + 1u]);
    var kept = 0u;
    for (var at = 0u; at < draw.instance_count; at++) {
        let instance = instances[draw.first_instance + at];
        if !is_hidden(instance.world, box) {
            instances[draw.first_instance + kept] = instance;
            kept++;
        }
    }
    if kept < draw.instance_count {
        draws[parameters.first_draw + id.x].instance_count = kept;
        atomicAdd(&counters.hidden_triangles, (draw.instance_count - kept) * (draw.index_count / 3u));
    }
}
