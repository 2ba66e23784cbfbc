//! The clips that scene files name. A name belongs to its file, so two scenes can both have an "Open".

use crate::scene::{
    graph::{Graph, Node, NodeId, SparseNodeMap},
    load::File,
};
use std::sync::Arc;
use vizir_formats::{Error, Result, scene::NamedClip};

/// The copies of scene files that have clips, by their roots. A file that starts with a reference shares its root.
#[derive(Clone, Default)]
pub struct NamedClips(SparseNodeMap<Vec<Arc<File>>>);

impl NamedClips {
    pub fn new(files: &[(NodeId, Arc<File>)]) -> Self {
        let mut by_root = SparseNodeMap::<Vec<_>>::default();
        for (root, file) in files.iter().filter(|(_, file)| file.clip.is_some() || !file.named_clips.is_empty()) {
            by_root.entry(*root).into_iter().for_each(|entry| entry.or_default().push(file.clone()));
        }
        Self(by_root)
    }

    pub fn graft(&mut self, other: Self, copy_of: impl Fn(NodeId) -> Option<NodeId>) {
        self.0.extend(other.0.into_iter().filter_map(|(id, files)| Some((copy_of(id)?, files))));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn remove_node(&mut self, id: NodeId) {
        self.0.remove(id);
    }

    /// Returns the clips of the scenes that a node is part of, from the innermost, and then of those below it.
    pub fn around<'a>(&'a self, graph: &'a Graph, id: NodeId) -> impl Iterator<Item = &'a NamedClip> {
        self.enclosing(graph, &graph[id]).chain(self.below(graph, id)).flat_map(|root| self.of_root(root))
    }

    /// Returns the clip that a name means for a node: that of the innermost scene that the node is part of, else that of
    /// the scenes below it.
    pub fn find<'a>(&'a self, graph: &'a Graph, id: NodeId, name: &str) -> Result<Option<&'a NamedClip>> {
        let named = |root: NodeId| self.of_root(root).find(|clip| clip.name == name);
        if let Some(clip) = self.enclosing(graph, &graph[id]).find_map(named) {
            return Ok(Some(clip));
        }
        let mut below = self.below(graph, id).filter_map(|root| Some((root, named(root)?)));
        let Some((first, clip)) = below.next() else { return Ok(None) };
        if let Some((second, _)) = below.find(|(_, other)| other.resource != clip.resource) {
            let [first, second] = [first, second].map(|root| graph.shortest_path(root));
            return Err(Error::new(format!(
                "\"{first}\" and \"{second}\" each have a clip \"{name}\"; name one of them"
            )));
        }
        Ok(Some(clip))
    }

    /// Whether a node's track names are those of a clip's file, and not of another scene's.
    pub fn is_meant_for(&self, clip: &NamedClip, graph: &Graph, node: &Node) -> bool {
        let has_clip = |root: NodeId| self.of_root(root).any(|own| own.resource == clip.resource);
        // A reference is a node of the file that holds it, as well as the root of its own.
        let is_decisive = |&root: &NodeId| has_clip(root) || graph[root].serial != node.serial;
        self.enclosing(graph, node).find(is_decisive).is_some_and(has_clip)
    }

    fn of_root(&self, root: NodeId) -> impl Iterator<Item = &NamedClip> {
        self.0[root].iter().flat_map(|file| &file.named_clips)
    }

    fn enclosing<'a>(&'a self, graph: &'a Graph, node: &'a Node) -> impl Iterator<Item = NodeId> {
        node.scope.iter().rev().filter_map(|&serial| graph.by_serial(serial)).filter(|&root| self.0.contains_key(root))
    }

    /// Returns the roots below a node, by their serial numbers.
    fn below(&self, graph: &Graph, top: NodeId) -> impl Iterator<Item = NodeId> + use<> {
        let is_below = |&root: &NodeId| graph.lineage(root).skip(1).any(|above| above == top);
        let mut roots: Vec<NodeId> = self.0.keys().filter(is_below).collect();
        roots.sort_by_key(|&root| graph[root].serial);
        roots.into_iter()
    }
}
