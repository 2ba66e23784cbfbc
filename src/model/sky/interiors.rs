//! Interiors: the boxes of rooms and reflection probes, which haze, ground fog and wind stay out of. `interiors.wgsl` has the
//! same formulas.

use crate::model::bounds::Aabb;
use glam::{Affine3A, DAffine3, DMat3, DVec3, Vec3A};
use std::{ops::Range, sync::Arc};

/// The most interiors that are clear in one view. Each costs every pixel a slab test while it is in the frustum.
const MAX_IN_VIEW: usize = 16;

#[derive(Clone, Copy)]
pub struct Interior {
    /// Takes its box to the cube from -1 to 1.
    cube_from_world: DAffine3,
    pub bounds: Aabb,
}

impl Interior {
    /// Returns the transform to the cube, for positions that are taken from `origin`.
    pub fn cube_from(&self, origin: DVec3) -> DAffine3 {
        self.cube_from_world * DAffine3::from_translation(origin)
    }

    pub fn contains(&self, point: DVec3) -> bool {
        self.cube_from_world.transform_point3(point).abs().max_element() <= 1.0
    }

    /// Returns its image in the mirror that shows `point` at `image`, if those differ.
    pub fn mirrored(&self, point: DVec3, image: DVec3) -> Option<Self> {
        let normal = (image - point).try_normalize()?;
        let flip = DMat3::from_cols_array_2d(&DVec3::AXES.map(|axis| axis.reflect(normal).to_array()));
        let reflection = DAffine3::from_mat3_translation(flip, image - flip * point);
        Some(Self { cube_from_world: self.cube_from_world * reflection, bounds: self.bounds.transformed(&reflection) })
    }

    /// Returns about the sine of half the angle that it spans.
    fn apparent_size(&self, eye: DVec3) -> f64 {
        let radius = self.bounds.min.distance(self.bounds.max) / 2.0;
        radius / (radius + self.bounds.distance_squared(eye).sqrt())
    }
}

/// All the interiors of a scene.
#[derive(Clone, Default)]
pub struct Interiors(Arc<[Interior]>);

impl Interiors {
    /// Each box is given as the transform of the cube from -1 to 1. Flat ones are left out.
    pub fn new(boxes: impl Iterator<Item = DAffine3>) -> Self {
        let interior = |world_from_cube: DAffine3| Interior {
            cube_from_world: world_from_cube.inverse(),
            bounds: Aabb::around(DVec3::ZERO, 1.0).transformed(&world_from_cube),
        };
        Self(boxes.filter(|it| it.matrix3.determinant().is_normal()).map(interior).collect())
    }

    pub fn contains(&self, point: DVec3) -> bool {
        self.0.iter().any(|interior| interior.contains(point))
    }

    /// Returns those that look largest from an eye. The choice takes no notice of where it looks, so screens agree.
    pub fn largest_from(&self, eye: DVec3) -> Vec<Interior> {
        let mut all = Vec::from_iter(self.0.iter().map(|interior| (interior.apparent_size(eye), *interior)));
        all.sort_by(|(a, _), (b, _)| b.total_cmp(a));
        all.into_iter().take(MAX_IN_VIEW).map(|(_, interior)| interior).collect()
    }
}

/// The interiors of one view, for positions that are taken from its eye.
#[derive(Clone)]
pub struct ViewInteriors {
    cubes_from_view: Vec<Affine3A>,
}

impl ViewInteriors {
    pub fn new(interiors: &Interiors, eye: DVec3) -> Self {
        let largest = interiors.largest_from(eye);
        Self { cubes_from_view: largest.iter().map(|interior| interior.cube_from(eye).as_affine3a()).collect() }
    }

    pub fn contains(&self, position: Vec3A) -> bool {
        self.cubes_from_view.iter().any(|cube| cube.transform_point3a(position).abs().max_element() <= 1.0)
    }

    /// Returns the parts of a ray that are indoors, as distances up to `length`. They do not overlap, though the boxes may.
    pub fn spans(&self, start: Vec3A, direction: Vec3A, length: f32) -> impl Iterator<Item = Range<f32>> {
        let next_from = move |reached: f32| {
            let spans = self.cubes_from_view.iter().map(|cube| {
                let (from, step) = (cube.transform_point3a(start), cube.transform_vector3a(direction));
                let [a, b] = [-1.0, 1.0].map(|face| (face - from) / step);
                a.min(b).max_element().max(reached)..a.max(b).min_element().min(length)
            });
            spans.filter(|span| !span.is_empty()).min_by(|a, b| a.start.total_cmp(&b.start))
        };
        std::iter::successors(next_from(0.0), move |span| next_from(span.end))
    }
}
