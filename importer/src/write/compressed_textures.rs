//! Replaces an import's images by block-compressed KTX 2 files: one for each use that its materials make of an image.

use crate::{
    names::UniqueNames,
    process::compress::{MapUse, Outcome, compress},
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::Arc;
use vizir_formats::{
    Result, SourceLocation, WarningKind, Warnings,
    document::{Document, Documents},
    material::{
        AlphaSource, Material, Sampler,
        model_shader::{MapSlot, flag},
    },
    texture::Texture,
};

/// An image's resource name, and what is read from it.
#[derive(Clone, PartialEq, Eq, Hash)]
struct UsedImage {
    name: String,
    map_use: MapUse,
}

impl UsedImage {
    fn new(material: &Material, sampler: &Sampler) -> Self {
        let map_use = match MapSlot::ALL.into_iter().find(|slot| slot.sampler() == sampler.name) {
            Some(MapSlot::Opacity) => MapUse::Opacity(sampler.alpha),
            Some(MapSlot::Normal) if material.flags.iter().any(|given| given == flag::NORMAL_MAP) => MapUse::Normals,
            Some(MapSlot::Normal) => MapUse::Heights,
            Some(MapSlot::ClearcoatNormal) => MapUse::Normals,
            Some(
                MapSlot::SpecularLevel
                | MapSlot::Occlusion
                | MapSlot::Metallic
                | MapSlot::Roughness
                | MapSlot::Transmission
                | MapSlot::Thickness
                | MapSlot::Clearcoat
                | MapSlot::ClearcoatRoughness
                | MapSlot::SheenRoughness,
            ) => MapUse::Numbers(sampler.alpha),
            Some(
                MapSlot::Albedo
                | MapSlot::Emissive
                | MapSlot::Specular
                | MapSlot::OpacityColor
                | MapSlot::Light
                | MapSlot::Detail
                | MapSlot::SheenColor,
            )
            | None => MapUse::Color(sampler.alpha),
        };
        Self { name: sampler.map.clone(), map_use }
    }

    /// Returns the name of its compressed file, which tells the uses of one image apart.
    fn compressed_name(&self, unique: &mut UniqueNames) -> String {
        let suffix = match self.map_use {
            MapUse::Color(AlphaSource::Stored) => "",
            MapUse::Color(_) => ".opaque",
            MapUse::Opacity(AlphaSource::Stored | AlphaSource::None) => ".alpha",
            MapUse::Opacity(AlphaSource::Inverse) => ".inverse-alpha",
            MapUse::Opacity(AlphaSource::Luminance) => ".luminance",
            MapUse::Opacity(AlphaSource::InverseLuminance) => ".inverse-luminance",
            MapUse::Normals => ".normals",
            MapUse::Heights => ".heights",
            MapUse::Numbers(AlphaSource::Stored) => ".data",
            MapUse::Numbers(_) => ".opaque-data",
        };
        let (folder, stem) = folder_and_stem(&self.name);
        format!("{folder}/{}.ktx2", unique.file_stem(&format!("{stem}{suffix}")))
    }
}

fn folder_and_stem(name: &str) -> (&str, &str) {
    let (folder, file) = name.rsplit_once('/').unwrap_or(("", name));
    (folder, file.rsplit_once('.').map_or(file, |(stem, _)| stem))
}

fn materials(documents: &Documents) -> impl Iterator<Item = &Material> {
    documents.values().filter_map(|document| match document {
        Document::Material(material) => Some(&**material),
        _ => None,
    })
}

/// Returns each use of an image once, with the first line that asks for it.
fn used_images(documents: &Documents) -> Vec<(UsedImage, SourceLocation)> {
    let mut seen = FxHashSet::default();
    let uses = materials(documents).flat_map(|material| {
        material.samplers.iter().map(move |sampler| (UsedImage::new(material, sampler), sampler.place.clone()))
    });
    uses.filter(|(image, _)| seen.insert(image.clone())).collect()
}

/// Images are taken one by one, each on every core, so that only one is ever decoded.
pub fn compress_textures(documents: &mut Documents, warnings: &mut Warnings) -> Result<()> {
    let used = used_images(documents);
    let mut unique = UniqueNames::default();
    // An image that is KTX 2 already may have to stay, so its name is taken.
    let originals: FxHashSet<_> = used.iter().map(|(image, _)| image.name.as_str()).collect();
    for name in documents.keys().filter(|name| name.ends_with(".ktx2")) {
        unique.file_stem(folder_and_stem(name).1);
    }
    let mut new_names = FxHashMap::default();
    for (image, place) in &used {
        let texture =
            Texture::read(&image.name, &documents[&image.name].write()).map_err(|fault| place.error(fault))?;
        match compress(texture, image.map_use) {
            Outcome::Compressed(bytes) => {
                let name = image.compressed_name(&mut unique);
                documents.insert(name.clone(), Document::Bytes(bytes.into()));
                new_names.insert(image, name);
            }
            Outcome::NotNeeded => {}
            Outcome::Refused(cause) => {
                warnings.add(WarningKind::Uncompressed, place, format!("\"{}\" stays as it is: {cause}", image.name));
            }
        }
    }

    for document in documents.values_mut() {
        let Document::Material(material) = document else { continue };
        for index in 0..material.samplers.len() {
            if let Some(name) = new_names.get(&UsedImage::new(material, &material.samplers[index])) {
                let sampler = &mut Arc::make_mut(material).samplers[index];
                sampler.map.clone_from(name);
                sampler.alpha = AlphaSource::Stored;
            }
        }
    }
    let kept = used.iter().filter(|(image, _)| !new_names.contains_key(image));
    let kept: FxHashSet<_> = kept.map(|(image, _)| image.name.as_str()).collect();
    for &name in originals.difference(&kept) {
        documents.remove(name);
    }
    Ok(())
}
