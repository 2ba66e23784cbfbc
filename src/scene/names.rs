//! Nodes by their names, so that finding one does not go through the scene.

use rustc_hash::FxHashMap;

#[derive(Clone)]
pub struct Names<Id>(FxHashMap<String, Vec<Id>>);

impl<Id: Copy + PartialEq> Names<Id> {
    pub fn new<'a>(nodes: impl Iterator<Item = (&'a str, Id)>) -> Self {
        let mut names = Self(FxHashMap::default());
        nodes.for_each(|(name, id)| names.add(name, id));
        names
    }

    pub fn add(&mut self, name: &str, id: Id) {
        if !name.is_empty() {
            self.0.entry(name.into()).or_default().push(id);
        }
    }

    pub fn remove(&mut self, name: &str, id: Id) {
        let Some(ids) = self.0.get_mut(name) else { return };
        ids.retain(|&known| known != id);
        if ids.is_empty() {
            self.0.remove(name);
        }
    }

    /// The nodes whose name could be the last of a path. A name may hold slashes itself.
    pub fn ending<'a>(&'a self, path: &'a str) -> impl Iterator<Item = Id> + 'a {
        let starts = [0].into_iter().chain(path.match_indices('/').map(|(at, _)| at + 1).take(MAX_STEPS));
        starts.filter_map(|start| self.0.get(&path[start..])).flatten().copied()
    }
}

/// More than nodes can nest. It bounds the work that a long path makes.
const MAX_STEPS: usize = 1000;
