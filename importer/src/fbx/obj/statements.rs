//! The statements of an OBJ or MTL file, however its lines end.

use crate::{
    fbx::names::{JOINER, escaped},
    input::InputFile,
};
use encoding_rs::Encoding;
use std::borrow::Cow;
use vizir_formats::{Result, text};

/// Returns a file's text. Bytes that are not UTF-8 are [escaped].
pub fn decode(file: &InputFile) -> Result<Cow<'_, str>> {
    let is_unicode = Encoding::for_bom(&file.bytes).is_some() || file.bytes.iter().take(2).any(|&byte| byte == 0);
    Ok(if is_unicode { text::decode(&file.place, &file.bytes)?.0 } else { escaped(&file.bytes) })
}

/// A line, joined with the next ones while it ends in a backslash.
pub struct Statement<'a> {
    pub line: u32,
    text: Cow<'a, str>,
    /// Whether the file ends within it.
    pub is_unfinished: bool,
}

impl Statement<'_> {
    pub fn keyword(&self) -> &str {
        self.text.split_ascii_whitespace().next().unwrap_or_default()
    }

    /// Returns the text of a statement that is a comment.
    pub fn comment(&self) -> Option<&str> {
        self.text.strip_prefix('#')
    }

    /// Returns what follows the keyword, without a comment. A hash that starts a word, as in `Material #25`, is of the name.
    pub fn name(&self) -> &str {
        let rest = &self.text[self.keyword().len()..];
        let is_comment = |&(at, _): &(usize, _)| {
            rest[..at].ends_with([' ', '\t']) && rest[at + 1..].chars().next().is_none_or(char::is_whitespace)
        };
        rest[..rest.match_indices('#').find(is_comment).map_or(rest.len(), |(at, _)| at)].trim_ascii()
    }

    /// Returns the words after the keyword, up to a comment.
    pub fn words(&self) -> impl Iterator<Item = &str> + Clone {
        self.text.split_ascii_whitespace().skip(1).take_while(|word| !word.starts_with('#'))
    }
}

/// Returns the statements that are not empty.
pub fn statements(text: &str) -> impl Iterator<Item = Statement<'_>> {
    // DOS ended a text with this character, and ZBrush does with a zero.
    let is_padding = |letter| matches!(letter, '\u{1a}' | '\0');
    let tail = text.trim_end_matches(|letter: char| is_padding(letter) || letter.is_ascii_whitespace()).len();
    let text = &text[..text[tail..].find(is_padding).map_or(text.len(), |at| tail + at)];
    let mut start = 0;
    let mut lines = (1..).zip(text::line_ends(text).chain([text.len()])).map(move |(line, end)| {
        let content = text[start..end].trim_ascii();
        start = end + 1;
        Statement { line, text: content.into(), is_unfinished: end == text.len() }
    });
    std::iter::from_fn(move || {
        let mut statement = lines.find(|statement| !statement.text.is_empty())?;
        while statement.text.ends_with('\\') && statement.comment().is_none() {
            let Some(next) = lines.next() else { break };
            let joined = statement.text.to_mut();
            joined.pop();
            joined.extend([" ", &next.text]);
            statement.is_unfinished = next.is_unfinished;
        }
        Some(statement)
    })
}

/// Returns a name as one word, without the quotes that some exporters put around it.
pub fn as_one_word(name: &str) -> String {
    let name = name.strip_prefix('"').and_then(|name| name.strip_suffix('"')).unwrap_or(name);
    let word = name.replace(|letter: char| letter == ' ' || letter.is_control(), &JOINER.to_string());
    // ufbx would take a leading hash for a comment, and a trailing backslash for a line that goes on.
    let lead = if word.starts_with('#') { "_" } else { "" };
    format!("{lead}{}", word.trim_end_matches('\\'))
}
