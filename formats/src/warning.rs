//! Warnings: things that were dropped or replaced while the rest of the work went on.

use crate::{Error, SourceLocation};
use std::fmt;

/// How many occurrences of a kind keep their message. Further ones are only counted.
const MAX_DETAILS: usize = 100;

/// What a [`Warning`] is about.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum WarningKind {
    /// Bytes outside any name or number are not text in the file's encoding.
    Encoding,
    /// A link names something that is not in the file.
    BrokenLink,
    /// An image was not found, and is replaced by a placeholder.
    MissingTexture,
    /// An image is in a format that Vizir does not read, and is replaced by a placeholder.
    TextureFormat,
    /// Part of a material was dropped or approximated.
    Material,
    /// Part of a mesh was dropped or repaired.
    Geometry,
    /// An animation channel acts on something that is missing, or that Vizir does not animate.
    Channel,
    /// A curve or a moving transform was approximated.
    Curve,
    /// Part of a skin or a morph was dropped or approximated.
    Deformer,
    /// A camera's lens was missing or unusable.
    Camera,
    /// A feature that Vizir does not have was left out.
    Unsupported,
    /// An element or attribute in one of Vizir's files means nothing; it is probably misspelt.
    Unknown,
    /// Something is past a limit of the graphics adapter or the renderer, and was reduced.
    Reduced,
    /// The record of the earlier import could not be read, so every file that differs was taken for the user's.
    Manifest,
    /// Baked light is damaged or no longer fits its scene, and is not used.
    Bake,
    /// An image was to be compressed, and stays as it is.
    Uncompressed,
}

impl WarningKind {
    /// The kind's name in messages, such as `missing-texture`.
    pub fn name(self) -> &'static str {
        match self {
            Self::Encoding => "encoding",
            Self::BrokenLink => "broken-link",
            Self::MissingTexture => "missing-texture",
            Self::TextureFormat => "texture-format",
            Self::Material => "material",
            Self::Geometry => "geometry",
            Self::Channel => "channel",
            Self::Curve => "curve",
            Self::Deformer => "deformer",
            Self::Camera => "camera",
            Self::Unsupported => "unsupported",
            Self::Unknown => "unknown",
            Self::Reduced => "reduced",
            Self::Manifest => "manifest",
            Self::Bake => "bake",
            Self::Uncompressed => "uncompressed",
        }
    }
}

/// Every occurrence of one kind of problem. It prints as one line, with the first place and the count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Warning {
    kind: WarningKind,
    count: usize,
    details: Vec<Error>,
}

impl Warning {
    /// The kind of warning.
    pub fn kind(&self) -> WarningKind {
        self.kind
    }

    /// How often it occurred.
    pub fn count(&self) -> usize {
        self.count
    }

    /// The place and cause of the first hundred occurrences.
    pub fn details(&self) -> &[Error] {
        &self.details
    }
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "[{}] {}", self.kind.name(), self.details[0])?;
        if self.count > 1 { write!(f, " (and {} more)", self.count - 1) } else { Ok(()) }
    }
}

/// Collects warnings, one entry for each kind.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Warnings(Vec<Warning>);

impl Warnings {
    /// Records one occurrence. A repeat of the same message at the same location is not counted again.
    pub fn add(&mut self, kind: WarningKind, place: &SourceLocation, cause: impl fmt::Display) {
        self.push(kind, place.error(cause));
    }

    fn push(&mut self, kind: WarningKind, detail: Error) -> &mut Warning {
        let index = self.0.binary_search_by_key(&kind, Warning::kind).unwrap_or_else(|index| {
            self.0.insert(index, Warning { kind, count: 0, details: Vec::new() });
            index
        });
        let warning = &mut self.0[index];
        if !warning.details.contains(&detail) {
            warning.count += 1;
            if warning.details.len() < MAX_DETAILS {
                warning.details.push(detail);
            }
        }
        warning
    }

    /// Adds the warnings of later work.
    pub fn append(&mut self, later: Self) {
        for Warning { kind, count, details } in later.0 {
            let mut unlisted = count - details.len();
            for detail in details {
                self.push(kind, detail).count += std::mem::take(&mut unlisted);
            }
        }
    }

    /// The warnings, in the order of their kinds.
    pub fn as_slice(&self) -> &[Warning] {
        &self.0
    }
}
