//! The one-ring of faces around the vertex that an edge would collapse into, before the mesh is changed.

use super::{
    adjacency_mesh::AdjacencyMesh,
    error_metric::{Deviation, ErrorMetric},
    triangle::{Attributes, Triangle, Vertex},
};
use glam::{Mat4, Vec3A, Vec4};

/// The most faces at the two ends of an edge that is collapsed, which bounds the work.
pub const MAX_FACES: usize = 24;

/// A face whose normal turns to a lower cosine than this has flipped.
const MIN_NORMAL_COSINE: f32 = 0.1;

/// A face whose first corner is the ring's centre.
#[derive(Clone)]
pub struct RingFace {
    pub id: u32,
    /// An index into the ring's wedges.
    pub wedge: usize,
    /// Its other two vertices.
    rim: [u32; 2],
    normal_before: Vec3A,
}

/// One of the vertices at the ring's centre. There are several on a UV seam or a hard edge.
#[derive(Clone)]
pub struct Wedge {
    vertex: u32,
    pub attributes: Attributes,
}

/// The vertices at the two ends of the edge in one face, which become one.
#[derive(Clone, Copy)]
struct MergedVertices {
    kept: u32,
    removed: u32,
}

/// The buffers are reused from one collapse to the next.
#[derive(Clone, Default)]
pub struct OneRing {
    position_id: u32,
    /// The centre's position.
    pub position: Vec3A,
    pub is_locked: bool,
    pub wedges: Vec<Wedge>,
    pub faces: Vec<RingFace>,
    /// The faces along the edge.
    removed_faces: Vec<u32>,
    /// For each face, as rows, the planes through its three sides and then its own.
    planes: Vec<Mat4>,
}

impl OneRing {
    /// Becomes the ring of an edge that is collapsed to the point a `share` of the way along it, or to its locked end.
    /// Returns `None` if the edge must not be collapsed.
    pub fn collapse(&mut self, mesh: &AdjacencyMesh, edge: [u32; 2], share: f32) -> Option<()> {
        let is_locked = |id: u32| mesh.vertices.locks[id as usize];
        let [kept, removed] = if is_locked(edge[1]) { [edge[1], edge[0]] } else { edge };
        if is_locked(removed) || mesh.faces_at(kept).len() + mesh.faces_at(removed).len() > MAX_FACES {
            return None;
        }
        self.position_id = kept;
        self.position = mesh.vertices.position(kept);
        self.is_locked = is_locked(kept);
        self.wedges.clear();
        self.faces.clear();
        self.removed_faces.clear();
        let mut merged = [None; 2];
        for &face in mesh.faces_at(kept) {
            let corners = mesh.vertices_from(face, kept)?;
            if let Some([removed, ..]) = mesh.vertices_from(face, removed) {
                *merged.get_mut(self.removed_faces.len())? = Some(MergedVertices { kept: corners[0], removed });
                self.removed_faces.push(face);
            } else {
                self.add_face(mesh, face, corners);
            }
        }
        let kept_faces = self.faces.len();
        let mut common_neighbours = [None; 2];
        for &face in mesh.faces_at(removed) {
            let [first, b, c] = mesh.vertices_from(face, removed)?;
            for id in [b, c].map(|vertex| mesh.position_ids[vertex as usize]) {
                let mut rim = self.faces[..kept_faces].iter().flat_map(|face| face.rim);
                if rim.any(|vertex| mesh.position_ids[vertex as usize] == id) {
                    // The link condition: with a third neighbour in common, the collapse would pinch the surface.
                    *common_neighbours.iter_mut().find(|slot| slot.is_none_or(|known| known == id))? = Some(id);
                }
            }
            if !self.removed_faces.contains(&face) {
                let first = merged.iter().flatten().find(|pair| pair.removed == first).map_or(first, |pair| pair.kept);
                self.add_face(mesh, face, [first, b, c]);
            }
        }
        if !self.is_locked {
            self.position = self.position * (1.0 - share) + mesh.vertices.position(removed) * share;
            for Wedge { vertex, attributes } in &mut self.wedges {
                if let Some(pair) = merged.iter().flatten().find(|pair| pair.kept == *vertex) {
                    *attributes = Attributes::blend(
                        [attributes, &mesh.vertices.attributes[pair.removed as usize]],
                        [1.0 - share, share],
                    );
                }
            }
        }
        (!self.removed_faces.is_empty() && !self.faces.is_empty()).then_some(())
    }

