//! Collects the hashes of the files that a scene's state depends on, for a replica to compare with its own.

use crate::{
    command::Command,
    engine::{Scene, content_hashes::ContentHasher, handlers::clips},
};
use vizir_formats::recording::ContentHashes;

impl Scene {
    /// Hashes the files of the present subscenes, and turns hashing on for later ones.
    pub(crate) fn hash_content(&mut self) {
        if self.hasher.is_none() {
            let hasher = ContentHasher::default();
            for subscene in self.subscenes.values_mut() {
                subscene.content.hashes = hasher.hash_all(&self.world, &subscene.content.names);
            }
            self.hasher = Some(hasher);
        }
    }

    /// Prepares the scene to be recorded or followed: hashes its content, and locks its stores.
    pub(crate) fn prepare_for_replicas(&mut self) {
        self.hash_content();
        self.world.node_states.values_mut().for_each(|state| state.lock());
    }

    /// Returns the hashes of all the files in use.
    pub(crate) fn content_hashes(&self) -> ContentHashes {
        let clips: std::collections::BTreeSet<&str> = self.mixer.clip_names().collect();
        let mut all = self.hashes_on_disk(clips);
        for (name, &hash) in self.subscenes.values().flat_map(|subscene| &subscene.content.hashes) {
            match all.get_mut(name) {
                Some(older) => *older = hash,
                None => drop(all.insert(name.clone(), hash)),
            }
        }
        all
    }

    /// Returns the hashes of the files that `command`, the last to run, has brought into use.
    pub(crate) fn content_read_by(&self, command: &Command) -> ContentHashes {
        match command {
            Command::Add(_) => {
                self.subscenes.values().next_back().map(|last| last.content.hashes.clone()).unwrap_or_default()
            }
            Command::Animate(animate) => {
                let names = animate.clip.iter().flat_map(|name| clips::resource_names(name));
                self.hashes_on_disk(names.filter(|name| self.world.content.has(name)).take(1))
            }
            _ => ContentHashes::new(),
        }
    }

    /// Returns the hashes of named files: as they were read if they are in use, and else as they are on disk.
    pub(crate) fn hashes_of<'a>(&self, names: impl Iterator<Item = &'a String> + Clone) -> ContentHashes {
        let in_use = self.content_hashes();
        let mut hashes = self.hashes_on_disk(names.clone());
        hashes.extend(names.filter_map(|name| Some((name.clone(), *in_use.get(name)?))));
        hashes
    }

    /// Returns whether a file that states nodes, cameras or clips differs from `expected`. A snapshot of that content may
    /// then not fit, as it does where only materials and their files differ.
    pub(crate) fn has_other_nodes_than(&self, expected: &ContentHashes) -> bool {
        let own = self.content_hashes();
        let materials = self.world.graph.material_users();
        let named = self.subscenes.values().flat_map(|subscene| &subscene.content.names).map(String::as_str);
        let mut files = named.filter(|name| !materials.contains(name)).chain(self.mixer.clip_names());
        // The snapshot of a reset may lack what has been loaded, but never the opened scene.
        let is_of_opened =
            |name: &str| self.subscenes.get(&0).is_some_and(|opened| opened.content.hashes.contains_key(name));
        files.any(|name| own.get(name) != expected.get(name) && (expected.contains_key(name) || is_of_opened(name)))
    }

    fn hashes_on_disk(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> ContentHashes {
        let hash = |name: &str| Some((name.into(), self.hasher.as_ref()?.hash(&self.world.content, name)?));
        names.into_iter().filter_map(|name| hash(name.as_ref())).collect()
    }
}
