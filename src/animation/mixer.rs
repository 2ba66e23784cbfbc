//! Mixes the clips that the application starts on a subtree: blended, layered and additive, like Horde3D's animation
//! stages.

use crate::scene::{
    graph::{Graph, Node, NodeId, Serial, SparseNodeMap},
    removal::Retired,
};
use glam::{DQuat, DVec3};
use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, sync::Arc, time::Duration};
use vizir_formats::{Result, animation::Clip, transform::Transform};

/// One of a node's animation stages.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub struct StageKey {
    /// The node that the clip was started on.
    pub node: Serial,
    pub number: u32,
}

/// Which clip a stage plays, and how.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Playback {
    /// The clip's resource name.
    pub clip: String,
    /// The frame at the start.
    pub frame: f64,
    /// Frames a second: 0 holds the frame, and below 0 runs backwards.
    pub fps: f64,
    /// Whether the clip loops. Otherwise it holds its last frame.
    pub looped: bool,
    pub weight: f64,
    /// Higher layers take their weight first, and lower ones share what is left.
    pub layer: i32,
    /// Whether the clip's difference from its frame 0 is added to the other stages' result.
    pub additive: bool,
}

struct AnimationStage {
    clip: Arc<Clip>,
    playback: Playback,
    elapsed: Duration,
    /// Each animated node, with the index of its track. Some of the nodes may have been removed since.
    tracks: Vec<(NodeId, usize)>,
}

/// The track of a stage that moves one node.
#[derive(Clone, Copy)]
struct Contribution<'a> {
    stage: &'a AnimationStage,
    track: usize,
}

impl Contribution<'_> {
    fn sample(&self, frame: f64) -> Transform {
        self.stage.clip.tracks[self.track].at(frame)
    }

    fn current(&self) -> Transform {
        let AnimationStage { clip, playback, elapsed, .. } = self.stage;
        let frame = playback.frame + elapsed.as_secs_f64() * playback.fps;
        self.sample(if playback.looped { frame.rem_euclid(clip.frames.max(1).into()) } else { frame })
    }
}

#[derive(Default)]
pub struct Mixer {
    stages: BTreeMap<StageKey, AnimationStage>,
    /// The transform of each node from before a stage first moved it.
    rest_pose: SparseNodeMap<Transform>,
    is_stale: bool,
}

/// The serialisable state of a [`Mixer`], taken after it has posed its graph.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct MixerSnapshot {
    stages: Vec<StageSnapshot>,
    rest_pose: BTreeMap<Serial, Transform>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
struct StageSnapshot {
    key: StageKey,
    playback: Playback,
    elapsed: Duration,
    tracks: Vec<(Serial, usize)>,
}

impl Mixer {
    /// Starts a clip on the subtree of `root`, in place of what that stage played. Returns the nodes that it animates.
    pub fn start(
        &mut self,
        graph: &Graph,
        key: StageKey,
        root: NodeId,
        clip: Arc<Clip>,
        playback: Playback,
    ) -> Vec<NodeId> {
        let by_name: FxHashMap<&str, usize> = clip.tracks.iter().map(|track| track.name.as_str()).zip(0..).collect();
        let track_of = |node: &Node| by_name.get(node.track.as_deref().unwrap_or(&node.name)).copied();
        let tracks: Vec<_> = graph.subtree(root).filter_map(|(id, node)| Some((id, track_of(node)?))).collect();
        let moved: Vec<NodeId> = tracks.iter().map(|&(id, _)| id).collect();
        if !moved.is_empty() {
            for &id in &moved {
                self.rest_pose.entry(id).map(|entry| entry.or_insert(*graph[id].local()));
            }
            self.stages.insert(key, AnimationStage { clip, playback, elapsed: Duration::ZERO, tracks });
            self.is_stale = true;
        }
        moved
    }

    /// Empties a stage. Nodes that no other stage animates return to their rest pose.
    pub fn stop(&mut self, key: StageKey) {
        self.is_stale |= self.stages.remove(&key).is_some();
    }

    pub fn remove_nodes(&mut self, Retired { nodes, serials, .. }: &Retired) {
        if !self.rest_pose.is_empty() {
            nodes.iter().for_each(|&id| _ = self.rest_pose.remove(id));
        }
        for run in serials {
            let stages = StageKey { node: run.start, number: 0 }..StageKey { node: run.end, number: 0 };
            self.is_stale |= self.stages.extract_if(stages, |_, _| true).count() > 0;
        }
    }

