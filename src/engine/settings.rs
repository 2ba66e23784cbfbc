//! How pictures are drawn, and the built-in resources that they are drawn with.

use crate::{
    model::content::{self, BUILTIN, Content},
    render::{assets::Assets, gpu::Gpu},
};
use std::path::Path;
use vizir_formats::{Error, Result, SourceLocation, Warnings, material::Filtering, pipeline::Pipeline};

/// How a [`Renderer`](crate::Renderer) draws. Start from the default and set what should differ.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// The picture's width and height in pixels; 1280 by 720 by default.
    pub size: [u32; 2],
    /// Samples for each pixel; 4 by default. If the adapter lacks that number, the next lower one is used.
    pub msaa: u32,
    /// The most samples of a texture that is seen at a slant, from 1 to 16. By default it is 8, or 1 on a software
    /// adapter. Horde3D's pipelines always have 1.
    pub anisotropy: Option<u16>,
    /// `forward`, `deferred`, `hdr` or `raytrace`, a resource name, or a file. By default it is the one that the scene's
    /// camera names, else `forward`.
    pub pipeline: Option<String>,
    /// Whether lights that have shadow maps cast shadows; true by default.
    pub shadows: bool,
    /// Whether a pipeline's `PER_PIXEL` stages sort each pixel's fragments; true by default. If not, they sort objects.
    pub exact_translucency: bool,
    /// Whether coarser meshes stand in where they stray by less than a pixel; true by default.
    pub levels_of_detail: bool,
    /// Whether objects that others hide are left out, where the pipeline allows it; true by default.
    pub occlusion_culling: bool,
    /// Whether what the walls of rooms hide is left out; true by default.
    pub portals: bool,
    /// The mode of all materials whose shaders have it: `flat`, `gouraud`, `phong`, `matcap`, `wireframe`,
    /// `hidden-line`, `glenz`, or one that a shader of the scene declares. By default each material has its own.
    pub shading: Option<String>,
    /// How all materials' images are filtered. By default each is as its material or its shader says.
    pub filtering: Option<Filtering>,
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
        }
    }
}

impl Settings {
    /// An empty store, which will load materials as these settings want them.
    pub(crate) fn assets(&self, gpu: &Gpu, content: &Content) -> Assets {
        let mut assets = Assets::new(gpu, content);
        (assets.materials.shading, assets.filtering) = (self.shading.clone(), self.filtering);
        assets
    }
}

/// The text of a built-in shader, pipeline or material, such as `builtin:shaders/model.shader`, to copy and change.
pub fn builtin(name: &str) -> Option<&'static str> {
    content::builtin(name).and_then(|bytes| std::str::from_utf8(bytes).ok())
}

/// The names that [`builtin`] takes.
pub fn builtin_names() -> Vec<String> {
    content::builtin_names()
}

/// Reads a pipeline by any of the names that [`Settings::pipeline`] takes.
pub(crate) fn read_pipeline(content: &Content, name: &str, warnings: &mut Warnings) -> Result<Pipeline> {
    let short = format!("{BUILTIN}pipelines/{name}.pipeline.xml");
    let resource = if content::builtin(&short).is_some() {
        short
    } else if content.has(name) || name.starts_with(BUILTIN) {
        name.into()
    } else {
        let file = Path::new(name).canonicalize().ok().map(|path| path.to_string_lossy().into_owned());
        file.or_else(|| content::builtin(name).map(|_| name.into())).ok_or_else(|| {
            Error::new(format!(
                "the pipeline \"{name}\" is not raytrace, forward, deferred or hdr, nor a file or a resource"
            ))
        })?
    };
    let file = content.read(&resource, &SourceLocation::default())?;
    let mut pipeline = Pipeline::read(&file.place, &file.bytes, warnings)?;
    pipeline.resources().for_each(|mentioned| *mentioned = content.locate(mentioned, &resource));
    Ok(pipeline)
}
