//! The comments and preprocessor directives of shader code, which WGSL and GLSL sections share.

use vizir_formats::{Result, SourceLocation};

/// Returns whether a character can be part of an identifier.
pub fn is_word(character: char) -> bool {
    character.is_ascii_alphanumeric() || character == '_'
}

/// Returns what follows a directive such as `#include`, if the line is one.
pub fn directive<'a>(line: &'a str, name: &str) -> Option<&'a str> {
    let rest = line.trim().strip_prefix('#')?.trim_start().strip_prefix(name)?;
    (!rest.starts_with(is_word)).then(|| rest.trim())
}

/// Returns the resource name of an `#include` line, or `None` for any other line. The line must be free of comments.
pub fn included_name<'a>(line: &'a str, place: &SourceLocation) -> Result<Option<&'a str>> {
    let Some(rest) = directive(line, "include") else { return Ok(None) };
    let quoted = rest.strip_prefix('"').and_then(|rest| rest.split_once('"'));
    let (name, _) = quoted.ok_or_else(|| place.error("#include needs a name in double quotes"))?;
    Ok(Some(name))
}

/// Returns code with its comments taken out. Line breaks within them are kept.
pub fn without_comments(mut code: &str) -> String {
    let mut kept = String::new();
    while let Some(start) = code.as_bytes().windows(2).position(|pair| matches!(pair, b"//" | b"/*")) {
        let rest = &code[start + 2..];
        let length = if code[start..].starts_with("//") { rest.find('\n') } else { rest.find("*/").map(|end| end + 2) };
        let (comment, after) = rest.split_at(length.unwrap_or(rest.len()));
        kept.extend([&code[..start], " "].into_iter().chain(comment.matches('\n')));
        code = after;
    }
    kept + code
}
