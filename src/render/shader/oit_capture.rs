//! Wraps any blended fragment shader, WGSL or GLSL, so that its fragments go into the A-buffer of order-independent
//! transparency (OIT) in place of being blended.
//!
//! The author's entry point becomes a plain function, which a new one calls between two stubs. naga writes that out as
//! WGSL, and `oit_capture.wgsl` then takes the stubs' place.

use super::{
    internal,
    ir::{self, add, builtin, call},
    program::Program,
    reflect,
};
use crate::render::device::{
    bindings,
    gpu::Gpu,
    target::{AttachmentFormat, sample_pattern},
};
use naga::{
    Binding, BuiltIn, Expression, Function, FunctionArgument, Handle, Module, Span, Statement, TypeInner, valid,
};
use vizir_formats::shader::{BlendFactor, RenderStates};
use wgpu::StorageTextureAccess;

const STUBS: &str = "
fn vzx_before(position: vec4f) -> vec2f { return vec2f(); }
fn vzx_after(position: vec4f, slopes: vec2f, covered: u32, authored: vec4f, second: vec4f) -> vec4f { return authored; }";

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

#[derive(Clone)]
pub struct CaptureShaders {
    pub capture: wgpu::ShaderModule,
    /// For the second drawing of pixels that overflowed.
    pub spill: wgpu::ShaderModule,
    /// Some colours may get through its fragments more than others.
    pub has_colored_transmittance: bool,
}

/// A blend mode as `radiance + transmittance * destination`. Both are WGSL for a fragment of colour `c`, and of the
/// second colour `second`.
#[derive(Clone, Copy)]
pub(super) struct BlendTerms {
    /// What `c.rgb` is multiplied by to give the radiance.
    source_factor: &'static str,
    transmittance: &'static str,
}

impl BlendTerms {
    /// Returns `None` unless the states allow fragments to be blended later, in any grouping.
    pub(super) fn of(states: &RenderStates) -> Option<Self> {
        let of_fragment = |factor| match factor {
            BlendFactor::Zero => Some("0.0"),
            BlendFactor::One => Some("1.0"),
            BlendFactor::SrcAlpha => Some("c.a"),
            BlendFactor::OneMinusSrcAlpha => Some("(1.0 - c.a)"),
            BlendFactor::SrcColor => Some("c.rgb"),
            BlendFactor::OneMinusSrcColor => Some("(1.0 - c.rgb)"),
            BlendFactor::Src1Color => Some("second.rgb"),
            _ => None,
        };
        // The transmittance must stay between 0 and 1.
        let [source_factor, transmittance] = match states.blend? {
            [BlendFactor::DestColor, BlendFactor::Zero] => ["0.0", "c.rgb"],
            [BlendFactor::OneMinusDestColor, BlendFactor::One] => ["1.0", "(1.0 - c.rgb)"],
            [source, destination] => [of_fragment(source)?, of_fragment(destination)?],
        };
        let only_tests_depth = states.keeps_nearer() && !states.depth_write && !states.alpha_to_coverage;
        only_tests_depth.then_some(Self { source_factor, transmittance })
    }
}

/// Returns whether a program's states allow OIT. Its code may still not.
pub fn supports(program: &Program) -> bool {
    BlendTerms::of(&program.states).is_some() && program.blended_fragment.is_some()
}

/// The error says why the program cannot be wrapped.
pub fn compile(gpu: &Gpu, program: &Program, format: AttachmentFormat) -> Result<CaptureShaders, String> {
    let _span = tracing::debug_span!("compile_oit_shader", shader = program.key.shader).entered();
    let (terms, fragment) =
        BlendTerms::of(&program.states).zip(program.blended_fragment.clone()).ok_or("it does not blend")?;
    let tests_early = gpu.device.features().contains(wgpu::Features::SHADER_EARLY_DEPTH_TEST);
    let [capture, spill] = modules(fragment, terms, format, tests_early)?;
    let compile = |module| gpu.checked(|| bindings::shader_module(gpu, "OIT capture", module));
    let has_colored_transmittance = terms.transmittance.contains("rgb");
    Ok(CaptureShaders { capture: compile(capture)?, spill: compile(spill)?, has_colored_transmittance })
}

/// Returns the shaders that capture and that spill. With `tests_early`, the depth test comes before them.
pub(super) fn modules(
    fragment: Module,
    BlendTerms { source_factor, transmittance }: BlendTerms,
    format: AttachmentFormat,
    tests_early: bool,
) -> Result<[Module; 2], String> {
    let wrapped =
        wrap(fragment, format.samples).ok_or("its pixel shader must return one vec4 colour, and run once a pixel")?;
    let mut validator = valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::all());
    let info = validator.validate(&wrapped).map_err(|error| error.to_string())?;
    let text = naga::back::wgsl::write_string(&wrapped, &info, naga::back::wgsl::WriterFlags::empty());
    let text = text.map_err(|error| error.to_string())?.replace("fn vzx_", "fn vzx_stub_");
    let is_clamped = !matches!(format.color, wgpu::TextureFormat::Rgba16Float | wgpu::TextureFormat::Rgba32Float);
    let is_reversed = format.reversed_depth;
    let capture = internal::source(&["passes/oit_records", "passes/oit_capture"], format.samples);
    let capture = capture.replace("OIT_GROUP", "2");
    let depth_tests = sample_pattern(format.samples)
        .enumerate()
        .map(|(sample, offset)| format!("vzx_depth_test(at, slopes, {sample}u, vec2f({}, {}))", offset.x, offset.y));
    let visible_samples =
        if tests_early && format.samples == 1 { "1u".into() } else { depth_tests.collect::<Vec<_>>().join(" | ") };
    let module = |spills: bool| -> Result<Module, String> {
        let text = format!(
            "{text}{capture}
            const VZX_SPILLS = {spills};
            const VZX_CLAMPED = {is_clamped};
            const VZX_REVERSED = {is_reversed};
            fn vzx_visible_samples(at: vec4f, slopes: vec2f) -> u32 {{ return {visible_samples}; }}
            fn vzx_radiance(c: vec4f, second: vec4f) -> vec3f {{ return c.rgb * {source_factor}; }}
            fn vzx_transmittance(c: vec4f, second: vec4f) -> vec3f {{ return vec3f({transmittance}); }}"
        );
        let mut module = naga::front::wgsl::parse_str(&text).map_err(|error| error.message().to_owned())?;
        for (_, original) in wrapped.global_variables.iter().filter(|(_, global)| global.binding.is_some()) {
            let copy = module.global_variables.iter().find(|(_, global)| global.binding == original.binding);
            if let Some(copy_type) = copy.map(|(_, copy)| copy.ty) {
                restore_layout(&wrapped, original.ty, &mut module, copy_type);
            }
        }
        // A shader that stores is otherwise run for hidden fragments too.
        module.entry_points[0].early_depth_test = tests_early.then_some(naga::EarlyDepthTest::Force);
        Ok(module)
    };
    Ok([module(false)?, module(true)?])
}

