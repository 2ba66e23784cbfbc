//! The typed API: commands, replies and events with their JSON, error kinds, lenses, and placing by handle.

use crate::{
    serving::{TestServer, engine_without_gpu, server_config},
    support::{self, assert_mentions, assert_near, square},
};
use serde_json::{Value, json};
use vizir::{Engine, ErrorKind, Placement, Projection, Replay, Scene, View, command::*};

const NO_ROTATION: [f64; 4] = [0.0, 0.0, 0.0, 1.0];

/// One of each command, with its JSON.
fn commands_with_json() -> Vec<(Command, Value)> {
    let block = BlockAddress::new([1, -2, 3], 4);
    vec![
        (Step::new(0.1).into(), json!({"cmd": "step", "seconds": 0.1})),
        (Play::new().to(0).repeat(Repeat::PingPong).into(), json!({"cmd": "play", "to": 0, "repeat": "ping-pong"})),
        (Pause::new().into(), json!({"cmd": "pause"})),
        (Seek::new(2.5).into(), json!({"cmd": "seek", "frame": 2.5})),
        (SetCamera::new().name("Eye").xfov(60).into(), json!({"cmd": "camera", "name": "Eye", "xfov": 60.0})),
        (Set::new("A").visible(false).into(), json!({"cmd": "set", "node": "A", "visible": false})),
        (
            SetMany::new([Set::new("A").position([0.1 + 0.2, 1e-300, 1e15])]).smooth(true).into(),
            json!({"cmd": "set", "nodes": [{"node": "A", "position": [0.1 + 0.2, 1e-300, 1e15]}], "smooth": true}),
        ),
        (Attach::new("A", "B").into(), json!({"cmd": "attach", "node": "A", "parent": "B"})),
        (Add::new().scene("a.dae").wait(false).into(), json!({"cmd": "add", "scene": "a.dae", "wait": false})),
        (Remove::new("A").into(), json!({"cmd": "remove", "node": "A"})),
        (Animate::new("A").stage(2).into(), json!({"cmd": "animate", "node": "A", "clip": null, "stage": 2})),
        (
            Animate::new("A").clip("walk").looped(false).into(),
            json!({"cmd": "animate", "node": "A", "clip": "walk", "loop": false}),
        ),
        (Morph::new("A", "smile", 0.5).into(), json!({"cmd": "morph", "node": "A", "target": "smile", "weight": 0.5})),
        (SetDoor::new("A", true).into(), json!({"cmd": "door", "node": "A", "open": true})),
        (SetLight::new("A").fov(30.5).into(), json!({"cmd": "light", "node": "A", "fov": 30.5})),
        (SetCctv::new("A").zoom(2.5).into(), json!({"cmd": "cctv", "node": "A", "zoom": 2.5})),
        (SetFog::new().density(0.01).into(), json!({"cmd": "fog", "density": 0.01})),
        (SetEmitter::new("A").rate(1.5).into(), json!({"cmd": "emitter", "node": "A", "rate": 1.5})),
        (
            SetUniform::new("tint").value([0.1, 0.7]).node("A").into(),
            json!({"cmd": "material", "uniform": "tint", "value": [0.1, 0.7], "node": "A"}),
        ),
        (Highlight::new("A").on(false).into(), json!({"cmd": "highlight", "node": "A", "on": false})),
        (SetText::new("a\n\"b\"").into(), json!({"cmd": "text", "text": "a\n\"b\""})),
        (GetPose::new("A").into(), json!({"cmd": "get", "node": "A"})),
        (ListNode::new().into(), json!({"cmd": "list"})),
        (
            CastRay::new([0.5; 3], [1.5; 3]).into(),
            json!({"cmd": "ray", "origin": [0.5, 0.5, 0.5], "direction": [1.5, 1.5, 1.5]}),
        ),
        (Pick::new(1.5, 2.5).into(), json!({"cmd": "pick", "x": 1.5, "y": 2.5})),
        (GetStats::new().into(), json!({"cmd": "stats"})),
        (SavePicture::new("a.png").into(), json!({"cmd": "snapshot", "path": "a.png"})),
        (TerrainGet::new("T").at([-1, 2]).into(), json!({"cmd": "terrain_get", "node": "T", "at": [-1, 2]})),
        (
            TerrainSet::new("T", [0, 0], [vec![0.5]]).into(),
            json!({"cmd": "terrain_set", "node": "T", "at": [0, 0], "heights": [[0.5]]}),
        ),
        (
            BlockSet::new("B", block, ["sand", "clay"]).to([5, 6, 7]).glue(2).into(),
            json!({"cmd": "block_set", "node": "B", "at": [1, -2, 3, 4], "material": ["sand", "clay"], "to": [5, 6, 7], "glue": 2}),
        ),
        (BlockGetStats::new("B").into(), json!({"cmd": "block_stats", "node": "B"})),
    ]
}

