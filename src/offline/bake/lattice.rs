//! Low-discrepancy points, from which a bake's rays are made.

use glam::Vec2;

/// Returns points in the unit square, in the order of x. A random `shift` makes their estimate unbiased.
pub fn fibonacci(count: u32, shift: Vec2) -> impl Iterator<Item = Vec2> {
    const GOLDEN_FRACTION: f64 = 0.618_033_988_749_895;
    (0..count).map(move |index| {
        let y = (f64::from(index) * GOLDEN_FRACTION).fract() as f32;
        Vec2::new((index as f32 + shift.x) / count as f32, (y + shift.y).fract())
    })
}
