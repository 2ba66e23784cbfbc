//! Finds an OBJ file's material libraries, and joins them into one text in the form that ufbx reads without loss.

use super::{
    geometry::{Mention, ObjText},
    statements::{Statement, as_one_word, decode, statements},
};
use crate::{
    fbx::names::restored,
    input::{FileFinder, FoundFile, InputFile},
    names,
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::{fmt::Write, path::Path};
use vizir_formats::{Result, SourceLocation, WarningKind, Warnings, text::number};

/// The statements that hold numbers, as ufbx spells them. A map's keyword is one of these after `map_`, or a bump's.
const VALUE_KEYWORDS: &[&str] =
    &["Ka", "Kd", "Ks", "Ke", "Tf", "Tr", "d", "Ns", "Ni", "illum", "Pr", "Pm", "Ps", "Pc", "Pcr", "aniso"];
const BARE_MAP_KEYWORDS: &[&str] = &["bump", "norm", "disp", "decal", "refl"];
/// The options of a map that take up to three numbers. Each other takes one word.
const VECTOR_OPTIONS: &[&str] = &["-s", "-o", "-t", "-mm"];

#[derive(Default)]
pub struct Libraries {
    pub text: String,
    /// Where each material is defined, by its name in the text.
    pub places: FxHashMap<String, SourceLocation>,
    /// The size of the files.
    pub bytes: u64,
}

impl Libraries {
    pub fn read(
        obj: &ObjText,
        file: &SourceLocation,
        finder: &mut FileFinder,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mut found = Vec::new();
        let mut missing = Vec::new();
        for Mention { place, name } in &obj.libraries {
            // Spaces part the names of several libraries, but are more often within one.
            match finder.locate(name.trim_matches('"'), place) {
                Ok(library) => found.push(library),
                Err(not_found) => {
                    let words = name.split_ascii_whitespace().filter(|word| word.to_lowercase().ends_with(".mtl"));
                    let each = Vec::from_iter(words.map(|word| finder.locate(word, place).ok()));
                    if each.is_empty() || each.contains(&None) {
                        missing.push((place, not_found));
                    }
                    found.extend(each.into_iter().flatten());
                }
            }
        }
        // A model that was renamed along with its library still names the old one.
        if found.is_empty()
            && !obj.materials.is_empty()
            && let Some(stem) = file.file_name().and_then(|name| Path::new(name).file_stem())
            && let Ok(library) = finder.locate(&format!("{}.mtl", stem.display()), file)
        {
            found.push(library);
            missing.clear();
        }

        let mut libraries = Self::default();
        let mut seen: FxHashSet<&FoundFile> = FxHashSet::default();
        for library in found.iter().filter(|&library| seen.insert(library)) {
            libraries.add(&finder.read(library)?, warnings)?;
        }
        if missing.is_empty() {
            for Mention { place, name } in obj.materials.iter().filter(|it| !libraries.places.contains_key(&it.name)) {
                let cause =
                    format!("no material library defines \"{}\"; plain grey is used", names::abridged(&restored(name)));
                warnings.add(WarningKind::BrokenLink, place, cause);
            }
        }
        for (place, not_found) in missing.into_iter().filter(|_| !obj.materials.is_empty()) {
            warnings.add(
                WarningKind::BrokenLink,
                place,
                format!("the material library {not_found}; its materials are plain grey"),
            );
        }
        Ok(libraries)
    }

    /// Of two materials with one name, the first counts.
    fn add(&mut self, file: &InputFile, warnings: &mut Warnings) -> Result<()> {
        self.bytes += file.bytes.len() as u64;
        let mut is_in_material = false;
        for statement in statements(&decode(file)?).filter(|statement| statement.comment().is_none()) {
            let place = file.place.at(statement.line);
            let keyword = statement.keyword();
            let known = |keywords: &[&'static str], word: &str| {
                keywords.iter().copied().find(|it| it.eq_ignore_ascii_case(word))
            };
            if !keyword.bytes().all(|byte| byte.is_ascii_graphic()) || !keyword.starts_with(char::is_alphabetic) {
                return Err(place.error("the file is damaged: this line is no MTL statement"));
            } else if keyword.eq_ignore_ascii_case("newmtl") {
                let name = as_one_word(statement.name());
                is_in_material = !name.is_empty() && !self.places.contains_key(&name);
                if is_in_material {
                    self.text.extend(["newmtl ", &name, "\n"]);
                    self.places.insert(name, place);
                }
            } else if !is_in_material {
                continue;
            } else if let Some(keyword) = known(VALUE_KEYWORDS, keyword) {
                self.add_value(keyword, &statement, &place, warnings)?;
            } else if let Some(slot) = known(BARE_MAP_KEYWORDS, keyword) {
                self.add_map(slot, &statement);
            } else if let Some((_, slot)) = keyword.split_once('_').filter(|(map, _)| map.eq_ignore_ascii_case("map")) {
                self.add_map(
                    known(VALUE_KEYWORDS, slot).or(known(BARE_MAP_KEYWORDS, slot)).unwrap_or(slot),
                    &statement,
                );
            }
        }
        Ok(())
    }

    fn add_value(
        &mut self,
        keyword: &str,
        statement: &Statement,
        place: &SourceLocation,
        warnings: &mut Warnings,
    ) -> Result<()> {
        let mut words = statement.words().filter(|&word| word != "-halo").take(3).peekable();
        match words.peek() {
            None => return Err(place.error(format!("the \"{keyword}\" statement has no value"))),
            Some(&("spectral" | "xyz")) => {
                warnings.add(WarningKind::Material, place, "a colour that is not given in RGB is left out");
                return Ok(());
            }
            Some(_) => self.text.push_str(keyword),
        }
        for word in words {
            let value = number(word.trim_end_matches(',')).or(word.contains(".#").then_some(f64::NAN));
            let value = value.ok_or_else(|| place.error(format!("\"{}\" is not a number", names::abridged(word))))?;
            _ = write!(self.text, " {value:e}");
        }
        self.text.push('\n');
        Ok(())
    }

    /// A map's options come before its file's name, which may hold spaces, or else after a name with none.
    fn add_map(&mut self, slot: &str, statement: &Statement) {
        let mut options = String::new();
        let mut path = take_options(statement.name(), &mut options);
        if let Some((before, _)) =
            [" -bm ", " -s ", " -o ", " -clamp "].iter().filter_map(|it| path.split_once(it)).min()
        {
            take_options(path[before.len()..].trim_ascii(), &mut options);
            path = before.trim_ascii();
        }
        if !path.is_empty() && !slot.is_empty() {
            _ = writeln!(self.text, "map_{slot}{options} {}", as_one_word(path));
        }
    }
}

/// Appends the options that `text` starts with to `options`, and returns the rest.
fn take_options<'a>(mut text: &'a str, options: &mut String) -> &'a str {
    let split =
        |text: &'a str| text.split_once([' ', '\t']).map_or((text, ""), |(word, rest)| (word, rest.trim_ascii_start()));
    while let (option, rest) = split(text)
        && option
            .strip_prefix('-')
            .is_some_and(|name| name.bytes().all(|byte| byte.is_ascii_alphabetic()) && !name.is_empty())
    {
        options.extend([" ", option]);
        text = rest;
        for index in 0..if VECTOR_OPTIONS.contains(&option) { 3 } else { 1 } {
            let (word, rest) = split(text);
            match number(word) {
                Some(value) => _ = write!(options, " {value:e}"),
                None if index == 0 && !rest.is_empty() || matches!(word, "on" | "off") => options.extend([" ", word]),
                None => break,
            }
            text = rest;
        }
    }
    text
}
