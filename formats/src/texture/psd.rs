//! PSD: the flattened picture that Photoshop stores after the layers.

use super::{ChannelType, DecodeError, TexelBuffer, Texture, check_size};
use crate::{SourceLocation, binary::Reader};
use std::error::Error;

pub const SIGNATURE: &[u8] = b"8BPS";

const GREY: u16 = 1;
const RGB: u16 = 3;

pub fn decode(bytes: &[u8]) -> Result<Texture, Box<dyn Error>> {
    let file = SourceLocation::default();
    let mut reader = Reader::after(&file, bytes, SIGNATURE.len());
    let [version, _, _, _, channels] = reader.value::<[u16; 5]>()?.map(u16::from_be);
    let [height, width] = reader.value::<[u32; 2]>()?.map(u32::from_be);
    let [bits, mode] = reader.value::<[u16; 2]>()?.map(u16::from_be);
    if version != 1 || !matches!((bits, mode), (8 | 16, GREY | RGB)) {
        return Err(DecodeError::Unsupported("it is not a grey or RGB PSD file of 8 or 16 bits".into()).into());
    }
    check_size(width, height)?;
    let color_channels = if mode == RGB { 3 } else { 1 };
    if channels < color_channels {
        return Err("it has too few channels".into());
    }
    // Skips the colour mode data, the image resources and the layers.
    for _ in 0..3 {
        let length = u32::from_be(reader.value()?);
        reader.take(length, 1)?;
    }

    // The channels are planar. The one after the colours is alpha, and any further ones are masks.
    let planes = u32::from(channels.min(color_channels + 1));
    let sample_bytes = usize::from(bits / 8);
    let row_bytes = width as usize * sample_bytes;
    let mut data = Vec::new();
    match u16::from_be(reader.value()?) {
        0 => data.extend(reader.take(planes * height, row_bytes)?),
        1 => {
            for length in
                reader.array::<u16>(u32::from(channels) * height)?.into_iter().take((planes * height) as usize)
            {
                let start = data.len();
                if unpack_bits(reader.take(u16::from_be(length).into(), 1)?, &mut data).is_none()
                    || data.len() - start != row_bytes
                {
                    return Err("a packed row has the wrong length".into());
                }
            }
        }
        _ => return Err(DecodeError::Unsupported("its picture is zipped".into()).into()),
    }
    // An 8-bit sample fills both bytes, which scales it to 16 bits.
    let stored = |plane: u16, texel: usize| {
        let bytes = data
            .get((usize::from(plane) * height as usize * width as usize + texel) * sample_bytes..)?
            .get(..sample_bytes)?;
        Some(u16::from_be_bytes([bytes[0], bytes[sample_bytes - 1]]))
    };
    let texel = |index: usize| {
        let alpha = stored(color_channels, index).unwrap_or(u16::MAX);
        let [red, green, blue] =
            [0, 1, 2].map(|at| stored(at % color_channels, index).map_or(0, |value| remove_white_matte(value, alpha)));
        [red, green, blue, alpha]
    };
    let mut texels = TexelBuffer::zeroed(width as usize * height as usize * ChannelType::Unorm16.texel_size());
    for (index, bytes) in texels.as_chunks_mut::<8>().0.iter_mut().enumerate() {
        *bytes = bytemuck::cast(texel(index));
    }
    let mut texture = Texture::flat([width, height], ChannelType::Unorm16, texels);
    if bits == 8 {
        texture.convert(ChannelType::Unorm8);
    }
    Ok(texture)
}

/// Appends the decoded PackBits runs. Returns `None` if the last run is cut off.
fn unpack_bits(mut packed: &[u8], out: &mut Vec<u8>) -> Option<()> {
    while let Some(&head) = packed.split_off_first() {
        match usize::from(head) {
            head @ ..128 => out.extend(packed.split_off(..=head)?),
            128 => {}
            head => out.extend(std::iter::repeat_n(packed.split_off_first()?, 257 - head)),
        }
    }
    Some(())
}

/// Photoshop stores translucent colours composited over white. This undoes that.
fn remove_white_matte(value: u16, alpha: u16) -> u16 {
    let darkness = (65535 * u32::from(u16::MAX - value)).checked_div(alpha.into());
    darkness.map_or(value, |darkness| u16::MAX - darkness.min(65535) as u16)
}
