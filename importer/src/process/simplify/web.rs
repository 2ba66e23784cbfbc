//! A surface whose triangles can be changed.
//!
//! A *place* is all the vertices at one position, and goes by the number of the first. It has several along a seam of
//! the texture or a hard edge.

use super::surface::Surface;

#[derive(Clone)]
pub struct Web {
    /// It has no indices.
    pub vertices: Surface,
    /// Of each vertex.
    pub places: Vec<u32>,
    /// The vertices of each face. Those that are gone stay in the list.
    pub faces: Vec<[u32; 3]>,
    is_there: Vec<bool>,
    /// The faces at each place.
    around: Vec<Vec<u32>>,
    count: usize,
}

impl Web {
    /// It leaves out the triangles that have two corners at one place.
    pub fn new(surface: &Surface) -> Self {
        let (places, faces) = (meshopt::generate_position_remap_decoder(&surface.positions), surface.triangles());
        let mut web = Self {
            vertices: Surface { indices: Vec::new(), ..surface.clone() },
            around: vec![Vec::new(); places.len()],
            places,
            faces: faces.into(),
            is_there: vec![false; faces.len()],
            count: 0,
        };
        for (face, &corners) in (0..).zip(faces) {
            let [a, b, c] = web.places_of(face);
            web.set(face, (a != b && b != c && c != a).then_some(corners));
        }
        web
    }

    /// How many faces it has.
    pub fn count(&self) -> usize {
        self.count
    }

    fn living(&self) -> impl Iterator<Item = u32> {
        (0..).zip(&self.is_there).filter_map(|(face, is_there)| is_there.then_some(face))
    }

    pub fn around(&self, place: u32) -> &[u32] {
        &self.around[place as usize]
    }

    #[inline]
    fn places_of(&self, face: u32) -> [u32; 3] {
        let [a, b, c] = self.faces[face as usize];
        [self.places[a as usize], self.places[b as usize], self.places[c as usize]]
    }

    /// A face's vertices, starting with that at a place, if it has one there.
    #[inline]
    pub fn turned_to(&self, face: u32, place: u32) -> Option<[u32; 3]> {
        let (corners, first) = (self.faces[face as usize], self.places_of(face).iter().position(|&it| it == place)?);
        Some([corners[first], corners[(first + 1) % 3], corners[(first + 2) % 3]])
    }

    /// Whether an edge joins two places.
    pub fn joins(&self, [from, to]: [u32; 2]) -> bool {
        self.around(from).iter().any(|&face| self.places_of(face).contains(&to))
    }

    /// Each edge once, by its places, the lower first.
    pub fn edges(&self) -> Vec<[u32; 2]> {
        let sides = self.living().map(|face| self.places_of(face)).flat_map(|[a, b, c]| [[a, b], [b, c], [c, a]]);
        let mut edges: Vec<_> = sides.map(|[from, to]| [from.min(to), from.max(to)]).collect();
        edges.sort_unstable();
        edges.dedup();
        edges
    }

    /// Gives a face other vertices, or takes it out.
    pub fn set(&mut self, face: u32, corners: Option<[u32; 3]>) {
        if std::mem::replace(&mut self.is_there[face as usize], corners.is_some()) {
            self.places_of(face).iter().for_each(|&place| self.around[place as usize].retain(|&it| it != face));
            self.count -= 1;
        }
        if let Some(corners) = corners {
            self.faces[face as usize] = corners;
            self.places_of(face).iter().for_each(|&place| self.around[place as usize].push(face));
            self.count += 1;
        }
    }

    pub fn surface(&self) -> Surface {
        self.vertices.with_triangles(&self.living().flat_map(|face| self.faces[face as usize]).collect::<Vec<_>>())
    }
}
