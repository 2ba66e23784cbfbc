//! Intersects a ray with a heightfield at full detail, by a hierarchical DDA through its maximum mipmap (Tevs, Ihrke and
//! Seidel 2008). `shaders/terrain/walk.wgsl` does the same on the GPU.

use super::max_mipmap::{MAX_HEIGHT, MaxMipmap};
use crate::{model::bounds::Aabb, scene::ray::Ray};
use glam::{DVec2, DVec3, IVec2, Vec2Swizzles, Vec3Swizzles};

/// The most cells that a ray visits. Only one that runs almost, but not quite, along an endless valley gets there.
pub const MAX_STEPS: u32 = 1 << 24;

/// A drift or a descent of less than this share of a period is the rounding of the ray's direction.
const ROUNDING: f64 = 1e-12;

/// Where a ray meets the ground, in map space.
pub struct HeightfieldHit {
    pub t: f64,
    pub texel: IVec2,
    /// From 0 to 1 across the texel's cell.
    pub fraction: DVec2,
    pub normal: DVec3,
    /// Whether the ray came through the side of a column or of the map, or from below.
    pub is_wall: bool,
}

/// A ray has visited [`MAX_STEPS`] cells with no hit.
pub struct TooManySteps;

/// How a traversal ends.
enum Outcome {
    Hit(HeightfieldHit),
    Miss,
    /// From `t` on, the ray's track over periodic terrain repeats with each further `period` of t.
    Repeats {
        t: f64,
        period: f64,
    },
    TooManySteps,
}

/// The ray is in map space. The ground is solid down to 0, so a ray that starts in it hits at once.
pub fn intersect(mipmap: &MaxMipmap, ray: &Ray) -> Result<Option<HeightfieldHit>, TooManySteps> {
    match traverse(mipmap, ray) {
        Outcome::Miss => Ok(None),
        Outcome::Hit(hit) => Ok(Some(hit)),
        Outcome::Repeats { t, period } => Ok(bisect_periods(mipmap, ray, t, period)),
        Outcome::TooManySteps => Err(TooManySteps),
    }
}

/// Finds the first period with a hit. Each runs over the same ground as the last, and lower, so all later ones hit too.
fn bisect_periods(mipmap: &MaxMipmap, ray: &Ray, start: f64, period: f64) -> Option<HeightfieldHit> {
    let origin = ray.at(start);
    let descent = -ray.direction.y * period;
    if descent <= ROUNDING {
        return None;
    }
    let hit_in = |index: u64| {
        let origin = origin.with_y((origin.y - index as f64 * descent).max(0.0));
        let Outcome::Hit(hit) = traverse(mipmap, &Ray { origin, t_max: period, ..*ray }) else { return None };
        Some(HeightfieldHit { t: start + index as f64 * period + hit.t, ..hit })
    };
    let mut periods = 0..(origin.y / descent).ceil() as u64;
    while !periods.is_empty() {
        let middle = periods.start.midpoint(periods.end);
        periods = if hit_in(middle).is_some() { periods.start..middle } else { middle + 1..periods.end };
    }
    hit_in(periods.start).filter(|hit| hit.t <= ray.t_max)
}

