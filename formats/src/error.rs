//! The one error type: a cause, and the place in the user's files that it concerns.

use std::{fmt, path::Path, sync::Arc};

/// A result whose error is Vizir's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A file and, for text files, a line in it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    file: Option<Arc<str>>,
    line: Option<u32>,
}

impl Place {
    /// A whole file, by the name that messages should show.
    pub fn file(name: &str) -> Self {
        Self { file: Some(name.into()), line: None }
    }

    /// A whole file on disk.
    pub fn path(path: &Path) -> Self {
        Self::file(&path.to_string_lossy())
    }

    /// A line of this file, counted from 1.
    pub fn at(&self, line: u32) -> Self {
        Self { file: self.file.clone(), line: Some(line) }
    }

    /// An error here.
    pub fn error(&self, cause: impl fmt::Display) -> Error {
        Error { place: self.clone(), cause: cause.to_string() }
    }
}

impl fmt::Display for Place {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.file.as_deref().unwrap_or_default())?;
        self.line.map_or(Ok(()), |line| write!(f, ":{line}"))
    }
}

/// What went wrong and where. It prints as `file:line: cause`.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    place: Place,
    cause: String,
}

impl Error {
    /// An error that concerns no file.
    pub fn new(cause: impl fmt::Display) -> Self {
        Place::default().error(cause)
    }

    /// The file at fault, if there is one.
    pub fn file(&self) -> Option<&str> {
        self.place.file.as_deref()
    }

    /// The line at fault, counted from 1, if the file has lines.
    pub fn line(&self) -> Option<u32> {
        self.place.line
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.place.file.is_some() {
            write!(f, "{}: ", self.place)?;
        }
        f.write_str(&self.cause)
    }
}

// `fn main() -> Result<..>` prints errors with `Debug`, and users should get the readable form there too.
impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl std::error::Error for Error {}

/// The alternatives for a message to offer: `a, b, c`, or `none`.
pub fn listing<T: fmt::Display>(names: impl IntoIterator<Item = T>) -> String {
    let names: Vec<String> = names.into_iter().map(|name| name.to_string()).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}
