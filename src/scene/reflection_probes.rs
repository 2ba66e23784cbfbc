//! A world's reflection probes.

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
}
