//! Keeps a replica from writing the stores of the exercise that it shows.

use crate::scene::world::World;
use std::path::PathBuf;
use vizir_formats::Result;

/// Detaches a replica's persistent nodes from their files.
pub struct Detacher {
    /// A recording of version 1 has no snapshots. It keeps each store as it was loaded, in a numbered folder of this one.
    archives: Option<PathBuf>,
    /// How many nodes with state have been loaded, which numbers the folders.
    pub node_states: usize,
}

impl Detacher {
    pub fn new(archives: Option<PathBuf>) -> Self {
        Self { archives, node_states: 0 }
    }

    /// Detaches new nodes, before they go into the scene.
    pub fn detach(&mut self, world: &mut World) -> Result<()> {
        let mut states: Vec<_> = world.node_states.iter_mut().collect();
        states.sort_by_key(|&(id, _)| world.graph[id].serial);
        for (_, state) in states {
            state.detach(self.archives.as_ref().map(|folder| folder.join(self.node_states.to_string())).as_deref())?;
            self.node_states += 1;
        }
        Ok(())
    }
}
