//! A snapshot as it goes into a recording or to a follower.

use crate::{
    command::Command,
    engine::{snapshot::SnapshotData, state::State},
};
use vizir_formats::{
    Result,
    blob::Blob,
    recording::{self, ContentHashes, Entry},
};

/// A snapshot with the hashes of the content that it depends on.
#[derive(Clone)]
pub struct LoggedSnapshot {
    pub data: SnapshotData,
    pub content: ContentHashes,
    /// See [`Entry::required`].
    pub is_required: bool,
}

impl LoggedSnapshot {
    pub fn take(state: &mut State, is_required: bool) -> Result<Self> {
        Ok(Self { data: state.snapshot()?, content: state.scene.content_hashes(), is_required })
    }

    /// Takes a snapshot for followers, and reads its blobs before a store's files can change. An unreadable blob is
    /// not sent, so the follower reports it as damaged too.
    pub fn take_in_memory(state: &mut State) -> Result<Self> {
        let mut snapshot = Self::take(state, true)?;
        for blob in snapshot.data.blobs() {
            if let Ok(bytes) = blob.bytes() {
                *blob = Blob::new(bytes);
            }
        }
        Ok(snapshot)
    }

    pub fn entry(&self) -> Result<Entry<Command>> {
        let mut entry = Entry::at(self.data.clock);
        entry.snapshot = Some(recording::pack(&self.data)?);
        entry.content = self.content.clone();
        entry.required = self.is_required;
        Ok(entry)
    }
}
