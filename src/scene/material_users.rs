//! Which materials the nodes of a graph name.

use std::collections::BTreeMap;
use vizir_formats::scene::Kind;

/// Counts the nodes of a graph that name each material.
#[derive(Clone, Default)]
pub struct MaterialUsers(BTreeMap<String, UserCounts>);

#[derive(Clone, Copy, Default, PartialEq)]
struct UserCounts {
    meshes: usize,
    others: usize,
}

impl UserCounts {
    fn of(&mut self, kind: &Kind) -> &mut usize {
        if kind.surface_material().is_some() { &mut self.meshes } else { &mut self.others }
    }
}

impl MaterialUsers {
    pub(super) fn add(&mut self, kind: &Kind) {
        let Some(name) = kind.material() else { return };
        match self.0.get_mut(name) {
            Some(counts) => *counts.of(kind) += 1,
            None => *self.0.entry(name.into()).or_default().of(kind) += 1,
        }
    }

    pub(super) fn merge(&mut self, other: &Self) {
        for (name, added) in &other.0 {
            let counts = self.0.entry(name.clone()).or_default();
            counts.meshes += added.meshes;
            counts.others += added.others;
        }
    }

    /// Removes `count` nodes of one kind.
    pub(super) fn remove(&mut self, kind: &Kind, count: usize) {
        let Some(name) = kind.material() else { return };
        if let Some(counts) = self.0.get_mut(name) {
            *counts.of(kind) -= count;
            if *counts == UserCounts::default() {
                self.0.remove(name);
            }
        }
    }

    pub fn contains(&self, material: &str) -> bool {
        self.0.contains_key(material)
    }

    /// Returns the resource names of the meshes' materials, sorted.
    pub fn of_meshes(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter(|(_, counts)| counts.meshes > 0).map(|(name, _)| name.as_str())
    }
}
