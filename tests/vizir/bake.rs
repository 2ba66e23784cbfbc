mod nested;
mod physical;
mod sky;
mod walls;

use crate::support::*;
use std::f64::consts::PI;
use vizir::{BakeOptions, Baked, Picture, Renderer, Scene, View, WarningKind};
use vizir_formats::geometry::Geometry;

/// The transforms that put a square on each side of the cube from -1 to 1, facing in: back, front, left, right, floor,
/// ceiling.
const SIDES: [&str; 6] = [
    r#"tz="-1""#,
    r#"tz="1" ry="180""#,
    r#"tx="-1" ry="90""#,
    r#"tx="1" ry="-90""#,
    r#"ty="-1" rx="-90""#,
    r#"ty="1" rx="90""#,
];
const LAMP: &str = r#"<Light name="Lamp" type="point" radius="1e4" colMult="0.5"/>"#;

/// Returns a fixture with a lit white material named "matt", and a black one named "lamp" that emits 1.
fn bake_fixture() -> Fixture {
    let fixture = Fixture::new();
    fixture.model_material("matt", "", WHITE, 1.0, "");
    fixture.model_material("lamp", "", BLACK, 1.0, &glow(1.0));
    fixture
}

fn glow(light: f64) -> String {
    format!(r#"<Uniform name="matEmissiveCol" a="{light}" b="{light}" c="{light}"/>"#)
}

fn options(texel: f64, rays: u32) -> BakeOptions {
    let mut options = BakeOptions::default();
    options.texel = Some(texel);
    options.rays = rays;
    options
}

#[track_caller]
fn bake(fixture: &Fixture, nodes: &str, options: &BakeOptions) -> Baked {
    vizir::bake(fixture.scene_file(nodes), &[], options, |_| true).unwrap().unwrap()
}

/// Bakes the nodes, and returns the picture from the origin, which the cube's back side fills.
#[track_caller]
fn baked(fixture: &Fixture, nodes: &str, texel: f64, rays: u32) -> Picture {
    bake(fixture, nodes, &options(texel, rays));
    fixture.picture(nodes)
}

/// Squares of a material on some of the [`SIDES`].
fn sides(material: &str, which: impl IntoIterator<Item = usize>) -> String {
    which.into_iter().map(|side| square(material, SIDES[side])).collect()
}

#[track_caller]
fn assert_mean(picture: &Picture, wanted: Color) {
    let pixels = picture.rgb().as_chunks().0;
    let mean = [0, 1, 2].map(|at| pixels.iter().map(|&it| linear(it)[at]).sum::<f64>() / pixels.len() as f64);
    println!("{mean:.4?} for {wanted:.4?}");
    assert!((0..3).all(|at| (mean[at] / wanted[at] - 1.0).abs() < 0.02), "{mean:?} is not within 2% of {wanted:?}");
}

#[test]
fn form_factors_of_parallel_and_perpendicular_plates_match_their_closed_forms() {
    let root = 2f64.sqrt();
    let parallel = 2.0 / PI * ((4.0f64 / 3.0).sqrt().ln() + 2.0 * root * root.recip().atan() - PI / 2.0);
    let perpendicular = (PI / 2.0 - root * root.recip().atan() + 0.75f64.ln() / 4.0) / PI;
    for (side, factor) in [(1, parallel), (4, perpendicular)] {
        let fixture = bake_fixture();
        fixture.model_material("matt", "", [0.8; 3], 1.0, "");
        let picture = baked(&fixture, &(sides("matt", [0]) + &sides("white", [side])), 0.125, 64);
        assert_mean(&picture, [0.8 * factor; 3]);
    }
}

#[test]
fn a_closed_furnace_settles_at_its_glow_over_what_it_absorbs() {
    let fixture = bake_fixture();
    let albedo = [0.2, 0.6, 0.9];
    fixture.model_material("furnace", "", albedo, 1.0, &glow(0.08));
    assert_mean(&baked(&fixture, &sides("furnace", 0..6), 0.4, 64), albedo.map(|albedo| 0.08 / (1.0 - albedo)));
}

#[test]
fn each_kind_of_lamp_bakes_as_it_shines_on_either_side_of_a_sheet() {
    let mut fixture = bake_fixture();
    fixture.model_material("sheet", r#"doubleSided="true""#, [0.9, 0.6, 0.3], 1.0, "");
    let lights = r#"<Light type="ambient" colMult="0.1"/><Light type="directional" ry="60" colMult="0.3"/>
        <Light type="point" tx="0.5" radius="3" attConstant="0" attQuadratic="2" col_R="0"/>
        <Light type="spot" ty="-0.3" tz="1" fov="100" hotspot="10" falloffExponent="2" colMult="0.4"/>"#;
    for (pipeline, placing) in [("forward", r#"tz="-1" sx="-1""#), ("deferred", r#"tz="-1" ry="180""#)] {
        fixture.settings.pipeline = Some(pipeline.into());
        let nodes = lights.to_owned() + &square("sheet", placing);
        _ = std::fs::remove_file(fixture.path("set.bake"));
        assert_similar(&fixture.picture(&nodes), &baked(&fixture, &nodes, 0.125, 16), 2, 0);
    }
}

#[test]
fn a_coloured_wall_bleeds_and_a_sun_with_shadow_maps_is_not_counted_twice() {
    let fixture = bake_fixture();
    fixture.model_material("matt", "", [0.5; 3], 1.0, "");
    fixture.model_material("rust", "", [0.9, 0.1, 0.1], 1.0, "");
    // The light falls straight on the floor, and grazes the back wall.
    for maps in [0, 1] {
        let sun = format!(r#"<Light type="directional" rx="-90" shadowMapCount="{maps}" radius="5"/>"#);
        let picture = baked(&fixture, &[sun, sides("matt", [0]), sides("rust", [4])].concat(), 0.25, 32);
        let [red, green, _] = linear(pixel(&picture, MIDDLE));
        // The form factor from the middle of the wall to the floor is 0.19.
        assert!((red / (0.5 * 0.9 * 0.19) - 1.0).abs() < 0.1 && green < red / 6.0, "{red} and {green}");
        let sun = format!(r#"<Light type="directional" shadowMapCount="{maps}" radius="5"/>"#);
        assert_pixel(&baked(&fixture, &(sun + &sides("matt", [0])), 1.0, 16), MIDDLE, [0.5; 3]);
    }
}

#[test]
fn glass_and_holes_let_light_through_and_a_solid_does_not() {
    let fixture = bake_fixture();
    fixture.glass("glass", WHITE, 0.25);
    fixture.png("holes.png", [1, 2], |_, y| [255, 255, 255, if y == 0 { 255 } else { 0 }]);
    let guard = r#"<Sampler name="albedoMap" map="holes.png"/><ShaderFlag name="_F05_AlphaTest"/>"#;
    fixture.model_material("guard", "", BLACK, 1.0, guard);
    let panes = square("glass", r#"tx="-1" tz="1" sy="2""#) + &square("guard", r#"tx="1" tz="1" sy="2""#);
    let picture = baked(&fixture, &[r#"<Light type="directional"/>"#, &panes, &sides("matt", [0])].concat(), 0.25, 16);
    assert_pixel(&picture, LEFT, [0.75; 3]);
    assert_pixel(&picture, [52, 12], BLACK);
    assert_pixel(&picture, [52, 52], WHITE);
}

#[test]
fn no_light_leaks_under_a_wall_of_any_thickness() {
    let mut fixture = bake_fixture();
    fixture.settings.msaa = 4;
    // The camera is in the right half of a closed cube, and the lamp in the left.
    for [left, right] in [[-0.25, -0.25], [-0.33, -0.31], [-0.7, -0.3]] {
        let wall =
            square("matt", &format!(r#"tx="{left}" ry="-90""#)) + &square("matt", &format!(r#"tx="{right}" ry="90""#));
        let nodes = [r#"<Light type="point" tx="-0.85" colMult="50"/>"#, &wall, &sides("matt", 0..6)].concat();
        assert_eq!(
            baked(&fixture, &nodes, 0.5, 16).rgb().iter().max(),
            Some(&0),
            "with the wall from {left} to {right}"
        );
    }
}

#[test]
fn the_dark_inside_a_box_or_a_crack_does_not_spread_round_it() {
    let fixture = bake_fixture();
    fixture.model_material("matt", "", [0.04; 3], 1.0, "");
    fixture.model_material("sheet", r#"doubleSided="true""#, BLACK, 1.0, "");
    // Two sheets stand out from the back wall, on both sides of its middle texels. They hide their backs, or show them.
    for paint in ["matt", "sheet"] {
        let sheet = |x: f64| square(paint, &format!(r#"tx="{x}" tz="-1" sx="0.5" ry="{}""#, 90.0 * x.signum()));
        let suns = r#"<Light type="directional" ry="60"/><Light type="directional" ry="-60"/>"#;
        let picture = baked(&fixture, &[suns, &sheet(0.02), &sheet(-0.02), &sides("matt", [0])].concat(), 0.25, 16);
        [[28, 32], [35, 32]].into_iter().for_each(|at| assert_pixel(&picture, at, [0.02; 3]));
    }
}

#[test]
fn a_surface_shows_no_seam_where_it_is_cut() {
    let fixture = bake_fixture();
    // Two triangles of two meshes, whose texels are out of step along the diagonal, under a lamp close to it.
    let positions = vec![[-1.0, -1.0, 0.0], [1.0, -1.0, 0.0], [1.0, 1.0, 0.0], [-3.0, 1.3, 0.0]];
    fixture.write("square.geo", Geometry { positions, ..square_geometry() }.write());
    let halves =
        [0, 3].map(|start| format!(r#"<Mesh material="matt.material.xml" batchStart="{start}" batchCount="3"/>"#));
    let nodes =
        format!(r#"<Light type="point" tz="-0.6"/><Model geometry="square.geo" tz="-1">{}</Model>"#, halves.concat());
    bake(&fixture, &nodes, &options(0.3, 16));
    let (mut scene, mut renderer) = fixture.open(&nodes).unwrap();
    for along in [-0.7, -0.4, -0.15, 0.0, 0.25, 0.5] {
        let view = scene.player().view().with_pose([along, along, -0.89], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]);
        let picture = renderer.picture(&mut scene, &view).unwrap();
        assert_pixel_bytes(&picture, [31, 31], pixel(&picture, [32, 32]));
    }
}

#[test]
fn a_moving_object_takes_the_light_of_its_place() {
    let fixture = bake_fixture();
    fixture.model_material("furnace", "", [0.5, 0.2, 0.0], 1.0, &glow(0.2));
    let cart = square("matt", r#"name="Cart" tz="-0.5" ry="30" rx="20" sx="0.2" sy="0.2""#);
    let nodes = sides("furnace", 0..6) + &cart;
    let mut options = options(0.5, 64);
    options.moving.push("Cart".into());
    assert_eq!(bake(&fixture, &nodes, &options).meshes, 6);
    let got = linear(pixel(&fixture.picture(&nodes), MIDDLE));
    assert!(got.iter().zip([0.4, 0.25, 0.2]).all(|(got, wanted)| (got / wanted - 1.0).abs() < 0.05), "{got:?}");

    // A node that was baked in the shade loses its light map when it moves, and gets it back when it returns.
    let shade = r#"<Light type="directional"/>"#.to_owned() + &square("red", r#"tz="1""#);
    let nodes = shade + &square("matt", r#"name="Cart" tz="-1" sx="0.5" sy="0.5""#);
    let at_home = baked(&fixture, &nodes, 0.5, 16);
    assert_pixel(&at_home, MIDDLE, BLACK);
    let (mut scene, mut renderer) = fixture.open(&nodes).unwrap();
    let mut put = |x: f64| {
        scene.place(scene.node("Cart").unwrap(), [x, 0.0, -1.0], [0.0, 0.0, 0.0, 1.0]).unwrap();
        let view = scene.player().view().with_pose([x, 0.0, 0.0], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]);
        renderer.picture(&mut scene, &view).unwrap()
    };
    assert_pixel(&put(50.0), MIDDLE, WHITE);
    assert_similar(&put(0.0), &at_home, 0, 0);
}

#[test]
fn a_bake_far_from_the_origin_looks_the_same() {
    let fixture = bake_fixture();
    let pictures = [0.0, 6e6].map(|x| {
        let nodes = format!(r#"<Group tx="{x}">{LAMP}{}</Group>"#, sides("matt", [0, 2, 4]));
        bake(&fixture, &nodes, &options(0.5, 16));
        let mut scene = Scene::open(fixture.path("set.scene.xml")).unwrap();
        let view = View::look_at([x, 0.0, 2.0], [x, 0.0, 0.0]);
        Renderer::new(&GPU, &scene, &fixture.settings).unwrap().picture(&mut scene, &view).unwrap()
    });
    assert_similar(&pictures[0], &pictures[1], 1, 0);
}

#[test]
fn an_interrupted_bake_keeps_the_old_one_and_goes_on_to_the_same_result_on_any_number_of_cores() {
    let fixture = bake_fixture();
    let nodes = LAMP.to_owned() + &sides("matt", [0, 4]);
    let read = || std::fs::read(fixture.path("set.bake")).unwrap();
    bake(&fixture, &nodes, &options(0.25, 16));
    let whole = read();
    bake(&fixture, &nodes, &options(1.0, 16));
    let old = read();
    assert!(
        vizir::bake(fixture.path("set.scene.xml"), &[], &options(0.25, 16), |share| share < 0.6).unwrap().is_none()
    );
    assert!(read() == old && old != whole);

    // As if the bake had been killed in the middle of a batch.
    let checkpoint = std::fs::read(fixture.path("set.bake.unfinished")).unwrap();
    fixture.write("set.bake.unfinished", &checkpoint[..checkpoint.len() - 7]);
    assert_mentions(
        &expect_exit(&mut fixture.command("bake . --texel 0.25"), 1)[1],
        &["set.bake.unfinished", "--texel 0.25 --rays 16"],
    );
    let [result, notes] =
        expect_exit(fixture.command("bake . --texel 0.25 --rays 16").env("RAYON_NUM_THREADS", "3"), 0);
    assert_mentions(&result, &["set.bake: 2 meshes, 162 texels of 0.25 m"]);
    assert_mentions(&notes, &["baking: 100%", "% was taken over"]);
    assert!(read() == whole && !fixture.path("set.bake.unfinished").exists());
}

#[test]
fn the_ray_tracer_shows_the_same_baked_light_and_a_baked_lamp_says_that_it_cannot_change() {
    let mut fixture = bake_fixture();
    let cart = square("matt", r#"name="Cart" tz="-0.5" ry="30" rx="20" sx="0.2" sy="0.2""#);
    let nodes = LAMP.replace("type", r#"tx="0.6" ty="0.3" type"#) + &sides("matt", [0, 2, 4]) + &cart;
    let mut options = options(0.25, 16);
    options.moving.push("Cart".into());
    bake(&fixture, &nodes, &options);
    let drawn = fixture.picture(&nodes);
    let reply = run(&mut fixture.engine(&nodes), r#"{"cmd": "set", "node": "Lamp", "visible": false}"#);
    assert_mentions(&serde_json::json!(reply)["warnings"].to_string(), &["Lamp", "--moving"]);
    fixture.settings.pipeline = Some("raytrace".into());
    assert_similar(&fixture.picture(&nodes), &drawn, 3, 8);
}

#[test]
fn a_bake_that_no_longer_fits_is_reported_and_not_used() {
    let fixture = bake_fixture();
    let nodes = LAMP.to_owned() + &square("matt", r#"name="Desk" tz="-1""#);
    bake(&fixture, &nodes, &options(1.0, 16));
    let warnings = |nodes: &str| Scene::open(fixture.scene_file(nodes)).unwrap().warnings().to_vec();
    let reports = |nodes: &str, words: &str| {
        let [warning] = &warnings(nodes)[..] else { panic!("no warning that {words}") };
        assert_eq!(warning.kind(), WarningKind::Bake);
        assert_mentions(&warning.to_string(), &["set.bake", words, "vizir bake"]);
    };
    assert_eq!(warnings(&(nodes.replace("Desk", "Table") + r#"<Fog density="1"/>"#)), []);
    reports(&nodes.replace("-1", "-1.01"), r#""Desk" has moved"#);
    reports(&nodes.replace("matt", "lamp"), r#""Desk" has another material"#);
    reports(&nodes.replace(r#"batchCount="6""#, r#"batchCount="3""#), r#""Desk" has another shape"#);
    reports(&(nodes.clone() + &square("matt", r#"name="Chair""#)), r#""Chair" is new"#);
    reports(&nodes.replace(LAMP, ""), r#""Lamp" is gone"#);
    let dimmed = nodes.replace("0.5", "0.2");
    reports(&dimmed, r#""Lamp" gives other light"#);
    assert_pixel(&fixture.picture(&dimmed), MIDDLE, [0.2 + 0.04; 3]);
    fixture.write("set.bake", &std::fs::read(fixture.path("set.bake")).unwrap()[..100]);
    reports(&nodes, "damaged");
}

#[test]
fn a_bake_refuses_what_it_cannot_do_and_touches_no_file_of_the_users() {
    let fixture = bake_fixture();
    let bake_error =
        |flags: &str| expect_exit(&mut fixture.command(&format!("bake set.scene.xml {flags}")), 1)[1].clone();
    fixture.scene_file(&sides("matt", [0]));
    assert_mentions(&bake_error("--texel 1"), &["no light"]);
    fixture.scene_file(&(LAMP.to_owned() + &sides("red", [0])));
    assert_mentions(&bake_error(""), &["nothing can take a light map"]);
    fixture.scene_file(&(LAMP.to_owned() + &sides("matt", [0])));
    assert_mentions(&bake_error("--texel 0.0001"), &["4096 by 4096", "larger texel"]);
    assert_mentions(&bake_error("--texel NaN"), &["0.0001 to 1000"]);
    assert_mentions(&bake_error("--rays 0"), &["16 to 65536"]);
    assert_mentions(&bake_error("--moving Cart"), &["no node is named"]);
    for name in ["set.bake", "set.bake.unfinished"] {
        let notes = fixture.write(name, "my notes");
        assert_mentions(&bake_error(""), &[name, "move it away"]);
        assert_eq!(std::fs::read_to_string(&notes).unwrap(), "my notes");
        std::fs::remove_file(notes).unwrap();
    }
}

#[test]
fn triangles_without_area_are_counted() {
    let fixture = bake_fixture();
    fixture.write("square.geo", Geometry { indices: vec![0, 1, 2, 2, 2, 0], ..square_geometry() }.write());
    let nodes = [LAMP, &sides("matt", [0]), &square("matt", r#"sx="0" sy="0""#)].concat();
    assert_mentions(
        &bake(&fixture, &nodes, &options(1.0, 16)).warnings[0].to_string(),
        &["1 of the mesh's triangles have no area"],
    );
    assert!(pixel(&fixture.picture(&nodes), [40, 40])[0] > 150);
}

#[test]
fn what_a_surface_mirrors_is_not_bounced_as_diffuse_light() {
    let fixture = bake_fixture();
    let reflectance = r#"<Uniform name="matReflectCol" a="0" b="0.5" c="1"/>"#;
    fixture.model_material("polished", "", [0.8; 3], 1.0, reflectance);
    let nodes = [r#"<Light type="directional" rx="-90"/>"#, &sides("matt", [0]), &sides("polished", [4])].concat();
    let [red, green, blue] = linear(pixel(&baked(&fixture, &nodes, 0.25, 32), MIDDLE));
    assert!(red > 0.1 && (green / red - 0.5).abs() < 0.02 && blue == 0.0, "{red}, {green} and {blue}");

    fixture.model_material("polished", "", [0.8; 3], 1.0, "");
    assert_mentions(
        &Scene::open(fixture.scene_file(&nodes)).unwrap().warnings()[0].to_string(),
        &["has another material"],
    );
}

#[test]
fn holes_lie_where_a_clamped_map_of_an_authors_shader_has_them() {
    let fixture = bake_fixture();
    fixture.png("holes.png", [1, 2], |_, y| [0, 0, 0, if y == 0 { 255 } else { 0 }]);
    fixture.write("own.shader", "[[FX]]\nsampler2D albedoMap;\nfloat4 matUvTransform;\n");
    // Below the image, v runs through the solid row if it wraps, and stays in the clear one if it is clamped.
    let body = r#"<Sampler name="albedoMap" map="holes.png" addressV="Clamp"/><ShaderFlag name="_F05_AlphaTest"/>
        <Uniform name="matUvTransform" a="1" b="2" d="-1"/>"#;
    fixture.material("guard", "", "own.shader", body);
    let nodes = [r#"<Light type="directional"/>"#, &square("guard", r#"tz="1""#), &sides("matt", [0])].concat();
    let picture = baked(&fixture, &nodes, 0.125, 16);
    assert_pixel(&picture, [32, 3], BLACK);
    assert_pixel(&picture, [32, 40], WHITE);
}

/// The sample has links, maps, a mirror and a shader of its own, for which version 2 has other checksums.
#[test]
fn a_bake_of_version_1_fits_its_scene_until_a_material_changes() {
    let fixture = Fixture::new();
    let sample = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/vizir/bake/v1");
    for entry in sample.read_dir().unwrap().map(Result::unwrap) {
        std::fs::copy(entry.path(), fixture.path("").join(entry.file_name())).unwrap();
    }
    let mut engine = vizir::Engine::new(Scene::open(fixture.path("room.scene.xml")).unwrap(), None);
    assert_eq!(engine.scene().warnings(), []);
    let reply = run(&mut engine, r#"{"cmd": "light", "node": "Lamp", "color": [1, 0, 0]}"#);
    assert_mentions(&serde_json::json!(reply)["warnings"].to_string(), &["Lamp", "baked"]);

    let paint = std::fs::read_to_string(fixture.path("paint.material.xml")).unwrap();
    fixture.write("paint.material.xml", paint.replace("0.2", "0.3"));
    let scene = Scene::open(fixture.path("room.scene.xml")).unwrap();
    assert_mentions(&scene.warnings()[0].to_string(), &[r#""Pane" has another material"#]);
}
