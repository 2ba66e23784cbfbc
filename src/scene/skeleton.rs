//! Finds the joints of a skinned model, and the models that a joint moves.
//!
//! Horde3D's joints lie below their model. A shared joint may be anywhere in its file, and models name it by its id.
//! Loading turns those ids into differences of serial numbers, which hold in every copy of the file and wherever a
//! command attaches the nodes.

use super::{
    graph::{Graph, NodeId, Serial},
    template::Template,
};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vizir_formats::{
    Result,
    scene::{Joint, Kind, NO_JOINT},
};

/// A node that moves an entry of a model's joint table.
pub struct ModelJoint {
    pub index: usize,
    pub node: NodeId,
}

impl Graph {
    /// Returns the joints of a model, staged ones too. Of two with one index, the later counts.
    pub fn joints_of(&self, model: NodeId) -> Vec<ModelJoint> {
        let linked = self[model].skin_links.iter().enumerate().filter(|(_, offset)| **offset != 0);
        let joint = |(index, &offset)| {
            Some(ModelJoint { index, node: self.by_serial.get(linked_serial(self[model].serial, offset))? })
        };
        let mut joints: Vec<ModelJoint> = linked.filter_map(joint).collect();
        let mut pending: Vec<NodeId> = self.all_children(model).rev().collect();
        while let Some(node) = pending.pop() {
            match self[node].kind {
                // A model within this one has joints of its own.
                Kind::Model(_) => continue,
                Kind::Joint(Joint::Index(index)) => joints.push(ModelJoint { index: index as usize, node }),
                _ => {}
            }
            pending.extend(self.all_children(node).rev());
        }
        joints
    }

    /// Returns the node if it is a model, and else its children that are. An imported skin's model is such a child of
    /// the node that the artist has named.
    pub fn models_at(&self, node: NodeId) -> Vec<NodeId> {
        let is_model = |id: &NodeId| matches!(self[*id].kind, Kind::Model(_));
        if is_model(&node) { vec![node] } else { self.children(node).filter(is_model).collect() }
    }

    /// Returns the top of the least subtree that holds a node, and the joints of the [models there](Self::models_at).
    pub fn with_skeleton(&self, node: NodeId) -> NodeId {
        let linked = self.models_at(node).into_iter().filter(|&model| !self[model].skin_links.is_empty());
        let joints: Vec<ModelJoint> = linked.flat_map(|model| self.joints_of(model)).collect();
        let holds = |top: NodeId, joint: &ModelJoint| self.lineage(joint.node).any(|ancestor| ancestor == top);
        self.lineage(node).find(|&top| joints.iter().all(|joint| holds(top, joint))).unwrap_or(node)
    }
}

/// The models that each joint moves, for a reader of deltas. It still knows them once the joint has left the graph.
#[derive(Default)]
pub struct JointUsers(FxHashMap<NodeId, Box<[Serial]>>);

impl JointUsers {
    /// Takes up a node, if it is a joint.
    pub fn add(&mut self, graph: &Graph, id: NodeId) {
        let node = &graph[id];
        let models = match node.kind {
            Kind::Joint(Joint::Id(_)) => node.skin_links.iter().map(|&link| linked_serial(node.serial, link)).collect(),
            Kind::Joint(Joint::Index(_)) => {
                let models = graph.lineage(id).map(|id| &graph[id]).filter(|node| matches!(node.kind, Kind::Model(_)));
                models.take(1).map(|model| model.serial).collect()
            }
            _ => return,
        };
        self.0.insert(id, models);
    }

    /// Returns the models that a node moves, staged ones too.
    pub fn models(&self, graph: &Graph, id: NodeId) -> impl Iterator<Item = NodeId> {
        self.0.get(&id).into_iter().flatten().filter_map(|&serial| graph.by_serial.get(serial))
    }

    pub fn remove(&mut self, id: NodeId) {
        self.0.remove(&id);
    }
}

fn linked_serial(own: Serial, offset: i32) -> Serial {
    own.wrapping_add_signed(offset.into())
}

/// Sets the [`skin_links`](super::declaration::Attributes::skin_links) of one file's models and shared joints.
pub(super) fn link_skins(root: &mut Template) -> Result<()> {
    // Nodes are given by how far their serial numbers lie after the root's.
    let mut joints = FxHashMap::default();
    visit(root, 0, &mut |template, position| match template.declaration.kind {
        Kind::Joint(Joint::Id(id)) if joints.insert(id, position).is_some() => {
            Err(template.declaration.place.error(format!("another <Joint> has the jointId {id}")))
        }
        _ => Ok(()),
    })?;
    let mut models_by_joint = FxHashMap::<u32, Vec<i32>>::default();
    visit(root, 0, &mut |template, position| {
        let Kind::Model(model) = &template.declaration.kind else { return Ok(()) };
        if model.joints.is_empty() {
            return Ok(());
        }
        let mut links = Vec::with_capacity(model.joints.len());
        for &id in &model.joints {
            let unknown = || template.declaration.place.error(format!("no <Joint> of this file has the jointId {id}"));
            let joint = if id == NO_JOINT { position } else { *joints.get(&id).ok_or_else(unknown)? };
            models_by_joint.entry(id).or_default().push(position - joint);
            links.push(joint - position);
        }
        Arc::make_mut(&mut template.declaration).skin_links = links.into();
        Ok(())
    })?;
    visit(root, 0, &mut |template, _| {
        if let Kind::Joint(Joint::Id(id)) = template.declaration.kind {
            Arc::make_mut(&mut template.declaration).skin_links =
                models_by_joint.remove(&id).unwrap_or_default().into();
        }
        Ok(())
    })
}

/// Visits a file's own elements. A reference has the attributes of another file's root, whose links are set.
fn visit(
    template: &mut Template,
    position: i32,
    action: &mut impl FnMut(&mut Template, i32) -> Result<()>,
) -> Result<()> {
    if template.target.is_none() {
        action(template, position)?;
    }
    for child in &mut template.children {
        let position = position + child.declaration.parent_offset as i32;
        visit(child, position, action)?;
    }
    Ok(())
}
