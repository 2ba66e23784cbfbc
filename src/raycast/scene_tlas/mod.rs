//! The top-level acceleration structure (TLAS) of a running scene, for the rays and the contact tests of commands and of CIGI.
//!
//! It is kept up by the scene's deltas, and only when it is asked. A node that does not change then costs nothing, and
//! one that does costs the logarithm of the scene, as does a ray.

mod paths;
mod query;
mod sides;
mod sweep;
#[cfg(test)]
mod tests;

pub use paths::Surface;
pub use query::{RayQuery, SurfaceCache};
pub use sides::{Selection, Sides};
pub use sweep::{Meeting, Sweep, TOUCHING};

use super::{
    deformed::DeformedModel,
    dynamic_bvh::DynamicBvh,
    mesh_blas::{BlasCache, MeshBlas},
};
use crate::{
    model::{bounds::Aabb, mesh::Mesh, mirror::MirrorSurface},
    scene::{
        delta::{DeltaReader, SceneDelta},
        graph::NodeId,
        motion_log::Sweeper,
        skeleton::JointUsers,
        world::{ModelRef, World},
    },
};
use rustc_hash::{FxHashMap, FxHashSet};
use slab::Slab;
use slotmap::SecondaryMap;
use std::sync::Arc;
use vizir_formats::scene::Kind;

#[derive(Default)]
pub struct SceneTlas {
    deltas: DeltaReader,
    is_in_use: bool,
    /// Of the instances that are shown, in world space. It may hold some that are offstage too.
    bvh: DynamicBvh,
    /// By leaf.
    instances: Slab<Instance>,
    leaves: SecondaryMap<NodeId, usize>,
    blases: BlasCache,
    /// The models with a skin or morph targets.
    models: FxHashMap<NodeId, DeformedModel>,
    joints: JointUsers,
    /// The nodes that make their own triangles. One has an instance while it has any.
    procedural: FxHashSet<NodeId>,
    /// For each sweeper that is on, the instances whose boxes have been updated since its last sweep.
    changed: [Option<FxHashSet<NodeId>>; Sweeper::ALL.len()],
    /// The models whose vertices had been deformed by the end of the last sweep.
    last_swept: FxHashMap<NodeId, DeformedModel>,
}

struct Instance {
    node: NodeId,
    shape: InstanceShape,
}

enum InstanceShape {
    /// A mesh, with its model if that deforms it.
    Mesh { at_rest: Arc<MeshBlas>, deformed_by: Option<NodeId> },
    /// The node's state answers for it.
    NodeState,
    /// Its waves are worked out for each ray.
    Water,
}

impl Instance {
    /// It is empty while the node is hidden, unless that is only for being staged.
    fn world_bounds(&self, world: &World, models: &FxHashMap<NodeId, DeformedModel>) -> Aabb {
        let node = &world.graph[self.node];
        let bounds = match &self.shape {
            _ if !node.is_shown() && !node.is_shown_once_revealed() => Aabb::EMPTY,
            InstanceShape::Mesh { deformed_by: Some(model), .. } => models[model].mesh_bounds(self.node),
            InstanceShape::Mesh { at_rest, .. } => at_rest.bounds(),
            InstanceShape::NodeState => world.node_states[self.node].ray_bounds(),
            InstanceShape::Water => return world.water(self.node).map_or(Aabb::EMPTY, |water| water.lasting_bounds()),
        };
        bounds.transformed(world.graph.world_of(node))
    }
}

impl SceneTlas {
    /// Builds the meshes' BLASes on other threads, so that no ray has to.
    pub fn build_in_background(&mut self, world: &World) {
        self.sync(world);
        let mut started = FxHashSet::default();
        for (_, Instance { shape, .. }) in &self.instances {
            if let InstanceShape::Mesh { at_rest, .. } = shape
                && started.insert(Arc::as_ptr(at_rest))
            {
                let mesh = at_rest.clone();
                rayon::spawn(move || {
                    mesh.blas();
                });
            }
        }
    }

    /// Returns whether it has been built, by a ray or in the background.
    pub fn is_in_use(&self) -> bool {
        self.is_in_use
    }

    /// Drops the instances of removed nodes. The next ray would do so too, but there may be none, and an instance keeps
    /// its geometry in memory.
    pub fn remove_nodes(&mut self, nodes: impl IntoIterator<Item = NodeId>) {
        let leaves: Vec<usize> = nodes.into_iter().filter_map(|node| self.remove_instance(node)).collect();
        self.bvh.update(leaves.into_iter().map(|leaf| (leaf, Aabb::EMPTY)));
    }

