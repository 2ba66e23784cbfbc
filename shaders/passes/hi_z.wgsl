// Hi-Z occlusion culling. Three dispatches build the pyramid of `cull/hi_z_test.wgsl`, and one tests the queued instances.

struct Parameters {
    clip_from_world: mat4x4f,
    // The target's width and height in pixels.
    size: vec2u,
    // The draws to test.
    first_draw: u32,
    draw_count: u32,
    // Their first instance, and where the instances' boxes start in `rows`: a centre and the half sides for each.
    first_instance: u32,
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
@group(0) @binding(1) var depths: SAMPLED_TEXTURE;
@group(0) @binding(2) var<storage, read_write> instances: array<Instance>;
@group(0) @binding(3) var<storage, read_write> draws: array<Draw>;
@group(0) @binding(4) var<storage, read_write> pyramid: array<f32>;
@group(0) @binding(5) var<storage> rows: array<vec4f>;
@group(0) @binding(6) var<storage, read_write> counters: Counters;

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
    if all(id.xy == vec2u(0u)) {
        atomicAdd(&counters.hi_z_tests, 1u);
    }
}

// A box is in the mesh's space if its centre's w is 1, and else in the world's. One that is inside out is never hidden.
fn is_hidden(world: mat3x4f, centre: vec4f, half: vec3f) -> bool {
    var transform = IDENTITY;
    if centre.w == 1.0 {
        transform = world;
    }
    return half.x >= 0.0 && hi_z_hides(screen_bounds(clip_box(transform, centre.xyz, half)));
}

// Moves a draw's instances that may show to its start, in their order.
@compute @workgroup_size(64)
fn cull_queued_instances(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= parameters.draw_count {
        return;
    }
    let draw = draws[parameters.first_draw + id.x];
    var kept = 0u;
    for (var at = 0u; at < draw.instance_count; at++) {
        let instance = instances[draw.first_instance + at];
        let box = parameters.first_box + 2u * (draw.first_instance + at - parameters.first_instance);
        if !is_hidden(instance.world, rows[box], rows[box + 1u].xyz) {
            instances[draw.first_instance + kept] = instance;
            kept++;
        }
    }
    if kept < draw.instance_count {
        draws[parameters.first_draw + id.x].instance_count = kept;
        atomicAdd(&counters.hidden_triangles, (draw.instance_count - kept) * (draw.index_count / 3u));
    }
}
