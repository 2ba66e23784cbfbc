//! The reader and writer that the XML formats share: typed attributes, with errors that name the line.

use crate::{
    Error, Result, SourceLocation, WarningKind, Warnings,
    keyword::Keyword,
    text::{self, Lines},
};
use quick_xml::events::Event;
use std::{
    cell::{Cell, RefCell},
    fmt::{Display, Write},
};

/// The version of every XML format. A file that states none is Horde3D's, of which version 1 is a superset.
const VERSION: u32 = 1;

/// The deepest nesting of elements. roxmltree recurses, so this is checked before it sees the text.
const MAX_DEPTH: usize = 300;

/// Deeper elements are indented no further, or a deep scene's file would be mostly spaces.
const MAX_INDENT: usize = 24;

struct ParseContext<'a> {
    /// The length of the whitespace before the first tag, which is hidden from the parser.
    leading_whitespace: usize,
    file: &'a SourceLocation,
    lines: Lines,
    warnings: RefCell<&'a mut Warnings>,
}

/// Parses `bytes` and hands the root to `read`. `root` is the name it must have, if only one will do.
pub(crate) fn read<T>(
    file: &SourceLocation,
    bytes: &[u8],
    root: Option<&str>,
    warnings: &mut Warnings,
    read: impl FnOnce(&Element) -> Result<T>,
) -> Result<T> {
    parse(file, bytes, root, warnings, |element| match element.count("version")?.unwrap_or(VERSION) {
        VERSION => read(element),
        other => Err(element.error(format!("the file has version {other}; this Vizir reads version {VERSION}"))),
    })
}

/// Like [`read`], for a format whose versions are not Vizir's.
pub(crate) fn parse<T>(
    file: &SourceLocation,
    bytes: &[u8],
    root: Option<&str>,
    warnings: &mut Warnings,
    read: impl FnOnce(&Element) -> Result<T>,
) -> Result<T> {
    let (text, damaged) = text::decode(file, bytes)?;
    // XML allows nothing before its declaration, but editors and scripts leave blank lines there.
    let leading_whitespace = text.len() - text.trim_ascii_start().len();
    let context = ParseContext { leading_whitespace, file, lines: Lines::new(&text), warnings: RefCell::new(warnings) };
    let place = |offset| file.at(context.lines.line(offset));
    if damaged {
        return Err(place(text.find('\u{fffd}').unwrap_or(0)).error(text::ENCODING_ADVICE));
    }
    if let Some(offset) = find_excess_depth(&text) {
        return Err(place(offset).limit_error(format!("elements are nested more than {MAX_DEPTH} deep")));
    }
    let document = roxmltree::Document::parse(&text[leading_whitespace..]).map_err(|error| {
        use roxmltree::Error::{NoRootNode, UnclosedRootNode, UnexpectedEndOfStream};
        match error {
            NoRootNode => place(0).error("the file holds no XML"),
            UnclosedRootNode | UnexpectedEndOfStream => place(text.len()).error("the file is cut off"),
            _ => file
                .at(context.lines.line(leading_whitespace) - 1 + error.pos().row)
                .error(format!("not well-formed XML: {error}")),
        }
    })?;
    let element = Element { node: document.root_element(), context: &context, read_mask: Cell::new(0) };
    if let Some(root) = root.filter(|&root| root != element.name()) {
        return Err(element.error(format!("expected <{root}>, found <{}>", element.name())));
    }
    read(&element)
}

fn find_excess_depth(text: &str) -> Option<usize> {
    let mut reader = quick_xml::Reader::from_str(text);
    reader.config_mut().check_end_names = false;
    let mut depth = 0usize;
    while depth <= MAX_DEPTH {
        match reader.read_event().ok()? {
            Event::Start(_) => depth += 1,
            Event::End(_) => depth = depth.saturating_sub(1),
            Event::Eof => return None,
            _ => {}
        }
    }
    Some(reader.buffer_position() as usize)
}

