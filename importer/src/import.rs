//! An import from end to end: read, process, write.

use crate::{
    collada,
    input::{FileFinder, InputFile},
    names, process,
    summary::Summary,
    write::{self, Output, Saved},
};
use std::path::{Path, PathBuf};
use vizir_formats::{Error, Result, SourceLocation, Warnings, document::Documents};

/// A finished import that has not been saved.
#[derive(Debug)]
pub struct Import {
    /// What the output's names start with.
    pub stem: String,
    /// The output.
    pub documents: Documents,
    /// Links that can stand for those of the documents that are copies of images on disk.
    pub links: Documents,
    /// What was imported.
    pub summary: Summary,
    /// What was dropped or approximated.
    pub warnings: Warnings,
    /// The files on disk that it was made from.
    pub sources: Vec<PathBuf>,
}

impl Import {
    /// Converts a `.dae` or `.zae` file. Motion is sampled at `fps`, else at the rate of baked keys, else at 30.
    pub fn read(path: &Path, fps: Option<f64>) -> Result<Self> {
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let mut import = Self::convert(&name, InputFile::read(path)?, FileFinder::beside(path), fps)?;
        import.sources.push(path.into());
        Ok(import)
    }

    /// Converts a file that is in memory. Only the images within it are found.
    pub fn from_bytes(name: &str, bytes: Vec<u8>, fps: Option<f64>) -> Result<Self> {
        Self::convert(name, InputFile { place: SourceLocation::file(name), bytes }, FileFinder::Nowhere, fps)
    }

    /// Replaces the images by block-compressed KTX 2 files, and warns of those that have to stay as they are.
    pub fn compress_textures(&mut self) -> Result<()> {
        write::compress_textures(&mut self.documents, &mut self.warnings)?;
        self.links.retain(|name, _| self.documents.contains_key(name));
        Ok(())
    }

    /// Writes the output into `folder`, which is made if need be.
    pub fn save(&self, folder: &Path) -> Result<Saved> {
        write::save(&self.documents, &self.stem, folder)
    }

    fn convert(name: &str, file: InputFile, mut finder: FileFinder, fps: Option<f64>) -> Result<Self> {
        if let Some(fps) = fps.filter(|fps| !(*fps > 0.0 && fps.is_finite())) {
            return Err(Error::new(format!("the frame rate is {fps}, and must be above 0")));
        }
        let stem = names::file_stem(name);
        let mut warnings = Warnings::default();
        let mut scene = collada::read(file, &stem, fps, &mut finder, &mut warnings)?;
        let processed = process::run(&mut scene, &mut finder, &mut warnings)?;
        let Output { documents, links, summary } = write::documents(scene, processed, &stem, &mut warnings)?;
        Ok(Self { stem, documents, links, summary, warnings, sources: finder.into_found_files() })
    }
}
