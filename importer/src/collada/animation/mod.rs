//! `<animation>`: from curves to frames. Curves are evaluated first and composed after, so a full turn stays a full
//! turn.

mod address;
mod channels;
mod clip;
mod curve;
mod frames;
mod stack;

pub use channels::{Channel, Channels, LENS_VALUES, apply_channels, cuts, frame_range};
pub use clip::ClipSampler;
pub use frames::FrameRange;
pub use stack::TransformStack;
