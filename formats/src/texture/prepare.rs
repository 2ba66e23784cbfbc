//! Prepares a texture for filtering: alpha chosen, colours premultiplied, and mip levels generated. The engine does this
//! as it loads an image, and the importer before it compresses one.

use super::{ChannelType, Coding, Texture, Transfer, alpha, exact_alpha};
use crate::material::AlphaSource;

/// What a sampler needs of its image.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Preparation {
    /// What becomes the alpha.
    pub alpha: AlphaSource,
    /// Colours are multiplied by their alpha. Filtering then weighs them by it, so that what lies under a clear texel
    /// cannot show as a fringe. If false, they stay as the file has them unless `alpha` changes.
    pub premultiplies: bool,
    /// Colours have the sRGB curve, unless the file says that they are linear. If false, they are taken as stored.
    pub is_srgb: bool,
    /// If false, only one level is kept.
    pub has_mipmaps: bool,
}

impl Texture {
    /// Prepares it, and halves it until no side is above `max_side`. Compressed blocks stay as they are if they are
    /// what is needed. Afterwards only bytes can have the sRGB curve, since no device decodes it from a wider type.
    pub fn prepare(&mut self, wanted: Preparation, max_side: u32) {
        self.drop_levels_above(max_side);
        let needs_levels = wanted.has_mipmaps || self.is_larger_than(max_side);
        if !needs_levels {
            self.levels.truncate(1);
        }
        let is_srgb = wanted.is_srgb && self.transfer != Transfer::Linear && self.channel != ChannelType::Float16;
        let transfer = if is_srgb { Transfer::Srgb } else { Transfer::Linear };
        if is_srgb && self.compression.is_some_and(|format| !format.is_rgba()) {
            self.decompress();
        }

        // A product with alpha in one coding is none in another.
        let is_premultiplied =
            self.is_premultiplied && (self.transfer == transfer || self.channel == ChannelType::Float16);
        let is_ready = wanted.alpha == AlphaSource::Stored && (is_premultiplied || !wanted.premultiplies)
            || matches!(wanted.alpha, AlphaSource::Stored | AlphaSource::None) && self.is_opaque();
        if !is_ready {
            self.unpremultiply();
            self.choose_alpha(wanted.alpha);
        }
        self.transfer = transfer;
        self.recode(wanted.premultiplies && !is_ready);
        self.is_premultiplied |= wanted.premultiplies;

        if needs_levels {
            self.generate_mipmaps();
            self.drop_levels_above(max_side);
        }
        if !wanted.has_mipmaps {
            self.levels.truncate(1);
        }
    }

    /// Returns whether its width or height is above `side`.
    pub fn is_larger_than(&self, side: u32) -> bool {
        self.size[0].max(self.size[1]) > side
    }

    fn drop_levels_above(&mut self, max_side: u32) {
        while self.is_larger_than(max_side) && self.levels.len() > 1 {
            self.size = self.level_size(1);
            self.levels.remove(0);
        }
    }

    /// Calls `change` with the bytes of each texel of each level.
    #[inline]
    pub fn for_each_texel(&mut self, mut change: impl FnMut(&mut [u8])) {
        self.decompress();
        for level in &mut self.levels {
            match self.channel {
                ChannelType::Unorm8 => level.as_chunks_mut::<4>().0.iter_mut().for_each(|texel| change(texel)),
                _ => level.as_chunks_mut::<8>().0.iter_mut().for_each(|texel| change(texel)),
            }
        }
    }

    /// Gives it straight alpha.
    pub(super) fn unpremultiply(&mut self) {
        if std::mem::take(&mut self.is_premultiplied) {
            let coding = Coding::of(self);
            self.for_each_texel(|texel| {
                let value = coding.read(texel);
                if value.w > 0.0 && value.w < 1.0 {
                    coding.write((value / value.w).with_w(value.w), texel);
                }
            });
        }
    }

    /// A luminance is that of the stored values, as in an image editor.
    fn choose_alpha(&mut self, source: AlphaSource) {
        match self.channel {
            _ if source == AlphaSource::Stored => {}
            ChannelType::Unorm8 => {
                self.for_each_texel(|texel| texel[3] = alpha([texel[0], texel[1], texel[2], texel[3]], source));
            }
            wide => self.for_each_texel(|texel| {
                let stored @ [red, green, blue, _] = wide.read(texel);
                wide.write([red, green, blue, exact_alpha(stored, source).clamp(0.0, 1.0)], texel);
            }),
        }
    }

    /// Takes the sRGB curve off 16-bit colours and, if asked, multiplies colours by their alpha.
    fn recode(&mut self, premultiplies: bool) {
        let from = Coding::of(self);
        if from == Coding::Srgb16 {
            self.transfer = Transfer::Linear;
        }
        let to = Coding::of(self);
        if premultiplies || from != to {
            self.for_each_texel(|texel| {
                let value = from.read(texel);
                let weight = if premultiplies { value.w } else { 1.0 };
                if weight != 1.0 || from != to {
                    to.write((value * weight).with_w(value.w), texel);
                }
            });
        }
    }
}
