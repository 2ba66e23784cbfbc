//! The Blinn-Phong materials of a source scene, and their images.

use vizir_formats::{SourceLocation, Warnings, material::AlphaSource, shader::Address};

pub struct SourceMaterial {
    pub place: SourceLocation,
    pub name: String,
    /// An identifier that is stable from one export to the next, and tells materials of one name apart.
    pub id: Option<String>,
    pub unlit: bool,
    pub double_sided: bool,
    pub diffuse: ColorInput,
    pub emission: ColorInput,
    pub specular: ColorInput,
    /// Multiplies `specular`.
    pub specular_strength: f64,
    pub specular_exponent: f64,
    pub opacity: Opacity,
    /// A height map or a normal map. Unless `bump_is_normal_map` is set, its texels tell which.
    pub bump: Option<TextureMap>,
    pub bump_is_normal_map: bool,
    pub warnings: Warnings,
}

impl SourceMaterial {
    pub fn maps(&self) -> impl Iterator<Item = &TextureMap> {
        let opacity = if let Opacity::Map { map, .. } = &self.opacity { Some(map) } else { None };
        let colors = [&self.diffuse, &self.emission, &self.specular].map(|input| input.map.as_ref());
        colors.into_iter().chain([opacity, self.bump.as_ref()]).flatten()
    }
}

/// A colour, or a map that replaces it.
#[derive(Default)]
pub struct ColorInput {
    pub color: Option<[f64; 3]>,
    pub map: Option<TextureMap>,
}

pub enum Opacity {
    /// The diffuse map's alpha multiplies it.
    Constant(f64),
    /// What an exporter means by a map can depend on whether its image has alpha, which a reader cannot know.
    Map { map: TextureMap, with_alpha: OpacityRamp, without_alpha: OpacityRamp },
}

/// The opacity runs from `low` where a texel's `channel` is 0 to `high` where it is 1.
#[derive(Clone, Copy)]
pub struct OpacityRamp {
    pub channel: AlphaSource,
    pub low: f64,
    pub high: f64,
}

/// An image, and how it lies on the surface.
#[derive(Clone, PartialEq)]
pub struct TextureMap {
    /// `None` if the link to the image is broken.
    pub image: Option<usize>,
    /// See [`MaterialBinding::second_uv_names`](super::MaterialBinding::second_uv_names).
    pub uv_name: String,
    /// The wrap modes along U and V.
    pub address: [Address; 2],
    pub transform: UvTransform,
}

/// UVs are multiplied by `scale`, and then `offset` is added.
#[derive(Clone, Copy, PartialEq)]
pub struct UvTransform {
    pub scale: [f64; 2],
    pub offset: [f64; 2],
}

impl UvTransform {
    pub const IDENTITY: Self = Self { scale: [1.0; 2], offset: [0.0; 2] };
}

pub struct SourceImage {
    pub place: SourceLocation,
    pub name: String,
    /// As [`SourceMaterial::id`].
    pub id: Option<String>,
    pub data: ImageData,
}

#[derive(PartialEq)]
pub enum ImageData {
    /// A path or URL as the artist's machine had it. It is empty if the file gives none.
    File(String),
    /// The bytes of an image file, with its extension.
    Embedded { extension: String, bytes: Vec<u8> },
}
