//! The playback of an entity's clip, by the animation fields of Entity Control.

use crate::command::Animate;
use vizir_formats::cigi::{AnimationState, EntityControl};

/// The clip of an entity's type.
pub struct EntityClip {
    pub resource: String,
    pub last_frame: f64,
    pub fps: f64,
}

#[derive(Clone, Copy, PartialEq)]
struct AnimationControl {
    state: AnimationState,
    is_backward: bool,
    is_looped: bool,
}

/// Where a clip is, and how it goes on.
struct Playhead {
    frame: f64,
    /// Below 0 backwards, and 0 at rest.
    fps: f64,
    last_frame: f64,
    is_looped: bool,
}

#[derive(Default)]
pub struct Playback {
    /// `None` until the model is there.
    pub clip: Option<EntityClip>,
    /// `None` at the start, which for a clip that runs backwards is its last frame.
    frame: Option<f64>,
    /// The host's speed, in place of the clip's own.
    fps: Option<f64>,
    control: Option<AnimationControl>,
    is_running: bool,
    /// The engine has not had a command for its present state.
    pub is_changed: bool,
}

impl Playback {
    pub fn control(&mut self, entity: &EntityControl) {
        let control =
            AnimationControl { state: entity.animation, is_backward: entity.is_backward, is_looped: entity.is_looped };
        let before = self.control.replace(control);
        if before == Some(control) && control.state != AnimationState::Play {
            return;
        }
        let was_paused = before.is_some_and(|before| before.state == AnimationState::Pause);
        if control.state == AnimationState::Stop || control.state == AnimationState::Play && !was_paused {
            self.frame = None;
        }
        self.is_running = matches!(control.state, AnimationState::Play | AnimationState::Continue);
        self.is_changed = true;
    }

    pub fn seek(&mut self, frame: f64) {
        self.frame = Some(frame);
        self.is_changed = true;
    }

    pub fn set_speed(&mut self, fps: f64) {
        self.fps = Some(fps);
        self.is_changed = true;
    }

    fn playhead(&self) -> Option<Playhead> {
        let clip = self.clip.as_ref()?;
        let control = self.control?;
        let direction = if control.is_backward { -1.0 } else { 1.0 };
        Some(Playhead {
            frame: self.frame.unwrap_or(if control.is_backward { clip.last_frame } else { 0.0 }),
            fps: if self.is_running { direction * self.fps.unwrap_or(clip.fps) } else { 0.0 },
            last_frame: clip.last_frame,
            is_looped: control.is_looped,
        })
    }

    /// Advances the playhead as the engine does. Returns whether a clip that plays once has reached its end.
    pub fn advance(&mut self, seconds: f64) -> bool {
        let playhead = self.playhead().filter(|playhead| playhead.fps != 0.0 && !self.is_changed);
        let Some(Playhead { frame, fps, last_frame, is_looped }) = playhead else { return false };
        let frame = frame + fps * seconds;
        self.frame = Some(if is_looped { frame.rem_euclid(last_frame + 1.0) } else { frame.clamp(0.0, last_frame) });
        self.is_running = is_looped || if fps > 0.0 { frame < last_frame } else { frame > 0.0 };
        !self.is_running
    }

    /// Returns the `animate` command for the model, if its state has changed. `path` gives the model's node.
    pub fn take_command(&mut self, path: impl FnOnce() -> String) -> Option<Animate> {
        let playhead = self.playhead().filter(|_| std::mem::take(&mut self.is_changed))?;
        let animate = Animate::new(path()).clip(&self.clip.as_ref()?.resource);
        Some(animate.frame(playhead.frame).fps(playhead.fps).looped(playhead.is_looped))
    }
}
