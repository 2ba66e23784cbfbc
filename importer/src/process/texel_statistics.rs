//! What an image's texels say about how to draw it.

use vizir_formats::{
    material::{AlphaSource, model_shader::Channel},
    texture::{self, BlockFormat, Texture},
};

/// A texel whose channels differ by more is coloured. JPEG's noise in a grey picture stays under it.
const MAX_GREY_CHROMA: u8 = 24;

#[derive(Clone, Copy)]
pub struct TexelStatistics {
    /// The lowest and highest value of each [`Channel`].
    ranges: [[u8; 2]; 5],
    /// Whether the image is mostly the blue that stands for "straight out" in a tangent-space normal map.
    pub looks_like_normal_map: bool,
    pub is_colored: bool,
    /// Whether its alpha is plainly no opacity: see [`is_foreign_alpha`].
    pub has_foreign_alpha: bool,
}

impl TexelStatistics {
    pub fn new(texture: Texture) -> Self {
        // Such a file holds the x and y of normals.
        let is_bc5 = texture.compression == Some(BlockFormat::Bc5);
        let image = texture.into_image();
        let texels = image.as_chunks::<4>().0;
        let mut ranges = [[u8::MAX, 0]; 5];
        let mut chroma = 0;
        let mut flat_normals = 0;
        for &texel @ [red, green, blue, alpha] in texels {
            let values = [red, green, blue, alpha, texture::alpha(texel, AlphaSource::Luminance)];
            for ([low, high], value) in ranges.iter_mut().zip(values) {
                *low = value.min(*low);
                *high = value.max(*high);
            }
            chroma = chroma.max(red.max(green).max(blue) - red.min(green).min(blue));
            flat_normals += usize::from(blue > 200 && red.abs_diff(128) < 64 && green.abs_diff(128) < 64);
        }
        Self {
            ranges,
            looks_like_normal_map: is_bc5 || 2 * flat_normals > texels.len(),
            is_colored: chroma > MAX_GREY_CHROMA,
            has_foreign_alpha: is_foreign_alpha(texels, ranges[Channel::Alpha as usize]),
        }
    }

    /// Returns the lowest and highest value of a channel.
    pub fn channel_range(&self, channel: Channel) -> [u8; 2] {
        self.ranges[channel as usize]
    }

    /// Returns the lowest and highest alpha that a sampler would get.
    pub fn range(&self, source: AlphaSource) -> [u8; 2] {
        let inverse = |[low, high]: [u8; 2]| [u8::MAX - high, u8::MAX - low];
        match source {
            AlphaSource::Stored => self.channel_range(Channel::Alpha),
            AlphaSource::Inverse => inverse(self.channel_range(Channel::Alpha)),
            AlphaSource::None => [u8::MAX; 2],
            AlphaSource::Luminance => self.channel_range(Channel::Luminance),
            AlphaSource::InverseLuminance => inverse(self.channel_range(Channel::Luminance)),
        }
    }

    /// Whether a source of alpha leaves any texel less than opaque.
    pub fn is_translucent(&self, source: AlphaSource) -> bool {
        let [lowest, _] = self.range(source);
        lowest < u8::MAX
    }

    pub fn has_alpha(&self) -> bool {
        self.is_translucent(AlphaSource::Stored)
    }
}

/// Returns whether an image's alpha would make all of it vanish in a way that no artist means, as a gloss mask or an
/// unused channel does. Glass is faint but even, a cut-out has solid texels however few, and a beam of light or a
/// stain has little but one colour.
fn is_foreign_alpha(texels: &[[u8; 4]], [lowest, highest]: [u8; 2]) -> bool {
    /// The alphas, of 255, up to which nothing is seen, next to nothing, and no more than a ghost.
    const INVISIBLE: u8 = 4;
    const BARELY_VISIBLE: u8 = 16;
    const FAINT: u8 = 64;
    /// The standard deviation of the luminance from which colours are a picture. A light beam's was 16.
    const PICTURE_CONTRAST: f64 = 24.0;

    let is_even = lowest >= highest / 2;
    if highest <= INVISIBLE {
        true
    } else if highest > FAINT || is_even {
        false
    } else {
        highest <= BARELY_VISIBLE || luminance_deviation(texels) >= PICTURE_CONTRAST
    }
}

/// Clear texels do not count, since editors leave anything under them.
fn luminance_deviation(texels: &[[u8; 4]]) -> f64 {
    let shown = texels.iter().filter(|[.., alpha]| *alpha > 0);
    let values = shown.map(|&texel| f64::from(texture::alpha(texel, AlphaSource::Luminance)));
    let count = values.clone().count() as f64;
    let mean = values.clone().sum::<f64>() / count;
    (values.map(|value| (value - mean).powi(2)).sum::<f64>() / count).sqrt()
}
