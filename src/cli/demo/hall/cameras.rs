//! The three animated cameras.

use super::motion::{SECONDS, eased};
use crate::cli::demo::{
    gltf::{GltfWriter, Id},
    mesh::{Point, aimed, pose},
};
use glam::{DAffine3, DVec3};

/// A camera whose eye and target each follow a Bézier curve.
struct TargetCamera {
    name: &'static str,
    eye: &'static [Point],
    target: &'static [Point],
    /// The vertical angle of view at the start and at the end, in degrees.
    yfov: [f64; 2],
}

const TARGET_CAMERAS: [TargetCamera; 2] = [
    TargetCamera {
        name: "Flight",
        eye: &[
            [0.4, -16.5, 1.7],
            [1.5, -16.0, 1.5],
            [2.2, -15.8, 1.2],
            [2.2, -15.6, 1.2],
            [4.0, -14.0, 3.0],
            [4.6, -13.0, 7.2],
        ],
        target: &[[0.5, 0.0, 3.7], [-0.3, 0.0, 4.0], [-0.8, 0.0, 4.6], [-1.0, -1.0, 4.4], [-0.5, -1.0, 4.4]],
        yfov: [52.0, 52.0],
    },
    TargetCamera {
        name: "Slinger",
        eye: &[[3.4, -9.5, 1.7], [3.2, -7.5, 1.7]],
        target: &[[0.5, 3.0, 2.0], [0.0, 1.0, 4.5], [-2.0, -3.0, 1.4]],
        yfov: [48.0, 36.0],
    },
];

/// Evaluates a Bézier curve of any degree (de Casteljau), eased in and out over the animation.
fn eased_bezier(controls: &[Point], time: f64) -> DVec3 {
    let fraction = eased(&[[0.0, 0.0], [SECONDS, 1.0]], time);
    let mut points: Vec<DVec3> = controls.iter().map(|&point| point.into()).collect();
    while points.len() > 1 {
        points = points.windows(2).map(|pair| pair[0].lerp(pair[1], fraction)).collect();
    }
    points[0]
}

pub fn add(gltf: &mut GltfWriter) {
    for TargetCamera { name, eye, target, yfov: [first, last] } in TARGET_CAMERAS {
        let node = gltf.node(name, None, DAffine3::IDENTITY);
        gltf.camera(node, SECONDS, |time| eased(&[[0.0, first], [SECONDS, last]], time));
        gltf.animate(node, SECONDS, |time| aimed(eased_bezier(eye, time), eased_bezier(target, time)));
    }
}

/// Adds the camera at the operator's eyes, and returns its node, which belongs in the cab.
pub fn operator(gltf: &mut GltfWriter) -> Id {
    let node = gltf.node("Operator", None, DAffine3::IDENTITY);
    gltf.camera(node, SECONDS, |_| 60.0);
    gltf.animate(node, SECONDS, |time| {
        let heading = eased(&[[0.0, 78.0], [4.0, 100.0], [SECONDS, 82.0]], time);
        let pitch = eased(&[[0.0, -30.0], [4.0, -18.0], [SECONDS, -28.0]], time);
        pose([0.1, 0.0, 1.4], heading) * DAffine3::from_rotation_x(pitch.to_radians())
    });
    node
}
