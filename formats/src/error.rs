//! The one error type: a kind, a cause, and the place in the user's files that it concerns.

use std::{fmt, io, path::Path, sync::Arc};

/// A result whose error is Vizir's [`Error`].
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A file, and a line or a named part of it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SourceLocation {
    file: Option<Arc<FilePart>>,
    /// A line of a whole file, or an index into a part that is a list.
    number: Option<u32>,
}

#[derive(Debug, PartialEq, Eq)]
struct FilePart {
    name: Box<str>,
    /// `None` for the whole file.
    part: Option<Box<str>>,
}

impl SourceLocation {
    /// A whole file, by the name that messages should show.
    pub fn file(name: &str) -> Self {
        Self { file: Some(Arc::new(FilePart { name: name.into(), part: None })), number: None }
    }

    /// A whole file on disk.
    pub fn path(path: &Path) -> Self {
        Self::file(&path.to_string_lossy())
    }

    /// A line of this file, counted from 1. In a [part](Self::within) that is a list, it is an item, counted from 0.
    pub fn at(&self, number: u32) -> Self {
        Self { file: self.file.clone(), number: Some(number) }
    }

    /// A part of a file whose lines mean nothing, such as `byte 20` or a JSON key. Parts nest into a path, as in
    /// `meshes[2].primitives`.
    pub fn within(&self, part: &str) -> Self {
        let part = self.part().map_or_else(|| part.into(), |outer| format!("{outer}.{part}"));
        let name = self.file_name().unwrap_or_default().into();
        Self { file: Some(Arc::new(FilePart { name, part: Some(part.into()) })), number: None }
    }

    /// The name of the file, if there is one.
    pub fn file_name(&self) -> Option<&str> {
        self.file.as_ref().map(|file| &*file.name)
    }

    fn part(&self) -> Option<String> {
        let part = self.file.as_ref()?.part.as_deref()?;
        Some(self.number.map_or_else(|| part.into(), |index| format!("{part}[{index}]")))
    }

    /// The line, counted from 1, if it is in a file that has lines.
    pub fn line(&self) -> Option<u32> {
        self.number.filter(|_| self.file.as_ref().is_none_or(|file| file.part.is_none()))
    }

    /// An [`ErrorKind::InvalidContent`] here.
    pub fn error(&self, cause: impl fmt::Display) -> Error {
        Error { kind: ErrorKind::InvalidContent, place: self.clone(), cause: cause.to_string() }
    }

    /// An [`ErrorKind::LimitExceeded`] here.
    pub fn limit_error(&self, cause: impl fmt::Display) -> Error {
        self.error(cause).with_kind(ErrorKind::LimitExceeded)
    }

    /// An error for a failure to `action` this file, where `action` is such as "read it".
    pub fn io_error(&self, action: &str, error: &io::Error) -> Error {
        self.error(format!("cannot {action}: {error}")).with_kind(error.kind().into())
    }
}

impl fmt::Display for SourceLocation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.file_name().unwrap_or_default())?;
        self.line().map_or(Ok(()), |line| write!(f, ":{line}"))?;
        self.part().map_or(Ok(()), |part| write!(f, ": {part}"))
    }
}

/// The class of an [`Error`], for programs to act on. The message is for people, and may change.
///
/// In JSON it is the `code`, in snake case, such as `not_found`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, serde::Serialize, serde::Deserialize, schemars::JsonSchema)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum ErrorKind {
    /// An argument or a command is malformed, out of range, or does not apply to its node.
    InvalidInput,
    /// A file or a resource is malformed.
    InvalidContent,
    /// No node, camera, clip, resource or file has that name or handle.
    NotFound,
    /// The input is past a stated limit.
    LimitExceeded,
    /// The input is valid, but Vizir or the adapter cannot do it.
    Unsupported,
    /// The client, or the process, may not do that.
    PermissionDenied,
    /// A recording or a leader has other content than this scene.
    ContentMismatch,
    /// The disk is full.
    StorageFull,
    /// Any other failure of a file or a socket.
    Io,
    /// There is no graphics adapter that can draw.
    NoAdapter,
    /// The graphics device was lost, as when its driver resets.
    DeviceLost,
}

impl From<io::ErrorKind> for ErrorKind {
    fn from(kind: io::ErrorKind) -> Self {
        match kind {
            io::ErrorKind::NotFound => Self::NotFound,
            io::ErrorKind::PermissionDenied | io::ErrorKind::ReadOnlyFilesystem => Self::PermissionDenied,
            io::ErrorKind::StorageFull | io::ErrorKind::QuotaExceeded => Self::StorageFull,
            _ => Self::Io,
        }
    }
}

/// What went wrong and where. It prints as `file:line: cause` or `file: part: cause`.
#[derive(Clone, PartialEq, Eq)]
pub struct Error {
    kind: ErrorKind,
    place: SourceLocation,
    cause: String,
}

impl Error {
    /// An [`ErrorKind::InvalidInput`] that concerns no file.
    pub fn new(cause: impl fmt::Display) -> Self {
        SourceLocation::default().error(cause).with_kind(ErrorKind::InvalidInput)
    }

    /// Returns the error with another kind.
    pub fn with_kind(self, kind: ErrorKind) -> Self {
        Self { kind, ..self }
    }

    /// Returns the error with `subject` and a colon in front of the whole message.
    pub fn context(self, subject: impl fmt::Display) -> Self {
        Self::new(format_args!("{subject}: {self}")).with_kind(self.kind)
    }

    /// The kind of error.
    pub fn kind(&self) -> ErrorKind {
        self.kind
    }

    /// The file at fault, if there is one.
    pub fn file(&self) -> Option<&str> {
        self.place.file_name()
    }

    /// The line at fault, counted from 1, if the file has lines.
    pub fn line(&self) -> Option<u32> {
        self.place.line()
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

/// Formats names for a message: `a, b, c`, or `none`.
pub fn listing<T: fmt::Display>(names: impl IntoIterator<Item = T>) -> String {
    let names: Vec<String> = names.into_iter().map(|name| name.to_string()).collect();
    if names.is_empty() { "none".into() } else { names.join(", ") }
}

/// Returns a value, or an error that names it and states its range.
pub fn within(name: &str, value: f64, range: std::ops::RangeInclusive<f64>) -> Result<f64> {
    match range.contains(&value) {
        true => Ok(value),
        false => Err(Error::new(format!("{name} is {value}, and must be {} to {}", range.start(), range.end()))),
    }
}
