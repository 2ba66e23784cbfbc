//! From bytes to text, from offsets to lines, and from words to numbers.

use crate::{Place, Result};
use encoding_rs::{Encoding, UTF_8};
use quick_xml::{Reader, events::Event};
use std::{borrow::Cow, str::FromStr};

/// What to tell the user about bytes that [`decode`] could not read.
pub const ENCODING_ADVICE: &str = "this is not valid text in the file's encoding; save the file as UTF-8, \
    or declare its real encoding, as in <?xml version=\"1.0\" encoding=\"windows-1251\"?>";

/// Decodes by the byte-order mark, else the XML declaration, else as UTF-8.
/// The flag tells whether some bytes were unreadable; each became U+FFFD.
pub fn decode<'a>(file: &Place, bytes: &'a [u8]) -> Result<(Cow<'a, str>, bool)> {
    let mut encoding = UTF_8;
    if bytes.starts_with(b"<?xml")
        && let Ok(Event::Decl(declaration)) = Reader::from_reader(bytes).read_event()
        && let Some(Ok(label)) = declaration.encoding()
    {
        let declared = Encoding::for_label_no_replacement(label.as_bytes());
        // A declaration that reads as ASCII is not in UTF-16, whatever it says; `output_encoding` maps that to UTF-8.
        encoding = declared.ok_or_else(|| file.at(1).error(format!("unknown encoding \"{label}\"")))?.output_encoding();
    }
    let (text, _, damaged) = encoding.decode(bytes);
    Ok((text, damaged))
}

/// Finds the line of a byte offset.
#[derive(Debug)]
pub struct Lines(Vec<usize>);

impl Lines {
    /// Indexes `text`, whose lines may end in LF, CRLF or CR.
    pub fn new(text: &str) -> Self {
        let bytes = text.as_bytes();
        let ends = memchr::memchr2_iter(b'\n', b'\r', bytes);
        Self(ends.filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n')).collect())
    }

    /// The line that holds `offset`, counted from 1.
    pub fn line(&self, offset: usize) -> u32 {
        self.0.partition_point(|&end| end < offset) as u32 + 1
    }
}

/// Reads a number that has a decimal point or, as tools write it under many locales, a decimal comma.
#[inline]
pub fn number(word: &str) -> Option<f64> {
    f64::from_str(word).ok().or_else(|| {
        let (whole, fraction) = word.split_once(',')?;
        let between_digits = whole.ends_with(|c: char| c.is_ascii_digit()) && !fraction.is_empty();
        format!("{whole}.{fraction}").parse().ok().filter(|_| between_digits)
    })
}
