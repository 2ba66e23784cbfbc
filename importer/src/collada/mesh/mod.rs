//! `<geometry>` and `<controller>`: every mesh that the scene shows, read once however often it is instanced.

mod attributes;
mod controllers;
mod geometry;
mod morph;
mod polygon;
mod primitive;
mod skin;

pub use morph::MorphWeights;

use super::{
    asset::Assets,
    exporter::Exporter,
    material::{PrimitiveElement, UsedUvSets},
    tree::Tree,
    xml::Element,
};
use crate::{parallel, source::SourceMesh};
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
    by_instance: FxHashMap<Element<'a>, usize>,
}

/// A mesh that is to be read.
struct WantedMesh<'a> {
    chain: ControllerChain<'a>,
    /// The UV sets that its instances' textures lie on.
    uv_sets: Vec<usize>,
}

impl<'a> MeshLibrary<'a> {
    pub fn read(root: Element<'a>, tree: &Tree<'a>, assets: &Assets<'a>, warnings: &mut Warnings) -> Result<Self> {
        let from_blender = root.roots().filter(|&root| assets.of(root).exporter == Exporter::Blender);
        let implied_morphs: FxHashMap<_, _> = from_blender.flat_map(morphs_by_geometry).collect();
        let mut by_instance = FxHashMap::default();
        let mut by_chain = FxHashMap::default();
        let mut wanted = Vec::new();
        let mut used_uv_sets = UsedUvSets::default();
        for (_, instance) in tree.instances("instance_geometry").chain(tree.instances("instance_controller")) {
            if by_instance.contains_key(&instance) {
                continue;
            }
            let Some(mut chain) = ControllerChain::of_instance(instance, warnings) else { continue };
            if chain.morphs.is_empty() {
                chain.morphs.extend(implied_morphs.get(&chain.geometry));
            }
            let index = *by_chain.entry(chain).or_insert_with_key(|chain| {
                wanted.push(WantedMesh { chain: chain.clone(), uv_sets: Vec::new() });
                wanted.len() - 1
            });
            by_instance.insert(instance, index);
            used_uv_sets.collect(instance, &mut wanted[index].uv_sets);
        }
        let meshes = parallel::map(&wanted, warnings, |mesh, _| read_mesh(mesh, assets))?;
        Ok(Self { meshes, by_instance })
    }

    /// The mesh that an element instances, unless its link is broken or the mesh is empty.
    pub fn shown_by(&self, instance: Element<'a>) -> Option<usize> {
        self.by_instance.get(&instance).copied().filter(|&mesh| !self.meshes[mesh].primitives.is_empty())
    }
}

fn read_mesh<'a>(wanted: &WantedMesh<'a>, assets: &Assets<'a>) -> Result<ColladaMesh<'a>> {
    let ControllerChain { geometry, morphs, skins } = &wanted.chain;
    let mut warnings = Warnings::default();
    let mut bind_shape = DAffine3::IDENTITY;
    for &skin in skins {
        bind_shape *= assets.of(skin).axes.transform(&skin::bind_shape(skin)?);
    }
    if let Some(inner) = skins.get(1) {
        inner.warn(&mut warnings, WarningKind::Deformer, "a skin under another skin stays in its bind pose");
    }
    let reader = GeometryReader { bind_shape, assets, preferred_uv_sets: &wanted.uv_sets };
    let (shape, primitives) = reader.read(*geometry, &mut warnings)?;
    let position_count = shape.positions.len();
    let (morph_targets, morph_weights) = morph::read(morphs, position_count, &reader, &mut warnings)?.unzip();
    let skin = skins.first().map(|&skin| skin::read(skin, position_count, assets.of(skin).axes, &mut warnings));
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
