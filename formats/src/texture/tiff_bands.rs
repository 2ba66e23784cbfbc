//! TIFF. The `tiff` crate decompresses the samples, and this gives them their meaning, after TIFF 6.0.
//!
//! The crate refuses to hand out the samples of a palette image, and of some others. So it is shown each file as a grey
//! one with any number of bands.

use super::{ChannelType, DecodeError, Decoded, TexelBuffer, Texture, check_size};
use half::f16;
use std::{error::Error, io::Cursor};
use tiff::{
    decoder::{Decoder, Limits},
    tags::{ByteOrder, ExtraSamples, PhotometricInterpretation as Photometric, SampleFormat, Tag},
};

/// What a texel's bands stand for.
enum ColorModel {
    Grey,
    InverseGrey,
    Rgb,
    /// All reds, then all greens, then all blues.
    Palette(Vec<u16>),
    Cmyk,
    /// With JPEG's weights and range.
    YCbCr,
}

#[derive(Clone, Copy, PartialEq)]
enum Alpha {
    None,
    Straight,
    Premultiplied,
}

/// The decompressed samples of an image.
struct Bands {
    bytes: TexelBuffer,
    bits: usize,
    is_float: bool,
    /// The steps from one row, texel and band to the next, in bits.
    strides: [usize; 3],
}

pub fn decode(mut file: TexelBuffer) -> Decoded {
    let mut header = Decoder::new(Cursor::new(&file[..]))?;
    let (width, height) = header.dimensions()?;
    check_size(width, height)?;
    let bits = header.find_tag_unsigned_vec::<u8>(Tag::BitsPerSample)?.and_then(|bits| bits.first().copied());
    let bits = usize::from(bits.unwrap_or(1));
    let count = usize::from(header.find_tag_unsigned::<u16>(Tag::SamplesPerPixel)?.unwrap_or(1));
    let model = ColorModel::read(&mut header, bits)?;
    if count < model.bands() {
        return Err("it has too few samples for its kind of colour".into());
    }
    let alpha = Alpha::read(&mut header, &model, count)?;
    let directory = header.ifd_pointer().map_or(0, |pointer| pointer.0 as usize);
    let is_big_endian = matches!(header.byte_order(), ByteOrder::BigEndian);
    mark_as_grey(&mut file, directory, is_big_endian).ok_or(super::CUT_OFF)?;

    let is_wide = bits > 8 && !matches!(model, ColorModel::Palette(_));
    let channel = if is_wide { ChannelType::Unorm16 } else { ChannelType::Unorm8 };
    let bands = Bands::read(file, bits, count)?;
    let row_bytes = width as usize * channel.texel_size();
    let mut texels = TexelBuffer::zeroed(row_bytes * height as usize);
    for (y, row) in texels.chunks_exact_mut(row_bytes).enumerate() {
        for (x, texel) in row.chunks_exact_mut(channel.texel_size()).enumerate() {
            let band = |band| bands.value([y, x, band]);
            let opacity = if alpha == Alpha::None { 1.0 } else { band(model.bands()) };
            let weight = if alpha == Alpha::Premultiplied && opacity > 0.0 { opacity.recip() } else { 1.0 };
            let [red, green, blue] = model.color(band);
            channel.write([red * weight, green * weight, blue * weight, opacity], texel);
        }
    }
    Ok(Texture::flat([width, height], channel, texels))
}

fn unsupported(cause: impl Into<String>) -> Box<dyn Error> {
    DecodeError::Unsupported(cause.into()).into()
}

/// Sets the photometric interpretation in the directory at an offset. Returns `None` if the file ends too early.
fn mark_as_grey(file: &mut [u8], directory: usize, is_big_endian: bool) -> Option<()> {
    const BIG_TIFF: u16 = 43;
    const SHORT: u16 = 3;
    let stored = |value: u16| if is_big_endian { value.to_be_bytes() } else { value.to_le_bytes() };
    // A directory is a count and its entries: each a tag, a type, a count and a value.
    let [count_bytes, entry_bytes, value_at] = if file[2..4] == stored(BIG_TIFF) { [8, 20, 12] } else { [2, 12, 8] };
    let mut entries = file.get_mut(directory.checked_add(count_bytes)?..)?.chunks_exact_mut(entry_bytes);
    let entry = entries.find(|entry| entry[..2] == stored(Tag::PhotometricInterpretation.to_u16()))?;
    entry[2..4].copy_from_slice(&stored(SHORT));
    entry[value_at..][..2].copy_from_slice(&stored(Photometric::BlackIsZero.to_u16()));
    Some(())
}

impl ColorModel {
    fn read(header: &mut Decoder<Cursor<&[u8]>>, bits: usize) -> Result<Self, Box<dyn Error>> {
        const JPEG: u16 = 7;
        let number = header.get_tag_unsigned(Tag::PhotometricInterpretation)?;
        Ok(match Photometric::from_u16(number) {
            Some(Photometric::BlackIsZero) => Self::Grey,
            Some(Photometric::WhiteIsZero) => Self::InverseGrey,
            Some(Photometric::RGB) => Self::Rgb,
            Some(Photometric::CMYK) => Self::Cmyk,
            Some(Photometric::RGBPalette) => {
                let colors = header.get_tag_u16_vec(Tag::ColorMap)?;
                if bits > 16 || colors.len() != 3 << bits {
                    return Err("its palette does not fit its bits".into());
                }
                Self::Palette(colors)
            }
            Some(Photometric::YCbCr) => {
                // JPEG's decoder fills in the chroma that was left out.
                let is_jpeg = header.find_tag_unsigned(Tag::Compression)? == Some(JPEG);
                if !is_jpeg && header.find_tag_unsigned_vec::<u16>(Tag::ChromaSubsampling)? != Some(vec![1, 1]) {
                    return Err(unsupported("a TIFF file with subsampled chroma"));
                }
                Self::YCbCr
            }
            _ => return Err(unsupported("a TIFF file that is not grey, RGB, CMYK, YCbCr or of a palette")),
        })
    }

