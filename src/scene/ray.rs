//! Rays and their hits in double precision, as the nodes of a scene answer them.

use crate::{command::HitDetails, model::bounds::Aabb};
use glam::{DAffine3, DVec3};
use std::ops::Range;

/// The points `origin + t * direction`, for t from 0 to `t_max`. A transform keeps t, so the direction has any length.
#[derive(Clone, Copy, Debug)]
pub struct Ray {
    pub origin: DVec3,
    pub direction: DVec3,
    /// It may be infinite.
    pub t_max: f64,
}

/// Where a ray meets a surface, in the ray's space.
#[derive(Clone, Debug)]
pub struct RayHit {
    pub t: f64,
    /// Perpendicular to the surface, of any length and on either side.
    pub normal: DVec3,
    /// In linear light, with its opacity. A mesh leaves this to its material.
    pub color: [f32; 4],
    /// What the node type adds to the reply.
    pub details: Option<HitDetails>,
}

/// The least opacity, in 255ths, of a point that stops a ray.
#[derive(Clone, Copy, PartialEq)]
pub struct AlphaThreshold(pub u8);

impl AlphaThreshold {
    /// Every surface stops the ray, and no texture is read.
    pub const NONE: Self = Self(0);
    /// The ray passes only what cannot be seen, such as the holes of a wire mesh.
    pub const VISIBLE: Self = Self(1);

    pub fn is_met_by(self, opacity: f32) -> bool {
        self == Self::NONE || (255.0 * opacity).round() >= f32::from(self.0)
    }
}

impl Ray {
    pub fn at(&self, t: f64) -> DVec3 {
        self.origin + t * self.direction
    }

    /// The same ray in the space of a node; `None` if the node is flattened.
    pub fn to_local(self, world_from_node: &DAffine3) -> Option<Self> {
        let inverse = world_from_node.matrix3.inverse();
        let origin = inverse * (self.origin - world_from_node.translation);
        let direction = inverse * self.direction;
        (origin.is_finite() && direction.is_finite()).then_some(Self { origin, direction, ..self })
    }

    /// The values of t at which it is in a box.
    #[inline]
    pub fn clip(&self, bounds: &Aabb) -> Option<Range<f64>> {
        let mut inside = 0.0f64..self.t_max;
        for axis in 0..3 {
            let reciprocal = self.direction[axis].recip();
            let [near, far] = if reciprocal < 0.0 { [bounds.max, bounds.min] } else { [bounds.min, bounds.max] };
            // In the plane of a face these are NaN, which `max` and `min` pass over.
            inside.start = inside.start.max((near[axis] - self.origin[axis]) * reciprocal);
            inside.end = inside.end.min((far[axis] - self.origin[axis]) * reciprocal);
        }
        (inside.start <= inside.end && inside.start.is_finite()).then_some(inside)
    }
}

impl RayHit {
    pub fn new(t: f64, normal: DVec3) -> Self {
        Self { t, normal, color: [1.0; 4], details: Default::default() }
    }
}
