//! Plays the clips that scene files name, which animate transforms and morph weights by the scene's clock.

use crate::scene::{
    graph::{Graph, NodeId, Serial, SparseNodeMap},
    load::File,
};
use glam::DAffine3;
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;
use std::{collections::BTreeSet, sync::Arc};
use vizir_formats::{WarningKind, Warnings, animation::Clip, scene::Kind, transform::Transform};

/// One track of a clip, tied to the scene's clock.
#[derive(Clone)]
struct Channel {
    clip: Arc<Clip>,
    track: usize,
    fps: f64,
    start: f64,
}

impl Channel {
    fn sample(&self, time: f64) -> Transform {
        self.clip.tracks[self.track].at((time - self.start) * self.fps)
    }
}

/// A channel whose x translation is a morph weight.
#[derive(Clone)]
struct WeightChannel {
    /// The index into the model's morph weights.
    index: usize,
    channel: Channel,
}

#[derive(Clone, Default)]
pub struct SceneClips {
    transforms: SparseNodeMap<Channel>,
    /// The channels of the nodes that the application has taken over.
    released: FxHashMap<NodeId, Channel>,
    /// The morph channels of each model. A command that sets a weight clears its `track`, which stops the channel.
    weights: FxHashMap<NodeId, Vec<WeightChannel>>,
    /// The time that the graph is posed for.
    applied: Option<f64>,
}

impl SceneClips {
    /// Binds the clips of a freshly loaded graph. `files` has inner files first, so that a node gets its own file's clip.
    pub fn bind(graph: &Graph, files: &[(NodeId, Arc<File>)], warnings: &mut Warnings) -> Self {
        let mut clips = Self::default();
        let mut visited = SecondaryMap::new();
        for (root, file) in files {
            let Some((link, clip)) = &file.clip else { continue };
            let tracks: FxHashMap<&str, usize> = clip.tracks.iter().map(|track| track.name.as_str()).zip(0..).collect();
            for (id, node) in graph.subtree(*root) {
                let mut channel = |name: &String| {
                    let track = tracks.get(name.as_str());
                    if track.is_none() {
                        warnings.add(WarningKind::BrokenLink, &node.place, format!("the clip has no track \"{name}\""));
                    }
                    track.map(|&track| Channel { clip: clip.clone(), track, fps: link.fps, start: link.start })
                };
                if !clips.transforms.contains_key(id) {
                    clips.transforms.extend(node.track.as_ref().and_then(&mut channel).map(|channel| (id, channel)));
                }
                if let Kind::Model(model) = &node.kind
                    && visited.insert(id, ()).is_none()
                {
                    for (index, morph) in model.morphs.iter().enumerate() {
                        if let Some(channel) = morph.track.as_ref().and_then(&mut channel) {
                            clips.weights.entry(id).or_default().push(WeightChannel { index, channel });
                        }
                    }
                }
            }
        }
        clips
    }

    /// Adds the channels of a subscene. `copy_of` maps its nodes to their copies in this graph.
    pub fn graft(&mut self, other: Self, copy_of: impl Fn(NodeId) -> Option<NodeId>) {
        self.transforms.extend(other.transforms.into_iter().filter_map(|(id, channel)| Some((copy_of(id)?, channel))));
        self.weights.extend(other.weights.into_iter().filter_map(|(id, channel)| Some((copy_of(id)?, channel))));
        self.applied = None;
    }

    pub fn is_empty(&self) -> bool {
        self.transforms.is_empty() && self.released.is_empty() && self.weights.is_empty()
    }

    pub fn remove_node(&mut self, id: NodeId) {
        self.transforms.remove(id);
        self.released.remove(&id);
        self.weights.remove(&id);
    }

    /// Poses the graph for a time.
    pub fn apply(&mut self, graph: &mut Graph, time: f64) {
        if self.applied.replace(time) == Some(time) {
            return;
        }
        for (id, channel) in &self.transforms {
            let local = Transform { shear: graph[id].local().shear, ..channel.sample(time) };
            if local != *graph[id].local() {
                *graph.edit(id).local_mut() = local;
            }
        }
        for (&id, channels) in &self.weights {
            let Kind::Model(model) = &mut graph.edit(id).kind else { continue };
            for WeightChannel { index, channel } in channels {
                if let Some(morph) = model.morphs.get_mut(*index).filter(|morph| morph.track.is_some()) {
                    morph.weight = channel.sample(time).translation.x;
                }
            }
        }
    }

    /// Stops animating a node, because the application has taken it over.
    #[inline]
    pub fn release(&mut self, id: NodeId) {
        if let Some(channel) = self.transforms.remove(id) {
            self.released.insert(id, channel);
        }
    }

    /// Whether a clip sets the node's own transform.
    pub fn animates(&self, id: NodeId) -> bool {
        self.transforms.contains_key(id)
    }

    /// Whether a clip moves the node or an ancestor.
    pub fn moves(&self, graph: &Graph, id: NodeId) -> bool {
        graph.lineage(id).any(|id| self.animates(id))
    }

    /// Returns the node's world transform at any time. Nodes that no clip animates keep their current transforms.
    pub fn world_at(&self, graph: &Graph, id: NodeId, time: f64) -> DAffine3 {
        graph.lineage(id).fold(DAffine3::IDENTITY, |below, id| {
            let local = *graph[id].local();
            let sample = |channel: &Channel| Transform { shear: local.shear, ..channel.sample(time) };
            self.transforms.get(id).map_or(local, sample).to_affine() * below
        })
    }

    /// Returns the released nodes, which are the only state that commands can change.
    pub fn snapshot(&self, graph: &Graph) -> BTreeSet<Serial> {
        self.released.keys().map(|&id| graph[id].serial).collect()
    }

    pub fn restore(&mut self, released: &BTreeSet<Serial>, graph: &Graph) {
        self.transforms.extend(self.released.drain());
        released.iter().filter_map(|&serial| graph.by_serial(serial)).for_each(|id| self.release(id));
        self.applied = None;
    }
}
