//! The environment map as a bake's light, in two parts.
//!
//! Its small bright parts, such as a sun, are a list of directions of equal power. Texels that see all of them then get the
//! same light, with no noise. The rest is smooth, and is sampled at random.

use super::lattice;
use crate::{
    model::{
        environment::read_map,
        environment_map::{EnvironmentMap, EnvironmentSample, PlacedEnvironment},
    },
    scene::{environment::EnvironmentNode, world::World},
};
use glam::{Vec2, Vec2Swizzles, Vec3A};
use std::{f32::consts::PI, sync::Arc};
use vizir_formats::Result;

/// A part of the map is bright where a steradian like it would have more than this share of the map's power.
const MIN_BRIGHT_PDF: f32 = 2.0;
/// The samples by which the bright parts are measured, and the beams that they are resampled to.
const SAMPLES: u32 = 1 << 15;
const BEAMS: usize = 1024;

/// One direction of the bright parts.
#[derive(Clone, Copy)]
pub struct Beam {
    pub direction: Vec3A,
    /// What the bright parts would give a surface that faces them, if all lay in this direction.
    pub irradiance: Vec3A,
}

pub struct BakeEnvironment {
    pub placed: PlacedEnvironment,
    /// Empty if the map has no bright parts.
    beams: Vec<Beam>,
}

impl BakeEnvironment {
    pub fn load(world: &World, node: EnvironmentNode) -> Result<Self> {
        let map = EnvironmentMap::new(read_map(&world.content, &node.desc.map, &world.graph[node.id].place)?);
        let placed = PlacedEnvironment::new(Arc::new(map), node.rotation, node.desc.intensity);
        Ok(Self { beams: beams(&placed), placed })
    }

    /// Returns the smooth part along a direction.
    pub fn smooth_at(&self, direction: Vec3A) -> Option<EnvironmentSample> {
        let pdf = self.placed.pdf(direction);
        (pdf <= MIN_BRIGHT_PDF).then(|| EnvironmentSample { direction, radiance: self.placed.radiance(direction), pdf })
    }

    /// Draws a direction by the map's brightness, and returns it if it is in the smooth part.
    pub fn sample_smooth(&self, point: Vec2) -> Option<EnvironmentSample> {
        self.placed.sample(point.yx()).filter(|sample| sample.pdf <= MIN_BRIGHT_PDF)
    }

    /// Returns one of the beams, for a number from 0 to less than 1.
    pub fn beam(&self, along: f32) -> Option<Beam> {
        self.beams.get(((along * BEAMS as f32) as usize).min(BEAMS - 1)).copied()
    }
}

/// Systematic resampling of the bright samples by their power.
fn beams(placed: &PlacedEnvironment) -> Vec<Beam> {
    let samples = lattice::fibonacci(SAMPLES, Vec2::splat(0.5)).filter_map(|point| placed.sample(point.yx()));
    let bright: Vec<_> = samples.filter(|sample| sample.pdf > MIN_BRIGHT_PDF).collect();
    let power = |sample: &EnvironmentSample| f64::from(sample.radiance.element_sum() / (PI * sample.pdf));
    let total: f64 = bright.iter().map(power).sum();
    let mut beams = Vec::new();
    let mut cumulative = 0.0;
    for sample in &bright {
        cumulative += power(sample);
        while (beams.len() as f64 + 0.5) * total < cumulative * BEAMS as f64 {
            let hue = sample.radiance / sample.radiance.element_sum();
            beams.push(Beam { direction: sample.direction, irradiance: hue * (total / f64::from(SAMPLES)) as f32 });
        }
    }
    beams
}
