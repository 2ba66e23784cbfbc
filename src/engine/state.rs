//! All that commands change. A picture follows from it alone.

use super::Scene;
use crate::{
    animation::{
        player::Player,
        smoothing::{self, Smoothing},
    },
    command::Event,
    scene::{
        graph::{Graph, NodeId},
        view::View,
    },
};
use rustc_hash::FxHashMap;
use std::{sync::Arc, time::Duration};
use vizir_formats::{Result, listing, scene::Kind};

/// The most names whose nodes are remembered.
const MAX_FOUND: usize = 100_000;

/// Paths and their nodes, both ways. A thousand wheels of one name take long to tell apart.
#[derive(Default)]
struct PathCache {
    /// The shape of the graph for which they hold.
    shape: Arc<()>,
    nodes: FxHashMap<String, NodeId>,
    shortest: FxHashMap<NodeId, String>,
}

impl PathCache {
    fn valid_for(&mut self, graph: &Graph) -> &mut Self {
        if !Arc::ptr_eq(&self.shape, graph.shape()) || self.nodes.len() >= MAX_FOUND {
            *self = Self { shape: graph.shape().clone(), ..Self::default() };
        }
        self
    }
}

pub struct State {
    pub scene: Scene,
    pub player: Player,
    /// All the time that has passed, pauses included.
    pub clock: Duration,
    pub smoothing: Smoothing,
    paths: PathCache,
}

impl State {
    pub fn new(scene: Scene) -> Self {
        Self {
            player: scene.player(),
            scene,
            clock: Duration::ZERO,
            smoothing: Smoothing::default(),
            paths: PathCache::default(),
        }
    }

    pub fn advance(&mut self, step: Duration) -> Option<Event> {
        self.clock = self.clock.saturating_add(step);
        if !self.player.is_paused() {
            let world = &mut self.scene.world;
            world.running = world.running.saturating_add(step);
            world.node_states.values_mut().for_each(|body| body.advance(step));
            self.scene.mixer.advance(step);
        }
        let event = self.player.advance(step);
        // A still camera has no end.
        if self.player.camera().frames() == 1 {
            return None;
        }
        self.scene.world.overtime = self.player.overtime();
        event
    }

    /// Brings the nodes to the present time, and gives the camera's view.
    pub fn pose(&mut self) -> View {
        self.scene.pose(&self.player.view())
    }

    /// Does something with the nodes where the picture shows them.
    pub fn smoothed<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        let mut truth = self.smoothing.apply(&mut self.scene.world.graph, self.clock.as_secs_f64());
        let result = work(self);
        smoothing::swap_poses(&mut self.scene.world.graph, &mut truth);
        result
    }

    /// Shows a node at its true pose from now on.
    #[inline]
    pub fn stop_smoothing(&mut self, id: NodeId) {
        if !self.smoothing.is_empty() {
            self.smoothing.remove(self.scene.world.graph[id].serial);
        }
    }

    pub fn find(&mut self, name: &str) -> Result<NodeId> {
        let graph = &self.scene.world.graph;
        let found = &mut self.paths.valid_for(graph).nodes;
        found.get(name).copied().map_or_else(|| graph.find(name).inspect(|&id| _ = found.insert(name.into(), id)), Ok)
    }

    /// What a command must say to mean this node, here and wherever the command is repeated.
    pub fn path_of(&mut self, id: NodeId) -> String {
        let graph = &self.scene.world.graph;
        self.paths.valid_for(graph).shortest.entry(id).or_insert_with(|| graph.shortest_path(id)).clone()
    }

    /// The one node of a type that a name stands for: itself, or a child, since an importer wraps lights in groups.
    pub fn find_kind(&mut self, name: &str, what: &str, fits: fn(&Kind) -> bool) -> Result<NodeId> {
        let (id, graph) = (self.find(name)?, &self.scene.world.graph);
        let all: Vec<_> = graph.subtree(id).filter(|(_, node)| fits(&node.kind)).map(|(id, _)| id).take(5).collect();
        match all[..] {
            [first, ..] if first == id || all.len() == 1 => Ok(first),
            [] => Err(vizir_formats::Error::new(format!("\"{name}\" is not {what}"))),
            _ => {
                let paths = listing(all.iter().map(|&id| graph.whole_path(id)));
                Err(vizir_formats::Error::new(format!("\"{name}\" is not {what}, and holds several: {paths}")))
            }
        }
    }
}
