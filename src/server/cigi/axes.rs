//! CIGI's body axes, which are forward, right and down, and poses along them.

use glam::{DQuat, DVec3, EulerRot};
use vizir_formats::cigi::Axes;

pub fn vector([forward, right, down]: [f64; 3]) -> DVec3 {
    DVec3::new(right, -down, -forward)
}

pub fn offset(vector: DVec3) -> [f64; 3] {
    [-vector.z, vector.x, -vector.y]
}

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

/// An offset, and roll, pitch and yaw.
#[derive(Clone, Copy, Default)]
pub struct Pose(pub [f64; 3], pub [f64; 3]);

impl Pose {
    pub fn update(&mut self, axes: Axes) {
        self.0.iter_mut().chain(&mut self.1).zip(axes).for_each(|(old, new)| *old = new.unwrap_or(*old));
    }

    /// The position and rotation that it has in the space where its origin has these.
    pub fn from(self, (position, turn): (DVec3, DQuat)) -> (DVec3, DQuat) {
        (position + turn * vector(self.0), turn * rotation(self.1))
    }
}

#[derive(Clone, Copy, Default)]
pub struct Rates {
    pub values: [f64; 6],
    pub is_local: bool,
}

impl Rates {
    pub fn moves(&self) -> bool {
        self.values != [0.0; 6]
    }

    pub fn advance(&self, pose: Pose, seconds: f64) -> Pose {
        let [x, y, z, angles @ ..] = self.values.map(|rate| rate * seconds);
        if !self.is_local {
            return Pose(offset(vector(pose.0) + vector([x, y, z])), [0, 1, 2].map(|at| pose.1[at] + angles[at]));
        }
        // It moves as it heads half way through, which keeps a circle from widening.
        let half = DQuat::from_scaled_axis(vector(angles.map(f64::to_radians)) / 2.0);
        let middle = rotation(pose.1) * half;
        Pose(offset(vector(pose.0) + middle * vector([x, y, z])), attitude(middle * half))
    }
}
