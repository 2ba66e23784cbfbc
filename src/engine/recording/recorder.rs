//! Writes a recording on a thread of its own, so that a slow disk holds up no frame.

use super::logged_snapshot::LoggedSnapshot;
use crate::command::{Command, Event, MAX_JSON_BYTES};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use serde::Serialize;
use std::{
    fs::File,
    io::{self, BufWriter, Write},
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc::{self, Receiver, RecvTimeoutError, Sender},
    },
    thread::JoinHandle,
    time::{Duration, Instant},
};
use vizir_formats::{
    Error, ErrorKind, Result, SourceLocation,
    blob::{Blob, ContentHash},
    recording::{self, ContentHashes, Entry, EventIndex, EventLine, Header, MAX_LINE},
    safe_write,
};

/// How often the time is written while nothing happens, and how long a line may wait to be written.
const FLUSH_INTERVAL: Duration = Duration::from_millis(200);

// Every command that an engine accepts fits a line, with its content hashes.
const _: () = assert!(2 * MAX_JSON_BYTES <= MAX_LINE);

/// The most bytes of commands that wait for the disk.
const MAX_BACKLOG: usize = 2 * MAX_LINE;

/// The estimated time that a replay takes to parse a byte. With the time that the commands took, it gives the cost of repeating them.
const PARSE_TIME_PER_BYTE: Duration = Duration::from_nanos(20);

/// A snapshot is due once repeating the commands since the last would cost this much, which bounds the time of a seek.
const MIN_REPLAY_COST: Duration = Duration::from_millis(60);

/// The replay cost must also be this many times that of the last snapshot, which bounds the snapshots' share of the file
/// and of the frame time.
const MIN_COST_RATIO: u32 = 8;

/// The most bytes of events that the last line lists. With more it lists none, and a reader searches the file.
const MAX_INDEX_BYTES: usize = 16 << 20;

enum Job {
    Line(Vec<u8>),
    /// A snapshot, and those of its blobs that no earlier one had.
    Snapshot(Box<LoggedSnapshot>, Vec<Blob>),
}

/// Byte counts that the writer shares with the engine's thread.
#[derive(Default)]
struct Progress {
    backlog: AtomicUsize,
    last_snapshot: AtomicUsize,
}

pub struct Recorder {
    path: PathBuf,
    jobs: Sender<Job>,
    writer: JoinHandle<io::Result<()>>,
    progress: Arc<Progress>,
    /// Whether the recorder created the file. An empty file, a link or a pipe may have been there before.
    is_new: bool,
    /// A pipe cannot be searched, so it gets no snapshots to seek by.
    is_regular_file: bool,
    /// The time of the last entry by the engine's clock, and when that was made.
    last_time: Duration,
    last_entry: Instant,
    stored_blobs: FxHashSet<ContentHash>,
    /// The estimated time to repeat the commands since the last snapshot.
    replay_cost: Duration,
    /// How long the engine took for the last snapshot.
    snapshot_time: Duration,
    /// The events for the last line, and the bytes of all that have been written.
    events: Vec<EventLine<Event>>,
    event_bytes: usize,
}

