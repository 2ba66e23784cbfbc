//! Paths as people write them on Windows, read alike on every system: `\` separates, and letter case does not matter.
//!
//! A name that exists exactly as it is written always comes first, so files whose names differ only in case stay apart.

use std::{
    collections::HashMap,
    ffi::{OsStr, OsString},
    fs, io,
    path::{Component, Path, PathBuf, Prefix},
    sync::{Mutex, PoisonError},
    time::{Duration, SystemTime},
};

/// Longer than a tick of the clock that stamps files. Two changes of a folder within a tick leave it the same stamp.
const STAMP_TICK: Duration = Duration::from_millis(20);

/// Returns the path of a file or folder to read, spelt as on the disk. Parts that do not exist stay as they are.
pub fn find(written: &Path) -> PathBuf {
    Listings::default().respell(Path::new(""), &with_slashes(written))
}

/// Returns the path of a file or folder to make. Its last part keeps its case, so that on Linux `A.png` does not replace
/// `a.png`.
pub fn for_writing(written: &Path) -> PathBuf {
    let path = with_slashes(written);
    match path.parent().zip(path.file_name()) {
        Some((folder, name)) if !folder.exists() => find(folder).join(name),
        _ => path,
    }
}

/// Like [`Path::canonicalize`], but without Windows' prefix `\\?\`, after which neither `/` nor `..` is understood.
pub fn real(path: &Path) -> io::Result<PathBuf> {
    let real = path.canonicalize()?;
    let mut parts = real.components();
    let Some(Component::Prefix(prefix)) = parts.next() else { return Ok(real) };
    let start = match prefix.kind() {
        Prefix::VerbatimDisk(letter) => format!("{}:", char::from(letter)),
        Prefix::VerbatimUNC(server, share) => format!(r"\\{}\{}", server.display(), share.display()),
        _ => return Ok(real),
    };
    Ok(Path::new(&start).join(parts))
}

/// Returns whether Windows takes one part of a path for a file of just that name. It does not if the part names a drive, a
/// stream or a device, or ends in a dot or a space, which Windows drops.
pub fn is_plain_on_windows(part: &str) -> bool {
    let base = part.split('.').next().unwrap_or_default().trim_end_matches(' ').to_ascii_uppercase();
    let port = base.strip_prefix("COM").or_else(|| base.strip_prefix("LPT"));
    let is_device = matches!(&*base, "CON" | "PRN" | "AUX" | "NUL" | "CONIN$" | "CONOUT$")
        || port.is_some_and(|number| number.chars().count() == 1 && number.chars().all(char::is_numeric));
    !(is_device || part.contains(':') || part.ends_with(['.', ' ']))
}

/// Turns backslashes into slashes, but for those in names that exist.
fn with_slashes(written: &Path) -> PathBuf {
    if cfg!(windows) || !written.as_os_str().as_encoded_bytes().contains(&b'\\') {
        return written.into();
    }
    let existing = written.ancestors().find(|it| it.symlink_metadata().is_ok()).unwrap_or(Path::new(""));
    match written.strip_prefix(existing).ok().and_then(Path::to_str).map(|rest| rest.replace('\\', "/")) {
        Some(rest) if existing.as_os_str().is_empty() => rest.into(),
        Some(rest) if !rest.is_empty() => existing.join(rest.trim_start_matches('/')),
        _ => written.into(),
    }
}

/// A folder's entries, by their names in lower case.
struct Listing {
    names: HashMap<String, Vec<OsString>>,
    /// The folder's stamp, unless a later change may have the same.
    modified: Option<SystemTime>,
}

impl Listing {
    fn read(folder: &Path, modified: SystemTime) -> Self {
        let is_settled = !modified.elapsed().is_ok_and(|age| age < STAMP_TICK);
        let mut names = HashMap::<_, Vec<_>>::new();
        for name in fs::read_dir(folder).into_iter().flatten().flatten().map(|entry| entry.file_name()) {
            names.entry(name.to_string_lossy().to_lowercase()).or_default().push(name);
        }
        Self { names, modified: is_settled.then_some(modified) }
    }
}

/// Keeps the listings of folders until they change, so that looking for many names in a large folder reads it once.
#[derive(Default)]
pub struct Listings(Mutex<HashMap<PathBuf, Listing>>);

impl Listings {
    /// Returns a path within `folder`, with each part that exists spelt as on the disk.
    pub fn respell(&self, folder: &Path, written: &Path) -> PathBuf {
        let mut path = PathBuf::new();
        for part in written.components() {
            let entry = match part {
                Component::Normal(name) => self.entry(&folder.join(&path), name),
                _ => None,
            };
            path.push(entry.as_deref().unwrap_or(part.as_os_str()));
        }
        path
    }

    /// Of several entries that fit, it is the exact one, else the first in the alphabet.
    fn entry(&self, folder: &Path, name: &OsStr) -> Option<OsString> {
        let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        let modified = folder.metadata().and_then(|folder| folder.modified()).ok()?;
        let mut listings = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        if listings.get(folder).is_none_or(|listing| listing.modified != Some(modified)) {
            listings.insert(folder.into(), Listing::read(folder, modified));
        }
        let fitting = listings[folder].names.get(&name.to_string_lossy().to_lowercase())?;
        fitting.iter().min_by_key(|&entry| (entry != name, entry)).cloned()
    }
}
