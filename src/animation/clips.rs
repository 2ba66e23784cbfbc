//! The clips that scene files carry. They move nodes and morph weights by the scene's clock.

use crate::scene::{
    graph::{Graph, NodeId},
    load::File,
};
use glam::DAffine3;
use rustc_hash::FxHashMap;
use slotmap::SecondaryMap;
use std::sync::Arc;
use vizir_formats::{WarningKind, Warnings, animation::Clip, scene::Kind, transform::Transform};

/// One track of a clip, tied to the scene's clock.
#[derive(Clone)]
struct Driver {
    clip: Arc<Clip>,
    track: usize,
    fps: f64,
    start: f64,
}

impl Driver {
    fn at(&self, time: f64) -> Transform {
        self.clip.tracks[self.track].at((time - self.start) * self.fps)
    }
}

#[derive(Clone, Default)]
pub struct SceneClips {
    nodes: SecondaryMap<NodeId, Driver>,
    /// By model and index into its weights.
    weights: Vec<(NodeId, usize, Driver)>,
    /// The time that the graph shows.
    applied: Option<f64>,
}

impl SceneClips {
    /// `files` has inner files first, so that a node gets the clip of its own file.
    pub fn bind(&mut self, graph: &Graph, files: &[(NodeId, Arc<File>)], warnings: &mut Warnings) {
        self.applied = None;
        let mut weighted = SecondaryMap::new();
        for (root, file) in files {
            let Some((link, clip)) = &file.clip else { continue };
            let tracks: FxHashMap<&str, usize> = clip.tracks.iter().map(|track| track.name.as_str()).zip(0..).collect();
            for (id, node) in graph.subtree(*root) {
                let mut driver = |name: &String| {
                    let track = tracks.get(name.as_str());
                    if track.is_none() {
                        warnings.add(WarningKind::BrokenLink, &node.place, format!("the clip has no track \"{name}\""));
                    }
                    track.map(|&track| Driver { clip: clip.clone(), track, fps: link.fps, start: link.start })
                };
                if !self.nodes.contains_key(id) {
                    self.nodes.extend(node.track.as_ref().and_then(&mut driver).map(|driver| (id, driver)));
                }
                if let (Kind::Model(model), None) = (&node.kind, weighted.insert(id, ())) {
                    let moving = model.morphs.iter().enumerate().filter_map(|(at, it)| Some((at, it.track.as_ref()?)));
                    self.weights.extend(moving.filter_map(|(index, name)| Some((id, index, driver(name)?))));
                }
            }
        }
    }

    /// Drops the nodes that have been removed.
    pub fn forget(&mut self, graph: &Graph) {
        self.nodes.retain(|id, _| graph.has(id));
        self.weights.retain(|(id, ..)| graph.has(*id));
    }

    /// Poses the graph for a time.
    pub fn apply(&mut self, graph: &mut Graph, time: f64) {
        if self.applied.replace(time) == Some(time) {
            return;
        }
        for (id, driver) in &self.nodes {
            let local = Transform { shear: graph[id].local.shear, ..driver.at(time) };
            if local != graph[id].local {
                graph.edit(id).local = local;
            }
        }
        for (id, index, driver) in &self.weights {
            if let Kind::Model(model) = &mut graph.edit(*id).kind {
                model.morphs[*index].weight = driver.at(time).translation.x;
            }
        }
    }

    /// Stops moving a node, which the application has taken over.
    pub fn release(&mut self, id: NodeId) {
        self.nodes.remove(id);
    }

    /// Stops moving one of a model's morph weights.
    pub fn release_weight(&mut self, id: NodeId, index: usize) {
        self.weights.retain(|&(model, weight, _)| (model, weight) != (id, index));
    }

    /// Whether a clip moves the node or an ancestor.
    pub fn moves(&self, graph: &Graph, id: NodeId) -> bool {
        graph.lineage(id).any(|id| self.nodes.contains_key(id))
    }

    /// The node's world transform at any time, with the nodes that no clip moves where they are now.
    pub fn world_at(&self, graph: &Graph, id: NodeId, time: f64) -> DAffine3 {
        graph.lineage(id).fold(DAffine3::IDENTITY, |below, id| {
            let stated = graph[id].local;
            self.nodes.get(id).map_or(stated, |it| Transform { shear: stated.shear, ..it.at(time) }).to_affine() * below
        })
    }
}
