//! DDS and KTX 1 files, which can hold cube maps, 3D textures, mip levels and compressed blocks.

use super::{
    BlockFormat, DecodeError, Decoded, Input, Texture,
    surface::{self, Layout},
};
use crate::{SourceLocation, binary::Reader};
use dds::{
    Format,
    header::{Dx9Header, Dx9PixelFormat, Header, ParseOptions, PixelFormatFlags, RgbBitCount},
};
use std::{borrow::Cow, error::Error};

pub const KTX_SIGNATURE: &[u8] = b"\xABKTX 11\xBB\r\n\x1A\n";

/// No format has under one bit a texel, so a header cannot make us allocate for texels that are not there.
fn check_length(texture: &Texture, file_length: u64) -> Result<(), &'static str> {
    let texels: u64 = texture.size.map(u64::from).iter().product();
    if texels > 8 * file_length { Err(super::CUT_OFF) } else { Ok(()) }
}

/// Returns the format of a luminance image. Tools disagree on its bit masks, so only the flags and the bit depth count.
fn grey_format(header: &Header) -> Option<Format> {
    let Header::Dx9(Dx9Header { pixel_format: Dx9PixelFormat::Mask(mask), .. }) = header else { return None };
    match (mask.rgb_bit_count, mask.flags.contains(PixelFormatFlags::ALPHAPIXELS)) {
        _ if !mask.flags.contains(PixelFormatFlags::LUMINANCE) => None,
        (RgbBitCount::Count8, false) => Some(Format::R8_UNORM),
        (RgbBitCount::Count16, true) => Some(Format::R8G8_UNORM),
        _ => None,
    }
}

pub fn dds(mut input: &mut dyn Input, file_length: u64) -> Decoded {
    let header = Header::read(&mut input, &ParseOptions::default())?;
    let grey = grey_format(&header);
    let format = grey.map_or_else(|| Format::from_header(&header), Ok).map_err(dds::DecodingError::from)?;
    // The layout refuses what a header cannot mean, such as a cube with a depth.
    dds::DataLayout::from_header_with(&header, format.into())?;
    let is_cube = header.is_cube_map();
    let depth = if header.is_volume() { header.depth().unwrap_or(1) } else { 1 };
    let size = [header.width(), header.height(), if is_cube { 6 } else { depth }];
    let mut texture = Texture::without_levels(size, is_cube, surface::channel_type(format))?;
    // One channel is grey in a DDS file, and a device would show it as red.
    texture.compression = BlockFormat::of(Layout::Dxgi(format)).filter(|&format| format != BlockFormat::Bc4);
    check_length(&texture, file_length)?;
    let stored_levels = header.mipmap_count().get();
    texture.allocate_levels(stored_levels);

    // A cube stores each face with all its levels, and a volume each level with all its slices.
    let (channel, is_compressed) = (texture.channel, texture.compression.is_some());
    for face in 0..if is_cube { 6 } else { 1 } {
        for level in 0..texture.levels.len() {
            let [width, height, layers] = texture.level_size(level);
            for layer in texture.layers_mut(level).skip(face).take(if is_cube { 1 } else { layers as usize }) {
                match is_compressed {
                    true => input.read_exact(layer)?,
                    false => surface::fill(layer, [width, height], channel, |image| {
                        dds::decode(&mut input, image, format, &dds::DecodeOptions::default())
                    })?,
                }
            }
        }
        let surplus_levels = u64::from(stored_levels) - texture.levels.len() as u64;
        input.seek_relative((surplus_levels * Layout::Dxgi(format).stored_bytes([1, 1])) as i64)?;
    }
    if grey == Some(Format::R8G8_UNORM) {
        texture.swizzle(*b"rrrg");
    }
    Ok(texture)
}

pub fn ktx(bytes: &[u8]) -> Decoded {
    let file = SourceLocation::default();
    let mut reader = Reader::after(&file, bytes, KTX_SIGNATURE.len());
    let [endianness, data_type, _, format, internal_format, _, width, height, depth, _, faces, levels, key_value_bytes]: [u32; 13] =
        reader.value()?;
    if endianness != 0x0403_0201 {
        return Err(DecodeError::Unsupported("it is big-endian".into()).into());
    }
    reader.take(key_value_bytes, 1)?;
    let layout = gl_layout(data_type, format, internal_format)?;
    let is_cube = faces == 6;
    let size = [width, height.max(1), if is_cube { 6 } else { depth.max(1) }];
    let mut texture = Texture::without_levels(size, is_cube, layout.channel_type())?;
    texture.compression = BlockFormat::of(layout);
    check_length(&texture, bytes.len() as u64)?;
    texture.allocate_levels(levels);
    for level in 0..texture.levels.len() {
        let [width, height, layers] = texture.level_size(level);
        let length = reader.value::<u32>()?;
        // The length is that of one face of a cube, but of all slices of a volume.
        let length = if is_cube { length } else { length / layers };
        for layer in texture.layers_mut(level) {
            let stored = without_row_padding(reader.take(length, 1)?, layout, width);
            read_layer(&mut &stored[..], layout, [width, height], layer)?;
        }
    }
    Ok(texture)
}

/// Reads a face or slice: as it is if it holds [`BlockFormat`] blocks, and else decoded.
pub fn read_layer(
    input: &mut dyn std::io::Read,
    layout: Layout,
    size: [u32; 2],
    layer: &mut [u8],
) -> Result<(), Box<dyn Error>> {
    match BlockFormat::of(layout) {
        Some(_) => Ok(input.read_exact(layer)?),
        None => layout.decode(input, size, layer),
    }
}

/// Translates a KTX header's `glType`, `glFormat` and `glInternalFormat`.
fn gl_layout(data_type: u32, format: u32, internal_format: u32) -> Result<Layout, DecodeError> {
    Ok(match (data_type, format, internal_format) {
        (0, _, 0x8D64 | 0x9274 | 0x9275) => Layout::Etc2Rgb,
        (0, _, 0x9278 | 0x9279) => Layout::Etc2Rgba,
        (0, _, 0x83F0 | 0x83F1) => Layout::Dxgi(Format::BC1_UNORM),
        (0, _, 0x83F2) => Layout::Dxgi(Format::BC2_UNORM),
        (0, _, 0x83F3) => Layout::Dxgi(Format::BC3_UNORM),
        (0, _, 0x8E8C | 0x8E8D) => Layout::Dxgi(Format::BC7_UNORM),
        (0x1401, 0x1907, _) => Layout::Dxgi(Format::R8G8B8_UNORM),
        (0x1401, 0x1908, _) => Layout::Dxgi(Format::R8G8B8A8_UNORM),
        (0x1401, 0x80E1, _) => Layout::Dxgi(Format::B8G8R8A8_UNORM),
        _ => {
            let cause = format!("its format, {internal_format:#06X}, is not 8-bit RGB(A), BC1 to BC3, BC7 or ETC2");
            return Err(DecodeError::Unsupported(cause));
        }
    })
}

/// KTX 1 pads rows to four bytes, which only those of RGB texels can fall short of.
fn without_row_padding(stored: &[u8], layout: Layout, width: u32) -> Cow<'_, [u8]> {
    let row = 3 * width as usize;
    if layout != Layout::Dxgi(Format::R8G8B8_UNORM) || row.is_multiple_of(4) {
        return stored.into();
    }
    stored.chunks(row.next_multiple_of(4)).flat_map(|padded| padded.iter().take(row)).copied().collect()
}
