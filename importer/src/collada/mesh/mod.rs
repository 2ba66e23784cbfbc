//! `<geometry>` and `<controller>`: every mesh that the scene shows, read once however often it is instanced.

mod attributes;
mod controllers;
mod geometry;
mod morph;
mod primitive;
mod skin;

pub use morph::MorphWeights;

use super::{
    asset::{Assets, Holder},
    exporter::Exporter,
    material::{PrimitiveElement, UsedUvSets},
    tree::Tree,
    xml::Element,
};
use crate::{
    limits, parallel,
    source::{AxisConversion, SourceMesh},
};
use controllers::ControllerChain;
use geometry::GeometryReader;
use glam::DAffine3;
use rustc_hash::FxHashMap;
use vizir_formats::{Result, WarningKind, Warnings};

/// A source mesh, with the elements that instances and channels refer to.
pub struct ColladaMesh<'a> {
    pub source: SourceMesh,
    pub geometry: Element<'a>,
    /// One for each of the source mesh's primitives.
    pub primitives: Vec<PrimitiveElement<'a>>,
    pub morph_weights: Option<MorphWeights<'a>>,
}

pub struct MeshLibrary<'a> {
    pub meshes: Vec<ColladaMesh<'a>>,
    /// By the element that instances it, and the unit and axes of that element's node.
    by_instance: FxHashMap<(Element<'a>, AxisConversion), usize>,
}

/// A mesh that is to be read.
struct WantedMesh<'a> {
    chain: ControllerChain<'a>,
    holder: Holder<'a>,
    /// The UV sets that its instances' textures lie on.
    uv_sets: Vec<usize>,
}

impl<'a> MeshLibrary<'a> {
    pub fn read(root: Element<'a>, tree: &Tree<'a>, assets: &Assets<'a>, warnings: &mut Warnings) -> Result<Self> {
        let from_blender = root.roots().filter(|&root| assets.of(root).exporter == Exporter::Blender);
        let implied_morphs: FxHashMap<_, _> = from_blender.flat_map(morphs_by_geometry).collect();
        let mut by_instance = FxHashMap::default();
        let mut by_chain = FxHashMap::<_, Vec<usize>>::default();
        let mut wanted = Vec::<WantedMesh>::new();
        let mut used_uv_sets = UsedUvSets::default();
        for (node, instance) in tree.instances("instance_geometry").chain(tree.instances("instance_controller")) {
            let holder = tree.holder(node);
            if by_instance.contains_key(&(instance, holder.axes)) {
                continue;
            }
            let Some(mut chain) = ControllerChain::of_instance(instance, warnings) else { continue };
            if chain.morphs.is_empty() {
                chain.morphs.extend(implied_morphs.get(&chain.geometry));
            }
            // A chain is read again only if a node gives it another unit or other axes.
            let variants = by_chain.entry(chain.clone()).or_default();
            let is_alike = |&index: &usize| {
                let axes = |holder| chain.elements().map(move |element| assets.held_by(element, holder).axes);
                axes(holder).eq(axes(wanted[index].holder))
            };
            let index = variants.iter().copied().find(is_alike).unwrap_or(wanted.len());
            if index == wanted.len() {
                if variants.len() == limits::COLLADA_MESH_UNITS {
                    let cause = format!("nodes give a mesh past the limit of {} units and up axes", variants.len());
                    return Err(instance.limit_error(cause));
                }
                variants.push(index);
                wanted.push(WantedMesh { chain, holder, uv_sets: Vec::new() });
            }
            by_instance.insert((instance, holder.axes), index);
            used_uv_sets.collect(instance, &mut wanted[index].uv_sets);
        }
        let meshes = parallel::map(&wanted, warnings, |mesh, _| read_mesh(mesh, assets))?;
        Ok(Self { meshes, by_instance })
    }

    /// The mesh that a child of a node instances, unless its link is broken or the mesh is empty.
    pub fn shown_by(&self, instance: Element<'a>, node_axes: AxisConversion) -> Option<usize> {
        self.by_instance.get(&(instance, node_axes)).copied().filter(|&mesh| !self.meshes[mesh].primitives.is_empty())
    }
}

fn read_mesh<'a>(wanted: &WantedMesh<'a>, assets: &Assets<'a>) -> Result<ColladaMesh<'a>> {
    let ControllerChain { geometry, morphs, skins } = &wanted.chain;
    let mut warnings = Warnings::default();
    let axes = |element| assets.held_by(element, wanted.holder).axes;
    let mut bind_shape = DAffine3::IDENTITY;
    for &skin in skins {
        bind_shape *= axes(skin).transform(&skin::bind_shape(skin)?);
    }
    if let Some(inner) = skins.get(1) {
        inner.warn(&mut warnings, WarningKind::Deformer, "a skin under another skin stays in its bind pose");
    }
    let reader = GeometryReader { bind_shape, assets, holder: wanted.holder, preferred_uv_sets: &wanted.uv_sets };
    let (shape, primitives) = reader.read(*geometry, &mut warnings)?;
    let position_count = shape.positions.len();
    let (morph_targets, morph_weights) = morph::read(morphs, position_count, &reader, &mut warnings)?.unzip();
    let skin = skins.first().map(|&skin| skin::read(skin, position_count, axes(skin), &mut warnings));
    let name = geometry.label().map(str::to_owned);
    let source = SourceMesh { name, shape, skin: skin.transpose()?, morph_targets, warnings };
    Ok(ColladaMesh { source, geometry: *geometry, primitives, morph_weights })
}

/// Blender writes a controller for a mesh's shape keys, and then instances the bare mesh.
fn morphs_by_geometry(root: Element<'_>) -> impl Iterator<Item = (Element<'_>, Element<'_>)> {
    let controllers = root.all("library_controllers").flat_map(Element::children);
    let morphs = controllers.filter_map(|controller| controller.child("morph"));
    morphs.filter_map(|morph| Some((morph.link("source", "geometry")?, morph)))
}
