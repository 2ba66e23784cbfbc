//! One batch's triangles and vertices, as the simplifier takes them.

use glam::{I16Vec3, U8Vec4, Vec2, Vec3, Vec3A, Vec4};
use vizir_formats::{geometry::Geometry, scene::Mesh};

/// A vertex's unit normal, two UV sets and colour. What the geometry lacks is zero.
pub type Attributes = [f32; 11];
const NORMAL: usize = 0;
pub const UVS: [usize; 2] = [3, 5];
const COLOR: usize = 7;

/// A position with its attributes.
pub type Point<'a> = (Vec3A, &'a Attributes);
pub type Triangle<'a> = [Point<'a>; 3];

#[derive(Clone, Default)]
pub struct Surface {
    pub positions: Vec<[f32; 3]>,
    pub attributes: Vec<Attributes>,
    /// For each vertex, whether it must stay put.
    pub locks: Vec<bool>,
    /// For each vertex, how far the faces around it may move.
    pub tolerances: Vec<f32>,
    pub indices: Vec<u32>,
}

impl Surface {
    /// The batch must have its range of vertices to itself. Triangles with two corners at one position are left out.
    pub fn read(geometry: &Geometry, batch: &Mesh) -> Self {
        let [first, last] = batch.vertices.map(|vertex| vertex as usize);
        let attributes = |vertex: usize| {
            let normal = I16Vec3::from(geometry.normals.get(vertex).copied().unwrap_or_default());
            let normal = normal.as_vec3().normalize_or_zero();
            let color = U8Vec4::from(geometry.colors.get(vertex).copied().unwrap_or_default()).as_vec4() / 255.0;
            let [[u, v], [s, t]] = geometry.uvs.each_ref().map(|uvs| uvs.get(vertex).copied().unwrap_or_default());
            [normal.x, normal.y, normal.z, u, v, s, t, color.x, color.y, color.z, color.w]
        };
        let indices = &geometry.indices[batch.batch_start as usize..][..batch.batch_count as usize];
        let vertices = Self {
            positions: geometry.positions[first..=last].into(),
            attributes: (first..=last).map(attributes).collect(),
            locks: vec![false; last + 1 - first],
            tolerances: vec![f32::INFINITY; last + 1 - first],
            indices: Vec::new(),
        };
        let mut triangles = indices.as_chunks().0.to_vec();
        triangles.as_flattened_mut().iter_mut().for_each(|index| *index -= batch.vertices[0]);
        triangles.retain(|&face| {
            let [a, b, c] = vertices.corners(face);
            a != b && b != c && c != a
        });
        vertices.with_triangles(triangles.as_flattened())
    }

    /// Adds its vertices to the geometry's streams, and its triangles to the coarse indices.
    pub fn write(&self, geometry: &mut Geometry) {
        let first = geometry.positions.len() as u32;
        geometry.coarse_indices.extend(self.indices.iter().map(|index| index + first));
        geometry.positions.extend(&self.positions);
        fn extend<T>(stream: &mut Vec<T>, all: &[Attributes], value: impl Fn(&Attributes) -> T) {
            if !stream.is_empty() {
                stream.extend(all.iter().map(value));
            }
        }
        let all = &self.attributes;
        extend(&mut geometry.normals, all, |it| (normal(it) * 32767.0).as_i16vec3().into());
        extend(&mut geometry.colors, all, |it| (color(it) * 255.0).round().as_u8vec4().into());
        (0..2).for_each(|set| extend(&mut geometry.uvs[set], all, |it| uv(it, set).into()));
    }

    /// A triangle's vertices from its widest corner, from which a long thin one loses least to rounding.
    #[inline]
    pub fn turned(&self, [a, b, c]: [u32; 3]) -> [u32; 3] {
        let length = |from, to| self.position(from).distance_squared(self.position(to));
        [[a, b, c], [b, c, a], [c, a, b]][Vec3::new(length(b, c), length(c, a), length(a, b)).max_position()]
    }

    /// The surface of these triangles, each [`Self::turned`], with only the vertices that they use.
    pub fn with_triangles(&self, indices: &[u32]) -> Self {
        let turned: Vec<[u32; 3]> = indices.as_chunks().0.iter().map(|&face| self.turned(face)).collect();
        let mut indices = turned.into_flattened();
        let mut places = vec![u32::MAX; self.positions.len()];
        let mut used = Vec::new();
        for index in &mut indices {
            let place = &mut places[*index as usize];
            if *place == u32::MAX {
                *place = used.len() as u32;
                used.push(*index);
            }
            *index = *place;
        }
        fn pick<T: Copy>(all: &[T], used: &[u32]) -> Vec<T> {
            used.iter().map(|&vertex| all[vertex as usize]).collect()
        }
        Self {
            positions: pick(&self.positions, &used),
            attributes: pick(&self.attributes, &used),
            locks: pick(&self.locks, &used),
            tolerances: pick(&self.tolerances, &used),
            indices,
        }
    }

    /// Its vertices and, up to `count` points in all, the middles of its longest edges. There are no triangles: each
    /// point's index is that of a vertex beside it.
    pub fn samples(&self, count: usize) -> Self {
        let edges = self.triangles().iter().flat_map(|&[a, b, c]| [[a, b], [b, c], [c, a]]);
        let mut edges: Vec<_> = edges.map(|[from, to]| [from.min(to), from.max(to)]).collect();
        let length = |&[from, to]: &[u32; 2]| self.position(from).distance_squared(self.position(to)).to_bits();
        edges.sort_by_cached_key(|edge| (std::cmp::Reverse(length(edge)), *edge));
        edges.dedup();
        let mut samples = Self { indices: (0..self.positions.len() as u32).collect(), ..self.clone() };
        for edge in edges.iter().take(count.saturating_sub(self.positions.len())) {
            let (position, attributes) = middle(edge.iter().map(|&end| self.point(end)));
            samples.positions.push(position.into());
            samples.attributes.push(attributes);
            samples.indices.push(edge[0]);
            samples.tolerances.push(self.tolerances[edge[0] as usize].min(self.tolerances[edge[1] as usize]));
        }
        samples
    }

