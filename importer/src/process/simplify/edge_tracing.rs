//! Bounds the two-sided Hausdorff distance, and the error, of a LOD whose vertices are a subset of the finer mesh's.
//!
//! Each coarser edge is traced over the finer mesh. The three paths of a face enclose a region. The points where
//! they cross finer edges, and the finer vertices inside, are each paired with a point of the face. Pairing what lies
//! between them linearly gives no greater error. It leaves out no point of the face either, since the region's outline
//! goes once round the face's. So a few points bound a face, each measured once, where the overlay cuts polygons.
//!
//! Where paths are lost or cross each other, or a tolerance is broken, the face is left to the overlay.

use super::{
    correspondence::UV_OVERHANG,
    error_metric::{ErrorMetric, ErrorTerm, TextureDeviation},
    half_edges::next,
    query_mesh::QueryMesh,
    triangle::ClosestPoint,
};
use glam::Vec3A;
use std::ops::Range;

/// A path is lost once it is beyond an end of its edge by this share of the edge's length.
const OVERSHOOT: f32 = 0.5;

/// Bounds that hold for a set of pairs of points, one on each mesh.
#[derive(Clone, Copy)]
pub struct PairBound {
    pub distance_squared: f32,
    pub error_squared: f32,
    /// The least tolerance of the finer faces that the pairs are on.
    pub tolerance: f32,
}

impl PairBound {
    pub const EMPTY: Self = Self { distance_squared: 0.0, error_squared: 0.0, tolerance: f32::INFINITY };

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self {
            distance_squared: self.distance_squared.max(other.distance_squared),
            error_squared: self.error_squared.max(other.error_squared),
            tolerance: self.tolerance.min(other.tolerance),
        }
    }
}

pub struct TracedFaces {
    /// For each coarser face, the bound between it and its region, unless tracing failed there.
    pub bounds: Vec<Option<PairBound>>,
    /// For each finer face, whether all of it is in those regions. It is empty for a texture.
    pub is_covered: Vec<bool>,
}

impl TracedFaces {
    /// Returns the coarser faces that have no bound.
    pub fn untraced(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.bounds).filter_map(|(face, bound)| bound.is_none().then_some(face))
    }
}

/// What a finer vertex is to the tracing.
#[derive(Clone, Copy, PartialEq)]
enum VertexRole {
    Interior,
    /// One seam or boundary goes through it, and on to this vertex.
    Seam(u32),
    /// Several seams meet at it.
    Junction,
    /// The coarser mesh has it too.
    Kept,
}

/// The path of a coarser edge over the finer mesh.
#[derive(Clone)]
struct Path {
    /// The finer half-edges that it crosses, in [`Tracer::crossed`]. Each runs from its right to its left.
    crossed: Range<usize>,
    /// Whether `crossed` was recorded for the twin edge, and so runs the other way.
    is_reversed: bool,
    /// Whether it follows a seam, and crosses nothing.
    is_seam: bool,
    bound: PairBound,
}

/// A LOD, and the finer mesh whose vertices it was picked from.
pub struct EdgeTracing<'a> {
    finer: &'a QueryMesh,
    coarser: &'a QueryMesh,
    /// The coarser mesh's indices, as vertices of the finer one.
    kept: &'a [u32],
    metric: ErrorMetric,
    roles: Vec<VertexRole>,
    /// For each finer face.
    tolerances: Vec<f32>,
}

impl<'a> EdgeTracing<'a> {
    pub fn new(finer: &'a QueryMesh, coarser: &'a QueryMesh, kept: &'a [u32], metric: ErrorMetric) -> Self {
        let indices = &finer.mesh.indices;
        let mut roles = vec![VertexRole::Interior; finer.mesh.positions.len()];
        for edge in (0..indices.len() as u32).filter(|&edge| finer.edges.twin(edge).is_none()) {
            let role = &mut roles[indices[edge as usize] as usize];
            *role = if *role == VertexRole::Interior {
                VertexRole::Seam(indices[next(edge) as usize])
            } else {
                VertexRole::Junction
            };
        }
        kept.iter().for_each(|&vertex| roles[vertex as usize] = VertexRole::Kept);
        let tolerances = (0..finer.face_count() as u32).map(|face| finer.mesh.tolerance(face)).collect();
        Self { finer, coarser, kept, metric, roles, tolerances }
    }

