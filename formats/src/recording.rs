//! The recording of an exercise: JSON lines of timed commands, content hashes and snapshots. See `docs/debrief.md`.
//!
//! Lines are only ever appended, so whatever stops the writer leaves a file that is whole up to its last line end. There is
//! no index to lose either: times never fall, so a reader finds one by bisection, and the events that the last line lists
//! have lines of their own.

pub mod dated;
mod lines;
mod reader;

pub use reader::Reader;

use crate::{
    Error, ErrorKind, Result,
    blob::{Base64, ContentHash},
};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    time::Duration,
};

const FORMAT: &str = "vizir-recording";
/// Version 1 has no hashes and no snapshots, and version 2 no start and no events.
const VERSION: u32 = 3;
/// The longest line, in bytes: room for the largest command, or for a snapshot in which two million nodes have moved.
pub const MAX_LINE: usize = 256 << 20;
/// LZ4 cannot make more of a byte than this.
const MAX_LZ4_RATIO: usize = 255;

/// The hashes of files, by their names in the content folders.
pub type ContentHashes = BTreeMap<String, ContentHash>;

/// The first line.
#[derive(Serialize, Deserialize)]
pub struct Header {
    format: String,
    version: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    start: Option<u64>,
}

impl Header {
    /// `start` is the engine's clock, for a recording that begins after the first command or step.
    pub fn new(start: Option<Duration>) -> Self {
        Self { format: FORMAT.into(), version: VERSION, start: start.map(nanoseconds) }
    }
}

fn nanoseconds(time: Duration) -> u64 {
    time.as_nanos().try_into().unwrap_or(u64::MAX)
}

/// A line that tells of an event. As an [`Entry`] it has only a time.
#[derive(Serialize, Deserialize)]
pub struct EventLine<Event> {
    ns: u64,
    /// What the clients were sent.
    #[serde(flatten)]
    pub event: Event,
}

impl<Event> EventLine<Event> {
    /// Returns the line for an event at a time.
    pub fn new(time: Duration, event: Event) -> Self {
        Self { ns: nanoseconds(time), event }
    }

    /// The event's time by the engine's clock.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.ns)
    }
}

/// The last line of a recording that was closed. As an [`Entry`] it has only a time.
#[derive(Serialize, Deserialize)]
pub struct EventIndex<Event> {
    ns: u64,
    #[serde(skip_serializing_if = "Option::is_none")]
    events: Option<Vec<EventLine<Event>>>,
}

impl<Event> EventIndex<Event> {
    /// `events` are all of the recording's, or `None` if they are too many to list.
    pub fn new(end: Duration, events: Option<Vec<EventLine<Event>>>) -> Self {
        Self { ns: nanoseconds(end), events }
    }
}

/// A line after the first. With no command and no snapshot, it only says that a time has come.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry<Command> {
    ns: u64,
    /// The command that changed the scene.
    #[serde(rename = "do", skip_serializing_if = "Option::is_none")]
    pub command: Option<Command>,
    /// The files that the command has read or, with a snapshot, all that are in use.
    #[serde(default, skip_serializing_if = "BTreeMap::is_empty")]
    pub content: ContentHashes,
    /// The snapshot has state that no command before it gives, so a reader cannot pass it by.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub required: bool,
    /// The state after the lines before it, as [`pack`] gives it.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub snapshot: Option<Base64>,
    /// The kind of event, if the line is an [`EventLine`].
    #[serde(skip_serializing)]
    pub event: Option<String>,
}

impl<Command> Entry<Command> {
    /// Returns an entry that has only a time.
    pub fn at(time: Duration) -> Self {
        Self {
            ns: nanoseconds(time),
            command: None,
            content: ContentHashes::new(),
            required: false,
            snapshot: None,
            event: None,
        }
    }

    /// The entry's time by the engine's clock.
    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.ns)
    }
}

/// The folder beside a recording that has the blobs of its snapshots.
pub fn files_folder(recording: &Path) -> PathBuf {
    recording.with_added_extension("files")
}

/// The file of one blob.
pub fn blob_path(recording: &Path, hash: ContentHash) -> PathBuf {
    files_folder(recording).join(hash.to_string())
}

/// A snapshot's bytes: a CRC-32 of the rest, the unpacked size, and an LZ4 block of MessagePack with named fields.
pub fn pack(snapshot: &impl Serialize) -> Result<Base64> {
    let body = lz4_flex::compress_prepend_size(&rmp_serde::to_vec_named(snapshot).map_err(Error::new)?);
    Ok(Base64([&crc32fast::hash(&body).to_le_bytes()[..], &body].concat().into()))
}

/// The inverse of [`pack`].
pub fn unpack<Snapshot: DeserializeOwned>(Base64(bytes): &Base64) -> Result<Snapshot> {
    let damaged = |cause: &dyn std::fmt::Display| {
        Error::new(format!("the snapshot is damaged: {cause}")).with_kind(ErrorKind::InvalidContent)
    };
    let checked = bytes.split_first_chunk().filter(|(sum, body)| u32::from_le_bytes(**sum) == crc32fast::hash(body));
    let (_, body) = checked.ok_or_else(|| damaged(&"its checksum is wrong"))?;
    let (size, block) = lz4_flex::block::uncompressed_size(body).map_err(|error| damaged(&error))?;
    let unpacked =
        lz4_flex::decompress(block, size.min(block.len() * MAX_LZ4_RATIO)).map_err(|error| damaged(&error))?;
    rmp_serde::from_slice(&unpacked).map_err(|error| damaged(&error))
}
