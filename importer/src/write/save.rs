//! Saves an import into a folder without losing anything that was there.
//!
//! Files are first written to a staging folder, and synced. One rename then makes that the *pending* folder, and from
//! that moment the import counts as done: the engine reads pending files in place of those beside them, and the next
//! import finishes moving them. So a kill or a power cut at any point leaves the old output or the new one, whole.
//! Files that are no longer needed stay in the manifest until they are gone, so a kill cannot orphan them.

use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::{
    fs,
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};
use vizir_formats::{
    Result, SourceLocation, WarningKind, Warnings,
    document::{Document, Documents},
    manifest::{self, Manifest},
    material::Material,
    paths, safe_write,
};
use xxhash_rust::xxh3::xxh3_64;

/// What became of files that the user had changed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Saved {
    /// Materials and textures that were left as they are.
    pub kept: Vec<PathBuf>,
    /// Copies of other files, which were then replaced.
    pub backups: Vec<PathBuf>,
    /// What was wrong with the earlier output.
    pub warnings: Warnings,
}

/// Runs a call on the file system. Its error says that `action` cannot be done to `path`.
fn attempt<T>(action: &str, path: &Path, call: impl FnOnce(&Path) -> io::Result<T>) -> Result<T> {
    call(path).map_err(|error| SourceLocation::path(path).io_error(action, &error))
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    attempt("read it", path, |path| match fs::read(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    })
}

fn make_parent(path: &Path) -> Result<()> {
    attempt("make the folder", path.parent().unwrap_or(path), |folder| fs::create_dir_all(folder))
}

/// Writes the documents of the import `stem` into `folder`, which is made if need be.
pub fn save(documents: &Documents, stem: &str, folder: &Path) -> Result<Saved> {
    attempt("make the folder", folder, safe_write::create_folder)?;
    let lock = attempt("write in this folder", folder, |folder| safe_write::open_lock(&folder.join(".vizir-lock")))?;
    attempt("lock the folder", folder, |_| lock.lock())?;
    let mut transaction = Transaction::new(folder, stem)?;
    transaction.commit(|transaction| transaction.stage(documents))?;
    transaction.remove_stale_files()?;
    Ok(transaction.saved)
}

/// What staging did with one document.
#[derive(Default)]
struct StagedDocument {
    /// The hash for the manifest.
    hash: u64,
    /// The files that were written to the staging folder.
    files: Vec<PathBuf>,
    /// If the user's edited file is kept instead, the textures that it names.
    kept: Option<Vec<String>>,
    /// Where the user's edited file will be, if it is replaced.
    backup: Option<PathBuf>,
}

/// One import's changes to a folder.
struct Transaction<'a> {
    folder: &'a Path,
    staging: PathBuf,
    /// The files in `staging` that are not yet synced.
    staged: Vec<PathBuf>,
    /// The manifest's name.
    manifest: String,
    earlier: Manifest,
    next: Manifest,
    /// Unedited files of the earlier import that are no longer needed.
    stale: Vec<String>,
    saved: Saved,
}

impl<'a> Transaction<'a> {
    /// Finishes any import that was interrupted, and reads what that wrote.
    fn new(folder: &'a Path, stem: &str) -> Result<Self> {
        install_pending(&folder.join(manifest::PENDING), folder)?;
        let manifest = Manifest::name(stem);
        let mut saved = Saved::default();
        let path = folder.join(&manifest);
        let parse = |bytes: Vec<u8>| Manifest::read(&SourceLocation::path(&path), &bytes, &mut Warnings::default());
        let earlier = read(&path)?.map(parse).transpose().unwrap_or_else(|error| {
            let cause = format!("{error}; it is written anew, and every file that differs counts as edited");
            saved.warnings.add(WarningKind::Manifest, &SourceLocation::default(), cause);
            None
        });
        Ok(Self {
            folder,
            staging: folder.join(".vizir-staging"),
            staged: Vec::new(),
            manifest,
            earlier: earlier.unwrap_or_default(),
            next: Manifest::default(),
            stale: Vec::new(),
            saved,
        })
    }

