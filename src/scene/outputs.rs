//! Cameras that draw textures: which one a material shows, and the order in which they are drawn.

use super::{
    graph::{Graph, Node, NodeId, Serial},
    view::View,
};
use glam::{DQuat, DVec2};
use rustc_hash::FxHashSet;
use std::cmp::Reverse;
use vizir_formats::scene::{Camera, CameraOutput, Kind};

/// The error of a sampler that is not 2D, and is given one.
pub const OUTPUT_IS_FLAT: &str = "an outputTex is flat, and this sampler needs a cube map or a volume";

/// A camera that draws a texture.
pub struct OutputCamera<'a> {
    pub id: NodeId,
    pub node: &'a Node,
    pub camera: &'a Camera,
    pub output: &'a CameraOutput,
}

impl<'a> OutputCamera<'a> {
    /// Returns `None` for a node that is no camera with an `outputTex`.
    pub fn of(graph: &'a Graph, id: NodeId) -> Option<Self> {
        let node = &graph[id];
        let Kind::Camera(camera) = &node.kind else { return None };
        Some(Self { id, node, camera, output: camera.output.as_ref()? })
    }

    /// Returns what it sees, with its pan, tilt and zoom. Panning about the vertical keeps a level horizon level.
    pub fn view(&self, graph: &Graph) -> View {
        let CameraOutput { size, pan, tilt, zoom, .. } = *self.output;
        let view = View::of_node(graph, self.node, self.camera);
        let [pan, tilt] = [DQuat::from_rotation_y(-pan.to_radians()), DQuat::from_rotation_x(tilt.to_radians())];
        let half = DVec2::from(view.half_extents(size)) / zoom;
        View { rotation: pan * view.rotation * tilt, frustum_extents: Some(half.into()), ..view }
    }
}

/// Returns the cameras that draw textures, by their serial numbers.
pub fn cameras(graph: &Graph) -> impl Iterator<Item = OutputCamera<'_>> {
    graph.of_type("Camera").filter_map(|id| OutputCamera::of(graph, id))
}

/// Returns the candidate that a node of a [scope](Node::scope) shows: one of its own copy of a scene file, else of the
/// nearest enclosing one, else any. Among those the least nested wins, and then the first.
pub fn nearest<'a, T>(scope: &[Serial], candidates: impl Iterator<Item = (&'a [Serial], T)>) -> Option<T> {
    let shared = |other: &[Serial]| scope.iter().zip(other).take_while(|(own, other)| own == other).count();
    candidates.min_by_key(|(other, _)| (Reverse(shared(other)), other.len())).map(|(_, candidate)| candidate)
}

/// What a renderer does next with a camera.
#[derive(Clone, Copy)]
pub enum Step {
    /// Finds out which cameras' textures it sees, and answers with [`DependencyOrder::draw_after`]. Comes once a
    /// camera.
    Plan(NodeId),
    /// Draws its texture.
    Draw(NodeId),
}

/// A depth-first topological order of cameras, in which each is drawn after those whose textures it sees. Where that
/// goes in a circle, a camera sees a texture that is planned and still to be drawn, which the renderer shows as black.
pub struct DependencyOrder {
    /// The next step is last.
    pending: Vec<Step>,
    planned: FxHashSet<NodeId>,
}

impl DependencyOrder {
    /// Starts from the cameras that the picture needs.
    pub fn new(cameras: Vec<NodeId>) -> Self {
        Self { pending: cameras.into_iter().rev().map(Step::Plan).collect(), planned: FxHashSet::default() }
    }

    pub fn is_planned(&self, camera: NodeId) -> bool {
        self.planned.contains(&camera)
    }

    /// Schedules a camera that was just planned, after the cameras whose textures it sees.
    pub fn draw_after(&mut self, camera: NodeId, seen: Vec<NodeId>) {
        self.pending.push(Step::Draw(camera));
        self.pending.extend(seen.into_iter().map(Step::Plan));
    }
}

impl Iterator for DependencyOrder {
    type Item = Step;

    fn next(&mut self) -> Option<Step> {
        loop {
            match self.pending.pop()? {
                Step::Plan(camera) if !self.planned.insert(camera) => {}
                step => return Some(step),
            }
        }
    }
}
