//! A model's Collada file and those that it links to, as one index of elements that borrows the files' texts.

use super::{
    element::Element,
    parse::{XmlIndex, parse},
};
use crate::{input::path_parts, limits};
use rustc_hash::FxHashMap;
use vizir_formats::{
    Result, SourceLocation, WarningKind, Warnings,
    text::{ENCODING_ADVICE, Lines},
};
use xxhash_rust::xxh3::xxh3_64;

#[derive(Default)]
pub struct XmlDocument<'a> {
    /// The model's own comes first.
    files: Vec<XmlFile<'a>>,
    pub(super) xml: XmlIndex<'a>,
}

pub(super) struct XmlFile<'a> {
    pub place: SourceLocation,
    /// Without its folders.
    pub name: String,
    pub text: &'a str,
    /// The index of its first element.
    pub root: u32,
    /// The hash of each id with its element's index, sorted. Ids should be unique, but exporters give one id to a
    /// material, its effect and its image.
    pub ids: Vec<(u64, u32)>,
    /// By the path as its URLs write it.
    pub links: FxHashMap<String, LinkedFile>,
}

/// Where a path in a URL leads.
pub enum LinkedFile {
    /// To the document's file of this number.
    Found(usize),
    /// Nowhere. The text says why, as in `"pump.dae" is not beside the model`.
    Missing(String),
}

impl<'a> XmlDocument<'a> {
    /// Parses a file, and returns its number. `is_damaged` says that some of its bytes did not decode.
    pub fn add_file(
        &mut self,
        place: &SourceLocation,
        text: &'a str,
        is_damaged: bool,
        warnings: &mut Warnings,
    ) -> Result<usize> {
        if text.len() as u64 > limits::FILE_BYTES {
            return Err(
                place.limit_error(format!("as UTF-8 the file is past the limit of {} bytes", limits::FILE_BYTES))
            );
        }
        let root = self.xml.records.len() as u32;
        parse(place, text, &mut self.xml)?;
        let mut ids = Vec::new();
        for (index, record) in (root..).zip(&self.xml.records[root as usize..]) {
            if let Some((_, id)) = self.xml.attributes_of(record).iter().find(|(key, _)| *key == "id") {
                ids.push((xxh3_64(id.as_bytes()), index));
            }
        }
        ids.sort_unstable();
        let name = path_parts(&place.to_string()).pop().unwrap_or_default().to_owned();
        let number = self.files.len();
        self.files.push(XmlFile { place: place.clone(), name, text, root, ids, links: FxHashMap::default() });
        if is_damaged {
            self.report_damage(number, warnings)?;
        }
        Ok(number)
    }

    /// Says where a `path` in the URLs of a `file` leads.
    pub fn add_link(&mut self, file: usize, path: String, target: LinkedFile) {
        self.files[file].links.insert(path, target);
    }

    pub fn file_count(&self) -> usize {
        self.files.len()
    }

    /// The `<COLLADA>` of a file.
    pub fn root(&self, file: usize) -> Element<'_> {
        Element { document: self, index: self.files[file].root }
    }

    pub(super) fn roots(&self) -> impl Iterator<Item = Element<'_>> + Clone {
        (0..self.files.len()).map(|file| self.root(file))
    }

    pub(super) fn file_of(&self, element: u32) -> &XmlFile<'a> {
        &self.files[self.files.partition_point(|file| file.root <= element) - 1]
    }

    /// Reports bytes that did not decode: as an error if they spoil an attribute, else as a warning.
    fn report_damage(&self, file: usize, warnings: &mut Warnings) -> Result<()> {
        let damaged = |text: &str| text.contains(char::REPLACEMENT_CHARACTER);
        let has_damaged_attribute =
            |element: &Element| self.xml.attributes_of(element.record()).iter().any(|(_, value)| damaged(value));
        if let Some(element) = self.root(file).descendants().find(has_damaged_attribute) {
            return Err(element.error(ENCODING_ADVICE));
        }
        let XmlFile { place, text, .. } = &self.files[file];
        let offset = text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        warnings.add(WarningKind::Encoding, &place.at(Lines::new(text).line(offset)), ENCODING_ADVICE);
        Ok(())
    }
}
