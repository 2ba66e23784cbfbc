//! A settings file as TOML: its keys and values with their lines, and advice on the usual slips.

use std::{
    ops::Range,
    path::{Path, PathBuf},
};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};
use vizir::{Error, Result};
use vizir_formats::{
    SourceLocation, paths,
    text::{self, Lines},
};

const MAX_BYTES: u64 = 64 << 10;

const BACKSLASH_ADVICE: &str = r"between double quotes a backslash starts an escape; put a Windows path in single quotes, as in 'C:\content\plant'";
const ENCODING_ADVICE: &str = "this is not UTF-8; save the file again with the encoding UTF-8";

/// A value of a key, with numbers as they would be typed after a flag.
pub enum Value {
    Boolean(bool),
    Number(String),
    Text(String),
    List(Vec<Value>),
}

pub struct Item {
    pub key: String,
    pub value: Value,
    pub place: SourceLocation,
}

impl Item {
    /// The value, which must be a text that is not empty. The error does not show it.
    pub fn text(&self) -> Result<String> {
        match &self.value {
            Value::Text(text) if !text.is_empty() => Ok(text.clone()),
            _ => Err(self.place.error(format!("{} must be a text in quotes, and not empty", self.key))),
        }
    }
}

/// No fault quotes a line, since that may hold the token.
#[derive(Default)]
pub struct Document {
    /// Those that could be read, in the file's order.
    pub items: Vec<Item>,
    /// The file's folder, as an absolute path.
    pub folder: PathBuf,
    pub faults: Vec<Error>,
}

impl Document {
    pub fn read(path: &Path) -> Self {
        let path = &paths::find(path);
        let whole_path = std::path::absolute(path).unwrap_or_else(|_| path.into());
        let mut document = Self { folder: whole_path.parent().unwrap_or(&whole_path).into(), ..Self::default() };
        let file = SourceLocation::path(path);
        match read_bytes(path, &file).and_then(|bytes| Ok(text::decode(&file, &bytes)?.0.into_owned())) {
            Ok(text) => document.parse(&file, &text),
            Err(fault) => document.faults.push(fault),
        }
        document
    }

    /// Bytes that are not UTF-8 matter only outside comments, which an old Notepad writes in the system's code page.
    fn parse(&mut self, file: &SourceLocation, text: &str) {
        let lines = Lines::new(text);
        let (table, errors) = DeTable::parse_recoverable(text);
        let place = |offset| file.at(lines.line(offset));
        let Some(error) = errors.iter().min_by_key(|error| error.span().map(|span| span.start)) else {
            return self.add(table.get_ref(), text, text.len(), place);
        };
        let offset = error.span().map_or(0, |span| span.start);
        let line = line_around(text, offset);
        self.faults.push(place(offset).error(explain(error.message(), &text[line.clone()])));
        self.add(table.get_ref(), text, line.start, place);
        // The parser can only guess at what follows, and the log's folder may be there. So each line is read alone.
        let mut start = line.end;
        for line in text[start..].split_inclusive('\n') {
            if let Ok(table) = DeTable::parse(line) {
                self.add(table.get_ref(), line, line.len(), |_| place(start));
            }
            start += line.len();
        }
    }

    /// Adds the new keys of a table that lie before `end` in its `text`.
    fn add(&mut self, table: &DeTable, text: &str, end: usize, place: impl Fn(usize) -> SourceLocation) {
        let mut pairs: Vec<_> =
            table.iter().filter(|(key, value)| key.span().end.max(value.span().end) <= end).collect();
        pairs.sort_by_key(|(key, _)| key.span().start);
        for (key, value) in pairs {
            let (place, key) = (place(key.span().start), key.get_ref().to_string());
            match convert(value, text) {
                _ if self.items.iter().any(|item| item.key == key) => {}
                Ok(value) => self.items.push(Item { key, value, place }),
                Err(cause) => self.faults.push(place.error(format!("{key}: {cause}"))),
            }
        }
    }
}

fn read_bytes(path: &Path, file: &SourceLocation) -> Result<Vec<u8>> {
    if path.metadata().is_ok_and(|file| file.len() > MAX_BYTES) {
        return Err(file.limit_error(format!("a settings file has at most {MAX_BYTES} bytes")));
    }
    std::fs::read(path).map_err(|error| {
        let fault = file.io_error("read it", &error);
        match path.with_added_extension("txt") {
            renamed if renamed.is_file() => {
                Error::new(format!("{fault}; rename {}, to which Notepad has added .txt", renamed.display()))
                    .with_kind(fault.kind())
            }
            _ => fault,
        }
    })
}

fn line_around(text: &str, offset: usize) -> Range<usize> {
    let offset = text.floor_char_boundary(offset);
    text[..offset].rfind('\n').map_or(0, |at| at + 1)..text[offset..].find('\n').map_or(text.len(), |at| offset + at)
}

/// Adds to the parser's message what its line suggests.
fn explain(message: &str, line: &str) -> String {
    let (key, value) = line.split_once('=').map_or((line, ""), |(key, value)| (key, value.trim_start()));
    let advice = if message.contains("duplicate") {
        r"state each key once; several values go in a list, as in content = ['a', 'b']"
    } else if key.contains(char::REPLACEMENT_CHARACTER) {
        ENCODING_ADVICE
    } else if line.contains('\u{a0}') {
        return "the line has a no-break space, as text from a web page can; type its spaces again".into();
    } else if value.starts_with(['“', '”', '„', '«', '‘', '’']) {
        "use straight quotes, as in scene = 'plant.fbx'"
    } else if line.contains('"') && line.contains('\\') {
        return BACKSLASH_ADVICE.into();
    } else if text::number(value.trim_end()).is_some() && value.contains(',') {
        "write a number with a point, as in 0.5"
    } else {
        "a line looks like rate = 60, fullscreen = true or scene = 'plant.fbx', with a text in quotes"
    };
    format!("{message}; {advice}")
}

fn convert(value: &Spanned<DeValue>, file_text: &str) -> Result<Value, &'static str> {
    let source = file_text.get(value.span()).unwrap_or_default();
    match value.get_ref() {
        DeValue::Boolean(is_on) => Ok(Value::Boolean(*is_on)),
        DeValue::Integer(number) => Ok(Value::Number(number.to_string())),
        DeValue::Float(number) => Ok(Value::Number(number.to_string())),
        DeValue::String(text) if text.contains(char::REPLACEMENT_CHARACTER) => Err(ENCODING_ADVICE),
        // "C:\temp" and "D:\x64" are valid TOML, for a tab and a letter.
        DeValue::String(text) if text.contains(char::is_control) || has_byte_escape(source) => Err(BACKSLASH_ADVICE),
        DeValue::String(text) => Ok(Value::Text(text.to_string())),
        DeValue::Array(items) => {
            items.iter().map(|item| convert(item, file_text)).collect::<Result<_, _>>().map(Value::List)
        }
        DeValue::Datetime(_) => Err("put the value in quotes"),
        DeValue::Table(_) => {
            Err("the file has no sections; remove the heading, and write each key as its flag is named")
        }
    }
}

fn has_byte_escape(source: &str) -> bool {
    source.starts_with('"') && source.replace(r"\\", "").contains(r"\x")
}
