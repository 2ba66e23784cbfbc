//! Checks the folders that the display writes to.

use super::finding::Finding;
use crate::cli::serve::{
    self,
    recordings::{self, MEGABYTE},
};
use std::{
    io::{self, Write},
    path::Path,
};
use vizir_formats::safe_write;

/// With less than this free beyond what the display needs, the disk will soon be full.
const LOW_SPACE: u64 = 1000 * MEGABYTE;

const SPACE_REMEDY: &str = "Move old recordings or other files off that disk, or choose a folder on another.";

pub fn check(display: &serve::Args) -> Vec<Finding> {
    let mut findings = vec![existing("output", &display.output)];
    if let Some(file) = display.recording.record.as_deref() {
        findings.push(if file.is_file() && file.metadata().is_ok_and(|file| file.len() > 0) {
            let text = format!("record: {} exists, and a recording never replaces anything", file.display());
            Finding::failure(text, "Use `recordings`, which gives each run a new name in a folder.")
        } else {
            existing("record", if file.is_dir() { file } else { safe_write::folder_of(file) })
        });
    }
    if let Some(folder) = &display.recording.recordings {
        let reserve = display.recording.reserve();
        let no_room = free_space(folder).ok().and_then(|free| recordings::expect_room(folder, free, reserve).err());
        findings.push(match no_room {
            Some(error) => Finding::failure(error.context("recordings"), SPACE_REMEDY),
            None => writable("recordings", folder, reserve),
        });
    }
    findings.extend(
        display.logs.folder().map(|logs| writable("log-folder", &logs.path, logs.file_size * u64::from(logs.files))),
    );
    findings
}

/// Checks a folder that the display does not make itself.
fn existing(key: &str, folder: &Path) -> Finding {
    if folder.is_dir() {
        return writable(key, folder, 0);
    }
    Finding::failure(
        format!("{key}: {} is no folder", folder.display()),
        format!("Make that folder, or correct `{key}`."),
    )
}

fn writable(key: &str, folder: &Path, needed: u64) -> Finding {
    let subject = format!("{key}: {}", folder.display());
    match free_space(folder) {
        Ok(free) if free < needed + LOW_SPACE => {
            Finding::warning(format!("{subject} has only {} MB free", free / MEGABYTE), SPACE_REMEDY)
        }
        Ok(free) => Finding::fine(format!("{subject} can be written, and has {} MB free", free / MEGABYTE)),
        Err(error) if error.kind() == io::ErrorKind::StorageFull => {
            Finding::failure(format!("{subject} is on a full disk"), SPACE_REMEDY)
        }
        Err(error) => Finding::failure(
            format!("{subject} cannot be written: {error}"),
            format!("Let the user who runs the display write there, or give `{key}` another folder."),
        ),
    }
}

/// Writes a file that leaves no trace, in the folder or else in the nearest one above it, where the display would make it.
fn free_space(folder: &Path) -> io::Result<u64> {
    let whole_path = std::path::absolute(folder)?;
    let nearest = whole_path.ancestors().find(|it| it.exists()).ok_or(io::ErrorKind::NotFound)?;
    tempfile::tempfile_in(nearest)?.write_all(b"vizir")?;
    fs4::available_space(nearest)
}
