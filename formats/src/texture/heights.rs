//! Height maps: one channel of 16 bits.

use super::{DecodeError, Format, detect_format, write_png};
use crate::{Result, SourceLocation};
use image::{ColorType, ImageReader};
use std::io::Cursor;

/// A grid of heights.
#[derive(Clone, Debug, PartialEq)]
pub struct HeightMap {
    /// The width and the height of the image.
    pub size: [u32; 2],
    /// Row by row from the top, with the format's maximum at 65,535.
    pub values: Vec<u16>,
}

impl HeightMap {
    /// The greatest width or height.
    pub const MAX_SIDE: u32 = 8192;

    /// Decodes a grey image. With `packed`, it may also have Horde3D's coding: the high byte in red, the low in green.
    pub fn read(file: &SourceLocation, name: &str, bytes: &[u8], packed: bool) -> Result<Self> {
        let Some(Format::Image(format)) = detect_format(name, bytes) else {
            return Err(file.error("a height map must be a grey PNG of 8 or 16 bits"));
        };
        let fault = |error: image::ImageError| file.error(DecodeError::classify(error.into()));
        let (width, height) = ImageReader::with_format(Cursor::new(bytes), format).into_dimensions().map_err(fault)?;
        if width.min(height) == 0 || width.max(height) > Self::MAX_SIDE {
            let limit = Self::MAX_SIDE;
            return Err(file.error(format!("it is {width} by {height} pixels; a height map has 1 to {limit} a side")));
        }
        let image = image::load_from_memory_with_format(bytes, format).map_err(fault)?;
        let values = match image.color() {
            ColorType::Rgb32F | ColorType::Rgba32F => {
                return Err(file.error("floats have no maximum to measure heights by; save it as a 16-bit grey PNG"));
            }
            color if !color.has_color() => image.into_luma16().into_raw(),
            ColorType::Rgb8 | ColorType::Rgba8 if packed => {
                image.into_rgb8().pixels().map(|texel| u16::from_be_bytes([texel[0], texel[1]])).collect()
            }
            _ => {
                let image = image.into_rgb16();
                if let Some((x, y, _)) = image.enumerate_pixels().find(|(.., it)| it.0 != [it[0]; 3]) {
                    return Err(file.error(format!("a height map must be grey, and pixel {x}, {y} has a colour")));
                }
                image.pixels().map(|texel| texel[0]).collect()
            }
        };
        Ok(Self { size: [width, height], values })
    }

    /// Returns the bytes of a 16-bit grey PNG.
    pub fn write(&self) -> Vec<u8> {
        let bytes: Vec<u8> = self.values.iter().flat_map(|value| value.to_be_bytes()).collect();
        write_png(self.size, png::ColorType::Grayscale, png::BitDepth::Sixteen, &bytes)
    }
}
