//! Images: PNG, JPEG, BMP, TGA, TIFF and DDS in, PNG out, and the sRGB curve.
//!
//! Stored values are taken as they are: gamma, chromaticity and profile chunks are ignored.

use crate::material::AlphaSource;
use image::{ImageFormat, ImageReader};
use std::io::Cursor;

pub use image::RgbaImage;

/// The greatest width or height.
pub const MAX_SIDE: u32 = 16_384;

/// The formats that [`decode`] reads, for messages.
pub const FORMATS: &str = "PNG, JPEG, BMP, TGA, TIFF or DDS";

/// The format by the content or, since TGA has no signature and a broken file may have none, by the name.
fn format(name: &str, bytes: &[u8]) -> Option<ImageFormat> {
    let format = image::guess_format(bytes).ok().filter(|&format| format != ImageFormat::Ico);
    let format = format.or_else(|| ImageFormat::from_path(name).ok());
    format.filter(|&format| format.reading_enabled() || format == ImageFormat::Dds)
}

/// The usual file extension of the image's format, or `None` if [`decode`] does not read that format.
pub fn extension(name: &str, bytes: &[u8]) -> Option<&'static str> {
    format(name, bytes).map(|format| format.extensions_str()[0])
}

/// Decodes to 8-bit RGBA with straight alpha, top row first. The error is the cause alone.
pub fn decode(name: &str, bytes: &[u8]) -> Result<RgbaImage, String> {
    let format = format(name, bytes).ok_or_else(|| format!("the image is not {FORMATS}"))?;
    let decoded = if format == ImageFormat::Dds { decode_dds(bytes) } else { decode_other(format, bytes) };
    let mut image = decoded.map_err(|cause| format!("the image is damaged or unreadable: {cause}"))?;
    if image.is_empty() {
        return Err("the image has no pixels".into());
    }
    // Many tools save 32-bit TGA and BMP files with an unused fourth byte of zero.
    if matches!(format, ImageFormat::Tga | ImageFormat::Bmp) && image.pixels().all(|texel| texel[3] == 0) {
        set_alpha(&mut image, AlphaSource::None);
    }
    Ok(image)
}

type Decoded = Result<RgbaImage, Box<dyn std::error::Error>>;

fn check_size(width: u32, height: u32) -> Result<(), String> {
    if width.max(height) > MAX_SIDE {
        return Err(format!("it is {width} by {height} pixels, past the limit of {MAX_SIDE} a side"));
    }
    Ok(())
}

fn decode_other(format: ImageFormat, bytes: &[u8]) -> Decoded {
    let (width, height) = ImageReader::with_format(Cursor::new(bytes), format).into_dimensions()?;
    check_size(width, height)?;
    Ok(image::load_from_memory_with_format(bytes, format)?.into_rgba8())
}

fn decode_dds(bytes: &[u8]) -> Decoded {
    let mut decoder = dds::Decoder::new(Cursor::new(bytes))?;
    let size = decoder.main_size();
    check_size(size.width, size.height)?;
    // No DDS format has under one bit a pixel, so a header cannot make us allocate for pixels that are not there.
    if size.pixels() > 8 * bytes.len() as u64 {
        return Err("it is cut off".into());
    }
    let mut image = RgbaImage::new(size.width, size.height);
    decoder.read_surface(dds::ImageViewMut::new(&mut image, size, dds::ColorFormat::RGBA_U8).ok_or("it is empty")?)?;
    Ok(image)
}

/// Encodes 8-bit sRGB pixels, top row first: RGBA if there are four bytes for each, else RGB.
pub fn encode_png(width: u32, height: u32, pixels: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    let has_alpha = pixels.len() == 4 * width as usize * height as usize;
    encoder.set_color(if has_alpha { png::ColorType::Rgba } else { png::ColorType::Rgb });
    encoder.set_compression(png::Compression::Fast);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(pixels));
    written.expect("callers pass whole, non-empty pictures, and writing to memory cannot fail");
    bytes
}

/// Scales an image down to fit a square of `side` pixels.
pub fn shrink(image: &RgbaImage, side: u32) -> RgbaImage {
    image::imageops::thumbnail(image, image.width().min(side), image.height().min(side))
}

/// The alpha that `source` gives a texel.
pub fn alpha(texel: [u8; 4], source: AlphaSource) -> u8 {
    let bright = || (luminance([texel[0], texel[1], texel[2]].map(f64::from)) + 0.5) as u8;
    match source {
        AlphaSource::Stored => texel[3],
        AlphaSource::Inverse => u8::MAX - texel[3],
        AlphaSource::None => u8::MAX,
        AlphaSource::Luminance => bright(),
        AlphaSource::InverseLuminance => u8::MAX - bright(),
    }
}

/// Replaces every texel's alpha by the one that `source` gives it.
pub fn set_alpha(image: &mut RgbaImage, source: AlphaSource) {
    image.pixels_mut().for_each(|texel| texel[3] = alpha(texel.0, source));
}

/// Brightness by the weights of the Collada specification's opacity formulas, which are those of ITU-R BT.709.
pub fn luminance([red, green, blue]: [f64; 3]) -> f64 {
    0.212671 * red + 0.715160 * green + 0.072169 * blue
}

/// Linear light from an sRGB value, both with white at 1.
pub fn linear_from_srgb(value: f64) -> f64 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// An sRGB value from linear light, both with white at 1.
pub fn srgb_from_linear(light: f64) -> f64 {
    if light <= 0.0031308 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
}