    /// Puts what `stage` writes, and the manifest, into force atomically.
    fn commit(&mut self, stage: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        if self.staging.exists() {
            attempt("remove the folder", &self.staging, |staging| fs::remove_dir_all(staging))?;
        }
        let staged = stage(self).and_then(|()| {
            self.staged.push(self.write(&self.manifest, &self.next.write())?);
            self.sync()
        });
        if let Err(error) = staged {
            // The first error is the one to report, and the next import clears what may be left.
            _ = fs::remove_dir_all(&self.staging);
            return Err(error);
        }
        let pending = self.folder.join(manifest::PENDING);
        attempt("rename the folder", &self.staging, |staging| safe_write::rename(staging, &pending))?;
        attempt("sync the folder", self.folder, safe_write::sync_folder)?;
        install_pending(&pending, self.folder)
    }

    /// Removes the stale files, and then their entries.
    fn remove_stale_files(&mut self) -> Result<()> {
        for name in &self.stale {
            attempt("remove it", &self.folder.join(name), |path| fs::remove_file(path))?;
            self.next.files.remove(name);
        }
        if self.stale.is_empty() { Ok(()) } else { self.commit(|_| Ok(())) }
    }

    /// Writes what must change to the staging folder, and notes the files that are no longer needed.
    fn stage(&mut self, documents: &Documents) -> Result<()> {
        self.follow_changes_of_case(documents);
        // One task for each document, so that the large ones are serialised and written side by side.
        let stage = |name: &&String| self.stage_document(name, &documents[*name]);
        let staged: Vec<_> = Vec::from_iter(documents.keys()).par_iter().with_max_len(1).map(stage).collect();
        let mut still_used = FxHashSet::default();
        for (name, staged) in documents.keys().zip(staged) {
            let StagedDocument { hash, files, kept, backup } = staged?;
            self.earlier.files.remove(name);
            self.next.files.insert(name.clone(), hash);
            self.staged.extend(files);
            self.saved.backups.extend(backup);
            if let Some(textures) = kept {
                still_used.extend(textures);
                self.saved.kept.push(self.folder.join(name));
            }
        }

        for (name, recorded) in std::mem::take(&mut self.earlier.files) {
            match read(&self.folder.join(&name))? {
                Some(edited) if xxh3_64(&edited) != recorded => {
                    still_used.extend(texture_names(&edited));
                    self.saved.kept.push(self.folder.join(&name));
                }
                Some(_) => self.stale.push(name.clone()),
                None => continue,
            }
            self.next.files.insert(name, recorded);
        }
        self.stale.retain(|name| !still_used.contains(name));
        Ok(())
    }

    /// Gives earlier files the names that they now have in another case. Where the file system ignores case, the old name
    /// would else count as stale, and removing it would remove the new file.
    fn follow_changes_of_case(&mut self, documents: &Documents) {
        let new_names = documents.keys().filter(|name| !self.earlier.files.contains_key(*name));
        let new_names: FxHashMap<String, &String> = new_names.map(|name| (name.to_lowercase(), name)).collect();
        let listings = paths::Listings::default();
        let on_disk =
            |name: &str| self.folder.join(name).exists().then(|| listings.respell(self.folder, Path::new(name)));
        let present_name = |old: String| match new_names.get(&old.to_lowercase()) {
            Some(&new) if on_disk(new).is_some_and(|file| Some(file) == on_disk(&old)) => new.clone(),
            _ => old,
        };
        let files = std::mem::take(&mut self.earlier.files);
        self.earlier.files = files.into_iter().map(|(name, hash)| (present_name(name), hash)).collect();
    }

