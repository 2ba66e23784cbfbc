// Stream compaction by a prefix sum of the visibility bits. A bit's rank, the number of set bits before it, is the place
// of its instance or its draw in the output, so the order never depends on which thread came first.

struct Instance {
    world: mat3x4f,
    numbers: vec4u,
}

@group(1) @binding(2) var<storage, read_write> instances: array<Instance>;
// The number of draws of each multi-draw, and then the draws, of five words each.
@group(1) @binding(3) var<storage, read_write> draws: array<atomic<u32>>;

const BLOCK_WORDS = 32u;
const SCAN_THREADS = 128u;

// Ranks each word within its block, and counts the block's bits.
@compute @workgroup_size(64)
fn rank_words(@builtin(global_invocation_id) id: vec3u) {
    if id.x >= parameters.block_count {
        return;
    }
    var sum = 0u;
    for (var word = id.x * BLOCK_WORDS; word < (id.x + 1u) * BLOCK_WORDS; word++) {
        atomicStore(&scratch[parameters.word_ranks + word], sum);
        sum += countOneBits(atomicLoad(&scratch[word]));
    }
    atomicStore(&scratch[parameters.block_ranks + id.x], sum);
}

var<workgroup> thread_sums: array<u32, SCAN_THREADS>;

// Turns the blocks' counts into their ranks, in one workgroup.
@compute @workgroup_size(SCAN_THREADS)
fn rank_blocks(@builtin(local_invocation_index) thread: u32) {
    let share = (parameters.block_count + SCAN_THREADS - 1u) / SCAN_THREADS;
    let start = parameters.block_ranks + thread * share;
    let end = min(start + share, parameters.block_ranks + parameters.block_count);
    var sum = 0u;
    for (var at = start; at < end; at++) {
        sum += atomicLoad(&scratch[at]);
    }
    thread_sums[thread] = sum;
    workgroupBarrier();
    sum = 0u;
    for (var earlier = 0u; earlier < thread; earlier++) {
        sum += thread_sums[earlier];
    }
    for (var at = start; at < end; at++) {
        let count = atomicLoad(&scratch[at]);
        atomicStore(&scratch[at], sum);
        sum += count;
    }
}

fn rank(bit: u32) -> u32 {
    let word = bit / 32u;
    let in_word = countOneBits(atomicLoad(&scratch[word]) & ((1u << bit % 32u) - 1u));
    return atomicLoad(&scratch[parameters.block_ranks + word / BLOCK_WORDS]) + atomicLoad(&scratch[parameters.word_ranks + word]) + in_word;
}

// Writes the draws that have instances to the start of their multi-draw's range.
@compute @workgroup_size(256)
fn write_draws(@builtin(global_invocation_id) id: vec3u) {
    let bit = parameters.first_draw_bit + id.x;
    if id.x >= parameters.draw_count || (atomicLoad(&scratch[bit / 32u]) >> bit % 32u & 1u) == 0u {
        return;
    }
    let lod = lods[id.x];
    let first_instance = rank(lod.first_bit);
    let instance_count = rank(lod.first_bit + lod.bit_count) - first_instance;
    let place = rank(bit) - rank(parameters.first_draw_bit + lod.first_draw);
    atomicMax(&draws[lod.multi_draw], place + 1u);
    let at = parameters.multi_draw_count + 5u * (lod.first_draw + place);
    atomicStore(&draws[at], lod.index_count);
    atomicStore(&draws[at + 1u], instance_count);
    atomicStore(&draws[at + 2u], lod.first_index);
    atomicStore(&draws[at + 3u], lod.base_vertex);
    atomicStore(&draws[at + 4u], first_instance);

    let triangles = instance_count * (lod.index_count / 3u);
    if parameters.occluder_coverage_per_triangle == 0.0 {
        atomicAdd(&counters.triangles, triangles);
    } else {
        atomicAdd(&counters.prepass_triangles, triangles);
    }
}

// Writes the instances that are drawn, relative to the origin.
@compute @workgroup_size(MEMBER_THREADS)
fn write_instances(@builtin(global_invocation_id) id: vec3u) {
    let index = member_of_visible_cluster(id.x);
    if index == CULLED {
        return;
    }
    let bit = atomicLoad(&scratch[parameters.instance_bits + id.x]);
    if bit != CULLED {
        let record = records[index];
        instances[rank(bit)] = Instance(world_from_mesh(record.world, record.metres), vec4u(record.first_row, record.node, 0u, 0u));
    }
}
