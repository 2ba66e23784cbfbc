//! Memory for texels, which goes back to the system when it is dropped.
//!
//! An allocator keeps freed blocks for later: glibc's keeps up to 64 MiB for each thread that has decoded an image.
//! That would be a second copy of a texture that is on the device.

use memmap2::MmapMut;
use std::{
    fmt,
    ops::{Deref, DerefMut},
};

/// A buffer of at least this many bytes has pages of its own.
const MIN_MAPPED_BYTES: usize = 1 << 20;

/// The bytes of one mip level.
pub struct TexelBuffer(Storage);

enum Storage {
    Heap(Vec<u8>),
    Mapped(MmapMut),
}

impl TexelBuffer {
    /// Returns a buffer of zeros. A large one takes memory only as it is written.
    pub fn zeroed(length: usize) -> Self {
        let pages = if length < MIN_MAPPED_BYTES { None } else { MmapMut::map_anon(length).ok() };
        Self(pages.map_or_else(|| Storage::Heap(vec![0; length]), Storage::Mapped))
    }
}

impl From<Vec<u8>> for TexelBuffer {
    fn from(bytes: Vec<u8>) -> Self {
        Self(Storage::Heap(bytes))
    }
}

impl Deref for TexelBuffer {
    type Target = [u8];

    #[inline]
    fn deref(&self) -> &[u8] {
        match &self.0 {
            Storage::Heap(bytes) => bytes,
            Storage::Mapped(pages) => pages,
        }
    }
}

impl DerefMut for TexelBuffer {
    #[inline]
    fn deref_mut(&mut self) -> &mut [u8] {
        match &mut self.0 {
            Storage::Heap(bytes) => bytes,
            Storage::Mapped(pages) => pages,
        }
    }
}

impl Clone for TexelBuffer {
    fn clone(&self) -> Self {
        let mut copy = Self::zeroed(self.len());
        copy.copy_from_slice(self);
        copy
    }
}

impl<T: AsRef<[u8]>> PartialEq<T> for TexelBuffer {
    fn eq(&self, other: &T) -> bool {
        **self == *other.as_ref()
    }
}

impl AsRef<[u8]> for TexelBuffer {
    fn as_ref(&self) -> &[u8] {
        self
    }
}

impl fmt::Debug for TexelBuffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        (**self).fmt(f)
    }
}
