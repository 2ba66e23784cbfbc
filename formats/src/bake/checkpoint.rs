//! `.bake.unfinished`: the checkpoint from which a stopped or killed bake resumes.
//!
//! The file has its signature, its version, the checksum of all that the bake depends on, and the bake's options as a
//! line of text. Then come the finished batches, each followed by its own checksum. Only the baker knows their lengths.

use super::checksum;
use crate::safe_write;
use std::{
    fs::{File, TryLockError},
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::Path,
};

/// What every checkpoint starts with.
pub const SIGNATURE: &str = "VZBJ";
/// To be raised whenever the batches for the same key would differ.
const VERSION: u32 = 1;

/// An open checkpoint, locked against other bakes. Its batches are read, or else written, in their order.
pub struct Checkpoint(File);

struct Header {
    key: u32,
    options: String,
}

impl Header {
    /// Returns `None` if the header is cut off, or of another version.
    fn read(file: &File) -> Option<Self> {
        let mut reader = BufReader::new(file);
        let mut words = [[0; 4]; 3];
        reader.read_exact(words.as_flattened_mut()).ok()?;
        let [signature, version, key] = words;
        let mut line = String::new();
        reader.read_line(&mut line).ok()?;
        let options = line.strip_suffix('\n')?.into();
        (signature == SIGNATURE.as_bytes() && version == VERSION.to_le_bytes())
            .then(|| Self { key: u32::from_le_bytes(key), options })
    }

    fn write(&self) -> Vec<u8> {
        [SIGNATURE.as_bytes(), &VERSION.to_le_bytes(), &self.key.to_le_bytes(), self.options.as_bytes(), b"\n"].concat()
    }
}

impl Checkpoint {
    /// Opens or creates a checkpoint. `key` is a checksum of the bake's inputs; a file with another key is started
    /// anew. `options` are the bake's command-line flags, each after a space; a file with other options is refused.
    pub fn open(path: &Path, key: u32, options: &str) -> io::Result<Self> {
        let mut file = safe_write::open_lock(path)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(io::Error::other("another bake of the scene is running"));
        }
        let header = Header { key, options: options.into() }.write();
        match Header::read(&file) {
            Some(earlier) if earlier.options != options => {
                let cause = format!("it holds a bake with{}; give the same to go on, or delete it", earlier.options);
                return Err(io::Error::other(cause));
            }
            Some(earlier) if earlier.key == key => {
                file.seek(SeekFrom::Start(header.len() as u64))?;
            }
            _ => {
                file.set_len(0)?;
                file.rewind()?;
                file.write_all(&header)?;
            }
        }
        Ok(Self(file))
    }

    /// Reads the next batch into `batch`. Returns false if it is missing or damaged: the file is then truncated before
    /// it, ready for [`Checkpoint::write_batch`].
    pub fn read_batch(&mut self, batch: &mut [u8]) -> io::Result<bool> {
        let start = self.0.stream_position()?;
        let mut stored_checksum = [0; 4];
        let read = self.0.read_exact(batch).and_then(|()| self.0.read_exact(&mut stored_checksum));
        let is_whole = read.is_ok() && u32::from_le_bytes(stored_checksum) == checksum([&*batch]);
        if !is_whole {
            self.0.set_len(start)?;
            self.0.seek(SeekFrom::Start(start))?;
        }
        Ok(is_whole)
    }

    /// Appends a batch.
    pub fn write_batch(&mut self, batch: &[u8]) -> io::Result<()> {
        self.0.write_all(&[batch, &checksum([batch]).to_le_bytes()].concat())
    }
}
