//! Mixes the clips that the application starts on a subtree: blended, layered and additive, like Horde3D's animation
//! stages.

use super::tracked::tracked_values;
use crate::scene::{
    graph::{Graph, Node, NodeId, Serial, SparseNodeMap},
    removal::Retired,
};
use glam::{DQuat, DVec3};
use rustc_hash::{FxHashMap, FxHashSet};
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
    /// Some of the nodes may have been removed since.
    targets: Targets,
}

impl AnimationStage {
    /// The frames that it has gone through, with those of earlier loops.
    fn travelled(&self) -> f64 {
        self.playback.frame + self.elapsed.as_secs_f64() * self.playback.fps
    }

    fn frame(&self) -> f64 {
        if self.playback.looped {
            self.travelled().rem_euclid(self.clip.frames.max(1).into())
        } else {
            self.travelled()
        }
    }
}

/// What the tracks of a clip drive.
#[derive(Clone, Default)]
pub struct Targets {
    /// Each node that moves, with the index of its track.
    pub transforms: Vec<(NodeId, usize)>,
    pub values: Vec<ValueTarget<NodeId>>,
}

/// A [value](super::values) of a node, and the index of the track that drives it.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct ValueTarget<N> {
    pub node: N,
    pub slot: usize,
    track: usize,
}

impl<N> ValueTarget<N> {
    fn with_node<M>(&self, node: M) -> ValueTarget<M> {
        ValueTarget { node, slot: self.slot, track: self.track }
    }
}

impl Targets {
    /// Matches a clip's tracks with the track names of some nodes. With `by_node_name`, a node that states none takes the
    /// track of its own name, as in Horde3D.
    pub fn find<'a>(clip: &Clip, nodes: impl Iterator<Item = (NodeId, &'a Node)>, by_node_name: bool) -> Self {
        let by_name: FxHashMap<&str, usize> = clip.tracks.iter().map(|track| track.name.as_str()).zip(0..).collect();
        let mut targets = Self::default();
        for (id, node) in nodes {
            let name = node.track.as_deref().or(by_node_name.then_some(&node.name));
            targets.transforms.extend(name.and_then(|name| Some((id, *by_name.get(name)?))));
            for (slot, (_, name)) in tracked_values(node).enumerate() {
                targets
                    .values
                    .extend(name.and_then(|name| Some(ValueTarget { node: id, slot, track: *by_name.get(name)? })));
            }
        }
        // A node may happen to have the name of a morph target.
        let of_values: FxHashSet<usize> = targets.values.iter().map(|value| value.track).collect();
        targets.transforms.retain(|(_, track)| !of_values.contains(track));
        targets
    }

    pub fn is_empty(&self) -> bool {
        self.transforms.is_empty() && self.values.is_empty()
    }
}

/// The track of a stage that drives one node or value.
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
        self.sample(self.stage.frame())
    }
}

#[derive(Default)]
pub struct Mixer {
    stages: BTreeMap<StageKey, AnimationStage>,
    /// The transform of each node from before a stage first moved it.
    rest_pose: SparseNodeMap<Transform>,
    is_stale: bool,
    revision: u64,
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
    #[serde(default)]
    values: Vec<ValueTarget<Serial>>,
}

