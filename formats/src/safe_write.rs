//! Atomic, durable file writes: a temporary file, the draft, is written beside its target, synced, and renamed over it.
//!
//! Whatever stops the writer, a power cut included, the target is the old file or the new one, complete. A file that is
//! replaced keeps its permissions, and a symbolic link leads to the new file. A failure removes the draft. A killed
//! process cannot, so [`remove_abandoned`] does that later.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::{self, ErrorKind, Write},
    path::{Path, PathBuf},
    time::{Duration, Instant},
};
use tempfile::{Builder, TempDir};

/// A draft is named `.TARGET.RANDOM.vizir-draft`.
const DRAFT_SUFFIX: &str = ".vizir-draft";
/// Takes the place of TARGET in the name of a [`Staging`] folder that holds several files.
pub const SEVERAL: &str = "files";
/// The most bytes of the target's name that go into a draft's, which must stay within a file system's 255.
const MAX_NAME: usize = 200;
/// The file in a [`Staging`] folder that its process keeps locked.
const STAGING_LOCK: &str = ".lock";
/// The most symbolic links that are followed, as on Linux.
const MAX_LINKS: usize = 40;
/// Syncs wait for the disk, not for a core, and a file system commits concurrent syncs together.
const SYNC_THREADS: usize = 16;
/// For how long [`rename`] waits for another program to close a file, and how often it tries.
const RENAME_TIMEOUT: Duration = Duration::from_secs(2);
const RENAME_PAUSE: Duration = Duration::from_millis(20);

/// Writes a whole file, and returns once it is on the disk. A pipe or a device is written to directly.
pub fn write(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let Some(target) = resolve(path)? else { return fs::write(path, bytes) };
    let folder = folder_of(&target);
    // tempfile's own files are private to their owner, whereas this one gets the permissions of any new file.
    let create = |path: &Path| File::create_new(path);
    let mut draft =
        Builder::new().prefix(&format!(".{}.", short_name(&target))).suffix(DRAFT_SUFFIX).make_in(folder, create)?;
    // Without locks on this file system, `remove_abandoned` cannot take one either, and leaves the draft alone.
    _ = draft.as_file().try_lock();
    inherit_permissions(draft.path(), &target)?;
    draft.as_file_mut().write_all(bytes)?;
    draft.as_file().sync_all()?;
    // A lock on Windows would keep readers out of the renamed file.
    let mut draft = draft.into_temp_path();
    // On Windows, `fs::rename` can replace a file that a reader has open, and tempfile's `persist` cannot.
    rename(&draft, &target)?;
    draft.disable_cleanup(true);
    sync_folder(folder)
}

/// Writes files, each with its path within `folder`, and replaces none until all are on the disk. They then appear in
/// their order.
pub fn write_together(folder: &Path, files: &[(String, Vec<u8>)]) -> io::Result<()> {
    create_folder(folder)?;
    let staging = Staging::within(folder)?;
    for (name, bytes) in files {
        let staged = staging.path().join(name);
        fs::create_dir_all(folder_of(&staged))?;
        fs::write(staged, bytes)?;
    }
    let names: Vec<String> = files.iter().map(|(name, _)| name.clone()).collect();
    staging.commit_files(&names, folder, &[])
}

/// Makes a folder and those above it, such that they outlast a power cut.
pub fn create_folder(path: &Path) -> io::Result<()> {
    let missing: Vec<&Path> = path.ancestors().take_while(|it| !it.as_os_str().is_empty() && !it.exists()).collect();
    fs::create_dir_all(path)?;
    missing.into_iter().try_for_each(|made| sync_folder(folder_of(made)))
}

/// Opens a file to be locked, and makes it if need be.
pub fn open_lock(path: &Path) -> io::Result<File> {
    // Windows cannot lock a file that is open only for appending, nor truncate one that another process has locked.
    File::options().read(true).write(true).create(true).truncate(false).open(path)
}

/// A hidden folder for files that are written bit by bit or by another program. Dropping it removes all that is in it.
pub struct Staging {
    /// Declared first, so that it is closed before its folder is removed, which Windows needs.
    _lock: File,
    folder: TempDir,
}

