//! Decodes an image as light, with no ceiling. A sun in an environment map is brighter than a half float can hold.

use super::{Coding, DecodeError, Format, Texture, Transfer, check_size, detect_format};
use glam::Vec3;
use image::{ImageDecoder, ImageFormat, ImageReader};
use std::{error::Error, io::Cursor};

/// The most texels of such an image: 8192 by 4096.
pub const MAX_RADIANCE_TEXELS: u64 = 1 << 25;

/// The greatest radiance. Sums over all texels stay finite.
const MAX_RADIANCE: f32 = 1e12;

/// Linear light, with the top row first. No value is negative, infinite or not a number.
#[derive(Clone, Debug, PartialEq)]
pub struct RadianceImage {
    /// The width and the height.
    pub size: [u32; 2],
    /// Red, green and blue.
    pub texels: Vec<Vec3>,
}

impl RadianceImage {
    /// Decodes a 2D image of any format. Integers have the sRGB curve, unless the file says otherwise.
    pub fn read(name: &str, bytes: &[u8]) -> Result<Self, DecodeError> {
        let mut image = match detect_format(name, bytes) {
            Some(Format::Image(format @ (ImageFormat::Hdr | ImageFormat::OpenExr))) => {
                Self::read_floats(format, bytes).map_err(DecodeError::classify)?
            }
            _ => Self::from_texture(Texture::read(name, bytes)?)?,
        };
        if image.texels.is_empty() {
            return Err(DecodeError::Damaged("it has no pixels".into()));
        }
        for texel in &mut image.texels {
            *texel = texel.map(|value| if value.is_finite() { value.clamp(0.0, MAX_RADIANCE) } else { 0.0 });
        }
        Ok(image)
    }

    fn read_floats(format: ImageFormat, bytes: &[u8]) -> Result<Self, Box<dyn Error>> {
        let decoder = ImageReader::with_format(Cursor::new(bytes), format).into_decoder()?;
        let (width, height) = decoder.dimensions();
        check_size(width, height)?;
        check_texel_count([width, height])?;
        let image = image::DynamicImage::from_decoder(decoder)?.into_rgb32f();
        Ok(Self { size: [width, height], texels: image.pixels().map(|pixel| pixel.0.into()).collect() })
    }

    fn from_texture(mut texture: Texture) -> Result<Self, DecodeError> {
        let [width, height, layers] = texture.size;
        if layers > 1 {
            return Err(DecodeError::Damaged("it is a cube map or a volume, and must be flat".into()));
        }
        check_texel_count([width, height]).map_err(DecodeError::Damaged)?;
        texture.levels.truncate(1);
        texture.decompress();
        if texture.transfer == Transfer::Unknown {
            texture.transfer = Transfer::Srgb;
        }
        let coding = Coding::of(&texture);
        let stored = texture.levels[0].chunks_exact(texture.channel.texel_size());
        Ok(Self { size: [width, height], texels: stored.map(|texel| coding.read(texel).truncate()).collect() })
    }
}

fn check_texel_count([width, height]: [u32; 2]) -> Result<(), String> {
    if u64::from(width) * u64::from(height) > MAX_RADIANCE_TEXELS {
        return Err(format!("it is {width} by {height} pixels, past the limit of {MAX_RADIANCE_TEXELS} in all"));
    }
    Ok(())
}
