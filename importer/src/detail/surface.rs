//! One batch's triangles and vertices, as the simplifier takes them.

use glam::{I16Vec3, U8Vec4, Vec2, Vec3, Vec3A, Vec4};
use vizir_formats::{geometry::Geometry, scene::Mesh};

/// A vertex's normal, two UV sets and colour. What the geometry lacks is zero.
pub type Attributes = [f32; 11];
const NORMAL: usize = 0;
pub const UVS: [usize; 2] = [3, 5];
const COLOR: usize = 7;

#[derive(Clone, Default)]
pub struct Surface {
    pub positions: Vec<[f32; 3]>,
    pub attributes: Vec<Attributes>,
    /// For each vertex, whether it must stay put.
    pub locks: Vec<bool>,
    pub indices: Vec<u32>,
}

impl Surface {
    /// The batch must have its range of vertices to itself.
    pub fn read(geometry: &Geometry, batch: &Mesh) -> Self {
        let [first, last] = batch.vertices.map(|vertex| vertex as usize);
        let attributes = |vertex: usize| {
            let normal = I16Vec3::from(geometry.normals.get(vertex).copied().unwrap_or_default()).as_vec3() / 32767.0;
            let color = U8Vec4::from(geometry.colors.get(vertex).copied().unwrap_or_default()).as_vec4() / 255.0;
            let [[u, v], [s, t]] = geometry.uvs.each_ref().map(|uvs| uvs.get(vertex).copied().unwrap_or_default());
            [normal.x, normal.y, normal.z, u, v, s, t, color.x, color.y, color.z, color.w]
        };
        let indices = &geometry.indices[batch.batch_start as usize..][..batch.batch_count as usize];
        Self {
            positions: geometry.positions[first..=last].into(),
            attributes: (first..=last).map(attributes).collect(),
            locks: vec![false; last + 1 - first],
            indices: indices.iter().map(|index| index - batch.vertices[0]).collect(),
        }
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
        extend(&mut geometry.normals, all, |it| (normal(it).normalize_or_zero() * 32767.0).as_i16vec3().into());
        extend(&mut geometry.colors, all, |it| (color(it) * 255.0).round().as_u8vec4().into());
        (0..2).for_each(|set| extend(&mut geometry.uvs[set], all, |it| uv(it, set).into()));
    }

    /// The surface of these triangles, with only the vertices that they use.
    pub fn with_triangles(&self, indices: &[u32]) -> Self {
        let (mut new, mut places) = (Self::default(), vec![u32::MAX; self.positions.len()]);
        for index in indices.iter().map(|&index| index as usize) {
            if places[index] == u32::MAX {
                places[index] = new.positions.len() as u32;
                new.positions.push(self.positions[index]);
                new.attributes.push(self.attributes[index]);
                new.locks.push(self.locks[index]);
            }
            new.indices.push(places[index]);
        }
        new
    }

    /// Its vertices, the middles of its edges and those of its triangles, with no triangles between them.
    pub fn probes(&self) -> Self {
        let mut probes =
            Self { positions: self.positions.clone(), attributes: self.attributes.clone(), ..Self::default() };
        for &[a, b, c] in self.triangles() {
            // Most edges have two triangles, and run upwards in one of them.
            let edges = [[a, b], [b, c], [c, a]];
            for corners in edges.iter().filter(|[from, to]| from < to).map(|edge| &edge[..]).chain([&[a, b, c][..]]) {
                let mean = |value: &dyn Fn(usize) -> f32| {
                    corners.iter().map(|&it| value(it as usize)).sum::<f32>() / corners.len() as f32
                };
                probes.positions.push(std::array::from_fn(|axis| mean(&|vertex| self.positions[vertex][axis])));
                probes.attributes.push(std::array::from_fn(|at| mean(&|vertex| self.attributes[vertex][at])));
            }
        }
        probes
    }

    pub fn triangles(&self) -> &[[u32; 3]] {
        self.indices.as_chunks().0
    }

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

pub fn normal(attributes: &Attributes) -> Vec3A {
    Vec3A::from_slice(&attributes[NORMAL..])
}

pub fn uv(attributes: &Attributes, set: usize) -> Vec2 {
    Vec2::from_slice(&attributes[UVS[set]..])
}

pub fn color(attributes: &Attributes) -> Vec4 {
    Vec4::from_slice(&attributes[COLOR..])
}
