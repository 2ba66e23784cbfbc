//! The sky: the sun and the moon, daylight, visibility, clouds and fades, in the rasteriser and the path tracer.

use crate::{physical::metallic_roughness, support::*};
use glam::DVec3;
use serde_json::{Value, json};
use std::time::Duration;
use vizir::{Engine, Picture, Replay, Scene, SceneSource};

const NOON: &str = r#"<Environment name="Sky" time="2026-06-21T12:00:00Z" latitude="50" longitude="0"/>"#;

/// Has no shadows, effects or curve, so that a pixel shows its light.
fn fixture() -> Fixture {
    let mut fixture = Fixture::physical_without_effects();
    fixture.settings.shadows = false;
    fixture.model_material("grey", "", [0.3; 3], 1.0, "");
    fixture.model_material("black", "", BLACK, 1.0, "");
    fixture
}

fn ground(depth: f64) -> String {
    square("grey", &format!(r#"ty="-{depth}" rx="-90" sx="20000" sy="20000""#))
}

fn set(engine: &mut Engine, mut fields: Value) -> Value {
    fields["cmd"] = "environment".into();
    reply_to(engine, fields)
}

fn look(engine: &mut Engine, towards: DVec3, degrees: f64) -> Picture {
    reply_to(engine, json!({"cmd": "camera", "position": [0, 0, 0], "target": towards, "yfov": degrees}));
    engine.picture().unwrap()
}

fn direction(position: &Value) -> DVec3 {
    let [azimuth, elevation] = ["azimuth", "elevation"].map(|key| position[key].as_f64().unwrap().to_radians());
    DVec3::new(azimuth.sin() * elevation.cos(), elevation.sin(), -azimuth.cos() * elevation.cos())
}

fn green(picture: &Picture, at: [u32; 2]) -> f64 {
    linear(pixel(picture, at))[1]
}

#[test]
fn the_sun_and_the_moon_are_where_the_almanac_has_them() {
    let mut engine = fixture().engine(NOON);
    // The worked example of NREL's report, whose site is 1,830 m up and so has a little less refraction.
    let reply =
        set(&mut engine, json!({"time": "2003-10-17T12:30:30-07:00", "latitude": 39.742476, "longitude": -105.1786}));
    let wanted = direction(&json!({"azimuth": 194.34024, "elevation": 90.0 - 50.11162}));
    assert!(direction(&reply["sun"]).angle_between(wanted).to_degrees() < 0.01, "{reply}");
    assert_eq!(reply["time"], "2003-10-17T19:30:30Z");

    // The points of greatest eclipse of two total ones.
    for (time, latitude, longitude) in [("2024-04-08T18:17:16Z", 25.29, -104.14), ("1999-08-11T11:03:05Z", 45.08, 24.3)]
    {
        let reply = set(&mut engine, json!({"time": time, "latitude": latitude, "longitude": longitude}));
        assert!(direction(&reply["sun"]).angle_between(direction(&reply["moon"])).to_degrees() < 0.1, "{reply}");
        assert!(reply["moon_phase"].as_f64().unwrap() < 1e-3);
    }
    // A total eclipse of the moon.
    assert!(set(&mut engine, json!({"time": "2025-03-14T06:58:00Z"}))["moon_phase"].as_f64().unwrap() > 0.999);

    set(&mut engine, json!({"time": "2026-01-01T00:00:00Z", "time_rate": 60}));
    engine.advance(Duration::from_secs(90));
    assert_eq!(set(&mut engine, json!({}))["time"], "2026-01-01T01:30:00Z");
    for time in ["0001-01-01T00:00:00+23:00", "2999-12-31T23:59:59Z"] {
        assert!(direction(&set(&mut engine, json!({"time": time, "latitude": 90}))["sun"]).is_normalized());
    }
}

#[test]
fn a_bad_value_states_its_range_and_changes_nothing() {
    let fixture = fixture();
    let mut engine = fixture.engine(NOON);
    let before = engine.snapshot().unwrap();
    for (field, words) in [
        (r#""clouds": 1.5"#, "clouds is 1.5, and must be 0 to 1"),
        (r#""visibility": 0"#, "must be 1 to 300000 m"),
        (r#""latitude": 91"#, "must be -90 to 90 degrees"),
        (r#""wind": [90, 0, 90]"#, "must be 0 to 100 m/s"),
        (r#""fade": -1"#, "must be 0 to 86400 s"),
        (r#""time": "noon""#, "RFC 3339"),
        (r#""time": "9999-01-01T00:00:00Z""#, "must be 1 to 2999"),
    ] {
        let command = format!(r#"{{"cmd": "environment", "rain": 0.5, {field}}}"#).parse().unwrap();
        assert_mentions(&engine.run(&command).unwrap_err().to_string(), &[words]);
    }
    set(&mut engine, json!({}));
    assert!(engine.snapshot().unwrap() == before);

    let error = |nodes: &str| Scene::open(fixture.scene_file(nodes)).unwrap_err().to_string();
    assert_mentions(&error(&NOON.replace("name=", "snow='2' name=")), &["set.scene.xml:2", "snow is 2"]);
    assert_mentions(&error(&NOON.replace("name=", "map='a.hdr' name=")), &["set.scene.xml:2", "not both"]);
    assert_mentions(&error("<Environment/>"), &["set.scene.xml:2", "a map, or a time"]);
    let no_sky = fixture.engine("").run(&r#"{"cmd": "environment", "rain": 1}"#.parse().unwrap());
    assert_mentions(&no_sky.unwrap_err().to_string(), &["no sky", "--environment sky"]);
}

#[test]
fn the_day_is_blue_the_sunset_red_and_the_night_dark_whatever_sun_the_export_had() {
    let fixture = fixture();
    let own_lights = r#"<Light type="Directional" rx="-90"/><Light type="Ambient"/>"#;
    let mut source = SceneSource::new(fixture.scene_file(&(ground(2.0) + own_lights)));
    source.environment = Some("sky".into());
    let scene = source.open().unwrap();
    let renderer = vizir::Renderer::new(&GPU, &scene, &fixture.settings).unwrap();
    let mut engine = Engine::new(scene, Some(renderer));
    let north_west = DVec3::new(-0.8, 0.0, -0.6);
    let mut at = |time: &str| {
        set(&mut engine, json!({"time": time}));
        look(&mut engine, north_west, 90.0)
    };
    let hours = ["06-21T12:00", "06-21T19:00", "06-21T20:05", "06-21T20:50", "12-09T00:00"];
    let pictures = hours.map(|hour| at(&format!("2026-{hour}:00Z")));
    let [noon, _, sunset, _, night] = &pictures;
    let [red, _, blue] = linear(pixel(noon, TOP));
    assert!(blue > 2.0 * red, "at noon {red}, {blue}");
    let [red, _, blue] = linear(pixel(sunset, [20, 31]));
    assert!(red > 2.0 * blue, "at sunset {red}, {blue}");
    let grounds = pictures.each_ref().map(|picture| green(picture, BOTTOM));
    assert!(grounds.is_sorted_by(|earlier, later| earlier > later), "{grounds:?}");
    assert!(grounds[0] > 0.3 && grounds[4] < 0.01 && green(night, TOP) < 0.03, "{grounds:?}");
}

#[test]
fn photometric_lamps_show_the_true_illuminance_of_day_and_twilight() {
    // A lamp of `lux` that doubles the ground's light is as bright as the sky. The times are noon, sunset and the end of civil
    // twilight, with their usual values under a clear sky. Those of twilight vary by a factor of two with the air.
    for (time, lux, spread) in [("12:00", 105_000.0, 1.15), ("20:12", 450.0, 2.0), ("20:57", 3.4, 2.0)] {
        let mut fixture = fixture();
        fixture.settings.exposure = Some(0.5);
        let lamp = format!(
            r#"<Light name="Lamp" type="Point" ty="50" radius="10000" photometricScale="0.001" colMult="{lux}e3"/>"#
        );
        let mut engine = fixture.engine(&(ground(2.0) + &lamp + &NOON.replace("12:00", time)));
        let with_lamp = green(&engine.picture().unwrap(), BOTTOM);
        run(&mut engine, r#"{"cmd": "set", "node": "Lamp", "visible": false}"#);
        let of_sky = green(&engine.picture().unwrap(), BOTTOM);
        let ratio = of_sky / (with_lamp - of_sky);
        assert!((1.0 / spread..spread).contains(&ratio), "at {time} the sky gives {} lux", ratio * lux);
    }
}

#[test]
fn contrast_falls_to_two_percent_at_the_visibility() {
    for pipeline in ["physical", "forward", "raytrace"] {
        let mut fixture = fixture();
        fixture.settings.pipeline = Some(pipeline.into());
        fixture.settings.samples = 1;
        let mut engine = fixture.engine(&(square("black", r#"name="Board" tx="-20" sx="20" sy="20""#) + NOON));
        let haze = |visibility| (json!({"visibility": visibility, "clouds": 1}), visibility);
        let ground_fog = (json!({"visibility": 300_000, "fog_top": 30, "fog_visibility": 200}), 200.0);
        for (fields, visibility) in [haze(300.0), haze(2000.0), ground_fog] {
            set(&mut engine, fields);
            for share in [0.25, 0.5, 1.0] {
                reply_to(
                    &mut engine,
                    json!({"cmd": "set", "node": "Board", "position": [-20, 0, -share * visibility]}),
                );
                let picture = look(&mut engine, DVec3::NEG_Z, 1.0);
                let contrast = 1.0 - green(&picture, [24, 31]) / green(&picture, [40, 31]);
                let wanted = 0.02f64.powf(share);
                assert!((contrast - wanted).abs() < 0.014, "{pipeline}: {contrast} at {share} of {visibility} m");
            }
        }
    }
}

#[test]
fn the_moon_is_lit_from_the_suns_side_and_stars_come_out() {
    let mut engine = fixture().engine(NOON);
    // At first quarter, after sunset, its western half is lit.
    let reply = set(&mut engine, json!({"time": "2026-01-26T18:30:00Z"}));
    let picture = look(&mut engine, direction(&reply["moon"]), 1.0);
    let (left, right) = (green(&picture, [22, 32]), green(&picture, [42, 32]));
    assert!(right > 0.5 && left < 0.2, "{left}, {right}");

    let mut stars = |fields| {
        set(&mut engine, fields);
        let picture = look(&mut engine, DVec3::new(0.0, 1.0, -1.0), 10.0);
        let row = |y| (1..SIDE).filter(|&x| pixel(&picture, [x, y])[1] > pixel(&picture, [x - 1, y])[1] + 12).count();
        (0..SIDE).map(row).sum::<usize>()
    };
    assert!(stars(json!({"time": "2026-12-09T00:00:00Z"})) >= 3);
    assert_eq!(stars(json!({"clouds": 1})), 0);
    assert_eq!(stars(json!({"time": "2026-12-09T12:00:00Z", "clouds": 0})), 0);
}

#[test]
fn clouds_shade_their_share_of_the_ground_and_drift_with_the_wind() {
    let mut engine = fixture().engine(&(ground(100.0) + NOON));
    // Straight down, with north up and 250 m to a pixel.
    let half = std::f64::consts::FRAC_1_SQRT_2;
    set(&mut engine, json!({"visibility": 300_000, "time_rate": 0}));
    reply_to(
        &mut engine,
        json!({"cmd": "camera", "position": [0, 0, 0], "rotation": [-half, 0, 0, half], "orthographic": 16_000}),
    );
    let pixels = || (0..SIDE).flat_map(|y| (0..SIDE).map(move |x| [x, y]));
    for cover in [0.3, 0.7] {
        set(&mut engine, json!({"clouds": cover}));
        let picture = engine.picture().unwrap();
        let sunny = pixels().map(|at| green(&picture, at)).fold(0.0, f64::max);
        let shaded = pixels().filter(|&at| green(&picture, at) < 0.85 * sunny).count() as f64 / f64::from(SIDE * SIDE);
        assert!((shaded - cover).abs() < 0.1, "{shaded} under {cover}");
    }

    // The wind sets in over 100 s. After 200 s the air has gone 1,500 m, and the clouds twice that.
    let before = engine.picture().unwrap();
    set(&mut engine, json!({"wind": [10, 0, 0], "fade": 100}));
    assert_similar(&engine.picture().unwrap(), &before, 0, 0);
    engine.advance(Duration::from_secs(200));
    let after = engine.picture().unwrap();
    let moved = |&[x, y]: &[u32; 2]| (green(&before, [x, y]) - green(&after, [x + 12, y])).abs() < 0.05;
    assert!(pixels().filter(|[x, _]| x + 12 < SIDE).all(|at| moved(&at)));
    assert!(count_differing(&before, &after, 20) > 500);
}

#[test]
fn each_change_fades_by_itself_and_replays_exactly() {
    let fixture = fixture();
    let nodes = ground(2.0) + NOON;
    let mut engine = fixture.engine(&nodes);
    set(&mut engine, json!({"time_rate": 0}));
    set(&mut engine, json!({"time": "2026-06-21T15:00:00Z", "clouds": 0.4, "visibility": 1000}));
    let halfway = engine.picture().unwrap();

    let mut engine = fixture.engine(&nodes);
    engine.record(fixture.path("lesson.jsonl")).unwrap();
    set(&mut engine, json!({"time_rate": 0, "visibility": 10_000}));
    set(&mut engine, json!({"time": "2026-06-21T18:00:00Z", "clouds": 0.8, "fade": 8}));
    engine.advance(Duration::from_secs(2));
    set(&mut engine, json!({"visibility": 100, "fade": 4}));
    engine.advance(Duration::from_secs(2));
    let live = engine.picture().unwrap();
    assert_similar(&live, &halfway, 1, 0);
    run(&mut engine, r#"{"cmd": "mark", "name": "halfway"}"#);
    set(&mut engine, json!({"wind": [5, 0, 0]}));
    engine.advance(Duration::from_secs(9));
    assert!(count_differing(&engine.picture().unwrap(), &live, 8) > 2000);
    run(&mut engine, r#"{"cmd": "reset", "to": "halfway"}"#);
    assert_similar(&engine.picture().unwrap(), &live, 0, 0);
    engine.close().unwrap();

    let mut replay = Replay::open(fixture.engine(&nodes), fixture.path("lesson.jsonl")).unwrap();
    replay.seek(Duration::from_secs(4)).unwrap();
    assert_similar(&replay.engine().picture().unwrap(), &live, 0, 0);
}

#[test]
fn a_later_command_neither_waits_for_a_fade_nor_cuts_another_short() {
    let fixture = fixture();
    let picture = |commands: &[Value]| {
        let mut engine = fixture.engine(&(ground(2.0) + NOON));
        commands.iter().for_each(|fields| _ = set(&mut engine, fields.clone()));
        engine.picture().unwrap()
    };
    for (slow, quick) in [
        (json!({"clouds": 1, "fade": 600}), json!({"rain": 0.5})),
        (json!({"rain": 1, "fade": 600}), json!({"clouds": 1, "snow": 0.1})),
        (json!({"visibility": 100, "fog_top": 3, "fade": 600}), json!({"visibility": 100, "fog_top": 3})),
    ] {
        assert_similar(&picture(&[slow, quick.clone()]), &picture(&[quick]), 0, 0);
    }
}

#[test]
fn water_under_a_ground_fog_is_veiled_as_the_path_tracer_has_it() {
    let mut fixture = fixture();
    let sky = NOON.replace("name=", r#"ty="-40" fogTop="5" fogVisibility="200" name="#);
    let nodes = sky + r#"<Water ty="-40" width="20000" depth="20000" swell="0"/>"#;
    let [drawn, traced] = ["physical", "raytrace"].map(|pipeline| {
        fixture.settings.pipeline = Some(pipeline.into());
        green(&fixture.picture(&nodes), [32, 42])
    });
    assert!((drawn / traced - 1.0).abs() < 0.04, "{drawn}, {traced}");
}

#[test]
fn the_path_tracer_sees_the_same_sky_light_and_air() {
    let mut fixture = fixture();
    fixture.model_material("steel", "", [0.5; 3], 1.0, &metallic_roughness(1.0, 0.5));
    let tiles =
        square("grey", r#"tx="-5" tz="-8" rx="-60" sy="2""#) + &square("steel", r#"tx="5" tz="-8" rx="-40" sy="2""#);
    for weather in [r#"clouds="0.4""#, r#"clouds="1" visibility="200" fogTop="1""#] {
        let nodes = tiles.clone() + &NOON.replace("name=", &format!("{weather} name=")).replace("12:00", "17:00");
        let [drawn, traced] = ["physical", "raytrace"].map(|pipeline| {
            fixture.settings.pipeline = Some(pipeline.into());
            fixture.picture(&nodes)
        });
        for at in [LEFT, RIGHT, BOTTOM] {
            let [drawn, traced] = [&drawn, &traced].map(|picture| green(picture, at));
            assert!((drawn / traced - 1.0).abs() < 0.15, "{weather} at {at:?}: {drawn}, {traced}");
        }
        // Only the clouds' edges differ, which the tracer supersamples.
        assert_similar(&drawn, &traced, 12, 300);
    }
}

#[test]
fn the_sky_turns_with_its_node_and_gives_way_to_a_later_map() {
    let fixture = fixture();
    crate::physical::write_map(&fixture, "even.hdr", 8, |_| [0.5; 3]);
    let sky = NOON.replace("name=", r#"ry="90" name="#);
    let mut engine = fixture.engine(&(ground(2.0) + &sky + r#"<Environment name="Map" map="even.hdr"/>"#));
    let picture = engine.picture().unwrap();
    assert_pixel(&picture, TOP, [0.5; 3]);
    assert_pixel(&picture, BOTTOM, [0.15; 3]);
    run(&mut engine, r#"{"cmd": "add", "xml": "<Light name='Own' type='Directional' rx='-90'/>"}"#);
    assert_pixel(&engine.picture().unwrap(), BOTTOM, [0.45; 3]);
    run(&mut engine, r#"{"cmd": "set", "node": "Map", "visible": false}"#);
    let sun = glam::DQuat::from_rotation_y(90f64.to_radians()) * direction(&set(&mut engine, json!({}))["sun"]);
    let picture = look(&mut engine, sun, 20.0);
    assert!(pixel(&picture, MIDDLE) == [255; 3] && pixel(&picture, [0, 0])[0] < 255);
}
