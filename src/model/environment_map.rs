//! An environment map as a light for the CPU: its radiance, its irradiance, and directions drawn by its brightness.

use super::environment::resampled;
use glam::{DQuat, Mat3A, UVec2, Vec2, Vec3, Vec3A};
use std::{
    f32::consts::{PI, TAU},
    ops::{Add, Mul},
    sync::{Arc, OnceLock},
};
use vizir_formats::texture::RadianceImage;

/// The most cells from which directions are drawn. A cell is then a third as wide as the sun.
const MAX_CELLS: [u32; 2] = [2048, 1024];
/// The size of the map of irradiances, and of the one from which that is summed.
const IRRADIANCE_SIZE: [u32; 2] = [64, 32];

/// A piecewise constant distribution, as the cumulative probability at the end of each piece.
struct Distribution(Vec<f32>);

impl Distribution {
    fn new(weights: &[f64]) -> Self {
        let total = weights.iter().sum::<f64>().max(f64::MIN_POSITIVE);
        let accumulate = |sum: &mut f64, weight: &f64| {
            *sum += weight;
            Some((*sum / total) as f32)
        };
        Self(weights.iter().scan(0.0, accumulate).collect())
    }

    fn start(&self, piece: usize) -> f32 {
        piece.checked_sub(1).map_or(0.0, |before| self.0[before])
    }

    fn probability(&self, piece: usize) -> f32 {
        self.0[piece] - self.start(piece)
    }

    /// Returns a piece, and the place within it from 0 to 1. `None` if all weights are 0.
    fn sample(&self, random: f32) -> Option<(usize, f32)> {
        let piece = self.0.partition_point(|&end| end <= random);
        (piece < self.0.len()).then(|| (piece, (random - self.start(piece)) / self.probability(piece)))
    }
}

/// A map with the tables for importance sampling.
pub struct EnvironmentMap {
    image: RadianceImage,
    rows: Distribution,
    cells_by_row: Vec<Distribution>,
    irradiance: OnceLock<RadianceImage>,
}

impl EnvironmentMap {
    pub fn new(image: RadianceImage) -> Self {
        let size = [0, 1].map(|axis| image.size[axis].min(MAX_CELLS[axis]));
        let reduced = (size != image.size).then(|| resampled(&image, size));
        let mut row_weights = Vec::new();
        let mut cells_by_row = Vec::new();
        for (row, cells) in reduced.as_ref().unwrap_or(&image).texels.chunks(size[0] as usize).enumerate() {
            let weights: Vec<f64> = cells.iter().map(|cell| cell.element_sum().into()).collect();
            row_weights.push(weights.iter().sum::<f64>() * f64::from(row_height(row, size[1] as usize)));
            cells_by_row.push(Distribution::new(&weights));
        }
        Self { image, rows: Distribution::new(&row_weights), cells_by_row, irradiance: OnceLock::new() }
    }

    /// Makes a map of the radiance along each direction.
    pub fn from_fn(size @ [width, height]: [u32; 2], radiance: impl Fn(Vec3A) -> Vec3A) -> Self {
        let centre = |index| (UVec2::new(index % width, index / width).as_vec2() + 0.5) / UVec2::from(size).as_vec2();
        let texels = (0..width * height).map(|index| radiance(direction_at(centre(index))).into()).collect();
        Self::new(RadianceImage { size, texels })
    }

    fn cell_counts(&self) -> [u32; 2] {
        [self.cells_by_row[0].0.len() as u32, self.cells_by_row.len() as u32]
    }

    /// A point is drawn from a tent around a cell, so the density is filtered as the radiance is, and follows it even across a
    /// sun of one texel.
    fn sample_uv(&self, random: Vec2) -> Option<Vec2> {
        let (row, down) = self.rows.sample(random.y)?;
        let (column, along) = self.cells_by_row[row].sample(random.x)?;
        let tent = |share: f32| if share < 0.5 { (2.0 * share).sqrt() - 1.0 } else { 1.0 - (2.0 - 2.0 * share).sqrt() };
        let in_cells = Vec2::new(column as f32 + tent(along), row as f32 + tent(down)) + 0.5;
        let uv = in_cells / UVec2::from(self.cell_counts()).as_vec2();
        // What lies past a pole is folded back.
        Some(uv.with_y(uv.y.abs().min(2.0 - uv.y)))
    }

