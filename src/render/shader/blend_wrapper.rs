//! Wraps any blended fragment shader, WGSL or GLSL, so that the engine's code gets its fragments before they are blended.
//!
//! The author's entry point becomes a plain function, which a new one calls between two stubs. naga writes that out as
//! WGSL, and the engine's code then takes the stubs' place.

use super::{
    ir::{self, add, builtin, call},
    program::Program,
    reflect,
};
use crate::render::device::{bindings, gpu::Gpu, target::AttachmentFormat};
use naga::{
    Binding, BuiltIn, Expression, Function, FunctionArgument, Handle, Module, Span, Statement, TypeInner, valid,
};
use vizir_formats::shader::{BlendFactor, RenderStates};

const STUBS: &str = "
fn vzx_before(position: vec4f) -> vec2f { return vec2f(); }
fn vzx_after(position: vec4f, slopes: vec2f, covered: u32, authored: vec4f, second: vec4f) -> RESULT { return RESULT(); }";

/// Where a pass sends the fragments of blended materials.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Capture {
    ABuffer,
    Transmittance,
}

/// Either capture draws its geometry twice, with one of these each time.
#[derive(Clone)]
pub struct CaptureShaders {
    pub first: wgpu::ShaderModule,
    pub second: wgpu::ShaderModule,
    /// Some colours may get through its fragments more than others.
    pub has_colored_transmittance: bool,
}

/// What a wrapped shader returns.
#[derive(Clone, Copy, PartialEq)]
pub enum WrapperOutput {
    /// The author's result, into the author's target.
    Authored,
    /// The columns of the `mat3x4f` that `vzx_after` gives, into buffers of one sample a pixel.
    ThreeColors,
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
    /// Returns `None` for states that do not blend, or whose result is not of that form.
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
        Some(Self { source_factor, transmittance })
    }

    /// Returns whether some colours may get through more than others.
    pub(super) fn is_colored(self) -> bool {
        self.transmittance.contains("rgb")
    }
}

/// Returns whether a program's blending is a radiance and a transmittance. Its code may still not allow wrapping.
pub fn supports(program: &Program) -> bool {
    BlendTerms::of(&program.states).is_some() && program.blended_fragment.is_some()
}

/// Compiles the two shaders that `modules` makes of a program's. The error says why the program cannot be wrapped.
pub(super) fn compile(
    gpu: &Gpu,
    label: &str,
    program: &Program,
    modules: impl FnOnce(Module, BlendTerms) -> Result<[Module; 2], String>,
) -> Result<CaptureShaders, String> {
    let (terms, fragment) =
        BlendTerms::of(&program.states).zip(program.blended_fragment.clone()).ok_or("it does not blend")?;
    let [first, second] =
        modules(fragment, terms)?.map(|module| gpu.checked(|| bindings::shader_module(gpu, label, module)));
    Ok(CaptureShaders { first: first?, second: second?, has_colored_transmittance: terms.is_colored() })
}

/// A wrapped shader that lacks `vzx_before` and `vzx_after`.
pub(super) struct WrappedShader {
    module: Module,
    /// With `VZX_CLAMPED`, `VZX_REVERSED`, `vzx_radiance` and `vzx_transmittance`, which `oit_capture.wgsl` explains.
    text: String,
}

impl WrappedShader {
    /// `format` is that of the author's target.
    pub fn new(
        fragment: Module,
        BlendTerms { source_factor, transmittance }: BlendTerms,
        format: AttachmentFormat,
        output: WrapperOutput,
    ) -> Result<Self, String> {
        let samples = if output == WrapperOutput::Authored { format.samples } else { 1 };
        let module = wrap(fragment, samples, output)
            .ok_or("its pixel shader must return one vec4 colour, and run once a pixel")?;
        let mut validator = valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::all());
        let info = validator.validate(&module).map_err(|error| error.to_string())?;
        let text = naga::back::wgsl::write_string(&module, &info, naga::back::wgsl::WriterFlags::empty());
        let text = text.map_err(|error| error.to_string())?.replace("fn vzx_", "fn vzx_stub_");
        let is_clamped = !matches!(format.color, wgpu::TextureFormat::Rgba16Float | wgpu::TextureFormat::Rgba32Float);
        let is_reversed = format.reversed_depth;
        let text = format!(
            "{text}
            const VZX_CLAMPED = {is_clamped};
            const VZX_REVERSED = {is_reversed};
            fn vzx_radiance(c: vec4f, second: vec4f) -> vec3f {{ return c.rgb * {source_factor}; }}
            fn vzx_transmittance(c: vec4f, second: vec4f) -> vec3f {{ return vec3f({transmittance}); }}"
        );
        Ok(Self { module, text })
    }

    /// Completes it with WGSL that defines the two functions.
    pub fn with_code(&self, code: &str) -> Result<Module, String> {
        let text = [&self.text, code].join("\n");
        let mut module = naga::front::wgsl::parse_str(&text).map_err(|error| error.message().to_owned())?;
        for (_, original) in self.module.global_variables.iter().filter(|(_, global)| global.binding.is_some()) {
            let copy = module.global_variables.iter().find(|(_, global)| global.binding == original.binding);
            if let Some(copy_type) = copy.map(|(_, copy)| copy.ty) {
                restore_layout(&self.module, original.ty, &mut module, copy_type);
            }
        }
        Ok(module)
    }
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

fn wrap(mut module: Module, samples: u32, output: WrapperOutput) -> Option<Module> {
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

    let [before, after] = add_stubs(&mut module, output)?;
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
    let captured = call(&mut main, after, vec![position, slopes, covered, color, second]);
    let value = match output {
        WrapperOutput::Authored => returned,
        WrapperOutput::ThreeColors => colors_of_columns(&mut module, &mut main, captured, vec4),
    };
    main.body.push(Statement::Return { value: Some(value) }, Span::UNDEFINED);
    module.entry_points[0].function = main;
    Some(module)
}

/// Gives an entry point three colours as its result, and returns that result for the columns of a matrix.
fn colors_of_columns(
    module: &mut Module,
    main: &mut Function,
    matrix: Handle<Expression>,
    vec4: Handle<naga::Type>,
) -> Handle<Expression> {
    let member = |location| naga::StructMember {
        name: None,
        ty: vec4,
        binding: Some(Binding::Location {
            location,
            interpolation: Some(naga::Interpolation::Perspective),
            sampling: None,
            blend_src: None,
            per_primitive: false,
        }),
        offset: 16 * location,
    };
    let inner = TypeInner::Struct { members: (0..3).map(member).collect(), span: 48 };
    let ty = module.types.insert(naga::Type { name: Some("VzxColors".into()), inner }, Span::UNDEFINED);
    main.result = Some(naga::FunctionResult { ty, binding: None });
    let components = (0..3).map(|index| add(main, Expression::AccessIndex { base: matrix, index })).collect();
    add(main, Expression::Compose { ty, components })
}

/// Adds functions with the signatures of [`STUBS`]. Their bodies are never run, and only have to be valid.
fn add_stubs(module: &mut Module, output: WrapperOutput) -> Option<[Handle<Function>; 2]> {
    let result = if output == WrapperOutput::Authored { "vec4f" } else { "mat3x4f" };
    let stubs = naga::front::wgsl::parse_str(&STUBS.replace("RESULT", result)).ok()?;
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