    fn stage_document(&self, name: &str, document: &Document) -> Result<StagedDocument> {
        let bytes = &*document.write();
        let path = self.folder.join(name);
        let recorded = self.earlier.files.get(name).copied();
        let mut staged = StagedDocument { hash: xxh3_64(bytes), ..StagedDocument::default() };
        match read(&path)? {
            Some(present) if present == *bytes => return Ok(staged),
            Some(edited) if Some(xxh3_64(&edited)) != recorded => {
                if name.starts_with("materials/") || name.starts_with("textures/") {
                    staged.hash = recorded.unwrap_or(staged.hash);
                    staged.kept = Some(texture_names(&edited).collect());
                    return Ok(staged);
                }
                let backup = safe_write::backup_path(&path);
                let backup_name = Path::new(name).with_file_name(backup.file_name().unwrap_or_default());
                staged.files.push(self.write(&backup_name.to_string_lossy(), &edited)?);
                staged.backup = Some(backup);
            }
            _ => {}
        }
        staged.files.push(self.write(name, bytes)?);
        Ok(staged)
    }

    /// Writes a file to the staging folder, and returns its path there.
    fn write(&self, name: &str, bytes: &[u8]) -> Result<PathBuf> {
        // The final folder is made now, while a failure still leaves the earlier output in force.
        make_parent(&self.folder.join(name))?;
        let path = self.staging.join(name);
        make_parent(&path)?;
        attempt("write it", &path, |path| fs::write(path, bytes))?;
        Ok(path)
    }

    /// Waits until the staged files and their names are on the disk.
    fn sync(&mut self) -> Result<()> {
        let files = std::mem::take(&mut self.staged);
        attempt("write in this folder", self.folder, |_| safe_write::sync_files(&files))?;
        let above = files.iter().flat_map(|file| file.ancestors().skip(1));
        let folders: FxHashSet<&Path> = above.filter(|folder| folder.starts_with(&self.staging)).collect();
        folders.into_iter().try_for_each(|folder| attempt("sync the folder", folder, safe_write::sync_folder))
    }
}

/// Returns the textures that a file names, if it is a material.
fn texture_names(bytes: &[u8]) -> impl Iterator<Item = String> + use<> {
    let material = Material::read(&SourceLocation::default(), bytes, &mut Warnings::default());
    material.into_iter().flat_map(|material| material.samplers).map(|sampler| sampler.map)
}

/// Moves everything from `pending`, if it is there, to the same place in `folder`.
fn install_pending(pending: &Path, folder: &Path) -> Result<()> {
    if !pending.is_dir() {
        return Ok(());
    }
    attempt("make the folder", folder, |folder| fs::create_dir_all(folder))?;
    for entry in attempt("list the folder", pending, |pending| fs::read_dir(pending)?.collect::<io::Result<Vec<_>>>())?
    {
        let from = entry.path();
        let to = folder.join(entry.file_name());
        if from.is_dir() {
            install_pending(&from, &to)?
        } else {
            attempt("replace it", &to, |to| safe_write::install(&from, to))?
        }
    }
    attempt("sync the folder", folder, safe_write::sync_folder)?;
    attempt("remove the folder", pending, |pending| fs::remove_dir(pending))
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No call from outside can stop between the two steps, as a kill does.
    #[test]
    fn stale_files_that_a_kill_left_go_with_the_next_import() {
        let folder = tempfile::tempdir().unwrap();
        let save = |name: &str, killed: bool| {
            let mut transaction = Transaction::new(folder.path(), "x").unwrap();
            transaction
                .commit(|transaction| transaction.stage(&[(name.into(), Document::Bytes(vec![1].into()))].into()))
                .unwrap();
            if !killed {
                transaction.remove_stale_files().unwrap();
            }
            let manifest = fs::read_to_string(folder.path().join("x.import.xml")).unwrap();
            (folder.path().join("old.geo").exists(), manifest.contains("old.geo"))
        };
        save("old.geo", false);
        assert_eq!(save("new.geo", true), (true, true));
        assert_eq!(save("new.geo", false), (false, false));
    }
}
