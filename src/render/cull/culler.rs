//! Finds the instances that a camera or a light may see.

use super::rooms::{OccluderTable, RoomCuller};
use crate::{
    model::{
        bounds::{Aabb, Frustum},
        camera::Camera,
    },
    render::{
        gpu_scene::{GpuScene, instance::RenderInstance, instance_set::InstanceSet},
        resources::Resources,
    },
};

/// Queries over all the instances of a scene but its overlays.
#[derive(Clone, Copy)]
pub struct Culler<'a> {
    pub scene: &'a GpuScene,
    /// While it is off, as in a warm-up, every query finds every instance, hidden ones too.
    pub is_on: bool,
}

impl<'a> Culler<'a> {
    /// Returns the box around the visible instances that are bounded.
    pub fn scene_bounds(self) -> Aabb {
        self.scene.instance_sets().map(InstanceSet::bounds).fold(Aabb::EMPTY, Aabb::union)
    }

    /// Returns whether [`Culler::visible`] reads its table of occluders.
    pub fn uses_rooms(self) -> bool {
        self.is_on && self.scene.rooms().is_some()
    }

    pub fn may_touch(self, frustum: &Frustum, bounds: &Aabb) -> bool {
        !self.is_on || frustum.touches(bounds)
    }

    /// Frustum culling.
    pub fn in_frustum(self, frustum: &Frustum) -> Vec<&'a RenderInstance> {
        if !self.is_on {
            return self.scene.instance_sets().flat_map(InstanceSet::iter).collect();
        }
        let mut found = Vec::new();
        for cluster in self.scene.instance_sets().flat_map(|set| set.clusters_in(frustum)) {
            found.extend(cluster.instances_in(frustum));
        }
        found
    }

    /// Frustum culling of an earlier query's result.
    pub fn filter(self, instances: &[&'a RenderInstance], frustum: &Frustum) -> Vec<&'a RenderInstance> {
        instances.iter().copied().filter(|instance| self.may_touch(frustum, &instance.bounds)).collect()
    }

    /// Frustum and portal culling, for a picture of `size` pixels.
    pub fn visible(
        self,
        camera: &Camera,
        size: [u32; 2],
        occluders: &OccluderTable,
        resources: &Resources,
    ) -> Vec<&'a RenderInstance> {
        let frustum = camera.frustum();
        let Some(layout) = self.scene.rooms().filter(|_| self.is_on) else { return self.in_frustum(&frustum) };
        let clusters: Vec<_> = self.scene.instance_sets().flat_map(|set| set.clusters_in(&frustum)).collect();
        RoomCuller { layout, resources, occluders, camera, frustum, size }.cull(&clusters)
    }
}
