//! The free camera, which the keys and the mouse fly.

use glam::{DQuat, DVec3, EulerRot};
use std::collections::HashSet;
use vizir::View;
use winit::keyboard::KeyCode;

const RADIANS_PER_PIXEL: f64 = 0.004;
/// At first it crosses the scene in this many seconds.
const CROSSING_SECONDS: f64 = 10.0;

const DIRECTIONS: [(KeyCode, DVec3); 6] = [
    (KeyCode::KeyW, DVec3::NEG_Z),
    (KeyCode::KeyS, DVec3::Z),
    (KeyCode::KeyA, DVec3::NEG_X),
    (KeyCode::KeyD, DVec3::X),
    (KeyCode::KeyQ, DVec3::NEG_Y),
    (KeyCode::KeyE, DVec3::Y),
];

pub struct FreeCamera {
    position: DVec3,
    yaw: f64,
    pitch: f64,
    /// In metres a second.
    speed: f64,
    /// The keys that are down.
    pub held: HashSet<KeyCode>,
}

impl FreeCamera {
    /// Starts from `view`, in a scene that is `extent` metres across.
    pub fn new(view: &View, extent: f64) -> Self {
        let [x, y, z] = view.forward();
        let yaw = f64::atan2(-x, -z);
        let pitch = y.clamp(-1.0, 1.0).asin();
        Self { position: view.position().into(), yaw, pitch, speed: extent / CROSSING_SECONDS, held: HashSet::new() }
    }

    fn rotation(&self) -> DQuat {
        DQuat::from_euler(EulerRot::YXZ, self.yaw, self.pitch, 0.0)
    }

    fn direction(&self) -> DVec3 {
        DIRECTIONS.iter().filter(|(key, _)| self.held.contains(key)).map(|(_, direction)| direction).sum()
    }

    pub fn is_moving(&self) -> bool {
        self.direction() != DVec3::ZERO
    }

    pub fn advance(&mut self, seconds: f64) {
        let boost = if self.held.contains(&KeyCode::ShiftLeft) { 4.0 } else { 1.0 };
        self.position += self.rotation() * self.direction().normalize_or_zero() * self.speed * boost * seconds;
    }

    /// Follows the mouse, by pixels dragged and scrolled.
    pub fn steer(&mut self, [right, down]: [f64; 2], scroll: f64) {
        self.yaw -= right * RADIANS_PER_PIXEL;
        self.pitch =
            (self.pitch - down * RADIANS_PER_PIXEL).clamp(-std::f64::consts::FRAC_PI_2, std::f64::consts::FRAC_PI_2);
        self.speed = (self.speed * (scroll / 200.0).exp()).clamp(1e-3, 1e5);
    }

    /// Returns `view` with this camera's pose.
    pub fn apply(&self, view: View) -> View {
        let [forward, up] = [DVec3::NEG_Z, DVec3::Y].map(|axis| (self.rotation() * axis).into());
        view.with_pose(self.position.into(), forward, up)
    }
}
