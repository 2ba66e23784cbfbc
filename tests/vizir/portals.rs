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

fn snapshot(fixture: &Fixture, engine: &mut Engine, at: [u32; 2]) -> [u8; 3] {
    run(engine, &serde_json::json!({"cmd": "snapshot", "path": fixture.path("now.png")}).to_string());
    saved_pixel(&fixture.path("now.png"), at)
}

struct Comparison {
    pictures: Vec<Picture>,
    /// The triangles of all the views, with portal culling.
    with: u64,
    /// The same without it.
    without: u64,
}

/// Asserts that each view is the same with portal culling and without.
#[track_caller]
fn compare(fixture: &Fixture, scene: &mut Scene, views: &[View]) -> Comparison {
    let [(pictures, with), (unculled, without)] = [true, false].map(|portals| {
        let mut settings = fixture.settings.clone();
        settings.portals = portals;
        settings.occlusion_culling = false;
        let mut triangles = 0;
        let mut renderer = Renderer::new(&GPU, scene, &settings).unwrap();
        let draw =
            |view| renderer.picture(scene, view).inspect(|_| triangles += renderer.statistics().triangles).unwrap();
        (views.iter().map(draw).collect::<Vec<_>>(), triangles)
    });
    pictures.iter().zip(&unculled).for_each(|(a, b)| assert_similar(a, b, 0, 0));
    Comparison { pictures, with, without }
}

#[test]
fn a_hundred_rooms_look_the_same_with_a_tenth_of_the_triangles() {
    let mut fixture = Fixture::new();
    fixture.settings.size = [96, 54];
    fixture.settings.shadows = false;
    building::write(&fixture.path("")).unwrap();
    let mut scene = Scene::open(fixture.path("offices.scene.xml")).unwrap();
    assert_eq!(scene.warnings(), []);
    // Every other one is in a doorway.
    let shots = scene.player().shots(None).unwrap().step_by(3 * building::FRAMES_PER_ROOM as usize / 2);
    let views: Vec<View> = shots.map(|shot| shot.view).collect();
    let Comparison { with, without, .. } = compare(&fixture, &mut scene, &views);
    assert!(10 * with <= without, "{with} of {without} triangles");
    let along_the_portal = views[0].clone().with_pose(views[0].position(), [0.0, -0.2, 1.0], [0.0, 1.0, 0.0]);
    let from_outside = View::look_at([-5.0, 1.7, 20.0], [10.0, 1.5, 28.0]);
    fixture.settings.shadows = true;
    compare(&fixture, &mut scene, &[along_the_portal, from_outside]);
}

