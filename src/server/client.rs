//! One connection. A thread reads it and another writes it, so the frames' thread never waits for either.

use super::line::{Line, Order, Talk};
use std::{
    io::{self, BufReader, BufWriter, Read, Write},
    net::{Shutdown, TcpStream},
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
        mpsc::{self, Receiver, Sender, SyncSender, TryRecvError},
    },
    thread::{self, JoinHandle},
    time::{Duration, Instant},
};
use subtle::ConstantTimeEq;
use vizir_formats::Error;

/// The most bytes of lines that wait to be run, and the least that a line counts as. Then no more are read.
const MAX_QUEUE: usize = 4 << 20;
const LEAST_LINE: usize = 256;

/// With so many bytes unread by a client, its commands wait.
const MAX_UNREAD: usize = 1 << 20;

/// How long a client may take to give the token, and to read anything of what waits for it.
const PATIENCE: Duration = Duration::from_secs(10);

/// Wakes the frames' thread.
pub type Bell = SyncSender<()>;

#[derive(Default)]
struct Shared {
    queued_lines: AtomicUsize,
    queued_bytes: AtomicUsize,
    unread: AtomicUsize,
    is_admitted: AtomicBool,
    is_dropped: AtomicBool,
}

pub struct Client {
    lines: Receiver<Line>,
    out: Sender<Vec<u8>>,
    writer: JoinHandle<()>,
    shared: Arc<Shared>,
    socket: Option<Arc<TcpStream>>,
    opened: Instant,
    /// All its lines have been taken.
    pub has_ended: bool,
}

/// Sends small lines at once, and finds out within a minute or two that the other machine is gone.
pub fn tune(socket: &TcpStream) -> io::Result<()> {
    let keepalive = socket2::TcpKeepalive::new().with_time(PATIENCE).with_interval(PATIENCE);
    socket2::SockRef::from(socket).set_tcp_keepalive(&keepalive)?;
    socket.set_nodelay(true).and(socket.set_nonblocking(false)).and(socket.set_write_timeout(Some(PATIENCE)))
}

impl Client {
    pub fn stdio(bell: &Bell) -> io::Result<Self> {
        Self::start((io::stdin(), io::stdout()), None, None, bell)
    }

    pub fn network(socket: TcpStream, token: Option<String>, bell: &Bell) -> io::Result<Self> {
        tune(&socket)?;
        Self::start((socket.try_clone()?, socket.try_clone()?), Some(socket.into()), token, bell)
    }

    fn start(
        (input, output): (impl Read + Send + 'static, impl Write + Send + 'static),
        socket: Option<Arc<TcpStream>>,
        token: Option<String>,
        bell: &Bell,
    ) -> io::Result<Self> {
        let ((sender, lines), (out, queue)) = (mpsc::channel(), mpsc::channel());
        let shared = Arc::new(Shared { is_admitted: token.is_none().into(), ..Shared::default() });
        let (own, ring, is_network) = (shared.clone(), bell.clone(), socket.is_some());
        thread::Builder::new().spawn(move || {
            read(input, (token, is_network), &own, sender, &ring);
            _ = ring.try_send(());
        })?;
        let (own, ring, own_socket) = (shared.clone(), bell.clone(), socket.clone());
        let writer = thread::Builder::new().spawn(move || {
            // A client that does not read is as good as gone.
            _ = write(output, &own, &queue, &ring);
            own_socket.map(|socket| socket.shutdown(Shutdown::Both));
        })?;
        Ok(Self { lines, out, writer, shared, socket, opened: Instant::now(), has_ended: false })
    }

    pub fn is_network(&self) -> bool {
        self.socket.is_some()
    }

    /// Whether it has given the token, if one is needed.
    pub fn is_admitted(&self) -> bool {
        self.shared.is_admitted.load(SeqCst)
    }

    /// The lines that wait to be run.
    pub fn queued(&self) -> usize {
        self.shared.queued_lines.load(SeqCst)
    }

    /// The bytes that wait for it to read them.
    pub fn unread(&self) -> usize {
        if self.writer.is_finished() { 0 } else { self.shared.unread.load(SeqCst) }
    }

    /// Whether nothing more will come of it.
    pub fn is_over(&self) -> bool {
        self.has_ended && self.unread() == 0 || !self.is_admitted() && self.opened.elapsed() > PATIENCE
    }

    /// Its next line, unless it is far behind with reading.
    pub fn next(&mut self) -> Option<Line> {
        if self.unread() > MAX_UNREAD {
            return None;
        }
        let line =
            self.lines.try_recv().inspect_err(|&error| self.has_ended = error == TryRecvError::Disconnected).ok()?;
        self.shared.queued_lines.fetch_sub(1, SeqCst);
        self.shared.queued_bytes.fetch_sub(line.bytes.max(LEAST_LINE), SeqCst);
        Some(line)
    }

    pub fn send(&self, bytes: Vec<u8>) {
        self.shared.unread.fetch_add(bytes.len(), SeqCst);
        _ = self.out.send(bytes);
    }
}

impl Drop for Client {
    fn drop(&mut self) {
        self.shared.is_dropped.store(true, SeqCst);
        self.socket.as_ref().map(|socket| socket.shutdown(Shutdown::Both));
    }
}

fn read(
    input: impl Read,
    (mut token, is_network): (Option<String>, bool),
    shared: &Shared,
    to: Sender<Line>,
    bell: &Bell,
) {
    let mut input = BufReader::with_capacity(1 << 16, input);
    while let Ok(Some(mut line)) = Line::read(&mut input) {
        let refusal = match (token.take(), &line.order) {
            _ if line.is_http && is_network => Some("this port speaks JSON lines, not HTTP"),
            (None, _) => None,
            (Some(token), Ok(Order::Talk(Talk::Hello { token: Some(given) }))) => {
                bool::from(token.as_bytes().ct_ne(given.as_bytes())).then_some("the token is wrong")
            }
            _ => Some(r#"the first line must be {"cmd": "hello", "token": "..."}"#),
        };
        match refusal {
            Some(cause) => line.order = Err(Error::new(cause)),
            None => shared.is_admitted.store(true, SeqCst),
        }
        shared.queued_lines.fetch_add(1, SeqCst);
        shared.queued_bytes.fetch_add(line.bytes.max(LEAST_LINE), SeqCst);
        if to.send(line).is_err() || refusal.is_some() {
            return;
        }
        _ = bell.try_send(());
        while shared.queued_bytes.load(SeqCst) >= MAX_QUEUE && !shared.is_dropped.load(SeqCst) {
            thread::sleep(Duration::from_millis(1));
        }
    }
}

fn write(output: impl Write, shared: &Shared, queue: &Receiver<Vec<u8>>, bell: &Bell) -> io::Result<()> {
    let mut output = BufWriter::with_capacity(1 << 16, output);
    while let Ok(first) = queue.recv() {
        let mut count = 0;
        for bytes in [first].into_iter().chain(queue.try_iter().take(1000)) {
            output.write_all(&bytes)?;
            count += bytes.len();
        }
        output.flush()?;
        if shared.unread.fetch_sub(count, SeqCst) > MAX_UNREAD {
            _ = bell.try_send(());
        }
    }
    Ok(())
}
