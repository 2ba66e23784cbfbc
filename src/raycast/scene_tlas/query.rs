//! Finds the nearest surface of a scene that stops a ray.

use super::{Instance, InstanceShape, SceneTlas};
use crate::{
    model::{material::SurfaceMaterial, mesh::Mesh},
    raycast::{
        bvh::{NEAREST_FIRST, TraversalStack},
        precision::BvhRay,
        static_tlas::with_thickness,
        triangle::TriangleHit,
    },
    scene::{
        graph::{Node, NodeId, Serial},
        ray::{AlphaThreshold, Ray, RayHit},
        reflectors::WaveSearch,
        world::World,
    },
};
use glam::{DVec3, Vec3Swizzles};
use std::cell::LazyCell;
use vizir_formats::{Result, scene::Kind};

/// Distances that differ by less than this share are equal, as those of a sign and of the wall that it lies in are.
const TIE: f64 = 1e-9;

/// A material that is less opaque than this is glass.
const GLASS_OPACITY: f32 = 0.9;

/// A ray, and what it passes through.
#[derive(Clone, Copy)]
pub struct RayQuery<'a> {
    pub ray: Ray,
    /// It passes these nodes and all below them.
    pub ignored: &'a [NodeId],
    /// It passes a point whose opacity in the picture is below this.
    pub threshold: AlphaThreshold,
    /// It passes the meshes that cameras do not see.
    pub is_line_of_sight: bool,
    /// It passes `<Shape>` nodes, which are zones and guides.
    pub passes_shapes: bool,
    /// It passes translucent and transmissive materials, whatever their maps.
    pub passes_glass: bool,
    /// It passes the meshes that are not [static with](World::is_static_with) this node.
    pub static_with: Option<NodeId>,
}

impl RayQuery<'_> {
    /// Makes a query that every shown surface stops.
    pub fn new(ray: Ray) -> Self {
        Self {
            ray,
            ignored: &[],
            threshold: AlphaThreshold::NONE,
            is_line_of_sight: false,
            passes_shapes: false,
            passes_glass: false,
            static_with: None,
        }
    }
}

/// Of hits at one distance the greatest rank wins, as the later of two coplanar meshes does in the picture.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
struct Rank {
    serial: Serial,
    triangle: u32,
}

/// A hit in a node's own space.
struct Candidate {
    node: NodeId,
    rank: Rank,
    hit: RayHit,
}

/// The hits that may yet turn out the nearest.
struct NearestHits {
    candidates: Vec<Candidate>,
    t_max: f64,
}

impl NearestHits {
    fn add(&mut self, candidate: Candidate) {
        self.t_max = self.t_max.min(candidate.hit.t * (1.0 + TIE));
        self.candidates.push(candidate);
    }

    /// The choice does not depend on the order in which they were added, and so not on the shape of the tree.
    fn winner(self) -> Option<Candidate> {
        let tied = self.candidates.into_iter().filter(|candidate| candidate.hit.t <= self.t_max);
        tied.max_by_key(|candidate| candidate.rank)
    }
}

impl SceneTlas {
    /// Returns the nearest hit on a shown node. The graph must be up to date.
    ///
    /// The normal is a unit vector in world space, on the ray's side. A mesh's colour is white, with the opacity that
    /// stopped the ray.
    pub fn cast(&mut self, world: &mut World, query: &RayQuery) -> Result<Option<(NodeId, RayHit)>> {
        self.sync(world);
        let mut nearest = NearestHits { candidates: Vec::new(), t_max: query.ray.t_max };
        // Nodes with state come last, since a hit on a mesh shortens their search.
        let mut with_state = Vec::new();
        let ray = BvhRay::new(query.ray.origin, query.ray.direction);
        let mut stack = TraversalStack::default();
        self.bvh.bvh().traverse::<NEAREST_FIRST, f64>(&ray, nearest.t_max, &mut stack, |leaf, _, stack| {
            let instance = &self.instances[leaf];
            let is_ignored = || world.graph.lineage(instance.node).any(|id| query.ignored.contains(&id));
            if world.graph[instance.node].is_shown() && (query.ignored.is_empty() || !is_ignored()) {
                match instance.shape {
                    InstanceShape::Mesh { .. } => self.cast_at_mesh(world, instance, query, stack, &mut nearest),
                    InstanceShape::NodeState => with_state.push(instance.node),
                    InstanceShape::Water => cast_at_water(world, instance.node, query, &mut nearest),
                }
            }
            nearest.t_max
        });
        with_state.sort_by_key(|&node| world.graph[node].serial);
        for node in with_state {
            cast_at_node_state(world, node, query, &mut nearest)?;
        }
        Ok(nearest.winner().map(|Candidate { node, hit, .. }| {
            let normal_matrix = with_thickness(*world.graph.world(node)).matrix3.inverse().transpose();
            let normal = (normal_matrix * hit.normal).normalize_or_zero();
            let normal = if normal.dot(query.ray.direction) > 0.0 { -normal } else { normal };
            (node, RayHit { normal, ..hit })
        }))
    }

