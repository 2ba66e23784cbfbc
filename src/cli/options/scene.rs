//! The options that name a scene.

use super::ImportArgs;
use clap::Args;
use std::path::{Path, PathBuf};
use vizir::SceneSource;

#[derive(Args)]
pub struct SceneArgs {
    /// A .scene.xml file, a folder that holds exactly one, or a model file: .fbx, .gltf, .glb, .dae, .zae or .obj
    #[arg(value_name = "SCENE")]
    path: PathBuf,
    #[command(flatten)]
    content: ContentArgs,
}

/// How a scene is opened.
#[derive(Args)]
pub struct ContentArgs {
    /// A folder in which resources are looked for before the scene's own; may be repeated
    #[arg(long, value_name = "DIR")]
    content: Vec<PathBuf>,
    /// What lights a scene that has no environment, and is seen behind it: `sky`, or an equirectangular .hdr or .exr map
    #[arg(long, value_name = "sky|FILE")]
    environment: Option<PathBuf>,
    #[command(flatten)]
    import: ImportArgs,
}

impl SceneArgs {
    pub fn source(&self) -> SceneSource {
        self.content.source(&self.path)
    }
}

impl ContentArgs {
    pub fn source(&self, scene: &Path) -> SceneSource {
        let mut source = SceneSource::new(scene);
        source.content.clone_from(&self.content);
        source.environment.clone_from(&self.environment);
        source.import = self.import.options();
        source
    }
}
