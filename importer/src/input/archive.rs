//! A ZIP archive that holds a model and its images, with a guard against decompression bombs.
//!
//! It is read in memory and never extracted, so its entries' names cannot place a file anywhere.

use super::{InputFile, path_parts};
use crate::limits;
use rustc_hash::FxHashMap;
use std::io::{Cursor, Read};
use vizir_formats::{Result, SourceLocation};
use zip::ZipArchive;

pub struct Archive {
    pub place: SourceLocation,
    /// Each entry's path, in parts and in lower case.
    pub paths: Vec<Vec<String>>,
    zip: ZipArchive<Cursor<Vec<u8>>>,
    /// The entry from whose folder relative paths count.
    base: Option<usize>,
    /// The sizes of each entry that has been read.
    sizes: FxHashMap<usize, EntrySizes>,
    /// The size of the archive. Entries that overlap could state packed sizes that add up to more.
    length: u64,
}

struct EntrySizes {
    packed: u64,
    unpacked: u64,
}

impl Archive {
    pub const SIGNATURE: &[u8] = b"PK";

    pub fn new(file: InputFile) -> Result<Self> {
        let InputFile { place, bytes } = file;
        let length = bytes.len() as u64;
        let damaged = |error| place.error(format!("the archive is damaged or cut off: {error}"));
        let mut zip = ZipArchive::new(Cursor::new(bytes)).map_err(damaged)?;
        let mut paths = Vec::new();
        for index in 0..zip.len() {
            let entry = zip.by_index_raw(index).map_err(damaged)?;
            paths.push(path_parts(&entry.name().map_err(damaged)?).into_iter().map(str::to_lowercase).collect());
        }
        Ok(Self { place, paths, zip, base: None, sizes: FxHashMap::default(), length })
    }

    /// Makes relative paths count from the folder of an entry.
    pub fn set_base(&mut self, entry: usize) {
        self.base = Some(entry);
    }

    pub fn base(&self) -> Option<usize> {
        self.base
    }

    /// Returns the entry whose path ends most like this one.
    pub fn locate(&self, parts: &[&str]) -> Option<usize> {
        self.locate_from(self.base, parts)
    }

    /// Like [`Archive::locate`], for a path that counts from the folder of the entry `referrer`.
    pub fn locate_from(&self, referrer: Option<usize>, parts: &[impl AsRef<str>]) -> Option<usize> {
        let mut wanted = referrer.map_or(Vec::new(), |entry| self.paths[entry].clone());
        wanted.pop();
        for part in parts.iter().map(AsRef::as_ref) {
            if part == ".." {
                wanted.pop();
            } else {
                wanted.push(part.to_lowercase());
            }
        }
        let shared = |path: &[String]| path.iter().rev().zip(wanted.iter().rev()).take_while(|(a, b)| a == b).count();
        let ranked = self.paths.iter().enumerate().map(|(index, path)| (shared(path), *path == wanted, index));
        ranked.max().filter(|&(shared, ..)| shared > 0).map(|(.., index)| index)
    }

    /// Unpacks an entry. `spare_bytes` is how far the entries read so far, with this one, may pass
    /// [`limits::UNPACK_RATIO`].
    pub fn read(&mut self, index: usize, spare_bytes: u64) -> Result<InputFile> {
        let damaged = |error: &dyn std::error::Error| self.place.error(format!("cannot unpack the archive: {error}"));
        let entry = self.zip.by_index(index).map_err(|error| damaged(&error))?;
        let place = SourceLocation::file(&format!("{}/{}", self.place, entry.name().map_err(|error| damaged(&error))?));
        let size = entry.size();
        self.sizes.insert(index, EntrySizes { packed: entry.compressed_size(), unpacked: size });
        let packed = self.sizes.values().map(|sizes| sizes.packed).fold(0, u64::saturating_add);
        let unpacked = self.sizes.values().map(|sizes| sizes.unpacked).fold(0, u64::saturating_add);
        let limit = packed.min(self.length) * limits::UNPACK_RATIO + spare_bytes;
        if unpacked > limit {
            let advice = "if it is sound, unpack it and import the .dae file";
            let cause = format!("the archive unpacks to {unpacked} bytes, past its limit of {limit}; {advice}");
            return Err(place.limit_error(cause));
        }
        if size > limits::FILE_BYTES {
            return Err(place.limit_error(format!("the entry is past the limit of {} bytes", limits::FILE_BYTES)));
        }
        let mut bytes = Vec::new();
        let reserved = bytes.try_reserve_exact(size as usize + 1);
        reserved.map_err(|_| place.limit_error(format!("there is not enough memory to unpack its {size} bytes")))?;
        entry.take(size + 1).read_to_end(&mut bytes).map_err(|error| damaged(&error))?;
        if bytes.len() as u64 > size {
            return Err(place.error(format!("the entry unpacks to more than the {size} bytes that it states")));
        }
        Ok(InputFile { place, bytes })
    }
}
