//! The visualisation subsystem of operator-training simulators: an artist's export in, camera tracks and pictures out.
//!
//! A [`Scene`] holds nodes and cameras, a [`Player`] turns time into a [`View`], and a [`Renderer`] draws that on a
//! [`Gpu`]. Only drawing needs a graphics adapter. Space is right-handed, +Y up, in metres.
//!
//! | To | Use |
//! |---|---|
//! | Change a scene and ask about it | An [`Engine`], which runs [`Command`]s. It gives a [`Reply`] for each, and [`Event`]s |
//! | Convert an FBX, glTF, Collada or OBJ file | [`import`], or [`Scene::open`] and [`SceneSource`] in memory |
//! | Move many nodes in each frame | [`Engine::place_many`], with [`Handle`]s, or [`command::Place`] |
//! | Get the depth and the node of each pixel | [`command::Capture`] |
//! | Make a scene with no files | [`Scene::empty`] and [`Scene::define_mesh`] |
//! | Draw into a window or a texture | [`Canvas`], or [`Renderer::draw`] |
//! | Take commands from other processes | [`Server`] |
//! | Record an exercise and show it again | [`Engine::record`] and [`Replay`] |
//! | Tell errors apart | [`Error::kind`] |
//! | Get a log | Any `tracing` subscriber, and [`Gpu::forward_log`] for wgpu's messages |
//!
//! ```no_run
#![doc = include_str!("../examples/film.rs")]
//! ```

// The command line and the examples that it includes name the library as any user does.
#[cfg(feature = "cli")]
extern crate self as vizir;

mod animation;
#[cfg(feature = "cli")]
#[doc(hidden)]
pub mod cli;
pub mod command;
mod engine;
mod model;
mod nodes;
mod offline;
mod raycast;
mod render;
mod scene;
mod server;

pub use animation::{
    cameras::Camera,
    player::{Player, Shot},
    segment::Segment,
};
pub use command::{Command, Event, Hit, HitDetails, Repeat, Reply};
#[doc(hidden)]
pub use engine::workload;
pub use engine::{
    ClipInfo, Engine, EngineOptions, Handle, Imported, Info, MaterialInfo, OutlineNode, Picture, Placement,
    RecordedEvent, Renderer, Replay, Report, Scene, SceneSource, Screen, Snapshot, bake, builtin, builtin_names, check,
    import,
};
pub use model::tone_mapping::ToneMapping;
pub use offline::bake::{BakeOptions, Baked};
pub use render::{
    device::{
        canvas::Canvas,
        gpu::{DeviceMemory, Gpu},
        timing::PassTime,
    },
    settings::Settings,
    statistics::Statistics,
};
pub use scene::view::{Projection, View};
pub use server::{Links, Server};
pub use vizir_formats::{Error, ErrorKind, Result, Warning, WarningKind, material::Filtering};
pub use vizir_importer::{ImportOptions, Summary, UpAxis};
/// The version of wgpu whose types the API takes.
pub use wgpu;
