//! Decodes every image format that Horde3D reads, and TIFF. Encodes PNG. Converts between sRGB and linear light.
//!
//! Stored values are taken as they are: gamma, chromaticity and profile chunks are ignored.

mod container;
mod heights;
mod psd;

use crate::material::AlphaSource;
use half::f16;
use image::{ImageError, ImageFormat, ImageReader};
use std::{
    error::Error,
    fmt,
    io::{Cursor, Read},
};

pub use heights::HeightMap;
pub use image::RgbaImage;

/// The greatest width or height.
pub const MAX_SIDE: u32 = 16_384;

/// The formats that [`Texture::read`] reads, for messages.
pub const FORMATS: &str = "PNG, JPEG, BMP, TGA, TIFF, GIF, PSD, HDR, DDS or KTX";

/// Decoded texels, with straight alpha and the top row first.
#[derive(Clone, Debug, PartialEq)]
pub struct Texture {
    /// The width, the height, and the number of faces or slices.
    pub size: [u32; 3],
    /// Whether it is a cube map, whose faces are +X, -X, +Y, -Y, +Z and -Z.
    pub is_cube: bool,
    /// How each of a texel's four channels is stored.
    pub channel: ChannelType,
    /// The mip levels that the file holds, from the full size down, each with all its faces or slices.
    pub levels: Vec<Vec<u8>>,
}

/// The type of a texel's channels. Those of two bytes are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelType {
    /// 0 to 255 stand for 0 to 1.
    Unorm8,
    /// 0 to 65,535 stand for 0 to 1.
    Unorm16,
    /// A half float.
    Float16,
}

impl ChannelType {
    /// The size of a texel, in bytes.
    pub fn texel_size(self) -> usize {
        if self == Self::Unorm8 { 4 } else { 8 }
    }

    /// Returns the values of the texel at the start of `bytes`.
    #[inline]
    pub fn read(self, bytes: &[u8]) -> [f32; 4] {
        let pair = |index: usize| [bytes[2 * index], bytes[2 * index + 1]];
        std::array::from_fn(|index| match self {
            Self::Unorm8 => f32::from(bytes[index]) / 255.0,
            Self::Unorm16 => f32::from(u16::from_le_bytes(pair(index))) / 65535.0,
            Self::Float16 => f16::from_le_bytes(pair(index)).to_f32(),
        })
    }

    /// Quantises `values` into the texel at the start of `bytes`.
    #[inline]
    pub fn write(self, values: [f32; 4], bytes: &mut [u8]) {
        for (index, value) in values.into_iter().enumerate() {
            match self {
                Self::Unorm8 => bytes[index] = (value * 255.0 + 0.5) as u8,
                Self::Unorm16 => {
                    bytes[2 * index..][..2].copy_from_slice(&((value * 65535.0 + 0.5) as u16).to_le_bytes())
                }
                Self::Float16 => bytes[2 * index..][..2].copy_from_slice(&f16::from_f32(value).to_le_bytes()),
            }
        }
    }
}

/// Why an image was not decoded.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum DecodeError {
    /// The file may be valid, but Vizir does not read its kind.
    Unsupported(String),
    /// The file is malformed, or past a limit.
    Damaged(String),
}

impl fmt::Display for DecodeError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Unsupported(cause) => {
                write!(f, "the image is of a kind that Vizir does not read ({cause}); save it as PNG")
            }
            Self::Damaged(cause) => write!(f, "the image is damaged or unreadable: {cause}"),
        }
    }
}

impl Error for DecodeError {}

