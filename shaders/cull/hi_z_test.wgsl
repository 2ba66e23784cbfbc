// Tests boxes against a Hi-Z pyramid of the farthest depths. Depths are negated where needed, so that greater is nearer.
// It needs `pyramid`, and `parameters` with `clip_from_world`, `size` and `depth_sign`.

const IDENTITY = mat3x4f(vec4f(1.0, 0.0, 0.0, 0.0), vec4f(0.0, 1.0, 0.0, 0.0), vec4f(0.0, 0.0, 1.0, 0.0));

// A cell is 4, 16 or 64 pixels a side.
fn level_size(level: u32) -> vec2u {
    return ((parameters.size - 1u) >> vec2u(2u + 2u * level)) + 1u;
}

fn cell_index(level: u32, cell: vec2u) -> u32 {
    let before = select(0u, level_size(0u).x * level_size(0u).y, level > 0u) + select(0u, level_size(1u).x * level_size(1u).y, level > 1u);
    return before + cell.y * level_size(level).x + cell.x;
}

// The bounds of a box in the target.
struct ScreenBounds {
    // In pixels.
    low: vec2f,
    high: vec2f,
    // Nearer than any depth if the box reaches behind the eye.
    nearest: f32,
}

// An oriented box in clip space: its middle, and half of each edge.
struct ClipBox {
    middle: vec4f,
    x: vec4f,
    y: vec4f,
    z: vec4f,
}

// `centre` and `half` give a box in the space that `world` transforms.
fn clip_box(world: mat3x4f, centre: vec3f, half: vec3f) -> ClipBox {
    return ClipBox(
        parameters.clip_from_world * vec4f(vec4f(centre, 1.0) * world, 1.0),
        parameters.clip_from_world * vec4f(vec4f(half.x, 0.0, 0.0, 0.0) * world, 0.0),
        parameters.clip_from_world * vec4f(vec4f(0.0, half.y, 0.0, 0.0) * world, 0.0),
        parameters.clip_from_world * vec4f(vec4f(0.0, 0.0, half.z, 0.0) * world, 0.0),
    );
}

fn least_w(box: ClipBox) -> f32 {
    return box.middle.w - abs(box.x.w) - abs(box.y.w) - abs(box.z.w);
}

fn screen_bounds(box: ClipBox) -> ScreenBounds {
    var low = vec3f(1e30);
    var high = vec3f(-1e30);
    for (var corner = 0u; corner < 8u; corner++) {
        let signs = select(vec3f(-1.0), vec3f(1.0), (vec3u(corner) & vec3u(1u, 2u, 4u)) != vec3u(0u));
        let clip = box.middle + signs.x * box.x + signs.y * box.y + signs.z * box.z;
        let at = vec3f(clip.x, -clip.y, -parameters.depth_sign * clip.z) / clip.w;
        low = min(low, at);
        high = max(high, at);
    }
    let half_size = vec2f(parameters.size) / 2.0;
    return ScreenBounds((low.xy + 1.0) * half_size, (high.xy + 1.0) * half_size, select(1e30, high.z, least_w(box) > 0.0));
}

fn hi_z_hides(bounds: ScreenBounds) -> bool {
    // The margins allow for rounding, and for the width of lines.
    let nearest = bounds.nearest + 1e-4 * abs(bounds.nearest);
    let first = vec2u(clamp(bounds.low - 1.0, vec2f(0.0), vec2f(parameters.size - 1u)));
    let last = max(first, vec2u(clamp(bounds.high + 1.0, vec2f(0.0), vec2f(parameters.size - 1u))));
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
