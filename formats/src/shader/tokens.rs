//! The tokens of an `[[FX]]` section.

use super::Section;
use crate::{Error, Result, SourceLocation, keyword::Keyword};

const PUNCTUATION: &str = "{}()<>=,;";

struct Token<'a> {
    text: &'a str,
    line: u32,
}

/// A section's tokens with a cursor. A string token keeps its quotes; past the end, every token is empty.
pub(super) struct Tokens<'a> {
    file: &'a SourceLocation,
    tokens: Vec<Token<'a>>,
    next: usize,
}

impl<'a> Tokens<'a> {
    pub fn new(section: &'a Section) -> Result<Self> {
        let mut rest = section.code.as_str();
        let mut line = section.first_line;
        let mut tokens = Vec::new();
        while let Some(first) = rest.chars().next() {
            let unclosed = |what| section.file.at(line).error(format!("the {what} is never closed"));
            let (length, is_token) = if rest.starts_with("//") {
                (rest.find('\n').unwrap_or(rest.len()), false)
            } else if let Some(comment) = rest.strip_prefix("/*") {
                (comment.find("*/").ok_or_else(|| unclosed("comment"))? + 4, false)
            } else if let Some(string) = rest.strip_prefix('"') {
                let end = string.find(['"', '\n']).filter(|&end| string[end..].starts_with('"'));
                (end.ok_or_else(|| unclosed("string"))? + 2, true)
            } else if first.is_whitespace() || PUNCTUATION.contains(first) {
                (first.len_utf8(), !first.is_whitespace())
            } else {
                let ends = |&(_, c): &(usize, char)| c.is_whitespace() || PUNCTUATION.contains(c) || "/\"".contains(c);
                (rest.char_indices().skip(1).find(ends).map_or(rest.len(), |(end, _)| end), true)
            };
            let (text, after) = rest.split_at(length);
            if is_token {
                tokens.push(Token { text, line });
            }
            line += text.matches('\n').count() as u32;
            rest = after;
        }
        Ok(Self { file: &section.file, tokens, next: 0 })
    }

    pub fn peek(&self) -> &'a str {
        self.tokens.get(self.next).map_or("", |token| token.text)
    }

    /// The location of the next token.
    pub fn place(&self) -> SourceLocation {
        self.file.at(self.tokens.get(self.next).or(self.tokens.last()).map_or(1, |token| token.line))
    }

    pub fn expected(&self, what: &str) -> Error {
        match self.peek() {
            "" => self.place().error(format!("expected {what}, but the FX section ends")),
            found => self.place().error(format!("expected {what}, found \"{}\"", found.trim_matches('"'))),
        }
    }

    /// Consumes the next token if `read` accepts it.
    pub fn take<T>(&mut self, read: impl FnOnce(&'a str) -> Option<T>) -> Option<T> {
        read(self.peek()).inspect(|_| self.next += 1)
    }

    /// Consumes the next token if it is `word`, in any letter case.
    pub fn eat(&mut self, word: &str) -> bool {
        self.take(|token| token.eq_ignore_ascii_case(word).then_some(())).is_some()
    }

    pub fn expect(&mut self, word: &str) -> Result<()> {
        if self.eat(word) { Ok(()) } else { Err(self.expected(&format!("\"{word}\""))) }
    }

    pub fn keyword<T: Keyword>(&mut self) -> Result<T> {
        let value = T::from_word(self.peek()).map_err(|cause| self.place().error(cause))?;
        self.next += 1;
        Ok(value)
    }

    pub fn identifier(&mut self) -> Result<String> {
        let valid = |token: &str| !token.is_empty() && token.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        self.take(|token| valid(token).then(|| token.into())).ok_or_else(|| self.expected("a name"))
    }

    pub fn number(&mut self) -> Result<f32> {
        let number = self.take(|token| token.parse().ok().filter(|value: &f32| value.is_finite()));
        number.ok_or_else(|| self.expected("a number"))
    }

    pub fn string(&mut self) -> Result<String> {
        let string = self.take(|token| Some(token.strip_prefix('"')?.strip_suffix('"')?.into()));
        string.ok_or_else(|| self.expected("a name in double quotes"))
    }
}
