//! The state of a `<Blocks>` node as a value. It lists every region, since the store on disk changes with the exercise.

use super::{site::Site, store::RegionRecords};
use crate::scene::node_state::NodeStateSnapshot;
use serde::{Deserialize, Serialize};
use vizir_formats::Result;

#[derive(Serialize, Deserialize)]
struct BlocksSnapshot {
    /// The nanoseconds since the last step of falling.
    phase: u64,
    falling: usize,
    regions: RegionRecords,
}

impl Site {
    pub(super) fn take_snapshot(&mut self) -> Result<NodeStateSnapshot> {
        let (regions, blobs) = self.grid.store.snapshot();
        NodeStateSnapshot::new(&BlocksSnapshot { phase: self.phase as u64, falling: self.falling, regions }, blobs)
    }

    pub(super) fn restore_snapshot(&mut self, snapshot: &NodeStateSnapshot) -> Result<()> {
        let BlocksSnapshot { phase, falling, regions } = snapshot.data()?;
        self.grid.restore(&regions, &snapshot.blobs);
        self.phase = phase.into();
        self.falling = falling;
        Ok(())
    }
}
