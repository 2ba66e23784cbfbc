//! Dead reckoning: extrapolates nodes between the poses that a slow model sends, for the picture alone.

use crate::scene::graph::{Graph, NodeId, Serial};
use glam::{DQuat, DVec3};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Poses further apart than this, in seconds, are jumps and not motion.
const MAX_INTERVAL: f64 = 1.0;
/// Poses closer together than this are parts of one, such as a position and then a rotation.
const MIN_INTERVAL: f64 = 0.002;
/// The intervals for which a node is extrapolated with no new pose. It then takes as long to go back to its last pose.
const COASTING: f64 = 2.0;
/// The most poses over which the interval is averaged, and the most over which the jitter of their arrival is.
const INTERVAL_WINDOW: f64 = 20.0;
const JITTER_WINDOW: f64 = 8.0;

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pose {
    pub position: DVec3,
    pub rotation: DQuat,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Extrapolator {
    pose: Pose,
    previous: Pose,
    /// When the pose came. Poses come with the frames, so this jitters.
    arrival: f64,
    /// When the pose is taken to have been true.
    time: f64,
    /// The mean time between poses, and how many have gone into it.
    interval: f64,
    count: f64,
    /// How far the picture was from the new prediction when the pose came. It decays, so that nothing jumps.
    error: Pose,
}

impl Extrapolator {
    fn new(now: f64, pose: Pose, age: Option<f64>) -> Self {
        let time = now - age.unwrap_or(0.0);
        Self { pose, previous: pose, arrival: now, time, interval: MAX_INTERVAL, count: 0.0, error: Pose::default() }
    }

    fn predicted(&self, now: f64) -> Pose {
        let Self { pose, previous, .. } = self;
        let age = (now - self.time) / self.interval;
        let ahead = if age <= COASTING { age } else { (2.0 * COASTING - age).max(0.0) };
        Pose {
            position: pose.position + (pose.position - previous.position) * ahead,
            rotation: DQuat::IDENTITY.slerp(pose.rotation * previous.rotation.inverse(), ahead) * pose.rotation,
        }
    }

    fn shown(&self, now: f64) -> Pose {
        let predicted = self.predicted(now);
        let decay = (1.0 - (now - self.arrival) / (COASTING * self.interval)).max(0.0);
        Pose {
            position: predicted.position + self.error.position * decay,
            rotation: (DQuat::IDENTITY.slerp(self.error.rotation, decay) * predicted.rotation).normalize(),
        }
    }

    /// Whether it has long been back at its last pose.
    fn has_expired(&self, now: f64) -> bool {
        now - self.arrival > 3.0 * COASTING * self.interval
    }

    fn next(self, now: f64, pose: Pose, age: Option<f64>) -> Self {
        let gap = now - self.arrival;
        if gap > MAX_INTERVAL.min(2.0 * COASTING * self.interval) || gap < MIN_INTERVAL && self.count == 0.0 {
            return Self::new(if gap < MIN_INTERVAL { self.arrival } else { now }, pose, age);
        }
        let mut next = Self { pose, ..self };
        let span = age.map(|age| now - age - self.time).filter(|&span| span >= MIN_INTERVAL);
        if span.is_some() || gap >= MIN_INTERVAL {
            next.arrival = now;
            next.count += 1.0;
            next.interval += (span.unwrap_or(gap) - self.interval) / next.count.min(INTERVAL_WINDOW);
        }
        if let Some(span) = span {
            next.time = self.time + span;
            // The velocity is that of the two poses, however far their times are from the mean interval.
            let share = next.interval / span;
            next.previous.position = pose.position.lerp(self.pose.position, share);
            next.previous.rotation = pose.rotation.slerp(self.pose.rotation, share);
        } else if gap >= MIN_INTERVAL {
            next.previous = self.pose;
            let due = self.time + next.interval;
            next.time =
                (due + (now - due) / next.count.min(JITTER_WINDOW)).clamp(now - next.interval, now + next.interval);
        }
        let shown = self.shown(now);
        let predicted = next.predicted(now);
        next.error.position = shown.position - predicted.position;
        next.error.rotation = shown.rotation * predicted.rotation.inverse();
        next
    }
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Smoothing(BTreeMap<Serial, Extrapolator>);

impl Smoothing {
    /// Takes a node's new pose. Without `age`, the seconds since it was true, that is guessed from when poses come.
    pub fn add(&mut self, node: Serial, now: f64, pose: Pose, age: Option<f64>) {
        let known = self.0.entry(node).and_modify(|known| *known = known.next(now, pose, age));
        known.or_insert_with(|| Extrapolator::new(now, pose, age));
    }

    pub fn remove(&mut self, node: Serial) {
        self.0.remove(&node);
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Drops the nodes that have come to rest or been removed.
    pub fn prune(&mut self, graph: &Graph, now: f64) {
        self.0.retain(|&node, extrapolator| !extrapolator.has_expired(now) && graph.by_serial(node).is_some());
    }

    /// Puts the nodes where the picture should show them. Gives their true poses, for [`swap_poses`].
    pub fn apply(&mut self, graph: &mut Graph, now: f64) -> Vec<(NodeId, Pose)> {
        self.prune(graph, now);
        let shown = self.0.iter().filter_map(|(&node, own)| Some((graph.by_serial(node)?, own.shown(now))));
        let mut poses: Vec<_> = shown.collect();
        swap_poses(graph, &mut poses);
        poses
    }
}

/// Poses nodes, and leaves the poses that they had in the list.
pub fn swap_poses(graph: &mut Graph, poses: &mut [(NodeId, Pose)]) {
    for (id, pose) in poses {
        let local = &mut graph.edit(*id).local;
        std::mem::swap(&mut local.translation, &mut pose.position);
        std::mem::swap(&mut local.rotation, &mut pose.rotation);
    }
}
