//! The top level of a GLSL shader: functions, and declarations of variables.

use super::tokens::{self, TokenTree};

const QUALIFIERS: [&str; 18] = [
    "uniform",
    "attribute",
    "varying",
    "in",
    "out",
    "buffer",
    "flat",
    "smooth",
    "noperspective",
    "centroid",
    "invariant",
    "precise",
    "readonly",
    "writeonly",
    "coherent",
    "restrict",
    "volatile",
    "precision",
];

/// Cuts the top level after each `;` and each function.
pub fn split(trees: Vec<TokenTree>) -> Vec<Vec<TokenTree>> {
    let mut all = Vec::new();
    let mut current = Vec::<TokenTree>::new();
    for tree in trees {
        let ends = tree.is(";") || tree.is("{") && current.last().is_some_and(|last| last.is("("));
        current.push(tree);
        if ends {
            all.push(std::mem::take(&mut current));
        }
    }
    all.push(current);
    all.retain(|trees| !trees.iter().all(|tree| tree.is(";")));
    all
}

/// Returns the name and parameters of a function or its prototype.
pub fn function(trees: &[TokenTree]) -> Option<(&TokenTree, &TokenTree)> {
    match trees {
        [.., kind, name, parameters, _] if name.is_name() && parameters.is("(") && !kind.is("=") => {
            (!trees.iter().any(|tree| tree.is("="))).then_some((name, parameters))
        }
        _ => None,
    }
}

/// Global variables that are not constant, or a block of them.
pub struct Declaration<'a> {
    pub qualifiers: Vec<&'a str>,
    /// What its `layout` holds, such as `location = 0`.
    pub layout: Vec<String>,
    /// A type, or a block's name.
    pub kind: &'a TokenTree,
    /// A block's members and what follows them.
    pub block: Option<&'a [TokenTree]>,
    pub variables: Vec<Variable<'a>>,
}

pub struct Variable<'a> {
    pub name: &'a TokenTree,
    /// The square brackets of an array.
    pub size: Option<&'a TokenTree>,
    pub value: Option<&'a [TokenTree]>,
}

impl<'a> Declaration<'a> {
    /// Returns `None` for anything else, which naga can have as it is.
    pub fn parse(trees: &'a [TokenTree]) -> Option<Self> {
        let (_, mut rest) = trees.split_last().filter(|(last, _)| last.is(";"))?;
        let mut qualifiers = Vec::new();
        let mut layout = Vec::new();
        loop {
            match rest {
                [word, group, after @ ..] if word.is("layout") => {
                    layout.extend(group.arguments().map(tokens::text));
                    rest = after;
                }
                [word, after @ ..] if QUALIFIERS.contains(&&*word.text) => {
                    qualifiers.push(word.text.as_str());
                    rest = after;
                }
                _ => break,
            }
        }
        let (kind, rest) =
            rest.split_first().filter(|(kind, _)| !matches!(&*kind.text, "const" | "struct" | "shared"))?;
        if function(trees).is_some() {
            return None;
        }
        let block = rest.first().is_some_and(|first| first.is("{")).then_some(rest);
        let (shared_size, rest) =
            rest.split_first().filter(|(first, _)| first.is("[")).map_or((None, rest), |(it, rest)| (Some(it), rest));
        let variable = |trees: &'a [TokenTree]| {
            let (name, rest) = trees.split_first()?;
            let size = rest.first().filter(|first| first.is("["));
            let value = rest[usize::from(size.is_some())..].split_first();
            let is_sound = name.is_name() && value.is_none_or(|(sign, _)| sign.is("="));
            is_sound.then_some(Variable { name, size: size.or(shared_size), value: value.map(|(_, value)| value) })
        };
        let variables =
            rest.split(|tree| tree.is(",")).filter(|trees| block.is_none() && !trees.is_empty()).map(variable);
        Some(Self { qualifiers, layout, kind, block, variables: variables.collect::<Option<_>>()? })
    }

    pub fn has(&self, qualifier: &str) -> bool {
        self.qualifiers.contains(&qualifier)
    }

    pub fn location(&self) -> Option<u32> {
        self.layout.iter().find_map(|entry| entry.strip_prefix("location = ")?.parse().ok())
    }
}
