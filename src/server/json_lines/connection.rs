//! One connection. A thread reads it and another writes it, so the server's thread never waits for either.

use super::protocol::{ClientMessage, ControlMessage, MessageBody};
use crate::server::wakeup::Wakeup;
use std::{
    io::{self, BufReader, BufWriter, Read, Write},
    net::{Shutdown, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
        mpsc::{self, Receiver, Sender, TryRecvError},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};
use subtle::ConstantTimeEq;
use tracing::Span;
use vizir_formats::{Error, ErrorKind};

/// The most bytes of messages that wait to be run. Then no more are read.
const MAX_QUEUED_BYTES: usize = 4 << 20;

/// The least that a message counts as, which limits the number of short ones.
const MIN_MESSAGE_BYTES: usize = 256;

/// With so many bytes unread by a client, its commands wait.
const MAX_UNREAD: usize = 1 << 20;

/// How long a client may take to give the token, and to read anything of what waits for it.
const TIMEOUT: Duration = Duration::from_secs(10);

/// The state that a connection shares with its two threads.
struct Shared {
    queued_messages: AtomicUsize,
    queued_bytes: AtomicUsize,
    unread_bytes: AtomicUsize,
    is_authenticated: AtomicBool,
    is_dropped: AtomicBool,
    /// `None` for stdio.
    socket: Option<TcpStream>,
    wakeup: Wakeup,
    span: Span,
}

pub struct Connection {
    incoming: Receiver<ClientMessage>,
    outgoing: Sender<Vec<u8>>,
    writer: JoinHandle<()>,
    shared: Arc<Shared>,
    opened: Instant,
    /// Its input has ended, and all its messages have been taken.
    pub has_ended: bool,
}

/// Turns Nagle's algorithm off, and TCP keepalive on, which detects a dead peer within a minute or two.
pub fn configure_socket(socket: &TcpStream) -> io::Result<()> {
    let keepalive = socket2::TcpKeepalive::new().with_time(TIMEOUT).with_interval(TIMEOUT);
    socket2::SockRef::from(socket).set_tcp_keepalive(&keepalive)?;
    socket.set_nodelay(true)?;
    socket.set_nonblocking(false)?;
    socket.set_write_timeout(Some(TIMEOUT))
}

impl Connection {
    pub fn stdio(wakeup: &Wakeup) -> io::Result<Self> {
        Self::start(io::stdin(), io::stdout(), None, None, wakeup)
    }

    pub fn network(socket: TcpStream, token: Option<String>, wakeup: &Wakeup) -> io::Result<Self> {
        configure_socket(&socket)?;
        Self::start(socket.try_clone()?, socket.try_clone()?, Some(socket), token, wakeup)
    }

    fn start(
        input: impl Read + Send + 'static,
        output: impl Write + Send + 'static,
        socket: Option<TcpStream>,
        token: Option<String>,
        wakeup: &Wakeup,
    ) -> io::Result<Self> {
        let peer = match &socket {
            Some(socket) => socket.peer_addr()?.to_string(),
            None => "stdio".into(),
        };
        let shared = Arc::new(Shared {
            queued_messages: 0.into(),
            queued_bytes: 0.into(),
            unread_bytes: 0.into(),
            is_authenticated: token.is_none().into(),
            is_dropped: false.into(),
            socket,
            wakeup: wakeup.clone(),
            span: tracing::info_span!(parent: None, "connection", peer),
        });
        tracing::info!(parent: &shared.span, "opened");

        let (incoming_sender, incoming) = mpsc::channel();
        let reader_side = shared.clone();
        thread::Builder::new().spawn(move || {
            reader_side.read_messages(input, token, incoming_sender);
            reader_side.wakeup.wake();
        })?;

        let (outgoing, outgoing_receiver) = mpsc::channel();
        let writer_side = shared.clone();
        let writer = thread::Builder::new().spawn(move || {
            // A client that does not read is disconnected.
            if let Err(error) = writer_side.write_lines(output, &outgoing_receiver) {
                tracing::info!(parent: &writer_side.span, "cannot write: {error}");
            }
            writer_side.shut_down();
        })?;
        Ok(Self { incoming, outgoing, writer, shared, opened: Instant::now(), has_ended: false })
    }

    /// The span within which its commands run.
    pub fn span(&self) -> Span {
        self.shared.span.clone()
    }

    pub fn is_network(&self) -> bool {
        self.shared.socket.is_some()
    }

    /// Whether it has given the token, if one is needed.
    pub fn is_authenticated(&self) -> bool {
        self.shared.is_authenticated.load(SeqCst)
    }

    /// The messages that wait to be run.
    pub fn queued(&self) -> usize {
        self.shared.queued_messages.load(SeqCst)
    }

    /// The bytes that wait for the client to read them.
    pub fn unread(&self) -> usize {
        if self.writer.is_finished() { 0 } else { self.shared.unread_bytes.load(SeqCst) }
    }

    /// Whether it can be dropped: all is read and answered, or the token did not come in time.
    pub fn is_over(&self) -> bool {
        self.has_ended && self.unread() == 0 || !self.is_authenticated() && self.opened.elapsed() > TIMEOUT
    }

    /// Returns its next message, unless the client is far behind with reading.
    pub fn next(&mut self) -> Option<ClientMessage> {
        if self.unread() > MAX_UNREAD {
            return None;
        }
        let received = self.incoming.try_recv();
        self.has_ended = matches!(received, Err(TryRecvError::Disconnected));
        let message = received.ok()?;
        self.shared.queued_messages.fetch_sub(1, SeqCst);
        self.shared.queued_bytes.fetch_sub(message.bytes.max(MIN_MESSAGE_BYTES), SeqCst);
        Some(message)
    }

    pub fn send(&self, bytes: Vec<u8>) {
        self.shared.unread_bytes.fetch_add(bytes.len(), SeqCst);
        _ = self.outgoing.send(bytes);
    }
}

impl Drop for Connection {
    fn drop(&mut self) {
        tracing::info!(parent: &self.shared.span, "closed");
        self.shared.is_dropped.store(true, SeqCst);
        self.shared.shut_down();
    }
}

impl Shared {
    fn shut_down(&self) {
        if let Some(socket) = &self.socket {
            // It fails only if the other side has closed it already.
            _ = socket.shutdown(Shutdown::Both);
        }
    }

    /// The reading thread. It ends with the input, or after a message for which the client is turned away.
    fn read_messages(&self, input: impl Read, mut token: Option<String>, to: Sender<ClientMessage>) {
        let mut input = BufReader::with_capacity(1 << 16, input);
        while let Ok(Some(mut message)) = ClientMessage::read(&mut input) {
            let refusal = self.refusal(&message, token.take());
            match refusal {
                Some(cause) => {
                    tracing::warn!(parent: &self.span, "refused: {cause}");
                    message.body = Err(Error::new(cause).with_kind(ErrorKind::PermissionDenied));
                }
                None => self.is_authenticated.store(true, SeqCst),
            }
            self.queued_messages.fetch_add(1, SeqCst);
            self.queued_bytes.fetch_add(message.bytes.max(MIN_MESSAGE_BYTES), SeqCst);
            if to.send(message).is_err() || refusal.is_some() {
                return;
            }
            self.wakeup.wake();
            while self.queued_bytes.load(SeqCst) >= MAX_QUEUED_BYTES && !self.is_dropped.load(SeqCst) {
                thread::sleep(Duration::from_millis(1));
            }
        }
    }

    /// Returns why a message gets its client disconnected, if it does. With a `token`, the message must have that.
    fn refusal(&self, message: &ClientMessage, token: Option<String>) -> Option<&'static str> {
        match (token, &message.body) {
            _ if message.is_http && self.socket.is_some() => Some("this port speaks JSON lines, not HTTP"),
            (None, _) => None,
            (Some(token), Ok(MessageBody::Control(ControlMessage::Hello { token: Some(given) }))) => {
                bool::from(token.as_bytes().ct_ne(given.as_bytes())).then_some("the token is wrong")
            }
            _ => Some(r#"the first line must be {"cmd": "hello", "token": "..."}"#),
        }
    }

    /// The writing thread. It flushes whenever no more lines wait.
    fn write_lines(&self, output: impl Write, lines: &Receiver<Vec<u8>>) -> io::Result<()> {
        let mut output = BufWriter::with_capacity(1 << 16, output);
        while let Ok(first) = lines.recv() {
            let mut written = 0;
            for bytes in [first].into_iter().chain(lines.try_iter().take(1000)) {
                output.write_all(&bytes)?;
                written += bytes.len();
            }
            output.flush()?;
            if self.unread_bytes.fetch_sub(written, SeqCst) > MAX_UNREAD {
                self.wakeup.wake();
            }
        }
        Ok(())
    }
}
