//! Dead reckoning: extrapolates nodes between the poses that a slow simulation sends. Only the picture is affected.

use crate::scene::{
    graph::{Graph, NodeId, Serial},
    pose::Pose,
};
use glam::DQuat;
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Poses further apart than this, in seconds, are jumps and not motion.
const MAX_INTERVAL: f64 = 1.0;
/// Poses closer together than this are parts of one, such as a position and then a rotation.
const MIN_INTERVAL: f64 = 0.002;
/// The number of intervals for which a node is extrapolated without a new pose. It takes as many to return to its last
/// pose.
const MAX_EXTRAPOLATION: f64 = 2.0;
/// The length, in poses, of the moving average of the interval.
const INTERVAL_WINDOW: f64 = 20.0;
/// The length, in poses, of the moving average that smooths the arrival times.
const JITTER_WINDOW: f64 = 8.0;

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
struct Extrapolator {
    pose: Pose,
    previous: Pose,
    /// When the pose arrived. Poses are taken in once a frame, so this jitters.
    arrival: f64,
    /// The estimated time at which the pose was valid.
    time: f64,
    /// The mean time between poses.
    interval: f64,
    /// The number of intervals measured.
    count: f64,
    /// The shown pose's offset from the new prediction at arrival. It decays to zero, so that the node does not jump.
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
        let ahead = if age <= MAX_EXTRAPOLATION { age } else { (2.0 * MAX_EXTRAPOLATION - age).max(0.0) };
        Pose {
            position: pose.position + (pose.position - previous.position) * ahead,
            rotation: DQuat::IDENTITY.slerp(pose.rotation * previous.rotation.inverse(), ahead) * pose.rotation,
        }
    }

    fn shown(&self, now: f64) -> Pose {
        let predicted = self.predicted(now);
        let decay = (1.0 - (now - self.arrival) / (MAX_EXTRAPOLATION * self.interval)).max(0.0);
        Pose {
            position: predicted.position + self.error.position * decay,
            rotation: (DQuat::IDENTITY.slerp(self.error.rotation, decay) * predicted.rotation).normalize(),
        }
    }

    /// Whether the node has long since returned to its last pose.
    fn has_expired(&self, now: f64) -> bool {
        now - self.arrival > 3.0 * MAX_EXTRAPOLATION * self.interval
    }

    fn next(self, now: f64, pose: Pose, age: Option<f64>) -> Self {
        let since_arrival = now - self.arrival;
        if since_arrival > MAX_INTERVAL.min(2.0 * MAX_EXTRAPOLATION * self.interval)
            || since_arrival < MIN_INTERVAL && self.count == 0.0
        {
            return Self::new(if since_arrival < MIN_INTERVAL { self.arrival } else { now }, pose, age);
        }
        let mut next = Self { pose, ..self };
        let sample_interval =
            age.map(|age| now - age - self.time).filter(|&sample_interval| sample_interval >= MIN_INTERVAL);
        if sample_interval.is_some() || since_arrival >= MIN_INTERVAL {
            next.arrival = now;
            next.count += 1.0;
            next.interval +=
                (sample_interval.unwrap_or(since_arrival) - self.interval) / next.count.min(INTERVAL_WINDOW);
        }
        if let Some(sample_interval) = sample_interval {
            next.time = self.time + sample_interval;
            // The velocity is that of the two poses, however far their times are from the mean interval.
            let interval_ratio = next.interval / sample_interval;
            next.previous.position = pose.position.lerp(self.pose.position, interval_ratio);
            next.previous.rotation = pose.rotation.slerp(self.pose.rotation, interval_ratio);
        } else if since_arrival >= MIN_INTERVAL {
            next.previous = self.pose;
            let expected_time = self.time + next.interval;
            next.time = (expected_time + (now - expected_time) / next.count.min(JITTER_WINDOW))
                .clamp(now - next.interval, now + next.interval);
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
    /// Records a node's new pose. `age` is the seconds since it was valid; without it, that is estimated from arrival
    /// times.
    pub fn add(&mut self, node: Serial, now: f64, pose: Pose, age: Option<f64>) {
        let entry = self.0.entry(node).and_modify(|entry| *entry = entry.next(now, pose, age));
        entry.or_insert_with(|| Extrapolator::new(now, pose, age));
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

    /// Moves the nodes to their extrapolated poses. Returns their true poses, for [`swap_poses`] to restore.
    pub fn apply(&mut self, graph: &mut Graph, now: f64) -> Vec<(NodeId, Pose)> {
        self.prune(graph, now);
        let shown =
            self.0.iter().filter_map(|(&node, extrapolator)| Some((graph.by_serial(node)?, extrapolator.shown(now))));
        let mut poses: Vec<_> = shown.collect();
        swap_poses(graph, &mut poses);
        poses
    }
}

/// Exchanges the nodes' poses with those in the list.
pub fn swap_poses(graph: &mut Graph, poses: &mut [(NodeId, Pose)]) {
    for (id, pose) in poses {
        let local = graph.edit(*id).local_mut();
        std::mem::swap(&mut local.translation, &mut pose.position);
        std::mem::swap(&mut local.rotation, &mut pose.rotation);
    }
}
