//! The database that a host asks for, and the handshake about it.
//!
//! The host states a number until it sees that negated, and then states 0. Only then, and once the load has ended, is the
//! number reported as it is.

use super::commands;
use crate::{
    command::{Add, Remove},
    engine::{Engine, Ticket},
    scene::graph::NodeId,
};
use std::collections::BTreeMap;
use vizir_formats::{Error, ErrorKind, Result};

/// The name of the node that holds the database.
const NODE: &str = "cigi:database";

/// The number that is reported for a database that is not listed or cannot be loaded.
const FAILED: i8 = -128;

#[derive(Default)]
pub struct Database {
    /// The scene of each database number. `None` stands for the display's own scene.
    scenes: BTreeMap<u32, Option<String>>,
    /// The number in the host's newest message.
    requested: i8,
    /// The database to load as soon as no other is being loaded.
    wanted: Option<i8>,
    /// The database whose load was started last, or [`FAILED`].
    number: i8,
    load: Option<Ticket>,
    /// The node that the last load has added.
    top: Option<NodeId>,
    /// The last load has not been in a Start of Frame yet.
    is_unreported: bool,
}

impl Database {
    pub fn new(scenes: BTreeMap<u32, Option<String>>) -> Self {
        Self { scenes, ..Self::default() }
    }

    /// Takes a message's number. Repeating one asks for nothing, but stating it anew loads it again.
    pub fn request(&mut self, number: i8) {
        if std::mem::replace(&mut self.requested, number) != number && number > 0 {
            self.wanted = Some(number);
        }
    }

    /// Ends and starts loads. Returns whether the ground may have changed.
    pub fn advance(&mut self, engine: &mut Engine, faults: &mut Vec<Error>) -> bool {
        let ended = self.load.and_then(|ticket| engine.take_result(ticket)).map(|result| result.map(drop));
        self.load = self.load.filter(|_| ended.is_none());
        let mut has_changed = false;
        if let Some(result) = ended {
            self.note_failure(result, faults);
            self.top = engine.state.find(NODE).ok();
            has_changed = true;
        }
        if let Some(number) = self.wanted.take_if(|_| self.load.is_none()) {
            let started = self.start(engine, number);
            self.note_failure(started, faults);
            has_changed |= self.load.is_none();
        }
        has_changed
    }

    /// Brings back the host's database, if a `reset` command has left the scene with another or with none.
    pub fn reapply(&mut self, engine: &mut Engine) -> Result<()> {
        let cancelled = self.load.take().map(|ticket| engine.take_result(ticket));
        let found = engine.state.find(NODE).ok();
        if cancelled.is_none() && found == self.top {
            return Ok(());
        }
        self.wanted = self.wanted.or((self.number > 0).then_some(self.number));
        found.map_or(Ok(()), |top| commands::remove(engine, top))
    }

    fn note_failure(&mut self, result: Result<()>, faults: &mut Vec<Error>) {
        if let Err(fault) = result {
            self.number = FAILED;
            faults.push(fault);
        }
    }

    fn start(&mut self, engine: &mut Engine, number: i8) -> Result<()> {
        let unknown =
            || Error::new(format!("database {number} is not in the entities file")).with_kind(ErrorKind::NotFound);
        let scene = self.scenes.get(&(number as u32)).ok_or_else(unknown)?;
        if engine.state.find(NODE).is_ok() {
            commands::run(engine, Remove::new(NODE))?;
        }
        self.top = None;
        if let Some(scene) = scene {
            self.load = commands::start(engine, Add::new().scene(scene).name(NODE))?;
        }
        self.number = number;
        self.is_unreported = true;
        Ok(())
    }

    /// The number for this frame's Start of Frame.
    pub fn report(&mut self) -> i8 {
        let is_unreported = std::mem::take(&mut self.is_unreported);
        match (self.wanted, self.number) {
            (Some(wanted), _) => -wanted,
            (None, FAILED) => FAILED,
            (None, number) if is_unreported || self.load.is_some() || self.requested > 0 => -number,
            (None, number) => number,
        }
    }
}
