//! A set of serial numbers. A removed subtree is mostly one run of them, so it keeps runs.

use super::graph::Serial;
use serde::{Deserialize, Serialize};
use std::{collections::BTreeMap, ops::Range};

/// Each run's first number, and the one after its last. No two runs touch.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct SerialSet(BTreeMap<Serial, Serial>);

impl SerialSet {
    /// Adds numbers that the set does not have yet.
    pub fn insert(&mut self, serials: Range<Serial>) {
        let end = self.0.remove(&serials.end).unwrap_or(serials.end);
        let run_before =
            self.0.range(..serials.start).next_back().filter(|&(_, &before_end)| before_end == serials.start);
        self.0.insert(run_before.map_or(serials.start, |(&start, _)| start), end);
    }

    /// Whether it has all the numbers from `start` up to `end`.
    pub fn covers(&self, start: Serial, end: Serial) -> bool {
        self.0.range(..=start).next_back().is_some_and(|(_, &run_end)| run_end >= end)
    }

    pub fn is_subset(&self, other: &Self) -> bool {
        self.0.iter().all(|(&start, &end)| other.covers(start, end))
    }

    pub fn iter(&self) -> impl Iterator<Item = Serial> {
        self.0.iter().flat_map(|(&start, &end)| start..end)
    }
}
