//! The options that say how a model file is imported, to a folder or in memory.

use super::positive;
use clap::Args;
use std::path::PathBuf;
use vizir::{ImportOptions, UpAxis};

const HEADING: &str = "Model file";

#[derive(Args, Default)]
pub struct ImportArgs {
    /// A folder in which the model's images are looked for first, subfolders included; may be repeated
    #[arg(long, value_name = "DIR", help_heading = HEADING)]
    textures: Vec<PathBuf>,
    /// The axis that points up in the file [default: as the file says; Y for glTF and OBJ]
    #[arg(long, value_name = "X|Y|Z", help_heading = HEADING)]
    up: Option<UpAxis>,
    /// Multiply every length, after the file's own unit: 0.001 if millimetres came in as metres
    #[arg(long, value_name = "F", value_parser = positive, allow_negative_numbers = true, help_heading = HEADING)]
    scale: Option<f64>,
    /// Leave out the file's lights
    #[arg(long, help_heading = HEADING)]
    no_lights: bool,
    /// Leave out the file's cameras
    #[arg(long, help_heading = HEADING)]
    no_cameras: bool,
    /// The clip that plays where several move the same node [default: the file's active one, else the first]
    #[arg(long, value_name = "NAME", help_heading = HEADING)]
    clip: Option<String>,
}

impl ImportArgs {
    pub fn options(&self) -> ImportOptions {
        let mut options = ImportOptions::default();
        options.textures.clone_from(&self.textures);
        options.up = self.up;
        options.scale = self.scale;
        options.no_lights = self.no_lights;
        options.no_cameras = self.no_cameras;
        options.clip.clone_from(&self.clip);
        options
    }
}
