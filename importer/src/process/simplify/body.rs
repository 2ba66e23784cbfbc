//! Lets the bulk of a solid move further than its width allows, for as long as its silhouette keeps its area.
//!
//! A share of the width guards against the worst case, in which both sides of a part move the same way all along. A
//! fitted level strays both in and out, so it can move several times as far and cover the same. Only the bulk is
//! trusted with that, since a small or thin part would count for too little in the silhouette of the whole.

use super::{bound::Rung, deviation::Gauge, silhouette::Silhouettes, target::Target, widths::SHARE};

/// The bulk is at least this share of the batch's radius wide, and the second share of its median width.
const OF_RADIUS: f32 = 0.25;
const OF_MEDIAN: f32 = 0.5;

/// How many times further the bulk may move than another part of its width.
const LOOSENING: f32 = 4.0;

/// The share by which the area may change in the views that are measured. Between them it is a little more.
const COVERAGE: f32 = 0.035;

pub struct Body {
    /// The least tolerance in the bulk.
    tolerance: f32,
    silhouettes: Silhouettes,
}

impl Body {
    /// There is none if all of a solid is thin.
    pub fn find(solid: &Target, gauge: Gauge) -> Option<Self> {
        let tolerance = (SHARE * OF_RADIUS * gauge.radius).max(OF_MEDIAN * median_tolerance(solid)?);
        let has_bulk = solid.surface.tolerances.iter().any(|&own| own >= tolerance);
        has_bulk.then(|| Self { tolerance, silhouettes: Silhouettes::of(solid) })
    }

    /// A copy of the solid or one of its levels, whose bulk may move further.
    pub fn loosen(&self, rung: &Rung) -> Rung {
        let mut surface = rung.target.surface.clone();
        for tolerance in
            surface.tolerances.iter_mut().filter(|own| **own > 0.0 && **own + rung.distance >= self.tolerance)
        {
            *tolerance = LOOSENING * (*tolerance + rung.distance) - rung.distance;
        }
        Rung { target: Target::new(surface), ..*rung }
    }

    pub fn is_kept_by(&self, level: &Target) -> bool {
        self.silhouettes.are_kept_by(&Silhouettes::of(level), COVERAGE)
    }
}

/// The tolerance that half of a surface's area has at least.
fn median_tolerance(Target { surface, .. }: &Target) -> Option<f32> {
    let area = |face: u32| {
        let [a, b, c] = surface.corners(surface.triangles()[face as usize]);
        f64::from((b - a).cross(c - a).length())
    };
    let mut faces: Vec<u32> = (0..surface.triangles().len() as u32).collect();
    faces.sort_by_cached_key(|&face| surface.tolerance(face).to_bits());
    let mut rest = faces.iter().map(|&face| area(face)).sum::<f64>() / 2.0;
    let median = faces.into_iter().find(|&face| {
        rest -= area(face);
        rest <= 0.0
    });
    median.map(|face| surface.tolerance(face))
}
