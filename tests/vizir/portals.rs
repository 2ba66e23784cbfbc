#[path = "../../examples/offices/building.rs"]
mod building;

use crate::support::*;
use vizir::{Engine, Picture, Renderer, Scene, View};

/// The room of the camera ends 4 m ahead, with no wall. Its portal is `width` wide, and leads to a room 6 m deep.
fn two_rooms(width: f64) -> String {
    format!(
        r#"<Room name="Near" width="20" height="20" depth="8"/><Room name="Far" tz="-7" width="20" height="20" depth="6"/>
        <Portal name="Door" tz="-4" width="{width}" height="2"/>"#
    )
}

fn snapshot(set: &Set, engine: &mut Engine, at: [u32; 2]) -> [u8; 3] {
    run(engine, &serde_json::json!({"cmd": "snapshot", "path": set.path("now.png")}).to_string());
    saved_pixel(&set.path("now.png"), at)
}

/// Checks that each view is the same with portals and without, and gives the pictures and the triangles of both.
#[track_caller]
fn compare(set: &Set, scene: &mut Scene, views: &[View]) -> (Vec<Picture>, [u64; 2]) {
    let [(with, fewer), (without, all)] = [true, false].map(|portals| {
        let (mut settings, mut triangles) = (set.settings.clone(), 0);
        (settings.portals, settings.occlusion_culling) = (portals, false);
        let mut renderer = Renderer::new(&GPU, scene, &settings).unwrap();
        let draw =
            |view| renderer.picture(scene, view).inspect(|_| triangles += renderer.statistics().triangles).unwrap();
        (views.iter().map(draw).collect::<Vec<_>>(), triangles)
    });
    with.iter().zip(&without).for_each(|(a, b)| alike(a, b, 0, 0));
    (with, [fewer, all])
}

#[test]
fn a_hundred_rooms_look_the_same_with_a_tenth_of_the_triangles() {
    let mut set = Set::new();
    (set.settings.size, set.settings.shadows) = ([96, 54], false);
    building::write(&set.path("")).unwrap();
    let mut scene = Scene::open(set.path("offices.scene.xml")).unwrap();
    assert_eq!(scene.warnings(), []);
    // Every other one is in a doorway.
    let shots = scene.player().shots(None).unwrap().step_by(3 * building::STEPS as usize / 2);
    let views: Vec<View> = shots.map(|shot| shot.view).collect();
    let (_, [with, without]) = compare(&set, &mut scene, &views);
    assert!(10 * with <= without, "{with} of {without} triangles");
    let along_the_portal = views[0].clone().with_pose(views[0].position(), [0.0, -0.2, 1.0], [0.0, 1.0, 0.0]);
    let from_outside = View::look_at([-5.0, 1.7, 20.0], [10.0, 1.5, 28.0]);
    set.settings.shadows = true;
    compare(&set, &mut scene, &[along_the_portal, from_outside]);
}

