//! The options that choose what is played: a segment of a camera or of a recording, and its rate.

use crate::cli::timeline::Timeline;
use clap::{Args, ValueEnum};
use std::path::PathBuf;
use vizir::{Engine, Error, ErrorKind, Repeat, Replay, Result, Scene, Segment};

#[derive(Args)]
#[command(next_help_heading = "Segment")]
pub struct SegmentArgs {
    /// The camera [default: the first that moves]
    #[arg(long, value_name = "NAME")]
    camera: Option<String>,
    /// Look at the whole scene from outside, whatever its cameras; the camera gives only the frames and the time
    #[arg(long)]
    pub fit: bool,
    /// The first frame [default: 0]
    #[arg(long, value_name = "A", allow_negative_numbers = true)]
    from: Option<i64>,
    /// The last frame; if it is before A, the segment runs backwards [default: the camera's last]
    #[arg(long, value_name = "B", allow_negative_numbers = true)]
    to: Option<i64>,
    /// Just this frame
    #[arg(long, value_name = "K", allow_negative_numbers = true, conflicts_with_all = ["from", "to"])]
    frame: Option<i64>,
    /// Swap A and B
    #[arg(long)]
    reverse: bool,
    /// The speed, in track frames a second: 25, 30, 50, 60 or any other [default: the track's own]
    #[arg(long, value_name = "F", value_parser = positive)]
    fps: Option<f64>,
}

impl SegmentArgs {
    pub fn segment(&self) -> Segment {
        self.camera.iter().fold(self.frames(), Segment::camera)
    }

    /// The segment without its camera, as of a recording.
    fn frames(&self) -> Segment {
        let segment = self.from.or(self.frame).into_iter().fold(Segment::default(), Segment::from);
        let segment = self.to.or(self.frame).into_iter().fold(segment, Segment::to);
        let segment = self.fps.into_iter().fold(segment, Segment::fps);
        if self.reverse { segment.reversed() } else { segment }
    }
}

#[derive(Args, Default)]
#[command(next_help_heading = "Segment")]
pub struct ReplayArg {
    /// Show this recording of `vizir serve`; its frames count 30 to the second, and --camera replaces its own
    #[arg(long, value_name = "FILE")]
    replay: Option<PathBuf>,
    /// Show the recording although the scene's files have changed since it was made
    #[arg(long, requires = "replay")]
    ignore_changes: bool,
    /// Show the recording as the observer saw it
    #[arg(long, requires = "replay")]
    observer: bool,
}

impl ReplayArg {
    /// Names a recording, as `--replay` and `--observer` would.
    pub fn of(recording: PathBuf, observer: bool) -> Self {
        Self { replay: Some(recording), ignore_changes: false, observer }
    }

    /// Opens the recording, if one is named, and else plays the scene itself. A reload is there to show changed files.
    pub fn timeline(&self, scene: Scene, segment: &SegmentArgs, is_reload: bool) -> Result<Timeline> {
        let Some(recording) = &self.replay else { return Ok(Timeline::of_scene(scene)) };
        let engine = Engine::new(scene, None);
        let mut replay = if self.ignore_changes || is_reload {
            Replay::open_ignoring_changes(engine, recording)?
        } else {
            Replay::open(engine, recording).map_err(suggest_ignoring_changes)?
        };
        replay.set_observing(self.observer);
        Ok(Timeline::Replay { replay: replay.into(), camera: segment.camera.clone() })
    }

    /// The segment for the timeline's player.
    pub fn segment(&self, segment: &SegmentArgs) -> Segment {
        if self.replay.is_some() { segment.frames() } else { segment.segment() }
    }
}

fn suggest_ignoring_changes(error: Error) -> Error {
    match error.kind() {
        kind @ ErrorKind::ContentMismatch => {
            Error::new(format!("{error}; --ignore-changes shows it in the content as it is now")).with_kind(kind)
        }
        _ => error,
    }
}

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Segment")]
pub struct RateArg {
    /// Pictures a second [default: the speed]
    #[arg(long, value_name = "R", value_parser = positive)]
    pub rate: Option<f64>,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum RepeatArg {
    Once,
    Loop,
    PingPong,
}

impl From<RepeatArg> for Repeat {
    fn from(repeat: RepeatArg) -> Self {
        match repeat {
            RepeatArg::Once => Self::Once,
            RepeatArg::Loop => Self::Loop,
            RepeatArg::PingPong => Self::PingPong,
        }
    }
}

pub fn positive(word: &str) -> Result<f64, &'static str> {
    word.parse().ok().filter(|&number: &f64| number > 0.0 && number.is_finite()).ok_or("it must be a number above 0")
}
