//! `compile WGSL`: conditionals applied, and the engine's and the material's declarations added.

use super::{
    reflect::{self, Slot, Translated},
    source::{self, Source},
};
use crate::model::content::Content;
use vizir_formats::{
    Result, SourceLocation,
    shader::{Effect, SamplerKind, Section, Usage},
};

const ENGINE: &str = "builtin:shaders/include/engine.wgsl";

/// `place` is the line that asks for the code.
pub fn translate(
    code: &Source,
    (flags, defined): (u32, &[&str]),
    effect: &Effect,
    content: &Content,
    place: &SourceLocation,
) -> Result<Translated> {
    let mut source =
        conditionals(code, source::flag_names(flags).chain(defined.iter().map(|&name| name.into())).collect())?;
    let engine = content.read(ENGINE, place)?;
    let engine = Source::expand(&Section::whole_file(&engine.place, &engine.bytes)?, ENGINE, content)?;
    engine.lines().for_each(|(line, _)| source.push(line, place.clone()));
    declare(effect, &mut source, place);
    let module = naga::front::wgsl::parse_str(&source.text).map_err(|error| {
        // Of two clashing names, the author's comes first.
        let offset = error.labels().filter_map(|(span, _)| span.to_range()).map(|range| range.start).next();
        source.error(offset, place, error.message())
    })?;
    let inputs = reflect::inputs(&module);
    Ok(Translated { module, source, inputs })
}

/// Applies `#ifdef`, `#ifndef`, `#else`, `#endif` and `#define NAME`.
fn conditionals(code: &Source, mut defined: Vec<String>) -> Result<Source> {
    let (mut open, mut kept) = (Vec::<(bool, &SourceLocation)>::new(), Source::default());
    for (line, place) in code.lines() {
        let (is_live, directive) = (open.iter().all(|&(holds, _)| holds), |name| source::directive(line, name));
        let stray = || place.error("this line has no #ifdef before it");
        if let Some((name, wanted)) = directive("ifdef").zip(Some(true)).or(directive("ifndef").zip(Some(false))) {
            open.push((defined.iter().any(|known| known == name) == wanted, place));
        } else if directive("else").is_some() {
            open.last_mut().ok_or_else(stray)?.0 ^= true;
        } else if directive("endif").is_some() {
            open.pop().ok_or_else(stray)?;
        } else if let Some(name) = directive("define").filter(|name| !name.contains(char::is_whitespace)) {
            defined.extend(is_live.then(|| name.into()));
        } else if line.trim_start().starts_with('#') {
            return Err(place.error("WGSL code takes only #include, #ifdef, #ifndef, #else, #endif and #define NAME"));
        } else if is_live {
            kept.push(line, place.clone());
        }
    }
    open.last().map_or(Ok(kept), |(_, place)| Err(place.error("this line has no #endif")))
}

fn declare(effect: &Effect, source: &mut Source, place: &SourceLocation) {
    if !effect.uniforms.is_empty() {
        source.push("struct Material {", place.clone());
        for uniform in &effect.uniforms {
            let kind = if uniform.is_vector { "vec4f" } else { "f32" };
            source.push(&format!("@size(16) {}: {kind},", uniform.name), uniform.place.clone());
        }
        source.push("}\n@group(1) @binding(0) var<uniform> material: Material;", place.clone());
    }
    for (index, sampler) in effect.samplers.iter().enumerate() {
        let kind = match (sampler.usage, sampler.kind) {
            (Usage::ComputeImageRO, _) => "texture_storage_2d<rgba8unorm, read>",
            (Usage::ComputeImageWO, _) => "texture_storage_2d<rgba8unorm, write>",
            (Usage::ComputeImageRW, _) => "texture_storage_2d<rgba8unorm, read_write>",
            (_, SamplerKind::Sampler2D) => "texture_2d<f32>",
            (_, SamplerKind::SamplerCube) => "texture_cube<f32>",
            (_, SamplerKind::Sampler3D) => "texture_3d<f32>",
        };
        let (name, [texture, reader]) =
            (&sampler.name, [Slot::Texture(index), Slot::Sampler(index)].map(Slot::binding));
        let text = format!(
            "@group(1) @binding({texture}) var {name}: {kind}; @group(1) @binding({reader}) var {name}_sampler: sampler;"
        );
        source.push(&text, sampler.place.clone());
    }
    // Only the code knows what a buffer holds, so it declares the buffer itself, at this binding.
    for (index, name) in effect.buffers.iter().enumerate() {
        source.push(&format!("const {name}_binding = {};", Slot::Buffer(index).binding()), place.clone());
    }
}
