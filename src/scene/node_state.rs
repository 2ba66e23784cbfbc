//! The one interface between the scene and the node types that have state of their own, such as ground.

use super::ray::{Ray, RayHit};
use crate::model::bounds::Aabb;
use glam::{DAffine3, DVec3};
use std::{any::Any, path::Path, time::Duration};
use vizir_formats::{Error, Result};

/// A node's state beyond its attributes. It needs no GPU; the node type's `Source` draws it. Space is the node's own.
///
/// What it shows and answers must follow from its commands and the total of its time, and not from the sizes of the
/// steps or the speed of a thread, so that a replay equals the exercise.
pub trait NodeState: Any + Send + Sync {
    /// The nearest surface within the ray's reach.
    fn ray(&mut self, ray: &Ray) -> Result<Option<RayHit>>;

    /// For the ray tracer, from many threads at once: the nearest surface that the view from `eye` shows, of what
    /// [`follow`](NodeState::follow) has brought in. The normal is the one to light it by, and `details` stays empty.
    ///
    /// Behind a see-through surface the ray is sent on from just past it, and must not strike that one again.
    fn trace(&self, _ray: &Ray, _eye: DVec3) -> Option<RayHit> {
        None
    }

    /// The box around it in the world, where the node's attributes do not give that.
    fn bounds(&self, _world_from_node: &DAffine3) -> Aabb {
        Aabb::EMPTY
    }

    /// How far from the eye it is drawn.
    fn view_distance(&self) -> f64 {
        f64::INFINITY
    }

    /// A copy to go back to. A replay takes one for each second, so it should share what has not changed.
    fn fork(&self) -> Box<dyn NodeState>;

    /// Lets simulated time pass.
    fn advance(&mut self, _step: Duration) {}

    /// Comes before each picture, with the eyes of its camera and its monitors. Unless `is_live`, all that they can see
    /// must be there when it returns.
    fn follow(&mut self, _eyes: &[DVec3], _is_live: bool) {}

    /// Takes what has gone wrong in the background.
    fn problems(&mut self) -> Vec<Error> {
        Vec::new()
    }

    /// Writes what is not yet on disk, and waits for that.
    fn save(&mut self) -> Result<()> {
        Ok(())
    }

    /// A recording starts. Files that it will change are kept as they are now in `folder`, which does not yet exist.
    fn archive(&mut self, _folder: &Path) -> Result<()> {
        Ok(())
    }

    /// From now on it writes no file. With the folder of an [`archive`](NodeState::archive), it starts from what is there.
    fn detach(&mut self, _archive: Option<&Path>) -> Result<()> {
        Ok(())
    }
}

impl Clone for Box<dyn NodeState> {
    fn clone(&self) -> Self {
        self.fork()
    }
}
