//! Collapses the edges that sweep the least volume, and places each new vertex so that the solid keeps its volume
//! (Lindstrom and Turk, "Fast and Memory Efficient Polygonal Simplification", 1998).
//!
//! The minimax collapser spends all of its error limit wherever it can, which at these sizes leaves a shrunken and
//! lopsided mesh. This one leaves a mesh whose silhouettes are nearly right.

use crate::process::simplify::{
    adjacency_mesh::AdjacencyMesh, error_metric::TextureDeviation, one_ring::OneRing, triangle_mesh::TriangleMesh,
};
use glam::Vec3A;
use rustc_hash::FxHashMap;

/// How far along an edge its new vertex may lie. The ends keep seams and corners in place.
const SHARES: [f32; 3] = [0.5, 0.0, 1.0];

/// What a texel's move costs, beside the surface's own.
const TEXTURE_WEIGHT: f32 = 0.5;

/// The best way to collapse an edge.
#[derive(Clone, Copy)]
struct Collapse {
    share: f32,
    /// It is infinite if the edge must stay.
    cost: f32,
}

pub struct Decimator {
    pub mesh: AdjacencyMesh,
    uv_sets: usize,
    collapses: FxHashMap<[u32; 2], Collapse>,
    ring: OneRing,
}

impl Decimator {
    /// It keeps so many UV sets in place.
    pub fn new(mesh: &TriangleMesh, uv_sets: usize) -> Self {
        let mesh = AdjacencyMesh::new(mesh);
        let edges = mesh.edges();
        let mut decimator = Self { mesh, uv_sets, collapses: FxHashMap::default(), ring: OneRing::default() };
        edges.into_iter().for_each(|edge| decimator.update(edge));
        decimator
    }

    /// Returns whether the mesh could be brought down to so many triangles.
    pub fn reduce_to(&mut self, triangles: usize) -> bool {
        while self.mesh.face_count() > triangles {
            let cheapest = self.collapses.iter().min_by(|a, b| a.1.cost.total_cmp(&b.1.cost).then(a.0.cmp(b.0)));
            let Some((&edge, &Collapse { share, cost })) = cheapest.filter(|(_, it)| it.cost.is_finite()) else {
                return false;
            };
            // A collapse nearby may have raised the cost.
            if self.cost(edge, share).is_none_or(|current| current > cost) {
                self.update(edge);
                continue;
            }
            self.ring.apply(&mut self.mesh);
            self.collapses.retain(|other, _| !other.iter().any(|end| edge.contains(end)));
            for new_edge in edge.map(|end| self.mesh.edges_at(end)).concat() {
                self.update(new_edge);
            }
        }
        true
    }

    fn update(&mut self, edge: [u32; 2]) {
        let mut best = Collapse { share: 0.0, cost: f32::INFINITY };
        for share in SHARES {
            if let Some(cost) = self.cost(edge, share).filter(|&cost| cost < best.cost) {
                best = Collapse { share, cost };
            }
        }
        self.collapses.insert(edge, best);
    }

    /// Makes the ring that of a collapse, and returns the sum of the squared volumes that its faces sweep.
    fn cost(&mut self, edge: [u32; 2], share: f32) -> Option<f32> {
        let Self { mesh, ring, .. } = self;
        ring.collapse(mesh, edge, share)?;
        let before = |face: u32| mesh.vertices.triangle(mesh.faces[face as usize]);
        let area = |face: u32| {
            let [a, b, c] = before(face).positions;
            (b - a).cross(c - a)
        };
        let swept = |face: u32, position: Vec3A| area(face).dot(position - before(face).positions[0]);
        if !ring.is_locked {
            let normal: Vec3A = ring.affected_faces().map(area).sum();
            let volume: f32 = ring.affected_faces().map(|face| swept(face, ring.position)).sum();
            ring.position -= normal * volume / normal.length_squared();
        }
        if !ring.is_upright(mesh) {
            return None;
        }
        let mut cost: f32 = ring.affected_faces().map(|face| swept(face, ring.position).powi(2)).sum();
        for set in 0..self.uv_sets {
            for face in &ring.faces {
                let moved = TextureDeviation::new(ring.centre(face.wedge), before(face.id), set).offset;
                if moved.is_finite() {
                    cost += TEXTURE_WEIGHT.powi(2) * area(face.id).length_squared() * moved.length_squared();
                }
            }
        }
        cost.is_finite().then_some(cost)
    }
}
