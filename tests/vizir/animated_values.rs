//! Tracks of visibility, lights, materials and clip planes, and named clips.

use crate::support::*;
use glam::DVec3;
use serde_json::{Value, json};
use vizir::{Engine, ErrorKind, Hit, Reply, Scene};
use vizir_formats::{
    animation::{Clip, ClipTrack},
    geometry::{Geometry, Morph},
    transform::Transform,
};

/// Writes a clip of three frames.
fn clip(fixture: &Fixture, name: &str, tracks: &[(&str, [[f64; 3]; 3])]) {
    let track = |(name, values): &(&str, [[f64; 3]; 3])| {
        let sample = |&value| Transform { translation: DVec3::from_array(value), ..Transform::default() }.into();
        ClipTrack { name: name.to_string(), samples: values.iter().map(sample).collect(), ..ClipTrack::default() }
    };
    fixture.write(&format!("{name}.anim"), Clip { frames: 3, tracks: tracks.iter().map(track).collect() }.write());
}

fn scalars(values: [f64; 3]) -> [[f64; 3]; 3] {
    values.map(|value| [value, 0.0, 0.0])
}

/// Writes `part.scene.xml`, whose clip has a frame a second, and returns a reference to it.
fn part(fixture: &Fixture, nodes: &str) -> &'static str {
    fixture.write("part.scene.xml", format!(r#"<Group name="Part" clip="part.anim" clipFps="1">{nodes}</Group>"#));
    r#"<Reference sceneGraph="part.scene.xml"/>"#
}

/// A square that fills the middle of the picture, with children of its model and of its mesh.
fn pane(material: &str, of_model: &str, of_mesh: &str) -> String {
    let mesh = format!(r#"<Mesh material="{material}.material.xml" batchStart="0" batchCount="6">{of_mesh}</Mesh>"#);
    format!(r#"<Model name="Pane" geometry="square.geo" tz="-3">{of_model}{mesh}</Model>"#)
}

const BLINK: &str = r#"<Animated value="Visibility" track="blink"/>"#;
const PAINT: &str = r#"<Animated uniform="matDiffuseCol" track="paint"/>"#;
const FADE: &str = r#"<Animated uniform="matDiffuseCol" components="d" track="fade"/>"#;

fn with_each_renderer(test: impl Fn(&Fixture)) {
    ["forward", "raytrace"].map(Fixture::with_pipeline).iter().for_each(test);
}

/// Checks the middle of the picture at some times, forwards and then backwards.
#[track_caller]
fn assert_middle_over_time(fixture: &Fixture, nodes: &str, wanted: &[(f64, Color)]) {
    let (mut scene, mut renderer) = fixture.open(nodes).unwrap();
    for &(time, color) in wanted.iter().chain(wanted.iter().rev()) {
        let view = scene.player().view().with_time(time);
        assert_pixel(&renderer.picture(&mut scene, &view).unwrap(), MIDDLE, color);
    }
}

#[track_caller]
fn assert_middle(engine: &mut Engine, wanted: Color) {
    assert_pixel(&engine.picture().unwrap(), MIDDLE, wanted);
}

fn step(engine: &mut Engine, seconds: f64) {
    reply_to(engine, json!({"cmd": "step", "seconds": seconds}));
}

fn hit(engine: &mut Engine) -> Hit {
    let reply = run(engine, r#"{"cmd": "ray", "origin": [0, 0, 0], "direction": [0, 0, -1]}"#);
    let Reply::Ray { hit: Some(hit), .. } = reply else { panic!("{reply:?}") };
    hit
}

#[test]
fn a_node_that_its_file_hides_can_be_shown() {
    let fixture = Fixture::new();
    fixture.write("part.scene.xml", square("green", r#"tz="-2""#));
    let hidden = format!(
        r#"<Group name="Proxy" visible="false">{}</Group><Reference name="Part" sceneGraph="part.scene.xml" tz="-2" visible="0"/>"#,
        square("red", r#"tz="-3""#)
    );
    let engine = &mut fixture.engine(&(hidden + &wall("blue", 5.0)));
    assert_middle(engine, BLUE);
    assert_eq!(hit(engine).distance, 5.0);
    for (node, color) in [("Proxy", RED), ("Part", GREEN)] {
        reply_to(engine, json!({"cmd": "set", "node": node, "visible": true}));
        assert_middle(engine, color);
    }
}

#[test]
fn visibility_follows_its_track_and_fades_between() {
    with_each_renderer(|fixture| {
        clip(fixture, "part", &[("blink", scalars([1.0, 0.0, 1.0]))]);
        let nodes = wall("blue", 5.0) + part(fixture, &pane("red", BLINK, ""));
        assert_middle_over_time(fixture, &nodes, &[(0.0, RED), (0.25, [0.75, 0.0, 0.25]), (1.0, BLUE), (9.0, RED)]);
    });
}

#[test]
fn a_material_s_colour_and_opacity_follow_their_tracks_on_its_own_meshes_alone() {
    with_each_renderer(|fixture| {
        fixture.model_material("paint", r#"class="Translucent.Cutout""#, BLUE, 1.0, UNLIT);
        clip(fixture, "part", &[("paint", [RED, GREEN, GREEN]), ("fade", scalars([1.0, 1.0, 0.0]))]);
        let nodes = wall("paint", 5.0) + part(fixture, &pane("paint", "", &[PAINT, FADE].concat()));
        let wanted = [(0.0, RED), (0.5, [0.5, 0.5, 0.0]), (1.5, [0.0, 0.5, 0.5]), (2.0, BLUE)];
        assert_middle_over_time(fixture, &nodes, &wanted);
    });
}

#[test]
fn a_light_s_colour_and_cone_follow_their_tracks() {
    with_each_renderer(|fixture| {
        fixture.model_material("matt", "", WHITE, 1.0, "");
        let cones = [[90.0, 80.0, 0.0], [90.0, 80.0, 0.0], [20.0, 10.0, 0.0]];
        clip(fixture, "part", &[("color", [RED, GREEN, GREEN]), ("cone", cones)]);
        // It aims 30 degrees past the middle, onto which it shines squarely.
        let light = r#"<Light type="spot" ry="30" radius="1e4"><Animated value="Color" track="color"/>
            <Animated value="Cone" track="cone"/></Light>"#;
        let nodes = [DARK, &wall("matt", 4.0), part(fixture, light)].concat();
        assert_middle_over_time(fixture, &nodes, &[(0.0, RED), (0.5, [0.5, 0.5, 0.0]), (1.0, GREEN), (2.0, BLACK)]);
    });
}

#[test]
fn clip_planes_follow_the_frames_of_a_camera() {
    with_each_renderer(|fixture| {
        let frames = r#"<Frame yfov="90"/><Frame yfov="90" near="4.5"/><Frame yfov="90" near="4" far="4.5"/>"#;
        let camera = r#"<Cameras><Camera name="Cut" firstFrame="0" frameCount="3" near="0.5"/></Cameras>"#;
        fixture
            .write("set.camera.xml", format!("<CameraAnimation>{camera}<Frames>{frames}</Frames></CameraAnimation>"));
        let engine = &mut fixture.engine(&(wall("red", 3.0) + &wall("blue", 5.0)));
        for (frame, color) in [(0.5, RED), (0.75, BLUE), (2.0, BACKGROUND), (0.0, RED)] {
            reply_to(engine, json!({"cmd": "seek", "frame": frame}));
            assert_middle(engine, color);
        }
    });
}

#[test]
fn rays_meet_what_the_tracks_show() {
    let fixture = Fixture::new();
    clip(&fixture, "part", &[("blink", scalars([1.0, 1.0, 0.0])), ("paint", [RED, GREEN, GREEN])]);
    let nodes = wall("blue", 5.0) + part(&fixture, &pane("red", BLINK, PAINT));
    let engine = &mut Engine::new(Scene::open(fixture.scene_file(&nodes)).unwrap(), None);
    for (distance, color) in [(3.0, RED), (3.0, GREEN), (5.0, BLUE)] {
        let hit = hit(engine);
        assert_near([0, 1, 2].map(|channel| hit.color[channel].into()), color);
        assert_eq!(hit.distance, distance);
        step(engine, 1.0);
    }
}

#[test]
fn a_command_wins_over_a_track_until_it_is_taken_back() {
    let fixture = Fixture::new();
    fixture.glass("glass", WHITE, 1.0);
    let tracks = [("blink", scalars([0.0, 0.0, 1.0])), ("paint", [RED; 3]), ("fade", scalars([1.0, 1.0, 0.5]))];
    clip(&fixture, "part", &tracks);
    let engine =
        &mut fixture.engine(&(wall("blue", 5.0) + part(&fixture, &pane("glass", BLINK, &[PAINT, FADE].concat()))));
    assert_middle(engine, BLUE);
    reply_to(engine, json!({"cmd": "set", "node": "Pane", "visible": true}));
    step(engine, 1.0);
    assert_middle(engine, RED);
    for (key, name) in [("material", "glass"), ("node", "Pane")] {
        for (value, color) in [(json!(GREEN), GREEN), (Value::Null, RED)] {
            reply_to(engine, json!({"cmd": "material", key: name, "uniform": "matDiffuseCol", "value": value}));
            assert_middle(engine, color);
        }
    }
    reply_to(engine, json!({"cmd": "highlight", "node": "Pane", "color": GREEN}));
    step(engine, 1.0);
    assert_middle(engine, [0.0, 0.5, 0.5]);
    reply_to(engine, json!({"cmd": "animate", "node": "Pane", "clip": "part", "frame": 0}));
    assert_middle(engine, BLUE);
}

#[test]
fn a_light_command_takes_over_only_what_it_sets() {
    let fixture = Fixture::new();
    fixture.model_material("matt", "", WHITE, 1.0, "");
    clip(&fixture, "part", &[("color", [RED, BLUE, BLUE]), ("radius", scalars([1e4, 1e4, 1.0]))]);
    let light = r#"<Light name="Lamp" type="point"><Animated value="Color" track="color"/>
        <Animated value="Radius" track="radius"/></Light>"#;
    let engine = &mut fixture.engine(&[DARK, &wall("matt", 4.0), part(&fixture, light)].concat());
    reply_to(engine, json!({"cmd": "light", "node": "Lamp", "color": GREEN}));
    for color in [GREEN, BLACK] {
        step(engine, 1.0);
        assert_middle(engine, color);
    }
}

/// Writes a scene in its own folder, whose clip "Open" moves its gate `distance` along X, paints it and widens it.
fn gate(fixture: &Fixture, folder: &str, distance: f64) {
    let mut wide = Morph { name: "wide".into(), vertices: vec![1, 2], ..Morph::default() };
    wide.differences[0] = vec![[4.0, 0.0, 0.0]; 2];
    fixture.write("square.geo", Geometry { morphs: vec![wide], ..square_geometry() }.write());
    let slide = [0.0, 0.5, 1.0].map(|share| [share * distance, 0.0, 0.0]);
    let tracks = [("slide", slide), ("paint", [RED, GREEN, BLUE]), ("wide", scalars([0.0, 1.0, 1.0]))];
    clip(fixture, &format!("{folder}/opening"), &tracks);
    let nodes = format!(
        r#"<Clip name="Open" animation="opening.anim" fps="2"/><Group name="Gate" track="slide"/><Group name="slide"/>{}"#,
        pane("white", r#"<MorphWeight target="wide" track="wide"/>"#, PAINT)
    );
    fixture.write(&format!("{folder}/gate.scene.xml"), format!("<Group>{nodes}</Group>"));
}

fn x_of(engine: &mut Engine, node: &str) -> f64 {
    vector(&reply_to(engine, json!({"cmd": "get", "node": node}))["position"])[0]
}

#[test]
fn a_clip_s_name_belongs_to_its_scene() {
    let fixture = Fixture::new();
    gate(&fixture, "north", 2.0);
    gate(&fixture, "south", 6.0);
    let scene =
        Scene::open(fixture.scene_file(r#"<Reference name="North" sceneGraph="north/gate.scene.xml"/>"#)).unwrap();
    assert_eq!(scene.warnings(), []);
    let listed: Vec<_> = scene.clips().unwrap().into_iter().map(|clip| (clip.name, clip.frames, clip.fps)).collect();
    assert_eq!(listed, [("Open".into(), 3, 2.0)]);
    let engine = &mut Engine::new(scene, None);
    reply_to(engine, json!({"cmd": "animate", "node": "/", "clip": "Open", "loop": false}));
    reply_to(engine, json!({"cmd": "load", "scene": "south/gate.scene.xml", "name": "South"}));
    reply_to(engine, json!({"cmd": "animate", "node": "South/Gate", "clip": "Open"}));
    step(engine, 0.5);
    assert_eq!(["North/Gate", "South/Gate", "North/slide"].map(|node| x_of(engine, node)), [1.0, 3.0, 0.0]);

    let mut refusal = |node: &str, clip: &str| {
        engine.run(&json!({"cmd": "animate", "node": node, "clip": clip}).try_into().unwrap()).unwrap_err()
    };
    assert_mentions(&refusal("/", "Open").to_string(), &["\"North\" and \"South\" each have a clip \"Open\""]);
    let unknown = refusal("North", "Shut");
    assert_eq!(
        (unknown.kind(), &*unknown.to_string()),
        (ErrorKind::NotFound, "no clip is named \"Shut\"; there are: Open")
    );
}

#[test]
fn a_named_clip_drives_the_values_of_one_copy_until_it_stops() {
    let fixture = Fixture::new();
    gate(&fixture, "gate", 1.0);
    let copy = |name: &str, y: f64| format!(r#"<Reference name="{name}" sceneGraph="gate/gate.scene.xml" ty="{y}"/>"#);
    let engine = &mut fixture.engine(&(copy("Near", 0.0) + &copy("High", 2.1)));
    reply_to(engine, json!({"cmd": "animate", "node": "Near", "clip": "Open", "frame": 1}));
    let picture = engine.picture().unwrap();
    for (at, color) in [(MIDDLE, GREEN), (RIGHT, GREEN), (TOP, WHITE), ([52, 12], BACKGROUND)] {
        assert_pixel(&picture, at, color);
    }
    reply_to(engine, json!({"cmd": "animate", "node": "Near", "clip": "Open", "frame": 2, "stage": 1}));
    assert_middle(engine, [0.0, 0.5, 0.5]);
    for stage in [0, 1] {
        reply_to(engine, json!({"cmd": "animate", "node": "Near", "clip": null, "stage": stage}));
    }
    assert_middle(engine, WHITE);
    assert_pixel(&engine.picture().unwrap(), RIGHT, BACKGROUND);
}
