//! The one interface between the scene and the node types that have state of their own, such as ground.

use super::{
    ray::{AlphaThreshold, Ray, RayHit},
    solid::Solid,
};
use crate::model::bounds::Aabb;
use glam::{DAffine3, DVec3};
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::{any::Any, path::Path, time::Duration};
use vizir_formats::{
    Error, Result,
    blob::{Base64, Blob},
    recording,
};

/// A [`NodeState`] as a value.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct NodeStateSnapshot {
    data: Base64,
    /// Its bulk, in pieces that seldom change. A recording stores each once.
    pub blobs: Vec<Blob>,
}

impl NodeStateSnapshot {
    /// `data` is of a type of the node type's own.
    pub fn new(data: &impl Serialize, blobs: Vec<Blob>) -> Result<Self> {
        Ok(Self { data: recording::pack(data)?, blobs })
    }

    pub fn data<T: DeserializeOwned>(&self) -> Result<T> {
        recording::unpack(&self.data)
    }
}

/// A node's state beyond its attributes. It needs no GPU; the node type's `DrawProvider` draws it. Space is the node's own.
///
/// What it shows and answers must follow from its commands and the total of its time, and not from the sizes of the
/// steps or the speed of a thread, so that a replay equals the exercise.
pub trait NodeState: Any + Send + Sync {
    /// Returns the nearest surface along the ray whose opacity meets the threshold.
    fn ray(&mut self, ray: &Ray, threshold: AlphaThreshold) -> Result<Option<RayHit>>;

    /// Returns a box that holds every hit in every state. An edit makes no scene delta, so the TLAS asks only when the
    /// node moves.
    fn ray_bounds(&self) -> Aabb {
        Aabb::EVERYWHERE
    }

    /// Returns its surface, if `clearance` and `watch` are to find it.
    fn solid(&mut self) -> Option<&mut dyn Solid> {
        None
    }

    /// For the ray tracer, from many threads at once: the nearest surface that the view from `eye` shows, of what
    /// [`stream_around`](NodeState::stream_around) has brought in. The normal is the one to light it by, and `details` stays empty.
    ///
    /// Behind a translucent surface the ray is sent on from just past it, and must not hit that one again.
    fn trace(&self, _ray: &Ray, _eye: DVec3) -> Option<RayHit> {
        None
    }

    /// Returns the tight box around it in the world.
    fn bounds(&self, world_from_node: &DAffine3) -> Aabb;

    /// Returns how far from the eye it is drawn, if there is a limit.
    fn view_distance(&self) -> Option<f64> {
        None
    }

    /// Returns a copy that shares what is large and writes no file, for warming pipelines up on another thread.
    fn fork(&self) -> Box<dyn NodeState>;

    /// Lets simulated time pass.
    fn advance(&mut self, _step: Duration) {}

    /// Comes before each picture, with the eyes of its camera and its monitors. Unless `is_live`, all that they can see
    /// must be there when it returns.
    fn stream_around(&mut self, _eyes: &[DVec3], _is_live: bool) {}

    /// Takes what has gone wrong in the background.
    fn problems(&mut self) -> Vec<Error> {
        Vec::new()
    }

    /// Writes what is not yet on disk, and waits for that.
    fn save(&mut self) -> Result<()> {
        Ok(())
    }

    /// Returns all that commands and time have changed. Equal states give equal snapshots, whatever led to them.
    fn snapshot(&mut self) -> Result<NodeStateSnapshot>;

    /// Goes to the state of a snapshot of the same node. From then on it writes no file.
    fn restore(&mut self, snapshot: &NodeStateSnapshot) -> Result<()>;

    /// Like [`NodeState::restore`], for a `reset`: a node that writes its files goes on doing so.
    fn rewind(&mut self, snapshot: &NodeStateSnapshot) -> Result<()> {
        self.restore(snapshot)
    }

    /// Whether it changes the files that it is loaded from. A replica must then be sent its state.
    fn is_persistent(&self) -> bool {
        false
    }

    /// Keeps other processes from changing its files, if it can, since that would reach no replica.
    fn lock(&mut self) {}

    /// From now on it writes no file. `archive` has its files as a recording of version 1 kept them.
    fn detach(&mut self, _archive: Option<&Path>) -> Result<()> {
        Ok(())
    }
}

impl Clone for Box<dyn NodeState> {
    fn clone(&self) -> Self {
        self.fork()
    }
}
