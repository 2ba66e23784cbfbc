//! Bounds a level whose vertices are some of the finer surface's, in both directions at once.
//!
//! Each edge of the level is traced over the finer surface. The three paths of a face enclose a region. The points where
//! they cross finer edges, and the finer vertices inside, are each paired with a point of the face. Pairing what lies
//! between them linearly gives no greater error. It leaves out no point of the face either, since the region's outline
//! goes once round the face's. So a few points settle a face, each measured once, where the overlay cuts polygons.
//!
//! Where paths are lost or tangled, or a tolerance is not kept, the face is left open for the overlay.

use super::{
    deviation::{Gauge, Slide, approach},
    goal::{Metric, UV_OVERHANG},
    half_edges::next,
    surface::{self, Shade, shade_at},
    target::Target,
};
use glam::Vec3A;
use std::ops::Range;

/// A path is lost once it is beyond an end of its edge by this share of the edge's length.
const OVERSHOOT: f32 = 0.5;

/// What holds for some pairs of points.
#[derive(Clone, Copy)]
pub struct Pairs {
    /// The greatest distance, squared.
    pub distance: f32,
    /// The greatest error, squared.
    pub error: f32,
    /// The least tolerance of the finer faces that they are on.
    pub tolerance: f32,
}

impl Pairs {
    pub const NONE: Self = Self { distance: 0.0, error: 0.0, tolerance: f32::INFINITY };

    #[inline]
    pub fn and(self, other: Self) -> Self {
        Self {
            distance: self.distance.max(other.distance),
            error: self.error.max(other.error),
            tolerance: self.tolerance.min(other.tolerance),
        }
    }
}

/// What tracing has settled.
pub struct Traced {
    /// For each face of the level, what holds between it and its region. There is nothing if it is left open.
    pub faces: Vec<Option<Pairs>>,
    /// For each finer face, whether all of it is in those regions. It is empty for a texture.
    pub is_covered: Vec<bool>,
}

/// What kind of finer vertex it is.
#[derive(Clone, Copy, PartialEq)]
enum Role {
    Inner,
    /// One seam or border goes through it, and on to this vertex.
    Seam(u32),
    /// Several do.
    Junction,
    /// The level has it too.
    Kept,
}

/// The way of a level's edge over the finer surface.
#[derive(Clone)]
struct Path {
    /// The finer half-edges that it crosses, in [`Tracer::crossed`]. Each runs from its right to its left.
    crossed: Range<usize>,
    /// Whether that is so for the twin edge instead.
    is_reversed: bool,
    /// Whether it follows a seam, and crosses nothing.
    is_seam: bool,
    pairs: Pairs,
}

/// A level and the finer surface that it was picked from.
pub struct Tracing<'a> {
    finer: &'a Target,
    level: &'a Target,
    /// The level's indices, as vertices of the finer surface.
    kept: &'a [u32],
    gauge: Gauge,
    roles: Vec<Role>,
    /// For each finer face.
    tolerances: Vec<f32>,
}

impl<'a> Tracing<'a> {
    pub fn new(finer: &'a Target, level: &'a Target, kept: &'a [u32], gauge: Gauge) -> Self {
        let indices = &finer.surface.indices;
        let mut roles = vec![Role::Inner; finer.surface.positions.len()];
        for edge in (0..indices.len() as u32).filter(|&edge| finer.edges.twin(edge).is_none()) {
            let role = &mut roles[indices[edge as usize] as usize];
            *role = if *role == Role::Inner { Role::Seam(indices[next(edge) as usize]) } else { Role::Junction };
        }
        kept.iter().for_each(|&vertex| roles[vertex as usize] = Role::Kept);
        let tolerances = (0..finer.normals.len() as u32).map(|face| finer.surface.tolerance(face)).collect();
        Self { finer, level, kept, gauge, roles, tolerances }
    }

