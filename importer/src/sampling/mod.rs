//! Samples a file's animation into clips and camera frames, for every reader.
//!
//! A reader builds its whole `SourceScene` without animation. It describes each animated thing as a channel: the times of
//! the [`Keys`] that drive it, and a function from time to its value, in the scene's space and units. [`sample`] then
//! chooses the frame rate and the takes that play, lays out the frames, finds the cuts and checks the limits.

mod cameras;
mod channels;
mod clips;
mod grid;
mod keys;
mod pruning;
mod timeline;
mod track;

pub use channels::{Channels, Curves, Evaluate};
pub use grid::frame_rate;
pub use keys::{Extrapolation, Keys};

use crate::{options::ImportOptions, source::SourceScene};
use timeline::Timeline;
use vizir_formats::{Result, SourceLocation, Warnings, track::DEFAULT_FPS};

/// All the animation of a file.
#[derive(Default)]
pub struct Animation<'a> {
    /// In the file's order.
    pub takes: Vec<Take<'a>>,
    /// The channels that belong to no take. Each plays unless a take that plays has the same target.
    pub loose: Channels<'a>,
    /// The start and end of the file's timeline in seconds, if it states them. Repeating curves run at least so far.
    pub range: Option<[f64; 2]>,
    /// The frame rate of the file's timeline, if it states one. It is used unless keys were baked at another.
    pub stated_fps: Option<f64>,
}

/// A named clip before it is sampled: a take or animation stack in FBX, and an animation in glTF.
#[derive(Default)]
pub struct Take<'a> {
    pub place: SourceLocation,
    /// It may be empty, or another take's too.
    pub name: String,
    /// Its start and end in seconds. With none, it spans its keys.
    pub range: Option<[f64; 2]>,
    /// Whether the file marks it as the one to play.
    pub is_active: bool,
    pub channels: Channels<'a>,
}

/// Sets the scene's `fps` and `clips`, and each camera's `motion`. Every reader calls it, even with no animation.
/// It applies the options `fps` and `clip`.
pub fn sample(
    scene: &mut SourceScene,
    animation: Animation,
    options: &ImportOptions,
    warnings: &mut Warnings,
) -> Result<()> {
    let Animation { mut takes, mut loose, range, stated_fps } = animation;
    takes.retain(|take| !take.channels.is_empty());
    let all_channels = || takes.iter().map(|take| &take.channels).chain([&loose]);
    let all_keys = || all_channels().flat_map(Channels::keys);
    all_keys().try_for_each(Keys::check)?;
    let baked_fps = || frame_rate(cameras::keys(scene, all_channels()), all_keys());
    scene.fps = options.fps.or_else(baked_fps).or(stated_fps).unwrap_or(DEFAULT_FPS);
    let mut all: Vec<_> = takes.iter_mut().map(|take| &mut take.channels).chain([&mut loose]).collect();
    pruning::prune(&mut all, scene, warnings);

    let timeline = Timeline::choose(scene, &takes, &loose, range, options.clip.as_deref())?;
    let motions = cameras::sample(scene, &timeline)?;
    scene.clips = clips::sample(scene, &takes, &timeline, warnings)?;
    for (camera, motion) in scene.cameras.iter_mut().zip(motions) {
        camera.motion = motion;
    }
    Ok(())
}