impl Mixer {
    /// Starts a clip, in place of what that stage played.
    pub fn start(&mut self, graph: &Graph, key: StageKey, targets: Targets, clip: Arc<Clip>, playback: Playback) {
        for &(id, _) in &targets.transforms {
            self.rest_pose.entry(id).map(|entry| entry.or_insert(*graph[id].local()));
        }
        self.stages.insert(key, AnimationStage { clip, playback, elapsed: Duration::ZERO, targets });
        self.is_stale = true;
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

    /// Returns the nodes that jump, at a cut or since their clip starts again.
    pub fn advance(&mut self, step: Duration) -> Vec<NodeId> {
        let mut jumping = Vec::new();
        for stage in self.stages.values_mut().filter(|stage| stage.playback.fps != 0.0 && !step.is_zero()) {
            let (first, travelled) = (stage.frame(), stage.travelled());
            stage.elapsed = stage.elapsed.saturating_add(step);
            let last = stage.frame();
            let has_looped = (last - first - (stage.travelled() - travelled)).abs() > 0.5;
            let jumps = |track: usize| has_looped || stage.clip.tracks[track].has_cut_between([first, last]);
            jumping.extend(stage.targets.transforms.iter().filter(|(_, track)| jumps(*track)).map(|&(id, _)| id));
            self.is_stale = true;
        }
        jumping
    }

    /// Poses the nodes. Other values follow from a [`ValueMix`].
    pub fn apply(&mut self, graph: &mut Graph) {
        if !std::mem::take(&mut self.is_stale) {
            return;
        }
        self.revision += 1;
        let mut by_node = FxHashMap::<NodeId, Vec<Contribution>>::default();
        for stage in by_layer(&self.stages) {
            for &(id, track) in &stage.targets.transforms {
                by_node.entry(id).or_default().push(Contribution { stage, track });
            }
        }
        for (id, rest) in &self.rest_pose {
            *graph.edit(id).local_mut() = by_node.get(&id).map_or(*rest, |contributions| blend(rest, contributions));
        }
        self.rest_pose.retain(|id, _| by_node.contains_key(&id));
    }

    /// Changes when what the stages show may have.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// The resource names of the clips that are playing.
    pub fn clip_names(&self) -> impl Iterator<Item = &str> {
        self.stages.values().map(|stage| stage.playback.clip.as_str())
    }

    pub fn snapshot(&self, graph: &Graph) -> MixerSnapshot {
        let serial = |id: NodeId| Some(graph.get(id)?.serial);
        let stage_snapshot = |(&key, stage): (&StageKey, &AnimationStage)| StageSnapshot {
            key,
            playback: stage.playback.clone(),
            elapsed: stage.elapsed,
            tracks: stage.targets.transforms.iter().filter_map(|&(id, track)| Some((serial(id)?, track))).collect(),
            values: stage
                .targets
                .values
                .iter()
                .filter_map(|value| Some(value.with_node(serial(value.node)?)))
                .collect(),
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
        for StageSnapshot { key, playback, elapsed, tracks, values } in &snapshot.stages {
            let Some(owner) = graph.by_serial(key.node) else { continue };
            let clip = load_clip(&playback.clip, owner)?;
            let present = tracks.iter().filter(|(_, track)| *track < clip.tracks.len());
            let transforms = present.filter_map(|&(serial, track)| Some((graph.by_serial(serial)?, track))).collect();
            let present = values.iter().filter(|value| value.track < clip.tracks.len());
            let values = present.filter_map(|value| Some(value.with_node(graph.by_serial(value.node)?))).collect();
            let targets = Targets { transforms, values };
            mixer.stages.insert(*key, AnimationStage { clip, playback: playback.clone(), elapsed: *elapsed, targets });
        }
        let rest_pose = snapshot.rest_pose.iter().filter_map(|(&serial, rest)| Some((graph.by_serial(serial)?, *rest)));
        mixer.rest_pose.extend(rest_pose);
        Ok(mixer)
    }
}

/// Returns the stages that have any weight, from the highest layer down.
fn by_layer(stages: &BTreeMap<StageKey, AnimationStage>) -> Vec<&AnimationStage> {
    let mut stages: Vec<_> = stages.values().filter(|stage| stage.playback.weight > 0.0).collect();
    stages.sort_by_key(|stage| std::cmp::Reverse(stage.playback.layer));
    stages
}

/// What a mixer's stages make of the values that they drive, by node and slot.
pub struct ValueMix<'a>(FxHashMap<(NodeId, usize), Vec<Contribution<'a>>>);

impl<'a> ValueMix<'a> {
    pub fn new(mixer: &'a Mixer) -> Self {
        let mut by_value = FxHashMap::<_, Vec<_>>::default();
        for stage in by_layer(&mixer.stages) {
            for &ValueTarget { node, slot, track } in &stage.targets.values {
                by_value.entry((node, slot)).or_default().push(Contribution { stage, track });
            }
        }
        Self(by_value)
    }

    /// Returns a value, if any stage drives it. Additive stages alone add to `below`, or else to a clip's frame 0.
    pub fn value(&self, node: NodeId, slot: usize, below: Option<DVec3>) -> Option<DVec3> {
        let contributions = self.0.get(&(node, slot))?;
        let translation = below.unwrap_or_else(|| contributions[0].sample(0.0).translation);
        Some(blend(&Transform { translation, ..Transform::default() }, contributions).translation)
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
