//! Rain, snow, wet and white surfaces, and smoke under a sky.

use crate::support::*;
use serde_json::{Value, json};
use vizir::{Engine, Picture, Projection, View};
use vizir_formats::texture::HeightMap;

/// The clouds are closed, so that no sun casts a shadow, and the hour stands still.
const SKY: &str = r#"<Environment time="2026-06-21T12:00:00Z" timeRate="0" latitude="50" longitude="0" clouds="1" visibility="50000"/>"#;
const NIGHT: &str = "2026-12-09T00:00:00Z";

fn fixture(pipeline: &str) -> Fixture {
    let mut fixture = Fixture::with_pipeline(pipeline);
    fixture.settings.shadows = false;
    fixture.settings.bloom = false;
    fixture.settings.ambient_occlusion = false;
    fixture.settings.samples = 4;
    fixture.model_material("grey", "", [0.2; 3], 1.0, "");
    fixture.model_material("black", "", BLACK, 1.0, "");
    fixture.model_material("pane", r#"class="Translucent" doubleSided="true""#, BLACK, 0.01, "");
    fixture
}

/// A square that faces up.
fn level(material: &str, name: &str, [x, y, z]: [f64; 3], half: f64) -> String {
    square(material, &format!(r#"name="{name}" tx="{x}" ty="{y}" tz="{z}" rx="-90" sx="{half}" sy="{half}""#))
}

fn weather(engine: &mut Engine, mut fields: Value) {
    fields["cmd"] = "environment".into();
    reply_to(engine, fields);
}

fn step(engine: &mut Engine, seconds: f64) {
    reply_to(engine, json!({"cmd": "step", "seconds": seconds}));
}

/// Counts the pixels that change in a tenth of a second.
fn moving_pixels(engine: &mut Engine) -> usize {
    let before = engine.picture().unwrap();
    step(engine, 0.1);
    count_differing(&before, &engine.picture().unwrap(), 1)
}

fn green(picture: &Picture, at: [u32; 2]) -> f64 {
    linear(pixel(picture, at))[1]
}

#[test]
fn rain_and_snow_fall_only_in_the_open_and_compile_nothing() {
    for pipeline in ["forward", "raytrace"] {
        let mut fixture = fixture(pipeline);
        fixture.settings.size = [24; 2];
        // The roof is a skylight that casts no shadow. The cab is of one texture, with panes in it.
        fixture.png("panes.png", [4, 4], |x, _| [0, 0, 0, if x == 0 { 255 } else { 40 }]);
        let panes = nearest_sampler("albedoMap", "panes.png", "");
        fixture.model_material("cab", r#"class="Translucent.Cutout""#, BLACK, 1.0, &panes);
        let skylight =
            level("pane", "Skylight", [0.0, 12.0, 0.0], 40.0).replace("<Mesh", r#"<Mesh castsShadows="false""#);
        let screen = square("black", r#"name="Screen" tz="-0.12""#);
        let nodes = [SKY, &wall("black", 10.0), &skylight, &level("cab", "Cab", [0.0, 12.0, 0.0], 40.0), &screen];
        let mut engine = fixture.engine(&nodes.concat());
        let show_only = |engine: &mut Engine, shown: &str| {
            for node in ["Skylight", "Cab", "Screen"] {
                reply_to(engine, json!({"cmd": "set", "node": node, "visible": node == shown}));
            }
        };
        show_only(&mut engine, "");
        assert_eq!(moving_pixels(&mut engine), 0);
        let compiled = engine.statistics().render_pipelines;
        for [rain, snow] in [[0.2, 0.0], [0.0, 0.1]] {
            weather(&mut engine, json!({"rain": rain, "snow": snow, "wetness": 0, "snow_cover": 0}));
            show_only(&mut engine, "");
            assert!(moving_pixels(&mut engine) > 100, "{pipeline}");
            for shelter in ["Skylight", "Cab", "Screen"] {
                show_only(&mut engine, shelter);
                assert_eq!(moving_pixels(&mut engine), 0, "{pipeline}, behind the {shelter}");
            }
        }
        weather(&mut engine, json!({"rain": 0.1, "snow": 0.1}));
        engine.picture().unwrap();
        assert_eq!(engine.statistics().render_pipelines, compiled);
    }
}

#[test]
fn a_windscreen_dims_the_rain_behind_it_and_a_pane_behind_the_rain_does_not() {
    let mut shown = Vec::new();
    for pipeline in ["forward", "physical", "raytrace"] {
        let mut fixture = fixture(pipeline);
        fixture.settings.tonemap = vizir::ToneMapping::None;
        fixture.model_material("night", "", BLACK, 1.0, UNLIT);
        fixture.glass("tinted", BLACK, 0.5);
        // What is unlit and casts no shadow gives no shelter.
        let sheet = |material, name: &str, depth| {
            wall(material, depth).replace("<Mesh", &format!(r#"<Mesh name="{name}" castsShadows="false""#))
        };
        let nodes =
            [SKY, &sheet("night", "Wall", 6.0), &sheet("tinted", "Windscreen", 0.11), &sheet("tinted", "Facade", 5.98)];
        let mut engine = fixture.engine(&nodes.concat());
        weather(&mut engine, json!({"rain": 1, "wetness": 0}));
        let [bare, before_facade, in_cab, both] =
            [[false, false], [false, true], [true, false], [true, true]].map(|visible| {
                for (node, visible) in ["Windscreen", "Facade"].into_iter().zip(visible) {
                    reply_to(&mut engine, json!({"cmd": "set", "node": node, "visible": visible}));
                }
                // The darkest pixels show only the haze.
                let picture = engine.picture().unwrap();
                let haze =
                    (0..SIDE * SIDE).map(|index| green(&picture, [index % SIDE, index / SIDE])).fold(1.0, f64::min);
                mean_green(&picture) - haze
            });
        for (got, wanted) in [(before_facade, 1.0), (in_cab, 0.5), (both, 0.5)] {
            assert!((got / bare - wanted).abs() < 0.04, "{pipeline}: {got} of {bare}, and not {wanted} of it");
        }
        shown.push(bare);
    }
    assert!(
        shown[0] > 0.005 && (shown[2] / shown[0] - 1.0).abs() < 0.15,
        "Whitted's rain is not the rasteriser's: {shown:?}"
    );
}

#[test]
fn rain_leans_with_the_wind_is_lit_by_lamps_and_joins_across_screens() {
    let fixture = fixture("forward");
    let lamp = r#"<Light name="Lamp" type="point" tx="-4" tz="-5" radius="3.5" colMult="8" beam="0"/>"#;
    let mut engine = fixture.engine(&[SKY, &square("black", r#"tz="-9" sx="30" sy="30""#), lamp].concat());
    let look = |engine: &mut Engine, left: f64, right: f64| {
        let frustum = Projection::OffAxis { left, right, bottom: -45.0, top: 45.0 };
        let view = View::look_at([0.0; 3], [0.0, 0.0, -1.0]).with_projection(frustum).unwrap();
        engine.picture_of(&view, [if left == -right { 256 } else { 128 }, 256]).unwrap()
    };
    // Along a streak, the picture changes least.
    let change_along = |picture: &Picture, right: i32| -> f64 {
        let pixels = (8..248).flat_map(|x| (8..248).map(move |y| [x, y]));
        pixels.map(|[x, y]| (green(picture, [x, y]) - green(picture, [x.strict_add_signed(right), y + 1])).abs()).sum()
    };
    for (wind, lean) in [(0, 0), (8, 1), (-8, -1)] {
        weather(&mut engine, json!({"rain": 1, "wetness": 0, "wind": [wind, 0, 0]}));
        let picture = look(&mut engine, -45.0, 45.0);
        let changes = [-1, 0, 1].map(|right| change_along(&picture, right));
        let along = changes[(lean + 1) as usize];
        assert_eq!(
            changes.iter().filter(|&&change| change > 1.3 * along).count(),
            2,
            "{changes:?} in a wind of {wind}"
        );
    }

    weather(&mut engine, json!({"time": NIGHT, "snow": 1, "snow_cover": 0}));
    let [wide, left, right] = [[-45.0, 45.0], [-45.0, 0.0], [0.0, 45.0]].map(|[from, to]| look(&mut engine, from, to));
    assert!(mean_green(&left) > 5.0 * mean_green(&right), "{} and {}", mean_green(&left), mean_green(&right));

    weather(&mut engine, json!({"time": "2026-06-21T12:00:00Z"}));
    let by_day = [[-45.0, 45.0], [-45.0, 0.0], [0.0, 45.0]].map(|[from, to]| look(&mut engine, from, to));
    for [wide, left, right] in [[wide, left, right], by_day] {
        for [x, y] in (0..256).flat_map(|x| (0..256).map(move |y| [x, y])) {
            assert_pixel_bytes(if x < 128 { &left } else { &right }, [x % 128, y], pixel(&wide, [x, y]));
        }
    }
}

#[test]
fn a_mirror_and_a_monitor_show_what_is_sheltered_where_they_look() {
    let fixture = fixture("forward");
    fixture.model_material("monitor", "", WHITE, 1.0, &[UNLIT, &nearest_sampler("albedoMap", "yard", "")].concat());
    let output = r#"outputTex="yard" outputWidth="64" outputHeight="64""#;
    // The mirror is turned to the ground below it, and the camera is further off than the eye's maps reach.
    let nodes = [
        SKY.into(),
        level("grey", "Ground", [0.0, -2.0, 0.0], 3000.0),
        level("black", "Near", [-4.0, 4.0, -1.0], 4.0),
        level("black", "Far", [1996.0, 4.0, 0.0], 4.0),
        r#"<Mirror name="Mirror" width="1.6" height="1" tz="-1" rx="45"/>"#.into(),
        format!(r#"<Camera name="Yard" tx="2000" rx="-90" {LENS} {output}/>"#),
        square("monitor", r#"name="Monitor" tz="-1""#),
    ];
    let mut engine = fixture.engine(&nodes.concat());
    weather(&mut engine, json!({"snow_cover": 1}));
    for shown in ["Mirror", "Monitor"] {
        for node in ["Mirror", "Monitor"] {
            reply_to(&mut engine, json!({"cmd": "set", "node": node, "visible": node == shown}));
        }
        let picture = engine.picture().unwrap();
        let [sheltered, open] = [LEFT, RIGHT].map(|at| green(&picture, at));
        assert!(open > 2.5 * sheltered, "the {shown} shows {sheltered} and {open}");
    }
}

#[test]
fn surfaces_turn_wet_and_white_only_where_it_falls() {
    for pipeline in ["forward", "physical", "deferred", "raytrace"] {
        let fixture = fixture(pipeline);
        // The site lies far from the origin. Each roof covers the left half of a view from straight above.
        let [east, north] = [4e6, -5e6];
        let nodes = [
            SKY.into(),
            level("grey", "Ground", [east, 0.0, north], 1000.0),
            level("pane", "Near", [east - 3.0, 3.0, north], 3.0),
            level("pane", "Far", [east + 190.0, 6.0, north], 10.0),
        ];
        let mut engine = fixture.engine(&nodes.concat());
        let near = View::look_at([east, 2.0, north + 0.01], [east, 0.0, north]);
        let narrow = Projection::OffAxis { left: -2.0, right: 2.0, bottom: -2.0, top: 2.0 };
        let far = View::look_at([east + 200.0, 100.0, north + 200.0], [east + 200.0, 0.0, north]);
        for view in [near, far.with_projection(narrow).unwrap()] {
            let mut look = |fields| {
                weather(&mut engine, fields);
                let picture = engine.picture_of(&view, [SIDE; 2]).unwrap();
                [LEFT, RIGHT].map(|at| green(&picture, at))
            };
            let dry = look(json!({"wetness": 0, "snow_cover": 0}));
            let wet = look(json!({"wetness": 1}));
            let white = look(json!({"wetness": 0, "snow_cover": 1}));
            let seen = format!("{pipeline}: {dry:?} when dry, {wet:?} when wet and {white:?} under snow");
            assert!((wet[0] / dry[0] - 1.0).abs() < 0.1 && (white[0] / dry[0] - 1.0).abs() < 0.3, "{seen}");
            assert!(wet[1] < 0.8 * dry[1] && white[1] > 2.5 * dry[1], "{seen}");
        }
    }
}

#[test]
fn wind_drives_snow_under_a_roof_on_terrain_and_blocks() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = fixture(pipeline);
        fixture.write("height.png", HeightMap { size: [2, 2], values: vec![32768; 4] }.write());
        fixture.png("soil.png", [2, 2], |_, _| [90, 90, 90, 255]);
        let terrain = r#"<Terrain name="Land" heightmap="height.png" colormap="soil.png" tx="-50" tz="-50" sx="100" sy="2" sz="100"/>"#;
        let blocks = r#"<Blocks name="Site" store="site" viewDistance="30"/>"#;
        let mut engine =
            fixture.engine(&[SKY, terrain, blocks, &level("black", "Roof", [-20.0, 7.0, 0.0], 20.0)].concat());
        let fill =
            json!({"cmd": "block_set", "node": "Site", "at": [-12, -12, 0], "to": [12, 12, 0], "material": "stone"});
        reply_to(&mut engine, fill);
        let view = View::look_at([0.0, 5.0, 0.01], [0.0; 3]);
        for shown in ["Land", "Site"] {
            for node in ["Land", "Site"] {
                reply_to(&mut engine, json!({"cmd": "set", "node": node, "visible": node == shown}));
            }
            let mut look = |cover: f64, wind: f64| {
                weather(&mut engine, json!({"snow_cover": cover, "wind": [wind, 0, 0]}));
                let picture = engine.picture_of(&view, [SIDE; 2]).unwrap();
                [LEFT, RIGHT].map(|at| green(&picture, at))
            };
            let bare = look(0.0, 0.0);
            for (wind, is_white) in [(0.0, [false, true]), (-8.0, [true, true]), (8.0, [false, false])] {
                let seen = look(1.0, wind);
                let whitened = [0, 1].map(|side| seen[side] > 1.8 * bare[side]);
                assert_eq!(whitened, is_white, "{pipeline}, {shown}, wind {wind}: {seen:?}, and bare {bare:?}");
            }
        }
    }
}

#[test]
fn the_shelter_map_is_drawn_only_where_it_changes_and_changes_no_picture() {
    let fixture = fixture("forward");
    let mut nodes = [SKY.into(), level("grey", "Ground", [0.0, -2.0, 0.0], 50.0)].concat();
    nodes += &level("grey", "Load", [0.0, 1.0, -4.0], 0.7);
    // The left half is indoors, and so reads the layer that has the load.
    nodes += r#"<Room tx="-10" width="20" height="4" depth="40"/>"#;
    // These are out of sight, and so are drawn for their shelter alone.
    nodes.extend((0..50).map(|index| level("grey", "", [f64::from(index) * 0.2 - 5.0, 1.0, 8.0], 0.1)));
    let mut engine = fixture.engine(&nodes);
    let triangles = |engine: &mut Engine| (engine.picture().unwrap(), engine.statistics().triangles).1;
    let of_clear_day = triangles(&mut engine);
    let snow = json!({"snow_cover": 1, "wind": [2, 0, 1]});
    weather(&mut engine, snow.clone());
    assert!(triangles(&mut engine) > of_clear_day + 100);
    assert_eq!(triangles(&mut engine), of_clear_day);

    let moves = [
        json!({"cmd": "set", "node": "Load", "position": [1.3, 1, -5]}),
        json!({"cmd": "camera", "position": [0.4, 0, -0.3], "target": [0, -2, -4]}),
        json!({"cmd": "set", "node": "Load", "position": [-1, 0.5, -3]}),
    ];
    let mut pictures = Vec::new();
    for command in &moves {
        reply_to(&mut engine, command.clone());
        pictures.push(engine.picture().unwrap());
        assert!(engine.statistics().triangles < of_clear_day + 100, "after {command}");
    }
    assert!(count_differing(&pictures[1], &pictures[2], 20) > 50);
    let mut fresh = fixture.engine(&nodes);
    weather(&mut fresh, snow);
    moves.into_iter().for_each(|command| drop(reply_to(&mut fresh, command)));
    assert_similar(&fresh.picture().unwrap(), &pictures[2], 0, 0);
}

#[test]
fn a_mover_shelters_itself_and_leaves_no_dry_patch_out_of_doors() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = fixture(pipeline);
        // The left half of the view is under a load, and the right half is a cab's floor under the cab's roof.
        let cab = [level("grey", "", [3.0, 0.2, 0.0], 3.0), level("pane", "", [3.0, 3.0, 0.0], 3.0)].concat();
        let nodes = [
            level("grey", "Ground", [0.0; 3], 50.0),
            level("pane", "Load", [-3.0, 3.0, 0.0], 3.0),
            format!(r#"<Group name="Cab">{cab}</Group>"#),
            r#"<Room name="Hall" ty="5" width="20" height="10" depth="20" visible="false"/>"#.into(),
        ];
        let mut engine = fixture.engine(&nodes.concat());
        let look = |engine: &mut Engine| {
            let picture = engine.picture_of(&View::look_at([0.0, 2.0, 0.01], [0.0; 3]), [SIDE; 2]).unwrap();
            [LEFT, RIGHT].map(|at| green(&picture, at))
        };
        // The sky comes when the cab has moved already.
        reply_to(&mut engine, json!({"cmd": "set", "node": "Cab", "position": [0, 0, 0.1]}));
        look(&mut engine);
        reply_to(&mut engine, json!({"cmd": "load", "xml": SKY, "name": "Sky"}));
        let bare = look(&mut engine);
        weather(&mut engine, json!({"snow_cover": 1}));
        let compiled = engine.statistics().render_pipelines;
        let steps = [
            (json!({"node": "Load", "position": [-3, 3, 0]}), [false, false]),
            (json!({"node": "Load", "position": [-3, 4, 0]}), [true, false]),
            (json!({"node": "Cab", "position": [0, 0, -0.1]}), [true, false]),
            (json!({"node": "Hall", "visible": true}), [false, false]),
        ];
        for (mut command, is_white) in steps {
            command["cmd"] = "set".into();
            reply_to(&mut engine, command.clone());
            let seen = look(&mut engine);
            let whitened = [0, 1].map(|side| seen[side] > 2.0 * bare[side]);
            assert_eq!(whitened, is_white, "{pipeline}, after {command}: {seen:?}, and bare {bare:?}");
        }
        assert_eq!(engine.statistics().render_pipelines, compiled);
    }
}

#[test]
fn haze_and_ground_fog_stay_out_of_interiors_however_those_overlap() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = fixture(pipeline);
        // Of the 40 m to the wall, the boxes hold 0 to 12 and 20 to 30. The yard is in the open.
        let interiors = r#"<Group name="Interiors">
            <Room tz="-25" width="10" height="8" depth="10" ry="90"/>
            <Room width="8" height="8" depth="16"/>
            <ReflectionProbe tz="-7" width="6" height="6" depth="10"/>
            <ReflectionProbe name="Yard" tz="-35" width="6" height="6" depth="8" indoors="false"/>
        </Group>"#;
        let walls =
            [40, 18].map(|metres| square("black", &format!(r#"name="At{metres}" tz="-{metres}" sx="9" sy="9""#)));
        let mut engine = fixture.engine(&[SKY, interiors, &walls.concat()].concat());
        for fields in [json!({"visibility": 150}), json!({"visibility": 50000, "fog_top": 20, "fog_visibility": 150})] {
            weather(&mut engine, fields);
            let [through_interiors, as_far_in_the_open, all_the_way] = [(true, false), (false, true), (false, false)]
                .map(|(has_interiors, is_near)| {
                    reply_to(&mut engine, json!({"cmd": "set", "node": "Interiors", "visible": has_interiors}));
                    reply_to(&mut engine, json!({"cmd": "set", "node": "At18", "visible": is_near}));
                    green(&engine.picture().unwrap(), MIDDLE)
                });
            let seen = format!("{pipeline}: {through_interiors}, {as_far_in_the_open} and {all_the_way}");
            assert!((through_interiors / as_far_in_the_open - 1.0).abs() < 0.03, "{seen}");
            assert!(all_the_way > 1.5 * through_interiors, "{seen}");
        }
    }
}

#[test]
fn a_mirror_on_the_wall_of_an_interior_shows_no_haze() {
    let fixture = fixture("forward");
    let nodes = [
        SKY,
        r#"<Room width="20" height="20" depth="20.2"/><Mirror width="8" height="8" tz="-10"/>"#,
        &square("black", r#"tz="9" ry="180" sx="30" sy="30""#),
    ];
    let mut engine = fixture.engine(&nodes.concat());
    weather(&mut engine, json!({"visibility": 60}));
    assert!(green(&engine.picture().unwrap(), MIDDLE) < 0.005);
}

#[test]
fn interiors_have_no_beams_and_no_wind() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = fixture(pipeline);
        // One lamp is in the hall, and one shines into it from behind the eye's left.
        let nodes = [
            SKY.into(),
            square("black", r#"tz="-14" sx="30" sy="30""#),
            r#"<Room name="Hall" tz="-5" width="30" height="30" depth="20"/>"#.into(),
            r#"<Light type="point" tx="4" ty="-4" tz="-7" radius="6" colMult="4"/>"#.into(),
            r#"<Light type="point" tx="-5" ty="-4" tz="6" radius="14" colMult="9"/>"#.into(),
            puff(&fixture, "sparks", r#"ty="5""#),
        ];
        let mut engine = fixture.engine(&nodes.concat());
        weather(&mut engine, json!({"time": NIGHT}));
        step(&mut engine, 5.0);
        let clear = engine.picture().unwrap();
        weather(&mut engine, json!({"visibility": 60, "wind": [20, 0, 0]}));
        step(&mut engine, 2.0);
        assert_similar(&engine.picture().unwrap(), &clear, 2, 0);
        reply_to(&mut engine, json!({"cmd": "set", "node": "Hall", "visible": false}));
        let outdoors = engine.picture().unwrap();
        assert!(green(&outdoors, [50, 50]) > 0.02 + green(&clear, [50, 50]), "{pipeline}");
        assert!(
            green(&outdoors, [32, 16]) < 0.5 * green(&clear, [32, 16]) && green(&outdoors, [45, 16]) > 0.1,
            "{pipeline}"
        );
    }
}

/// An emitter of one white puff, two metres wide, which is born 10 m ahead.
fn puff(fixture: &Fixture, material: &str, attributes: &str) -> String {
    let channels = ["size", "colR", "colG", "colB", "colA"]
        .map(|name| format!(r#"<ChannelOverLife channel="{name}" startMin="1"/>"#));
    fixture.write(
        "puff.particle.xml",
        format!(r#"<ParticleEffect lifeMin="99" lifeMax="99">{}</ParticleEffect>"#, channels.concat()),
    );
    format!(
        r#"<Emitter material="builtin:materials/{material}.material.xml" particleEffect="puff.particle.xml" maxCount="1"
            respawnCount="1" emissionRate="1" tz="-10" {attributes}/>"#
    )
}

#[test]
fn smoke_keeps_the_way_that_each_wind_has_given_it() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = fixture(pipeline);
        let puffs = [("smoke", r#"ty="5""#), ("sparks", ""), ("smoke", r#"ty="-5" windFactor="0""#)];
        let nodes = puffs.map(|(material, attributes)| puff(&fixture, material, attributes)).concat();
        let mut engine = fixture.engine(&[SKY, &wall("black", 20.0), &nodes].concat());
        let mut way = 0.0;
        // The second wind is cut short half way through its fade, at -1 m/s.
        for (wind, fade, seconds, metres) in [(2.0, 0.0, 3.0, 6.0), (-4.0, 4.0, 2.0, 1.0), (-5.0, 0.0, 2.0, -10.0)] {
            weather(&mut engine, json!({"wind": [wind, 0, 0], "fade": fade}));
            step(&mut engine, seconds);
            way += metres;
            let picture = engine.picture().unwrap();
            for (row, factor) in [(16, 1.0), (32, 0.1), (48, 0.0)] {
                let weights = (0..SIDE).map(|x| green(&picture, [x, row]) - green(&picture, [0, row]));
                let moment: f64 = (0..).zip(weights.clone()).map(|(x, weight)| (f64::from(x) - 31.5) * weight).sum();
                let seen = moment / weights.sum::<f64>() / 3.2;
                assert!((seen - factor * way).abs() < 0.15, "{pipeline}: at {seen} m, and not {}", factor * way);
            }
        }
        reply_to(&mut engine, json!({"cmd": "mark", "name": "Gusty"}));
        let marked = engine.picture().unwrap();
        weather(&mut engine, json!({"wind": [3, 0, 0]}));
        step(&mut engine, 1.0);
        reply_to(&mut engine, json!({"cmd": "reset", "to": "Gusty"}));
        assert_similar(&engine.picture().unwrap(), &marked, 0, 0);
    }
    let fixture = Fixture::new();
    assert_mentions(
        &fixture.open_error(&puff(&fixture, "smoke", r#"windFactor="2""#)),
        &["xml:", "windFactor", "0 to 1"],
    );
}

#[test]
fn smoke_takes_the_light_of_the_sky_and_of_lamps() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = fixture(pipeline);
        let lamp = r#"<Light type="point" tx="6.25" ty="2" tz="-10" radius="5" colMult="1.5" beam="0"/>"#;
        let puffs = [("smoke", r#"tx="-6.25""#), ("sparks", ""), ("smoke", r#"tx="6.25""#)];
        let nodes = puffs.map(|(material, attributes)| puff(&fixture, material, attributes)).concat();
        let mut engine = fixture.engine(&[SKY, &wall("black", 20.0), &nodes, lamp].concat());
        let mut look = |fields| {
            weather(&mut engine, fields);
            let picture = engine.picture().unwrap();
            [LEFT, MIDDLE, RIGHT].map(|at| green(&picture, at))
        };
        let [at_noon, ..] = look(json!({"clouds": 0}));
        let [at_night, glowing, floodlit] = look(json!({"time": NIGHT}));
        let seen = format!("{pipeline}: {at_noon}, {at_night}, {glowing} and {floodlit}");
        assert!(at_noon > 0.5 && at_night < 0.06 && glowing > 0.6 && floodlit > 0.4, "{seen}");
    }
}
