//! Wraps any blended fragment shader so that its fragments go into the [transmittance map](crate::render::passes::transmittance).

use super::{
    blend_wrapper::{self, BlendTerms, CaptureShaders, WrappedShader, WrapperOutput},
    internal,
    program::Program,
};
use crate::render::device::{gpu::Gpu, target::AttachmentFormat};
use naga::Module;

/// `format` is that of the target whose translucent layers are captured. The error says why the program cannot be wrapped.
pub fn compile(gpu: &Gpu, program: &Program, format: AttachmentFormat) -> Result<CaptureShaders, String> {
    let _span = tracing::debug_span!("compile_transmittance_shader", shader = program.key.shader).entered();
    let tests_depth = program.states.keeps_nearer();
    blend_wrapper::compile(gpu, "transmittance capture", program, |fragment, terms| {
        modules(fragment, terms, format, tests_depth)
    })
}

/// Returns the shaders for the outer layers and for the inner ones. With `tests_depth`, opaque surfaces hide fragments.
pub(super) fn modules(
    fragment: Module,
    terms: BlendTerms,
    format: AttachmentFormat,
    tests_depth: bool,
) -> Result<[Module; 2], String> {
    let wrapped = WrappedShader::new(fragment, terms, format, WrapperOutput::ThreeColors)?;
    let capture = internal::source(&["include/layer_depths", "passes/transmittance_capture"], format.samples);
    let may_refract = terms.is_colored();
    let module = |is_inner: bool| {
        wrapped.with_code(&format!(
            "{capture}
            const VZX_INNER = {is_inner};
            const VZX_TESTS_DEPTH = {tests_depth};
            const VZX_MAY_REFRACT = {may_refract};"
        ))
    };
    Ok([module(false)?, module(true)?])
}
