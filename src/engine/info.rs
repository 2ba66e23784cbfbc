//! What a scene holds.

use crate::{
    model::{
        bounds::Aabb,
        material::{Material, MaterialValues, SurfaceMaterial},
    },
    scene::world::World,
};
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use vizir_formats::{Result, scene::Kind};

/// The size and materials of a scene.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Info {
    /// The triangles at full detail, every instance counted.
    pub triangles: u64,
    /// The lowest and highest corner of the box around the triangles, terrain and blocks, in metres; `None` if there
    /// are none.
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
    /// The opacity from 0 to 1, before any map is applied.
    pub opacity: f64,
    /// Resource names, which are paths from the scene's folder unless a content folder holds them.
    pub textures: Vec<String>,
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
            opacity: if surface.is_blended { (f64::from(surface.diffuse.w) * 1e6).round() / 1e6 } else { 1.0 },
            textures: maps.filter(|&map| seen.insert(map)).cloned().collect(),
        }
    }
}

/// Returns the number of triangles and the box around their vertices. Skins and morphs are taken at rest.
fn measure(world: &World) -> (u64, Aabb) {
    let mut triangles = 0;
    let mut instances = FxHashMap::default();
    for (id, node) in world.graph.iter() {
        let Some(mesh) = world.mesh(id) else { continue };
        triangles += mesh.triangles().len() as u64;
        let (_, transforms) = instances.entry(mesh.key()).or_insert_with(|| (mesh, Vec::new()));
        transforms.push(world.graph.world_of(node));
    }
    let boxes = instances.par_iter().map(|(_, (mesh, transforms))| {
        let used: FxHashSet<u32> = mesh.triangles().as_flattened().iter().copied().collect();
        let points: Vec<_> =
            used.into_iter().map(|index| Vec3::from(mesh.geometry.positions[index as usize]).as_dvec3()).collect();
        transforms.iter().flat_map(|world| points.iter().map(|&point| world.transform_point3(point))).collect()
    });
    (triangles, boxes.reduce(|| Aabb::EMPTY, Aabb::union))
}

/// Returns the box for a view that frames the scene. Of blocks that spread too far to be drawn at once, it holds the
/// middle.
pub fn framed(world: &World) -> Aabb {
    let node_states = world.node_states.iter().map(|(id, state)| {
        let transform = world.graph.world(id);
        let whole = state.bounds(transform);
        let Some(view_distance) = state.view_distance() else { return whole };
        // A framing view stands 2.6 radii from the box's centre, and has to see a radius past that.
        let reach = view_distance * transform.x_axis.length().min(transform.z_axis.length()) / 5.0;
        let most = DVec3::new(reach, f64::INFINITY, reach);
        Aabb { min: whole.min.max(whole.centre() - most), max: whole.max.min(whole.centre() + most) }
    });
    node_states.fold(measure(world).1, Aabb::union)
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
    let (triangles, bounds) = measure(world);
    let bounds =
        world.node_states.iter().map(|(id, state)| state.bounds(world.graph.world(id))).fold(bounds, Aabb::union);
    Ok(Info { triangles, bounds: (!bounds.is_empty()).then(|| [bounds.min.into(), bounds.max.into()]), materials })
}
