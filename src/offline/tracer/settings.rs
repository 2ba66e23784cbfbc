//! The ray tracer's settings and their limits.

use crate::model::{light::Look, tone_mapping::ToneMapping};
use vizir_formats::material::Filtering;

/// The most samples of a pixel in the forward look.
pub const MAX_SAMPLES: u32 = 256;
/// The shading modes that the ray tracer has. Any other is drawn as `phong`.
pub const SHADING_MODES: [&str; 2] = [FLAT, "phong"];
pub const FLAT: &str = "flat";
/// With this many of Whitted's pixels for each triangle, or this many paths, one flat BVH of all triangles repays its building.
const WORK_PER_FLATTENED_TRIANGLE: usize = 10;
/// Bounds the memory of that BVH in the path tracer, whose work has no such bound.
const MAX_FLATTENED_FOR_PATHS: usize = 2_000_000;

#[derive(Clone)]
pub struct TracerSettings {
    /// The camera rays of each pixel, in the forward look.
    pub samples: u32,
    /// The paths of each pixel, in the physical look. The next three are for that look too.
    pub paths: u32,
    pub denoise: bool,
    pub tonemap: ToneMapping,
    /// The exposure that the user has stated.
    pub exposure: Option<f64>,
    pub shadows: bool,
    pub max_anisotropy: u16,
    /// Takes the place of each material's own texture filter.
    pub filtering: Option<Filtering>,
    /// The view's shading mode.
    pub shading: Option<String>,
}

impl TracerSettings {
    /// Returns the most triangles that are worth joining into one BVH for a picture.
    pub fn max_flattened(&self, look: Look, [width, height]: [u32; 2]) -> usize {
        let pixels = width as usize * height as usize;
        match look {
            Look::Forward => pixels / WORK_PER_FLATTENED_TRIANGLE,
            Look::Physical => {
                (pixels.saturating_mul(self.paths as usize) / WORK_PER_FLATTENED_TRIANGLE).min(MAX_FLATTENED_FOR_PATHS)
            }
        }
    }
}
