//! Resource names, and where they lead: content folders, the scene's own files, then the built-ins.

use super::strands;
use include_dir::{Dir, include_dir};
use rustc_hash::FxHashMap;
use std::{
    collections::BTreeSet,
    fs::File,
    io::BufReader,
    path::{Path, PathBuf},
    sync::{Arc, Mutex, Weak},
};
use vizir_formats::{
    ErrorKind, Result, SourceLocation, Warnings,
    animation::Clip,
    document::{Document, Documents},
    geometry::Geometry,
    listing,
    material::Material,
    paths::Listings,
    scene::SceneFile,
    texture::Texture,
    track::Tracks,
};

/// Starts a name that no folder can shadow.
pub const BUILTIN: &str = "builtin:";

static SHADERS: Dir = include_dir!("$CARGO_MANIFEST_DIR/shaders");
static ASSETS: Dir = include_dir!("$CARGO_MANIFEST_DIR/assets");

/// Returns the bytes of a built-in resource, named with or without its prefix.
pub fn builtin(name: &str) -> Option<&'static [u8]> {
    let name = name.strip_prefix(BUILTIN).unwrap_or(name);
    if name == strands::NAME {
        return Some(&strands::PNG);
    }
    let file = name.strip_prefix("shaders/").map_or_else(|| ASSETS.get_file(name), |name| SHADERS.get_file(name));
    file.map(include_dir::File::contents)
}

/// Returns the names of all built-in resources that are text.
pub fn builtin_names() -> Vec<String> {
    fn list(folder: &Dir, prefix: &str) -> Vec<String> {
        let own = folder.files().map(|file| format!("{BUILTIN}{prefix}{}", file.path().display()));
        own.chain(folder.dirs().flat_map(|folder| list(folder, prefix))).collect()
    }
    [list(&ASSETS, ""), list(&SHADERS, "shaders/")].concat()
}

/// One place in which resources are looked for.
#[derive(Clone)]
pub enum Layer {
    Folder(PathBuf),
    /// The output of an import that was not saved.
    Memory(Arc<Documents>),
}

/// A resource's bytes, and the name by which messages call it.
pub struct Resource {
    pub place: SourceLocation,
    pub bytes: Arc<Vec<u8>>,
}

/// Where a resource was found.
pub enum Location {
    Memory(Document),
    File(PathBuf),
}

/// Serves resources by name. The typed getters parse a file, and share a document that is in memory.
#[derive(Clone, Default)]
pub struct Content {
    layers: Vec<Layer>,
    /// Every file on disk that was read, for hot reloading.
    files: Arc<Mutex<BTreeSet<PathBuf>>>,
    /// Imports made while running, each as a folder of its model file's name, for as long as a node holds it.
    mounts: Arc<Mutex<FxHashMap<String, Weak<Documents>>>>,
    listings: Arc<Listings>,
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

    /// Adds a layer that hides the others.
    pub fn add_layer(&mut self, layer: Layer) {
        self.layers.insert(0, layer);
    }

    /// Returns the files on disk that have been read so far.
    pub fn files(&self) -> Vec<PathBuf> {
        self.files.lock().map_or(Vec::new(), |files| files.iter().cloned().collect())
    }

    /// Adds to [`Content::files`] those that were read on its behalf, as an import's are.
    pub fn note_files(&self, paths: impl IntoIterator<Item = PathBuf>) {
        if let Ok(mut files) = self.files.lock() {
            files.extend(paths);
        }
    }

    /// Returns the folders on disk, in the order in which they are searched.
    pub fn folders(&self) -> impl Iterator<Item = &Path> {
        self.layers.iter().filter_map(|layer| match layer {
            Layer::Folder(folder) if folder.as_os_str().is_empty() => Some(Path::new(".")),
            Layer::Folder(folder) => Some(folder.as_path()),
            Layer::Memory(_) => None,
        })
    }

    /// Returns the resource name of a file in one of the folders.
    pub fn name_of(&self, path: &Path) -> String {
        let relative = self.folders().find_map(|folder| path.strip_prefix(folder).ok()).unwrap_or(path);
        relative.to_string_lossy().replace('\\', "/")
    }

