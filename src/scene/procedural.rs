//! The meshes of the nodes that make their own triangles, kept up with the graph.
//!
//! A node whose mesh has changed counts as moved, so every reader of deltas learns of it. The triangles themselves are made
//! when a reader asks: a simulator may move a hook many times between two pictures.

use super::graph::{Graph, NodeEvent, NodeId};
use crate::model::{
    mesh::Mesh,
    procedural::{Sheave, rectangle_geometry, rope_geometry, shape_geometry},
};
use glam::{DAffine3, DQuat, DVec3};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{Arc, OnceLock};
use vizir_formats::{
    scene::{Kind, Rope, shape::Form},
    transform::look_rotation,
};

/// All that a node's triangles follow from.
#[derive(Clone, PartialEq)]
enum Recipe {
    /// The sheaves are relative to the first.
    Rope {
        rope: Box<Rope>,
        sheaves: Vec<Sheave>,
        end_rotation: DQuat,
    },
    Shape(Form),
    Rectangle([f64; 2]),
}

#[derive(Clone)]
struct Entry {
    recipe: Recipe,
    /// `None` if it has no triangles.
    mesh: OnceLock<Option<Mesh>>,
}

#[derive(Clone, Default)]
pub struct ProceduralMeshes {
    /// A rope that has lost an end has none.
    entries: FxHashMap<NodeId, Entry>,
    /// The ropes that run along each node.
    ropes_by_anchor: FxHashMap<NodeId, FxHashSet<NodeId>>,
    /// Whether the graph had any such nodes when it had `shape`.
    is_in_use: bool,
    /// See [`Graph::shape`].
    shape: Arc<()>,
    events_position: u64,
    moves_position: u64,
}

impl ProceduralMeshes {
    /// Returns a node's triangles in its own space, as of the last update.
    pub fn get(&self, id: NodeId) -> Option<&Mesh> {
        let Entry { recipe, mesh } = self.entries.get(&id)?;
        let make = || {
            let geometry = match recipe {
                Recipe::Rope { rope, sheaves, end_rotation } => rope_geometry(rope, sheaves, *end_rotation),
                Recipe::Shape(form) => shape_geometry(form),
                Recipe::Rectangle(size) => rectangle_geometry(*size),
            };
            let is_sound =
                !geometry.indices.is_empty() && geometry.positions.as_flattened().iter().all(|it| it.is_finite());
            is_sound.then(|| Mesh { range: 0..geometry.indices.len(), geometry: geometry.into() })
        };
        mesh.get_or_init(make).as_ref()
    }

    pub(super) fn remove(&mut self, id: NodeId) {
        self.entries.remove(&id);
    }

    /// Follows the changes of a graph that is up to date.
    pub(super) fn update(&mut self, graph: &mut Graph) {
        let mut stale = Vec::new();
        if !Arc::ptr_eq(&self.shape, graph.shape()) {
            self.shape = graph.shape().clone();
            self.is_in_use = Kind::PROCEDURAL_TAGS.iter().any(|tag| graph.count_of_type(tag) > 0);
            self.ropes_by_anchor.clear();
            stale = self.added_nodes(graph);
            // Any of them may have lost an end, or got it back.
            stale.extend(graph.of_type("Rope"));
        }
        if !self.is_in_use {
            return;
        }
        for &id in graph.changes(&mut self.moves_position).iter() {
            stale.extend(graph.get(id).is_some_and(|node| node.kind.is_procedural()).then_some(id));
            stale.extend(self.ropes_by_anchor.get(&id).into_iter().flatten());
        }
        stale.sort_unstable();
        stale.dedup();
        for id in stale {
            self.update_node(graph, id);
        }
        // The moves that it has just logged are its own.
        graph.changes(&mut self.moves_position);
    }

    fn added_nodes(&mut self, graph: &Graph) -> Vec<NodeId> {
        let added = |event: &NodeEvent| match *event {
            NodeEvent::Added(id) if self.is_in_use && graph.get(id)?.kind.is_procedural() => Some(id),
            _ => None,
        };
        match graph.events().read(&mut self.events_position) {
            Some(events) => events.iter().filter_map(added).collect(),
            None => Kind::PROCEDURAL_TAGS.iter().flat_map(|tag| graph.of_type(tag)).collect(),
        }
    }

    fn update_node(&mut self, graph: &mut Graph, id: NodeId) {
        let recipe = match &graph[id].kind {
            Kind::Rope(rope) => self.place_rope(id, rope.clone(), graph),
            Kind::Shape(shape) => Some(Recipe::Shape(shape.form.clone())),
            Kind::Panel(panel) => panel.size.map(Recipe::Rectangle),
            _ => None,
        };
        if recipe.as_ref() != self.entries.get(&id).map(|entry| &entry.recipe) {
            self.entries.remove(&id);
            self.entries.extend(recipe.map(|recipe| (id, Entry { recipe, mesh: OnceLock::new() })));
            graph.note_move(id);
        }
    }

    /// Puts a rope's node at its start, so that single precision serves its vertices however far out that is.
    fn place_rope(&mut self, id: NodeId, rope: Box<Rope>, graph: &mut Graph) -> Option<Recipe> {
        let nodes: Vec<Option<NodeId>> = rope.anchors.iter().map(|anchor| graph.anchor_node(id, anchor)).collect();
        for &node in nodes.iter().flatten() {
            self.ropes_by_anchor.entry(node).or_default().insert(id);
        }
        let ends = nodes.first().copied().flatten().zip(nodes.last().copied().flatten());
        let origin = ends.map_or(DVec3::ZERO, |(from, _)| graph.world(from).translation);
        graph.override_world(id, DAffine3::from_translation(origin));
        let (_, to) = ends?;
        let sheaves = rope.anchors.iter().zip(nodes).filter_map(|(anchor, node)| {
            let world = graph.world(node?);
            // In a mirrored copy the rope runs round the other way.
            let axle =
                |direction: DVec3| (world.matrix3 * direction * world.matrix3.determinant().signum()).try_normalize();
            let axis = anchor.axis.and_then(|axis| axle(axis.direction()));
            Some(Sheave { centre: world.translation - origin, radius: anchor.radius, axis })
        });
        Some(Recipe::Rope { sheaves: sheaves.collect(), end_rotation: look_rotation(graph.world(to)), rope })
    }
}
