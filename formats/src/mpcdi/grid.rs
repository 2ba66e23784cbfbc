//! A map over a projector's picture, from a PFM file or an image.

use crate::{Result, SourceLocation};
use glam::{DVec2, UVec2, Vec3, Vec4};
use image::ImageReader;
use std::{fmt, io::Cursor};

/// The most points along a side, which every adapter can hold in a texture, and the most in all.
const MAX_SIDE: u32 = 8192;
const MAX_POINTS: u32 = 1 << 24;

/// Values that are interpolated bilinearly.
#[derive(PartialEq)]
pub struct Grid {
    /// The number of columns and of rows.
    pub size: [u32; 2],
    /// Row by row from the top.
    pub values: Vec<Vec4>,
    /// Whether its values stand in the middles of cells, as pixels do. If not, the outer ones lie on the picture's edge.
    pub is_per_pixel: bool,
}

impl fmt::Debug for Grid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Grid").field("size", &self.size).finish_non_exhaustive()
    }
}

fn check_size(place: &SourceLocation, [width, height]: [u32; 2]) -> Result<()> {
    if width.min(height) == 0 {
        Err(place.error("the map has no points"))
    } else if width.max(height) > MAX_SIDE || width * height > MAX_POINTS {
        let limits = format!("{MAX_SIDE} a side and {MAX_POINTS} in all");
        Err(place.limit_error(format!("the map has {width} by {height} points, past the limit of {limits}")))
    } else {
        Ok(())
    }
}

/// Takes a word off the front of a PFM header, with the white space before it.
fn header_word<T: std::str::FromStr>(bytes: &mut &[u8]) -> Option<T> {
    let rest = bytes.trim_ascii_start();
    let (word, rest) = rest.split_at(rest.iter().take(64).position(u8::is_ascii_whitespace)?);
    *bytes = rest;
    str::from_utf8(word).ok()?.parse().ok()
}

impl Grid {
    pub(super) fn even(value: Vec4) -> Self {
        Self { size: [1; 2], values: vec![value], is_per_pixel: true }
    }

    /// Reads a portable float map of three channels. Its rows stay in the file's order, and W is 1.
    pub(super) fn read_pfm(place: &SourceLocation, bytes: &[u8]) -> Result<Self> {
        let wrong_kind = || place.error("a warp must be a PFM file of three channels, which starts with \"PF\"");
        let mut rest = bytes.strip_prefix(b"PF").ok_or_else(wrong_kind)?;
        let damaged = || place.error("the PFM header needs a width, a height and a scale");
        let size = [header_word(&mut rest).ok_or_else(damaged)?, header_word(&mut rest).ok_or_else(damaged)?];
        let scale: f32 = header_word(&mut rest).ok_or_else(damaged)?;
        check_size(place, size)?;
        let length = 12 * size[0] as usize * size[1] as usize;
        // One byte ends the header, or two where it was written as text on Windows.
        let start = if rest.starts_with(b"\r\n") && rest.len() >= length + 2 { 2 } else { 1 };
        let cut_off =
            || place.error(format!("the file is cut off: {} by {} points take {length} bytes", size[0], size[1]));
        let floats = rest.get(start..start + length).ok_or_else(cut_off)?.as_chunks::<4>().0;
        let decode = if scale < 0.0 { f32::from_le_bytes } else { f32::from_be_bytes };
        let values = floats.as_chunks::<3>().0.iter().map(|point| Vec3::from(point.map(decode)).extend(1.0)).collect();
        Ok(Self { size, values, is_per_pixel: false })
    }

    /// Reads a grey or coloured image of 8 or 16 bits, as values from 0 to 1.
    pub(super) fn read_image(place: &SourceLocation, bytes: &[u8]) -> Result<Self> {
        let damaged = |error: &dyn fmt::Display| place.error(format!("the image is damaged or unreadable: {error}"));
        let reader = || ImageReader::new(Cursor::new(bytes)).with_guessed_format().map_err(|error| damaged(&error));
        let size = reader()?.into_dimensions().map_err(|error| damaged(&error))?.into();
        check_size(place, size)?;
        let image = reader()?.decode().map_err(|error| damaged(&error))?.into_rgb16();
        let values = image.pixels().map(|texel| (Vec3::from(texel.0.map(f32::from)) / 65_535.0).extend(1.0)).collect();
        Ok(Self { size, values, is_per_pixel: true })
    }

    /// Returns the value in a column and a row.
    pub fn at(&self, [column, row]: [u32; 2]) -> Vec4 {
        self.values[(row * self.size[0] + column) as usize]
    }

    /// Returns each column and row, in the order of the values.
    pub fn places(&self) -> impl Iterator<Item = [u32; 2]> + use<> {
        let [columns, rows] = self.size;
        (0..rows).flat_map(move |row| (0..columns).map(move |column| [column, row]))
    }

    /// Returns the factor and the offset that turn a place in the picture into a column and a row.
    pub fn scale_and_offset(&self) -> [DVec2; 2] {
        let size = UVec2::from(self.size).as_dvec2();
        if self.is_per_pixel { [size, DVec2::splat(-0.5)] } else { [size - 1.0, DVec2::ZERO] }
    }

    /// Returns the value at a place, from 0, 0 at the picture's top left to 1, 1.
    pub fn sample(&self, place: DVec2) -> Vec4 {
        let [scale, offset] = self.scale_and_offset();
        let last = UVec2::from(self.size) - 1;
        let position = (place * scale + offset).clamp(DVec2::ZERO, last.as_dvec2());
        let first = position.as_uvec2();
        let next = (first + 1).min(last);
        let weights = position.fract().as_vec2();
        let row = |y| self.at([first.x, y]).lerp(self.at([next.x, y]), weights.x);
        row(first.y).lerp(row(next.y), weights.y)
    }
}
