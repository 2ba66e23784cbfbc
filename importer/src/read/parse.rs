//! One streaming pass over the XML that notes where everything lies. Numbers stay text until they are needed.

use crate::limits;
use quick_xml::{
    Reader, XmlVersion,
    escape::{resolve_predefined_entity, unescape},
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

/// Makes room for one more item, if the limit and the memory allow.
fn make_room<T>(list: &mut Vec<T>, what: &str) -> Result<(), String> {
    if list.len() >= limits::ELEMENTS {
        return Err(format!("the file is past the limit of {} {what}", limits::ELEMENTS));
    }
    list.try_reserve(1).map_err(|_| format!("there is not enough memory for the file's {what}"))
}

/// A value in which some `&` starts no entity. That one stays, and the real entities beside it are resolved.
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
        for attribute in Attributes::new(content, name_length).with_checks(false) {
            let attribute = attribute.map_err(|error| format!("not well-formed XML in <{name}>: {error}"))?;
            let value = attribute.normalized_value(XmlVersion::Implicit1_0);
            let (key, value) = (attribute.key.0, value.unwrap_or_else(|_| unescape_known(&attribute.value).into()));
            if value.len() > limits::NAME_BYTES && matches!(key, "name" | "id") {
                return Err(format!("the {key} of <{name}> is past the limit of {} bytes", limits::NAME_BYTES));
            }
            make_room(&mut self.attributes, "attributes")?;
            self.attributes.push((key, value));
        }
        make_room(&mut self.entries, "elements")?;
        let (index, parent) = (self.entries.len() as u32, open.last().copied().unwrap_or(0));
        let attributes = first..self.attributes.len() as u32;
        self.entries.push(Entry { name, offset: offset as u32, parent, end: index + 1, attributes, text: "".into() });
        open.push(index);
        Ok(())
    }
}
