//! Finds and reads the files that a model names: images, buffers, XRefs and material libraries.
//!
//! Readers open no file but through [`FileFinder`]. It reads nothing from a network, keeps to the sandbox if there is one,
//! counts what it reads against the limits, and lists it for hot reloading and for the hashes of a recording.

use super::{
    Archive, InputFile, OpenFile,
    folder::{FolderSearch, folder_of},
    link::Link,
};
use crate::{limits, names};
use rustc_hash::FxHashMap;
use std::{
    collections::BTreeSet,
    fmt,
    path::{Path, PathBuf},
};
use vizir_formats::{ErrorKind, Result, SourceLocation, WarningKind, Warnings};

/// The extensions that are tried for an image that is missing, lossless formats first. Artists convert their working
/// files, such as PSD and TIFF, and leave the old names in the model.
const IMAGE_EXTENSIONS: [&str; 11] = ["png", "tga", "tif", "tiff", "bmp", "psd", "ktx2", "dds", "jpg", "jpeg", "gif"];

/// A file that exists. Two links to one file give equal values, so this serves to cache files and to detect loops.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum FoundFile {
    Disk(PathBuf),
    /// An entry of the model's archive.
    Entry(usize),
}

impl FoundFile {
    /// Returns where it is on disk, unless it lies within the model's file.
    pub fn path(&self) -> Option<&Path> {
        if let Self::Disk(path) = self { Some(path) } else { None }
    }
}

/// Why a link leads to no file. It prints as the link and the reason: `"pump.bin" is not beside the model`.
#[derive(Debug)]
pub struct NotFound {
    uri: String,
    reason: &'static str,
}

impl fmt::Display for NotFound {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "\"{}\" {}", self.uri, self.reason)
    }
}

/// Finds the files that one model names. The default one serves a model that is only in memory.
#[derive(Default)]
pub struct FileFinder {
    model: Option<FoundFile>,
    archive: Option<Archive>,
    texture_folders: Vec<PathBuf>,
    search: FolderSearch,
    /// The files that have been read, by the names in their places.
    files_read: FxHashMap<String, FoundFile>,
    bytes_read: u64,
    parts: BTreeSet<PathBuf>,
}

impl FileFinder {
    /// Returns a finder for the model file at `path`. With a `sandbox`, it finds only what is within those folders.
    pub fn beside(path: &Path, sandbox: Option<&[PathBuf]>) -> Self {
        let mut search = FolderSearch::default();
        search.admit(path.into());
        if let Some(folders) = sandbox {
            search.confine_to(folders);
        }
        Self { model: Some(FoundFile::Disk(path.into())), search, ..Self::default() }
    }

    /// Makes it look for images in `folders` first.
    pub fn with_texture_folders(self, folders: &[PathBuf]) -> Self {
        Self { texture_folders: folders.into(), ..self }
    }

    /// Makes it search `archive` in place of the folders around it. The model is the archive's base entry.
    pub fn enter_archive(&mut self, archive: Archive) {
        self.model = archive.base().map(FoundFile::Entry);
        self.archive = Some(archive);
    }

    /// Finds a file that is part of the model, such as a buffer, an XRef or a material library.
    ///
    /// `uri` is a path or URL from the artist's machine, without a fragment. It counts from the file of `named_at`, if
    /// that was read by [`FileFinder::read`], and else from the model.
    pub fn locate(&mut self, uri: &str, named_at: &SourceLocation) -> Result<FoundFile, NotFound> {
        let links = Link::readings(uri);
        let found =
            links.iter().find_map(|link| self.by_path(link, named_at)).ok_or_else(|| self.not_found(uri, &links))?;
        self.parts.extend(found.path().filter(|_| Some(&found) != self.model.as_ref()).map(PathBuf::from));
        Ok(found)
    }

    /// Like [`FileFinder::locate`], but also searches wherever images are commonly kept. Failing that, an image of the
    /// same stem and another format stands in, with a warning.
    pub fn locate_image(
        &mut self,
        uri: &str,
        named_at: &SourceLocation,
        warnings: &mut Warnings,
    ) -> Result<FoundFile, NotFound> {
        let links = Link::readings(uri);
        if let Some(found) = links.iter().find_map(|link| self.image(link, named_at)) {
            return Ok(found);
        }
        for link in links.iter().flat_map(|link| IMAGE_EXTENSIONS.map(|extension| link.with_extension(extension))) {
            if let Some(found) = self.image(&link, named_at) {
                let cause = format!("the image {}; \"{}\" stands in", self.not_found(uri, &links), link.file_name());
                warnings.add(WarningKind::MissingTexture, named_at, cause);
                return Ok(found);
            }
        }
        Err(self.not_found(uri, &links))
    }

