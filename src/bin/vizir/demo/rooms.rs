//! A walk through a baked control building. Its corridor runs along X.

mod decor;
mod furniture;
mod shell;

use super::{
    collada::{Document, aimed, matrix, node},
    mesh::Point,
};
use glam::DVec3;
use std::path::{Path, PathBuf};
use vizir::{BakeOptions, Result};

const SCENE: (&str, &str) = ("control-building.scene.xml", include_str!("files/control-building.scene.xml"));
const SECONDS: f64 = 30.0;

/// Where the walker's eye is and what it looks at, at even steps of time.
const WALK: [[Point; 2]; 13] = [
    [[7.0, 2.3, 1.7], [14.0, 8.5, 1.3]],
    [[8.0, 2.6, 1.7], [13.5, 9.0, 1.3]],
    [[10.5, 2.3, 1.7], [12.0, 9.0, 1.4]],
    [[14.0, 2.4, 1.7], [16.0, 9.0, 1.2]],
    [[15.6, 2.9, 1.7], [22.0, 2.0, 1.1]],
    [[15.6, 1.4, 1.7], [15.0, -5.0, 1.2]],
    [[15.6, -2.4, 1.7], [12.5, -6.0, 1.0]],
    [[14.9, -2.6, 1.7], [9.5, -3.6, 1.1]],
    [[16.0, 0.3, 1.7], [9.0, 0.5, 1.3]],
    [[12.0, 0.2, 1.7], [3.0, 0.0, 1.3]],
    [[7.8, 0.7, 1.7], [5.0, -3.5, 1.3]],
    [[7.7, -1.6, 1.7], [5.0, -6.5, 1.2]],
    [[7.4, -3.6, 1.7], [0.0, -3.8, 1.2]],
];

/// A cubic B-spline through the neighbourhood of the walk's points, which starts and ends at rest.
fn walked(time: f64, which: usize) -> DVec3 {
    let along = time / SECONDS * (WALK.len() + 1) as f64 - 1.0;
    let weight = |distance: f64| ((2.0 - distance).max(0.0).powi(3) - 4.0 * (1.0 - distance).max(0.0).powi(3)) / 6.0;
    let point = |index: i32| DVec3::from(WALK[index.clamp(0, WALK.len() as i32 - 1) as usize][which]);
    (-1..3).map(|step| along.floor() as i32 + step).map(|it| point(it) * weight((along - f64::from(it)).abs())).sum()
}

/// Writes the demo into `folder`, and gives its scene file. A bake that is there is kept.
pub fn build(folder: &Path) -> Result<PathBuf> {
    let mut document = Document::default();
    let images = decor::add(&mut document);
    let rows_at = |time| aimed(walked(time, 0), walked(time, 1));
    document.baked("Walk", SECONDS, rows_at);
    let nodes = [
        node("Walk", &(matrix(rows_at(0.0)) + &document.camera("Walk", 80.0, 0.1))),
        shell::add(&mut document),
        furniture::add(&mut document),
    ];
    let scene = super::import(folder, "rooms", (document.finish(&nodes.concat()), images), &[SCENE])?;

    if folder.join("control-building.bake").exists() {
        return Ok(scene);
    }
    // A quick bake. The yard is large, and the probes' light is good enough for it.
    let mut options = BakeOptions::default();
    (options.texel, options.rays, options.moving) = (Some(0.15), 32, vec!["Yard".into()]);
    vizir::bake(&scene, &[], &options, |_| true)?;
    Ok(scene)
}
