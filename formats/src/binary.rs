//! The reader and writer that the binary formats share: little-endian, unpadded values, and names of 256 bytes.

use crate::{Error, Result, SourceLocation};
use bytemuck::Pod;

// Arrays are copied without byte swapping.
const _: () = assert!(cfg!(target_endian = "little"));

pub(crate) const NAME_BYTES: usize = 256;

/// Reads a file front to back. Every count is checked against the bytes left before anything is allocated.
pub(crate) struct Reader<'a> {
    file: &'a SourceLocation,
    bytes: &'a [u8],
    offset: usize,
}

impl<'a> Reader<'a> {
    /// Checks the signature. Returns the reader and the file's version, which must be one of `versions`.
    pub fn new(file: &'a SourceLocation, bytes: &'a [u8], signature: &str, versions: &[u32]) -> Result<(Self, u32)> {
        if !bytes.starts_with(signature.as_bytes()) {
            return Err(file.error(format!("the file does not start with {signature}")));
        }
        let mut reader = Self::after(file, bytes, signature.len());
        let version = reader.value()?;
        if !versions.contains(&version) {
            let known = crate::listing(versions);
            return Err(file.error(format!("the file has version {version}; this Vizir reads version {known}")));
        }
        Ok((reader, version))
    }

    /// Starts at `offset`, which must be within `bytes`.
    pub fn after(file: &'a SourceLocation, bytes: &'a [u8], offset: usize) -> Self {
        Self { file, bytes, offset }
    }

    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        self.file.error(format!("at byte {}: {cause}", self.offset))
    }

    pub fn take(&mut self, count: u32, size: usize) -> Result<&'a [u8]> {
        let rest = &self.bytes[self.offset..];
        let taken = (count as usize).checked_mul(size).and_then(|length| rest.get(..length));
        let taken = taken.ok_or_else(|| self.error("the file is cut off"))?;
        self.offset += taken.len();
        Ok(taken)
    }

    /// Passes over `signature` if that comes next, and returns whether it does.
    pub fn skip(&mut self, signature: &[u8]) -> bool {
        let is_next = self.bytes[self.offset..].starts_with(signature);
        if is_next {
            self.offset += signature.len();
        }
        is_next
    }

    pub fn value<T: Pod>(&mut self) -> Result<T> {
        self.take(1, size_of::<T>()).map(bytemuck::pod_read_unaligned)
    }

    pub fn array<T: Pod>(&mut self, count: u32) -> Result<Vec<T>> {
        self.take(count, size_of::<T>()).map(bytemuck::pod_collect_to_vec)
    }

    /// Reads a `u32` count, and then that many elements.
    pub fn counted<T: Pod>(&mut self) -> Result<Vec<T>> {
        let count = self.value()?;
        self.array(count)
    }

    pub fn name(&mut self) -> Result<String> {
        let field = self.take(1, NAME_BYTES)?;
        Ok(String::from_utf8_lossy(field.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned())
    }
}

pub(crate) struct Writer(pub Vec<u8>);

impl Writer {
    pub fn new(signature: &str, version: usize) -> Self {
        let mut writer = Self(signature.into());
        writer.count(version);
        writer
    }

    pub fn count(&mut self, count: usize) {
        self.array(&[count as u32]);
    }

    pub fn array<T: Pod>(&mut self, values: &[T]) {
        self.0.extend_from_slice(bytemuck::cast_slice(values));
    }

    pub fn counted<T: Pod>(&mut self, values: &[T]) {
        self.count(values.len());
        self.array(values);
    }

    pub fn name(&mut self, name: &str) {
        let end = self.0.len() + NAME_BYTES;
        self.array(&name.as_bytes()[..name.floor_char_boundary(NAME_BYTES - 1)]);
        self.0.resize(end, 0);
    }
}
