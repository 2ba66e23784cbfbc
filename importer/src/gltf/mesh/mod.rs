//! Meshes. `layout` finds the accessors of a primitive, `vertices` the elements of them that it draws, and `shape`, `skin`
//! and `morph` decode those. Meshes whose accessors hold the same data are decoded once.

mod layout;
mod morph;
mod shape;
mod skin;
mod vertices;

use super::{
    binary::BinaryData,
    json::{Index, Root},
    material::MaterialLibrary,
};
use crate::source::{MaterialBinding, MeshShape, SourceMesh};
use layout::{PrimitiveLayout, PrimitiveParts};
use morph::MorphReader;
use rustc_hash::FxHashMap;
use skin::BindPose;
use vertices::Vertices;
use vizir_formats::{Result, WarningKind, Warnings};

/// A mesh as the nodes that link to it show it.
pub struct ShownMesh {
    /// An index into [`MeshLibrary::meshes`].
    pub mesh: usize,
    pub materials: Vec<MaterialBinding>,
    pub is_skinned: bool,
}

/// All that decides what a source mesh holds.
#[derive(PartialEq, Eq, Hash)]
struct MeshContent {
    primitives: Vec<PrimitiveLayout>,
    bind_pose: Option<BindPose>,
    /// The file's mesh, if it has morph targets, whose names are its own.
    morphed: Option<Index>,
}

/// Reads each mesh when a node first shows it.
pub struct MeshLibrary<'a> {
    root: &'a Root,
    data: &'a BinaryData<'a>,
    pub meshes: Vec<SourceMesh>,
    by_content: FxHashMap<MeshContent, usize>,
    /// By the file's mesh and skin.
    shown: FxHashMap<(Index, Option<Index>), Option<ShownMesh>>,
}

impl<'a> MeshLibrary<'a> {
    pub fn new(root: &'a Root, data: &'a BinaryData<'a>) -> Self {
        Self { root, data, meshes: Vec::new(), by_content: FxHashMap::default(), shown: FxHashMap::default() }
    }

    /// Returns `None` if the mesh draws nothing. The indices must be in range.
    pub fn show(
        &mut self,
        mesh: Index,
        skin: Option<Index>,
        materials: &mut MaterialLibrary,
        warnings: &mut Warnings,
    ) -> Result<Option<&ShownMesh>> {
        if !self.shown.contains_key(&(mesh, skin)) {
            let shown = self.read(mesh, skin, materials, warnings)?;
            self.shown.insert((mesh, skin), shown);
        }
        Ok(self.shown[&(mesh, skin)].as_ref())
    }

    fn read(
        &mut self,
        index: Index,
        skin: Option<Index>,
        materials: &mut MaterialLibrary,
        warnings: &mut Warnings,
    ) -> Result<Option<ShownMesh>> {
        let place = self.root.meshes.place(index);
        let list = place.within("primitives");
        let mut primitives = Vec::new();
        let mut bindings = Vec::new();
        for (number, json) in (0..).zip(&self.root.meshes[index].primitives) {
            let parts = PrimitiveParts { root: self.root, data: self.data, json, place: list.at(number) };
            let material = materials.index_of(json.material, &parts.place)?;
            let Some(layout) = parts.layout(&materials.materials[material], warnings)? else { continue };
            let second_uv_names = layout.uv_sets.iter().skip(1).map(|uvs| uvs.semantic.to_string()).collect();
            bindings.push(MaterialBinding { material, second_uv_names });
            primitives.push(layout);
        }
        if primitives.is_empty() {
            return Ok(None);
        }
        let has_influences = primitives.iter().any(|primitive| !primitive.influences.is_empty());
        if skin.is_some() && !has_influences {
            warnings.add(WarningKind::Deformer, &place, "the mesh has no joints and weights, so its skin is left out");
        }
        let skin = skin.filter(|_| has_influences);
        let content = MeshContent {
            bind_pose: skin.map(|skin| BindPose::new(self.root, self.data, skin)).transpose()?,
            morphed: primitives.iter().any(|primitive| !primitive.targets.is_empty()).then_some(index),
            primitives,
        };
        let mesh = self.by_content.get(&content).copied().unwrap_or(self.meshes.len());
        if mesh == self.meshes.len() {
            self.meshes.push(self.decode(index, skin, &content)?);
            self.by_content.insert(content, mesh);
        }
        Ok(Some(ShownMesh { mesh, materials: bindings, is_skinned: skin.is_some() }))
    }

    fn decode(&self, index: Index, skin: Option<Index>, content: &MeshContent) -> Result<SourceMesh> {
        let (json, place) = (&self.root.meshes[index], self.root.meshes.place(index));
        let mut warnings = Warnings::default();
        let mut shape = MeshShape { positions_place: place.clone(), ..MeshShape::default() };
        let mut skin = skin.map(|skin| skin::read(self.root, self.data, skin, &place)).transpose()?;
        let mut morphs = content.morphed.map(|_| MorphReader::new(self.data));
        for layout in &content.primitives {
            let vertices = Vertices::read(self.data, layout)?;
            let first_position = shape.positions.len();
            let is_rigid = skin.is_none() && morphs.is_none();
            shape::add_primitive(&mut shape, self.data, layout, &vertices, is_rigid, &mut warnings)?;
            if let Some(skin) = &mut skin {
                skin::add_influences(skin, self.data, layout, &vertices)?;
            }
            if let Some(morphs) = &mut morphs {
                morphs.add_primitive(layout, &vertices, &shape.positions, first_position)?;
            }
        }
        let morph_targets = morphs.map(|morphs| morphs.finish(json, &place));
        Ok(SourceMesh { name: json.name.get().map(Into::into), shape, skin, morph_targets, warnings })
    }
}