/// naga writes no `@size` or `@align`, so a type that has been through its WGSL gets its offsets from the original.
fn restore_layout(from: &Module, original: Handle<naga::Type>, to: &mut Module, copy: Handle<naga::Type>) {
    let mut restored = to.types[copy].clone();
    match (&from.types[original].inner, &mut restored.inner) {
        (TypeInner::Struct { members: originals, span: size }, TypeInner::Struct { members, span }) => {
            *span = *size;
            for (original, member) in originals.iter().zip(members) {
                member.offset = original.offset;
                restore_layout(from, original.ty, to, member.ty);
            }
        }
        (TypeInner::Array { base: original, stride: step, .. }, TypeInner::Array { base, stride, .. }) => {
            *stride = *step;
            restore_layout(from, *original, to, *base);
        }
        _ => {}
    }
    if to.types.get(&restored).is_none() {
        to.types.replace(copy, restored);
    }
}

fn wrap(mut module: Module, samples: u32) -> Option<Module> {
    let entry = &module.entry_points.first()?.function;
    let result = entry.result.clone()?;
    let outputs = reflect::bindings(&module, result.binding.as_ref(), result.ty);
    let mut inputs =
        entry.arguments.iter().flat_map(|input| reflect::bindings(&module, input.binding.as_ref(), input.ty));
    let is_per_sample = |input: &Binding| {
        matches!(
            input,
            Binding::BuiltIn(BuiltIn::SampleIndex) | Binding::Location { sampling: Some(naga::Sampling::Sample), .. }
        )
    };
    let is_color = |output: &&Binding| matches!(output, Binding::Location { location: 0, .. });
    if outputs.is_empty() || !outputs.iter().all(is_color) || inputs.any(is_per_sample) {
        return None;
    }
    // The places of the colours among the members of a result that is a struct.
    let second_index = outputs.iter().position(|output| reflect::is_second_color(output));
    let first_index = u32::from(second_index == Some(0));

    let [before, after] = add_stubs(&mut module)?;
    let ir::Wrapper { mut main, authored, arguments } = ir::demote_entry_point(&mut module);

    let [vec4, _, mask, _] = [0, 1, 2, 3].map(|index| module.functions[after].arguments[index].ty);
    let position = builtin(&module, &mut main, BuiltIn::Position { invariant: false }, vec4);
    let covered = match samples {
        // naga's SPIR-V for the sample mask is not valid, so it is read only where it is needed.
        1 => add(&mut main, Expression::Literal(naga::Literal::U32(1))),
        _ => builtin(&module, &mut main, BuiltIn::SampleMask, mask),
    };
    let slopes = call(&mut main, before, vec![position]);
    let returned = call(&mut main, authored, arguments);
    let mut member = |index| add(&mut main, Expression::AccessIndex { base: returned, index });
    let color = if result.binding.is_some() { returned } else { member(first_index) };
    let second = second_index.map_or(color, |index| member(index as u32));
    call(&mut main, after, vec![position, slopes, covered, color, second]);
    main.body.push(Statement::Return { value: Some(returned) }, Span::UNDEFINED);
    module.entry_points[0].function = main;
    Some(module)
}

/// Adds functions with the signatures of [`STUBS`]. Their bodies are never run, and only have to be valid.
fn add_stubs(module: &mut Module) -> Option<[Handle<Function>; 2]> {
    let stubs = naga::front::wgsl::parse_str(STUBS).ok()?;
    let copy = |(_, stub): (_, &Function)| {
        let mut local = |ty| module.types.insert(stubs.types[ty].clone(), Span::UNDEFINED);
        let arguments =
            stub.arguments.iter().map(|input| FunctionArgument { ty: local(input.ty), ..input.clone() }).collect();
        let ty = local(stub.result.as_ref()?.ty);
        let result = Some(naga::FunctionResult { ty, binding: None });
        let mut function = Function { name: stub.name.clone(), arguments, result, ..Function::default() };
        let value = Some(add(&mut function, Expression::ZeroValue(ty)));
        function.body.push(Statement::Return { value }, Span::UNDEFINED);
        Some(module.functions.append(function, Span::UNDEFINED))
    };
    stubs.functions.iter().map(copy).collect::<Option<Vec<_>>>()?.try_into().ok()
}
