//! How terrain looks, alone and among meshes.

use super::write_heights;
use crate::support::*;
use vizir::{Picture, View};

const AMBIENT: &str = r#"<Light type="Ambient"/><Light type="Directional" col_R="0" col_G="0" col_B="0"/>"#;

/// A terrain that stands before the eye like a wall, 10 m off where its height is 0, with its rows running downwards.
fn upright(attributes: &str) -> String {
    let placement = r#"tx="-10" ty="10" tz="-10" rx="90" sx="20" sy="4" sz="20""#;
    format!(r#"<Terrain heightmap="height.png" colormap="color.png" {placement} {attributes}/>"#)
}

#[test]
fn colours_are_bilinear_or_those_of_whole_columns() {
    let fixture = Fixture::new();
    write_heights(&fixture, [2, 2], |_, _| 0.0);
    fixture.png("color.png", [2, 2], |i, j| [255 * i as u8, 255 * j as u8, 0, 255]);
    let picture = fixture.picture(&format!("{AMBIENT}{}", upright(r#"mode="columns""#)));
    for (at, color) in [([29, 29], BLACK), ([34, 2], RED), ([2, 34], GREEN), ([62, 62], [1.0, 1.0, 0.0])] {
        assert_pixel(&picture, at, color);
    }
    let [bounded, periodic] =
        ["", r#"periodic="true""#].map(|it| fixture.picture(&format!("{AMBIENT}{}", upright(it))));
    assert_pixel(&bounded, [16, 24], [16.5 / 32.0, 24.5 / 32.0, 0.0]);
    assert_pixel(&bounded, [48, 24], [1.0, 24.5 / 32.0, 0.0]);
    assert_pixel(&periodic, [48, 24], [15.5 / 32.0, 24.5 / 32.0, 0.0]);
}

#[test]
fn it_shares_depth_light_shadows_fog_and_glass_with_meshes() {
    // Flat ground, and a mesh in its place. A ridge stands in both: the higher columns, or a mesh as their top.
    let rest = format!(
        r#"<Light type="Directional" ry="-45" shadowMapCount="1" radius="14" col_R="0.5" col_G="0.5" col_B="0.5"/>
        <Light type="Point" tx="-5" ty="5" tz="-8" radius="9" col_G="0"/><Fog density="0.03" col_R="0"/>{}{}{}{}"#,
        square("paint", r#"tx="-2" ty="-3" tz="-8""#),
        square("red", r#"tx="-6" tz="-10" ry="40" sx="2""#),
        square("glass", r#"ty="6" tz="-10" ry="-40" sx="2""#),
        square("green", r#"tz="-12" sx="3" sy="3""#),
    );
    for pipeline in ["forward", "deferred", "hdr"] {
        let mut fixture = Fixture::with_small_shadow_maps(pipeline);
        fixture.settings.msaa = 4;
        fixture.glass("glass", BLUE, 0.5);
        fixture.model_material("paint", "", WHITE, 1.0, "");
        fixture.png("color.png", [1, 1], |_, _| [255; 4]);
        write_heights(&fixture, [8, 8], |i, _| if i == 4 { 0.5 } else { 0.0 });
        let ridge = square("paint", r#"tx="1.25" tz="-8" sx="1.25" sy="10""#);
        let meshes = fixture.picture(&format!("{rest}{ridge}{}", wall("paint", 10.0)));
        let terrain = fixture.picture(&format!("{rest}{}", upright(r#"mode="columns""#)));
        // The edges of shadows and of what pierces the ground may differ.
        assert_similar(&meshes, &terrain, 6, 200);
        let brightness = |at| pixel(&terrain, at)[1];
        let [lit, behind_ridge, behind_mesh] = [[60, 50], [44, 50], [29, 41]].map(brightness);
        assert!(behind_ridge + 30 < lit && behind_mesh + 30 < lit, "{pipeline}: {lit} {behind_ridge} {behind_mesh}");
    }
}

/// Rough ground of random colours, a metre for each texel, and the picture that it gives from a place.
fn rough(attributes: &str, material: &str) -> impl FnMut([f64; 3], [f64; 3]) -> Picture + use<> {
    let fixture = Fixture::new();
    let random = |i: u32, j: u32| fastrand::Rng::with_seed((i * 1000 + j).into()).f64();
    write_heights(&fixture, [100, 60], random);
    fixture.png("color.png", [100, 60], |i, j| [(255.0 * random(j, i).round()) as u8; 4]);
    fixture.write("land.material.xml", format!("<Material>{material}</Material>"));
    let maps = r#"heightmap="height.png" colormap="color.png" material="land.material.xml""#;
    let nodes = format!(
        r#"<Terrain {maps} periodic="true" sx="100" sz="60" {attributes}/><Light type="Directional" rx="-50"/>"#
    );
    let (mut scene, mut renderer) = fixture.open(&nodes).unwrap();
    move |eye, forward| {
        let view = View::look_at([0.0; 3], forward).with_pose(eye, forward, [0.0, 1.0, 0.0]);
        renderer.picture(&mut scene, &view).unwrap()
    }
}

#[test]
fn distant_ground_does_not_shimmer_and_reaches_the_horizon() {
    for mode in [r#"mode="smooth""#, r#"mode="columns""#] {
        let mut picture = rough(mode, "");
        // A pixel covers 6 texels or more, and the eye moves by one: a pixel that showed one texel would change at random.
        let [first, second] = [0.0, 0.6].map(|step| picture([step, 300.0 + step, step], [0.3, -0.25, -1.0]));
        assert_similar(&first, &second, 6, 0);
        // The horizon lies in row 13.
        (0..SIDE).for_each(|x| assert_pixel(&first, [x, 12], BACKGROUND));
        assert!((14 * SIDE..SIDE * SIDE).all(|at| (130..190).contains(&pixel(&first, [at % SIDE, at / SIDE])[0])));
    }
}

#[test]
fn it_repeats_exactly_however_far_one_flies() {
    let mut picture = rough("", "");
    let [home, far] = [0.0, 6e6].map(|away| picture([away + 0.3, 3.0, 0.7 - away], [1.0, -0.3, 0.4]));
    assert_similar(&home, &far, 1, 0);
    assert!(count_differing(&home, &picture([1.3, 3.0, 0.7], [1.0, -0.3, 0.4]), 20) > 1000);
}

#[test]
fn the_benchmarks_plain_march_and_supersampling_draw_the_same_land() {
    let flags = ["", r#"<ShaderFlag name="_F05_FixedSteps"/>"#, r#"<ShaderFlag name="_F04_EverySample"/>"#];
    let [plain, marched, sampled] = flags.map(|flag| rough(r#"sy="0.2""#, flag)([5.0, 20.0, 5.0], [1.0, -1.5, 0.4]));
    assert_similar(&plain, &marched, 30, 100);
    assert_similar(&plain, &sampled, 1, 0);
}

#[test]
fn horde3ds_terrain_is_drawn_in_its_own_pipeline() {
    let fixture = Fixture::new();
    let stage =
        r#"<ClearTarget depthBuf="true" colBuf0="true"/><DrawGeometry context="AMBIENT"/><DoForwardLightLoop/>"#;
    fixture.write(
        "pipelines/forward.pipeline.xml",
        format!("<Pipeline><CommandQueue><Stage id=\"A\">{stage}</Stage></CommandQueue></Pipeline>"),
    );
    fixture.write("shaders/terrain.shader", "[[FX]]\nsampler2D heightNormMap;\nsampler2D detailMap;\n");
    let maps = r#"<Sampler name="heightNormMap" map="packed.png"/><Sampler name="detailMap" map="detail.png"/>"#;
    fixture.material("old", "", "shaders/terrain.shader", maps);
    fixture.png("packed.png", [32, 32], |_, _| [128, 64, 7, 200]);
    fixture.png("detail.png", [2, 2], |_, _| [0, 200, 0, 255]);
    let node = r#"<Terrain heightmap="packed.png" material="old.material.xml" blockSize="17" tx="-50" ty="-3" tz="-50" sx="100" sy="2" sz="100"/>"#;
    let (scene, renderer) = fixture.open(node).unwrap();
    assert_eq!((scene.warnings().len(), renderer.warnings().len()), (0, 1));
    assert_mentions(&renderer.warnings()[0].to_string(), &["old.material.xml:2", "stands in"]);
    assert!((super::height(&mut fixture.engine(node), 1.0, 1.0) - (2.0 * 32_832.0 / 65_535.0 - 3.0)).abs() < 1e-9);
    let unlit = fixture.picture(node);
    assert_pixel_bytes(&unlit, TOP, [0; 3]);
    assert_pixel_bytes(&unlit, BOTTOM, [0, 174, 0]);
    let lamp = r#"<Light ty="2" tz="-3" rx="-90" shadowMapCount="1" col_G="0.25"/>"#;
    assert_pixel_bytes(&fixture.picture(&format!("{node}{lamp}")), BOTTOM, [0, 224, 0]);
}

#[test]
fn the_ray_tracer_sees_the_same_colours_and_slopes() {
    let mut fixture = Fixture::new();
    write_heights(&fixture, [5, 4], |i, j| f64::from((3 * i + j * j) % 5) / 8.0);
    fixture.png("color.png", [3, 3], |i, j| [255 - 60 * i as u8, 100 + 70 * j as u8, 90, 255]);
    let nodes = format!(r#"<Light type="Directional" rx="-20" ry="25"/>{}"#, upright(r#"periodic="true""#));
    let cast = fixture.picture(&nodes);
    fixture.settings.pipeline = Some("raytrace".into());
    assert_similar(&cast, &fixture.picture(&nodes), 3, 10);
}

#[test]
fn white_terrain_vanishes_in_the_path_tracers_furnace_and_grey_terrain_shades_itself() {
    let mut fixture = Fixture::with_pipeline("raytrace");
    fixture.settings.tonemap = vizir::ToneMapping::None;
    write_heights(&fixture, [5, 4], |i, j| f64::from((3 * i + j * j) % 5) / 8.0);
    crate::physical::write_map(&fixture, "grey.hdr", 8, |_| [0.5; 3]);
    let nodes = upright(r#"periodic="true""#) + r#"<Environment map="grey.hdr" background="false"/>"#;
    let [white, grey] = [255, 188].map(|albedo| {
        fixture.png("color.png", [1, 1], |_, _| [albedo, albedo, albedo, 255]);
        mean_green(&fixture.picture(&nodes))
    });
    // Level ground would give 0.2514.
    assert!((white - 0.5).abs() < 0.002 && (0.24..0.25).contains(&grey), "{white} {grey}");
}
