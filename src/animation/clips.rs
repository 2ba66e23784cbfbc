//! Plays the clips that scene files name, which animate transforms and [other values](super::values) by the scene's clock.

use super::{channel::Channel, mixer::Mixer, named_clips::NamedClips, tracked::tracked_values, values::AnimatedValues};
use crate::scene::{
    graph::{Graph, NodeId, Serial, SparseNodeMap},
    load::File,
};
use glam::DAffine3;
use rustc_hash::FxHashMap;
use std::{collections::BTreeSet, sync::Arc};
use vizir_formats::{WarningKind, Warnings, transform::Transform};

#[derive(Clone, Default)]
pub struct SceneClips {
    transforms: SparseNodeMap<Channel>,
    /// The channels of the nodes that the application has taken over.
    released: FxHashMap<NodeId, Channel>,
    pub values: AnimatedValues,
    pub named: NamedClips,
    /// The time that the graph is posed for.
    applied: Option<f64>,
}

impl SceneClips {
    /// Binds the clips of a freshly loaded graph. `files` has inner files first, so that a node gets its own file's clip.
    pub fn bind(graph: &Graph, files: &[(NodeId, Arc<File>)], warnings: &mut Warnings) -> Self {
        let mut clips = Self { named: NamedClips::new(files), ..Self::default() };
        // The nodes whose tracks only their own file's named clips have.
        let mut idle = SparseNodeMap::default();
        for (root, file) in files.iter().filter(|(_, file)| file.clip.is_some() || !file.named_clips.is_empty()) {
            let tracks = file.clip.iter().flat_map(|(_, clip)| &clip.tracks);
            let tracks: FxHashMap<&str, usize> = tracks.map(|track| track.name.as_str()).zip(0..).collect();
            for (id, node) in graph.subtree(*root) {
                let mut channel = |name: &str| {
                    let found = file.clip.as_ref().zip(tracks.get(name));
                    if found.is_none() && file.named_clips.is_empty() {
                        warnings.add(WarningKind::BrokenLink, &node.place, format!("the clip has no track \"{name}\""));
                    }
                    found.map(|((link, clip), &track)| Channel::new(link, clip, track))
                };
                let is_unbound = || !clips.transforms.contains_key(id) && !idle.contains_key(id);
                match node.track.as_deref().filter(|_| is_unbound()).map(&mut channel) {
                    Some(Some(channel)) => _ = clips.transforms.insert(id, channel),
                    Some(None) if id != *root && !file.named_clips.is_empty() => _ = idle.insert(id, ()),
                    _ => {}
                }
                // The root may be a reference, whose values the file that holds it animates.
                if id != *root || tracked_values(node).any(|(_, name)| name.is_some_and(|it| tracks.contains_key(it))) {
                    clips.values.bind(id, node, channel);
                }
            }
        }
        // The application can play any clip on the others.
        graph.ids().for_each(|id| clips.values.bind(id, &graph[id], |_| None));
        clips
    }

    /// Adds the channels of a subscene. `copy_of` maps its nodes to their copies in this graph.
    pub fn graft(&mut self, other: Self, copy_of: impl Fn(NodeId) -> Option<NodeId>) {
        self.transforms.extend(other.transforms.into_iter().filter_map(|(id, channel)| Some((copy_of(id)?, channel))));
        self.values.graft(other.values, &copy_of);
        self.named.graft(other.named, &copy_of);
        self.applied = None;
    }

    pub fn is_empty(&self) -> bool {
        self.transforms.is_empty() && self.released.is_empty() && self.values.is_empty() && self.named.is_empty()
    }

    pub fn remove_node(&mut self, id: NodeId) {
        self.transforms.remove(id);
        self.released.remove(&id);
        self.values.remove_node(id);
        self.named.remove_node(id);
    }

    /// Poses the graph for a time, with the stages of a mixer over the scene's clips.
    pub fn apply(&mut self, graph: &mut Graph, time: f64, mixer: &mut Mixer) {
        let earlier = self.applied.replace(time);
        if earlier != Some(time) {
            for (id, channel) in &self.transforms {
                let local = Transform { shear: graph[id].local().shear, ..channel.transform(time) };
                if local != *graph[id].local() {
                    *graph.edit(id).local_mut() = local;
                    if graph.motion.is_on() && earlier.is_some_and(|earlier| channel.jumps_between(earlier, time)) {
                        graph.motion.jump(id);
                    }
                }
            }
        }
        mixer.apply(graph);
        self.values.apply(graph, time, mixer);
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
            let sample = |channel: &Channel| Transform { shear: local.shear, ..channel.transform(time) };
            self.transforms.get(id).map_or(local, sample).to_affine() * below
        })
    }

    /// Returns the released nodes.
    pub fn snapshot(&self, graph: &Graph) -> BTreeSet<Serial> {
        self.released.keys().map(|&id| graph[id].serial).collect()
    }

    pub fn restore(&mut self, released: &BTreeSet<Serial>, graph: &Graph) {
        self.transforms.extend(self.released.drain());
        released.iter().filter_map(|&serial| graph.by_serial(serial)).for_each(|id| self.release(id));
        self.applied = None;
    }
}
