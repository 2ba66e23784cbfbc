//! Stamps: the pieces that a picture is composed of, each rasterised once.

use crate::model::texture::{Footprint, SamplerState, Texture};
use glam::{IVec2, UVec2, Vec2, Vec4};
use std::sync::Arc;
use vizir_formats::{
    material::Filtering,
    shader::Address,
    texture::{Region, RgbaImage},
};

enum Ink {
    /// A rectangle with rounded corners.
    Plate {
        centre: Vec2,
        half: Vec2,
        corner_radius: f32,
    },
    /// The coverage of each pixel of the stamp's region, row by row.
    Mask(Vec<u8>),
    Image {
        texture: Arc<Texture>,
        corner: Vec2,
        size: Vec2,
    },
}

pub struct Stamp {
    /// The pixels that it may touch.
    pub region: Region,
    /// Linear light times opacity, and opacity.
    color: Vec4,
    ink: Ink,
}

/// Makes stamps of one colour, cut to a picture.
#[derive(Clone, Copy)]
pub struct Pen {
    picture_size: UVec2,
    color: Vec4,
}

/// Returns the share of a pixel that lies within a shape, from the distance of its middle to the outline (negative inside).
fn coverage(distance: f32) -> f32 {
    (0.5 - distance).clamp(0.0, 1.0)
}

pub fn premultiplied(color: [f64; 4]) -> Vec4 {
    let color = Vec4::from(color.map(|channel| channel as f32));
    color.with_w(1.0) * color.w
}

impl Pen {
    /// `color` has straight alpha.
    pub fn new(picture_size: UVec2, color: [f64; 4]) -> Self {
        Self { picture_size, color: premultiplied(color) }
    }

    pub fn is_past_bottom(self, y: f32) -> bool {
        y >= self.picture_size.y as f32
    }

    fn region(self, low: Vec2, high: Vec2) -> Region {
        let [start, end] = [low.floor(), high.ceil()].map(|corner| corner.as_uvec2().min(self.picture_size));
        Region { start, end }
    }

    pub fn plate(self, corner: Vec2, size: Vec2, corner_radius: f32) -> Stamp {
        let half = size / 2.0;
        let ink = Ink::Plate { centre: corner + half, half, corner_radius: corner_radius.min(half.min_element()) };
        Stamp { region: self.region(corner, corner + size), color: self.color, ink }
    }

    pub fn image(self, texture: Arc<Texture>, corner: Vec2, size: Vec2) -> Stamp {
        Stamp {
            region: self.region(corner, corner + size),
            color: self.color,
            ink: Ink::Image { texture, corner, size },
        }
    }

    /// Rasterises the shape of a signed distance function, which lies within `margin` of the box around some points.
    pub fn shape(self, points: [Vec2; 2], margin: f32, distance: impl Fn(Vec2) -> f32) -> Stamp {
        let region = self.region(points[0].min(points[1]) - margin - 0.5, points[0].max(points[1]) + margin + 0.5);
        self.mask(region, |pixel| (255.0 * coverage(distance(pixel.as_vec2() + 0.5)) + 0.5) as u8)
    }

    /// Takes the alpha of an image, whose top left corner goes to a pixel.
    pub fn letters(self, image: &RgbaImage, corner: IVec2) -> Stamp {
        let region = self.region(corner.as_vec2(), corner.as_vec2() + UVec2::from(image.dimensions()).as_vec2());
        let is_dark = self.color.truncate().max_element() < self.color.w / 4.0;
        self.mask(region, |pixel| {
            let texel = (pixel.as_ivec2() - corner).as_uvec2();
            let alpha = image.get_pixel(texel.x, texel.y)[3];
            // Blended in linear light, dark letters look thinner than they are. This weighs their edges as sRGB would.
            if is_dark { 255 - (u16::from(255 - alpha).pow(2) / 255) as u8 } else { alpha }
        })
    }

    fn mask(self, region: Region, coverage: impl Fn(UVec2) -> u8) -> Stamp {
        Stamp { region, color: self.color, ink: Ink::Mask(region.texels().map(coverage).collect()) }
    }
}

impl Stamp {
    /// Returns its premultiplied colour at a pixel of its region.
    #[inline]
    pub fn color_at(&self, pixel: UVec2) -> Vec4 {
        let middle = pixel.as_vec2() + 0.5;
        match &self.ink {
            &Ink::Plate { centre, half, corner_radius } => {
                let outside = (middle - centre).abs() - half;
                // The exact area keeps a bar that is shorter than a pixel faint.
                let area = (0.5 - outside).min(2.0 * half).clamp(Vec2::ZERO, Vec2::ONE).element_product();
                let in_corner = outside + corner_radius;
                let is_rounded = corner_radius > 0.0 && in_corner.min_element() > 0.0;
                self.color * if is_rounded { coverage(in_corner.length() - corner_radius).min(area) } else { area }
            }
            Ink::Mask(mask) => self.color * (f32::from(mask[self.region.index_of(pixel)]) / 255.0),
            Ink::Image { texture, corner, size } => {
                let sampler =
                    SamplerState { address: [Address::Clamp; 2], filter: Filtering::Anisotropic, max_anisotropy: 8 };
                let footprint = Footprint { uv: (middle - corner) / size, axes: Vec2::AXES.map(|axis| axis / size) };
                self.color * texture.sample(&sampler, footprint)
            }
        }
    }
}