    pub fn advance(&mut self, step: Duration) {
        for stage in self.stages.values_mut().filter(|stage| stage.playback.fps != 0.0 && !step.is_zero()) {
            stage.elapsed = stage.elapsed.saturating_add(step);
            self.is_stale = true;
        }
    }

    /// Poses the graph.
    pub fn apply(&mut self, graph: &mut Graph) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        let mut stages: Vec<_> = self.stages.values().filter(|stage| stage.playback.weight > 0.0).collect();
        stages.sort_by_key(|stage| std::cmp::Reverse(stage.playback.layer));
        let mut by_node = FxHashMap::<NodeId, Vec<Contribution>>::default();
        for stage in stages {
            for &(id, track) in &stage.tracks {
                by_node.entry(id).or_default().push(Contribution { stage, track });
            }
        }
        for (id, rest) in &self.rest_pose {
            *graph.edit(id).local_mut() = by_node.get(&id).map_or(*rest, |contributions| blend(rest, contributions));
        }
        self.rest_pose.retain(|id, _| by_node.contains_key(&id));
    }

    /// The resource names of the clips that are playing.
    pub fn clip_names(&self) -> impl Iterator<Item = &str> {
        self.stages.values().map(|stage| stage.playback.clip.as_str())
    }

    pub fn snapshot(&self, graph: &Graph) -> MixerSnapshot {
        let stage_snapshot = |(&key, stage): (&StageKey, &AnimationStage)| StageSnapshot {
            key,
            playback: stage.playback.clone(),
            elapsed: stage.elapsed,
            tracks: stage.tracks.iter().filter_map(|&(id, track)| Some((graph.get(id)?.serial, track))).collect(),
        };
        MixerSnapshot {
            stages: self.stages.iter().map(stage_snapshot).collect(),
            rest_pose: self.rest_pose.iter().map(|(id, rest)| (graph[id].serial, *rest)).collect(),
        }
    }

    /// Rebuilds a mixer. `load_clip` returns the clip of a resource name, for the node that plays it.
    pub fn restore(
        snapshot: &MixerSnapshot,
        graph: &Graph,
        mut load_clip: impl FnMut(&str, NodeId) -> Result<Arc<Clip>>,
    ) -> Result<Self> {
        let mut mixer = Self::default();
        for StageSnapshot { key, playback, elapsed, tracks } in &snapshot.stages {
            let Some(owner) = graph.by_serial(key.node) else { continue };
            let clip = load_clip(&playback.clip, owner)?;
            let present = tracks.iter().filter(|(_, track)| *track < clip.tracks.len());
            let tracks = present.filter_map(|&(serial, track)| Some((graph.by_serial(serial)?, track))).collect();
            mixer.stages.insert(*key, AnimationStage { clip, playback: playback.clone(), elapsed: *elapsed, tracks });
        }
        let rest_pose = snapshot.rest_pose.iter().filter_map(|(&serial, rest)| Some((graph.by_serial(serial)?, *rest)));
        mixer.rest_pose.extend(rest_pose);
        Ok(mixer)
    }
}

/// Blends one node's contributions, which are sorted from the highest layer down, and then applies the additive ones.
fn blend(rest: &Transform, contributions: &[Contribution]) -> Transform {
    let (additive, blended): (Vec<&Contribution>, Vec<_>) =
        contributions.iter().partition(|contribution| contribution.stage.playback.additive);
    let mut pose = *rest;
    let mut weight_taken = 0.0;
    let mut layers = blended.chunk_by(|a, b| a.stage.playback.layer == b.stage.playback.layer).peekable();
    while let Some(layer) = layers.next() {
        let total: f64 = layer.iter().map(|contribution| contribution.stage.playback.weight).sum();
        let layer_weight = (1.0 - weight_taken) * if layers.peek().is_some() { total.min(1.0) } else { 1.0 };
        for contribution in layer {
            let weight = layer_weight * contribution.stage.playback.weight / total;
            weight_taken += weight;
            pose = pose.blend(&contribution.current(), weight / weight_taken);
        }
    }
    for contribution in additive {
        let reference = contribution.sample(0.0);
        let current = contribution.current();
        let weight = contribution.stage.playback.weight;
        let scale_ratio =
            Some(current.scale / reference.scale).filter(|scale_ratio| scale_ratio.is_finite()).unwrap_or(DVec3::ONE);
        pose.rotation *= DQuat::IDENTITY.slerp(reference.rotation.inverse() * current.rotation, weight);
        pose.translation += (current.translation - reference.translation) * weight;
        pose.scale *= DVec3::ONE.lerp(scale_ratio, weight);
    }
    Transform { shear: rest.shear, ..pose }
}
