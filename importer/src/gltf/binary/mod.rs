//! A file's binary data: buffers, the views into them, and the accessors that give those a type.
//!
//! A few bytes of JSON can name the same data again, or zeros of any length, and compressed views unpack. So all that is
//! made of the data is [charged](BinaryData::charge) first, against a budget that follows the size of the input.

mod accessor;
mod buffers;
mod compression;

pub use accessor::Accessor;
pub use buffers::load_buffers;

use super::json::{Count, ElementType, Index, Root};
use crate::limits;
use buffers::Buffers;
use std::cell::{Cell, OnceCell};
use vizir_formats::{Result, SourceLocation};

pub struct BinaryData<'a> {
    root: &'a Root,
    buffers: Buffers<'a>,
    /// For each buffer view that is compressed, once it has been read.
    decompressed: Vec<OnceCell<Box<[u8]>>>,
    /// For each accessor.
    fingerprints: Vec<OnceCell<Fingerprint>>,
    budget: u64,
    charged: Cell<u64>,
}

/// A hash of an accessor's type and data. Exporters repeat a mesh for each of its materials, and this finds the copies.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Fingerprint(u128);

/// Hashing a byte takes less than this share of the time that decoding and processing it does, and no memory.
const HASHING_DISCOUNT: usize = 16;

impl<'a> BinaryData<'a> {
    /// `file_bytes` is the size of the model's own file.
    pub fn new(root: &'a Root, buffers: Buffers<'a>, file_bytes: usize) -> Self {
        let input_bytes = (file_bytes + buffers.linked_bytes) as u64;
        Self {
            root,
            buffers,
            decompressed: vec![OnceCell::new(); root.buffer_views.items.len()],
            fingerprints: vec![OnceCell::new(); root.accessors.items.len()],
            budget: (limits::DECODE_RATIO * input_bytes + limits::SPARE_DECODED_BYTES).min(limits::DECODED_BYTES),
            charged: Cell::new(0),
        }
    }

    /// Counts `count` things of `size` bytes against the budget. If that is spent, the error names `place`.
    pub fn charge(&self, count: usize, size: usize, place: &SourceLocation) -> Result<()> {
        self.charged.set(self.charged.get().saturating_add((count as u64).saturating_mul(size as u64)));
        if self.charged.get() <= self.budget {
            return Ok(());
        }
        let cause =
            format!("once decoded, the data is past the limit of {} bytes for a file of this size", self.budget);
        Err(place.limit_error(cause))
    }

    /// Opens an accessor that `from` uses as one of `types`.
    pub fn accessor(&self, index: Index, types: &[ElementType], from: &SourceLocation) -> Result<Accessor<'_>> {
        let found = self.root.accessors.get(index, from)?.element_type;
        if !types.contains(&found) {
            let [found, wanted] = [found, types[0]].map(|kind| format!("{kind:?}").to_uppercase());
            return Err(from.error(format!("it needs {wanted} elements, and accessors[{}] has {found}", index.get())));
        }
        Accessor::open(self, index)
    }

    pub fn fingerprint(&self, index: Index, from: &SourceLocation) -> Result<Fingerprint> {
        self.root.accessors.get(index, from)?;
        let known = &self.fingerprints[index.get()];
        if let Some(&fingerprint) = known.get() {
            return Ok(fingerprint);
        }
        let accessor = Accessor::open(self, index)?;
        self.charge(accessor.stored_bytes() / HASHING_DISCOUNT, 1, &accessor.place)?;
        Ok(*known.get_or_init(|| Fingerprint(accessor.hash())))
    }

    /// Returns the bytes of a buffer view, decompressed.
    pub fn view(&self, index: Index, from: &SourceLocation) -> Result<&[u8]> {
        let view = self.root.buffer_views.get(index, from)?;
        let place = self.root.buffer_views.place(index);
        let Some(meshopt) = view.meshopt() else {
            return self.range(view.buffer, view.byte_offset, view.byte_length, &place);
        };
        let known = &self.decompressed[index.get()];
        if let Some(bytes) = known.get() {
            return Ok(bytes);
        }
        let compressed = self.range(meshopt.buffer, meshopt.byte_offset, meshopt.byte_length, &place)?;
        self.charge(meshopt.count.get(), meshopt.byte_stride.get(), &place)?;
        let bytes = compression::decode(meshopt, compressed, &place)?;
        Ok(known.get_or_init(|| bytes.into()))
    }

    fn range(&self, buffer: Index, offset: Count, length: Count, from: &SourceLocation) -> Result<&[u8]> {
        self.root.buffers.get(buffer, from)?;
        let bytes = self.buffers.get(buffer)?;
        let (start, end) = (offset.get(), offset.get() + length.get());
        let outside = || format!("it ends at byte {end}, and buffers[{}] has {}", buffer.get(), bytes.len());
        bytes.get(start..end).ok_or_else(|| from.error(outside()))
    }
}
