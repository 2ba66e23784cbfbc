//! Clips that the application starts on a node's subtree: blended, layered and additive, in Horde3D's stages.

use crate::scene::graph::{Graph, NodeId};
use glam::{DQuat, DVec3};
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;
use std::{collections::BTreeMap, sync::Arc, time::Duration};
use vizir_formats::{animation::Clip, transform::Transform};

/// How a clip plays in a stage.
#[derive(Clone, Copy)]
pub struct Playing {
    /// The frame at the start.
    pub frame: f64,
    /// Frames a second: 0 holds the frame, and below 0 runs backwards.
    pub fps: f64,
    /// Whether it starts again after its last frame, or holds that.
    pub looped: bool,
    pub weight: f64,
    /// Higher layers take their weight first, and lower ones share what is left.
    pub layer: i32,
    /// Its difference from its own frame 0 is added to the other stages' result.
    pub additive: bool,
}

#[derive(Clone)]
struct Stage {
    clip: Arc<Clip>,
    playing: Playing,
    elapsed: Duration,
    /// Each node that it moves, with its track.
    tracks: Vec<(NodeId, usize)>,
}

impl Stage {
    fn frame(&self) -> f64 {
        let frame = self.playing.frame + self.elapsed.as_secs_f64() * self.playing.fps;
        if self.playing.looped { frame.rem_euclid(self.clip.frames.max(1).into()) } else { frame }
    }
}

#[derive(Clone, Default)]
pub struct Mixer {
    /// By the node that they were started on, and their number there.
    stages: BTreeMap<(NodeId, u32), Stage>,
    /// The transform of each node from before a stage first moved it.
    rest: SecondaryMap<NodeId, Transform>,
    is_stale: bool,
}

impl Mixer {
    /// Starts a clip on the subtree of `top`, in place of what that stage played. Gives the nodes that it moves.
    pub fn start(
        &mut self,
        graph: &Graph,
        key: (NodeId, u32),
        top: NodeId,
        clip: Arc<Clip>,
        playing: Playing,
    ) -> Vec<NodeId> {
        let by_name: FxHashMap<&str, usize> = clip.tracks.iter().map(|track| track.name.as_str()).zip(0..).collect();
        let track = |(id, node): (NodeId, &crate::scene::graph::Node)| {
            Some((id, *by_name.get(node.track.as_deref().unwrap_or(&node.name))?))
        };
        let tracks: Vec<(NodeId, usize)> = graph.subtree(top).filter_map(track).collect();
        let moved: Vec<NodeId> = tracks.iter().map(|&(id, _)| id).collect();
        if !moved.is_empty() {
            for &id in &moved {
                self.rest.entry(id).map(|entry| entry.or_insert(graph[id].local));
            }
            self.stages.insert(key, Stage { clip, playing, elapsed: Duration::ZERO, tracks });
            self.is_stale = true;
        }
        moved
    }

    /// Empties a stage. Nodes that nothing else moves go back to where they were.
    pub fn stop(&mut self, key: (NodeId, u32)) {
        self.is_stale |= self.stages.remove(&key).is_some();
    }

    /// Drops the nodes that have been removed.
    pub fn forget(&mut self, graph: &Graph) {
        self.stages.retain(|&(id, _), _| graph.has(id));
        self.stages.values_mut().for_each(|stage| stage.tracks.retain(|&(id, _)| graph.has(id)));
        self.rest.retain(|id, _| graph.has(id));
        self.is_stale = true;
    }

    pub fn advance(&mut self, step: Duration) {
        for stage in self.stages.values_mut().filter(|stage| stage.playing.fps != 0.0) {
            stage.elapsed = stage.elapsed.saturating_add(step);
            self.is_stale = true;
        }
    }

    /// Poses the graph.
    pub fn apply(&mut self, graph: &mut Graph) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        let mut stages: Vec<&Stage> = self.stages.values().filter(|stage| stage.playing.weight > 0.0).collect();
        stages.sort_by_key(|stage| std::cmp::Reverse(stage.playing.layer));
        let mut by_node = FxHashMap::<NodeId, Vec<(&Stage, usize)>>::default();
        for stage in stages {
            stage.tracks.iter().for_each(|&(id, track)| by_node.entry(id).or_default().push((stage, track)));
        }
        for (id, rest) in &self.rest {
            graph.edit(id).local = by_node.get(&id).map_or(*rest, |stages| mix(rest, stages));
        }
        self.rest.retain(|id, _| by_node.contains_key(&id));
    }
}

/// `stages` are sorted from the highest layer down.
fn mix(rest: &Transform, stages: &[(&Stage, usize)]) -> Transform {
    let at = |&(stage, track): &(&Stage, usize), frame| stage.clip.tracks[track].at(frame);
    let (additive, blended): (Vec<_>, Vec<_>) = stages.iter().copied().partition(|(stage, _)| stage.playing.additive);
    let (mut pose, mut taken) = (*rest, 0.0);
    let mut layers = blended.chunk_by(|a, b| a.0.playing.layer == b.0.playing.layer).peekable();
    while let Some(layer) = layers.next() {
        let total: f64 = layer.iter().map(|(stage, _)| stage.playing.weight).sum();
        let share = (1.0 - taken) * if layers.peek().is_some() { total.min(1.0) } else { 1.0 };
        for entry in layer {
            let weight = share * entry.0.playing.weight / total;
            taken += weight;
            pose = pose.blend(&at(entry, entry.0.frame()), weight / taken);
        }
    }
    for entry in &additive {
        let (first, now, weight) = (at(entry, 0.0), at(entry, entry.0.frame()), entry.0.playing.weight);
        let growth = Some(now.scale / first.scale).filter(|growth| growth.is_finite()).unwrap_or(DVec3::ONE);
        pose.rotation *= DQuat::IDENTITY.slerp(first.rotation.inverse() * now.rotation, weight);
        pose.translation += (now.translation - first.translation) * weight;
        pose.scale *= DVec3::ONE.lerp(growth, weight);
    }
    Transform { shear: rest.shear, ..pose }
}
