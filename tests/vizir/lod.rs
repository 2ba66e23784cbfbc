//! Levels of detail (LODs): they draw fewer triangles with no visible change.

use crate::{shapes::*, support::*};
use glam::{DMat4, DVec3};
use std::f64::consts::TAU;
use vizir::{Picture, View};

/// Counts the pixels of `a` whose colour is more than `steps` outside the range of their 3 by 3 neighbourhood in `b`.
fn displaced_pixels(a: &Picture, b: &Picture, steps: u8) -> usize {
    let [width, height] = a.size();
    let is_stray = |&(x, y): &(u32, u32)| {
        let around = || (0..9).map(|at| pixel(b, [x + at % 3 - 1, y + at / 3 - 1]));
        (0..3).any(|channel| {
            let own = pixel(a, [x, y])[channel];
            around().all(|it| it[channel] > own.saturating_add(steps))
                || around().all(|it| it[channel] < own.saturating_sub(steps))
        })
    };
    (1..width - 1).flat_map(|x| (1..height - 1).map(move |y| (x, y))).filter(is_stray).count()
}

#[test]
fn levels_of_detail_move_no_edge_or_texel_by_more_than_a_pixel() {
    [1, 20].into_iter().for_each(compare_lods);
}

fn compare_lods(instances: usize) {
    let mut fixture = Fixture::new();
    fixture.settings.size = [320; 2];
    fixture.settings.msaa = 4;
    import_ball(&fixture, instances);
    fixture.png("checks.png", [64, 64], |x, y| if (x / 16 + y / 16) % 2 == 0 { [255; 4] } else { [255, 0, 0, 255] });
    fixture.model_material(
        "checked",
        "",
        WHITE,
        1.0,
        &format!(r#"{UNLIT}<Sampler name="albedoMap" map="checks.png"/>"#),
    );
    fixture.model_material("matt", "", WHITE, 1.0, "");
    // The last two are stretched, and in the picture's corner.
    let nodes = [
        ball("checked", r#"tx="-1.2" rx="30""#),
        ball("matt", r#"tx="1.2""#),
        ball("green", r#"ty="-3" sx="5" sy="0.5""#),
        ball("checked", r#"tx="7" ty="7" sx="2" sy="2" sz="2""#),
    ];
    let eyes = [3.0, 6.0, 12.0, 30.0, 150.0].map(|distance| [0.0, 0.0, distance]);
    let coarse = film(&fixture, &nodes.concat(), &eyes);
    fixture.settings.levels_of_detail = false;
    let full = film(&fixture, &nodes.concat(), &eyes);
    for ((a, _), (b, _)) in coarse.iter().zip(&full) {
        assert_eq!([displaced_pixels(a, b, 70), displaced_pixels(b, a, 70)], [0; 2]);
    }
    let [far, farthest] = [3, 4].map(|at| coarse[at].1.triangles as f64 / full[at].1.triangles as f64);
    assert!(far < 0.8 && farthest < 0.25 && farthest < far, "{far} and {farthest} of the triangles are drawn");
}

#[test]
fn a_far_object_whose_shadow_falls_near_casts_it_in_full_detail() {
    let mut fixture = Fixture::new();
    fixture.settings.size = [200; 2];
    import_ball(&fixture, 20);
    fixture.model_material("matt", "", WHITE, 1.0, "");
    let nodes = [
        r#"<Light type="directional" shadowMapCount="2" radius="10"/>"#,
        &wall("matt", 2.0),
        &ball("matt", r#"tz="90""#),
    ]
    .concat();
    let coarse = fixture.picture(&nodes);
    fixture.settings.levels_of_detail = false;
    assert!(pixel(&coarse, [100, 100])[0] < 100);
    assert_eq!(displaced_pixels(&coarse, &fixture.picture(&nodes), 40), 0);
}

/// Returns the area of red in a picture, in pixels.
fn red_coverage(picture: &Picture) -> f64 {
    picture.rgb().as_chunks().0.iter().map(|&pixel| linear(pixel)).map(|[red, _, blue]| (red - blue).max(0.0)).sum()
}

/// One view's results with LODs and without.
struct Compared {
    reds: [f64; 2],
    triangles: [u64; 2],
}

/// Looks from each distance along +Z.
fn compare(fixture: &mut Fixture, nodes: &str, distances: &[f64]) -> Vec<Compared> {
    let eyes: Vec<_> = distances.iter().map(|&distance| [0.0, 0.0, distance]).collect();
    let [with, without] = [true, false].map(|is_on| {
        fixture.settings.levels_of_detail = is_on;
        film(fixture, nodes, &eyes)
    });
    let pairs = with.iter().zip(&without).map(|(with, without)| [with, without]);
    pairs
        .map(|pair| Compared { reds: pair.map(|it| red_coverage(&it.0)), triangles: pair.map(|it| it.1.triangles) })
        .collect()
}

/// A closed bar along y with so many sides, 1 m long and 3 cm thick.
fn bar(sides: usize, x: f64) -> Shape {
    Shape::grid([sides, 6], |u, v| {
        let radius = if v == 0.0 || v == 1.0 { 0.0 } else { 0.015 };
        let (sine, cosine) = (TAU * u.fract()).sin_cos();
        DVec3::new(x + radius * cosine, (1.5 * v - 0.25).clamp(0.0, 1.0), -radius * sine)
    })
}

#[test]
fn a_railing_keeps_its_coverage_when_its_bars_are_far_thinner_than_a_pixel() {
    for (sides, instances) in [(4, 1), (4, 10), (32, 1), (32, 10)] {
        let mut fixture = Fixture::new();
        fixture.settings.size = [256; 2];
        fixture.settings.msaa = 4;
        let railing = (0..10).map(|at| bar(sides, 0.12 * f64::from(at))).fold(Shape::default(), Shape::and);
        railing.import(&fixture, "railing", instances);
        let place = |at: i32| format!(r#"tx="{}" ty="{}" ry="{}" rz="13""#, at % 12 * 2 - 12, at / 12 * 2 - 12, 7 * at);
        let nodes: String = (0..144).map(|at| railing.model("railing", "red", &place(at))).collect();
        for Compared { reds: [with, without], triangles } in compare(&mut fixture, &nodes, &[14.0, 40.0]) {
            assert!((with / without - 1.0).abs() < 0.05, "{sides} sides, {instances} times: {with} of {without}");
            assert!(3 * triangles[0] < 2 * triangles[1], "{sides} sides, {instances} times: {triangles:?}");
        }
    }
}

/// The shape of a surface that a decal lies on. It faces +Z, towards the eye.
#[derive(Clone, Copy, Debug)]
enum Substrate {
    Ball,
    Bumpy,
    /// The far half of a ball, from inside.
    Bowl,
}

impl Substrate {
    const ALL: [Self; 3] = [Self::Ball, Self::Bumpy, Self::Bowl];
    const CELLS: [usize; 2] = [48, 24];

    /// Returns the point at `u`, `v` that is `lift` in front of the surface.
    fn point(self, u: f64, v: f64, lift: f64) -> DVec3 {
        match self {
            Self::Ball => on_sphere(u, v) * (1.0 + lift),
            Self::Bumpy => on_sphere(u, v) * (1.0 + lift + 0.01 * (8.0 * TAU * u).sin() * (4.0 * TAU * v).sin()),
            Self::Bowl => on_sphere(u, v) * (1.0 - lift) * DVec3::new(1.0, 1.0, -1.0),
        }
    }

    fn shape(self, lift: f64) -> Shape {
        Shape::grid(Self::CELLS, |u, v| self.point(u, v, lift))
    }

    /// A decal that follows 12 by 12 of the surface's cells.
    fn patch(self, lift: f64) -> Shape {
        Shape::grid([12, 12], |u, v| self.point(0.625 + u / 4.0, 0.25 + v / 2.0, lift))
    }

    /// The same decal as a closed plate, 1 mm thick.
    fn plate(self, lift: f64) -> Shape {
        let mut plate = self.patch(lift + 0.001).and(self.patch(lift));
        let front = plate.indices.len() / 2;
        plate.indices[front..].reverse();
        for (first, step) in [(0, 1), (12, 13), (168, -1), (156, -13)] {
            for at in 0..12 {
                let [from, to] = [at, at + 1].map(|at: isize| (first + at * step) as usize);
                plate.indices.extend([to, from, from + 169, to, from + 169, to + 169]);
            }
        }
        plate
    }
}

/// From these distances the substrates are 13, 5 and 2 pixels in radius, and would get ever coarser LODs.
const DECAL_DISTANCES: [f64; 3] = [10.0, 25.0, 60.0];

fn decal_fixture() -> Fixture {
    let mut fixture = Fixture::new();
    fixture.settings.size = [256; 2];
    fixture.settings.msaa = 4;
    fixture
}

#[track_caller]
fn assert_decal_coverage(fixture: &mut Fixture, nodes: &str, case: &str) {
    for Compared { reds: [with, without], .. } in compare(fixture, nodes, &DECAL_DISTANCES) {
        assert!(without > 3.0 && (with - without).abs() <= 0.03 * without + 0.25, "{case}: {with} of {without}");
    }
}

#[test]
fn a_decal_from_another_file_stays_in_front_of_its_substrate() {
    for (substrate, instances) in Substrate::ALL.into_iter().flat_map(|it| [(it, 1), (it, 10)]) {
        let mut fixture = decal_fixture();
        let body = substrate.shape(0.0);
        body.import(&fixture, "body", instances);
        for (name, decal) in [("sheet", substrate.patch(0.001)), ("plate", substrate.plate(0.001))] {
            decal.import(&fixture, name, instances);
            let nodes = body.model("body", "blue", "") + &decal.model(name, "red", "");
            assert_decal_coverage(&mut fixture, &nodes, &format!("a {name} on {substrate:?}, {instances} times"));
        }
    }
}

#[test]
fn a_decal_that_is_part_of_its_substrates_mesh_stays_in_front() {
    for (substrate, instances) in Substrate::ALL.into_iter().flat_map(|it| [(it, 1), (it, 10)]) {
        let mut fixture = decal_fixture();
        fixture.png("halves.png", [8, 8], |x, _| if x < 4 { [0, 0, 255, 255] } else { [255, 0, 0, 255] });
        fixture.model_material(
            "halves",
            "",
            WHITE,
            1.0,
            &format!(r#"{UNLIT}<Sampler name="albedoMap" map="halves.png"/>"#),
        );
        let painted = |shape: Shape, u| Shape { uvs: vec![[u, 0.5]; shape.points.len()], ..shape };
        let both = painted(substrate.shape(0.0), 0.25).and(painted(substrate.patch(0.001), 0.75));
        both.import(&fixture, "both", instances);
        assert_decal_coverage(
            &mut fixture,
            &both.model("both", "halves", ""),
            &format!("{substrate:?}, {instances} times"),
        );
    }
}

#[test]
fn a_lining_stays_behind_what_covers_it() {
    for (substrate, instances) in Substrate::ALL.into_iter().flat_map(|it| [(it, 1), (it, 10)]) {
        let mut fixture = decal_fixture();
        let [cover, lining] = [substrate.shape(0.0), substrate.patch(-0.001)];
        cover.import(&fixture, "cover", instances);
        lining.import(&fixture, "lining", instances);
        // The second pair is stretched and mirrored.
        let pair = |place| cover.model("cover", "blue", place) + &lining.model("lining", "red", place);
        let nodes = pair(r#"tx="-2""#) + &pair(r#"tx="2" sx="-1.5" sz="0.5""#);
        for Compared { reds, .. } in compare(&mut fixture, &nodes, &DECAL_DISTANCES) {
            assert_eq!(reds, [0.0; 2], "{substrate:?}, {instances} times");
        }
    }
}

#[test]
fn a_two_sided_sign_stays_in_front_whichever_way_it_faces() {
    let mut fixture = decal_fixture();
    fixture.model_material("sheet", r#"doubleSided="true""#, RED, 1.0, UNLIT);
    let body = Substrate::Ball.shape(0.0);
    let mut decal = Substrate::Ball.patch(0.001);
    decal.indices.reverse();
    body.import(&fixture, "body", 10);
    decal.import(&fixture, "sign", 10);
    assert_decal_coverage(
        &mut fixture,
        &(body.model("body", "blue", "") + &decal.model("sign", "sheet", "")),
        "turned over",
    );
}

#[test]
fn a_substrate_is_drawn_at_full_detail_only_while_a_decal_is_on_it() {
    let fixture = decal_fixture();
    let body = Substrate::Ball.shape(0.0);
    body.import(&fixture, "body", 10);
    let decal = square("red", r#"name="Sign" tx="5" sx="0.3" sy="0.3""#);
    fixture.write("sign.scene.xml", format!("<Group>{}</Group>", square("red", r#"tz="1.001" sx="0.3" sy="0.3""#)));
    let mut engine = fixture.engine(&(body.model("body", "blue", r#"name="Body""#) + &decal));
    let mut is_at_full_detail_after = |command: &str| {
        run(&mut engine, command);
        engine.picture_of(&View::look_at([0.0, 0.0, 200.0], [0.0; 3]), [256; 2]).unwrap();
        engine.statistics().triangles > 2000
    };
    for (command, is_in_detail) in [
        (r#"{"cmd": "set", "node": "Sign", "position": [0, 0, 2]}"#, false),
        (r#"{"cmd": "set", "node": "Body", "position": [0, 0, 0]}"#, false),
        (r#"{"cmd": "set", "node": "Sign", "position": [0, 0, 1.001]}"#, true),
        (r#"{"cmd": "set", "node": "Sign", "visible": false}"#, false),
        (r#"{"cmd": "set", "node": "Sign", "visible": true}"#, true),
        (r#"{"cmd": "set", "node": "Body", "position": [0, 0, -3]}"#, false),
        (r#"{"cmd": "set", "node": "Body", "position": [0, 0, 0]}"#, true),
        (r#"{"cmd": "set", "node": "Sign", "position": [0, 5, 0]}"#, false),
        (r#"{"cmd": "set", "node": "Body", "position": [0, 0, 0.01]}"#, false),
        (r#"{"cmd": "set", "node": "Sign", "position": [0, 0, 1.001]}"#, true),
        (r#"{"cmd": "set", "node": "Body", "position": [0, 0, 0]}"#, true),
        (r#"{"cmd": "set", "node": "Sign", "position": [0, 5, 0]}"#, false),
        (r#"{"cmd": "load", "scene": "sign.scene.xml", "name": "Added"}"#, true),
        (r#"{"cmd": "unload", "node": "Added"}"#, false),
    ] {
        assert_eq!(is_at_full_detail_after(command), is_in_detail, "after {command}");
    }
}

#[test]
fn solids_that_stand_on_each_other_keep_their_levels() {
    let mut fixture = decal_fixture();
    let body = Substrate::Ball.shape(0.0);
    body.import(&fixture, "body", 10);
    let triangles = |fixture: &mut Fixture, spacing: f64| {
        let balls = [-1.0, 0.0, 1.0].map(|at| body.model("body", "blue", &format!(r#"ty="{}""#, at * spacing)));
        let floor = square("white", &format!(r#"ty="{}" rx="-90" sx="3" sy="3""#, 1.0 - 2.0 * spacing));
        compare(fixture, &(balls.concat() + &floor), &[200.0])[0].triangles
    };
    let [touching, apart] = [2.0, 4.0].map(|spacing| triangles(&mut fixture, spacing));
    assert!(touching == apart && 10 * touching[0] < touching[1], "{touching:?} beside {apart:?}");
}

#[test]
fn a_sheet_that_could_sink_into_terrain_is_drawn_at_full_detail_and_a_solid_is_not() {
    let mut fixture = decal_fixture();
    fixture.png("height.png", [4, 4], |_, _| [0, 0, 0, 255]);
    let land = r#"<Terrain heightmap="height.png" ty="-1" sx="4" sz="4"/>"#;
    let road = Shape::grid([24, 24], |u, v| DVec3::new(4.0 * u, 0.2 * (u - 0.5).powi(2) - 0.999, 4.0 - 4.0 * v));
    for (name, shape, may_sink) in [("road", road, true), ("ball", Substrate::Ball.shape(0.0), false)] {
        shape.import(&fixture, name, 10);
        for ground in ["", land] {
            let [with, without] =
                compare(&mut fixture, &(shape.model(name, "red", "") + ground), &[200.0])[0].triangles;
            assert_eq!(with == without, may_sink && ground == land, "{name}: {with} of {without}");
        }
    }
}

#[test]
fn parts_that_are_a_few_pixels_across_take_a_few_dozen_triangles_and_keep_their_light() {
    let around = |u: f64, radius: f64, y: f64| on_sphere(u, 0.5) * radius + DVec3::Y * y;
    let ring = Shape::grid([40, 16], |u, v| {
        let (sine, cosine) = (TAU * v.fract()).sin_cos();
        around(u, 0.8 + 0.2 * cosine, 0.2 * sine)
    });
    let pipe = Shape::grid([24, 3], |u, v| around(u, if v % 1.0 == 0.0 { 0.0 } else { 0.3 }, 2.0 * v.round() - 1.0));
    for (name, shape, most) in [("ball", Substrate::Ball.shape(0.0), 28), ("pipe", pipe, 28), ("ring", ring, 64)] {
        let mut fixture = decal_fixture();
        shape.import(&fixture, name, 10);
        fixture.model_material("matt", "", RED, 1.0, "");
        let place = |at: u64| format!(r#"tx="{}" ty="{}" rx="{}" ry="{}""#, at % 20 * 4, at / 20 * 4, 37 * at, 11 * at);
        // The first is unlit, and so shows coverage alone.
        for (material, light, tolerance) in
            [("red", "", 0.04), ("matt", "", 0.1), ("matt", r#"rx="-50" ry="60""#, 0.05)]
        {
            let parts: String = (0..400).map(|at| shape.model(name, material, &place(at))).collect();
            let nodes = format!(r#"<Light type="directional" {light}/><Group tx="-38" ty="-38">{parts}</Group>"#);
            let Compared { reds: [with, without], triangles: [drawn, _] } = compare(&mut fixture, &nodes, &[100.0])[0];
            let case = format!("{material} {name} {light}: {with} of {without}, in {drawn} triangles");
            assert!(without > 100.0 && (with / without - 1.0).abs() < tolerance && drawn <= 400 * most, "{case}");
        }
    }
}

/// A straight limb from y = -1 to 1, with flat ends. Only its weights show where it bends.
fn limb(radius: f64, sides: usize) -> Shape {
    Shape::grid([sides, 42], |u, v| {
        on_sphere(u, 0.5) * if v % 1.0 == 0.0 { 0.0 } else { radius } + DVec3::Y * (2.1 * v - 1.05).clamp(-1.0, 1.0)
    })
}

/// Imports limbs that follow one shoulder and one elbow, which is at y = 0. Each comes with the height at which it is
/// modelled, which its bind shape matrix takes away again.
fn import_limbs(fixture: &Fixture, limbs: &[(&str, &Shape, f64)]) {
    let [mut geometries, mut controllers] = [String::new(), String::new()];
    let mut nodes =
        r#"<node id="Shoulder" sid="Shoulder" type="JOINT"><node sid="Elbow" type="JOINT"/></node>"#.to_owned();
    for &(id, shape, height) in limbs {
        let points = shape.points.iter().map(|&point| point + DVec3::Y * height).collect();
        geometries += &Shape { points, ..shape.clone() }.collada(id);
        let shares = shape.points.iter().map(|point| (2.0 * point.y + 0.5).clamp(0.0, 1.0));
        let weights = float_source(&format!("{id}-w"), 1, &Vec::from_iter(shares.flat_map(|it| [1.0 - it, it])));
        let binds = float_source(&format!("{id}-b"), 16, &[DMat4::IDENTITY.to_cols_array(); 2].concat());
        let count = shape.points.len();
        let pairs: String = (0..count).map(|at| format!("0 {} 1 {} ", 2 * at, 2 * at + 1)).collect();
        controllers += &format!(
            r##"<controller id="{id}-skin"><skin source="#{id}">
            <bind_shape_matrix>1 0 0 0 0 1 0 {} 0 0 1 0 0 0 0 1</bind_shape_matrix>{weights}{binds}
            <source id="{id}-j"><Name_array id="{id}-n" count="2">Shoulder Elbow</Name_array>
            <technique_common><accessor source="#{id}-n" count="2"/></technique_common></source>
            <joints><input semantic="JOINT" source="#{id}-j"/><input semantic="INV_BIND_MATRIX" source="#{id}-b"/></joints>
            <vertex_weights count="{count}"><input semantic="JOINT" source="#{id}-j" offset="0"/>
            <input semantic="WEIGHT" source="#{id}-w" offset="1"/><vcount>{}</vcount><v>{pairs}</v></vertex_weights>
            </skin></controller>"##,
            -height,
            "2 ".repeat(count)
        );
        nodes += &format!(
            r##"<node><instance_controller url="#{id}-skin"><skeleton>#Shoulder</skeleton></instance_controller></node>"##
        );
    }
    let libraries = format!(
        "<library_geometries>{geometries}</library_geometries><library_controllers>{controllers}</library_controllers>"
    );
    import_collada(fixture, "limbs", &libraries, &nodes);
    for (name, color) in [("red-skin", RED), ("blue-skin", BLUE)] {
        fixture.model_material(name, "", color, 1.0, &(flag("_F01_Skinning") + UNLIT));
    }
}

/// Returns a node that shows an imported limb. `pose` has the attributes of its shoulder and its elbow.
fn posed_limb(id: &str, shape: &Shape, material: &str, pose: [&str; 2]) -> String {
    let [shoulder, elbow] = pose;
    let joints = format!(r#"<Joint jointIndex="1" {shoulder}><Joint jointIndex="2" {elbow}/></Joint></Model>"#);
    shape.model(&format!("geometry/limbs/{id}"), material, "").replace("</Model>", &joints)
}

#[test]
fn a_bent_limb_takes_fewer_triangles_far_away_and_keeps_its_outline() {
    let mut fixture = decal_fixture();
    let arm = limb(0.2, 48);
    import_limbs(&fixture, &[("arm", &arm, 0.0)]);
    let eyes = [1.5, 3.0, 8.0, 30.0].map(|distance| [0.0, 0.0, distance]);
    for elbow in ["", r#"rz="90""#, r#"rz="-120" rx="20""#, r#"rz="50" ry="60""#] {
        let nodes = posed_limb("arm", &arm, "red-skin", ["", elbow]);
        let [coarse, full] = [true, false].map(|is_on| {
            fixture.settings.levels_of_detail = is_on;
            film(&fixture, &nodes, &eyes)
        });
        for ((a, _), (b, _)) in coarse.iter().zip(&full) {
            assert_eq!([displaced_pixels(a, b, 70), displaced_pixels(b, a, 70)], [0; 2], "{elbow}");
            assert!((red_coverage(a) / red_coverage(b) - 1.0).abs() < 0.06, "{elbow}");
        }
        let triangles: Vec<_> = coarse.iter().map(|(_, statistics)| statistics.triangles).collect();
        assert!(triangles[0] > triangles[3] && 5 * triangles[3] < full[3].1.triangles, "{elbow}: {triangles:?}");
    }
}

#[test]
fn a_skins_level_follows_the_scale_of_its_joints_and_not_what_it_touches() {
    let mut fixture = decal_fixture();
    let arm = limb(0.2, 48);
    import_limbs(&fixture, &[("arm", &arm, 0.0)]);
    let mut triangles = |nodes: &str, distance: f64| compare(&mut fixture, nodes, &[distance])[0].triangles[0];
    let at = |shoulder: &str| posed_limb("arm", &arm, "red-skin", [shoulder, r#"rz="40""#]);
    let [near, far] = [1.5, 30.0].map(|distance| triangles(&at(""), distance));
    assert!(near > far);
    assert_eq!(triangles(&at(r#"sx="20" sy="20" sz="20""#), 30.0), near);
    let crowd = at("") + &at(r#"tx="0.3""#) + &square("white", r#"ty="-1" rx="-90""#);
    assert_eq!(triangles(&crowd, 30.0), 2 * far + 2);
}

#[test]
fn a_limb_stays_inside_a_sleeve_that_follows_the_same_joints() {
    let mut fixture = decal_fixture();
    let [arm, mut sleeve] = [limb(0.2, 48), limb(0.203, 40)];
    sleeve.points.iter_mut().for_each(|point| point.y *= 1.01);
    import_limbs(&fixture, &[("arm", &arm, 0.0), ("sleeve", &sleeve, 5.0)]);
    let pose = ["", r#"rz="20""#];
    let nodes = posed_limb("arm", &arm, "red-skin", pose) + &posed_limb("sleeve", &sleeve, "blue-skin", pose);
    for Compared { reds, triangles: [with, without] } in compare(&mut fixture, &nodes, &[4.0, 10.0]) {
        assert!(reds == [0.0; 2] && with < without, "{reds:?}, {with} of {without} triangles");
    }
}

#[test]
fn a_core_stays_inside_its_shell_when_both_are_a_few_pixels_across() {
    let mut fixture = decal_fixture();
    let ball = Substrate::Ball.shape(0.0);
    ball.import(&fixture, "ball", 10);
    let pair = |at: i32| {
        let place = format!(r#"tx="{}" ty="{}""#, at % 10 * 4 - 18, at / 10 * 4 - 18);
        let core = format!(r#"{place} sx="0.85" sy="0.85" sz="0.85" rx="{}" ry="{}""#, 37 * at, 11 * at);
        ball.model("ball", "blue", &place) + &ball.model("ball", "red", &core)
    };
    for Compared { reds, .. } in compare(&mut fixture, &(0..100).map(pair).collect::<String>(), &[60.0, 150.0]) {
        assert_eq!(reds, [0.0; 2]);
    }
}
