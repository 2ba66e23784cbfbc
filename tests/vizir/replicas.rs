//! State as a value: a replay and a late follower have the live engine's snapshot, and draw its picture.

use crate::{serving::*, support::*};
use fastrand::Rng;
use glam::DVec3;
use serde_json::{Value, json};
use std::time::Duration;
use vizir::{Engine, ErrorKind, Event, Picture, Replay, Scene, Server, Snapshot};
use vizir_formats::{
    animation::{Clip, ClipTrack},
    geometry::{Geometry, Morph},
    texture::HeightMap,
    transform::Transform,
};

/// The nodes that commands pick from. Many are missing at any time, and a command for one of those is refused.
const NODES: [&str; 16] = [
    "A", "B", "Pane", "Rig", "Jib", "Hook", "Lamp", "T0", "T1", "T2", "T0/Arm", "T1/Arm", "T2/Body", "G0", "G1",
    "/Yard/#1",
];

/// Writes the content of a yard that has a node of each type which a command can change, and gives its scene file.
pub fn yard(fixture: &Fixture) -> std::path::PathBuf {
    let mut wide = Morph { name: "wide".into(), vertices: vec![1, 2], ..Morph::default() };
    wide.differences[0] = vec![[1.0, 0.0, 0.0]; 2];
    fixture.write("square.geo", Geometry { morphs: vec![wide], ..square_geometry() }.write());
    fixture.model_material("lit", "", WHITE, 1.0, "");
    fixture.glass("glass", GREEN, 0.5);
    let track = |name: &str| {
        let at = |frame| Transform { translation: DVec3::X * f64::from(frame) / 10.0, ..Transform::default() }.into();
        ClipTrack { name: name.into(), samples: (0..11).map(at).collect(), ..ClipTrack::default() }
    };
    fixture.write("swing.anim", Clip { frames: 11, tracks: ["Jib", "Arm", "Hook", "Value"].map(track).into() }.write());
    fixture.write("steam.particle.xml", include_str!("../../formats/tests/samples/v1/steam.particle.xml"));
    fixture.write("height.png", HeightMap { size: [130, 70], values: vec![30_000; 130 * 70] }.write());
    fixture.write("pit.scene.xml", r#"<Blocks store="pit" viewDistance="12" tx="-3" ty="-2" tz="-6"/>"#);
    let tracks = |name: &str| {
        let frames: String =
            (0..31).map(|at| format!(r#"<Frame tx="{}" tz="1" yfov="80"/>"#, at as f64 / 30.0)).collect();
        let cameras = format!(r#"<Cameras><Camera name="{name}" firstFrame="0" frameCount="31"/></Cameras>"#);
        format!(r#"<CameraAnimation fps="10">{cameras}<Frames>{frames}</Frames></CameraAnimation>"#)
    };
    fixture.write("yard.camera.xml", tracks("Tour"));
    fixture.write("truck.camera.xml", tracks("Dash"));
    // A, B and the trucks lie in one plane, so the order of drawing shows.
    let truck = r#"<Model name="Body" geometry="square.geo" tz="-5"><MorphWeight target="wide" track="Value"/>
            <Mesh material="green.material.xml" batchStart="0" batchCount="6">
                <Animated uniform="matDiffuseCol" components="a" track="Value"/></Mesh></Model>
        <Model name="Arm" geometry="square.geo" track="Arm" sx="0.3" sy="0.3"><Animated value="Visibility" track="Value"/>
            <Mesh material="white.material.xml" batchStart="0" batchCount="6"/></Model>"#;
    let named = r#"<Clip name="Sway" animation="swing.anim" fps="4"/>"#;
    fixture.write("truck.scene.xml", format!(r#"<Group clip="swing.anim" clipFps="5">{named}{truck}</Group>"#));
    let nodes = [
        square("red", r#"name="A" tz="-5""#),
        square("lit", r#"ty="2" tz="-6""#),
        square("blue", r#"name="B" tx="0.7" tz="-5""#),
        square("glass", r#"name="Pane" tx="-1" tz="-3""#),
        format!(r#"<Group name="Rig" tz="-4"><Group name="Jib" track="Jib">{}</Group></Group>"#, square("lit", r#"name="Hook" sx="0.2""#)),
        r#"<Light name="Lamp" type="Point" radius="20" tz="-2"><Animated value="Color" track="Value"/></Light>
        <LightPoints name="Beacons" tz="-2" count="3" stepY="0.3" period="0.7" phaseStep="0.3"/>
        <Emitter name="Steam" tz="-4" material="builtin:materials/smoke.material.xml" particleEffect="steam.particle.xml"
            maxCount="20" respawnCount="-1" emissionRate="5"/>
        <Terrain name="Land" heightmap="height.png" tx="-10" ty="-4" tz="-20" sx="20" sy="4" sz="20"/>
        <Blocks name="Site" store="site" viewDistance="12" tx="2" ty="-2" tz="-6"/>
        <Rope name="Line" from="Lamp" via="Pane" to="Hook" sheaveRadius="0.2" diameter="0.1"/>
        <Camera name="Dome" outputTex="dome" outputHeight="8"/>
        <Panel name="Gauge" width="1" pixelsX="32" pixelsY="32" tx="1" ty="1" tz="-2"><Text height="16" text="{mode}"/>
            <Needle x="16" y="16" radius="14" value="load"/></Panel>
        <Room width="40" height="40" depth="8"/><Portal name="Door" tz="-4" width="30" height="30"/>"#
            .into(),
    ];
    fixture.write(
        "yard.scene.xml",
        format!(r#"<Group name="Yard" clip="swing.anim" clipFps="5">{}</Group>"#, nodes.concat()),
    )
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.usize(..choices.len())]
}

fn random_command(rng: &mut Rng) -> Value {
    let node = pick(rng, &NODES);
    let other = pick(rng, &NODES);
    let truck = pick(rng, &["T0", "T1", "T2"]);
    let site = pick(rng, &["Site", "pit"]);
    let share = rng.f64();
    let color = [rng.f64(), rng.f64(), rng.f64()];
    let position = [2.0 * rng.f64() - 1.0, rng.f64() - 0.5, 0.0];
    let ground = [16.0 * rng.f64() - 8.0, -2.0, -16.0 * rng.f64() - 2.0];
    let knot = [rng.i32(-2..2), rng.i32(-2..2), rng.i32(0..6)];
    let flag = rng.bool();
    match rng.u32(..40) {
        0 | 1 => return json!({"cmd": "mark", "name": truck}),
        2 => return json!({"cmd": "reset", "to": (share < 0.8).then_some(truck)}),
        3 => {
            return json!({"cmd": "watch", "name": truck, "node": node, "against": flag.then_some(other), "margin": share});
        }
        4 if flag => return json!({"cmd": "unwatch", "name": truck}),
        8 => {
            return json!({"cmd": "place", "nodes": [node, "Hook"], "positions": [position, position], "smooth": flag});
        }
        6 => return json!({"cmd": "set", "node": node, "observer": flag}),
        7 => return json!({"cmd": "highlight", "node": node, "on": flag, "observer": true}),
        5 => return json!({"cmd": "camera", "node": node, "position": [0, 1, 5], "observer": true}),
        _ => {}
    }
    if rng.u32(..40) == 0 {
        return json!({"cmd": "cctv", "node": "Dome", "pan": 40.0 * share, "zoom": 1.0 + share});
    }
    match rng.u32(..42) {
        0 => json!({"cmd": "set", "node": node, "position": position}),
        1 | 2 => json!({"cmd": "set", "node": "Hook", "position": position, "smooth": true}),
        3 => {
            json!({"cmd": "set", "nodes": [{"node": node, "rotation": [0, 0, share, 1]}, {"node": other, "visible": share < 0.8}]})
        }
        4 => {
            json!({"cmd": "set", "node": node, "opacity": if flag { share } else { 1.0 }, "scale": [1, 0.5 + share, 1]})
        }
        5 | 6 => json!({"cmd": "attach", "node": node, "parent": other}),
        7 | 8 => json!({"cmd": "load", "scene": "truck.scene.xml", "name": truck, "position": position}),
        9 => json!({"cmd": "load", "scene": "truck.scene.xml", "name": truck, "parent": node}),
        10 => json!({"cmd": "add", "name": pick(rng, &["G0", "G1"]), "parent": node}),
        11 => json!({"cmd": "unload", "node": node}),
        12 => json!({"cmd": "unload", "node": pick(rng, &[truck, "pit"])}),
        13 => json!({"cmd": "load", "scene": "pit.scene.xml"}),
        14 => {
            json!({"cmd": "play", "camera": pick(rng, &["Tour", "Dash", "Dash#2"]), "from": rng.u32(..31), "to": rng.u32(..31),
            "repeat": pick(rng, &["once", "loop", "ping-pong"])})
        }
        15 => json!({"cmd": "pause", "paused": share < 0.3}),
        16 => json!({"cmd": "seek", "frame": 30.0 * share}),
        17 => json!({"cmd": "camera", "node": node, "position": [0, 0, 5], "yfov": 60.0 + 30.0 * share}),
        18 => {
            json!({"cmd": "animate", "node": pick(rng, &["Rig", truck, "Lamp"]), "clip": pick(rng, &["swing", "swing", "Sway"]),
            "fps": pick(rng, &[0, 3]),
            "stage": rng.u32(..2), "weight": share, "additive": flag})
        }
        19 => json!({"cmd": "animate", "node": pick(rng, &["Rig", truck, "Lamp"]), "clip": null}),
        20 => json!({"cmd": "morph", "node": node, "target": "wide", "weight": share}),
        21 if flag => json!({"cmd": "light", "node": "Beacons", "color": color}),
        21 => json!({"cmd": "light", "node": "Lamp", "color": color, "radius": 5.0 + 20.0 * share}),
        22 if share < 0.3 => json!({"cmd": "eye", "position": flag.then_some([share, 0.1, -0.2])}),
        22 => json!({"cmd": "fog", "density": share / 10.0, "color": color}),
        23 => json!({"cmd": "emitter", "node": "Steam", "rate": 10.0 * share, "spread": 90.0 * share}),
        24 => json!({"cmd": "material", "node": node, "uniform": "matDiffuseCol", "value": flag.then_some(color)}),
        25 => {
            json!({"cmd": "material", "material": pick(rng, &["red", "green"]), "uniform": "matDiffuseCol", "value": flag.then_some(color)})
        }
        26 => json!({"cmd": "highlight", "node": node, "on": flag}),
        27 => json!({"cmd": "text", "text": node, "height": 0.1 + share / 10.0}),
        28 => json!({"cmd": "door", "node": "Door", "open": flag}),
        29 => json!({"cmd": "terrain_dig", "node": "Land", "position": ground, "radius": 3, "depth": share - 0.5}),
        30 => json!({"cmd": "terrain_level", "node": "Land", "position": ground, "radius": 2, "rim": 1}),
        31 | 32 => json!({"cmd": "block_set", "node": site, "at": knot, "material": pick(rng, &["clay", "sand"])}),
        37 => json!({"cmd": "rope", "node": "Line", "length": 12.0 * share, "to": flag.then_some(node)}),
        38 => {
            json!({"cmd": "add", "name": pick(rng, &["G0", "G1"]), "xml": format!(r#"<Rope from="{node}" to="{other}" diameter="0.1"/>"#)})
        }
        39 => {
            json!({"cmd": "shape", "name": pick(rng, &["G0", "G1"]), "type": pick(rng, &["box", "sphere"]), "color": color,
            "opacity": if flag { share } else { 1.0 }, "position": ground})
        }
        40 => json!({"cmd": "panel", "values": {"load": share, "mode": if flag { json!(truck) } else { json!(true) }}}),
        41 => {
            json!({"cmd": "label", "name": pick(rng, &["G0", "G1"]), "text": node, "position": ground, "on_top": flag, "min_angle": 9})
        }
        // Queries are not recorded, so they must leave no trace in the state.
        33 => json!({"cmd": "get", "node": node}),
        34 | 35 => json!({"cmd": "ray", "origin": position, "direction": [0, -share, -1]}),
        _ => json!({"cmd": "block_remove", "node": site, "at": [-2, -2, 0], "to": [1, 1, 0]}),
    }
}

/// What an engine has and shows at one time.
struct Moment {
    snapshot: Snapshot,
    picture: Option<Picture>,
}

impl Moment {
    fn of(engine: &mut Engine) -> Self {
        Self {
            picture: engine.gpu().is_some().then(|| engine.picture().unwrap()),
            snapshot: engine.snapshot().unwrap(),
        }
    }

    #[track_caller]
    fn is_shown_by(&self, engine: &mut Engine, who: &str) {
        let own = Self::of(engine);
        if own.snapshot != self.snapshot {
            let [live, own] = [&self.snapshot, &own.snapshot].map(|snapshot| format!("{snapshot:#?}"));
            let line = live.lines().zip(own.lines()).take_while(|(live, own)| live == own).count();
            let around =
                |text: &str| text.lines().skip(line.saturating_sub(12)).take(16).collect::<Vec<_>>().join("\n");
            panic!("{who} has\n{}\nwhere the live engine had\n{}", around(&own), around(&live));
        }
        if let (Some(live), Some(own)) = (&self.picture, &own.picture) {
            println!("the picture of {who}");
            assert_similar(own, live, 0, 0);
        }
    }
}

fn leader(fixture: &Fixture, engine: Engine) -> Server {
    let mut config = server_config(fixture);
    config.lead = true;
    Server::new(engine, &config).unwrap()
}

fn follower(fixture: &Fixture, engine: Engine, leader: &Server) -> Server {
    let mut config = server_config(fixture);
    config.follow = leader.address();
    Server::new(engine, &config).unwrap()
}

fn run_frame(server: &mut Server) {
    server.serve();
    server.frame_offscreen();
}

/// Lets a little time pass, and runs both displays until the follower is at the leader's time.
fn catch_up(leader: &mut Server, follower: &mut Server) {
    let time = |server: &mut Server| json!(run(server.engine(), r#"{"cmd": "stats"}"#))["time"].take();
    leader.engine().advance(Duration::from_millis(1));
    let frame = || {
        run_frame(leader);
        run_frame(follower);
        [time(leader), time(follower)]
    };
    eventually(frame, |[leader, follower]| leader == follower);
}

fn problems(server: &mut Server) -> Vec<Value> {
    server.events().iter().filter(|event| matches!(event, Event::Problem { .. })).map(|event| json!(event)).collect()
}

/// Runs random commands on a leader that records. A follower joins a third of the way, and the recording is then shown in
/// a random order.
fn check_run(seed: u64, draws: bool) {
    const MOMENTS: usize = 9;
    println!("seed {seed}");
    let mut rng = Rng::with_seed(seed);
    let fixture = Fixture::new();
    let path = yard(&fixture);
    let open = || {
        let scene = Scene::open(&path).unwrap();
        let renderer = draws.then(|| vizir::Renderer::new(&GPU, &scene, &fixture.settings).unwrap());
        Engine::new(scene, renderer)
    };
    let mut live = open();
    live.record(fixture.path("run.jsonl")).unwrap();
    let mut leader = leader(&fixture, live);
    let mut late = None;
    let mut moments = Vec::new();
    let mut clock = Duration::ZERO;
    let mut accepted = 0;
    for index in 0..MOMENTS {
        for _ in 0..24 {
            let step = Duration::from_millis(pick(&mut rng, &[0, 0, 30, 50, 130]));
            leader.engine().advance(step);
            clock += step;
            let command = random_command(&mut rng);
            match leader.engine().run(&command.clone().try_into().unwrap()) {
                Ok(_) => accepted += 1,
                Err(error) => {
                    assert!(matches!(error.kind(), ErrorKind::NotFound | ErrorKind::InvalidInput), "{command}: {error}")
                }
            }
        }
        if index == MOMENTS / 3 {
            late = Some(follower(&fixture, open(), &leader));
        }
        match &mut late {
            Some(late) => catch_up(&mut leader, late),
            None => leader.engine().advance(Duration::from_millis(1)),
        }
        clock += Duration::from_millis(1);
        let moment = Moment::of(leader.engine());
        if let Some(late) = &mut late {
            moment.is_shown_by(late.engine(), &format!("the follower at {clock:?}"));
            assert_eq!(problems(late), [] as [Value; 0]);
        }
        moments.push((clock, moment));
        leader.engine().advance(Duration::from_millis(1));
        clock += Duration::from_millis(1);
    }
    drop(late);
    drop(leader);
    assert!(accepted > 12 * MOMENTS, "only {accepted} commands were accepted");

    let mut replay = Replay::open(open(), fixture.path("run.jsonl")).unwrap();
    let mut order: Vec<usize> = (0..MOMENTS).chain(0..MOMENTS).collect();
    rng.shuffle(&mut order);
    for (time, moment) in order.into_iter().map(|index| &moments[index]) {
        replay.seek(*time).unwrap();
        moment.is_shown_by(replay.engine(), &format!("the replay at {time:?}"));
    }
}

#[test]
fn after_any_commands_the_live_replayed_and_late_joined_states_are_equal() {
    (0..8).for_each(|seed| check_run(seed, false));
}

#[test]
fn after_any_commands_the_live_replayed_and_late_joined_pictures_are_equal() {
    (100..102).for_each(|seed| check_run(seed, true));
}

#[test]
fn a_follower_needs_no_store_and_keeps_the_edits_of_one_that_is_loaded_again() {
    let [leader_set, follower_set] = [Fixture::new(), Fixture::new()];
    let open = |fixture: &Fixture| Engine::new(Scene::open(yard(fixture)).unwrap(), None);
    let clay = |site: &str| format!(r#"{{"cmd": "block_set", "node": "{site}", "at": [0, 0, 0], "material": "clay"}}"#);
    run(&mut open(&leader_set), &clay("Site"));
    let mut leader = leader(&leader_set, open(&leader_set));
    let mut follower = follower(&follower_set, open(&follower_set), &leader);
    catch_up(&mut leader, &mut follower);
    let load = r#"{"cmd": "load", "scene": "pit.scene.xml"}"#;
    for command in [load, &clay("pit"), r#"{"cmd": "unload", "node": "pit"}"#, load] {
        run(leader.engine(), command);
    }
    catch_up(&mut leader, &mut follower);
    for site in ["Site", "pit"] {
        let reply = run(follower.engine(), &format!(r#"{{"cmd": "block_get", "node": "{site}", "at": [0, 0, 0, 0]}}"#));
        assert_eq!(json!(reply)["block"]["materials"][0], "clay", "{site}");
    }
    assert_eq!(std::fs::read_dir(follower_set.path("pit")).unwrap().count(), 0);
}

#[test]
fn a_late_follower_gets_the_blocks_of_two_nodes_that_share_a_store() {
    let fixture = Fixture::new();
    let open = || Engine::new(Scene::open(yard(&fixture)).unwrap(), None);
    let load = |name: &str| format!(r#"{{"cmd": "load", "scene": "pit.scene.xml", "name": "{name}"}}"#);
    let put = |material| json!({"cmd": "block_set", "node": "First", "at": [0, 0, 0, 0], "material": material});
    let mut earlier = open();
    run(&mut earlier, &load("First"));
    run(&mut earlier, &put("clay").to_string());
    drop(earlier);
    let mut leader = leader(&fixture, open());
    for command in [load("First"), load("Second"), put("sand").to_string()] {
        run(leader.engine(), &command);
    }
    leader.engine().close().unwrap();
    let mut follower = follower(&fixture, open(), &leader);
    catch_up(&mut leader, &mut follower);
    for (node, material) in [("First", "sand"), ("Second", "clay")] {
        let get = json!({"cmd": "block_get", "node": node, "at": [0, 0, 0, 0]}).to_string();
        for display in [&mut leader, &mut follower] {
            assert_eq!(json!(run(display.engine(), &get))["block"]["materials"][0], material, "{node}");
        }
    }
}

#[test]
fn a_follower_says_which_file_differs_and_stays_out_only_if_it_must() {
    let textured = |texel: u8| {
        let fixture = Fixture::new();
        fixture.png("map.png", [1, 1], |_, _| [texel; 4]);
        fixture.model_material("sign", "", WHITE, 1.0, r#"<Sampler name="albedoMap" map="map.png"/>"#);
        fixture.write("sign.scene.xml", square("sign", ""));
        fixture
    };
    let [leader_set, follower_set] = [1, 2].map(textured);
    // Git on Windows changes the line ends of a text.
    let crlf = std::fs::read_to_string(follower_set.path("red.material.xml")).unwrap().replace('\n', "\r\n");
    follower_set.write("red.material.xml", format!("\u{feff}{crlf}"));
    let nodes = square("red", "");
    let mut leader = leader(&leader_set, engine_without_gpu(&leader_set, &nodes));
    let mut near_copy = follower(&follower_set, engine_without_gpu(&follower_set, &nodes), &leader);
    catch_up(&mut leader, &mut near_copy);
    assert_eq!(problems(&mut near_copy), [] as [Value; 0]);
    run(leader.engine(), r#"{"cmd": "load", "scene": "sign.scene.xml"}"#);
    catch_up(&mut leader, &mut near_copy);
    let told = problems(&mut near_copy);
    assert_eq!(told[0]["error"], r#"the content is not that of the leader: "map.png" differs"#);
    assert_eq!(told[0]["code"], "content_mismatch");
    drop(near_copy);

    let mut stranger = follower(&follower_set, engine_without_gpu(&follower_set, ""), &leader);
    let frame = || {
        run_frame(&mut leader);
        run_frame(&mut stranger);
        problems(&mut stranger)
    };
    let told = eventually(frame, |told| !told.is_empty());
    assert_mentions(told[0]["error"].as_str().unwrap(), &["cannot follow", r#""set.scene.xml" differs"#]);
}

#[test]
fn the_snapshot_of_the_version_2_sample_is_the_state_that_its_commands_give() {
    let sample = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("formats/tests/samples/v2");
    let text = std::fs::read_to_string(sample.join("lesson.jsonl")).unwrap();
    let last_snapshot = text.lines().rfind(|line| line.contains(r#""snapshot""#)).unwrap();
    let final_state = |is_kept: &dyn Fn(&str) -> bool| {
        let fixture = Fixture::new();
        std::fs::create_dir(fixture.path("run.jsonl.files")).unwrap();
        for blob in std::fs::read_dir(sample.join("lesson.jsonl.files")).unwrap().map(Result::unwrap) {
            std::fs::copy(blob.path(), fixture.path("run.jsonl.files").join(blob.file_name())).unwrap();
        }
        let lines: String = text.lines().filter(|line| is_kept(line)).map(|line| format!("{line}\n")).collect();
        let scene = yard(&fixture);
        for name in ["yard.scene.xml", "truck.scene.xml", "swing.anim"] {
            std::fs::copy(sample.join(name), fixture.path(name)).unwrap();
        }
        let engine = Engine::new(Scene::open(scene).unwrap(), None);
        // The yard's other files are written anew, by encoders that may have changed.
        let mut replay = Replay::open_ignoring_changes(engine, fixture.write("run.jsonl", lines)).unwrap();
        replay.seek(Duration::MAX).unwrap();
        Moment::of(replay.engine())
    };
    let from_commands = final_state(&|line| line != last_snapshot);
    let from_snapshot = final_state(&|line| !line.contains(r#""do""#));
    assert_eq!(from_snapshot.snapshot, from_commands.snapshot);
}
