//! The records of a binary FBX file: a cursor that reads them in place, and a document that is built from copies of them.
//!
//! A record is its end offset, the number and size of its values, its name, its values and then its child records. An
//! all-zero header ends a list of records.

use crate::{input::OpenFile, limits};
use std::ops::Range;
use vizir_formats::{Error, Result, SourceLocation};

/// How a little-endian file starts. Its version follows.
pub const SIGNATURE: &[u8] = b"Kaydara FBX Binary  \0\x1a\0";
/// Where the first record starts.
pub const FIRST_RECORD: u64 = SIGNATURE.len() as u64 + 4;
/// How much is read at once. Larger values are read straight into their document.
const WINDOW_BYTES: u64 = 8 << 10;
/// The longest name that is ever compared.
const NAME_BYTES: usize = 24;

#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub struct Version(pub u32);

impl Version {
    /// The size of each of the three numbers in a record's header.
    fn word_bytes(self) -> usize {
        if self.0 >= 7500 { 8 } else { 4 }
    }

    fn header_bytes(self) -> usize {
        3 * self.word_bytes() + 1
    }
}

#[derive(Clone)]
pub struct Record {
    pub start: u64,
    pub end: u64,
    name: [u8; NAME_BYTES],
    name_length: u8,
    value_count: u64,
    values: Range<u64>,
}

impl Record {
    pub fn is(&self, name: &str) -> bool {
        self.name.get(..self.name_length.into()) == Some(name.as_bytes())
    }

    pub fn children(&self) -> Records {
        Records(self.values.end..self.end)
    }

    fn name_range(&self) -> Range<u64> {
        self.values.start - u64::from(self.name_length)..self.values.start
    }
}

/// What is left of a list of records.
pub struct Records(pub Range<u64>);

#[derive(Clone, Copy, PartialEq)]
pub enum Value<'a> {
    Integer(i64),
    Text(&'a [u8]),
    Real,
}

/// Reads records through a small window on the file.
pub struct Cursor<'a> {
    file: &'a OpenFile,
    pub version: Version,
    window: Vec<u8>,
    window_start: u64,
}

impl<'a> Cursor<'a> {
    pub fn new(file: &'a OpenFile, version: Version) -> Self {
        Self { file, version, window: Vec::new(), window_start: 0 }
    }

    pub fn place(&self, offset: u64) -> SourceLocation {
        self.file.place.within(&format!("byte {offset}"))
    }

    fn bytes(&mut self, range: Range<u64>) -> Result<&[u8]> {
        if range.start < self.window_start || range.end > self.window_start + self.window.len() as u64 {
            let end = range.end.max(self.file.size().min(range.start + WINDOW_BYTES));
            self.window.resize((end - range.start) as usize, 0);
            self.window_start = range.start;
            self.file.read_at(range.start, &mut self.window)?;
        }
        Ok(&self.window[(range.start - self.window_start) as usize..(range.end - self.window_start) as usize])
    }

    /// Returns the next record of a list. At the list's end marker, `records` is left at that marker.
    pub fn next(&mut self, records: &mut Records) -> Result<Option<Record>> {
        let Range { start, end: limit } = records.0;
        if start == limit {
            return Ok(None);
        }
        let name_start = start + self.version.header_bytes() as u64;
        if name_start > limit {
            return Err(self.overrun(start, limit));
        }
        let word_bytes = self.version.word_bytes();
        let header = self.bytes(start..name_start)?;
        let [end, value_count, value_bytes] =
            [0, 1, 2].map(|word| unsigned(&header[word * word_bytes..][..word_bytes]));
        let name_length = header[3 * word_bytes];
        if end == 0 && name_length == 0 {
            return Ok(None);
        }
        let values_start = name_start + u64::from(name_length);
        let values = values_start..values_start.saturating_add(value_bytes);
        // Maya has been seen to write 0 for the end of a record that has no children.
        let end = if end == 0 { values.end } else { end };
        if end > limit {
            return Err(self.overrun(start, limit));
        }
        // A value takes at least two bytes.
        if values.end > end || value_count > value_bytes / 2 {
            return Err(self.place(start).error("the file is damaged: a record is smaller than what it holds"));
        }
        let mut name = [0; NAME_BYTES];
        let stated = self.bytes(name_start..values_start)?;
        name.iter_mut().zip(stated).for_each(|(kept, &byte)| *kept = byte);
        records.0.start = end;
        Ok(Some(Record { start, end, name, name_length, value_count, values }))
    }

