//! Pictures into a folder, as numbered PNG files. The folder is never left with frames of two films.

use crate::cli::console;
use std::{
    fs,
    ops::Range,
    path::{Path, PathBuf},
};
use vizir::{Picture, Result};
use vizir_formats::{
    safe_write::{self, Staging},
    texture,
};

pub struct FrameFolder {
    folder: PathBuf,
    /// The frames that this process writes, of the film's `total`.
    numbers: Range<usize>,
    total: usize,
    /// The frames of an earlier film that are still to be removed.
    earlier: Vec<PathBuf>,
    /// Holds a whole film until it can replace the earlier one. Otherwise each frame is written in its place.
    staging: Option<Staging>,
}

/// Names of equal length, which sort in their order.
fn frame_name(number: usize, total: usize) -> String {
    format!("frame_{number:0digits$}.png", digits = (total - 1).to_string().len().max(5))
}

/// The number in a name that [`frame_name`] could have given. A film has at most 10,000,000 pictures.
fn frame_number(name: &str) -> Option<usize> {
    let digits = name.strip_prefix("frame_")?.strip_suffix(".png")?;
    digits.parse().ok().filter(|_| (5..=7).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit()))
}

impl FrameFolder {
    pub fn open(folder: &Path, numbers: Range<usize>, total: usize) -> Result<Self> {
        let mut frames = Self { folder: folder.into(), numbers, total, earlier: Vec::new(), staging: None };
        safe_write::remove_abandoned(folder, |name| name == safe_write::SEVERAL || frames.replaces(name));
        frames.earlier = frames.find_earlier()?;
        if frames.numbers.len() == total && !frames.earlier.is_empty() {
            let staging = Staging::within(folder);
            frames.staging = Some(staging.map_err(console::failed(folder, "write in this folder"))?);
        }
        Ok(frames)
    }

    /// Whether a name is a frame's that no other shard of this film writes.
    fn replaces(&self, name: &str) -> bool {
        frame_number(name).is_some_and(|number| {
            self.numbers.contains(&number) || number >= self.total || name != frame_name(number, self.total)
        })
    }

    fn find_earlier(&self) -> Result<Vec<PathBuf>> {
        let entries = fs::read_dir(&self.folder).and_then(Iterator::collect::<std::io::Result<Vec<_>>>);
        let entries = entries.map_err(console::failed(&self.folder, "list the folder"))?;
        let is_earlier = |entry: &&fs::DirEntry| {
            entry.file_name().to_str().is_some_and(|name| self.replaces(name))
                && entry.file_type().is_ok_and(|file_type| file_type.is_file())
                && fs::File::open(entry.path()).is_ok_and(texture::is_own_png)
        };
        Ok(entries.iter().filter(is_earlier).map(fs::DirEntry::path).collect())
    }

    /// Whether the frames wait in a hidden folder until the last is drawn.
    pub fn is_staged(&self) -> bool {
        self.staging.is_some()
    }

    pub fn add(&mut self, number: usize, picture: &Picture) -> Result<()> {
        let name = frame_name(number, self.total);
        let path = self.folder.join(&name);
        if let Some(staging) = &self.staging {
            let [width, height] = picture.size();
            let png = texture::encode_png(width, height, picture.rgb());
            return fs::write(staging.path().join(name), png).map_err(console::failed(&path, "write it"));
        }
        // Other shards replace their frames whether or not this one ends well. If it kept the earlier ones until its
        // end, its failure would leave them among the new; this way it leaves a gap.
        for earlier in self.earlier.drain(..) {
            safe_write::remove(&earlier).map_err(console::failed(&earlier, "remove it"))?;
        }
        picture.save(path)
    }

    pub fn finish(self) -> Result<()> {
        if let Some(staging) = self.staging {
            let names: Vec<String> = self.numbers.map(|number| frame_name(number, self.total)).collect();
            let committed = staging.commit_files(&names, &self.folder, &self.earlier);
            committed.map_err(console::failed(&self.folder, "replace the earlier frames"))?;
        }
        let next = frame_name(self.total, self.total);
        if self.folder.join(&next).exists() {
            console::note(format_args!("note: {next} is not part of this film; it stays, as Vizir did not write it"));
        }
        Ok(())
    }
}
