//! The meshes and particles of one view, in a TLAS. Positions are taken from the eye.

use super::{
    materials::{BoundMaterial, LoadedMaterial, MaterialBinder, Shading},
    nodes::{MeshShape, TracedEmitter, TracedNodes},
};
use crate::{
    animation::{
        clips::SceneClips,
        particles::{self, Wind},
    },
    model::{
        camera::Camera,
        material::{ParticleLighting, ParticleMaterial},
        mesh::Mesh,
        panel::world_from_label,
        procedural::widened,
        sky::Sky,
        weather::{
            phase::Phase,
            precipitation::{self, Sprite, SpriteKind},
        },
    },
    raycast::{BlasCache, BuildQuality, MeshBlas, MeshInstance, StaticTlas},
    scene::{
        bakes::LightMap,
        cpu_skinning::SkinPose,
        emission::EmissionInterval,
        graph::{Graph, NodeId},
        world::World,
    },
};
use glam::{DAffine3, DMat3, DQuat, DVec3, DVec4, Vec4};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vizir_formats::{
    geometry::Geometry,
    scene::{Kind, MeshFlags},
};

/// The scene at the time of a picture.
#[derive(Clone, Copy)]
pub struct Moment<'a> {
    pub world: &'a World,
    pub clips: &'a SceneClips,
    /// The scene's clock, in seconds.
    pub time: f64,
}

pub struct Instance {
    pub placed: MeshInstance,
    pub material: Arc<BoundMaterial>,
    /// A particle's colour and opacity. A mesh has white, with its node's opacity.
    pub tint: Vec4,
    /// The mesh's light map, if it has one and stands where that was baked.
    pub light_map: Option<LightMap>,
    pub flags: MeshFlags,
    /// Whether it is a mesh that [moves](World::is_mover) under a sky.
    pub is_mover: bool,
}

pub struct Instances {
    /// Meshes, particles and then labels, each by their nodes' serial numbers; and last, raindrops and snowflakes.
    pub list: Vec<Instance>,
    pub tlas: StaticTlas,
}

impl Instances {
    /// With at most `max_flattened` triangles, they are joined into one BVH.
    pub fn new(
        moment: Moment,
        nodes: &TracedNodes,
        camera: &Camera,
        size: [u32; 2],
        max_flattened: usize,
        binder: &mut MaterialBinder,
    ) -> Self {
        let mut list = meshes(moment.world, nodes, camera, size, binder);
        for (id, emitter) in shown_in_order(&nodes.emitters, &moment.world.graph) {
            list.extend(particle_quads(moment, id, emitter, camera, binder));
        }
        list.extend(label_quads(moment.world, nodes, camera, binder));
        if let Some(sky) = moment.world.sky() {
            list.extend(precipitation_quads(sky, camera, size[1]));
        }
        let placed: Vec<_> = list.iter().map(|instance| &instance.placed).collect();
        Self { tlas: StaticTlas::new(&placed, max_flattened), list }
    }

    pub fn triangle_count(&self) -> u64 {
        self.list.iter().map(|instance| instance.placed.mesh().triangles().len() as u64).sum()
    }
}

/// Returns the entries of the shown nodes, by their serial numbers.
pub fn shown_in_order<T>(nodes: impl IntoIterator<Item = (NodeId, T)>, graph: &Graph) -> Vec<(NodeId, T)> {
    let mut shown: Vec<_> = nodes.into_iter().filter(|&(id, _)| graph[id].is_shown()).collect();
    shown.sort_by_key(|&(id, _)| graph[id].serial);
    shown
}

/// Returns an eye-relative instance, or `None` if it has no area or lies too far away for single precision.
fn place(blas: Arc<MeshBlas>, mut world_from_mesh: DAffine3, eye: DVec3) -> Option<MeshInstance> {
    world_from_mesh.translation -= eye;
    MeshInstance::new(blas, world_from_mesh)
}

