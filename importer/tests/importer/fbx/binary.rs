//! Converts text FBX, as these tests write it, to binary.

use std::iter::Peekable;

pub struct Record {
    pub name: String,
    pub value_count: usize,
    pub values: Vec<u8>,
    pub children: Vec<Record>,
}

/// Splits at commas and white space, but not within quotes. A key ends in its colon.
fn tokens(text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    let mut rest = text.trim_start();
    while let Some(first) = rest.chars().next() {
        let length = match first {
            ';' => rest.find('\n').unwrap(),
            '"' => rest[1..].find('"').unwrap() + 2,
            '{' | '}' | ',' => 1,
            _ => rest.find([' ', '\n', ',', '{', '}']).unwrap_or(rest.len()),
        };
        tokens.extend(Some(&rest[..length]).filter(|_| !matches!(first, ';' | ',')));
        rest = rest[length..].trim_start();
    }
    tokens
}

fn value(token: &str) -> Vec<u8> {
    if let Some(text) = token.strip_prefix('"') {
        let text = text.trim_end_matches('"');
        let text = text.split_once("::").map_or(text.into(), |(class, name)| format!("{name}\0\x01{class}"));
        return [b"S", &(text.len() as u32).to_le_bytes()[..], text.as_bytes()].concat();
    }
    match token.parse::<i64>() {
        Ok(integer) => [&b"L"[..], &integer.to_le_bytes()].concat(),
        Err(_) => [&b"D"[..], &token.parse::<f64>().unwrap().to_le_bytes()].concat(),
    }
}

/// An array's header. `packed` is the size of what follows.
pub fn array_header(kind: u8, count: u32, is_deflated: bool, packed: u32) -> Vec<u8> {
    [kind].into_iter().chain([count, is_deflated.into(), packed].into_iter().flat_map(u32::to_le_bytes)).collect()
}

fn array(scalars: &Record) -> Vec<u8> {
    let items = scalars.values.as_chunks::<9>().0;
    let is_whole = items.iter().all(|item| item[0] == b'L');
    let convert = |&[kind, ref bytes @ ..]: &[u8; 9]| match kind == b'L' && !is_whole {
        true => (i64::from_le_bytes(*bytes) as f64).to_le_bytes(),
        false => *bytes,
    };
    let header = array_header(if is_whole { b'l' } else { b'd' }, items.len() as u32, false, 8 * items.len() as u32);
    header.into_iter().chain(items.iter().flat_map(convert)).collect()
}

fn records<'a>(tokens: &mut Peekable<impl Iterator<Item = &'a str>>) -> Vec<Record> {
    let mut list = Vec::new();
    while let Some(key) = tokens.next().filter(|&token| token != "}") {
        let is_value = |token: &&str| !token.ends_with(':') && !matches!(*token, "{" | "}");
        let values = Vec::from_iter(std::iter::from_fn(|| tokens.next_if(is_value)));
        let children = tokens.next_if_eq(&"{").map(|_| records(tokens)).unwrap_or_default();
        let name = key.trim_end_matches(':').into();
        list.push(match values.first().is_some_and(|first| first.starts_with('*')) {
            true => Record { name, value_count: 1, values: array(&children[0]), children: Vec::new() },
            false => Record {
                name,
                value_count: values.len(),
                values: values.into_iter().flat_map(value).collect(),
                children,
            },
        });
    }
    list
}

pub fn parse(text: &str) -> Vec<Record> {
    records(&mut tokens(text).into_iter().peekable())
}

/// assimp writes no marker at the end of some lists of records.
pub fn write(records: &[Record], version: u32, has_end_markers: bool) -> Vec<u8> {
    fn add(record: &Record, word: usize, has_end_markers: bool, bytes: &mut Vec<u8>) {
        let start = bytes.len();
        bytes.extend(
            [0, record.value_count, record.values.len()].iter().flat_map(|it| it.to_le_bytes()[..word].to_vec()),
        );
        bytes.push(record.name.len() as u8);
        bytes.extend(record.name.bytes().chain(record.values.iter().copied()));
        record.children.iter().for_each(|child| add(child, word, has_end_markers, bytes));
        bytes.extend(vec![0; if has_end_markers && !record.children.is_empty() { 3 * word + 1 } else { 0 }]);
        let end = bytes.len().to_le_bytes();
        bytes[start..][..word].copy_from_slice(&end[..word]);
    }
    let word = if version >= 7500 { 8 } else { 4 };
    let mut bytes = [&b"Kaydara FBX Binary  \0\x1a\0"[..], &version.to_le_bytes()].concat();
    records.iter().for_each(|record| add(record, word, has_end_markers, &mut bytes));
    bytes.extend(vec![0; 3 * word + 1]);
    bytes
}

pub fn convert(text: &str) -> Vec<u8> {
    write(&parse(text), 7400, true)
}
