//! All that serves only Horde3D's content: its GLSL, its light loops and their uniforms, its conventions, and its
//! default pipeline.

pub mod frame_block;
pub mod glsl;
pub mod light_loops;

use super::{draw::conventions::DrawConventions, resources::Resources};
use crate::model::content::BUILTIN;
use vizir_formats::pipeline::Conventions;

/// Horde3D's usual name for its default pipeline.
const FORWARD_PIPELINE: &str = "pipelines/forward.pipeline.xml";

/// Horde3D draws as OpenGL does by default, and its content is made for that: colours as they are stored, depth from 0
/// to 1, positions from the scene's origin, mirrored meshes inside out, and rendered textures with the bottom row
/// first.
pub const CONVENTIONS: DrawConventions = DrawConventions {
    name: Conventions::Horde3D,
    picture_format: wgpu::TextureFormat::Rgba8Unorm,
    reversed_depth: false,
    is_eye_relative: false,
    corrects_mirrored_winding: false,
    has_anisotropic_filtering: false,
    flips_camera_textures: false,
};

/// Returns the content's own forward pipeline, if the materials that have been loaded are Horde3D's. Those have no
/// contexts for the built-in pipelines.
pub fn default_pipeline(resources: &Resources) -> Option<&'static str> {
    let asks_for_builtin_shader = resources.materials.iter().any(|(_, material)| {
        !material.has_substitute_shader && material.source.shader_name().is_some_and(|name| name.starts_with(BUILTIN))
    });
    (!asks_for_builtin_shader && resources.loader.content.has(FORWARD_PIPELINE)).then_some(FORWARD_PIPELINE)
}
