//! Lookup tables of colours, and those among them that hold a value for each direction of the sky.

use glam::{Vec2, Vec3A, Vec3Swizzles};

/// Colours on a regular grid over the unit square. The outermost ones lie on its edges.
#[derive(Clone)]
pub struct Table {
    size: [usize; 2],
    pub values: Vec<Vec3A>,
}

/// Returns the points of a grid, row by row.
pub fn grid([width, height]: [usize; 2]) -> impl Iterator<Item = Vec2> {
    let last = Vec2::new((width - 1) as f32, (height - 1) as f32);
    (0..height).flat_map(move |y| (0..width).map(move |x| Vec2::new(x as f32, y as f32) / last))
}

impl Table {
    pub fn new(size: [usize; 2], values: impl IntoIterator<Item = Vec3A>) -> Self {
        Self { size, values: values.into_iter().collect() }
    }

    pub fn from_fn(size: [usize; 2], value: impl FnMut(Vec2) -> Vec3A) -> Self {
        Self::new(size, grid(size).map(value))
    }

    /// Filters bilinearly.
    #[inline]
    pub fn at(&self, uv: Vec2) -> Vec3A {
        let [width, height] = self.size;
        let (x, y) = (uv.x.clamp(0.0, 1.0) * (width - 1) as f32, uv.y.clamp(0.0, 1.0) * (height - 1) as f32);
        let (column, row) = ((x as usize).min(width - 2), (y as usize).min(height - 2));
        let along = |first: usize| self.values[first].lerp(self.values[first + 1], x - column as f32);
        along(row * width + column).lerp(along((row + 1) * width + column), y - row as f32)
    }

    pub fn scale(&mut self, factor: f32) {
        self.values.iter_mut().for_each(|value| *value *= factor);
    }
}

pub fn signed_sqrt(value: f32) -> f32 {
    value.abs().sqrt().copysign(value)
}

/// The size of a table of the sky. Its middle row is the horizon. `sky.wgsl` has the same numbers.
pub const SKY_VIEW_SIZE: [usize; 2] = [32, 65];

/// Returns a direction's place in a table of the sky, which is symmetric about the sun's bearing. As in Hillaire's sky-view
/// LUT, the rows are densest at the horizon.
pub fn sky_view_uv(direction: Vec3A, sun_bearing: Vec2) -> Vec2 {
    let cos_azimuth = direction.xz().normalize_or_zero().dot(sun_bearing);
    Vec2::new((0.5 - 0.5 * cos_azimuth).max(0.0).sqrt(), 0.5 + 0.5 * signed_sqrt(direction.y))
}

/// The inverse of [`sky_view_uv`], on one side of the sun.
pub fn sky_view_direction(uv: Vec2, sun_bearing: Vec2) -> Vec3A {
    let root = 2.0 * uv.y - 1.0;
    let up = root * root.abs();
    let level = Vec2::from_angle(2.0 * uv.x.asin()).rotate(sun_bearing) * (1.0 - up * up).sqrt();
    Vec3A::new(level.x, up, level.y)
}
