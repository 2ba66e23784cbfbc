//! A camera that the mouse turns around a point, as in a modelling program.

use glam::{DQuat, DVec3, EulerRot};
use std::f64::consts::FRAC_PI_2;
use vizir::{Engine, Projection, Result, View};

const RADIANS_PER_PIXEL: f64 = 0.008;

/// Scrolling by so many pixels changes the distance by a factor of e.
const PIXELS_PER_ZOOM: f64 = 250.0;

/// The least and the most distance from the pivot, in metres.
const MIN_DISTANCE: f64 = 1e-4;
const MAX_DISTANCE: f64 = 1e8;

/// How far ahead the pivot lies where the picture shows nothing to turn around, in metres.
const DEFAULT_DISTANCE: f64 = 10.0;

/// The points of a picture at which a surface is looked for, from the middle outwards, as shares of its size.
const PROBES: [[f64; 2]; 7] =
    [[0.5, 0.5], [0.5, 0.65], [0.35, 0.5], [0.65, 0.5], [0.5, 0.35], [0.5, 0.85], [0.5, 0.15]];

/// The vertical angle of its lens, where the view that it takes over has none.
const DEFAULT_YFOV: f64 = 45.0;

/// What the mouse does, in pixels to the right and down.
#[derive(Clone, Copy)]
pub enum Gesture {
    Turn([f64; 2]),
    Pan([f64; 2]),
    /// Above 0 goes nearer.
    Zoom(f64),
}

#[derive(Clone)]
pub struct Orbit {
    pivot: DVec3,
    distance: f64,
    yaw: f64,
    pitch: f64,
    /// In degrees.
    yfov: f64,
}

impl Orbit {
    /// Takes over from a view, with the pivot as far ahead as what a picture of `size` shows.
    pub fn new(engine: &mut Engine, view: &View, size: [u32; 2]) -> Self {
        let view = engine.pose(view);
        let (position, forward) = (DVec3::from(view.position()), DVec3::from(view.forward()));
        let [width, height] = size.map(f64::from);
        // A ray fails in a damaged region of blocks, which the engine has reported and is no place to turn around.
        let hit = PROBES.iter().find_map(|[x, y]| engine.pick(&view, size, [x * width, y * height]).ok()?);
        let depth = hit.map(|hit| forward.dot(DVec3::from(hit.position) - position));
        let distance = depth.unwrap_or(DEFAULT_DISTANCE).clamp(MIN_DISTANCE, MAX_DISTANCE);
        let from_xfov = |xfov: f64| 2.0 * ((xfov.to_radians() / 2.0).tan() * height / width).atan().to_degrees();
        // Looking straight up or down, the heading is in the view's up.
        let heading = if forward.y.abs() > 0.999_999 { DVec3::from(view.up()) * -forward.y } else { forward };
        Self {
            pivot: position + forward * distance,
            distance,
            yaw: f64::atan2(-heading.x, -heading.z),
            pitch: forward.y.clamp(-1.0, 1.0).asin(),
            yfov: view.yfov_degrees().or(view.xfov_degrees().map(from_xfov)).unwrap_or(DEFAULT_YFOV),
        }
    }

    fn rotation(&self) -> DQuat {
        DQuat::from_euler(EulerRot::YXZ, self.yaw, self.pitch, 0.0)
    }

    /// Half the picture's height, one metre ahead.
    fn half_height(&self) -> f64 {
        (self.yfov.to_radians() / 2.0).tan()
    }

    /// Follows the mouse in a picture that is `height` pixels high.
    pub fn steer(&mut self, gesture: Gesture, height: u32) {
        match gesture {
            Gesture::Turn([right, down]) => {
                self.yaw -= right * RADIANS_PER_PIXEL;
                self.pitch = (self.pitch - down * RADIANS_PER_PIXEL).clamp(-FRAC_PI_2, FRAC_PI_2);
            }
            Gesture::Pan([right, down]) => {
                let metres_per_pixel = 2.0 * self.distance * self.half_height() / f64::from(height.max(1));
                self.pivot += self.rotation() * DVec3::new(-right, down, 0.0) * metres_per_pixel;
            }
            Gesture::Zoom(pixels) => {
                self.distance = (self.distance * (-pixels / PIXELS_PER_ZOOM).exp()).clamp(MIN_DISTANCE, MAX_DISTANCE);
            }
        }
    }

    /// Puts the box of a diagonal into the middle of a picture of `size`, from the same direction. A point keeps the distance.
    pub fn frame(&mut self, [min, max]: [DVec3; 2], [width, height]: [u32; 2]) {
        let narrower = self.half_height() * (f64::from(width) / f64::from(height)).min(1.0);
        self.pivot = min.midpoint(max);
        if min != max {
            self.distance = (min.distance(max) / 2.0 / narrower.atan().sin()).clamp(MIN_DISTANCE, MAX_DISTANCE);
        }
    }

    /// Returns `view` with this camera's pose and lens. Its near plane follows the distance, so that a bolt can be seen as
    /// well as a site.
    pub fn apply(&self, view: View) -> Result<View> {
        let [forward, up] = [DVec3::NEG_Z, DVec3::Y].map(|axis| self.rotation() * axis);
        let view = view.with_pose((self.pivot - forward * self.distance).into(), forward.into(), up.into());
        let near = (self.distance / 100.0).min(1.0);
        view.with_clip_planes(near, None)?.with_projection(Projection::VerticalFov { degrees: self.yfov })
    }
}
