//! Spreads work over all cores, and keeps each finished batch on disk, so that a bake which was stopped or killed
//! goes on where it was.
//!
//! The file has its signature, its version, the checksum of all that the bake depends on, and its options as a line.
//! Then come the batches, each followed by its own checksum. What does not match is worked out again.

use bytemuck::{Pod, cast_slice, cast_slice_mut};
use rayon::prelude::*;
use std::{
    fs::File,
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::Path,
};
use vizir_formats::{bake::checksum, safe_write};

pub const SIGNATURE: &[u8; 4] = b"VZBJ";
/// To be raised whenever the batches of the same scene would differ.
const VERSION: u32 = 1;
/// About how many rays make a batch.
const BATCH: u32 = 1 << 19;
/// The fewest batches of a stage, so that progress shows in a small bake too.
const MIN_BATCHES: usize = 8;

/// Why work ended early.
pub enum Halt {
    Asked,
    Failed(io::Error),
}

impl From<io::Error> for Halt {
    fn from(error: io::Error) -> Self {
        Self::Failed(error)
    }
}

pub struct Journal<'a> {
    file: File,
    /// In rays.
    done: f64,
    total: f64,
    /// The part of what is done that was read from the file.
    kept: f64,
    progress: &'a mut dyn FnMut(f64) -> bool,
}

impl<'a> Journal<'a> {
    /// `key` stands for all that the bake depends on, `flags` are its options, and `total` is its work in rays.
    pub fn open(
        path: &Path,
        (key, flags): (u32, &str),
        total: f64,
        progress: &'a mut dyn FnMut(f64) -> bool,
    ) -> io::Result<Self> {
        let mut file = safe_write::open_lock(path)?;
        if let Err(std::fs::TryLockError::WouldBlock) = file.try_lock() {
            return Err(io::Error::other("another bake of the scene is running"));
        }
        let header = [&SIGNATURE[..], &VERSION.to_le_bytes(), &key.to_le_bytes(), flags.as_bytes(), b"\n"].concat();
        let (mut found, mut reader, mut earlier) = ([0; 12], BufReader::new(&file), String::new());
        let is_read = reader.read_exact(&mut found).and_then(|()| reader.read_line(&mut earlier)).is_ok();
        let earlier = earlier.strip_suffix('\n').filter(|_| is_read && found[..8] == header[..8]);
        if let Some(earlier) = earlier.filter(|&earlier| earlier != flags) {
            return Err(io::Error::other(format!(
                "it holds a bake with{earlier}; give the same to go on, or delete it"
            )));
        }
        if earlier.is_some() && found[..] == header[..12] {
            file.seek(SeekFrom::Start(header.len() as u64))?;
        } else {
            file.set_len(0)?;
            file.rewind()?;
            file.write_all(&header)?;
        }
        Ok(Self { file, done: 0.0, total, kept: 0.0, progress })
    }

    /// The share of the work that an earlier run had done.
    pub fn resumed(&self) -> f64 {
        self.kept / self.total
    }

    /// Reports progress, which is also how the caller gets to stop it.
    pub fn tell(&mut self) -> Result<(), Halt> {
        if (self.progress)(self.done / self.total) { Ok(()) } else { Err(Halt::Asked) }
    }

    /// The results of `work` for 0 up to `count`, each of which takes about so many `rays`.
    pub fn map<T: Pod + Send>(
        &mut self,
        count: usize,
        rays: u32,
        work: impl Fn(usize) -> T + Sync,
    ) -> Result<Vec<T>, Halt> {
        let (mut results, length) =
            (vec![T::zeroed(); count], ((BATCH / rays) as usize).min(count / MIN_BATCHES).max(16));
        for (first, batch) in (0..).step_by(length).zip(results.chunks_mut(length)) {
            let (start, mut sum, cost) = (self.file.stream_position()?, [0; 4], batch.len() as f64 * f64::from(rays));
            let read = self.file.read_exact(cast_slice_mut(batch)).and_then(|()| self.file.read_exact(&mut sum));
            if read.is_ok() && u32::from_le_bytes(sum) == checksum([cast_slice(batch)]) {
                self.kept += cost;
            } else {
                batch.par_iter_mut().enumerate().for_each(|(index, result)| *result = work(first + index));
                self.file.set_len(start)?;
                self.file.seek(SeekFrom::Start(start))?;
                self.file.write_all(&[cast_slice(batch), &checksum([cast_slice(batch)]).to_le_bytes()[..]].concat())?;
            }
            self.done += cost;
            self.tell()?;
        }
        Ok(results)
    }
}