    /// With a texture, paths are straight in its UVs, and the points of a pair have the same texel.
    pub fn trace(&self, metric: Metric) -> Traced {
        let finer = &self.finer.surface;
        let coordinates = match metric {
            Metric::Shape => finer.positions.iter().map(|&position| position.into()).collect(),
            Metric::Texture(set) => finer.attributes.iter().map(|it| surface::uv(it, set).extend(0.0).into()).collect(),
        };
        let mut tracer = Tracer {
            given: self,
            metric,
            coordinates,
            crossed: Vec::new(),
            crossings: vec![0; finer.indices.len()],
            owners: vec![None; finer.positions.len()],
            inside: Vec::new(),
        };
        let mut paths: Vec<Option<Path>> = Vec::with_capacity(self.kept.len());
        for edge in 0..self.kept.len() as u32 {
            let path = match self.level.edges.twin(edge) {
                Some(twin) if twin < edge => paths[twin as usize].clone().map(|it| Path { is_reversed: true, ..it }),
                twin => tracer.path(edge, twin),
            };
            paths.push(path);
        }
        let outlines = paths.as_chunks::<3>().0;
        let settle =
            |([a, b, c], face): (&[Option<Path>; 3], u32)| tracer.settle(face, [a.as_ref()?, b.as_ref()?, c.as_ref()?]);
        let faces: Vec<_> = outlines.iter().zip(0..).map(settle).collect();
        let is_covered = if let Metric::Shape = metric { tracer.coverage(outlines, &faces) } else { Vec::new() };
        Traced { faces, is_covered }
    }

    /// The finer face with the same corners as one of the level.
    fn same_face(&self, face: u32) -> Option<u32> {
        let [a, b, c] = self.kept.as_chunks().0[face as usize];
        let spokes = self.finer.edges.spokes(a).iter().filter(|spoke| spoke.end == b);
        spokes.map(|spoke| spoke.edge).find(|&edge| self.start(next(next(edge))) == c).map(|edge| edge / 3)
    }

    /// The vertex at which a finer half-edge starts.
    #[inline]
    fn start(&self, edge: u32) -> u32 {
        self.finer.surface.indices[edge as usize]
    }

    /// The finer vertices of a level's half-edge.
    #[inline]
    fn ends(&self, edge: u32) -> [u32; 2] {
        [self.kept[edge as usize], self.kept[next(edge) as usize]]
    }

    /// One pair of points, if it keeps the tolerance. Its distance and its error in shading are squared.
    #[inline]
    fn pair(&self, distance: f32, shading: f32, tolerance: f32) -> Option<Pairs> {
        let is_sound = distance <= (tolerance + self.gauge.noise()).powi(2) && !shading.is_nan();
        is_sound.then_some(Pairs { distance, error: distance.max(shading), tolerance })
    }
}

/// The state of one trace.
struct Tracer<'a> {
    given: &'a Tracing<'a>,
    metric: Metric,
    /// Where each finer vertex is, in space or in the texture.
    coordinates: Vec<Vec3A>,
    crossed: Vec<u32>,
    /// For each finer half-edge, how often it enters the region at hand, less how often it leaves.
    crossings: Vec<i8>,
    /// For each finer vertex, the face of the level in whose region it is.
    owners: Vec<Option<u32>>,
    /// The vertices in the region at hand.
    inside: Vec<u32>,
}

