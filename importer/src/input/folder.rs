//! Searches the folders around a model for a file that it names by a path from the artist's machine.
//!
//! Letter case does not matter. Only regular files are found, so never a device or a pipe.

use super::link::Link;
use rustc_hash::{FxHashMap, FxHashSet};
use std::{
    cmp::Reverse,
    collections::VecDeque,
    fs,
    path::{Path, PathBuf},
};
use vizir_formats::paths;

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

/// The most entries that are listed of one folder, or of all that are searched below one.
const MAX_ENTRIES: usize = 200_000;
/// The most subfolders that are searched below one folder.
const MAX_SUBFOLDERS: usize = 2000;

/// Paths by their last part in lower case, the nearest and then the alphabetically first in front.
type NameIndex = FxHashMap<String, Vec<PathBuf>>;

/// How far below a folder its entries are indexed.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Reach {
    Folder,
    Subfolders,
    Tree,
}

#[derive(Default)]
pub struct FolderSearch {
    /// The real paths of the only folders in which a file may be, if there is such a rule.
    sandbox: Option<Vec<PathBuf>>,
    indices: FxHashMap<(PathBuf, Reach), NameIndex>,
    /// The path by which each file was first found, by its real path.
    first_paths: FxHashMap<PathBuf, PathBuf>,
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

    /// Searches a folder that the user has named, and all below it.
    pub fn in_tree(&mut self, top: &Path, link: &Link) -> Option<PathBuf> {
        self.longest_end(top, &link.parts, 1).or_else(|| self.by_name(top, Reach::Tree, link))
    }

    /// Searches where the images of the model file `model` are commonly kept, the likeliest place first.
    pub fn around(&mut self, model: &Path, link: &Link) -> Option<PathBuf> {
        let folder = folder_of(model);
        let parent = folder.join("..");
        let name = [link.file_name()];
        // The FBX SDK unpacks embedded images into NAME.fbm.
        let unpacked = model.with_extension("fbm");
        let unpacked = [&*unpacked.file_name()?.to_string_lossy(), link.file_name()].map(str::to_owned);
        let in_image_folder = |search: &mut Self, top: &Path| {
            IMAGE_FOLDERS.iter().find_map(|parts| search.descend(top, &[parts, &name[..]].concat()))
        };
        self.descend(&folder, &unpacked)
            .or_else(|| self.by_name(&folder, Reach::Subfolders, link))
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
            if cfg!(windows) && !matches!(part, "." | "..") && !paths::is_plain_on_windows(part) {
                return None;
            }
            let exact = path.join(part);
            path = if exact.exists() { exact } else { self.named(&path, Reach::Folder, part).first()?.clone() };
        }
        self.admit(path)
    }

    /// Of the files that have the link's name, returns the one whose path ends most like it, and of those the nearest.
    fn by_name(&mut self, top: &Path, reach: Reach, link: &Link) -> Option<PathBuf> {
        let mut candidates = self.named(top, reach, link.file_name()).to_vec();
        candidates.sort_by_cached_key(|path| {
            let pairs = path.iter().rev().zip(link.parts.iter().rev());
            Reverse(
                pairs.take_while(|(own, wanted)| own.to_string_lossy().to_lowercase() == wanted.to_lowercase()).count(),
            )
        });
        candidates.into_iter().find_map(|path| self.admit(path))
    }

    fn named(&mut self, top: &Path, reach: Reach, name: &str) -> &[PathBuf] {
        let index = self.indices.entry((top.into(), reach)).or_insert_with(|| index_names(top, reach));
        index.get(&name.to_lowercase()).map_or(&[], Vec::as_slice)
    }
}

/// Lists folders breadth first, each once however many symbolic links lead to it.
fn index_names(top: &Path, reach: Reach) -> NameIndex {
    let mut index = NameIndex::default();
    let mut seen = FxHashSet::from_iter(top.canonicalize());
    let mut pending = VecDeque::from([top.to_owned()]);
    let mut entries_left = MAX_ENTRIES;
    while let Some(folder) = pending.pop_front() {
        let mut entries: Vec<_> = fs::read_dir(&folder).into_iter().flatten().flatten().take(entries_left).collect();
        entries_left -= entries.len();
        entries.sort_by_cached_key(fs::DirEntry::file_name);
        let goes_down = reach == Reach::Tree || reach == Reach::Subfolders && folder == top;
        for entry in entries {
            let path = entry.path();
            let is_folder = || entry.file_type().is_ok_and(|kind| kind.is_dir() || kind.is_symlink() && path.is_dir());
            if goes_down
                && seen.len() <= MAX_SUBFOLDERS
                && is_folder()
                && path.canonicalize().is_ok_and(|real| seen.insert(real))
            {
                pending.push_back(path.clone());
            }
            index.entry(entry.file_name().to_string_lossy().to_lowercase()).or_default().push(path);
        }
    }
    index
}

/// Returns the folder that holds a file.
pub fn folder_of(file: &Path) -> PathBuf {
    file.parent().filter(|folder| *folder != Path::new("")).unwrap_or(Path::new(".")).into()
}
