//! Decodes one face or slice of a container file from any of the layouts that GPUs know.

use super::ChannelType;
use dds::{ColorFormat, DecodeOptions, Format, ImageViewMut, PixelInfo, Precision, Size};
use std::{error::Error, io::Read};

/// Floats are decoded so many rows at a time, since they take twice the room of the half floats that are kept.
const FLOAT_ROWS: usize = 16;

/// How a file stores texels.
#[derive(Clone, Copy, PartialEq)]
pub enum Layout {
    /// One that the `dds` crate decodes.
    Dxgi(Format),
    Etc2Rgb,
    Etc2Rgba,
}

/// Returns the type of channel that keeps a format's precision.
pub fn channel_type(format: Format) -> ChannelType {
    match format.precision() {
        Precision::U8 => ChannelType::Unorm8,
        Precision::U16 => ChannelType::Unorm16,
        Precision::F32 => ChannelType::Float16,
    }
}

/// Has `read` decode RGBA texels into `texels`, which must be as many as `size` says.
pub fn fill(
    texels: &mut [u8],
    [width, height]: [u32; 2],
    channel: ChannelType,
    read: impl FnOnce(ImageViewMut) -> Result<(), dds::DecodingError>,
) -> Result<(), Box<dyn Error>> {
    let read_into = |bytes: &mut [u8], color| -> Result<(), Box<dyn Error>> {
        Ok(read(ImageViewMut::new(bytes, Size::new(width, height), color).ok_or("it is empty")?)?)
    };
    match channel {
        ChannelType::Unorm8 => read_into(texels, ColorFormat::RGBA_U8),
        ChannelType::Unorm16 => read_into(texels, ColorFormat::RGBA_U16),
        ChannelType::Float16 => {
            let mut floats = super::TexelBuffer::zeroed(2 * texels.len());
            read_into(&mut floats, ColorFormat::RGBA_F32).map(|()| channel.write_floats(&floats, 4, texels))
        }
    }
}

impl Layout {
    /// Returns the layout of a texture's own texels.
    pub fn rgba(channel: ChannelType) -> Self {
        Self::Dxgi(match channel {
            ChannelType::Unorm8 => Format::R8G8B8A8_UNORM,
            ChannelType::Unorm16 => Format::R16G16B16A16_UNORM,
            ChannelType::Float16 => Format::R16G16B16A16_FLOAT,
        })
    }

    pub fn channel_type(self) -> ChannelType {
        if let Self::Dxgi(format) = self { channel_type(format) } else { ChannelType::Unorm8 }
    }

    /// Returns the length of a face or slice in a file.
    pub fn stored_bytes(self, [width, height]: [u32; 2]) -> u64 {
        let texels = match self {
            Self::Dxgi(format) => PixelInfo::from(format),
            Self::Etc2Rgb => PixelInfo::block(8, (4, 4)),
            Self::Etc2Rgba => PixelInfo::block(16, (4, 4)),
        };
        texels.surface_bytes(Size::new(width, height)).unwrap_or(u64::MAX)
    }

    /// Reads a face or slice, and decodes it to RGBA of its [channel type](Layout::channel_type).
    pub fn decode(self, input: &mut dyn Read, size: [u32; 2], texels: &mut [u8]) -> Result<(), Box<dyn Error>> {
        let [columns, rows] = size.map(|side| side as usize);
        let decode_etc2 = match self {
            Self::Etc2Rgb => texture2ddecoder::decode_etc2_rgb,
            Self::Etc2Rgba => texture2ddecoder::decode_etc2_rgba8,
            Self::Dxgi(format) => {
                let channel = self.channel_type();
                let row_bytes = columns * channel.texel_size();
                let strip_rows = if channel == ChannelType::Float16 { FLOAT_ROWS } else { rows };
                return texels.chunks_mut(strip_rows * row_bytes).try_for_each(|strip| {
                    let size = [size[0], (strip.len() / row_bytes) as u32];
                    fill(strip, size, channel, |image| dds::decode(input, image, format, &DecodeOptions::default()))
                });
            }
        };
        let mut blocks = vec![0; self.stored_bytes([size[0], 1]) as usize];
        let mut bgra = vec![0; 4 * columns];
        for strip in texels.as_chunks_mut().0.chunks_mut(4 * columns) {
            input.read_exact(&mut blocks)?;
            decode_etc2(&blocks, columns, 4, &mut bgra)?;
            for (texel, [blue, green, red, alpha]) in strip.iter_mut().zip(bgra.iter().map(|it| it.to_le_bytes())) {
                *texel = [red, green, blue, alpha];
            }
        }
        Ok(())
    }
}