    fn bands(&self) -> usize {
        match self {
            Self::Grey | Self::InverseGrey | Self::Palette(_) => 1,
            Self::Rgb | Self::YCbCr => 3,
            Self::Cmyk => 4,
        }
    }

    /// `band` gives each of a texel's bands, from 0 to 1.
    #[inline]
    fn color(&self, band: impl Fn(usize) -> f32) -> [f32; 3] {
        match self {
            Self::Grey => [band(0); 3],
            Self::InverseGrey => [1.0 - band(0); 3],
            Self::Rgb => [band(0), band(1), band(2)],
            Self::Palette(colors) => {
                // Writers widen a byte by 256 or by 257, and the high byte is right for both.
                let count = colors.len() / 3;
                let index = ((band(0) * (count - 1) as f32).round() as usize).min(count - 1);
                [0, 1, 2].map(|channel| f32::from(colors[channel * count + index] >> 8) / 255.0)
            }
            Self::Cmyk => [0, 1, 2].map(|ink| (1.0 - band(ink)) * (1.0 - band(3))),
            Self::YCbCr => {
                let [luma, blue, red] = [band(0), band(1) - 128.0 / 255.0, band(2) - 128.0 / 255.0];
                [luma + 1.402 * red, luma - 0.344136 * blue - 0.714136 * red, luma + 1.772 * blue]
            }
        }
    }
}

impl Alpha {
    /// A further band that the file calls unspecified is a saved selection or a mask, and no transparency.
    fn read(header: &mut Decoder<Cursor<&[u8]>>, model: &ColorModel, bands: usize) -> Result<Self, Box<dyn Error>> {
        let extras = header.find_tag_unsigned_vec::<u16>(Tag::ExtraSamples)?.unwrap_or_default();
        Ok(match extras.first().map(|&kind| ExtraSamples::from_u16(kind)) {
            _ if bands == model.bands() => Self::None,
            Some(Some(ExtraSamples::AssociatedAlpha)) => Self::Premultiplied,
            Some(Some(ExtraSamples::UnassociatedAlpha)) | None => Self::Straight,
            Some(_) => Self::None,
        })
    }
}

impl Bands {
    /// `file` is freed before the texels take their memory.
    fn read(file: TexelBuffer, bits: usize, count: usize) -> Result<Self, Box<dyn Error>> {
        let mut limits = Limits::default();
        limits.intermediate_buffer_size = limits.intermediate_buffer_size.max(file.len());
        let mut decoder = Decoder::new(Cursor::new(&file[..]))?.with_limits(limits);
        let layout = decoder.image_buffer_layout()?;
        let is_float = match (layout.sample_format, bits) {
            (SampleFormat::Uint, 1 | 2 | 4 | 8 | 16 | 32) => false,
            (SampleFormat::IEEEFP, 16 | 32 | 64) => true,
            (format, _) => return Err(unsupported(format!("a TIFF file of {bits}-bit {format:?} samples"))),
        };
        image::Limits::default().reserve_usize(layout.complete_len)?;
        let mut bytes = TexelBuffer::zeroed(layout.complete_len);
        decoder.read_image_bytes(&mut bytes)?;
        let [row, plane] = [layout.row_stride, layout.plane_stride].map(|stride| stride.map_or(0, |it| 8 * it.get()));
        let strides = if layout.planes > 1 { [row, bits, plane] } else { [row, bits * count, bits] };
        Ok(Self { bytes, bits, is_float, strides })
    }

    /// Returns the sample of a row, a column and a band. Whole numbers run from 0 to 1.
    #[inline]
    fn value(&self, [y, x, band]: [usize; 3]) -> f32 {
        fn first<const N: usize>(bytes: &[u8]) -> [u8; N] {
            bytes.first_chunk().copied().unwrap_or([0; N])
        }
        let bit = y * self.strides[0] + x * self.strides[1] + band * self.strides[2];
        let bytes = &self.bytes[bit / 8..];
        match (self.bits, self.is_float) {
            (8, _) => f32::from(bytes[0]) / 255.0,
            (16, false) => f32::from(u16::from_ne_bytes(first(bytes))) / 65535.0,
            (16, true) => f16::from_ne_bytes(first(bytes)).to_f32(),
            (32, false) => u32::from_ne_bytes(first(bytes)) as f32 / u32::MAX as f32,
            (32, true) => f32::from_ne_bytes(first(bytes)),
            (64, _) => f64::from_ne_bytes(first(bytes)) as f32,
            (bits, _) => f32::from(bytes[0] << (bit % 8) >> (8 - bits)) / f32::from((1u8 << bits) - 1),
        }
    }
}
