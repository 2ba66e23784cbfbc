//! Decodes every image format that Horde3D reads, TIFF, WebP, OpenEXR and KTX 2. Encodes PNG and KTX 2. Converts between sRGB and
//! linear light.
//!
//! Stored values are taken as they are: gamma, chromaticity and profile chunks are ignored.

mod block_encoder;
mod blocks;
mod buffer;
mod coding;
mod container;
mod heights;
mod ktx2;
mod mipmaps;
mod prepare;
mod psd;
mod radiance;
mod raster;
mod region;
mod surface;
mod tiff_bands;

use crate::material::AlphaSource;
use half::f16;
use image::{ImageBuffer, ImageError, ImageFormat, Rgba};
use std::{
    error::Error,
    fmt,
    hash::Hash,
    io::{self, BufRead, Cursor, Read, Seek, SeekFrom},
};
use surface::Layout;
use xxhash_rust::xxh3::Xxh3;

pub use blocks::BlockFormat;
pub use buffer::TexelBuffer;
pub use coding::{Coding, linear_from_srgb8};
pub use heights::HeightMap;
pub use image::RgbaImage;
pub use prepare::Preparation;
pub use radiance::{MAX_RADIANCE_TEXELS, RadianceImage};
pub use region::Region;

/// The greatest width or height.
pub const MAX_SIDE: u32 = 16_384;

/// The formats that [`Texture::read`] reads, for messages.
pub const FORMATS: &str = "PNG, JPEG, BMP, TGA, TIFF, WebP, GIF, PSD, HDR, EXR, DDS, KTX or KTX2";

const CUT_OFF: &str = "it is cut off";

type Decoded = Result<Texture, Box<dyn Error>>;

/// An image file, on disk or in memory.
pub trait Input: BufRead + Seek {}

impl<T: BufRead + Seek> Input for T {}

/// Texels or compressed blocks, with the top row first.
#[derive(Clone, Debug, PartialEq)]
pub struct Texture {
    /// The width, the height, and the number of faces or slices.
    pub size: [u32; 3],
    /// Whether it is a cube map, whose faces are +X, -X, +Y, -Y, +Z and -Z.
    pub is_cube: bool,
    /// How each of a texel's four channels is stored, once it is decompressed.
    pub channel: ChannelType,
    /// The format of its blocks, if its levels hold blocks and not texels.
    pub compression: Option<BlockFormat>,
    /// How its colours stand for light.
    pub transfer: Transfer,
    /// Whether its colours have been multiplied by their alpha: in linear light, if they have the sRGB curve.
    pub is_premultiplied: bool,
    /// The mip levels that the file holds, from the full size down, each with all its faces or slices.
    pub levels: Vec<TexelBuffer>,
}

/// The transfer function of a texture's colours.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Transfer {
    /// The file does not say, so the sampler decides. Only KTX 2 says.
    Unknown,
    /// The stored values are the values.
    Linear,
    /// They have the sRGB curve.
    Srgb,
}

