//! The hexagon of cuts that is streamed in and drawn around an eye.

use glam::{DVec2, IVec2, IVec3, ivec2};
use vizir_formats::region::{self, Key, MAX_COORDINATE, SIDE, lattice::Cell};

/// One of the two triangles of a region.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Cut {
    pub key: Key,
    /// Whether it lies beyond the short diagonal.
    pub is_far: bool,
}

impl Cut {
    #[inline]
    pub fn of(cell: Cell) -> Self {
        // The diagonal runs between the two teeth of its knots.
        let sum = (cell.knot.truncate() & (SIDE - 1)).element_sum() + i32::from(cell.kind == 1);
        Self { key: region::key(cell.knot), is_far: sum >= SIDE }
    }

    /// Returns the cuts that hold a part of a knot or of a knot that touches it, some more than once.
    pub fn around(knot: IVec3) -> impl Iterator<Item = Self> {
        let steps = [[0, 0], [1, 0], [0, 1], [-1, 1], [-1, 0], [0, -1], [1, -1]].map(|[a, b]| IVec3::new(a, b, 0));
        steps.into_iter().flat_map(move |step| [0, 1].map(|kind| Self::of(Cell { knot: knot + step, kind })))
    }
}

/// Six times `radius` squared cuts, around a point where regions meet.
#[derive(Clone, Copy, PartialEq)]
pub struct Hexagon {
    centre: Key,
    radius: i32,
}

impl Hexagon {
    /// Makes one that holds all within `distance` edges of the point (a, b).
    pub fn around(point: DVec2, distance: f64) -> Self {
        let side = f64::from(SIDE);
        let limit = DVec2::splat(2.0 * f64::from(MAX_COORDINATE));
        let in_regions = point.clamp(-limit, limit) / side;
        let corners =
            [[0.0, 0.0], [1.0, 0.0], [0.0, 1.0], [1.0, 1.0]].map(|step| in_regions.floor() + DVec2::from(step));
        let nearest = corners
            .into_iter()
            .min_by(|a, b| length_squared(*a - in_regions).total_cmp(&length_squared(*b - in_regions)));
        // The eye can be two thirds of a cut's height from the centre.
        let radius = (distance / (side * 0.75f64.sqrt()) + 2.0 / 3.0).ceil() as i32;
        Self { centre: nearest.unwrap_or(in_regions).as_ivec2(), radius }
    }

    #[inline]
    pub fn contains(&self, cut: Cut) -> bool {
        let step = cut.key - self.centre;
        let range = -self.radius..self.radius;
        [step.x, step.y, step.x + step.y + i32::from(cut.is_far)].iter().all(|coordinate| range.contains(coordinate))
    }

    /// Returns whether a region is within `margin` regions, along a and b, of one of its cuts.
    pub fn is_near(&self, key: Key, margin: i32) -> bool {
        let step = key - self.centre;
        let reach = self.radius + margin;
        let sums = -reach - margin - 1..reach + margin;
        (-reach..reach).contains(&step.x) && (-reach..reach).contains(&step.y) && sums.contains(&(step.x + step.y))
    }

    /// Returns the regions that are near, from its centre outwards.
    pub fn regions(&self, margin: i32) -> Vec<Key> {
        let steps = -self.radius - margin..self.radius + margin;
        let all = steps.clone().flat_map(|b| steps.clone().map(move |a| self.centre + ivec2(a, b)));
        let mut keys: Vec<Key> = all.filter(|&key| self.is_near(key, margin)).collect();
        keys.sort_by_key(|&key| length_squared((2 * (key - self.centre) + IVec2::ONE).as_dvec2()) as u64);
        keys
    }

    /// Returns its cuts, from its centre outwards.
    pub fn cuts(&self) -> impl Iterator<Item = Cut> {
        let all = self.regions(0).into_iter().flat_map(|key| [false, true].map(|is_far| Cut { key, is_far }));
        all.filter(|&cut| self.contains(cut))
    }

    /// Returns the lowest and highest key of its regions.
    pub fn bounds(&self) -> [Key; 2] {
        [self.centre - self.radius, self.centre + self.radius - 1]
    }
}

/// Returns the squared length of a step along a and b, which are 60 degrees apart.
fn length_squared(step: DVec2) -> f64 {
    step.length_squared() + step.x * step.y
}
