//! Recordings that are named by the time of their start, as in `2026-06-21T14-05-09Z.jsonl`.
//!
//! The time is UTC, so that the names sort across a change to winter time. It has no colons, which Windows refuses.

use crate::{Result, SourceLocation, paths, safe_write};
use chrono::{DateTime, NaiveDateTime};
use std::{
    fs::File,
    io,
    path::{Path, PathBuf},
    time::{SystemTime, UNIX_EPOCH},
};

const FORMAT: &str = "%Y-%m-%dT%H-%M-%SZ";

/// The most recordings that start in one second. Their numbers have three digits, so that they sort too.
const MAX_IN_A_SECOND: u32 = 999;

/// Returns the folder to make a dated recording in, if a recording's path is a folder or ends in a slash.
pub fn folder_named(path: &Path) -> Option<PathBuf> {
    Some(paths::find(path)).filter(|found| found.is_dir() || path.to_string_lossy().ends_with(['/', '\\']))
}

/// Creates an empty file under a name that nothing in the folder has, and the folder too if need be.
pub fn create(folder: &Path, now: SystemTime) -> Result<PathBuf> {
    let place = SourceLocation::path(folder);
    let failed = |error| place.io_error("start a recording there", &error);
    safe_write::create_folder(folder).map_err(failed)?;
    let seconds = now.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
    let time = DateTime::from_timestamp_secs(seconds as i64).unwrap_or_default().format(FORMAT);
    for number in 1..=MAX_IN_A_SECOND {
        let suffix = if number == 1 { String::new() } else { format!("_{number:03}") };
        let path = folder.join(format!("{time}{suffix}.jsonl"));
        if !super::files_folder(&path).exists() {
            match File::create_new(&path) {
                Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
                created => return created.map(|_| path).map_err(failed),
            }
        }
    }
    Err(place.limit_error(format!("{MAX_IN_A_SECOND} recordings have started in this second, which is the limit")))
}

/// Whether a file's name is one that [`create`] gives.
pub fn is_dated(name: &str) -> bool {
    NaiveDateTime::parse_and_remainder(name, FORMAT).is_ok_and(|(_, rest)| {
        matches!(
            rest.strip_suffix(".jsonl").map(str::as_bytes),
            Some([] | [b'_', b'0'..=b'9', b'0'..=b'9', b'0'..=b'9'])
        )
    })
}
