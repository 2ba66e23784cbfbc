//! A mesh's boundary edges, and the loops that they form.

use super::{
    bvh::Aabb,
    half_edges::{BACK_TO_BACK_COSINE, next},
    query_mesh::QueryMesh,
    triangle_mesh::TriangleMesh,
};
use glam::Vec3A;
use rustc_hash::FxHashMap;

/// A pinhole is narrower than this share of the mesh's radius.
const MAX_PINHOLE_SIZE: f32 = 0.25;

/// The faces around a pinhole lie in its plane, within this cosine on average.
const MIN_PINHOLE_COSINE: f32 = 0.7;

/// An edge that no other face continues, even across a seam.
#[derive(Clone, Copy)]
pub struct BoundaryEdge {
    pub from: u32,
    pub to: u32,
    face_normal: Vec3A,
}

/// A sheet that is modelled from both sides has a boundary too.
pub fn find(surface: &QueryMesh) -> Vec<BoundaryEdge> {
    let QueryMesh { mesh, normals, edges, .. } = surface;
    let boundary_edge = |edge: usize| BoundaryEdge {
        from: mesh.indices[edge],
        to: mesh.indices[next(edge as u32) as usize],
        face_normal: normals[edge / 3],
    };
    let mut unpaired =
        Vec::from_iter((0..mesh.indices.len()).filter(|&edge| edges.opposites[edge].is_none()).map(boundary_edge));
    let key = |from, to| [position_key(mesh, from), position_key(mesh, to)];
    let mut normals_by_ends = FxHashMap::<_, Vec<Vec3A>>::default();
    for edge in &unpaired {
        normals_by_ends.entry(key(edge.from, edge.to)).or_default().push(edge.face_normal);
    }
    unpaired.retain(|edge| {
        let mut beyond = normals_by_ends.get(&key(edge.to, edge.from)).into_iter().flatten();
        !beyond.any(|normal| normal.dot(edge.face_normal) > BACK_TO_BACK_COSINE)
    });
    unpaired
}

/// Returns the boundary edges that may be the side of a strip: all but those of small holes that lie flat in the mesh.
pub fn outlines(mesh: &TriangleMesh, boundary: &[BoundaryEdge], radius: f32) -> Vec<BoundaryEdge> {
    let is_closed =
        |chain: &[BoundaryEdge]| position_key(mesh, chain[0].from) == position_key(mesh, chain[chain.len() - 1].to);
    let is_outline = |chain: &Vec<BoundaryEdge>| !is_closed(chain) || !is_pinhole(mesh, chain, radius);
    chains(mesh, boundary).into_iter().filter(is_outline).flatten().collect()
}

/// Sorts boundary edges into chains, in which each starts where the one before ends. None is empty.
pub fn chains(mesh: &TriangleMesh, boundary: &[BoundaryEdge]) -> Vec<Vec<BoundaryEdge>> {
    let mut by_start = FxHashMap::<_, Vec<BoundaryEdge>>::default();
    for edge in boundary {
        by_start.entry(position_key(mesh, edge.from)).or_default().push(*edge);
    }
    let mut chains = Vec::new();
    for edge in boundary {
        let mut chain = Vec::new();
        let mut end = position_key(mesh, edge.from);
        while let Some(following) = by_start.get_mut(&end).and_then(Vec::pop) {
            chain.push(following);
            end = position_key(mesh, following.to);
        }
        if !chain.is_empty() {
            chains.push(chain);
        }
    }
    chains
}

/// A boundary loop runs clockwise round a hole, seen from the front, and the other way round a sheet.
fn is_pinhole(mesh: &TriangleMesh, edges: &[BoundaryEdge], radius: f32) -> bool {
    let points = edges.iter().map(|edge| mesh.position(edge.from));
    let Aabb { low, high } = Aabb::of_points(points.clone());
    let centre = points.sum::<Vec3A>() / edges.len() as f32;
    let mut area = 0.0;
    let mut clockwise_area = 0.0;
    for edge in edges {
        let sector = (mesh.position(edge.to) - centre).cross(mesh.position(edge.from) - centre);
        area += sector.length();
        clockwise_area += sector.dot(edge.face_normal);
    }
    (high - low).max_element() < MAX_PINHOLE_SIZE * radius && clockwise_area > MIN_PINHOLE_COSINE * area
}

/// Returns a vertex's position as a hash key. Adding zero makes one key of 0 and -0.
fn position_key(mesh: &TriangleMesh, vertex: u32) -> [u32; 3] {
    (mesh.position(vertex) + 0.0).to_array().map(f32::to_bits)
}
