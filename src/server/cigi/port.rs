//! The socket, and the count of what comes through it.

use super::{earth::Earth, fleet::Fleet, host::Host, sequence::Arrival};
use crate::{
    engine::Engine,
    server::{client::Bell, links::Links},
};
use serde_json::{Value, json};
use std::{
    net::{SocketAddr, UdpSocket},
    path::Path,
    sync::{
        Arc, Weak,
        atomic::{AtomicU64, Ordering::Relaxed},
        mpsc::{self, Receiver, SyncSender},
    },
    time::{Duration, Instant},
};
use vizir_formats::{
    Error, Result, SourceLocation, Warnings,
    cigi::{Answer, Incoming},
    entities::Entities,
};

/// The most messages that wait. Later ones are dropped, and counted.
const MAX_QUEUE: usize = 256;

/// For how long a sender is answered after its last message.
const SILENCE: Duration = Duration::from_secs(10);

/// The most faults that are told of in a frame.
const MAX_TOLD: usize = 8;

/// The datagrams that were not CIGI 3 or not from the host, and those that found the queue full.
#[derive(Default)]
struct Losses {
    refused: AtomicU64,
    dropped: AtomicU64,
}

pub struct Cigi {
    socket: UdpSocket,
    messages: Receiver<(Incoming, Arrival)>,
    host: Host,
    /// Where answers go: always, or for a while after the last message.
    fixed: Option<SocketAddr>,
    heard: Option<Instant>,
    losses: Arc<Losses>,
    /// Messages, and packets that were unknown, damaged, or of no use.
    counts: [u64; 4],
}

impl Cigi {
    pub fn open(address: SocketAddr, links: &Links, engine: &mut Engine, bell: &Bell) -> Result<Self> {
        let [latitude, longitude, altitude] = links.origin;
        if !(latitude.abs() <= 90.0 && longitude.abs() <= 180.0 && altitude.abs() <= 1e6) {
            return Err(Error::new("the origin is a latitude to 90, a longitude to 180, and an altitude to 1000000"));
        }
        let entities = links.entities.as_deref().map(|path| read_entities(path, engine)).transpose()?;
        let (Entities { types, databases }, file) =
            (entities.unwrap_or_default(), links.entities.as_deref().map(SourceLocation::path));
        let fleet = Fleet::new(types, Earth::new(links.origin), &engine.scene().world.graph);
        let host = Host::new(fleet.map_err(|error| file.unwrap_or_default().error(error))?, databases, links.cigi_view);
        let failed = |error| Error::new(format!("cannot receive CIGI on {address}: {error}"));
        let socket = UdpSocket::bind(address).map_err(failed)?;
        socket.set_read_timeout(Some(Duration::from_millis(200))).map_err(failed)?;
        socket.set_write_timeout(Some(Duration::from_millis(1))).map_err(failed)?;
        let ((sender, messages), losses) = (mpsc::sync_channel(MAX_QUEUE), Arc::default());
        let (own, fixed, weak, bell) =
            (socket.try_clone().map_err(failed)?, links.cigi_host, Arc::downgrade(&losses), bell.clone());
        std::thread::spawn(move || listen(&own, fixed, &weak, &sender, &bell));
        Ok(Self { socket, messages, host, fixed, heard: None, losses, counts: [0; 4] })
    }

    pub fn address(&self) -> Option<SocketAddr> {
        self.socket.local_addr().ok()
    }

    /// Takes the messages that have come, or as many as there is time for.
    pub fn receive(&mut self, engine: &mut Engine, until: Instant) {
        while let Ok((message, arrival)) = self.messages.try_recv() {
            self.counts.iter_mut().zip([1, message.unknown, message.damaged]).for_each(|(count, more)| *count += more);
            self.host.receive(engine, message, arrival);
            self.heard = Some(arrival.time);
            if Instant::now() > until {
                break;
            }
        }
    }

    /// Shows what the host has said, and sends it Start of Frame with the answers.
    pub fn frame(&mut self, engine: &mut Engine) {
        let (mut message, faults) = (self.host.frame(engine), std::mem::take(&mut self.host.fleet.faults));
        self.counts[3] += faults.len() as u64;
        for fault in
            faults.iter().filter(|fault| engine.report_once(&Error::new(format!("CIGI: {fault}")))).take(MAX_TOLD)
        {
            message.add(&Answer::Text(0, fault.to_string()), 0);
        }
        let sender = self.host.sequence.sender().filter(|_| self.heard.is_some_and(|heard| heard.elapsed() < SILENCE));
        // Nothing is sent twice, and a host that is away is no fault.
        self.fixed.or(sender).map(|host| self.socket.send_to(&message.bytes, host));
    }

    pub fn statistics(&self) -> Value {
        let ([messages, unknown, damaged, faults], Losses { refused, dropped }) = (self.counts, &*self.losses);
        json!({
            "messages": messages, "refused": refused.load(Relaxed), "dropped": dropped.load(Relaxed),
            "late": self.host.sequence.late, "restarts": self.host.sequence.restarts,
            "unknown": unknown, "damaged": damaged, "faults": faults, "entities": self.host.fleet.entities.len(),
        })
    }
}

fn read_entities(path: &Path, engine: &mut Engine) -> Result<Entities> {
    let (place, mut warnings) = (SourceLocation::path(path), Warnings::default());
    let bytes = std::fs::read(path).map_err(|error| place.error(format!("cannot read it: {error}")))?;
    let entities = Entities::read(&place, &bytes, &mut warnings)?;
    warnings.as_slice().iter().for_each(|warning| _ = engine.report_once(&Error::new(warning)));
    Ok(entities)
}

fn listen(
    socket: &UdpSocket,
    host: Option<SocketAddr>,
    losses: &Weak<Losses>,
    to: &SyncSender<(Incoming, Arrival)>,
    bell: &Bell,
) {
    let mut buffer = vec![0; 1 << 16];
    loop {
        let (received, Some(losses)) = (socket.recv_from(&mut buffer), losses.upgrade()) else { return };
        let Ok((size, sender)) = received else { continue };
        let is_host = host.is_none_or(|host| host.ip().to_canonical() == sender.ip().to_canonical());
        let arrival = Arrival::new(&buffer[..size], sender, Instant::now());
        match Incoming::read(&buffer[..size]).filter(|_| is_host).map(|message| to.try_send((message, arrival)).is_ok())
        {
            Some(true) => _ = bell.try_send(()),
            Some(false) => _ = losses.dropped.fetch_add(1, Relaxed),
            None => _ = losses.refused.fetch_add(1, Relaxed),
        }
    }
}
