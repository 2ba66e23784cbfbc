//! Distance and contact between a scene's surfaces, as they stand and over their motion through a frame.

use super::{
    SceneTlas,
    paths::{Path, Paths, Surface},
    sides::{Selection, Sides},
};
use crate::{
    model::bounds::Aabb,
    raycast::{
        dynamic_bvh::DynamicBvh,
        proximity::{self, Approach, Budget, Limits, Shape},
    },
    scene::{
        graph::{Graph, NodeId},
        motion::Motion,
        motion_log::{NodePose, Sweeper},
        world::World,
    },
};
use glam::DAffine3;
use rustc_hash::{FxHashMap, FxHashSet};
use vizir_formats::Result;

/// Surfaces touch when they are this near, in metres. Single-precision vertices never lie exactly on each other.
pub const TOUCHING: f64 = 1e-4;

/// The times of a surface that stands where the frame ends.
const AT_END: [f64; 2] = [1.0; 2];

/// Where a surface of each of two sides comes near the other.
#[derive(Clone, Copy, Debug)]
pub struct Meeting {
    pub nodes: [NodeId; 2],
    pub approach: Approach,
}

/// A scene over one frame, from time 0 to time 1. What is shown at its end counts.
pub struct Sweep<'a> {
    paths: Paths<'a>,
    /// The instances that may have moved, changed shape or been shown since the last sweep.
    changed: FxHashSet<NodeId>,
    /// Those of them that have a path, and the boxes of the paths by their indices in `movers`.
    movers: Vec<NodeId>,
    mover_paths: FxHashMap<NodeId, Path>,
    mover_boxes: DynamicBvh,
    /// Whoever asks renews it after each question.
    pub budget: Budget,
}

impl SceneTlas {
    /// Ends a sweeper's frame and begins the next. The first has no motion. The graph must be up to date.
    pub fn sweep<T>(&mut self, sweeper: Sweeper, world: &mut World, work: impl FnOnce(&mut Sweep) -> T) -> T {
        self.sync(world);
        let starts = self.begin_frame(sweeper, &mut world.graph);
        let changed = self.changed[sweeper as usize].replace(FxHashSet::default()).unwrap_or_default();
        let result = work(&mut Sweep::new(self, world, starts, changed));
        let deformed = self.models.iter().filter(|(_, model)| model.is_deformed());
        self.last_swept = deformed.map(|(&id, model)| (id, model.clone())).collect();
        result
    }

    /// Has motion and changes noted from here on, and returns the motion so far.
    pub fn begin_frame(&mut self, sweeper: Sweeper, graph: &mut Graph) -> FxHashMap<NodeId, NodePose> {
        self.changed[sweeper as usize].get_or_insert_default();
        let next_serial = graph.next_serial();
        graph.motion.begin_frame(sweeper, next_serial)
    }

    /// Ends the noting that a sweeper needs, if it is on.
    pub fn stop_sweeping(&mut self, sweeper: Sweeper, graph: &mut Graph) {
        if self.changed[sweeper as usize].take().is_some() {
            graph.motion.stop(sweeper);
            self.last_swept.clear();
        }
    }

    /// Finds the nearest points of two sides as they stand. The graph must be up to date.
    pub fn clearance(&mut self, world: &mut World, selection: Selection) -> Result<Option<Meeting>> {
        /// Listing a side and building a tree over it pays up to about this size, since the TLAS may have much between
        /// the two sides.
        const MAX_LISTED: usize = 2048;
        self.sync(world);
        let sides = self.sides(&world.graph, selection, MAX_LISTED);
        let mut still = Sweep::new(self, world, FxHashMap::default(), FxHashSet::default());
        let nearest = still.nearest(&sides, Limits::nearest_within(f64::INFINITY));
        still.budget.renew().map(|()| nearest)
    }
}

impl<'a> Sweep<'a> {
    fn new(
        tlas: &'a SceneTlas,
        world: &'a mut World,
        starts: FxHashMap<NodeId, NodePose>,
        changed: FxHashSet<NodeId>,
    ) -> Self {
        let World { graph, node_states, .. } = world;
        let graph = &*graph;
        let mut paths =
            Paths { tlas, graph, motion: Motion::new(graph, starts), node_states, poses: FxHashMap::default() };
        let shown = changed.iter().filter(|&&id| graph.get(id).is_some_and(|node| node.is_shown()));
        let mover_paths: FxHashMap<_, _> = shown.filter_map(|&id| Some((id, paths.path(Surface::Node(id))?))).collect();
        let mut mover_boxes = DynamicBvh::default();
        mover_boxes.update(mover_paths.values().map(|path| path.bounds).enumerate());
        Self {
            paths,
            changed,
            movers: mover_paths.keys().copied().collect(),
            mover_paths,
            mover_boxes,
            budget: Budget::default(),
        }
    }

