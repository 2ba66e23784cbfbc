//! A projector's warp and edge blend. `shaders/passes/warp.wgsl` is the other copy.

use glam::{DMat4, DVec2, DVec3, Vec4Swizzles};
use rayon::prelude::*;
use std::sync::Arc;
use vizir_formats::{
    mpcdi::{Grid, Maps},
    texture::{linear_from_srgb, linear_from_srgb8, srgb_from_linear},
};

/// An interpolated point with less W than this is next to one that was not measured.
const MEASURED: f32 = 0.999;
/// How far past the drawn picture's edge a point may lie by rounding, as a share of the picture.
const EDGE_SLACK: f64 = 1e-4;

/// Turns the picture that is drawn for one view into the one that a projector is sent.
#[derive(Clone, Debug)]
pub struct Warp {
    pub maps: Arc<Maps>,
    /// Takes a point of the maps to the drawn picture, from 0, 0 at its top left to 1, 1, after the division by W.
    pub drawn_from_point: DMat4,
}

impl PartialEq for Warp {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.maps, &other.maps) && self.drawn_from_point == other.drawn_from_point
    }
}

impl Warp {
    /// Returns the place of the drawn picture that a place of the projector's shows, unless it is dark there.
    pub fn source(&self, place: DVec2) -> Option<DVec2> {
        let point = self.maps.points.sample(place);
        let projected = self.drawn_from_point * point.as_dvec4();
        let source = projected.xy() / projected.w;
        let is_inside = projected.w > 0.0 && (source - 0.5).abs().max_element() <= 0.5 + EDGE_SLACK;
        let is_lit = point.w >= MEASURED && is_inside && self.maps.alpha.sample(place).xyz().max_element() > 0.0;
        is_lit.then(|| source.clamp(DVec2::ZERO, DVec2::ONE))
    }

    /// Returns the signal for which the projector gives its share of the light of a `signal` at a place.
    fn blend(&self, place: DVec2, signal: DVec3) -> DVec3 {
        let [alpha, beta] = [&self.maps.alpha, &self.maps.beta].map(|map| map.sample(place).xyz().as_dvec3());
        let blended = |light: DVec3| light * alpha * (1.0 - beta) + beta;
        match self.maps.gamma.map(f64::from) {
            Some(gamma) => blended(signal.powf(gamma)).powf(gamma.recip()),
            None => blended(signal.map(linear_from_srgb)).map(srgb_from_linear),
        }
    }

    /// Warps and blends sRGB pixels, which run row by row from the top.
    pub fn apply(&self, rgb: &[u8], size: [u32; 2]) -> Vec<u8> {
        let light = rgb.as_chunks().0.iter().map(|&[red, green, blue]| linear_from_srgb8([red, green, blue, 255]));
        let drawn = Grid { size, values: light.collect(), is_per_pixel: true };
        let pixel = |index: u32| {
            let centre = DVec2::new(f64::from(index % size[0]), f64::from(index / size[0])) + 0.5;
            let place = centre / DVec2::from(size.map(f64::from));
            let light = self.source(place).map_or(DVec3::ZERO, |source| drawn.sample(source).xyz().as_dvec3());
            self.blend(place, light.map(srgb_from_linear)).to_array().map(|signal| (255.0 * signal).round() as u8)
        };
        (0..size[0] * size[1]).into_par_iter().flat_map_iter(pixel).collect()
    }
}
