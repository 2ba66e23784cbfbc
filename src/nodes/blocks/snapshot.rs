//! The state of a `<Blocks>` node as a value. It lists every region, since the store on disk changes with the exercise.

use super::{block_world::BlockWorld, region_cache::RegionCache, store::RegionRecords};
use crate::scene::node_state::NodeStateSnapshot;
use serde::{Deserialize, Serialize};
use vizir_formats::{Result, blob::Blob};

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

/// Goes to the state of a snapshot, whose regions `take_regions` gives to the cache.
pub fn apply(
    blocks: &mut BlockWorld,
    snapshot: &NodeStateSnapshot,
    take_regions: fn(&mut RegionCache, &RegionRecords, &[Blob]) -> Result<()>,
) -> Result<()> {
    let BlocksSnapshot { phase, falling, regions } = snapshot.data()?;
    take_regions(&mut blocks.cache, &regions, &snapshot.blobs)?;
    blocks.phase = phase.into();
    blocks.falling = falling;
    Ok(())
}
