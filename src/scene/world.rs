//! A scene's data: the graph, and what its nodes refer to.

use super::{
    bakes::Bakes,
    emission::{Emission, EmissionInterval},
    graph::{Graph, NodeId},
    material_overrides::MaterialOverrides,
    node_state::NodeState,
};
use crate::model::content::Content;
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;
use std::{sync::Arc, time::Duration};
use vizir_formats::{
    document::Documents,
    geometry::Geometry,
    scene::{self, Kind},
};

/// A clone shares all that is large.
#[derive(Clone, Default)]
pub struct World {
    pub graph: Graph,
    pub content: Content,
    /// By resource name, for every model in the graph.
    pub geometries: FxHashMap<String, Arc<Geometry>>,
    /// For each node whose type has state of its own.
    pub node_states: SecondaryMap<NodeId, Box<dyn NodeState>>,
    pub overrides: MaterialOverrides,
    /// The time that has passed outside pauses. Unlike the scene's clock, it never goes back.
    pub running: Duration,
    /// The seconds for which the scene's clock has stood at a segment's end. Particles go on meanwhile.
    pub overtime: f64,
    pub emissions: SecondaryMap<NodeId, Emission>,
    /// For each node that came from a Collada file while running, the import that the content leads to.
    pub imports: SecondaryMap<NodeId, Arc<Documents>>,
    pub bakes: Bakes,
}

impl World {
    /// The spells that commands have given an emitter, if any, and its own time at a time of the scene's clock.
    pub fn emission(&self, id: NodeId, time: f64) -> (Option<&[EmissionInterval]>, f64) {
        let own = self.emissions.get(id);
        (own.map(|it| &it.intervals[..]), own.map_or(time + self.overtime, |it| self.running.as_secs_f64() + it.offset))
    }

    /// The model above a mesh or joint, and its geometry.
    pub fn model_of(&self, id: NodeId) -> Option<(NodeId, &scene::Model, &Arc<Geometry>)> {
        self.graph.lineage(id).find_map(|id| match &self.graph[id].kind {
            Kind::Model(model) => Some((id, model, self.geometries.get(&model.geometry)?)),
            _ => None,
        })
    }

    /// Puts all of another world below `parent`. Gives the new handle for each of its own.
    pub fn graft(&mut self, parent: NodeId, subscene: Self) -> SecondaryMap<NodeId, NodeId> {
        let ids = self.graph.graft(parent, &subscene.graph);
        for (name, geometry) in subscene.geometries {
            self.geometries.entry(name).or_insert(geometry);
        }
        self.bakes.graft(&subscene.bakes, &ids);
        self.node_states.extend(subscene.node_states.into_iter().map(|(id, body)| (ids[id], body)));
        self.imports.extend(subscene.imports.into_iter().map(|(id, files)| (ids[id], files)));
        ids
    }

    /// Removes a node's subtree, and all that only it used.
    pub fn remove(&mut self, top: NodeId) {
        let geometry = |kind: &Kind| if let Kind::Model(model) = kind { Some(model.geometry.clone()) } else { None };
        let mut unused: Vec<String> = self.graph.subtree(top).filter_map(|(_, node)| geometry(&node.kind)).collect();
        unused.sort_unstable();
        unused.dedup();
        self.graph.remove(top);
        self.bakes.forget(&self.graph);
        let Self { graph, geometries, node_states, emissions, imports, .. } = self;
        let mut kinds = graph.ids().map(|id| &graph[id].kind);
        while let Some(kind) = kinds.next().filter(|_| !unused.is_empty()) {
            if let Kind::Model(model) = kind
                && let Ok(index) = unused.binary_search(&model.geometry)
            {
                unused.remove(index);
            }
        }
        unused.iter().for_each(|name| _ = geometries.remove(name));
        node_states.retain(|id, _| graph.has(id));
        emissions.retain(|id, _| graph.has(id));
        imports.retain(|id, _| graph.has(id));
    }
}
