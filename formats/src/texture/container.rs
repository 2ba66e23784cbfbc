//! DDS and KTX files, which can hold cube maps, 3D textures and mip levels.

use super::{ChannelType, DecodeError, Texture, check_size};
use crate::{SourceLocation, binary::Reader};
use dds::{
    ColorFormat, Format, ImageViewMut, Precision, Size,
    header::{Dx9Header, Dx9PixelFormat, Header, ParseOptions, PixelFormatFlags, RgbBitCount},
};
use std::{error::Error, io::Cursor};

pub const KTX_SIGNATURE: &[u8] = b"\xABKTX 11\xBB\r\n\x1A\n";

type Decoded = Result<Texture, Box<dyn Error>>;

/// Decodes the compressed blocks of an image of a width and height into BGRA texels.
type BlockDecoder = fn(&[u8], usize, usize, &mut [u32]) -> Result<(), &'static str>;

/// Returns a texture with empty levels, if the header's sizes are plausible for the length of the file.
fn empty_texture(size: [u32; 3], is_cube: bool, levels: u32, file_length: usize) -> Decoded {
    check_size(size[0], size[1])?;
    if size.contains(&0) || is_cube && size[0] != size[1] {
        return Err("its header gives an impossible size".into());
    }
    // No format has under one bit a texel, so a header cannot make us allocate for texels that are not there.
    if size.map(u64::from).iter().product::<u64>() > 8 * file_length as u64 {
        return Err("it is cut off".into());
    }
    let levels = levels.clamp(1, size[0].max(size[1]).ilog2() + 1);
    Ok(Texture { size, is_cube, channel: ChannelType::Unorm8, levels: vec![Vec::new(); levels as usize] })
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

pub fn dds(bytes: &[u8]) -> Decoded {
    let mut reader = Cursor::new(bytes);
    let header = Header::read(&mut reader, &ParseOptions::default())?;
    let grey = grey_format(&header);
    let mut decoder = match grey {
        Some(format) => dds::Decoder::from_header_with(reader, header, format)?,
        None => dds::Decoder::from_header(reader, header)?,
    };
    let header = decoder.header();
    let size = decoder.main_size();
    let is_cube = header.is_cube_map();
    let stored_levels = header.mipmap_count().get();
    let depth = if header.is_volume() { header.depth().unwrap_or(1) } else { 1 };
    let mut texture =
        empty_texture([size.width, size.height, if is_cube { 6 } else { depth }], is_cube, stored_levels, bytes.len())?;
    let (channel, color) = match decoder.native_color().precision {
        Precision::U8 => (ChannelType::Unorm8, ColorFormat::RGBA_U8),
        Precision::U16 => (ChannelType::Unorm16, ColorFormat::RGBA_U16),
        Precision::F32 => (ChannelType::Float16, ColorFormat::RGBA_F32),
    };
    texture.channel = channel;
    // A cube stores each face with all its levels, and a volume each level with all its slices.
    for _ in 0..if is_cube { 6 } else { 1 } {
        for level in 0..texture.levels.len() {
            let [width, height, slices] = texture.level_size(level);
            for _ in 0..if is_cube { 1 } else { slices } {
                let mut texels = vec![0; (width * height) as usize * usize::from(color.bytes_per_pixel())];
                decoder.read_surface(
                    ImageViewMut::new(&mut texels, Size::new(width, height), color).ok_or("it is empty")?,
                )?;
                if texture.channel == ChannelType::Float16 {
                    texels = super::half_float_bytes(&bytemuck::pod_collect_to_vec(&texels));
                }
                if grey == Some(Format::R8G8_UNORM) {
                    texels.as_chunks_mut().0.iter_mut().for_each(|it: &mut [u8; 4]| *it = [it[0], it[0], it[0], it[1]]);
                }
                texture.levels[level].extend(texels);
            }
        }
        if is_cube {
            decoder.skip_mipmaps()?;
        }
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
    let gl_format = GlFormat { data_type, format, internal_format };
    let is_cube = faces == 6;
    let mut texture =
        empty_texture([width, height.max(1), if is_cube { 6 } else { depth.max(1) }], is_cube, levels, bytes.len())?;
    for level in 0..texture.levels.len() {
        let [width, height, layers] = texture.level_size(level);
        let length = reader.value::<u32>()?;
        // The length is that of one face of a cube, but of all slices of a volume.
        let length = if is_cube { length } else { length / layers };
        for _ in 0..layers {
            texture.levels[level].extend(ktx_layer(reader.take(length, 1)?, [width, height], gl_format)?);
        }
    }
    Ok(texture)
}

/// A KTX header's `glType`, `glFormat` and `glInternalFormat`.
#[derive(Clone, Copy)]
struct GlFormat {
    data_type: u32,
    format: u32,
    internal_format: u32,
}

/// Decodes one face or slice to RGBA8.
fn ktx_layer(data: &[u8], [width, height]: [u32; 2], gl_format: GlFormat) -> Result<Vec<u8>, Box<dyn Error>> {
    let columns = width as usize;
    let rows = height as usize;
    let decode_etc2 = |decode: BlockDecoder| {
        let mut texels = vec![0; columns * rows];
        decode(data, columns, rows, &mut texels)?;
        Ok(texels
            .into_iter()
            .map(u32::to_le_bytes)
            .flat_map(|[blue, green, red, alpha]| [red, green, blue, alpha])
            .collect())
    };
    let GlFormat { data_type, format, internal_format } = gl_format;
    let (format, row_bytes) = match (data_type, format, internal_format) {
        (0, _, 0x8D64 | 0x9274 | 0x9275) => return decode_etc2(texture2ddecoder::decode_etc2_rgb),
        (0, _, 0x9278 | 0x9279) => return decode_etc2(texture2ddecoder::decode_etc2_rgba8),
        (0, _, 0x83F0 | 0x83F1) => (Format::BC1_UNORM, None),
        (0, _, 0x83F2) => (Format::BC2_UNORM, None),
        (0, _, 0x83F3) => (Format::BC3_UNORM, None),
        (0, _, 0x8E8C | 0x8E8D) => (Format::BC7_UNORM, None),
        (0x1401, 0x1907, _) => (Format::R8G8B8_UNORM, Some(3 * columns)),
        (0x1401, 0x1908, _) => (Format::R8G8B8A8_UNORM, None),
        (0x1401, 0x80E1, _) => (Format::B8G8R8A8_UNORM, None),
        _ => {
            let cause = format!("its format, {internal_format:#06X}, is not 8-bit RGB(A), BC1 to BC3, BC7 or ETC2");
            return Err(DecodeError::Unsupported(cause).into());
        }
    };
    // KTX pads rows to four bytes.
    let unpadded =
        row_bytes.map(|row| data.chunks(row.next_multiple_of(4)).flat_map(move |it| it.iter().take(row)).copied());
    let data = unpadded.map_or_else(|| data.to_vec(), Iterator::collect);
    let mut texels = vec![0; 4 * columns * rows];
    let image = ImageViewMut::new(&mut texels, Size::new(width, height), ColorFormat::RGBA_U8).ok_or("it is empty")?;
    dds::decode(&mut &data[..], image, format, &dds::DecodeOptions::default())?;
    Ok(texels)
}