    /// Returns the density per steradian of [`EnvironmentMap::sample_uv`].
    fn pdf(&self, uv: Vec2) -> f32 {
        let counts @ [columns, rows] = self.cell_counts();
        let share =
            bilinear(counts, uv, |column, row| self.rows.probability(row) * self.cells_by_row[row].probability(column));
        share * (columns * rows) as f32 / (TAU * PI * (PI * uv.y).sin().max(1e-6))
    }
}

/// Returns the height of a row on the unit sphere, by which its solid angle grows.
fn row_height(row: usize, rows: usize) -> f32 {
    let half_angle = PI / (2 * rows) as f32;
    2.0 * half_angle.sin() * (half_angle * (2 * row + 1) as f32).sin()
}

/// Filters the values of a grid, whose columns wrap around and whose rows end at the poles.
#[inline]
fn bilinear<T: Mul<f32, Output = T> + Add<Output = T>>(
    size: [u32; 2],
    uv: Vec2,
    value: impl Fn(usize, usize) -> T,
) -> T {
    let [width, height] = size.map(|side| side as i32);
    let in_cells = uv * UVec2::from(size).as_vec2() - 0.5;
    let fraction = in_cells - in_cells.floor();
    let [x, y] = in_cells.floor().as_ivec2().to_array();
    let [left, right] = [x, x + 1].map(|x| if (0..width).contains(&x) { x } else { x.rem_euclid(width) } as usize);
    let [upper, lower] = [y, y + 1].map(|y| y.clamp(0, height - 1) as usize);
    let along = |row| value(left, row) * (1.0 - fraction.x) + value(right, row) * fraction.x;
    along(upper) * (1.0 - fraction.y) + along(lower) * fraction.y
}

fn filtered(image: &RadianceImage, uv: Vec2) -> Vec3A {
    bilinear(image.size, uv, |column, row| Vec3A::from(image.texels[row * image.size[0] as usize + column]))
}

fn uv_of(direction: Vec3A) -> Vec2 {
    Vec2::new(0.5 + direction.z.atan2(direction.x) / TAU, direction.y.clamp(-1.0, 1.0).acos() / PI)
}

fn direction_at(uv: Vec2) -> Vec3A {
    let (sine, cosine) = (PI * uv.y).sin_cos();
    let level = Vec2::from_angle(TAU * (uv.x - 0.5)) * sine;
    Vec3A::new(level.x, cosine, level.y)
}

/// Convolves a map with the cosine.
fn irradiance_map(image: &RadianceImage) -> RadianceImage {
    let [width, height] = IRRADIANCE_SIZE.map(|side| side as usize);
    let size = Vec2::new(width as f32, height as f32);
    let centre = |index: usize| direction_at((Vec2::new((index % width) as f32, (index / width) as f32) + 0.5) / size);
    let directions: Vec<Vec3A> = (0..width * height).map(centre).collect();
    let mut powers = resampled(image, IRRADIANCE_SIZE).texels;
    for (index, power) in powers.iter_mut().enumerate() {
        *power *= 2.0 / width as f32 * row_height(index / width, height);
    }
    let irradiance = |normal: &Vec3A| -> Vec3 {
        powers.iter().zip(&directions).map(|(power, direction)| power * direction.dot(*normal).max(0.0)).sum()
    };
    RadianceImage { size: IRRADIANCE_SIZE, texels: directions.iter().map(irradiance).collect() }
}

/// A direction towards an environment.
pub struct EnvironmentSample {
    pub direction: Vec3A,
    pub radiance: Vec3A,
    /// The probability density, per steradian.
    pub pdf: f32,
}

/// A map as its node turns and brightens it. All directions are unit vectors in the world, and point towards it.
#[derive(Clone)]
pub struct PlacedEnvironment {
    map: Arc<EnvironmentMap>,
    world_from_map: Mat3A,
    map_from_world: Mat3A,
    intensity: f32,
}

