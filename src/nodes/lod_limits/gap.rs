//! The gap between two meshes where one is a layer of the other: over or under it, and facing the same way.
//!
//! Surfaces that face each other, as a crate's bottom and the floor do, hide each other at any LOD. Those that cross
//! steeply only move their line of crossing by the LOD's error.

use super::{
    shape::LodShape,
    slabs::{Faces, Slabs, are_separated},
};
use crate::{model::bounds::Aabb, render::gpu_scene::instance::RenderInstance};
use arrayvec::ArrayVec;
use glam::{Affine3A, DAffine3, DMat3, DVec3, Mat3A, Vec3, Vec3A};
use rustc_hash::FxHashMap;
use std::{
    cell::OnceCell,
    sync::{Mutex, PoisonError},
};
use vizir_formats::polygon;

/// Triangles are layers of each other if their normals have a greater cosine than this.
const MIN_COSINE: f32 = 0.25;

/// The share of a triangle, along its edges, that does not count, so that tiles side by side are not layers.
const RIM: f32 = 1e-3;

/// The transform from one mesh to the other is rounded to this share of their sizes. It then stays the same for the
/// parts of a machine while that moves, and their result is found in the cache.
const ROUNDING: f64 = 1.0 / (1 << 18) as f64;

/// The most results that are cached.
const MAX_CACHED: usize = 1 << 16;

/// A shape where it stands.
pub struct PlacedShape<'a> {
    pub instance: &'a RenderInstance,
    pub shape: &'a LodShape,
    /// Whether its material shows the backs of triangles.
    is_two_sided: bool,
    slabs: OnceCell<Slabs>,
}

impl<'a> PlacedShape<'a> {
    #[inline]
    pub fn new(instance: &'a RenderInstance, shape: &'a LodShape, is_two_sided: bool) -> Self {
        Self { instance, shape, is_two_sided, slabs: OnceCell::new() }
    }

    /// Returns its slabs along the world's axes, which are kept for the next call.
    #[inline]
    pub fn slabs(&self) -> &Slabs {
        self.slabs.get_or_init(|| self.compute_slabs())
    }

    #[inline(always)]
    pub fn compute_slabs(&self) -> Slabs {
        self.slabs_for(&self.instance.transform(DVec3::ZERO))
    }

    /// Returns its slabs along one unit direction, three times over.
    fn slabs_along(&self, direction: DVec3, world_from_mesh: &DAffine3) -> Slabs {
        let projection = DMat3::from_cols(direction, direction, direction).transpose();
        self.slabs_for(&(DAffine3::from_mat3(projection) * *world_from_mesh))
    }

    /// Returns its slabs along the axes of the space that a transform takes the mesh to.
    #[inline(always)]
    fn slabs_for(&self, transform: &DAffine3) -> Slabs {
        let table = self.shape.support();
        let [x, y, z] = table.along(&transform.matrix3.as_mat3().into(), self.is_two_sided);
        let faces = |side: usize, centre: DVec3| Faces {
            front: centre + Vec3::new(x.front(side), y.front(side), z.front(side)).as_dvec3(),
            back: centre + Vec3::new(x.back(side), y.back(side), z.back(side)).as_dvec3(),
        };
        let centre = transform.transform_point3(table.centre);
        [faces(0, centre), faces(1, -centre)]
    }

    /// Returns the box within which a layer could limit it.
    #[inline]
    pub fn search_bounds(&self) -> Aabb {
        let gap = self.widest_gap();
        Aabb { min: self.instance.bounds.min - gap, max: self.instance.bounds.max + gap }
    }

    /// Returns the gap that its coarsest LOD needs, in world space.
    #[inline]
    pub fn widest_gap(&self) -> f64 {
        self.needed_gap(self.shape.coarsest_lod())
    }

    #[inline]
    fn needed_gap(&self, lod: u8) -> f64 {
        f64::from(self.shape.needed_gap(lod) * self.instance.max_scale())
    }
}

/// All that the result for two shapes depends on.
#[derive(PartialEq, Eq, Hash)]
struct PairKey {
    shapes: [u64; 2],
    is_two_sided: bool,
    /// The bits of the rounded transform, and of the error that the rounding allows for.
    transform: [u32; 12],
    slack: u32,
}

/// The coarsest LOD for each pair whose triangles have been compared.
#[derive(Default)]
pub struct GapCache(Mutex<FxHashMap<PairKey, u8>>);

impl GapCache {
    /// Returns the coarsest LOD of `own`, up to `limit`, that `other` leaves room for.
    #[inline]
    pub fn max_lod(&self, own: &PlacedShape, other: &PlacedShape, limit: u8) -> u8 {
        // These tests are for the coarsest LOD of all, so that the answer does not depend on the order of the neighbours.
        if limit == 0 || !own.shape.has_rigid_triangles || !own.search_bounds().touches(&other.instance.bounds) {
            return limit;
        }
        if !other.shape.has_rigid_triangles {
            return 0;
        }
        if are_separated(own.slabs(), other.slabs(), own.widest_gap()) {
            return limit;
        }
        let origin = own.instance.bounds.centre();
        let transforms = [own.instance.transform(origin), other.instance.transform(origin)];
        let between = (other.instance.bounds.centre() - origin).try_normalize();
        let slabs = between.map(|it| [own.slabs_along(it, &transforms[0]), other.slabs_along(it, &transforms[1])]);
        let is_separated = |&lod: &u8| {
            let gap = own.needed_gap(lod);
            slabs.is_some_and(|[own, other]| are_separated(&own, &other, gap))
                || are_separated(own.slabs(), other.slabs(), gap)
        };
        if let Some(lod) = (own.shape.coarsest_compared..=own.shape.coarsest_lod()).rfind(is_separated) {
            return lod.min(limit);
        }
        let pair = ShapePair::new(own, other, transforms[0].inverse() * transforms[1]);
        pair.map_or(0, |pair| self.cached_max_lod(&pair).min(limit))
    }