    fn add_face(&mut self, mesh: &AdjacencyMesh, id: u32, corners: [u32; 3]) {
        let [vertex, rim @ ..] = corners;
        let wedge = self.wedges.iter().position(|wedge| wedge.vertex == vertex).unwrap_or_else(|| {
            self.wedges.push(Wedge { vertex, attributes: mesh.vertices.attributes[vertex as usize] });
            self.wedges.len() - 1
        });
        let normal_before = mesh.vertices.triangle(mesh.faces[id as usize]).normal();
        self.faces.push(RingFace { id, wedge, rim, normal_before });
    }

    /// Returns the faces that the collapse changes or removes.
    pub fn affected_faces(&self) -> impl Iterator<Item = u32> {
        self.faces.iter().map(|face| face.id).chain(self.removed_faces.iter().copied())
    }

    #[inline]
    pub fn centre(&self, wedge: usize) -> Vertex<'_> {
        Vertex { position: self.position, attributes: &self.wedges[wedge].attributes }
    }

    #[inline]
    pub fn triangle<'a>(&'a self, mesh: &'a AdjacencyMesh, face: &RingFace) -> Triangle<'a> {
        let [b, c] = face.rim;
        Triangle::new(self.centre(face.wedge), mesh.vertices.vertex(b), mesh.vertices.vertex(c))
    }

    /// Returns false if a face has flipped.
    pub fn is_upright(&self, mesh: &AdjacencyMesh) -> bool {
        self.faces.iter().all(|face| {
            let up = self.triangle(mesh, face).normal();
            face.normal_before == Vec3A::ZERO || up.dot(face.normal_before) > MIN_NORMAL_COSINE
        })
    }

    /// Prepares for [`OneRing::best_face`] after the centre has moved.
    pub fn update_planes(&mut self, mesh: &AdjacencyMesh) {
        let mut planes = std::mem::take(&mut self.planes);
        planes.clear();
        for face in &self.faces {
            let triangle = self.triangle(mesh, face);
            let [a, b, c] = triangle.positions;
            let up = triangle.normal();
            let plane = |normal: Vec3A, point: Vec3A| normal.extend(-normal.dot(point));
            let side = |from: Vec3A, to: Vec3A| plane((to - from).cross(up).normalize_or_zero(), from);
            planes.push(Mat4::from_cols(side(a, b), side(b, c), side(c, a), plane(up, a)).transpose());
        }
        self.planes = planes;
    }

    /// Returns a face that matches a point about as well as any, and how well.
    #[inline]
    pub fn best_face(
        &self,
        mesh: &AdjacencyMesh,
        metric: ErrorMetric,
        point: Vertex,
        tolerance: f32,
    ) -> (&RingFace, Deviation) {
        // A lower bound on each face's squared distance.
        let mut bounds = [0.0; MAX_FACES];
        let mut likeliest = 0;
        let mut least = f32::INFINITY;
        for (index, (bound, planes)) in bounds.iter_mut().zip(&self.planes).enumerate() {
            let heights: Vec4 = planes * point.position.extend(1.0);
            *bound = heights.w.powi(2) + heights.with_w(0.0).max_element().powi(2);
            if *bound < least {
                likeliest = index;
                least = *bound;
            }
        }
        let mut best = &self.faces[likeliest];
        let mut best_deviation = metric.compare(point, self.triangle(mesh, best), f32::INFINITY);
        let mut rank = best_deviation.rank(tolerance);
        for (index, face) in self.faces.iter().enumerate() {
            if index != likeliest && bounds[index] * if rank.is_too_far { 1.0 } else { 2.0 } < rank.error_squared {
                let deviation = metric.compare(point, self.triangle(mesh, face), rank.error_squared);
                if deviation.rank(tolerance) < rank {
                    best = face;
                    best_deviation = deviation;
                    rank = deviation.rank(tolerance);
                }
            }
        }
        (best, best_deviation)
    }

    /// Carries out the collapse.
    pub fn apply(&self, mesh: &mut AdjacencyMesh) {
        self.affected_faces().for_each(|face| mesh.remove_face(face));
        for &Wedge { vertex, attributes } in &self.wedges {
            mesh.vertices.positions[vertex as usize] = self.position.into();
            mesh.vertices.attributes[vertex as usize] = attributes;
            mesh.position_ids[vertex as usize] = self.position_id;
        }
        mesh.vertices.positions[self.position_id as usize] = self.position.into();
        for &RingFace { id, wedge, rim: [b, c], .. } in &self.faces {
            mesh.insert_face(id, [self.wedges[wedge].vertex, b, c]);
        }
    }
}