impl Tracer<'_> {
    fn path(&mut self, edge: u32, twin: Option<u32>) -> Option<Path> {
        let Tracing { finer, level, .. } = self.given;
        let [from, to] = self.given.ends(edge);
        let first = self.crossed.len();
        let mut path = Path { crossed: first..first, is_reversed: false, is_seam: false, pairs: Pairs::NONE };
        if finer.edges.spokes(from).iter().any(|spoke| spoke.end == to) {
            return Some(path);
        }
        let Some(twin) = twin else { return Some(Path { is_seam: true, ..path }) };
        let up = match self.metric {
            Metric::Shape => level.normals[edge as usize / 3] + level.normals[twin as usize / 3],
            Metric::Texture(set) => Vec3A::Z * surface::uv_area(level.triangle(edge / 3), set).signum(),
        };
        path.pairs = self.walk([from, to], up)?;
        path.crossed.end = self.crossed.len();
        Some(path)
    }

    /// Follows the finer surface's section with the plane through two vertices and along `up`, from one to the other.
    /// A section does not branch, so it ends there, at a seam or back at its start.
    fn walk(&mut self, [from, to]: [u32; 2], up: Vec3A) -> Option<Pairs> {
        let Self { given, coordinates, crossed, metric, .. } = self;
        let Tracing { finer, tolerances, gauge, .. } = given;
        let origin = coordinates[from as usize];
        let way = coordinates[to as usize] - origin;
        let leftward = up.cross(way);
        let forward = way / way.length_squared();
        let station = |vertex: u32| {
            let offset = coordinates[vertex as usize] - origin;
            Station { vertex, side: offset.dot(leftward), along: offset.dot(forward) }
        };
        let (mut edge, mut right, mut left) = finer.edges.spokes(from).iter().find_map(|spoke| {
            let edge = next(spoke.edge);
            let right = Some(station(spoke.end)).filter(|it| it.side < 0.0)?;
            let left = Some(station(given.start(next(edge)))).filter(|it| it.side >= 0.0)?;
            Some((edge, right, left))
        })?;
        let ends = [finer.surface.point(from), finer.surface.point(to)];
        let mut pairs = Pairs::NONE;
        loop {
            let twin = finer.edges.twin(edge)?;
            let share = right.side / (right.side - left.side);
            let along = right.along + (left.along - right.along) * share;
            let sides = [finer.surface.point(right.vertex), finer.surface.point(left.vertex)];
            let distance = |along: f32| {
                let on_finer = sides[0].0 - ends[0].0 + (sides[1].0 - sides[0].0) * share;
                on_finer.distance_squared((ends[1].0 - ends[0].0) * along)
            };
            pairs = pairs.and(match metric {
                Metric::Shape if (along - 0.5).abs() <= 0.5 + OVERSHOOT => {
                    let along = along.clamp(0.0, 1.0);
                    let shading = gauge.shading_error(Shade::between(sides, share), Shade::between(ends, along));
                    let tolerance = tolerances[edge as usize / 3].min(tolerances[twin as usize / 3]);
                    given.pair(distance(along), shading, tolerance)?
                }
                Metric::Texture(_) if (along - 0.5).abs() <= 0.5 + UV_OVERHANG => {
                    given.pair(distance(along), 0.0, f32::INFINITY)?
                }
                _ => return None,
            });
            crossed.push(edge);
            let [to_third, from_third] = [next(twin), next(next(twin))];
            let third = station(given.start(from_third));
            if third.vertex == to || third.vertex == from {
                return (third.vertex == to).then_some(pairs);
            } else if third.side >= 0.0 {
                edge = to_third;
                left = third;
            } else {
                edge = from_third;
                right = third;
            }
        }
    }

    /// Finds and measures the region of a level's face.
    fn settle(&mut self, face: u32, outline: [&Path; 3]) -> Option<Pairs> {
        if outline.iter().all(|path| path.crossed.is_empty() && !path.is_seam) {
            let same = self.given.same_face(face)?;
            return Some(Pairs { tolerance: self.given.tolerances[same as usize], ..Pairs::NONE });
        }
        self.inside.clear();
        self.count_crossings(outline, 1);
        let pairs = self.fill(face, outline);
        self.count_crossings(outline, -1);
        if pairs.is_none() {
            self.inside.iter().for_each(|&vertex| self.owners[vertex as usize] = None);
        }
        pairs
    }

    fn count_crossings(&mut self, outline: [&Path; 3], sign: i8) {
        for path in outline {
            let sign = if path.is_reversed { -sign } else { sign };
            for &edge in &self.crossed[path.crossed.clone()] {
                self.crossings[edge as usize] += sign;
                let twin = self.given.finer.edges.opposites[edge as usize];
                twin.into_iter().for_each(|twin| self.crossings[twin as usize] -= sign);
            }
        }
    }

    /// Floods a region from its outline, as far as the edges that this crosses.
    fn fill(&mut self, face: u32, outline: [&Path; 3]) -> Option<Pairs> {
        let given = self.given;
        let corners: [u32; 3] = given.kept.as_chunks().0[face as usize];
        let is_corner = |vertex: u32| (vertex == corners[0]) | (vertex == corners[1]) | (vertex == corners[2]);
        let mut pairs = Pairs::NONE;
        for (path, corner) in outline.into_iter().zip(0..) {
            pairs = pairs.and(if path.is_seam { self.follow_seam(face, corner)? } else { path.pairs });
        }
        let on_seams = self.inside.len();
        // The ends of a half-edge that enters the region: outside, and inside. A corner is neither.
        let entering = |tracer: &Self, at: usize| {
            let edge = tracer.crossed[at];
            let [start, end] = [given.start(edge), given.start(next(edge))];
            let count = tracer.crossings[edge as usize];
            (count != 0 && !is_corner(start) && !is_corner(end)).then_some(if count > 0 {
                [start, end]
            } else {
                [end, start]
            })
        };
        for path in outline {
            for at in path.crossed.clone() {
                if let Some([_, inner]) = entering(self, at) {
                    self.claim(inner, face)?;
                }
            }
        }
        let mut done = 0;
        while let Some(&vertex) = self.inside.get(done) {
            let mut tolerance = f32::INFINITY;
            for spoke in given.finer.edges.spokes(vertex) {
                tolerance = tolerance.min(given.tolerances[spoke.edge as usize / 3]);
                match self.crossings[spoke.edge as usize] {
                    _ if is_corner(spoke.end) => {}
                    0 => self.claim(spoke.end, face)?,
                    -1 => {}
                    // The flood has leaked round the outline, or that is tangled.
                    _ => return None,
                }
            }
            if done >= on_seams {
                pairs = pairs.and(self.measure(vertex, face, None, tolerance)?);
            }
            done += 1;
        }
        Some(pairs)
    }

    /// Adds a vertex to a region. It fails if that is in another, or on a seam that is not the region's outline.
    #[inline]
    fn claim(&mut self, vertex: u32, face: u32) -> Option<()> {
        match self.owners[vertex as usize] {
            Some(owner) => (owner == face).then_some(()),
            None => (self.given.roles[vertex as usize] == Role::Inner).then(|| {
                self.owners[vertex as usize] = Some(face);
                self.inside.push(vertex);
            }),
        }
    }

    /// Adds and measures the vertices of the seam for which the edge from a face's corner stands.
    fn follow_seam(&mut self, face: u32, corner: u32) -> Option<Pairs> {
        let Tracing { finer, roles, tolerances, .. } = self.given;
        let [from, to] = self.given.ends(3 * face + corner);
        let mut vertex = finer.edges.spokes(from).iter().find(|spoke| finer.edges.twin(spoke.edge).is_none())?.end;
        let mut pairs = Pairs::NONE;
        while vertex != to {
            let (Role::Seam(following), None) = (roles[vertex as usize], self.owners[vertex as usize]) else {
                return None;
            };
            self.owners[vertex as usize] = Some(face);
            self.inside.push(vertex);
            let around = finer.edges.spokes(vertex).iter().map(|spoke| tolerances[spoke.edge as usize / 3]);
            pairs =
                pairs.and(self.measure(vertex, face, Some(corner as usize), around.fold(f32::INFINITY, f32::min))?);
            vertex = following;
        }
        Some(pairs)
    }

    /// Pairs a finer vertex with a point of a level's face or, if it is on the outline, of the edge from a `corner`.
    #[inline]
    fn measure(&self, vertex: u32, face: u32, corner: Option<usize>, tolerance: f32) -> Option<Pairs> {
        let Tracing { finer, level, gauge, .. } = self.given;
        let point = finer.surface.point(vertex);
        let mut triangle = level.triangle(face);
        match self.metric {
            Metric::Shape => {
                if let Some(corner) = corner {
                    triangle[(corner + 2) % 3] = triangle[corner];
                }
                let (weights, gap) = approach(point.0, triangle);
                let shading = gauge.shading_error(Shade::of(point.1), shade_at(triangle, weights));
                self.given.pair(gap.length_squared(), shading, tolerance)
            }
            Metric::Texture(set) => {
                let Slide { weights, gap, .. } = Slide::new(point, triangle, set);
                let is_in_place = weights.min_element() >= -UV_OVERHANG
                    && corner.is_none_or(|corner| weights[(corner + 2) % 3] <= UV_OVERHANG);
                self.given.pair(gap.length_squared(), 0.0, f32::INFINITY).filter(|_| is_in_place)
            }
        }
    }

    /// Settled regions meet along their paths. So one vertex in a region shows that they cover all of a finer face,
    /// unless the path of an open face crosses it.
    fn coverage(&self, outlines: &[[Option<Path>; 3]], faces: &[Option<Pairs>]) -> Vec<bool> {
        let finer = self.given.finer;
        let is_owned = |corners: &[u32; 3]| corners.iter().any(|&vertex| self.owners[vertex as usize].is_some());
        let mut is_covered: Vec<bool> = finer.surface.triangles().iter().map(is_owned).collect();
        for ((outline, pairs), face) in outlines.iter().zip(faces).zip(0..) {
            if pairs.is_none() {
                for &edge in outline.iter().flatten().flat_map(|path| &self.crossed[path.crossed.clone()]) {
                    let sides = [Some(edge), finer.edges.twin(edge)];
                    sides.into_iter().flatten().for_each(|edge| is_covered[edge as usize / 3] = false);
                }
            } else if let Some(same) = self.given.same_face(face) {
                is_covered[same as usize] = true;
            }
        }
        is_covered
    }
}

/// Where a finer vertex is from the edge that is being traced.
#[derive(Clone, Copy)]
struct Station {
    vertex: u32,
    /// Positive on its left.
    side: f32,
    /// 0 at its start, and 1 at its end.
    along: f32,
}
