//! Every shape that the scene shows, read once however often it is instanced, and its instances.

mod curves;
mod deformers;
mod polygons;
mod smoothing;

pub use deformers::{ChannelShape, WEIGHT_PROPERTY};

use super::{
    binary::{BinaryFile, Document, MeshDocument},
    context::Context,
    load,
    material::Materials,
    names::restored,
    tree::{Placement, Tree},
};
use crate::{
    limits::{self, NodeBudget},
    source::{MAX_UV_SETS, MaterialBinding, MeshInstance, MeshShape, Primitive, SourceMesh},
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use smoothing::Smoothing;
use ufbx::{ElementData, SceneRoot};
use vizir_formats::{Result, SourceLocation, Warnings, scene::Topology};
use xxhash_rust::xxh3::xxh3_128;

/// The most UV sets whose names are noted for one mesh, which keeps two of them.
const MAX_UV_NAMES: usize = 16;

/// Where the polygon meshes' contents are.
#[derive(Clone, Copy)]
pub enum MeshSource<'a> {
    Scene,
    /// In the scene, with the smoothing group of each face of each mesh.
    SceneWithGroups(&'a [Vec<u32>]),
    File(&'a BinaryFile<'a>),
}

pub struct Meshes {
    pub meshes: Vec<SourceMesh>,
    pub instances: Vec<MeshInstance>,
    /// For each of `meshes`, the id of the element that it was read from.
    pub elements: Vec<u32>,
}

/// A shape that is to be read, and what its instances need of it.
struct Request {
    place: SourceLocation,
    name: String,
    element_id: u32,
    slot_count: usize,
    /// The UV sets that its instances' textures lie on.
    uv_names: Vec<String>,
    /// The UV set that its instances' first normal map lies on, if they have any.
    normal_map_uv_name: Option<String>,
    is_deformed: bool,
}

#[derive(Default)]
struct Shape {
    shape: MeshShape,
    /// The material slot of each primitive.
    slots: Vec<usize>,
    second_uv_name: Option<String>,
    warnings: Warnings,
}

/// A request's shape, or the earlier request that has an equal one.
enum Outcome<T> {
    Own(T),
    SameAs(usize),
}

/// How a mesh's primitives get their materials.
struct Slots {
    slots: Vec<usize>,
    second_uv_name: Option<String>,
}

pub fn read_all(
    scene: &SceneRoot,
    source: MeshSource,
    tree: &Tree,
    materials: &mut Materials,
    context: &Context,
    warnings: &mut Warnings,
) -> Result<Meshes> {
    let (requests, by_element) = requests(tree, materials, context);
    let mesh_of = |request: &Request| ufbx::as_mesh(&scene.elements[request.element_id as usize]);
    check_deformers(requests.iter().filter_map(mesh_of), tree, context)?;

    let mut all =
        Meshes { meshes: Vec::new(), instances: Vec::with_capacity(tree.placements.len()), elements: Vec::new() };
    let mut all_slots = Vec::new();
    let mut by_request: Vec<usize> = Vec::with_capacity(requests.len());
    for (request, outcome) in requests.iter().zip(read_shapes(scene, source, &requests, context)?) {
        match outcome {
            Outcome::SameAs(earlier) => by_request.push(by_request[earlier]),
            Outcome::Own(Shape { shape, slots, second_uv_name, warnings: own }) => {
                let name = Some(request.name.clone()).filter(|name| !name.is_empty());
                let mut mesh = SourceMesh { name, shape, skin: None, morph_targets: None, warnings: own };
                if mesh.shape.primitives.is_empty() {
                    warnings.append(std::mem::take(&mut mesh.warnings));
                } else if let Some(stated) = mesh_of(request) {
                    deformers::add(stated, &mut mesh, context);
                }
                by_request.push(all.meshes.len());
                all.meshes.push(mesh);
                all.elements.push(request.element_id);
                all_slots.push(Slots { slots, second_uv_name });
            }
        }
    }

    let mesh_shown_by = |placement: &Placement| by_request[by_element[&placement.geometry.element_id]];
    let part_count: usize =
        tree.placements.iter().map(|placement| all_slots[mesh_shown_by(placement)].slots.len()).sum();
    NodeBudget::default().charge(tree.nodes.0.len() + part_count, 0, &context.file)?;
    for placement in &tree.placements {
        let index = mesh_shown_by(placement);
        let (mesh, Slots { slots, second_uv_name }) = (&all.meshes[index], &all_slots[index]);
        if slots.is_empty() {
            continue;
        }
        let bind = |(&slot, primitive): (&usize, &Primitive)| {
            let material = match placement.materials.get(slot) {
                Some(&material) => materials.index(material),
                None => materials.stand_in(placement.geometry, primitive.topology == Topology::LineList),
            };
            let is_used = |name: &&String| materials.uv_names(material).any(|used| used == *name);
            MaterialBinding { material, second_uv_names: second_uv_name.iter().filter(is_used).cloned().collect() }
        };
        let skinned = ufbx::as_mesh(placement.geometry).filter(|_| mesh.skin.is_some());
        all.instances.push(MeshInstance {
            place: mesh.shape.positions_place.clone(),
            node: placement.node,
            mesh: index,
            materials: slots.iter().zip(&mesh.shape.primitives).map(bind).collect(),
            double_sided: false,
            morph_weights: Box::default(),
            joint_nodes: skinned.map(|mesh| deformers::joint_nodes(mesh, placement.node, tree)).unwrap_or_default(),
            warnings: Warnings::default(),
        });
    }
    Ok(all)
}

/// Returns the shapes that are shown, and the index of each by its element's id.
fn requests(tree: &Tree, materials: &mut Materials, context: &Context) -> (Vec<Request>, FxHashMap<u32, usize>) {
    let mut requests = Vec::new();
    let mut by_element = FxHashMap::default();
    for Placement { node, geometry, materials: slots } in &tree.placements {
        let index = *by_element.entry(geometry.element_id).or_insert_with(|| {
            // 3ds Max and Maya leave a mesh nameless, and artists know it by its model anyway.
            let name = tree.nodes.object_name(*node).map_or_else(|| restored(&geometry.name), str::to_owned);
            requests.push(Request {
                place: context.place("mesh", &name),
                name,
                element_id: geometry.element_id,
                slot_count: 0,
                uv_names: Vec::new(),
                normal_map_uv_name: None,
                is_deformed: ufbx::as_mesh(geometry).is_some_and(|mesh| !mesh.all_deformers.is_empty()),
            });
            requests.len() - 1
        });
        let request = &mut requests[index];
        request.slot_count = request.slot_count.max(slots.len());
        for &slot in slots {
            let material = materials.index(slot);
            if request.normal_map_uv_name.is_none() {
                request.normal_map_uv_name = materials.get(material).bump.as_ref().map(|bump| bump.map.uv_name.clone());
            }
            for name in materials.uv_names(material) {
                if request.uv_names.len() < MAX_UV_NAMES && !request.uv_names.contains(name) {
                    request.uv_names.push(name.clone());
                }
            }
        }
    }
    (requests, by_element)
}

/// One deformer can serve many meshes, and one skin many instances, so the file's size bounds neither.
fn check_deformers<'a>(meshes: impl Iterator<Item = &'a ufbx::Mesh>, tree: &Tree, context: &Context) -> Result<()> {
    let too_many = |limit, what| context.file.limit_error(format!("the scene is past the limit of {limit} {what}"));
    let mut size = 0;
    for mesh in meshes {
        size += deformers::size(mesh) as u64;
        if size > limits::FBX_DEFORMER_VALUES {
            return Err(too_many(limits::FBX_DEFORMER_VALUES, "skin weights and morph offsets"));
        }
    }
    let skins = tree.placements.iter().filter_map(|it| ufbx::as_mesh(it.geometry)?.skin_deformers.first());
    if skins.map(|skin| skin.clusters.len() as u64).sum::<u64>() > limits::INSTANCED_JOINTS {
        return Err(too_many(limits::INSTANCED_JOINTS, "joints"));
    }
    Ok(())
}

