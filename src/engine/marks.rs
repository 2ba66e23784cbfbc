//! The states that `reset` can return to.

use super::snapshot::SnapshotData;
use std::{collections::VecDeque, sync::Arc};
use vizir_formats::{Error, ErrorKind, Result, listing};

/// The most marks whose states are kept. Past it the oldest is forgotten, so that a display can run for months.
const MAX_MARKS: usize = 1000;

#[derive(Clone)]
struct MarkedState {
    name: String,
    snapshot: Arc<SnapshotData>,
}

#[derive(Clone, Default)]
pub struct Marks {
    /// The state before the first command or step, from when that has come.
    start: Option<Arc<SnapshotData>>,
    /// From the oldest.
    named: VecDeque<MarkedState>,
}

impl Marks {
    /// Keeps a state under a name or, with none, as the start.
    pub fn insert(&mut self, name: Option<&str>, snapshot: SnapshotData) {
        let snapshot = Arc::new(snapshot.pinned());
        let Some(name) = name else { return self.start = Some(snapshot) };
        self.named.retain(|mark| mark.name != name);
        if self.named.len() == MAX_MARKS {
            self.named.pop_front();
        }
        self.named.push_back(MarkedState { name: name.into(), snapshot });
    }

    pub fn get(&self, name: Option<&str>) -> Result<Arc<SnapshotData>> {
        let missing = |cause: String| Error::new(cause).with_kind(ErrorKind::NotFound);
        let Some(name) = name else {
            return self.start.clone().ok_or_else(|| missing("the start was not kept".into()));
        };
        let found = self.named.iter().find(|mark| mark.name == name).map(|mark| mark.snapshot.clone());
        found.ok_or_else(|| {
            let latest = listing(self.named.iter().rev().take(10).map(|mark| &mark.name));
            missing(format!("no mark is named \"{name}\"; the latest are: {latest}"))
        })
    }
}
