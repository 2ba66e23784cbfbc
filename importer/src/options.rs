//! What the user can say about an import.

use glam::{DMat3, DVec3};
use serde::{Deserialize, Serialize};
use std::{fmt, ops::RangeInclusive, path::PathBuf, str::FromStr};
use vizir_formats::{Error, ErrorKind, Result, SourceLocation};

/// The factors that [`ImportOptions::scale`] may have.
const SCALES: RangeInclusive<f64> = 1e-9..=1e9;

/// How a model file is imported. Start from the default and set what should differ.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct ImportOptions {
    /// The rate at which motion is sampled. By default it is that of the file's baked keys, else 30.
    #[schemars(extend("exclusiveMinimum" = 0))]
    pub fps: Option<f64>,
    /// Any warning is an error, and nothing is written.
    pub strict: bool,
    /// Images are written as block-compressed KTX2, which takes a quarter of the memory and loses a little.
    pub compress: bool,
    /// Folders in which images are looked for first, subfolders included.
    pub textures: Vec<PathBuf>,
    /// The axis that points up in the file, whatever the file says.
    #[schemars(with = "Option<String>", extend("enum" = ["X", "Y", "Z", "x", "y", "z", null]))]
    pub up: Option<UpAxis>,
    /// Multiplies every length, after the file's own unit has made it metres.
    #[schemars(range(min = *SCALES.start(), max = *SCALES.end()))]
    pub scale: Option<f64>,
    /// The file's lights are left out. Their nodes stay.
    pub no_lights: bool,
    /// The file's cameras are left out. Their nodes stay.
    pub no_cameras: bool,
    /// The clip that plays on the scene's clock where several compete. By default it is the file's active one, else the
    /// first.
    pub clip: Option<String>,
}

impl ImportOptions {
    /// Refuses a value that no import could use. Every import does this first.
    pub fn validate(&self) -> Result<()> {
        if let Some(fps) = self.fps.filter(|fps| !(*fps > 0.0 && fps.is_finite())) {
            return Err(Error::new(format!("the frame rate is {fps}, and must be above 0")));
        }
        if let Some(scale) = self.scale.filter(|scale| !SCALES.contains(scale)) {
            let (least, most) = SCALES.into_inner();
            return Err(Error::new(format!("the scale is {scale}, and must be from {least:e} to {most:e}")));
        }
        if let Some(missing) = self.textures.iter().find(|folder| !folder.is_dir()) {
            let error = SourceLocation::path(missing).error("there is no such folder to look for textures in");
            return Err(error.with_kind(ErrorKind::NotFound));
        }
        Ok(())
    }
}

/// The axis of a model file that points up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum UpAxis {
    /// (x, y, z) becomes (-y, x, z).
    #[serde(alias = "x")]
    X,
    /// As in Vizir, glTF and Maya.
    #[serde(alias = "y")]
    Y,
    /// As in 3ds Max and Blender: (x, y, z) becomes (x, z, -y).
    #[serde(alias = "z")]
    Z,
}

impl UpAxis {
    /// Returns the rotation that turns this axis into +Y.
    pub(crate) fn y_up_rotation(self) -> DMat3 {
        match self {
            Self::X => DMat3::from_cols(DVec3::Y, DVec3::NEG_X, DVec3::Z),
            Self::Y => DMat3::IDENTITY,
            Self::Z => DMat3::from_cols(DVec3::X, DVec3::NEG_Z, DVec3::Y),
        }
    }
}

impl FromStr for UpAxis {
    type Err = Error;

    fn from_str(word: &str) -> Result<Self> {
        match word {
            "X" | "x" => Ok(Self::X),
            "Y" | "y" => Ok(Self::Y),
            "Z" | "z" => Ok(Self::Z),
            _ => Err(Error::new(format!("the up axis is \"{word}\", and must be X, Y or Z"))),
        }
    }
}

impl fmt::Display for UpAxis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(self, f)
    }
}
