//! Bakes the light of a scene that is named by its path.

use super::source::SceneSource;
use crate::{
    offline::bake::{BakeOptions, Baked, bake_loaded},
    scene::load::load,
};
use std::path::{Path, PathBuf};
use vizir_formats::Result;

/// Works out the diffuse light of a scene, named as for [`Scene::open_with`](crate::Scene::open_with), and writes it
/// to `NAME.bake` beside the scene's file. From then on, opening the scene uses it. No other file is changed.
///
/// `progress` is told the share that is done. If it gives false, the bake stops with `None`. The next call then goes on
/// from there, as it does after the process was killed, and until that has ended any earlier bake stays in use.
pub fn bake(
    scene: impl AsRef<Path>,
    content: &[PathBuf],
    options: &BakeOptions,
    progress: impl FnMut(f64) -> bool,
) -> Result<Option<Baked>> {
    SceneSource::with_content(scene, content).bake(options, progress)
}

impl SceneSource {
    /// Like [`bake`], with the source's import options.
    pub fn bake(&self, options: &BakeOptions, progress: impl FnMut(f64) -> bool) -> Result<Option<Baked>> {
        options.check()?;
        let source = self.respelt();
        bake_loaded(load(source.find()?)?, &source.path, options, progress)
    }
}