impl Staging {
    /// Creates a staging folder on the file system of `target`.
    pub fn beside(target: &Path) -> io::Result<Self> {
        match resolve(target)? {
            Some(target) => Self::new(folder_of(&target), &short_name(&target)),
            None => Self::within(&std::env::temp_dir()),
        }
    }

    /// Creates a staging folder for several files of `folder`.
    pub fn within(folder: &Path) -> io::Result<Self> {
        Self::new(folder, SEVERAL)
    }

    fn new(parent: &Path, target: &str) -> io::Result<Self> {
        remove_abandoned(parent, |name| name == target);
        let folder = Builder::new().prefix(&format!(".{target}.")).suffix(DRAFT_SUFFIX).tempdir_in(parent)?;
        let lock = open_lock(&folder.path().join(STAGING_LOCK))?;
        _ = lock.try_lock();
        Ok(Self { _lock: lock, folder })
    }

    /// Where the files are to be written.
    pub fn path(&self) -> &Path {
        self.folder.path()
    }

    /// Replaces `target` with the staged file `name`.
    pub fn commit_file(self, name: &str, target: &Path) -> io::Result<()> {
        let staged = self.path().join(name);
        sync_file(&staged)?;
        let Some(target) = resolve(target)? else { return install(&staged, target) };
        install(&staged, &target)?;
        sync_folder(folder_of(&target))
    }

    /// Moves the staged files `names` into `folder`, and removes the files `replaced`. The old files are removed only
    /// once the new ones are on the disk, and before the first is moved, so that the folder never holds a mix.
    pub fn commit_files(self, names: &[String], folder: &Path, replaced: &[PathBuf]) -> io::Result<()> {
        let staged: Vec<PathBuf> = names.iter().map(|name| self.path().join(name)).collect();
        sync_files(&staged)?;
        let targets: Vec<PathBuf> = names.iter().map(|name| folder.join(name)).collect();
        let folders: BTreeSet<&Path> = targets.iter().map(|target| folder_of(target)).collect();
        folders.iter().try_for_each(|folder| create_folder(folder))?;
        staged.iter().zip(&targets).try_for_each(|(staged, target)| inherit_permissions(staged, target))?;
        replaced.iter().try_for_each(|path| remove(path))?;
        sync_folder(folder)?;
        staged.iter().zip(&targets).try_for_each(|(staged, target)| install(staged, target))?;
        folders.into_iter().try_for_each(sync_folder)
    }
}

/// Moves a file that has been synced to `target`. The caller syncs the target's folder, once for all that it moves.
pub fn install(staged: &Path, target: &Path) -> io::Result<()> {
    if target.symlink_metadata().is_ok_and(|it| !it.is_file()) {
        // A link may lead to another file system or to a device, where no rename reaches.
        write(target, &fs::read(staged)?)?;
        return fs::remove_file(staged);
    }
    inherit_permissions(staged, target)?;
    rename(staged, target)
}

/// Renames a file or a folder. Windows refuses that while a virus scanner or the indexer has a new file open, so there
/// it is tried again for a while.
pub fn rename(from: &Path, to: &Path) -> io::Result<()> {
    let start = Instant::now();
    loop {
        match fs::rename(from, to) {
            Err(error) if is_held_open(&error) && start.elapsed() < RENAME_TIMEOUT => std::thread::sleep(RENAME_PAUSE),
            outcome => return outcome,
        }
    }
}

fn is_held_open(error: &io::Error) -> bool {
    const ERROR_ACCESS_DENIED: i32 = 5;
    const ERROR_SHARING_VIOLATION: i32 = 32;
    cfg!(windows) && matches!(error.raw_os_error(), Some(ERROR_ACCESS_DENIED | ERROR_SHARING_VIOLATION))
}

/// Returns the first of `PATH.1.bak`, `PATH.2.bak` and so on that does not exist.
pub fn backup_path(path: &Path) -> PathBuf {
    let mut paths = (1u64..).map(|number| path.with_added_extension(format!("{number}.bak")));
    paths.find(|path| path.symlink_metadata().is_err()).unwrap_or_default()
}