/// The type of a texel's channels. Those of two bytes are little-endian.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
                Self::Float16 => {
                    let finite =
                        if value.is_nan() { f16::ZERO } else { f16::from_f32(value).clamp(f16::MIN, f16::MAX) };
                    bytes[2 * index..][..2].copy_from_slice(&finite.to_le_bytes())
                }
            }
        }
    }

    /// Quantises texels of three or four 32-bit floats into `texels`.
    fn write_floats(self, floats: &[u8], channels: usize, texels: &mut [u8]) {
        let stored = floats.as_chunks().0.chunks_exact(channels);
        for (floats, texel) in stored.zip(texels.chunks_exact_mut(self.texel_size())) {
            self.write(std::array::from_fn(|at| floats.get(at).map_or(1.0, |&it| f32::from_ne_bytes(it))), texel);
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
            || matches!(error.downcast_ref(), Some(dds::DecodingError::Format(_)))
            || matches!(error.downcast_ref(), Some(tiff::TiffError::UnsupportedError(_)));
        let io_error = match (error.downcast_ref(), error.downcast_ref()) {
            (Some(dds::DecodingError::Io(error)), _) | (_, Some(tiff::TiffError::IoError(error))) => Some(error),
            _ => error.downcast_ref::<io::Error>(),
        };
        let is_cut_off = io_error.is_some_and(|error| error.kind() == io::ErrorKind::UnexpectedEof);
        let cause = if is_cut_off { CUT_OFF.into() } else { error.to_string() };
        let classified = || if is_unsupported { Self::Unsupported(cause) } else { Self::Damaged(cause) };
        error.downcast_ref().cloned().unwrap_or_else(classified)
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Format {
    /// One that the `image` crate decodes.
    Image(ImageFormat),
    Dds,
    Ktx,
    Ktx2,
    Psd,
}

/// Detects the format from the content or, since TGA has no signature and a broken file may have none, from the name.
fn detect_format(name: &str, bytes: &[u8]) -> Option<Format> {
    let guessed = image::guess_format(bytes).ok().filter(|&format| format != ImageFormat::Ico);
    match guessed.or_else(|| ImageFormat::from_path(name).ok()) {
        _ if bytes.starts_with(container::KTX_SIGNATURE) => Some(Format::Ktx),
        _ if bytes.starts_with(ktx2::SIGNATURE) => Some(Format::Ktx2),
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
        Format::Ktx2 => "ktx2",
        Format::Psd => "psd",
    })
}

fn decode(name: &str, input: &mut dyn Input) -> Decoded {
    /// More bytes than any signature has.
    const SIGNATURE_BYTES: u64 = 32;
    let length = input.seek(SeekFrom::End(0))?;
    let mut read_start = |length: u64| -> io::Result<TexelBuffer> {
        let mut bytes = TexelBuffer::zeroed(length as usize);
        input.rewind()?;
        input.read_exact(&mut bytes)?;
        input.rewind().map(|()| bytes)
    };
    match detect_format(name, &read_start(length.min(SIGNATURE_BYTES))?) {
        Some(Format::Image(ImageFormat::Tiff)) => tiff_bands::decode(read_start(length)?),
        Some(Format::Image(format)) => raster::decode(format, input),
        Some(Format::Dds) => container::dds(input, length),
        Some(Format::Ktx) => container::ktx(&read_start(length)?),
        Some(Format::Ktx2) => ktx2::read(input, length),
        Some(Format::Psd) => psd::decode(&read_start(length)?),
        None => Err(DecodeError::Unsupported(format!("it is not {FORMATS}")).into()),
    }
}

impl Texture {
    /// Decodes a file, and tells a damaged one from one of a kind that Vizir does not read. BC blocks stay compressed.
    pub fn read(name: &str, bytes: &[u8]) -> Result<Self, DecodeError> {
        Self::read_from(name, &mut Cursor::new(bytes))
    }

    /// Like [`Texture::read`], for a file that need not be in memory.
    pub fn read_from(name: &str, input: &mut dyn Input) -> Result<Self, DecodeError> {
        let texture = decode(name, input).map_err(DecodeError::classify)?;
        if texture.size.contains(&0) { Err(DecodeError::Damaged("it has no pixels".into())) } else { Ok(texture) }
    }

    /// Returns a 2D texture of one level, with straight alpha.
    pub fn flat([width, height]: [u32; 2], channel: ChannelType, texels: TexelBuffer) -> Self {
        Self {
            size: [width, height, 1],
            is_cube: false,
            channel,
            compression: None,
            transfer: Transfer::Unknown,
            is_premultiplied: false,
            levels: vec![texels],
        }
    }

    /// Returns a texture of the shape that a header gives, if that is possible.
    fn without_levels(size: [u32; 3], is_cube: bool, channel: ChannelType) -> Decoded {
        check_size(size[0], size[1])?;
        if size.contains(&0) || size[2] > MAX_SIDE || is_cube && size[0] != size[1] {
            return Err("its header gives an impossible size".into());
        }
        Ok(Self { size, is_cube, levels: Vec::new(), ..Self::flat([1; 2], channel, Vec::new().into()) })
    }

    /// Gives it `count` levels of zeros: at least one, and no more than its size allows.
    fn allocate_levels(&mut self, count: u32) {
        let count = (count as usize).clamp(1, self.max_levels());
        self.levels = (0..count).map(|level| TexelBuffer::zeroed(self.level_bytes(level))).collect();
    }

    fn max_levels(&self) -> usize {
        self.size[0].max(self.size[1]).ilog2() as usize + 1
    }

    /// Returns the width, height and number of faces or slices of a mip level.
    #[inline]
    pub fn level_size(&self, level: usize) -> [u32; 3] {
        let [width, height, slices] = self.size.map(|size| (size >> level).max(1));
        [width, height, if self.is_cube { 6 } else { slices }]
    }

    fn layout(&self) -> Layout {
        self.compression.map_or(Layout::rgba(self.channel), BlockFormat::layout)
    }

    /// Returns the length of a row of a mip level's texels or blocks.
    pub fn row_bytes(&self, level: usize) -> usize {
        self.layout().stored_bytes([self.level_size(level)[0], 1]) as usize
    }

    /// Returns the length of a mip level, with all its faces or slices.
    pub fn level_bytes(&self, level: usize) -> usize {
        let [width, height, layers] = self.level_size(level);
        self.layout().stored_bytes([width, height]) as usize * layers as usize
    }

    /// Returns each face or slice of a mip level.
    fn layers_mut(&mut self, level: usize) -> impl Iterator<Item = &mut [u8]> {
        let layer_bytes = self.levels[level].len() / self.level_size(level)[2] as usize;
        self.levels[level].chunks_exact_mut(layer_bytes)
    }

    /// Returns a hash of all that a sampler sees, by which equal textures are found whatever their names and files.
    pub fn digest(&self) -> u128 {
        let mut hasher = Xxh3::new();
        (self.size, self.is_cube, self.channel, self.compression, self.transfer).hash(&mut hasher);
        self.levels.iter().for_each(|level| hasher.update(level));
        hasher.digest128()
    }

    /// Converts the texels to another channel type.
    pub fn convert(&mut self, to: ChannelType) {
        if self.channel == to {
            return;
        }
        self.decompress();
        let from = std::mem::replace(&mut self.channel, to);
        for level in &mut self.levels {
            let mut converted = TexelBuffer::zeroed(level.len() / from.texel_size() * to.texel_size());
            for (old, new) in level.chunks_exact(from.texel_size()).zip(converted.chunks_exact_mut(to.texel_size())) {
                to.write(from.read(old), new);
            }
            *level = converted;
        }
    }

    /// Sets red, green, blue and alpha each to the channel that `r`, `g`, `b` or `a` names, or to `0` or `1`.
    pub fn swizzle(&mut self, swizzle: [u8; 4]) {
        let channel = self.channel;
        let sources = swizzle.map(|symbol| b"rgba1".iter().position(|&known| known == symbol));
        self.for_each_texel(|texel| {
            let [red, green, blue, alpha] = channel.read(texel);
            channel.write(sources.map(|source| source.map_or(0.0, |at| [red, green, blue, alpha, 1.0][at])), texel);
        });
    }

    /// Returns the first face or slice of the top mip level, as RGBA8 with straight alpha.
    pub fn into_image(mut self) -> ImageBuffer<Rgba<u8>, TexelBuffer> {
        self.levels.truncate(1);
        self.decompress();
        self.unpremultiply();
        self.convert(ChannelType::Unorm8);
        ImageBuffer::from_raw(self.size[0], self.size[1], self.levels.swap_remove(0)).expect("a level fits its size")
    }
}

impl From<RgbaImage> for Texture {
    fn from(image: RgbaImage) -> Self {
        Self::flat([image.width(), image.height()], ChannelType::Unorm8, image.into_raw().into())
    }
}

fn check_size(width: u32, height: u32) -> Result<(), String> {
    if width.max(height) > MAX_SIDE {
        return Err(format!("it is {width} by {height} pixels, past the limit of {MAX_SIDE} a side"));
    }
    Ok(())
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
