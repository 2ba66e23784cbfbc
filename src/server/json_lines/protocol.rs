//! The lines of the protocol: a client's messages, and the replies to them.

use crate::command::{Command, Reply};
use serde::{Deserialize, Serialize};
use serde_json::Value;
use std::io::{self, BufRead, Read};
use vizir_formats::{Error, ErrorKind, Result};

/// The longest line, in bytes.
const MAX_LINE: u64 = 1 << 20;

/// A message about the connection itself.
#[derive(Serialize, Deserialize)]
#[serde(tag = "cmd", rename_all = "snake_case")]
pub enum ControlMessage {
    Hello {
        token: Option<String>,
    },
    /// From another display, with the version of the cluster's protocol.
    Follow {
        version: u32,
        /// It draws only the observer's picture.
        #[serde(default)]
        observer: bool,
    },
    /// A follower has drawn a frame.
    Ready {
        frame: u64,
    },
}

pub enum MessageBody {
    Command(Box<Command>),
    Control(ControlMessage),
}

/// One line from a client.
pub struct ClientMessage {
    /// Its `id`, which the reply echoes.
    pub id: Option<Value>,
    pub body: Result<MessageBody>,
    pub bytes: usize,
    /// Whether it starts an HTTP request, which any web page can make to any port.
    pub is_http: bool,
}

impl ClientMessage {
    /// Reads the next line that is not blank. Returns `None` at the end of the input.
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
            let body = if bytes.len() as u64 > MAX_LINE && !bytes.ends_with(b"\n") {
                input.skip_until(b'\n')?;
                let cause = format!("the line is past the limit of {MAX_LINE} bytes");
                Err(Error::new(cause).with_kind(ErrorKind::LimitExceeded))
            } else if text.is_empty() {
                continue;
            } else {
                parse(text, &mut id)
            };
            return Ok(Some(Self { id, body, bytes: bytes.len(), is_http }));
        }
    }
}

fn parse(text: &[u8], id: &mut Option<Value>) -> Result<MessageBody> {
    let mut json: Value = serde_json::from_slice(text).map_err(Error::new)?;
    *id = json.as_object_mut().and_then(|fields| fields.shift_remove("id"));
    match json["cmd"].as_str() {
        Some("hello" | "follow" | "ready") => {
            serde_json::from_value(json).map(MessageBody::Control).map_err(Error::new)
        }
        _ => Ok(MessageBody::Command(Box::new(json.try_into()?))),
    }
}

#[derive(Serialize)]
struct ReplyLine {
    ok: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    id: Option<Value>,
    #[serde(flatten)]
    body: ReplyBody,
}

#[derive(Serialize)]
#[serde(untagged)]
enum ReplyBody {
    Done(Box<Reply>),
    Failed { error: String, code: ErrorKind },
}

/// Encodes the reply to the message that had `id`.
pub fn encode_reply(id: Option<Value>, result: Result<Reply>) -> Vec<u8> {
    let ok = result.is_ok();
    let body = match result {
        Ok(reply) => ReplyBody::Done(reply.into()),
        Err(error) => ReplyBody::Failed { error: error.to_string(), code: error.kind() },
    };
    encode(&ReplyLine { ok, id, body })
}

/// Encodes a value as one line of JSON.
pub fn encode(value: &impl Serialize) -> Vec<u8> {
    // Only a map whose keys are not strings can fail, and none is sent.
    let mut bytes = serde_json::to_vec(value).unwrap_or_default();
    bytes.push(b'\n');
    bytes
}
