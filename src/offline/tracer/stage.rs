//! The meshes and particles of one picture, as instances of shapes. Positions are taken from the eye.

use super::{
    library::Library,
    look::{Look, Role},
    search::{Placed, Search},
    shape::Shape,
    triangles::is_measurable,
};
use crate::{
    animation::{clips::SceneClips, particles},
    model::{bounds::Aabb, camera::Camera},
    scene::{
        bakes::LightMap,
        cpu_skinning::{self, Posed},
        emission::EmissionInterval,
        graph::NodeId,
        material_overrides::Values,
        world::World,
    },
};
use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4, Vec4};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vizir_formats::{
    geometry::Geometry,
    scene::{Kind, Topology},
};

/// One tree of all triangles repays its building in a picture with so many pixels for each of them.
const PIXELS_TO_JOIN: usize = 10;

/// Those of rigid meshes, by the geometry's address, the first index and the count.
pub type Shapes = FxHashMap<(usize, u32, u32), Arc<Shape>>;

pub struct Instance {
    pub placed: Placed,
    pub look: Arc<Look>,
    /// A particle's colour and opacity. A mesh has white, with its node's opacity.
    pub tint: Vec4,
    /// If it has one, and stands where that was baked.
    pub light_map: Option<LightMap>,
}

pub struct Stage {
    pub instances: Vec<Instance>,
    pub search: Search,
}

/// What a picture is of.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub world: &'a World,
    pub clips: &'a SceneClips,
    /// The scene's clock, in seconds.
    pub time: f64,
}

type Wanted = (Arc<Shape>, Arc<Look>, DAffine3, Vec4, Option<LightMap>);

impl Stage {
    /// The stage is built for a picture of `size` pixels.
    pub fn new(moment: Moment, (eye, size): (&Camera, [u32; 2]), library: &Library, shapes: &mut Shapes) -> Self {
        let mut wanted = meshes(moment.world, library, shapes);
        wanted.extend(moment.world.graph.ids().flat_map(|id| particles(id, moment, eye.rotation, library)));
        let instances: Vec<_> = wanted.into_iter().filter_map(|it| instance(it, eye.position)).collect();
        let placed: Vec<_> = instances.iter().map(|it| &it.placed).collect();
        let search = Search::new(&placed, size[0] as usize * size[1] as usize / PIXELS_TO_JOIN);
        Self { instances, search }
    }
}

/// `None` if it has no area, or lies too far for single precision.
fn instance((shape, look, mut world, tint, light_map): Wanted, eye: DVec3) -> Option<Instance> {
    world.translation -= eye;
    // A plane may be scaled to no thickness.
    for axis in 0..3 {
        let [own, next, last] = [0, 1, 2].map(|turn| world.matrix3.col((axis + turn) % 3));
        if own == DVec3::ZERO {
            *world.matrix3.col_mut(axis) = 1e-4 * next.cross(last).normalize_or_zero();
        }
    }
    let own = shape.triangles.bounds;
    let Aabb { min, max } = Aabb { min: own.min.as_dvec3(), max: own.max.as_dvec3() }.transformed(&world);
    let slack = 1e-6 * min.abs().max(max.abs()).max_element();
    let bounds = obvhs::aabb::Aabb::new((min - slack).as_vec3().into(), (max + slack).as_vec3().into());
    let [own_from_world, world_from_own] = [world.inverse(), world].map(|it| it.as_affine3a());
    let placed = Placed { shape, own_from_world, world_from_own, bounds };
    (own_from_world.is_finite() && is_measurable(&bounds)).then_some(Instance { placed, look, tint, light_map })
}

/// The shown meshes, at full detail.
fn meshes(world: &World, library: &Library, shapes: &mut Shapes) -> Vec<Wanted> {
    let (mut wanted, mut posed, mut looks) = (FxHashMap::default(), FxHashMap::default(), FxHashMap::default());
    let mut meshes = Vec::new();
    for (id, node) in world.graph.iter().filter(|(_, node)| node.is_shown()) {
        let Kind::Mesh(mesh) = &node.kind else { continue };
        let is_drawn = (mesh.topology, mesh.lod_level) == (Topology::TriangleList, 0);
        let Some((model, _, mut geometry)) = world.model_of(id).filter(|_| is_drawn) else { continue };
        if cpu_skinning::is_deformable(geometry) {
            geometry = posed.entry(model).or_insert_with(|| Arc::new(bent(geometry, world, model)));
        }
        let key = (Arc::as_ptr(geometry).addr(), mesh.batch_start, mesh.batch_count);
        wanted.entry(key).or_insert_with(|| geometry.clone());
        let look = |own: &Values| Arc::new(library.look(Role::Model, &mesh.material, node, &world.overrides, own));
        let look = match node.overrides() {
            Some(paint) => look(&paint.shown()),
            None => looks.entry((&mesh.material, node.scope.last())).or_insert_with(|| look(&Values::new())).clone(),
        };
        let light_map = world.bakes.light_map(id).filter(|it| it.is_valid(&world.graph, id));
        meshes.push((key, look, *node.world(), Vec4::ONE.with_w(node.opacity()), light_map.cloned()));
    }
    let shape = |(key @ (_, start, count), geometry): ((usize, u32, u32), _)| {
        let make = || Arc::new(Shape::new(geometry, start as usize..(start + count) as usize));
        (key, shapes.get(&key).cloned().unwrap_or_else(make))
    };
    *shapes = wanted.into_par_iter().map(shape).collect();
    meshes
        .into_iter()
        .map(|(key, look, world, tint, light_map)| (shapes[&key].clone(), look, world, tint, light_map))
        .collect()
}

/// A geometry as its model's morphs and joints shape it.
fn bent(geometry: &Geometry, world: &World, model: NodeId) -> Geometry {
    let Posed { points, normals } = Posed::new(geometry, &world.graph, model, true);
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
    let square = Arc::new(Shape::new(square.into(), 0..6));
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
