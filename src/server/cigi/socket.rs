//! The UDP socket of CIGI, and the counts of what comes through it.

use super::{earth::Earth, entities::EntitySet, host::Host, sequence::Arrival};
use crate::{
    command::CigiStats,
    engine::Engine,
    server::{config::Links, wakeup::Wakeup},
};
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
    Error, ErrorKind, Result, SourceLocation, Warnings,
    cigi::{HostMessage, Response},
    entities::Entities,
    paths,
};

/// The most messages that wait. Later ones are dropped, and counted.
const MAX_QUEUE: usize = 256;

/// For how long a sender is answered after its last message.
const HOST_TIMEOUT: Duration = Duration::from_secs(10);

/// The most faults that are sent to the host in a frame.
const MAX_FAULT_MESSAGES: usize = 8;

/// The datagrams that the receiving thread does not pass on.
#[derive(Default)]
struct Discards {
    /// Not CIGI 3, or not from the host.
    refused: AtomicU64,
    /// The queue was full.
    dropped: AtomicU64,
}

pub struct Cigi {
    socket: UdpSocket,
    messages: Receiver<(HostMessage, Arrival)>,
    host: Host,
    /// Where answers go. Without it they go to the last sender, for a while after its last message.
    host_address: Option<SocketAddr>,
    last_message: Option<Instant>,
    discards: Arc<Discards>,
    /// Only the counts that are made here are kept up to date.
    counts: CigiStats,
}

impl Cigi {
    pub fn open(address: SocketAddr, config: &Links, engine: &mut Engine, wakeup: &Wakeup) -> Result<Self> {
        let host = open_host(config, engine)?;
        let failed = |error: std::io::Error| {
            Error::new(format!("cannot receive CIGI on {address}: {error}")).with_kind(error.kind().into())
        };
        let socket = UdpSocket::bind(address).map_err(failed)?;
        socket.set_read_timeout(Some(Duration::from_millis(200))).map_err(failed)?;
        socket.set_write_timeout(Some(Duration::from_millis(1))).map_err(failed)?;
        let (queue, messages) = mpsc::sync_channel(MAX_QUEUE);
        let discards = Arc::default();
        let listener = Listener {
            socket: socket.try_clone().map_err(failed)?,
            host_address: config.cigi_host,
            discards: Arc::downgrade(&discards),
            queue,
            wakeup: wakeup.clone(),
        };
        std::thread::spawn(move || listener.run());
        let counts = CigiStats::default();
        Ok(Self { socket, messages, host, host_address: config.cigi_host, last_message: None, discards, counts })
    }

    pub fn address(&self) -> Option<SocketAddr> {
        self.socket.local_addr().ok()
    }

    /// Takes the messages that have come, or as many as there is time for.
    pub fn receive(&mut self, engine: &mut Engine, until: Instant) {
        while let Ok((message, arrival)) = self.messages.try_recv() {
            let _span = tracing::debug_span!("cigi_message", host_frame = message.control.frame).entered();
            self.counts.messages += 1;
            self.counts.unknown += message.unknown;
            self.counts.damaged += message.damaged;
            self.host.receive(engine, message, arrival);
            self.last_message = Some(arrival.time);
            if Instant::now() > until {
                break;
            }
        }
    }

    /// Applies what the host has said, and sends it Start of Frame with the answers.
    pub fn frame(&mut self, engine: &mut Engine) {
        let mut message = self.host.frame(engine);
        let faults = std::mem::take(&mut self.host.entities.faults);
        self.counts.faults += faults.len() as u64;
        let new_faults = faults.iter().filter(|&fault| engine.report_once(&fault.clone().context("CIGI")));
        for fault in new_faults.take(MAX_FAULT_MESSAGES) {
            message.add(&Response::Text(0, fault.to_string()), 0);
        }
        let is_sender_there = self.last_message.is_some_and(|time| time.elapsed() < HOST_TIMEOUT);
        if let Some(host) = self.host_address.or(self.host.sequence.sender().filter(|_| is_sender_there)) {
            // Nothing is sent twice, and a host that is away is no fault.
            _ = self.socket.send_to(&message.bytes, host);
        }
    }

    pub fn stats(&self) -> CigiStats {
        CigiStats {
            refused: self.discards.refused.load(Relaxed),
            dropped: self.discards.dropped.load(Relaxed),
            late: self.host.sequence.late,
            restarts: self.host.sequence.restarts,
            entities: self.host.entities.by_id.len(),
            ..self.counts
        }
    }
}

fn open_host(config: &Links, engine: &mut Engine) -> Result<Host> {
    let [latitude, longitude, altitude] = config.origin;
    if !(latitude.abs() <= 90.0 && longitude.abs() <= 180.0 && altitude.abs() <= 1e6) {
        return Err(Error::new("the origin is a latitude to 90, a longitude to 180, and an altitude to 1000000"));
    }
    let path = config.entities.as_deref();
    let Entities { types, databases } = path.map(|path| read_entities(path, engine)).transpose()?.unwrap_or_default();
    let entities = EntitySet::new(types, Earth::new(config.origin), &engine.scene().world.graph);
    let entities = entities.map_err(|error| path.map(SourceLocation::path).unwrap_or_default().error(error))?;
    Ok(Host::new(entities, databases, config.cigi_view))
}

fn read_entities(path: &Path, engine: &mut Engine) -> Result<Entities> {
    let path = &paths::find(path);
    let file = SourceLocation::path(path);
    let bytes = std::fs::read(path).map_err(|error| file.io_error("read it", &error))?;
    let mut warnings = Warnings::default();
    let entities = Entities::read(&file, &bytes, &mut warnings)?;
    for warning in warnings.as_slice() {
        engine.report_once(&Error::new(warning).with_kind(ErrorKind::InvalidContent));
    }
    Ok(entities)
}

/// The thread that receives datagrams and parses them.
struct Listener {
    socket: UdpSocket,
    /// If set, datagrams of other machines are refused.
    host_address: Option<SocketAddr>,
    /// The thread ends once this is gone.
    discards: Weak<Discards>,
    queue: SyncSender<(HostMessage, Arrival)>,
    wakeup: Wakeup,
}

impl Listener {
    fn run(self) {
        let mut buffer = vec![0; 1 << 16];
        loop {
            let received = self.socket.recv_from(&mut buffer);
            let Some(discards) = self.discards.upgrade() else { return };
            // Besides the timeout, Windows fails a receive after an answer that found no listener (WSAECONNRESET).
            let Ok((size, sender)) = received else { continue };
            let datagram = &buffer[..size];
            let arrival = Arrival::new(datagram, sender, Instant::now());
            let is_host = self.host_address.is_none_or(|host| host.ip().to_canonical() == sender.ip().to_canonical());
            let Some(message) = HostMessage::read(datagram).filter(|_| is_host) else {
                tracing::debug!(%sender, "refused a datagram that is not CIGI 3 from the host");
                discards.refused.fetch_add(1, Relaxed);
                continue;
            };
            if self.queue.try_send((message, arrival)).is_ok() {
                self.wakeup.wake();
            } else {
                discards.dropped.fetch_add(1, Relaxed);
            }
        }
    }
}
