//! Finds the scene file and the content behind what the user names: a scene file, a folder or a model file.

use crate::model::content::{Content, Layer};
use std::{
    collections::BTreeSet,
    path::{Path, PathBuf},
    sync::Arc,
};
use vizir_formats::{
    Error, ErrorKind, Result, SourceLocation, Warnings,
    document::{Document, Documents},
    listing,
    manifest::PENDING,
    scene::{Environment, Kind, Node, SUFFIX},
};

/// Imports a model file in memory. The engine passes it in, so that the scene graph does not depend on the importer.
pub type Importer<'a> = &'a dyn Fn(&Path) -> Result<ImportedModel>;

/// Starts the names of an import's documents that stand for what it was made from, besides the model file and its images.
/// Nothing reads them, but a recording and a follower compare their hashes.
pub const INPUTS: &str = "inputs/";

/// Stands for the default sky, in place of an environment map's path.
pub const SKY: &str = "sky";

/// What an [`Importer`] gives.
pub struct ImportedModel {
    /// Exactly one is a scene.
    pub documents: Documents,
    pub warnings: Warnings,
    /// The files on disk that were read.
    pub files: Vec<PathBuf>,
}

pub struct Opened {
    /// The scene file's resource name.
    pub name: String,
    /// The scene's own files alone, which no content folder hides.
    pub own: Content,
    /// Where the names within the scene lead.
    pub content: Content,
    pub warnings: Warnings,
    /// Whether it is a model file's import.
    pub is_import: bool,
    /// The resource names of an import's [`INPUTS`].
    pub inputs: Vec<String>,
    /// An `<Environment>` for the root, should the scene have none.
    pub environment: Option<Node>,
}

impl Opened {
    /// Offers the scene an environment with the map in a file. The map's resource name owes nothing to that file's folder
    /// or stem, so a replay or a follower may keep it anywhere, and is still told if its contents differ. The
    /// word "sky" stands for the default sky.
    pub fn give_environment(&mut self, map: &Path) -> Result<()> {
        let place = SourceLocation::path(map);
        if map == SKY {
            self.environment = Some(Node { place, kind: Kind::Outdoors(Default::default()), ..Node::default() });
            return Ok(());
        }
        std::fs::File::open(map).map_err(|error| place.io_error("read it as an environment map", &error))?;
        let name = format!("--environment.{}", map.extension().unwrap_or_default().to_string_lossy().to_lowercase());
        self.content.add_layer(Layer::Memory(Documents::from([(name.clone(), Document::Link(map.into()))]).into()));
        self.environment =
            Some(Node { place, kind: Kind::Environment(Environment::new(name).into()), ..Node::default() });
        Ok(())
    }
}

/// A scene that is named while running.
pub struct Mounted {
    /// The scene file's resource name.
    pub name: String,
    /// A model's import, which stays in the content for as long as this is held.
    pub import: Option<Arc<Documents>>,
    /// As [`Opened::inputs`].
    pub inputs: Vec<String>,
}

pub fn open(path: &Path, folders: &[PathBuf], import: Importer) -> Result<Opened> {
    if let Some(missing) = folders.iter().find(|folder| !folder.is_dir()) {
        let error = SourceLocation::path(missing).error("the content folder does not exist");
        return Err(error.with_kind(ErrorKind::NotFound));
    }
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let folder = path.parent().unwrap_or(Path::new(""));
    let opened = |name: String, own: Vec<Layer>| {
        let content = Content::new(folders.iter().cloned().map(Layer::Folder).chain(own.iter().cloned()).collect());
        Opened {
            name,
            own: content.with_layers(own),
            content,
            warnings: Warnings::default(),
            is_import: false,
            inputs: Vec::new(),
            environment: None,
        }
    };
    if path.is_dir() {
        Ok(opened(only_scene(path)?, layers(path)))
    } else if is_scene_file(&file_name) {
        if !folder.join(PENDING).join(&*file_name).exists() {
            std::fs::metadata(path).map_err(|error| SourceLocation::path(path).io_error("read it", &error))?;
        }
        Ok(opened(file_name.into(), layers(folder)))
    } else {
        let ImportedModel { documents, warnings, files } = import(path)?;
        let name = scene_among(&documents).to_owned();
        let inputs = inputs_among(&documents).cloned().collect();
        let opened = opened(name, vec![Layer::Memory(documents.into()), Layer::Folder(folder.into())]);
        opened.content.note_files(files);
        Ok(Opened { warnings, is_import: true, inputs, ..opened })
    }
}

