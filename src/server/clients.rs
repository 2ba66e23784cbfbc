//! Those who send JSON lines: lets them in, and keeps each one's replies in order.

use super::{
    client::{Bell, Client},
    line,
    links::Links,
};
use crate::{
    command::Command,
    engine::{Engine, Outcome, Ticket},
    scene::event::Event,
};
use serde_json::Value;
use std::{
    io::Write,
    net::{SocketAddr, TcpListener},
    time::Instant,
};
use vizir_formats::{Error, Result};

/// The most network clients, followers included.
const MAX_CLIENTS: usize = 64;

/// A client that has left so many bytes unread is told no events.
const MAX_UNREAD: usize = 16 << 20;

pub struct Seat {
    pub client: Client,
    /// The load that its next reply waits for, and the `id` to echo.
    pub waiting: Option<(Ticket, Option<Value>)>,
    pub postponed: Option<Postponed>,
}

/// A command that failed only because the graphics device was lost, and is run again once there is another.
pub struct Postponed {
    pub command: Command,
    pub id: Option<Value>,
    pub since: Instant,
}

impl Seat {
    fn new(client: Client) -> Self {
        Self { client, waiting: None, postponed: None }
    }

    /// Replies to a command now, or once its load has ended.
    pub fn reply(&mut self, id: Option<Value>, outcome: Result<Outcome>) {
        match outcome {
            Ok(Outcome::Pending(ticket)) => self.waiting = Some((ticket, id)),
            Ok(Outcome::Done(reply)) => self.client.send(line::encode(&line::reply(id, Ok(reply)))),
            Err(error) => self.client.send(line::encode(&line::reply(id, Err(error)))),
        }
    }

    /// Replies if its load has ended. Gives whether its next line can be run.
    pub fn is_free(&mut self, engine: &mut Engine) -> bool {
        if let Some(result) = self.waiting.as_ref().and_then(|(ticket, _)| engine.result(*ticket)) {
            self.client.send(line::encode(&line::reply(self.waiting.take().and_then(|(_, id)| id), result)));
        }
        self.waiting.is_none() && self.postponed.is_none()
    }
}

pub struct Clients {
    pub seats: Vec<Seat>,
    listener: Option<TcpListener>,
    token: Option<String>,
    bell: Bell,
}

impl Clients {
    pub fn open(links: &Links, bell: &Bell) -> Result<Self> {
        if links.token.as_deref() == Some("") {
            return Err(Error::new("the token is empty"));
        }
        let listen = |address: SocketAddr| {
            if !address.ip().to_canonical().is_loopback() && links.token.is_none() {
                return Err(Error::new(format!("other machines can reach {address}, so it needs a token")));
            }
            let listener = TcpListener::bind(address).and_then(|it| it.set_nonblocking(true).map(|()| it));
            listener.map_err(|error| Error::new(format!("cannot listen on {address}: {error}")))
        };
        let listener = links.listen.map(listen).transpose()?;
        let own = links.stdio.then(|| Client::stdio(bell)).transpose().map_err(Error::new)?;
        let seats = own.into_iter().map(Seat::new).collect();
        Ok(Self { seats, listener, token: links.token.clone(), bell: bell.clone() })
    }

    pub fn address(&self) -> Option<SocketAddr> {
        self.listener.as_ref()?.local_addr().ok()
    }

    pub fn has_stdio(&self) -> bool {
        self.seats.iter().any(|mount_offset| !mount_offset.client.is_network())
    }

    /// Lets those go who are done, and new ones in. `others` are connections that have left their seats.
    pub fn turn_over(&mut self, others: usize) {
        self.seats.retain(|mount_offset| {
            mount_offset.waiting.is_some() || mount_offset.postponed.is_some() || !mount_offset.client.is_over()
        });
        let Some(listener) = &self.listener else { return };
        for mut socket in listener.incoming().take(MAX_CLIENTS).map_while(std::io::Result::ok) {
            if self.seats.len() - usize::from(self.has_stdio()) + others < MAX_CLIENTS {
                let client = Client::network(socket, self.token.clone(), &self.bell);
                self.seats.extend(client.map(Seat::new));
            } else {
                let full = Error::new(format!("there are {MAX_CLIENTS} clients already, which is the limit"));
                // A new socket has room for one line, so this cannot wait.
                _ = socket.write_all(&line::encode(&line::reply(None, Err(full))));
            }
        }
    }

    pub fn emit(&self, event: &Event) {
        let (bytes, clients) = (line::encode(event), self.seats.iter().map(|mount_offset| &mount_offset.client));
        clients.filter(|it| it.is_admitted() && it.unread() < MAX_UNREAD).for_each(|it| it.send(bytes.clone()));
    }
}