    /// With a texture, paths are straight in its UVs, and the points of a pair have the same texel.
    pub fn trace(&self, term: ErrorTerm) -> TracedFaces {
        let finer = &self.finer.mesh;
        let coordinates = match term {
            ErrorTerm::Shape => finer.positions.iter().map(|&position| position.into()).collect(),
            ErrorTerm::Texture(set) => {
                finer.attributes.iter().map(|vertex| vertex.uvs[set].extend(0.0).into()).collect()
            }
        };
        let mut tracer = Tracer {
            tracing: self,
            term,
            coordinates,
            crossed: Vec::new(),
            crossings: vec![0; finer.indices.len()],
            owners: vec![None; finer.positions.len()],
            inside: Vec::new(),
        };
        let mut paths: Vec<Option<Path>> = Vec::with_capacity(self.kept.len());
        for edge in 0..self.kept.len() as u32 {
            let path = match self.coarser.edges.twin(edge) {
                Some(twin) if twin < edge => {
                    paths[twin as usize].clone().map(|path| Path { is_reversed: true, ..path })
                }
                twin => tracer.path(edge, twin),
            };
            paths.push(path);
        }
        let outlines = paths.as_chunks::<3>().0;
        let bounds: Vec<_> = (0..)
            .zip(outlines)
            .map(|(face, [a, b, c])| tracer.bound_face(face, [a.as_ref()?, b.as_ref()?, c.as_ref()?]))
            .collect();
        let is_covered = if let ErrorTerm::Shape = term { tracer.coverage(outlines, &bounds) } else { Vec::new() };
        TracedFaces { bounds, is_covered }
    }

    /// Returns the finer face with the same corners as a coarser one.
    fn same_face(&self, face: u32) -> Option<u32> {
        let [a, b, c] = self.kept.as_chunks().0[face as usize];
        let outgoing = self.finer.edges.outgoing(a).iter().filter(|out| out.end == b);
        outgoing.map(|out| out.edge).find(|&edge| self.start(next(next(edge))) == c).map(|edge| edge / 3)
    }

    /// Returns the vertex at which a finer half-edge starts.
    #[inline]
    fn start(&self, edge: u32) -> u32 {
        self.finer.mesh.indices[edge as usize]
    }

    /// Returns the finer vertices of a coarser half-edge.
    #[inline]
    fn ends(&self, edge: u32) -> [u32; 2] {
        [self.kept[edge as usize], self.kept[next(edge) as usize]]
    }

    /// Returns the bound of one pair of points, if it keeps the tolerance. `distance` and `shading` are squared.
    #[inline]
    fn pair(&self, distance: f32, shading: f32, tolerance: f32) -> Option<PairBound> {
        let is_valid = distance <= (tolerance + self.metric.epsilon()).powi(2) && !shading.is_nan();
        is_valid.then_some(PairBound { distance_squared: distance, error_squared: distance.max(shading), tolerance })
    }
}

/// The state of one trace.
struct Tracer<'a> {
    tracing: &'a EdgeTracing<'a>,
    term: ErrorTerm,
    /// Where each finer vertex is, in space or in the texture.
    coordinates: Vec<Vec3A>,
    crossed: Vec<u32>,
    /// For each finer half-edge, how often it enters the region at hand, less how often it leaves.
    crossings: Vec<i8>,
    /// For each finer vertex, the coarser face in whose region it is.
    owners: Vec<Option<u32>>,
    /// The vertices in the region at hand.
    inside: Vec<u32>,
}

