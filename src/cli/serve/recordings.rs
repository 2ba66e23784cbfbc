//! The display's folder of dated recordings. Nothing that happens to that folder stops the display.

use crate::cli::{
    console, logging,
    options::{existing_path, new_path},
};
use std::{
    fs, io,
    path::{Path, PathBuf},
    sync::mpsc::{self, Receiver},
    time::{Duration, Instant},
};
use vizir::{Engine, Error, ErrorKind, Result, Server, command::Record};
use vizir_formats::{
    SourceLocation,
    recording::{self, dated},
    safe_write,
};

pub const MEGABYTE: u64 = 1_000_000;
const DAY: Duration = Duration::from_secs(24 * 60 * 60);

/// How often the free space is measured, and how often old recordings are looked for.
const SPACE_INTERVAL: Duration = Duration::from_secs(1);
const EXPIRY_INTERVAL: Duration = Duration::from_secs(60 * 60);

/// How long after one try to start a recording the next may come.
const RETRY: Duration = Duration::from_secs(10);

/// A recording starts only with so much more than the reserve free, or a disk at its limit would get many short ones.
const MARGIN: u64 = 100 * MEGABYTE;

#[derive(clap::Args)]
#[command(next_help_heading = "Recording")]
pub struct RecordingArgs {
    /// Keep the exercise in this new file, for play and render with --replay
    #[arg(long, value_name = "FILE", value_parser = new_path())]
    pub record: Option<PathBuf>,
    /// Record each run in this folder, in a file that is named by the time; the record command writes there too
    #[arg(long, value_name = "DIR", value_parser = existing_path(), conflicts_with = "record")]
    pub recordings: Option<PathBuf>,
    /// Stop recording while that folder's disk has fewer megabytes free
    #[arg(long, value_name = "MB", default_value_t = 500, requires = "recordings")]
    recordings_reserve: u32,
    /// Delete its dated recordings after so many days [default: never]
    #[arg(long, value_name = "DAYS", requires = "recordings", value_parser = clap::value_parser!(u32).range(1..=36_500))]
    recordings_days: Option<u32>,
}

impl RecordingArgs {
    /// The bytes that are left free.
    pub fn reserve(&self) -> u64 {
        u64::from(self.recordings_reserve) * MEGABYTE
    }
}

/// Refuses to start a recording on a disk that has too little free.
pub fn expect_room(folder: &Path, free: u64, reserve: u64) -> Result<()> {
    if free >= reserve + MARGIN {
        return Ok(());
    }
    let needed = (reserve + MARGIN) / MEGABYTE;
    let cause = format!("the disk is nearly full, so nothing is recorded until it has {needed} MB free");
    Err(SourceLocation::path(folder).error(cause).with_kind(ErrorKind::StorageFull))
}

pub struct DatedRecordings {
    folder: PathBuf,
    reserve: u64,
    days: Option<u32>,
    /// The free bytes, as the folder's thread measures them. That starts with the first frame, so a display that fails
    /// to start deletes nothing.
    free_space: Option<Receiver<u64>>,
    /// False from a client's command to stop until a recording runs again.
    is_wanted: bool,
    /// The engine's count of such commands, when it was last looked at.
    stop_commands: u64,
    /// The earliest time to start another recording.
    next_try: Instant,
}

impl DatedRecordings {
    /// Starts the first recording, if a folder is named.
    pub fn start(args: &RecordingArgs, engine: &mut Engine) -> Option<Self> {
        let folder = args.recordings.clone()?;
        let reserve = args.reserve();
        safe_write::create_folder(&folder)
            .and_then(|()| fs4::available_space(&folder))
            .map_err(console::failed(&folder, "record there"))
            .and_then(|free| expect_room(&folder, free, reserve))
            .and_then(|()| engine.record(&folder))
            .unwrap_or_else(console::error);
        Some(Self {
            folder,
            reserve,
            days: args.recordings_days,
            free_space: None,
            is_wanted: true,
            stop_commands: engine.stop_commands(),
            next_try: Instant::now(),
        })
    }

    /// Ends the recording when the disk is nearly full, and starts another when there is room again, or after any other failure.
    pub fn poll(&mut self, server: &mut Server) {
        let free_space = self.free_space.get_or_insert_with(|| watch(self.folder.clone(), self.days));
        let Ok(free) = free_space.try_recv() else { return };
        if let Err(problem) = self.follow(free, server.engine()) {
            server.report(&problem);
        }
        self.stop_commands = server.engine().stop_commands();
    }

    fn follow(&mut self, free: u64, engine: &mut Engine) -> Result<()> {
        let now = Instant::now();
        let is_recording = engine.recording().is_some();
        self.is_wanted = is_recording || self.is_wanted && self.stop_commands == engine.stop_commands();
        if is_recording && free < self.reserve {
            engine.run(&Record::new().into())?;
        }
        if self.is_wanted && engine.recording().is_none() && self.next_try <= now {
            expect_room(&self.folder, free, self.reserve)?;
            self.next_try = now + RETRY;
            engine.record(&self.folder)?;
        }
        Ok(())
    }
}

/// Measures the free space and deletes old recordings, on another thread, since a network share can take seconds to answer.
fn watch(folder: PathBuf, days: Option<u32>) -> Receiver<u64> {
    let (sender, receiver) = mpsc::sync_channel(1);
    std::thread::spawn(move || {
        let mut next_expiry = Instant::now();
        loop {
            if let Some(days) = days.filter(|_| next_expiry <= Instant::now()) {
                delete_expired(&folder, DAY * days).unwrap_or_else(console::warning);
                next_expiry = Instant::now() + EXPIRY_INTERVAL;
            }
            let free = fs::create_dir_all(&folder).and_then(|()| fs4::available_space(&folder));
            if free.is_ok_and(|free| sender.send(free).is_err()) {
                return;
            }
            std::thread::sleep(SPACE_INTERVAL);
        }
    });
    receiver
}

/// Deletes the dated recordings in the folder itself that were last written longer ago than `age`. The newest stays,
/// since it may be running, and so does all that a user has named. Returns the last failure.
fn delete_expired(folder: &Path, age: Duration) -> Result<(), Error> {
    let entries = folder.read_dir().map_err(console::failed(folder, "list it"))?.flatten();
    let dated = entries.filter(|entry| entry.file_name().to_str().is_some_and(dated::is_dated));
    let mut recordings: Vec<_> =
        dated.filter_map(|entry| Some((entry.metadata().ok()?.modified().ok()?, entry.path()))).collect();
    recordings.sort();
    recordings.pop();
    let mut outcome = Ok(());
    for (_, path) in recordings.iter().filter(|(written, _)| written.elapsed().is_ok_and(|elapsed| elapsed > age)) {
        match delete(path) {
            Ok(()) => logging::fact(format_args!("deleted {}, which had expired", path.display())),
            Err(error) => outcome = Err(console::failed(path, "delete it")(error)),
        }
    }
    outcome
}

fn delete(path: &Path) -> io::Result<()> {
    fs::remove_file(path)?;
    let files = recording::files_folder(path);
    if files.exists() { fs::remove_dir_all(files) } else { Ok(()) }
}
