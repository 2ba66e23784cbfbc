//! A scene's data: the graph, and what its nodes refer to.

use super::{
    bakes::Bakes,
    emission::{Emission, EmissionInterval},
    geometries::Geometries,
    graph::{Graph, NodeId, Serial, SparseNodeMap},
    material_overrides::MaterialOverrides,
    node_state::NodeState,
    outputs,
    pictures::output_panels,
    procedural::ProceduralMeshes,
    removal::Retired,
};
use crate::model::{
    content::Content,
    exposure::{LightUnit, Metering},
    light::Look,
    material::MaterialCache,
    mesh::Mesh,
    sky::{Sky, weather::SkyState},
};
use slotmap::SecondaryMap;
use std::{any::Any, sync::Arc, time::Duration};
use vizir_formats::{
    geometry::Geometry,
    scene::{self, Kind},
};

/// A clone shares all that is large.
#[derive(Clone, Default)]
pub struct World {
    pub graph: Graph,
    pub content: Content,
    /// Holds the materials that have been read, until no node names them.
    pub materials: MaterialCache,
    pub geometries: Geometries,
    pub procedural: ProceduralMeshes,
    /// For each node whose type has state of its own.
    pub node_states: SparseNodeMap<Box<dyn NodeState>>,
    pub overrides: MaterialOverrides,
    /// The time that has passed outside pauses. Unlike the scene's clock, it never goes back.
    pub running: Duration,
    /// The seconds for which the scene's clock has stood at a segment's end. Particles go on meanwhile.
    pub overtime: f64,
    pub emissions: SparseNodeMap<Emission>,
    /// For each sky that a command has changed.
    pub sky_states: SparseNodeMap<SkyState>,
    /// The sky that is shown, with its node.
    pub(super) posed_sky: Option<(NodeId, Sky)>,
    /// The time of the scene's clock for which it was last posed.
    pub posed_time: f64,
    pub bakes: Bakes,
    pub look: Look,
    pub metering: Metering,
    /// The unit of light of the world that its nodes will join, if there is one.
    pub(super) host_light_unit: Option<LightUnit>,
    /// Whether a node that has been purged may have been the last to use a material.
    may_have_unused_materials: bool,
}

/// A `<Model>` node with its geometry.
pub struct ModelRef<'a> {
    pub id: NodeId,
    pub desc: &'a scene::Model,
    pub geometry: &'a Arc<Geometry>,
}

impl World {
    /// Returns a world with no nodes yet, which shares this one's resources.
    pub fn without_nodes(&self) -> Self {
        Self {
            content: self.content.clone(),
            materials: self.materials.fork(),
            geometries: self.geometries.fork(),
            host_light_unit: Some(self.light_unit()),
            ..Self::default()
        }
    }

    /// Settles its look and its metering, from the nodes that have just been read.
    pub(super) fn settle_look_and_metering(&mut self) {
        self.look = self.look_of_content();
        self.metering = Metering::new(self.light_nodes().filter_map(|id| Some(self.light(id)?.light.desc)));
    }

    /// Ends the loading of its files: edits count from here, and shared resources that its nodes do not use are let go.
    pub fn finish_loading(&mut self) {
        self.update();
        self.graph.accept_edits();
        let loaded = std::mem::take(&mut self.geometries);
        self.geometries.add_users_from(self.graph.ids().map(|id| &self.graph[id].kind), &loaded);
        self.release_unused_materials();
        self.bakes.sort(&self.graph);
    }

    /// Brings the graph up to date, and then the ropes and shapes that follow from it.
    pub fn update(&mut self) {
        self.graph.update();
        self.procedural.update(&mut self.graph);
    }

    /// The intervals that commands have given an emitter, if any, and its own time at a time of the scene's clock.
    pub fn emission(&self, id: NodeId, time: f64) -> (Option<&[EmissionInterval]>, f64) {
        let own = self.emissions.get(id);
        let own_time = own.map_or(time + self.overtime, |emission| self.running.as_secs_f64() + emission.offset);
        (own.map(|emission| &emission.intervals[..]), own_time)
    }

    /// Returns a node's state as its own type. The types are defined in a later layer, so this one cannot name them.
    pub fn node_state<T: NodeState>(&self, id: NodeId) -> Option<&T> {
        <dyn Any>::downcast_ref(self.node_states.get(id)?.as_ref())
    }

    /// See [`World::node_state`].
    pub fn node_state_mut<T: NodeState>(&mut self, id: NodeId) -> Option<&mut T> {
        <dyn Any>::downcast_mut(self.node_states.get_mut(id)?.as_mut())
    }

