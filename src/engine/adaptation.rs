//! The exposure of a picture from inside a hall under a sky, which follows the hall's daylight factor.
//!
//! The factor is metered by rays, as the share of the hall that is open or glazed. It follows from the state and the eye, and never
//! from an earlier picture, so screens, replays and both renderers agree.

use super::scene::Scene;
use crate::{
    model::bounds::Aabb,
    offline::bake::lattice,
    raycast::RayQuery,
    scene::{
        ray::{AlphaThreshold, Ray},
        reflection_probes::PlacedProbe,
    },
};
use glam::{DVec3, Vec2};
use std::f64::consts::TAU;
use vizir_formats::{
    Result,
    scene::{Kind, ReflectionProbe},
};

/// An interior that is narrower than this, in metres, is a cab or a cabin, from which the eye looks out.
const LEAST_HALL_WIDTH: f64 = 6.0;
/// The metres from a box's sides over which an eye adapts.
const ADAPTATION_DEPTH: f64 = 1.5;
/// The same from its floor and its roof.
const ADAPTATION_HEIGHT: f64 = 0.5;
const RAYS: u32 = 512;
/// How far beyond the box its walls may lie, in metres.
const WALL_MARGIN: f64 = 1.0;
/// The factor of a hall with no window, and about the least that so many rays can tell from none.
const LEAST_FACTOR: f64 = 0.01;
/// What stops daylight is at least half opaque, as what casts a cut-out's shadow is.
const OPAQUE: AlphaThreshold = AlphaThreshold(128);

/// Returns the least of some lengths along a box's axes, but for that along the most upright one.
fn least_across(probe: &PlacedProbe, mut lengths: DVec3) -> f64 {
    lengths[probe.world_from_box.matrix3.row(1).abs().max_position()] = f64::INFINITY;
    lengths.min_element()
}

/// Returns how far an eye has adapted to a probe's box: 0 outside, and 1 deep inside.
fn adaptation(probe: &PlacedProbe, eye: DVec3) -> f64 {
    let depths = probe.half_size - probe.world_from_box.inverse().transform_point3(eye).abs();
    (least_across(probe, depths) / ADAPTATION_DEPTH).min(depths.min_element() / ADAPTATION_HEIGHT).clamp(0.0, 1.0)
}

impl Scene {
    /// Exposes the sky for a picture from `eye`, which is the camera's and so the same for all screens. Only a renderer that `shades_interiors` has them darker than the open. A cab in
    /// a hall takes the hall's exposure.
    pub(super) fn adapt_to_daylight(&mut self, eye: DVec3, shades_interiors: bool) -> Result<()> {
        let mut factor = 1.0f64;
        if shades_interiors && self.world.sky().is_some() {
            for probe in Vec::from_iter(self.world.reflection_probes()) {
                // The first picture makes the TLAS, so that the first step into the hall does not have to.
                if self.is_metered(&probe) && !self.tlas.is_in_use() {
                    self.tlas.build_in_background(&self.world);
                }
                let share = adaptation(&probe, eye);
                if share > 0.0 && self.world.graph[probe.id].is_shown() {
                    factor = factor.min(self.daylight_factor(&probe)?.powf(share));
                }
            }
        }
        self.world.adapt_sky(factor);
        Ok(())
    }

    /// Returns whether a probe is a hall's, and states no factor.
    fn is_metered(&self, probe: &PlacedProbe) -> bool {
        let desc = self.description(probe);
        desc.daylight_factor.is_none()
            && desc.is_indoors
            && 2.0 * least_across(probe, probe.half_size) >= LEAST_HALL_WIDTH
    }

    fn description(&self, probe: &PlacedProbe) -> &ReflectionProbe {
        let Kind::ReflectionProbe(desc) = &self.world.graph[probe.id].kind else {
            unreachable!("it is a probe's node")
        };
        desc
    }

    fn daylight_factor(&mut self, probe: &PlacedProbe) -> Result<f64> {
        Ok(match self.is_metered(probe) {
            // On open ground, half of all rays escape.
            true => (2.0 * self.open_share(probe)?).clamp(LEAST_FACTOR, 1.0),
            false => self.description(probe).daylight_factor.unwrap_or(1.0),
        })
    }

    /// Returns the share of all directions in which a probe's eye sees out of its box. What moves does not count, as in its picture.
    fn open_share(&mut self, probe: &PlacedProbe) -> Result<f64> {
        let walls = Aabb { min: -probe.half_size, max: probe.half_size }.grown(WALL_MARGIN);
        let start = probe.world_from_box.inverse().transform_point3(probe.eye);
        let mut escaped = 0;
        for point in lattice::fibonacci(RAYS, Vec2::ZERO).map(|point| point.as_dvec2()) {
            let up = 1.0 - 2.0 * point.x;
            let (z, x) = (TAU * point.y).sin_cos();
            let direction = DVec3::new(x, 0.0, z) * (1.0 - up * up).sqrt() + DVec3::Y * up;
            let Some(inside) = Ray { origin: start, direction, t_max: f64::INFINITY }.clip(&walls) else { continue };
            let ray = Ray { origin: probe.eye, direction: probe.world_from_box.matrix3 * direction, t_max: inside.end };
            let query = RayQuery {
                threshold: OPAQUE,
                is_line_of_sight: true,
                passes_glass: true,
                static_with: Some(probe.id),
                ..RayQuery::new(ray)
            };
            escaped += u32::from(self.tlas.cast(&mut self.world, &query)?.is_none());
        }
        Ok(f64::from(escaped) / f64::from(RAYS))
    }
}