/// Removes a file, unless it is gone already.
pub fn remove(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|error| if error.kind() == ErrorKind::NotFound { Ok(()) } else { Err(error) })
}

/// Removes the drafts and staging folders that killed processes left in `folder`, for the targets whose names `is_target`
/// accepts. They only waste space, so one that cannot be removed is no error.
pub fn remove_abandoned(folder: &Path, is_target: impl Fn(&str) -> bool) {
    let is_unlocked = |path: &Path| File::open(path).is_ok_and(|file| file.try_lock_shared().is_ok());
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let path = entry.path();
        if !entry.file_name().to_str().and_then(target_of_draft).is_some_and(&is_target) {
            continue;
        }
        if is_unlocked(&path.join(STAGING_LOCK)) {
            _ = fs::remove_dir_all(&path);
        } else if path.is_file() && is_unlocked(&path) {
            _ = fs::remove_file(&path);
        }
    }
}

/// Like [`remove_abandoned`], for one target.
pub fn remove_abandoned_of(path: &Path) {
    if let Ok(Some(target)) = resolve(path) {
        let own = short_name(&target);
        remove_abandoned(folder_of(&target), |name| name == own);
    }
}

/// Returns once the contents of all the files are on the disk.
pub fn sync_files(paths: &[PathBuf]) -> io::Result<()> {
    std::thread::scope(|scope| {
        let batches = paths.chunks(paths.len().div_ceil(SYNC_THREADS).max(1));
        let threads: Vec<_> =
            batches.map(|batch| scope.spawn(|| batch.iter().try_for_each(|it| sync_file(it)))).collect();
        threads.into_iter().try_for_each(|it| it.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

fn sync_file(path: &Path) -> io::Result<()> {
    // Windows syncs only a file that is open for writing.
    File::options().write(true).open(path)?.sync_all()
}

/// Syncs a folder's entries to the disk, where the system allows that.
pub fn sync_folder(folder: &Path) -> io::Result<()> {
    // Windows does not open a folder as a file; NTFS journals its names.
    if cfg!(windows) {
        return Ok(());
    }
    match File::open(folder).and_then(|folder| folder.sync_all()) {
        // A folder may be writable and not readable, and some network file systems do not sync one.
        Err(error)
            if matches!(
                error.kind(),
                ErrorKind::PermissionDenied | ErrorKind::InvalidInput | ErrorKind::Unsupported
            ) =>
        {
            Ok(())
        }
        outcome => outcome,
    }
}

/// The folder that holds `path`, which is `.` for a bare name.
pub fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Returns the file that a write to `path` reaches, whether or not it exists yet. `None` for a pipe, a device or a
/// folder.
fn resolve(path: &Path) -> io::Result<Option<PathBuf>> {
    if path.metadata().is_ok_and(|it| !it.is_file()) {
        return Ok(None);
    }
    // `canonicalize` would refuse a link to a file that is still to be made.
    let mut target = path.to_owned();
    for _ in 0..MAX_LINKS {
        if !target.is_symlink() {
            return Ok(Some(target));
        }
        target = folder_of(&target).join(target.read_link()?);
    }
    Err(io::Error::other("its symbolic links lead in a circle"))
}

fn inherit_permissions(new: &Path, replaced: &Path) -> io::Result<()> {
    match replaced.metadata() {
        // A file system without permissions, such as FAT, gives all files the same, and may refuse to set any.
        Ok(it) if it.is_file() && it.permissions() != new.metadata()?.permissions() => {
            fs::set_permissions(new, it.permissions())
        }
        _ => Ok(()),
    }
}

fn short_name(target: &Path) -> String {
    let name = target.file_name().unwrap_or_default().to_string_lossy();
    name[..name.floor_char_boundary(MAX_NAME)].to_owned()
}

fn target_of_draft(name: &str) -> Option<&str> {
    let (target, _random) = name.strip_prefix('.')?.strip_suffix(DRAFT_SUFFIX)?.rsplit_once('.')?;
    Some(target)
}
