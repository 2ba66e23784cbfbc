//! Searches the folders around a model for a file that it names by a path from the artist's machine.
//!
//! Letter case does not matter. Only regular files are found, so never a device or a pipe.

use super::link::Link;
use crate::names;
use rustc_hash::FxHashMap;
use std::{
    collections::VecDeque,
    fs,
    path::{Path, PathBuf},
};

/// Where projects keep their images, seen from the model's folder and from its parent: Gazebo's layout, the common
/// names, and the project folders of 3ds Max and Maya.
const IMAGE_FOLDERS: [&[&str]; 9] = [
    &["materials", "textures"],
    &["textures"],
    &["texture"],
    &["maps"],
    &["images"],
    &["tex"],
    &["materials"],
    &["sceneassets", "images"],
    &["sourceimages"],
];

/// The most entries of one folder that are compared with a name whose letter case is wrong.
const MAX_ENTRIES: usize = 100_000;
/// The most subfolders that are searched below one folder.
const MAX_SUBFOLDERS: usize = 1000;

#[derive(Default)]
pub struct FolderSearch {
    /// The real paths of the only folders in which a file may be, if there is such a rule.
    sandbox: Option<Vec<PathBuf>>,
    listings: FxHashMap<PathBuf, Listing>,
    /// The path by which each file was first found, by its real path.
    first_paths: FxHashMap<PathBuf, PathBuf>,
}

#[derive(Default)]
struct Listing {
    /// By their names in lower case.
    entries: FxHashMap<String, PathBuf>,
    /// Sorted.
    subfolders: Vec<PathBuf>,
}

impl FolderSearch {
    /// From now on finds only what is within `folders`, once symbolic links are resolved.
    pub fn confine_to(&mut self, folders: &[PathBuf]) {
        self.sandbox = Some(folders.iter().flat_map(|folder| folder.canonicalize()).collect());
    }

    pub fn is_confined(&self) -> bool {
        self.sandbox.is_some()
    }

    /// The artist's folders are rarely here, so the longest end of the path that exists in one of `folders` will do.
    /// Failing that it is the absolute path, which comes last since a copied project must use its own files.
    pub fn by_path(&mut self, folders: &[PathBuf], link: &Link) -> Option<PathBuf> {
        folders.iter().find_map(|folder| self.longest_end(folder, &link.parts, 1)).or_else(|| self.absolute(link))
    }

    /// Searches a folder that the user has named, and then its subfolders, the nearest first.
    pub fn in_tree(&mut self, top: &Path, link: &Link) -> Option<PathBuf> {
        let mut pending = VecDeque::from([top.to_owned()]);
        for _ in 0..=MAX_SUBFOLDERS {
            let folder = pending.pop_front()?;
            if let Some(found) = self.longest_end(&folder, &link.parts, 1) {
                return Some(found);
            }
            let room = MAX_SUBFOLDERS.saturating_sub(pending.len());
            pending.extend(self.listing(&folder).subfolders.iter().take(room).cloned());
        }
        None
    }

    /// Searches where the images of the model file `model` are commonly kept, the likeliest place first.
    pub fn around(&mut self, model: &Path, link: &Link) -> Option<PathBuf> {
        let folder = folder_of(model);
        let parent = folder.join("..");
        let name = [link.file_name()];
        // The FBX SDK unpacks embedded images into NAME.fbm.
        let unpacked = model.with_extension("fbm");
        let unpacked = [&*unpacked.file_name()?.to_string_lossy(), link.file_name()].map(str::to_owned);
        let in_subfolder = |search: &mut Self| {
            let subfolders = Vec::from_iter(search.listing(&folder).subfolders.iter().take(MAX_SUBFOLDERS).cloned());
            subfolders.iter().find_map(|subfolder| search.descend(subfolder, &name))
        };
        let in_image_folder = |search: &mut Self, top: &Path| {
            IMAGE_FOLDERS.iter().find_map(|parts| search.descend(top, &[parts, &name[..]].concat()))
        };
        self.descend(&folder, &unpacked)
            .or_else(|| in_subfolder(self))
            .or_else(|| in_image_folder(self, &folder))
            // A name alone is too little to go by up there, where other projects may be.
            .or_else(|| self.longest_end(&parent, &link.parts, 2))
            .or_else(|| in_image_folder(self, &parent))
            .or_else(|| self.longest_end(&parent.join(".."), &link.parts, 2))
    }

    /// Returns the one path that stands for a file, if it is a regular one and may be read.
    pub fn admit(&mut self, path: PathBuf) -> Option<PathBuf> {
        let real = Some(&path).filter(|path| path.is_file())?.canonicalize().ok()?;
        let is_allowed = self.sandbox.as_ref().is_none_or(|folders| folders.iter().any(|it| real.starts_with(it)));
        is_allowed.then(|| self.first_paths.entry(real).or_insert(path).clone())
    }

    fn longest_end(&mut self, folder: &Path, parts: &[String], least_parts: usize) -> Option<PathBuf> {
        let ends = (least_parts..=parts.len()).rev().map(|length| &parts[parts.len() - length..]);
        ends.into_iter().find_map(|end| self.descend(folder, end))
    }

    /// On Windows the path must start with a drive letter, so it is never a share's.
    fn absolute(&mut self, link: &Link) -> Option<PathBuf> {
        let (first, rest) = link.parts.split_first().filter(|_| !link.is_remote)?;
        if cfg!(windows) {
            let is_drive = matches!(first.as_bytes(), [letter, b':'] if letter.is_ascii_alphabetic());
            is_drive.then(|| self.descend(Path::new(&format!("{first}\\")), rest))?
        } else {
            self.admit(PathBuf::from(format!("/{}", link.parts.join("/"))))
        }
    }

    /// Returns the file at `parts` below `folder`.
    fn descend(&mut self, folder: &Path, parts: &[impl AsRef<str>]) -> Option<PathBuf> {
        let mut path = folder.to_owned();
        for part in parts.iter().map(AsRef::as_ref) {
            // On Windows, joining "C:" would start the path anew, and a device's name means the device in any folder.
            if cfg!(windows) && (part.contains(':') || names::is_windows_device(part)) {
                return None;
            }
            let exact = path.join(part);
            path = if exact.exists() { exact } else { self.listing(&path).entries.get(&part.to_lowercase())?.clone() };
        }
        self.admit(path)
    }

    fn listing(&mut self, folder: &Path) -> &Listing {
        self.listings.entry(folder.into()).or_insert_with(|| Listing::read(folder))
    }
}

impl Listing {
    fn read(folder: &Path) -> Self {
        let mut entries: Vec<_> = fs::read_dir(folder).into_iter().flatten().flatten().take(MAX_ENTRIES).collect();
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        let mut listing = Self::default();
        for entry in entries {
            let path = entry.path();
            if entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_symlink() && path.is_dir()) {
                listing.subfolders.push(path.clone());
            }
            listing.entries.entry(entry.file_name().to_string_lossy().to_lowercase()).or_insert(path);
        }
        listing
    }
}

/// Returns the folder that holds a file.
pub fn folder_of(file: &Path) -> PathBuf {
    file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new(".")).into()
}
