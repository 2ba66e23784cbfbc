//! Imports a model file, into a folder or in memory. Nothing else in the engine calls the importer.

use crate::scene::open::{INPUTS, ImportedModel};
use std::path::{Path, PathBuf};
use vizir_formats::{ErrorKind, Result, SourceLocation, Warning, document::Document, paths, scene::SUFFIX};
use vizir_importer::{Import, ImportOptions, Summary};

/// What [`import`] did.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Imported {
    /// The scene file that was written.
    pub scene: PathBuf,
    /// What came in.
    pub summary: Summary,
    /// What was left out or approximated.
    pub warnings: Vec<Warning>,
    /// Files that the user had edited, which were left as they are.
    pub kept: Vec<PathBuf>,
    /// Copies of edited files that had to be replaced, such as the scene file.
    pub backups: Vec<PathBuf>,
}

/// Converts an FBX, glTF, Collada or OBJ file into a folder that is complete and can be moved.
///
/// If it fails or the process is killed, the folder still holds the earlier import, whole.
pub fn import(file: impl AsRef<Path>, folder: impl AsRef<Path>, options: &ImportOptions) -> Result<Imported> {
    let import = convert(&paths::find(file.as_ref()), &with_found_textures(options), None)?;
    let folder = paths::for_writing(folder.as_ref());
    let mut warnings = import.warnings.as_slice().to_vec();
    let saved = import.save(&folder)?;
    warnings.extend_from_slice(saved.warnings.as_slice());
    let scene = folder.join(format!("{}{SUFFIX}", import.stem));
    Ok(Imported { scene, summary: import.summary, warnings, kept: saved.kept, backups: saved.backups })
}

/// Returns the options with their texture folders spelt as on the disk.
pub(super) fn with_found_textures(options: &ImportOptions) -> ImportOptions {
    let mut options = options.clone();
    options.textures.iter_mut().for_each(|folder| *folder = paths::find(folder));
    options
}

fn convert(file: &Path, options: &ImportOptions, sandbox: Option<&[PathBuf]>) -> Result<Import> {
    let mut import = Import::read_within(file, options, sandbox)?;
    if options.compress {
        import.compress_textures()?;
    }
    if options.strict && !import.warnings.as_slice().is_empty() {
        let lines: String = import.warnings.as_slice().iter().map(|warning| format!("\n  {warning}")).collect();
        let cause = format!("a strict import allows no warnings, so nothing was written:{lines}");
        return Err(SourceLocation::path(file).error(cause));
    }
    Ok(import)
}

/// Imports a model file that is opened or loaded directly. The result equals its saved import, read back.
pub(super) fn import_in_memory(
    file: &Path,
    options: &ImportOptions,
    sandbox: Option<&[PathBuf]>,
) -> Result<ImportedModel> {
    let Import { mut documents, links, warnings, sources, parts, .. } = convert(file, options, sandbox)?;
    // An image's file would else stay in memory beside its texture.
    documents.extend(links);
    documents.values_mut().for_each(Document::round_as_saved);
    for part in parts {
        let mut name = format!("{INPUTS}{}", part.file_name().unwrap_or_default().to_string_lossy());
        while documents.contains_key(&name) {
            name.insert(INPUTS.len(), '_');
        }
        documents.insert(name, Document::Link(part));
    }
    if let Some(options) = effective_options(options) {
        documents.insert(format!("{INPUTS}import options"), Document::Bytes(options.into_bytes().into()));
    }
    Ok(ImportedModel { documents, warnings, files: sources })
}

/// Returns as JSON the options that change an import's result, unless they are the defaults. The texture folders are left
/// out, since they differ between machines and the images speak for themselves.
pub(super) fn effective_options(options: &ImportOptions) -> Option<String> {
    let mut effective = options.clone();
    effective.textures.clear();
    effective.strict = false;
    let mut json = serde_json::json!(effective);
    // Leaving out the defaults keeps a recording valid when a later version has more options.
    let fields = json.as_object_mut()?;
    fields.retain(|name, value| *value != serde_json::json!(ImportOptions::default())[name]);
    (!fields.is_empty()).then(|| json.to_string())
}

/// Refuses the options that would have no effect on `scene`, which is no model file.
pub(super) fn refuse_options(scene: &str, options: &ImportOptions) -> Result<()> {
    let Some(options) = effective_options(options) else { return Ok(()) };
    let cause =
        format!("this is not a model file, so the import options {options} do not apply; give them to the import");
    Err(SourceLocation::file(scene).error(cause).with_kind(ErrorKind::InvalidInput))
}