fn parse(json: Value) -> vizir::Result<Command> {
    json.try_into()
}

#[test]
fn a_command_is_written_with_only_its_own_fields_and_read_back_exactly() {
    for (command, json) in commands_with_json() {
        let text = serde_json::to_string(&command).unwrap();
        assert_eq!(text, json.to_string());
        assert_eq!(json["cmd"], command.name());
        assert_eq!(serde_json::from_str::<Command>(&text).unwrap(), command);
    }
    let Ok(Command::Seek(seek)) = r#"{"cmd": "seek", "frame": -0.0}"#.parse() else { panic!() };
    assert!(seek.frame.is_sign_negative());
}

#[test]
fn other_spellings_give_the_same_commands() {
    let commands_with_json: [(Value, Command); 5] = [
        (json!({"cmd": "load", "name": "A", "xml": null}), Add::new().name("A").into()),
        (json!({"cmd": "unload", "node": "A"}), Remove::new("A").into()),
        (json!({"cmd": "set", "node": "A", "nodes": null}), Set::new("A").into()),
        (
            json!({"cmd": "set", "node": null, "nodes": [{"node": "A", "nodes": null}]}),
            SetMany::new([Set::new("A")]).into(),
        ),
        (
            json!({"cmd": "block_glue", "node": "B", "at": [1.0, 2.0, 3.0], "grade": 2.0}),
            BlockGlue::new("B", [1, 2, 3], 2).into(),
        ),
    ];
    for (json, command) in commands_with_json {
        assert_eq!(parse(json), Ok(command));
    }
}

#[test]
fn an_error_in_json_names_the_field() {
    for (json, words) in [
        (
            json!({"cmd": "set", "nodes": [{"node": "A"}, {"node": "B", "scale": [1, "2", 3]}]}),
            "nodes[1].scale[1]: invalid",
        ),
        (json!({"cmd": "play", "repeat": "twice"}), "repeat: unknown variant `twice`"),
        (json!({"cmd": "step", "second": 1}), "unknown field `second`"),
        (json!({"cmd": "animate", "node": "A"}), "missing field `clip`"),
        (json!({"cmd": "set", "nodes": [], "visible": true}), "unknown field `visible`"),
        (json!({"cmd": "seek", "frame": 1e16}), "frame: 1e16 is past the limit"),
        (json!({"cmd": "jump"}), "no command \"jump\"; there are: step, play"),
        (json!({"seconds": 1}), "with a cmd"),
    ] {
        assert_mentions(&parse(json).unwrap_err().to_string(), &[words]);
    }
}

fn position(engine: &mut Engine, node: &str) -> [f64; 3] {
    let Ok(Reply::Pose { position, .. }) = engine.run(&GetPose::new(node).into()) else { panic!() };
    position
}

