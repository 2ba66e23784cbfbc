//! The `rooms` demo: a walk through a control building with baked light. Its corridor runs along X.

mod building;
mod furniture;
mod materials;

use super::{
    File,
    collada::{ColladaWriter, look_at_rows, matrix, node},
    mesh::Point,
};
use glam::DVec3;
use std::path::{Path, PathBuf};
use vizir::{BakeOptions, Result};

const SCENE: &str = include_str!("files/control-building.scene.xml");
const SECONDS: f64 = 30.0;

struct Waypoint {
    eye: Point,
    target: Point,
}

/// The control points of the walk, at equal steps of time.
const WALK: [Waypoint; 13] = [
    Waypoint { eye: [7.0, 2.3, 1.7], target: [14.0, 8.5, 1.3] },
    Waypoint { eye: [8.0, 2.6, 1.7], target: [13.5, 9.0, 1.3] },
    Waypoint { eye: [10.5, 2.3, 1.7], target: [12.0, 9.0, 1.4] },
    Waypoint { eye: [14.0, 2.4, 1.7], target: [16.0, 9.0, 1.2] },
    Waypoint { eye: [15.6, 2.9, 1.7], target: [22.0, 2.0, 1.1] },
    Waypoint { eye: [15.6, 1.4, 1.7], target: [15.0, -5.0, 1.2] },
    Waypoint { eye: [15.6, -2.4, 1.7], target: [12.5, -6.0, 1.0] },
    Waypoint { eye: [14.9, -2.6, 1.7], target: [9.5, -3.6, 1.1] },
    Waypoint { eye: [16.0, 0.3, 1.7], target: [9.0, 0.5, 1.3] },
    Waypoint { eye: [12.0, 0.2, 1.7], target: [3.0, 0.0, 1.3] },
    Waypoint { eye: [7.8, 0.7, 1.7], target: [5.0, -3.5, 1.3] },
    Waypoint { eye: [7.7, -1.6, 1.7], target: [5.0, -6.5, 1.2] },
    Waypoint { eye: [7.4, -3.6, 1.7], target: [0.0, -3.8, 1.2] },
];

/// Evaluates the uniform cubic B-spline of the waypoints' eyes or targets. The end points are repeated, so that the
/// walk starts and ends at rest.
fn walk_spline(time: f64, point_of: fn(&Waypoint) -> Point) -> DVec3 {
    let along = time / SECONDS * (WALK.len() + 1) as f64 - 1.0;
    let weight = |distance: f64| ((2.0 - distance).max(0.0).powi(3) - 4.0 * (1.0 - distance).max(0.0).powi(3)) / 6.0;
    let point = |index: i32| DVec3::from(point_of(&WALK[index.clamp(0, WALK.len() as i32 - 1) as usize]));
    (-1..3).map(|step| along.floor() as i32 + step).map(|it| point(it) * weight((along - f64::from(it)).abs())).sum()
}

/// Returns the Collada file and its textures.
fn export() -> Vec<File> {
    let mut collada = ColladaWriter::default();
    let mut files = materials::add(&mut collada);
    let rows_at = |time| look_at_rows(walk_spline(time, |it| it.eye), walk_spline(time, |it| it.target));
    collada.animate_matrix("Walk", SECONDS, rows_at);
    let nodes = [
        node("Walk", &(matrix(rows_at(0.0)) + &collada.camera("Walk", 80.0, 0.1))),
        building::add(&mut collada),
        furniture::add(&mut collada),
    ];
    files.push(("rooms.dae".into(), collada.finish(&nodes.concat()).into()));
    files
}

/// Writes the demo into `folder`, and returns its scene file. An existing scene and bake are kept.
pub fn build(folder: &Path) -> Result<PathBuf> {
    let scene = folder.join("control-building.scene.xml");
    if !scene.exists() {
        super::import(folder, "rooms.dae", export())?;
        super::write(folder, [("control-building.scene.xml".into(), SCENE.into())])?;
    }
    if folder.join("control-building.bake").exists() {
        return Ok(scene);
    }
    // The yard is large, so it gets no light map: as a "moving" node it is lit by the probes.
    let options = BakeOptions { texel: Some(0.15), rays: 32, moving: vec!["Yard".into()], ..BakeOptions::default() };
    vizir::bake(&scene, &[], &options, |_| true)?;
    Ok(scene)
}
