//! A tracked head, and projectors that MPCDI files describe.

use crate::{serving::*, support::*};
use glam::{DQuat, DVec2, DVec3};
use serde_json::json;
use std::io::{Cursor, Write};
use vizir::{Engine, ErrorKind, Picture, Screen};
use zip::{ZipWriter, write::SimpleFileOptions};

const SIZE: [u32; 2] = [48, 32];

type Files = Vec<(String, Vec<u8>)>;

fn zipped(files: &Files) -> Vec<u8> {
    let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        zip.start_file(name, SimpleFileOptions::default()).unwrap();
        zip.write_all(bytes).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

/// A warp from corner to corner, with its top row first. `point_at` takes a place with Y up.
fn pfm(side: u32, point_at: impl Fn(DVec2) -> DVec3) -> Vec<u8> {
    let places = (0..side).rev().flat_map(|y| (0..side).map(move |x| DVec2::new(x.into(), y.into())));
    let floats = places.flat_map(|place| point_at(place / f64::from(side - 1)).as_vec3().to_array());
    format!("PF\n{side} {side}\n-1.0\n").bytes().chain(floats.flat_map(f32::to_le_bytes)).collect()
}

/// The middle of a pixel, with Y up.
fn place_of([x, y]: [u32; 2]) -> DVec2 {
    DVec2::new((f64::from(x) + 0.5) / f64::from(SIZE[0]), 1.0 - (f64::from(y) + 0.5) / f64::from(SIZE[1]))
}

fn pixels() -> impl Iterator<Item = [u32; 2]> {
    (0..SIZE[1]).flat_map(|y| (0..SIZE[0]).map(move |x| [x, y]))
}

/// A grey map of 16 bits.
fn png(value_at: impl Fn(DVec2) -> f64) -> Vec<u8> {
    let value = |x, y| image::Luma([(65_535.0 * value_at(place_of([x, y]))).round() as u16]);
    let mut bytes = Cursor::new(Vec::new());
    image::ImageBuffer::from_fn(SIZE[0], SIZE[1], value).write_to(&mut bytes, image::ImageFormat::Png).unwrap();
    bytes.into_inner()
}

#[derive(Default)]
struct Region {
    id: &'static str,
    attributes: &'static str,
    elements: String,
    warp: Option<Vec<u8>>,
    /// The map, and its embedded gamma.
    alpha: Option<(Vec<u8>, f64)>,
    beta: Option<Vec<u8>>,
}

fn calibration(profile: &str, regions: Vec<Region>) -> Files {
    let [mut display, mut sets] = [String::new(), String::new()];
    let mut files = Files::new();
    for Region { id, attributes, elements, warp, alpha, beta } in regions {
        display += &format!("<region id='{id}' Xresolution='48' Yresolution='32' {attributes}>{elements}</region>\n");
        sets += &format!("<fileset region='{id}'>");
        let gamma = format!("<gammaEmbedded>{}</gammaEmbedded>", alpha.as_ref().map_or(1.0, |(_, gamma)| *gamma));
        for (element, more, bytes) in [
            ("geometryWarpFile", "<geometricUnit>cm</geometricUnit><interpolation>linear</interpolation>", warp),
            ("alphaMap", &gamma, alpha.map(|(bytes, _)| bytes)),
            ("betaMap", "", beta),
        ] {
            let path = bytes.as_ref().map_or(String::new(), |_| format!("{id}-{element}"));
            sets += &format!("<{element}><path>{path}</path>{more}</{element}>");
            files.extend(bytes.map(|bytes| (path, bytes)));
        }
        sets += "</fileset>\n";
    }
    let xml = format!(
        "<MPCDI profile='{profile}' version='2.0'><display><buffer id='0' Xresolution='80' Yresolution='32'>\n\
         {display}</buffer></display><files>\n{sets}</files></MPCDI>"
    );
    files.insert(0, ("mpcdi.xml".into(), xml.into()));
    files
}

fn frustum([yaw, pitch, roll]: [f64; 3], [left, right, down, up]: [f64; 4]) -> String {
    format!(
        "<frustum><yaw>{yaw}</yaw><pitch>{pitch}</pitch><roll>{roll}</roll><leftAngle>{left}</leftAngle>\
         <rightAngle>{right}</rightAngle><downAngle>{down}</downAngle><upAngle>{up}</upAngle></frustum>"
    )
}

/// Returns the screens of an archive, which a screens file names with these attributes.
fn screens(fixture: &Fixture, files: &Files, attributes: &str) -> Vec<Screen> {
    fixture.write("room.mpcdi", zipped(files));
    let xml = format!("<Screens><Projectors mpcdi='room.mpcdi' {attributes}/></Screens>");
    let (screens, warnings) = Screen::read_all(fixture.write("room.screens.xml", xml)).unwrap();
    assert!(warnings.is_empty(), "{warnings:?}");
    screens
}

/// A wall at Z = -4, whose red grows to the right and whose green grows upwards.
fn chart(fixture: &Fixture) -> String {
    fixture.png("chart.png", [256, 256], |x, y| [x as u8, 255 - y as u8, 128, 255]);
    fixture.model_material("chart", "", WHITE, 1.0, &format!(r#"{UNLIT}<Sampler name="albedoMap" map="chart.png"/>"#));
    square("chart", r#"name="Chart" tz="-4" sx="8" sy="8""#)
}

fn picture(engine: &mut Engine, screen: &Screen) -> Picture {
    engine.picture_of(&screen.view(&engine.view()), SIZE).unwrap()
}

fn point_on_chart(eye: DVec3, direction: DVec3) -> DVec3 {
    eye + direction * (-4.0 - eye.z) / direction.z
}

/// Asserts that each pixel shows the chart along the direction that `sight` gives for its place.
#[track_caller]
fn assert_sees(picture: &Picture, eye: DVec3, sight: impl Fn(DVec2) -> DVec3) {
    for at in pixels() {
        let wanted = 256.0 * (0.5 + point_on_chart(eye, sight(place_of(at))).truncate() / 16.0) - 0.5;
        let [red, green, _] = pixel(picture, at).map(f64::from);
        assert!(wanted.distance(DVec2::new(red, green)) < 2.5, "{at:?} is {red}, {green}, and should be {wanted}");
    }
}

/// A warp that is neither linear nor symmetrical, and stays within the unit square.
fn bent(place: DVec2) -> DVec2 {
    DVec2::new(0.05 + 0.7 * place.x + 0.2 * place.y * place.y, 0.1 + 0.6 * place.y + 0.25 * place.x * place.y)
}

fn bent_region() -> Region {
    let elements = frustum([12.0, -8.0, 20.0], [-30.0, 20.0, -15.0, 25.0]);
    Region { id: "a", elements, warp: Some(pfm(17, |place| bent(place).extend(f64::NAN))), ..Region::default() }
}

/// The direction through a point of the frustum of [`bent_region`], one metre along its axis.
fn through_frustum(point: DVec2) -> DVec3 {
    let [min, max] = [[-30.0, -15.0], [20.0, 25.0]].map(|pair| DVec2::from(pair.map(|it: f64| it.to_radians().tan())));
    let turn = |axis: DVec3, degrees: f64| DQuat::from_axis_angle(axis, degrees.to_radians());
    // Each turn is clockwise about an aircraft's axis: down, to the right and ahead.
    turn(DVec3::NEG_Y, 12.0)
        * turn(DVec3::X, -8.0)
        * turn(DVec3::NEG_Z, 20.0)
        * (min + (max - min) * point).extend(-1.0)
}

#[test]
fn two_overlapping_projectors_sum_to_the_single_picture() {
    // The buffer is 80 pixels wide, of which both show the middle 16. The right projector hangs upside down.
    let share = |column: f64| ((48.0 - column) / 16.0).clamp(0.0, 1.0);
    for (pipeline, gamma) in [("forward", 1.0), ("forward", 2.2), ("raytrace", 2.2)] {
        let fixture = Fixture::with_pipeline(pipeline);
        let left = Region {
            id: "left",
            attributes: "x='0' y='0' xsize='0.6' ysize='1'",
            alpha: Some((png(|place| share(48.0 * place.x).powf(1.0 / gamma)), gamma)),
            ..Region::default()
        };
        let right = Region {
            id: "right",
            attributes: "x='0.4' y='0' xSize='0.6' ySize='1'",
            warp: Some(pfm(2, |place| (1.0 - place).extend(0.0))),
            alpha: Some((png(|place| (1.0 - share(80.0 - 48.0 * place.x)).powf(1.0 / gamma)), gamma)),
            ..Region::default()
        };
        let screens = screens(&fixture, &calibration("2d", vec![left, right]), "");
        let mut engine = fixture.engine(&chart(&fixture));
        let single = engine.picture_of(&engine.view(), [80, 32]).unwrap();
        let [left, right] = [0, 1].map(|index| picture(&mut engine, &screens[index]));
        let light = |picture, at| {
            let bytes = pixel(picture, at);
            DVec3::from(if gamma == 1.0 { linear(bytes) } else { bytes.map(|it| (f64::from(it) / 255.0).powf(gamma)) })
        };
        for [x, y] in (0..32).flat_map(|y| (0..80).map(move |x| [x, y])) {
            let of_left = if x < 48 { light(&left, [x, y]) } else { DVec3::ZERO };
            let of_right = if x >= 32 { light(&right, [79 - x, 31 - y]) } else { DVec3::ZERO };
            let wanted = light(&single, [x, y]);
            let error = ((of_left + of_right) / wanted - 1.0).abs().max_element();
            assert!(error < 0.06, "{pipeline}, {gamma}: {of_left} + {of_right} at {x}, {y} should be {wanted}");
        }
        assert!((light(&left, [40, 16]).z / light(&single, [40, 16]).z - share(40.5)).abs() < 0.02);
    }
}

#[test]
fn a_warp_of_the_3d_profile_shows_its_frustum_however_it_is_written() {
    let fixture = Fixture::new();
    let mut engine = fixture.engine(&chart(&fixture));
    let upside_down = |place: DVec2| DVec2::new(place.x, 1.0 - place.y);
    let from_bottom = pfm(17, |place| bent(upside_down(place)).extend(0.0));
    let y_down = pfm(17, |place| upside_down(bent(place)).extend(0.0));
    for (warp, attributes) in [(bent_region().warp.unwrap(), ""), (from_bottom, ""), (y_down, "yAxis='Down'")] {
        let files = calibration("3d", vec![Region { warp: Some(warp), ..bent_region() }]);
        let drawn = picture(&mut engine, &screens(&fixture, &files, attributes)[0]);
        assert_sees(&drawn, DVec3::ZERO, |place| through_frustum(bent(place)));
    }
    let files = calibration("3d", vec![bent_region()]);
    let mirrored = picture(&mut engine, &screens(&fixture, &files, "rows='BottomFirst'")[0]);
    assert_sees(&mirrored, DVec3::ZERO, |place| through_frustum(bent(upside_down(place))));

    // SGCT's form: each point moves away from 0.3, 0.6 by a quarter of its distance.
    let centre = DVec2::new(0.3, 0.6);
    let offsets = pfm(5, |place| ((place - centre) / 4.0).extend(0.0));
    let moved = calibration("3d", vec![Region { warp: Some(offsets), ..bent_region() }]);
    let drawn = picture(&mut engine, &screens(&fixture, &moved, "")[0]);
    assert_sees(&drawn, DVec3::ZERO, |place| through_frustum(centre + (place - centre) / 1.25));

    let head = DVec3::new(0.5, -0.3, 0.2);
    reply_to(&mut engine, json!({"cmd": "eye", "position": head}));
    assert_sees(&picture(&mut engine, &screens(&fixture, &files, "")[0]), head, |place| through_frustum(bent(place)));
    let drawn = picture(&mut engine, &screens(&fixture, &files, "distance='2'")[0]);
    assert_sees(&drawn, head, |place| 2.0 * through_frustum(bent(place)) - head);
}

#[test]
fn a_curved_screen_is_right_from_wherever_the_head_is() {
    let on_cylinder = |place: DVec2| DVec3::new((place.x - 0.3).sin(), place.y - 0.4, -(place.x - 0.3).cos()) * 2.0;
    let warp = Some(pfm(33, |place| 100.0 * on_cylinder(place)));
    let files = calibration("a3", vec![Region { id: "a", warp, ..Region::default() }]);
    for pipeline in ["forward", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        let mut engine = fixture.engine(&chart(&fixture));
        let screen = &screens(&fixture, &files, "")[0];
        for head in [Some(DVec3::new(0.4, 0.3, -0.2)), None] {
            reply_to(&mut engine, json!({"cmd": "eye", "position": head}));
            let eye = head.unwrap_or_default();
            assert_sees(&picture(&mut engine, screen), eye, |place| on_cylinder(place) - eye);
        }
    }
}

#[test]
fn a_shader_lamp_shows_the_view_from_the_projector() {
    let fixture = Fixture::new();
    // Z is up and Y ahead, and the unit is the centimetre.
    let values = [("pos", [50, -100, 20]), ("yaw", [0, 0, -1]), ("pitch", [1, 0, 0]), ("roll", [0, 1, 0])];
    let frame =
        values.map(|(name, [x, y, z])| format!("<{name}x>{x}</{name}x><{name}y>{y}</{name}y><{name}z>{z}</{name}z>"));
    let elements = format!("{}<coordinateFrame>{}</coordinateFrame>", bent_region().elements, frame.concat());
    let files = calibration("sl", vec![Region { id: "a", elements, ..Region::default() }]);
    let screens = Screen::read_all(fixture.write("show.mpcdi.xml", &files[0].1)).unwrap().0;
    let mut engine = fixture.engine(&chart(&fixture));
    run(&mut engine, r#"{"cmd": "eye", "position": [1, 1, 1]}"#);
    assert_sees(&picture(&mut engine, &screens[0]), DVec3::new(0.5, 0.2, 1.0), through_frustum);
}

#[test]
fn films_snapshots_and_picks_go_through_the_warp_and_black_is_raised() {
    let fixture = Fixture::new();
    let is_measured = |place: DVec2| place.x < 0.8;
    let warp = pfm(17, |place| if is_measured(place) { bent(place).extend(0.0) } else { DVec3::NAN });
    let region = Region { warp: Some(warp), beta: Some(png(|_| 0.05)), ..bent_region() };
    // A zipped folder, with names in another letter case than the XML has.
    let in_folder = |(name, bytes): (String, _)| (format!("Room/{}", name.to_uppercase()), bytes);
    fixture.write("room.mpcdi", zipped(&calibration("3d", vec![region]).into_iter().map(in_folder).collect()));
    fixture.scene_file(&chart(&fixture));
    fixture.vizir("render set.scene.xml --screens room.mpcdi -o film.png");
    let (_display, address) = process(&fixture, "set.scene.xml --screens room.mpcdi --lockstep", "log");
    let mut client = JsonClient::to(address);
    client.ok(json!({"cmd": "snapshot", "path": "snapshot.png", "screen": "a"}));
    let [film, snapshot] = ["film.png", "snapshot.png"].map(|name| image::open(fixture.path(name)).unwrap().to_rgb8());
    assert!(film == snapshot && film.dimensions() == SIZE.into());
    let [shown, dark] = [[10, 7], [45, 7]].map(|[x, y]| linear(film[(x, y)].0)[2]);
    assert!(
        (dark - 0.05).abs() < 0.002 && (shown - (0.05 + 0.95 * linear([128; 3])[2])).abs() < 0.005,
        "{dark}, {shown}"
    );

    let hit = client.ok(json!({"cmd": "pick", "x": 10.5, "y": 7.5}))["hit"].take();
    let wanted = point_on_chart(DVec3::ZERO, through_frustum(bent(place_of([10, 7]))));
    assert!(wanted.distance(vector(&hit["position"]).into()) < 0.005, "{hit} should be at {wanted}");
    assert!(client.ok(json!({"cmd": "pick", "x": 45.5, "y": 7.5}))["hit"].is_null());
}

#[test]
fn a_stereo_pair_follows_the_head_and_a_reset_leaves_that_where_it_is() {
    let fixture = Fixture::new();
    let corners = "lowerLeft='-1 0 -2' lowerRight='1 0 -2' upperLeft='-1 1 -2'";
    let pair =
        [("left", -0.3), ("right", 0.3)].map(|(name, x)| format!("<Screen name='{name}' eye='{x} 1 0' {corners}/>"));
    let screens =
        Screen::read_all(fixture.write("pair.screens.xml", format!("<Screens>{}</Screens>", pair.concat()))).unwrap().0;
    let mut engine = fixture.engine(&chart(&fixture));
    // A head that passes through the screen still gives a picture.
    run(&mut engine, r#"{"cmd": "eye", "position": [0, 0.5, -2]}"#);
    picture(&mut engine, &screens[0]);
    run(&mut engine, r#"{"cmd": "mark", "name": "through"}"#);
    run(&mut engine, r#"{"cmd": "eye", "position": [0.6, 0.2, -0.5]}"#);
    run(&mut engine, r#"{"cmd": "reset", "to": "through"}"#);
    for (screen, x) in screens.iter().zip([0.3, 0.9]) {
        let eye = DVec3::new(x, 0.2, -0.5);
        assert_sees(&picture(&mut engine, screen), eye, |place| DVec3::new(2.0 * place.x - 1.0, place.y, -2.0) - eye);
    }
}

#[test]
fn a_damaged_or_huge_file_is_refused_by_name() {
    let fixture = Fixture::new();
    let sound = calibration("3d", vec![Region { alpha: Some((png(|_| 1.0), 2.2)), ..bent_region() }]);
    let refused = |bytes: &[u8]| Screen::read_all(fixture.write("room.mpcdi", bytes)).unwrap_err();
    let with_file = |index: usize, bytes: &[u8]| {
        let mut files = sound.clone();
        files[index].1 = bytes.into();
        refused(&zipped(&files))
    };
    let with_text = |old, new| with_file(0, str::from_utf8(&sound[0].1).unwrap().replace(old, new).as_bytes());
    for (error, words) in [
        (refused(b"<MPCDI/>"), &["room.mpcdi", "ZIP archive"][..]),
        (refused(&zipped(&sound[1..].into())), &["has no mpcdi.xml"]),
        (refused(&zipped(&sound[..2].into())), &["room.mpcdi/mpcdi.xml:4", "no \"a-alphaMap\""]),
        (with_text("'3d'", "'4d'"), &["mpcdi.xml:1", "2d, 3d, a3, sl"]),
        (with_text(">-30<", ">-95<"), &["mpcdi.xml:2", "leftAngle", "-89.9 to 89.9"]),
        (with_text(">-30<", ">30<"), &["less than rightAngle"]),
        (with_text(">2.2<", ">0<"), &["gammaEmbedded", "0.1 to 10"]),
        (with_text("frustum>", "view>"), &["needs a <frustum>"]),
        (with_file(1, &sound[1].1[..100]), &["room.mpcdi/a-geometryWarpFile", "cut off"]),
        (with_file(1, &pfm(3, |_| DVec3::NAN)), &["points that are numbers"]),
        (with_file(2, &sound[2].1[..60]), &["room.mpcdi/a-alphaMap", "damaged"]),
    ] {
        assert_mentions(&error.to_string(), words);
    }
    for huge in [with_file(1, b"PF\n4000000000 8000\n-1\n"), with_file(0, &vec![b' '; 5 << 20])] {
        assert_eq!(huge.kind(), ErrorKind::LimitExceeded, "{huge}");
    }
    let archive = zipped(&sound);
    for length in (0..archive.len()).step_by(37) {
        assert_mentions(&refused(&archive[..length]).to_string(), &["room.mpcdi"]);
    }
}
