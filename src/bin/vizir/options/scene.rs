//! The options that name a scene.

use clap::Args;
use std::path::PathBuf;
use vizir::{Result, Scene};

#[derive(Args)]
pub struct SceneArgs {
    /// A .scene.xml file, a folder that holds exactly one, or a Collada file
    #[arg(value_name = "SCENE")]
    pub path: PathBuf,
    /// A folder in which resources are looked for before the scene's own; may be repeated
    #[arg(long, value_name = "DIR")]
    pub content: Vec<PathBuf>,
}

impl SceneArgs {
    pub fn open(&self) -> Result<Scene> {
        Scene::open_with(&self.path, &self.content)
    }
}
