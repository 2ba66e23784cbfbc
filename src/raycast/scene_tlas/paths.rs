//! The paths of a scene's surfaces through a frame, each as straight steps that follow its curve closely enough.

use super::{InstanceShape, SceneTlas};
use crate::{
    model::bounds::Aabb,
    raycast::{
        deformed::DeformedModel,
        mesh_blas::MeshBlas,
        proximity::{Body, Shape, Triangle},
    },
    scene::{
        graph::{Graph, NodeId, SparseNodeMap},
        motion::Motion,
        node_state::NodeState,
    },
};
use glam::DAffine3;
use rustc_hash::FxHashMap;
use vizir_formats::scene::{Kind, shape::Form};

/// How far a step may stray from the true path, in metres. Each step of a skin costs the deforming of its vertices.
const RIGID_TOLERANCE: f64 = 1e-3;
const SKIN_TOLERANCE: f64 = 1e-2;

/// Over a turn of up to so many radians, a path is near enough to a parabola for its middle to tell how far it strays.
const MAX_TURN: f64 = 0.5;

/// The longest step, in metres. A search's margin for rounding is a millionth of it.
const MAX_STEP_LENGTH: f64 = 1e3;

/// The most steps of a path. They keep the tolerance through a half turn at a radius of 800 m.
const MAX_STEPS: usize = 1024;

/// Something that can touch.
#[derive(Clone, Copy)]
pub enum Surface<'a> {
    /// A node's own: a mesh, a terrain or blocks.
    Node(NodeId),
    /// Triangles that are no part of the scene, in the space of the node that carries them.
    Carried { by: NodeId, triangles: &'a [Triangle] },
}

impl Surface<'_> {
    pub fn node(self) -> NodeId {
        let (Self::Node(node) | Self::Carried { by: node, .. }) = self;
        node
    }
}

#[derive(Clone, Copy)]
pub struct Path {
    pub steps: usize,
    /// In the world, around all of it.
    pub bounds: Aabb,
}

pub struct Paths<'a> {
    pub tlas: &'a SceneTlas,
    pub graph: &'a Graph,
    pub motion: Motion<'a>,
    pub node_states: &'a mut SparseNodeMap<Box<dyn NodeState>>,
    /// The models at the times before 1 that have been asked for, by node and by the bits of the time.
    pub poses: FxHashMap<(NodeId, u64), DeformedModel>,
}

