//! The top-level acceleration structure (TLAS) of one traced picture: built once, in single precision, for speed.
//!
//! Its positions are taken from the eye, which is what keeps single precision enough 6,000 km out. So it does not
//! outlast the picture, though the meshes' BLASes do.

use super::{
    blas::Blas,
    boxes::{Aabb32, is_in_range},
    bvh::{Bvh, TraversalStack},
    mesh_blas::MeshBlas,
    precision::BvhRay,
    sah_build::{self, BuildQuality},
    triangle::TriangleHit,
};
use crate::model::{bounds::Aabb, mesh::Mesh};
use glam::{Affine3A, DAffine3, DVec3};
use rayon::prelude::*;
use std::sync::Arc;

/// A mesh in its place.
pub struct MeshInstance {
    blas: Arc<MeshBlas>,
    pub mesh_from_world: Affine3A,
    pub world_from_mesh: Affine3A,
    bounds: Aabb32,
}

impl MeshInstance {
    /// `None` if it has no area, or lies too far out for single precision.
    pub fn new(blas: Arc<MeshBlas>, world_from_mesh: DAffine3) -> Option<Self> {
        let world_from_mesh = with_thickness(world_from_mesh);
        let Aabb { min, max } = blas.bounds().transformed(&world_from_mesh);
        // The margin covers the rounding of a ray on its way into the mesh's space.
        let margin = 1e-6 * min.abs().max(max.abs()).max_element();
        let bounds = Aabb32::new((min - margin).as_vec3a(), (max + margin).as_vec3a());
        let mesh_from_world = world_from_mesh.inverse().as_affine3a();
        let instance = Self { blas, mesh_from_world, world_from_mesh: world_from_mesh.as_affine3a(), bounds };
        (mesh_from_world.is_finite() && is_in_range(&bounds)).then_some(instance)
    }

    #[inline]
    pub fn mesh(&self) -> &Mesh {
        &self.blas.mesh
    }
}

/// A plane may be scaled to no thickness, and is still drawn. This gives its transform an inverse.
pub(super) fn with_thickness(mut transform: DAffine3) -> DAffine3 {
    for axis in 0..3 {
        let [own, next, last] = [0, 1, 2].map(|turn| transform.matrix3.col((axis + turn) % 3));
        if own == DVec3::ZERO {
            *transform.matrix3.col_mut(axis) = 1e-4 * next.cross(last).normalize_or_zero();
        }
    }
    transform
}

pub struct StaticTlas(Layout);

enum Layout {
    /// A tree of the instances, whose meshes have trees of their own.
    TwoLevel { bvh: Bvh, leaves: Vec<InstanceLeaf> },
    /// One tree of every triangle in the world. It is quicker to traverse, and slower to build.
    Flattened { blas: Blas, origins: Vec<TriangleOrigin> },
}

struct InstanceLeaf {
    mesh_from_world: Affine3A,
    mesh: Arc<MeshBlas>,
}

/// Where a triangle of the flattened tree comes from.
#[derive(Clone, Copy)]
struct TriangleOrigin {
    instance: u32,
    triangle: u32,
    is_mirrored: bool,
}

impl StaticTlas {
    /// It flattens the instances into one tree if they have at most `max_flattened` triangles.
    pub fn new(instances: &[&MeshInstance], max_flattened: usize) -> Self {
        let triangle_count: usize = instances.iter().map(|instance| instance.mesh().triangles().len()).sum();
        Self(if triangle_count > max_flattened { two_level(instances) } else { flattened(instances) })
    }

    /// As [`Blas::intersect`], with the index of each triangle's instance.
    #[inline]
    pub fn intersect<const ORDERED: bool>(
        &self,
        ray: &BvhRay,
        t_max: f32,
        stack: &mut TraversalStack,
        mut on_hit: impl FnMut(usize, TriangleHit) -> f32,
    ) -> f32 {
        match &self.0 {
            Layout::TwoLevel { bvh, leaves } => {
                bvh.traverse::<ORDERED, f32>(ray, t_max, stack, |index, t_max, stack| {
                    let InstanceLeaf { mesh_from_world, mesh } = &leaves[index];
                    let origin = mesh_from_world.transform_point3a(ray.origin);
                    let ray = BvhRay::new(origin, mesh_from_world.matrix3 * ray.direction);
                    mesh.blas().intersect::<ORDERED, f32>(&ray, t_max, stack, |hit| on_hit(index, hit))
                })
            }
            Layout::Flattened { blas, origins } => blas.intersect::<ORDERED, f32>(ray, t_max, stack, |hit| {
                let TriangleOrigin { instance, triangle, is_mirrored } = origins[hit.triangle as usize];
                on_hit(instance as usize, TriangleHit { triangle, is_front: hit.is_front != is_mirrored, ..hit })
            }),
        }
    }
}

