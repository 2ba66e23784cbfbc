//! The names of a graph's nodes: their paths, and the upkeep of their [index](super::names).

use super::{
    graph::Graph,
    names::{NameIndex, NameKey},
    node::{NodeId, NodeStatus},
};
use std::collections::btree_map::Entry;

/// Upkeep.
impl Graph {
    pub(super) fn index_names(&mut self, id: NodeId) {
        for (key, named) in self.name_keys_from(id) {
            self.names.get_mut().and_then(|names| names.0.insert(key, named));
        }
    }

    pub(super) fn unindex_names(&mut self, id: NodeId) {
        for (key, _) in self.name_keys_from(id) {
            self.names.get_mut().and_then(|names| names.0.remove(&key));
        }
    }

    /// Takes a retired node from the index of names, unless a node that was restored has its key by now.
    pub(super) fn unindex_name(&mut self, id: NodeId) {
        let key = self.names.get().filter(|_| !self[id].name.is_empty()).map(|_| self.name_key(id).0);
        if let Some((names, key)) = self.names.get_mut().zip(key)
            && let Entry::Occupied(entry) = names.0.entry(key)
            && *entry.get() == id
        {
            entry.remove();
        }
    }
}

/// Queries.
impl Graph {
    /// The names from the root down to the node, with `/` between them. Other nodes may have the same.
    pub fn path(&self, id: NodeId) -> String {
        let mut names: Vec<&str> = self.names_upwards(id).collect();
        names.reverse();
        names.join("/")
    }

    /// The names in a node's lineage that are not empty.
    pub(super) fn names_upwards(&self, id: NodeId) -> impl Iterator<Item = &str> {
        self.lineage(id).map(|id| self[id].name.as_str()).filter(|name| !name.is_empty())
    }

    /// The nodes whose path is one name longer than this one's.
    pub fn named_children(&self, id: NodeId) -> Vec<NodeId> {
        self.children(id).flat_map(|child| self.nearest_named(child)).filter(|&named| self.has(named)).collect()
    }

    /// The [`Graph::named_children`] that have the given name.
    pub fn children_named<'a>(&'a self, parent: NodeId, name: &'a str) -> impl Iterator<Item = NodeId> + 'a {
        let candidates = self.names().candidates_below(name, self.named_serial(Some(parent)));
        let named = candidates.filter(move |&id| self.get(id).is_some_and(|node| node.name == name));
        named.filter(move |&id| self.lineage(id).skip(1).any(|above| above == parent))
    }

    /// The node if it has a name, or else its named children. Some may be staged.
    fn nearest_named(&self, id: NodeId) -> Vec<NodeId> {
        if self[id].name.is_empty() {
            self.all_children(id).flat_map(|child| self.nearest_named(child)).collect()
        } else {
            vec![id]
        }
    }

    /// The serial number of the first node of a lineage that has a name.
    fn named_serial(&self, id: Option<NodeId>) -> Option<u64> {
        self.lineage(id?).map(|id| &self[id]).find(|node| !node.name.is_empty()).map(|node| node.serial)
    }

    fn name_key(&self, id: NodeId) -> (NameKey, NodeId) {
        let node = &self[id];
        (NameKey::new(&node.name, self.named_serial(node.parent), node.serial), id)
    }

    /// The entries of the name index that depend on a node's parent. There are none until the index is made.
    fn name_keys_from(&self, id: NodeId) -> Vec<(NameKey, NodeId)> {
        let named = self.names.get().map(|_| self.nearest_named(id)).unwrap_or_default();
        named.into_iter().map(|id| self.name_key(id)).collect()
    }

    /// Builds the index of names now, so that the first search does not have to.
    pub fn index_all_names(&self) {
        self.names();
    }

    pub(super) fn names(&self) -> &NameIndex {
        let named = || self.ids().filter(|&id| !self[id].name.is_empty() && self[id].status != NodeStatus::Retired);
        self.names.get_or_init(|| NameIndex(named().map(|id| self.name_key(id)).collect()))
    }
}
