//! How a pipeline holds colour, depth and space.

use vizir_formats::pipeline::Conventions;

/// What the `conventions` of a pipeline file mean to the renderer.
#[derive(Clone, Copy)]
pub struct DrawConventions {
    /// The file's name for the conventions, which decides how textures are prepared.
    pub name: Conventions,
    /// The picture's format. In either convention, its bytes are what a screen should show.
    pub picture_format: wgpu::TextureFormat,
    /// Reversed Z: the near plane is at depth 1.
    pub reversed_depth: bool,
    /// Shaders get positions from the eye, and not from the scene's origin.
    pub is_eye_relative: bool,
    /// The front faces of a mirrored mesh stay its front faces.
    pub corrects_mirrored_winding: bool,
    pub has_anisotropic_filtering: bool,
    /// The texture that a camera renders to has its top row first, as images do.
    pub flips_camera_textures: bool,
}

impl DrawConventions {
    pub const VIZIR: Self = Self {
        name: Conventions::Vizir,
        picture_format: wgpu::TextureFormat::Rgba8UnormSrgb,
        reversed_depth: true,
        is_eye_relative: true,
        corrects_mirrored_winding: true,
        has_anisotropic_filtering: true,
        flips_camera_textures: true,
    };
}
