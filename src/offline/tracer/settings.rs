//! The ray tracer's settings and their limits.

use crate::model::tone_mapping::ToneMapping;
use vizir_formats::material::Filtering;

/// The most samples of a pixel in the forward look.
pub const MAX_SAMPLES: u32 = 256;
/// The shading modes that the ray tracer has. Any other is drawn as `phong`.
pub const SHADING_MODES: [&str; 2] = [FLAT, "phong"];
pub const FLAT: &str = "flat";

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
