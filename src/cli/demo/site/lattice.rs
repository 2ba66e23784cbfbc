//! Lattice girders.

use crate::cli::demo::mesh::{Mesh, Point, spaced};
use glam::DVec3;

/// A girder whose chords run straight between the corners of its two ends.
pub struct Lattice<'a> {
    pub material: &'static str,
    pub from: &'a [Point],
    pub to: &'a [Point],
    pub panels: u32,
    /// The thickness of a chord, and of a brace.
    pub chord: f64,
    pub brace: f64,
}

impl Lattice<'_> {
    /// Adds the chords, and on each face a zigzag of diagonals with a strut at every other panel.
    pub fn add_to(&self, mesh: &mut Mesh) {
        let corners = self.from.len();
        let at = |corner: usize, share: f64| -> Point {
            DVec3::from(self.from[corner % corners]).lerp(self.to[corner % corners].into(), share).into()
        };
        let stations = Vec::from_iter(spaced(0.0, 1.0, self.panels + 1));
        for corner in 0..corners {
            mesh.beam(self.material, self.from[corner], self.to[corner], [self.chord; 2]);
            for (panel, &[start, end]) in stations.array_windows().enumerate() {
                let [first, second] = [corner + panel % 2, corner + 1 - panel % 2];
                mesh.beam(self.material, at(first, start), at(second, end), [self.brace; 2]);
                if panel % 2 == 0 {
                    mesh.beam(self.material, at(first, start), at(second, start), [0.9 * self.brace; 2]);
                }
            }
        }
    }
}

/// Returns the corners of a level square around the Z axis.
pub fn square(side: f64, z: f64) -> [Point; 4] {
    [[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]].map(|[x, y]| [x * side, y * side, z])
}