    fn overrun(&self, start: u64, limit: u64) -> Error {
        self.place(start).error(match limit == self.file.size() {
            true => format!("the file is cut off or damaged: this record runs past its end, at byte {limit}"),
            false => "the file is damaged: a record runs past the one that holds it".into(),
        })
    }

    /// Reads a record again, by its start.
    pub fn record_at(&mut self, start: u64) -> Result<Record> {
        let record = self.next(&mut Records(start..self.file.size()))?;
        record.ok_or_else(|| self.place(start).error("the file changed while it was read"))
    }

    /// Returns the first child that `is_wanted` accepts.
    pub fn find(
        &mut self,
        parent: &Record,
        mut is_wanted: impl FnMut(&mut Self, &Record) -> Result<bool>,
    ) -> Result<Option<Record>> {
        let mut children = parent.children();
        while let Some(child) = self.next(&mut children)? {
            if is_wanted(self, &child)? {
                return Ok(Some(child));
            }
        }
        Ok(None)
    }

    pub fn child(&mut self, parent: &Record, name: &str) -> Result<Option<Record>> {
        self.find(parent, |_, child| Ok(child.is(name)))
    }

    /// Returns the first value of an object's property.
    pub fn property(&mut self, object: &Record, name: &str) -> Result<Option<Value<'_>>> {
        let Some(list) = self.child(object, "Properties70")? else { return Ok(None) };
        let name = Some(Value::Text(name.as_bytes()));
        let Some(property) = self.find(&list, |cursor, it| Ok(cursor.values(it)? == [name]))? else { return Ok(None) };
        let [_name, _type, _label, _flags, value] = self.values(&property)?;
        Ok(value)
    }

    /// Returns a record's first values, up to any array or any value that is damaged or very long.
    pub fn values<const N: usize>(&mut self, record: &Record) -> Result<[Option<Value<'_>>; N]> {
        let end = record.values.end.min(record.values.start + 2 * limits::NAME_BYTES as u64);
        let mut rest = self.bytes(record.values.start..end)?;
        Ok(std::array::from_fn(|_| {
            let (value, after) = split_value(rest)?;
            rest = after;
            Some(value)
        }))
    }

    /// Checks the structure of a record and of all within it. Returns how many bytes its arrays unpack to.
    pub fn check(&mut self, record: &Record, depth: usize) -> Result<u64> {
        if depth == limits::FBX_RECORD_DEPTH {
            let cause = format!("records are nested past the limit of {} deep", limits::FBX_RECORD_DEPTH);
            return Err(self.place(record.start).limit_error(cause));
        }
        let Range { start, end } = record.values;
        let mut unpacked = match self.bytes(start..end.min(start + 5))? {
            [b'b' | b'c', count @ ..] => unsigned(count),
            [b'i' | b'f', count @ ..] => 4 * unsigned(count),
            [b'l' | b'd', count @ ..] => 8 * unsigned(count),
            _ => 0,
        };
        let mut children = record.children();
        while let Some(child) = self.next(&mut children)? {
            unpacked += self.check(&child, depth + 1)?;
        }
        Ok(unpacked)
    }
}

