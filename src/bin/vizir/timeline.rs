//! What `play` and `render` draw: a scene by its own cameras, or a recorded exercise.

use vizir::{Engine, Player, Replay, Result, Scene, View};

pub enum Timeline {
    Scene(Box<Engine>),
    /// With the camera to use in place of the exercise's own.
    Replay(Box<Replay>, Option<String>),
}

impl Timeline {
    /// It has no renderer yet.
    pub fn of_scene(scene: Scene) -> Self {
        Self::Scene(Engine::new(scene, None).into())
    }

    pub fn engine(&mut self) -> &mut Engine {
        match self {
            Self::Scene(engine) => engine,
            Self::Replay(replay, _) => replay.engine(),
        }
    }

    pub fn player(&self) -> Player {
        match self {
            Self::Scene(engine) => engine.scene().player(),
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
}
