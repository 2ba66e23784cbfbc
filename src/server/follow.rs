//! Shows the frames of another display.

use super::{
    json_lines::{
        connection,
        protocol::{self, ControlMessage},
    },
    wakeup::Wakeup,
    word::{PATIENCE, VERSION, Word},
};
use crate::engine::{
    Engine,
    recording::file::{Entry, MAX_ENTRY},
    state::State,
};
use serde_json::Value;
use std::{
    collections::VecDeque,
    io::{self, BufRead, BufReader, Read, Write},
    net::{Shutdown, SocketAddr, TcpStream},
    sync::mpsc::{self, Receiver, SyncSender},
    time::{Duration, Instant},
};
use vizir_formats::{Error, Result};

/// The time between tries to reach the leader.
const RETRY: Duration = Duration::from_millis(250);

/// The most words that are read ahead.
const MAX_QUEUE: usize = 1 << 14;

enum News {
    Joined(TcpStream),
    Word(Word),
    Lost(Error),
}

pub struct Follow {
    news: Receiver<News>,
    socket: Option<TcpStream>,
    /// The scene as its files state it, from which each joining starts.
    start: State,
    /// It has joined, and has not had a frame since.
    is_new: bool,
    /// Entries, and how many of them belong to whole frames.
    entries: VecDeque<Entry>,
    whole: usize,
    /// The last frames that it was told to draw, that it has drawn, and that it was told to show.
    told: Option<u64>,
    pub frame: u64,
    shown: u64,
}

impl Follow {
    pub fn new(engine: &mut Engine, leader: SocketAddr, token: Option<String>, wakeup: &Wakeup) -> Result<Self> {
        engine.show(None)?;
        let follow = ControlMessage::Follow { version: VERSION, nodes: engine.scene().world.graph.ids().len() };
        let (greetings, wakeup) = ([ControlMessage::Hello { token }, follow], wakeup.clone());
        let (sender, news) = mpsc::sync_channel(MAX_QUEUE);
        std::thread::spawn(move || {
            loop {
                let Err(cause) = listen(leader, &greetings, &sender, &wakeup);
                let error = Error::new(format!("cannot follow {leader}, and will keep trying: {cause}"));
                if sender.send(News::Lost(error)).is_err() {
                    break;
                }
                std::thread::sleep(RETRY);
            }
        });
        let (start, entries) = (engine.state.fork(), VecDeque::new());
        Ok(Self { news, socket: None, start, is_new: false, entries, whole: 0, told: None, frame: 0, shown: 0 })
    }

    pub fn is_joined(&self) -> bool {
        self.socket.is_some()
    }

    /// Takes what has come. Gives whether there is a new frame to draw.
    pub fn hear(&mut self, engine: &mut Engine) -> bool {
        for _ in 0..MAX_QUEUE {
            let Ok(news) = self.news.try_recv() else { break };
            self.take(news, engine);
        }
        self.told.is_some()
    }

    fn take(&mut self, news: News, engine: &mut Engine) {
        match news {
            News::Joined(socket) => {
                (self.socket, self.is_new, self.whole, self.told, self.shown) = (Some(socket), true, 0, None, 0);
                self.entries.clear();
            }
            News::Word(Word::Entry(entry)) => self.entries.push_back(entry),
            News::Word(Word::Coming(command)) => engine.read_ahead(&command),
            News::Word(Word::Frame(frame)) => (self.told, self.whole) = (Some(frame), self.entries.len()),
            News::Word(Word::Show(frame)) => self.shown = frame,
            News::Lost(error) => {
                self.socket = None;
                engine.report_once(&error);
            }
        }
    }

    /// Goes to the newest whole frame. Gives whether there is one.
    pub fn begin(&mut self, engine: &mut Engine) -> bool {
        let Some(frame) = self.told.take() else { return false };
        if std::mem::take(&mut self.is_new) {
            engine.state.restore(&self.start);
        }
        for entry in self.entries.drain(..std::mem::take(&mut self.whole)) {
            if let Err(error) = engine.repeat(&entry) {
                engine.report_once(&Error::new(format!("a command of the leader's failed here: {error}")));
            }
        }
        self.frame = frame;
        true
    }

    /// Says that the frame is drawn, and waits until all have drawn it.
    pub fn end(&mut self, engine: &mut Engine) {
        // If this fails, so does the reading, which tells of it.
        self.socket
            .as_mut()
            .map(|socket| socket.write_all(&protocol::encode(&ControlMessage::Ready { frame: self.frame })));
        let deadline = Instant::now() + 2 * PATIENCE;
        while self.shown < self.frame && self.told.is_none() && self.is_joined() {
            let Ok(news) = self.news.recv_timeout(deadline.saturating_duration_since(Instant::now())) else { break };
            self.take(news, engine);
        }
    }
}

impl Drop for Follow {
    fn drop(&mut self) {
        self.socket.as_ref().map(|socket| socket.shutdown(Shutdown::Both));
    }
}

/// Joins the leader, and passes its words on until something fails.
fn listen(
    leader: SocketAddr,
    greetings: &[ControlMessage],
    to: &SyncSender<News>,
    wakeup: &Wakeup,
) -> io::Result<std::convert::Infallible> {
    let mut socket = TcpStream::connect_timeout(&leader, 8 * RETRY)?;
    connection::configure_socket(&socket)?;
    let mut input = BufReader::with_capacity(1 << 16, socket.try_clone()?);
    let mut read = || {
        let mut line = Vec::new();
        input.by_ref().take(MAX_ENTRY).read_until(b'\n', &mut line)?;
        if line.ends_with(b"\n") { Ok(line) } else { Err(io::Error::other("it closed the connection")) }
    };
    for greeting in greetings {
        socket.write_all(&protocol::encode(greeting))?;
        let mut reply = Value::Null;
        while reply["ok"].is_null() {
            reply = serde_json::from_slice(&read()?)?;
        }
        reply["error"].as_str().map_or(Ok(()), |cause| Err(io::Error::other(cause)))?;
    }
    let mut news = News::Joined(socket);
    loop {
        to.send(news).map_err(|_| io::ErrorKind::BrokenPipe)?;
        wakeup.wake();
        news = News::Word(serde_json::from_slice(&read()?)?);
    }
}
