//! Builds naga's IR, for the entry points that the engine puts around an author's.

use naga::{Binding, BuiltIn, Expression, Function, FunctionArgument, Handle, Module, Span, Statement, TypeInner};
use std::mem::discriminant;

/// A new entry point that has yet to call the old one.
pub struct Wrapper {
    /// The new entry point, with the old one's arguments and result, and no body.
    pub main: Function,
    /// The old one as a plain function, and what to call it with.
    pub authored: Handle<Function>,
    pub arguments: Vec<Handle<Expression>>,
}

/// Turns the module's one entry point into a plain function. The caller puts the wrapper in its place.
pub fn demote_entry_point(module: &mut Module) -> Wrapper {
    let mut old = std::mem::take(&mut module.entry_points[0].function);
    let mut main = Function { arguments: old.arguments.clone(), result: old.result.clone(), ..Function::default() };
    old.name = Some("authored".into());
    for argument in &mut old.arguments {
        argument.binding = None;
    }
    if let Some(result) = &mut old.result {
        result.binding = None;
    }
    let arguments =
        (0..main.arguments.len() as u32).map(|index| add(&mut main, Expression::FunctionArgument(index))).collect();
    Wrapper { main, authored: module.functions.append(old, Span::UNDEFINED), arguments }
}

/// Appends an expression, and emits it if it needs that.
pub fn add(function: &mut Function, expression: Expression) -> Handle<Expression> {
    let is_emitted = !expression.needs_pre_emit();
    let before = function.expressions.len();
    let handle = function.expressions.append(expression, Span::UNDEFINED);
    if is_emitted {
        function.body.push(Statement::Emit(function.expressions.range_from(before)), Span::UNDEFINED);
    }
    handle
}

pub fn call(
    caller: &mut Function,
    function: Handle<Function>,
    arguments: Vec<Handle<Expression>>,
) -> Handle<Expression> {
    let result = caller.expressions.append(Expression::CallResult(function), Span::UNDEFINED);
    caller.body.push(Statement::Call { function, arguments, result: Some(result) }, Span::UNDEFINED);
    result
}

/// Returns a built-in input: the author's own, or a new one.
pub fn builtin(module: &Module, main: &mut Function, wanted: BuiltIn, ty: Handle<naga::Type>) -> Handle<Expression> {
    let is_wanted = |binding: &Option<Binding>| match binding {
        Some(Binding::BuiltIn(builtin)) => discriminant(builtin) == discriminant(&wanted),
        _ => false,
    };
    let found = (0..).zip(&main.arguments).find_map(|(index, argument)| match &module.types[argument.ty].inner {
        TypeInner::Struct { members, .. } => {
            Some((index, Some(members.iter().position(|member| is_wanted(&member.binding))? as u32)))
        }
        _ => is_wanted(&argument.binding).then_some((index, None)),
    });
    let (index, member) = found.unwrap_or_else(|| {
        main.arguments.push(FunctionArgument { name: None, ty, binding: Some(Binding::BuiltIn(wanted)) });
        (main.arguments.len() as u32 - 1, None)
    });
    let base = add(main, Expression::FunctionArgument(index));
    member.map_or(base, |index| add(main, Expression::AccessIndex { base, index }))
}