    pub fn graph(&self) -> &'a Graph {
        self.paths.graph
    }

    pub fn world_at(&self, node: NodeId, time: f64) -> DAffine3 {
        self.paths.motion.world_at(node, time)
    }

    /// Prepares a selection for many sweeps.
    pub fn sides(&self, selection: Selection) -> Sides {
        /// Up to so many instances are quicker to go through than to find in the TLAS.
        const MAX_LISTED: usize = 16;
        self.paths.tlas.sides(self.graph(), selection, MAX_LISTED)
    }

    /// Whether the node is in the scene and shown.
    pub fn is_shown(&self, node: NodeId) -> bool {
        self.graph().get(node).is_some_and(|node| node.is_shown())
    }

    /// Whether a node's surface may differ from the last sweep. An edit of the ground makes no delta, so ground always may.
    pub fn has_changed(&self, node: NodeId) -> bool {
        self.changed.contains(&node) || self.paths.is_ground(Surface::Node(node))
    }

    fn path(&mut self, surface: Surface) -> Option<Path> {
        match surface {
            Surface::Node(node) => self.mover_paths.get(&node).copied(),
            Surface::Carried { .. } => self.paths.path(surface),
        }
    }

    /// Returns the box of a shown node's surface at the end of the frame.
    fn end_bounds(&self, node: NodeId) -> Option<Aabb> {
        let tlas = self.paths.tlas;
        tlas.bvh.bounds(*tlas.leaves.get(node)?).filter(|_| self.is_shown(node))
    }

    /// Returns a box that holds a surface throughout the frame.
    pub fn swept_bounds(&mut self, surface: Surface) -> Aabb {
        match (self.path(surface), surface) {
            (Some(path), _) => path.bounds,
            (None, Surface::Node(node)) => self.end_bounds(node).unwrap_or(Aabb::EMPTY),
            (None, Surface::Carried { by, triangles }) => {
                Shape::Triangles(triangles).bounds(1).transformed(self.graph().world(by))
            }
        }
    }

    /// Visits the shown nodes whose surfaces may be in a box at some time of the frame.
    pub fn visit_passing(&self, bounds: &Aabb, mut visit: impl FnMut(NodeId)) {
        let tlas = self.paths.tlas;
        tlas.bvh.visit_touching(bounds, |leaf| {
            let node = tlas.instances[leaf].node;
            if !self.mover_paths.contains_key(&node) && self.is_shown(node) {
                visit(node);
            }
            true
        });
        self.mover_boxes.visit_touching(bounds, |index| {
            visit(self.movers[index]);
            true
        });
    }

    /// Returns the pairs of a node of each side that may come within `reach`, in an order that follows from the state.
    pub fn pairs_within(&mut self, sides: &Sides, reach: f64) -> Vec<[NodeId; 2]> {
        let graph = self.graph();
        let mut pairs = Vec::new();
        for &driver in &sides.drivers {
            let bounds = self.swept_bounds(Surface::Node(driver));
            if bounds.is_empty() {
                continue;
            }
            let bounds = bounds.grown(reach);
            let mut add = |other| pairs.push(sides.pair(driver, other));
            match &sides.others {
                Some(others) => others
                    .iter()
                    .copied()
                    .filter(|&id| self.swept_bounds(Surface::Node(id)).touches(&bounds))
                    .for_each(add),
                None => self.visit_passing(&bounds, |other| {
                    if sides.is_other(graph, other) {
                        add(other);
                    }
                }),
            }
        }
        pairs.sort_unstable_by_key(|pair| pair.map(|node| graph[node].serial));
        pairs
    }

    /// Finds the nearest points of two surfaces at the end of the frame. See [`proximity::nearest`].
    pub fn distance(&mut self, surfaces: [Surface; 2], limits: Limits, earlier: Option<&Approach>) -> Option<Approach> {
        proximity::nearest(self.paths.bodies(surfaces, [AT_END; 2])?, limits, earlier, &mut self.budget)
    }

    /// Finds the first time of the frame at which two surfaces are within `reach`.
    pub fn first_approach(&mut self, surfaces: [Surface; 2], reach: f64) -> Option<Approach> {
        let paths = surfaces.map(|surface| self.path(surface));
        let Some(steps) = paths.iter().flatten().map(|path| path.steps).max() else {
            return self.distance(surfaces, Limits::any_within(reach), None);
        };
        if self.budget.is_used_up() {
            return None;
        }
        (0..steps).find_map(|step| {
            let [start, end] = [step, step + 1].map(|step| step as f64 / steps as f64);
            let times = paths.map(|path| if path.is_some() { [start, end] } else { AT_END });
            let approach = proximity::first_approach(self.paths.bodies(surfaces, times)?, reach, &mut self.budget)?;
            Some(approach.at_time(start + (end - start) * approach.time))
        })
    }

    /// Finds the nearest points of two sides at the end of the frame.
    pub fn nearest(&mut self, sides: &Sides, mut limits: Limits) -> Option<Meeting> {
        let (tlas, graph) = (self.paths.tlas, self.graph());
        let bounds_of =
            |nodes: &[NodeId]| Vec::from_iter(nodes.iter().map(|&id| self.end_bounds(id).unwrap_or(Aabb::EMPTY)));
        let mut listed = DynamicBvh::default();
        listed.update(bounds_of(sides.others.as_deref().unwrap_or_default()).into_iter().enumerate());
        let tree = if sides.others.is_some() { &listed } else { &tlas.bvh };
        let mut nearest = None;
        tree.visit_nearest(&bounds_of(&sides.drivers), limits.reach, |driver, leaf| {
            let other = sides.others.as_ref().map_or_else(|| tlas.instances[leaf].node, |others| others[leaf]);
            let nodes = sides.pair(sides.drivers[driver], other);
            if self.is_shown(other)
                && sides.is_other(graph, other)
                && let Some(approach) = self.distance(nodes.map(Surface::Node), limits, None)
            {
                nearest = Some(Meeting { nodes, approach });
                limits.tighten(approach.distance);
            }
            limits.reach
        });
        nearest
    }
}
