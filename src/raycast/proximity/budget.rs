//! Bounds the work of a question. Endless terrain has no last triangle, so a search over it might otherwise not end.

use vizir_formats::{Error, ErrorKind, Result};

/// The most parts that one question may test. A usual one takes hundreds.
const MAX_PARTS: usize = 8_000_000;

/// Once it is used up, searches find nothing more.
#[derive(Default)]
pub struct Budget {
    parts: usize,
}

impl Budget {
    /// An exact test of two triangles costs about as much as so many parts.
    pub(super) const TRIANGLE_TEST: usize = 16;

    #[inline(always)]
    pub(super) fn charge(&mut self, parts: usize) {
        self.parts += parts;
    }

    #[inline(always)]
    pub fn is_used_up(&self) -> bool {
        self.parts > MAX_PARTS
    }

    /// Starts the next question. Fails if the last was cut short.
    pub fn renew(&mut self) -> Result<()> {
        if !std::mem::take(self).is_used_up() {
            return Ok(());
        }
        let cause = format!("the search for contact is past the limit of {MAX_PARTS} boxes and triangles");
        Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded))
    }
}
