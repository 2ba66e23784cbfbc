//! Resource names, and where they lead: content folders, the scene's own files, then the built-ins.

use include_dir::{Dir, include_dir};
use rustc_hash::FxHashMap;
use std::{
    borrow::Cow,
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, Weak},
};
use vizir_formats::{Result, SourceLocation, listing};

/// Starts a name that no folder can shadow.
pub const BUILTIN: &str = "builtin:";

static SHADERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/shaders");
static ASSETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets");

/// The bytes of a built-in resource, named with or without its prefix.
pub fn builtin(name: &str) -> Option<&'static [u8]> {
    let name = name.strip_prefix(BUILTIN).unwrap_or(name);
    let file = name.strip_prefix("shaders/").map_or_else(|| ASSETS.get_file(name), |name| SHADERS.get_file(name));
    file.map(include_dir::File::contents)
}

/// The names of all built-in resources.
pub fn builtin_names() -> Vec<String> {
    fn list(folder: &Dir, prefix: &str) -> Vec<String> {
        let own = folder.files().map(|file| format!("{BUILTIN}{prefix}{}", file.path().display()));
        own.chain(folder.dirs().flat_map(|folder| list(folder, prefix))).collect()
    }
    [list(&ASSETS, ""), list(&SHADERS, "shaders/")].concat()
}

/// The output of an import, by resource name.
pub type Files = FxHashMap<String, Vec<u8>>;

#[derive(Clone)]
pub enum Layer {
    Folder(PathBuf),
    /// The output of an import that was not saved.
    Memory(Arc<Files>),
}

/// A file that was read, and the name by which messages call it.
pub struct Resource<'a> {
    pub place: SourceLocation,
    pub bytes: Cow<'a, [u8]>,
}

#[derive(Clone, Default)]
pub struct Content {
    layers: Vec<Layer>,
    /// Every file on disk that was read, for those who watch for changes.
    files: Arc<Mutex<BTreeSet<PathBuf>>>,
    /// Imports made while running, each as a folder of its Collada file's name, for as long as a node holds it.
    mounts: Arc<Mutex<FxHashMap<String, Weak<Files>>>>,
}

impl Content {
    /// Earlier layers hide later ones.
    pub fn new(layers: Vec<Layer>) -> Self {
        Self { layers, ..Self::default() }
    }

    /// Other layers, whose files are listed together with its own by [`Content::files`].
    pub fn with_layers(&self, layers: Vec<Layer>) -> Self {
        Self { layers, files: self.files.clone(), ..Self::default() }
    }

    /// Lists files that were read for it, as an import's are.
    pub fn note_files(&self, paths: impl IntoIterator<Item = PathBuf>) {
        if let Ok(mut files) = self.files.lock() {
            files.extend(paths);
        }
    }

    /// The folders on disk, in the order in which they are searched.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.layers.iter().filter_map(|layer| match layer {
            Layer::Folder(folder) if folder.as_os_str().is_empty() => Some(Path::new(".")),
            Layer::Folder(folder) => Some(folder.as_path()),
            Layer::Memory(_) => None,
        })
    }

    /// The import that stands as the folder `name`. If there is none, `import` makes it.
    pub fn mount(&self, name: &str, import: impl FnOnce() -> Result<Files>) -> Result<Arc<Files>> {
        let known = self.mounts.lock().ok().and_then(|mounts| mounts.get(name)?.upgrade());
        let files = known.map_or_else(|| import().map(Arc::new), Ok)?;
        if let Ok(mut mounts) = self.mounts.lock() {
            mounts.retain(|_, files| files.strong_count() > 0);
            mounts.insert(name.into(), Arc::downgrade(&files));
        }
        Ok(files)
    }

    fn mounted<T>(&self, name: &str, with: impl FnOnce(&Vec<u8>) -> T) -> Option<T> {
        let holds = |(folder, files): (&String, &Weak<Files>)| {
            files.upgrade().zip(name.strip_prefix(folder.as_str())?.strip_prefix('/'))
        };
        let (files, inner) = self.mounts.lock().ok()?.iter().find_map(holds)?;
        files.get(inner).map(with)
    }

    /// Whether a layer holds the resource. Built-ins do not count.
    pub fn has(&self, name: &str) -> bool {
        self.mounted(name, |_| ()).is_some()
            || self.layers.iter().any(|layer| match layer {
                Layer::Folder(folder) => folder.join(name).is_file(),
                Layer::Memory(files) => files.contains_key(name),
            })
    }

    /// What the resource `mentioner` means by `name`. Names count from the content root, as in Horde3D. But an
    /// imported folder is a root of its own and may be put anywhere, so the folders that hold `mentioner` come first.
    pub fn locate(&self, name: &str, mentioner: &str) -> String {
        let name = name.replace('\\', "/");
        let folders = mentioner.rmatch_indices('/').map(|(end, _)| &mentioner[..=end]);
        folders.map(|folder| format!("{folder}{name}")).find(|nested| self.has(nested)).unwrap_or(name)
    }

    /// `referenced_at` is the line that names the resource, and gets the blame if there is none.
    pub fn read(&self, name: &str, referenced_at: &SourceLocation) -> Result<Resource<'_>> {
        if let Some(bytes) = self.mounted(name, Vec::clone) {
            return Ok(Resource { place: SourceLocation::file(name), bytes: bytes.into() });
        }
        for layer in self.layers.iter().filter(|_| !name.starts_with(BUILTIN)) {
            match layer {
                Layer::Memory(files) if files.contains_key(name) => {
                    return Ok(Resource { place: SourceLocation::file(name), bytes: files[name].as_slice().into() });
                }
                Layer::Folder(folder) if folder.join(name).is_file() => {
                    let path = folder.join(name);
                    let place = SourceLocation::path(&path);
                    let bytes =
                        std::fs::read(&path).map_err(|error| place.error(format!("cannot read it: {error}")))?;
                    self.note_files([path]);
                    return Ok(Resource { place, bytes: bytes.into() });
                }
                _ => {}
            }
        }
        let bytes = builtin(name).ok_or_else(|| {
            let folders = self.folders().map(Path::display);
            referenced_at
                .error(format!("\"{name}\" is not built in, and not in the content folders: {}", listing(folders)))
        })?;
        let place = SourceLocation::file(&format!("{BUILTIN}{}", name.trim_start_matches(BUILTIN)));
        Ok(Resource { place, bytes: bytes.into() })
    }

    /// The files on disk that have been read so far.
    pub fn files(&self) -> Vec<PathBuf> {
        self.files.lock().map_or(Vec::new(), |files| files.iter().cloned().collect())
    }
}
