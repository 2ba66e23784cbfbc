//! Which files a scene's state rests on, for a replica to compare its own with.

use crate::{
    command::Command,
    engine::{Scene, content_hashes::ContentHasher, handlers::clips},
};
use vizir_formats::recording::ContentHashes;

impl Scene {
    /// Hashes the files of its subscenes, and from now on those of each as it is read.
    pub(crate) fn hash_content(&mut self) {
        if self.hasher.is_none() {
            let hasher = ContentHasher::default();
            for subscene in self.subscenes.values_mut() {
                subscene.content.hashes = hasher.hash_all(&self.world.content, subscene.content.names.clone());
            }
            self.hasher = Some(hasher);
        }
    }

    /// Makes it fit to be recorded or followed.
    pub(crate) fn prepare_for_replicas(&mut self) {
        self.hash_content();
        self.world.node_states.values_mut().for_each(|state| state.lock());
    }

    /// Those of all the files that are in use.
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

    /// Those of the files that the last command has brought into use.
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

    /// Those of some files: as they were read if they are in use, and else as they are now.
    pub(crate) fn hashes_of<'a>(&self, names: impl Iterator<Item = &'a String> + Clone) -> ContentHashes {
        let in_use = self.content_hashes();
        let mut hashes = self.hashes_on_disk(names.clone());
        hashes.extend(names.filter_map(|name| Some((name.clone(), *in_use.get(name)?))));
        hashes
    }

    fn hashes_on_disk(&self, names: impl IntoIterator<Item = impl AsRef<str>>) -> ContentHashes {
        let hash = |name: &str| Some((name.into(), self.hasher.as_ref()?.hash(&self.world.content, name)?));
        names.into_iter().filter_map(|name| hash(name.as_ref())).collect()
    }
}