/// An element being read. When it is dropped, the attributes that were never read are reported as unknown.
pub(crate) struct Element<'a, 'w> {
    node: roxmltree::Node<'a, 'a>,
    context: &'a ParseContext<'w>,
    /// Which attributes have been read: a bit for each of the first 64.
    read_mask: Cell<u64>,
}

impl<'a, 'w> Element<'a, 'w> {
    pub fn name(&self) -> &'a str {
        self.node.tag_name().name()
    }

    pub fn place(&self) -> SourceLocation {
        self.context.file.at(self.context.lines.line(self.context.leading_whitespace + self.node.range().start))
    }

    pub fn error(&self, cause: impl Display) -> Error {
        self.place().error(cause)
    }

    pub fn warn(&self, kind: WarningKind, cause: impl Display) {
        self.context.warnings.borrow_mut().add(kind, &self.place(), cause);
    }

    /// Reports the whole element as unknown.
    pub fn skip(&self) {
        self.read_mask.set(u64::MAX);
        self.warn(WarningKind::Unknown, format!("<{}> means nothing here and is left out", self.name()));
    }

    /// Returns the element's source text.
    pub fn verbatim(&self) -> &'a str {
        self.read_mask.set(u64::MAX);
        &self.node.document().input_text()[self.node.range()]
    }

    /// Returns the text between the element's tags, without comments.
    pub fn content(&self) -> String {
        self.node.children().filter(roxmltree::Node::is_text).filter_map(|piece| piece.text()).collect()
    }

    pub fn children(&self) -> impl Iterator<Item = Element<'a, 'w>> + use<'a, 'w> {
        self.children_where(|_| true)
    }

    fn children_where<F: Fn(&str) -> bool>(&self, keep: F) -> impl Iterator<Item = Element<'a, 'w>> + use<'a, 'w, F> {
        let context = self.context;
        let elements = self.node.children().filter(move |node| node.is_element() && keep(node.tag_name().name()));
        elements.map(move |node| Element { node, context, read_mask: Cell::new(0) })
    }

    pub fn child_count(&self) -> usize {
        self.node.children().filter(roxmltree::Node::is_element).count()
    }

    /// Returns the children of one name, and reports any others as unknown.
    pub fn only(&self, name: &'static str) -> impl Iterator<Item = Element<'a, 'w>> + use<'a, 'w> {
        self.children().filter(move |child| {
            if child.name() != name {
                child.skip();
            }
            child.name() == name
        })
    }

    /// Returns the children that have one of some names, and leaves the others for another reader.
    pub fn children_named(&self, names: &'static [&str]) -> impl Iterator<Item = Element<'a, 'w>> + use<'a, 'w> {
        self.children_where(move |name| names.contains(&name))
    }

    /// Returns the children that [`Element::children_named`] leaves.
    pub fn children_except(&self, names: &'static [&str]) -> impl Iterator<Item = Element<'a, 'w>> + use<'a, 'w> {
        self.children_where(move |name| !names.contains(&name))
    }

    pub fn text(&self, key: &str) -> Option<&'a str> {
        let (index, attribute) = self.node.attributes().enumerate().find(|(_, attribute)| attribute.name() == key)?;
        self.read_mask.set(self.read_mask.get() | 1 << index.min(63));
        Some(attribute.value())
    }

    /// Returns an attribute's name in the letter case that the element has it in.
    pub fn spelling(&self, key: &'a str) -> &'a str {
        self.node
            .attributes()
            .map(|attribute| attribute.name())
            .find(|name| name.eq_ignore_ascii_case(key))
            .unwrap_or(key)
    }

    /// Accepts attributes that are valid in Horde3D and have no effect in Vizir.
    pub fn allow(&self, keys: &[&str]) {
        for key in keys {
            self.text(key);
        }
    }

    pub fn string(&self, key: &str) -> Option<String> {
        self.text(key).filter(|value| !value.is_empty()).map(str::to_owned)
    }

    fn parsed<T>(&self, key: &str, parse: impl FnOnce(&str) -> Result<T, String>) -> Result<Option<T>> {
        let value = self.text(key).map(|word| parse(word.trim())).transpose();
        value.map_err(|cause| self.error(format!("{key} of <{}>: {cause}", self.name())))
    }

    pub fn number(&self, key: &str) -> Result<Option<f64>> {
        self.parsed(key, |word| {
            text::number(word).filter(|value| value.is_finite()).ok_or_else(|| format!("\"{word}\" is not a number"))
        })
    }

    pub fn positive(&self, key: &str) -> Result<Option<f64>> {
        match self.number(key)? {
            Some(value) if value <= 0.0 => Err(self.error(format!("{key} is {value}, and must be above 0"))),
            value => Ok(value),
        }
    }

    pub fn within(&self, key: &str, range: std::ops::RangeInclusive<f64>) -> Result<Option<f64>> {
        self.number(key)?.map(|value| crate::within(key, value, range)).transpose().map_err(|error| self.error(error))
    }

    pub fn numbers<const N: usize>(&self, keys: [&str; N], mut defaults: [f64; N]) -> Result<[f64; N]> {
        for (key, value) in keys.into_iter().zip(&mut defaults) {
            *value = self.number(key)?.unwrap_or(*value);
        }
        Ok(defaults)
    }

    /// Reads `col_R`, `col_G` and `col_B`, each from 0 to 1. Once one is stated, the others are 0 by default.
    pub fn color(&self) -> Result<Option<[f64; 3]>> {
        let [red, green, blue] = ["col_R", "col_G", "col_B"].map(|key| self.within(key, 0.0..=1.0));
        let stated = [red?, green?, blue?];
        Ok(stated.iter().any(Option::is_some).then(|| stated.map(Option::unwrap_or_default)))
    }

    /// Reads three numbers with spaces between them. A comma or semicolon may follow each.
    pub fn point(&self, key: &str) -> Result<Option<glam::DVec3>> {
        self.parsed(key, parse_point)
    }

    /// Reads points with semicolons between them.
    pub fn points(&self, key: &str) -> Result<Option<Vec<[f64; 3]>>> {
        self.parsed(key, |words| {
            let points = words.split(';').map(str::trim).filter(|point| !point.is_empty());
            points.map(|point| parse_point(point).map(Into::into)).collect()
        })
    }

    pub fn count(&self, key: &str) -> Result<Option<u32>> {
        self.parsed(key, parse_count)
    }

    /// Reads counts that are separated by whitespace.
    pub fn counts(&self, key: &str) -> Result<Box<[u32]>> {
        Ok(self.parsed(key, |words| words.split_whitespace().map(parse_count).collect())?.unwrap_or_default())
    }

    pub fn keyword<T: Keyword>(&self, key: &str) -> Result<Option<T>> {
        self.parsed(key, T::from_word)
    }

    pub fn require<T>(&self, key: &str, value: Option<T>) -> Result<T> {
        value.ok_or_else(|| self.error(format!("<{}> needs the attribute {key}", self.name())))
    }

    pub fn required_string(&self, key: &str) -> Result<String> {
        self.require(key, self.string(key))
    }

    pub fn required_number(&self, key: &str) -> Result<f64> {
        self.require(key, self.number(key)?)
    }

    pub fn required_count(&self, key: &str) -> Result<u32> {
        self.require(key, self.count(key)?)
    }
}

