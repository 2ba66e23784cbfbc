//! Finds the images of the materials that are drawn, checks that they decode, and notes what their texels say about how
//! to draw them.

use super::texel_statistics::TexelStatistics;
use crate::{
    input::{self, FileFinder, InputFile},
    names, parallel,
    source::{
        AlphaMode, BumpKind, ImageData, MeshInstance, Opacity, SourceImage, SourceMaterial, SourceScene, TextureMap,
    },
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::path::PathBuf;
use vizir_formats::{
    Result, WarningKind, Warnings,
    texture::{self, DecodeError, Texture},
};
use xxhash_rust::xxh3::xxh3_128;

pub struct Textures {
    /// Equal files are listed once.
    pub files: Vec<TextureFile>,
    /// For each of `files`, unless it is of a kind that Vizir does not read.
    statistics: Vec<Option<TexelStatistics>>,
    /// The index into `files` of each image that was found.
    file_indices: FxHashMap<usize, usize>,
    /// Whether a map's image is missing or of no use.
    pub needs_placeholder: bool,
}

impl Textures {
    /// Returns the index of a map's file, or `None` if a placeholder must stand in.
    pub fn file_of(&self, map: &TextureMap) -> Option<usize> {
        self.file_indices.get(&map.image?).copied().filter(|&file| self.is_readable(file))
    }

    pub fn statistics_of(&self, map: &TextureMap) -> Option<TexelStatistics> {
        self.statistics[self.file_of(map)?]
    }

    /// Returns a material's bump map, if that is found and holds normals.
    pub fn normal_map<'a>(&self, material: &'a SourceMaterial) -> Option<&'a TextureMap> {
        let bump = material.bump.as_ref()?;
        let texels = self.statistics_of(&bump.map)?;
        (bump.kind == BumpKind::Normals || texels.looks_like_normal_map).then_some(&bump.map)
    }

    /// Returns whether nothing but its diffuse map's alpha could make a material translucent, and that is no opacity.
    pub fn has_foreign_alpha(&self, material: &SourceMaterial) -> bool {
        let is_stated = material.alpha_mode != AlphaMode::Auto || matches!(material.opacity, Opacity::Map { .. });
        let texels = material.diffuse.map.as_ref().and_then(|map| self.statistics_of(map));
        !is_stated && texels.is_some_and(|texels| texels.has_foreign_alpha)
    }

    pub fn is_readable(&self, file: usize) -> bool {
        self.statistics[file].is_some()
    }
}

/// An image's original bytes, and the name for its copy.
pub struct TextureFile {
    /// The first of the scene's images that leads to it.
    pub image: usize,
    pub stem: String,
    pub extension: &'static str,
    pub file: InputFile,
    /// Where it is on disk, unless it lies within the model's file.
    pub path: Option<PathBuf>,
}

/// Loads the images of the materials that are drawn, and reports those materials' warnings.
pub fn load(
    scene: &SourceScene,
    drawn: &[&MeshInstance],
    finder: &mut FileFinder,
    warnings: &mut Warnings,
) -> Result<Textures> {
    let mut seen_materials = FxHashSet::default();
    let mut materials = Vec::new();
    for binding in drawn.iter().flat_map(|instance| &instance.materials) {
        if seen_materials.insert(binding.material) {
            let material = &scene.materials[binding.material];
            warnings.append(material.warnings.clone());
            materials.push(material);
        }
    }
    let maps: Vec<_> = materials.iter().flat_map(|material| material.maps()).collect();

    let mut seen_images = FxHashSet::default();
    let mut files = Vec::new();
    let mut files_by_hash = FxHashMap::default();
    let mut file_indices = FxHashMap::default();
    for image in maps.iter().filter_map(|map| map.image).filter(|&image| seen_images.insert(image)) {
        let Some(file) = find(scene, image, finder, warnings)? else { continue };
        let index = files_by_hash.entry(xxh3_128(&file.file.bytes)).or_insert_with(|| {
            files.push(file);
            files.len() - 1
        });
        file_indices.insert(image, *index);
    }
    let statistics =
        parallel::map(&files, warnings, |file, warnings| decode(file, &scene.images[file.image], warnings))?;
    let textures = Textures { files, statistics, file_indices, needs_placeholder: false };
    for material in materials.iter().filter(|material| textures.has_foreign_alpha(material)) {
        let cause = format!(
            "the alpha of the diffuse map of \"{}\" would make it all but vanish, and is ignored; if that is meant, \
             use the image as its opacity map too",
            names::abridged(&material.name)
        );
        warnings.add(WarningKind::Material, &material.place, cause);
    }
    Ok(Textures { needs_placeholder: maps.iter().any(|map| textures.file_of(map).is_none()), ..textures })
}

fn find(
    scene: &SourceScene,
    image: usize,
    finder: &mut FileFinder,
    warnings: &mut Warnings,
) -> Result<Option<TextureFile>> {
    let SourceImage { place, name, data, .. } = &scene.images[image];
    let give_up = |warnings: &mut Warnings, kind, cause: String| {
        warnings.add(kind, place, format!("{cause}; a placeholder stands in"));
        Ok(None)
    };
    let mut path = None;
    let (file_name, file) = match data {
        ImageData::Embedded { extension, bytes } => {
            (format!("{name}.{extension}"), InputFile { place: place.clone(), bytes: bytes.clone() })
        }
        ImageData::File(uri) if uri.is_empty() => {
            return give_up(warnings, WarningKind::MissingTexture, format!("the image \"{name}\" names no file"));
        }
        ImageData::File(uri) => {
            let found = match finder.locate_image(uri, place, warnings) {
                Ok(found) => found,
                Err(cause) => return give_up(warnings, WarningKind::MissingTexture, format!("the image {cause}")),
            };
            path = found.path().map(PathBuf::from);
            let file = finder.read(&found)?;
            (input::path_parts(&file.place.to_string()).pop().unwrap_or_default().to_owned(), file)
        }
    };
    let Some(extension) = texture::extension(&file_name, &file.bytes) else {
        return give_up(warnings, WarningKind::TextureFormat, format!("\"{file_name}\" is not {}", texture::FORMATS));
    };
    let stem = file_name.rsplit_once('.').map_or(file_name.as_str(), |(stem, _)| stem).to_owned();
    Ok(Some(TextureFile { image, stem, extension, file, path }))
}

/// A damaged file is an error, and a sound one that Vizir cannot read is a warning.
fn decode(texture: &TextureFile, image: &SourceImage, warnings: &mut Warnings) -> Result<Option<TexelStatistics>> {
    let name = format!("{}.{}", texture.stem, texture.extension);
    match Texture::read(&name, &texture.file.bytes) {
        Ok(decoded) => Ok(Some(TexelStatistics::new(decoded))),
        Err(fault @ DecodeError::Unsupported(_)) => {
            warnings.add(
                WarningKind::TextureFormat,
                &image.place,
                format!("\"{name}\": {fault}; a placeholder stands in"),
            );
            Ok(None)
        }
        Err(fault) => Err(texture.file.place.error(fault)),
    }
}
