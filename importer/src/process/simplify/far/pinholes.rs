//! Makes a solid's small holes into polygons of few sides and the same area. The other LODs keep every vertex of their
//! rims, which can be most of what they have left.

use crate::process::simplify::{
    boundary::{self, BoundaryEdge},
    query_mesh::QueryMesh,
    triangle_mesh::TriangleMesh,
};
use glam::Vec3A;

/// How far the corners of a rim may move outwards, as a share of the batch's radius: a tenth of a pixel, at the largest
/// size at which a far LOD is drawn.
const MAX_MOVE: f32 = 1.0 / 70.0;

/// Returns a copy of a mesh, all of whose boundary loops are pinholes, with those reduced.
pub fn reduce(surface: &QueryMesh, radius: f32) -> TriangleMesh {
    let mut mesh = surface.mesh.clone();
    let position_ids = mesh.position_ids();
    // For each position id, the vertex that takes its place, and where it moves to.
    let mut replacements = vec![None; position_ids.len()];
    let mut moves = vec![None; position_ids.len()];
    for mut rim in boundary::chains(&mesh, &boundary::find(surface)) {
        // A UV seam that ends at the rim keeps its corner.
        let seam = (1..rim.len()).find(|&edge| rim[edge].from != rim[edge - 1].to);
        rim.rotate_left(seam.unwrap_or(0));
        let Some(polygon) = (3..rim.len()).find_map(|sides| Polygon::new(&mesh, &rim, sides, MAX_MOVE * radius)) else {
            continue;
        };
        for (side, corner) in polygon.sides.iter().zip(polygon.corners) {
            moves[position_ids[side[0].from as usize] as usize] = Some(corner);
            for (step, edge) in side.iter().enumerate().skip(1) {
                let end = if 2 * step <= side.len() { side[0].from } else { side[side.len() - 1].to };
                replacements[position_ids[edge.from as usize] as usize] = Some(end);
            }
        }
    }
    for (position, &id) in mesh.positions.iter_mut().zip(&position_ids) {
        *position = moves[id as usize].map_or(*position, Vec3A::into);
    }
    let id = |vertex: u32| position_ids[vertex as usize];
    let faces = mesh.faces().iter().map(|face| face.map(|vertex| replacements[id(vertex) as usize].unwrap_or(vertex)));
    let has_area = |&[a, b, c]: &[u32; 3]| id(a) != id(b) && id(b) != id(c) && id(c) != id(a);
    mesh.with_triangles(faces.filter(has_area).flatten().collect())
}

/// A polygon with the area of a rim.
struct Polygon<'a> {
    /// The rim's edges that each side stands for.
    sides: Vec<&'a [BoundaryEdge]>,
    /// Where each side starts.
    corners: Vec<Vec3A>,
}

impl<'a> Polygon<'a> {
    /// Returns `None` if a corner would be farther than `max_move` from the vertex that it stands for.
    fn new(mesh: &TriangleMesh, rim: &'a [BoundaryEdge], count: usize, max_move: f32) -> Option<Self> {
        let sides =
            Vec::from_iter((0..count).map(|side| &rim[side * rim.len() / count..(side + 1) * rim.len() / count]));
        let centre = rim.iter().map(|edge| mesh.position(edge.from)).sum::<Vec3A>() / rim.len() as f32;
        let offset = |vertex: u32| mesh.position(vertex) - centre;
        let rim_area: Vec3A = rim.iter().map(|edge| offset(edge.from).cross(offset(edge.to))).sum();
        let area: Vec3A = sides.iter().map(|side| offset(side[0].from).cross(offset(side[side.len() - 1].to))).sum();
        let scale = (rim_area.length() / area.length()).sqrt();
        let offsets = sides.iter().map(|side| offset(side[0].from));
        let corners = offsets.clone().map(|offset| centre + offset * scale).collect();
        let is_near = offsets.clone().all(|offset| offset.length() * (scale - 1.0).abs() <= max_move);
        is_near.then_some(Self { sides, corners })
    }
}
