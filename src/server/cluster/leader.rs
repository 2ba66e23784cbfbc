//! The leader of a cluster: it passes its engine's state and commands on, and runs the swap barrier.

use super::protocol::{BARRIER_TIMEOUT, SyncMessage, VERSION};
use crate::{
    command::LeaderStats,
    engine::{
        Engine,
        recording::{command_log::Outgoing, logged_snapshot::LoggedSnapshot},
    },
    server::json_lines::{
        connection::Connection,
        protocol::{ControlMessage, MessageBody, encode},
    },
};
use rustc_hash::FxHashSet;
use std::{
    collections::VecDeque,
    sync::mpsc::Receiver,
    time::{Duration, Instant},
};
use vizir_formats::{
    Error, ErrorKind, Result,
    blob::{Base64, ContentHash},
    recording::Entry,
};

/// A follower whose unread bytes grow by so many is disconnected. It will join again, and get a snapshot.
const MAX_BACKLOG: usize = 256 << 20;

/// The most messages that are taken from one follower at a time.
const MAX_MESSAGES: usize = 100;

struct FollowerLink {
    connection: Connection,
    /// The last frame that it has drawn.
    ready: u64,
    /// A late follower is not waited for at the swap barrier until it is quick again.
    is_late: bool,
    /// One that shows only the observer's view is never waited for, so that it cannot hold up the trainee's frames.
    is_observer: bool,
    /// The blobs of the last snapshot that it got, which it keeps.
    blobs: FxHashSet<ContentHash>,
    /// The bytes that were unread just after that snapshot, which may be of any size.
    allowance: usize,
}

impl FollowerLink {
    fn send_snapshot(&mut self, snapshot: &mut LoggedSnapshot) -> Result<()> {
        let known = std::mem::take(&mut self.blobs);
        for blob in snapshot.data.blobs() {
            if self.blobs.insert(blob.hash())
                && !known.contains(&blob.hash())
                && let Ok(bytes) = blob.bytes()
            {
                self.connection.send(encode(&SyncMessage::Blob(Base64(bytes))));
            }
        }
        self.connection.send(encode(&SyncMessage::Entry(snapshot.entry()?)));
        self.allowance = self.connection.unread();
        Ok(())
    }
}

pub struct Leader {
    followers: Vec<FollowerLink>,
    frame: u64,
    /// The time of that frame, unless something has happened since.
    frame_time: Option<Duration>,
    /// When the last frames were sent, the newest first, as far back as is worth waiting.
    recent: VecDeque<Instant>,
}

impl Leader {
    pub fn new(engine: &mut Engine) -> Self {
        engine.command_log.start_leading(&mut engine.state);
        Self { followers: Vec::new(), frame: 0, frame_time: None, recent: VecDeque::new() }
    }

    pub fn stats(&self) -> LeaderStats {
        let late = self.followers.iter().filter(|follower| follower.is_late && !follower.is_observer).count();
        LeaderStats { frame: self.frame, followers: self.followers.len(), late }
    }

    pub fn check_version(version: u32) -> Result<()> {
        let cause = format!("it speaks version {VERSION}, and the follower version {version}");
        if version == VERSION { Ok(()) } else { Err(Error::new(cause).with_kind(ErrorKind::Unsupported)) }
    }

    /// Sends a new follower the present state.
    pub fn join(&mut self, connection: Connection, is_observer: bool, engine: &mut Engine) {
        self.flush(engine);
        let mut link =
            FollowerLink { connection, ready: 0, is_late: true, is_observer, blobs: Default::default(), allowance: 0 };
        match LoggedSnapshot::take(&mut engine.state, true).and_then(|mut snapshot| link.send_snapshot(&mut snapshot)) {
            Ok(()) => {
                self.followers.push(link);
                self.frame_time = None;
                engine.command_log.outbox.get_or_insert_default();
            }
            Err(error) => drop(engine.report_once(&error.context("a follower cannot join"))),
        }
    }

    fn broadcast(&self, message: &SyncMessage) {
        if !self.followers.is_empty() {
            let line = encode(message);
            self.followers.iter().for_each(|follower| follower.connection.send(line.clone()));
        }
    }

    /// Sends what the engine has logged since the last call.
    fn flush(&mut self, engine: &mut Engine) {
        let outbox = engine.command_log.outbox.take().unwrap_or_default();
        self.frame_time = self.frame_time.filter(|_| outbox.is_empty());
        for outgoing in outbox {
            match outgoing {
                Outgoing::Entry(entry) => self.broadcast(&SyncMessage::Entry(entry)),
                Outgoing::Prefetch(add) => self.broadcast(&SyncMessage::Prefetch(add)),
                Outgoing::Snapshot(mut snapshot) => {
                    self.followers.retain_mut(|follower| follower.send_snapshot(&mut snapshot).is_ok());
                }
            }
        }
        engine.command_log.outbox = (!self.followers.is_empty()).then(Vec::new);
    }

    /// Has the followers draw the engine's state, if that is new.
    pub fn begin_frame(&mut self, engine: &mut Engine) {
        self.flush(engine);
        if self.frame_time.replace(engine.state.clock) != Some(engine.state.clock) {
            self.frame += 1;
            self.recent.retain(|sent| sent.elapsed() < BARRIER_TIMEOUT);
            self.recent.push_front(Instant::now());
            self.broadcast(&SyncMessage::Entry(Entry::at(engine.state.clock)));
            self.broadcast(&SyncMessage::Draw(self.frame));
        }
    }

    /// The swap barrier: returns whether the followers that are not late have drawn the frame.
    pub fn is_frame_drawn(&mut self) -> bool {
        self.receive();
        self.followers.iter().all(|link| link.ready >= self.frame || link.is_late || link.is_observer)
    }

    /// Waits until all followers have drawn the frame, late ones too.
    pub fn wait_for_all(&mut self, wakeups: &Receiver<()>, timeout: Duration) {
        let deadline = Instant::now() + timeout;
        loop {
            self.receive();
            match deadline.checked_duration_since(Instant::now()) {
                Some(left) if self.followers.iter().any(|link| link.ready < self.frame) => {
                    _ = wakeups.recv_timeout(left)
                }
                _ => break,
            }
        }
    }

    /// Has the followers present the frame. Those that have not drawn it are late.
    pub fn end_frame(&mut self) {
        for follower in &mut self.followers {
            follower.is_late |= follower.ready < self.frame;
        }
        self.broadcast(&SyncMessage::Present(self.frame));
    }

    fn receive(&mut self) {
        for follower in &mut self.followers {
            for message in std::iter::from_fn(|| follower.connection.next()).take(MAX_MESSAGES) {
                if let Ok(MessageBody::Control(ControlMessage::Ready { frame })) = message.body {
                    let sent = self.frame.checked_sub(frame).and_then(|age| self.recent.get(age as usize));
                    follower.is_late &= sent.is_none_or(|sent| sent.elapsed() > BARRIER_TIMEOUT);
                    follower.ready = frame;
                }
            }
        }
        self.followers
            .retain(|link| !link.connection.has_ended && link.connection.unread() < link.allowance + MAX_BACKLOG);
    }
}
