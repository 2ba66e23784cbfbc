//! `vizir serve --stdio`: a command on each line in, a reply on each line out.

use crate::console::{self, Console};
use serde_json::{Map, Value, json};
use std::{
    io::{self, BufRead, Read},
    time::Instant,
};
use vizir::{Command, Engine, Error, Gpu, Renderer, Result, Scene, Settings};

/// The longest line, in bytes.
const MAX_LINE: u64 = 1 << 20;

pub fn run(scene: Scene, settings: &Settings, lockstep: bool, console: Console) -> Result<()> {
    let renderer = Renderer::new(&Gpu::new()?, &scene, settings)?;
    console.warn(renderer.warnings());
    let (mut engine, mut input, mut then) = (Engine::new(scene, Some(renderer)), io::stdin().lock(), Instant::now());
    let unreadable = |error| Error::new(format!("cannot read the input: {error}"));
    loop {
        let mut line = Vec::new();
        if input.by_ref().take(MAX_LINE + 1).read_until(b'\n', &mut line).map_err(unreadable)? == 0 {
            return engine.close();
        }
        if !lockstep {
            let before = std::mem::replace(&mut then, Instant::now());
            engine.advance(then - before);
        }
        let reply = if line.len() as u64 > MAX_LINE && !line.ends_with(b"\n") {
            input.skip_until(b'\n').map_err(unreadable)?;
            json!({"ok": false, "error": format!("the line is past the limit of {MAX_LINE} bytes")})
        } else if line.trim_ascii().is_empty() {
            continue;
        } else {
            answer(&mut engine, &line)
        };

        console::print([reply].into_iter().chain(engine.events().into_iter().map(|event| json!(event))))?;
    }
}

fn answer(engine: &mut Engine, line: &[u8]) -> Value {
    let mut id = None;
    // Windows tools start what they write with a byte-order mark.
    let parsed = serde_json::from_slice(line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line));
    let command = parsed.and_then(|mut fields: Map<String, Value>| {
        id = fields.remove("id");
        serde_json::from_value::<Command>(fields.into())
    });
    let outcome = command.map_err(Error::new).and_then(|command| engine.run(&command));
    let mut reply = Map::from_iter([("ok".to_owned(), outcome.is_ok().into())]);
    reply.extend(id.map(|id| ("id".to_owned(), id)));
    if let Value::Object(fields) = outcome.map_or_else(|error| json!({"error": error.to_string()}), |done| json!(done))
    {
        reply.extend(fields);
    }
    reply.into()
}
