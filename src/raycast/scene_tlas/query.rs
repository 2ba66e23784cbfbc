//! Finds the nearest surface of a scene that stops a ray.

use super::{Instance, InstanceShape, SceneTlas};
use crate::{
    model::{
        material::{BuiltinShader, SurfaceMaterial},
        mesh::Mesh,
        waves::Waves,
    },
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
use rustc_hash::FxHashMap;
use std::cell::LazyCell;
use vizir_formats::{Result, scene::Kind, shader::CullMode};

/// Distances that differ by less than this share are equal, as those of a sign and of the wall that it lies in are.
const TIE: f64 = 1e-9;

/// A material that is less opaque than this is glass.
const GLASS_OPACITY: f32 = 0.9;

/// How far past a clear surface of the ground a ray goes on, in metres.
const GROUND_OFFSET: f64 = 1e-4;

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
    /// It passes the back faces that pictures cull.
    pub passes_back_faces: bool,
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
            passes_back_faces: false,
        }
    }
}

/// What rays have worked out about the nodes that they met. It holds while the scene does not change.
#[derive(Default)]
pub struct SurfaceCache {
    meshes: FxHashMap<NodeId, Option<MeshSurface>>,
    waves: FxHashMap<NodeId, Waves>,
}

struct MeshSurface {
    material: SurfaceMaterial,
    is_back_culled: bool,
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
    /// The nodes with state that are still to be asked. They come last, since a hit on a mesh shortens their search.
    with_state: Vec<NodeId>,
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
        let mut nearest = self.traverse(world, query, &mut SurfaceCache::default());
        for node in std::mem::take(&mut nearest.with_state) {
            cast_at_node_state(world, node, query, &mut nearest)?;
        }
        Ok(nearest.winner().map(|Candidate { node, hit, .. }| {
            let normal_matrix = with_thickness(*world.graph.world(node)).matrix3.inverse().transpose();
            let normal = (normal_matrix * hit.normal).normalize_or_zero();
            let normal = if normal.dot(query.ray.direction) > 0.0 { -normal } else { normal };
            (node, RayHit { normal, ..hit })
        }))
    }

    /// Like [`SceneTlas::cast`] after a [`SceneTlas::sync`], from many threads at once. Of terrain and blocks it finds what
    /// the view from `eye` shows, and the hit's normal is in its node's space.
    pub fn trace(
        &self,
        world: &World,
        query: &RayQuery,
        eye: DVec3,
        cache: &mut SurfaceCache,
    ) -> Option<(NodeId, RayHit)> {
        let mut nearest = self.traverse(world, query, cache);
        for node in std::mem::take(&mut nearest.with_state) {
            trace_node_state(world, node, query, eye, &mut nearest);
        }
        nearest.winner().map(|Candidate { node, hit, .. }| (node, hit))
    }

    fn traverse(&self, world: &World, query: &RayQuery, cache: &mut SurfaceCache) -> NearestHits {
        let mut nearest = NearestHits { candidates: Vec::new(), t_max: query.ray.t_max, with_state: Vec::new() };
        let ray = BvhRay::new(query.ray.origin, query.ray.direction);
        let mut stack = TraversalStack::default();
        self.bvh.bvh().traverse::<NEAREST_FIRST, f64>(&ray, nearest.t_max, &mut stack, |leaf, _, stack| {
            let instance = &self.instances[leaf];
            let is_ignored = || world.graph.lineage(instance.node).any(|id| query.ignored.contains(&id));
            if world.graph[instance.node].is_shown() && (query.ignored.is_empty() || !is_ignored()) {
                match instance.shape {
                    InstanceShape::Mesh { .. } => self.cast_at_mesh(world, instance, query, stack, cache, &mut nearest),
                    InstanceShape::NodeState => nearest.with_state.push(instance.node),
                    InstanceShape::Water => cast_at_water(world, instance.node, query, cache, &mut nearest),
                }
            }
            nearest.t_max
        });
        nearest.with_state.sort_by_key(|&node| world.graph[node].serial);
        nearest
    }

    fn cast_at_mesh(
        &self,
        world: &World,
        instance: &Instance,
        query: &RayQuery,
        stack: &mut TraversalStack,
        cache: &mut SurfaceCache,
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
        let t_max = nearest.t_max;
        let is_moving =
            LazyCell::new(|| query.static_with.is_some_and(|other| !world.is_static_with(instance.node, other)));
        let mut on_hit = |hit: TriangleHit<f64>, [a, b, c]: [DVec3; 3]| {
            let surface = match query.threshold != AlphaThreshold::NONE || query.passes_back_faces || query.passes_glass
            {
                true => cache.meshes.entry(instance.node).or_insert_with(|| mesh_surface(world, node)).as_ref(),
                false => None,
            };
            let is_passed = |surface: &MeshSurface| {
                query.passes_back_faces && !hit.is_front && surface.is_back_culled
                    || query.passes_glass
                        && surface.material.is_blended
                        && surface.material.nominal_opacity() < GLASS_OPACITY
            };
            if surface.is_some_and(is_passed) || *is_moving {
                return nearest.t_max;
            }
            let opacity = node.opacity()
                * node.kind.opacity()
                * surface.map_or(1.0, |surface| opacity_at(&surface.material, &at_rest.mesh, &hit));
            if query.threshold.is_met_by(opacity) {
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
fn mesh_surface(world: &World, node: &Node) -> Option<MeshSurface> {
    let source = world.material(node.kind.surface_material()?, &node.place).ok()?;
    let material = world.surface_for_rays(&source, node).ok()?;
    // Which contexts of an author's shader reach the picture is up to the pipeline, so all of them must cull.
    let culls_back = BuiltinShader::Model.is_shader_of(&source)
        || source.effect().is_some_and(|effect| effect.contexts.iter().all(|it| it.states.cull == CullMode::Back));
    let is_back_culled = culls_back && !material.is_double_sided && matches!(node.kind, Kind::Mesh(_));
    Some(MeshSurface { material, is_back_culled })
}

fn opacity_at(material: &SurfaceMaterial, mesh: &Mesh, hit: &TriangleHit<f64>) -> f32 {
    material.opacity(&mesh.point(hit.triangle as usize, DVec3::from(hit.barycentrics).as_vec3a()))
}

fn cast_at_water(world: &World, id: NodeId, query: &RayQuery, cache: &mut SurfaceCache, nearest: &mut NearestHits) {
    let node = &world.graph[id];
    let Some(water) = world.water(id).filter(|_| query.threshold.is_met_by(node.opacity())) else { return };
    let Some(ray) = Ray { t_max: nearest.t_max, ..query.ray }.to_local(&water.world_from_water) else { return };
    // Pictures show water only from above.
    if query.is_line_of_sight && ray.direction.y >= 0.0 {
        return;
    }
    let waves = cache.waves.entry(id).or_insert_with(|| world.waves(&water));
    let Some(t) = water.intersect(waves, &ray, WaveSearch::EXACT) else { return };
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

fn trace_node_state(world: &World, node: NodeId, query: &RayQuery, eye: DVec3, nearest: &mut NearestHits) {
    let world_from_node = world.graph.world(node);
    let Some(ray) = query.ray.to_local(world_from_node) else { return };
    let eye = world_from_node.inverse().transform_point3(eye);
    let mut start = 0.0;
    while start < nearest.t_max {
        let rest = Ray { origin: ray.at(start), t_max: nearest.t_max - start, ..ray };
        let Some(hit) = world.node_states[node].trace(&rest, eye) else { return };
        let hit = RayHit { t: start + hit.t, ..hit };
        if query.threshold.is_met_by(hit.color[3]) {
            return nearest.add(Candidate { node, rank: Rank { serial: world.graph[node].serial, triangle: 0 }, hit });
        }
        start = hit.t + GROUND_OFFSET;
    }
}
