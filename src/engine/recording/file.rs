//! The file of an exercise: a header, and then each command that changed the scene, with its time.
//!
//! Lines are only ever added, so whatever stops the writer leaves a file that is whole up to its last line end.

use crate::command::Command;
use serde::{Deserialize, Serialize};
use std::{
    fs::File,
    io::{self, BufRead, BufReader, BufWriter, Read, Seek, SeekFrom, Write},
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver, RecvTimeoutError, SyncSender, TrySendError},
    thread::JoinHandle,
    time::{Duration, Instant},
};
use vizir_formats::{Error, Result, SourceLocation, safe_write};

const VERSION: u32 = 1;
const FORMAT: &str = "vizir-recording";

/// How often the time is written while nothing happens, and how long a line may wait to be written.
const PULSE: Duration = Duration::from_millis(200);

/// The most entries that wait for the disk.
const MAX_BACKLOG: usize = 100_000;

/// The longest line: the longest command, and room for its time.
pub const MAX_ENTRY: u64 = crate::command::MAX_JSON_BYTES as u64 + 1024;

#[derive(Serialize, Deserialize)]
struct Header {
    format: String,
    version: u32,
}

/// A command at a time of the engine's clock or, with no command, just that the time has come.
#[derive(Clone, Serialize, Deserialize)]
pub struct Entry {
    ns: u64,
    #[serde(rename = "do", default, skip_serializing_if = "Option::is_none")]
    pub command: Option<Command>,
}

impl Entry {
    pub fn new(time: Duration, command: &Command) -> Self {
        Self { command: Some(command.clone()), ..Self::mark(time) }
    }

    pub fn mark(time: Duration) -> Self {
        Self { ns: time.as_nanos().try_into().unwrap_or(u64::MAX), command: None }
    }

    pub fn time(&self) -> Duration {
        Duration::from_nanos(self.ns)
    }
}

/// The folder in which a recording keeps the first state of a body's files. `count` is how many bodies came before.
pub fn archive(recording: &Path, count: usize) -> PathBuf {
    archives(recording).join(count.to_string())
}

fn archives(recording: &Path) -> PathBuf {
    recording.with_added_extension("files")
}

/// Writes on a thread of its own, so that a slow disk holds up no frame.
pub struct Recorder {
    pub path: PathBuf,
    entries: SyncSender<Entry>,
    writer: JoinHandle<io::Result<()>>,
    /// Whether it has made its file. An empty one, a link or a pipe may have been there.
    is_new: bool,
    /// The time of the last entry, and when that was made.
    last: (Duration, Instant),
}

impl Recorder {
    pub fn create(path: &Path) -> Result<Self> {
        let place = SourceLocation::path(path);
        if path.metadata().is_ok_and(|it| it.len() > 0) || archives(path).exists() {
            return Err(place.error("it exists, and a recording never replaces anything; choose another name"));
        }
        let failed = |error| place.error(format!("cannot write it: {error}"));
        // Of two processes that start under one name, `create_new` refuses the second.
        let is_new = path.symlink_metadata().is_err();
        let file = if is_new { File::create_new(path) } else { File::create(path) }.map_err(failed)?;
        safe_write::sync_folder(safe_write::folder_of(path)).map_err(failed)?;
        let (entries, queue) = mpsc::sync_channel(MAX_BACKLOG);
        let writer = std::thread::spawn(move || write(file, &queue));
        Ok(Self { path: path.into(), entries, writer, is_new, last: (Duration::ZERO, Instant::now()) })
    }

    /// False once it has failed. [`Recorder::close`] then says why.
    pub fn add(&mut self, entry: Entry) -> bool {
        self.last = (entry.time(), Instant::now());
        !matches!(self.entries.try_send(entry), Err(TrySendError::Full(_) | TrySendError::Disconnected(_)))
    }

    /// Notes the time, if that is due. False once it has failed.
    pub fn pulse(&mut self, time: Duration) -> bool {
        let is_due = time > self.last.0 && (time - self.last.0 >= PULSE || self.last.1.elapsed() >= PULSE);
        !self.writer.is_finished() && (!is_due || self.add(Entry::mark(time)))
    }

    /// Ends it at a time, and waits until all is on the disk.
    pub fn close(self, time: Duration) -> Result<()> {
        _ = self.entries.send(Entry::mark(time));
        drop(self.entries);
        let written = self.writer.join().unwrap_or_else(|_| Err(io::Error::other("its thread failed")));
        written.map_err(|error| stopped(&self.path, error))
    }

    /// Removes what a recording that could not start has made, which would stand in the way of a second try.
    pub fn discard(self) {
        let path = self.path.clone();
        let is_new = self.is_new;
        // The failure to start is the one to report.
        _ = self.close(Duration::ZERO);
        _ = std::fs::remove_dir_all(archives(&path));
        if is_new {
            _ = std::fs::remove_file(&path);
        } else if path.is_file() {
            _ = File::create(&path);
        }
    }

