// Frustum, small-primitive, portal and Hi-Z culling of clusters and then of their instances, and LOD selection. An instance
// that is to be drawn sets its visibility bit, and that of its draw.

struct Dispatch {
    x: atomic<u32>,
    y: u32,
    z: u32,
}

// For `cull_clusters`.
@group(1) @binding(0) var<storage> clusters: array<ClusterRecord>;
@group(1) @binding(1) var<storage, read_write> member_dispatch: Dispatch;
// For `cull_instances`.
@group(1) @binding(2) var<storage> buckets: array<BucketRecord>;

// A box along the world's axes.
struct Bounds {
    centre: vec3f,
    half: vec3f,
}

// Boxes grow by this share of their coordinates, which is more than those are rounded by.
const ROUNDING = 1e-6;
// `software_hi_z.rs` has the same numbers.
const WALL_TILES = 48u;
const WALL_MARGIN = 3.0;
// The most by which a rasteriser moves a vertex, in pixels: Vulkan asks for 4 bits of subpixel precision.
const SNAPPING = 1.0 / 16.0;

fn is_outside(plane: vec4f, bounds: Bounds) -> bool {
    return dot(plane.xyz, bounds.centre) + plane.w + dot(abs(plane.xyz), bounds.half) < 0.0;
}

fn in_frustum(planes: array<vec4f, 6>, bounds: Bounds) -> bool {
    let outside_x = is_outside(planes[0], bounds) | is_outside(planes[1], bounds);
    let outside_y = is_outside(planes[2], bounds) | is_outside(planes[3], bounds);
    return !(outside_x | outside_y | is_outside(planes[4], bounds) | is_outside(planes[5], bounds));
}

// Portal culling: tests a box against the depths of the walls that the portals have chosen.
fn walls_hide(bounds: ScreenBounds) -> bool {
    let tiles_per_pixel = f32(WALL_TILES) / vec2f(parameters.size);
    let last_tile = vec2f(f32(WALL_TILES - 1u));
    let first = vec2u(clamp((bounds.low - WALL_MARGIN) * tiles_per_pixel, vec2f(0.0), last_tile));
    let last = max(first, vec2u(clamp((bounds.high + WALL_MARGIN) * tiles_per_pixel, vec2f(0.0), last_tile)));
    var tile = first;
    while tile.y <= last.y && bitcast<f32>(parameters.view_data[parameters.multi_draw_count + tile.y * WALL_TILES + tile.x]) > bounds.nearest {
        tile = select(vec2u(first.x, tile.y + 1u), vec2u(tile.x + 1u, tile.y), tile.x < last.x);
    }
    return tile.y > last.y;
}

// Small-primitive culling (Wihlidal, "Optimizing the Graphics Pipeline with Compute", 2016), of whole boxes: one that
// lies between the samples makes no fragment. So what is drawn of far parts follows the pixels, and not the parts.
// `rounding` is how far off a vertex may be along the world's axes, which a long lens magnifies.
fn misses_samples(box: ClipBox, rounding: vec3f) -> bool {
    let clip = parameters.clip_from_world;
    let error = mat4x2f(abs(clip[0].xy), abs(clip[1].xy), abs(clip[2].xy), abs(clip[3].xy)) * vec4f(rounding, ROUNDING);
    let middle = box.middle.xy / box.middle.w;
    let spread = abs(box.x.xy - middle * box.x.w) + abs(box.y.xy - middle * box.y.w) + abs(box.z.xy - middle * box.z.w);
    let half_size = vec2f(parameters.size) / 2.0;
    let pixel = (vec2f(middle.x, -middle.y) + 1.0) * half_size;
    let reach = (spread + error) / least_w(box) * half_size + SNAPPING;
    var misses = least_w(box) > 0.0 && any(reach < vec2f(0.5));
    for (var sample = 0u; misses && sample < parameters.sample_count; sample++) {
        let to_nearest = abs(fract(pixel - parameters.sample_offsets[sample]) - 0.5);
        misses = any(to_nearest > reach);
    }
    return misses;
}

// Returns whether a box misses all samples, or walls or the Hi-Z pyramid hide it, as far as `flags` lets them. The first
// and the last are counted.
fn is_hidden(flags: u32, box: ClipBox, rounding: vec3f, triangles: u32) -> bool {
    if (flags & NEEDS_A_SAMPLE) != 0u && misses_samples(box, rounding) {
        atomicAdd(&counters.subpixel_triangles, triangles);
        return true;
    }
    if (flags & (HIDDEN_BY_WALLS | HIDDEN_BY_HI_Z)) == 0u {
        return false;
    }
    let bounds = screen_bounds(box);
    if (flags & HIDDEN_BY_WALLS) != 0u {
        if walls_hide(bounds) {
            return true;
        }
    }
    if (flags & HIDDEN_BY_HI_Z) != 0u {
        if hi_z_hides(bounds) {
            atomicAdd(&counters.hidden_triangles, triangles);
            atomicAdd(&counters.triangles, triangles);
            return true;
        }
    }
    return false;
}

// `Camera::coverage`: about the share of the picture that a box covers.
fn coverage(bounds: Bounds) -> f32 {
    let camera = parameters.camera_lod;
    let towards = select(bounds.centre - camera.eye, camera.forward, camera.corner_cosine == 0.0);
    let distance = max(length(towards), 1e-9);
    let silhouette = 4.0 * dot(bounds.half.yzx * bounds.half.zxy, abs(towards)) / distance;
    return select(min(silhouette / (parameters.window_area * distance * distance), 1.0), 1.0, all(abs(bounds.centre - camera.eye) <= bounds.half));
}

