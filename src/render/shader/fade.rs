//! Makes any pixel shader, WGSL or GLSL, draw its material partly faded.
//!
//! The author's entry point becomes a plain function, which a new one calls. The opacity is a uniform, so one program
//! serves every step of a fade.

use super::{
    ir::{self, add, builtin, call},
    reflect::{self, MaterialSlot},
};
use naga::{
    BinaryOperator, Binding, BuiltIn, Expression, Function, Handle, Literal, MathFunction, Module, Scalar, Span,
    Statement, Type, TypeInner, VectorSize,
};
use vizir_formats::shader::{BlendFactor, RenderStates};

/// The steps along x and y of Roberts's R2 sequence, whose fractions cover any small square of texels evenly.
const R2: [f32; 4] = [0.754_877_7, 0.569_840_3, 0.0, 0.0];

/// What fading does to a fragment.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum FadeMethod {
    /// The fragment is blended with a lower opacity.
    Blend,
    /// The fragment may be discarded. A shadow map holds no opacity, but filtering averages the texels that are left.
    Dither,
}

/// Returns the states with which a context blends while it fades.
pub fn blended_states(declared: RenderStates) -> RenderStates {
    let blend = declared.blend.or(Some([BlendFactor::SrcAlpha, BlendFactor::OneMinusSrcAlpha]));
    RenderStates { blend, depth_write: false, alpha_to_coverage: false, ..declared }
}

/// Returns the uniform for a context of these states: what its colour is multiplied by, what is then added, and the
/// opacity.
pub fn uniform(declared: &RenderStates, opacity: f32) -> [[f32; 4]; 3] {
    let [scale, bias] = match declared.blend {
        // The alpha of a context that does not blend means nothing.
        None if !declared.alpha_to_coverage => [[1.0, 1.0, 1.0, 0.0], [0.0, 0.0, 0.0, opacity]],
        None | Some([BlendFactor::SrcAlpha, _]) => [[1.0, 1.0, 1.0, opacity], [0.0; 4]],
        // A filter fades to white.
        Some([BlendFactor::DestColor, BlendFactor::Zero] | [BlendFactor::Zero, BlendFactor::SrcColor]) => {
            [[opacity; 4], [1.0 - opacity; 4]]
        }
        Some(_) => [[opacity; 4], [0.0; 4]],
    };
    [scale, bias, [opacity; 4]]
}

/// Changes a valid module whose one entry point is a pixel shader.
pub fn wrap(module: &mut Module, method: FadeMethod) {
    let mut add_type = |inner| module.types.insert(Type { name: None, inner }, Span::UNDEFINED);
    let vec4 = add_type(TypeInner::Vector { size: VectorSize::Quad, scalar: Scalar::F32 });
    let ty = add_type(TypeInner::Matrix { columns: VectorSize::Tri, rows: VectorSize::Quad, scalar: Scalar::F32 });
    let uniform = module.global_variables.append(
        naga::GlobalVariable {
            name: Some("engine_fade".into()),
            space: naga::AddressSpace::Uniform,
            binding: Some(naga::ResourceBinding { group: 1, binding: MaterialSlot::Fade.binding() }),
            ty,
            init: None,
            memory_decorations: Default::default(),
        },
        Span::UNDEFINED,
    );
    let ir::Wrapper { mut main, authored, arguments } = ir::demote_entry_point(module);
    let pointer = add(&mut main, Expression::GlobalVariable(uniform));
    let base = add(&mut main, Expression::Load { pointer });
    let [scale, bias, opacity] = [0, 1, 2].map(|index| add(&mut main, Expression::AccessIndex { base, index }));

    let value = match main.result.clone() {
        Some(result) => {
            let authored_value = call(&mut main, authored, arguments);
            let fade = |main: &mut Function, color| {
                let left = add(main, Expression::Binary { op: BinaryOperator::Multiply, left: color, right: scale });
                add(main, Expression::Binary { op: BinaryOperator::Add, left, right: bias })
            };
            let is_color = |binding: &Option<Binding>, ty: Handle<Type>| {
                let is_vec4 = module.types[ty].inner == module.types[vec4].inner;
                method == FadeMethod::Blend && is_vec4 && matches!(binding, Some(Binding::Location { .. }))
            };
            Some(match &module.types[result.ty].inner {
                TypeInner::Struct { members, .. } => {
                    let mut components = Vec::new();
                    for (index, member) in (0..).zip(members) {
                        let member_value = add(&mut main, Expression::AccessIndex { base: authored_value, index });
                        let is_second = member.binding.as_ref().is_some_and(reflect::is_second_color);
                        components.push(if is_second {
                            faded_to_white(&mut main, member_value, opacity)
                        } else if is_color(&member.binding, member.ty) {
                            fade(&mut main, member_value)
                        } else {
                            member_value
                        });
                    }
                    add(&mut main, Expression::Compose { ty: result.ty, components })
                }
                _ if is_color(&result.binding, result.ty) => fade(&mut main, authored_value),
                _ => authored_value,
            })
        }
        None => {
            main.body.push(Statement::Call { function: authored, arguments, result: None }, Span::UNDEFINED);
            None
        }
    };
    if method == FadeMethod::Dither {
        let position = builtin(module, &mut main, BuiltIn::Position { invariant: false }, vec4);
        dither(&mut main, position, opacity, vec4);
    }
    main.body.push(Statement::Return { value }, Span::UNDEFINED);
    module.entry_points[0].function = main;
}

/// Adds `mix(vec4f(1.0), color, opacity)`. A second colour is a transmittance, which fades as a filter does.
fn faded_to_white(main: &mut Function, color: Handle<Expression>, opacity: Handle<Expression>) -> Handle<Expression> {
    let value = add(main, Expression::Literal(Literal::F32(1.0)));
    let white = add(main, Expression::Splat { size: VectorSize::Quad, value });
    add(
        main,
        Expression::Math { fun: MathFunction::Mix, arg: white, arg1: Some(color), arg2: Some(opacity), arg3: None },
    )
}

/// Adds `if fract(dot(position, R2)) >= opacity.x { discard; }`.
fn dither(main: &mut Function, position: Handle<Expression>, opacity: Handle<Expression>, vec4: Handle<Type>) {
    let components = R2.map(|step| add(main, Expression::Literal(Literal::F32(step)))).into();
    let steps = add(main, Expression::Compose { ty: vec4, components });
    let math = |fun, arg, arg1| Expression::Math { fun, arg, arg1, arg2: None, arg3: None };
    let sum = add(main, math(MathFunction::Dot, position, Some(steps)));
    let left = add(main, math(MathFunction::Fract, sum, None));
    let right = add(main, Expression::AccessIndex { base: opacity, index: 0 });
    let condition = add(main, Expression::Binary { op: BinaryOperator::GreaterEqual, left, right });
    let accept = naga::Block::from_vec(vec![Statement::Kill]);
    main.body.push(Statement::If { condition, accept, reject: naga::Block::new() }, Span::UNDEFINED);
}
