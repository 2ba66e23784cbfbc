//! `compile GLSL`: OpenGL's GLSL, from 1.10 on, rewritten into the Vulkan GLSL that naga reads.
//!
//! Each uniform, attribute, varying and output becomes a plain global variable. A new `main` fills those from the
//! engine's buffers, calls the author's, and passes the results on. So the author's own functions need few changes,
//! and their scopes need no tracking.

mod declaration;
mod interface;
mod repairs;
mod samplers;
mod tokens;

use crate::render::shader::{
    code::{ShaderCode, StageCode},
    reflect::TranslatedStage,
};
use declaration::Declaration;
use interface::{Interface, Varying};
use samplers::Samplers;
use vizir_formats::{Result, shader::Effect};

/// The [`GlslFrontend`](crate::render::shader::program::GlslFrontend).
pub fn translate(stages: &[StageCode], effect: &Effect, flags: u32) -> Result<Vec<TranslatedStage>> {
    let mut varyings = Vec::new();
    stages.iter().map(|stage| translate_stage(stage, effect, flags, &mut varyings)).collect()
}

/// A vertex stage adds its outputs to `varyings`, where the fragment stage finds them.
fn translate_stage(
    &StageCode { stage, ref code, place }: &StageCode,
    effect: &Effect,
    flags: u32,
    varyings: &mut Vec<Varying>,
) -> Result<TranslatedStage> {
    let mut trees = tokens::read(code, flags)?;
    let mut interface = Interface::new(stage, effect, varyings, place);
    interface.rename_builtins(&mut trees);
    repairs::apply(&mut trees);
    let declarations = declaration::split(trees);
    let samplers = Samplers::new(&declarations, stage);
    let mut source = ShaderCode::default();
    interface.write_header(&mut source);
    for mut trees in declarations {
        samplers.rewrite(&mut trees);
        match Declaration::parse(&trees) {
            Some(declaration) => interface.declare(&declaration, &mut source)?,
            None => tokens::write(&trees, &mut source),
        }
    }
    let vertex_inputs = interface.write_main(&mut source)?;
    let module = naga::front::glsl::Frontend::default().parse(&stage.into(), &source.text).map_err(|errors| {
        let first = errors.errors.first();
        let cause = first.map(|error| error.kind.to_string().replace("vz_", "")).unwrap_or_default();
        source.error(first.and_then(|error| error.meta.to_range()).map(|range| range.start), place, cause)
    })?;
    Ok(TranslatedStage { module, source, vertex_inputs })
}
