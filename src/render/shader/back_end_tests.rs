//! Translates the built-in shaders to HLSL and MSL, as wgpu does for Direct3D 12 and Metal. This needs no device.

use super::{
    blend_wrapper::BlendTerms,
    builtin_tests::{Section, combinations, every_option, tested_names},
    code::ShaderCode,
    fade::{self, FadeMethod},
    internal, oit_capture,
    program::{DUAL_SOURCE_BLENDING, HAS_SKY, PHYSICAL, WEATHERED, tone_map_defines},
    reflect, transmittance_capture, wgsl,
};
use crate::{
    model::{
        content::{self, Content},
        material::SamplerOptions,
    },
    render::device::{software::SoftwareTuning, target::AttachmentFormat},
};
use include_dir::{Dir, include_dir};
use naga::{
    Module, ShaderStage,
    back::{PipelineConstants, hlsl, msl, pipeline_constants::process_overrides},
    valid::{ValidationFlags, Validator},
};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::{collections::BTreeSet, error::Error};
use vizir_formats::{
    SourceLocation,
    shader::{RenderStates, Shader},
};

/// The renderer's sources, in which each of the engine's own passes lists the files that it joins.
static RENDERER: Dir = include_dir!("$CARGO_MANIFEST_DIR/src/render");

/// No passes of their own, but parts of the wrapped pixel shaders.
const CAPTURES: [&str; 2] = ["passes/oit_capture", "passes/transmittance_capture"];

/// Writes each entry point in both languages. Shader model 5.1 is what wgpu uses without DXC, and MSL 2.3 is macOS 11's.
fn translate(module: &Module) -> Result<(), Box<dyn Error>> {
    let capabilities = hlsl::supported_capabilities() & msl::supported_capabilities();
    let info = Validator::new(ValidationFlags::all(), capabilities).validate(module)?;
    let constants: PipelineConstants =
        module.overrides.iter().filter_map(|(_, it)| Some((it.name.clone()?, 1.0))).collect();
    for entry in &module.entry_points {
        let (module, info) = process_overrides(module, &info, Some((entry.stage, &entry.name)), &constants)?;
        let options = hlsl::Options { shader_model: hlsl::ShaderModel::V5_1, ..Default::default() };
        let in_hlsl = hlsl::Writer::new(String::new(), &options, &Default::default()).write(&module, &info, None)?;
        in_hlsl.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
        let options = msl::Options { lang_version: (2, 3), ..Default::default() };
        let (_, in_msl) = msl::write_string(&module, &info, &options, &Default::default())?;
        in_msl.entry_point_names.into_iter().try_for_each(|name| name.map(drop))?;
    }
    Ok(())
}

/// Translates a pixel shader as the engine wraps it, for fading, for OIT and for the transmittance map.
fn translate_wrapped(fragment: &Module, states: &RenderStates) -> Result<(), Box<dyn Error>> {
    let results = fragment.entry_points[0].function.result.iter();
    let mut outputs = results.flat_map(|result| reflect::bindings(fragment, result.binding.as_ref(), result.ty));
    let writes_depth = outputs.any(|output| *output == naga::Binding::BuiltIn(naga::BuiltIn::FragDepth));
    for method in [FadeMethod::Blend, FadeMethod::Dither] {
        let mut fading = fragment.clone();
        fade::wrap(&mut fading, method);
        translate(&fading)?;
    }
    // OIT takes no shader that has the scene's depth in group 2, or that writes a depth of its own.
    let reads_depth =
        fragment.global_variables.iter().any(|(_, it)| it.binding.is_some_and(|binding| binding.group == 2));
    let Some(terms) = BlendTerms::of(states).filter(|_| !reads_depth && !writes_depth) else { return Ok(()) };
    for samples in [1, 4] {
        let format = AttachmentFormat { color_count: 1, samples, ..AttachmentFormat::SHADOW_MAP };
        oit_capture::modules(fragment.clone(), terms, format, false)?.iter().try_for_each(translate)?;
        transmittance_capture::modules(fragment.clone(), terms, format, true)?.iter().try_for_each(translate)?;
    }
    Ok(())
}

/// The lines of the shaders' files, by file and number.
#[derive(Default)]
struct Lines {
    all: BTreeSet<(String, u32)>,
    translated: BTreeSet<(String, u32)>,
}

fn lines_of(code: &ShaderCode) -> impl Iterator<Item = (&str, u32)> {
    let statements = code.lines().filter(|(line, _)| !line.trim().is_empty() && !line.trim().starts_with('#'));
    statements.filter_map(|(_, place)| place.file_name().zip(place.line()))
}

/// Returns sets of the names that the engine defines, the two fullest first.
fn define_sets(code: &ShaderCode, has_weathering: bool) -> Vec<Vec<&str>> {
    let features: BTreeSet<_> = tested_names(code).filter(|name| name.starts_with("HAS_")).collect();
    let mut on_gpus = [&Vec::from_iter(features)[..], &[DUAL_SOURCE_BLENDING, "BLENDS"]].concat();
    on_gpus.extend(has_weathering.then_some(WEATHERED));
    let indoors = Vec::from_iter(on_gpus.iter().copied().filter(|&name| name != HAS_SKY));
    let mut sets = vec![[&on_gpus[..], &[PHYSICAL], &tone_map_defines(4)].concat(), on_gpus];
    for set in [&indoors[..], &[], SoftwareTuning::ON.defines(true)] {
        sets.extend([[set, &[PHYSICAL]].concat(), set.to_vec()]);
    }
    sets.extend([1, 2, 8, 16].map(|samples| [&[PHYSICAL][..], &tone_map_defines(samples)].concat()));
    sets.extend([tone_map_defines(4).to_vec(), vec!["TUBE", "TUBE_SOLID"], vec!["TUBE", "TUBE_SHADOW"]]);
    sets
}