    /// The model above a mesh or joint, and its geometry.
    pub fn model_of(&self, id: NodeId) -> Option<ModelRef<'_>> {
        self.graph.lineage(id).find_map(|id| match &self.graph[id].kind {
            Kind::Model(desc) => Some(ModelRef { id, desc, geometry: self.geometries.get(&desc.geometry)? }),
            _ => None,
        })
    }

    /// The triangles of a mesh or a procedural node, if it has any at full detail.
    pub fn mesh(&self, id: NodeId) -> Option<Mesh> {
        let Kind::Mesh(desc) = &self.graph[id].kind else { return self.procedural.get(id).cloned() };
        Mesh::full_detail(desc, self.model_of(id)?.geometry)
    }

    /// Copies those nodes of a freshly loaded world that it lacks, as [`Graph::graft`] does, with their resources.
    pub fn graft(&mut self, other: &mut Self, first: Serial, outer_scope: &[Serial]) -> SecondaryMap<NodeId, NodeId> {
        let ids = self.graph.graft(&other.graph, first, outer_scope);
        self.geometries.add_users_from(ids.values().map(|&id| &self.graph[id].kind), &other.geometries);
        self.materials.merge(&other.materials, |name| self.graph.material_users().contains(name));
        self.take_node_data(other, first, |id| ids.get(id).copied());
        ids
    }

    /// Takes over another world's bakes, and the node states for which `copy_of` gives a new node.
    fn take_node_data(&mut self, other: &mut Self, first: Serial, copy_of: impl Fn(NodeId) -> Option<NodeId>) {
        self.bakes.graft(&other.bakes, |id| self.graph.by_serial(first + other.graph[id].serial));
        self.bakes.sort(&self.graph);
        self.node_states.extend(other.node_states.drain().filter_map(|(id, state)| Some((copy_of(id)?, state))));
    }

    /// Starts to [stage](super::staging) a freshly loaded world below `parent`, and returns the copy of its top node.
    pub fn begin_staging(&mut self, other: &Self, parent: NodeId, first: Serial) -> NodeId {
        // A renderer must know a mesh's light map, and which maps are those of cameras and panels, before it takes the mesh up.
        let reports_early = other.bakes.is_empty()
            && outputs::cameras(&other.graph).next().is_none()
            && output_panels(&other.graph).next().is_none();
        let top = self.graph.begin_staging(&other.graph, parent, first, reports_early);
        self.geometries.add_users_from([&self.graph[top].kind].into_iter(), &other.geometries);
        self.materials.merge(&other.materials, |name| other.graph.material_users().contains(name));
        top
    }

    /// Stages up to `count` more nodes of the world that staging began with.
    pub fn stage_more(&mut self, other: &Self, count: usize) {
        let staged = self.graph.stage_more(&other.graph, count);
        self.geometries.add_users_from(staged.iter().map(|&id| &self.graph[id].kind), &other.geometries);
    }

    /// Ends the staging of all of `other`'s nodes.
    pub fn reveal(&mut self, other: &mut Self) {
        let first = self.graph.first_staged();
        self.graph.reveal(&other.graph);
        let copy_of = |id: NodeId| Some((id, self.graph.by_serial(first + other.graph[id].serial)?));
        let copies: SparseNodeMap<NodeId> = other.node_states.keys().filter_map(copy_of).collect();
        self.take_node_data(other, first, |id| copies.get(id).copied());
        self.release_unused_materials();
    }

    /// [Retires](super::removal) a node's subtree.
    pub fn retire(&mut self, top: NodeId) -> Retired {
        let mut retired = self.graph.retire(top);
        for &id in &retired.others {
            self.node_states.remove(id);
            self.emissions.remove(id);
            self.sky_states.remove(id);
            self.procedural.remove(id);
            retired.must_be_purged |= self.graph[id].output().is_some();
        }
        if !self.bakes.is_empty() {
            retired.must_be_purged |= retired.nodes.iter().any(|&id| self.bakes.light_map(id).is_some());
            retired.nodes.iter().for_each(|&id| self.bakes.remove_node(id));
            self.bakes.drop_removed_scenes(&self.graph);
        }
        retired
    }

    /// Frees up to `count` retired nodes, the last first, with all that only they used. Returns their handles.
    pub fn purge(&mut self, count: usize) -> Vec<NodeId> {
        let mut purged = Vec::new();
        while purged.len() < count
            && let Some((id, node)) = self.graph.purge_one()
        {
            if let Kind::Model(model) = &node.kind {
                self.geometries.remove_user(&model.geometry);
            }
            self.may_have_unused_materials =
                self.may_have_unused_materials || self.may_leave_material_unused(&node.kind);
            purged.push(id);
        }
        // Staged nodes do not count as users yet.
        if !self.graph.has_offstage() && std::mem::take(&mut self.may_have_unused_materials) {
            self.release_unused_materials();
        }
        purged
    }
}