/// Returns how many times as thick a tube must be to be a pixel wide where it is nearest. It is traced so wide, and that much
/// less opaque, since a pixel's few samples would break it up.
fn tube_widening(tubes: &Mesh, world_from_mesh: &DAffine3, camera: &Camera, size: [u32; 2]) -> f32 {
    // An arrow's head comes first, and its shaft last.
    let radius = tubes.geometry.uvs[1].last().map_or(f32::MAX, |&[radius, _]| radius);
    let diameter = 2.0 * f64::from(radius) * world_from_mesh.matrix3.determinant().abs().cbrt();
    let distance = tubes.vertex_bounds().transformed(world_from_mesh).distance_squared(camera.position).sqrt();
    let pixel = 2.0 * camera.half.y / f64::from(size[1]) * if camera.orthographic { 1.0 } else { distance };
    (pixel / diameter).clamp(1.0, 1e4) as f32
}

fn meshes(
    world: &World,
    nodes: &TracedNodes,
    camera: &Camera,
    size: [u32; 2],
    binder: &mut MaterialBinder,
) -> Vec<Instance> {
    let graph = &world.graph;
    let mut posed_geometries = FxHashMap::default();
    let mut posed_blases = BlasCache::new(BuildQuality::FastTrace);
    let mut instances = Vec::new();
    for (id, traced) in shown_in_order(&nodes.meshes, graph) {
        let node = &graph[id];
        let mut opacity = node.opacity() * node.kind.opacity();
        let blas = match &traced.shape {
            MeshShape::Procedural => {
                let Some(mut mesh) = world.mesh(id).filter(|_| opacity > 0.0) else { continue };
                let widening =
                    if node.kind.is_tube() { tube_widening(&mesh, graph.world_of(node), camera, size) } else { 1.0 };
                if widening > 1.0 {
                    mesh.geometry = widened(&mesh.geometry, widening).into();
                    opacity /= widening;
                }
                Arc::new(MeshBlas::new(mesh, BuildQuality::FastTrace))
            }
            MeshShape::Rigid(blas) => blas.clone(),
            MeshShape::Deformable { at_rest, model } => {
                let geometry = posed_geometries.entry(model).or_insert_with(|| posed(&at_rest.geometry, graph, *model));
                posed_blases.get(&Mesh { geometry: geometry.clone(), range: at_rest.range.clone() })
            }
        };
        instances.extend(place(blas, *graph.world_of(node), camera.position).map(|placed| Instance {
            placed,
            material: binder.bind(&traced.material, node),
            tint: Vec4::ONE.with_w(opacity),
            light_map: world.bakes.light_map(id).filter(|light_map| light_map.is_valid(graph, id)).cloned(),
            flags: node.kind.mesh_flags(),
            is_mover: world.has_sky() && world.is_mover(id),
        }));
    }
    instances
}

/// Returns a geometry as its model's morphs and joints shape it.
fn posed(geometry: &Geometry, graph: &Graph, model: NodeId) -> Arc<Geometry> {
    let pose = SkinPose::new(graph, model, geometry);
    let quantised = |normal: DVec3| (normal.normalize_or_zero() * 32767.0).as_i16vec3().into();
    let [tangents, bitangents] =
        pose.tangent_frames(geometry).map(|stream| stream.into_iter().map(quantised).collect());
    Arc::new(Geometry {
        tangents,
        bitangents,
        positions: pose.positions(geometry).into_iter().map(|position| position.as_vec3().into()).collect(),
        normals: pose.normals(geometry).into_iter().map(quantised).collect(),
        uvs: geometry.uvs.clone(),
        colors: geometry.colors.clone(),
        indices: geometry.indices.clone(),
        ..Geometry::default()
    })
}