/// Like [`open`], for a name within the content of a running scene. An import's resources are in the folder that has the
/// model file's name and then `variant`, which tells imports with different options apart.
pub fn mount(
    content: &Content,
    name: &str,
    variant: &str,
    import: Importer,
    warnings: &mut Warnings,
) -> Result<Mounted> {
    if is_scene_file(name) {
        return Ok(Mounted { name: content.locate(name, ""), import: None, inputs: Vec::new() });
    }
    let name = name.trim_end_matches(['/', '\\']);
    let in_folder = |folder: &Path| {
        let name = content.spelling_in(folder, name);
        Some(folder.join(&name)).filter(|path| path.exists()).map(|path| (path, name))
    };
    let (path, name) = content.folders().find_map(in_folder).ok_or_else(|| {
        let folders = listing(content.folders().map(Path::display));
        Error::new(format!("\"{name}\" is not in the content folders: {folders}")).with_kind(ErrorKind::NotFound)
    })?;
    if path.is_dir() {
        return Ok(Mounted { name: format!("{name}/{}", only_scene(&path)?), import: None, inputs: Vec::new() });
    }
    let folder = format!("{name}{variant}");
    let documents = content.mount(&folder, || {
        let model = import(&path)?;
        warnings.append(model.warnings);
        content.note_files(model.files);
        Ok(model.documents)
    })?;
    let inputs = inputs_among(&documents).map(|input| format!("{folder}/{input}")).collect();
    Ok(Mounted { name: format!("{folder}/{}", scene_among(&documents)), import: Some(documents), inputs })
}

/// Returns whether a name is that of a file that an artist exports.
pub fn has_model_extension(name: &str) -> bool {
    let name = name.to_lowercase();
    [".dae", ".zae", ".fbx", ".gltf", ".glb", ".obj"].iter().any(|extension| name.ends_with(extension))
}

fn is_scene_file(name: &str) -> bool {
    name.to_lowercase().ends_with(".xml")
}

/// The resource name of an import's scene.
fn scene_among(documents: &Documents) -> &str {
    documents.iter().find(|(_, document)| matches!(document, Document::Scene(_))).map_or("", |(name, _)| name)
}

fn inputs_among(documents: &Documents) -> impl Iterator<Item = &String> {
    documents.keys().filter(|name| name.starts_with(INPUTS))
}

/// The files of an interrupted import come before those of its folder.
fn layers(folder: &Path) -> Vec<Layer> {
    let pending = Some(folder.join(PENDING)).filter(|pending| pending.is_dir());
    pending.into_iter().chain([folder.to_owned()]).map(Layer::Folder).collect()
}

/// The name of the one scene file in a folder.
pub fn only_scene(folder: &Path) -> Result<String> {
    let entries = [folder.join(PENDING), folder.to_owned()].into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let mut names: BTreeSet<_> = names.filter(|name| name.to_lowercase().ends_with(SUFFIX)).collect();
    let cause = format!("a folder must hold exactly one {SUFFIX} file, and this one holds: {}", listing(&names));
    let kind = if names.is_empty() { ErrorKind::NotFound } else { ErrorKind::InvalidInput };
    names
        .pop_first()
        .filter(|_| names.is_empty())
        .ok_or_else(|| SourceLocation::path(folder).error(cause).with_kind(kind))
}
