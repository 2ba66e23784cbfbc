//! `compile WGSL`: conditionals applied, and the engine's and the material's declarations added.

use super::{
    code::{self, ShaderCode, StageCode},
    material_inputs,
    reflect::{self, TranslatedStage},
};
use crate::model::{content::Content, material::SamplerOptions, preprocess};
use vizir_formats::{
    Result, SourceLocation,
    shader::{Effect, Section},
};

const ENGINE: &str = "builtin:shaders/include/engine.wgsl";

/// `flags` is the material's mask, and `defines` are the other names that the code finds defined.
pub fn translate(
    StageCode { code, place, .. }: &StageCode,
    flags: u32,
    samplers: &SamplerOptions,
    defines: &[&str],
    effect: &Effect,
    content: &Content,
) -> Result<TranslatedStage> {
    let mut source = live_lines(code, flags, samplers, defines, effect)?;
    let engine = content.read(ENGINE, place)?;
    let engine = ShaderCode::expand(&Section::whole_file(&engine.place, &engine.bytes)?, ENGINE, content)?;
    for (line, _) in engine.lines() {
        source.push(line, (*place).clone());
    }
    material_inputs::declare(effect, samplers, &mut source, place);
    let module = naga::front::wgsl::parse_str(&source.text).map_err(|error| {
        // Of two clashing names, the author's comes first.
        let offset = error.labels().filter_map(|(span, _)| span.to_range()).map(|range| range.start).next();
        source.error(offset, place, error.message())
    })?;
    Ok(TranslatedStage { vertex_inputs: reflect::vertex_inputs(&module), module, source })
}

/// Returns the lines that the flags, the samplers and the defines leave of some code.
pub fn live_lines(
    code: &ShaderCode,
    flags: u32,
    samplers: &SamplerOptions,
    defines: &[&str],
    effect: &Effect,
) -> Result<ShaderCode> {
    let defines = code::flag_names(flags).chain(defines.iter().map(|&name| name.into()));
    apply_conditionals(code, defines.chain(material_inputs::defines(effect, samplers)).collect())
}

/// An `#ifdef` or `#ifndef` that has had no `#endif` yet.
struct OpenConditional<'a> {
    holds: bool,
    place: &'a SourceLocation,
}

/// Applies `#ifdef`, `#ifndef`, `#else`, `#endif` and `#define NAME`.
fn apply_conditionals(code: &ShaderCode, mut defines: Vec<String>) -> Result<ShaderCode> {
    let mut open: Vec<OpenConditional> = Vec::new();
    let mut kept = ShaderCode::default();
    for (line, place) in code.lines() {
        let is_live = open.iter().all(|conditional| conditional.holds);
        let directive = |name| preprocess::directive(line, name);
        let stray = || place.error("this line has no #ifdef before it");
        if let Some((name, wanted)) = directive("ifdef").zip(Some(true)).or(directive("ifndef").zip(Some(false))) {
            open.push(OpenConditional { holds: defines.iter().any(|defined| defined == name) == wanted, place });
        } else if directive("else").is_some() {
            open.last_mut().ok_or_else(stray)?.holds ^= true;
        } else if directive("endif").is_some() {
            open.pop().ok_or_else(stray)?;
        } else if let Some(name) = directive("define").filter(|name| !name.contains(char::is_whitespace)) {
            defines.extend(is_live.then(|| name.into()));
        } else if line.trim_start().starts_with('#') {
            return Err(place.error("WGSL code takes only #include, #ifdef, #ifndef, #else, #endif and #define NAME"));
        } else if is_live {
            kept.push(line, place.clone());
        }
    }
    open.last().map_or(Ok(kept), |conditional| Err(conditional.place.error("this line has no #endif")))
}