#[test]
fn doors_shut_and_things_change_rooms_by_themselves() {
    let set = Set::new();
    let mut engine = set.engine(&(two_rooms(2.0) + &square("red", r#"name="Crate" tz="-7""#)));
    let mut after = |command: &str, at| {
        run(&mut engine, command);
        snapshot(&set, &mut engine, at) == [255, 0, 0]
    };
    assert!(after(r#"{"cmd":"door","node":"Door","open":true}"#, MIDDLE));
    assert!(!after(r#"{"cmd":"door","node":"Door","open":false}"#, MIDDLE));
    assert!(after(r#"{"cmd":"set","node":"Crate","position":[0,0,-3]}"#, MIDDLE), "in the camera's room");
    assert!(after(r#"{"cmd":"set","node":"Crate","position":[0,0,-4.2]}"#, MIDDLE), "as the door's leaf");
    assert!(!after(r#"{"cmd":"set","node":"Crate","position":[4.4,0,-7]}"#, RIGHT));
    assert!(!after(r#"{"cmd":"door","node":"Door","open":true}"#, RIGHT), "beside the opening");
    assert!(after(r#"{"cmd":"set","node":"Door","position":[2.5,0,-4]}"#, RIGHT), "the portal has moved");
    assert!(!after(r#"{"cmd":"set","node":"Crate","position":[9,0,-14]}"#, RIGHT), "outside");
    assert!(after(r#"{"cmd":"remove","node":"Far"}"#, RIGHT), "the portal now leads outside");
    let refused = engine.run(&r#"{"cmd":"door","node":"Crate","open":true}"#.parse().unwrap()).unwrap_err();
    mentions(&refused.to_string(), &["Crate", "not a portal"]);
}

#[test]
fn a_turned_building_far_away_keeps_its_furniture_indoors() {
    let set = Set::new();
    // The bounds of the long shelf reach far beyond the room.
    let nodes = format!(
        r#"<Group tx="6000000" ry="45"><Room width="10" height="3" depth="2"/>{}</Group>"#,
        square("red", r#"sx="4.5""#)
    );
    let (mut scene, mut renderer) = set.open(&nodes).unwrap();
    for (offset, wanted) in [(0.5, RED), (5.0, BACKGROUND)] {
        let view = View::look_at([6e6 + offset, 0.0, offset], [6e6, 0.0, 0.0]);
        shows(&renderer.picture(&mut scene, &view).unwrap(), MIDDLE, wanted);
    }
}

#[test]
fn what_stands_in_an_unseen_room_still_casts_its_shadow() {
    let set = Set::new();
    set.paint("plaster", "", (WHITE, 1.0), "");
    // Behind the camera a lamp shines from another room, past a screen and through the door.
    let nodes = format!(
        r#"<Room width="20" height="20" depth="8"/><Room tz="8" width="20" height="20" depth="8"/>
        <Room tz="16" width="20" height="20" depth="8"/><Portal tz="4" width="8" height="8"/>
        <Light type="Spot" tz="10" fov="60" shadowMapCount="1"/>{}{}{}"#,
        wall("plaster", 3.0),
        square("red", r#"tx="1" tz="6""#),
        square("red", r#"tz="15""#),
    );
    let mut scene = Scene::open(set.scene_file(&nodes)).unwrap();
    let view = scene.player().view();
    let (pictures, _) = compare(&set, &mut scene, &[view]);
    assert!(pixel(&pictures[0], LEFT)[0] > 200 && pixel(&pictures[0], RIGHT)[0] < 80);
}

#[test]
fn a_monitor_shows_the_room_of_its_own_camera() {
    let set = Set::new();
    set.paint("screen", "", (WHITE, 1.0), &format!(r#"{UNLIT}<Sampler name="albedoMap" map="cctv"/>"#));
    let nodes = format!(
        r#"<Room width="8" height="8" depth="8"/>{}<Group tx="30"><Room width="8" height="8" depth="8"/>
        <Camera outputTex="cctv" outputHeight="16" {LENS}/>{}</Group>"#,
        wall("screen", 2.0),
        wall("green", 2.0)
    );
    shows(&set.picture(&nodes), MIDDLE, GREEN);
}

#[test]
fn bad_rooms_and_portals_are_reported_with_their_lines() {
    let set = Set::new();
    mentions(&set.refusal(r#"<Room width="1" height="0" depth="1"/>"#), &["set.scene.xml:2", "height"]);
    mentions(&set.refusal(r#"<Portal width="1"/>"#), &["set.scene.xml:2", "height"]);
    let nodes = two_rooms(60.0)
        + r#"
        <Portal name="Lost" tx="100" width="1" height="1"/>
        <Portal name="Within" width="1" height="1"/>
        <Room name="Flat" sy="0" width="1" height="1" depth="1"/>
        <Room tx="20" width="20" height="20" depth="8"/>"#;
    let (scene, _) = set.open(&nodes).unwrap();
    assert_eq!(scene.warnings()[0].count(), 4);
    let said: String = scene.warnings()[0].details().iter().map(|it| it.to_string()).collect();
    mentions(&said, &["\"Door\" does not have the same two", "\"Lost\" has no room", "\"Within\" has the same room"]);
    mentions(&said, &["set.scene.xml:6", "\"Flat\" is scaled to nothing"]);
}
