//! The groups of options that several subcommands share.

mod drawing;
mod import;
mod paths;
mod scene;
mod screens;
mod segment;

pub use drawing::{DrawingArgs, FILTERINGS, SHADINGS};
pub use import::ImportArgs;
pub use paths::{existing_path, new_path};
pub use scene::{ContentArgs, SceneArgs};
pub use screens::ScreenArgs;
pub use segment::{RateArg, RepeatArg, ReplayArg, SegmentArgs, positive};
