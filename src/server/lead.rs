//! Passes an engine's commands on to other displays, and has all show each frame together.

use super::{
    json_lines::{
        connection::Connection,
        protocol::{self, ControlMessage, MessageBody},
    },
    word::{PATIENCE, VERSION, Word},
};
use crate::engine::{
    Engine,
    recording::{file::Entry, history::History},
};
use std::{
    collections::VecDeque,
    sync::mpsc::Receiver,
    time::{Duration, Instant},
};
use vizir_formats::{Error, Result};

/// A follower that has left so many bytes unread is let go. It will join again.
const MAX_UNREAD: usize = 64 << 20;

struct Follower {
    client: Connection,
    /// The last frame that it has drawn.
    ready: u64,
    /// It is not waited for until it is quick again.
    is_late: bool,
}

pub struct Lead {
    followers: Vec<Follower>,
    /// How many nodes the scene had at first.
    nodes: usize,
    pub frame: u64,
    /// The time of that frame, unless something has happened since.
    sent: Option<Duration>,
    /// When the last frames were sent, the newest first, as far back as is worth waiting.
    recent: VecDeque<Instant>,
}

impl Lead {
    pub fn new(engine: &mut Engine) -> Result<Self> {
        engine.expect_fresh()?;
        engine.command_log.history = Some(History::default());
        let nodes = engine.scene().world.graph.ids().len();
        Ok(Self { followers: Vec::new(), nodes, frame: 0, sent: None, recent: VecDeque::new() })
    }

    /// How many follow, and how many of them are not waited for.
    pub fn count(&self) -> [usize; 2] {
        [self.followers.len(), self.followers.iter().filter(|it| it.is_late).count()]
    }

    pub fn suits(&self, version: u32, nodes: usize) -> Result<()> {
        match (version, self.nodes) {
            (VERSION, own) if own == nodes => Ok(()),
            (VERSION, own) => Err(Error::new(format!("its scene has {own} nodes, and the follower's has {nodes}"))),
            _ => Err(Error::new(format!("it speaks version {VERSION}, and the follower version {version}"))),
        }
    }

    /// Brings a new follower up to date.
    pub fn join(&mut self, client: Connection, engine: &mut Engine) {
        self.pass_on(engine);
        let entries = engine.command_log.history.iter().flat_map(History::entries);
        entries.for_each(|entry| client.send(protocol::encode(&Word::Entry(entry.clone()))));
        self.followers.push(Follower { client, ready: 0, is_late: true });
        self.sent = None;
    }

    fn say(&self, word: &Word) {
        if !self.followers.is_empty() {
            let bytes = protocol::encode(word);
            self.followers.iter().for_each(|follower| follower.client.send(bytes.clone()));
        }
    }

    fn pass_on(&mut self, engine: &mut Engine) {
        let Some(History { coming, news, .. }) = &mut engine.command_log.history else { return };
        self.sent = self.sent.filter(|_| news.is_empty());
        coming.drain(..).map(Word::Coming).chain(news.drain(..).map(Word::Entry)).for_each(|word| self.say(&word));
    }

    /// Has the followers draw the engine's state, if that is new.
    pub fn begin(&mut self, engine: &mut Engine) {
        self.pass_on(engine);
        if self.sent.replace(engine.state.clock) != Some(engine.state.clock) {
            self.frame += 1;
            self.recent.retain(|sent| sent.elapsed() < PATIENCE);
            self.recent.push_front(Instant::now());
            self.say(&Word::Entry(Entry::mark(engine.state.clock)));
            self.say(&Word::Frame(self.frame));
        }
    }

    /// Waits until they have drawn it, and has them show it. With a `patience`, late ones are waited for too.
    pub fn end(&mut self, bell: &Receiver<()>, patience: Option<Duration>) {
        let deadline = Instant::now() + patience.unwrap_or(PATIENCE);
        loop {
            self.listen();
            let is_awaited = |it: &Follower| it.ready < self.frame && (!it.is_late || patience.is_some());
            match deadline.checked_duration_since(Instant::now()) {
                Some(left) if self.followers.iter().any(is_awaited) => _ = bell.recv_timeout(left),
                _ => break,
            }
        }
        self.followers.iter_mut().for_each(|follower| follower.is_late |= follower.ready < self.frame);
        self.say(&Word::Show(self.frame));
    }

    fn listen(&mut self) {
        for follower in &mut self.followers {
            for line in std::iter::from_fn(|| follower.client.next()).take(100) {
                if let Ok(MessageBody::Control(ControlMessage::Ready { frame })) = line.body {
                    let sent = self.frame.checked_sub(frame).and_then(|age| self.recent.get(age as usize));
                    follower.is_late &= sent.is_none_or(|sent| sent.elapsed() > PATIENCE);
                    follower.ready = frame;
                }
            }
        }
        self.followers.retain(|it| !it.client.has_ended && it.client.unread() < MAX_UNREAD);
    }
}
