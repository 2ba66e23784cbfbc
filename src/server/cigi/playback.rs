//! The state of an entity's clip.

use serde_json::{Value, json};
use vizir_formats::cigi::{Animation, Entity};

#[derive(Default)]
pub struct Playback {
    /// The clip's resource name, its last frame and its own speed, once the model is there.
    pub clip: Option<(String, f64, f64)>,
    /// `None` at the start, which for a clip that runs backwards is its last frame.
    frame: Option<f64>,
    speed: Option<f64>,
    stated: Option<(Animation, bool, bool)>,
    is_running: bool,
    pub is_changed: bool,
}

impl Playback {
    pub fn control(&mut self, entity: &Entity) {
        let stated = (entity.animation, entity.is_backward, entity.is_looped);
        let before = self.stated.replace(stated);
        if before == Some(stated) && entity.animation != Animation::Play {
            return;
        }
        let was_paused = matches!(before, Some((Animation::Pause, ..)));
        if entity.animation == Animation::Stop || entity.animation == Animation::Play && !was_paused {
            self.frame = None;
        }
        (self.is_running, self.is_changed) = (matches!(entity.animation, Animation::Play | Animation::Continue), true);
    }

    pub fn seek(&mut self, frame: f64) {
        (self.frame, self.is_changed) = (Some(frame), true);
    }

    pub fn set_speed(&mut self, fps: f64) {
        (self.speed, self.is_changed) = (Some(fps), true);
    }

    /// The frame, the frames a second, the last frame, and whether it loops.
    fn course(&self) -> Option<(f64, f64, f64, bool)> {
        let ((_, last, own), (_, is_backward, is_looped)) = (self.clip.as_ref()?, self.stated?);
        let (start, sign) = if is_backward { (*last, -1.0) } else { (0.0, 1.0) };
        let fps = if self.is_running { sign * self.speed.unwrap_or(*own) } else { 0.0 };
        Some((self.frame.unwrap_or(start), fps, *last, is_looped))
    }

    /// Keeps up with the engine. Gives whether a clip that plays once has reached its end.
    pub fn advance(&mut self, seconds: f64) -> bool {
        let course = self.course().filter(|(_, fps, ..)| *fps != 0.0 && !self.is_changed);
        let Some((frame, fps, last, is_looped)) = course else { return false };
        let frame = frame + fps * seconds;
        self.frame = Some(if is_looped { frame.rem_euclid(last + 1.0) } else { frame.clamp(0.0, last) });
        self.is_running = is_looped || if fps > 0.0 { frame < last } else { frame > 0.0 };
        !self.is_running
    }

    /// The command for a model, but for its `node`, if one is due.
    pub fn command(&mut self) -> Option<Value> {
        let (frame, fps, _, looped) = self.course().filter(|_| std::mem::take(&mut self.is_changed))?;
        let clip = &self.clip.as_ref()?.0;
        Some(json!({"cmd": "animate", "clip": clip, "frame": frame, "fps": fps, "loop": looped}))
    }
}