/// One thread at a time reads a mesh from the file, while the others load and convert theirs. A rigid mesh that equals an
/// earlier one, as a copy in 3ds Max does, is not loaded again.
fn read_shapes(
    scene: &SceneRoot,
    source: MeshSource,
    requests: &[Request],
    context: &Context,
) -> Result<Vec<Outcome<Shape>>> {
    let mut seen = FxHashMap::default();
    let fetch = |(index, request): (usize, &Request)| -> Result<Outcome<Option<Document>>> {
        let (MeshSource::File(file), Some(mesh)) =
            (source, ufbx::as_mesh(&scene.elements[request.element_id as usize]))
        else {
            return Ok(Outcome::Own(None));
        };
        let MeshDocument { document, uv_set_count } =
            file.mesh_document(mesh.element.typed_id as usize, request.slot_count)?;
        if request.is_deformed {
            return Ok(Outcome::Own(Some(document)));
        }
        // Which UV sets are kept depends on the textures only if there are too many.
        let uv_names = if uv_set_count > MAX_UV_SETS { request.uv_names.clone() } else { Vec::new() };
        let first =
            *seen.entry((xxh3_128(document.bytes()), uv_names, request.normal_map_uv_name.clone())).or_insert(index);
        Ok(if first == index { Outcome::Own(Some(document)) } else { Outcome::SameAs(first) })
    };
    let convert = |(index, fetched): (usize, Result<_>)| {
        let outcome = fetched.and_then(|fetched| match fetched {
            Outcome::Own(document) => read_shape(scene, source, document, &requests[index], context).map(Outcome::Own),
            Outcome::SameAs(earlier) => Ok(Outcome::SameAs(earlier)),
        });
        (index, outcome)
    };
    let mut outcomes: Vec<_> = requests.iter().enumerate().map(fetch).enumerate().par_bridge().map(convert).collect();
    outcomes.sort_by_key(|&(index, _)| index);
    outcomes.into_iter().map(|(_, outcome)| outcome).collect()
}

fn read_shape(
    scene: &SceneRoot,
    source: MeshSource,
    document: Option<Document>,
    request: &Request,
    context: &Context,
) -> Result<Shape> {
    if let (MeshSource::File(file), Some(document)) = (source, document) {
        let alone = file.load(&{ document })?;
        let mut shape = polygons::read(&alone.meshes[0], None, request, context)?;
        load::report_warnings(&alone, &request.place, &mut shape.warnings);
        return Ok(shape);
    }
    match scene.elements[request.element_id as usize].as_data() {
        ElementData::Mesh(mesh) => {
            let groups = match source {
                MeshSource::SceneWithGroups(groups) => groups.get(mesh.element.typed_id as usize),
                MeshSource::Scene | MeshSource::File(_) => None,
            };
            polygons::read(mesh, groups.map(|groups| Smoothing::Numbers(groups)), request, context)
        }
        ElementData::LineCurve(line) => Ok(curves::read_line(line, request, context)),
        ElementData::NurbsCurve(curve) => curves::read_curve(curve, request, context),
        ElementData::NurbsSurface(surface) => curves::read_surface(surface, request, context),
        _ => unreachable!("only these four are placed"),
    }
}
