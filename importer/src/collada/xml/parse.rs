//! Indexes the XML in one streaming pass. Numbers stay text until they are needed.

use crate::limits;
use quick_xml::{
    Reader, XmlVersion,
    escape::{resolve_predefined_entity, unescape},
    events::{BytesStart, Event, attributes::Attributes},
};
use std::{borrow::Cow, ops::Range};
use vizir_formats::{
    Result, SourceLocation,
    text::{Lines, line_ends},
};

/// An element. Records lie in document order, so an element's descendants follow it.
pub struct ElementRecord<'a> {
    pub name: &'a str,
    /// The line of its start tag.
    pub line: u32,
    /// A file's root is its own parent.
    pub parent: u32,
    /// The index after its last descendant.
    pub end: u32,
    pub attributes: Range<u32>,
    pub text: Cow<'a, str>,
}

/// The elements of one or more files, one file after another.
#[derive(Default)]
pub struct XmlIndex<'a> {
    pub records: Vec<ElementRecord<'a>>,
    pub attributes: Vec<(&'a str, Cow<'a, str>)>,
}

impl<'a> XmlIndex<'a> {
    pub fn attributes_of(&self, record: &ElementRecord) -> &[(&'a str, Cow<'a, str>)] {
        &self.attributes[record.attributes.start as usize..record.attributes.end as usize]
    }
}

/// Adds a file's elements to `xml`.
pub fn parse<'a>(file: &SourceLocation, text: &'a str, xml: &mut XmlIndex<'a>) -> Result<()> {
    let mut reader = Reader::from_str(text);
    // Exporters copy names such as "R&D" into the file unescaped.
    reader.config_mut().allow_dangling_amp = true;
    let place = |offset: usize| file.at(Lines::new(text).line(offset));
    let cut_off = || place(text.len()).error("the file is cut off");
    let mut parser = Parser { file, text, xml, open: Vec::new() };
    let mut line_ends = line_ends(text).peekable();
    let mut line = 1;
    loop {
        let offset = reader.buffer_position() as usize;
        let event = reader.read_event().map_err(|error| match error {
            quick_xml::Error::Syntax(_) if reader.buffer_position() as usize >= text.len() => cut_off(),
            _ => place(reader.error_position() as usize).error(format!("not well-formed XML: {error}")),
        })?;
        let closes = matches!(event, Event::Empty(_) | Event::End(_));
        match event {
            Event::Start(tag) | Event::Empty(tag) => {
                while line_ends.next_if(|&end| end < offset).is_some() {
                    line += 1;
                }
                parser.open_element(&tag, offset, line)?;
            }
            Event::Text(piece) => parser.add_text(piece.into_inner()),
            Event::CData(piece) => parser.add_text(piece.into_inner()),
            Event::GeneralRef(entity) => {
                parser.add_text(match (entity.resolve_char_ref(), resolve_predefined_entity(&entity)) {
                    (Ok(Some(character)), _) => character.to_string().into(),
                    (_, Some(known)) => known.into(),
                    _ => format!("&{};", &*entity).into(),
                })
            }
            Event::Eof if parser.open.is_empty() => return Err(place(0).error("the file holds no XML")),
            Event::Eof => return Err(cut_off()),
            _ => {}
        }
        if closes && let Some(index) = parser.open.pop() {
            parser.xml.records[index as usize].end = parser.xml.records.len() as u32;
            if parser.open.is_empty() {
                return Ok(());
            }
        }
    }
}

struct Parser<'a, 'f> {
    file: &'f SourceLocation,
    text: &'a str,
    xml: &'f mut XmlIndex<'a>,
    /// The elements that are not yet closed, the innermost last.
    open: Vec<u32>,
}

impl<'a> Parser<'a, '_> {
    fn open_element(&mut self, tag: &BytesStart, offset: usize, line: u32) -> Result<()> {
        let place = || self.file.at(line);
        // The event borrows from itself; the same bytes taken from `text` outlive it.
        let content = &self.text[offset + 1..][..tag.len()];
        let name_length = tag.name().0.len();
        let name = without_prefix(&content[..name_length]);
        let XmlIndex { records, attributes } = &mut *self.xml;
        if self.open.is_empty() && name != "COLLADA" {
            return Err(place().error(format!("not a Collada file: it starts with <{name}>, not <COLLADA>")));
        }
        if self.open.len() >= limits::ELEMENT_DEPTH {
            return Err(
                place().limit_error(format!("elements are nested past the limit of {} deep", limits::ELEMENT_DEPTH))
            );
        }
        let first_attribute = attributes.len() as u32;
        for attribute in Attributes::new(content, name_length).with_checks(false) {
            let attribute =
                attribute.map_err(|error| place().error(format!("not well-formed XML in <{name}>: {error}")))?;
            let key = attribute.key.0;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            let value = value.unwrap_or_else(|_| unescape_known(&attribute.value).into());
            if value.len() > limits::NAME_BYTES && matches!(key, "name" | "id") {
                let cause = format!("the {key} of <{name}> is past the limit of {} bytes", limits::NAME_BYTES);
                return Err(place().limit_error(cause));
            }
            reserve_one(attributes, "attributes").map_err(|cause| place().limit_error(cause))?;
            attributes.push((key, value));
        }
        reserve_one(records, "elements").map_err(|cause| place().limit_error(cause))?;
        let index = records.len() as u32;
        records.push(ElementRecord {
            name,
            line,
            parent: self.open.last().copied().unwrap_or(index),
            end: index + 1,
            attributes: first_attribute..attributes.len() as u32,
            text: "".into(),
        });
        self.open.push(index);
        Ok(())
    }

    /// Adds to the text of the innermost open element, unless that has a child already.
    fn add_text(&mut self, piece: Cow<'a, str>) {
        let Some(&index) = self.open.last() else { return };
        match &mut self.xml.records[index as usize..] {
            [record] if record.text.is_empty() => record.text = piece,
            [record] => record.text.to_mut().push_str(&piece),
            _ => {}
        }
    }
}

/// Makes room for one more item, if the limit and the memory allow.
fn reserve_one<T>(list: &mut Vec<T>, what: &str) -> Result<(), String> {
    if list.len() >= limits::ELEMENTS {
        return Err(format!("the file is past the limit of {} {what}", limits::ELEMENTS));
    }
    list.try_reserve(1).map_err(|_| format!("there is not enough memory for the file's {what}"))
}

/// Unescapes a value in which some `&` starts no entity. That `&` stays, and the entities beside it are resolved.
fn unescape_known(value: &str) -> String {
    let mut pieces = value.split('&');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let piece = format!("&{piece}");
        text.push_str(unescape(&piece).as_deref().unwrap_or(&piece));
    }
    text
}

fn without_prefix(name: &str) -> &str {
    name.split_once(':').map_or(name, |(_, local)| local)
}