#[test]
fn a_wall_that_reaches_behind_the_eye_hides_nothing_else_in_a_reflection() {
    let mut fixture = Fixture::new();
    fixture.settings.size = [384; 2];
    let nodes = [
        &two_rooms(2.0),
        r#"<Water ty="-1" width="40" depth="40" windX="0" swell="0"/>"#,
        // Projected whole, the part of it behind the eye would turn its front to the camera, and cover the sign.
        &square("blue", r#"tx="-2" ty="3" ry="-90" sx="4" sy="4""#),
        &square("red", r#"tx="-24" ty="27" tz="-60""#),
    ];
    let mut scene = Scene::open(fixture.scene_file(&nodes.concat())).unwrap();
    let view = scene.player().view();
    assert!(pixel(&compare(&fixture, &mut scene, &[view]).pictures[0], [115, 284])[0] > 60);
}

/// The wall between [`two_rooms`], as strips that leave an opening from `left` to `right` and from -1 to 1 in y.
fn partition(material: &str, [left, right]: [f64; 2]) -> String {
    let strip = |[left, right, bottom, top]: [f64; 4]| {
        let centre = format!(r#"tx="{}" ty="{}" tz="-3.9""#, left.midpoint(right), bottom.midpoint(top));
        square(material, &format!(r#"{centre} sx="{}" sy="{}""#, (right - left) / 2.0, (top - bottom) / 2.0))
    };
    let strips =
        [[-10.0, left, -10.0, 10.0], [right, 10.0, -10.0, 10.0], [left, right, 1.0, 10.0], [left, right, -10.0, -1.0]];
    format!(r#"<Group name="Partition">{}</Group>"#, strips.map(strip).concat())
}

/// In the far room, where the camera would see it at [`RIGHT`].
fn crate_of(material: &str) -> String {
    square(material, r#"name="Crate" tx="4.4" tz="-7""#)
}

struct CulledView {
    picture: Picture,
    saved_triangles: u64,
}

/// Draws from the scene's camera, and asserts that the picture is the same without portal culling.
#[track_caller]
fn culled_view(fixture: &Fixture, nodes: &str) -> CulledView {
    let mut scene = Scene::open(fixture.scene_file(nodes)).unwrap();
    let view = scene.player().view();
    let Comparison { mut pictures, with, without } = compare(fixture, &mut scene, &[view]);
    CulledView { picture: pictures.remove(0), saved_triangles: without - with }
}

#[test]
fn doors_shut_and_things_change_rooms_by_themselves() {
    let fixture = Fixture::new();
    let leaf = square("blue", r#"name="Leaf" tx="100" tz="-4.1" sx="1.2" sy="1.2""#);
    let mut engine = fixture.engine(&[two_rooms(2.0), partition("white", [-1.0, 1.0]), leaf, crate_of("red")].concat());
    let mut after = |command: &str, at| {
        run(&mut engine, command);
        let color = snapshot(&fixture, &mut engine, at);
        // The partition has 8 triangles.
        (color, serde_json::json!(run(&mut engine, r#"{"cmd":"stats"}"#))["triangles"].as_u64().unwrap() - 8)
    };
    let red = [255, 0, 0];
    let blue = [0, 0, 255];
    let white = [255; 3];
    assert_eq!(after(r#"{"cmd":"door","node":"Door","open":true}"#, RIGHT), (white, 0), "beside the opening");
    assert_eq!(after(r#"{"cmd":"set","node":"Crate","position":[0,0,-7]}"#, MIDDLE), (red, 2));
    assert_eq!(after(r#"{"cmd":"door","node":"Door","open":false}"#, MIDDLE), (red, 2), "the leaf is not yet home");
    assert_eq!(after(r#"{"cmd":"set","node":"Leaf","position":[0,0,-4.1]}"#, MIDDLE), (blue, 2));
    assert_eq!(
        after(r#"{"cmd":"set","node":"Crate","position":[0,0,-3]}"#, MIDDLE),
        (red, 2),
        "before the leaf, which it hides"
    );
    assert_eq!(after(r#"{"cmd":"set","node":"Crate","position":[9,0,-14]}"#, RIGHT), (white, 2), "outside");
    run(&mut engine, r#"{"cmd":"set","node":"Partition","visible":false}"#);
    assert_eq!(snapshot(&fixture, &mut engine, RIGHT), red);
    let refused = engine.run(&r#"{"cmd":"door","node":"Crate","open":true}"#.parse().unwrap()).unwrap_err();
    assert_mentions(&refused.to_string(), &["Crate", "not a portal"]);
}

#[test]
fn what_shows_through_a_gap_that_has_no_portal_is_drawn() {
    let mut fixture = Fixture::new();
    fixture.settings.msaa = 4;
    let with_gap = |gap| [two_rooms(0.1), partition("white", gap), crate_of("red")].concat();
    assert_eq!(culled_view(&fixture, &with_gap([-3.0, -2.0])).saved_triangles, 2);
    assert_pixel(&culled_view(&fixture, &with_gap([2.0, 3.0])).picture, RIGHT, RED);
    // A third of a pixel.
    let CulledView { picture, saved_triangles: saved } = culled_view(&fixture, &with_gap([2.47, 2.51]));
    assert!(saved == 0 && pixel(&picture, RIGHT)[1] < 240);
    // With no walls at all, and with nothing but the outside behind the gap.
    assert_pixel(&culled_view(&fixture, &(two_rooms(0.1) + &crate_of("red"))).picture, RIGHT, RED);
    let outside = [two_rooms(0.1), partition("white", [2.0, 3.0]), square("red", r#"tx="25" tz="-40" sx="2" sy="2""#)];
    assert_pixel(&culled_view(&fixture, &outside.concat()).picture, RIGHT, RED);
}

#[test]
fn a_wall_that_is_seen_through_hides_nothing() {
    let mut fixture = Fixture::new();
    fixture.glass("glass", BLUE, 0.3);
    fixture.png("clear.png", [1, 1], |_, _| [0; 4]);
    fixture.model_material(
        "mesh",
        "",
        WHITE,
        1.0,
        r#"<ShaderFlag name="_F05_AlphaTest"/><Sampler name="albedoMap" map="clear.png"/>"#,
    );
    fixture.model_material("casing", "", WHITE, 1.0, r#"<ShaderFlag name="_F18_Glenz"/>"#);
    let behind = |wall: String| [two_rooms(0.1), wall, crate_of("red")].concat();
    let solid = || partition("white", [-3.0, -2.0]);
    for material in ["glass", "mesh", "casing"] {
        assert_eq!(culled_view(&fixture, &behind(partition(material, [-3.0, -2.0]))).saved_triangles, 0, "{material}");
    }
    let from_the_back = format!(r#"<Group ry="180" tz="-7.8">{}</Group>"#, solid());
    assert_pixel(&culled_view(&fixture, &behind(from_the_back)).picture, RIGHT, RED);
    assert_eq!(
        culled_view(&fixture, &behind(format!(r#"<Group sx="-1">{}</Group>"#, partition("white", [2.0, 3.0]))))
            .saved_triangles,
        2
    );
    for (mode, hides) in [("wireframe", false), ("glenz", false), ("hidden-line", false), ("flat", true)] {
        fixture.settings.shading = Some(mode.into());
        assert_eq!(culled_view(&fixture, &behind(solid())).saved_triangles > 0, hides, "{mode}");
    }
}

#[test]
fn what_is_drawn_over_the_walls_is_not_culled_by_them() {
    let mut fixture = Fixture::new();
    let shader = vizir::builtin("shaders/model.shader").unwrap();
    fixture.write("over.shader", shader.replace("BlendMode = Blend;", "BlendMode = Blend; ZEnable = false;"));
    fixture.material(
        "marker",
        r#"class="Translucent""#,
        "over.shader",
        &format!(r#"{UNLIT}<Uniform name="matDiffuseCol" a="1" d="1"/>"#),
    );
    let behind = |material| [two_rooms(0.1), partition("white", [-3.0, -2.0]), crate_of(material)].concat();
    assert_pixel(&culled_view(&fixture, &behind("marker")).picture, RIGHT, RED);

    fixture.glass("last", RED, 1.0);
    let pipeline = vizir::builtin("pipelines/forward.pipeline.xml").unwrap();
    let stage = r#"<Stage id="Translucent">"#;
    fixture.write("over.pipeline.xml", pipeline.replace(stage, &format!(r#"{stage}<ClearTarget depthBuf="true"/>"#)));
    fixture.settings.pipeline = Some("over.pipeline.xml".into());
    assert_pixel(&culled_view(&fixture, &behind("last")).picture, RIGHT, RED);
    fixture.settings.pipeline = Some("deferred".into());
    assert_eq!(culled_view(&fixture, &behind("last")).saved_triangles, 2);
}

#[test]
fn a_turned_building_far_away_keeps_its_furniture_indoors() {
    let fixture = Fixture::new();
    // The bounds of the long shelf reach far beyond the wall.
    let nodes = format!(
        r#"<Group tx="6000000" ry="45"><Room width="10" height="3" depth="2"/>{}{}</Group>"#,
        square("red", r#"sx="4.5""#),
        square("white", r#"tz="1" sx="5" sy="1.5""#),
    );
    let (mut scene, mut renderer) = fixture.open(&nodes).unwrap();
    for (offset, wanted) in [(0.5, RED), (2.0, WHITE)] {
        let view = View::look_at([6e6 + offset, 0.0, offset], [6e6, 0.0, 0.0]);
        assert_pixel(&renderer.picture(&mut scene, &view).unwrap(), MIDDLE, wanted);
    }
    assert_eq!(renderer.statistics().triangles, 2, "the wall alone");
}

#[test]
fn a_building_with_walls_missing_and_askew_looks_the_same_from_anywhere() {
    let mut fixture = Fixture::with_small_shadow_maps("forward");
    fixture.settings.size = [96, 54];
    building::write(&fixture.path("")).unwrap();
    let file = fixture.path("offices.scene.xml");
    let mut scene = Scene::open(file).unwrap();
    let mut random = fastrand::Rng::with_seed(3);
    for mesh in scene.meshes() {
        let ([x, y, z], _) = scene.placement(mesh).unwrap();
        match random.u32(..12) {
            0 => scene.place(mesh, [x, y - 100.0, z], [0.0, 0.0, 0.0, 1.0]).unwrap(),
            1 => scene.place(mesh, [x + 0.02, y, z], [0.02, 0.03, 0.0, 1.0]).unwrap(),
            _ => {}
        }
    }
    let mut point = |height: f64| [60.0 * random.f64(), height * random.f64(), 60.0 * random.f64()];
    let views: Vec<_> = (0..8).map(|at| View::look_at(point(if at < 6 { 3.0 } else { 20.0 }), point(3.0))).collect();
    let Comparison { with, without, .. } = compare(&fixture, &mut scene, &views);
    assert!(2 * with < without, "{with} of {without} triangles");
}

#[test]
fn what_stands_in_an_unseen_room_still_casts_its_shadow() {
    let fixture = Fixture::new();
    fixture.model_material("plaster", "", WHITE, 1.0, "");
    // Behind the camera a lamp shines from another room, past a screen and through the door.
    let nodes = format!(
        r#"<Room width="20" height="20" depth="8"/><Room tz="8" width="20" height="20" depth="8"/>
        <Room tz="16" width="20" height="20" depth="8"/><Portal tz="4" width="8" height="8"/>
        <Light type="Spot" tz="10" fov="60" shadowMapCount="1"/>{}{}{}"#,
        wall("plaster", 3.0),
        square("red", r#"tx="1" tz="6""#),
        square("red", r#"tz="15""#),
    );
    let mut scene = Scene::open(fixture.scene_file(&nodes)).unwrap();
    let view = scene.player().view();
    let Comparison { pictures, .. } = compare(&fixture, &mut scene, &[view]);
    assert!(pixel(&pictures[0], LEFT)[0] > 200 && pixel(&pictures[0], RIGHT)[0] < 80);
}

#[test]
fn a_monitor_shows_the_room_of_its_own_camera() {
    let fixture = Fixture::new();
    fixture.model_material("screen", "", WHITE, 1.0, &format!(r#"{UNLIT}<Sampler name="albedoMap" map="cctv"/>"#));
    let nodes = format!(
        r#"<Room width="8" height="8" depth="8"/>{}<Group tx="30"><Room width="8" height="8" depth="8"/>
        <Camera outputTex="cctv" outputHeight="16" {LENS}/>{}</Group>"#,
        wall("screen", 2.0),
        wall("green", 2.0)
    );
    assert_pixel(&fixture.picture(&nodes), MIDDLE, GREEN);
}

#[test]
fn bad_rooms_and_portals_are_reported_with_their_lines() {
    let fixture = Fixture::new();
    assert_mentions(&fixture.open_error(r#"<Room width="1" height="0" depth="1"/>"#), &["set.scene.xml:2", "height"]);
    assert_mentions(&fixture.open_error(r#"<Portal width="1"/>"#), &["set.scene.xml:2", "height"]);
    let nodes = two_rooms(60.0)
        + r#"
        <Portal name="Lost" tx="100" width="1" height="1"/>
        <Portal name="Within" width="1" height="1"/>
        <Room name="Flat" sy="0" width="1" height="1" depth="1"/>
        <Room tx="20" width="20" height="20" depth="8"/>"#;
    let (scene, _) = fixture.open(&nodes).unwrap();
    assert_eq!(scene.warnings()[0].count(), 4);
    let said: String = scene.warnings()[0].details().iter().map(|it| it.to_string()).collect();
    assert_mentions(
        &said,
        &["\"Door\" does not have the same two", "\"Lost\" has no room", "\"Within\" has the same room"],
    );
    assert_mentions(&said, &["set.scene.xml:6", "\"Flat\" is scaled to nothing"]);
}
