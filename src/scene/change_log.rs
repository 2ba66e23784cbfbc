//! A bounded log that any number of readers follow, each from its own position.

/// The log drops its oldest entries, so a reader that falls far behind must resynchronise with the whole graph.
#[derive(Clone)]
pub struct ChangeLog<T> {
    entries: Vec<T>,
    /// How many entries came before the first that is kept.
    dropped: u64,
}

impl<T> Default for ChangeLog<T> {
    fn default() -> Self {
        Self { entries: Vec::new(), dropped: 0 }
    }
}

impl<T> ChangeLog<T> {
    #[inline]
    pub fn push(&mut self, entry: T) {
        self.entries.push(entry);
    }

    /// Keeps at least the last `count` entries, and fewer than twice as many.
    pub fn trim(&mut self, count: usize) {
        if self.entries.len() >= 2 * count {
            self.dropped += self.entries.drain(..self.entries.len() - count).len() as u64;
        }
    }

    /// Drops all entries, and frees their memory.
    pub fn clear(&mut self) {
        self.dropped += std::mem::take(&mut self.entries).len() as u64;
    }

    /// The entries from `position` on, which moves to the end. `None` if some of them have been dropped.
    pub fn read(&self, position: &mut u64) -> Option<&[T]> {
        let start = std::mem::replace(position, self.dropped + self.entries.len() as u64).checked_sub(self.dropped)?;
        self.entries.get(start as usize..)
    }
}
