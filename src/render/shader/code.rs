//! Shader code with its includes expanded, and a map from each line back to the author's file.

use crate::model::{
    content::Content,
    preprocess::{included_name, is_word, without_comments},
};
use vizir_formats::{
    Error, ErrorKind, Result, SourceLocation,
    shader::{Section, flag_bit},
};

/// The most lines of a section with its includes, which stops includes that double at each level.
const MAX_LINES: usize = 100_000;
const MAX_INCLUDE_DEPTH: usize = 32;

#[derive(Default)]
pub struct ShaderCode {
    pub text: String,
    /// The author's file and line for each line of `text`.
    pub places: Vec<SourceLocation>,
}

/// One stage of a context, with its includes expanded.
pub struct StageCode<'a> {
    pub stage: naga::ShaderStage,
    pub code: ShaderCode,
    /// The line of the context that names the stage.
    pub place: &'a SourceLocation,
}

impl ShaderCode {
    /// Returns a section of the resource `name` with its includes put in, its comments taken out, and each flag cut
    /// down to its number, as in `_F05_`.
    pub fn expand(section: &Section, name: &str, content: &Content) -> Result<Self> {
        let mut code = Self::default();
        code.append(section, &mut vec![name.into()], content)?;
        Ok(code)
    }

    /// `open` names the resources that are being read, the section's own last.
    fn append(&mut self, section: &Section, open: &mut Vec<String>, content: &Content) -> Result<()> {
        for (number, line) in (section.first_line..).zip(without_comments(&section.code).lines()) {
            let place = section.file.at(number);
            if self.places.len() > MAX_LINES {
                let cause = format!("with its includes the code is past the limit of {MAX_LINES} lines");
                return Err(place.error(cause).with_kind(ErrorKind::LimitExceeded));
            }
            let Some(name) = included_name(line, &place)? else {
                self.push(&cut_flags(line), place);
                continue;
            };
            let name = content.locate(name, open.last().map_or("", String::as_str));
            if open.contains(&name) || open.len() > MAX_INCLUDE_DEPTH {
                return Err(place.error(format!("\"{name}\" includes itself: {} > {name}", open.join(" > "))));
            }
            let resource = content.read(&name, &place)?;
            self.push("", place);
            open.push(name);
            self.append(&Section::whole_file(&resource.place, &resource.bytes)?, open, content)?;
            open.pop();
        }
        Ok(())
    }

    /// Adds lines that all come from one place.
    pub fn push(&mut self, text: &str, place: SourceLocation) {
        for line in text.split('\n') {
            self.text.extend([line, "\n"]);
            self.places.push(place.clone());
        }
    }

    pub fn append_code(&mut self, other: &Self) {
        self.text.push_str(&other.text);
        self.places.extend_from_slice(&other.places);
    }

    pub fn lines(&self) -> impl Iterator<Item = (&str, &SourceLocation)> {
        self.text.split('\n').zip(&self.places)
    }

    /// Returns an error at a byte of the text or, without one, at `fallback`.
    pub fn error(&self, offset: Option<usize>, fallback: &SourceLocation, cause: impl std::fmt::Display) -> Error {
        let line = offset.map(|offset| self.text.bytes().take(offset).filter(|&byte| byte == b'\n').count());
        line.and_then(|line| self.places.get(line).or(self.places.last())).unwrap_or(fallback).error(cause)
    }
}

/// Returns the names that stand for the flags of a mask in expanded code.
pub fn flag_names(mask: u32) -> impl Iterator<Item = String> {
    (0..32).filter(move |bit| mask & 1 << bit != 0).map(|bit| format!("_F{:02}_", bit + 1))
}

fn cut_flags(line: &str) -> String {
    let cut = |piece| match flag_bit(piece) {
        Some(_) => [&piece[..5], str::trim_start_matches(piece, is_word)],
        None => [piece, ""],
    };
    line.split_inclusive(|character| !is_word(character)).flat_map(cut).collect()
}
