//! A rigid transform, as cameras, smoothed nodes and CIGI's entities have.

use glam::{DAffine3, DQuat, DVec3};
use serde::{Deserialize, Serialize};
use vizir_formats::transform::look_rotation;

/// A position and a rotation. The default is the identity.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    pub position: DVec3,
    pub rotation: DQuat,
}

impl Pose {
    /// A node's world transform without its scale.
    pub fn of_node(world: &DAffine3) -> Self {
        Self { position: world.translation, rotation: look_rotation(world) }
    }

    pub fn transform_point(self, point: DVec3) -> DVec3 {
        self.position + self.rotation * point
    }

    pub fn inverse_transform_point(self, point: DVec3) -> DVec3 {
        self.rotation.inverse() * (point - self.position)
    }
}

/// `parent * child`, as with matrices.
impl std::ops::Mul for Pose {
    type Output = Self;

    fn mul(self, child: Self) -> Self {
        Self { position: self.transform_point(child.position), rotation: self.rotation * child.rotation }
    }
}