impl DecodeError {
    /// Classifies a decoder's error.
    fn classify(error: Box<dyn Error>) -> Self {
        let is_unsupported = matches!(error.downcast_ref(), Some(ImageError::Unsupported(_)))
            || matches!(error.downcast_ref(), Some(dds::DecodingError::Format(_)));
        let classified =
            || if is_unsupported { Self::Unsupported(error.to_string()) } else { Self::Damaged(error.to_string()) };
        error.downcast_ref().cloned().unwrap_or_else(classified)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    /// One that the `image` crate decodes.
    Image(ImageFormat),
    Dds,
    Ktx,
    Psd,
}

/// Detects the format from the content or, since TGA has no signature and a broken file may have none, from the name.
fn detect_format(name: &str, bytes: &[u8]) -> Option<Format> {
    let guessed = image::guess_format(bytes).ok().filter(|&format| format != ImageFormat::Ico);
    match guessed.or_else(|| ImageFormat::from_path(name).ok()) {
        _ if bytes.starts_with(container::KTX_SIGNATURE) => Some(Format::Ktx),
        _ if bytes.starts_with(psd::SIGNATURE) => Some(Format::Psd),
        Some(ImageFormat::Dds) => Some(Format::Dds),
        format => format.filter(ImageFormat::reading_enabled).map(Format::Image),
    }
}

/// The usual file extension of the image's format, or `None` if Vizir does not read that format.
pub fn extension(name: &str, bytes: &[u8]) -> Option<&'static str> {
    detect_format(name, bytes).map(|format| match format {
        Format::Image(format) => format.extensions_str()[0],
        Format::Dds => "dds",
        Format::Ktx => "ktx",
        Format::Psd => "psd",
    })
}

impl Texture {
    /// Decodes a file, and tells a damaged one from one of a kind that Vizir does not read.
    pub fn read(name: &str, bytes: &[u8]) -> Result<Self, DecodeError> {
        let decoded =
            match detect_format(name, bytes).ok_or_else(|| DecodeError::Unsupported(format!("it is not {FORMATS}")))? {
                Format::Image(format) => decode_image(format, bytes),
                Format::Dds => container::dds(bytes),
                Format::Ktx => container::ktx(bytes),
                Format::Psd => psd::decode(bytes),
            };
        let texture = decoded.map_err(DecodeError::classify)?;
        if texture.size.contains(&0) { Err(DecodeError::Damaged("it has no pixels".into())) } else { Ok(texture) }
    }

    /// Returns the width, height and number of faces or slices of a mip level.
    pub fn level_size(&self, level: usize) -> [u32; 3] {
        let [width, height, slices] = self.size.map(|size| (size >> level).max(1));
        [width, height, if self.is_cube { 6 } else { slices }]
    }

    /// Returns a 2D texture of 16-bit RGBA values.
    fn from_unorm16([width, height]: [u32; 2], values: Vec<u16>) -> Self {
        let levels = vec![values.into_iter().flat_map(u16::to_le_bytes).collect()];
        Self { size: [width, height, 1], is_cube: false, channel: ChannelType::Unorm16, levels }
    }

    /// Converts the texels to another channel type.
    pub fn convert(&mut self, to: ChannelType) {
        let from = std::mem::replace(&mut self.channel, to);
        for level in self.levels.iter_mut().filter(|_| from != to) {
            let mut converted = vec![0; level.len() / from.texel_size() * to.texel_size()];
            for (old, new) in level.chunks_exact(from.texel_size()).zip(converted.chunks_exact_mut(to.texel_size())) {
                to.write(from.read(old), new);
            }
            *level = converted;
        }
    }

    /// Returns the first face or slice of the top mip level, as RGBA8.
    pub fn into_image(mut self) -> RgbaImage {
        self.levels.truncate(1);
        self.convert(ChannelType::Unorm8);
        let mut texels = self.levels.swap_remove(0);
        texels.truncate(4 * self.size[0] as usize * self.size[1] as usize);
        RgbaImage::from_raw(self.size[0], self.size[1], texels).unwrap_or_default()
    }
}

impl From<RgbaImage> for Texture {
    fn from(image: RgbaImage) -> Self {
        Self {
            size: [image.width(), image.height(), 1],
            is_cube: false,
            channel: ChannelType::Unorm8,
            levels: vec![image.into_raw()],
        }
    }
}

/// Returns the bytes of `values` as half floats.
pub fn half_float_bytes(values: &[f32]) -> Vec<u8> {
    values.iter().flat_map(|&value| f16::from_f32(value).min(f16::MAX).to_le_bytes()).collect()
}

fn check_size(width: u32, height: u32) -> Result<(), String> {
    if width.max(height) > MAX_SIDE {
        return Err(format!("it is {width} by {height} pixels, past the limit of {MAX_SIDE} a side"));
    }
    Ok(())
}

