//! A cache of the clips that commands play. A clip is kept while a node that has played it is in the scene.

use crate::scene::graph::NodeId;
use rustc_hash::FxHashMap;
use std::sync::{Arc, Weak};
use vizir_formats::animation::Clip;

#[derive(Default)]
pub struct ClipCache {
    /// By resource name.
    clips: FxHashMap<String, Weak<Clip>>,
    by_user: FxHashMap<NodeId, Vec<Arc<Clip>>>,
}

impl ClipCache {
    pub fn get(&self, name: &str) -> Option<Arc<Clip>> {
        self.clips.get(name)?.upgrade()
    }

    /// Keeps a clip at least until `user` is removed.
    pub fn keep(&mut self, name: &str, clip: &Arc<Clip>, user: NodeId) {
        self.clips.insert(name.into(), Arc::downgrade(clip));
        let kept = self.by_user.entry(user).or_default();
        if !kept.iter().any(|other| Arc::ptr_eq(other, clip)) {
            kept.push(clip.clone());
        }
    }

    pub fn remove_node(&mut self, id: NodeId) {
        if self.by_user.remove(&id).is_some() {
            self.clips.retain(|_, clip| clip.strong_count() > 0);
        }
    }

    pub fn count(&self) -> usize {
        self.clips.values().filter(|clip| clip.strong_count() > 0).count()
    }
}