    /// Reads a file. Every call counts against the limits, so a reader keeps what it needs twice.
    pub fn read(&mut self, found: &FoundFile) -> Result<InputFile> {
        let file = match (found, &mut self.archive) {
            (FoundFile::Disk(path), _) => {
                let file = OpenFile::open(path)?;
                if self.bytes_read + file.size() > limits::LINKED_BYTES {
                    let cause =
                        format!("the files that the model names are past the limit of {} bytes", limits::LINKED_BYTES);
                    return Err(file.place.limit_error(cause));
                }
                file.read_all()?
            }
            (FoundFile::Entry(index), Some(archive)) => archive.read(*index, limits::SPARE_BYTES)?,
            (FoundFile::Entry(_), None) => unreachable!("entries are found only in an archive"),
        };
        self.bytes_read += file.bytes.len() as u64;
        self.files_read.insert(file.place.to_string(), found.clone());
        Ok(file)
    }

    /// Returns the files on disk that [`FileFinder::read`] has read, sorted.
    pub fn files_read(&self) -> Vec<PathBuf> {
        let mut paths: Vec<PathBuf> = self.files_read.values().filter_map(FoundFile::path).map(Into::into).collect();
        paths.sort();
        paths
    }

    /// Returns the files on disk that [`FileFinder::locate`] has found, sorted.
    pub fn parts(&self) -> Vec<PathBuf> {
        self.parts.iter().cloned().collect()
    }

    /// Returns the files from which a link at `named_at` may count: its own, and then the model.
    fn referrers(&self, named_at: &SourceLocation) -> Vec<FoundFile> {
        let own = named_at.file_name().and_then(|name| self.files_read.get(name));
        own.into_iter().chain(&self.model).cloned().collect()
    }

    fn by_path(&mut self, link: &Link, named_at: &SourceLocation) -> Option<FoundFile> {
        let referrers = self.referrers(named_at);
        if let (FoundFile::Entry(referrer), Some(archive)) = (referrers.first()?, &self.archive) {
            return archive.locate_from(Some(*referrer), &link.parts).map(FoundFile::Entry);
        }
        let folders = Vec::from_iter(referrers.iter().filter_map(FoundFile::path).map(folder_of));
        self.search.by_path(&folders, link).map(FoundFile::Disk)
    }

    fn image(&mut self, link: &Link, named_at: &SourceLocation) -> Option<FoundFile> {
        let in_texture_folder = self.texture_folders.iter().find_map(|folder| self.search.in_tree(folder, link));
        in_texture_folder.map(FoundFile::Disk).or_else(|| self.by_path(link, named_at)).or_else(|| {
            let referrers = self.referrers(named_at);
            let mut paths = referrers.iter().filter_map(FoundFile::path);
            paths.find_map(|referrer| self.search.around(referrer, link)).map(FoundFile::Disk)
        })
    }

    fn not_found(&self, uri: &str, links: &[Link]) -> NotFound {
        let reason = if links.iter().any(|link| link.is_remote) {
            "is not beside the model, and nothing is fetched from a network"
        } else if self.archive.is_some() {
            "is not in the archive"
        } else if self.search.is_confined() {
            "is not beside the model within the content folders"
        } else {
            "is not beside the model"
        };
        NotFound { uri: names::abridged(uri), reason }
    }
}

// Until the readers that follow links are there, nothing calls these.
#[allow(dead_code)]
impl FileFinder {
    /// Returns the model's own file, unless it is only in memory.
    pub fn model(&self) -> Option<&FoundFile> {
        self.model.as_ref()
    }

    /// Finds and reads a file without which the model is of no use. `what` is such as "buffer".
    pub fn read_required(&mut self, what: &str, uri: &str, named_at: &SourceLocation) -> Result<InputFile> {
        let missing = |cause| named_at.error(format!("the {what} {cause}")).with_kind(ErrorKind::NotFound);
        let found = self.locate(uri, named_at).map_err(missing)?;
        self.read(&found)
    }
}
