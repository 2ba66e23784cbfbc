//! Reads single texels of a compressed texture, which the CPU keeps compressed as a GPU does.
//!
//! Each thread remembers the blocks that it decoded last. They are found by their bits, so no entry can be stale.

use rustc_hash::FxBuildHasher;
use std::{cell::RefCell, hash::BuildHasher};
use vizir_formats::texture::{BlockFormat, ChannelType};

/// Enough for the footprints of a row of a tile in several maps, and small enough for the processor's second cache.
const ENTRIES: usize = 1024;
const TEXELS: usize = (BlockFormat::SIDE * BlockFormat::SIDE) as usize;
const MAX_TEXEL_SIZE: usize = 8;

#[derive(Clone, Copy, PartialEq, Hash)]
struct Block {
    format: BlockFormat,
    bits: [u8; 16],
}

#[derive(Clone)]
struct Entry {
    block: Option<Block>,
    texels: [u8; TEXELS * MAX_TEXEL_SIZE],
}

thread_local! {
    static DECODED: RefCell<Vec<Entry>> =
        RefCell::new(vec![Entry { block: None, texels: [0; TEXELS * MAX_TEXEL_SIZE] }; ENTRIES]);
}

/// Has `read` read the texel with a number, counted row by row, in the block at the start of `blocks`.
#[inline]
pub fn with_texel<T>(
    blocks: &[u8],
    format: BlockFormat,
    channel: ChannelType,
    texel: usize,
    read: impl FnOnce(&[u8]) -> T,
) -> T {
    let stored = &blocks[..format.block_size()];
    let mut block = Block { format, bits: [0; 16] };
    block.bits[..stored.len()].copy_from_slice(stored);
    DECODED.with_borrow_mut(|entries| {
        let entry = &mut entries[FxBuildHasher.hash_one(block) as usize % ENTRIES];
        if entry.block != Some(block) {
            format.decode(stored, [BlockFormat::SIDE; 2], &mut entry.texels[..TEXELS * channel.texel_size()]);
            entry.block = Some(block);
        }
        read(&entry.texels[texel * channel.texel_size()..])
    })
}
