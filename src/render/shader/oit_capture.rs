//! Wraps any blended fragment shader so that its fragments go into the A-buffer of order-independent transparency (OIT) in
//! place of being blended.

use super::{
    blend_wrapper::{self, BlendTerms, CaptureShaders, WrappedShader, WrapperOutput},
    internal,
    program::Program,
};
use crate::render::device::{
    bindings,
    gpu::Gpu,
    target::{AttachmentFormat, sample_pattern},
};
use naga::Module;
use wgpu::StorageTextureAccess;

/// The A-buffer's records are texels of this format.
pub const RECORD_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba32Uint;

pub const TILE_FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::R32Uint;
pub const TILE_TABLE: wgpu::BindingType = bindings::storage_texture(TILE_FORMAT, StorageTextureAccess::ReadOnly);

/// Returns the layout of bind group 2 while fragments are captured.
pub fn layout(gpu: &Gpu, samples: u32) -> wgpu::BindGroupLayout {
    let records = bindings::storage_texture(RECORD_FORMAT, StorageTextureAccess::WriteOnly);
    let types =
        [bindings::DYNAMIC_UNIFORM, bindings::READ_WRITE_STORAGE, TILE_TABLE, records, bindings::depth_buffer(samples)];
    bindings::layout(gpu, "OIT capture", wgpu::ShaderStages::FRAGMENT, &types)
}

/// Returns whether a program's states allow its fragments to be blended later, in any grouping. Its code may still not.
pub fn supports(program: &Program) -> bool {
    let states = &program.states;
    blend_wrapper::supports(program) && states.keeps_nearer() && !states.depth_write && !states.alpha_to_coverage
}

/// The error says why the program cannot be wrapped.
pub fn compile(gpu: &Gpu, program: &Program, format: AttachmentFormat) -> Result<CaptureShaders, String> {
    let _span = tracing::debug_span!("compile_oit_shader", shader = program.key.shader).entered();
    let tests_early = gpu.device.features().contains(wgpu::Features::SHADER_EARLY_DEPTH_TEST);
    blend_wrapper::compile(gpu, "OIT capture", program, |fragment, terms| modules(fragment, terms, format, tests_early))
}

/// Returns the shaders that capture and that spill. With `tests_early`, the depth test comes before them.
pub(super) fn modules(
    fragment: Module,
    terms: BlendTerms,
    format: AttachmentFormat,
    tests_early: bool,
) -> Result<[Module; 2], String> {
    let wrapped = WrappedShader::new(fragment, terms, format, WrapperOutput::Authored)?;
    let capture = internal::source(&["passes/oit_records", "passes/oit_capture"], format.samples);
    let capture = capture.replace("OIT_GROUP", "2");
    let depth_tests = sample_pattern(format.samples)
        .enumerate()
        .map(|(sample, offset)| format!("vzx_depth_test(at, slopes, {sample}u, vec2f({}, {}))", offset.x, offset.y));
    let visible_samples =
        if tests_early && format.samples == 1 { "1u".into() } else { depth_tests.collect::<Vec<_>>().join(" | ") };
    let module = |spills: bool| -> Result<Module, String> {
        let mut module = wrapped.with_code(&format!(
            "{capture}
            const VZX_SPILLS = {spills};
            fn vzx_visible_samples(at: vec4f, slopes: vec2f) -> u32 {{ return {visible_samples}; }}"
        ))?;
        // A shader that stores is otherwise run for hidden fragments too.
        module.entry_points[0].early_depth_test = tests_early.then_some(naga::EarlyDepthTest::Force);
        Ok(module)
    };
    Ok([module(false)?, module(true)?])
}
