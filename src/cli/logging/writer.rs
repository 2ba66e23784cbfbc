//! Writes the log on a thread of its own, so that a slow or full disk holds up no frame. It loses lines instead, and
//! says how many.

use super::folder::LogFolder;
use crate::cli::console;
use std::{
    io::{self, Write},
    sync::{
        OnceLock,
        atomic::{AtomicUsize, Ordering::Relaxed},
        mpsc::{self, Receiver, Sender},
    },
    time::Duration,
};

/// The most bytes of a line, which may quote a client's, and of those that are written at once.
const MAX_LINE: usize = 32 << 10;

/// The most bytes that wait for the disk.
const MAX_BACKLOG: usize = 8 << 20;

/// How long the end of the process, or a panic, waits for the disk.
const FLUSH_TIMEOUT: Duration = Duration::from_secs(3);

enum Job {
    Line(String),
    /// Is dropped once all before it is written.
    Flush(Sender<()>),
}

static JOBS: OnceLock<Sender<Job>> = OnceLock::new();
static BACKLOG: AtomicUsize = AtomicUsize::new(0);
static LOST_LINES: AtomicUsize = AtomicUsize::new(0);

pub fn start(folder: LogFolder) {
    JOBS.get_or_init(|| {
        let (jobs, queue) = mpsc::channel();
        std::thread::spawn(move || run(&folder, &queue));
        jobs
    });
}

/// Waits until all that has been logged is in the file.
pub fn flush() {
    let (sender, done) = mpsc::channel();
    if JOBS.get().is_some_and(|jobs| jobs.send(Job::Flush(sender)).is_ok()) {
        _ = done.recv_timeout(FLUSH_TIMEOUT);
    }
}

/// Takes a whole line with each write, as `tracing_subscriber` gives it.
pub struct Queue;

impl Write for Queue {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let mut line = String::from_utf8_lossy(&bytes[..bytes.len().min(MAX_LINE)]).into_owned();
        if bytes.len() > MAX_LINE {
            line.push_str("...\n");
        }
        match JOBS.get() {
            Some(jobs) if BACKLOG.load(Relaxed) < MAX_BACKLOG => {
                BACKLOG.fetch_add(line.len(), Relaxed);
                _ = jobs.send(Job::Line(line));
            }
            _ => _ = LOST_LINES.fetch_add(1, Relaxed),
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

fn run(folder: &LogFolder, queue: &Receiver<Job>) {
    let mut is_failing = false;
    while let Ok(first) = queue.recv() {
        let mut batch = String::new();
        let mut flushes = Vec::new();
        for job in std::iter::once(first).chain(queue.try_iter()) {
            match job {
                Job::Line(line) => batch.push_str(&line),
                Job::Flush(done) => flushes.push(done),
            }
            if batch.len() >= MAX_LINE {
                break;
            }
        }
        BACKLOG.fetch_sub(batch.len(), Relaxed);
        if batch.is_empty() {
            continue;
        }
        let lost = LOST_LINES.swap(0, Relaxed);
        let notice = if lost > 0 { format!("({lost} lines could not be written)\n") } else { String::new() };
        let written = folder.append((notice + &batch).as_bytes());
        if let Err(error) = &written {
            LOST_LINES.fetch_add(lost + batch.lines().count(), Relaxed);
            if !is_failing {
                let file = folder.file(0);
                console::to_stderr(format_args!(
                    "warning: {}: lines are lost until it can be written: {error}",
                    file.display()
                ));
            }
        }
        is_failing = written.is_err();
    }
}
