//! Parses a file's JSON into plain data. Links between its lists are checked where they are followed.

mod list;
mod material;
mod schema;
mod size;

pub use list::{Count, Index};
pub use material::*;
pub use schema::*;

use super::container::{Container, at_byte};
use crate::names;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::error::Category;
use vizir_formats::{Error, ErrorKind, Result, SourceLocation, text};

pub fn parse(file: &SourceLocation, container: &Container) -> Result<Root> {
    let (text, is_damaged) = text::decode(file, container.json)?;
    let json = JsonText { file, text: &text, offset_in_glb: container.json_offset };
    if is_damaged {
        let place = json.place(text.find(char::REPLACEMENT_CHARACTER).unwrap_or(0));
        return Err(place.error("this is not UTF-8 text, as glTF must be; the file is damaged or in another encoding"));
    }
    size::check(text.as_bytes()).map_err(|excess| json.place(excess.offset).limit_error(excess.cause))?;
    let mut root: Root = serde_json::from_str(&text).map_err(|error| json.explain(&error))?;
    check_version(&root.asset, file)?;
    root.locate(file);
    Ok(root)
}

struct JsonText<'a> {
    file: &'a SourceLocation,
    text: &'a str,
    offset_in_glb: Option<usize>,
}

impl JsonText<'_> {
    fn place(&self, offset: usize) -> SourceLocation {
        match self.offset_in_glb {
            Some(start) => at_byte(self.file, start + offset),
            None => self.file.at(1 + text::line_ends(self.text).take_while(|&end| end < offset).count() as u32),
        }
    }

    /// Parses the text again to find the path of an error, since keeping track of it would slow every import.
    fn explain(&self, error: &serde_json::Error) -> Error {
        #[derive(Deserialize)]
        struct Header {
            asset: Asset,
        }
        // glTF 1.0 has another schema throughout.
        if let Ok(Header { asset }) = serde_json::from_str(self.text)
            && let Err(other_version) = check_version(&asset, self.file)
        {
            return other_version;
        }
        // A number that is cut off is a wrong one before the text is seen to end.
        let syntax_error = serde_json::from_str::<IgnoredAny>(self.text).err();
        let error = syntax_error.as_ref().unwrap_or(error);
        let earlier_lines = self.text.split_inclusive('\n').take(error.line().saturating_sub(1));
        let place = self.place(earlier_lines.map(str::len).sum::<usize>() + error.column().saturating_sub(1));
        let message = error.to_string();
        let message = message.rsplit_once(" at line ").map_or(&*message, |(message, _)| message);
        let cause = match (error.classify(), message.rsplit_once(", expected ")) {
            (Category::Eof, _) => "the JSON is cut off".into(),
            (Category::Syntax, _) => format!("this is not valid JSON: {message}"),
            // serde names Rust's types.
            (_, Some((found, "f64"))) => format!("{found}, expected a number"),
            (_, Some((found, wanted))) if wanted.starts_with("struct ") => format!("{found}, expected an object"),
            _ => message.into(),
        };
        let traced = serde_path_to_error::deserialize::<_, Root>(&mut serde_json::Deserializer::from_str(self.text));
        let same_error = traced.err().filter(|traced| traced.inner().classify() == error.classify());
        let path = same_error.map(|traced| traced.path().to_string()).unwrap_or_default();
        // A key that could not be read is a question mark, and the empty path is a full stop.
        let error = match path.trim_end_matches(['?', '.']) {
            "" => place.error(names::abridged(&cause)),
            path => place.error(format!("{}: {}", names::abridged(path), names::abridged(&cause))),
        };
        if cause.contains(list::PAST_THE_LIMIT) { error.with_kind(ErrorKind::LimitExceeded) } else { error }
    }
}

/// Any 2.x can be read as 2.0, unless its `minVersion` says otherwise.
fn check_version(asset: &Asset, file: &SourceLocation) -> Result<()> {
    let is_readable = match &asset.min_version {
        Some(least) => least == "2.0",
        None => asset.version.split('.').next() == Some("2"),
    };
    if is_readable {
        return Ok(());
    }
    let version = names::abridged(asset.min_version.as_ref().unwrap_or(&asset.version));
    let cause = format!("this is glTF {version}, and Vizir reads glTF 2.0; export it as that");
    Err(file.within("asset").error(cause).with_kind(ErrorKind::Unsupported))
}
