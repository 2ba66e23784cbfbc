//! Commands and replies. As JSON they are the lines of `vizir serve`; see `docs/serve.md`.

use serde::{Deserialize, Serialize};
use std::path::PathBuf;

/// Something to do or to ask. A node is given by name, or by path where names repeat.
///
/// Commands gain fields, so make them from JSON, with [`str::parse`] or serde:
///
/// ```
/// let command: vizir::Command = r#"{"cmd": "step", "seconds": 0.04}"#.parse()?;
/// # Ok::<(), vizir::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct Command(pub(super) Request);

impl std::str::FromStr for Command {
    type Err = vizir_formats::Error;

    fn from_str(json: &str) -> Result<Self, Self::Err> {
        serde_json::from_str(json).map_err(vizir_formats::Error::new)
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "cmd", rename_all = "snake_case", deny_unknown_fields)]
pub(super) enum Request {
    Play { camera: Option<String>, from: Option<i64>, to: Option<i64>, fps: Option<f64> },
    Step { seconds: f64 },
    Set(Set),
    Get { node: String },
    Attach { node: String, parent: String },
    Animate(Animate),
    Morph { node: String, target: String, weight: f64 },
    Text { node: String, text: String },
    Snapshot { path: PathBuf },
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Set {
    pub node: String,
    pub position: Option<[f64; 3]>,
    pub rotation: Option<[f64; 4]>,
    pub scale: Option<[f64; 3]>,
    pub visible: Option<bool>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Animate {
    pub node: String,
    /// `null` empties the stage.
    #[serde(deserialize_with = "Option::deserialize")]
    pub clip: Option<String>,
    pub frame: Option<f64>,
    pub fps: Option<f64>,
    #[serde(rename = "loop")]
    pub looped: Option<bool>,
    #[serde(default)]
    pub stage: u32,
    pub weight: Option<f64>,
    #[serde(default)]
    pub layer: i32,
    #[serde(default)]
    pub additive: bool,
    /// The joint from which down the clip acts.
    pub start: Option<String>,
}

/// The answer to a [`Command`].
#[derive(Clone, Debug, PartialEq, Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Reply {
    /// It was done, and there is nothing to tell.
    Done {},
    /// Where a node is in the scene.
    #[non_exhaustive]
    Pose {
        /// In metres.
        position: [f64; 3],
        /// The unit vector along its -Z.
        forward: [f64; 3],
        /// The unit vector nearest its +Y that is square to `forward`.
        up: [f64; 3],
    },
}
