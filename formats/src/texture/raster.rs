//! The formats that the `image` crate decodes. Texels are decoded straight into the texture, and widened to RGBA there.

use super::{ChannelType, Decoded, Input, TexelBuffer, Texture, check_size};
use image::{ImageDecoder, ImageFormat, ImageReader, Limits};

pub fn decode(format: ImageFormat, input: &mut dyn Input) -> Decoded {
    let mut decoder = ImageReader::with_format(input, format).into_decoder()?;
    let (width, height) = decoder.dimensions();
    check_size(width, height)?;
    let mut limits = Limits::default();
    limits.reserve(decoder.total_bytes())?;
    decoder.set_limits(limits)?;

    let stored_bytes = decoder.total_bytes() as usize;
    let channels = usize::from(decoder.color_type().channel_count());
    let sample_bytes = usize::from(decoder.color_type().bytes_per_pixel()) / channels;
    let channel = match sample_bytes {
        1 => ChannelType::Unorm8,
        4 if matches!(format, ImageFormat::Hdr | ImageFormat::OpenExr) => ChannelType::Float16,
        _ => ChannelType::Unorm16,
    };
    let mut texels = TexelBuffer::zeroed(width as usize * height as usize * channel.texel_size());
    if sample_bytes == size_of::<f32>() {
        let mut floats = TexelBuffer::zeroed(stored_bytes);
        decoder.read_image(&mut floats)?;
        channel.write_floats(&floats, channels, &mut texels);
    } else {
        decoder.read_image(&mut texels[..stored_bytes])?;
        match channel {
            ChannelType::Unorm8 => widen::<1>(texels.as_chunks_mut().0, channels),
            _ => widen::<2>(texels.as_chunks_mut().0, channels),
        }
    }
    // Many tools save 32-bit TGA and BMP files with an unused fourth byte of zero.
    let bytes = texels.as_chunks_mut::<4>().0;
    if matches!(format, ImageFormat::Tga | ImageFormat::Bmp) && bytes.iter().all(|texel| texel[3] == 0) {
        bytes.iter_mut().for_each(|texel| texel[3] = u8::MAX);
    }
    Ok(Texture::flat([width, height], channel, texels))
}

/// Spreads the texels of `channels` samples at the start of `samples` over all of it, as RGBA. It works from the end,
/// so that no texel is overwritten before it is read.
fn widen<const BYTES: usize>(samples: &mut [[u8; BYTES]], channels: usize) {
    if channels == 4 {
        return;
    }
    let opaque = [u8::MAX; BYTES];
    for index in (0..samples.len() / 4).rev() {
        let texel = match samples[index * channels..][..channels] {
            [grey] => [grey, grey, grey, opaque],
            [grey, alpha] => [grey, grey, grey, alpha],
            [red, green, blue, ..] => [red, green, blue, opaque],
            [] => return,
        };
        samples[4 * index..][..4].copy_from_slice(&texel);
    }
}
