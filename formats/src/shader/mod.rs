//! `.shader`: an `[[FX]]` section that declares inputs and contexts, and named sections of code.
//! See `docs/shaders.md`.

mod effect;
mod parser;
mod tokens;

pub use effect::*;

use crate::{Result, SourceLocation, listing, text};

/// A shader file.
#[derive(Clone, Debug)]
pub struct Shader {
    /// What its `[[FX]]` section declares.
    pub effect: Effect,
    /// Every other section.
    pub sections: Vec<Section>,
}

/// A section of source code.
#[derive(Clone, Debug)]
pub struct Section {
    /// The name between the brackets.
    pub name: String,
    /// The file that holds it.
    pub file: SourceLocation,
    /// The line on which `code` starts.
    pub first_line: u32,
    /// The text, with LF line ends.
    pub code: String,
}

impl Section {
    /// Returns a whole file as one section, for `#include`.
    pub fn whole_file(file: &SourceLocation, bytes: &[u8]) -> Result<Self> {
        // Old shaders have comments in 8-bit encodings. A bad byte anywhere else fails to compile, with its line.
        let code = text::decode(file, bytes)?.0.replace("\r\n", "\n").replace('\r', "\n");
        Ok(Self { name: String::new(), file: file.clone(), first_line: 1, code })
    }
}

impl Shader {
    /// Reads a file and checks that every section that a context names is there. The code itself is not looked at.
    pub fn read(file: &SourceLocation, bytes: &[u8]) -> Result<Self> {
        let mut sections = split_sections(&Section::whole_file(file, bytes)?)?;
        let fx = sections.iter().position(|section| section.name == "FX");
        let fx = sections.remove(fx.ok_or_else(|| file.at(1).error("the shader has no [[FX]] section"))?);
        let shader = Self { effect: parser::parse(&fx)?, sections };
        for program in shader.effect.contexts.iter().flat_map(|context| &context.programs) {
            shader.section(program)?;
        }
        Ok(shader)
    }

    /// Returns the section that `program` names.
    pub fn section(&self, program: &Program) -> Result<&Section> {
        self.sections.iter().find(|section| section.name == program.section).ok_or_else(|| {
            let known = listing(self.sections.iter().map(|section| &section.name));
            program.place.error(format!("no section [[{}]]; the sections are: {known}", program.section))
        })
    }
}

fn split_sections(whole: &Section) -> Result<Vec<Section>> {
    let mut sections: Vec<Section> = Vec::new();
    for (number, line) in (1..).zip(whole.code.split_inclusive('\n')) {
        if let Some(header) = line.trim_start().strip_prefix("[[") {
            let place = whole.file.at(number);
            let (name, rest) = header.split_once("]]").ok_or_else(|| place.error("the section's name lacks its ]]"))?;
            let name = name.trim().to_owned();
            if sections.iter().any(|section| section.name == name) {
                return Err(place.error(format!("a second section is named [[{name}]]")));
            }
            sections.push(Section { name, file: whole.file.clone(), first_line: number, code: rest.into() });
        } else if let Some(section) = sections.last_mut() {
            section.code.push_str(line);
        }
    }
    Ok(sections)
}

/// Returns the mask of flags such as `_F05_AlphaTest`: flag n is bit n - 1.
pub fn flag_mask(names: &[String]) -> u32 {
    names.iter().filter_map(|name| flag_bit(name)).fold(0, |mask, bit| mask | bit)
}

/// Returns the bit of a flag such as `_F05_AlphaTest`. Only its number, 01 to 32, counts.
pub fn flag_bit(name: &str) -> Option<u32> {
    match name.as_bytes() {
        [b'_', b'F', tens @ b'0'..=b'9', ones @ b'0'..=b'9', b'_', ..] => {
            1u32.checked_shl(u32::from((tens - b'0') * 10 + (ones - b'0')).checked_sub(1)?)
        }
        _ => None,
    }
}
