//! A follower in a cluster: it shows the frames of the leader.

use super::protocol::{SyncMessage, VERSION};
use crate::{
    command::{Command, FollowerStats},
    engine::{Engine, Ticket, snapshot::SnapshotData},
    server::{
        config::Links,
        json_lines::{
            connection,
            protocol::{ControlMessage, encode},
        },
        wakeup::Wakeup,
    },
};
use rustc_hash::FxHashMap;
use serde_json::Value;
use std::{
    collections::VecDeque,
    convert::Infallible,
    io::{self, BufRead, BufReader, Read, Write},
    net::{Shutdown, SocketAddr, TcpStream},
    sync::mpsc::{self, Receiver, SyncSender},
    time::{Duration, Instant},
};
use vizir_formats::{
    Error, ErrorKind, Result,
    blob::{Base64, Blob, ContentHash},
    recording::{self, Entry, MAX_LINE},
};

/// The time between tries to reach the leader.
const RETRY: Duration = Duration::from_millis(250);

const CONNECT_TIMEOUT: Duration = Duration::from_secs(2);

/// The least time from one joining to the next, since each costs the leader a snapshot.
const MIN_JOIN_INTERVAL: Duration = Duration::from_secs(1);

/// The most messages that are read ahead.
const MAX_QUEUE: usize = 1 << 14;

/// An event from the thread that reads the socket.
enum Received {
    Connected(TcpStream),
    Message(Box<SyncMessage>),
    Disconnected(Error),
}

/// A message that waits until its frame is complete.
enum Pending {
    Entry(Box<Entry<Command>>),
    Blob(Blob),
    /// The prefetches up to this one were announced before a snapshot. A reset has cancelled their loads, or their commands
    /// were lost with a connection, so they would hold their scenes for good.
    StalePrefetches(Ticket),
    FrameEnd,
}

pub struct Follower {
    leader: SocketAddr,
    received: Receiver<Received>,
    socket: Option<TcpStream>,
    /// Whether it has the state of the leader that it is connected to.
    is_joined: bool,
    pending: VecDeque<Pending>,
    /// How many pending messages belong to complete frames.
    complete: usize,
    /// The blobs of the last snapshot, and those received for the next.
    blobs: FxHashMap<ContentHash, Blob>,
    /// The last frames that it was told to draw, that it has drawn, and that it was told to present.
    to_draw: Option<u64>,
    drawn: u64,
    to_present: u64,
}

impl Follower {
    pub fn new(engine: &mut Engine, leader: SocketAddr, config: &Links, wakeup: &Wakeup) -> Result<Self> {
        engine.become_replica(None)?;
        let (sender, received) = mpsc::sync_channel(MAX_QUEUE);
        let greetings = [
            ControlMessage::Hello { token: config.token.clone() },
            ControlMessage::Follow { version: VERSION, observer: config.is_observer_alone() },
        ];
        let reader = SocketReader { leader, greetings, sender, wakeup: wakeup.clone(), next_join: Instant::now() };
        std::thread::spawn(|| reader.run());
        Ok(Self {
            leader,
            received,
            socket: None,
            is_joined: false,
            pending: VecDeque::new(),
            complete: 0,
            blobs: FxHashMap::default(),
            to_draw: None,
            drawn: 0,
            to_present: 0,
        })
    }

    pub fn stats(&self) -> FollowerStats {
        FollowerStats { frame: self.drawn, joined: self.is_joined && self.socket.is_some() }
    }

    /// Handles the received messages. Returns whether there is a new frame to draw.
    pub fn receive(&mut self, engine: &mut Engine) -> bool {
        for _ in 0..MAX_QUEUE {
            let Ok(received) = self.received.try_recv() else { break };
            self.handle(received, engine);
        }
        self.to_draw.is_some()
    }

    fn handle(&mut self, received: Received, engine: &mut Engine) {
        match received {
            Received::Connected(socket) => {
                self.disconnect();
                self.socket = Some(socket);
            }
            Received::Disconnected(error) => {
                self.socket = None;
                engine.report_once(&error);
            }
            Received::Message(_) if self.socket.is_none() => {}
            Received::Message(message) => match *message {
                SyncMessage::Entry(entry) => {
                    if entry.snapshot.is_some() {
                        self.pending.push_back(Pending::StalePrefetches(engine.last_load()));
                    }
                    self.pending.push_back(Pending::Entry(entry.into()));
                }
                SyncMessage::Blob(Base64(bytes)) => self.pending.push_back(Pending::Blob(Blob::new(bytes))),
                SyncMessage::Prefetch(add) => engine.read_ahead(&add),
                SyncMessage::Draw(frame) => {
                    self.to_draw = Some(frame);
                    self.pending.push_back(Pending::FrameEnd);
                    self.complete = self.pending.len();
                }
                SyncMessage::Present(frame) => self.to_present = frame,
            },
        }
    }

    fn disconnect(&mut self) {
        if let Some(socket) = self.socket.take() {
            // It may be closed already.
            _ = socket.shutdown(Shutdown::Both);
        }
        self.is_joined = false;
        self.pending.clear();
        self.complete = 0;
        self.to_draw = None;
        self.to_present = 0;
    }

