//! The index of node names, by which a path is found in the logarithm of the scene.

use super::node::NodeId;
use rustc_hash::FxBuildHasher;
use std::{collections::BTreeMap, hash::BuildHasher};

/// Where a named node stands in the index. The order of the fields puts namesakes, and among them siblings, together.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct NameKey {
    name_hash: u64,
    /// One more than the serial number of its nearest ancestor that has a name, or 0 if there is none.
    named_parent: u64,
    serial: u64,
}

impl NameKey {
    pub fn new(name: &str, named_parent: Option<u64>, serial: u64) -> Self {
        let named_parent = named_parent.map_or(0, |serial| serial.saturating_add(1));
        Self { name_hash: FxBuildHasher.hash_one(name), named_parent, serial }
    }
}

/// The index keeps hashes and not names, so the caller checks the name of each candidate.
#[derive(Clone, Default)]
pub struct NameIndex(pub BTreeMap<NameKey, NodeId>);

impl NameIndex {
    /// The nodes that may have a name.
    pub fn candidates(&self, name: &str) -> impl Iterator<Item = NodeId> + use<'_> {
        self.between(NameKey::new(name, None, 0), NameKey::new(name, Some(u64::MAX), u64::MAX))
    }

    /// The candidates whose nearest named ancestor has the given serial number or, with `None`, that have no such ancestor.
    pub fn candidates_below(&self, name: &str, named_parent: Option<u64>) -> impl Iterator<Item = NodeId> + use<'_> {
        self.between(NameKey::new(name, named_parent, 0), NameKey::new(name, named_parent, u64::MAX))
    }

    fn between(&self, first: NameKey, last: NameKey) -> impl Iterator<Item = NodeId> + use<'_> {
        self.0.range(first..=last).map(|(_, &id)| id)
    }
}
