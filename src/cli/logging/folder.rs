//! A folder of log files, rotated by size: `vizir.log` is the newest, and `vizir.1.log` the one before it.

use std::{
    fs::{self, File},
    io::{self, Write},
    path::PathBuf,
};
use vizir_formats::safe_write;

pub const MAX_FILES: u32 = 100;

pub struct LogFolder {
    pub path: PathBuf,
    /// The most bytes of a file.
    pub file_size: u64,
    pub files: u32,
}

impl LogFolder {
    /// The file that has been rotated `age` times.
    pub fn file(&self, age: u32) -> PathBuf {
        self.path.join(if age == 0 { "vizir.log".into() } else { format!("vizir.{age}.log") })
    }

    /// Appends whole lines, or nothing. The file is open only meanwhile, so it can be moved or deleted at any time, and
    /// several displays can share it.
    pub fn append(&self, lines: &[u8]) -> io::Result<()> {
        fs::create_dir_all(&self.path)?;
        let path = self.file(0);
        let size = || path.metadata().map_or(0, |file| file.len());
        let grown = size() + lines.len() as u64;
        // On Windows a viewer can keep a file from being renamed. It may then grow for a while.
        if grown > self.file_size
            && let Err(error) = self.rotate()
            && grown > 2 * self.file_size
        {
            return Err(error);
        }
        let before = size();
        let written = File::options().create(true).append(true).open(&path)?.write_all(lines);
        // A full disk takes a part of a line, which the next line would run into.
        written.inspect_err(|_| _ = File::options().write(true).open(&path).and_then(|file| file.set_len(before)))
    }

    fn rotate(&self) -> io::Result<()> {
        let oldest = self.files - 1;
        // Only the files up to the first gap move, so a rotation that fails again and again deletes just one.
        let gap = (1..oldest).find(|&age| !self.file(age).exists()).unwrap_or(oldest);
        (0..gap).rev().try_for_each(|age| safe_write::rename(&self.file(age), &self.file(age + 1)))?;
        // An earlier run may have kept more files.
        (self.files..MAX_FILES).for_each(|age| _ = fs::remove_file(self.file(age)));
        Ok(())
    }
}
