//! Value noise that tiles over the unit square, for procedural textures. All of it lies between -0.5 and 0.5.

use glam::DVec2;

/// Returns a random value for a point of a lattice. The constants are large odd numbers that mix the bits.
pub fn lattice_value(x: u32, y: u32, seed: u32) -> f64 {
    let mixed = x.wrapping_mul(0x9E37_79B1) ^ y.wrapping_mul(0x85EB_CA77) ^ seed.wrapping_mul(0xC2B2_AE3D);
    let mixed = (mixed ^ (mixed >> 15)).wrapping_mul(0x2C1B_3C6D);
    f64::from((mixed ^ (mixed >> 13)).wrapping_mul(0x297A_2D39)) / f64::from(u32::MAX) - 0.5
}

/// Where a coordinate lies between two lines of a lattice.
struct Span {
    before: u32,
    after: u32,
    weight: f64,
}

impl Span {
    fn new(coordinate: f64, cells: u32) -> Self {
        // The offset keeps the position above 0, where a cast rounds down.
        let position = (coordinate + 64.0) * f64::from(cells);
        let fraction = position - f64::from(position as u32);
        let before = position as u32 % cells;
        let after = if before + 1 == cells { 0 } else { before + 1 };
        Self { before, after, weight: fraction * fraction * (3.0 - 2.0 * fraction) }
    }
}

/// Returns noise on a lattice of `columns` by `rows`. Unequal numbers make streaks.
pub fn streaks(uv: DVec2, [columns, rows]: [u32; 2]) -> f64 {
    let across = Span::new(uv.x, columns);
    let down = Span::new(uv.y, rows);
    let row = |y| {
        let left = lattice_value(across.before, y, columns + rows);
        left + (lattice_value(across.after, y, columns + rows) - left) * across.weight
    };
    let upper = row(down.before);
    upper + (row(down.after) - upper) * down.weight
}

/// Returns noise on a lattice of `cells` by `cells`.
pub fn noise(uv: DVec2, cells: u32) -> f64 {
    streaks(uv, [cells; 2])
}

/// Returns fractal noise, whose coarsest octave has `cells` by `cells`.
pub fn fractal(uv: DVec2, cells: u32, octaves: u32) -> f64 {
    let mut sum = 0.0;
    let mut amplitude = 0.42;
    for octave in 0..octaves {
        // Each octave is shifted, so that the lattices do not line up.
        sum += amplitude * noise(uv + 0.137 * f64::from(octave), (cells << octave) + octave);
        amplitude *= 0.62;
    }
    sum
}

/// Rises smoothly from 0 at `from` to 1 at `to`, which may be the lesser.
pub fn smoothstep(from: f64, to: f64, value: f64) -> f64 {
    let share = ((value - from) / (to - from)).clamp(0.0, 1.0);
    share * share * (3.0 - 2.0 * share)
}