impl Drop for Element<'_, '_> {
    fn drop(&mut self) {
        for (index, attribute) in self.node.attributes().enumerate() {
            if self.read_mask.get() & 1 << index.min(63) == 0 {
                self.warn(WarningKind::Unknown, format!("<{}> has no attribute {}", self.name(), attribute.name()));
            }
        }
    }
}

/// Writes indented UTF-8 XML, an element a line. The root gets the version.
pub(crate) struct Writer {
    text: String,
    open: Vec<&'static str>,
    /// Whether the last start tag is still open for attributes.
    in_tag: bool,
}

impl Writer {
    pub fn new() -> Self {
        Self { text: "<?xml version=\"1.0\" encoding=\"utf-8\"?>\n".into(), open: Vec::new(), in_tag: false }
    }

    fn start_line(&mut self) {
        if std::mem::take(&mut self.in_tag) {
            self.text.push_str(">\n");
        }
        self.text.extend(std::iter::repeat_n("  ", self.open.len().min(MAX_INDENT)));
    }

    pub fn open(&mut self, name: &'static str) -> &mut Self {
        self.start_line();
        self.text.extend(["<", name]);
        self.open.push(name);
        self.in_tag = true;
        if self.open.len() == 1 { self.value("version", VERSION) } else { self }
    }

