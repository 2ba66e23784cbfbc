//! What an import refuses. Each limit is checked before the memory for it is taken; `docs/limits.md` lists them.

/// The size of a Collada file, an archive or an image.
pub const FILE_BYTES: u64 = 2 << 30;
/// An archive may unpack to this many times its size, or to [`UNPACKED_BYTES`] if that is more.
pub const UNPACK_RATIO: u64 = 50;
/// What even a small archive may unpack to.
pub const UNPACKED_BYTES: u64 = 256 << 20;
/// XML elements, and separately XML attributes.
pub const ELEMENTS: usize = 16_000_000;
/// How deep XML elements nest.
pub const ELEMENT_DEPTH: usize = 1000;
/// Scene nodes, every instance counted.
pub const NODES: u64 = 2_000_000;
/// How deep scene nodes nest, through instances too.
pub const NODE_DEPTH: usize = 256;
/// Frames of one camera or one clip.
pub const TRACK_FRAMES: u64 = 1_000_000;
/// Frames of all cameras together.
pub const CAMERA_FRAMES: u64 = 2_000_000;
/// Moving nodes times the clip's frames.
pub const CLIP_SAMPLES: u64 = 50_000_000;
