//! What a scene holds.

use crate::{
    model::{
        bounds::Aabb,
        material::{Material, MaterialValues, SurfaceMaterial},
        mesh::Mesh,
    },
    scene::{
        cpu_skinning::SkinPose,
        graph::{Node, NodeId},
        node_state::NodeState,
        world::World,
    },
};
use glam::{DAffine3, DVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use vizir_formats::{
    Result,
    scene::{Kind, NodeValue},
};

/// The size and materials of a scene.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Info {
    /// The triangles at full detail, every instance counted.
    pub triangles: u64,
    /// The lowest and highest corner of the box around the triangles, terrain and blocks, in metres, with skins and
    /// morphs applied; `None` if there are none.
    pub bounds: Option<[[f64; 3]; 2]>,
    /// The materials of meshes, in order of first use.
    pub materials: Vec<MaterialInfo>,
}

/// One material of a scene.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct MaterialInfo {
    /// What the artist calls it, or else its file's name.
    pub name: String,
    /// Whether it is drawn after the opaque ones, and blended.
    pub translucent: bool,
    /// The opacity from 0 to 1, less any transmission, before any map is applied.
    pub opacity: f64,
    /// Resource names, which are paths from the scene's folder unless a content folder holds them.
    pub textures: Vec<String>,
}

/// A named clip of a scene.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct ClipInfo {
    /// What the artist calls it.
    pub name: String,
    /// Its length in frames.
    pub frames: u32,
    /// Its frames a second.
    pub fps: f64,
}

impl MaterialInfo {
    fn new(material: &Material) -> Self {
        let values = MaterialValues::of(material);
        let surface = SurfaceMaterial::new(values, &material.state(None));
        let samplers = values.layers().flat_map(|layer| &layer.desc.samplers);
        let maps = samplers.filter_map(|sampler| Some(&values.sampler(&sampler.name)?.map));
        let mut seen = FxHashSet::default();
        Self {
            name: material.name().into(),
            translucent: surface.is_blended,
            opacity: if surface.is_blended { (f64::from(surface.nominal_opacity()) * 1e6).round() / 1e6 } else { 1.0 },
            textures: maps.filter(|&map| seen.insert(map)).cloned().collect(),
        }
    }
}

/// Returns the box around the vertices that some mesh nodes draw, with their skins and morphs applied.
fn vertex_bounds(world: &World, meshes: impl Iterator<Item = (NodeId, Mesh)>) -> Aabb {
    let mut instances = FxHashMap::default();
    for (id, mesh) in meshes {
        let (_, nodes) = instances.entry(mesh.key()).or_insert_with(|| (mesh, Vec::new()));
        nodes.push(id);
    }
    let boxes = instances.par_iter().flat_map(|(_, (mesh, nodes))| {
        let geometry = &*mesh.geometry;
        let used: FxHashSet<u32> = geometry.indices[mesh.range.clone()].iter().copied().collect();
        let at_rest: Vec<DVec3> =
            used.iter().map(|&index| Vec3::from(geometry.positions[index as usize]).into()).collect();
        nodes.par_iter().map(move |&id| {
            let world_from_mesh = world.graph.world(id);
            let in_world = |point: &DVec3| world_from_mesh.transform_point3(*point);
            let Some(model) = mesh.is_deformable().then(|| world.model_of(id)).flatten() else {
                return at_rest.iter().map(in_world).collect();
            };
            let posed = SkinPose::new(&world.graph, model.id, geometry).positions(geometry);
            // A model that is scaled to nothing has no skinning matrices.
            used.iter().map(|&index| in_world(&posed[index as usize])).filter(|point| point.is_finite()).collect()
        })
    });
    boxes.reduce(|| Aabb::EMPTY, Aabb::union)
}

