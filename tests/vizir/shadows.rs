//! The shadow atlas: how it is shared out, its cache, and the shadows of `physical`.

use crate::support::*;
use serde_json::{Value, json};
use vizir::{Engine, Picture, Screen, View};
use vizir_formats::{
    geometry::{Geometry, Morph},
    texture::HeightMap,
};

pub const PHYSICAL: [(&str, &str); 2] = [
    (r#"conventions="Vizir""#, r#"conventions="Vizir" lighting="Physical""#),
    ("</Stage>", r#"<DrawShadowTints context="SHADOWMAP_TINT" class="Translucent"/></Stage>"#),
];

/// Uses `forward` with pages of a side and some edits, and has a white material named "matt".
pub fn fixture(side: u32, edits: &[(&str, &str)]) -> Fixture {
    let fixture = Fixture::with_pipeline("own.pipeline.xml");
    let text = vizir::builtin("pipelines/forward.pipeline.xml").unwrap().replace("2048", &side.to_string());
    fixture.write("own.pipeline.xml", edits.iter().fold(text, |text, (old, new)| text.replacen(old, new, 1)));
    fixture.model_material("matt", "", WHITE, 1.0, "");
    fixture
}

/// Runs a command, draws a picture, and returns the number of shadow maps that were drawn for it.
fn maps_drawn_after(engine: &mut Engine, command: Value) -> usize {
    reply_to(engine, command);
    engine.picture().unwrap();
    engine.statistics().shadow_maps_drawn
}

fn red(picture: &Picture, at: [u32; 2]) -> f64 {
    linear(pixel(picture, at))[0]
}

/// Returns `side` by `side` lamps over a wall that fills the view 4 m away. Each has a square before it, which only its
/// shadow shows, and which covers the left half of its pool of light.
fn lamps_over_a_wall(side: u32, kind: &str) -> String {
    let step = 8.0 / f64::from(side);
    let caster = square("matt", r#"tx="-0.25" tz="-0.25" sx="0.25" sy="0.25""#);
    let caster = caster.replace("<Mesh ", r#"<Mesh seenByCameras="false" "#);
    let lamp = |index: u32| {
        let [x, y] = [index % side, index / side].map(|at| step * (f64::from(at) + 0.5) - 4.0);
        format!(
            r#"<Group name="Unit{index}" tx="{x}" ty="{y}" tz="{}" sx="{step}" sy="{step}" sz="{step}">
            <Light name="Lamp{index}" {kind} radius="{}" shadowMapCount="1"/><Group name="Caster{index}">{caster}</Group></Group>"#,
            0.5 * step - 4.0,
            0.7 * step
        )
    };
    (0..side * side).map(lamp).collect::<String>() + DARK + &wall("matt", 4.0)
}

#[test]
fn hundreds_of_lamps_cast_shadows_in_the_memory_of_eight_maps() {
    let mut fixture = fixture(512, &[]);
    fixture.settings.size = [128; 2];
    // The casters are two pixels before the wall, and LODs take a bias of one.
    fixture.settings.levels_of_detail = false;
    let gpu = plain_device();
    let mut memory = Vec::new();
    for side in [2, 16] {
        let mut scene = vizir::Scene::open(fixture.scene_file(&lamps_over_a_wall(side, r#"type="point""#))).unwrap();
        let mut renderer = vizir::Renderer::new(&gpu, &scene, &fixture.settings).unwrap();
        let view = scene.player().view();
        let picture = renderer.picture(&mut scene, &view).unwrap();
        assert_eq!(renderer.warnings(), []);
        memory.push(gpu.memory().unwrap().allocated);
        let step = 128 / side;
        for [x, y] in (0..side * side).map(|index| [index % side, index / side].map(|at| at * step + step / 2)) {
            assert_pixel(&picture, [x - step / 4, y], BLACK);
            assert!(red(&picture, [x + step / 8, y]) > 0.25, "{x}, {y}");
        }
    }
    // A page takes 1 MiB, and the frame's buffers grow with the lamps.
    assert!(memory[1] < memory[0] + (12 << 20), "{memory:?}");
}

#[test]
fn a_tile_is_drawn_again_only_for_a_change_within_its_lamps_reach() {
    let fixture = fixture(256, &[]);
    fixture.model_material("guard", "", WHITE, 1.0, &flag("_F05_AlphaTest"));
    fixture.glass("glass", BLUE, 0.5);
    let others = square("guard", r#"tx="2" ty="2" tz="-3" sx="0.1" sy="0.1""#)
        + &square("glass", r#"name="Pane" tx="2" ty="2" tz="-3""#)
        + r#"<Light type="point" tz="50" radius="9" shadowMapCount="1" colMult="0.001"/>"#;
    let engine = &mut fixture.engine(&(lamps_over_a_wall(2, r#"type="spot" fov="60""#) + &others));
    let shift = |node: &str| json!({"cmd": "set", "node": node, "position": [0.01, 0, 0]});
    // The point light behind the eye is never drawn.
    for (command, drawn) in [
        (json!({"cmd": "stats"}), 4),
        (json!({"cmd": "step", "seconds": 1}), 0),
        (json!({"cmd": "camera", "position": [0, 0, 0], "target": [0.3, 0, -4]}), 0),
        (shift("Caster1"), 1),
        (shift("Lamp2"), 1),
        (json!({"cmd": "set", "node": "Caster0", "visible": false}), 1),
        (json!({"cmd": "set", "node": "Caster0", "position": [0.02, 0, 0]}), 0),
        (json!({"cmd": "set", "node": "Caster3", "opacity": 0.5}), 1),
        (json!({"cmd": "set", "node": "Pane", "position": [2, 2.1, -3]}), 0),
        (json!({"cmd": "set", "node": "Lamp1", "visible": false}), 0),
        (json!({"cmd": "set", "node": "Lamp1", "visible": true}), 0),
        (json!({"cmd": "material", "material": "guard", "uniform": "matDiffuseCol", "value": [1, 1, 1, 0]}), 1),
    ] {
        assert_eq!(maps_drawn_after(engine, command.clone()), drawn, "{command}");
    }
}

#[test]
fn only_the_faces_that_look_into_the_view_are_drawn() {
    let fixture = fixture(64, &[]);
    let drawn = |z: f64| {
        let lamp = format!(r#"<Light type="point" tz="{z}" radius="20" shadowMapCount="1"/>"#);
        let engine = &mut fixture.engine(&(lamp + &wall("matt", 4.0)));
        maps_drawn_after(engine, json!({"cmd": "camera", "position": [0, 0, 0], "yfov": 30}))
    };
    assert_eq!([drawn(-2.0), drawn(9.0)], [6, 1]);
}

#[test]
fn screens_and_monitors_share_tiles_and_screens_meet_with_no_seam() {
    let fixture = fixture(128, &[]);
    let halves = r#"<Screens><Screen name="left" lowerLeft="-1 -1 -1" lowerRight="0 -1 -1" upperLeft="-1 1 -1"/>
        <Screen name="right" lowerLeft="0 -1 -1" lowerRight="1 -1 -1" upperLeft="0 1 -1"/></Screens>"#;
    let (screens, _) = Screen::read_all(fixture.write("halves.screens.xml", halves)).unwrap();
    fixture.model_material("screen", "", WHITE, 1.0, &format!(r#"{UNLIT}<Sampler name="albedoMap" map="cctv"/>"#));
    let monitor = square("screen", r#"tx="-0.8" ty="0.8" tz="-1" sx="0.2" sy="0.2""#);
    let cctv = format!(r#"<Camera outputTex="cctv" tx="1" {LENS}/>"#);
    let engine = &mut fixture.engine(&(lamps_over_a_wall(5, r#"type="spot""#) + &monitor + &cctv));
    let view = View::look_at([0.0; 3], [0.0, 0.0, -1.0]);
    let whole = engine.picture().unwrap();
    assert!(engine.statistics().shadow_maps_drawn >= 25);
    for (screen, left) in screens.iter().zip([0, SIDE / 2]) {
        let half = engine.picture_of(&screen.view(&view), [SIDE / 2, SIDE]).unwrap();
        assert_eq!(engine.statistics().shadow_maps_drawn, 0);
        for [x, y] in (0..SIDE / 2).flat_map(|x| (0..SIDE).map(move |y| [x, y])) {
            assert_pixel_bytes(&half, [x, y], pixel(&whole, [left + x, y]));
        }
    }
}

const SWAYING: &str = "[[FX]]
context SHADOWMAP { VertexShader = compile WGSL VS; PixelShader = compile WGSL FS; CullMode = None; }
[[VS]]
@vertex
fn main(@builtin(instance_index) index: u32, @location(0) position: vec3f) -> @builtin(position) vec4f {
    return frame.clip_from_world * vec4f(vec4f(position * fract(frame.time + 0.5), 1.0) * instances[index].world, 1.0);
}
[[FS]]
@fragment
fn main() {}
";

/// Opens a scene with a caster of each kind, under a sun and more lamps than there are pages.
pub fn busy_scene(fixture: &Fixture) -> Engine {
    let mut wide = Morph { name: "wide".into(), vertices: vec![1, 2], ..Morph::default() };
    wide.differences[0] = vec![[1.0, 0.0, 0.0]; 2];
    fixture.write("morphing.geo", Geometry { morphs: vec![wide], ..square_geometry() }.write());
    fixture.write("height.png", HeightMap { size: [8, 8], values: vec![20_000; 64] }.write());
    fixture.write("swaying.shader", SWAYING);
    fixture.material("swaying", "", "swaying.shader", "");
    fixture.model_material("guard", "", WHITE, 1.0, &flag("_F05_AlphaTest"));
    fixture.glass("glass", BLUE, 0.5);
    fixture.model_material("screen", "", WHITE, 1.0, &format!(r#"{UNLIT}<Sampler name="albedoMap" map="cctv"/>"#));
    let figure = crate::skins::figure_on_one_joint(fixture);
    vizir::import(figure, fixture.path("figure"), &Default::default()).unwrap();

    let lamp = |index: i32| {
        let [x, y] = [index % 3, index / 3].map(|at| 5 * at - 5);
        let kind = if index % 4 == 0 { "point" } else { "spot" };
        format!(
            r#"<Light name="Lamp{index}" type="{kind}" tx="{x}" ty="{y}" tz="-5" radius="6" colMult="0.6" shadowMapCount="1"/>"#
        )
    };
    let small = |name: &str, x: i32, y: i32| format!(r#"name="{name}" tx="{x}" ty="{y}" tz="-6.5" sx="0.5" sy="0.5""#);
    let nodes = [
        (0..9).map(lamp).collect(),
        r#"<Light type="directional" ry="30" colMult="0.2" radius="12" shadowMapCount="1"/>"#.into(),
        wall("matt", 8.0),
        square("matt", &small("Box", 0, 0)),
        square("guard", &small("Guard", 5, 0)),
        square("glass", &small("Pane", 0, 5)),
        square("swaying", &small("Flag", 5, 5)),
        square("matt", &small("Sail", -5, 0)).replace("square.geo", "morphing.geo"),
        format!(r#"<Reference sceneGraph="figure/figure.scene.xml" {}/>"#, small("Figure", -5, 5)),
        r#"<Terrain name="Land" heightmap="height.png" tx="4" ty="-4" tz="-8" rx="90" sx="2" sy="2" sz="2"/>"#.into(),
        r#"<Blocks name="Site" store="site" viewDistance="20" tx="-5" ty="-5" tz="-7" sx="0.5" sy="0.5" sz="0.5"/>"#
            .into(),
        // From the monitor's camera this model is too far away to show, and so to cast a shadow.
        square("matt", &format!(r#"{} lodDist1="14""#, small("Sign", 0, -5))),
    ];
    fixture.engine(&nodes.concat())
}

fn random_edit(rng: &mut fastrand::Rng, step: usize) -> Value {
    let [a, b, c] = [(); 3].map(|()| rng.f64());
    let node = rng.choice(["Box", "Guard", "Pane", "Sail", "Figure"]);
    let lamp = format!("Lamp{}", rng.u32(0..9));
    match step % 16 {
        0 => json!({"cmd": "set", "node": node, "position": [10.0 * a - 5.0, 5.0 * b, -6.5]}),
        1 => json!({"cmd": "camera", "position": [4.0 * a - 2.0, 4.0 * b - 2.0, 2.0 * c]}),
        2 => json!({"cmd": "set", "node": node, "opacity": 0.3 + 0.7 * a}),
        3 => json!({"cmd": "morph", "node": "Sail", "target": "wide", "weight": a}),
        4 => json!({"cmd": "set", "node": "J0", "position": [a, b, 0]}),
        5 => {
            json!({"cmd": "material", "material": "guard", "uniform": "matDiffuseCol", "value": [1, 1, 1, step / 16 % 2]})
        }
        6 => json!({"cmd": "material", "node": "Pane", "uniform": "matDiffuseCol", "value": [a, b, 1, c]}),
        7 => json!({"cmd": "step", "seconds": a}),
        8 => json!({"cmd": "terrain_set", "node": "Land", "at": [rng.u32(2..6), 3], "heights": [[0.6 + 0.4 * a]]}),
        9 => json!({"cmd": "block_set", "node": "Site", "at": [step / 16, 0, 0, 2], "material": "stone"}),
        10 => json!({"cmd": "light", "node": lamp, "radius": 4.0 + 4.0 * a, "fov": 60.0 + 100.0 * b}),
        11 => json!({"cmd": "set", "node": node, "visible": a < 0.5}),
        12 => json!({"cmd": "set", "node": lamp, "position": [8.0 * a - 4.0, 8.0 * b - 4.0, -5]}),
        13 => json!({"cmd": "add", "name": "Extra", "xml": square("matt", ""), "position": [a, b, -7]}),
        14 => json!({"cmd": "camera", "target": [8.0 * a - 4.0, 0, -8]}),
        _ => json!({"cmd": "remove", "node": "Extra"}),
    }
}

/// While a target is bound, any caster may read it, and so nothing is cached.
pub fn uncached_fixture() -> Fixture {
    let target = ("<CommandQueue>", r#"<Setup><RenderTarget id="T" numColBufs="1"/></Setup><CommandQueue>"#);
    let binding = ("<DrawShadows", r#"<BindBuffer sampler="unused" sourceRT="T" bufIndex="0"/><DrawShadows"#);
    fixture(128, &[PHYSICAL[0], PHYSICAL[1], target, binding])
}

#[test]
fn the_cache_changes_no_picture() {
    let fixtures = [fixture(128, &PHYSICAL), uncached_fixture(), fixture(128, &PHYSICAL)];
    let [mut cached, mut uncached] = [0, 1].map(|index| busy_scene(&fixtures[index]));
    let mut rng = fastrand::Rng::with_seed(3);
    let mut edits: Vec<_> = (0..48).map(|step| random_edit(&mut rng, step)).collect();
    let cctv =
        format!(r#"<Group><Camera outputTex="cctv" tz="9" {LENS}/>{}</Group>"#, square("screen", r#"tx="3" tz="-4""#));
    edits.insert(32, json!({"cmd": "add", "name": "Cctv", "xml": cctv}));
    let mut drawn = [0; 2];
    for edit in &edits {
        let [a, b] = [(&mut cached, 0), (&mut uncached, 1)].map(|(engine, index)| {
            reply_to(engine, edit.clone());
            let picture = engine.picture().unwrap();
            drawn[index] += engine.statistics().shadow_maps_drawn;
            picture
        });
        println!("{edit}");
        assert_similar(&a, &b, 0, 0);
    }
    assert!(3 * drawn[0] < 2 * drawn[1], "{drawn:?}");

    let fresh = &mut busy_scene(&fixtures[2]);
    edits.into_iter().for_each(|edit| _ = reply_to(fresh, edit));
    assert_similar(&cached.picture().unwrap(), &fresh.picture().unwrap(), 0, 0);
}

#[test]
fn no_surface_shadows_itself_however_the_light_grazes_it() {
    for (side, edits) in [(128, &PHYSICAL[..]), (128, &[])] {
        let mut fixture = fixture(side, edits);
        fixture.png("bumps.png", [2, 1], |x, _| [78 + 100 * x as u8, 128, 245, 255]);
        let bumps = flag("_F02_NormalMapping") + &nearest_sampler("normalMap", "bumps.png", "");
        fixture.model_material("bumpy", "", WHITE, 1.0, if edits.is_empty() { "" } else { &bumps });
        let lights = r#"<Group name="Pivot" tz="-4"><Light name="Sun" type="directional" shadowMapCount="3" radius="20"/>
            <Light name="Lamp" type="point" tz="7" shadowMapCount="1"/></Group>"#;
        let mut engines = [true, false].map(|shadows| {
            fixture.settings.shadows = shadows;
            fixture.engine(&[DARK, lights, &wall("bumpy", 4.0)].concat())
        });
        for degrees in [0.0, 30.0, 60.0, 75.0, 83.0, 87.0] {
            let rotation = glam::DQuat::from_rotation_z(0.6) * glam::DQuat::from_rotation_y(f64::to_radians(degrees));
            let [shadowed, plain] = engines.each_mut().map(|engine| {
                reply_to(engine, json!({"cmd": "set", "node": "Pivot", "rotation": rotation}));
                engine.picture().unwrap()
            });
            assert_similar(&shadowed, &plain, 1, 0);
        }
    }
}

#[test]
fn a_physical_shadow_starts_at_its_casters_foot_and_has_a_wide_smooth_edge() {
    // A fin stands on the wall, edge on to the eye. A texel of the sun's map is about a pixel.
    let fin = square("matt", r#"tz="-3" ry="90" sy="2""#);
    let nodes =
        [DARK, r#"<Light type="directional" ry="45" shadowMapCount="1" radius="5"/>"#, &wall("matt", 4.0), &fin];
    let [plain, soft] = [&[][..], &PHYSICAL].map(|edits| fixture(128, edits).picture(&nodes.concat()));
    let lit = 0.5f64.sqrt();
    assert!(red(&soft, [29, 32]) < 0.1 * lit && red(&soft, [30, 32]) < 0.5 * lit);
    assert_pixel(&soft, [36, 32], [lit; 3]);
    let edge = |picture: &Picture| Vec::from_iter((6..24).map(|x| red(picture, [x, 32]) / lit));
    let width = |picture| edge(picture).iter().filter(|share| (0.03..0.97).contains(*share)).count();
    assert!(edge(&soft).is_sorted_by(|a, b| a >= b), "{:?}", edge(&soft));
    assert!(width(&soft) > width(&plain), "{:?} and {:?}", edge(&soft), edge(&plain));
}

#[test]
fn cascades_blend_into_each_other() {
    // The shadow of a long rail runs through both cascades, and is too thin for the second to hold it whole.
    let rail = square("matt", r#"ty="2" tz="-30" rx="-90" sx="0.25" sy="60""#);
    let floor = square("matt", r#"ty="-8" tz="-30" rx="-90" sx="60" sy="60""#);
    let sun = r#"<Light type="directional" rx="-90" shadowMapCount="2" radius="60" shadowSplitLambda="0.6"/>"#;
    let mut fixture = fixture(256, &PHYSICAL);
    fixture.settings.size = [511; 2];
    let picture = fixture.picture(&[DARK, sun, &rail, &floor].concat());
    let along: Vec<f64> = (300..500).map(|y| red(&picture, [255, y])).collect();
    let rise = along[0] - along[199];
    assert!(rise > 0.2 && along.array_windows().all(|[a, b]| (a - b).abs() < rise / 4.0), "{along:?}");
}

#[test]
fn glass_tints_what_lies_behind_it_and_nothing_before_it() {
    for light in [r#"type="directional" ry="45" radius="20""#, r#"type="spot" tx="4" ry="45" radius="1e4""#] {
        let fixture = fixture(512, &PHYSICAL);
        let tint = [1.0, 0.5, 0.1];
        let tinted = uniform("matTint", &tint) + &flag("_F31_Tinted");
        fixture.model_material("filter", r#"class="Translucent""#, BLACK, 0.0, &tinted);
        fixture.glass("smoked", BLACK, 0.25);
        // The camera sees the panes edge on, or not at all.
        let panes = square("filter", r#"name="Filter" tx="2" tz="-2" ry="45" sx="0.4" sy="0.4""#)
            + &square("smoked", r#"name="Smoked" tx="3" tz="-1" ry="45" sx="0.4" sy="0.4""#)
            + &square("filter", r#"tx="-1" tz="-5" ry="45" sx="0.5" sy="3""#);
        let engine = &mut fixture.engine(&format!(r#"{DARK}<Light {light} shadowMapCount="2"/>{}"#, wall("matt", 4.0)));
        let bare = engine.picture().unwrap();
        let lit = linear(pixel(&bare, MIDDLE));
        reply_to(engine, json!({"cmd": "add", "name": "Panes", "xml": format!("<Group>{panes}</Group>")}));
        let picture = engine.picture().unwrap();
        assert_pixel(&picture, MIDDLE, product(lit, tint).map(|light| 0.75 * light));
        assert_pixel_bytes(&picture, TOP, pixel(&bare, TOP));

        run(engine, r#"{"cmd": "set", "node": "Filter", "opacity": 0.5}"#);
        assert_pixel(&engine.picture().unwrap(), MIDDLE, product(lit, tint.map(|share| 0.75 * (0.5 + 0.5 * share))));
        // The panes are now behind the wall, which no longer casts a shadow.
        let sheer = wall("matt", 4.0).replace("<Mesh ", r#"<Mesh castsShadows="false" "#);
        let behind = format!(r#"{DARK}<Light {light} shadowMapCount="2"/>{sheer}{}"#, wall("filter", 4.5));
        assert_pixel(&fixture.picture(&behind), MIDDLE, lit);
    }
}
