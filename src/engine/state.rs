//! All that commands change. A picture follows from it alone.

use super::{Scene, watches::Watches};
use crate::{
    animation::{
        player::Player,
        smoothing::{self, Smoothing},
    },
    command::{Event, NodeList},
    scene::{
        graph::{Graph, NodeId},
        view::View,
    },
};
use glam::DVec3;
use rustc_hash::FxHashMap;
use std::{collections::VecDeque, sync::Arc, time::Duration};
use vizir_formats::{Error, Result, listing, scene::Kind};

/// The cache is emptied once it has this many paths.
const MAX_CACHED_PATHS: usize = 100_000;

/// How many [`NodeList`]s the cache keeps.
const MAX_CACHED_LISTS: usize = 16;

/// Caches path lookups both ways, since a simulator names the same nodes in every frame.
#[derive(Default)]
struct PathCache {
    /// The [`Graph::shape`] for which the entries hold.
    shape: Arc<()>,
    nodes: FxHashMap<String, NodeId>,
    shortest: FxHashMap<NodeId, String>,
    /// From the oldest.
    lists: VecDeque<(NodeList, Arc<[NodeId]>)>,
}

impl PathCache {
    fn valid_for(&mut self, graph: &Graph) -> &mut Self {
        if !Arc::ptr_eq(&self.shape, graph.shape()) || self.nodes.len() >= MAX_CACHED_PATHS {
            *self = Self { shape: graph.shape().clone(), ..Self::default() };
        }
        self
    }
}

pub struct State {
    pub scene: Scene,
    pub player: Player,
    /// With none, the observer looks through the trainee's camera.
    pub observer_camera: Option<View>,
    /// All the time that has passed, pauses included.
    pub clock: Duration,
    pub smoothing: Smoothing,
    /// Where `eye` has put the viewer's head, relative to the camera.
    pub tracked_head: Option<DVec3>,
    pub watches: Watches,
    paths: PathCache,
}

impl State {
    pub fn new(scene: Scene) -> Self {
        Self {
            player: scene.player(),
            scene,
            observer_camera: None,
            clock: Duration::ZERO,
            smoothing: Smoothing::default(),
            tracked_head: None,
            watches: Watches::default(),
            paths: PathCache::default(),
        }
    }

    pub fn advance(&mut self, step: Duration) -> Option<Event> {
        self.clock = self.clock.saturating_add(step);
        let mut jumping = Vec::new();
        if !self.player.is_paused() {
            let world = &mut self.scene.world;
            world.running = world.running.saturating_add(step);
            world.node_states.values_mut().for_each(|state| state.advance(step));
            jumping = self.scene.mixer.advance(step);
        }
        let event = self.player.advance(step);
        if event == Some(Event::Repeated) && self.player.camera().frames() > 1 {
            self.jump_with_clock();
        }
        if !jumping.is_empty() && self.scene.world.graph.motion.is_on() {
            self.flush_mixer();
            jumping.into_iter().for_each(|id| self.scene.world.graph.motion.jump(id));
        }
        // A still camera has no end.
        if self.player.camera().frames() == 1 {
            return None;
        }
        self.scene.world.overtime = self.player.overtime();
        event
    }

    /// Returns the camera's view, from the viewer's head.
    pub fn view(&self) -> View {
        self.player.view().with_head(self.tracked_head)
    }

    /// Follows a jump of the scene's clock, with which the nodes of the scene's clip jump too, and sweep through nothing.
    pub fn jump_with_clock(&mut self) {
        if self.scene.world.graph.motion.is_on() {
            self.pose();
            let Scene { world, clips, .. } = &mut self.scene;
            world.graph.motion.jump_all(|id| clips.animates(id));
        }
    }

    /// Brings the nodes to the present time, and gives the camera's view.
    pub fn pose(&mut self) -> View {
        self.scene.pose(&self.player.view())
    }

    pub fn observer_view(&self) -> View {
        let trainee = self.player.view();
        let time = trainee.time;
        self.observer_camera.clone().unwrap_or(trainee).with_time(time).for_observer()
    }

    /// Applies the mixer's pending changes. Call it before writing a transform, which the next pose would overwrite.
    pub fn flush_mixer(&mut self) {
        self.scene.mixer.apply(&mut self.scene.world.graph);
    }

    /// Runs `work` with the smoothed nodes at their extrapolated poses, where the picture shows them.
    pub fn smoothed<T>(&mut self, work: impl FnOnce(&mut Self) -> T) -> T {
        self.flush_mixer();
        let mut true_poses = self.smoothing.apply(&mut self.scene.world.graph, self.clock.as_secs_f64());
        let result = work(self);
        smoothing::swap_poses(&mut self.scene.world.graph, &mut true_poses);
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
        if let Some(&id) = found.get(name) {
            return Ok(id);
        }
        let id = graph.find(name)?;
        found.insert(name.into(), id);
        Ok(id)
    }

    pub fn find_all(&mut self, names: &NodeList) -> Result<Arc<[NodeId]>> {
        let lists = &self.paths.valid_for(&self.scene.world.graph).lists;
        if let Some((_, ids)) = lists.iter().find(|(known, _)| known.is_clone_of(names)) {
            return Ok(ids.clone());
        }
        let ids: Arc<[NodeId]> = names.iter().map(|name| self.find(name)).collect::<Result<_>>()?;
        if self.paths.lists.len() == MAX_CACHED_LISTS {
            self.paths.lists.pop_front();
        }
        self.paths.lists.push_back((names.clone(), ids.clone()));
        Ok(ids)
    }

    /// Returns the path that names this node in a command, here and on any replica.
    pub fn path_of(&mut self, id: NodeId) -> String {
        let graph = &self.scene.world.graph;
        self.paths.valid_for(graph).shortest.entry(id).or_insert_with(|| graph.shortest_path(id)).clone()
    }

    /// Finds the one node of a type that a name stands for: the named node or a descendant, since an importer wraps lights in groups.
    pub fn find_kind(&mut self, name: &str, what: &str, fits: fn(&Kind) -> bool) -> Result<NodeId> {
        let id = self.find(name)?;
        let graph = &self.scene.world.graph;
        let all: Vec<_> = graph.subtree(id).filter(|(_, node)| fits(&node.kind)).map(|(id, _)| id).take(5).collect();
        match all[..] {
            [first, ..] if first == id || all.len() == 1 => Ok(first),
            [] => Err(Error::new(format!("\"{name}\" is not {what}"))),
            _ => {
                let paths = listing(all.iter().map(|&id| graph.whole_path(id)));
                Err(Error::new(format!("\"{name}\" is not {what}, and holds several: {paths}")))
            }
        }
    }
}
