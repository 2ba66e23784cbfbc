//! A table of a mesh's support function: how far it extends in each direction. With it, most neighbours are seen to
//! be no layers of each other without a look at their triangles.

use crate::raycast::MeshBlas;
use glam::{DVec3, Vec2, Vec3A, Vec4};

/// The directions are a grid of this many by this many on each face of a cube. It is odd, so that the axes are among
/// them.
const GRID_SIDE: usize = 5;
const DIRECTION_COUNT: usize = 6 * GRID_SIDE * GRID_SIDE;

/// A triangle faces away from a direction if their cosine is below this.
const FACING_AWAY: f32 = -0.3;

/// A mesh along one direction. Lengths are multiplied by that of the direction.
#[derive(Clone, Copy)]
pub struct Support<T> {
    /// No point is farther out than this.
    pub extent: T,
    /// How far behind that the first triangle lies that faces away. It is zero for a sheet that is seen from behind,
    /// and infinite for one that is seen from the front.
    pub thickness: T,
}

pub struct SupportTable {
    /// The centre of the mesh's box, from which the table is measured.
    centre: DVec3,
    /// By direction.
    samples: Vec<Support<f32>>,
    /// Along any unit direction.
    pub least_thickness: f32,
}

fn direction(index: usize) -> Vec3A {
    let coordinate = |step: usize| 2.0 * (step % GRID_SIDE) as f32 / (GRID_SIDE - 1) as f32 - 1.0;
    let cube_face = index / (GRID_SIDE * GRID_SIDE);
    let mut direction = Vec3A::ZERO;
    direction[cube_face % 3] = if cube_face < 3 { 1.0 } else { -1.0 };
    direction[(cube_face + 1) % 3] = coordinate(index);
    direction[(cube_face + 2) % 3] = coordinate(index / GRID_SIDE);
    direction
}

impl SupportTable {
    pub fn new(source: &MeshBlas) -> Self {
        let mesh = &source.mesh;
        let centre = source.bounds().centre();
        let with_normal = |triangle: usize| {
            let [a, b, c] = mesh.positions(triangle).map(|position| (position.as_dvec3() - centre).as_vec3a());
            ([a, b, c], (b - a).cross(c - a).normalize_or_zero())
        };
        let triangles: Vec<_> = (0..mesh.triangles().len()).map(with_normal).collect();
        let mut samples = Vec::new();
        // Four directions at a time, for SIMD.
        for first in (0..DIRECTION_COUNT).step_by(4) {
            let directions = [0, 1, 2, 3].map(|lane| direction((first + lane) % DIRECTION_COUNT));
            let [x, y, z] = [0, 1, 2].map(|axis| Vec4::from(directions.map(|direction| direction[axis])));
            let along = |vector: Vec3A| x * vector.x + y * vector.y + z * vector.z;
            let facing_away = FACING_AWAY * Vec4::from(directions.map(Vec3A::length));
            let mut extent = Vec4::NEG_INFINITY;
            let mut back_extent = Vec4::NEG_INFINITY;
            for &([a, b, c], normal) in &triangles {
                let own = along(a).max(along(b)).max(along(c));
                extent = extent.max(own);
                back_extent = Vec4::select(along(normal).cmplt(facing_away), back_extent.max(own), back_extent);
            }
            let thickness = extent - back_extent;
            samples.extend((0..4).map(|lane| Support { extent: extent[lane], thickness: thickness[lane] }));
        }
        samples.truncate(DIRECTION_COUNT);
        let thicknesses =
            samples.iter().enumerate().map(|(index, sample)| sample.thickness / direction(index).length());
        Self { centre, least_thickness: thicknesses.fold(f32::INFINITY, f32::min), samples }
    }

    /// The direction is in the mesh's space, and of any length.
    #[inline]
    pub fn along(&self, direction: DVec3) -> Support<f64> {
        let axis = direction.abs().max_position();
        let length = direction[axis].abs();
        let on_cube =
            Vec2::new((direction[(axis + 1) % 3] / length) as f32, (direction[(axis + 2) % 3] / length) as f32);
        let on_grid = (on_cube + 1.0) * (GRID_SIDE - 1) as f32 / 2.0;
        let [column, row] = on_grid.to_array().map(|coordinate| (coordinate as usize).min(GRID_SIDE - 2));
        let cube_face = axis + if direction[axis] < 0.0 { 3 } else { 0 };
        let first = (cube_face * GRID_SIDE + row) * GRID_SIDE + column;
        let [a, b, c, d] = [0, 1, GRID_SIDE, GRID_SIDE + 1].map(|offset| self.samples[first + offset]);
        // A support function is convex, so interpolating it never gives too little.
        let [u, v] = [on_grid.x - column as f32, on_grid.y - row as f32];
        let extent = (a.extent * (1.0 - u) + b.extent * u) * (1.0 - v) + (c.extent * (1.0 - u) + d.extent * u) * v;
        let thickness = a.thickness.min(b.thickness).min(c.thickness.min(d.thickness));
        Support {
            extent: self.centre.dot(direction) + length * f64::from(extent),
            thickness: length * f64::from(thickness),
        }
    }
}
