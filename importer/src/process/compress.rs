//! Block-compresses an image for one use in `shaders/model.shader`.
//!
//! The image is first prepared as the engine would prepare it, mip levels included, so that the engine can hand the
//! blocks to the device untouched. Every format here takes one byte a texel.

use rayon::prelude::*;
use vizir_formats::{
    material::AlphaSource,
    texture::{BlockFormat, ChannelType, Preparation, TexelBuffer, Texture},
};

/// Compressing an image of no more texels saves at most 256 KiB, so it is done only where it does no visible harm.
const SMALL_TEXELS: u32 = 256 * 256;
/// The most that a small image's texels may change by, as a root mean square in 255ths. Photographs and the smallest
/// lettering stay under it. Palettes and pixel art, whose neighbouring texels have unrelated colours, do not.
const MAX_SMALL_ERROR: f64 = 8.0;
/// The least z of a normal, as in `model_surface.wgsl`.
const MIN_NORMAL_Z: f32 = 0.05;

/// What a material reads from an image.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum MapUse {
    /// Colours, with this as their alpha.
    Color(AlphaSource),
    /// Only this alpha.
    Opacity(AlphaSource),
    /// Tangent-space normals.
    Normals,
    /// Heights, from green.
    Heights,
    /// Numbers, such as roughness, from any channel, with this as the alpha.
    Numbers(AlphaSource),
}

pub enum Outcome {
    /// The bytes of a KTX 2 file.
    Compressed(Vec<u8>),
    /// The image is compressed as it should be, or is small and would suffer.
    NotNeeded,
    /// Why the image cannot be compressed without harm.
    Refused(String),
}

impl MapUse {
    fn preparation(self) -> Preparation {
        let (alpha, is_color) = match self {
            Self::Color(alpha) => (alpha, true),
            Self::Opacity(alpha) | Self::Numbers(alpha) => (alpha, false),
            Self::Normals | Self::Heights => (AlphaSource::Stored, false),
        };
        Preparation { alpha, premultiplies: is_color, is_srgb: is_color, has_mipmaps: true }
    }

    /// Clears what the shader does not read, so that no bit is spent on it, and returns the format for the rest.
    fn isolate(self, texture: &mut Texture) -> BlockFormat {
        texture.is_premultiplied &= matches!(self, Self::Color(_));
        match self {
            Self::Color(_) | Self::Numbers(_) => BlockFormat::Bc7,
            // BC3 codes alpha on its own, with exact values for 0 and 1, and is far quicker to encode than BC7.
            Self::Opacity(_) => {
                texture.swizzle(*b"111a");
                BlockFormat::Bc3
            }
            // BC5 codes x and y apart, where BC7 would fit them to one line. The shader finds z from the unit length.
            Self::Normals => {
                let channel = texture.channel;
                texture.for_each_texel(|texel| channel.write(unit_normal(channel.read(texel)), texel));
                BlockFormat::Bc5
            }
            // BC7 gives a grey block 16 values, and BC4 only 8.
            Self::Heights => {
                texture.swizzle(*b"ggg1");
                BlockFormat::Bc7
            }
        }
    }
}

/// Returns the x and y of the unit normal that has a texel's slopes.
fn unit_normal([red, green, blue, _]: [f32; 4]) -> [f32; 4] {
    if blue == 0.0 {
        return [red, green, 0.0, 1.0];
    }
    let stored = 2.0 * glam::Vec3::new(red, green, blue) - 1.0;
    let unit = stored.with_z(stored.z.max(MIN_NORMAL_Z)).normalize();
    [0.5 + 0.5 * unit.x, 0.5 + 0.5 * unit.y, 0.0, 1.0]
}

/// Returns why compressing would harm an image, if it would.
fn obstacle(texture: &Texture, map_use: MapUse) -> Option<String> {
    let [width, height, layers] = texture.size;
    if layers > 1 {
        Some("it is a cube map or a 3D texture".into())
    } else if !width.is_multiple_of(BlockFormat::SIDE) || !height.is_multiple_of(BlockFormat::SIDE) {
        Some(format!("it is {width} by {height} pixels, and scaling it to multiples of 4 would blur it"))
    } else if texture.channel == ChannelType::Float16 && texture.compression.is_none() {
        Some("it holds floats".into())
    } else if texture.channel == ChannelType::Unorm16 && map_use == MapUse::Heights {
        Some("heights of 16 bits would turn into terraces".into())
    } else {
        None
    }
}

pub fn compress(mut texture: Texture, map_use: MapUse) -> Outcome {
    let is_small = texture.size[0] * texture.size[1] <= SMALL_TEXELS;
    if let Some(cause) = obstacle(&texture, map_use) {
        return if is_small { Outcome::NotNeeded } else { Outcome::Refused(cause) };
    }
    // Colours become bytes while they have the sRGB curve, and other values only after they have been filtered.
    if matches!(map_use, MapUse::Color(_)) && texture.channel == ChannelType::Unorm16 {
        texture.convert(ChannelType::Unorm8);
    }
    texture.prepare(map_use.preparation(), u32::MAX);
    if texture.compression.is_some() || texture.channel == ChannelType::Float16 {
        return Outcome::NotNeeded;
    }
    let format = map_use.isolate(&mut texture);
    texture.convert(ChannelType::Unorm8);
    let compressed = encode(&texture, format);
    if is_small && rms_error(&texture, compressed.clone()) > MAX_SMALL_ERROR {
        return Outcome::NotNeeded;
    }
    Outcome::Compressed(compressed.write_ktx2())
}

/// Encodes each row of blocks as a task of its own.
fn encode(texture: &Texture, format: BlockFormat) -> Texture {
    let mut compressed = Texture { compression: Some(format), levels: Vec::new(), ..*texture };
    for (level, texels) in texture.levels.iter().enumerate() {
        let mut blocks = TexelBuffer::zeroed(compressed.level_bytes(level));
        let strips = texels.par_chunks(BlockFormat::SIDE as usize * texture.row_bytes(level));
        let rows = blocks.par_chunks_mut(compressed.row_bytes(level));
        strips.zip(rows).for_each(|(strip, row)| format.encode_row(strip, texture.level_size(level)[0] as usize, row));
        compressed.levels.push(blocks);
    }
    compressed
}

/// Returns the error of the top level's worst channel, in 255ths.
fn rms_error(original: &Texture, mut compressed: Texture) -> f64 {
    compressed.decompress();
    let [before, after] = [original, &compressed].map(|texture| texture.levels[0].as_chunks::<4>().0);
    let mean_square = |channel: usize| {
        let squares = before.iter().zip(after).map(|(a, b)| f64::from(a[channel].abs_diff(b[channel])).powi(2));
        squares.sum::<f64>() / before.len() as f64
    };
    (0..4).map(mean_square).fold(0.0, f64::max).sqrt()
}
