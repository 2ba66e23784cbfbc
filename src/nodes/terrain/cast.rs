//! A ray's walk through the hierarchy, at full detail. `shaders/terrain/walk.wgsl` is its twin on the device.

use super::levels::{FULL, Levels};
use crate::{model::bounds::Aabb, scene::ray::Ray};
use glam::{DVec2, DVec3, IVec2, Vec2Swizzles, Vec3Swizzles};

/// The most cells that a ray visits. Only one that runs almost, but not quite, along an endless valley gets there.
pub const MAX_STEPS: u32 = 1 << 24;

/// A drift or a descent of less than this share of a lap is the rounding of the ray's direction.
const ROUNDING: f64 = 1e-12;

/// Where a ray meets the ground, in map space.
pub struct Landing {
    pub t: f64,
    pub texel: IVec2,
    /// From 0 to 1 across the texel's cell.
    pub within: DVec2,
    pub normal: DVec3,
    /// It came through the side of a column, or of the map, or from below.
    pub is_wall: bool,
}

/// A ray has visited [`MAX_STEPS`] cells with no end in sight.
pub struct TooLong;

/// How a walk ends, if not by leaving the land.
enum End {
    Landed(Landing),
    /// From `t` on, its track over periodic land repeats with each further `period` of t.
    Repeats {
        t: f64,
        period: f64,
    },
    TooLong,
}

/// The ground is solid down to 0, so a ray that starts in it lands at once.
pub fn cast(levels: &Levels, ray: &Ray) -> Result<Option<Landing>, TooLong> {
    match walk(levels, ray) {
        None => Ok(None),
        Some(End::Landed(landing)) => Ok(Some(landing)),
        Some(End::Repeats { t, period }) => Ok(first_lap_to_land(levels, ray, t, period)),
        Some(End::TooLong) => Err(TooLong),
    }
}

/// Each lap runs over the same ground as the last, and lower. So once one lands all later ones do, and bisection finds it.
fn first_lap_to_land(levels: &Levels, ray: &Ray, start: f64, period: f64) -> Option<Landing> {
    let (origin, descent) = (ray.at(start), -ray.direction.y * period);
    if descent <= ROUNDING {
        return None;
    }
    let lap = |index: u64| {
        let origin = origin.with_y((origin.y - index as f64 * descent).max(0.0));
        let Some(End::Landed(landing)) = walk(levels, &Ray { origin, t_max: period, ..*ray }) else { return None };
        Some(Landing { t: start + index as f64 * period + landing.t, ..landing })
    };
    let mut laps = 0..(origin.y / descent).ceil() as u64;
    while !laps.is_empty() {
        let middle = laps.start.midpoint(laps.end);
        laps = if lap(middle).is_some() { laps.start..middle } else { middle + 1..laps.end };
    }
    lap(laps.start).filter(|landing| landing.t <= ray.t_max)
}

