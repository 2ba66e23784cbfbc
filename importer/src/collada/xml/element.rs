//! An element of a Collada file, with its extras and its line for messages.

use super::{
    document::{XmlDocument, XmlFile},
    parse::ElementRecord,
};
use std::{
    cmp::Ordering,
    fmt::Display,
    hash::{Hash, Hasher},
    ops::Range,
};
use vizir_formats::{
    Error, SourceLocation, WarningKind, Warnings,
    text::{Lines, number},
};

/// A handle to an element. Handles are equal if they name the same element, and are ordered as the files are.
#[derive(Clone, Copy)]
pub struct Element<'a> {
    pub(super) document: &'a XmlDocument<'a>,
    pub(super) index: u32,
}

impl PartialEq for Element<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.index == other.index
    }
}

impl Eq for Element<'_> {}

impl Ord for Element<'_> {
    fn cmp(&self, other: &Self) -> Ordering {
        self.index.cmp(&other.index)
    }
}

impl PartialOrd for Element<'_> {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl Hash for Element<'_> {
    fn hash<H: Hasher>(&self, state: &mut H) {
        self.index.hash(state);
    }
}

impl<'a> Element<'a> {
    pub(super) fn record(self) -> &'a ElementRecord<'a> {
        &self.document.xml.records[self.index as usize]
    }

    pub(super) fn at(self, index: u32) -> Self {
        Self { index, ..self }
    }

    /// Its own index and those of its descendants.
    pub(super) fn subtree(self) -> Range<u32> {
        self.index..self.record().end
    }

    pub(super) fn file(self) -> &'a XmlFile<'a> {
        self.document.file_of(self.index)
    }

    /// The `<COLLADA>` of its file.
    pub fn root(self) -> Self {
        self.at(self.file().root)
    }

    /// The `<COLLADA>` of each file, that of the model first.
    pub fn roots(self) -> impl Iterator<Item = Self> + Clone {
        self.document.roots()
    }

    /// Whether it is in a file that the model links to, and not in the model's own.
    pub fn is_external(self) -> bool {
        self.file().root != 0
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

    /// Returns an id that no other file's element has: in a linked file, the file's stem comes before the element's own.
    pub fn unique_id(self) -> Option<String> {
        let id = self.attribute("id")?;
        let name = &self.file().name;
        let stem = name.rsplit_once('.').map_or(name.as_str(), |(stem, _)| stem);
        Some(if self.is_external() { format!("{stem}.{id}") } else { id.into() })
    }

    /// Returns the parent. A file's root is its own.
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

    /// Everything within its `<extra>` children, whatever the profile. Some exporters leave out the `<extra>`, and write
    /// its `<technique>` straight under the element.
    pub fn extras(self) -> impl Iterator<Item = Self> {
        self.children().filter(|child| matches!(child.name(), "extra" | "technique")).flat_map(Self::descendants)
    }

    /// The first of its [extras](Self::extras) of a name.
    pub fn extra(self, name: &str) -> Option<Self> {
        self.extras().find(|extra| extra.name() == name)
    }

    /// The number in an [extra](Self::extra). Extras have no schema, so one that is not a number counts as absent.
    pub fn extra_number(self, name: &str) -> Option<f64> {
        self.extra(name)?.number().ok()
    }

    /// The switch in an [extra](Self::extra).
    pub fn extra_switch(self, name: &str) -> Option<bool> {
        self.extra(name)?.switch()
    }

    /// The element whose text is its value: itself, or the `<float>`, `<bool>` or the like that it wraps.
    pub fn value_holder(self) -> Self {
        self.children().next().unwrap_or(self)
    }

    /// Its value as a switch, which is on if it is "true" or a number above 0.
    pub fn switch(self) -> Option<bool> {
        match self.value_holder().text() {
            text if text.eq_ignore_ascii_case("true") => Some(true),
            text if text.eq_ignore_ascii_case("false") => Some(false),
            text => Some(number(text)? > 0.0),
        }
    }

    /// Whether it is a [switch](Self::switch) that is on.
    pub fn is_true(self) -> bool {
        self.switch() == Some(true)
    }

    /// Returns the `<input>` of a semantic.
    pub fn input(self, semantic: &str) -> Option<Self> {
        self.all("input").find(|input| input.attribute("semantic") == Some(semantic))
    }

    /// The length of the whole file, which no true count can exceed.
    pub fn file_length(self) -> usize {
        self.file().text.len()
    }

    pub fn place(self) -> SourceLocation {
        self.file().place.at(self.record().line)
    }

    /// The place of `word`, which is a slice of its text.
    pub fn place_of(self, word: &str) -> SourceLocation {
        let ElementRecord { text, line, .. } = self.record();
        let within = Lines::new(text).line(word.as_ptr().addr().saturating_sub(text.as_ptr().addr()));
        self.file().place.at(line + within - 1)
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
