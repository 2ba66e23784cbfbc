//! The faces around an edge as they would be if it were collapsed.

use super::{
    deviation::{Gauge, Miss},
    surface::{self, Attributes, Point, Triangle, facing},
    web::Web,
};
use glam::{Mat4, Vec3A, Vec4};

/// The most faces at the two ends of an edge that is collapsed, which bounds the work.
pub const MAX_FACES: usize = 24;

/// The least cosine by which a face may turn.
const UPRIGHT: f32 = 0.1;

/// Its first corner is at the patch's place.
#[derive(Clone)]
pub struct Face {
    pub id: u32,
    /// An index into the patch's vertices.
    pub own: usize,
    pub rim: [u32; 2],
    /// The normal that it had.
    facing: Vec3A,
}

/// Its lists are kept for their memory.
#[derive(Clone, Default)]
pub struct Patch {
    place: u32,
    pub position: Vec3A,
    pub is_locked: bool,
    /// Those at the place.
    pub vertices: Vec<(u32, Attributes)>,
    pub faces: Vec<Face>,
    /// The faces along the edge.
    dropped: Vec<u32>,
    /// For each face, the planes of its sides and then its own.
    planes: Vec<Mat4>,
}

impl Patch {
    /// Becomes what is left around an edge that is shrunk to its middle or its locked end, if it may be.
    pub fn collapse(&mut self, web: &Web, [a, b]: [u32; 2]) -> Option<()> {
        let is_locked = |place: u32| web.vertices.locks[place as usize];
        let (kept, gone) = if is_locked(b) { (b, a) } else { (a, b) };
        if is_locked(gone) || web.around(a).len() + web.around(b).len() > MAX_FACES {
            return None;
        }
        (self.place, self.position, self.is_locked) = (kept, web.vertices.position(kept), is_locked(kept));
        self.vertices.clear();
        self.faces.clear();
        self.dropped.clear();
        // The two ends' vertices in a face along the edge become one.
        let mut joined = [None; 2];
        for &face in web.around(kept) {
            let corners = web.turned_to(face, kept)?;
            if let Some([other, ..]) = web.turned_to(face, gone) {
                *joined.get_mut(self.dropped.len())? = Some((other, corners[0]));
                self.dropped.push(face);
            } else {
                self.add(web, face, corners);
            }
        }
        let (own_faces, mut shared) = (self.faces.len(), [None; 2]);
        for &face in web.around(gone) {
            let [own, b, c] = web.turned_to(face, gone)?;
            for place in [b, c].map(|vertex| web.places[vertex as usize]) {
                let rim = self.faces[..own_faces].iter().flat_map(|face| face.rim);
                if rim.map(|vertex| web.places[vertex as usize]).any(|it| it == place) {
                    // With a third neighbour in common, the surface would be pinched.
                    *shared.iter_mut().find(|it| it.is_none_or(|known| known == place))? = Some(place);
                }
            }
            if !self.dropped.contains(&face) {
                self.add(web, face, [joined.iter().flatten().find(|it| it.0 == own).map_or(own, |it| it.1), b, c]);
            }
        }
        if !self.is_locked {
            self.position = self.position.midpoint(web.vertices.position(gone));
            for (vertex, attributes) in &mut self.vertices {
                if let Some(&(other, _)) = joined.iter().flatten().find(|it| it.1 == *vertex) {
                    *attributes = surface::blend([(0.5, &*attributes), (0.5, web.vertices.point(other).1)]);
                }
            }
        }
        (!self.dropped.is_empty() && !self.faces.is_empty()).then_some(())
    }

    fn add(&mut self, web: &Web, id: u32, [first, rim @ ..]: [u32; 3]) {
        let own = self.vertices.iter().position(|it| it.0 == first).unwrap_or_else(|| {
            self.vertices.push((first, web.vertices.attributes[first as usize]));
            self.vertices.len() - 1
        });
        self.faces.push(Face { id, own, rim, facing: facing(web.vertices.triangle(web.faces[id as usize])) });
    }

    /// The faces that it changes or drops.
    pub fn touched(&self) -> impl Iterator<Item = u32> {
        self.faces.iter().map(|face| face.id).chain(self.dropped.iter().copied())
    }

    #[inline]
    pub fn point(&self, own: usize) -> Point<'_> {
        (self.position, &self.vertices[own].1)
    }

    #[inline]
    pub fn triangle<'a>(&'a self, web: &'a Web, &Face { own, rim: [b, c], .. }: &Face) -> Triangle<'a> {
        [self.point(own), web.vertices.point(b), web.vertices.point(c)]
    }

    /// Gets ready for [`Patch::best`] after a change, and gives whether no face has turned over.
    pub fn settle(&mut self, web: &Web) -> bool {
        let (mut planes, mut is_upright) = (std::mem::take(&mut self.planes), true);
        planes.clear();
        for face in &self.faces {
            let triangle = self.triangle(web, face);
            let ([(a, _), (b, _), (c, _)], up) = (triangle, facing(triangle));
            is_upright &= face.facing == Vec3A::ZERO || up.dot(face.facing) > UPRIGHT;
            let plane = |normal: Vec3A, on: Vec3A| normal.extend(-normal.dot(on));
            let side = |from: Vec3A, to: Vec3A| plane((to - from).cross(up).normalize_or_zero(), from);
            planes.push(Mat4::from_cols(side(a, b), side(b, c), side(c, a), plane(up, a)).transpose());
        }
        self.planes = planes;
        is_upright
    }

    /// A face that stands for a point about as well as any, and how it fails.
    #[inline]
    pub fn best(&self, web: &Web, gauge: Gauge, point: Point, tolerance: f32) -> (&Face, Miss) {
        // No face is nearer than this says.
        let (mut bounds, mut first, mut least) = ([0.0; MAX_FACES], 0, f32::INFINITY);
        for (index, (bound, planes)) in bounds.iter_mut().zip(&self.planes).enumerate() {
            let heights: Vec4 = planes * point.0.extend(1.0);
            *bound = heights.w.powi(2) + heights.with_w(0.0).max_element().powi(2);
            (first, least) = if *bound < least { (index, *bound) } else { (first, least) };
        }
        let compare = |face, enough| (face, gauge.compare(point, self.triangle(web, face), enough));
        let mut best = compare(&self.faces[first], f32::INFINITY);
        let mut rank = best.1.rank(tolerance);
        for (index, face) in self.faces.iter().enumerate() {
            if index != first && bounds[index] * if rank.is_too_far { 1.0 } else { 2.0 } < rank.error {
                let other = compare(face, rank.error);
                if other.1.rank(tolerance) < rank {
                    best = other;
                    rank = other.1.rank(tolerance);
                }
            }
        }
        best
    }

    /// Makes the change.
    pub fn apply(&self, web: &mut Web) {
        self.touched().for_each(|face| web.set(face, None));
        for &(vertex, attributes) in &self.vertices {
            let vertex = vertex as usize;
            (web.vertices.positions[vertex], web.vertices.attributes[vertex]) = (self.position.into(), attributes);
            web.places[vertex] = self.place;
        }
        web.vertices.positions[self.place as usize] = self.position.into();
        for &Face { id, own, rim: [b, c], .. } in &self.faces {
            web.set(id, Some([self.vertices[own].0, b, c]));
        }
    }
}
