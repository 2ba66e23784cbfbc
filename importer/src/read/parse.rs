//! One streaming pass over the XML that notes where everything lies. Numbers stay text until they are needed.

use crate::limits;
use quick_xml::{
    Reader, XmlVersion,
    escape::resolve_predefined_entity,
    events::{BytesStart, Event, attributes::Attributes},
};
use std::{borrow::Cow, ops::Range};

/// An element. Entries lie in document order, so an element's descendants follow it.
pub struct Entry<'a> {
    pub name: &'a str,
    /// The byte offset of its start tag.
    pub offset: u32,
    pub parent: u32,
    /// The index after its last descendant.
    pub end: u32,
    pub attributes: Range<u32>,
    pub text: Cow<'a, str>,
}

#[derive(Default)]
pub struct Parsed<'a> {
    pub entries: Vec<Entry<'a>>,
    pub attributes: Vec<(&'a str, Cow<'a, str>)>,
}

/// A byte offset and what is wrong there.
pub type Fault = (usize, String);

pub fn parse(text: &str) -> Result<Parsed<'_>, Fault> {
    let mut reader = Reader::from_str(text);
    // Exporters copy names such as "R&D" into the file unescaped.
    reader.config_mut().allow_dangling_amp = true;
    let (mut parsed, mut open) = (Parsed::default(), Vec::<u32>::new());
    loop {
        let offset = reader.buffer_position() as usize;
        let event = reader.read_event().map_err(|error| match error {
            quick_xml::Error::Syntax(_) if reader.buffer_position() as usize >= text.len() => cut_off(text),
            _ => (reader.error_position() as usize, format!("not well-formed XML: {error}")),
        })?;
        let closes = matches!(event, Event::Empty(_) | Event::End(_));
        let piece = match event {
            Event::Start(tag) | Event::Empty(tag) => {
                parsed.open(text, offset, &tag, &mut open).map_err(|cause| (offset, cause))?;
                None
            }
            Event::Text(piece) => Some(piece.into_inner()),
            Event::CData(piece) => Some(piece.into_inner()),
            Event::GeneralRef(entity) => Some(match (entity.resolve_char_ref(), resolve_predefined_entity(&entity)) {
                (Ok(Some(character)), _) => character.to_string().into(),
                (_, Some(known)) => known.into(),
                _ => format!("&{};", &*entity).into(),
            }),
            Event::Eof if parsed.entries.is_empty() => return Err((0, "the file holds no XML".into())),
            Event::Eof => return Err(cut_off(text)),
            _ => None,
        };
        if let (Some(piece), Some(&index)) = (piece, open.last()) {
            let has_children = index as usize + 1 < parsed.entries.len();
            match &mut parsed.entries[index as usize].text {
                _ if has_children => {}
                so_far if so_far.is_empty() => *so_far = piece,
                so_far => so_far.to_mut().push_str(&piece),
            }
        }
        if closes && let Some(index) = open.pop() {
            parsed.entries[index as usize].end = parsed.entries.len() as u32;
            if open.is_empty() {
                return Ok(parsed);
            }
        }
    }
}

fn cut_off(text: &str) -> Fault {
    (text.len(), "the file is cut off".into())
}

fn without_prefix(name: &str) -> &str {
    name.split_once(':').map_or(name, |(_, local)| local)
}

impl<'a> Parsed<'a> {
    fn open(&mut self, text: &'a str, offset: usize, tag: &BytesStart, open: &mut Vec<u32>) -> Result<(), String> {
        // The event borrows from itself; the same bytes taken from `text` outlive it.
        let (content, name_length) = (&text[offset + 1..][..tag.len()], tag.name().0.len());
        let name = without_prefix(&content[..name_length]);
        if self.entries.is_empty() && name != "COLLADA" {
            return Err(format!("not a Collada file: it starts with <{name}>, not <COLLADA>"));
        }
        if open.len() >= limits::ELEMENT_DEPTH {
            return Err(format!("elements are nested past the limit of {} deep", limits::ELEMENT_DEPTH));
        }
        let first = self.attributes.len() as u32;
        for attribute in Attributes::new(content, name_length).with_checks(false).take(limits::ELEMENTS) {
            let attribute = attribute.map_err(|error| format!("not well-formed XML in <{name}>: {error}"))?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0).unwrap_or(attribute.value);
            self.attributes.push((attribute.key.0, value));
        }
        if self.entries.len().max(self.attributes.len()) >= limits::ELEMENTS {
            return Err(format!("the file is past the limit of {} elements or attributes", limits::ELEMENTS));
        }
        let (index, parent) = (self.entries.len() as u32, open.last().copied().unwrap_or(0));
        let attributes = first..self.attributes.len() as u32;
        self.entries.push(Entry { name, offset: offset as u32, parent, end: index + 1, attributes, text: "".into() });
        open.push(index);
        Ok(())
    }
}
