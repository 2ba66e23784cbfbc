//! The material files: one for each variant of each material that is drawn.

use super::{
    animated::AnimatedOpacity,
    material::{self, MaterialVariant},
    textures::TextureNames,
};
use crate::{
    names::{StableStems, UniqueNames},
    process::Textures,
    source::SourceScene,
};
use rustc_hash::FxHashMap;
use vizir_formats::document::{Document, Documents};

pub struct MaterialFiles<'a> {
    scene: &'a SourceScene,
    scene_stem: &'a str,
    resource_names: FxHashMap<MaterialVariant<'a>, String>,
    unique: UniqueNames,
    stems: StableStems,
}

impl<'a> MaterialFiles<'a> {
    /// `scene_stem` names their folder.
    pub fn new(scene: &'a SourceScene, scene_stem: &'a str) -> Self {
        let stems = StableStems::new(scene.material_names.iter().map(String::as_str));
        Self { scene, scene_stem, resource_names: FxHashMap::default(), unique: UniqueNames::default(), stems }
    }

    /// Returns the resource name of a variant, and notes that it needs a file.
    pub fn resource_name(&mut self, variant: MaterialVariant<'a>) -> &str {
        self.resource_names.entry(variant).or_insert_with(|| {
            let material = &self.scene.materials[variant.binding.material];
            let mut stem = self.stems.stem(&material.name, material.id.as_deref());
            let suffixes = [
                (variant.double_sided, ".two-sided"),
                (variant.vertex_colors, ".colors"),
                (variant.skinned, ".skinned"),
                (!variant.binding.second_uv_names.is_empty(), ".uv2"),
            ];
            stem.extend(suffixes.into_iter().filter_map(|(applies, suffix)| applies.then_some(suffix)));
            format!("materials/{}/{}.material.xml", self.scene_stem, self.unique.file_stem(&stem))
        })
    }

    pub fn count(&self) -> usize {
        self.resource_names.len()
    }

    pub fn add(
        self,
        textures: &Textures,
        texture_names: &TextureNames,
        opacities: &FxHashMap<usize, AnimatedOpacity>,
        documents: &mut Documents,
    ) {
        for (variant, name) in self.resource_names {
            let opacity = opacities.get(&variant.binding.material).copied().unwrap_or_default();
            let material = material::build(self.scene, variant, opacity, textures, texture_names);
            documents.insert(name, Document::Material(material.into()));
        }
    }
}
