//! The emissive triangles of one view, as area lights.

use super::light_tree::{LightBounds, LightTree, Receiver, TreeLight};
use crate::{
    model::{material::SurfaceMaterial, mesh::MeshPoint},
    offline::tracer::{instances::Instance, materials::Shading},
    raycast::TriangleHit,
};
use glam::{Vec2, Vec3A};
use rayon::prelude::*;
use rustc_hash::FxHashMap;

/// The most triangles that are sampled as lights. Paths find dimmer ones by chance, which is unbiased but noisier.
const MAX_TRIANGLES: usize = 1 << 18;

struct Emitter {
    instance: usize,
    triangle: u32,
    vertices: [Vec3A; 3],
    /// A unit vector, on its front.
    normal: Vec3A,
    area: f32,
    /// Its radiant intensity along the normal.
    intensity: f32,
    is_double_sided: bool,
}

impl Emitter {
    /// Returns `None` for a triangle that its emissive map leaves dark.
    fn new(index: usize, instance: &Instance, material: &SurfaceMaterial, triangle: usize) -> Option<Self> {
        let placed = &instance.placed;
        let vertices @ [a, b, c] =
            placed.mesh().positions(triangle).map(|position| placed.world_from_mesh.transform_point3a(position));
        let (normal, doubled_area) = (b - a).cross(c - a).normalize_and_length();
        let whole = MeshPoint { footprint: Vec2::AXES, ..placed.mesh().point(triangle, Vec3A::splat(1.0 / 3.0)) };
        let intensity = material.emitted_radiance(&whole).element_sum() * doubled_area / 2.0;
        (intensity.is_normal() && intensity > 0.0).then(|| Self {
            instance: index,
            triangle: triangle as u32,
            vertices,
            normal: normal * placed.world_from_mesh.matrix3.determinant().signum(),
            area: doubled_area / 2.0,
            intensity,
            is_double_sided: material.is_double_sided,
        })
    }

    /// Returns the density per steradian of a point that is drawn evenly from it, and lies at an offset from a receiver.
    fn pdf(&self, offset: Vec3A) -> f32 {
        offset.length_squared() * offset.length() / (self.area * self.normal.dot(offset).abs())
    }
}

impl TreeLight for Emitter {
    fn bounds(&self) -> LightBounds {
        let [a, b, c] = self.vertices;
        let extent = [a.min(b).min(c), a.max(b).max(c)];
        LightBounds { extent, reach: [Vec3A::MIN, Vec3A::MAX], falloff: Vec3A::Z / self.intensity }
    }

    fn importance(&self, receiver: &Receiver) -> f32 {
        let [a, b, c] = self.vertices.map(|vertex| vertex - receiver.position);
        let distance_squared = ((a + b + c) / 3.0).length_squared() + self.area;
        let distance = distance_squared.sqrt();
        let facing = -a.dot(self.normal) / distance;
        let facing = if self.is_double_sided { facing.abs() } else { facing.max(0.0) };
        let highest = Vec3A::from([a, b, c].map(|offset| offset.dot(receiver.normal))).max_element();
        self.intensity * facing * receiver.cosine(highest, distance) / distance_squared
    }
}

/// A point of an emitter.
pub struct EmitterSample {
    pub instance: usize,
    /// Where a ray from the receiver would hit it.
    pub hit: TriangleHit,
    pub direction: Vec3A,
    /// The probability density, per steradian.
    pub pdf: f32,
}

pub struct Emitters {
    tree: LightTree<Emitter>,
    /// Indices into the tree's lights, by instance and triangle.
    indices: FxHashMap<(usize, u32), usize>,
}

impl Emitters {
    pub fn new(instances: &[Instance]) -> Self {
        let emissive = instances.iter().enumerate().filter_map(|(index, instance)| match &instance.material.shading {
            Shading::Surface(material) if material.emission != Vec3A::ZERO => Some((index, instance, material)),
            _ => None,
        });
        let mut meshes: Vec<_> = emissive.collect();
        meshes.sort_by(|(.., a), (.., b)| b.emission.element_sum().total_cmp(&a.emission.element_sum()));
        let mut lights = Vec::new();
        let mut budget = MAX_TRIANGLES;
        for (index, instance, material) in meshes {
            let count = instance.placed.mesh().triangles().len().min(budget);
            budget -= count;
            lights.par_extend((0..count).into_par_iter().filter_map(|it| Emitter::new(index, instance, material, it)));
        }
        let tree = LightTree::new(lights);
        let indices = tree.lights.iter().enumerate().map(|(index, light)| ((light.instance, light.triangle), index));
        Self { indices: indices.collect(), tree }
    }

    pub fn sample(&self, receiver: &Receiver, choice: f32, place: Vec2) -> Option<EmitterSample> {
        let chosen = self.tree.choose(receiver, choice)?;
        let emitter = chosen.item;
        let root = place.x.sqrt();
        let barycentrics = [1.0 - root, root * place.y, root * (1.0 - place.y)];
        let point: Vec3A = emitter.vertices.iter().zip(barycentrics).map(|(vertex, weight)| vertex * weight).sum();
        let offset = point - receiver.position;
        let (direction, t) = offset.normalize_and_length();
        let is_front = emitter.normal.dot(offset) < 0.0;
        let pdf = chosen.probability * emitter.pdf(offset);
        let hit = TriangleHit { t, triangle: emitter.triangle, barycentrics, is_front };
        pdf.is_normal().then_some(EmitterSample { instance: emitter.instance, hit, direction, pdf })
    }

    /// Returns the density with which [`Emitters::sample`] draws a point of an instance's triangle.
    pub fn pdf(&self, receiver: &Receiver, instance: usize, triangle: u32, point: Vec3A) -> f32 {
        let Some(&index) = self.indices.get(&(instance, triangle)) else { return 0.0 };
        let pdf = self.tree.probability(index, receiver) * self.tree.lights[index].pdf(point - receiver.position);
        if pdf.is_normal() { pdf } else { 0.0 }
    }
}
