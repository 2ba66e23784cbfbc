//! Three cameras, animated in the three ways that 3ds Max exports.

use super::{
    collada::{ColladaWriter, SECONDS, look_at_rows, matrix, node, rotate, translate},
    mesh::Point,
};
use glam::DVec3;

/// Evaluates a Bézier curve of any degree (de Casteljau), eased in and out over the animation by smoothstep.
fn eased_bezier(controls: &[Point], time: f64) -> DVec3 {
    let fraction = (time / SECONDS).powi(2) * (3.0 - 2.0 * time / SECONDS);
    let mut points: Vec<DVec3> = controls.iter().map(|&point| point.into()).collect();
    while points.len() > 1 {
        points = points.windows(2).map(|pair| pair[0].lerp(pair[1], fraction)).collect();
    }
    points[0]
}

/// A camera whose eye and target each follow a Bézier curve.
struct TargetCamera {
    name: &'static str,
    eye: &'static [Point],
    target: &'static [Point],
    xfov: f64,
}

const TARGET_CAMERAS: [TargetCamera; 2] = [
    TargetCamera {
        name: "Flight",
        eye: &[[0.5, -15.5, 2.4], [2.5, -11.0, 1.6], [4.0, -9.5, 4.0], [10.5, -10.5, 7.0], [8.6, -7.8, 6.6]],
        target: &[[2.2, 0.0, 3.9], [3.0, 0.0, 3.5], [2.0, 0.0, 4.5], [1.0, -1.0, 4.5], [0.5, -1.0, 4.2]],
        xfov: 76.0,
    },
    TargetCamera {
        name: "Slinger",
        eye: &[[3.4, -9.5, 1.7], [3.2, -7.5, 1.7]],
        target: &[[0.5, 3.0, 2.0], [0.0, 1.0, 4.5], [-2.0, -3.0, 1.4]],
        xfov: 70.0,
    },
];

/// Adds the target cameras, with a matrix key at every frame, and returns their nodes. "Slinger" also zooms.
pub fn add(collada: &mut ColladaWriter) -> String {
    collada.animate_bezier("Slinger-camera/xfov", &[[0.0, 70.0], [SECONDS, 48.0]]);
    let add_camera = |TargetCamera { name, eye, target, xfov }| {
        let rows_at = |time| look_at_rows(eased_bezier(eye, time), eased_bezier(target, time));
        collada.animate_matrix(name, SECONDS, rows_at);
        node(name, &(matrix(rows_at(0.0)) + &collada.camera(name, xfov, 1.0)))
    };
    TARGET_CAMERAS.map(add_camera).concat()
}

/// Adds the free camera in the cab, with Bézier curves on its angles, and returns its node.
pub fn operator(collada: &mut ColladaWriter) -> String {
    collada.animate_bezier("node-Operator/rotationZ.ANGLE", &[[0.0, 78.0], [4.0, 100.0], [SECONDS, 82.0]]);
    collada.animate_bezier("node-Operator/rotationX.ANGLE", &[[0.0, 62.0], [4.0, 76.0], [SECONDS, 66.0]]);
    let rotations = rotate("rotationZ", [0.0, 0.0, 1.0], 78.0) + &rotate("rotationX", [1.0, 0.0, 0.0], 62.0);
    node("Operator", &(translate([0.35, 0.0, 1.5]) + &rotations + &collada.camera("Operator", 88.0, 1.0)))
}
