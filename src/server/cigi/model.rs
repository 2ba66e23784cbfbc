//! The nodes that show an entity, and which of them its articulated parts and components are.

use super::commands::NodeChange;
use crate::scene::graph::{Graph, NodeId};
use crate::scene::pose::Pose;
use std::collections::BTreeMap;
use vizir_formats::{Error, ErrorKind, Result, entities::EntityType};

/// A node that a host can control, with its pose and visibility as its file has them.
#[derive(Clone)]
pub struct ModelNode {
    pub node: NodeId,
    pub rest_pose: Pose,
    is_visible: bool,
}

impl ModelNode {
    fn new(graph: &Graph, node: NodeId) -> Self {
        let local = *graph[node].local();
        let rest_pose = Pose { position: local.translation, rotation: local.rotation };
        Self { node, rest_pose, is_visible: graph[node].visible }
    }
}

#[derive(Clone)]
pub struct EntityModel {
    /// The number of its entity type.
    pub kind: u16,
    /// `None` if nothing has been loaded for it.
    pub top: Option<NodeId>,
    pub parts: BTreeMap<u32, ModelNode>,
    pub components: BTreeMap<u32, ModelNode>,
    /// The opacity that it is shown with.
    pub opacity: f64,
}

impl EntityModel {
    pub fn empty(kind: u16) -> Self {
        Self { kind, top: None, parts: BTreeMap::new(), components: BTreeMap::new(), opacity: 0.0 }
    }

    /// For a type that has no scene file: finds the nodes that it names in the display's own scene.
    pub fn in_scene(graph: &Graph, kind: u16, entity_type: &EntityType) -> Result<Self> {
        let find_all = |paths: &BTreeMap<u32, String>| -> Result<_> {
            let find = |path| graph.find(path).map_err(|error| error.context(format_args!("entity type {kind}")));
            paths.iter().map(|(&number, path)| Ok((number, ModelNode::new(graph, find(path)?)))).collect()
        };
        Ok(Self {
            parts: find_all(&entity_type.parts)?,
            components: find_all(&entity_type.components)?,
            ..Self::empty(kind)
        })
    }

    /// Finds the nodes that a type names in the model that has been loaded at `top`. A name that is not there is a fault.
    pub fn loaded(graph: &Graph, top: NodeId, kind: u16, entity_type: &EntityType, faults: &mut Vec<Error>) -> Self {
        let mut find_all = |paths: &BTreeMap<u32, String>| {
            let mut nodes = BTreeMap::new();
            for (&number, path) in paths {
                if let Some(node) = find_below(graph, top, path) {
                    nodes.insert(number, ModelNode::new(graph, node));
                } else {
                    let scene = entity_type.scene.as_deref().unwrap_or_default();
                    faults.push(Error::new(format!("{scene} has no node \"{path}\"")).with_kind(ErrorKind::NotFound));
                }
            }
            nodes
        };
        let parts = find_all(&entity_type.parts);
        let components = find_all(&entity_type.components);
        Self { top: Some(top), parts, components, ..Self::empty(kind) }
    }

    /// The changes that bring each part and component back to how its file has it.
    pub fn reset_changes(&self) -> impl Iterator<Item = NodeChange> {
        let parts = self.parts.values().map(|part| NodeChange::placement(part.node, part.rest_pose, part.is_visible));
        parts.chain(
            self.components.values().map(|component| NodeChange::visibility(component.node, component.is_visible)),
        )
    }
}

/// The first node from `top` down whose path ends in `path`, or else the one that `path` leads to from `top`.
fn find_below(graph: &Graph, top: NodeId, path: &str) -> Option<NodeId> {
    let name = path.rsplit('/').next().unwrap_or_default();
    let suffix = format!("/{path}");
    let found = graph.subtree(top).find(|(id, node)| node.name == name && graph.path(*id).ends_with(&suffix));
    found.map(|(id, _)| id).or_else(|| graph.find(&(graph.shortest_path(top) + &suffix)).ok())
}
