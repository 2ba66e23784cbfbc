//! Finds the nearest thing along a ray.

use super::{
    delta::DeltaReader,
    graph::{Graph, NodeId},
    ray::{Ray, RayHit},
    triangles::Triangles,
    world::World,
};
use crate::model::bounds::Aabb;
use rustc_hash::{FxHashMap, FxHashSet};
use slotmap::SecondaryMap;
use std::sync::Arc;
use vizir_formats::{
    Result,
    scene::{Kind, Topology},
};

/// The boxes of a scene's meshes. It is filled by the first ray, and a node that does not change then costs nothing.
#[derive(Default)]
pub struct Caster {
    deltas: DeltaReader,
    /// Each mesh's box in the world, which is empty while it is hidden, its triangles and its model.
    meshes: SecondaryMap<NodeId, (Aabb, Arc<Triangles>, NodeId)>,
    /// By the geometry's address, the first index and the count.
    shapes: FxHashMap<(usize, u32, u32), Arc<Triangles>>,
}

impl Caster {
    /// Lets go of the meshes that have been removed, and so of their geometries.
    pub fn forget(&mut self, graph: &Graph) {
        self.meshes.retain(|id, _| graph.has(id));
        let used: FxHashSet<_> = self.meshes.values().map(|(_, shape, _)| Arc::as_ptr(shape)).collect();
        self.shapes.retain(|_, shape| used.contains(&Arc::as_ptr(shape)));
    }

    fn follow(&mut self, world: &World) {
        let graph = &world.graph;
        let delta = self.deltas.read(graph);
        if !delta.added.is_empty() || !delta.removed.is_empty() {
            if !delta.removed.is_empty() {
                self.forget(graph);
            }
            for id in delta.added {
                if let Kind::Mesh(mesh) = &graph[id].kind
                    && (mesh.topology, mesh.lod_level) == (Topology::TriangleList, 0)
                    && mesh.batch_count >= 3
                    && let Some((model, _, geometry)) = world.model_of(id)
                {
                    let (start, count) = (mesh.batch_start, mesh.batch_count);
                    let make = || Arc::new(Triangles::new(geometry.clone(), start as usize..(start + count) as usize));
                    let shape = self.shapes.entry((Arc::as_ptr(geometry).addr(), start, count)).or_insert_with(make);
                    self.meshes.insert(id, (Aabb::EMPTY, shape.clone(), model));
                }
            }
        }
        for &id in delta.moved.iter() {
            let Some((bounds, shape, _)) = self.meshes.get_mut(id) else { continue };
            *bounds = match &graph[id] {
                node if !node.is_shown() => Aabb::EMPTY,
                _ if shape.is_deformable() => Aabb::EVERYWHERE,
                node => shape.bounds().transformed(node.world()).padded(),
            };
        }
    }

    /// Builds the meshes' trees on other threads, so that no ray has to.
    pub fn prepare(&mut self, world: &World) {
        self.follow(world);
        for shape in self.shapes.values().filter(|shape| !shape.is_deformable()) {
            let shape = shape.clone();
            rayon::spawn(move || _ = shape.tree());
        }
    }

    /// The nearest shown node that `counts`. The normal is a unit vector on the ray's side. The graph must be up to date.
    pub fn cast(
        &mut self,
        world: &mut World,
        mut ray: Ray,
        mut counts: impl FnMut(&World, NodeId) -> bool,
    ) -> Result<Option<(NodeId, RayHit)>> {
        self.follow(world);
        let met = self.meshes.iter().filter_map(|(id, (bounds, ..))| Some((ray.clip(bounds)?.start, id)));
        let node_states = world.node_states.keys().filter(|&id| world.graph[id].is_shown());
        // Bodies come last, since what has been struck by then shortens their search.
        let (mut met, node_states): (Vec<_>, Vec<_>) = (met.collect(), node_states.map(|id| (0.0, id)).collect());
        met.sort_by(|a, b| a.0.total_cmp(&b.0));
        let mut nearest = None;
        for (start, id) in met.into_iter().chain(node_states) {
            let placement = *world.graph[id].world();
            let Some(local) = ray.to_local(&placement).filter(|_| start <= ray.t_max && counts(world, id)) else {
                continue;
            };
            let strike = match self.meshes.get(id) {
                Some((_, shape, model)) if shape.is_deformable() => shape.soft_ray(&local, &world.graph, *model),
                Some((_, shape, _)) => shape.ray(&local),
                None => world.node_states[id].ray(&local)?,
            };
            if let Some(strike) = strike {
                let normal = (placement.matrix3.inverse().transpose() * strike.normal).normalize_or_zero();
                let normal = if normal.dot(ray.direction) > 0.0 { -normal } else { normal };
                ray.t_max = strike.t;
                nearest = Some((id, RayHit { normal, ..strike }));
            }
        }
        Ok(nearest)
    }
}
