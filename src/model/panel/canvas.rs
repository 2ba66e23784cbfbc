//! A texture of which any part can be composed anew. A texel follows from the stamps over it alone, so the result is that of
//! painting the whole.

use super::stamp::Stamp;
use crate::model::texture::Texture;
use glam::{UVec2, Vec4};
use std::sync::Arc;
use vizir_formats::texture::{Coding, Region, RgbaImage, Texture as Image, Transfer};

/// The texels that one painting has changed: a region for each mip level.
pub type Repainted = Vec<Region>;

/// Bytes of sRGB, with colours multiplied by alpha in linear light.
pub struct Canvas(pub Arc<Texture>);

impl Canvas {
    /// Returns a clear one.
    pub fn new(size: UVec2) -> Self {
        let mut image =
            Image { transfer: Transfer::Srgb, is_premultiplied: true, ..RgbaImage::new(size.x, size.y).into() };
        image.add_blank_mipmaps();
        Self(Texture { image, is_downscaled: false }.into())
    }

    pub fn region(&self) -> Region {
        Region { start: UVec2::ZERO, end: self.0.size().as_uvec2() }
    }

    /// Composes a region from a premultiplied background and the stamps over it, from the lowest.
    pub fn paint<'a>(
        &mut self,
        region: Region,
        background: Vec4,
        stamps: impl Iterator<Item = &'a Stamp>,
    ) -> Repainted {
        let mut light = vec![background; region.area()];
        for stamp in stamps {
            for pixel in stamp.region.intersection(region).texels() {
                let color = stamp.color_at(pixel);
                let below = &mut light[region.index_of(pixel)];
                *below = color + *below * (1.0 - color.w);
            }
        }
        let whole = self.region();
        let image = &mut Arc::make_mut(&mut self.0).image;
        let texels = image.levels[0].as_chunks_mut::<4>().0;
        for (pixel, light) in region.texels().zip(light) {
            Coding::Srgb8.write(light, &mut texels[whole.index_of(pixel)]);
        }
        image.update_mipmaps(region)
    }
}