    /// Makes these vertices stay put, with all others at their positions.
    pub fn lock(&mut self, vertices: &[u32]) {
        if vertices.is_empty() {
            return;
        }
        // The first vertex at a position stands for all there.
        let places = meshopt::generate_position_remap_decoder(&self.positions);
        vertices.iter().for_each(|&vertex| self.locks[places[vertex as usize] as usize] = true);
        self.locks = places.iter().map(|&place| self.locks[place as usize]).collect();
    }

    pub fn triangles(&self) -> &[[u32; 3]] {
        self.indices.as_chunks().0
    }

    #[inline]
    pub fn point(&self, index: u32) -> Point<'_> {
        (self.position(index), &self.attributes[index as usize])
    }

    /// How far a face may move.
    #[inline]
    pub fn tolerance(&self, face: u32) -> f32 {
        let [a, b, c] = self.triangles()[face as usize];
        self.tolerances[a as usize].min(self.tolerances[b as usize]).min(self.tolerances[c as usize])
    }

    #[inline]
    pub fn triangle(&self, [a, b, c]: [u32; 3]) -> Triangle<'_> {
        [self.point(a), self.point(b), self.point(c)]
    }

    #[inline]
    pub fn corners(&self, [a, b, c]: [u32; 3]) -> [Vec3A; 3] {
        [self.position(a), self.position(b), self.position(c)]
    }

    /// How many of the UV sets it has.
    pub fn sets(&self) -> usize {
        (0..2).rposition(|set| self.attributes.iter().any(|it| uv(it, set) != Vec2::ZERO)).map_or(0, |set| set + 1)
    }

    #[inline]
    pub fn position(&self, index: u32) -> Vec3A {
        self.positions[index as usize].into()
    }

    /// Half the longest side of its box.
    pub fn radius(&self) -> f32 {
        let points = self.positions.iter().map(|&position| Vec3::from(position));
        let (low, high) = points.fold((Vec3::MAX, Vec3::MIN), |(low, high), it| (low.min(it), high.max(it)));
        (high - low).max_element() / 2.0
    }
}

/// The sum of attributes with these weights. Its normal is then of unit length, and its colour within bounds.
pub fn blend<'a>(terms: impl IntoIterator<Item = (f32, &'a Attributes)>) -> Attributes {
    let add = |sum: Attributes, (weight, it): (f32, &Attributes)| std::array::from_fn(|at| sum[at] + weight * it[at]);
    let mut sum = terms.into_iter().fold([0.0; _], add);
    normal(&sum).normalize_or_zero().write_to_slice(&mut sum[NORMAL..]);
    color(&sum).saturate().write_to_slice(&mut sum[COLOR..]);
    sum
}

#[inline]
pub fn middle<'a>(points: impl ExactSizeIterator<Item = Point<'a>> + Clone) -> (Vec3A, Attributes) {
    let share = (points.len() as f32).recip();
    (points.clone().map(|it| it.0 * share).sum(), blend(points.map(|it| (share, it.1))))
}

/// A triangle's unit normal, or zero.
#[inline]
pub fn facing([(a, _), (b, _), (c, _)]: Triangle) -> Vec3A {
    (b - a).cross(c - a).normalize_or_zero()
}

#[inline]
pub fn normal(attributes: &Attributes) -> Vec3A {
    Vec3A::from_slice(&attributes[NORMAL..])
}

#[inline]
pub fn uv(attributes: &Attributes, set: usize) -> Vec2 {
    Vec2::from_slice(&attributes[UVS[set]..])
}

#[inline]
pub fn color(attributes: &Attributes) -> Vec4 {
    Vec4::from_slice(&attributes[COLOR..])
}

/// What a point is shaded by.
#[derive(Clone, Copy)]
pub struct Shade {
    pub normal: Vec3A,
    pub color: Vec4,
}

impl Shade {
    #[inline]
    pub fn of(attributes: &Attributes) -> Self {
        Self { normal: normal(attributes), color: color(attributes) }
    }

    /// At a share of the way along an edge.
    #[inline]
    pub fn between([(_, from), (_, to)]: [Point; 2], share: f32) -> Self {
        Self { normal: normal(from).lerp(normal(to), share), color: color(from).lerp(color(to), share) }
    }
}

/// At the point of a triangle with these weights of its corners. The normal is not made of unit length again.
#[inline]
pub fn shade_at([(_, a), (_, b), (_, c)]: Triangle, weights: Vec3A) -> Shade {
    Shade {
        normal: normal(a) * weights.x + normal(b) * weights.y + normal(c) * weights.z,
        color: color(a) * weights.x + color(b) * weights.y + color(c) * weights.z,
    }
}

/// At the point of a triangle with these weights of its corners. Where they all have one UV, it is exactly that.
#[inline]
pub fn uv_at([(_, a), (_, b), (_, c)]: Triangle, weights: Vec3A, set: usize) -> Vec2 {
    let [a, b, c] = [uv(a, set), uv(b, set), uv(c, set)];
    a + (b - a) * weights.y + (c - a) * weights.z
}

/// Twice a triangle's signed area in a UV set.
#[inline]
pub fn uv_area([(_, a), (_, b), (_, c)]: Triangle, set: usize) -> f32 {
    (uv(b, set) - uv(a, set)).perp_dot(uv(c, set) - uv(a, set))
}
