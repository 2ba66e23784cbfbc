//! Content-addressed bytes: the bulk of a snapshot, which is stored or sent once however many snapshots have it.

use crate::{ErrorKind, Result, SourceLocation};
use base64::{Engine, prelude::BASE64_STANDARD};
use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use std::{
    collections::BTreeMap,
    fmt,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak},
};
use xxhash_rust::xxh3::{Xxh3, xxh3_64};

/// The 64-bit XXH3 of some bytes, spelt as 16 hexadecimal digits. It finds accidents, and is no proof against forgery.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ContentHash(u64);

impl ContentHash {
    /// Hashes bytes as they are.
    pub fn of(bytes: &[u8]) -> Self {
        Self(xxh3_64(bytes))
    }

    /// Hashes a text without its byte-order mark and carriage returns, which editors and git add and take away.
    pub fn of_text(bytes: &[u8]) -> Self {
        let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes);
        let mut hasher = Xxh3::new();
        let mut start = 0;
        for end in memchr::memchr_iter(b'\r', text).chain([text.len()]) {
            hasher.update(&text[start..end]);
            start = end + 1;
        }
        Self(hasher.digest())
    }
}

impl fmt::Display for ContentHash {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:016x}", self.0)
    }
}

impl Serialize for ContentHash {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for ContentHash {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        u64::from_str_radix(&String::deserialize(deserializer)?, 16).map(Self).map_err(de::Error::custom)
    }
}

/// Bytes that are known by their hash. Only the hash is compared and serialised.
#[derive(Clone, Serialize, Deserialize)]
#[serde(transparent)]
pub struct Blob {
    hash: ContentHash,
    #[serde(skip)]
    source: BlobSource,
}

#[derive(Clone, Default)]
enum BlobSource {
    /// The blob was deserialised, and has not been told where its bytes are.
    #[default]
    Unresolved,
    Memory(Arc<[u8]>),
    File(PathBuf),
    Pinned(PathBuf, Arc<Pin>),
}

/// The copy of a file that is made just before this process replaces it (copy on write).
struct Pin {
    hash: ContentHash,
    copy: OnceLock<Arc<[u8]>>,
}

/// The pins are the process's, as the files are: a store may be closed and opened again while a snapshot names its files.
fn pins() -> MutexGuard<'static, BTreeMap<ContentHash, Weak<Pin>>> {
    static PINS: Mutex<BTreeMap<ContentHash, Weak<Pin>>> = Mutex::new(BTreeMap::new());
    PINS.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Drop for Pin {
    fn drop(&mut self) {
        let mut pins = pins();
        if pins.get(&self.hash).is_some_and(|pin| pin.strong_count() == 0) {
            pins.remove(&self.hash);
        }
    }
}

/// Keeps the bytes of a file that is about to be replaced or removed, if a [pinned](Blob::pin) blob stands for them.
pub fn keep_if_pinned(hash: ContentHash, bytes: &[u8]) {
    let pin = pins().get(&hash).and_then(Weak::upgrade);
    if let Some(pin) = pin {
        pin.copy.get_or_init(|| bytes.into());
    }
}

impl Blob {
    /// Returns a blob that holds its bytes in memory.
    pub fn new(bytes: impl Into<Arc<[u8]>>) -> Self {
        let bytes = bytes.into();
        Self { hash: ContentHash::of(&bytes), source: BlobSource::Memory(bytes) }
    }

    /// Returns a blob whose bytes are read from a file when they are needed.
    pub fn in_file(hash: ContentHash, path: PathBuf) -> Self {
        Self { hash, source: BlobSource::File(path) }
    }

    /// Makes its bytes outlast their file, if that file's writer calls [`keep_if_pinned`]. Nothing is read until then.
    pub fn pin(&mut self) {
        let BlobSource::File(path) = &mut self.source else { return };
        let mut pins = pins();
        let entry = pins.entry(self.hash).or_default();
        let pin = entry.upgrade().unwrap_or_else(|| Arc::new(Pin { hash: self.hash, copy: OnceLock::new() }));
        *entry = Arc::downgrade(&pin);
        self.source = BlobSource::Pinned(std::mem::take(path), pin);
    }

    /// The hash of its bytes.
    pub fn hash(&self) -> ContentHash {
        self.hash
    }

    /// The file that has its bytes, for messages.
    pub fn location(&self) -> SourceLocation {
        match &self.source {
            BlobSource::File(path) | BlobSource::Pinned(path, _) => SourceLocation::path(path),
            _ => SourceLocation::default(),
        }
    }

    /// Returns its bytes. Fails if its file has gone or changed.
    pub fn bytes(&self) -> Result<Arc<[u8]>> {
        let location = self.location();
        match &self.source {
            BlobSource::Memory(bytes) => Ok(bytes.clone()),
            BlobSource::Unresolved => Err(location.error(format!("the data {} of a snapshot is missing", self.hash))),
            BlobSource::File(path) => self.read(path),
            // The copy is made before the file changes, so one of the two has the bytes.
            BlobSource::Pinned(path, pin) => self.read(path).or_else(|error| pin.copy.get().cloned().ok_or(error)),
        }
    }

    fn read(&self, path: &Path) -> Result<Arc<[u8]>> {
        let location = self.location();
        let bytes = std::fs::read(path).map_err(|error| location.io_error("read it", &error))?;
        if ContentHash::of(&bytes) != self.hash {
            return Err(location.error("it is damaged, or was replaced").with_kind(ErrorKind::ContentMismatch));
        }
        Ok(bytes.into())
    }
}

impl PartialEq for Blob {
    fn eq(&self, other: &Self) -> bool {
        self.hash == other.hash
    }
}

impl fmt::Debug for Blob {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Blob({})", self.hash)
    }
}

/// Bytes that JSON spells in Base64.
#[derive(Clone, Debug, PartialEq)]
pub struct Base64(pub Arc<[u8]>);

impl Serialize for Base64 {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(&BASE64_STANDARD.encode(&self.0))
    }
}

impl<'de> Deserialize<'de> for Base64 {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let bytes = BASE64_STANDARD.decode(String::deserialize(deserializer)?).map_err(de::Error::custom)?;
        Ok(Self(bytes.into()))
    }
}
