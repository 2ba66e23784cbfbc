//! The files of a calibration: in a ZIP archive, or unpacked in a folder.

use crate::{ErrorKind, Result, SourceLocation, paths};
use std::{
    fs::File,
    io::{BufReader, Read},
    path::{Path, PathBuf},
};
use zip::ZipArchive;

const DESCRIPTION: &str = "mpcdi.xml";
const MAX_DESCRIPTION_BYTES: u64 = 4 << 20;
/// Holds the largest warp.
const MAX_MAP_BYTES: u64 = 200 << 20;
/// The most points of all maps. Those of 21 projectors fit, with three maps of 1920 by 1080 each.
const MAX_TOTAL_POINTS: usize = 1 << 27;

pub struct Package {
    place: SourceLocation,
    storage: Storage,
    points: usize,
}

enum Storage {
    Archive {
        zip: Box<ZipArchive<BufReader<File>>>,
        /// Each entry's path, in the form of [`comparable`].
        paths: Vec<String>,
        description: usize,
    },
    /// The path of the XML file, beside which the others are.
    Folder(PathBuf),
}

pub struct Member {
    pub place: SourceLocation,
    pub bytes: Vec<u8>,
}

/// Most calibrations are made on Windows, where neither letter case nor the kind of slash matters.
fn comparable(path: &str) -> String {
    path.to_lowercase().replace('\\', "/").trim_start_matches("./").into()
}

impl Member {
    /// Reads a file that states its `length`, unless that is past `limit`.
    fn read(place: SourceLocation, input: impl Read, length: u64, limit: u64) -> Result<Self> {
        let too_large = || place.limit_error(format!("the file is past the limit of {} MiB", limit >> 20));
        if length > limit {
            return Err(too_large());
        }
        let mut bytes = Vec::new();
        let damaged = |error| place.error(format!("the file is damaged or unreadable: {error}"));
        input.take(limit + 1).read_to_end(&mut bytes).map_err(damaged)?;
        if bytes.len() as u64 > limit { Err(too_large()) } else { Ok(Self { place, bytes }) }
    }

    fn of_file(path: &Path, limit: u64) -> Result<Self> {
        let place = SourceLocation::path(path);
        let opened = File::open(path).and_then(|file| Ok((file.metadata()?.len(), file)));
        let (length, file) = opened.map_err(|error| place.io_error("read it", &error))?;
        Self::read(place, file, length, limit)
    }

    fn of_entry(
        archive: &SourceLocation,
        zip: &mut ZipArchive<BufReader<File>>,
        index: usize,
        limit: u64,
    ) -> Result<Self> {
        let damaged = |error| archive.error(format!("cannot unpack the archive: {error}"));
        let entry = zip.by_index(index).map_err(damaged)?;
        let place = SourceLocation::file(&format!("{archive}/{}", entry.name().map_err(damaged)?));
        let length = entry.size();
        Self::read(place, entry, length, limit)
    }
}

impl Package {
    pub fn open(path: &Path) -> Result<Self> {
        let place = SourceLocation::path(path);
        let storage = if path.is_dir() {
            Storage::Folder(paths::find(&path.join(DESCRIPTION)))
        } else if path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("xml")) {
            Storage::Folder(path.into())
        } else {
            Self::open_archive(path, &place)?
        };
        Ok(Self { place, storage, points: 0 })
    }

    fn open_archive(path: &Path, place: &SourceLocation) -> Result<Storage> {
        let file = File::open(path).map_err(|error| place.io_error("read it", &error))?;
        let damaged =
            |error| place.error(format!("an MPCDI file is a ZIP archive, and this is damaged or none: {error}"));
        let mut zip = ZipArchive::new(BufReader::new(file)).map_err(damaged)?;
        let mut paths = Vec::new();
        for index in 0..zip.len() {
            paths.push(comparable(&zip.by_index_raw(index).map_err(damaged)?.name().map_err(damaged)?));
        }
        // A folder may have been zipped whole, and macOS then adds its own files.
        let find = |ending| paths.iter().position(|path| path.ends_with(ending) && !path.starts_with("__macosx/"));
        let description = find(DESCRIPTION).or_else(|| find(".xml"));
        let description = description.ok_or_else(|| place.error(format!("the archive has no {DESCRIPTION}")))?;
        Ok(Storage::Archive { zip: zip.into(), paths, description })
    }

    /// Reads the XML file.
    pub fn description(&mut self) -> Result<Member> {
        match &mut self.storage {
            Storage::Archive { zip, description, .. } => {
                Member::of_entry(&self.place, zip, *description, MAX_DESCRIPTION_BYTES)
            }
            Storage::Folder(description) => Member::of_file(description, MAX_DESCRIPTION_BYTES),
        }
    }

    /// Reads a file that the XML file names at `referrer`.
    pub fn file(&mut self, name: &str, referrer: &SourceLocation) -> Result<Member> {
        match &mut self.storage {
            Storage::Archive { zip, paths, description } => {
                let folder = paths[*description].trim_end_matches(|character| character != '/');
                let wanted = format!("{folder}{}", comparable(name));
                let missing =
                    || referrer.error(format!("the archive has no \"{name}\"")).with_kind(ErrorKind::NotFound);
                let index = paths.iter().position(|path| *path == wanted).ok_or_else(missing)?;
                Member::of_entry(&self.place, zip, index, MAX_MAP_BYTES)
            }
            Storage::Folder(description) => {
                Member::of_file(&paths::find(&description.with_file_name(name.replace('\\', "/"))), MAX_MAP_BYTES)
            }
        }
    }

    /// Counts a decoded map against the limit of all. Even maps pack so well that an archive's size limits nothing.
    pub fn count_points(&mut self, points: usize) -> Result<()> {
        self.points += points;
        if self.points > MAX_TOTAL_POINTS {
            return Err(self
                .place
                .limit_error(format!("its maps are past the limit of {MAX_TOTAL_POINTS} points in all")));
        }
        Ok(())
    }
}
