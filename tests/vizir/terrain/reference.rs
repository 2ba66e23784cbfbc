//! The reference for terrain tests: the ground's definition, and a ray march in tiny steps. It shares no code with the
//! engine.

use super::write_heights;
use crate::support::Fixture;
use glam::DVec3;

/// The node's size in metres.
pub const SCALE: DVec3 = DVec3::new(130.0, 24.0, 90.0);

pub struct Reference {
    pub size: [u32; 2],
    pub heights: Vec<f64>,
    pub columns: bool,
    pub periodic: bool,
}

impl Reference {
    /// Random heights, in each mode, bounded and periodic. Neither side is a power of two.
    pub fn all() -> impl Iterator<Item = Self> {
        (0..4).map(|case| {
            let mut random = fastrand::Rng::with_seed(case);
            let heights = (0..13 * 11).map(|_| (random.f64().powi(3) * 63e3 + 2535.0).round() / 65535.0).collect();
            Self { size: [13, 11], heights, columns: case & 1 != 0, periodic: case & 2 != 0 }
        })
    }

    /// Writes the height map, and returns the node.
    pub fn node(&self, fixture: &Fixture, attributes: &str) -> String {
        write_heights(fixture, self.size, |i, j| self.heights[(j * self.size[0] + i) as usize]);
        let DVec3 { x, y, z } = SCALE;
        let mode = if self.columns { "columns" } else { "smooth" };
        let shape = format!(r#"mode="{mode}" periodic="{}" sx="{x}" sy="{y}" sz="{z}""#, self.periodic);
        format!(r#"<Terrain name="Land" heightmap="height.png" {shape} {attributes}/>"#)
    }

    pub fn contains(&self, point: DVec3) -> bool {
        let [width, depth] = [self.size[0] as i64, self.size[1] as i64];
        let x = point.x / SCALE.x * width as f64;
        let y = point.y / SCALE.y;
        let z = point.z / SCALE.z * depth as f64;
        let i = x.floor() as i64;
        let j = z.floor() as i64;
        if !(0.0..=1.0).contains(&y) || !self.periodic && (i < 0 || j < 0 || i >= width || j >= depth) {
            return false;
        }
        let wrap = |index: i64, side: i64| if self.periodic { index.rem_euclid(side) } else { index.min(side - 1) };
        let at = |a, b| self.heights[(wrap(j + b, depth) * width + wrap(i + a, width)) as usize];
        let (u, v) = if self.columns { (0.0, 0.0) } else { (x - i as f64, z - j as f64) };
        y <= (at(0, 0) * (1.0 - u) + at(1, 0) * u) * (1.0 - v) + (at(0, 1) * (1.0 - u) + at(1, 1) * u) * v
    }

    /// The distance along a unit vector to the first ground within `reach`. It can step over the tip of a corner.
    pub fn march(&self, origin: DVec3, direction: DVec3, reach: f64) -> Option<f64> {
        const STEP: f64 = 0.1;
        let contains = |distance: f64| self.contains(origin + distance * direction);
        let inside = (0..(reach / STEP) as u32).map(|step| f64::from(step) * STEP).find(|&it| contains(it))?;
        let halve = |(low, high): (f64, f64), _| {
            let middle = low.midpoint(high);
            if contains(middle) { (low, middle) } else { (middle, high) }
        };
        Some((0..30).fold(((inside - STEP).max(0.0), inside), halve).1)
    }
}
