//! A world's reflection probes, and which of its nodes hold still enough to be in their pictures.

use super::{graph::NodeId, world::World};
use crate::model::bounds::Aabb;
use glam::{DAffine3, DVec3};
use vizir_formats::scene::Kind;

/// A `<ReflectionProbe>` in its place in the world.
#[derive(Clone, Copy, PartialEq)]
pub struct PlacedProbe {
    pub id: NodeId,
    /// It has no scale, so the box's space is in metres.
    pub world_from_box: DAffine3,
    pub half_size: DVec3,
    /// Where its picture is taken from, in world space.
    pub eye: DVec3,
    pub fade: f64,
}

impl PlacedProbe {
    /// Returns the box around all that it can light.
    pub fn influence(&self) -> Aabb {
        let half = self.half_size + 2.0 * self.fade;
        Aabb { min: -half, max: half }.transformed(&self.world_from_box)
    }

    /// Returns the box around all that its picture shows: as far again as the probe is across.
    pub fn reach(&self) -> Aabb {
        Aabb::around(self.world_from_box.translation, 3.0 * self.half_size.length())
    }
}

impl World {
    /// Returns the reflection probes by their serial numbers, hidden ones too.
    pub fn reflection_probes(&self) -> impl Iterator<Item = PlacedProbe> {
        self.graph.of_type("ReflectionProbe").filter_map(|id| {
            let Kind::ReflectionProbe(desc) = &self.graph[id].kind else { return None };
            let world_from_node = self.graph.world(id);
            let (scale, rotation, translation) = world_from_node.to_scale_rotation_translation();
            Some(PlacedProbe {
                id,
                world_from_box: DAffine3::from_rotation_translation(rotation.normalize(), translation),
                half_size: scale.abs() * DVec3::from(desc.size) / 2.0,
                eye: world_from_node.transform_point3(desc.eye.into()),
                fade: desc.fade,
            })
        })
    }

    /// Returns whether a node is shown, or is a lamp that only daylight hides.
    pub fn is_shown_after_dusk(&self, id: NodeId) -> bool {
        let node = &self.graph[id];
        let has_shown_parent = || node.parent.is_none_or(|parent| self.graph[parent].is_shown());
        node.is_shown() || node.kind.waits_for_dusk() && node.visible && node.opacity() > 0.0 && has_shown_parent()
    }

    /// Returns the nearest [dynamic](World::is_dynamic) one of a node and its ancestors.
    pub fn dynamic_ancestor(&self, id: NodeId) -> Option<NodeId> {
        self.graph.lineage(id).find(|&id| self.is_dynamic(id))
    }

    /// Returns whether a node is animated, deformed, the observer's alone, or out of the place that it was loaded in. That follows from the
    /// state alone, and not from what has happened.
    fn is_dynamic(&self, id: NodeId) -> bool {
        let node = &self.graph[id];
        let changes_shape = match &node.kind {
            Kind::Model(model) => {
                let geometry = self.geometries.get(&model.geometry);
                geometry.is_some_and(|it| !it.joint_indices.is_empty() || !it.morphs.is_empty())
            }
            _ => false,
        };
        let is_moved = || {
            self.graph
                .baselines
                .get(&id)
                .is_some_and(|baseline| node.loaded_at().unwrap_or(&baseline.local) != node.local())
        };
        node.is_animated() || node.is_observer_only() || changes_shape || is_moved()
    }
}
