// Height field ray casting with maximum mipmaps (Tevs, Ihrke and Seidel 2008). A ray skips each cell whose top it clears,
// and stops descending where a cell is `coarseness` pixels wide. There the heights fade from one level into the next,
// so nothing pops.

#include "builtin:shaders/terrain/rays.wgsl"

// After these, a ray that points down is taken to meet the mean height.
const MAX_STEPS = 3000;

const NO_WALL = vec3f(0.0);

// In map space.
struct Hit {
    t: f32,
    // In texels from the map's corner.
    at: vec2f,
    // The rise for each texel of x and z.
    slopes: vec2f,
    // The axis perpendicular to the side of a column or of the map, if the ray hit one.
    wall: vec3f,
}

// A texel's height, and its cell's top. The coarser levels lie in a row below the first.
fn stored(size: vec2i, level: u32, texel: vec2i) -> vec2f {
    let corner = vec2i(size.x - ((2 * size.x) >> level) + i32(level), size.y);
    let bytes = textureLoad(heightLevels, texel + select(corner, vec2i(0), level == 0u), 0);
    return (bytes.xz + 256.0 * bytes.yw) * (1.0 / 257.0);
}

// The texel of a level that stands for one which may lie one step outside it.
fn wrapped(size: vec2i, level: u32, texel: vec2i) -> vec2i {
    let last = (size - 1) >> vec2u(level);
#ifdef _F02_Periodic
    return select(select(texel, texel - last - 1, texel > last), last, texel < vec2i(0));
#else
    return clamp(texel, vec2i(0), last);
#endif
}

// Where the cell of a level that holds a texel of the map starts and ends.
fn extent(size: vec2i, level: u32, texel: vec2i) -> vec4i {
    let low = texel & vec2i(-1 << level);
    return vec4i(low, min(low + (1 << level), size));
}

// The height of a cell at a point, the slopes there, and how much each slope grows along the other axis. The point
// counts from the map's texel `texel`.
fn cell_surface(size: vec2i, level: u32, texel: vec2i, point: vec2f) -> vec4f {
    let cell = texel >> vec2u(level);
    let first = stored(size, level, cell).x;
#ifdef _F01_Columns
    return vec4f(first, 0.0, 0.0, 0.0);
#else
    let next = wrapped(size, level, cell + 1);
    let others = vec3f(stored(size, level, vec2i(next.x, cell.y)).x, stored(size, level, vec2i(cell.x, next.y)).x, stored(size, level, next).x) - first;
    let ends = extent(size, level, texel);
    let scale = 1.0 / vec2f(ends.zw - ends.xy);
    let within = point + vec2f(texel - ends.xy);
    let slopes = others.xy * scale;
    let twist = (others.z - others.x - others.y) * scale.x * scale.y;
    return vec4f(first + dot(slopes, within) + twist * within.x * within.y, slopes + twist * within.yx, twist);
#endif
}

// The level whose cells are at most `texels` wide, and how far that width is towards the next one's.
struct Level {
    whole: u32,
    fade: f32,
}

fn level_for(in: Rays, texels: f32) -> Level {
    let bits = bitcast<u32>(clamp(texels, 1.0, f32(1u << u32(in.heights.w))));
    return Level((bits >> 23u) - 127u, f32(bits & 0x7fffffu) * 0x1p-23f);
}