/// Returns a mesh node's range of indices, be they of triangles, lines or points, if it is shown at full detail, or a
/// track may show it.
fn shown_range(world: &World, id: NodeId) -> Option<Mesh> {
    let node = &world.graph[id];
    let Kind::Mesh(desc) = &node.kind else { return world.mesh(id).filter(|_| node.is_shown()) };
    let range = desc.batch_start as usize..desc.batch_start as usize + desc.batch_count as usize;
    let may_show = |node: &Node| node.visible || node.animated.iter().any(|it| it.value == NodeValue::Visibility);
    let is_shown = node.is_shown() || world.graph.lineage(id).all(|id| may_show(&world.graph[id]));
    let geometry =
        world.model_of(id).filter(|_| is_shown && desc.flags.seen_by_cameras && desc.lod_level == 0)?.geometry.clone();
    Some(Mesh { geometry, range })
}

/// Returns the box for a view that frames the scene. Of blocks that spread too far to be drawn at once, it holds the
/// middle.
pub fn framed(world: &World) -> Aabb {
    let node_states = world.node_states.iter().map(|(id, state)| framed_ground(world, id, state.as_ref()));
    let shown = world.graph.iter().filter_map(|(id, _)| Some((id, shown_range(world, id)?)));
    node_states.fold(vertex_bounds(world, shown), Aabb::union)
}

/// Returns a box around the nodes from `top` down, in that node's space. It is made of the rigid meshes' boxes and not of their
/// vertices, so that a million copies of a part take no longer than a million nodes must.
pub fn local_bounds(world: &World, top: NodeId) -> Aabb {
    let top_from_world = world.graph.world(top).inverse();
    let mut mesh_bounds = FxHashMap::default();
    let mut deformable = Vec::new();
    let mut bounds = Aabb::EMPTY;
    let mut add = |part: Aabb, top_from_part: DAffine3| {
        if !part.is_empty() && top_from_part.is_finite() {
            bounds = bounds.union(part.transformed(&top_from_part));
        }
    };
    for (id, _) in world.graph.subtree(top) {
        match (shown_range(world, id).or_else(|| world.mesh(id)), world.node_states.get(id)) {
            (Some(mesh), _) if mesh.is_deformable() => deformable.push((id, mesh)),
            (Some(mesh), _) => {
                add(
                    *mesh_bounds.entry(mesh.key()).or_insert_with(|| mesh.bounds()),
                    top_from_world * *world.graph.world(id),
                );
            }
            (None, Some(state)) => add(framed_ground(world, id, state.as_ref()), top_from_world),
            (None, None) => {}
        }
    }
    add(vertex_bounds(world, deformable.into_iter()), top_from_world);
    bounds
}

/// See [`framed`].
fn framed_ground(world: &World, id: NodeId, state: &dyn NodeState) -> Aabb {
    let transform = world.graph.world(id);
    let whole = state.bounds(transform);
    let Some(view_distance) = state.view_distance() else { return whole };
    // A framing view stands 2.6 radii from the box's centre, and has to see a radius past that.
    let reach = view_distance * transform.x_axis.length().min(transform.z_axis.length()) / 5.0;
    let most = DVec3::new(reach, f64::INFINITY, reach);
    Aabb { min: whole.min.max(whole.centre() - most), max: whole.max.min(whole.centre() + most) }
}

pub fn gather(world: &World) -> Result<Info> {
    let mut seen = FxHashSet::default();
    let mut materials = Vec::new();
    for (_, node) in world.graph.iter() {
        if let Kind::Mesh(mesh) = &node.kind
            && seen.insert(&mesh.material)
        {
            materials.push(MaterialInfo::new(&*world.material(&mesh.material, &node.place)?));
        }
    }
    let mut triangles = 0;
    let meshes = world.graph.iter().filter_map(|(id, _)| Some((id, world.mesh(id)?)));
    let bounds = vertex_bounds(world, meshes.inspect(|(_, mesh)| triangles += mesh.triangles().len() as u64));
    let bounds =
        world.node_states.iter().map(|(id, state)| state.bounds(world.graph.world(id))).fold(bounds, Aabb::union);
    Ok(Info { triangles, bounds: (!bounds.is_empty()).then(|| [bounds.min.into(), bounds.max.into()]), materials })
}
