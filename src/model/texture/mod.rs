//! Textures: how a sampler's image is prepared, for the GPU and the CPU alike, and how the CPU samples it.

mod block_cache;
mod sampling;
mod shared;

pub use sampling::{Footprint, SamplerState};
pub use shared::SharedByContent;
pub use vizir_formats::texture::linear_from_srgb8;

use super::content::Content;
use vizir_formats::{
    ErrorKind, Result, SourceLocation,
    material::{AlphaSource, Sampler},
    pipeline::Conventions,
    shader::{SamplerDeclaration, SamplerKind, Texels},
    texture::{ChannelType, Preparation, Texture as Image},
};

/// An image that is ready to be sampled: with its alpha chosen, premultiplied if it holds colours, and its mip levels.
#[derive(Clone)]
pub struct Texture {
    pub image: Image,
    /// The image's file was larger than the size that was asked for.
    pub is_downscaled: bool,
}

/// An image's name, and all that decides how it is prepared. Equal descriptions give equal textures.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct TextureDesc {
    /// `None` asks for the default texture: white, or black for a cube map.
    pub resource: Option<String>,
    pub kind: SamplerKind,
    pub preparation: Preparation,
}

/// What the reader of a texture can take.
#[derive(Clone, Copy)]
pub struct TextureLimits {
    /// A larger image is halved until it fits.
    pub max_side: u32,
    /// Compressed blocks and 16-bit integers become plain bytes, as a compute shader's storage image needs.
    pub needs_plain_bytes: bool,
}

impl TextureLimits {
    pub const NONE: Self = Self { max_side: u32::MAX, needs_plain_bytes: false };
}

impl TextureDesc {
    /// Returns what a shader's sampler gets from a material's, or by default.
    pub fn new(declaration: &SamplerDeclaration, given: Option<&Sampler>, conventions: Conventions) -> Self {
        let is_color = declaration.texels == Texels::Color;
        Self {
            resource: given.map(|sampler| sampler.map.clone()).or_else(|| declaration.texture.clone()),
            kind: declaration.kind,
            preparation: Preparation {
                alpha: given.map_or(AlphaSource::Stored, |sampler| sampler.alpha),
                premultiplies: is_color,
                is_srgb: conventions == Conventions::Vizir && (is_color || given.is_some_and(|sampler| sampler.srgb)),
                has_mipmaps: given.is_none_or(|sampler| sampler.mipmaps),
            },
        }
    }

    pub fn is_2d(&self) -> bool {
        self.kind == SamplerKind::Sampler2D
    }

    /// Reads and prepares the image.
    pub fn load(&self, content: &Content, referenced_at: &SourceLocation, limits: TextureLimits) -> Result<Texture> {
        let mut image = match &self.resource {
            Some(name) => self.read(name, content, referenced_at)?,
            None => self.default_image(),
        };
        if limits.needs_plain_bytes {
            image.decompress();
            if image.channel == ChannelType::Unorm16 {
                image.convert(ChannelType::Unorm8);
            }
        }
        let is_downscaled = image.is_larger_than(limits.max_side);
        image.prepare(self.preparation, limits.max_side);
        Ok(Texture { image, is_downscaled })
    }

    fn read(&self, name: &str, content: &Content, referenced_at: &SourceLocation) -> Result<Image> {
        if !name.contains('.') && !content.has(name) {
            let cause = format!("\"{name}\" is neither a file nor the outputTex of a camera or a panel in the scene");
            return Err(referenced_at.error(cause).with_kind(ErrorKind::NotFound));
        }
        let image = content.image(name, referenced_at)?;
        let is_cube = self.kind == SamplerKind::SamplerCube;
        if image.is_cube != is_cube || self.is_2d() && image.size[2] > 1 {
            let needed = if is_cube {
                "a cube map, in DDS, KTX or KTX2"
            } else {
                "an image that is no cube map, or of its shape"
            };
            let cause = format!("\"{name}\" does not fit the shader's {:?}, which needs {needed}", self.kind);
            return Err(referenced_at.error(cause));
        }
        Ok(image)
    }

    fn default_image(&self) -> Image {
        let is_cube = self.kind == SamplerKind::SamplerCube;
        let texels = if is_cube { [0, 0, 0, 255].repeat(6) } else { vec![255; 4] };
        let size = [1, 1, if is_cube { 6 } else { 1 }];
        Image { size, is_cube, ..Image::flat([1; 2], ChannelType::Unorm8, texels.into()) }
    }
}