fn unsigned(little_endian: &[u8]) -> u64 {
    little_endian.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

fn split_value(bytes: &[u8]) -> Option<(Value<'_>, &[u8])> {
    let (&kind, rest) = bytes.split_first()?;
    let size = match kind {
        b'B' | b'C' | b'Z' => 1,
        b'Y' => 2,
        b'I' | b'F' | b'S' | b'R' => 4,
        b'L' | b'D' => 8,
        _ => return None,
    };
    let (number, rest) = rest.split_at_checked(size)?;
    match kind {
        b'S' | b'R' => rest.split_at_checked(unsigned(number) as usize).map(|(text, rest)| (Value::Text(text), rest)),
        b'F' | b'D' => Some((Value::Real, rest)),
        b'I' => Some((Value::Integer((unsigned(number) as i32).into()), rest)),
        _ => Some((Value::Integer(unsigned(number) as i64), rest)),
    }
}

/// A binary FBX file in memory, for ufbx to load.
pub struct Document {
    version: Version,
    bytes: Vec<u8>,
    /// Where each record starts that has been opened and not closed.
    open: Vec<usize>,
    /// In order.
    origins: Vec<Origin>,
}

/// Where a copied record starts.
struct Origin {
    in_document: usize,
    in_file: u64,
}

impl Document {
    pub fn new(version: Version) -> Self {
        Self { version, bytes: [SIGNATURE, &version.0.to_le_bytes()].concat(), open: Vec::new(), origins: Vec::new() }
    }

    /// Starts a record of our own. Those that follow are its children, until it is [closed](Self::close).
    pub fn open(&mut self, name: &str, values: &[Value]) {
        let mut encoded = Vec::new();
        for value in values {
            match value {
                Value::Integer(number) => encoded.extend([&b"L"[..], &number.to_le_bytes()].concat()),
                Value::Text(text) => encoded.extend([b"S", &(text.len() as u32).to_le_bytes()[..], text].concat()),
                Value::Real => unreachable!("no real number is ever written"),
            }
        }
        self.header(name.as_bytes(), values.len() as u64, encoded.len() as u64);
        self.bytes.extend(encoded);
    }

    /// Starts a record with the values of one of the file's, and its name unless another is given.
    pub fn open_copy(&mut self, cursor: &mut Cursor, record: &Record, name: Option<&str>) -> Result<()> {
        self.origins.push(Origin { in_document: self.bytes.len(), in_file: record.start });
        let size = record.values.end - record.values.start;
        let name = name.map_or_else(|| cursor.bytes(record.name_range()), |name| Ok(name.as_bytes()))?;
        self.header(name, record.value_count, size);
        if size <= WINDOW_BYTES {
            self.bytes.extend(cursor.bytes(record.values.clone())?);
            return Ok(());
        }
        let start = self.bytes.len();
        let reserved = self.bytes.try_reserve(size as usize + WINDOW_BYTES as usize);
        reserved
            .map_err(|_| cursor.place(record.start).limit_error("there is not enough memory to read this record"))?;
        self.bytes.resize(start + size as usize, 0);
        cursor.file.read_at(record.values.start, &mut self.bytes[start..])
    }

    fn header(&mut self, name: &[u8], value_count: u64, value_bytes: u64) {
        self.open.push(self.bytes.len());
        for word in [0, value_count, value_bytes] {
            self.bytes.extend(&word.to_le_bytes()[..self.version.word_bytes()]);
        }
        self.bytes.push(name.len() as u8);
        self.bytes.extend(name);
    }

    /// Ends the innermost open record. One at the top level always gets an end marker: assimp leaves those out, and ufbx
    /// needs them.
    pub fn close(&mut self) {
        let start = self.open.pop().expect("a record is open");
        if self.open.is_empty() {
            self.end_list();
        }
        let (end, word_bytes) = (self.bytes.len() as u64, self.version.word_bytes());
        self.bytes[start..][..word_bytes].copy_from_slice(&end.to_le_bytes()[..word_bytes]);
    }

    /// Ends the document.
    pub fn finish(mut self) -> Self {
        self.end_list();
        self
    }

    fn end_list(&mut self) {
        self.bytes.resize(self.bytes.len() + self.version.header_bytes(), 0);
    }

    /// The number of records that are open.
    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Returns where in the file the last record starts that was copied to before `offset`.
    pub fn origin(&self, offset: usize) -> u64 {
        let before = &self.origins[..self.origins.partition_point(|origin| origin.in_document < offset)];
        before.last().or(self.origins.first()).map_or(0, |origin| origin.in_file)
    }
}
