//! Validates each context of the built-in shaders with no flag, each flag and each pair. This needs no device.

use super::{
    code::{ShaderCode, StageCode},
    program::{DUAL_SOURCE_BLENDING, PHYSICAL, WEATHERED, naga_stage, tone_map_defines},
    reflect, wgsl,
};
use crate::model::{
    content::{self, Content},
    material::SamplerOptions,
};
use crate::render::device::software::SoftwareTuning;
use rayon::prelude::*;
use std::collections::{BTreeMap, BTreeSet};
use vizir_formats::{
    Result, SourceLocation,
    shader::{Effect, Program, ProgramStage, SamplerKind, Shader, flag_bit},
};

/// A bit for each location that a stage writes or reads.
#[derive(Clone, Copy)]
struct Varyings {
    written: u32,
    read: u32,
}

/// A section's code, as one stage of any number of contexts.
pub struct Section<'a> {
    pub code: StageCode<'a>,
    /// The mask of the flags that the code tests. The others cannot change it.
    pub flags: u32,
}

pub fn tested_names(code: &ShaderCode) -> impl Iterator<Item = &str> {
    let directives = code.text.lines().map(str::trim).filter(|line| line.starts_with("#if"));
    directives.filter_map(|line| line.split_whitespace().nth(1))
}

impl<'a> Section<'a> {
    pub fn new(name: &str, shader: &Shader, program: &'a Program) -> Self {
        let code = ShaderCode::expand(shader.section(program).unwrap(), name, &Content::default()).unwrap();
        let flags = tested_names(&code).filter_map(flag_bit).fold(0, |mask, bit| mask | bit);
        Self { code: StageCode { stage: naga_stage(program.stage).unwrap(), code, place: &program.place }, flags }
    }

    fn validate(&self, shader: &Shader, flags: u32, options: &SamplerOptions, defined: &[&str]) -> Result<Varyings> {
        let mut translated = wgsl::translate(&self.code, flags, options, defined, &shader.effect, &Content::default())?;
        translated.validate(self.code.stage, &shader.effect, self.code.place)?;
        let module = &translated.module;
        let arguments = module.entry_points[0].function.arguments.iter();
        let bindings = arguments.flat_map(|argument| reflect::bindings(module, argument.binding.as_ref(), argument.ty));
        let read = bindings.fold(0, |mask, binding| match binding {
            naga::Binding::Location { location, .. } => mask | 1 << location,
            naga::Binding::BuiltIn(_) => mask,
        });
        Ok(Varyings { written: translated.output_locations(), read })
    }
}

/// Returns the masks of up to `most` of the flags in `mask`, where `most` is 1 or 2.
pub fn combinations(mask: u32, most: u32) -> BTreeSet<u32> {
    let singles = || (0..32).map(move |bit| mask & 1 << bit).chain([0]);
    singles().flat_map(|a| singles().map(move |b| a | b)).filter(|flags| flags.count_ones() <= most).collect()
}

/// Returns the options of a material that gives each sampler, with a UV mapping of its own.
pub fn every_option(effect: &Effect) -> SamplerOptions {
    let indices = || 0..effect.samplers.len();
    SamplerOptions {
        given: indices().filter(|&index| effect.samplers[index].is_optional).collect(),
        mapped: indices().filter(|&index| effect.samplers[index].kind == SamplerKind::Sampler2D).collect(),
    }
}

