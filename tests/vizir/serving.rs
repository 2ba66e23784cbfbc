//! Servers on a thread or in a process, and clients of theirs.

use crate::support::*;
use serde_json::Value;
use std::{
    io::{BufRead, BufReader, Write},
    net::{SocketAddr, TcpStream},
    path::Path,
    sync::mpsc,
    thread::JoinHandle,
    time::Duration,
};
use vizir::{Engine, Links, Scene, Server};

/// Returns a configuration for lockstep on a free loopback port, with the fixture's folder for output.
pub fn server_config(fixture: &Fixture) -> Links {
    let mut config = Links::default();
    config.listen = "127.0.0.1:0".parse().ok();
    config.lockstep = true;
    config.rate = 200.0;
    config.output = fixture.path("");
    config
}

pub fn engine_without_gpu(fixture: &Fixture, nodes: &str) -> Engine {
    Engine::new(Scene::open(fixture.scene_file(nodes)).unwrap(), None)
}

pub struct TestServer {
    pub address: SocketAddr,
    pub cigi: Option<SocketAddr>,
    running: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl TestServer {
    pub fn new(engine: Engine, config: &Links) -> Self {
        let mut server = Server::new(engine, config).unwrap();
        let (stop_on_drop, stop_signal) = mpsc::channel();
        let address = server.address().unwrap();
        let cigi = server.cigi_address();
        let thread = std::thread::spawn(move || {
            while server.serve() && stop_signal.try_recv() == Err(mpsc::TryRecvError::Empty) {
                server.frame_offscreen();
            }
        });
        Self { address, cigi, running: Some((stop_on_drop, thread)) }
    }

    pub fn client(&self) -> JsonClient {
        JsonClient::to(self.address)
    }
}

impl Drop for TestServer {
    fn drop(&mut self) {
        let (stop_on_drop, thread) = self.running.take().unwrap();
        drop(stop_on_drop);
        assert!(thread.join().is_ok() || std::thread::panicking());
    }
}

/// Returns the address in the line of a `vizir serve` log that starts with `word`.
pub fn address_in(log: &Path, word: &str) -> SocketAddr {
    let find = |text: &String| {
        text.split_inclusive('\n').find(|it| it.starts_with(word) && it.ends_with('\n')).map(str::to_owned)
    };
    let line = find(&eventually(|| std::fs::read_to_string(log).unwrap(), |text| find(text).is_some())).unwrap();
    line.split_whitespace().last().unwrap().parse().unwrap()
}

/// Starts `vizir serve` with its log in the file `log`, and returns the process and its address.
pub fn process(fixture: &Fixture, line: &str, log: &str) -> (ChildGuard, SocketAddr) {
    let mut command = fixture.command(&format!("serve {line} --listen 0 --headless --msaa 1"));
    let running = ChildGuard(command.stderr(std::fs::File::create(fixture.write(log, "")).unwrap()).spawn().unwrap());
    (running, address_in(&fixture.path(log), "JSON"))
}

pub struct JsonClient {
    pub socket: BufReader<TcpStream>,
    /// The events that arrived before replies.
    pub events: Vec<Value>,
}

impl JsonClient {
    pub fn to(address: SocketAddr) -> Self {
        let socket = TcpStream::connect(address).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(60))).and(socket.set_nodelay(true)).unwrap();
        Self { socket: BufReader::new(socket), events: Vec::new() }
    }

    pub fn send(&mut self, line: impl std::fmt::Display) {
        self.socket.get_mut().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// Reads a line. Returns `None` once the server has closed the connection.
    pub fn line(&mut self) -> Option<Value> {
        let mut line = String::new();
        match self.socket.read_line(&mut line) {
            Err(error) if error.kind() != std::io::ErrorKind::ConnectionReset => panic!("{error}"),
            _ => serde_json::from_str(&line).ok(),
        }
    }

    pub fn reply(&mut self) -> Value {
        loop {
            match self.line().expect("the connection was closed") {
                line if line["event"].is_null() => return line,
                event => self.events.push(event),
            }
        }
    }

    #[track_caller]
    pub fn ok(&mut self, command: Value) -> Value {
        self.send(&command);
        let reply = self.reply();
        assert_eq!(reply["ok"], true, "{command} gave {reply}");
        reply
    }

    #[track_caller]
    pub fn refused(&mut self, command: impl std::fmt::Display, words: &[&str]) {
        self.send(&command);
        let reply = self.reply();
        assert_mentions(reply["error"].as_str().unwrap_or_else(|| panic!("{command} gave {reply}")), words);
    }

    /// Waits for an event of a kind.
    pub fn event(&mut self, kind: &str) -> Value {
        loop {
            match self.events.iter().position(|event| event["event"] == kind) {
                Some(index) => return self.events.remove(index),
                None => {
                    let line = self.line().unwrap();
                    self.events.push(line);
                }
            }
        }
    }

    pub fn stats(&mut self) -> Value {
        self.ok(serde_json::json!({"cmd": "stats"}))
    }

    pub fn position(&mut self, node: &str) -> [f64; 3] {
        vector(&self.ok(serde_json::json!({"cmd": "get", "node": node}))["position"])
    }
}
