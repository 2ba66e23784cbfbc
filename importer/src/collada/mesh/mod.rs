//! `<geometry>` and `<controller>`: every mesh that the scene shows, read once however often it is instanced.

mod attributes;
mod controllers;
mod geometry;
mod morph;
mod polygon;
mod primitive;
mod skin;

use super::{
    asset::{Asset, Exporter},
    material::UsedUvSets,
    tree::Tree,
    xml::Element,
};
use crate::{parallel, source::SourceMesh};
use controllers::ControllerChain;
use geometry::{GeometryReader, PrimitiveElement};
use glam::DAffine3;
use rustc_hash::FxHashMap;
use vizir_formats::{Result, Warnings};

/// A source mesh, with the elements that instances and channels refer to.
pub struct ColladaMesh<'a> {
    pub source: SourceMesh,
    pub geometry: Element<'a>,
    /// One for each of the source mesh's primitives.
    pub primitives: Vec<PrimitiveElement<'a>>,
    /// The `<source>` of its morph weights.
    pub morph_weights: Option<Element<'a>>,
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
    pub fn read(root: Element<'a>, tree: &Tree<'a>, asset: Asset, warnings: &mut Warnings) -> Result<Self> {
        let implied_morphs =
            if asset.exporter == Exporter::Blender { morphs_by_geometry(root) } else { FxHashMap::default() };
        let mut by_instance = FxHashMap::default();
        let mut by_chain = FxHashMap::default();
        let mut wanted = Vec::new();
        let mut used_uv_sets = UsedUvSets::default();
        for (_, instance) in tree.instances("instance_geometry").chain(tree.instances("instance_controller")) {
            if by_instance.contains_key(&instance) {
                continue;
            }
            let Some(mut chain) = ControllerChain::of(instance, warnings) else { continue };
            chain.morph = chain.morph.or_else(|| implied_morphs.get(&chain.geometry).copied());
            let index = *by_chain.entry(chain).or_insert_with(|| {
                wanted.push(WantedMesh { chain, uv_sets: Vec::new() });
                wanted.len() - 1
            });
            by_instance.insert(instance, index);
            used_uv_sets.collect(instance, &mut wanted[index].uv_sets);
        }
        let meshes = parallel::map(&wanted, warnings, |mesh, _| read_mesh(mesh, asset))?;
        Ok(Self { meshes, by_instance })
    }

    /// The mesh that an element instances, unless its link is broken or the mesh is empty.
    pub fn shown_by(&self, instance: Element<'a>) -> Option<usize> {
        self.by_instance.get(&instance).copied().filter(|&mesh| !self.meshes[mesh].primitives.is_empty())
    }
}

fn read_mesh<'a>(wanted: &WantedMesh<'a>, asset: Asset) -> Result<ColladaMesh<'a>> {
    let ControllerChain { geometry, morph, skin } = wanted.chain;
    let mut warnings = Warnings::default();
    let reader = GeometryReader {
        transform: asset.axes.points() * skin.map_or(Ok(DAffine3::IDENTITY), skin::bind_shape)?,
        exporter: asset.exporter,
        preferred_uv_sets: &wanted.uv_sets,
    };
    let (shape, primitives) = reader.read(geometry, &mut warnings)?;
    let position_count = shape.positions.len();
    let morph = morph.map(|morph| morph::read(morph, position_count, &reader, &mut warnings)).transpose()?;
    let skin = skin.map(|skin| skin::read(skin, position_count, asset.axes, &mut warnings)).transpose()?;
    let morph_weights = morph.as_ref().map(|morph| morph.weights);
    let name = geometry.label().map(str::to_owned);
    let source = SourceMesh { name, shape, skin, morph_targets: morph.map(|morph| morph.targets), warnings };
    Ok(ColladaMesh { source, geometry, primitives, morph_weights })
}

/// Blender writes a controller for a mesh's shape keys, and then instances the bare mesh.
fn morphs_by_geometry(root: Element<'_>) -> FxHashMap<Element<'_>, Element<'_>> {
    let controllers = root.all("library_controllers").flat_map(Element::children);
    let morphs = controllers.filter_map(|controller| controller.child("morph"));
    morphs.filter_map(|morph| Some((morph.link("source", "geometry")?, morph))).collect()
}
