//! `vizir bench --watches` and `--replies`: what a simulator's watches and questions cost.

use crate::cli::{
    bench::Percentiles,
    console::{self, Console},
};
use glam::{DQuat, DVec3};
use serde_json::json;
use std::{
    io::{self, BufRead, BufReader, Write},
    net::{Ipv4Addr, SocketAddr, TcpStream},
    time::{Duration, Instant},
};
use vizir::{
    Command, Engine, Error, ErrorKind, Links, Placement, Renderer, Reply, Result, Scene, Server, Settings,
    command::{CastRay, GetClearance, GetStats, ListNode, NodeInfo, Unwatch, Watch},
};

const FRAMES: u32 = 600;
const FRAME_TIME: Duration = Duration::from_nanos(1_000_000_000 / 60);

/// In metres.
const MARGIN: f64 = 0.5;

/// Each watched model goes round a circle of this radius, in its parent's units, and spins, at a radian a second.
const ORBIT_RADIUS: f64 = 1.0;

const REPLY_COUNT: usize = 1000;

/// The longest pause before a question, in microseconds. Random pauses let questions come at every stage of a frame.
const MAX_PAUSE: u64 = 10_000;

fn models(engine: &mut Engine) -> Result<Vec<NodeInfo>> {
    let mut models = Vec::new();
    let mut pending = vec!["/".to_owned()];
    while let Some(name) = pending.pop() {
        if let Reply::Node { node, children, .. } = engine.run(&ListNode::new().node(name).into())? {
            models.extend((node.node_type == "Model").then_some(*node));
            pending.extend(children.into_iter().rev().map(|child| child.node));
        }
    }
    Ok(models)
}

/// Returns a model's place once it has been lowered from high above until it hangs within the margin of something.
fn lowered(engine: &mut Engine, name: &str, start: Placement) -> Result<Placement> {
    const START_HEIGHT: f64 = 100.0;
    const STEPS: usize = 30;
    let raised =
        |height: f64| Placement { position: (DVec3::from(start.position) + height * DVec3::Y).into(), ..start };
    let mut height = START_HEIGHT;
    for _ in 0..STEPS {
        engine.place_many(&[raised(height)])?;
        if let Reply::Clearance(gap) = engine.run(&GetClearance::new(name).into())? {
            height = (height - gap.distance.unwrap_or(height) + MARGIN / 2.0).max(0.0);
        }
    }
    Ok(raised(height))
}

#[derive(serde::Serialize)]
struct WatchTimes {
    events: usize,
    check_ms: Percentiles<f64>,
}

/// Watches models against all the rest while they circle from where they start, and times the end of each frame.
fn time_watches(engine: &mut Engine, models: &[&NodeInfo], starts: &[Placement]) -> Result<WatchTimes> {
    engine.place_many(starts)?;
    for model in models {
        engine.run(&Watch::new(&model.node).margin(MARGIN).into())?;
    }
    // The first check builds the trees of the meshes, as a server does beforehand.
    engine.advance(FRAME_TIME);
    engine.events();
    let mut times = Vec::new();
    let mut events = 0;
    for frame in 1..=FRAMES {
        let turn = DQuat::from_rotation_y((frame * FRAME_TIME).as_secs_f64());
        let offset = ORBIT_RADIUS * (turn * DVec3::X - DVec3::X);
        let moved = |start: &Placement| Placement {
            position: (DVec3::from(start.position) + offset).into(),
            rotation: (turn * DQuat::from_array(start.rotation)).into(),
            ..*start
        };
        engine.place_many(&Vec::from_iter(starts.iter().map(moved)))?;
        let start = Instant::now();
        engine.advance(FRAME_TIME);
        times.push(start.elapsed());
        events += engine.events().iter().filter_map(|event| event.encounter()).count();
    }
    engine.run(&Unwatch::new().into())?;
    engine.place_many(starts)?;
    engine.advance(FRAME_TIME);
    Ok(WatchTimes { events, check_ms: Percentiles::of(times).in_ms() })
}

