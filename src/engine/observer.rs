//! The observer's view: a second camera on the same scene, which also shows what is for the observer alone.

use super::{Engine, outputs::Steering};
use crate::scene::view::View;

impl Engine {
    /// The observer's present view, for [`Engine::draw`] or [`Engine::picture_of`].
    pub fn observer_view(&mut self) -> View {
        self.outputs.observer.view(&self.state)
    }

    /// Whether the view of [`Engine::steer_observer`] is still in use.
    pub fn is_observer_steered(&mut self) -> bool {
        self.outputs.observer.steering(&self.state).is_some()
    }

    /// Puts a view in place of the observer's camera, until a command sets another camera or this is called with `None`.
    /// That holds for this engine alone, which may be a follower's, and is not recorded.
    pub fn steer_observer(&mut self, view: Option<View>) {
        self.outputs.observer.steering =
            view.map(|view| Steering { view, replaced: self.state.observer_camera.clone() });
    }
}
