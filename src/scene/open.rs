//! From what the user names, a scene file, a folder or a Collada file, to a resource and its content.

use crate::model::content::{Content, Layer};
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};
use vizir_formats::{Result, SourceLocation, Warnings, listing, manifest::PENDING, scene::SUFFIX};
use vizir_importer::Import;

pub struct Opened {
    /// The scene file's resource name.
    pub name: String,
    /// The scene's own files alone, which no content folder hides.
    pub own: Content,
    /// Where the names within the scene lead.
    pub content: Content,
    pub warnings: Warnings,
}

pub fn open(path: &Path, folders: &[PathBuf]) -> Result<Opened> {
    if let Some(missing) = folders.iter().find(|folder| !folder.is_dir()) {
        return Err(SourceLocation::path(missing).error("the content folder does not exist"));
    }
    let file_name = path.file_name().unwrap_or_default().to_string_lossy();
    let mut imported = Vec::new();
    let (name, own, warnings) = if path.is_dir() {
        (only_scene(path)?, layers(path), Warnings::default())
    } else if file_name.to_lowercase().ends_with(".xml") {
        let folder = path.parent().unwrap_or(Path::new(""));
        if !folder.join(PENDING).join(&*file_name).exists() {
            std::fs::metadata(path)
                .map_err(|error| SourceLocation::path(path).error(format!("cannot read it: {error}")))?;
        }
        (file_name.into(), layers(folder), Warnings::default())
    } else {
        let Import { stem, files, warnings, sources, .. } = Import::read(path, None)?;
        imported = sources;
        let beside = Layer::Folder(path.parent().unwrap_or(Path::new("")).into());
        (format!("{stem}{SUFFIX}"), vec![Layer::Memory(Arc::new(files.0.into_iter().collect())), beside], warnings)
    };
    let content = Content::new(folders.iter().cloned().map(Layer::Folder).chain(own.iter().cloned()).collect());
    content.note_files(imported);
    Ok(Opened { name, own: content.with_layers(own), content, warnings })
}

fn layers(folder: &Path) -> Vec<Layer> {
    let pending = Some(folder.join(PENDING)).filter(|pending| pending.is_dir());
    pending.into_iter().chain([folder.to_owned()]).map(Layer::Folder).collect()
}

/// The name of the one scene file in a folder.
pub fn only_scene(folder: &Path) -> Result<String> {
    let entries = [folder.join(PENDING), folder.to_owned()].into_iter().flat_map(std::fs::read_dir).flatten().flatten();
    let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
    let mut names: std::collections::BTreeSet<_> = names.filter(|name| name.to_lowercase().ends_with(SUFFIX)).collect();
    let cause = format!("a folder must hold exactly one {SUFFIX} file, and this one holds: {}", listing(&names));
    names.pop_first().filter(|_| names.is_empty()).ok_or_else(|| SourceLocation::path(folder).error(cause))
}
