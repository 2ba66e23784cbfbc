//! An element's text and attributes as numbers. Long lists are parsed on every core.

use super::element::Element;
use crate::source::{NO_INDEX, fits_f32};
use rayon::prelude::*;
use vizir_formats::{Result, text::number};

/// Lists longer than this many bytes are split, so that a file with one huge mesh uses every core too.
const CHUNK_BYTES: usize = 1 << 20;

impl Element<'_> {
    fn list<T: Send>(self, what: &str, parse: impl Fn(&str) -> Option<T> + Sync) -> Result<Vec<T>> {
        let parse_all = |text: &str| {
            let mut values = Vec::with_capacity(text.len() / 6 + 1);
            for word in text.split_ascii_whitespace() {
                values.push(parse(word).ok_or_else(|| {
                    let shown = &word[..word.floor_char_boundary(40)];
                    self.place_of(word).error(format!("\"{shown}\" in <{}> is not {what}", self.name()))
                })?);
            }
            Ok(values)
        };
        let mut rest = self.text();
        let mut chunks = Vec::new();
        while let Some(gap) = rest.bytes().skip(CHUNK_BYTES).position(|byte| byte.is_ascii_whitespace()) {
            let (chunk, after) = rest.split_at(CHUNK_BYTES + gap);
            chunks.push(chunk);
            rest = after;
        }
        if chunks.is_empty() {
            return parse_all(rest);
        }
        chunks.push(rest);
        let parts: Vec<Result<Vec<T>>> = chunks.into_par_iter().map(parse_all).collect();
        let mut values = Vec::with_capacity(parts.iter().flatten().map(Vec::len).sum());
        for part in parts {
            values.extend(part?);
        }
        Ok(values)
    }

    /// Parses the text as numbers, which need not be finite: Microsoft's `1.#QNAN` and `-nan(ind)` are read as NaN.
    pub fn floats(self) -> Result<Vec<f64>> {
        let not_finite =
            |word: &str| (word.contains(".#") || word.contains(",#") || word.contains("nan(")).then_some(f64::NAN);
        self.list("a number", |word| number(word).or_else(|| not_finite(word)))
    }

    /// Parses the text as numbers, each of which fits the single precision of the files that are written.
    pub fn finite_floats(self) -> Result<Vec<f64>> {
        self.list("a finite number", |word| number(word).filter(|&value| fits_f32(value)))
    }

    /// Parses the first number, which may be wrapped in a `<float>` or the like.
    pub fn number(self) -> Result<f64> {
        let values = self.value_holder().finite_floats()?;
        values.first().copied().ok_or_else(|| self.error(format!("<{}> holds no number", self.name())))
    }

    /// Parses the text as indices, with the -1 that exporters write for "none" as [`NO_INDEX`].
    pub fn indices(self) -> Result<Vec<u32>> {
        self.list("an index", |word| word.parse().ok().or_else(|| (word == "-1").then_some(NO_INDEX)))
    }

    /// Parses an attribute that holds the number of a UV set.
    pub fn set_number(self, key: &str) -> Option<usize> {
        self.attribute(key)?.trim().parse().ok()
    }

    /// Parses an attribute that counts or indexes things in the file, and so cannot be larger than the file.
    pub fn count(self, key: &str) -> Result<Option<usize>> {
        let Some(word) = self.attribute(key) else { return Ok(None) };
        let fault = |cause| self.error(format!("{key}=\"{word}\" of <{}> is {cause}", self.name()));
        match word.trim().parse::<u128>() {
            Ok(count) if count <= self.file_length() as u128 => Ok(Some(count as usize)),
            Ok(_) => Err(fault("more than the whole file could hold")),
            Err(_) => Err(fault("not a whole number from 0 up")),
        }
    }
}
