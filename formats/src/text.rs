//! Decodes text, maps byte offsets to lines, and parses numbers.

use crate::{Result, SourceLocation};
use encoding_rs::{Encoding, UTF_8};
use quick_xml::{Reader, events::Event};
use std::{borrow::Cow, str::FromStr};

/// What to tell the user about bytes that [`decode`] could not read.
pub const ENCODING_ADVICE: &str = "this is not valid text in the file's encoding; save the file as UTF-8, \
    or declare its real encoding, as in <?xml version=\"1.0\" encoding=\"windows-1251\"?>";

/// Decodes by the byte-order mark, else the XML declaration, else as UTF-8.
/// The flag tells whether some bytes were unreadable; each became U+FFFD.
pub fn decode<'a>(file: &SourceLocation, bytes: &'a [u8]) -> Result<(Cow<'a, str>, bool)> {
    let mut encoding = UTF_8;
    if matches!(bytes, [1..=0x7F, 0, 1..=0x7F, 0, ..] | [0, 1..=0x7F, 0, 1..=0x7F, ..]) {
        return Err(file.at(1).error("this looks like UTF-16 with no byte-order mark; save it with one, or as UTF-8"));
    }
    let start = bytes.trim_ascii_start();
    if start.starts_with(b"<?xml")
        && let Ok(Event::Decl(declaration)) = Reader::from_reader(start).read_event()
        && let Some(Ok(label)) = declaration.encoding()
    {
        let declared = Encoding::for_label_no_replacement(label.as_bytes());
        // A declaration that reads as ASCII is not in UTF-16, whatever it says; `output_encoding` maps that to UTF-8.
        encoding = declared.ok_or_else(|| file.at(1).error(format!("unknown encoding \"{label}\"")))?.output_encoding();
    }
    let (mut text, _, had_errors) = encoding.decode(bytes);
    // The decoder makes room for the worst case, three times the input.
    if let Cow::Owned(text) = &mut text {
        text.shrink_to_fit();
    }
    Ok((text, had_errors))
}

/// The offset of the last byte of each line break, which may be LF, CRLF or CR.
pub fn line_ends(text: &str) -> impl Iterator<Item = usize> {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'\n', b'\r', bytes).filter(|&at| bytes[at] == b'\n' || bytes.get(at + 1) != Some(&b'\n'))
}

/// Finds the line of a byte offset.
#[derive(Debug)]
pub struct Lines {
    /// A bit for each byte that ends a line, so that the index's size does not depend on the number of lines.
    ends: Vec<u64>,
    /// The line on which each word of `ends` starts.
    first_lines: Vec<u32>,
}

impl Lines {
    /// Indexes `text`.
    pub fn new(text: &str) -> Self {
        let mut ends = vec![0u64; text.len() / 64 + 1];
        for at in line_ends(text) {
            ends[at / 64] |= 1 << (at % 64);
        }
        let mut line = 1u32;
        let first = |word: &u64| {
            let next = line.saturating_add(word.count_ones());
            std::mem::replace(&mut line, next)
        };
        Self { first_lines: ends.iter().map(first).collect(), ends }
    }

    /// The line that holds `offset`, counted from 1.
    pub fn line(&self, offset: usize) -> u32 {
        let offset = offset.min(64 * self.ends.len() - 1);
        let earlier = self.ends[offset / 64] & ((1 << (offset % 64)) - 1);
        self.first_lines[offset / 64].saturating_add(earlier.count_ones())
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
