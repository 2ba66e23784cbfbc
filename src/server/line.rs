//! A client's line, and the reply to it.

use crate::command::{Command, Reply};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use std::io::{self, BufRead, Read};
use vizir_formats::{Error, Result};

/// The longest line, in bytes.
const MAX_LINE: u64 = 1 << 20;

/// What is said about the connection itself.
#[derive(Serialize, Deserialize)]
#[serde(tag = "cmd", rename_all = "snake_case", deny_unknown_fields)]
pub enum Talk {
    Hello {
        token: Option<String>,
    },
    /// From another display, with the size of its scene.
    Follow {
        version: u32,
        nodes: usize,
    },
    /// A follower has drawn a frame.
    Ready {
        frame: u64,
    },
}

pub enum Order {
    Run(Command),
    Talk(Talk),
}

pub struct Line {
    pub id: Option<Value>,
    pub order: Result<Order>,
    pub bytes: usize,
    /// Whether it starts a request of a web browser's, which any page can make to any port.
    pub is_http: bool,
}

impl Line {
    /// The next line that is not blank; `None` at the end.
    pub fn read(input: &mut impl BufRead) -> io::Result<Option<Self>> {
        loop {
            let mut bytes = Vec::new();
            if input.by_ref().take(MAX_LINE + 1).read_until(b'\n', &mut bytes)? == 0 {
                return Ok(None);
            }
            // Windows tools start what they write with a byte-order mark.
            let text = bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&bytes).trim_ascii();
            let is_http = [&b"GET "[..], b"POST ", b"HEAD ", b"OPTIONS "].iter().any(|method| text.starts_with(method));
            let mut id = None;
            let order = if bytes.len() as u64 > MAX_LINE && !bytes.ends_with(b"\n") {
                input.skip_until(b'\n')?;
                Err(Error::new(format!("the line is past the limit of {MAX_LINE} bytes")))
            } else if text.is_empty() {
                continue;
            } else {
                parse(text, &mut id)
            };
            return Ok(Some(Self { id, order, bytes: bytes.len(), is_http }));
        }
    }
}

fn parse(text: &[u8], id: &mut Option<Value>) -> Result<Order> {
    let mut json: Value = serde_json::from_slice(text).map_err(Error::new)?;
    *id = json.as_object_mut().and_then(|fields| fields.shift_remove("id"));
    match json["cmd"].as_str() {
        Some("hello" | "follow" | "ready") => serde_json::from_value(json).map(Order::Talk).map_err(Error::new),
        _ => json.try_into().map(Order::Run),
    }
}

pub fn reply(id: Option<Value>, outcome: Result<Reply>) -> Value {
    let mut reply = Map::from_iter([("ok".to_owned(), outcome.is_ok().into())]);
    reply.extend(id.map(|id| ("id".to_owned(), id)));
    if let Value::Object(fields) = outcome.map_or_else(|error| json!({"error": error.to_string()}), |done| json!(done))
    {
        reply.extend(fields);
    }
    reply.into()
}

/// The bytes of a line.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    // Only a map whose keys are not strings can fail, and none is sent.
    let mut bytes = serde_json::to_vec(value).unwrap_or_default();
    bytes.push(b'\n');
    bytes
}
