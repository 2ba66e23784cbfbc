//! Results go to stdout; warnings, errors and progress to stderr. What goes to stderr goes to a log file too.

pub mod interrupt;

use std::{
    fmt::Display,
    io::{self, ErrorKind, Write},
};
use vizir::{Error, Event, Result, Warning};

/// The target under which the log has the lines of stderr.
pub const LOG_TARGET: &str = "vizir::console";

/// How much is printed of a warning.
#[derive(Clone, Copy)]
pub struct Console {
    pub verbose: bool,
}

impl Console {
    pub fn warn(self, warnings: &[Warning]) {
        for warning in warnings {
            self::warning(warning);
            if self.verbose {
                warning.details().iter().skip(1).for_each(|detail| note(format_args!("  {detail}")));
            }
        }
    }
}

/// Writes a line to stderr. If that is closed, there is nobody to tell.
pub fn to_stderr(line: impl Display) {
    _ = writeln!(io::stderr(), "{line}");
}

pub fn note(line: impl Display) {
    tracing::info!(target: LOG_TARGET, "{line}");
    to_stderr(line);
}

pub fn warning(text: impl Display) {
    tracing::warn!(target: LOG_TARGET, "{text}");
    to_stderr(format_args!("warning: {text}"));
}

pub fn error(text: impl Display) {
    tracing::error!(target: LOG_TARGET, "{text}");
    to_stderr(format_args!("error: {text}"));
}

/// Prints the problems among an engine's events, which the engine has logged.
pub fn report_problems(events: Vec<Event>) {
    for event in events {
        if let Event::Problem { error, .. } = event {
            to_stderr(format_args!("error: {error}"));
        }
    }
}

/// Writes lines to stdout. A reader that stops early, as `head` does, is no error.
pub fn print<T: Display>(lines: impl IntoIterator<Item = T>) -> Result<()> {
    let mut out = io::BufWriter::new(io::stdout().lock());
    match lines.into_iter().try_for_each(|line| writeln!(out, "{line}")).and_then(|()| out.flush()) {
        Err(error) if error.kind() != ErrorKind::BrokenPipe => {
            Err(Error::new(format!("cannot write the output: {error}")).with_kind(error.kind().into()))
        }
        _ => Ok(()),
    }
}

/// An error of the file system's, with the path that it concerns.
pub fn failed(path: &std::path::Path, action: &str) -> impl FnOnce(io::Error) -> Error {
    move |error| vizir_formats::SourceLocation::path(path).io_error(action, &error)
}
