//! Opens and reads a file, within the limits.

use crate::limits;
use std::{
    fs::{self, File},
    io::{self, Read, Seek, SeekFrom},
    path::Path,
    sync::{Mutex, PoisonError},
};
use vizir_formats::{ErrorKind, Result, SourceLocation};

/// A file that was read, and the name by which messages call it.
pub struct InputFile {
    pub place: SourceLocation,
    pub bytes: Vec<u8>,
}

/// A file that has not been read yet, so that a reader can take a large one in parts.
pub struct OpenFile {
    pub place: SourceLocation,
    size: u64,
    storage: Storage,
}

enum Storage {
    Disk(Mutex<File>),
    Memory(Vec<u8>),
}

impl OpenFile {
    /// Opens a regular file of at most [`limits::FILE_BYTES`].
    pub fn open(path: &Path) -> Result<Self> {
        let place = SourceLocation::path(path);
        let unreadable = |error| place.io_error("read it", &error);
        // Opening a pipe would wait for its writer, so this comes first.
        let metadata = fs::metadata(path).map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(place.error("it is not a file").with_kind(ErrorKind::InvalidInput));
        }
        if metadata.len() > limits::FILE_BYTES {
            return Err(place.limit_error(format!("the file is past the limit of {} bytes", limits::FILE_BYTES)));
        }
        let file = File::open(path).map_err(unreadable)?;
        Ok(Self { place, size: metadata.len(), storage: Storage::Disk(file.into()) })
    }

    pub fn in_memory(place: SourceLocation, bytes: Vec<u8>) -> Self {
        Self { place, size: bytes.len() as u64, storage: Storage::Memory(bytes) }
    }

    /// Returns its size when it was opened. No more is read: the files of `/proc` state 0, and some never end.
    pub fn size(&self) -> u64 {
        self.size
    }

    /// Fills `buffer` with the bytes from `offset` on. It is an error if there are too few.
    pub fn read_at(&self, offset: u64, buffer: &mut [u8]) -> Result<()> {
        fn fill(mut input: impl Read + Seek, offset: u64, buffer: &mut [u8]) -> io::Result<()> {
            input.seek(SeekFrom::Start(offset))?;
            input.read_exact(buffer)
        }
        let filled = match &self.storage {
            Storage::Disk(file) => fill(&*file.lock().unwrap_or_else(PoisonError::into_inner), offset, buffer),
            Storage::Memory(bytes) => fill(io::Cursor::new(bytes), offset, buffer),
        };
        filled.map_err(|error| self.place.io_error("read it", &error))
    }

    pub fn read_all(self) -> Result<InputFile> {
        let Self { place, size, storage } = self;
        let mut file = match storage {
            Storage::Disk(file) => file.into_inner().unwrap_or_else(PoisonError::into_inner),
            Storage::Memory(bytes) => return Ok(InputFile { place, bytes }),
        };
        let mut bytes = Vec::new();
        let reserved = bytes.try_reserve_exact(size as usize);
        reserved.map_err(|_| place.limit_error(format!("there is not enough memory to read its {size} bytes")))?;
        let read = file.rewind().and_then(|()| file.take(size).read_to_end(&mut bytes));
        read.map_err(|error| place.io_error("read it", &error))?;
        Ok(InputFile { place, bytes })
    }
}
