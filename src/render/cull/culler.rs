//! Finds the instances that a camera or a light may see.

use super::rooms::{OccluderTable, WallFinder, Walls};
use crate::{
    model::{
        bounds::{Aabb, Frustum},
        camera::Camera,
    },
    render::{
        gpu_scene::{
            GpuScene,
            instance::RenderInstance,
            instance_set::{Cluster, InstanceSet},
            mobility::Mobility,
            reflection_probes::ProbeContents,
            resident::ResidentScene,
        },
        resources::{Resources, materials::MaterialId},
    },
};
use std::ops::ControlFlow;

/// The instances that a view is about, by their [`Mobility`].
#[derive(Clone, Copy)]
pub enum Selection<'a> {
    All,
    Static,
    /// `materials` are those of the moving instances in its frustum, sorted.
    Moving {
        materials: &'a [MaterialId],
    },
}

impl Selection<'_> {
    pub fn may_have(self, material: MaterialId) -> bool {
        !matches!(self, Self::Moving { materials } if materials.binary_search(&material).is_err())
    }
}

/// What one view may see.
pub struct Visibility<'a> {
    pub frustum: Frustum,
    pub selection: Selection<'a>,
    /// Present if portals cull the view.
    pub walls: Option<Walls<'a>>,
    /// The instances that are left after culling, but for those that the device culls.
    pub queued: Vec<&'a RenderInstance>,
}

/// Queries over all the instances of a scene but its overlays.
#[derive(Clone, Copy)]
pub struct Culler<'a> {
    pub scene: &'a GpuScene,
    /// While it is off, as in a warm-up, every query finds every instance, hidden ones too.
    pub is_on: bool,
    /// Whether the device culls the resident instances.
    pub is_gpu_driven: bool,
    /// For a reflection probe's picture, the only instances that exist. The device cannot cull for that.
    pub subset: Option<&'a ProbeContents>,
}

impl<'a> Culler<'a> {
    /// Returns the instances that the device culls, if it does.
    pub fn resident(self) -> Option<&'a ResidentScene> {
        self.scene.resident().filter(|_| self.is_gpu_driven)
    }

    /// Returns whether a camera may see a bounded instance that reaches further than `depth` along its view.
    pub fn sees_beyond(self, camera: &Camera, depth: f64) -> bool {
        let frustum = camera.frustum();
        let is_beyond = |bounds: &Aabb| camera.depths(bounds).end > depth;
        self.scene.instance_sets().any(|set| {
            let search = set.visit_clusters(&frustum, &is_beyond, &mut |cluster| {
                let mut bounded = cluster.instances_in(&frustum).filter(|instance| instance.is_bounded());
                if bounded.any(|instance| is_beyond(&instance.bounds)) {
                    ControlFlow::Break(())
                } else {
                    ControlFlow::Continue(())
                }
            });
            search.is_break()
        })
    }

    /// Returns the box around the visible instances that are bounded.
    pub fn scene_bounds(self) -> Aabb {
        let of_all = || self.scene.instance_sets().map(InstanceSet::bounds).fold(Aabb::EMPTY, Aabb::union);
        self.subset.map_or_else(of_all, |subset| subset.bounds)
    }

    /// Returns whether [`Culler::visible`] reads its table of occluders.
    pub fn uses_rooms(self) -> bool {
        self.is_on && self.subset.is_none() && self.scene.rooms().is_some()
    }

    pub fn may_touch(self, frustum: &Frustum, bounds: &Aabb) -> bool {
        !self.is_on || frustum.touches(bounds)
    }

    fn clusters_in(self, frustum: &Frustum) -> Vec<Cluster<'a>> {
        self.scene.instance_sets().flat_map(|set| set.clusters_in(frustum, &|_| true)).collect()
    }

    /// Frustum culling of all instances, resident or not.
    pub fn in_frustum(self, frustum: &Frustum) -> Vec<&'a RenderInstance> {
        if !self.is_on {
            return self.scene.instance_sets().flat_map(InstanceSet::iter).collect();
        }
        let mut found = Vec::new();
        for cluster in self.clusters_in(frustum) {
            found.extend(cluster.instances_in(frustum));
        }
        if let Some(subset) = self.subset {
            found.retain(|instance| subset.has_instance(instance));
        }
        found
    }

    /// Frustum culling of an earlier query's result.
    pub fn filter(self, instances: &[&'a RenderInstance], frustum: &Frustum) -> Vec<&'a RenderInstance> {
        instances.iter().copied().filter(|instance| self.may_touch(frustum, &instance.bounds)).collect()
    }

    fn queued_clusters_in(self, frustum: &Frustum) -> Vec<Cluster<'a>> {
        if self.is_gpu_driven { self.scene.queued_clusters_in(frustum) } else { self.clusters_in(frustum) }
    }

    /// Frustum culling alone. Walls could be of another mobility than what they hide. A warm-up and a subset take no
    /// notice of `selection`.
    pub fn selected(self, camera: &Camera, selection: Selection<'a>) -> Visibility<'a> {
        let frustum = camera.frustum();
        if !self.is_on || self.subset.is_some() {
            let queued = if self.is_gpu_driven { self.scene.queued_instances() } else { self.in_frustum(&frustum) };
            return Visibility { frustum, selection: Selection::All, walls: None, queued };
        }
        let mut queued = Vec::new();
        for cluster in self.queued_clusters_in(&frustum) {
            let cluster = match selection {
                Selection::All => cluster,
                Selection::Static => cluster.only(Mobility::Static),
                Selection::Moving { .. } => cluster.only(Mobility::Moving),
            };
            queued.extend(cluster.instances_in(&frustum));
        }
        Visibility { frustum, selection, walls: None, queued }
    }

    /// Frustum and portal culling, for a picture of `size` pixels.
    pub fn visible(
        self,
        camera: &Camera,
        size: [u32; 2],
        occluders: &'a OccluderTable,
        resources: &Resources,
    ) -> Visibility<'a> {
        let frustum = camera.frustum();
        let scene = self.scene;
        if !self.is_on || self.subset.is_some() {
            return self.selected(camera, Selection::All);
        }
        let clusters = self.queued_clusters_in(&frustum);
        let finder = |layout| WallFinder { scene, layout, occluders, resources, camera, frustum, size };
        let walls = scene.rooms().map(|layout| finder(layout).draw_walls());
        let queued = match &walls {
            Some(walls) => walls.cull(&clusters, &frustum, resources),
            None => clusters.iter().flat_map(|cluster| cluster.instances_in(&frustum)).collect(),
        };
        Visibility { frustum, selection: Selection::All, walls, queued }
    }
}