fn two_level(instances: &[&MeshInstance]) -> Layout {
    let mut meshes: Vec<_> = instances.iter().map(|instance| &instance.blas).collect();
    meshes.sort_unstable_by_key(|mesh| Arc::as_ptr(mesh));
    meshes.dedup_by_key(|mesh| Arc::as_ptr(mesh));
    meshes.into_par_iter().for_each(|mesh| {
        mesh.blas();
    });
    let boxes: Vec<_> = instances.iter().map(|instance| instance.bounds).collect();
    let leaf = |instance: &&MeshInstance| InstanceLeaf {
        mesh_from_world: instance.mesh_from_world,
        mesh: instance.blas.clone(),
    };
    let bvh = sah_build::build(&boxes, 1, BuildQuality::FastTrace, |members| members[0]);
    Layout::TwoLevel { bvh, leaves: instances.iter().map(leaf).collect() }
}

fn flattened(instances: &[&MeshInstance]) -> Layout {
    let mut origins = Vec::new();
    for (instance, MeshInstance { blas, world_from_mesh, .. }) in (0..).zip(instances) {
        let is_mirrored = world_from_mesh.as_daffine3().matrix3.determinant() < 0.0;
        let triangles = 0..blas.mesh.triangles().len() as u32;
        origins.extend(triangles.map(|triangle| TriangleOrigin { instance, triangle, is_mirrored }));
    }
    let blas = Blas::new(origins.len(), BuildQuality::FastTrace, |number| {
        let TriangleOrigin { instance, triangle, .. } = origins[number];
        let MeshInstance { blas, world_from_mesh, .. } = instances[instance as usize];
        blas.mesh.positions(triangle as usize).map(|position| world_from_mesh.transform_point3a(position))
    });
    Layout::Flattened { blas, origins }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::raycast::NEAREST_FIRST;
    use glam::{DQuat, Vec3};
    use vizir_formats::geometry::Geometry;

    #[test]
    fn the_flattened_and_the_two_level_layout_meet_the_same_triangles() {
        let mut random = fastrand::Rng::with_seed(1);
        let mut vector = || DVec3::from([(); 3].map(|()| 2.0 * random.f64() - 1.0));
        let positions = (0..90).map(|_| vector().as_vec3().into()).collect();
        let geometry = Arc::new(Geometry { positions, indices: (0..90).collect(), ..Geometry::default() });
        let meshes = [0..30, 30..90]
            .map(|range| Arc::new(MeshBlas::new(Mesh { geometry: geometry.clone(), range }, BuildQuality::FastTrace)));
        // About half of them are mirrored.
        let place = |mesh: &Arc<MeshBlas>| {
            let scale = vector().signum() + 0.5 * vector();
            let transform =
                DAffine3::from_scale_rotation_translation(scale, DQuat::from_scaled_axis(vector()), vector());
            MeshInstance::new(mesh.clone(), transform).unwrap()
        };
        let instances: Vec<_> = meshes.iter().cycle().take(20).map(place).collect();
        let layouts = [299, 300].map(|max_flattened| StaticTlas::new(&Vec::from_iter(&instances), max_flattened));
        assert!(matches!(layouts, [StaticTlas(Layout::TwoLevel { .. }), StaticTlas(Layout::Flattened { .. })]));
        let mut hit_count = 0;
        for _ in 0..50 {
            let ray = BvhRay::new(vector().as_vec3a(), vector().as_vec3a());
            let [two_level, flattened] = layouts.each_ref().map(|tlas| {
                let mut hits = Vec::new();
                tlas.intersect::<NEAREST_FIRST>(&ray, 9.0, &mut TraversalStack::default(), |instance, hit| {
                    hits.push(((instance, hit.triangle, hit.is_front), Vec3::from(hit.barycentrics).extend(hit.t)));
                    9.0
                });
                hits.sort_by_key(|(identity, _)| *identity);
                hits
            });
            assert_eq!(two_level.len(), flattened.len());
            assert!(two_level.iter().zip(&flattened).all(|(a, b)| a.0 == b.0 && a.1.abs_diff_eq(b.1, 1e-3)));
            hit_count += two_level.len();
        }
        assert!(hit_count > 100, "{hit_count}");
    }
}