/// Returns a square of side 1 around the origin, facing +Z.
fn unit_quad() -> Arc<MeshBlas> {
    let uvs = vec![[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];
    let positions = uvs.iter().map(|[u, v]| [u - 0.5, v - 0.5, 0.0]).collect();
    let geometry =
        Geometry { positions, uvs: [uvs, Vec::new()], indices: vec![0, 1, 2, 2, 3, 0], ..Geometry::default() };
    Arc::new(MeshBlas::new(Mesh { geometry: geometry.into(), range: 0..6 }, BuildQuality::FastTrace))
}

/// Returns the raindrops and snowflakes in view, white and whether or not they are sheltered.
fn precipitation_quads(sky: &Sky, camera: &Camera, height: u32) -> impl Iterator<Item = Instance> {
    let quad = unit_quad();
    let [rain, snow] = [Phase::RAIN, Phase::DIFFUSE].map(|phase| {
        let material = ParticleMaterial { map: None, is_additive: false, lighting: ParticleLighting::Falling(phase) };
        Arc::new(BoundMaterial::new(Shading::Particle(material)))
    });
    precipitation::falling(sky, camera, height).into_iter().filter_map(move |Sprite { kind, centre, axes, opacity }| {
        let [x, y] = axes.map(|axis| 2.0 * axis.as_dvec3());
        let world_from_quad = DAffine3::from_cols(x, y, x.cross(y) / x.length(), centre.as_dvec3());
        Some(Instance {
            placed: MeshInstance::new(quad.clone(), world_from_quad)?,
            material: if kind == SpriteKind::Snowflake { snow.clone() } else { rain.clone() },
            tint: Vec4::ONE.with_w(opacity),
            light_map: None,
            flags: MeshFlags::default(),
            is_mover: false,
        })
    })
}

fn label_quads(world: &World, nodes: &TracedNodes, camera: &Camera, binder: &mut MaterialBinder) -> Vec<Instance> {
    let quad = unit_quad();
    let instance = |(id, material): (NodeId, &Arc<LoadedMaterial>)| {
        let node = &world.graph[id];
        let Kind::Label(label) = &node.kind else { return None };
        let texels = nodes.pictures.get(id)?.texture().size().as_dvec2();
        let world_from_quad = world_from_label(label, world.graph.world_of(node).translation, texels, camera)?;
        Some(Instance {
            placed: place(quad.clone(), world_from_quad, camera.position)?,
            material: binder.bind(material, node),
            tint: Vec4::ONE.with_w(node.opacity()),
            light_map: None,
            flags: node.kind.mesh_flags(),
            is_mover: false,
        })
    };
    shown_in_order(&nodes.labels, &world.graph).into_iter().filter_map(instance).collect()
}

/// Returns an emitter's particles, as billboards.
fn particle_quads(
    moment: Moment,
    id: NodeId,
    traced: &TracedEmitter,
    camera: &Camera,
    binder: &mut MaterialBinder,
) -> Vec<Instance> {
    let Moment { world, clips, time } = moment;
    let graph = &world.graph;
    let node = &graph[id];
    let Kind::Emitter(emitter) = &node.kind else { return Vec::new() };
    let quad = unit_quad();
    let material = binder.bind(&traced.material, node);

    let declared = [EmissionInterval::stated(emitter, &traced.effect)];
    let (intervals, now) = world.emission(id, time);
    let moves = clips.moves(graph, id);
    let world_at = |then| if moves { clips.world_at(graph, id, then - now + time) } else { *graph.world_of(node) };
    let wind = match &material.shading {
        Shading::Particle(material) => world.sky().map(|sky| Wind { sky, default_factor: material.wind_factor() }),
        _ => None,
    };
    let alive = particles::alive(emitter, &traced.effect, intervals.unwrap_or(&declared), now, wind, world_at);
    let billboard = |particle: particles::Particle| {
        let axes = DMat3::from_quat(camera.rotation * DQuat::from_rotation_z(particle.angle)) * particle.size;
        Some(Instance {
            placed: place(quad.clone(), DAffine3::from_mat3_translation(axes, particle.position), camera.position)?,
            material: material.clone(),
            tint: DVec4::from(particle.color).as_vec4() * Vec4::ONE.with_w(node.opacity()),
            light_map: None,
            flags: MeshFlags::default(),
            is_mover: false,
        })
    };
    alive.take(emitter.max_count as usize).filter_map(billboard).collect()
}
