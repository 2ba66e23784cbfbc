//! The meshes and particles of one picture, as instances of shapes. Positions are taken from the eye.

use super::{
    library::Library,
    look::{Look, Role},
};
use crate::{
    animation::{clips::SceneClips, particles},
    model::{camera::Camera, mesh::Mesh},
    raycast::{BlasCache, BuildQuality, MeshBlas, MeshInstance, StaticTlas},
    scene::{
        bakes::LightMap, cpu_skinning::Pose, emission::EmissionInterval, graph::NodeId, material_overrides::Values,
        world::World,
    },
};
use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4, Vec4};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vizir_formats::{geometry::Geometry, scene::Kind};

/// One tree of all triangles repays its building in a picture with so many pixels for each of them.
const PIXELS_TO_JOIN: usize = 10;

/// Keeps the BLASes of one picture's meshes for the next.
pub struct RetainedBlases {
    cache: BlasCache,
    in_use: Vec<Arc<MeshBlas>>,
}

impl Default for RetainedBlases {
    fn default() -> Self {
        Self { cache: BlasCache::new(BuildQuality::FastTrace), in_use: Vec::new() }
    }
}

pub struct Instance {
    pub placed: MeshInstance,
    pub look: Arc<Look>,
    /// A particle's colour and opacity. A mesh has white, with its node's opacity.
    pub tint: Vec4,
    /// If it has one, and stands where that was baked.
    pub light_map: Option<LightMap>,
}

pub struct Stage {
    /// Meshes and then particles, each by their nodes' serial numbers.
    pub instances: Vec<Instance>,
    pub tlas: StaticTlas,
}

/// What a picture is of.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub world: &'a World,
    pub clips: &'a SceneClips,
    /// The scene's clock, in seconds.
    pub time: f64,
}

type Wanted = (Arc<MeshBlas>, Arc<Look>, DAffine3, Vec4, Option<LightMap>);

impl Stage {
    /// The stage is built for a picture of `size` pixels.
    pub fn new(
        moment: Moment,
        (eye, size): (&Camera, [u32; 2]),
        library: &Library,
        blases: &mut RetainedBlases,
    ) -> Self {
        let mut wanted = meshes(moment.world, library, blases);
        wanted
            .extend(moment.world.graph.of_type("Emitter").flat_map(|id| particles(id, moment, eye.rotation, library)));
        let instances: Vec<_> = wanted.into_iter().filter_map(|it| instance(it, eye.position)).collect();
        let placed: Vec<_> = instances.iter().map(|it| &it.placed).collect();
        let tlas = StaticTlas::new(&placed, size[0] as usize * size[1] as usize / PIXELS_TO_JOIN);
        Self { instances, tlas }
    }
}

/// `None` if it has no area, or lies too far for single precision.
fn instance((mesh, look, mut world, tint, light_map): Wanted, eye: DVec3) -> Option<Instance> {
    world.translation -= eye;
    Some(Instance { placed: MeshInstance::new(mesh, world)?, look, tint, light_map })
}

/// The shown meshes, at full detail.
fn meshes(world: &World, library: &Library, blases: &mut RetainedBlases) -> Vec<Wanted> {
    let mut posed = FxHashMap::default();
    let mut looks = FxHashMap::default();
    let mut meshes = Vec::new();
    let mut shown: Vec<_> = world.graph.iter().filter(|(_, node)| node.is_shown()).collect();
    shown.sort_by_key(|(_, node)| node.serial);
    for (id, node) in shown {
        let Kind::Mesh(mesh) = &node.kind else { continue };
        let Some((model, _, geometry)) = world.model_of(id) else { continue };
        let Some(mut triangles) = Mesh::full_detail(mesh, geometry) else { continue };
        if triangles.is_deformable() {
            triangles.geometry = posed.entry(model).or_insert_with(|| Arc::new(bent(geometry, world, model))).clone();
        }
        let blas = blases.cache.get(&triangles);
        let look = |own: &Values| Arc::new(library.look(Role::Model, &mesh.material, node, &world.overrides, own));
        let look = match node.overrides() {
            Some(paint) => look(&paint.shown()),
            None => looks.entry((&mesh.material, node.scope.last())).or_insert_with(|| look(&Values::new())).clone(),
        };
        let light_map = world.bakes.light_map(id).filter(|it| it.is_valid(&world.graph, id));
        meshes.push((blas, look, *node.world(), Vec4::ONE.with_w(node.opacity()), light_map.cloned()));
    }
    blases.in_use = meshes.iter().map(|(blas, ..)| blas.clone()).collect();
    meshes
}

/// A geometry as its model's morphs and joints shape it.
fn bent(geometry: &Geometry, world: &World, model: NodeId) -> Geometry {
    let pose = Pose::new(&world.graph, model, geometry);
    let [points, normals] = [pose.positions(geometry), pose.normals(geometry)];
    Geometry {
        positions: points.into_iter().map(|point| point.as_vec3().into()).collect(),
        normals: normals.into_iter().map(|normal| (normal.normalize_or_zero() * 32767.0).as_i16vec3().into()).collect(),
        uvs: geometry.uvs.clone(),
        colors: geometry.colors.clone(),
        indices: geometry.indices.clone(),
        ..Geometry::default()
    }
}

/// An emitter's particles, as squares that face the eye.
fn particles(id: NodeId, Moment { world, clips, time }: Moment, facing: DQuat, library: &Library) -> Vec<Wanted> {
    let (graph, node) = (&world.graph, &world.graph[id]);
    let (Kind::Emitter(emitter), true) = (&node.kind, node.is_shown()) else { return Vec::new() };
    let (effect, uvs) = (&library.effects[&emitter.effect], vec![[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]]);
    let positions = uvs.iter().map(|[u, v]| [u - 0.5, v - 0.5, 0.0]).collect();
    let square = Geometry { positions, uvs: [uvs, Vec::new()], indices: vec![0, 1, 2, 2, 3, 0], ..Geometry::default() };
    let square = Arc::new(MeshBlas::new(Mesh { geometry: square.into(), range: 0..6 }, BuildQuality::FastTrace));
    let look = Arc::new(library.look(Role::Particle, &emitter.material, node, &world.overrides, &Values::new()));

    let (stated, moves) = ([EmissionInterval::stated(emitter, effect)], clips.moves(graph, id));
    let (intervals, now) = world.emission(id, time);
    let intervals = intervals.unwrap_or(&stated);
    let world_at = |then| if moves { clips.world_at(graph, id, then - now + time) } else { *node.world() };
    let place = |it: particles::Particle| {
        let turn = DMat3::from_quat(facing * DQuat::from_rotation_z(it.angle)) * it.size;
        (
            square.clone(),
            look.clone(),
            DAffine3::from_mat3_translation(turn, it.position),
            DVec4::from(it.color).as_vec4() * Vec4::ONE.with_w(node.opacity()),
            None,
        )
    };
    particles::alive((emitter, effect), intervals, now, world_at).take(emitter.max_count as usize).map(place).collect()
}
