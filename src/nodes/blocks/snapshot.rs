//! The state of a `<Blocks>` node as a value. It lists every region, since the store on disk changes with the exercise.

use super::{block_world::BlockWorld, store::RegionRecords};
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

pub fn take(blocks: &mut BlockWorld) -> Result<NodeStateSnapshot> {
    let (regions, blobs) = blocks.cache.store.snapshot();
    NodeStateSnapshot::new(&BlocksSnapshot { phase: blocks.phase as u64, falling: blocks.falling, regions }, blobs)
}

pub fn restore(blocks: &mut BlockWorld, snapshot: &NodeStateSnapshot) -> Result<()> {
    let BlocksSnapshot { phase, falling, regions } = snapshot.data()?;
    blocks.cache.restore(&regions, &snapshot.blobs);
    blocks.phase = phase.into();
    blocks.falling = falling;
    Ok(())
}
