//! Three cameras, animated in the three ways that 3ds Max exports.

use super::{
    collada::{Document, SECONDS, aimed, matrix, node, rotate, translate},
    mesh::Point,
};
use glam::DVec3;

/// The point of a Bézier curve of any degree, eased in and out over the animation.
fn along(controls: &[Point], time: f64) -> DVec3 {
    let fraction = (time / SECONDS).powi(2) * (3.0 - 2.0 * time / SECONDS);
    let mut points: Vec<DVec3> = controls.iter().map(|&point| point.into()).collect();
    while points.len() > 1 {
        points = points.windows(2).map(|pair| pair[0].lerp(pair[1], fraction)).collect();
    }
    points[0]
}

/// Two target cameras, whose matrices are baked. The second also zooms.
pub fn add(document: &mut Document) -> String {
    let flight: [&[Point]; 2] = [
        &[[0.5, -15.5, 2.4], [2.5, -11.0, 1.6], [4.0, -9.5, 4.0], [10.5, -10.5, 7.0], [8.6, -7.8, 6.6]],
        &[[2.2, 0.0, 3.9], [3.0, 0.0, 3.5], [2.0, 0.0, 4.5], [1.0, -1.0, 4.5], [0.5, -1.0, 4.2]],
    ];
    let slinger: [&[Point]; 2] =
        [&[[3.4, -9.5, 1.7], [3.2, -7.5, 1.7]], &[[0.5, 3.0, 2.0], [0.0, 1.0, 4.5], [-2.0, -3.0, 1.4]]];
    document.eased("Slinger-camera/xfov", &[[0.0, 70.0], [SECONDS, 48.0]]);
    let camera = |(name, [eye, target], xfov): (&str, [&[Point]; 2], f64)| {
        let rows_at = |time| aimed(along(eye, time), along(target, time));
        document.baked(name, SECONDS, rows_at);
        node(name, &(matrix(rows_at(0.0)) + &document.camera(name, xfov, 1.0)))
    };
    [("Flight", flight, 76.0), ("Slinger", slinger, 70.0)].map(camera).concat()
}

/// A free camera that rides in the cab, with Bézier curves on its angles.
pub fn operator(document: &mut Document) -> String {
    document.eased("node-Operator/rotationZ.ANGLE", &[[0.0, 78.0], [4.0, 100.0], [SECONDS, 82.0]]);
    document.eased("node-Operator/rotationX.ANGLE", &[[0.0, 62.0], [4.0, 76.0], [SECONDS, 66.0]]);
    let turns = rotate("rotationZ", [0.0, 0.0, 1.0], 78.0) + &rotate("rotationX", [1.0, 0.0, 0.0], 62.0);
    node("Operator", &(translate([0.35, 0.0, 1.5]) + &turns + &document.camera("Operator", 88.0, 1.0)))
}
