//! Checks that the display can have its ports, and that its leader lets it in.

use super::finding::Finding;
use crate::cli::serve;
use serde_json::{Value, json};
use std::{
    io::{self, BufRead, BufReader, ErrorKind, Read, Write},
    net::{SocketAddr, TcpListener, TcpStream, UdpSocket},
    time::Duration,
};
use vizir::Links;

const TIMEOUT: Duration = Duration::from_secs(3);

/// The most bytes that are read from what may not be a leader at all.
const MAX_ANSWER: u64 = 1 << 20;

pub fn check(links: &Links) -> Vec<Finding> {
    let no_token = serve::expect_token(links).err();
    let findings = [
        no_token
            .map(|error| Finding::failure(error, "Give the display, its clients and its followers the same secret.")),
        links.listen.map(|address| bound("TCP", "listen", address, TcpListener::bind(address).map(drop))),
        links.cigi.map(|address| bound("UDP", "cigi", address, UdpSocket::bind(address).map(drop))),
        links.follow.map(|address| leader(address, links.token.as_deref())),
    ];
    let findings: Vec<_> = findings.into_iter().flatten().collect();
    if findings.is_empty() { vec![Finding::skipped("the display uses none")] } else { findings }
}

fn bound(protocol: &str, key: &str, address: SocketAddr, outcome: io::Result<()>) -> Finding {
    let Err(error) = outcome else {
        let firewall =
            if address.ip().is_loopback() { "" } else { "; the firewall must let it in, which is not checked" };
        return Finding::fine(format!("{protocol} {address} is free{firewall}"));
    };
    let remedy = match error.kind() {
        ErrorKind::AddrInUse => {
            let lister = if cfg!(windows) { "netstat -ano" } else { "ss -tulpn" };
            format!(
                "If the display is running, that is why. Else end the program that `{lister}` shows there, or change `{key}`."
            )
        }
        ErrorKind::AddrNotAvailable => format!("Give `{key}` an address of this machine, or 0.0.0.0 for all of them."),
        _ => format!("The system may reserve this port. Give `{key}` another, from 1024 up."),
    };
    Finding::failure(format!("{protocol} {address} cannot be used: {error}"), remedy)
}

fn leader(address: SocketAddr, token: Option<&str>) -> Finding {
    match greet(address, token) {
        Ok(reply) if reply["ok"] != true => Finding::failure(
            format!("the display at {address} refuses this one: {}", reply["error"].as_str().unwrap_or_default()),
            "Give both the same token.",
        ),
        Ok(reply) if reply["lead"].is_null() => {
            Finding::failure(format!("the display at {address} does not lead"), "Set `lead` there.")
        }
        Ok(_) => Finding::fine(format!("the leader at {address} answers")),
        // A follower keeps trying, so the order in which the machines start does not matter.
        Err(error) => Finding::warning(
            format!("no leader answers at {address}: {error}"),
            "Start the leader. If it is running, check its `listen`, its firewall, the cable, and `follow` here.",
        ),
    }
}

/// Asks for the leader's statistics as a client does, and returns them or the refusal.
fn greet(address: SocketAddr, token: Option<&str>) -> io::Result<Value> {
    let mut socket = TcpStream::connect_timeout(&address, TIMEOUT)?;
    socket.set_read_timeout(Some(TIMEOUT))?;
    let mut lines = BufReader::new(socket.try_clone()?.take(MAX_ANSWER)).lines();
    let mut ask = |command: Value| -> io::Result<Value> {
        socket.write_all(format!("{command}\n").as_bytes())?;
        loop {
            let line: Value = serde_json::from_str(&lines.next().ok_or(ErrorKind::UnexpectedEof)??)?;
            if line["ok"].is_boolean() {
                return Ok(line);
            }
        }
    };
    let greeted = ask(json!({"cmd": "hello", "token": token}))?;
    if greeted["ok"] == true { ask(json!({"cmd": "stats"})) } else { Ok(greeted) }
}