// The first ground from `lead` metres before the near plane on. Where there is none, the pixel is discarded.
fn first_hit(in: Rays, lead: f32) -> Hit {
    let range = clip_range(in);
    let size = in.texels.zw;
    let last = u32(in.heights.w);
    let origin = vec4f(in.origin, 1.0) * map_from_world(in);
    let direction = vec4f(in.direction, 0.0) * map_from_world(in);
    let inverse = 1.0 / select(direction, vec3f(1e-20), abs(direction) < vec3f(1e-20));
    let forward = inverse.xz > vec2f(0.0);
    // A cell should be `widths.x + t * widths.y` texels wide.
    let widths = in.heights.z * vec2f(spread(in, 0.0), spread(in, 1.0) - spread(in, 0.0));
    var base = in.texels.xy;

#ifdef _F02_Periodic
    let sides = vec4f(-1e12, -1e12, 1e12, 1e12);
#else
    let sides = vec4f(vec4i(-base, size - base));
#endif
    let lows = (vec3f(sides.x, 0.0, sides.y) - origin) * inverse;
    let highs = (vec3f(sides.z, in.heights.x + 1e-6, sides.w) - origin) * inverse;
    let entries = min(lows, highs);
    let leavings = max(lows, highs);
    var t = max(max(entries.x, entries.y), max(entries.z, range.x - lead));
    let is_outside = t > min(min(leavings.x, leavings.y), min(leavings.z, range.y));
    // A ray that points down cannot pass the bottom, and rounding must not lose ground of height 0.
    var end = min(min(leavings.x, select(leavings.y, 1e15, inverse.y < 0.0)), min(leavings.z, range.y));
    if is_outside {
        discard;
    }
    var wall = vec3f(entries == vec3f(t)) * vec3f(1.0, f32(inverse.y > 0.0), 1.0);
    var texel = vec2i(floor(clamp(origin.xz + t * direction.xz, vec2f(-1e9), vec2f(1e9)))) + base;
#ifdef _F02_Periodic
    let inside = (texel % size + size) % size;
    base += inside - texel;
    texel = inside;
#else
    texel = clamp(texel, vec2i(0), size - 1);
#endif

    var level = last * 2u / 3u;
    var steps = select(0, MAX_STEPS, is_outside);
    var slopes = vec2f(0.0);
    var is_found = false;
    var is_cleared = false;
#ifdef _F05_FixedSteps
    // The fixed-step ray march that the benchmark compares with: a texel at a time, by one read of the map each.
    let stride = min(1.0 / length(direction.xz), abs(inverse.y) / 256.0);
    var place = vec2f(texel) + fract(origin.xz + t * direction.xz);
    for (; !is_outside && t <= end && !is_found && steps < 60000; steps++) {
        texel = vec2i(place);
        is_found = origin.y + t * direction.y <= stored(size, 0u, texel).x;
        t += select(stride, 0.0, is_found);
        place += stride * direction.xz;
        place -= floor(place / vec2f(size)) * vec2f(size);
    }
    wall = NO_WALL;
    base = texel - vec2i(floor(origin.xz + t * direction.xz));
#else
    // The inner loop finds a cell that the ray may hit. Neighbouring pixels then test theirs together.
    while steps < MAX_STEPS {
        var is_near = false;
        while !is_near && steps < MAX_STEPS && t <= end {
            steps++;
            let ends = extent(size, level, texel);
            let exits = (vec2f(select(ends.xy, ends.zw, forward) - base) - origin.xz) * inverse.xz;
            let exit = max(min(exits.x, exits.y), t);
            let top = stored(size, level, texel >> vec2u(level)).y;
            let y = origin.y + t * direction.y;
            let is_met = !is_cleared & (min(y, origin.y + exit * direction.y) <= top);
            let is_above = is_met & (y > top);
            t = select(select(exit, t, is_met), clamp((top - origin.y) * inverse.y, t, exit), is_above);
            let crossed = vec2(!is_met) & vec2(exits.x <= exits.y, exits.x > exits.y);
#ifdef _F01_Columns
            wall = select(select(vec3f(vec3(crossed.x, false, crossed.y)), wall, is_met), NO_WALL, is_above);
#else
            wall = select(NO_WALL, wall, is_met & !is_above);
#endif
            // Rounding must neither take it out of the cell nor back.
            let ahead = vec4i(select(ends.xy, texel, forward), select(texel, ends.zw - 1, forward));
            let reached = clamp(vec2i(floor(origin.xz + t * direction.xz)) + base, ahead.xy, ahead.zw);
            let next = select(reached, select(ends.xy - 1, ends.zw, forward), crossed);
            let changed = (next.x ^ texel.x) | (next.y ^ texel.y);
            let shift = select(select(vec2i(0), size, next >= size), -size, next < vec2i(0));
#ifndef _F02_Periodic
            end = select(end, -1e30, any(shift != vec2i(0)));
#endif
            texel = next - shift;
            base -= shift;
            is_near = is_met & ((level == 0u) | (f32(1u << level) <= widths.x + t * widths.y));
            level = min(level + u32((changed >> (level + 1u)) != 0) - u32(is_met & !is_near), last);
            is_cleared = false;
        }
        if !is_near | (t > end) {
            break;
        }
        let wanted = level_for(in, widths.x + t * widths.y);
        level = wanted.whole;
        let point = origin.xz + t * direction.xz - vec2f(texel - base);
        var surface = cell_surface(size, level, texel, point);
        if wanted.fade > 0.0 {
            surface = mix(surface, cell_surface(size, level + 1u, texel, point), wanted.fade);
        }
        // Along the ray, its height over the cell is a quadratic.
        let gap = origin.y + t * direction.y - surface.x;
        let rate = direction.y - dot(surface.yz, direction.xz);
        let square = rate * rate + 4.0 * surface.w * direction.x * direction.z * gap;
        let divisor = sqrt(max(square, 0.0)) - rate;
        let further = select(2.0 * gap / max(divisor, 1e-30), 0.0, gap <= 0.0);
        let ends = extent(size, level, texel);
        let exits = (vec2f(select(ends.xy, ends.zw, forward) - base) - origin.xz) * inverse.xz;
        if (gap <= 0.0) | ((square >= 0.0) & (divisor > 0.0) & (t + further <= min(exits.x, exits.y))) {
            t += further;
            slopes = surface.yz + surface.w * further * direction.zx;
            wall = select(wall, NO_WALL, gap > -1e-6 && wall.y == 0.0);
            is_found = true;
            break;
        }
        is_cleared = true;
        // The last level is a plane.
        steps = select(steps, MAX_STEPS, level == last);
    }
    if !is_found && !is_outside && steps >= MAX_STEPS && inverse.y < 0.0 {
        t = max(t, (in.heights.y - origin.y) * inverse.y);
        wall = NO_WALL;
        is_found = true;
    }
#endif
    if !is_found || t > end {
        discard;
    }
    var at = origin.xz + t * direction.xz + vec2f(base);
#ifdef _F01_Columns
    // A wall has the colour of its own column.
    at = select(at, clamp(at, vec2f(texel) + 0.004, vec2f(texel) + 0.996), any(wall != NO_WALL));
#endif
    return Hit(t, at, slopes, wall);
}
