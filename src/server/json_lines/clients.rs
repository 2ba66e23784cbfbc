//! The connected clients: accepts new ones, and keeps each one's replies in order.

use super::{connection::Connection, protocol};
use crate::{
    command::{Capture, Command, Event},
    engine::{Engine, Outcome, Ticket},
    server::{config::Links, wakeup::Wakeup},
};
use serde_json::Value;
use std::{
    io::Write,
    net::{SocketAddr, TcpListener},
    time::Instant,
};
use vizir_formats::{Error, ErrorKind, Result};

/// The most network clients, followers included.
const MAX_CLIENTS: usize = 64;

/// A client that has left so many bytes unread, besides its longest reply, gets no events.
const MAX_UNREAD: usize = 16 << 20;

/// The most pixels that a network client may state for a `capture`, which holds up the frames: those of 3840 by 2160.
const MAX_CAPTURED_PIXELS: u64 = 3840 * 2160;

/// While all clients together have left so many bytes unread, none may `capture`.
const MAX_UNREAD_BY_ALL: usize = 256 << 20;

/// A connection, with its command that is still unanswered. Its later messages wait for that reply.
pub struct Client {
    pub connection: Connection,
    loading: Option<AwaitedLoad>,
    /// In bytes. One `capture` can be longer than [`MAX_UNREAD`].
    longest_reply: usize,
    /// A command that failed only because the graphics device was lost, and is run again once there is another.
    pub postponed: Option<ReceivedCommand>,
}

struct AwaitedLoad {
    ticket: Ticket,
    /// The `id` to echo.
    id: Option<Value>,
}

pub struct ReceivedCommand {
    pub command: Box<Command>,
    /// The `id` to echo.
    pub id: Option<Value>,
    pub time: Instant,
}

impl Client {
    fn new(connection: Connection) -> Self {
        Self { connection, loading: None, longest_reply: 0, postponed: None }
    }

    /// Replies to a command now, or once its load has ended.
    pub fn reply(&mut self, id: Option<Value>, outcome: Result<Outcome>) {
        match outcome {
            Ok(Outcome::Pending(ticket)) => self.loading = Some(AwaitedLoad { ticket, id }),
            Ok(Outcome::Done(reply)) => {
                let line = protocol::encode_reply(id, Ok(reply));
                self.longest_reply = self.longest_reply.max(line.len());
                self.connection.send(line);
            }
            Err(error) => self.connection.send(protocol::encode_reply(id, Err(error))),
        }
    }

    pub fn is_loading(&self) -> bool {
        self.loading.is_some()
    }

    fn awaits_reply(&self) -> bool {
        self.is_loading() || self.postponed.is_some()
    }

    /// Replies if its load has ended, and then returns its next message, unless a reply is still owed.
    pub fn next(&mut self, engine: &mut Engine) -> Option<protocol::ClientMessage> {
        if let Some(result) = self.loading.as_ref().and_then(|load| engine.take_result(load.ticket)) {
            let id = self.loading.take().and_then(|load| load.id);
            self.connection.send(protocol::encode_reply(id, result));
        }
        if self.awaits_reply() { None } else { self.connection.next() }
    }
}

pub struct Clients {
    pub connected: Vec<Client>,
    listener: Option<TcpListener>,
    token: Option<String>,
    wakeup: Wakeup,
}

fn listen(address: SocketAddr, has_token: bool) -> Result<TcpListener> {
    if !address.ip().to_canonical().is_loopback() && !has_token {
        return Err(Error::new(format!("other machines can reach {address}, so it needs a token")));
    }
    let listener = TcpListener::bind(address).and_then(|listener| listener.set_nonblocking(true).map(|()| listener));
    listener.map_err(|error| Error::new(format!("cannot listen on {address}: {error}")).with_kind(error.kind().into()))
}

impl Clients {
    pub fn open(config: &Links, wakeup: &Wakeup) -> Result<Self> {
        if config.token.as_deref() == Some("") {
            return Err(Error::new("the token is empty"));
        }
        let listener = config.listen.map(|address| listen(address, config.token.is_some())).transpose()?;
        let stdio = config.stdio.then(|| Connection::stdio(wakeup)).transpose();
        let stdio = stdio.map_err(|error| Error::new(error).with_kind(ErrorKind::Io))?;
        let connected = stdio.into_iter().map(Client::new).collect();
        Ok(Self { connected, listener, token: config.token.clone(), wakeup: wakeup.clone() })
    }

    pub fn address(&self) -> Option<SocketAddr> {
        self.listener.as_ref()?.local_addr().ok()
    }

    /// Refuses a network client's `capture` that would take too much time or memory.
    pub fn admit(&self, capture: &Capture) -> Result<()> {
        let [width, height] = capture.size.unwrap_or_default();
        let cause = if u64::from(width) * u64::from(height) > MAX_CAPTURED_PIXELS {
            format!("size is {width} by {height}, past a network client's limit of {MAX_CAPTURED_PIXELS} pixels")
        } else if self.connected.iter().map(|client| client.connection.unread()).sum::<usize>() > MAX_UNREAD_BY_ALL {
            format!("clients have left over {MAX_UNREAD_BY_ALL} bytes of replies unread; try again")
        } else {
            return Ok(());
        };
        Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded))
    }

    pub fn has_stdio(&self) -> bool {
        self.connected.iter().any(|client| !client.connection.is_network())
    }

    /// Drops the clients that are done, and accepts new ones. `followers` count towards the limit.
    pub fn update(&mut self, followers: usize) {
        self.connected.retain(|client| client.awaits_reply() || !client.connection.is_over());
        let Some(listener) = &self.listener else { return };
        for mut socket in listener.incoming().take(MAX_CLIENTS).map_while(std::io::Result::ok) {
            if self.connected.len() - usize::from(self.has_stdio()) + followers < MAX_CLIENTS {
                match Connection::network(socket, self.token.clone(), &self.wakeup) {
                    Ok(connection) => self.connected.push(Client::new(connection)),
                    Err(error) => tracing::warn!("cannot accept a connection: {error}"),
                }
            } else {
                let full = Error::new(format!("there are {MAX_CLIENTS} clients already, which is the limit"));
                tracing::warn!("{full}");
                // A new socket has room for one line, so this cannot wait.
                _ = socket.write_all(&protocol::encode_reply(None, Err(full.with_kind(ErrorKind::LimitExceeded))));
            }
        }
    }

    pub fn broadcast(&self, event: &Event) {
        let line = protocol::encode(event);
        for Client { connection, longest_reply, .. } in &self.connected {
            if connection.is_authenticated() && connection.unread() < MAX_UNREAD + longest_reply {
                connection.send(line.clone());
            }
        }
    }
}
