//! What a scene is opened from.

use super::import::{import_in_memory, refuse_options, with_found_textures};
use crate::scene::open::{self, Opened, SKY};
use std::path::{Path, PathBuf};
use vizir_formats::{Result, paths};
use vizir_importer::ImportOptions;

/// A scene's path, with all that says how to read it. It can be [opened](Self::open), [checked](Self::check) or
/// [baked](Self::bake).
///
/// ```no_run
/// let mut source = vizir::SceneSource::new("pump.obj");
/// source.import.up = Some(vizir::UpAxis::Z);
/// source.import.scale = Some(0.001);
/// let scene = source.open()?;
/// # Ok::<(), vizir::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct SceneSource {
    /// A `.scene.xml` file, a folder that holds exactly one, or a model file, which is imported in memory.
    pub path: PathBuf,
    /// Folders in which resources are looked for before the scene's own.
    pub content: Vec<PathBuf>,
    /// How a model file is imported. Its texture folders also serve the models that are loaded later, and are all that
    /// may be set for a scene file.
    pub import: ImportOptions,
    /// The file of an equirectangular map, or the word `sky`, for an `<Environment>` that the scene gets if it has none of its
    /// own.
    pub environment: Option<PathBuf>,
}

impl SceneSource {
    /// The source at `path`, with no content folders and the default options.
    pub fn new(path: impl AsRef<Path>) -> Self {
        Self { path: path.as_ref().into(), ..Self::default() }
    }

    pub(super) fn with_content(path: impl AsRef<Path>, content: &[PathBuf]) -> Self {
        Self { content: content.into(), ..Self::new(path) }
    }

    /// Returns it with its paths spelt as on the disk.
    pub(super) fn respelt(&self) -> Self {
        Self {
            path: paths::find(&self.path),
            content: self.content.iter().map(|folder| paths::find(folder)).collect(),
            import: with_found_textures(&self.import),
            environment: self.environment.as_deref().map(|map| if map == SKY { map.into() } else { paths::find(map) }),
        }
    }

    /// Finds the scene file, or imports the model.
    pub(super) fn find(&self) -> Result<Opened> {
        self.import.validate()?;
        let mut opened = open::open(&self.path, &self.content, &|path| import_in_memory(path, &self.import, None))?;
        if !opened.is_import {
            refuse_options(&self.path.to_string_lossy(), &self.import)?;
        }
        if let Some(map) = &self.environment {
            opened.give_environment(map)?;
        }
        Ok(opened)
    }
}