/// Returns the number of variants of contexts that it has validated.
fn validate(name: &str, text: &[u8]) -> Result<usize> {
    let shader = Shader::read(&SourceLocation::file(name), text)?;
    let key = |program: &Program| (program.section.clone(), program.stage as u8);
    let programs = shader.effect.contexts.iter().flat_map(|context| &context.programs);
    let sections: BTreeMap<_, _> =
        programs.map(|program| (key(program), Section::new(name, &shader, program))).collect();

    // What the engine defines: each feature of a scene's light, and whether the adapter is a software one.
    let names = sections.values().flat_map(|section| tested_names(&section.code.code));
    let all_features = Vec::from_iter(BTreeSet::from_iter(names.filter(|name| name.starts_with("HAS_"))));
    let tuning = SoftwareTuning::ON.defines(true);
    let on_software = [&all_features[..], tuning].concat();
    let mut count = 0;
    let on_gpus = [&all_features[..], &[DUAL_SOURCE_BLENDING]].concat();
    let physical = [&on_gpus[..], &[PHYSICAL]].concat();
    let weathered = if shader.effect.contexts.iter().any(|it| it.has_weathering) { &[WEATHERED][..] } else { &[] };
    let plain = &SamplerOptions::default();
    let full = &every_option(&shader.effect);
    for (defined, options, most) in [
        (&on_gpus[..], full, 2),
        (&on_software, plain, 2),
        (&physical, full, 2),
        (&[tuning, &[PHYSICAL]].concat(), plain, 1),
        (&[tuning, &[PHYSICAL], &tone_map_defines(4)].concat(), plain, 2),
        (&on_gpus, plain, 1),
        (&[&on_gpus[..], weathered].concat(), plain, 1),
        (&[&physical[..], weathered].concat(), full, 1),
        (&on_software, full, 1),
        (&[], plain, 1),
        (tuning, plain, 1),
        (SoftwareTuning::ON.defines(false), plain, 1),
    ] {
        let variants = sections
            .iter()
            .flat_map(|(key, section)| combinations(section.flags, most).into_iter().map(move |flags| (key, flags)));
        let validate = |(key, flags)| {
            let varyings =
                sections[key].validate(&shader, flags, options, defined).map(|varyings| ((key, flags), varyings));
            varyings.map_err(|error| {
                SourceLocation::default().error(format!("{error}, with flags {flags:#x} and {defined:?}"))
            })
        };
        let varyings: BTreeMap<_, _> = Vec::from_iter(variants).into_par_iter().map(validate).collect::<Result<_>>()?;
        for context in &shader.effect.contexts {
            let mask = context.programs.iter().fold(0, |mask, program| mask | sections[&key(program)].flags);
            for flags in combinations(mask, most) {
                let of = |stage| {
                    let key = key(context.programs.iter().find(|program| program.stage == stage)?);
                    Some(varyings[&(&key, flags & sections[&key].flags)])
                };
                if let (Some(vertex), Some(pixel)) = (of(ProgramStage::VertexShader), of(ProgramStage::PixelShader))
                    && pixel.read & !vertex.written != 0
                {
                    return Err(context.place.error(format!("a varying is not written, with flags {flags:#x}")));
                }
                count += 1;
            }
        }
    }
    Ok(count)
}

#[test]
fn every_context_is_valid_with_each_flag_and_each_pair() {
    let names = content::builtin_names().into_iter().filter(|name| name.ends_with(".shader"));
    let count: usize = names.map(|name| validate(&name, content::builtin(&name).unwrap()).unwrap()).sum();
    assert!(count > 1000, "only {count} variants were found");
}

#[test]
fn a_fault_that_takes_two_flags_in_a_later_context_is_found() {
    let shader = "[[FX]]
        context FIRST { VertexShader = compile WGSL VS; PixelShader = compile WGSL GOOD; }
        context SECOND { VertexShader = compile WGSL VS; PixelShader = compile WGSL BAD; }
        [[VS]]
        @vertex fn main() -> @builtin(position) vec4f { return vec4f(); }
        [[GOOD]]
        @fragment fn main() {}
        [[BAD]]
        @fragment fn main() {
        #ifdef _F04_One
        #ifdef _F32_Other
        let wrong: u32 = 0.5;
        #endif
        #endif
        }";
    let error = validate("own.shader", shader.as_bytes()).unwrap_err().to_string();
    assert!(error.contains("own.shader:12:") && error.contains("0x80000008"), "{error}");
}