    fn cast_at_mesh(
        &self,
        world: &World,
        instance: &Instance,
        query: &RayQuery,
        stack: &mut TraversalStack,
        nearest: &mut NearestHits,
    ) {
        let InstanceShape::Mesh { at_rest, deformed_by } = &instance.shape else { return };
        let node = &world.graph[instance.node];
        if query.is_line_of_sight && !node.kind.mesh_flags().seen_by_cameras
            || query.passes_shapes && matches!(node.kind, Kind::Shape(_))
        {
            return;
        }
        let Some(ray) = query.ray.to_local(&with_thickness(*world.graph.world_of(node))) else { return };
        let ray = BvhRay::new(ray.origin, ray.direction);
        let material = LazyCell::new(|| surface_material(world, node));
        let t_max = nearest.t_max;
        let is_passed = LazyCell::new(|| {
            query.passes_glass && material.as_ref().is_some_and(|material| material.nominal_opacity() < GLASS_OPACITY)
                || query.static_with.is_some_and(|other| !world.is_static_with(instance.node, other))
        });
        let mut on_hit = |hit: TriangleHit<f64>, [a, b, c]: [DVec3; 3]| {
            let material = if query.threshold == AlphaThreshold::NONE { None } else { material.as_ref() };
            let opacity = node.opacity()
                * node.kind.opacity()
                * material.map_or(1.0, |material| opacity_at(material, &at_rest.mesh, &hit));
            if query.threshold.is_met_by(opacity) && !*is_passed {
                let found = RayHit { color: [1.0, 1.0, 1.0, opacity], ..RayHit::new(hit.t, (b - a).cross(c - a)) };
                let rank = Rank { serial: node.serial, triangle: hit.triangle };
                nearest.add(Candidate { node: instance.node, rank, hit: found });
            }
            nearest.t_max
        };
        match deformed_by {
            Some(model) => self.models[model].intersect(instance.node, &ray, t_max, stack, on_hit),
            None => at_rest.blas().intersect::<NEAREST_FIRST, f64>(&ray, t_max, stack, |hit| {
                on_hit(hit, at_rest.mesh.positions(hit.triangle as usize).map(|position| position.as_dvec3()))
            }),
        };
    }
}

/// Returns `None` if the material or its maps cannot be read. Such a mesh counts as opaque: an error here would make the
/// answer depend on which meshes the traversal visits.
fn surface_material(world: &World, node: &Node) -> Option<SurfaceMaterial> {
    let material = world.material(node.kind.surface_material()?, &node.place).ok()?;
    world.surface_for_rays(&material, node).ok()
}

fn opacity_at(material: &SurfaceMaterial, mesh: &Mesh, hit: &TriangleHit<f64>) -> f32 {
    material.opacity(&mesh.point(hit.triangle as usize, DVec3::from(hit.barycentrics).as_vec3a()))
}

fn cast_at_water(world: &World, id: NodeId, query: &RayQuery, nearest: &mut NearestHits) {
    let node = &world.graph[id];
    let Some(water) = world.water(id).filter(|_| query.threshold.is_met_by(node.opacity())) else { return };
    let Some(ray) = Ray { t_max: nearest.t_max, ..query.ray }.to_local(&water.world_from_water) else { return };
    // Pictures show water only from above.
    if query.is_line_of_sight && ray.direction.y >= 0.0 {
        return;
    }
    let waves = world.waves(&water);
    let Some(t) = water.intersect(&waves, &ray, WaveSearch::EXACT) else { return };
    let slope = waves.slope(ray.at(t).xz());
    let normal = water.world_from_water.matrix3 * DVec3::new(-slope.x, 1.0, -slope.y);
    // A hit's normal is in its node's space, which may be scaled.
    let normal = with_thickness(*world.graph.world(id)).matrix3.transpose() * normal;
    let color = DVec3::from(water.desc.color).as_vec3().extend(node.opacity()).into();
    let hit = RayHit { color, ..RayHit::new(t, normal) };
    nearest.add(Candidate { node: id, rank: Rank { serial: node.serial, triangle: 0 }, hit });
}

fn cast_at_node_state(world: &mut World, node: NodeId, query: &RayQuery, nearest: &mut NearestHits) -> Result<()> {
    let Some(ray) = query.ray.to_local(world.graph.world(node)) else { return Ok(()) };
    if let Some(hit) = world.node_states[node].ray(&Ray { t_max: nearest.t_max, ..ray }, query.threshold)? {
        nearest.add(Candidate { node, rank: Rank { serial: world.graph[node].serial, triangle: 0 }, hit });
    }
    Ok(())
}