    /// Takes in the nodes that have been added, so that the next ray does not have to. It does nothing until a ray has
    /// been cast or the TLAS has been built in the background.
    pub fn add_new_nodes(&mut self, world: &World) {
        if self.is_in_use {
            let delta = self.deltas.read_structure(&world.graph);
            self.apply(world, &SceneDelta { moved: delta.added.clone().into(), ..delta });
        }
    }

    /// Applies what has changed in the scene since the last call.
    pub fn sync(&mut self, world: &World) {
        self.is_in_use = true;
        let delta = self.deltas.read(&world.graph);
        self.apply(world, &delta);
    }

    fn apply(&mut self, world: &World, delta: &SceneDelta) {
        let graph = &world.graph;
        self.remove_nodes(delta.removed.iter().copied());
        let mut to_pose = FxHashSet::default();
        for &node in &delta.removed {
            to_pose.extend(self.joints.models(graph, node));
            self.joints.remove(node);
        }
        for &node in &delta.added {
            self.add(world, node);
        }

        let mut moved = Vec::new();
        for &node in delta.moved.iter() {
            if self.procedural.contains(&node) {
                self.reshape(world, node);
            }
            moved.extend(self.leaves.get(node));
            to_pose.extend(self.joints.models(graph, node).chain(self.models.contains_key(&node).then_some(node)));
        }
        for node in to_pose {
            let Some(model) = self.models.get_mut(&node) else { continue };
            if model.update_pose(graph, node) {
                moved.extend(model.mesh_nodes().map(|mesh| self.leaves[mesh]));
            }
        }
        for changed in self.changed.iter_mut().flatten() {
            changed.extend(moved.iter().map(|&leaf: &usize| self.instances[leaf].node));
        }
        let with_bounds = |leaf: usize| (leaf, self.instances[leaf].world_bounds(world, &self.models));
        self.bvh.update(moved.into_iter().map(with_bounds));
    }

    fn add(&mut self, world: &World, node: NodeId) {
        let shape = match &world.graph[node].kind {
            Kind::Mesh(desc) => {
                let Some(ModelRef { id: model, geometry, .. }) = world.model_of(node) else { return };
                let Some(mesh) = Mesh::full_detail(desc, geometry) else { return };
                let at_rest = self.blases.get(&mesh);
                let deformed_by = mesh.is_deformable().then_some(model);
                if deformed_by.is_some() {
                    let new_model = || DeformedModel::new(&world.graph, model, geometry);
                    self.models.entry(model).or_insert_with(new_model).add_mesh(node, at_rest.clone());
                }
                InstanceShape::Mesh { at_rest, deformed_by }
            }
            Kind::Mirror(mirror) => {
                InstanceShape::Mesh { at_rest: self.blases.get(&MirrorSurface::new(mirror).mesh()), deformed_by: None }
            }
            Kind::Water(_) => InstanceShape::Water,
            Kind::Joint(_) => return self.joints.add(&world.graph, node),
            kind if kind.is_procedural() => {
                self.procedural.insert(node);
                let Some(mesh) = world.procedural.get(node) else { return };
                InstanceShape::Mesh { at_rest: self.blases.get(mesh), deformed_by: None }
            }
            _ if world.node_states.contains_key(node) => InstanceShape::NodeState,
            _ => return,
        };
        self.leaves.insert(node, self.instances.insert(Instance { node, shape }));
    }

    /// Gives a procedural node the triangles that it now has.
    fn reshape(&mut self, world: &World, node: NodeId) {
        match (self.leaves.get(node), world.procedural.get(node)) {
            (Some(&leaf), Some(mesh)) => {
                self.instances[leaf].shape = InstanceShape::Mesh { at_rest: self.blases.get(mesh), deformed_by: None };
            }
            (None, Some(_)) => self.add(world, node),
            (Some(_), None) => {
                self.remove_nodes([node]);
                self.procedural.insert(node);
            }
            (None, None) => {}
        }
    }

    /// Returns the leaf that the node had, if any.
    fn remove_instance(&mut self, node: NodeId) -> Option<usize> {
        self.procedural.remove(&node);
        self.models.remove(&node);
        let leaf = self.leaves.remove(node)?;
        if let InstanceShape::Mesh { deformed_by: Some(model), .. } = self.instances.remove(leaf).shape
            && let Some(model) = self.models.get_mut(&model)
        {
            model.remove_mesh(node);
        }
        Some(leaf)
    }
}