impl PlacedEnvironment {
    pub fn new(map: Arc<EnvironmentMap>, world_from_map: DQuat, intensity: f64) -> Self {
        let world_from_map = Mat3A::from_quat(world_from_map.as_quat());
        Self { map, world_from_map, map_from_world: world_from_map.transpose(), intensity: intensity as f32 }
    }

    pub fn radiance(&self, direction: Vec3A) -> Vec3A {
        self.intensity * filtered(&self.map.image, uv_of(self.map_from_world * direction))
    }

    /// Returns the irradiance on a surface that nothing shadows.
    pub fn irradiance(&self, normal: Vec3A) -> Vec3A {
        let irradiances = self.map.irradiance.get_or_init(|| irradiance_map(&self.map.image));
        self.intensity * filtered(irradiances, uv_of(self.map_from_world * normal))
    }

    /// Draws a direction by the map's brightness. `random` is uniform from 0 to less than 1. A black map gives `None`.
    pub fn sample(&self, random: Vec2) -> Option<EnvironmentSample> {
        let uv = self.map.sample_uv(random)?;
        let pdf = self.map.pdf(uv);
        (pdf > 0.0).then(|| EnvironmentSample {
            direction: self.world_from_map * direction_at(uv),
            radiance: self.intensity * filtered(&self.map.image, uv),
            pdf,
        })
    }

    /// Returns the density with which [`PlacedEnvironment::sample`] draws a direction.
    pub fn pdf(&self, direction: Vec3A) -> f32 {
        self.map.pdf(uv_of(self.map_from_world * direction))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn placed(size: [u32; 2], texel: impl Fn(u32, u32) -> f32) -> PlacedEnvironment {
        let texels = (0..size[0] * size[1]).map(|index| Vec3::splat(texel(index % size[0], index / size[0])));
        let map = EnvironmentMap::new(RadianceImage { size, texels: texels.collect() });
        PlacedEnvironment::new(map.into(), DQuat::from_rotation_x(0.7), 2.0)
    }

    #[test]
    fn samples_have_their_stated_density_and_add_up_to_the_irradiance() {
        // The second is wider than its cells, by no whole factor.
        for size in [[64, 32], [2100, 32]] {
            let sun = |x, y| if [x, y] == [40, 9] { 10.0 * size[0] as f32 } else { 0.0 };
            let environment = placed(size, |x, y| sun(x, y) + y as f32 / 32.0);
            let normal = environment.world_from_map * direction_at(Vec2::new(40.0 / size[0] as f32, 0.2));
            let mut random = fastrand::Rng::with_seed(1);
            let samples = (0..20_000).filter_map(|_| environment.sample(Vec2::new(random.f32(), random.f32())));
            let mut irradiance = 0.0;
            let mut mismatches = 0;
            for EnvironmentSample { direction, radiance, pdf } in samples {
                irradiance += radiance.x * direction.dot(normal).max(0.0) / (PI * pdf * 20_000.0);
                let ratios = [environment.pdf(direction) / pdf, environment.radiance(direction).x / radiance.x];
                mismatches += usize::from(ratios.iter().any(|ratio| (ratio - 1.0).abs() > 0.02));
            }
            assert!(mismatches < 100, "{mismatches}");
            assert!((irradiance / environment.irradiance(normal).x - 1.0).abs() < 0.03, "{irradiance}");
        }
    }

    #[test]
    fn a_map_of_one_texel_is_even_and_a_black_one_has_no_samples() {
        let even = placed([1, 1], |_, _| 0.25);
        assert!((even.irradiance(Vec3A::X).x - 0.5).abs() < 0.002);
        assert_eq!(even.sample(Vec2::splat(0.3)).unwrap().radiance, Vec3A::splat(0.5));
        let black = placed([4, 2], |_, _| 0.0);
        assert!(black.sample(Vec2::ZERO).is_none() && black.pdf(Vec3A::Y) == 0.0);
    }
}