/// Translates every context once, and again for each variant of up to two flags that has a line not yet translated.
fn translate_shader(name: &str) -> Lines {
    let shader = Shader::read(&SourceLocation::file(name), content::builtin(name).unwrap()).unwrap();
    let effect = &shader.effect;
    let mut lines = Lines::default();
    let mut searched = FxHashSet::default();
    let options = [every_option(effect), SamplerOptions::default()];
    for (context, program) in effect.contexts.iter().flat_map(|it| it.programs.iter().map(move |program| (it, program)))
    {
        let Section { code, flags } = Section::new(name, &shader, program);
        let translate_variant = |flags, options, defined: &[&str]| {
            let mut stage = wgsl::translate(&code, flags, options, defined, effect, &Content::default()).unwrap();
            stage.validate(code.stage, effect, code.place).unwrap();
            let outcome = translate(&stage.module);
            outcome
                .unwrap_or_else(|error| panic!("{name}, {}, flags {flags:#x}, {defined:?}: {error:?}", context.name));
            stage.module
        };
        let sets = define_sets(&code.code, effect.contexts.iter().any(|it| it.has_weathering));
        let is_new = searched.insert((&program.section, program.stage as u8));
        if code.stage == ShaderStage::Fragment && (is_new || context.states.blend.is_some()) {
            let outcome = translate_wrapped(&translate_variant(0, &options[1], &sets[1]), &context.states);
            outcome.unwrap_or_else(|error| panic!("{name}, {}, wrapped: {error:?}", context.name));
        }
        if !is_new {
            continue;
        }
        let owned = |(file, number): (&str, u32)| (file.to_owned(), number);
        lines.all.extend(lines_of(&code.code).map(owned));
        let mut left: FxHashSet<_> =
            lines_of(&code.code).filter(|&line| !lines.translated.contains(&owned(line))).collect();
        // Variants with more flags come first, since they have more lines. Pairs of flags get only the fullest sets.
        for flags in combinations(flags, 2).into_iter().rev() {
            let (sets, options) =
                if flags.count_ones() == 2 { (&sets[..2], &options[..1]) } else { (&sets[..], &options[..]) };
            for (defined, options) in sets.iter().flat_map(|set| options.iter().map(move |options| (set, options))) {
                if left.is_empty() {
                    break;
                }
                let live = wgsl::live_lines(&code.code, flags, options, defined, effect).unwrap();
                if lines_of(&live).any(|line| left.contains(&line)) {
                    translate_variant(flags, options, defined);
                    lines.translated.extend(lines_of(&live).map(owned));
                    left.retain(|&line| !lines.translated.contains(&owned(line)));
                }
            }
        }
    }
    lines
}

#[test]
fn the_shaders_translate_to_hlsl_and_msl() {
    let names: Vec<_> = content::builtin_names().into_iter().filter(|name| name.ends_with(".shader")).collect();
    let mut total = Lines::default();
    for Lines { all, translated } in names.par_iter().map(|name| translate_shader(name)).collect::<Vec<_>>() {
        total.all.extend(all);
        total.translated.extend(translated);
    }
    let missed: Vec<_> = total.all.difference(&total.translated).collect();
    // A few lines need three flags, or serve only authors' shaders that lack a uniform.
    assert!(200 * missed.len() < total.all.len(), "no variant has these lines: {missed:?}");
}

/// Returns the slices of shader files' names that are written out in a folder's sources.
fn listed_passes(folder: &'static Dir) -> Vec<Vec<&'static str>> {
    let is_pass = |files: &Vec<&str>| {
        let exists = |file: &&str| content::builtin(&format!("shaders/{file}.wgsl")).is_some();
        !files.is_empty() && files.iter().all(exists) && !files.iter().any(|file| CAPTURES.contains(file))
    };
    let sources = folder.files().filter(|file| !file.path().to_string_lossy().ends_with("tests.rs"));
    let slices = sources.filter_map(|file| file.contents_utf8()).flat_map(|text| text.split("&[").skip(1));
    let lists = slices.filter_map(|rest| Some(rest.split_once(']')?.0.split('"').skip(1).step_by(2).collect()));
    lists.filter(is_pass).chain(folder.dirs().flat_map(listed_passes)).collect()
}

#[test]
fn the_engines_own_passes_translate_to_hlsl_and_msl() {
    let passes = listed_passes(&RENDERER);
    for (files, samples) in passes.iter().flat_map(|files| [(files, 1), (files, 4)]) {
        let source = internal::source(files, samples).replace("OIT_GROUP", "0");
        let outcome = naga::front::wgsl::parse_str(&source).map_err(Into::into).and_then(|module| translate(&module));
        outcome.unwrap_or_else(|error| panic!("{files:?} with {samples} samples: {error:?}"));
    }
    let names = content::builtin_names();
    let files = names.iter().filter_map(|name| name.strip_prefix("builtin:shaders/")?.strip_suffix(".wgsl"));
    for file in files.filter(|file| file.starts_with("passes/") || file.starts_with("cull/")) {
        assert!(CAPTURES.contains(&file) || passes.iter().any(|pass| pass.contains(&file)), "no pass lists {file}");
    }
}

#[test]
fn code_that_only_vulkan_takes_is_refused() {
    let module = naga::front::wgsl::parse_str("@fragment @early_depth_test(force) fn main() {}").unwrap();
    assert!(translate(&module).is_err());
}
