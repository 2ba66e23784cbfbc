//! Loads an FBX file in one piece: text, or the rare big-endian binary.

use super::{
    load,
    smoothing_layers::{BY_POLYGON, GROUP_ARRAY, GROUP_LAYER, SMOOTHING_ARRAY, SMOOTHING_LAYER},
};
use crate::input::InputFile;
use encoding_rs::Encoding;
use memchr::memmem;
use std::borrow::Cow;
use vizir_formats::{Result, SourceLocation, text};

/// A file, and the name of the take that it marks as the current one.
pub struct WholeFile {
    pub scene: ufbx::SceneRoot,
    pub active_take: Option<String>,
}

pub fn load(file: InputFile) -> Result<WholeFile> {
    let InputFile { place, bytes } = file;
    let input = load::Input { file: &place, file_bytes: bytes.len() as u64, bytes: &bytes };
    if bytes.starts_with(b"Kaydara") {
        let scene = input.load_fbx(|offset| place.within(&format!("byte {offset}")))?;
        return Ok(WholeFile { scene, active_take: None });
    }
    // Without a byte-order mark the bytes stay as they are, since old files name their images in a code page.
    let decoded = Encoding::for_bom(&bytes).map(|_| text::decode(&place, &bytes)).transpose()?;
    let text = with_line_feeds(decoded.as_ref().map_or(&bytes, |(text, _)| text.as_bytes()));
    if ends_within_a_block(&text) {
        return Err(line_at(&place, &text, text.len()).error("the file is cut off: a brace is never closed"));
    }
    let text = with_smoothing_groups(&text);
    let scene = load::Input { bytes: &text, ..input }.load_fbx(|offset| line_at(&place, &text, offset))?;
    // ufbx takes a file that ends between two sections for whole.
    if let Some(section) = missing_section(&text, scene.metadata.version) {
        return Err(
            line_at(&place, &text, text.len()).error(format!("the file is cut off: it ends before its {section}"))
        );
    }
    let active_take =
        last_string_on_line(&text, "\"ActiveAnimStackName\"").or_else(|| last_string_on_line(&text, "Current:"));
    Ok(WholeFile { scene, active_take })
}

/// Returns the line that holds the last byte before `offset`. Lines end in line feeds.
pub fn line_at(file: &SourceLocation, text: &[u8], offset: usize) -> SourceLocation {
    let before = text[..offset.min(text.len())].trim_ascii_end();
    file.at(memchr::memchr_iter(b'\n', before).count() as u32 + 1)
}

/// Returns the last section that holds part of the scene, if the text ends before it. From version 7 on, takes hold no keys.
fn missing_section(text: &[u8], version: u32) -> Option<&'static str> {
    let has =
        |section: &str| memmem::rfind(text, section.as_bytes()).is_some() && !text.trim_ascii_end().ends_with(b":");
    match version {
        6000.. if !has("Connections:") => Some("connections"),
        // A file with no animation goes on to its settings.
        ..7000 if !has("Takes:") && !has("Version5:") => Some("takes"),
        _ => None,
    }
}

/// ufbx closes some blocks at the end of the file, and then has a scene that lacks the rest.
fn ends_within_a_block(mut text: &[u8]) -> bool {
    let mut depth = 0i64;
    while let Some(at) = text.iter().position(|byte| matches!(byte, b'{' | b'}' | b'"' | b';')) {
        let (mark, rest) = (text[at], &text[at + 1..]);
        let past = |end| memchr::memchr(end, rest).map_or(&[][..], |at| &rest[at + 1..]);
        depth += i64::from(mark == b'{') - i64::from(mark == b'}');
        text = match mark {
            b'"' => past(b'"'),
            b';' => past(b'\n'),
            _ => rest,
        };
    }
    depth > 0
}

/// ufbx ends a comment only at a line feed.
fn with_line_feeds(text: &[u8]) -> Cow<'_, [u8]> {
    match memchr::memchr(b'\n', text) {
        Some(_) => text.into(),
        None => text.iter().map(|&byte| if byte == b'\r' { b'\n' } else { byte }).collect(),
    }
}

/// [Renames](super::smoothing_layers) the layers of smoothing groups, if any mesh needs them for want of normals.
fn with_smoothing_groups(text: &[u8]) -> Cow<'_, [u8]> {
    let count = |key: &str| memmem::find_iter(text, key).count();
    if count("LayerElementNormal:") >= count("PolygonVertexIndex:") {
        return text.into();
    }
    let mut renamed = Vec::with_capacity(text.len());
    let mut copied = 0;
    let mut rename = |start: usize, from: &str, to: &str| {
        renamed.extend(text[copied..start].iter().chain(to.as_bytes()));
        copied = start + from.len();
    };
    let mut layers = memmem::find_iter(text, "LayerElement").peekable();
    while let Some(start) = layers.next() {
        let layer = &text[start..*layers.peek().unwrap_or(&text.len())];
        let body = |name: &str| layer.strip_prefix(name.as_bytes())?.strip_prefix(b":");
        if body(GROUP_LAYER).is_some() {
            rename(start, GROUP_LAYER, "Unused");
        } else if let Some(body) = body(SMOOTHING_LAYER)
            && let Some(array) = memmem::find(body, format!("{SMOOTHING_ARRAY}:").as_bytes())
            && memmem::find(&body[..array], format!("\"{BY_POLYGON}\"").as_bytes()).is_some()
        {
            rename(start, SMOOTHING_LAYER, GROUP_LAYER);
            rename(start + layer.len() - body.len() + array, SMOOTHING_ARRAY, GROUP_ARRAY);
        }
    }
    renamed.extend(&text[copied..]);
    renamed.into()
}

/// Returns the last quoted string on the first line that holds `key`, unless it is empty.
fn last_string_on_line(text: &[u8], key: &str) -> Option<String> {
    let line = text[memmem::find(text, key.as_bytes())? + key.len()..].split(|&byte| byte == b'\n').next()?;
    let string = line.rsplit(|&byte| byte == b'"').nth(1).filter(|string| !string.is_empty())?;
    Some(String::from_utf8_lossy(string).into())
}
