//! Light points, against the inverse-square law and their stated lobes and timing.

use crate::support::*;
use serde_json::json;
use vizir::Picture;

/// White is 100 cd/m², and a pixel is 1/32 m wide at 1 m. So at 320 m the pixels of such a point add up to 1.
const UNIT_POINT: &str = r#"intensity="10000""#;
const PIPELINES: [&str; 4] = ["deferred", "physical", "raytrace", "paths"];

fn fixture(pipeline: &str) -> Fixture {
    let mut fixture = Fixture::physical_without_effects();
    fixture.settings.pipeline = Some(if pipeline == "paths" { "raytrace" } else { pipeline }.into());
    fixture.settings.msaa = 4;
    // A metallic-roughness material gives the scene the look in which it is path-traced.
    let body = if pipeline == "paths" { flag("_F30_MetallicRoughness") + UNLIT } else { UNLIT.into() };
    fixture.model_material("black", "", BLACK, 1.0, &body);
    fixture
}

/// A point whose light adds up to 1, at the top left corner of a pixel.
fn point([x, y]: [u32; 2], attributes: &str) -> String {
    let [right, up] = [f64::from(x) - 32.0, 32.0 - f64::from(y)].map(|pixels| 10.0 * pixels);
    let intensity = 1e4 * 320.0 / glam::dvec3(right, up, 320.0).length();
    format!(r#"<LightPoints tx="{right}" ty="{up}" tz="-320" intensity="{intensity}" {attributes}/>"#)
}

fn night(nodes: &str) -> String {
    wall("black", 2000.0) + nodes
}

/// Adds up the light of 8 by 8 pixels.
fn light_around(picture: &Picture, [x, y]: [u32; 2]) -> Color {
    let pixels = (x - 4..x + 4).flat_map(|x| (y - 4..y + 4).map(move |y| linear(pixel(picture, [x, y]))));
    pixels.map(glam::DVec3::from).sum::<glam::DVec3>().into()
}

#[track_caller]
fn assert_light(picture: &Picture, at: [u32; 2], wanted: Color, context: &str) {
    let got = light_around(picture, at);
    assert!(
        (0..3).all(|index| (got[index] - wanted[index]).abs() < 0.03),
        "{context}: {got:?} at {at:?}, not {wanted:?}"
    );
}

#[test]
fn a_point_gives_the_light_of_its_intensity_and_is_hidden_tinted_and_fogged() {
    for pipeline in PIPELINES {
        let fixture = fixture(pipeline);
        fixture.glass("pane", BLACK, 0.5);
        let nodes = [
            point(MIDDLE, r#"col_G="0.5" col_B="0""#),
            point(LEFT, "") + &square("black", r#"tx="-62.5" tz="-100" sx="5" sy="5""#),
            point(RIGHT, "") + &square("pane", r#"tx="62.5" tz="-100" sx="15" sy="15""#),
            // It lies just inside a housing.
            point(TOP, r#"size="1""#) + &square("black", r#"ty="200" tz="-319.5" sx="50" sy="50""#),
            format!(r#"<LightPoints ty="-400" tz="-640" {UNIT_POINT}/>"#),
        ];
        let picture = fixture.picture(&night(&nodes.concat()));
        for (at, wanted) in [(MIDDLE, [1.0, 0.5, 0.0]), (LEFT, BLACK), (RIGHT, [0.5; 3]), (TOP, WHITE)] {
            assert_light(&picture, at, wanted, pipeline);
        }
        assert_light(&picture, BOTTOM, [0.25 * 400f64.hypot(640.0) / 640.0; 3], pipeline);

        let fog = r#"<Fog density="0.003" col_R="0" col_G="0" col_B="0"/>"#;
        let picture = fixture.picture(&night(&(point(MIDDLE, "") + fog)));
        assert_light(&picture, MIDDLE, [(-0.96f64).exp(); 3], pipeline);
    }
}

/// A square particle of even opacity, which is there from the start.
pub fn black_smoke(fixture: &Fixture, [x, y, z]: [f64; 3], side: f64, opacity: f64) -> String {
    let values = [("size", side / 2.0), ("colR", 0.0), ("colG", 0.0), ("colB", 0.0), ("colA", opacity)];
    let channels = values.map(|(name, value)| format!(r#"<ChannelOverLife channel="{name}" startMin="{value}"/>"#));
    fixture.write(
        "smoke.particle.xml",
        format!(r#"<ParticleEffect lifeMin="99" lifeMax="99">{}</ParticleEffect>"#, channels.concat()),
    );
    fixture.png("square.png", [1, 1], |_, _| [255; 4]);
    let body = flag("_F01_Texture") + &nearest_sampler("albedoMap", "square.png", "");
    fixture.material("smoke", r#"class="Translucent.Particle""#, "builtin:shaders/particle.shader", &body);
    format!(
        r#"<Emitter material="smoke.material.xml" particleEffect="smoke.particle.xml" maxCount="1" respawnCount="1"
            emissionRate="1" delay="-2" tx="{x}" ty="{y}" tz="{z}"/>"#
    )
}

#[test]
fn a_point_is_dimmed_by_the_glass_and_smoke_before_it_and_not_by_those_behind_it() {
    for (pipeline, is_exact) in
        [("forward", true), ("forward", false), ("physical", true), ("raytrace", true), ("paths", true)]
    {
        let mut fixture = fixture(pipeline);
        fixture.settings.exact_translucency = is_exact;
        fixture.glass("pane", BLACK, 0.5);
        let tint = flag("_F31_Tinted") + UNLIT + &uniform("matTint", &[0.4, 0.8, 0.6]);
        fixture.model_material("windscreen", r#"class="Translucent""#, BLACK, 0.0, &tint);
        let on_sight = |at: [u32; 2], depth: f64| at.map(|pixel| (f64::from(pixel) / 32.0 - 1.0) * depth);
        let pane = |at, depth| {
            let [x, down] = on_sight(at, depth);
            square("pane", &format!(r#"tx="{x}" ty="{}" tz="-{depth}" sx="{1}" sy="{1}""#, -down, depth / 5.0))
        };
        let smoke = |at, depth| {
            let [x, down] = on_sight(at, depth);
            black_smoke(&fixture, [x, -down, -depth], 120.0, 0.6)
        };
        let corner = [12, 12];
        // The points are 320 m away.
        let cases = [
            (MIDDLE, pane(MIDDLE, 322.0), 1.0),
            (LEFT, pane(LEFT, 100.0) + &pane(LEFT, 330.0), 0.5),
            (RIGHT, smoke(RIGHT, 340.0) + &pane(RIGHT, 600.0), 1.0),
            (TOP, pane(TOP, 200.0) + &smoke(TOP, 300.0) + &pane(TOP, 400.0), 0.2),
            (BOTTOM, pane(BOTTOM, 100.0), 0.5),
            (corner, pane(corner, 250.0) + &smoke(corner, 330.0) + &pane(corner, 400.0), 0.5),
        ];
        let nodes: String = cases.iter().map(|(at, layers, _)| point(*at, "") + layers).collect();
        let picture = fixture.picture(&night(&(nodes + &wall("windscreen", 0.5))));
        for (at, _, clear) in cases {
            assert_light(&picture, at, product([0.4, 0.8, 0.6], [clear; 3]), pipeline);
        }
    }
}

#[test]
fn frosted_glass_blurs_the_points_behind_it_and_leaves_those_before_it() {
    let fixture = crate::transmission::fixture(0.4, "");
    let glass = |x: f64, depth: f64| {
        square("glass", &format!(r#"tx="{}" tz="-{depth}" sx="{1}" sy="{depth}""#, x * depth, depth / 2.0))
    };
    let nodes =
        [point(LEFT, ""), glass(-0.5, 400.0), point(RIGHT, ""), glass(0.5, 10.0), DARK.into(), BLACK_SUN.into()];
    let picture = fixture.picture(&night(&nodes.concat()));
    assert_light(&picture, LEFT, WHITE, "before the glass");
    let blurred = light_around(&picture, RIGHT)[1];
    assert!((0.05..0.6).contains(&blurred), "{blurred}");
}

#[test]
fn flat_and_convex_mirrors_show_a_point_behind_the_camera() {
    // By way of a mirror 2 m ahead it is 320 m away. A radius of 4 m makes its image half as wide.
    for (radius, wanted) in [("", 0.8), (r#"radius="4""#, 0.8 / (1.0 + 2.0 * 2.0 * 318.0 / 320.0 / 4.0f64).powi(2))] {
        let nodes = [
            &format!(r#"<Mirror tz="-2" width="0.8" height="0.8" col_R="0.8" col_G="0.8" col_B="0.8" {radius}/>"#),
            &format!(r#"<LightPoints tz="316" {UNIT_POINT}/>"#),
            &square("black", r#"tz="400" ry="180" sx="2000" sy="2000""#),
        ];
        for pipeline in ["raytrace", "paths"] {
            let picture = fixture(pipeline).picture(&night(&nodes.map(String::as_str).concat()));
            assert_light(&picture, MIDDLE, [wanted; 3], pipeline);
        }
    }
}

#[test]
fn points_draw_no_transmittance_map_without_glass_and_glass_none_without_points() {
    let fixture = fixture("forward");
    fixture.glass("pane", BLACK, 0.5);
    let calls = |nodes: &str| {
        let mut engine = fixture.engine(&night(nodes));
        engine.picture().unwrap();
        engine.statistics().draw_calls
    };
    let [lamp, pane] = [point(MIDDLE, ""), wall("pane", 400.0)];
    let bare = calls("");
    assert_eq!(calls(&pane), bare + 1);
    assert_eq!(calls(&(lamp + &square("pane", r#"tz="5""#))), bare + 1);
}

#[test]
fn a_point_on_the_ground_holds_its_brightness_as_it_crosses_pixels() {
    let ground = square("black", r#"ty="-3" rx="-90" sx="3000" sy="3000""#);
    let lamp = format!(r#"<LightPoints ty="-3" tz="-320" {UNIT_POINT}/>"#);
    let (mut scene, mut renderer) = fixture("forward").open(&night(&(ground + &lamp))).unwrap();
    for step in (0..12).map(f64::from) {
        let turned =
            scene.player().view().with_pose([0.0; 3], [0.004 * step, 0.003 * step, -1.0], [0.1 * step, 1.0, 0.0]);
        assert_light(&renderer.picture(&mut scene, &turned).unwrap(), MIDDLE, WHITE, &format!("step {step}"));
    }
}

#[test]
fn lobes_face_where_they_are_told_and_a_beacon_turns() {
    for pipeline in ["forward", "raytrace"] {
        let nodes = [
            point(MIDDLE, r#"fov="20" rpm="15" spill="0.25""#),
            // Seen from 32 degrees off its axis, which is its edge.
            point(LEFT, r#"ry="180" fov="64.01""#),
            point(RIGHT, r#"fov="90" lobes="2""#),
            point(TOP, r#"verticalFov="10" elevation="-32""#),
            point(BOTTOM, r#"verticalFov="10" elevation="-32""#),
        ];
        let mut engine = fixture(pipeline).engine(&night(&nodes.concat()));
        let picture = engine.picture().unwrap();
        for (at, wanted) in [(MIDDLE, 0.25), (LEFT, 0.5), (RIGHT, 1.0), (TOP, 1.0), (BOTTOM, 0.0)] {
            assert_light(&picture, at, [wanted; 3], pipeline);
        }
        reply_to(&mut engine, json!({"cmd": "step", "seconds": 2}));
        assert_light(&engine.picture().unwrap(), MIDDLE, WHITE, pipeline);
    }
}

#[test]
fn a_flash_runs_along_a_row_far_from_the_origin() {
    let row = format!(
        r#"<LightPoints name="Row" tx="-200" tz="-320" count="3" stepX="200" period="3" duty="0.3" phaseStep="0.333"
            {UNIT_POINT}><Point col_R="0"/></LightPoints>"#
    );
    for pipeline in ["forward", "raytrace"] {
        let mut engine = fixture(pipeline).engine(&format!(r#"<Group name="Site">{}</Group>"#, night(&row)));
        for node in ["Site", "Eye"] {
            reply_to(&mut engine, json!({"cmd": "set", "node": node, "position": [6e6, 0, 0]}));
        }
        reply_to(&mut engine, json!({"cmd": "light", "node": "Row", "color": [1, 1, 0]}));
        reply_to(&mut engine, json!({"cmd": "step", "seconds": 0.1}));
        for lit in [LEFT, MIDDLE, RIGHT, LEFT] {
            let picture = engine.picture().unwrap();
            for at in [LEFT, MIDDLE, RIGHT] {
                let [red, green, blue] = light_around(&picture, at);
                assert!(red + blue == 0.0 && (green > 0.9) == (at == lit), "{pipeline}: {green} at {at:?} for {lit:?}");
            }
            reply_to(&mut engine, json!({"cmd": "step", "seconds": 1}));
        }
    }
}

#[test]
fn a_bright_point_widens_and_keeps_its_hue_as_the_ray_tracer_has_it() {
    let lamp = night(r#"<LightPoints tz="-20" intensity="40000" col_G="0.4" col_B="0"/>"#);
    let picture = fixture("forward").picture(&lamp);
    assert_pixel(&picture, MIDDLE, [1.0, 0.4, 0.0]);
    assert!(pixel(&picture, [36, 32])[0] > 100);
    assert_similar(&picture, &fixture("raytrace").picture(&lamp), 2, 0);
}

#[test]
fn more_points_and_more_copies_cost_no_more_calls_or_uploads() {
    let work = |nodes: String| {
        let (mut scene, mut renderer) = fixture("forward").open(&nodes).unwrap();
        let view = scene.player().view();
        (0..2).for_each(|_| _ = renderer.picture(&mut scene, &view).unwrap());
        let statistics = renderer.statistics();
        (statistics.draw_calls, statistics.uploaded_bytes, statistics.scene_updates)
    };
    let row = |count| format!(r#"<LightPoints tz="-100" stepX="0.01" count="{count}" period="1"/>"#);
    assert_eq!(work(row(20_000)), work(row(1)));
    assert_eq!(work(row(1).repeat(50)).0, work(row(1)).0);
}

#[test]
fn a_value_out_of_range_is_refused_with_the_range() {
    let fixture = Fixture::new();
    for (node, words) in [
        (r#"<LightPoints duty="2"/>"#, ["set.scene.xml:2", "duty is 2, and must be 0 to 1"]),
        (r#"<LightPoints count="0"/>"#, ["count is 0", "1 to 100000"]),
        ("<LightPoints>\n<Point col_R=\"-1\"/></LightPoints>", ["set.scene.xml:3", "col_R is -1"]),
        (r#"<LightPoints count="60000"><Point/><Point/></LightPoints>"#, ["120000", "limit of 100000"]),
    ] {
        assert_mentions(&fixture.open_error(node), &words);
    }
}
