//! How pictures are drawn.

use crate::model::tone_mapping::ToneMapping;
use serde::{Deserialize, Deserializer};
use vizir_formats::{Error, Result, material::Filtering};

/// The range of [`Settings::exposure`].
const EXPOSURES: std::ops::RangeInclusive<f64> = 1e-9..=1e9;
/// The most [`Settings::samples`], which is the length of the path tracer's Sobol sequences.
const MAX_SAMPLES: u32 = 1 << 16;

/// How a [`Renderer`](crate::Renderer) draws. Start from the default and set what should differ.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct Settings {
    /// The picture's width and height in pixels; 1280 by 720 by default.
    pub size: [u32; 2],
    /// Samples for each pixel; 4 by default. If the adapter lacks that number, the next lower one is used.
    pub msaa: u32,
    /// The most samples of a texture that is seen at a slant, from 1 to 16. By default it is 8, or 1 on a software
    /// adapter. Horde3D's pipelines always have 1.
    pub anisotropy: Option<u16>,
    /// `physical`, `forward`, `deferred`, `hdr` or `raytrace`, a resource name, or a file. By default it is the one that the
    /// scene's camera names, else Horde3D's for Horde3D's content, else `physical` for a scene with an
    /// environment or a metallic-roughness material, else `forward`.
    pub pipeline: Option<String>,
    /// Whether lights that have shadow maps cast shadows; true by default.
    pub shadows: bool,
    /// Whether a pipeline's `PER_PIXEL` stages sort each pixel's fragments (order-independent transparency); true by
    /// default. If not, they sort objects.
    pub exact_translucency: bool,
    /// Whether coarser LODs are drawn where their error is under a pixel; true by default.
    pub levels_of_detail: bool,
    /// Whether objects that others hide are culled by a Hi-Z test, where the pipeline allows it; true by default.
    pub occlusion_culling: bool,
    /// Whether what the walls of rooms hide is left out; true by default.
    pub portals: bool,
    /// The mode of all materials whose shaders have it: `flat`, `gouraud`, `phong`, `matcap`, `wireframe`,
    /// `hidden-line`, `glenz`, or one that a shader of the scene declares. By default each material has its own.
    pub shading: Option<String>,
    /// How all materials' images are filtered. By default each is as its material or its shader says.
    #[serde(deserialize_with = "deserialize_filtering")]
    pub filtering: Option<Filtering>,
    /// The tone mapping curve. This and the next three are for `physical`, and any other pipeline with a `ToneMap` command.
    pub tonemap: ToneMapping,
    /// What light is multiplied by before tone mapping, from 1e-9 to 1e9. By default it is 1 under an environment map, and
    /// else follows from the lights that the scene was opened with.
    pub exposure: Option<f64>,
    /// Whether bright light glows; true by default.
    pub bloom: bool,
    /// Whether nearby surfaces keep indirect light off each other; true by default.
    pub ambient_occlusion: bool,
    /// The paths for each pixel where `raytrace` draws a physical scene, from 1 to 65,536; 32 by default. That takes
    /// [`tonemap`](Self::tonemap) and [`exposure`](Self::exposure) too.
    pub samples: u32,
    /// Whether it blurs caustics and filters out the remaining noise; true by default. Without that it is unbiased.
    pub denoise: bool,
}

impl Settings {
    /// Refuses a value that is out of its range.
    pub(crate) fn validate(&self) -> Result<()> {
        if !(1..=MAX_SAMPLES).contains(&self.samples) {
            return Err(Error::new(format!("the samples are {}, and must be 1 to {MAX_SAMPLES}", self.samples)));
        }
        match self.exposure.filter(|exposure| !EXPOSURES.contains(exposure)) {
            Some(exposure) => Err(Error::new(format!("the exposure is {exposure}, and must be 1e-9 to 1e9"))),
            None => Ok(()),
        }
    }
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            size: [1280, 720],
            msaa: 4,
            anisotropy: None,
            pipeline: None,
            shadows: true,
            exact_translucency: true,
            levels_of_detail: true,
            occlusion_culling: true,
            portals: true,
            shading: None,
            filtering: None,
            tonemap: ToneMapping::default(),
            exposure: None,
            bloom: true,
            ambient_occlusion: true,
            samples: 32,
            denoise: true,
        }
    }
}

/// Reads a [`Filtering`] by its name in lower case.
fn deserialize_filtering<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Filtering>, D::Error> {
    #[derive(Deserialize)]
    #[serde(remote = "Filtering", rename_all = "lowercase")]
    enum FilteringName {
        Trilinear,
        Nearest,
        Bilinear,
        Anisotropic,
    }
    #[derive(Deserialize)]
    struct Named(#[serde(with = "FilteringName")] Filtering);
    Ok(Option::<Named>::deserialize(deserializer)?.map(|Named(filtering)| filtering))
}
