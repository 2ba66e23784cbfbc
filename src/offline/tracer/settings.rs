//! The ray tracer's settings and their limits.

use vizir_formats::material::Filtering;

/// The most samples of a pixel.
pub const MAX_SAMPLES: u32 = 256;
/// The shading modes that the ray tracer has. Any other is drawn as `phong`.
pub const SHADING_MODES: [&str; 2] = [FLAT, "phong"];
pub const FLAT: &str = "flat";

#[derive(Clone)]
pub struct TracerSettings {
    /// The camera rays of each pixel.
    pub samples: u32,
    pub shadows: bool,
    pub max_anisotropy: u16,
    /// Takes the place of each material's own texture filter.
    pub filtering: Option<Filtering>,
    /// The view's shading mode.
    pub shading: Option<String>,
}
