//! The shaders of the engine's own passes, which no material or pipeline file names.

use crate::{
    model::content::builtin,
    render::device::{bindings, gpu::Gpu},
};

/// Joins files of `shaders`, given without their extension, and drops their include guards. `SAMPLED_TEXTURE` and
/// `SAMPLE_COUNT` are filled in for a target of so many samples.
pub fn source(files: &[&str], samples: u32) -> String {
    let read = |file| builtin(&format!("shaders/{file}.wgsl")).expect("the engine's own shaders are embedded");
    let joined: String = files.iter().map(|file| String::from_utf8_lossy(read(file))).collect();
    let joined: String = joined.split_inclusive('\n').filter(|line| !line.starts_with('#')).collect();
    let texture = if samples > 1 { "texture_multisampled_2d<f32>" } else { "texture_2d<f32>" };
    joined.replace("SAMPLED_TEXTURE", texture).replace("SAMPLE_COUNT", &format!("{samples}u"))
}

pub fn compile(gpu: &Gpu, label: &str, source: &str) -> wgpu::ShaderModule {
    let _span = tracing::debug_span!("compile_shader", shader = label).entered();
    let module = naga::front::wgsl::parse_str(source).expect("the engine's own shaders are valid");
    bindings::shader_module(gpu, label, module)
}