/// Times the watches of `count` models: dragged through their neighbours, and carried just above them.
pub fn watches(scene: Scene, count: usize, json: bool) -> Result<()> {
    let mut engine = Engine::new(scene, None);
    let all = models(&mut engine)?;
    if count > all.len() {
        return Err(Error::new(format!("--watches is {count}, and the scene has {} named models", all.len())));
    }
    let models = Vec::from_iter((0..count).map(|index| &all[index * all.len() / count]));
    let mut starts = Vec::new();
    for NodeInfo { node, position, rotation, .. } in &models {
        starts.push(Placement { node: engine.scene().node(node)?, position: *position, rotation: *rotation });
    }
    let dragged = time_watches(&mut engine, &models, &starts)?;
    for (model, start) in models.iter().zip(&mut starts) {
        *start = lowered(&mut engine, &model.node, *start)?;
    }
    let carried = time_watches(&mut engine, &models, &starts)?;
    if json {
        return console::print([json!({"watches": count, "frames": FRAMES, "carried": carried, "dragged": dragged})]);
    }
    let line = |how: &str, WatchTimes { events, check_ms }| format!("{how}: {check_ms}; {events} events");
    console::print([
        format!("{count} watches over {FRAMES} frames"),
        line("carried", carried),
        line("dragged", dragged),
    ])
}

/// Returns the time from each sending of a command until its reply has been read.
fn ask(address: SocketAddr, command: &Command) -> io::Result<Vec<Duration>> {
    let mut socket = TcpStream::connect(address)?;
    socket.set_nodelay(true)?;
    let mut lines = BufReader::new(socket.try_clone()?).lines();
    let line = format!("{}\n", json!(command));
    let mut random = fastrand::Rng::with_seed(0);
    let mut times = Vec::new();
    for _ in 0..REPLY_COUNT {
        std::thread::sleep(Duration::from_micros(random.u64(..MAX_PAUSE)));
        let start = Instant::now();
        socket.write_all(line.as_bytes())?;
        let reply = lines.find(|line| !line.as_ref().is_ok_and(|line| line.starts_with(r#"{"event""#)));
        times.push(start.elapsed());
        let reply = reply.ok_or(io::ErrorKind::UnexpectedEof)??;
        if !reply.starts_with(r#"{"ok":true"#) {
            return Err(io::Error::other(reply));
        }
    }
    Ok(times)
}

/// Times the replies to `ray` on loopback, from a headless display that is asked for 1,000 frames a second.
pub fn replies(scene: Scene, settings: &Settings, json: bool, console: Console) -> Result<()> {
    let renderer = Renderer::open(&scene, settings)?;
    console.warn(renderer.warnings());
    let engine = Engine::new(scene, Some(renderer));
    let ray = CastRay::new(engine.view().position(), engine.view().forward()).into();
    let config = Links { listen: Some((Ipv4Addr::LOCALHOST, 0).into()), rate: 1000.0, ..Links::default() };
    let mut server = Server::new(engine, &config)?;
    let address = server.address().expect("it has been told to listen");
    let client = std::thread::spawn(move || ask(address, &ray));
    while server.serve() && !client.is_finished() {
        server.frame_offscreen();
        console::report_problems(server.events());
    }
    let times = client.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
    let times = times.map_err(|error| Error::new(format!("the client failed: {error}")).with_kind(ErrorKind::Io))?;
    let times = Percentiles::of(times).in_ms();
    let frame_ms = match server.engine().run(&GetStats::new().into())? {
        Reply::Stats(stats) => stats.frame_ms.median,
        _ => None,
    };
    console::print([match json {
        true => json!({"replies": REPLY_COUNT, "frame_ms": frame_ms, "reply_ms": times}).to_string(),
        false => format!("{REPLY_COUNT} replies, at {:.1} ms a frame: {times}", frame_ms.unwrap_or(f64::NAN)),
    }])
}