    /// Returns the import that is mounted as the folder `name`. If there is none, `import` makes it.
    pub fn mount(&self, name: &str, import: impl FnOnce() -> Result<Documents>) -> Result<Arc<Documents>> {
        let mounted = self.mounts.lock().ok().and_then(|mounts| mounts.get(name)?.upgrade());
        let documents = mounted.map_or_else(|| import().map(Arc::new), Ok)?;
        if let Ok(mut mounts) = self.mounts.lock() {
            // Sweeping only before the table grows costs each mount a constant time.
            if mounts.len() == mounts.capacity() {
                mounts.retain(|_, documents| documents.strong_count() > 0);
                let kept = mounts.len();
                mounts.reserve(kept);
            }
            mounts.insert(name.into(), Arc::downgrade(&documents));
        }
        Ok(documents)
    }

    /// Returns whether a mount or a layer holds the resource. Built-ins do not count.
    pub fn has(&self, name: &str) -> bool {
        self.find(name).is_some()
    }

    /// Returns what the resource `referrer` means by `name`. Names count from the content root, as in Horde3D. But an
    /// imported folder is a root of its own and may be put anywhere, so the folders that hold `referrer` come first.
    /// The result is spelt as on the disk, so that one file is one resource.
    pub fn locate(&self, name: &str, referrer: &str) -> String {
        let name = name.replace('\\', "/");
        let folders = referrer.rmatch_indices('/').map(|(end, _)| &referrer[..=end]);
        let mut candidates = folders.chain([""]).map(|folder| format!("{folder}{name}"));
        candidates.find_map(|candidate| self.spelling(&candidate)).unwrap_or(name)
    }

    /// Returns a resource's name in the case that its file has, if there is such a resource.
    fn spelling(&self, name: &str) -> Option<String> {
        let in_layer = |layer: &Layer| match layer {
            Layer::Memory(documents) => documents.contains_key(name).then(|| name.into()),
            Layer::Folder(folder) => {
                Some(self.spelling_in(folder, name)).filter(|spelling| folder.join(spelling).is_file())
            }
        };
        if name.starts_with(BUILTIN) {
            return None;
        }
        self.find_mounted(name).map(|_| name.into()).or_else(|| self.layers.iter().find_map(in_layer))
    }

    /// Returns a name with `/` for `\`, and in the case that it has in `folder`, as far as it exists there.
    pub fn spelling_in(&self, folder: &Path, name: &str) -> String {
        let name = name.replace('\\', "/");
        // Other systems find a file by a name in any case.
        if cfg!(target_os = "linux") && folder.join(&name).exists() {
            return name;
        }
        let on_disk = self.listings.respell(folder, Path::new(&name)).to_string_lossy().replace('\\', "/");
        if on_disk.to_lowercase() == name.to_lowercase() || !folder.join(&name).exists() { on_disk } else { name }
    }

    pub fn scene(&self, name: &str, referenced_at: &SourceLocation, warnings: &mut Warnings) -> Result<Arc<SceneFile>> {
        match self.find(name) {
            Some(Location::Memory(Document::Scene(scene))) => Ok(scene),
            found => self.fetch(name, found, referenced_at)?.parse(|file, xml| SceneFile::read(file, xml, warnings)),
        }
    }

    pub fn tracks(&self, name: &str, referenced_at: &SourceLocation, warnings: &mut Warnings) -> Result<Arc<Tracks>> {
        match self.find(name) {
            Some(Location::Memory(Document::Tracks(tracks))) => Ok(tracks),
            found => self.fetch(name, found, referenced_at)?.parse(|file, xml| Tracks::read(file, xml, warnings)),
        }
    }

    pub fn material(
        &self,
        name: &str,
        referenced_at: &SourceLocation,
        warnings: &mut Warnings,
    ) -> Result<Arc<Material>> {
        match self.find(name) {
            Some(Location::Memory(Document::Material(material))) => Ok(material),
            found => self.fetch(name, found, referenced_at)?.parse(|file, xml| Material::read(file, xml, warnings)),
        }
    }