impl Tracer<'_> {
    fn path(&mut self, edge: u32, twin: Option<u32>) -> Option<Path> {
        let EdgeTracing { finer, coarser, .. } = self.tracing;
        let [from, to] = self.tracing.ends(edge);
        let first = self.crossed.len();
        let mut path = Path { crossed: first..first, is_reversed: false, is_seam: false, bound: PairBound::EMPTY };
        if finer.edges.outgoing(from).iter().any(|out| out.end == to) {
            return Some(path);
        }
        let Some(twin) = twin else { return Some(Path { is_seam: true, ..path }) };
        let up = match self.term {
            ErrorTerm::Shape => coarser.normals[edge as usize / 3] + coarser.normals[twin as usize / 3],
            ErrorTerm::Texture(set) => Vec3A::Z * coarser.triangle(edge / 3).uv_area(set).signum(),
        };
        path.bound = self.walk(from, to, up)?;
        path.crossed.end = self.crossed.len();
        Some(path)
    }

    /// Follows the finer mesh's section with the plane through two vertices and along `up`, from one to the other.
    /// A section does not branch, so it ends there, at a seam or back at its start.
    fn walk(&mut self, from: u32, to: u32, up: Vec3A) -> Option<PairBound> {
        let Self { tracing, coordinates, crossed, term, .. } = self;
        let EdgeTracing { finer, tolerances, metric, .. } = tracing;
        let origin = coordinates[from as usize];
        let direction = coordinates[to as usize] - origin;
        let leftward = up.cross(direction);
        let forward = direction / direction.length_squared();
        let project = |vertex: u32| {
            let offset = coordinates[vertex as usize] - origin;
            ProjectedVertex { vertex, side: offset.dot(leftward), along: offset.dot(forward) }
        };
        let (mut edge, mut right, mut left) = finer.edges.outgoing(from).iter().find_map(|out| {
            let edge = next(out.edge);
            let right = Some(project(out.end)).filter(|projected| projected.side < 0.0)?;
            let left = Some(project(tracing.start(next(edge)))).filter(|projected| projected.side >= 0.0)?;
            Some((edge, right, left))
        })?;
        let start = finer.mesh.vertex(from);
        let end = finer.mesh.vertex(to);
        let mut bound = PairBound::EMPTY;
        loop {
            let twin = finer.edges.twin(edge)?;
            let share = right.side / (right.side - left.side);
            let along = right.along + (left.along - right.along) * share;
            let on_right = finer.mesh.vertex(right.vertex);
            let on_left = finer.mesh.vertex(left.vertex);
            let distance = |along: f32| {
                let on_finer = on_right.position - start.position + (on_left.position - on_right.position) * share;
                on_finer.distance_squared((end.position - start.position) * along)
            };
            bound = bound.union(match term {
                ErrorTerm::Shape if (along - 0.5).abs() <= 0.5 + OVERSHOOT => {
                    let along = along.clamp(0.0, 1.0);
                    let on_finer = on_right.shading().lerp(on_left.shading(), share);
                    let shading = metric.shading_error_squared(on_finer, start.shading().lerp(end.shading(), along));
                    let tolerance = tolerances[edge as usize / 3].min(tolerances[twin as usize / 3]);
                    tracing.pair(distance(along), shading, tolerance)?
                }
                ErrorTerm::Texture(_) if (along - 0.5).abs() <= 0.5 + UV_OVERHANG => {
                    tracing.pair(distance(along), 0.0, f32::INFINITY)?
                }
                _ => return None,
            });
            crossed.push(edge);
            let [to_third, from_third] = [next(twin), next(next(twin))];
            let third = project(tracing.start(from_third));
            if third.vertex == to || third.vertex == from {
                return (third.vertex == to).then_some(bound);
            } else if third.side >= 0.0 {
                edge = to_third;
                left = third;
            } else {
                edge = from_third;
                right = third;
            }
        }
    }

    /// Finds and measures the region of a coarser face.
    fn bound_face(&mut self, face: u32, outline: [&Path; 3]) -> Option<PairBound> {
        if outline.iter().all(|path| path.crossed.is_empty() && !path.is_seam) {
            let same = self.tracing.same_face(face)?;
            return Some(PairBound { tolerance: self.tracing.tolerances[same as usize], ..PairBound::EMPTY });
        }
        self.inside.clear();
        self.count_crossings(outline, 1);
        let bound = self.flood_fill(face, outline);
        self.count_crossings(outline, -1);
        if bound.is_none() {
            self.inside.iter().for_each(|&vertex| self.owners[vertex as usize] = None);
        }
        bound
    }

    fn count_crossings(&mut self, outline: [&Path; 3], sign: i8) {
        for path in outline {
            let sign = if path.is_reversed { -sign } else { sign };
            for &edge in &self.crossed[path.crossed.clone()] {
                self.crossings[edge as usize] += sign;
                let twin = self.tracing.finer.edges.opposites[edge as usize];
                twin.into_iter().for_each(|twin| self.crossings[twin as usize] -= sign);
            }
        }
    }

    /// Floods a region from its outline, as far as the edges that this crosses.
    fn flood_fill(&mut self, face: u32, outline: [&Path; 3]) -> Option<PairBound> {
        let tracing = self.tracing;
        let corners: [u32; 3] = tracing.kept.as_chunks().0[face as usize];
        let is_corner = |vertex: u32| (vertex == corners[0]) | (vertex == corners[1]) | (vertex == corners[2]);
        let mut bound = PairBound::EMPTY;
        for (path, corner) in outline.into_iter().zip(0..) {
            bound = bound.union(if path.is_seam { self.follow_seam(face, corner)? } else { path.bound });
        }
        let on_seams = self.inside.len();
        // The inner end of a half-edge that crosses the outline. A corner is neither inside nor outside.
        let inner_end = |tracer: &Self, at: usize| {
            let edge = tracer.crossed[at];
            let [start, end] = [tracing.start(edge), tracing.start(next(edge))];
            let count = tracer.crossings[edge as usize];
            (count != 0 && !is_corner(start) && !is_corner(end)).then_some(if count > 0 { end } else { start })
        };
        for path in outline {
            for at in path.crossed.clone() {
                if let Some(inner) = inner_end(self, at) {
                    self.claim(inner, face)?;
                }
            }
        }
        let mut done = 0;
        while let Some(&vertex) = self.inside.get(done) {
            let mut tolerance = f32::INFINITY;
            for out in tracing.finer.edges.outgoing(vertex) {
                tolerance = tolerance.min(tracing.tolerances[out.edge as usize / 3]);
                match self.crossings[out.edge as usize] {
                    _ if is_corner(out.end) => {}
                    0 => self.claim(out.end, face)?,
                    -1 => {}
                    // The flood has leaked round the outline, or the outline crosses itself.
                    _ => return None,
                }
            }
            if done >= on_seams {
                bound = bound.union(self.measure(vertex, face, None, tolerance)?);
            }
            done += 1;
        }
        Some(bound)
    }

    /// Adds a vertex to a region. It fails if that is in another, or on a seam that is not the region's outline.
    #[inline]
    fn claim(&mut self, vertex: u32, face: u32) -> Option<()> {
        match self.owners[vertex as usize] {
            Some(owner) => (owner == face).then_some(()),
            None => (self.tracing.roles[vertex as usize] == VertexRole::Interior).then(|| {
                self.owners[vertex as usize] = Some(face);
                self.inside.push(vertex);
            }),
        }
    }

    /// Adds and measures the vertices of the seam for which the edge from a face's corner stands.
    fn follow_seam(&mut self, face: u32, corner: u32) -> Option<PairBound> {
        let EdgeTracing { finer, roles, tolerances, .. } = self.tracing;
        let [from, to] = self.tracing.ends(3 * face + corner);
        let mut vertex = finer.edges.outgoing(from).iter().find(|out| finer.edges.twin(out.edge).is_none())?.end;
        let mut bound = PairBound::EMPTY;
        while vertex != to {
            let (VertexRole::Seam(following), None) = (roles[vertex as usize], self.owners[vertex as usize]) else {
                return None;
            };
            self.owners[vertex as usize] = Some(face);
            self.inside.push(vertex);
            let around = finer.edges.outgoing(vertex).iter().map(|out| tolerances[out.edge as usize / 3]);
            bound =
                bound.union(self.measure(vertex, face, Some(corner as usize), around.fold(f32::INFINITY, f32::min))?);
            vertex = following;
        }
        Some(bound)
    }

    /// Pairs a finer vertex with a point of a coarser face or, if it is on the outline, of the edge from a `corner`.
    #[inline]
    fn measure(&self, vertex: u32, face: u32, corner: Option<usize>, tolerance: f32) -> Option<PairBound> {
        let EdgeTracing { finer, coarser, metric, .. } = self.tracing;
        let point = finer.mesh.vertex(vertex);
        let mut triangle = coarser.triangle(face);
        match self.term {
            ErrorTerm::Shape => {
                if let Some(corner) = corner {
                    triangle.positions[(corner + 2) % 3] = triangle.positions[corner];
                    triangle.attributes[(corner + 2) % 3] = triangle.attributes[corner];
                }
                let ClosestPoint { weights, offset } = ClosestPoint::new(point.position, triangle.positions);
                let shading = metric.shading_error_squared(point.shading(), triangle.shading_at(weights));
                self.tracing.pair(offset.length_squared(), shading, tolerance)
            }
            ErrorTerm::Texture(set) => {
                let TextureDeviation { weights, offset, .. } = TextureDeviation::new(point, triangle, set);
                let is_in_place = weights.min_element() >= -UV_OVERHANG
                    && corner.is_none_or(|corner| weights[(corner + 2) % 3] <= UV_OVERHANG);
                self.tracing.pair(offset.length_squared(), 0.0, f32::INFINITY).filter(|_| is_in_place)
            }
        }
    }

    /// Bounded regions meet along their paths. So one vertex in a region shows that they cover all of a finer face,
    /// unless the path of an untraced face crosses it.
    fn coverage(&self, outlines: &[[Option<Path>; 3]], bounds: &[Option<PairBound>]) -> Vec<bool> {
        let finer = self.tracing.finer;
        let is_owned = |corners: &[u32; 3]| corners.iter().any(|&vertex| self.owners[vertex as usize].is_some());
        let mut is_covered: Vec<bool> = finer.mesh.faces().iter().map(is_owned).collect();
        for ((outline, bound), face) in outlines.iter().zip(bounds).zip(0..) {
            if bound.is_none() {
                for &edge in outline.iter().flatten().flat_map(|path| &self.crossed[path.crossed.clone()]) {
                    let sides = [Some(edge), finer.edges.twin(edge)];
                    sides.into_iter().flatten().for_each(|edge| is_covered[edge as usize / 3] = false);
                }
            } else if let Some(same) = self.tracing.same_face(face) {
                is_covered[same as usize] = true;
            }
        }
        is_covered
    }
}

/// A finer vertex, in the frame of the edge that is being traced.
#[derive(Clone, Copy)]
struct ProjectedVertex {
    vertex: u32,
    /// Positive on the edge's left.
    side: f32,
    /// 0 at the edge's start, and 1 at its end.
    along: f32,
}
