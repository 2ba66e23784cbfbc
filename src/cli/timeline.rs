//! What `play` and `render` draw: a scene by its own cameras, or a recorded exercise.

use vizir::{Engine, Player, Replay, Result, Scene, View};

pub enum Timeline {
    Scene(Box<Engine>),
    Replay {
        replay: Box<Replay>,
        /// The camera to use in place of the exercise's own.
        camera: Option<String>,
    },
}

impl Timeline {
    /// Makes the timeline of a scene, with no renderer yet.
    pub fn of_scene(scene: Scene) -> Self {
        Self::Scene(Engine::new(scene, None).into())
    }

    pub fn engine(&mut self) -> &mut Engine {
        match self {
            Self::Scene(engine) => engine,
            Self::Replay { replay, .. } => replay.engine(),
        }
    }

    pub fn replay(&mut self) -> Option<&mut Replay> {
        if let Self::Replay { replay, .. } = self { Some(replay) } else { None }
    }

    pub fn player(&self) -> Player {
        match self {
            Self::Scene(engine) => engine.scene().player(),
            Self::Replay { replay, .. } => replay.player(),
        }
    }

    /// Goes to a frame of its player, and returns the view to draw. `view` is the player's at that frame.
    pub fn go_to(&mut self, frame: f64, view: View) -> Result<View> {
        match self {
            Self::Scene(_) => Ok(view),
            Self::Replay { replay, camera } => replay.seek_frame(frame).and_then(|()| replay.view(camera.as_deref())),
        }
    }
}
