//! The options of every command that draws.

use super::positive;
use clap::{
    Args,
    builder::{PossibleValuesParser, TypedValueParser},
};
use vizir::{Filtering, Settings, ToneMapping};

/// The modes of the built-in model shader.
pub const SHADINGS: [&str; 7] = ["flat", "gouraud", "phong", "matcap", "wireframe", "hidden-line", "glenz"];

pub const FILTERINGS: [(&str, Filtering); 4] = [
    ("nearest", Filtering::Nearest),
    ("bilinear", Filtering::Bilinear),
    ("trilinear", Filtering::Trilinear),
    ("anisotropic", Filtering::Anisotropic),
];

#[derive(Args)]
#[command(next_help_heading = "Drawing")]
pub struct DrawingArgs {
    /// The picture's size in pixels
    #[arg(long, value_name = "WxH", default_value = "1280x720", value_parser = size)]
    size: [u32; 2],
    /// Multisample anti-aliasing: samples for each pixel
    #[arg(long, value_name = "N", default_value_t = 4, value_parser = clap::value_parser!(u32).range(1..=16))]
    msaa: u32,
    /// Anisotropic filtering: the most samples of a texture seen at a slant [default: 8, or 1 with no GPU]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=16))]
    anisotropy: Option<u16>,
    /// physical, forward, deferred, hdr, raytrace, or a .pipeline.xml resource or file [default: the camera's, else by the scene]
    #[arg(long, value_name = "NAME|FILE")]
    pipeline: Option<String>,
    /// flat, gouraud, phong, matcap, wireframe, hidden-line, glenz, or a mode of your own shader [default: each material's]
    #[arg(long, value_name = "MODE")]
    shading: Option<String>,
    /// How all textures are filtered [default: as each material says]
    #[arg(long, value_parser = FILTERINGS.map(|(name, _)| name))]
    filter: Option<String>,
    /// The physical pipeline's tone mapping: Khronos PBR Neutral, a fit to ACES, AgX, or clipping
    #[arg(long, default_value = "neutral", value_parser = tone_mapping())]
    tonemap: ToneMapping,
    /// Multiply the light by this before tone mapping [default: 1 under a sky or an environment map, else by the scene's lights]
    #[arg(long, value_name = "X", value_parser = positive, allow_negative_numbers = true)]
    exposure: Option<f64>,
    /// Whether bright light glows, in the physical pipeline
    #[arg(long, default_value = "on", value_parser = ["on", "off"])]
    bloom: String,
    /// Whether corners and contacts get less indirect light, in the physical pipeline
    #[arg(long, default_value = "on", value_parser = ["on", "off"])]
    ambient_occlusion: String,
    /// The paths for each pixel, where raytrace draws a physical scene
    #[arg(long, value_name = "N", default_value_t = Settings::default().samples, value_parser = clap::value_parser!(u32).range(1..=65_536))]
    samples: u32,
    /// Whether raytrace filters out the noise of those paths; off is unbiased
    #[arg(long, default_value = "on", value_parser = ["on", "off"])]
    denoise: String,
    /// Whether lights cast shadows
    #[arg(long, default_value = "on", value_parser = ["on", "off"])]
    shadows: String,
    /// Order-independent transparency at each pixel (exact), or objects sorted by distance
    #[arg(long, default_value = "exact", value_parser = ["exact", "sorted"])]
    translucency: String,
    /// Levels of detail: coarser meshes, where their error is under a pixel
    #[arg(long, default_value = "on", value_parser = ["on", "off"])]
    lod: String,
    /// Occlusion culling: hidden objects are not drawn
    #[arg(long, default_value = "on", value_parser = ["on", "off"])]
    occlusion: String,
    /// Portal culling: what the walls of rooms hide is not drawn
    #[arg(long, default_value = "on", value_parser = ["on", "off"])]
    portals: String,
}

impl DrawingArgs {
    pub fn settings(&self) -> Settings {
        let filtering = FILTERINGS.into_iter().find(|(name, _)| Some(*name) == self.filter.as_deref());
        Settings {
            size: self.size,
            msaa: self.msaa,
            anisotropy: self.anisotropy,
            pipeline: self.pipeline.clone(),
            shading: self.shading.clone(),
            filtering: filtering.map(|(_, filtering)| filtering),
            tonemap: self.tonemap,
            exposure: self.exposure,
            bloom: self.bloom == "on",
            ambient_occlusion: self.ambient_occlusion == "on",
            samples: self.samples,
            denoise: self.denoise == "on",
            shadows: self.shadows == "on",
            exact_translucency: self.translucency == "exact",
            levels_of_detail: self.lod == "on",
            occlusion_culling: self.occlusion == "on",
            portals: self.portals == "on",
        }
    }
}

fn tone_mapping() -> impl TypedValueParser<Value = ToneMapping> {
    PossibleValuesParser::new(["neutral", "aces", "agx", "none"]).try_map(|name| name.parse::<ToneMapping>())
}

fn size(word: &str) -> Result<[u32; 2], &'static str> {
    let side = |word: &str| word.parse().ok().filter(|&side| side > 0);
    let sides = word.split_once(['x', 'X']).and_then(|(width, height)| Some([side(width)?, side(height)?]));
    sides.ok_or("it must be a width and a height, such as 1920x1080")
}