impl<'a> Paths<'a> {
    fn instance_shape(&self, surface: Surface) -> Option<&'a InstanceShape> {
        let Surface::Node(node) = surface else { return None };
        Some(&self.tlas.instances[*self.tlas.leaves.get(node)?].shape)
    }

    /// Returns a mesh at rest, with its model if that deforms it.
    fn mesh(&self, surface: Surface) -> Option<(&'a MeshBlas, Option<NodeId>)> {
        let InstanceShape::Mesh { at_rest, deformed_by } = self.instance_shape(surface)? else { return None };
        Some((at_rest, *deformed_by))
    }

    pub fn is_ground(&self, surface: Surface) -> bool {
        matches!(self.instance_shape(surface), Some(InstanceShape::NodeState))
    }

    /// Makes the pose of a surface's model at a time, if it has one.
    fn prepare(&mut self, surface: Surface, time: f64) {
        let Some((_, Some(model))) = self.mesh(surface).filter(|_| time < 1.0) else { return };
        self.poses.entry((model, time.to_bits())).or_insert_with(|| {
            let present = &self.tlas.models[&model];
            let pose = self.motion.skin_at(model, present.geometry(), time);
            // The last sweep may have deformed the vertices for the pose in which this one starts.
            let last =
                self.tlas.last_swept.get(&model).filter(|last| *last.pose() == pose && last.has_meshes_of(present));
            last.cloned().unwrap_or_else(|| present.in_pose(pose))
        });
    }

    /// Returns the path of a surface that moves. Ground and ropes count as standing where they end up.
    pub fn path(&mut self, surface: Surface) -> Option<Path> {
        let node = surface.node();
        let (local_bounds, model) = match surface {
            Surface::Node(_) if matches!(self.graph[node].kind, Kind::Rope(_)) => return None,
            Surface::Node(_) => self.mesh(surface).map(|(at_rest, model)| (at_rest.bounds(), model))?,
            Surface::Carried { triangles, .. } => (Shape::Triangles(triangles).bounds(1), None),
        };
        let joints = model.map(|model| self.graph.joints_of(model)).unwrap_or_default();
        let movers = joints.iter().map(|joint| joint.node).chain([node]);
        let turn = movers.filter_map(|id| self.motion.turn(id)).reduce(f64::max)?;

        let arcs = ((turn / MAX_TURN).ceil() as usize).clamp(1, MAX_STEPS);
        let mut bounds = Aabb::EMPTY;
        // Gives the transforms that carry its vertices, the joints' and last its own.
        let mut sample = |half_arcs: usize| {
            let time = half_arcs as f64 / (2 * arcs) as f64;
            let world = self.motion.world_at(node, time);
            self.prepare(surface, time);
            let model = model.map(|model| pose_at(self.tlas, &self.poses, model, time));
            bounds = bounds.union(model.map_or(local_bounds, |model| model.mesh_bounds(node)).transformed(&world));
            let joints = model.map_or(&[][..], |model| model.pose().joint_matrices());
            joints.iter().map(|joint| world * *joint).chain([world]).collect::<Vec<_>>()
        };
        let mut sagitta = 0.0f64;
        let mut start = sample(0);
        for arc in 0..arcs {
            let [middle, end] = [sample(2 * arc + 1), sample(2 * arc + 2)];
            for ((start, middle), end) in start.iter().zip(&middle).zip(&end) {
                sagitta = sagitta.max(greatest_offset([start, middle, end], &local_bounds));
            }
            start = end;
        }
        let tolerance = if joints.is_empty() { RIGID_TOLERANCE } else { SKIN_TOLERANCE };
        // A step of half the length strays a quarter as far.
        let steps = arcs as f64 * (sagitta / tolerance).sqrt().ceil();
        let [from, to] = [0.0, 1.0].map(|time| self.motion.world_at(node, time).translation);
        let steps = steps.max((from.distance(to) / MAX_STEP_LENGTH).ceil());
        Some(Path { steps: (steps as usize).clamp(1, MAX_STEPS), bounds: bounds.grown(sagitta / 2.0) })
    }

    /// Returns two surfaces as they go from one time to another, unless both are ground, or one is of a node type that
    /// nothing touches. `times` is for each surface.
    pub fn bodies<'b>(&'b mut self, surfaces: [Surface<'b>; 2], times: [[f64; 2]; 2]) -> Option<[Body<'b>; 2]> {
        for (surface, times) in surfaces.into_iter().zip(times) {
            times.into_iter().for_each(|time| self.prepare(surface, time));
        }
        let meshes = surfaces.map(|surface| self.mesh(surface));
        let ground = surfaces.into_iter().find(|&surface| self.is_ground(surface));
        let Self { tlas, graph, motion, node_states, poses, .. } = self;
        let mut solid = ground.and_then(|ground| node_states.get_mut(ground.node())?.solid());
        let poses = &*poses;
        let mut body = |side: usize| {
            let node = surfaces[side].node();
            let mut transforms = times[side].map(|time| motion.world_at(node, time));
            let shape = match (surfaces[side], meshes[side]) {
                (Surface::Carried { triangles, .. }, _) => Shape::Triangles(triangles),
                (_, Some((at_rest, None))) => match &graph[node].kind {
                    Kind::Shape(shape) if !matches!(shape.form, Form::Line { .. }) => Shape::Convex(at_rest),
                    _ => Shape::Rigid(at_rest),
                },
                (_, Some((_, Some(model)))) => {
                    Shape::Deformed { mesh: node, poses: times[side].map(|time| pose_at(tlas, poses, model, time)) }
                }
                (_, None) => {
                    let solid = solid.take()?;
                    transforms = transforms.map(|world| world * solid.node_from_grid());
                    Shape::Solid(solid)
                }
            };
            Some(Body { shape, transforms })
        };
        Some([body(0)?, body(1)?])
    }
}

/// The pose must have been [prepared](Paths::prepare).
fn pose_at<'a>(
    tlas: &'a SceneTlas,
    poses: &'a FxHashMap<(NodeId, u64), DeformedModel>,
    model: NodeId,
    time: f64,
) -> &'a DeformedModel {
    if time < 1.0 { &poses[&(model, time.to_bits())] } else { &tlas.models[&model] }
}

/// Returns a bound on how far the middle transform takes a point of a box from half way between where the others do.
fn greatest_offset([start, middle, end]: [&DAffine3; 3], bounds: &Aabb) -> f64 {
    let offset = DAffine3::from_mat3_translation(
        middle.matrix3 - (start.matrix3 + end.matrix3) / 2.0,
        middle.translation - start.translation.midpoint(end.translation),
    );
    let Aabb { min, max } = bounds.transformed(&offset);
    min.abs().max(max.abs()).length()
}