fn decode_image(format: ImageFormat, bytes: &[u8]) -> Result<Texture, Box<dyn Error>> {
    let (width, height) = ImageReader::with_format(Cursor::new(bytes), format).into_dimensions()?;
    check_size(width, height)?;
    let image = image::load_from_memory_with_format(bytes, format)?;
    if format == ImageFormat::Hdr {
        let levels = vec![half_float_bytes(&image.into_rgba32f())];
        return Ok(Texture { size: [width, height, 1], is_cube: false, channel: ChannelType::Float16, levels });
    }
    if image.color().bytes_per_pixel() > image.color().channel_count() {
        return Ok(Texture::from_unorm16([width, height], image.into_rgba16().into_raw()));
    }
    let mut image = image.into_rgba8();
    // Many tools save 32-bit TGA and BMP files with an unused fourth byte of zero.
    if matches!(format, ImageFormat::Tga | ImageFormat::Bmp) && image.pixels().all(|texel| texel[3] == 0) {
        image.pixels_mut().for_each(|texel| texel[3] = u8::MAX);
    }
    Ok(image.into())
}

/// Encodes 8-bit sRGB pixels, top row first: RGBA if there are four bytes for each, else RGB.
pub fn encode_png(width: u32, height: u32, pixels: &[u8]) -> Vec<u8> {
    let has_alpha = pixels.len() == 4 * width as usize * height as usize;
    let color = if has_alpha { png::ColorType::Rgba } else { png::ColorType::Rgb };
    write_png([width, height], color, png::BitDepth::Eight, pixels)
}

/// Whether a file starts like an RGB picture from [`encode_png`]: no chunk between IHDR and IDAT, and the fastest zlib
/// level. Other programs add chunks, or compress harder.
pub fn is_own_png(mut file: impl Read) -> bool {
    let own = encode_png(1, 1, &[0; 3]);
    let mut start = [0; 43];
    // Between these parts lie the picture's size, the header's checksum and the data's length.
    file.read_exact(&mut start).is_ok() && [0..16, 24..29, 37..43].into_iter().all(|it| start[it.clone()] == own[it])
}

fn write_png([width, height]: [u32; 2], color: png::ColorType, depth: png::BitDepth, pixels: &[u8]) -> Vec<u8> {
    let mut bytes = Vec::new();
    let mut encoder = png::Encoder::new(&mut bytes, width, height);
    encoder.set_color(color);
    encoder.set_depth(depth);
    encoder.set_compression(png::Compression::Fast);
    let written = encoder.write_header().and_then(|mut writer| writer.write_image_data(pixels));
    written.expect("callers pass whole, non-empty pictures, and writing to memory cannot fail");
    bytes
}

/// Returns the alpha that `source` gives an 8-bit texel.
#[inline]
pub fn alpha(texel: [u8; 4], source: AlphaSource) -> u8 {
    if source == AlphaSource::Stored {
        return texel[3];
    }
    (exact_alpha(ChannelType::Unorm8.read(&texel), source) * 255.0 + 0.5) as u8
}

/// Like [`alpha`], for values from 0 to 1.
pub fn exact_alpha([red, green, blue, alpha]: [f32; 4], source: AlphaSource) -> f32 {
    let texel_luminance = || luminance([red, green, blue].map(f64::from)) as f32;
    match source {
        AlphaSource::Stored => alpha,
        AlphaSource::Inverse => 1.0 - alpha,
        AlphaSource::None => 1.0,
        AlphaSource::Luminance => texel_luminance(),
        AlphaSource::InverseLuminance => 1.0 - texel_luminance(),
    }
}

/// Returns the luminance by the weights of the Collada specification's opacity formulas, which are those of ITU-R
/// BT.709.
pub fn luminance([red, green, blue]: [f64; 3]) -> f64 {
    0.212671 * red + 0.715160 * green + 0.072169 * blue
}

/// Decodes an sRGB value to linear light. White is 1 in both.
pub fn linear_from_srgb(value: f64) -> f64 {
    if value <= 0.04045 { value / 12.92 } else { ((value + 0.055) / 1.055).powf(2.4) }
}

/// Encodes linear light as an sRGB value. White is 1 in both.
pub fn srgb_from_linear(light: f64) -> f64 {
    if light <= 0.0031308 { light * 12.92 } else { 1.055 * light.powf(1.0 / 2.4) - 0.055 }
}
