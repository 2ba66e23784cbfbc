//! A crane's hook block. Its origin is on the axle of its sheaves, which runs along Y.

use super::fittings::bolt;
use crate::cli::demo::mesh::{Axis, Mesh, SIDES, spaced};
use glam::DVec3;

pub const SHEAVE_RADIUS: f64 = 0.25;
/// How far the saddle of the hook lies below the axle.
pub const SADDLE_DROP: f64 = 0.88;

/// Two sheaves between cheek plates, and a forged hook with its latch.
pub fn hook_block() -> Mesh {
    let mut mesh = Mesh::default();
    let cheek = [
        [-0.13, -0.48],
        [0.13, -0.48],
        [0.32, -0.1],
        [0.32, 0.13],
        [0.15, 0.31],
        [-0.15, 0.31],
        [-0.32, 0.13],
        [-0.32, -0.1],
    ];
    for side in SIDES {
        mesh.prism("Hazard", Axis::Y, [side * 0.135, side * 0.165], &cheek);
        mesh.disc("Dark", [0.0, side * 0.035, 0.0], [0.0, side * 0.125, 0.0], SHEAVE_RADIUS + 0.025);
        for [x, z] in [[-0.26, 0.0], [0.26, 0.0], [0.0, 0.25], [0.0, -0.4]] {
            bolt(&mut mesh, [x, side * 0.165, z], [0.0, side, 0.0]);
        }
    }
    mesh.disc("Steel", [0.0, -0.2, 0.0], [0.0, 0.2, 0.0], 0.075);
    mesh.block("Dark", [-0.1, -0.135, -0.47], [0.1, 0.135, -0.33]);

    let bend_radius = 0.135;
    let centre = DVec3::new(0.0, 0.0, 0.08 - SADDLE_DROP);
    let bend = spaced(130.0, 395.0, 14)
        .map(f64::to_radians)
        .map(|angle| centre + bend_radius * DVec3::new(angle.cos(), 0.0, angle.sin()));
    let shank = [[0.0, 0.0, -0.45], [0.0, 0.0, -0.58], [-0.03, 0.0, -0.64]].map(DVec3::from);
    let path = Vec::from_iter(shank.into_iter().chain(bend));
    mesh.tube("Red", &path, |share| (0.045 + 0.03 * share).min(0.19 * (1.0 - share) + 0.005));
    mesh.beam("Galvanised", [0.03, 0.0, -0.6], path[path.len() - 1].into(), [0.035, 0.01]);
    mesh
}
