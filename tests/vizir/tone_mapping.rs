//! Exposure, tone mapping and the resolve of the `physical` pipeline, by docs/picture.md.

use crate::support::*;
use std::f64::consts::PI;
use vizir::{Renderer, Scene, SceneSource, ToneMapping};

const CURVES: [ToneMapping; 4] = [ToneMapping::Neutral, ToneMapping::Aces, ToneMapping::Agx, ToneMapping::None];

fn mapped(curve: ToneMapping, light: Color) -> Color {
    curve.map(light.map(|channel| channel as f32)).map(f64::from)
}

/// Writes a map of one radiance, which must be a power of two.
fn write_map(fixture: &Fixture, name: &str, radiance: f64) {
    let texel = [128, 128, 128, (129.0 + radiance.log2()) as u8];
    fixture.write(name, [&b"#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 2 +X 4\n"[..], &texel.repeat(8)].concat());
}

#[test]
fn the_shaders_curves_are_the_librarys() {
    let lights =
        [(LEFT, [0.02, 0.01, 0.03]), (RIGHT, [0.3, 0.15, 0.05]), (TOP, [1.5, 0.4, 0.1]), (BOTTOM, [0.5, 3.0, 9.0])];
    let mut fixture = Fixture::physical_without_effects();
    let mut nodes = String::new();
    for (index, (at, light)) in lights.into_iter().enumerate() {
        fixture.model_material(&index.to_string(), "", light, 1.0, UNLIT);
        let [x, y, z] = (sight(at) / -sight(at).z).into();
        nodes += &square(&index.to_string(), &format!(r#"tx="{x}" ty="{y}" tz="{z}" sx="0.2" sy="0.2""#));
    }
    fixture.settings.exposure = Some(2.0);
    for curve in CURVES {
        fixture.settings.tonemap = curve;
        let picture = fixture.picture(&nodes);
        for (at, light) in lights {
            assert_pixel(&picture, at, mapped(curve, light.map(|channel| 2.0 * channel)));
        }
    }
}

#[test]
fn the_curves_have_their_published_values() {
    let grey = |curve, light| mapped(curve, [light; 3])[1];
    // Neutral is 1 - 0.24² / (x - 0.04 + 0.24 - 0.76) above its knee.
    assert!((grey(ToneMapping::Neutral, 2.0) - 0.96).abs() < 1e-5);
    // ACES shows middle grey at about a tenth, and AgX near the middle of its codes.
    assert!((grey(ToneMapping::Aces, 0.18) - 0.1056).abs() < 1e-3);
    assert!((grey(ToneMapping::Agx, 0.18).powf(1.0 / 2.2) - 0.497).abs() < 5e-3);
}

#[test]
fn the_edge_of_a_bright_lamp_is_as_smooth_as_that_of_white_paper() {
    let mut fixture = Fixture::physical_without_effects();
    fixture.settings.msaa = 4;
    fixture.model_material("black", "", BLACK, 1.0, UNLIT);
    fixture.model_material("lamp", "", [500.0; 3], 1.0, UNLIT);
    let nodes = |material| wall("black", 3.0) + &square(material, r#"tz="-2" rz="10""#);
    let lamp = fixture.picture(&nodes("lamp"));
    fixture.settings.pipeline = Some("forward".into());
    let paper = fixture.picture(&nodes("white"));
    assert!(paper.rgb().iter().filter(|byte| (1..255).contains(*byte)).count() > 200);
    assert_similar(&lamp, &paper, 2, 0);
}

#[test]
fn dithering_keeps_the_mean_of_a_colour_between_two_codes() {
    let fixture = Fixture::physical_without_effects();
    let [low, high] = [40, 41].map(|code| linear([code; 3])[0]);
    fixture.model_material("between", "", [low + 0.4 * (high - low); 3], 1.0, UNLIT);
    let picture = fixture.picture(&wall("between", 2.0));
    assert!(picture.rgb().iter().all(|code| [40, 41].contains(code)));
    assert!(((mean_green(&picture) - low) / (high - low) - 0.4).abs() < 0.15);
    assert!(picture == fixture.picture(&wall("between", 2.0)));
}

#[test]
fn overlays_are_not_exposed_or_tone_mapped() {
    let mut fixture = Fixture::with_pipeline("physical");
    fixture.settings.exposure = Some(0.1);
    let picture = fixture.picture(r#"<Overlay width="1" height="1" col_R="1" col_G="0" col_B="1"/>"#);
    assert_pixel(&picture, MIDDLE, [1.0, 0.0, 1.0]);
}

#[test]
fn a_monitor_shows_what_the_eye_would_see() {
    let mut fixture = Fixture::physical_without_effects();
    fixture.settings.tonemap = ToneMapping::Aces;
    fixture.settings.exposure = Some(0.5);
    let light = [3.0, 0.8, 0.1];
    fixture.model_material("load", "", light, 1.0, UNLIT);
    fixture.model_material("screen", "", WHITE, 1.0, &format!(r#"{UNLIT}<Sampler name="albedoMap" map="feed"/>"#));
    let camera = format!(r#"<Camera ry="180" outputTex="feed" outputHeight="16" {LENS}/>"#);
    let nodes = wall("screen", 2.0) + &square("load", r#"tz="0.5" ry="180""#) + &camera;
    assert_pixel(&fixture.picture(&nodes), MIDDLE, mapped(ToneMapping::Aces, light.map(|channel| 0.5 * channel)));
}

/// A sun that shines on a wall with `share` times `white` lux, as an import writes it.
fn photometric_sun(share: f64, white: f64) -> String {
    format!(r#"<Light type="directional" colMult="{share}" photometricScale="{white}"/>"#)
}

#[test]
fn photometric_lights_have_their_true_strength_and_decide_the_exposure() {
    let mut fixture = Fixture::physical_without_effects();
    fixture.model_material("grey", "", [0.5; 3], 1.0, "");
    write_map(&fixture, "dim.hdr", 0.25);
    let wall = wall("grey", 2.0) + DARK;

    // 50,000 and 10,000 lux, from two imports.
    let suns = wall.clone() + &photometric_sun(0.5, 1e5) + &photometric_sun(1.0, 1e4);
    assert_pixel(&fixture.picture(&suns), MIDDLE, [0.5 * 0.6; 3]);
    let under_map = format!(r#"{wall}{}<Environment map="dim.hdr"/>"#, photometric_sun(0.1, 30.0));
    assert_pixel(&fixture.picture(&under_map), MIDDLE, [0.5 * (0.25 + 3.0 / PI); 3]);
    assert_pixel(&fixture.picture(&(wall + r#"<Light type="directional" colMult="40"/>"#)), MIDDLE, [0.5; 3]);

    fixture.settings.exposure = Some(2e-5);
    assert_pixel(&fixture.picture(&suns), MIDDLE, [2e-5 * 0.5 * 6e4 / PI; 3]);
}

#[test]
fn the_exposure_does_not_follow_a_light_that_is_switched_off() {
    let fixture = Fixture::physical_without_effects();
    fixture.model_material("grey", "", [0.5; 3], 1.0, "");
    let lights = r#"<Light name="Sun" type="directional" colMult="10"/><Light type="ambient" colMult="1"/>"#;
    let mut engine = fixture.engine(&(wall("grey", 2.0) + lights));
    run(&mut engine, r#"{"cmd":"set","node":"Sun","visible":false}"#);
    assert_pixel(&engine.picture().unwrap(), MIDDLE, [0.05; 3]);
}

#[test]
fn an_exposure_is_refused_out_of_range_and_named_where_it_does_nothing() {
    let mut fixture = Fixture::with_pipeline("forward");
    for exposure in [0.0, -1.0, f64::NAN, 1e30] {
        fixture.settings.exposure = Some(exposure);
        assert_mentions(&fixture.open_error(""), &["exposure", "1e-9 to 1e9"]);
    }
    fixture.settings.exposure = Some(2.0);
    let (_, renderer) = fixture.open("").unwrap();
    assert_mentions(&renderer.warnings()[0].to_string(), &["\"forward\"", "exposure"]);
}

#[test]
fn a_faulty_tone_map_command_is_refused_with_its_line() {
    let fixture = Fixture::with_pipeline("own.pipeline.xml");
    for (from, to, cause) in [
        (r#"format="RGBA16F""#, r#"format="RGBA16F" scale="0.5""#, "picture's size"),
        (r#"format="RGBA16F""#, "", "floating-point"),
        (r#"<SwitchTarget target=""/>"#, "", "another target"),
        (r#"conventions="Vizir""#, "", "conventions"),
        (r#"bloom=""#, r#"bloom="7"#, "0 to 1"),
    ] {
        let text = vizir::builtin("pipelines/physical.pipeline.xml").unwrap().replace(from, to);
        let line = 1 + text.lines().position(|line| line.contains("<ToneMap")).unwrap();
        fixture.write("own.pipeline.xml", text);
        assert_mentions(&fixture.open_error(""), &[&format!("own.pipeline.xml:{line}:"), cause]);
    }
}

#[test]
fn a_pipeline_of_ones_own_can_draw_geometry_after_its_tone_map() {
    let mut fixture = Fixture::physical_without_effects();
    let after = r#"<ClearTarget depthBuf="true"/><DrawGeometry context="OPAQUE" class="Symbol"/><DrawOverlays"#;
    let text = vizir::builtin("pipelines/physical.pipeline.xml").unwrap();
    fixture.write("own.pipeline.xml", text.replace("<DrawOverlays", after));
    fixture.model_material("symbol", r#"class="Symbol""#, RED, 1.0, UNLIT);
    fixture.settings.pipeline = Some("own.pipeline.xml".into());
    fixture.settings.exposure = Some(0.25);
    fixture.settings.msaa = 4;
    let picture = fixture.picture(&(wall("white", 2.0) + &square("symbol", r#"tz="-4""#)));
    assert_pixel(&picture, MIDDLE, RED);
    assert_pixel(&picture, LEFT, [0.25; 3]);
}

#[test]
fn a_given_environment_lights_a_scene_unless_that_has_its_own() {
    let fixture = Fixture::new();
    fixture.model_material("grey", "", [0.5; 3], 1.0, "");
    write_map(&fixture, "maps/given.hdr", 0.5);
    write_map(&fixture, "own.hdr", 0.125);
    fixture.write("inner.scene.xml", r#"<Group><Environment map="own.hdr"/></Group>"#);
    let flags = "--environment maps/given.hdr --tonemap none --bloom off --ambient-occlusion off --size 64x64";
    for (own, radiance) in [("", 0.5), (r#"<Reference sceneGraph="inner.scene.xml"/>"#, 0.125)] {
        fixture.scene_file(&(square("grey", r#"tz="-4""#) + own));
        let [_, log] = fixture.vizir(&format!("render set.scene.xml {flags} --exposure 1.5 -o out.png"));
        assert_eq!(log.contains("given.hdr is not used"), !own.is_empty(), "{log}");
        for (at, light) in [(MIDDLE, 0.5 * radiance), (LEFT, radiance)] {
            assert!((linear(saved_pixel(&fixture.path("out.png"), at))[1] / (1.5 * light) - 1.0).abs() < 0.04);
        }
    }
    let [_, error] = expect_exit(&mut fixture.command("info set.scene.xml --environment lost.hdr"), 1);
    assert_mentions(&error, &["lost.hdr", "environment map"]);
}

#[test]
fn a_given_environment_is_watched_and_recorded_by_its_contents() {
    let fixture = Fixture::new();
    for (name, radiance) in [("first.hdr", 0.5), ("elsewhere/copy.HDR", 0.5), ("other.hdr", 0.25)] {
        write_map(&fixture, name, radiance);
    }
    let open = |map: &str| -> Scene {
        let mut source = SceneSource::new(fixture.scene_file(""));
        source.environment = Some(fixture.path(map));
        source.open().unwrap()
    };
    let scene = open("first.hdr");
    let renderer = Renderer::new(&GPU, &scene, &fixture.settings).unwrap();
    assert!(scene.files().contains(&fixture.path("first.hdr")));
    let mut engine = vizir::Engine::new(scene, Some(renderer));
    engine.record(fixture.path("lesson.vzr")).unwrap();
    engine.close().unwrap();

    let replay = |map| vizir::Replay::open(vizir::Engine::new(open(map), None), fixture.path("lesson.vzr"));
    replay("elsewhere/copy.HDR").unwrap();
    assert_mentions(&replay("other.hdr").unwrap_err().to_string(), &["--environment", "differs"]);
}