impl Recorder {
    /// See [`Header::new`] for `start`.
    pub fn create(path: &Path, start: Option<Duration>) -> Result<Self> {
        let location = SourceLocation::path(path);
        if path.metadata().is_ok_and(|file| file.len() > 0) || recording::files_folder(path).exists() {
            let cause = "it exists, and a recording never replaces anything; choose another name";
            return Err(location.error(cause).with_kind(ErrorKind::InvalidInput));
        }
        let failed = |error| location.io_error("write it", &error);
        // Of two processes that start under one name, `create_new` refuses the second.
        let is_new = path.symlink_metadata().is_err();
        let file = if is_new { File::create_new(path) } else { File::create(path) }.map_err(failed)?;
        safe_write::sync_folder(safe_write::folder_of(path)).map_err(failed)?;
        let is_regular_file = file.metadata().map_err(failed)?.is_file();
        let (jobs, queue) = mpsc::channel();
        let progress = Arc::<Progress>::default();
        let writer =
            Writer { path: path.into(), out: BufWriter::with_capacity(1 << 16, file), progress: progress.clone() };
        Ok(Self {
            path: path.into(),
            jobs,
            writer: std::thread::spawn(move || writer.run(&Header::new(start), &queue, is_regular_file)),
            progress,
            is_new,
            is_regular_file,
            last_time: start.unwrap_or_default(),
            last_entry: Instant::now(),
            stored_blobs: FxHashSet::default(),
            replay_cost: Duration::ZERO,
            snapshot_time: Duration::ZERO,
            events: Vec::new(),
            event_bytes: 0,
        })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether the writer has failed or fallen behind, so that the recorder must be [abandoned](Recorder::abandon).
    pub fn has_failed(&self) -> bool {
        self.writer.is_finished() || self.progress.backlog.load(Relaxed) > MAX_BACKLOG
    }

    pub fn add_command(&mut self, time: Duration, command: &Command, content: ContentHashes) {
        let mut entry = Entry::at(time);
        entry.command = Some(command);
        entry.content = content;
        self.add(&entry);
    }

    pub fn add_event(&mut self, time: Duration, event: &Event) {
        let line = EventLine::new(time, event.clone());
        self.event_bytes += self.add_line(time, &line);
        if self.event_bytes <= MAX_INDEX_BYTES {
            self.events.push(line);
        } else {
            self.events = Vec::new();
        }
    }

    /// Counts time that a replay will have to spend too.
    pub fn add_cost(&mut self, cost: Duration) {
        self.replay_cost += cost;
    }

    /// Writes the time, if that is due.
    pub fn note_time(&mut self, time: Duration) {
        let waited = time.saturating_sub(self.last_time).max(self.last_entry.elapsed());
        if time > self.last_time && waited >= FLUSH_INTERVAL {
            self.add(&Entry::at(time));
        }
    }

    fn add(&mut self, entry: &Entry<&Command>) {
        self.add_line(entry.time(), entry);
    }

    /// Queues a line, and returns its length.
    fn add_line(&mut self, time: Duration, value: &impl Serialize) -> usize {
        self.last_time = time;
        self.last_entry = Instant::now();
        let line = encode(value);
        let length = line.len();
        self.replay_cost += PARSE_TIME_PER_BYTE * length as u32;
        self.progress.backlog.fetch_add(length, Relaxed);
        // If the writer has ended, `has_failed` says so.
        _ = self.jobs.send(Job::Line(line));
        length
    }

    pub fn wants_snapshot(&self) -> bool {
        let snapshot_cost = self.snapshot_time + PARSE_TIME_PER_BYTE * self.progress.last_snapshot.load(Relaxed) as u32;
        self.is_regular_file && self.replay_cost >= MIN_REPLAY_COST.max(snapshot_cost * MIN_COST_RATIO)
    }

    /// Queues a snapshot that the engine began to take at `started`. The blobs of a required one, which may be a whole store of
    /// blocks, are on the disk when this returns.
    pub fn add_snapshot(&mut self, mut snapshot: LoggedSnapshot, started: Instant) -> Result<()> {
        self.replay_cost = Duration::ZERO;
        let is_new = |blob: &&mut Blob| !self.stored_blobs.contains(&blob.hash());
        let mut blobs: Vec<Blob> = snapshot.data.blobs().filter(is_new).map(|blob| blob.clone()).collect();
        blobs.sort_by_key(Blob::hash);
        blobs.dedup();
        let hashes: Vec<ContentHash> = blobs.iter().map(Blob::hash).collect();
        if snapshot.is_required {
            let store = |blob: Blob| {
                let failed =
                    |error| SourceLocation::path(&recording::files_folder(&self.path)).io_error("write to it", &error);
                store_blob(&self.path, blob.hash(), &blob.bytes()?).map_err(failed)
            };
            std::mem::take(&mut blobs).into_par_iter().try_for_each(store)?;
        } else {
            // A store's files change as the exercise goes on, so they are read now.
            blobs = blobs.iter().map(|blob| blob.bytes().map(Blob::new)).collect::<Result<_>>()?;
            self.snapshot_time = started.elapsed();
        }
        self.stored_blobs.extend(hashes);
        _ = self.jobs.send(Job::Snapshot(snapshot.into(), blobs));
        Ok(())
    }

    /// Ends the recording at a time, and waits until all is on the disk.
    pub fn close(mut self, time: Duration) -> Result<()> {
        let events = (self.event_bytes <= MAX_INDEX_BYTES).then(|| std::mem::take(&mut self.events));
        self.add_line(time, &EventIndex::new(time, events));
        drop(self.jobs);
        let written = self.writer.join().unwrap_or_else(|_| Err(io::Error::other("its thread failed")));
        written.map_err(|error| stopped(&self.path, &error).with_kind(error.kind().into()))
    }

    /// Removes what a recording that could not start has made, which would stand in the way of a second try.
    pub fn discard(self) {
        let path = self.path.clone();
        let is_new = self.is_new;
        // The failure to start is the one to report.
        _ = self.close(Duration::ZERO);
        _ = std::fs::remove_dir_all(recording::files_folder(&path));
        if is_new {
            _ = std::fs::remove_file(&path);
        } else if path.is_file() {
            _ = File::create(&path);
        }
    }

    /// Gives up after a failure, with no wait for the disk.
    pub fn abandon(self) -> Error {
        let too_slow = stopped(&self.path, &"the disk does not keep up").with_kind(ErrorKind::Io);
        if self.writer.is_finished() { self.close(Duration::ZERO).err().unwrap_or(too_slow) } else { too_slow }
    }
}

fn stopped(path: &Path, cause: &dyn std::fmt::Display) -> Error {
    SourceLocation::path(path).error(format!("the recording stops here, and what was written is kept: {cause}"))
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    // Only a map whose keys are not strings can fail, and no line has one.
    let mut line = serde_json::to_vec(value).unwrap_or_default();
    line.push(b'\n');
    line
}

fn store_blob(recording: &Path, hash: ContentHash, bytes: &[u8]) -> io::Result<()> {
    safe_write::create_folder(&recording::files_folder(recording))?;
    safe_write::write(&recording::blob_path(recording, hash), bytes)
}

struct Writer {
    path: PathBuf,
    out: BufWriter<File>,
    progress: Arc<Progress>,
}

impl Writer {
    fn run(mut self, header: &Header, queue: &Receiver<Job>, is_regular_file: bool) -> io::Result<()> {
        self.out.write_all(&encode(header))?;
        self.out.flush()?;
        let mut flushed = Instant::now();
        loop {
            match queue.recv_timeout(FLUSH_INTERVAL / 2) {
                Ok(Job::Line(line)) => {
                    self.out.write_all(&line)?;
                    self.progress.backlog.fetch_sub(line.len(), Relaxed);
                }
                Ok(Job::Snapshot(snapshot, blobs)) => self.write_snapshot(&snapshot, &blobs)?,
                Err(RecvTimeoutError::Timeout) => {}
                Err(RecvTimeoutError::Disconnected) => break,
            }
            if flushed.elapsed() >= FLUSH_INTERVAL {
                self.out.flush()?;
                flushed = Instant::now();
            }
        }
        let file = self.out.into_inner()?;
        // A pipe cannot be synced.
        if is_regular_file { file.sync_all() } else { Ok(()) }
    }

    /// The blobs go first, so that no line names one that a crash has lost.
    fn write_snapshot(&mut self, snapshot: &LoggedSnapshot, blobs: &[Blob]) -> io::Result<()> {
        self.out.flush()?;
        for blob in blobs {
            store_blob(&self.path, blob.hash(), &blob.bytes().map_err(io::Error::other)?)?;
        }
        let line = encode(&snapshot.entry().map_err(io::Error::other)?);
        self.progress.last_snapshot.store(line.len().min(MAX_LINE), Relaxed);
        match line.len() {
            ..MAX_LINE => self.out.write_all(&line),
            _ if snapshot.is_required => {
                Err(io::Error::other(format!("a snapshot is past the limit of {MAX_LINE} bytes")))
            }
            // A replay then repeats the commands.
            _ => Ok(()),
        }
    }
}
