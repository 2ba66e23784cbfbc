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
use vizir::{Engine, Scene, Server, ServerConfig};

/// In lockstep, on any free port of loopback, with the set's folder for output.
pub fn links(set: &Set) -> ServerConfig {
    let mut links = ServerConfig::default();
    links.listen = "127.0.0.1:0".parse().ok();
    links.lockstep = true;
    links.rate = 200.0;
    links.output = set.path("");
    links
}

/// An engine that cannot draw.
pub fn blind(set: &Set, nodes: &str) -> Engine {
    Engine::new(Scene::open(set.scene_file(nodes)).unwrap(), None)
}

pub struct Served {
    pub address: SocketAddr,
    pub cigi: Option<SocketAddr>,
    running: Option<(mpsc::Sender<()>, JoinHandle<()>)>,
}

impl Served {
    pub fn new(engine: Engine, links: &ServerConfig) -> Self {
        let mut server = Server::new(engine, links).unwrap();
        let (keep, kept) = mpsc::channel();
        let address = server.address().unwrap();
        let cigi = server.cigi_address();
        let thread = std::thread::spawn(move || {
            while server.serve() && kept.try_recv() == Err(mpsc::TryRecvError::Empty) {
                server.frame_offscreen();
            }
        });
        Self { address, cigi, running: Some((keep, thread)) }
    }

    pub fn client(&self) -> Wire {
        Wire::to(self.address)
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        let (keep, thread) = self.running.take().unwrap();
        drop(keep);
        assert!(thread.join().is_ok() || std::thread::panicking());
    }
}

/// The address that `vizir serve` names in its log, on the line that starts with a word.
pub fn address_in(log: &Path, word: &str) -> SocketAddr {
    let find = |text: &String| {
        text.split_inclusive('\n').find(|it| it.starts_with(word) && it.ends_with('\n')).map(str::to_owned)
    };
    let line = find(&eventually(|| std::fs::read_to_string(log).unwrap(), |text| find(text).is_some())).unwrap();
    line.split_whitespace().last().unwrap().parse().unwrap()
}

/// Starts `vizir serve` with its log in a file of a name, and connects to it.
pub fn process(set: &Set, line: &str, log: &str) -> (Running, SocketAddr) {
    let mut command = set.command(&format!("serve {line} --listen 0 --headless --msaa 1"));
    let running = Running(command.stderr(std::fs::File::create(set.write(log, "")).unwrap()).spawn().unwrap());
    (running, address_in(&set.path(log), "JSON"))
}

pub struct Wire {
    pub socket: BufReader<TcpStream>,
    /// Those that came before replies.
    pub events: Vec<Value>,
}

impl Wire {
    pub fn to(address: SocketAddr) -> Self {
        let socket = TcpStream::connect(address).unwrap();
        socket.set_read_timeout(Some(Duration::from_secs(60))).and(socket.set_nodelay(true)).unwrap();
        Self { socket: BufReader::new(socket), events: Vec::new() }
    }

    pub fn send(&mut self, line: impl std::fmt::Display) {
        self.socket.get_mut().write_all(format!("{line}\n").as_bytes()).unwrap();
    }

    /// `None` once the server has closed the connection.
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
        mentions(reply["error"].as_str().unwrap_or_else(|| panic!("{command} gave {reply}")), words);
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

#[track_caller]
pub fn vector(json: &Value) -> [f64; 3] {
    serde_json::from_value(json.clone()).unwrap()
}