// True in every view but that of a depth prepass.
fn is_worth_drawing(bounds: Bounds, triangles: u32) -> bool {
    if parameters.occluder_coverage_per_triangle == 0.0 {
        return true;
    }
    return coverage(bounds) > min(parameters.occluder_coverage_per_triangle * f32(triangles), parameters.occluder_coverage);
}

@compute @workgroup_size(64)
fn cull_clusters(@builtin(global_invocation_id) id: vec3u) {
    if id.x == 0u {
        member_dispatch.y = 1u;
        member_dispatch.z = 1u;
    }
    if id.x >= parameters.cluster_count {
        return;
    }
    let cluster = clusters[id.x];
    let centre = from_origin(cluster.metres, cluster.fraction);
    let bounds = Bounds(centre, cluster.half + ROUNDING * (abs(centre) + cluster.half + 1.0));
    if cluster.members == 0u || !in_frustum(parameters.frustum, bounds) || !is_worth_drawing(bounds, cluster.least_triangles) {
        return;
    }
    if is_hidden(parameters.common_flags, clip_box(IDENTITY, bounds.centre, bounds.half), vec3f(0.0), cluster.triangles) {
        return;
    }
    let at = atomicAdd(&scratch[parameters.visible_cluster_count], 1u);
    atomicStore(&scratch[parameters.visible_clusters + 2u * at], id.x);
    atomicStore(&scratch[parameters.visible_clusters + 2u * at + 1u], cluster.members);
    if at * CLUSTER_SIZE % MEMBER_THREADS == 0u {
        atomicAdd(&member_dispatch.x, 1u);
    }
}

fn distance_from(eye: vec3f, bounds: Bounds) -> f32 {
    return length(max(abs(bounds.centre - eye) - bounds.half, vec3f(0.0)));
}

// `LodSelector::select`: the error in metres that stays under a pixel anywhere in a box.
fn tolerance(selector: LodSelector, bounds: Bounds) -> f32 {
    if selector.corner_cosine == 0.0 {
        return selector.tolerance;
    }
    let offset = bounds.centre - selector.eye;
    let least_depth = dot(offset, selector.forward) - dot(bounds.half, abs(selector.forward));
    let cosine = max(least_depth / length(abs(offset) + bounds.half), selector.corner_cosine);
    return selector.tolerance * distance_from(selector.eye, bounds) * cosine * cosine;
}

// Returns the index in `lods` of the coarsest LOD that is good enough.
fn select_lod(first_lod: u32, scale_and_max_lod: u32, flags: u32, bounds: Bounds) -> u32 {
    var allowed = tolerance(parameters.camera_lod, bounds);
    if parameters.receiver_distance >= 0.0 {
        let is_near = distance_from(parameters.camera_lod.eye, bounds) <= parameters.receiver_distance;
        if !(is_near && in_frustum(parameters.receiver_frustum, bounds)) {
            allowed = min(allowed, tolerance(parameters.light_lod, bounds));
        }
    }
    let scale = bitcast<f32>(scale_and_max_lod & 0xffff0000u);
    var lod = first_lod + (scale_and_max_lod & 0xffu);
    while lod > first_lod && !(scale * select(lods[lod].error, lods[lod].textured_error, (flags & IS_TEXTURED) != 0u) < allowed) {
        lod--;
    }
    return lod;
}

fn set_bit(bit: u32) {
    atomicOr(&scratch[bit / 32u], 1u << bit % 32u);
}

// Returns the instance's visibility bit, which it has set, or CULLED.
fn cull_instance(index: u32) -> u32 {
    let record = records[index];
    let bucket = buckets[record.bucket];
    let flags = parameters.view_data[bucket.multi_draw];
    let world = world_from_mesh(record.world, record.metres);
    let reach = mat3x4f(abs(world[0]), abs(world[1]), abs(world[2]));
    let rounding = ROUNDING * (vec4f(abs(bucket.centre) + bucket.half, 1.0) * reach);
    let bounds = Bounds(vec4f(bucket.centre, 1.0) * world, vec4f(bucket.half, 0.0) * reach + rounding);
    let own_flag = select(DRAWS_STATIC, DRAWS_MOVING, (record.scale_and_max_lod & IS_MOVING) != 0u);
    if (flags & own_flag) == 0u || !in_frustum(parameters.frustum, bounds) {
        return CULLED;
    }
    let draw = select_lod(bucket.first_lod, record.scale_and_max_lod, flags, bounds);
    let triangles = lods[draw].index_count / 3u;
    if !is_worth_drawing(bounds, triangles) {
        return CULLED;
    }
    if is_hidden(flags, clip_box(world, bucket.centre, bucket.half), rounding, triangles) {
        return CULLED;
    }
    if parameters.window_area > 0.0 && parameters.occluder_coverage_per_triangle == 0.0 {
        let covered = u32(coverage(bounds) * COVERAGE_UNITS);
        if covered > 0u {
            atomicAdd(&counters.coverage, covered);
        }
    }
    // Most instances find their draw's bit set, and a read contends less than a write.
    let draw_bit = parameters.first_draw_bit + draw;
    if (atomicLoad(&scratch[draw_bit / 32u]) >> draw_bit % 32u & 1u) == 0u {
        set_bit(draw_bit);
    }
    let bit = lods[draw].first_bit + record.slot;
    set_bit(bit);
    return bit;
}

@compute @workgroup_size(MEMBER_THREADS)
fn cull_instances(@builtin(global_invocation_id) id: vec3u) {
    let index = member_of_visible_cluster(id.x);
    if index != CULLED {
        atomicStore(&scratch[parameters.instance_bits + id.x], cull_instance(index));
    }
}
