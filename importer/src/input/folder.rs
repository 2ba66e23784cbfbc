//! Searches the folders around a model for a file that it names by a path from the artist's machine.

use std::{
    fs,
    path::{Path, PathBuf},
};

/// The artist's folders are rarely here, so the longest end of the path that exists in `folder` will do, in any letter
/// case. Failing that it is the absolute path, and then the file's name in any subfolder.
pub fn search(folder: &Path, parts: &[&str]) -> Option<PathBuf> {
    // Beside the model comes first: a copied project must use its own images, not those of the original.
    let beside = || (0..parts.len()).find_map(|first| descend(folder, &parts[first..]));
    let absolute = || {
        let local = if cfg!(windows) { parts.join("/") } else { format!("/{}", parts.join("/")) };
        Some(PathBuf::from(local)).filter(|path| path.is_absolute() && path.is_file())
    };
    let below = || entries(folder).iter().find_map(|subfolder| descend(subfolder, &[parts.last()?]));
    beside().or_else(absolute).or_else(below)
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

/// Returns the file at `parts` below `folder`, in any letter case.
fn descend(folder: &Path, parts: &[&str]) -> Option<PathBuf> {
    let step = |path: PathBuf, part: &&str| {
        let wanted = part.to_lowercase();
        let matches =
            |entry: &PathBuf| entry.file_name().is_some_and(|name| name.to_string_lossy().to_lowercase() == wanted);
        Some(path.join(part)).filter(|exact| exact.exists()).or_else(|| entries(&path).into_iter().find(matches))
    };
    parts.iter().try_fold(folder.to_owned(), step).filter(|path| path.is_file())
}
