//! An import from end to end: read, process, write.

use crate::{
    collada, fbx, gltf,
    input::{FileFinder, Format, OpenFile},
    names,
    options::ImportOptions,
    process,
    source::SourceScene,
    summary::Summary,
    write::{self, Output, Saved},
};
use std::path::{Path, PathBuf};
use vizir_formats::{Result, SourceLocation, Warnings, document::Documents};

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
    /// Those of them that are neither the model file nor images: its buffers, XRefs and material libraries.
    pub parts: Vec<PathBuf>,
}

impl Import {
    /// Converts a model file of any format that has a reader.
    pub fn read(path: &Path, options: &ImportOptions) -> Result<Self> {
        Self::read_within(path, options, None)
    }

    /// Like [`Import::read`]. With a `sandbox`, the files that the model names are found only within those folders.
    pub fn read_within(path: &Path, options: &ImportOptions, sandbox: Option<&[PathBuf]>) -> Result<Self> {
        options.validate()?;
        let file = OpenFile::open(path)?;
        let name = path.file_stem().unwrap_or_default().to_string_lossy();
        let format = Format::detect(&file, &extension(path))?;
        let mut import = Self::convert(file, format, &name, options, FileFinder::beside(path, sandbox))?;
        import.sources.push(path.into());
        Ok(import)
    }

    /// Converts a file that is in memory. Of the files that it names, only images in the texture folders are found.
    pub fn from_bytes(name: &str, bytes: Vec<u8>, options: &ImportOptions) -> Result<Self> {
        options.validate()?;
        let file = OpenFile::in_memory(SourceLocation::file(name), bytes);
        let format = Format::detect(&file, &extension(Path::new(name)))?;
        Self::convert(file, format, name, options, FileFinder::default())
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

    fn convert(
        file: OpenFile,
        format: Format,
        name: &str,
        options: &ImportOptions,
        finder: FileFinder,
    ) -> Result<Self> {
        let mut finder = finder.with_texture_folders(&options.textures);
        let stem = names::file_stem(name);
        let mut warnings = Warnings::default();
        let mut scene = read_scene(file, format, options, &mut finder, &mut warnings)?;
        let processed = process::run(&mut scene, options, &mut finder, &mut warnings)?;
        let Output { documents, links, summary } = write::documents(scene, processed, &stem, &mut warnings)?;
        Ok(Self { stem, documents, links, summary, warnings, sources: finder.files_read(), parts: finder.parts() })
    }
}

/// Calls the reader of `format`. A reader applies the options `no_lights` and `no_cameras`, leaves `fps` and `clip` to
/// `sampling`, and opens other files only through `finder`.
fn read_scene(
    file: OpenFile,
    format: Format,
    options: &ImportOptions,
    finder: &mut FileFinder,
    warnings: &mut Warnings,
) -> Result<SourceScene> {
    match format {
        Format::Collada => collada::read(file.read_all()?, options, finder, warnings),
        Format::Fbx => fbx::read(file, options, finder, warnings),
        Format::Obj => fbx::read_obj(file.read_all()?, options, finder, warnings),
        Format::Gltf => gltf::read(file.read_all()?, options, finder, warnings),
    }
}

fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().into()
}