    pub fn close(&mut self) {
        let name = self.open.pop().unwrap_or_default();
        if std::mem::take(&mut self.in_tag) {
            self.text.push_str("/>\n");
        } else {
            self.start_line();
            self.text.extend(["</", name, ">\n"]);
        }
    }

    /// Writes XML that was read with [`Element::verbatim`].
    pub fn verbatim(&mut self, xml: &str) {
        self.start_line();
        self.text.extend([xml, "\n"]);
    }

    /// Writes an attribute whose value needs no escaping.
    pub fn value(&mut self, key: &str, value: impl Display) -> &mut Self {
        write!(self.text, " {key}=\"{value}\"").expect("writing to a String cannot fail");
        self
    }

    pub fn text(&mut self, key: &str, value: &str) -> &mut Self {
        // A reader turns a raw line break or tab in an attribute into a space.
        self.value(key, quick_xml::escape::escape(value).replace('\n', "&#10;").replace('\t', "&#9;"))
    }

    pub fn optional(&mut self, key: &str, value: Option<&str>) -> &mut Self {
        match value {
            Some(value) => self.text(key, value),
            None => self,
        }
    }

    pub fn optional_number(&mut self, key: &str, value: Option<f64>) -> &mut Self {
        self.optional(key, value.map(|value| value.to_string()).as_deref())
    }

    pub fn keyword<T: Keyword>(&mut self, key: &str, value: T, default: T) -> &mut Self {
        if value == default { self } else { self.value(key, value.word()) }
    }

    /// Writes the values that differ from their defaults.
    pub fn numbers<const N: usize>(&mut self, keys: [&str; N], values: [f64; N], defaults: [f64; N]) -> &mut Self {
        for ((key, value), default) in keys.into_iter().zip(values.map(round)).zip(defaults) {
            if value != default {
                self.value(key, value);
            }
        }
        self
    }

    pub fn finish(mut self) -> Vec<u8> {
        while !self.open.is_empty() {
            self.close();
        }
        self.text.into_bytes()
    }
}

/// Removes floating-point noise: rounds to nine decimals, or to nine significant digits for a small value. A value
/// below 1e-13 becomes 0.
pub(crate) fn round(value: f64) -> f64 {
    let scale = match value.abs() {
        ..1e-13 => return 0.0,
        size @ ..0.1 => 10f64.powi(8 - size.log10().floor() as i32),
        ..1e6 => 1e9,
        _ => return value,
    };
    (value * scale).round() / scale
}

fn parse_count(word: &str) -> Result<u32, String> {
    word.parse().map_err(|_| format!("\"{word}\" is not a whole number from 0 up"))
}

fn parse_point(words: &str) -> Result<glam::DVec3, String> {
    let number = |word: &str| text::number(word.trim_end_matches([',', ';'])).filter(|it| it.is_finite());
    let numbers: Option<Vec<f64>> = words.split_whitespace().map(number).collect();
    let point = numbers.and_then(|numbers| <[f64; 3]>::try_from(numbers).ok());
    point.map(Into::into).ok_or_else(|| format!("\"{words}\" is not three numbers with spaces between them"))
}