    /// Applies all up to the newest complete frame. Returns whether there is one.
    pub fn begin_frame(&mut self, engine: &mut Engine) -> bool {
        let Some(frame) = self.to_draw.take() else { return false };
        for _ in 0..std::mem::take(&mut self.complete) {
            match self.pending.pop_front() {
                Some(Pending::Blob(blob)) => drop(self.blobs.insert(blob.hash(), blob)),
                Some(Pending::StalePrefetches(last)) => engine.cancel_loads(last),
                Some(Pending::Entry(entry)) => {
                    if let Err(error) = self.apply(&entry, engine) {
                        // It no longer has the leader's state, and only another snapshot can give it that.
                        engine.report_once(&cannot_follow(self.leader, error));
                        self.disconnect();
                        return false;
                    }
                }
                // Several frames that were swept as one would cut the corners of the way.
                Some(Pending::FrameEnd) => engine.check_watches(),
                None => break,
            }
        }
        self.drawn = frame;
        true
    }

    /// Content that differs is reported, and is a failure only where the leader's state cannot be reached with it: a wrong
    /// texture serves a trainee better than a frozen screen.
    fn apply(&mut self, entry: &Entry<Command>, engine: &mut Engine) -> Result<()> {
        let outcome = match &entry.snapshot {
            Some(packed) => self.restore(packed, engine),
            None => {
                engine.advance_to(entry.time());
                // The leader's resets come as snapshots, so its marks are of no use here.
                let Some(command) = entry.command.as_ref().filter(|command| !matches!(command, Command::Mark(_)))
                else {
                    return Ok(());
                };
                engine.repeat(command)
            }
        };
        let compared = engine.compare_content(entry.command.as_ref(), outcome.is_err(), &entry.content, "the leader");
        if let (Ok(()), Err(mismatch)) = (&outcome, &compared) {
            engine.report_once(mismatch);
            return Ok(());
        }
        compared.and(outcome)
    }

    fn restore(&mut self, packed: &Base64, engine: &mut Engine) -> Result<()> {
        let mut snapshot: SnapshotData = recording::unpack(packed)?;
        let known = std::mem::take(&mut self.blobs);
        for blob in snapshot.blobs() {
            if let Some(received) = known.get(&blob.hash()) {
                *blob = received.clone();
                self.blobs.insert(blob.hash(), received.clone());
            }
        }
        engine.restore(&snapshot)?;
        self.is_joined = true;
        Ok(())
    }

    /// Reports the frame as drawn.
    pub fn end_frame(&mut self) {
        if let Some(socket) = &mut self.socket {
            // If this fails, so does the reading, which reports it.
            _ = socket.write_all(&encode(&ControlMessage::Ready { frame: self.drawn }));
        }
    }

    /// The swap barrier: returns whether the frame that was drawn need wait no longer.
    pub fn may_present(&mut self, engine: &mut Engine) -> bool {
        self.receive(engine) || self.to_present >= self.drawn || self.socket.is_none()
    }
}

impl Drop for Follower {
    fn drop(&mut self) {
        self.disconnect();
    }
}

fn cannot_follow(leader: SocketAddr, cause: Error) -> Error {
    cause.context(format!("cannot follow {leader}, and will keep trying"))
}

/// Connects to the leader again and again, on a thread of its own.
struct SocketReader {
    leader: SocketAddr,
    greetings: [ControlMessage; 2],
    sender: SyncSender<Received>,
    wakeup: Wakeup,
    next_join: Instant,
}

impl SocketReader {
    fn run(mut self) {
        loop {
            let Err(cause) = self.read_connection();
            let error = cannot_follow(self.leader, Error::new(cause).with_kind(ErrorKind::Io));
            if self.sender.send(Received::Disconnected(error)).is_err() {
                break;
            }
            std::thread::sleep(RETRY.max(self.next_join.saturating_duration_since(Instant::now())));
        }
    }

    /// Joins the leader, and passes its messages on until something fails.
    fn read_connection(&mut self) -> io::Result<Infallible> {
        let mut socket = TcpStream::connect_timeout(&self.leader, CONNECT_TIMEOUT)?;
        connection::configure_socket(&socket)?;
        let mut input = BufReader::with_capacity(1 << 16, socket.try_clone()?);
        let mut read_line = || {
            let mut line = Vec::new();
            input.by_ref().take(MAX_LINE as u64).read_until(b'\n', &mut line)?;
            if line.ends_with(b"\n") { Ok(line) } else { Err(io::Error::other("the connection was closed")) }
        };
        for greeting in &self.greetings {
            socket.write_all(&encode(greeting))?;
            let mut reply = Value::Null;
            while reply["ok"].is_null() {
                reply = serde_json::from_slice(&read_line()?)?;
            }
            reply["error"].as_str().map_or(Ok(()), |cause| Err(io::Error::other(cause)))?;
        }
        self.next_join = Instant::now() + MIN_JOIN_INTERVAL;
        let mut received = Received::Connected(socket);
        loop {
            self.sender.send(received).map_err(|_| io::ErrorKind::BrokenPipe)?;
            self.wakeup.wake();
            received = Received::Message(serde_json::from_slice(&read_line()?)?);
        }
    }
}
