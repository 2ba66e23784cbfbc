//! Rays, and where they strike.

use crate::model::bounds::Aabb;
use glam::{DAffine3, DVec3};
use std::ops::Range;

/// The points `origin + t * direction`, for t from 0 to `reach`. A transform keeps t, so the direction has any length.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub origin: DVec3,
    pub direction: DVec3,
    /// It may be infinite.
    pub reach: f64,
}

/// Where a ray meets a surface, in the ray's space.
#[derive(Clone, Debug)]
pub struct RayHit {
    pub t: f64,
    /// Square to the surface, of any length and on either side.
    pub normal: DVec3,
    /// In linear light, with its opacity. A mesh leaves this to its material.
    pub color: [f32; 4],
    /// What the node type adds to the reply.
    pub details: Option<crate::command::HitDetails>,
}

impl Ray {
    pub fn at(&self, t: f64) -> DVec3 {
        self.origin + t * self.direction
    }

    /// The same ray in the space of a node; `None` if the node is flattened.
    pub fn within(&self, world_from_node: &DAffine3) -> Option<Self> {
        let inverse = world_from_node.matrix3.inverse();
        let (origin, direction) = (inverse * (self.origin - world_from_node.translation), inverse * self.direction);
        (origin.is_finite() && direction.is_finite()).then_some(Self { origin, direction, ..*self })
    }

    /// The values of t at which it is in a box.
    #[inline]
    pub fn span(&self, bounds: &Aabb) -> Option<Range<f64>> {
        let (mut start, mut end) = (0.0f64, self.reach);
        for axis in 0..3 {
            let (origin, step) = (self.origin[axis], self.direction[axis].recip());
            let (near, far) = if step < 0.0 { (bounds.max, bounds.min) } else { (bounds.min, bounds.max) };
            // Along a face these are not numbers, and `max` and `min` pass them over.
            (start, end) = (start.max((near[axis] - origin) * step), end.min((far[axis] - origin) * step));
        }
        (start <= end && start.is_finite()).then_some(start..end)
    }

    /// Möller and Trumbore's test, from either side. Edges overlap a little, so that no ray slips between neighbours.
    pub fn triangle(&self, [a, b, c]: [DVec3; 3]) -> Option<RayHit> {
        const OVERLAP: f64 = 1e-9;
        let (ab, ac, from_a) = (b - a, c - a, self.origin - a);
        let (across, along) = (self.direction.cross(ac), from_a.cross(ab));
        let [u, v, t] = [from_a.dot(across), self.direction.dot(along), ac.dot(along)].map(|it| it / ab.dot(across));
        let is_inside = u >= -OVERLAP && v >= -OVERLAP && u + v <= 1.0 + OVERLAP;
        (is_inside && (0.0..=self.reach).contains(&t)).then(|| RayHit::new(t, ab.cross(ac)))
    }
}

impl RayHit {
    pub fn new(t: f64, normal: DVec3) -> Self {
        Self { t, normal, color: [1.0; 4], details: Default::default() }
    }
}
