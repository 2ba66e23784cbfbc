//! Every command with its fields. `docs/commands.md` explains them.

use crate::engine::handlers::{blocks, terrain};
use serde::Deserialize;
use std::path::PathBuf;
use vizir_formats::{
    Error, Result, SourceLocation, Warnings,
    scene::{Kind, Node, SUFFIX, SceneFile},
};

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(tag = "cmd", rename_all = "snake_case", deny_unknown_fields)]
pub enum Request {
    Step {
        seconds: f64,
    },
    Play(Play),
    Pause {
        paused: Option<bool>,
    },
    Seek {
        frame: f64,
    },
    Camera(Camera),
    Set(Set),
    Attach {
        node: String,
        parent: String,
    },
    #[serde(alias = "load")]
    Add(Add),
    #[serde(alias = "unload")]
    Remove {
        node: String,
    },
    Animate(Animate),
    Morph {
        node: String,
        target: String,
        weight: f64,
    },
    Light(Light),
    Fog(Fog),
    Emitter {
        node: String,
        rate: Option<f64>,
        spread: Option<f64>,
        force: Option<[f64; 3]>,
    },
    Material(Material),
    Highlight {
        node: String,
        color: Option<[f32; 3]>,
        on: Option<bool>,
    },
    Text(Text),
    Door {
        node: String,
        open: bool,
    },
    Get {
        node: String,
    },
    List {
        node: Option<String>,
    },
    Ray {
        origin: [f64; 3],
        direction: [f64; 3],
        distance: Option<f64>,
    },
    Pick {
        x: f64,
        y: f64,
        screen: Option<String>,
    },
    Stats {},
    Snapshot {
        path: PathBuf,
        screen: Option<String>,
    },
    #[serde(skip)]
    Terrain(terrain::Request),
    #[serde(skip)]
    Blocks(blocks::Request),
}

impl Request {
    /// Node types have their own commands, each with its prefix.
    pub fn read(json: &serde_json::Value) -> serde_json::Result<Self> {
        match json["cmd"].as_str().and_then(|name| name.split_once('_')) {
            Some(("terrain", _)) => Deserialize::deserialize(json).map(Self::Terrain),
            Some(("block", _)) => Deserialize::deserialize(json).map(Self::Blocks),
            _ => Self::deserialize(json),
        }
    }

    /// Whether it leaves the scene and its time as they are.
    pub fn is_query(&self) -> bool {
        use Request::{Get, List, Pick, Ray, Snapshot, Stats};
        match self {
            Self::Terrain(request) => request.is_query(),
            Self::Blocks(request) => request.is_query(),
            _ => matches!(self, Get { .. } | List { .. } | Ray { .. } | Pick { .. } | Stats {} | Snapshot { .. }),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Play {
    pub camera: Option<String>,
    pub from: Option<i64>,
    pub to: Option<i64>,
    pub fps: Option<f64>,
    pub repeat: Option<Repeat>,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Repeat {
    Once,
    Loop,
    PingPong,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Camera {
    pub name: Option<String>,
    pub node: Option<String>,
    pub position: Option<[f64; 3]>,
    pub rotation: Option<[f64; 4]>,
    pub target: Option<[f64; 3]>,
    pub yfov: Option<f64>,
    /// Left, right, bottom and top, in degrees from the axis.
    pub frustum: Option<[f64; 4]>,
    pub near: Option<f64>,
    pub far: Option<f64>,
    pub mirror: Option<[bool; 2]>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Set {
    pub node: Option<String>,
    pub position: Option<[f64; 3]>,
    pub rotation: Option<[f64; 4]>,
    pub scale: Option<[f64; 3]>,
    pub visible: Option<bool>,
    pub opacity: Option<f64>,
    pub smooth: Option<bool>,
    /// How many seconds ago a smoothed pose was true.
    pub age: Option<f64>,
    pub nodes: Option<Vec<Set>>,
}

#[derive(Clone, Debug, Default, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Add {
    pub scene: Option<String>,
    pub xml: Option<String>,
    pub name: Option<String>,
    pub parent: Option<String>,
    pub position: Option<[f64; 3]>,
    pub rotation: Option<[f64; 4]>,
    pub scale: Option<[f64; 3]>,
    pub visible: Option<bool>,
    pub wait: Option<bool>,
    /// The names of the cameras that it brings, in their order.
    pub cameras: Option<Vec<String>>,
}

impl Add {
    /// The nodes that it states, with their top named. Nothing is read from disk.
    pub fn nodes(&self) -> Result<(SceneFile, Warnings)> {
        let (mut file, mut warnings) = (SceneFile::default(), Warnings::default());
        match (&self.scene, &self.xml) {
            (Some(_), Some(_)) => return Err(Error::new("give scene or xml, not both")),
            (None, Some(xml)) => file = SceneFile::read(&SourceLocation::file("xml"), xml.as_bytes(), &mut warnings)?,
            (Some(scene), None) => {
                let last = scene.rsplit(['/', '\\']).find(|it| !it.is_empty()).unwrap_or_default();
                let stem = last.strip_suffix(SUFFIX).or_else(|| Some(last.rsplit_once('.')?.0)).unwrap_or(last);
                file.root = Node { name: stem.into(), kind: Kind::Reference(scene.clone()), ..Node::default() };
            }
            (None, None) => {}
        }
        file.root.name = self.name.clone().unwrap_or(file.root.name);
        if file.root.name.is_empty() { Err(Error::new("the new node needs a name")) } else { Ok((file, warnings)) }
    }

    pub fn placement(&self) -> Set {
        let Self { position, rotation, scale, visible, .. } = *self;
        Set { position, rotation, scale, visible, ..Set::default() }
    }
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Animate {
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

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Light {
    pub node: String,
    pub color: Option<[f64; 3]>,
    pub radius: Option<f64>,
    pub fov: Option<f64>,
    pub hotspot: Option<f64>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Material {
    pub node: Option<String>,
    pub material: Option<String>,
    pub uniform: String,
    /// `null` brings back the file's own.
    #[serde(deserialize_with = "Option::deserialize")]
    pub value: Option<Numbers>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(untagged, expecting = "a value is a number, or a list of 1 to 4")]
pub enum Numbers {
    One(f32),
    Several(Vec<f32>),
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Text {
    pub node: Option<String>,
    pub text: String,
    pub x: Option<f64>,
    pub y: Option<f64>,
    pub height: Option<f64>,
    pub color: Option<[f64; 3]>,
}

#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Fog {
    pub color: Option<[f64; 3]>,
    pub density: Option<f64>,
    pub start: Option<f64>,
    pub end: Option<f64>,
}
