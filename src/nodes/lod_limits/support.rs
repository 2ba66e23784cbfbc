//! A table of a mesh's support function: how far it extends in each direction. With it, most neighbours are seen to
//! be no layers of each other without a look at their triangles.

use crate::raycast::MeshBlas;
use glam::{DVec3, Mat3A, Vec3A, Vec4, Vec4Swizzles};

/// The directions are a grid of this many by this many on three faces of a cube, each with its opposite. It is odd, so
/// that the axes are among them.
const GRID_SIDE: usize = 5;
const DIRECTION_COUNT: usize = 3 * GRID_SIDE * GRID_SIDE;
const CELLS_A_SIDE: usize = GRID_SIDE - 1;

/// A triangle faces away from a direction if their cosine is below this.
const FACING_AWAY: f32 = -0.3;

/// A mesh along a direction (side 0) and against it (side 1), from its centre. Lengths are multiplied by that of the
/// direction.
#[derive(Clone, Copy)]
pub struct Support {
    /// The fronts, and then the backs.
    faces: Vec4,
}

impl Support {
    /// See [`Faces::front`](super::slabs::Faces::front).
    #[inline]
    pub fn front(&self, side: usize) -> f32 {
        self.faces[side]
    }

    /// See [`Faces::back`](super::slabs::Faces::back).
    #[inline]
    pub fn back(&self, side: usize) -> f32 {
        self.faces[2 + side]
    }
}

/// The bilinear function of a [`Support`] between four directions of the grid. It fills a cache line.
#[derive(Clone, Copy)]
#[repr(align(64))]
struct Cell {
    origin: Vec4,
    per_u: Vec4,
    per_v: Vec4,
    per_uv: Vec4,
}

impl Cell {
    /// Each corner has the extents on the two sides, and then the thicknesses. A thickness is how far behind the extent
    /// the first triangle lies that faces away. It is zero for a sheet that is seen from behind, and infinite for one that
    /// is seen from the front.
    fn new(corners: [Vec4; 4]) -> Self {
        let thicknesses = corners.into_iter().fold(Vec4::INFINITY, Vec4::min);
        // A support function is convex, so interpolating it never gives too little.
        let [a, b, c, d] = corners.map(Vec4::xyxy);
        let origin = a - Vec4::new(0.0, 0.0, thicknesses.z, thicknesses.w);
        Self { origin, per_u: b - a, per_v: c - a, per_uv: (d - c) - (b - a) }
    }
}

pub struct SupportTable {
    /// The centre of the mesh's box, from which the table is measured.
    pub centre: DVec3,
    cells: [Cell; 3 * CELLS_A_SIDE * CELLS_A_SIDE],
    /// Along any unit direction.
    pub least_thickness: f32,
}

fn direction(index: usize) -> Vec3A {
    let coordinate = |step: usize| 2.0 * (step % GRID_SIDE) as f32 / (GRID_SIDE - 1) as f32 - 1.0;
    let cube_face = index / (GRID_SIDE * GRID_SIDE);
    let mut direction = Vec3A::ZERO;
    direction[cube_face] = 1.0;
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
        let mut samples = [Vec4::ZERO; DIRECTION_COUNT];
        // Two directions and their opposites at a time, for SIMD.
        for first in (0..DIRECTION_COUNT).step_by(2) {
            let second = (first + 1) % DIRECTION_COUNT;
            let directions = [direction(first), -direction(first), direction(second), -direction(second)];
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
            samples[first] = Vec4::from((extent.xy(), thickness.xy()));
            samples[second] = Vec4::from((extent.zw(), thickness.zw()));
        }
        let thicknesses =
            samples.iter().enumerate().map(|(index, sample)| sample.zw().min_element() / direction(index).length());
        let cells = std::array::from_fn(|cell| {
            let [cube_face, row, column] =
                [cell / CELLS_A_SIDE.pow(2), cell / CELLS_A_SIDE % CELLS_A_SIDE, cell % CELLS_A_SIDE];
            let first = (cube_face * GRID_SIDE + row) * GRID_SIDE + column;
            Cell::new([0, 1, GRID_SIDE, GRID_SIDE + 1].map(|offset| samples[first + offset]))
        });
        Self { centre, least_thickness: thicknesses.fold(f32::INFINITY, f32::min), cells }
    }

    /// Looks up three directions at once: the rows of a matrix, in the mesh's space and of any length. It selects and does
    /// not branch, since a turning mesh would make the branches unpredictable.
    #[inline(always)]
    pub fn along(&self, directions: &Mat3A, is_two_sided: bool) -> [Support; 3] {
        let Mat3A { x_axis: x, y_axis: y, z_axis: z } = *directions;
        let is_y = y.abs().cmpgt(x.abs());
        let is_z = z.abs().cmpgt(x.abs().max(y.abs()));
        let by_face = |on_x, on_y, on_z| Vec3A::select(is_z, on_z, Vec3A::select(is_y, on_y, on_x));
        let major = by_face(x, y, z);
        let side = CELLS_A_SIDE as f32;
        // Returns a coordinate's cell on the cube's face, and its fraction within that.
        let on_grid = |coordinate: Vec3A| {
            let scaled = (coordinate / major + 1.0) * (side / 2.0);
            let step = |edge: usize| Vec3A::select(scaled.cmpge(Vec3A::splat(edge as f32)), Vec3A::ONE, Vec3A::ZERO);
            let cell: Vec3A = (1..CELLS_A_SIDE).map(step).sum();
            (cell, scaled - cell)
        };
        let (column, u) = on_grid(by_face(y, z, x));
        let (row, v) = on_grid(by_face(z, x, y));
        let cell = (by_face(Vec3A::ZERO, Vec3A::ONE, Vec3A::splat(2.0)) * side + row) * side + column;
        let support = |cell: f32, u: f32, v: f32, major: f32| {
            let Cell { origin, per_u, per_v, per_uv } = self.cells[usize::from(cell as u8)];
            let mut faces = major.abs() * ((origin + per_u * u) + (per_v + per_uv * u) * v);
            if is_two_sided {
                // A sheet whose back is seen faces away on both sides.
                faces = Vec4::select(faces.cmpeq(Vec4::NEG_INFINITY), faces.xyxy(), faces);
            }
            Support { faces: Vec4::select(Vec4::splat(major).cmplt(Vec4::ZERO), faces.yxwz(), faces) }
        };
        [support(cell.x, u.x, v.x, major.x), support(cell.y, u.y, v.y, major.y), support(cell.z, u.z, v.z, major.z)]
    }
}