    /// Gives up after a failure, with no wait for the disk.
    pub fn abandon(self) -> Error {
        let (path, slow) = (self.path.clone(), "the disk does not keep up");
        let failure = if self.writer.is_finished() { self.close(Duration::ZERO).err() } else { None };
        failure.unwrap_or_else(|| stopped(&path, slow))
    }
}

fn stopped(path: &Path, cause: impl std::fmt::Display) -> Error {
    SourceLocation::path(path).error(format!("the recording stops here, and what was written is kept: {cause}"))
}

fn write(file: File, queue: &Receiver<Entry>) -> io::Result<()> {
    let (mut out, mut flushed) = (BufWriter::with_capacity(1 << 16, file), Instant::now());
    serde_json::to_writer(&mut out, &Header { format: FORMAT.into(), version: VERSION })?;
    out.write_all(b"\n").and_then(|()| out.flush())?;
    loop {
        match queue.recv_timeout(PULSE / 2) {
            Ok(entry) => {
                serde_json::to_writer(&mut out, &entry).map_err(io::Error::from).and_then(|()| writeln!(out))?
            }
            Err(RecvTimeoutError::Timeout) => {}
            Err(RecvTimeoutError::Disconnected) => break,
        }
        if flushed.elapsed() >= PULSE {
            flushed = out.flush().map(|()| Instant::now())?;
        }
    }
    let file = out.into_inner()?;
    // A pipe cannot be synced.
    if file.metadata()?.is_file() { file.sync_all() } else { Ok(()) }
}

/// A place in a recording: a byte offset, and the number of the line before it.
#[derive(Clone, Copy)]
pub struct Cursor(pub u64, u32);

/// Reads entries as they are needed, so a recording of any length opens at once.
pub struct Reader {
    file: BufReader<File>,
    place: SourceLocation,
    pub cursor: Cursor,
    /// The time of its last whole line.
    pub duration: Duration,
}

impl Reader {
    pub fn open(path: &Path) -> Result<Self> {
        let place = SourceLocation::path(path);
        let file = File::open(path).map_err(|error| place.error(format!("cannot read it: {error}")))?;
        let mut reader = Self { file: BufReader::new(file), place, cursor: Cursor(0, 0), duration: Duration::ZERO };
        let line = reader.line()?.unwrap_or_default();
        let header = serde_json::from_slice::<Header>(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&line));
        match header.ok().filter(|header| header.format == FORMAT).map(|header| header.version) {
            Some(VERSION) => {}
            Some(other) => {
                return Err(reader.error(format!("the file has version {other}; this Vizir reads version {VERSION}")));
            }
            None => return Err(reader.place.at(1).error("this is not a recording that Vizir made")),
        }
        reader.duration = reader.last_time().map_err(|error| reader.place.error(format!("cannot read it: {error}")))?;
        reader.seek(reader.cursor).map(|()| reader)
    }

    fn last_time(&mut self) -> io::Result<Duration> {
        let (length, mut tail) = (self.file.get_ref().metadata()?.len(), Vec::new());
        self.file.seek(SeekFrom::Start(length.saturating_sub(2 * MAX_ENTRY)))?;
        self.file.by_ref().take(2 * MAX_ENTRY).read_to_end(&mut tail)?;
        let last = tail.rsplit(|&byte| byte == b'\n').find_map(|line| serde_json::from_slice::<Entry>(line).ok());
        Ok(last.map_or(Duration::ZERO, |entry| entry.time()))
    }

    pub fn seek(&mut self, cursor: Cursor) -> Result<()> {
        self.cursor = cursor;
        self.file
            .seek(SeekFrom::Start(cursor.0))
            .map(drop)
            .map_err(|error| self.error(format!("cannot read it: {error}")))
    }

    /// An error at the line that was read last.
    pub fn error(&self, cause: impl std::fmt::Display) -> Error {
        self.place.at(self.cursor.1).error(cause)
    }

    fn line(&mut self) -> Result<Option<Vec<u8>>> {
        let mut line = Vec::new();
        let read = self.file.by_ref().take(MAX_ENTRY).read_until(b'\n', &mut line);
        self.cursor = Cursor(self.cursor.0 + line.len() as u64, self.cursor.1.saturating_add(1));
        match read.map_err(|error| self.error(format!("cannot read it: {error}")))? as u64 {
            0 => Ok(None),
            MAX_ENTRY => Err(self.error(format!("the line is past the limit of {MAX_ENTRY} bytes"))),
            _ => Ok(Some(line)),
        }
    }

    /// `None` at the end, which may be in the middle of a line that was being written.
    pub fn next(&mut self) -> Result<Option<Entry>> {
        while let Some(line) = self.line()? {
            match serde_json::from_slice(&line) {
                Ok(entry) => return Ok(Some(entry)),
                Err(_) if !line.ends_with(b"\n") || line.trim_ascii().is_empty() => {}
                Err(error) => return Err(self.error(error)),
            }
        }
        Ok(None)
    }
}