    pub fn geometry(&self, name: &str, referenced_at: &SourceLocation) -> Result<Arc<Geometry>> {
        match self.find(name) {
            Some(Location::Memory(Document::Geometry(geometry))) => Ok(geometry),
            found => self.fetch(name, found, referenced_at)?.parse(Geometry::read),
        }
    }

    pub fn clip(&self, name: &str, referenced_at: &SourceLocation) -> Result<Arc<Clip>> {
        match self.find(name) {
            Some(Location::Memory(Document::Clip(clip))) => Ok(clip),
            found => self.fetch(name, found, referenced_at)?.parse(Clip::read),
        }
    }

    /// Decodes an image. A file on disk is streamed, so that it is never in memory beside its texels.
    pub fn image(&self, name: &str, referenced_at: &SourceLocation) -> Result<Texture> {
        match self.find(name) {
            Some(Location::File(path)) => {
                let place = SourceLocation::path(&path);
                let file = File::open(&path).map_err(|error| place.io_error("read it", &error))?;
                self.note_files([path]);
                Texture::read_from(name, &mut BufReader::new(file)).map_err(|fault| place.error(fault))
            }
            found => {
                let Resource { place, bytes } = self.fetch(name, found, referenced_at)?;
                Texture::read(name, &bytes).map_err(|fault| place.error(fault))
            }
        }
    }

    /// Returns the bytes of a resource that has no typed getter. Here and in those, `referenced_at` is the line that
    /// names the resource, which the error blames if there is none.
    pub fn read(&self, name: &str, referenced_at: &SourceLocation) -> Result<Resource> {
        self.fetch(name, self.find(name), referenced_at)
    }

    /// Searches the mounts, and then the layers.
    pub fn find(&self, name: &str) -> Option<Location> {
        if name.starts_with(BUILTIN) {
            return None;
        }
        let in_layer = |layer: &Layer| match layer {
            Layer::Memory(documents) => documents.get(name).cloned().map(Location::Memory),
            Layer::Folder(folder) => {
                Some(folder.join(self.spelling_in(folder, name))).filter(|path| path.is_file()).map(Location::File)
            }
        };
        match self.find_mounted(name).map(Location::Memory).or_else(|| self.layers.iter().find_map(in_layer))? {
            Location::Memory(Document::Link(path)) => Some(Location::File(path)),
            found => Some(found),
        }
    }

    fn find_mounted(&self, name: &str) -> Option<Document> {
        let mounts = self.mounts.lock().ok()?;
        name.match_indices('/').find_map(|(end, _)| mounts.get(&name[..end])?.upgrade()?.get(&name[end + 1..]).cloned())
    }

    /// Returns the bytes of what [`Content::find`] found, else of the built-in resource. A document that is asked for
    /// as another type is written out, so that its reader reports what it would of the file.
    fn fetch(&self, name: &str, found: Option<Location>, referenced_at: &SourceLocation) -> Result<Resource> {
        match found {
            Some(Location::Memory(document)) => {
                Ok(Resource { place: SourceLocation::file(name), bytes: document.write() })
            }
            Some(Location::File(path)) => {
                let place = SourceLocation::path(&path);
                let bytes = std::fs::read(&path).map_err(|error| place.io_error("read it", &error))?;
                self.note_files([path]);
                Ok(Resource { place, bytes: bytes.into() })
            }
            None => {
                let bytes = builtin(name).ok_or_else(|| {
                    let folders = listing(self.folders().map(Path::display));
                    let cause = format!("\"{name}\" is not built in, and not in the content folders: {folders}");
                    referenced_at.error(cause).with_kind(ErrorKind::NotFound)
                })?;
                let place = SourceLocation::file(&format!("{BUILTIN}{}", name.trim_start_matches(BUILTIN)));
                Ok(Resource { place, bytes: bytes.to_vec().into() })
            }
        }
    }
}

impl Resource {
    fn parse<T>(self, read: impl FnOnce(&SourceLocation, &[u8]) -> Result<T>) -> Result<Arc<T>> {
        read(&self.place, &self.bytes).map(Arc::new)
    }
}
