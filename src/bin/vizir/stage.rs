//! What `play` and `render` draw: a scene by its own cameras, or a recorded exercise.

use std::path::Path;
use vizir::{Engine, Picture, Player, Renderer, Replay, Result, Scene, View};

pub enum Stage {
    Scene(Box<(Scene, Renderer)>),
    /// With the camera to use in place of the exercise's own.
    Replay(Box<Replay>, Option<String>),
}

impl Stage {
    /// `camera` matters only with a recording.
    pub fn new(scene: Scene, renderer: Renderer, recording: Option<&Path>, camera: Option<&str>) -> Result<Self> {
        let Some(recording) = recording else { return Ok(Self::Scene((scene, renderer).into())) };
        Ok(Self::Replay(Replay::open(Engine::new(scene, Some(renderer)), recording)?.into(), camera.map(Into::into)))
    }

    pub fn player(&self) -> Player {
        match self {
            Self::Scene(both) => both.0.player(),
            Self::Replay(replay, _) => replay.player(),
        }
    }

    /// Goes to a frame of its player, which has a view there, and gives the view to draw.
    pub fn go_to(&mut self, frame: f64, view: View) -> Result<View> {
        match self {
            Self::Scene(_) => Ok(view),
            Self::Replay(replay, camera) => replay.seek_frame(frame).and_then(|()| replay.view(camera.as_deref())),
        }
    }

    pub fn picture(&mut self, view: &View, size: [u32; 2]) -> Result<Picture> {
        match self {
            Self::Scene(both) => both.1.resize(&both.0, size).and_then(|()| both.1.picture(&mut both.0, view)),
            Self::Replay(replay, _) => replay.engine().picture_of(view, size),
        }
    }
}