    fn cached_max_lod(&self, pair: &ShapePair) -> u8 {
        let key = PairKey {
            shapes: [pair.own.id, pair.other.id],
            is_two_sided: pair.is_two_sided,
            transform: pair.own_from_other.to_cols_array().map(f32::to_bits),
            slack: pair.slack.to_bits(),
        };
        let lock = || self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(&lod) = lock().get(&key) {
            return lod;
        }
        let lod = pair.max_lod();
        let mut cached = lock();
        if cached.len() >= MAX_CACHED {
            cached.clear();
        }
        cached.insert(key, lod);
        lod
    }
}

/// Two shapes, in the space of the one that is to be limited.
struct ShapePair<'a> {
    own: &'a LodShape,
    other: &'a LodShape,
    /// The transform between the two, rounded.
    own_from_other: Affine3A,
    /// How far that rounding may have moved the other.
    slack: f32,
    is_two_sided: bool,
}

impl<'a> ShapePair<'a> {
    /// Returns `None` if the transform is not finite.
    fn new(own: &PlacedShape<'a>, other: &PlacedShape<'a>, own_from_other: DAffine3) -> Option<Self> {
        let size_of = |shape: &LodShape| {
            let Aabb { min, max } = shape.triangles.bounds();
            min.abs().max(max.abs()).max_element()
        };
        // A power of two is the same for transforms that are nearly the same.
        let step_for = |size: f64| ROUNDING * size.log2().round().exp2();
        let basis_step = step_for(own_from_other.matrix3.to_cols_array().into_iter().map(f64::abs).fold(0.0, f64::max));
        let translation_step = step_for(size_of(own.shape));
        let elements = own_from_other.to_cols_array();
        let rounded = Affine3A::from_cols_array(&std::array::from_fn(|index| {
            let step = if index < 9 { basis_step } else { translation_step };
            // Adding 0 turns a negative zero into the plain one, so that both have one key.
            ((elements[index] / step).round() * step + 0.0) as f32
        }));
        rounded.is_finite().then(|| Self {
            own: own.shape,
            other: other.shape,
            own_from_other: rounded,
            slack: (3.0 * basis_step * size_of(other.shape) + translation_step) as f32,
            is_two_sided: own.is_two_sided || other.is_two_sided,
        })
    }

    /// Compares the pairs of triangles that are near enough to lower the LOD found so far.
    fn max_lod(&self) -> u8 {
        let handedness = self.own_from_other.matrix3.determinant().signum();
        let search_distance = |lod: u8| if lod == 0 { 0.0 } else { self.own.needed_gap(lod) + self.slack };
        let mut lod = self.own.coarsest_compared;
        let [own, other] = [self.own, self.other].map(|shape| shape.triangles.blas());
        own.visit_near_pairs(other, &self.own_from_other, search_distance(lod), |triangle, layer| {
            let cosine = normal(triangle).dot(normal(layer)) * handedness;
            if (cosine > MIN_COSINE || self.is_two_sided && cosine < -MIN_COSINE)
                && let Some(height) = least_height(triangle, layer)
            {
                lod = lod.min(self.own.lod_for_gap(height - self.slack));
            }
            search_distance(lod)
        });
        lod
    }
}

fn normal([a, b, c]: [Vec3A; 3]) -> Vec3A {
    (b - a).cross(c - a).normalize_or_zero()
}

/// Returns the least distance from a triangle to the part of a layer that is straight over or under it, if any is.
fn least_height(triangle @ [a, b, c]: [Vec3A; 3], layer: [Vec3A; 3]) -> Option<f32> {
    // In the triangle's own space, x and y are its second and third barycentric coordinates, and z is the height.
    let triangle_from_mesh = Mat3A::from_cols(b - a, c - a, normal(triangle)).try_inverse()?;
    // Each of three cuts adds a vertex, or with rounding at most half as many again.
    let mut part = ArrayVec::<Vec3A, 9>::from_iter(layer.map(|vertex| triangle_from_mesh * (vertex - a)));
    for (gradient, offset) in [(Vec3A::X, 0.0), (Vec3A::Y, 0.0), (-Vec3A::X - Vec3A::Y, 1.0)] {
        let inside_rim = |point: Vec3A| point.dot(gradient) + offset - RIM;
        polygon::split(&part.take(), inside_rim, |vertex| part.push(vertex), drop);
    }
    let heights = part.iter().map(|point| point.z);
    Some(heights.clone().reduce(f32::min)?.max(-heights.reduce(f32::max)?).max(0.0))
}
