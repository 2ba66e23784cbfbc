use crate::support::*;
use vizir::View;

/// Runs a test in the pipelines that do no tone mapping, with a matt white material named "matt".
fn in_forward_and_deferred(test: impl Fn(&mut Fixture)) {
    for pipeline in ["forward", "deferred"] {
        let mut fixture = Fixture::with_pipeline(pipeline);
        fixture.model_material("matt", "", WHITE, 1.0, "");
        test(&mut fixture);
    }
}

#[test]
fn each_kind_of_light_follows_its_formula() {
    in_forward_and_deferred(|fixture| {
        let lit = |light: &str| fixture.picture(&[DARK, light, &wall("matt", 4.0)].concat());
        assert_pixel(&lit(r#"<Light type="directional" ry="60" col_B="0.2"/>"#), LEFT, [0.5, 0.5, 0.1]);
        let point = lit(r#"<Light type="point" tz="-2" radius="4" attConstant="0" attQuadratic="1"/>"#);
        assert_pixel(&point, MIDDLE, [0.75 / 4.0; 3]);
        for (fade_start, left) in [(2.5, 1.0), (1.0, 0.75), (9.0, 1.0)] {
            let fading =
                lit(&format!(r#"<Light type="point" tz="-2" radius="3" fadeStart="{fade_start}" colMult="0.5"/>"#));
            assert_pixel(&fading, MIDDLE, [0.5 * left; 3]);
        }
        let spot = lit(r#"<Light type="spot" fov="40" radius="1e4" colMult="0.5"/>"#);
        assert_pixel(&spot, MIDDLE, [0.5; 3]);
        assert_pixel(&spot, LEFT, BLACK);
    });
}

#[test]
fn a_scene_with_no_light_gets_one_and_a_scene_with_its_light_off_does_not() {
    in_forward_and_deferred(|fixture| {
        assert!(pixel(&fixture.picture(&wall("matt", 4.0)), MIDDLE)[0] > 200);
        let mut engine =
            fixture.engine(&[DARK, r#"<Light name="Sun" type="directional"/>"#, &wall("matt", 4.0)].concat());
        run(&mut engine, r#"{"cmd": "set", "node": "Sun", "visible": false}"#);
        assert_pixel(&engine.picture().unwrap(), MIDDLE, BLACK);
    });
}

#[test]
fn each_of_256_lights_reaches_its_own_patch() {
    in_forward_and_deferred(|fixture| {
        // Each light stands before the centre of a pixel, and is red or green as on a chessboard.
        let place = |index: u32| (f64::from(4 * index + 2) + 0.5) / 8.0 - 4.0;
        let light = |at: u32| {
            let x = place(at % 16);
            let y = -place(at / 16);
            let red = (at + at / 16) % 2;
            format!(
                r#"<Light type="point" tx="{x}" ty="{y}" tz="-3.8" radius="0.4" col_R="{red}" col_G="{}" col_B="0"/>"#,
                1 - red
            )
        };
        let picture = fixture.picture(&((0..256).map(light).collect::<String>() + DARK + &wall("matt", 4.0)));
        for at in 0..256 {
            let color = if (at + at / 16) % 2 == 1 { [0.75, 0.0, 0.0] } else { [0.0, 0.75, 0.0] };
            assert_pixel(&picture, [at % 16 * 4 + 2, at / 16 * 4 + 2], color);
        }
    });
}

#[test]
fn a_pixel_pays_for_the_lamps_at_its_depth_and_a_view_for_those_in_it() {
    let fixture = Fixture::new();
    fixture.model_material("matt", "", WHITE, 1.0, "");
    fixture.model_material("gauze", r#"class="Translucent""#, WHITE, 0.5, "");
    // A row of inverse-square lamps runs along the view, 1 m apart. Each reaches 0.82 m.
    let row = |count: i32, x: i32| -> String {
        let lamp = r#"type="point" radius="1e6" attConstant="0" attQuadratic="1e4""#;
        (0..count).map(|index| format!(r#"<Light {lamp} tx="{x}" tz="-{index}.5"/>"#)).collect()
    };
    let surfaces = [DARK, &wall("gauze", 2.52), &wall("matt", 7.52)].concat();
    let draw = |lamps: String| {
        let (mut scene, mut renderer) = fixture.open(&(lamps + &surfaces)).unwrap();
        let view = scene.player().view().with_pose([0.0; 3], [0.0, 0.0, -1.0], [0.0, 1.0, 0.0]);
        (renderer.picture(&mut scene, &view).unwrap(), renderer.statistics())
    };
    let (few, _) = draw(row(10, 0));
    let (many, of_many) = draw(row(1000, 0));
    assert!(pixel(&few, MIDDLE)[0] > 5);
    assert_similar(&few, &many, 0, 0);
    assert!(of_many.most_lights_at_a_pixel <= 4, "{of_many:?}");
    let (_, mostly_aside) = draw(row(10, 0) + &row(2000, 5000));
    assert!(mostly_aside.cpu_light_tests < 120, "{mostly_aside:?}");
}

#[test]
fn a_lamp_that_is_moved_or_widened_into_the_view_lights_it() {
    let fixture = Fixture::new();
    fixture.model_material("matt", "", WHITE, 1.0, "");
    let lamp = |index| format!(r#"<Light name="Lamp{index}" type="point" tz="{}" radius="3"/>"#, 10 + index);
    let engine = &mut fixture.engine(&((0..100).map(lamp).collect::<String>() + DARK + &wall("matt", 4.0)));
    for (command, light) in [
        (r#"{"cmd": "stats"}"#, 0.0),
        (r#"{"cmd": "set", "node": "Lamp70", "position": [0, 0, -2]}"#, 5.0 / 9.0),
        (r#"{"cmd": "remove", "node": "Lamp70"}"#, 0.0),
        (r#"{"cmd": "light", "node": "Lamp36", "radius": 100}"#, 0.75),
    ] {
        run(engine, command);
        assert_pixel(&engine.picture().unwrap(), MIDDLE, [light; 3]);
    }
}

/// Lights that shine from the right, past x = 2, z = -2, at the middle of a wall 4 m away.
const SHADOW_LIGHTS: [&str; 3] = [
    r#"<Light type="directional" ry="45" shadowMapCount="3" radius="20"/>"#,
    r#"<Light type="spot" tx="4" ry="45" shadowMapCount="1"/>"#,
    r#"<Light type="point" tx="4" shadowMapCount="1"/>"#,
];
const SHADOW_CASTER: &str = r#"tx="2" tz="-2" ry="45" sx="0.4" sy="0.4""#;

#[test]
fn each_kind_of_light_casts_shadows_unless_they_are_off() {
    in_forward_and_deferred(|fixture| {
        for light in SHADOW_LIGHTS {
            let nodes = [DARK, light, &wall("matt", 4.0), &square("matt", SHADOW_CASTER)].concat();
            fixture.settings.shadows = true;
            let shadowed = fixture.picture(&nodes);
            fixture.settings.shadows = false;
            let plain = fixture.picture(&nodes);
            assert_pixel(&shadowed, MIDDLE, BLACK);
            assert!(pixel(&plain, MIDDLE)[0] > 200);
            [TOP, BOTTOM, LEFT].into_iter().for_each(|at| assert_pixel_bytes(&shadowed, at, pixel(&plain, at)));
        }
    });
}

#[test]
fn a_mesh_can_cast_no_shadow_receive_none_or_be_seen_only_by_its_shadow() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        fixture.model_material("matt", "", WHITE, 1.0, "");
        let flagged = |model: String, flag: &str| model.replace("<Mesh ", &format!("<Mesh {flag} "));
        // The camera sees the first edge on.
        let casters = square("red", SHADOW_CASTER) + &square("red", r#"tx="-2" tz="-3""#);
        let lit = [0.5f64.sqrt(); 3];
        for (of_wall, of_caster, middle, left) in [
            ("", "", BLACK, RED),
            ("", r#"castsShadows="false""#, lit, RED),
            (r#"receivesShadows="false""#, "", lit, RED),
            ("", r#"seenByCameras="false""#, BLACK, lit),
        ] {
            let models = flagged(wall("matt", 4.0), of_wall) + &flagged(casters.clone(), of_caster);
            let engine = &mut fixture.engine(&[DARK, SHADOW_LIGHTS[0], &models].concat());
            let picture = engine.picture().unwrap();
            assert_pixel(&picture, MIDDLE, middle);
            assert_pixel(&picture, [20, 32], left);
            let mut material = |command: &str| serde_json::json!(run(engine, command))["hit"]["material"].take();
            assert_eq!(material(r#"{"cmd": "pick", "x": 20, "y": 32}"#), if left == RED { "red" } else { "matt" });
            assert_eq!(material(r#"{"cmd": "ray", "origin": [0, 0, 0], "direction": [-2, 0, -3]}"#), "red");
        }
    }
}

#[test]
fn a_deferred_pipeline_warns_that_every_mesh_receives_shadows() {
    in_forward_and_deferred(|fixture| {
        let wall = wall("matt", 4.0).replace("<Mesh ", r#"<Mesh receivesShadows="false" "#);
        let (_, renderer) = fixture.open(&(wall + SHADOW_LIGHTS[0])).unwrap();
        let warns = renderer.warnings().iter().any(|warning| warning.to_string().contains("to receive none"));
        assert_eq!(warns, fixture.settings.pipeline.as_deref() == Some("deferred"));
    });
}

#[test]
fn light_passes_through_the_holes_of_a_caster() {
    in_forward_and_deferred(|fixture| {
        fixture.png("holes.png", [8, 8], |_, y| [255, 255, 255, if y < 4 { 255 } else { 0 }]);
        let map = r#"<Sampler name="albedoMap" map="holes.png"/>"#;
        fixture.model_material("tested", "", WHITE, 1.0, &format!(r#"{map}<ShaderFlag name="_F05_AlphaTest"/>"#));
        fixture.model_material("guard", r#"class="Translucent.Cutout""#, WHITE, 1.0, map);
        for material in ["tested", "guard"] {
            let picture = fixture
                .picture(&[DARK, SHADOW_LIGHTS[0], &wall("matt", 4.0), &square(material, SHADOW_CASTER)].concat());
            assert_pixel(&picture, [32, 30], BLACK);
            assert_pixel(&picture, [32, 33], [0.5f64.sqrt(); 3]);
        }
    });
}

#[test]
fn a_shadows_edge_stays_still_under_a_moving_camera() {
    let fixture = Fixture::new();
    fixture.model_material("matt", "", WHITE, 1.0, "");
    // One cascade over 300 m has texels of several pixels, so an edge that crawled would show.
    let sun = r#"<Light type="directional" ry="45" shadowMapCount="1" radius="300"/>"#;
    let nodes = [DARK, sun, &wall("matt", 8.0), &square("matt", r#"tx="8" ry="45" rz="30""#)].concat();
    let (mut scene, mut renderer) = fixture.open(&nodes).unwrap();
    let view = scene.player().view();
    let forward = [0.0, 0.0, -1.0];
    let up = [0.0, 1.0, 0.0];
    let mut moved = |pixels: u32| {
        renderer
            .picture(&mut scene, &view.clone().with_pose([f64::from(pixels) / 8.0, 0.0, -4.0], forward, up))
            .unwrap()
    };
    let first = moved(0);
    let second = moved(3);
    assert!(first.rgb().iter().filter(|it| (30..190).contains(*it)).count() > 100, "the edge should be filtered");
    for (x, y) in (3..SIDE).flat_map(|x| (0..SIDE).map(move |y| (x, y))) {
        assert_pixel_bytes(&second, [x - 3, y], pixel(&first, [x, y]));
    }
}

#[test]
fn a_normal_map_tilts_the_surface_along_its_uvs() {
    in_forward_and_deferred(|fixture| {
        fixture.png("normals.png", [1, 1], |_, _| [204, 128, 230, 255]);
        let body = r#"<ShaderFlag name="_F02_NormalMapping"/><Sampler name="normalMap" map="normals.png"/>"#;
        fixture.model_material("bumpy", "", WHITE, 1.0, body);
        let picture = fixture.picture(&[DARK, r#"<Light type="directional" ry="90"/>"#, &wall("bumpy", 4.0)].concat());
        assert_pixel(&picture, MIDDLE, [0.6; 3]);
    });
}

#[test]
fn hdr_keeps_dim_light_bends_bright_light_and_lets_it_glow() {
    let mut fixture = Fixture::with_pipeline("hdr");
    fixture.settings.msaa = 4;
    for (name, light) in [("dim", 0.3), ("bright", 1.0), ("lamp", 30.0)] {
        fixture.model_material(name, "", [light; 3], 1.0, UNLIT);
    }
    assert_pixel(&fixture.picture(&wall("dim", 2.0)), MIDDLE, [0.3; 3]);
    assert_pixel(&fixture.picture(&wall("bright", 2.0)), MIDDLE, [1.0 - 0.5 / 1f64.exp(); 3]);
    let (mut scene, mut renderer) = fixture.open(&square("lamp", r#"tz="-20""#)).unwrap();
    let picture = renderer.picture(&mut scene, &View::look_at([0.0; 3], [0.0, 0.0, -1.0])).unwrap();
    assert!(pixel(&picture, [42, 32])[0] > pixel(&picture, [2, 2])[0] + 40);
}
