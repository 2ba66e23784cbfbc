//! A snapshot as it goes into a recording or to a follower.

use crate::{
    command::Command,
    engine::{snapshot::SnapshotData, state::State},
};
use vizir_formats::{
    Result,
    recording::{self, ContentHashes, Entry},
};

/// A snapshot with the hashes of the content that it depends on.
#[derive(Clone)]
pub struct LoggedSnapshot {
    pub data: SnapshotData,
    pub content: ContentHashes,
    /// See [`Entry::required`].
    pub is_required: bool,
    /// The `reset` that has led to it, if one has.
    pub command: Option<Command>,
}

impl LoggedSnapshot {
    pub fn take(state: &mut State, is_required: bool) -> Result<Self> {
        Ok(Self { data: state.snapshot()?, content: state.scene.content_hashes(), is_required, command: None })
    }

    /// Takes a snapshot for followers, whose blobs are read later, when a store's files may have changed.
    pub fn take_pinned(state: &mut State) -> Result<Self> {
        Self::take(state, true).map(|snapshot| Self { data: snapshot.data.pinned(), ..snapshot })
    }

    pub fn entry(&self) -> Result<Entry<Command>> {
        let mut entry = Entry::at(self.data.clock);
        entry.snapshot = Some(recording::pack(&self.data)?);
        entry.content = self.content.clone();
        entry.required = self.is_required;
        entry.command = self.command.clone();
        Ok(entry)
    }
}
