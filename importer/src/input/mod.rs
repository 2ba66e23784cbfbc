//! Reads a model file, and finds the files that it names: in the folders around it, or in its archive.

mod archive;
mod folder;

pub use archive::Archive;

use crate::limits;
use encoding_rs::{UTF_8, WINDOWS_1251, WINDOWS_1252};
use percent_encoding::percent_decode_str;
use std::{
    fs,
    path::{Path, PathBuf},
};
use vizir_formats::{ErrorKind, Result, SourceLocation};

/// A file that was read, and the name by which messages call it.
pub struct InputFile {
    pub place: SourceLocation,
    pub bytes: Vec<u8>,
}

impl InputFile {
    pub fn read(path: &Path) -> Result<Self> {
        let place = SourceLocation::path(path);
        let unreadable = |error| place.io_error("read it", &error);
        let metadata = fs::metadata(path).map_err(unreadable)?;
        if !metadata.is_file() {
            return Err(place.error("it is not a file").with_kind(ErrorKind::InvalidInput));
        }
        if metadata.len() > limits::FILE_BYTES {
            return Err(place.limit_error(format!("the file is past the limit of {} bytes", limits::FILE_BYTES)));
        }
        Ok(Self { bytes: fs::read(path).map_err(unreadable)?, place })
    }
}

/// Where the files that a model names are looked for.
pub enum FileFinder {
    /// The model is only in memory.
    Nowhere,
    Folder {
        folder: PathBuf,
        found_files: Vec<PathBuf>,
    },
    Archive(Archive),
}

impl FileFinder {
    pub fn beside(model: &Path) -> Self {
        let folder = model.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new("."));
        Self::Folder { folder: folder.into(), found_files: Vec::new() }
    }

    /// Reads the file that a path or URL from the artist's machine stands for.
    pub fn find(&mut self, uri: &str) -> Result<Option<InputFile>> {
        // Nothing says whether escapes stand for UTF-8 or for the artist's code page, and a real name may hold a
        // percent sign that was never escaped. The name that exists is the one meant.
        let bytes: Vec<u8> = percent_decode_str(uri).collect();
        let decoded =
            [UTF_8, WINDOWS_1251, WINDOWS_1252].map(|encoding| encoding.decode_without_bom_handling(&bytes).0);
        let mut paths: Vec<&str> = decoded.iter().map(|path| &**path).chain([uri]).collect();
        paths.dedup();
        paths.into_iter().find_map(|path| self.read(path)).transpose()
    }

    fn read(&mut self, path: &str) -> Option<Result<InputFile>> {
        match self {
            Self::Nowhere => None,
            Self::Folder { folder, found_files } => {
                let path = folder::search(folder, &path_parts(path))?;
                found_files.push(path.clone());
                Some(InputFile::read(&path))
            }
            Self::Archive(archive) => {
                archive.locate(&path_parts(path)).map(|entry| archive.read(entry, limits::SPARE_BYTES))
            }
        }
    }

    /// Returns the file on disk that [`FileFinder::find`] has read last.
    pub fn last_found_file(&self) -> Option<&PathBuf> {
        if let Self::Folder { found_files, .. } = self { found_files.last() } else { None }
    }

    /// Returns the files on disk that [`FileFinder::find`] has read.
    pub fn into_found_files(self) -> Vec<PathBuf> {
        match self {
            Self::Folder { found_files, .. } => found_files,
            Self::Nowhere | Self::Archive(_) => Vec::new(),
        }
    }
}

/// Splits a path or `file:` URL from any system.
pub fn path_parts(path: &str) -> Vec<&str> {
    let url = path.split_at_checked(5).filter(|(scheme, _)| scheme.eq_ignore_ascii_case("file:"));
    let path = url.map_or(path, |(_, rest)| rest);
    path.split(['/', '\\']).filter(|part| !matches!(*part, "" | ".")).collect()
}