#[test]
fn a_typed_command_is_checked_as_json_is() {
    let mut engine = engine_without_gpu(&support::Fixture::new(), r#"<Group name="A"/><Group name="B"/>"#);
    let both = |second| SetMany::new([Set::new("A").position([1.0; 3]), Set::new("B").position([0.0, second, 0.0])]);
    let commands: [(Command, ErrorKind, &str); 5] = [
        (both(f64::NAN).into(), ErrorKind::InvalidInput, "nodes: item 1: position: NaN is not a finite number"),
        (both(-2e15).into(), ErrorKind::LimitExceeded, "past the limit of 1e15"),
        (Highlight::new("A").color([f32::INFINITY; 3]).into(), ErrorKind::InvalidInput, "color: inf"),
        (BlockSplit::new("A", [0, 0, -1]).into(), ErrorKind::InvalidInput, "h is -1"),
        (Add::new().xml("\0".repeat(23 << 20)).into(), ErrorKind::LimitExceeded, "bytes as JSON"),
    ];
    for (command, kind, words) in commands {
        let error = engine.run(&command).unwrap_err();
        assert_mentions(&error.to_string(), &[words]);
        assert_eq!(error.kind(), kind);
    }
    assert_eq!(position(&mut engine, "A"), [0.0; 3]);
}

#[test]
fn replies_are_typed_and_read_back_from_their_json() {
    let fixture = support::Fixture::new();
    let mut engine = engine_without_gpu(
        &fixture,
        &format!(r#"{}<Blocks name="B" store="b" tx="100"/>"#, square("red", r#"name="A" tz="-2""#)),
    );
    let block = BlockAddress::new([0, 0, 0], 0);
    let commands: [Command; 9] = [
        Pause::new().into(),
        GetPose::new("A").into(),
        ListNode::new().node("A").into(),
        CastRay::new([0.0; 3], [0.0, 0.0, 1.0]).into(),
        GetStats::new().into(),
        BlockSet::new("B", block, "stone").into(),
        BlockGet::new("B", block).into(),
        BlockGetStats::new("B").into(),
        Add::new().xml(r#"<Group name="C" colour="red"/>"#).into(),
    ];
    for command in commands {
        let reply = engine.run(&command).unwrap();
        assert_eq!(serde_json::from_value::<Reply>(json!(reply)).unwrap(), reply, "{command:?}");
    }
    let reply = engine.run(&CastRay::new([0.0; 3], [0.0, 0.0, -1.0]).into()).unwrap();
    for reply in [serde_json::from_value(json!(reply)).unwrap(), reply] {
        let Reply::Ray { hit: Some(hit), .. } = reply else { panic!("{reply:?}") };
        assert!(matches!(&hit.details, Some(HitDetails::Mesh { mesh, .. }) if mesh == "A/#0"), "{hit:?}");
        assert_eq!(hit.distance, 2.0);
    }
}

#[test]
fn a_failed_reply_and_a_failed_load_have_the_code_of_their_error() {
    let fixture = support::Fixture::new();
    fixture.write("bad.scene.xml", "<Group");
    fixture.write("deep.scene.xml", "<Group>".repeat(5000) + &"</Group>".repeat(5000));
    let served = TestServer::new(engine_without_gpu(&fixture, ""), &server_config(&fixture));
    let mut client = served.client();
    for (line, code) in [
        (json!({"cmd": "pause", "paused": 1}), "invalid_input"),
        (json!({"cmd": "pick", "x": 0, "y": 0, "screen": "left"}), "not_found"),
        (json!({"cmd": "play", "camera": "Rear"}), "not_found"),
        (json!({"cmd": "camera", "name": "Rear"}), "not_found"),
        (json!({"cmd": "seek", "frame": 1e16}), "limit_exceeded"),
        (json!({"cmd": "add", "scene": "deep.scene.xml"}), "limit_exceeded"),
        (json!({"cmd": "snapshot", "path": "a.png"}), "unsupported"),
        (json!({"cmd": "snapshot", "path": "../a.png"}), "permission_denied"),
        (json!({"cmd": "add", "scene": "bad.scene.xml"}), "invalid_content"),
    ] {
        client.send(&line);
        assert_eq!(client.reply()["code"], code, "{line}");
    }
    client.ok(json!({"cmd": "add", "scene": "bad.scene.xml", "wait": false}));
    let event = serde_json::from_value(client.event("load_failed")).unwrap();
    assert!(matches!(event, Event::LoadFailed { code: ErrorKind::InvalidContent, .. }), "{event:?}");
}

#[test]
fn a_failure_of_the_file_system_has_its_own_kind() {
    let fixture = support::Fixture::new();
    let picture = fixture.picture("");
    assert_eq!(picture.save(fixture.path("lost/a.png")).unwrap_err().kind(), ErrorKind::NotFound);
    assert_eq!(
        picture.save(fixture.path("square.geo/a.png")).unwrap_err().kind(),
        if cfg!(unix) { ErrorKind::Io } else { ErrorKind::NotFound }
    );
    assert_eq!(vizir::Screen::read_all(fixture.path("lost.screens.xml")).unwrap_err().kind(), ErrorKind::NotFound);
}

#[test]
fn a_views_lens_and_clip_planes_decide_what_the_picture_shows() {
    let fixture = support::Fixture::new();
    // From 0 to 2 m across, and from -1 to 1 m up, 4 m ahead.
    let mut engine = fixture.engine(&square("red", r#"tx="1" tz="-4""#));
    let ahead = View::look_at([0.0; 3], [0.0, 0.0, -1.0]);
    let mut red_pixels = |view: vizir::Result<View>| {
        let picture = engine.picture_of(&view.unwrap(), [64, 32]).unwrap();
        picture.rgb().chunks(3).filter(|pixel| pixel[0] > 200).count()
    };
    let to_edge = 0.5f64.atan().to_degrees();
    for (projection, side) in [
        (Projection::VerticalFov { degrees: 90.0 }, 8),
        (Projection::HorizontalFov { degrees: 90.0 }, 16),
        (Projection::Orthographic { height: 16.0 }, 4),
        // 4 m across by 4 m up at the square, in 64 by 32 pixels.
        (Projection::OffAxis { left: 0.0, right: 45.0, bottom: -to_edge, top: to_edge }, 16),
    ] {
        let width = if matches!(projection, Projection::OffAxis { .. }) { 32 } else { side };
        assert_eq!(red_pixels(ahead.clone().with_projection(projection)), width * side, "{projection:?}");
    }
    let wide = ahead.with_projection(Projection::VerticalFov { degrees: 90.0 }).unwrap();
    let clipped = [(3.9, Some(4.1)), (4.1, None), (1.0, Some(3.9))];
    assert_eq!(clipped.map(|(near, far)| red_pixels(wide.clone().with_clip_planes(near, far))), [64, 0, 0]);
}

#[test]
fn a_lens_is_checked_for_a_view_and_for_the_camera_command() {
    let view = View::look_at([0.0; 3], [0.0, 0.0, -1.0]);
    for projection in [
        Projection::VerticalFov { degrees: 180.0 },
        Projection::HorizontalFov { degrees: f64::NAN },
        Projection::Orthographic { height: 0.0 },
        Projection::Orthographic { height: f64::INFINITY },
        Projection::OffAxis { left: 10.0, right: 5.0, bottom: -5.0, top: 5.0 },
        Projection::OffAxis { left: f64::NAN, right: 5.0, bottom: -5.0, top: 5.0 },
    ] {
        assert!(view.clone().with_projection(projection).is_err(), "{projection:?}");
    }
    for (near, far) in [(0.0, None), (f64::NAN, None), (2.0, Some(2.0)), (1.0, Some(f64::NAN))] {
        assert!(view.clone().with_clip_planes(near, far).is_err(), "{near} to {far:?}");
    }

    let mut engine = engine_without_gpu(&support::Fixture::new(), "");
    let camera = || SetCamera::new().position([0.0; 3]);
    engine.run(&camera().orthographic(10).near(-5).far(5).into()).unwrap();
    let behind = engine.view();
    assert!(behind.is_orthographic() && behind.near() == -5.0 && behind.far() == Some(5.0));
    assert!(behind.with_projection(Projection::VerticalFov { degrees: 45.0 }).is_err());
    assert!(engine.run(&camera().yfov(40).xfov(50).into()).is_err());
    engine.run(&camera().frustum([-10.0, 30.0, -5.0, 20.0]).into()).unwrap();
    assert_near([engine.view().xfov_degrees().unwrap(), engine.view().yfov_degrees().unwrap(), 0.0], [40.0, 25.0, 0.0]);
}

#[test]
fn many_nodes_are_placed_all_or_none_and_recorded_as_one_command() {
    let fixture = support::Fixture::new();
    let nodes = r#"<Group name="A"/><Group name="B"/>"#;
    let placements = |scene: &Scene, last: [f64; 4]| {
        [("A", 1.0, NO_ROTATION), ("B", 2.0, last)].map(|(name, x, rotation)| Placement {
            node: scene.node(name).unwrap(),
            position: [x, 0.0, 0.0],
            rotation,
        })
    };
    let mut scene = Scene::open(fixture.scene_file(nodes)).unwrap();
    let [first, second] = placements(&scene, NO_ROTATION);
    assert!(scene.place_many(&[first, Placement { position: [1e16; 3], ..second }]).is_err());
    assert_eq!(scene.placement(first.node).unwrap().0, [0.0; 3]);

    for is_recorded in [false, true] {
        let mut engine = engine_without_gpu(&fixture, nodes);
        if is_recorded {
            engine.record(fixture.path("lesson")).unwrap();
        }
        assert!(engine.place_many(&placements(engine.scene(), [0.0; 4])).is_err());
        assert_eq!(position(&mut engine, "A"), [0.0; 3]);
        engine.place_many(&placements(engine.scene(), NO_ROTATION)).unwrap();
        assert_eq!(["A", "B"].map(|node| position(&mut engine, node)[0]), [1.0, 2.0]);
    }
    assert_eq!(std::fs::read_to_string(fixture.path("lesson")).unwrap().matches(r#""cmd":"set""#).count(), 1);
    let mut replay = Replay::open(engine_without_gpu(&fixture, nodes), fixture.path("lesson")).unwrap();
    assert_eq!(["A", "B"].map(|node| position(replay.engine(), node)[0]), [1.0, 2.0]);
}
