//! Textures: how a sampler's image is prepared, for the GPU and the CPU alike, and how the CPU samples it.

pub mod mipmaps;
mod sampling;

pub use sampling::{Footprint, SamplerState};

use super::content::Content;
use glam::Vec4;
use std::sync::LazyLock;
use vizir_formats::{
    ErrorKind, Result, SourceLocation,
    material::{AlphaSource, Sampler},
    pipeline::Conventions,
    shader::{SamplerDeclaration, SamplerKind, Texels},
    texture::{ChannelType, Texture as Image, linear_from_srgb},
};

/// Returns an sRGB texel in linear light. Its alpha is linear already.
#[inline]
pub fn linear_from_srgb8([red, green, blue, alpha]: [u8; 4]) -> Vec4 {
    static CURVE: LazyLock<[f32; 256]> =
        LazyLock::new(|| std::array::from_fn(|byte| linear_from_srgb(byte as f64 / 255.0) as f32));
    let curve = &*CURVE;
    Vec4::new(curve[usize::from(red)], curve[usize::from(green)], curve[usize::from(blue)], f32::from(alpha) / 255.0)
}

/// An image that is ready to be sampled: with its alpha chosen, premultiplied if it holds colours, and its mip levels.
pub struct Texture {
    pub image: Image,
    /// Whether its texels, if they are bytes, have the sRGB curve. Wider ones are prepared as linear light.
    pub is_srgb: bool,
    /// The image's file was larger than the size that was asked for.
    pub is_downscaled: bool,
}

/// An image's name, and all that decides how it is prepared. Equal descriptions give equal textures.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct TextureDesc {
    /// `None` asks for the default texture: white, or black for a cube map.
    pub resource: Option<String>,
    pub kind: SamplerKind,
    pub has_mipmaps: bool,
    pub is_srgb: bool,
    is_premultiplied: bool,
    pub alpha: AlphaSource,
}

/// What the reader of a texture can take.
#[derive(Clone, Copy)]
pub struct TextureLimits {
    /// A larger image is halved until it fits.
    pub max_side: u32,
    /// If false, 16-bit integers become bytes, as a compute shader's storage image needs.
    pub allows_unorm16: bool,
}

impl TextureLimits {
    pub const NONE: Self = Self { max_side: u32::MAX, allows_unorm16: true };
}

impl TextureDesc {
    /// Returns what a shader's sampler gets from a material's, or by default.
    pub fn new(declaration: &SamplerDeclaration, given: Option<&Sampler>, conventions: Conventions) -> Self {
        let is_color = declaration.texels == Texels::Color;
        Self {
            resource: given.map(|sampler| sampler.map.clone()).or_else(|| declaration.texture.clone()),
            kind: declaration.kind,
            has_mipmaps: given.is_none_or(|sampler| sampler.mipmaps),
            is_srgb: conventions == Conventions::Vizir && (is_color || given.is_some_and(|sampler| sampler.srgb)),
            is_premultiplied: is_color,
            alpha: given.map_or(AlphaSource::Stored, |sampler| sampler.alpha),
        }
    }

    pub fn is_2d(&self) -> bool {
        self.kind == SamplerKind::Sampler2D
    }

    /// Reads and prepares the image.
    pub fn load(&self, content: &Content, referenced_at: &SourceLocation, limits: TextureLimits) -> Result<Texture> {
        let mut image = match &self.resource {
            Some(name) => self.read(name, content, referenced_at)?,
            None => return Ok(self.default_texture()),
        };
        if !limits.allows_unorm16 && image.channel == ChannelType::Unorm16 {
            image.convert(ChannelType::Unorm8);
        }
        mipmaps::apply_alpha(&mut image, self.alpha, self.is_premultiplied, self.is_srgb);
        let is_too_large = |image: &Image| image.size[0].max(image.size[1]) > limits.max_side;
        let is_downscaled = is_too_large(&image);
        if self.has_mipmaps || is_downscaled {
            mipmaps::generate(&mut image, self.is_srgb);
        }
        while is_too_large(&image) && image.levels.len() > 1 {
            image.size = image.level_size(1);
            image.levels.remove(0);
        }
        if !self.has_mipmaps {
            image.levels.truncate(1);
        }
        Ok(Texture { image, is_srgb: self.is_srgb, is_downscaled })
    }

    fn read(&self, name: &str, content: &Content, referenced_at: &SourceLocation) -> Result<Image> {
        if !name.contains('.') && !content.has(name) {
            let cause = format!("\"{name}\" is neither a file nor the outputTex of a camera in the scene");
            return Err(referenced_at.error(cause).with_kind(ErrorKind::NotFound));
        }
        let resource = content.read(name, referenced_at)?;
        let image = Image::read(name, &resource.bytes).map_err(|fault| resource.place.error(fault))?;
        let is_cube = self.kind == SamplerKind::SamplerCube;
        if image.is_cube != is_cube || self.is_2d() && image.size[2] > 1 {
            let needed =
                if is_cube { "a cube map, in DDS or KTX" } else { "an image that is no cube map, or of its shape" };
            let cause = format!("\"{name}\" does not fit the shader's {:?}, which needs {needed}", self.kind);
            return Err(referenced_at.error(cause));
        }
        Ok(image)
    }

    fn default_texture(&self) -> Texture {
        let is_cube = self.kind == SamplerKind::SamplerCube;
        let texels = if is_cube { [0, 0, 0, 255].repeat(6) } else { vec![255; 4] };
        let size = [1, 1, if is_cube { 6 } else { 1 }];
        let image = Image { size, is_cube, channel: ChannelType::Unorm8, levels: vec![texels] };
        Texture { image, is_srgb: self.is_srgb, is_downscaled: false }
    }
}
