//! CIGI's body axes, which are forward, right and down, and poses along them.

use crate::scene::pose::Pose;
use glam::{DQuat, DVec3, EulerRot};
use vizir_formats::cigi::Axes;

/// Converts an offset along the body axes to a vector in the scene's axes.
pub fn vector([forward, right, down]: [f64; 3]) -> DVec3 {
    DVec3::new(right, -down, -forward)
}

/// The inverse of [`vector`].
pub fn offset(vector: DVec3) -> [f64; 3] {
    [-vector.z, vector.x, -vector.y]
}

/// Converts roll, pitch and yaw in degrees to a rotation in the scene's axes.
pub fn rotation(attitude: [f64; 3]) -> DQuat {
    let [roll, pitch, yaw] = attitude.map(f64::to_radians);
    DQuat::from_euler(EulerRot::YXZ, -yaw, pitch, -roll)
}

/// The roll, pitch and yaw of a rotation, with the yaw from 0 to 360.
pub fn attitude(rotation: DQuat) -> [f64; 3] {
    let (yaw, pitch, roll) = rotation.to_euler(EulerRot::YXZ);
    // Rounding must not turn north into 360.
    let yaw = if yaw > 1e-9 { std::f64::consts::TAU - yaw } else { yaw.abs() };
    [-roll, pitch, yaw].map(f64::to_degrees)
}

/// The azimuth and elevation of a unit vector.
pub fn bearing(direction: DVec3) -> [f64; 2] {
    [f64::atan2(direction.x, 0.0 - direction.z), direction.y.clamp(-1.0, 1.0).asin()].map(f64::to_degrees)
}

/// A pose as CIGI states it.
#[derive(Clone, Copy, Default)]
pub struct BodyPose {
    /// Forward, right and down, in metres.
    pub offset: [f64; 3],
    /// Roll, pitch and yaw, in degrees.
    pub attitude: [f64; 3],
}

impl BodyPose {
    /// Takes the axes that a packet states, and keeps the others.
    pub fn update(&mut self, axes: Axes) {
        for (old, new) in self.offset.iter_mut().chain(&mut self.attitude).zip(axes) {
            *old = new.unwrap_or(*old);
        }
    }

    pub fn transform(self) -> Pose {
        Pose { position: vector(self.offset), rotation: rotation(self.attitude) }
    }
}

/// Linear and angular velocity, as Rate Control states them.
#[derive(Clone, Copy, Default)]
pub struct Rates {
    /// Along the three axes and then about them, per second.
    pub values: [f64; 6],
    /// Whether they are in the body's own axes, and not its parent's.
    pub is_local: bool,
}

impl Rates {
    pub fn moves(&self) -> bool {
        self.values != [0.0; 6]
    }

    pub fn advance(&self, pose: BodyPose, seconds: f64) -> BodyPose {
        let [x, y, z, angles @ ..] = self.values.map(|rate| rate * seconds);
        if !self.is_local {
            return BodyPose {
                offset: offset(vector(pose.offset) + vector([x, y, z])),
                attitude: std::array::from_fn(|axis| pose.attitude[axis] + angles[axis]),
            };
        }
        // The midpoint method: it moves along its heading at half the step, so a circular path does not spiral out.
        let half = DQuat::from_scaled_axis(vector(angles.map(f64::to_radians)) / 2.0);
        let middle = rotation(pose.attitude) * half;
        BodyPose { offset: offset(vector(pose.offset) + middle * vector([x, y, z])), attitude: attitude(middle * half) }
    }
}
