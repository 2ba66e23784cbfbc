//! Puts an import into a folder without losing anything that was there.
//!
//! Files are first written to a staging folder. One rename then makes that the *pending* folder, and from that moment
//! the import counts as done: the engine reads pending files in place of those beside them, and the next import
//! finishes moving them. So a process killed at any point leaves the old output or the new one, whole.

use crate::{bundle::Bundle, convert::Import};
use rustc_hash::FxHashSet;
use std::{
    fs::{self, File},
    io::{self, ErrorKind},
    path::{Path, PathBuf},
};
use vizir_formats::{
    Place, Result, Warnings,
    manifest::{self, Manifest},
    material::Material,
};
use xxhash_rust::xxh3::xxh3_64;

/// What became of files that the user had changed.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Saved {
    /// Materials and textures that were left as they are.
    pub kept: Vec<PathBuf>,
    /// Copies of other files, which were then replaced.
    pub backups: Vec<PathBuf>,
}

/// Attaches the path and the deed to an error from the file system.
fn attempt<T>(deed: &str, path: &Path, action: impl FnOnce(&Path) -> io::Result<T>) -> Result<T> {
    action(path).map_err(|error| Place::path(path).error(format!("cannot {deed}: {error}")))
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

impl Import {
    /// Writes the output into `folder`, which is made if need be.
    pub fn save(&self, folder: &Path) -> Result<Saved> {
        attempt("make the folder", folder, |folder| fs::create_dir_all(folder))?;
        let lock = attempt("write in this folder", folder, |folder| File::create(folder.join(".vizir-lock")))?;
        attempt("lock the folder", folder, |_| lock.lock())?;
        let (staging, pending) = (folder.join(".vizir-staging"), folder.join(manifest::PENDING));
        finish(&pending, folder)?;

        let name = Manifest::name(&self.stem);
        let path = folder.join(&name);
        let read_manifest = |bytes: Vec<u8>| Manifest::read(&Place::path(&path), &bytes, &mut Warnings::default());
        let earlier = read(&path)?.map(read_manifest).transpose()?.unwrap_or_default();
        let mut plan = Plan { folder, staging: &staging, earlier, next: Manifest::default(), saved: Saved::default() };
        let staged = plan.stage(&self.files, &name);
        if staged.is_err() {
            // The first error is the one to report, and the next import clears what may be left.
            _ = fs::remove_dir_all(&staging);
        }
        let stale = staged?;
        attempt("rename the folder", &staging, |staging| fs::rename(staging, &pending))?;
        finish(&pending, folder)?;
        stale.iter().try_for_each(|path| attempt("remove it", path, |path| fs::remove_file(path)))?;
        Ok(plan.saved)
    }
}

struct Plan<'a> {
    folder: &'a Path,
    staging: &'a Path,
    earlier: Manifest,
    next: Manifest,
    saved: Saved,
}

impl Plan<'_> {
    /// Writes what must change to the staging folder, and gives the files that are no longer needed.
    fn stage(&mut self, files: &Bundle, manifest: &str) -> Result<Vec<PathBuf>> {
        if self.staging.exists() {
            attempt("remove the folder", self.staging, |staging| fs::remove_dir_all(staging))?;
        }
        let mut still_used = FxHashSet::default();
        for (name, bytes) in &files.0 {
            let (path, hash, recorded) = (self.folder.join(name), xxh3_64(bytes), self.earlier.files.remove(name));
            self.next.files.insert(name.clone(), hash);
            match read(&path)? {
                Some(present) if present == *bytes => continue,
                Some(edited) if Some(xxh3_64(&edited)) != recorded => {
                    if name.starts_with("materials/") || name.starts_with("textures/") {
                        still_used.extend(maps(&edited));
                        self.next.files.insert(name.clone(), recorded.unwrap_or(hash));
                        self.saved.kept.push(path);
                        continue;
                    }
                    let mut names = (1..).map(|number| format!("{name}.{number}.bak"));
                    let backup = names.find(|name| !self.folder.join(name).exists()).unwrap_or_default();
                    self.write(&backup, &edited)?;
                    self.saved.backups.push(self.folder.join(backup));
                }
                _ => {}
            }
            self.write(name, bytes)?;
        }

        let mut stale = Vec::new();
        for (name, recorded) in std::mem::take(&mut self.earlier.files) {
            match read(&self.folder.join(&name))? {
                Some(edited) if xxh3_64(&edited) != recorded => {
                    still_used.extend(maps(&edited));
                    self.saved.kept.push(self.folder.join(&name));
                    self.next.files.insert(name, recorded);
                }
                Some(_) => stale.push((name, recorded)),
                None => {}
            }
        }
        self.next.files.extend(stale.extract_if(.., |(name, _)| still_used.contains(name)));
        self.write(manifest, &self.next.write())?;
        Ok(stale.into_iter().map(|(name, _)| self.folder.join(name)).collect())
    }

    fn write(&self, name: &str, bytes: &[u8]) -> Result<()> {
        // The final folder is made now, while a failure still leaves the earlier output in force.
        make_parent(&self.folder.join(name))?;
        let path = self.staging.join(name);
        make_parent(&path)?;
        attempt("write it", &path, |path| fs::write(path, bytes))
    }
}

/// The textures that a file names, if it is a material.
fn maps(bytes: &[u8]) -> impl Iterator<Item = String> + use<> {
    let material = Material::read(&Place::default(), bytes, &mut Warnings::default());
    material.into_iter().flat_map(|material| material.samplers).map(|sampler| sampler.map)
}

/// Moves everything from `pending`, if it is there, to the same place in `folder`.
fn finish(pending: &Path, folder: &Path) -> Result<()> {
    if !pending.is_dir() {
        return Ok(());
    }
    attempt("make the folder", folder, |folder| fs::create_dir_all(folder))?;
    for entry in attempt("list the folder", pending, |it| fs::read_dir(it)?.collect::<io::Result<Vec<_>>>())? {
        let (from, to) = (entry.path(), folder.join(entry.file_name()));
        if from.is_dir() { finish(&from, &to)? } else { attempt("replace it", &to, |to| fs::rename(&from, to))? }
    }
    attempt("remove the folder", pending, |pending| fs::remove_dir(pending))
}