fn traverse(mipmap: &MaxMipmap, ray: &Ray) -> Outcome {
    let size = mipmap.size();
    let last_level = mipmap.levels.len() - 1;
    let mut bounds = match mipmap.periodic {
        true => Aabb::EVERYWHERE,
        false => Aabb { min: DVec3::ZERO, max: size.as_dvec2().extend(0.0).xzy() },
    };
    bounds.min.y = 0.0;
    bounds.max.y = f64::from(mipmap.root().max_height) / MAX_HEIGHT;
    let Some(start) = ray.clip(&bounds).map(|span| span.start) else { return Outcome::Miss };
    // Ground of height 0 must not be lost to rounding.
    let deepened = Aabb { min: bounds.min.with_y(-1.0), ..bounds };
    let Some(end) = ray.clip(&deepened).map(|span| span.end - start) else { return Outcome::Miss };
    let entry = ray.at(start);
    let step = ray.direction.xz();
    // The axis of the wall through which the ray has entered the present cell, if any.
    let mut wall_axis = (0..3).find(|&axis| {
        let face = if ray.direction[axis] > 0.0 { bounds.min[axis] } else { bounds.max[axis] };
        start > 0.0
            && (face - ray.origin[axis]) * ray.direction[axis].recip() == start
            && (axis != 1 || face < bounds.max.y)
    });

    // From here t counts from the entry, and `origin` from the corner of the copy of the map that the ray is in.
    let mut origin = if mipmap.periodic { entry.xz().rem_euclid(size.as_dvec2()) } else { entry.xz() };
    let is_forward = step.cmpge(DVec2::ZERO);
    let reciprocal = DVec2::select(step.cmpeq(DVec2::ZERO), DVec2::MAX, step.recip());
    let mut texel = origin.as_ivec2().clamp(IVec2::ZERO, size - 1);
    let mut level = last_level / 2;
    let mut t = 0.0;
    // The t at which the ray first went on into the next copy of the map.
    let mut first_wrap = None;
    for _ in 0..MAX_STEPS {
        let cell = texel >> level as i32;
        let [low, high] = mipmap.extent(level, cell);
        let exits = (IVec2::select(is_forward, high, low).as_dvec2() - origin) * reciprocal;
        let exits = DVec2::select(step.cmpeq(DVec2::ZERO), DVec2::MAX, exits);
        let exit = exits.min_element().max(t);
        let max_height = f64::from(mipmap.levels[level][cell].max_height) / MAX_HEIGHT;
        let y = entry.y + t * ray.direction.y;
        let may_hit = y.min(entry.y + exit * ray.direction.y) <= max_height;
        if may_hit && level == 0 {
            let patch = BilinearPatch::new(mipmap, texel);
            let fraction = origin + t * step - texel.as_dvec2();
            let clearance = patch.clearance(fraction, y);
            let further = patch.intersect(fraction, clearance, ray.direction);
            if let Some(further) = further.filter(|further| t + further <= exit) {
                let fraction = fraction + further * step;
                let wall_axis = wall_axis.filter(|_| clearance < -1e-9 || t == 0.0 && clearance <= 0.0);
                let normal = wall_axis.map_or((-patch.gradient(fraction)).extend(1.0).xzy(), |axis| DVec3::AXES[axis]);
                let hit =
                    HeightfieldHit { t: start + t + further, texel, fraction, normal, is_wall: wall_axis.is_some() };
                return if t + further <= end { Outcome::Hit(hit) } else { Outcome::Miss };
            }
        }
        let descends = may_hit && level > 0;
        if !descends {
            t = exit;
        } else if y > max_height {
            t = ((max_height - entry.y) / ray.direction.y).max(t);
            wall_axis = None;
        }
        if t > end {
            return Outcome::Miss;
        }
        // Rounding must take the ray neither out of the cell nor back.
        let ahead_min = IVec2::select(is_forward, texel, low);
        let ahead_max = IVec2::select(is_forward, high - 1, texel);
        texel = (origin + t * step).as_ivec2().clamp(ahead_min, ahead_max);
        if descends {
            level -= 1;
            continue;
        }
        let axis = exits.min_position();
        texel[axis] = if is_forward.test(axis) { high[axis] } else { low[axis] - 1 };
        wall_axis = Some(2 * axis);
        level += usize::from(level < last_level && texel[axis] >> (level + 1) != cell[axis] >> 1);
        if !(0..size[axis]).contains(&texel[axis]) {
            if !mipmap.periodic {
                return Outcome::Miss;
            }
            let shift = texel[axis].div_euclid(size[axis]) * size[axis];
            texel[axis] -= shift;
            origin[axis] -= f64::from(shift);
            let period = t - *first_wrap.get_or_insert(t);
            let copies = period * step / size.as_dvec2();
            let whole_copies = copies.round();
            if whole_copies != DVec2::ZERO && copies.distance(whole_copies) <= ROUNDING * whole_copies.length() {
                return Outcome::Repeats { t: start + t, period };
            }
        }
    }
    Outcome::TooManySteps
}

/// The ground of one cell: `base + slopes.x * x + slopes.y * z + twist * x * z`, for x and z from 0 to 1.
struct BilinearPatch {
    base: f64,
    slopes: DVec2,
    twist: f64,
}

impl BilinearPatch {
    fn new(mipmap: &MaxMipmap, texel: IVec2) -> Self {
        let [a, b, c, d] = (mipmap.corners(0, texel).as_dvec4() / MAX_HEIGHT).to_array();
        Self { base: a, slopes: DVec2::new(b, c) - a, twist: a - b - c + d }
    }

    fn gradient(&self, at: DVec2) -> DVec2 {
        self.slopes + self.twist * at.yx()
    }

    /// Returns how far a height is above the patch.
    fn clearance(&self, at: DVec2, y: f64) -> f64 {
        y - self.base - self.slopes.dot(at) - self.twist * at.element_product()
    }

    /// Returns the least t from 0 up at which a ray that starts at a clearance is not above the patch.
    fn intersect(&self, at: DVec2, clearance: f64, direction: DVec3) -> Option<f64> {
        if clearance <= 0.0 {
            return Some(0.0);
        }
        // The clearance is a quadratic of t. This form of its root holds for a = 0 too.
        let a = -self.twist * direction.xz().element_product();
        let b = direction.y - self.gradient(at).dot(direction.xz());
        let divisor = (b * b - 4.0 * a * clearance).sqrt() - b;
        (divisor > 0.0).then(|| 2.0 * clearance / divisor)
    }
}
