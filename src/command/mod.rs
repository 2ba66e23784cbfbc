//! The commands that an [`Engine`](crate::Engine) runs, its replies and its events, as plain data.
//!
//! Each command is a struct. `new` takes its required fields, a method of the same name sets each optional one, and
//! `into` makes it a [`Command`]. JSON is another form of the same values; `docs/commands.md` is its reference, and
//! [`Command::schema`] its JSON Schema.
//!
//! ```
//! use vizir::command::{Command, Set};
//!
//! let typed: Command = Set::new("Hook").position([0.0, -3.0, 0.0]).into();
//! let parsed: Command = r#"{"cmd": "set", "node": "Hook", "position": [0, -3, 0]}"#.parse()?;
//! assert_eq!(typed, parsed);
//! # Ok::<(), vizir::Error>(())
//! ```
//!
//! Space is right-handed, +Y up, in metres. A rotation is a quaternion (x, y, z, w), an angle is in degrees, and a
//! colour is linear RGB. A node is given by its name or, where names repeat, by a path such as `Crane2/Hook`.

mod appearance;
mod blocks;
mod capture;
mod contact;
mod environment;
mod event;
mod hit;
mod json;
mod lesson;
mod limits;
mod macros;
mod node_list;
mod nodes;
mod packed_array;
mod playback;
mod props;
mod queries;
mod reply;
mod resources;
mod schema;
mod stats;
mod terrain;

pub use appearance::*;
pub use blocks::*;
pub use capture::*;
pub use contact::*;
pub use environment::*;
pub use event::Event;
pub use hit::{Hit, HitDetails};
pub use lesson::*;
pub use limits::MAX_JSON_BYTES;
pub(crate) use limits::{MAX_IGNORED, check_numbers};
pub use node_list::NodeList;
pub(crate) use nodes::ParsedAdd;
pub use nodes::*;
pub use packed_array::PackedArray;
pub use playback::*;
pub use props::*;
pub use queries::*;
pub use reply::{NodeInfo, Reply};
pub use resources::*;
pub use stats::*;
pub use terrain::*;

use macros::command_enum;

command_enum! {
    /// Something for an [`Engine`](crate::Engine) to do or to answer.
    ///
    /// Make one from a struct of [this module](self) with `into`, or from JSON: with [`str::parse`], from a
    /// `serde_json::Value`, or by serde.
    pub enum Command {
        "step" => Step,
        "play" => Play,
        "pause" => Pause,
        "seek" => Seek,
        "mark" => Mark,
        "reset" => Reset,
        "camera" => SetCamera,
        "eye" => SetEye,
        "cctv" => SetCctv,
        "set" => Set,
        "set" => SetMany,
        "place" => Place,
        "attach" => Attach,
        "add" => Add,
        "remove" => Remove,
        "define_mesh" => DefineMesh,
        "define_texture" => DefineTexture,
        "define_material" => DefineMaterial,
        "free" => Free,
        "animate" => Animate,
        "morph" => Morph,
        "door" => SetDoor,
        "light" => SetLight,
        "fog" => SetFog,
        "environment" => SetEnvironment,
        "emitter" => SetEmitter,
        "material" => SetUniform,
        "highlight" => Highlight,
        "text" => SetText,
        "rope" => SetRope,
        "panel" => SetPanel,
        "label" => SetLabel,
        "shape" => SetShape,
        "watch" => Watch,
        "unwatch" => Unwatch,
    }
    queries {
        "get" => GetPose,
        "list" => ListNode,
        "ray" => CastRay,
        "ray" => CastRays,
        "pick" => Pick,
        "capture" => Capture,
        "identify" => Identify,
        "clearance" => GetClearance,
        "stats" => GetStats,
        "record" => Record,
        "snapshot" => SavePicture,
    }
    node_types {
        Terrain(TerrainCommand),
        Blocks(BlockCommand),
    }
}

impl Command {
    /// Refuses a number that is not finite or is past the limit, and a command too large to record. An engine does this
    /// before it runs a command, however that was made.
    pub(crate) fn check(&self) -> vizir_formats::Result<()> {
        limits::check_command(self)
    }
}
