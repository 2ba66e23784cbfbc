//! What a scene holds.

use crate::{
    model::bounds::Aabb,
    scene::{self, world::World},
};
use glam::{DVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use vizir_formats::{
    Result, Warnings,
    material::{DIFFUSE_UNIFORM, TRANSLUCENT_CLASS},
    scene::{Kind, Topology},
};

/// The size and materials of a scene.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Info {
    /// At full detail, every instance counted.
    pub triangles: u64,
    /// The lowest and highest corner of the box around the triangles, terrain and blocks, in metres; `None` if there
    /// are none.
    pub bounds: Option<[[f64; 3]; 2]>,
    /// Those of meshes, in order of first use.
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
    /// From 0 to 1, before any map is applied.
    pub opacity: f64,
    /// Resource names, which are paths from the scene's folder unless a content folder holds them.
    pub textures: Vec<String>,
}

/// The number of triangles and the box around their vertices and any terrain. Skins and morphs are taken at rest.
fn measure(world: &World) -> (u64, Aabb) {
    let (mut triangles, mut instances) = (0, FxHashMap::default());
    for (id, node) in world.graph.iter() {
        if let Kind::Mesh(mesh) = &node.kind
            && (mesh.topology, mesh.lod_level) == (Topology::TriangleList, 0)
            && let Some((_, model, geometry)) = world.model_of(id)
        {
            triangles += u64::from(mesh.batch_count / 3);
            let key = (&model.geometry, mesh.batch_start as usize, mesh.batch_count as usize);
            instances.entry(key).or_insert_with(|| (geometry, Vec::new())).1.push(node.world());
        }
    }
    let boxes = instances.par_iter().map(|(&(_, start, count), (geometry, transforms))| {
        let used: FxHashSet<u32> = geometry.indices[start..][..count].iter().copied().collect();
        let points: Vec<_> =
            used.into_iter().map(|index| Vec3::from(geometry.positions[index as usize]).as_dvec3()).collect();
        transforms.iter().flat_map(|world| points.iter().map(|&point| world.transform_point3(point))).collect()
    });
    let cube = Aabb { min: DVec3::ZERO, max: DVec3::ONE };
    let lands = world.graph.iter().filter(|(_, node)| matches!(node.kind, Kind::Terrain(_)));
    let lands = lands.map(|(_, node)| cube.transformed(node.world()));
    (triangles, lands.fold(boxes.reduce(|| Aabb::EMPTY, Aabb::union), Aabb::union))
}

/// The box for a view that frames the scene. Of blocks that spread too far to be drawn at once, it holds the middle.
pub fn framed(world: &World) -> Aabb {
    let node_states = world.node_states.iter().map(|(id, body)| {
        let transform = world.graph[id].world();
        let whole = body.bounds(transform);
        // A framing view stands 2.6 radii from the box's centre, and has to see a radius past that.
        let reach = body.view_distance() * transform.x_axis.length().min(transform.z_axis.length()) / 5.0;
        let most = DVec3::new(reach, f64::INFINITY, reach);
        Aabb { min: whole.min.max(whole.centre() - most), max: whole.max.min(whole.centre() + most) }
    });
    node_states.fold(measure(world).1, Aabb::union)
}

pub fn gather(world: &World) -> Result<Info> {
    let (mut seen, mut materials) = (FxHashSet::default(), Vec::new());
    for (_, node) in world.graph.iter() {
        let Kind::Mesh(mesh) = &node.kind else { continue };
        if !seen.insert(&mesh.material) {
            continue;
        }
        let material = scene::material::read(&world.content, &mesh.material, &node.place, &mut Warnings::default())?;
        let (translucent, mut maps) = (material.is_of_class(TRANSLUCENT_CLASS), FxHashSet::default());
        let diffuse = material.uniforms.iter().rfind(|uniform| uniform.name == DIFFUSE_UNIFORM).filter(|_| translucent);
        materials.push(MaterialInfo {
            name: scene::material::name(&material, &mesh.material),
            translucent,
            opacity: diffuse.map_or(1.0, |uniform| (f64::from(uniform.value[3]) * 1e6).round() / 1e6),
            textures: material.samplers.into_iter().map(|it| it.map).filter(|map| maps.insert(map.clone())).collect(),
        });
    }
    let (triangles, bounds) = measure(world);
    let bounds =
        world.node_states.iter().map(|(id, body)| body.bounds(world.graph[id].world())).fold(bounds, Aabb::union);
    Ok(Info { triangles, bounds: (!bounds.is_empty()).then(|| [bounds.min.into(), bounds.max.into()]), materials })
}
