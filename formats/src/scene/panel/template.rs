//! A panel's named values, and the texts that show them.

use crate::xml::round;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, fmt};

/// What a text shows for a value that no command has set yet.
const UNSET: &str = "--";

const MAX_DECIMALS: usize = 9;

/// A value that panels show. Make it from a number, a `bool` or a string.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, schemars::JsonSchema)]
#[serde(untagged, expecting = "a value is a number, true, false or a text")]
#[non_exhaustive]
pub enum PanelValue {
    /// A reading.
    Number(f64),
    /// A switch, which counts as 1 or 0.
    Flag(bool),
    /// A text, which is shown as it is.
    Text(#[schemars(length(max = crate::scene::label::MAX_TEXT_BYTES))] String),
}

/// Values by name.
pub type Values = BTreeMap<String, PanelValue>;

impl PanelValue {
    /// Returns `None` for a text.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Number(number) => Some(number),
            Self::Flag(flag) => Some(flag.into()),
            Self::Text(_) => None,
        }
    }
}

impl From<f64> for PanelValue {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl From<bool> for PanelValue {
    fn from(flag: bool) -> Self {
        Self::Flag(flag)
    }
}

impl From<&str> for PanelValue {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

/// A text with fields such as `{load}` or `{load:.1}`. `{{` and `}}` stand for braces.
#[derive(Clone, Debug, PartialEq)]
pub struct Template {
    source: String,
    pieces: Vec<Piece>,
}

#[derive(Clone, Debug, PartialEq)]
enum Piece {
    Letter(char),
    Field { name: String, decimals: Option<usize> },
}

/// Writes a number with so many decimals, or else with up to three.
pub fn format_number(number: f64, decimals: Option<usize>) -> String {
    let text = match decimals {
        Some(decimals) => format!("{number:.decimals$}"),
        None => ((round(number) * 1e3).round() / 1e3).to_string(),
    };
    // A reading that rounds to 0 has no sign.
    text.strip_prefix('-').filter(|rest| rest.chars().all(|it| matches!(it, '0' | '.'))).unwrap_or(&text).into()
}

impl Piece {
    fn field(inside: &str) -> Option<Self> {
        let (name, decimals) = match inside.split_once(':') {
            Some((name, format)) => {
                (name, Some(format.strip_prefix('.')?.parse().ok().filter(|&it| it <= MAX_DECIMALS)?))
            }
            None => (inside, None),
        };
        (!name.trim().is_empty()).then(|| Self::Field { name: name.trim().into(), decimals })
    }
}

impl Template {
    /// The error is the cause.
    pub(super) fn parse(source: &str) -> Result<Self, String> {
        let mut pieces = Vec::new();
        let mut rest = source;
        while let Some(letter) = rest.chars().next() {
            rest = &rest[letter.len_utf8()..];
            if !matches!(letter, '{' | '}') {
                pieces.push(Piece::Letter(letter));
            } else if let Some(after) = rest.strip_prefix(letter) {
                pieces.push(Piece::Letter(letter));
                rest = after;
            } else {
                let field = rest.split_once('}').filter(|_| letter == '{');
                let (piece, after) = field.and_then(|(inside, after)| Some((Piece::field(inside)?, after))).ok_or_else(|| {
                    format!("\"{source}\" has a stray brace; write {{name}}, {{name:.0}} to {{name:.{MAX_DECIMALS}}}, or a brace twice")
                })?;
                pieces.push(piece);
                rest = after;
            }
        }
        Ok(Self { source: source.into(), pieces })
    }

    /// The names of its fields.
    pub fn names(&self) -> impl Iterator<Item = &String> {
        self.pieces.iter().filter_map(|piece| if let Piece::Field { name, .. } = piece { Some(name) } else { None })
    }

    /// Returns it with its fields filled in.
    pub fn fill(&self, values: &Values) -> String {
        let mut text = String::new();
        for piece in &self.pieces {
            match piece {
                Piece::Letter(letter) => text.push(*letter),
                Piece::Field { name, decimals } => match values.get(name) {
                    Some(PanelValue::Text(own)) => text.push_str(own),
                    Some(value) => text.extend(value.number().map(|number| format_number(number, *decimals))),
                    None => text.push_str(UNSET),
                },
            }
        }
        text
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.source)
    }
}
