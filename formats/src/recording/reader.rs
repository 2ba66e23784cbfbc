//! Reads a recording's entries as they are needed, so that one of any length opens at once.

use super::{Entry, EventIndex, EventLine, FORMAT, Header, MAX_LINE, VERSION, lines::Lines};
use crate::{Error, ErrorKind, Result, SourceLocation};
use serde::{
    Deserialize,
    de::{DeserializeOwned, IgnoredAny},
};
use std::{fs::File, io, ops::Range, path::Path, time::Duration};

/// The fields of a line that a search needs.
#[derive(Deserialize)]
struct Summary {
    ns: u64,
    snapshot: Option<IgnoredAny>,
}

/// An open recording. Positions in it are byte offsets of the starts of lines.
pub struct Reader {
    lines: Lines,
    file: SourceLocation,
    version: u32,
    start: Option<Duration>,
    /// Where the entries start and end, as of when it was opened.
    entries: Range<u64>,
    end: Duration,
}

impl Reader {
    /// Checks the header, and stands at the first entry.
    pub fn open(path: &Path) -> Result<Self> {
        let file = SourceLocation::path(path);
        let unreadable = |error| file.io_error("read it", &error);
        let mut lines = Lines::new(File::open(path).map_err(unreadable)?);
        let first = lines.read().map_err(unreadable)?;
        let header = serde_json::from_slice::<Header>(first.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&first));
        let (version, start) = match header.ok().filter(|header| header.format == FORMAT) {
            Some(Header { version: version @ 1..=VERSION, start, .. }) => (version, start.map(Duration::from_nanos)),
            Some(Header { version: other, .. }) => {
                let cause = format!("the file has version {other}; this Vizir reads versions 1 to {VERSION}");
                return Err(file.at(1).error(cause).with_kind(ErrorKind::Unsupported));
            }
            None => return Err(file.at(1).error("this is not a recording that Vizir made")),
        };
        let entries = lines.offset()..lines.file_length().map_err(unreadable)?;
        let mut reader = Self {
            lines,
            file: file.clone(),
            version,
            start,
            entries: entries.clone(),
            end: start.unwrap_or_default(),
        };
        if let Some((_, last)) = reader.search_backwards(entries.clone(), |_| true).map_err(unreadable)? {
            reader.end = reader.end.max(Duration::from_nanos(last.ns));
        }
        reader.seek(entries.start).map(|()| reader)
    }

    /// The file's format version.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// The engine's clock at its beginning, if that came after the first command or step.
    pub fn start(&self) -> Option<Duration> {
        self.start
    }

    /// The time of its last whole line.
    pub fn end(&self) -> Duration {
        self.end
    }

    /// Returns its events: from the last line if that lists them, and else from their own lines. The reader stays where it is.
    pub fn events<Event: DeserializeOwned>(&mut self) -> Result<Vec<EventLine<Event>>> {
        if self.version < 3 {
            return Ok(Vec::new());
        }
        let resume = self.position();
        let events = self.read_events().map_err(|error| self.file.io_error("read it", &error))?;
        self.seek(resume).map(|()| events)
    }

    fn read_events<Event: DeserializeOwned>(&mut self) -> io::Result<Vec<EventLine<Event>>> {
        if let Some((last, _)) = self.search_backwards(self.entries.clone(), |_| true)? {
            self.lines.seek(last)?;
            if let Ok(EventIndex { events: Some(events), .. }) = serde_json::from_slice(&self.lines.read()?) {
                return Ok(events);
            }
        }
        // Searching for the key is much quicker than parsing each line.
        let key = memchr::memmem::Finder::new(r#""event""#);
        let mut events = Vec::new();
        self.lines.seek(self.entries.start)?;
        while self.position() < self.entries.end
            && let line @ [_, ..] = &self.lines.read()?[..]
        {
            events.extend(key.find(line).and_then(|_| serde_json::from_slice(line).ok()));
        }
        Ok(events)
    }

    /// The position of the next entry.
    pub fn position(&self) -> u64 {
        self.lines.offset()
    }

    /// Goes to a position.
    pub fn seek(&mut self, position: u64) -> Result<()> {
        self.lines.seek(position).map_err(|error| self.file.io_error("read it", &error))
    }

    /// The next entry with its position. `None` at the end, which may be in the middle of a line that was being written.
    pub fn read<Command: DeserializeOwned>(&mut self) -> Result<Option<(u64, Entry<Command>)>> {
        loop {
            let position = self.position();
            let line = self.lines.read().map_err(|error| self.file.io_error("read it", &error))?;
            if line.len() == MAX_LINE {
                let cause = Error::new(format!("the line is past the limit of {MAX_LINE} bytes"));
                return Err(self.error_at(position, cause.with_kind(ErrorKind::LimitExceeded)));
            }
            match serde_json::from_slice(&line) {
                Ok(entry) => return Ok(Some((position, entry))),
                Err(_) if !line.ends_with(b"\n") => return Ok(None),
                Err(_) if line.trim_ascii().is_empty() => {}
                Err(cause) => {
                    return Err(self.error_at(position, Error::new(cause).with_kind(ErrorKind::InvalidContent)));
                }
            }
        }
    }

    /// An error that names the line at a position.
    pub fn error_at(&mut self, position: u64, cause: Error) -> Error {
        let location = self.lines.number_at(position).map_or_else(|_| self.file.clone(), |number| self.file.at(number));
        location.error(&cause).with_kind(cause.kind())
    }

    /// The position of the last snapshot from the position `after` on that is no later than `time`. The reader stays where
    /// it is.
    pub fn find_snapshot(&mut self, after: u64, time: Duration) -> Result<Option<u64>> {
        if self.version == 1 {
            return Ok(None);
        }
        let resume = self.position();
        let found =
            self.bisect(after, time).and_then(|end| self.search_backwards(after..end, |line| line.snapshot.is_some()));
        let found = found.map_err(|error| self.file.io_error("read it", &error))?;
        self.seek(resume).map(|()| found.map(|(position, _)| position))
    }

    /// The end of the last line from `start` on that is no later than `time`.
    fn bisect(&mut self, mut start: u64, time: Duration) -> io::Result<u64> {
        let mut end = self.entries.end;
        while start < end {
            let middle = self.lines.start_before(start.midpoint(end) + 1)?.max(start);
            self.lines.seek(middle)?;
            let mut summary = None;
            // A blank or damaged line goes by the one after it.
            while summary.is_none()
                && self.position() < end
                && let line @ [_, ..] = &self.lines.read()?[..]
            {
                summary = serde_json::from_slice::<Summary>(line).ok();
            }
            match summary {
                Some(line) if Duration::from_nanos(line.ns) <= time => start = self.position(),
                _ => end = middle,
            }
        }
        Ok(start)
    }

    /// Finds the last line in a range that can be parsed and is wanted, with its position.
    fn search_backwards(
        &mut self,
        Range { start, mut end }: Range<u64>,
        is_wanted: impl Fn(&Summary) -> bool,
    ) -> io::Result<Option<(u64, Summary)>> {
        while end > start {
            end = self.lines.start_before(end)?;
            self.lines.seek(end)?;
            if let Some(line) = serde_json::from_slice(&self.lines.read()?).ok().filter(&is_wanted) {
                return Ok(Some((end, line)));
            }
        }
        Ok(None)
    }
}
