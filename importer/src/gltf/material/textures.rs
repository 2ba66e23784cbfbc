//! Textures: their images, their samplers, and `KHR_texture_transform`.

use crate::{
    gltf::{
        binary::BinaryData,
        json::{Count, Index, Root, Sampler, Texture, TextureLink, TextureTransform},
    },
    source::{ImageData, SourceImage, SourceMaterial, TextureMap},
};
use glam::{DAffine2, DVec2};
use rustc_hash::FxHashMap;
use vizir_formats::{Result, SourceLocation, WarningKind, material::Filtering, shader::Address};

const NEAREST: usize = 9728;
const LINEAR: usize = 9729;
const CLAMP_TO_EDGE: usize = 33071;
const MIRRORED_REPEAT: usize = 33648;

/// Reads each image when a material first uses it.
pub struct TextureLibrary<'a> {
    root: &'a Root,
    data: &'a BinaryData<'a>,
    pub images: Vec<SourceImage>,
    indices: FxHashMap<Index, usize>,
}

impl<'a> TextureLibrary<'a> {
    pub fn new(root: &'a Root, data: &'a BinaryData<'a>) -> Self {
        Self { root, data, images: Vec::new(), indices: FxHashMap::default() }
    }

    /// Returns one of `material`'s maps, if it has that.
    pub fn map(&mut self, link: &TextureLink, material: &mut SourceMaterial) -> Result<Option<TextureMap>> {
        let Some(info) = link else { return Ok(None) };
        let texture = self.root.textures.get(info.index, &material.place)?;
        let place = self.root.textures.place(info.index);
        let image = texture.image().map(|image| self.index_of(image, texture, &place)).transpose()?;
        if image.is_none() {
            material.warnings.add(WarningKind::BrokenLink, &place, "the texture has no PNG, JPEG or WebP image");
        }
        let sampler = texture.sampler.map(|sampler| self.root.samplers.get(sampler, &place)).transpose()?;
        let Sampler { mag_filter, min_filter, wrap_s, wrap_t } = sampler.copied().unwrap_or_default();
        let transform = &info.extensions.transform;
        Ok(Some(TextureMap {
            uv_name: uv_set_name(transform.tex_coord.unwrap_or(info.tex_coord).get()),
            address: [wrap_s, wrap_t].map(address),
            // There is one filter for both directions. Nearest magnification is the choice that artists make on purpose.
            filter: (mag_filter.get() == NEAREST).then_some(Filtering::Nearest),
            mipmaps: !matches!(min_filter.get(), NEAREST | LINEAR),
            transform: uv_transform(transform),
            ..TextureMap::new(image)
        }))
    }

    fn index_of(&mut self, index: Index, texture: &Texture, from: &SourceLocation) -> Result<usize> {
        if let Some(&known) = self.indices.get(&index) {
            return Ok(known);
        }
        let image = self.root.images.get(index, from)?;
        let place = self.root.images.place(index);
        let data = match image.buffer_view {
            Some(view) => {
                let bytes = self.data.view(view, &place)?;
                self.data.charge(bytes.len(), 1, &place)?;
                let extension = image.mime_type.trim_start_matches("image/").into();
                ImageData::Embedded { extension, bytes: bytes.into() }
            }
            None => ImageData::from_uri(image.uri.as_deref().unwrap_or_default(), &place)?,
        };
        let name = image.name.get().or(texture.name.get()).map_or_else(|| format!("image{}", index.get()), Into::into);
        self.indices.insert(index, self.images.len());
        self.images.push(SourceImage { place, name, id: Some(index.get().to_string()), data });
        Ok(self.images.len() - 1)
    }
}

pub fn uv_set_name(set: usize) -> String {
    format!("TEXCOORD_{set}")
}

/// Returns the transform for UVs whose V runs up the image. glTF's runs down, so it is turned over before and after.
pub fn uv_transform(transform: &TextureTransform) -> DAffine2 {
    let flip = DAffine2::from_scale_angle_translation(DVec2::new(1.0, -1.0), 0.0, DVec2::Y);
    // The rotation is anticlockwise as the image is seen, which is negative where V runs down.
    let TextureTransform { offset, rotation, scale, .. } = *transform;
    flip * DAffine2::from_scale_angle_translation(scale.into(), -rotation, offset.into()) * flip
}

fn address(wrap: Count) -> Address {
    match wrap.get() {
        CLAMP_TO_EDGE => Address::Clamp,
        MIRRORED_REPEAT => Address::Mirror,
        _ => Address::Wrap,
    }
}
