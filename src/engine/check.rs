//! Finds all that is wrong with a scene, where opening it stops at the first fault.

use super::{renderer::load_rasterizer, scene::Scene, source::SceneSource, traced};
use crate::render::{device::gpu::Gpu, settings::Settings};
use std::path::{Path, PathBuf};
use vizir_formats::{Error, Warning};

/// What [`check`] found.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Report {
    /// What keeps the scene from being drawn.
    pub errors: Vec<Error>,
    /// What would be left out or approximated.
    pub warnings: Vec<Warning>,
}

/// Loads a scene as [`Scene::open_with`] does, with all its resources, and compiles every context that is in use.
pub fn check(gpu: &Gpu, path: impl AsRef<Path>, content: &[PathBuf], settings: &Settings) -> Report {
    SceneSource::with_content(path, content).check(gpu, settings)
}

impl SceneSource {
    /// Like [`check`], with the source's import options.
    pub fn check(&self, gpu: &Gpu, settings: &Settings) -> Report {
        let (scene, mut errors) = match Scene::load(self) {
            Ok(loaded) => loaded,
            Err(error) => return Report { errors: vec![error], warnings: Vec::new() },
        };
        errors.extend(scene.clips().err());
        if traced::is_wanted(&scene, settings) {
            let mut tracer = traced::tracer(settings);
            errors.extend(tracer.load(&scene.world));
            return Report { errors, warnings: [scene.warnings(), tracer.warnings()].concat() };
        }
        let mut warnings = scene.warnings().to_vec();
        let loaded = gpu.guarded(|| {
            Ok(load_rasterizer(gpu, &scene, settings)
                .map_or_else(|loader| *loader, |rasterizer| rasterizer.resources.loader))
        });
        match loaded {
            Ok(loader) => {
                warnings.extend_from_slice(loader.warnings.as_slice());
                errors.extend(loader.errors);
            }
            Err(error) => errors.push(error),
        }
        Report { errors, warnings }
    }
}
