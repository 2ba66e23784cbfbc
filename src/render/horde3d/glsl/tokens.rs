//! Preprocessed GLSL as trees of tokens, in which each pair of brackets is one node.

use crate::render::shader::code::{self, ShaderCode};
use pp_rs::{
    pp::Preprocessor,
    token::{Punct, TokenValue},
};
use vizir_formats::{Result, SourceLocation, text::Lines};

/// The deepest nesting of brackets. naga and the rewriter recurse.
const MAX_DEPTH: usize = 48;
/// The most tokens after macros are expanded.
const MAX_TOKENS: usize = 1_000_000;

#[derive(Clone, Debug)]
pub struct TokenTree {
    /// A token, or the opening bracket of a group.
    pub text: String,
    pub place: SourceLocation,
    /// What a group holds.
    pub inner: Vec<TokenTree>,
}

impl TokenTree {
    /// New code, which may be many tokens, that errors blame on this token's line.
    pub fn like(&self, text: impl Into<String>) -> Self {
        Self { text: text.into(), place: self.place.clone(), inner: Vec::new() }
    }

    /// Round brackets about `inner`, on this token's line.
    pub fn around(&self, inner: Vec<Self>) -> Self {
        Self { inner, ..self.like("(") }
    }

    pub fn is(&self, text: &str) -> bool {
        self.text == text
    }

    pub fn is_name(&self) -> bool {
        self.text.starts_with(|first: char| first.is_ascii_alphabetic() || first == '_')
    }

    /// Returns the parts of a group between its commas.
    pub fn arguments(&self) -> impl Iterator<Item = &[Self]> {
        self.inner.split(|tree| tree.is(","))
    }

    fn closer(&self) -> Option<&'static str> {
        [("(", ")"), ("[", "]"), ("{", "}")].into_iter().find(|(opener, _)| self.is(opener)).map(|(_, closer)| closer)
    }
}

/// Calls `visit` on every list of trees, inner ones first.
pub fn each_list(trees: &mut Vec<TokenTree>, visit: &mut impl FnMut(&mut Vec<TokenTree>)) {
    trees.iter_mut().filter(|tree| !tree.inner.is_empty()).for_each(|tree| each_list(&mut tree.inner, visit));
    visit(trees);
}

pub fn read(code: &ShaderCode, flags: u32) -> Result<Vec<TokenTree>> {
    let mut preprocessor = Preprocessor::new(&code.text);
    let lines = Lines::new(&code.text);
    for name in code::flag_names(flags) {
        preprocessor.add_define(&name, "1").expect("a flag's name is a valid macro name");
    }
    let place = |offset: u32| {
        code.places.get(lines.line(offset as usize) as usize - 1).or(code.places.last()).cloned().unwrap_or_default()
    };
    let mut open = vec![TokenTree { text: String::new(), place: SourceLocation::default(), inner: Vec::new() }];
    for (count, token) in preprocessor.enumerate() {
        let token =
            token.map_err(|(error, at)| place(at.start).error(format!("the preprocessor stopped: {error:?}")))?;
        let text = match token.value {
            TokenValue::Ident(name) if matches!(&*name, "lowp" | "mediump" | "highp") => continue,
            TokenValue::Ident(name) => name,
            TokenValue::Integer(integer) => format!("{}{}", integer.value, if integer.signed { "" } else { "u" }),
            TokenValue::Float(float) => format!("{:?}", float.value.min(f32::MAX)),
            TokenValue::Punct(punct) => spelling(punct).into(),
            TokenValue::Version(_) | TokenValue::Extension(_) | TokenValue::Pragma(_) => continue,
        };
        let mut tree = TokenTree { text, place: place(token.location.start), inner: Vec::new() };
        if count > MAX_TOKENS || open.len() > MAX_DEPTH {
            return Err(tree.place.limit_error(format!(
                "the code is past the limit of {MAX_TOKENS} tokens or {MAX_DEPTH} nested brackets"
            )));
        }
        if tree.closer().is_some() {
            open.push(tree);
            continue;
        }
        if matches!(&*tree.text, ")" | "]" | "}") {
            let group = open.pop_if(|group| group.closer() == Some(&tree.text));
            tree = group.ok_or_else(|| tree.place.error(format!("this {} closes nothing", tree.text)))?;
        }
        open.last_mut().expect("the outermost list has no closer, so it stays").inner.push(tree);
    }
    let last = open.pop().expect("the outermost list stays");
    if open.is_empty() { Ok(last.inner) } else { Err(last.place.error(format!("this {} is never closed", last.text))) }
}

fn flatten<'a>(trees: &'a [TokenTree], out: &mut Vec<(&'a str, Option<&'a SourceLocation>)>) {
    for tree in trees {
        out.push((&tree.text, Some(&tree.place)));
        flatten(&tree.inner, out);
        out.extend(tree.closer().map(|closer| (closer, None)));
    }
}

/// Returns the trees as one line of code.
pub fn text(trees: &[TokenTree]) -> String {
    let mut words = Vec::new();
    flatten(trees, &mut words);
    words.into_iter().map(|(word, _)| word).collect::<Vec<_>>().join(" ")
}

/// Adds the trees to `source`, with a line for each of the author's.
pub fn write(trees: &[TokenTree], source: &mut ShaderCode) {
    let mut words = Vec::new();
    let mut line = String::new();
    let mut current = None;
    flatten(trees, &mut words);
    for (word, place) in words {
        if let Some(before) = place.and_then(|place| current.replace(place).filter(|&before| before != place)) {
            source.push(&std::mem::take(&mut line), before.clone());
        }
        line.extend([word, " "]);
    }
    source.push(&line, current.cloned().unwrap_or_default());
}

fn spelling(punct: Punct) -> &'static str {
    use Punct::*;
    const ALL: [Punct; 45] = [
        AddAssign,
        SubAssign,
        MulAssign,
        DivAssign,
        ModAssign,
        LeftShiftAssign,
        RightShiftAssign,
        AndAssign,
        XorAssign,
        OrAssign,
        Increment,
        Decrement,
        LogicalAnd,
        LogicalOr,
        LogicalXor,
        LessEqual,
        GreaterEqual,
        EqualEqual,
        NotEqual,
        LeftShift,
        RightShift,
        LeftBrace,
        RightBrace,
        LeftParen,
        RightParen,
        LeftBracket,
        RightBracket,
        LeftAngle,
        RightAngle,
        Semicolon,
        Comma,
        Colon,
        Dot,
        Equal,
        Bang,
        Minus,
        Tilde,
        Plus,
        Star,
        Slash,
        Percent,
        Pipe,
        Caret,
        Ampersand,
        Question,
    ];
    const SPELLINGS: &str = "+= -= *= /= %= <<= >>= &= ^= |= ++ -- && || ^^ <= >= == != << >> { } ( ) [ ] < > ; , : . = ! - ~ + * / % | ^ & ?";
    ALL.into_iter().zip(SPELLINGS.split(' ')).find(|(known, _)| *known == punct).map_or("", |(_, spelling)| spelling)
}