fn walk(levels: &Levels, ray: &Ray) -> Option<End> {
    let (size, last) = (levels.size(), levels.grids.len() - 1);
    let mut room = if levels.periodic {
        Aabb::EVERYWHERE
    } else {
        Aabb { min: DVec3::ZERO, max: size.as_dvec2().extend(0.0).xzy() }
    };
    (room.min.y, room.max.y) = (0.0, f64::from(levels.whole().top) / FULL);
    let start = ray.clip(&room)?.start;
    // Ground of height 0 must not be lost to rounding.
    let end = ray.clip(&Aabb { min: room.min.with_y(-1.0), ..room })?.end - start;
    let (entry, step) = (ray.at(start), ray.direction.xz());
    let mut wall = (0..3).find(|&axis| {
        let face = if ray.direction[axis] > 0.0 { room.min[axis] } else { room.max[axis] };
        start > 0.0
            && (face - ray.origin[axis]) * ray.direction[axis].recip() == start
            && (axis != 1 || face < room.max.y)
    });

    // From here t counts from the entry, and `origin` from the corner of the copy of the map that the ray is in.
    let mut origin = if levels.periodic { entry.xz().rem_euclid(size.as_dvec2()) } else { entry.xz() };
    let (forward, inverse) =
        (step.cmpge(DVec2::ZERO), DVec2::select(step.cmpeq(DVec2::ZERO), DVec2::MAX, step.recip()));
    let (mut texel, mut level, mut t) = (origin.as_ivec2().clamp(IVec2::ZERO, size - 1), last / 2, 0.0);
    // The t at which it first went on into the next copy of the map.
    let mut first_crossing = None;
    for _ in 0..MAX_STEPS {
        let cell = texel >> level as i32;
        let [low, high] = levels.extent(level, cell);
        let exits = (IVec2::select(forward, high, low).as_dvec2() - origin) * inverse;
        let exits = DVec2::select(step.cmpeq(DVec2::ZERO), DVec2::MAX, exits);
        let (exit, top) = (exits.min_element().max(t), f64::from(levels.grids[level][cell].top) / FULL);
        let y = entry.y + t * ray.direction.y;
        let mut is_met = y.min(entry.y + exit * ray.direction.y) <= top;
        if is_met && level == 0 {
            let within = origin + t * step - texel.as_dvec2();
            let corners = levels.corners(0, texel).as_dvec4() / FULL;
            let (slopes, twist) =
                (DVec2::new(corners.y, corners.z) - corners.x, corners.x - corners.y - corners.z + corners.w);
            let slopes_at = |within: DVec2| slopes + twist * within.yx();
            let gap = y - corners.x - slopes.dot(within) - twist * within.element_product();
            let further = root([gap, ray.direction.y - slopes_at(within).dot(step), -twist * step.element_product()]);
            if let Some(further) = further.filter(|further| t + further <= exit) {
                let (within, wall) = (within + further * step, wall.filter(|_| gap < -1e-9 || t == 0.0 && gap <= 0.0));
                let normal = wall.map_or((-slopes_at(within)).extend(1.0).xzy(), |axis| DVec3::AXES[axis]);
                let landing = Landing { t: start + t + further, texel, within, normal, is_wall: wall.is_some() };
                return (t + further <= end).then_some(End::Landed(landing));
            }
            is_met = false;
        }
        if !is_met {
            t = exit;
        } else if y > top {
            (t, wall) = (((top - entry.y) / ray.direction.y).max(t), None);
        }
        if t > end {
            return None;
        }
        // Rounding must neither take it out of the cell nor back.
        let ahead = [IVec2::select(forward, texel, low), IVec2::select(forward, high - 1, texel)];
        texel = (origin + t * step).as_ivec2().clamp(ahead[0], ahead[1]);
        if is_met {
            level -= 1;
            continue;
        }
        let axis = exits.min_position();
        (texel[axis], wall) = (if forward.test(axis) { high[axis] } else { low[axis] - 1 }, Some(2 * axis));
        level += usize::from(level < last && texel[axis] >> (level + 1) != cell[axis] >> 1);
        if !(0..size[axis]).contains(&texel[axis]) {
            let shift = levels.periodic.then_some(texel[axis].div_euclid(size[axis]) * size[axis])?;
            texel[axis] -= shift;
            origin[axis] -= f64::from(shift);
            let period = t - *first_crossing.get_or_insert(t);
            let copies = period * step / size.as_dvec2();
            let lap = copies.round();
            if lap != DVec2::ZERO && copies.distance(lap) <= ROUNDING * lap.length() {
                return Some(End::Repeats { t: start + t, period });
            }
        }
    }
    Some(End::TooLong)
}

/// The least s from 0 up at which `c + b s + a s²` is not above 0.
fn root([c, b, a]: [f64; 3]) -> Option<f64> {
    let divisor = (b * b - 4.0 * a * c).sqrt() - b;
    if c <= 0.0 { Some(0.0) } else { (divisor > 0.0).then(|| 2.0 * c / divisor) }
}
