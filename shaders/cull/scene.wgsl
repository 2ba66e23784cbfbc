// The resident scene's tables, and what the kernels that cull it for one view share. `cull/compute.rs` has the method.

struct InstanceRecord {
    // A row in each column. The translation is what `metres` leaves of it.
    world: mat3x4f,
    metres: vec3i,
    node: u32,
    first_row: u32,
    bucket: u32,
    // Rises with `node` among the instances of its bucket.
    slot: u32,
    // The high half is that of an f32: the most by which the transform lengthens anything. Below it is IS_MOVING.
    scale_and_max_lod: u32,
}

const IS_MOVING = 0x8000u;

const CLUSTER_SIZE = 32u;

// The box around consecutive instances.
struct ClusterRecord {
    metres: vec3i,
    // A bit for each instance that is resident and visible.
    members: u32,
    fraction: vec3f,
    // The sum of the members' triangles, and the fewest of any, at their coarsest LODs.
    triangles: u32,
    half: vec3f,
    least_triangles: u32,
}

// The instances of one submesh with one material.
struct BucketRecord {
    // The submesh's box.
    centre: vec3f,
    // Where its LODs start in `lods`, with the full detail.
    first_lod: u32,
    half: vec3f,
    multi_draw: u32,
}

// One LOD of one bucket, which becomes a draw if an instance has it.
struct LodRecord {
    base_vertex: u32,
    first_index: u32,
    index_count: u32,
    error: f32,
    textured_error: f32,
    // Its visibility bits, one for each slot.
    first_bit: u32,
    bit_count: u32,
    multi_draw: u32,
    // Where that multi-draw's draws start.
    first_draw: u32,
}

// The `LodSelector` of `cull/lod.rs`.
struct LodSelector {
    eye: vec3f,
    tolerance: f32,
    forward: vec3f,
    corner_cosine: f32,
}

// The flags of a multi-draw in one view.
const DRAWS_STATIC = 1u;
const IS_TEXTURED = 2u;
const HIDDEN_BY_WALLS = 4u;
const HIDDEN_BY_HI_Z = 8u;
const NEEDS_A_SAMPLE = 16u;
const DRAWS_MOVING = 32u;

struct Parameters {
    clip_from_world: mat4x4f,
    frustum: array<vec4f, 6>,
    // For a shadow map: the camera's frustum. `ShadowLod` in `cull/lod.rs` explains these.
    receiver_frustum: array<vec4f, 6>,
    camera_lod: LodSelector,
    light_lod: LodSelector,
    // From the middle of a pixel, for the first `sample_count`.
    sample_offsets: array<vec2f, 8>,
    origin_metres: vec3i,
    // Negative unless this is a shadow map's view.
    receiver_distance: f32,
    origin_fraction: vec3f,
    depth_sign: f32,
    // The target's width and height in pixels.
    size: vec2u,
    // The flags that all drawn multi-draws have, and so whole clusters.
    common_flags: u32,
    // The area of the camera's window, or 0 if coverage is not counted.
    window_area: f32,
    // If the first is not 0, only occluders are kept: what covers so much of the picture for each triangle, or in all.
    occluder_coverage_per_triangle: f32,
    occluder_coverage: f32,
    sample_count: u32,
    cluster_count: u32,
    draw_count: u32,
    multi_draw_count: u32,
    // The visibility bits of the draws follow those of the instances.
    first_draw_bit: u32,
    block_count: u32,
    // Where the parts of `scratch` start, after the visibility bits.
    visible_cluster_count: u32,
    word_ranks: u32,
    block_ranks: u32,
    visible_clusters: u32,
    instance_bits: u32,
    // The flags of each multi-draw, and then the depths of the walls' tiles.
    view_data: array<u32>,
}

// These are no uniforms, since a driver may compile a shader anew for each value of a uniform that it branches on.
@group(0) @binding(0) var<storage> parameters: Parameters;
@group(0) @binding(1) var<storage> pyramid: array<f32>;
@group(0) @binding(2) var<storage, read_write> scratch: array<atomic<u32>>;
@group(0) @binding(3) var<storage, read_write> counters: Counters;
// Group 1 differs between the kernels.
@group(1) @binding(0) var<storage> records: array<InstanceRecord>;
@group(1) @binding(1) var<storage> lods: array<LodRecord>;

// The bit of an instance that is not drawn.
const CULLED = 0xffffffffu;
// The threads of a workgroup that has one for each member of some visible clusters.
const MEMBER_THREADS = 128u;

fn from_origin(metres: vec3i, fraction: vec3f) -> vec3f {
    return vec3f(metres - parameters.origin_metres) + (fraction - parameters.origin_fraction);
}

// Returns an instance's transform as shaders get it.
fn world_from_mesh(rows: mat3x4f, metres: vec3i) -> mat3x4f {
    let translation = from_origin(metres, vec3f(rows[0].w, rows[1].w, rows[2].w));
    return mat3x4f(vec4f(rows[0].xyz, translation.x), vec4f(rows[1].xyz, translation.y), vec4f(rows[2].xyz, translation.z));
}

// Returns the index in `records` that a thread works on, or CULLED if it has no instance.
fn member_of_visible_cluster(thread: u32) -> u32 {
    if thread / CLUSTER_SIZE >= atomicLoad(&scratch[parameters.visible_cluster_count]) {
        return CULLED;
    }
    let entry = parameters.visible_clusters + 2u * (thread / CLUSTER_SIZE);
    let member = thread % CLUSTER_SIZE;
    let is_member = (atomicLoad(&scratch[entry + 1u]) >> member & 1u) != 0u;
    return select(CULLED, atomicLoad(&scratch[entry]) * CLUSTER_SIZE + member, is_member);
}
