//! The hall's main dimensions, in metres.

use crate::cli::demo::mesh::{pose, spaced};
use glam::DAffine3;

pub const HALF_WIDTH: f64 = 11.0;
/// The distance between two frames.
pub const BAY: f64 = 6.0;
const BAYS: u32 = 9;
pub const HALF_LENGTH: f64 = BAY * BAYS as f64 / 2.0;
/// The height of the trusses' bottom chords.
pub const CHORD_HEIGHT: f64 = 11.5;
pub const RAIL_HEIGHT: f64 = 8.0;
/// The distance of each crane rail from the hall's centre line.
pub const RAIL_OFFSET: f64 = 10.1;

/// Returns the height of the roof's underside.
pub fn roof_height(x: f64) -> f64 {
    14.3 - 1.6 * x.abs() / HALF_WIDTH
}

/// Returns the Y of each frame, from the south gable to the north one.
pub fn frame_lines() -> impl Iterator<Item = f64> {
    spaced(-HALF_LENGTH, HALF_LENGTH, BAYS + 1)
}

/// Returns the poses of a part that is modelled for the east half of a bay, around the bay's middle: one for each half
/// of each bay.
pub fn half_bays() -> impl Iterator<Item = DAffine3> {
    frame_lines().skip(1).flat_map(|y| [0.0, 180.0].map(|degrees| pose([0.0, y - BAY / 2.0, 0.0], degrees)))
}
