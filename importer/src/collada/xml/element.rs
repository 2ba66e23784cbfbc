//! A Collada file as a tree of elements that borrows the file's text, with links by id and lines for messages.

use super::parse::{ElementRecord, XmlIndex, parse};
use crate::{input::path_parts, limits, names};
use percent_encoding::percent_decode_str;
use std::{
    fmt::Display,
    hash::{Hash, Hasher},
};
use vizir_formats::{
    Error, Result, SourceLocation, WarningKind, Warnings,
    text::{ENCODING_ADVICE, Lines},
};
use xxhash_rust::xxh3::xxh3_64;

pub struct XmlDocument<'a> {
    file: SourceLocation,
    text: &'a str,
    xml: XmlIndex<'a>,
    /// The hash of each id with its element's index, sorted. Ids should be unique, but exporters give one id to a
    /// material, its effect and its image.
    ids: Vec<(u64, u32)>,
}

impl<'a> XmlDocument<'a> {
    pub fn parse(file: &SourceLocation, text: &'a str) -> Result<Self> {
        if text.len() as u64 > limits::FILE_BYTES {
            return Err(
                file.limit_error(format!("as UTF-8 the file is past the limit of {} bytes", limits::FILE_BYTES))
            );
        }
        let xml = parse(file, text)?;
        let mut ids = Vec::new();
        for (index, record) in (0..).zip(&xml.records) {
            if let Some((_, id)) = xml.attributes_of(record).iter().find(|(key, _)| *key == "id") {
                ids.push((xxh3_64(id.as_bytes()), index));
            }
        }
        ids.sort_unstable();
        Ok(Self { file: file.clone(), text, xml, ids })
    }

    pub fn root(&self) -> Element<'_> {
        Element { document: self, index: 0 }
    }

    /// Reports bytes that did not decode: as an error if they spoil an attribute, else as a warning.
    pub fn report_damage(&self, warnings: &mut Warnings) -> Result<()> {
        let damaged = |text: &str| text.contains(char::REPLACEMENT_CHARACTER);
        let has_damaged_attribute =
            |element: &Element| self.xml.attributes_of(element.record()).iter().any(|(_, value)| damaged(value));
        if let Some(element) = self.root().descendants().find(has_damaged_attribute) {
            return Err(element.error(ENCODING_ADVICE));
        }
        let offset = self.text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0);
        let place = self.file.at(Lines::new(self.text).line(offset));
        warnings.add(WarningKind::Encoding, &place, ENCODING_ADVICE);
        Ok(())
    }

    /// Whether a path or URL ends in this file's name. Its folders are the artist's, and are not compared.
    fn is_named(&self, path: &str) -> bool {
        let name = |path: &str| path_parts(path).pop().map(str::to_lowercase);
        let own = name(&self.file.to_string());
        name(path) == own || name(&percent_decode_str(path).decode_utf8_lossy()) == own
    }
}

/// A handle to an element. Handles are equal if they name the same element.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    document: &'a XmlDocument<'a>,
    index: u32,
}

impl PartialEq for Element<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl Eq for Element<'_> {}

impl Hash for Element<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.index.hash(state);
    }
}

impl<'a> Element<'a> {
    fn record(self) -> &'a ElementRecord<'a> {
        &self.document.xml.records[self.index as usize]
    }

    fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    pub fn name(self) -> &'a str {
        self.record().name
    }

    pub fn text(self) -> &'a str {
        self.record().text.trim_ascii()
    }

    /// An attribute, if it is there and not empty.
    pub fn attribute(self, key: &str) -> Option<&'a str> {
        let found = self.document.xml.attributes_of(self.record()).iter().find(|(known, _)| *known == key);
        found.map(|(_, value)| &**value).filter(|value| !value.is_empty())
    }

    /// Returns the element's name, else its id.
    pub fn label(self) -> Option<&'a str> {
        self.attribute("name").or_else(|| self.attribute("id"))
    }

    /// Returns the parent. The root is its own.
    pub fn parent(self) -> Self {
        self.at(self.record().parent)
    }

    pub fn children(self) -> impl Iterator<Item = Self> + Clone {
        let within = move |index: u32| (index < self.record().end).then(|| self.at(index));
        std::iter::successors(within(self.index + 1), move |child| within(child.record().end))
    }

    pub fn all(self, name: &'static str) -> impl Iterator<Item = Self> + Clone {
        self.children().filter(move |child| child.name() == name)
    }

    pub fn child(self, name: &'static str) -> Option<Self> {
        self.all(name).next()
    }

    pub fn descendants(self) -> impl ExactSizeIterator<Item = Self> {
        (self.index + 1..self.record().end).map(move |index| self.at(index))
    }

    /// The first descendant of a name.
    pub fn find(self, name: &str) -> Option<Self> {
        self.descendants().find(|element| element.name() == name)
    }

    /// The first element of a name anywhere in its `<extra>` children, whatever the profile.
    pub fn extra(self, name: &str) -> Option<Self> {
        self.all("extra").find_map(|extra| extra.find(name))
    }

    /// The number in an [extra](Self::extra). Extras have no schema, so one that is not a number counts as absent.
    pub fn extra_number(self, name: &str) -> Option<f64> {
        self.extra(name)?.number().ok()
    }

    /// Whether its value, which may be wrapped in a `<bool>` or the like, is true.
    pub fn is_true(self) -> bool {
        let text = self.children().next().unwrap_or(self).text();
        text == "1" || text.eq_ignore_ascii_case("true")
    }

    /// Returns every element with this id, those within this element first.
    pub fn with_id<'b>(self, id: &'b str) -> impl Iterator<Item = Self> + use<'a, 'b> {
        let ids = &self.document.ids;
        let hash = xxh3_64(id.as_bytes());
        let from = move |first: u32, end: u32| {
            let start = ids.partition_point(|&id| id < (hash, first));
            ids[start..].iter().take_while(move |&&id| id < (hash, end))
        };
        let all = from(self.index, self.record().end).chain(std::iter::once(()).flat_map(move |()| from(0, u32::MAX)));
        all.map(move |&(_, index)| self.at(index)).filter(move |element| element.attribute("id") == Some(id))
    }

    /// Returns the element that a URL such as `#geom-Box` or `this-file.dae#geom-Box` names, among those whose name
    /// ends in `kind`.
    pub fn resolve(self, url: &str, kind: &str) -> Option<Self> {
        let find = |id: &str| self.parent().parent().with_id(id).find(|element| element.name().ends_with(kind));
        let find = |id: &str| find(id).or_else(|| find(&percent_decode_str(id).decode_utf8().ok()?));
        let url = url.trim_ascii();
        find(url.strip_prefix('#').unwrap_or(url))
            .or_else(|| find(url.split_once('#').filter(|(file, _)| self.document.is_named(file))?.1))
    }

    /// [Resolves](Self::resolve) the URL in an attribute.
    pub fn link(self, key: &str, kind: &str) -> Option<Self> {
        self.resolve(self.attribute(key)?, kind)
    }

    /// A [link](Self::link) without which the import cannot go on.
    pub fn require_link(self, key: &str, kind: &str) -> Result<Self> {
        self.link(key, kind).ok_or_else(|| self.error(self.describe_broken_link(key, kind)))
    }

    /// A [link](Self::link), with a warning if it is broken.
    pub fn link_or_warn(self, key: &str, kind: &str, warnings: &mut Warnings) -> Option<Self> {
        let found = self.link(key, kind);
        if found.is_none() {
            let cause = format!("{}; it is left out", self.describe_broken_link(key, kind));
            self.warn(warnings, WarningKind::BrokenLink, cause);
        }
        found
    }

    fn describe_broken_link(self, key: &str, kind: &str) -> String {
        let url = self.attribute(key).unwrap_or_default().trim_ascii();
        let fault = match url.split_once('#') {
            Some((file, _)) if !file.is_empty() && !self.document.is_named(file) => {
                "in another file; merge the files before exporting, since links between files are not followed".into()
            }
            _ => format!("no {} in this file", kind.trim_start_matches('_')),
        };
        let proxy = if self.attribute("proxy").is_some() { ", and its proxy is not used" } else { "" };
        format!("<{}> names \"{}\", which is {fault}{proxy}", self.name(), names::abridged(url))
    }

    /// Returns the `<input>` of a semantic.
    pub fn input(self, semantic: &str) -> Option<Self> {
        self.all("input").find(|input| input.attribute("semantic") == Some(semantic))
    }

    /// The length of the whole file, which no true count can exceed.
    pub fn file_length(self) -> usize {
        self.document.text.len()
    }

    pub fn place(self) -> SourceLocation {
        self.document.file.at(self.record().line)
    }

    /// The place of `word`, which is a slice of its text.
    pub fn place_of(self, word: &str) -> SourceLocation {
        let ElementRecord { text, line, .. } = self.record();
        let within = Lines::new(text).line(word.as_ptr().addr().saturating_sub(text.as_ptr().addr()));
        self.document.file.at(line + within - 1)
    }

    pub fn error(self, cause: impl Display) -> Error {
        self.place().error(cause)
    }

    pub fn limit_error(self, cause: impl Display) -> Error {
        self.place().limit_error(cause)
    }

    pub fn warn(self, warnings: &mut Warnings, kind: WarningKind, cause: impl Display) {
        warnings.add(kind, &self.place(), cause);
    }
}
