//! Imports a model file, into a folder or in memory. Nothing else in the engine calls the importer.

use crate::scene::open::ImportedModel;
use std::path::{Path, PathBuf};
use vizir_formats::{Result, SourceLocation, Warning, document::Document, scene::SUFFIX};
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
    let mut import = Import::read(file.as_ref(), options)?;
    if options.compress {
        import.compress_textures()?;
    }
    let mut warnings = import.warnings.as_slice().to_vec();
    if options.strict && !warnings.is_empty() {
        let lines: String = warnings.iter().map(|warning| format!("\n  {warning}")).collect();
        return Err(SourceLocation::path(file.as_ref())
            .error(format!("a strict import allows no warnings, so nothing was written:{lines}")));
    }
    let saved = import.save(folder.as_ref())?;
    warnings.extend_from_slice(saved.warnings.as_slice());
    let scene = folder.as_ref().join(format!("{}{SUFFIX}", import.stem));
    Ok(Imported { scene, summary: import.summary, warnings, kept: saved.kept, backups: saved.backups })
}

/// Imports a model file that is opened or loaded directly. The result equals its saved import, read back.
pub(super) fn import_in_memory(file: &Path) -> Result<ImportedModel> {
    let Import { mut documents, links, warnings, sources, .. } = Import::read(file, &ImportOptions::default())?;
    // An image's file would else stay in memory beside its texture.
    documents.extend(links);
    documents.values_mut().for_each(Document::round_as_saved);
    Ok(ImportedModel { documents, warnings, files: sources })
}
