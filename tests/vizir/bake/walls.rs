//! Each side of a wall has its own light, in the probes and in the light map.

use super::*;

/// A closed, dark grey cube with a wall through it, whose left face emits 8. The right half has no light.
fn divided_cube(fixture: &Fixture, placing: &str, thickness: f64) -> String {
    fixture.model_material("grey", "", [0.05; 3], 1.0, "");
    fixture.model_material("panel", "", BLACK, 1.0, &glow(8.0));
    let face = |material, side: f64| {
        square(material, &format!(r#"tx="{}" ry="{}" sx="3" sy="3""#, side * thickness / 2.0, side * 90.0))
    };
    format!("<Group {placing}>{}{}</Group>", face("panel", -1.0), face("grey", 1.0)) + &sides("grey", 0..6)
}

/// Returns the green of a row of pixels that are 2 mm wide, seen straight along -Z, around a point before the back wall.
fn row_around(fixture: &Fixture, nodes: &str, [x, y, z]: [f64; 3]) -> Vec<f64> {
    let lens = r#"orthographic="true" leftPlane="-0.064" rightPlane="0.064" bottomPlane="-0.064" topPlane="0.064""#;
    let camera = format!(r#"<Camera name="Near" tx="{x}" ty="{y}" tz="{}" nearPlane="0.01" {lens}/>"#, z + 0.05);
    let mut engine = fixture.engine(&(nodes.to_owned() + &camera));
    run(&mut engine, r#"{"cmd": "play", "camera": "Near"}"#);
    let picture = engine.picture().unwrap();
    (0..SIDE).map(|column| linear(pixel(&picture, [column, 32]))[1]).collect()
}

#[test]
fn a_continuous_floor_has_the_light_of_each_side_up_to_the_foot_of_a_thin_wall() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        // The second wall stands right in a column of texels, and the third has one inside it.
        for (x, tilt, thickness) in [(0.1, 0, 0.0), (0.0, 0, 0.0), (0.25, 0, 0.02), (0.1, 20, 0.004)] {
            let nodes = divided_cube(&fixture, &format!(r#"tx="{x}" rz="{tilt}""#), thickness);
            bake(&fixture, &nodes, &options(0.25, 64));
            let row = row_around(&fixture, &nodes, [x, 0.0, -1.0]);
            // The panel fills half of the view from its foot, so that shows 0.05 of 4. A texel's width away, where the
            // nearest texel on its side may be, it fills 0.41.
            assert!(row[..24].iter().all(|light| (0.16..0.21).contains(light)), "{pipeline}, {x}, {tilt}: {row:.3?}");
            assert!(
                row[33..].iter().all(|&light| light == 0.0) || thickness > 0.01,
                "{pipeline}, {x}, {tilt}: {row:?}"
            );
            assert!(row[39..].iter().all(|&light| light == 0.0), "{pipeline}, {x}, {tilt}: {row:.3?}");
        }
    }
}

#[test]
fn the_light_map_has_no_step_where_a_wall_ends() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        fixture.model_material("matt", "", WHITE, 1.0, "");
        fixture.model_material("sheet", r#"doubleSided="true""#, BLACK, 1.0, "");
        // A ledge runs through the texels at x = -0.25, 0 and 0.25, and shades those below it.
        let ledge = square("sheet", r#"ty="0.1" tz="-1" rx="90" sx="0.35" sy="0.3""#);
        let nodes = [r#"<Light type="directional" rx="-45"/>"#, &ledge, &sides("matt", [0])].concat();
        bake(&fixture, &nodes, &options(0.25, 16));
        let row = row_around(&fixture, &nodes, [0.25, 0.13, -1.0]);
        assert!(row[0] > 0.3 && row.windows(2).all(|pair| (pair[0] - pair[1]).abs() < 0.02), "{pipeline}: {row:.3?}");
    }
}

#[test]
fn the_foot_of_a_thin_wall_gets_the_light_that_the_floor_before_it_reflects() {
    let fixture = bake_fixture();
    fixture.model_material("sheet", r#"doubleSided="true""#, [0.05; 3], 1.0, "");
    fixture.model_material("floor", "", [0.8; 3], 1.0, "");
    // The sun grazes the wall, and a roof shades the floor behind it.
    let roof = square("red", r#"ty="1" tz="-3" rx="-90" sx="4" sy="2""#);
    let floor = square("floor", r#"ty="-0.1" tz="-0.95" rx="-90" sx="3" sy="3""#);
    let nodes = [
        r#"<Light type="directional" rx="-90" colMult="10"/>"#,
        &square("sheet", r#"tz="-1" ty="0.45" sx="3" sy="0.55""#),
        &floor,
        &roof,
    ];
    let picture = baked(&fixture, &nodes.concat(), 0.25, 64);
    // From just above it, the floor fills half of the wall's view.
    let foot = linear(pixel(&picture, [32, 34]))[1];
    assert!((foot / (0.05 * 0.8 * 10.0 / 2.0) - 1.0).abs() < 0.06, "{foot}");
}

#[test]
fn probes_do_not_shine_through_a_wall_of_any_thickness_or_direction() {
    for pipeline in ["forward", "deferred", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        fixture.model_material("matt", "", [0.1; 3], 1.0, "");
        for (x, tilt, thickness) in [(0.0, 0, 0.0), (0.2, 0, 0.02), (0.1, 20, 0.004)] {
            // A moving plate goes through the wall. The sky must not reach it either, near the cube's back.
            let nodes = divided_cube(&fixture, &format!(r#"tx="{x}" rz="{tilt}""#), thickness)
                + &square("matt", r#"name="Plate" tz="-0.9" sx="0.9" sy="0.9""#)
                + r#"<Light type="ambient" colMult="5"/>"#;
            let mut options = options(0.2, 64);
            options.moving.push("Plate".into());
            bake(&fixture, &nodes, &options);
            let row = row_around(&fixture, &nodes, [x, 0.0, -0.9]);
            assert!(row[..24].iter().all(|light| (0.15..0.5).contains(light)), "{pipeline}, {x}, {tilt}: {row:.3?}");
            assert!(row[39..].iter().all(|&light| light == 0.0), "{pipeline}, {x}, {tilt}: {row:.3?}");
        }
    }
}

#[test]
fn a_room_that_is_oblique_to_the_probes_has_its_own_light_into_its_corners() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        fixture.model_material("matt", "", WHITE, 1.0, "");
        fixture.model_material("furnace", r#"doubleSided="true""#, [0.5; 3], 1.0, &glow(0.1));
        let plate = square("matt", r#"name="Plate" ty="-0.3" rx="-90" sx="0.97" sy="0.97""#);
        let nodes =
            format!(r#"<Group ry="33">{}{plate}</Group><Light type="ambient" colMult="5"/>"#, sides("furnace", 0..6));
        let mut options = options(0.15, 32);
        options.moving.push("Plate".into());
        bake(&fixture, &nodes, &options);
        // The plate shows the furnace's 0.1 / (1 - 0.5), as the walls do.
        let picture = fixture.picture_from(
            &View::look_at([0.0; 3], [0.0, 0.0, -1.0]).with_pose([0.0, 0.95, 0.0], [0.0, -1.0, 0.0], [0.0, 0.0, -1.0]),
            &nodes,
        );
        let greens = picture.rgb().as_chunks().0.iter().map(|&pixel| linear(pixel)[1]);
        let worst = greens.map(|green| (green / 0.2 - 1.0).abs()).fold(0.0, f64::max);
        assert!(worst < 0.15, "{pipeline}: {worst}");
    }
}

#[test]
fn probes_beside_a_door_shine_through_the_opening_and_not_through_the_wall() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        fixture.model_material("matt", "", [0.1; 3], 1.0, "");
        fixture.model_material("sheet", r#"doubleSided="true""#, BLACK, 1.0, "");
        fixture.model_material("black", "", BLACK, 1.0, "");
        fixture.model_material("panel", "", BLACK, 1.0, &glow(8.0));
        // The probes stand 0.77 m apart, at 0 along each axis. The wall hangs from the ceiling to y = 0.25, and only its
        // left face shines, so no light arrives anywhere to the right of it.
        for (x, turn, thickness) in [(0.2, 0, 0.0), (0.02, 0, 0.0), (0.15, 0, 0.05), (0.3, 25, 0.004)] {
            let placing = |side: f64| {
                format!(r#"tx="{}" ty="0.625" ry="{}" sx="0.7" sy="0.375""#, side * thickness / 2.0, side * 90.0)
            };
            let reveal = square("sheet", &format!(r#"ty="0.25" rx="90" sx="{}" sy="0.7""#, thickness / 2.0 + 1e-4));
            let back = square("black", &placing(1.0));
            let wall = format!(
                r#"<Group tx="{x}" tz="-0.3" ry="{turn}">{}{back}{reveal}</Group>"#,
                square("panel", &placing(-1.0))
            );
            let nodes = wall + &sides("black", 0..6) + &square("matt", r#"name="Plate" tz="-0.3" sx="0.9" sy="0.9""#);
            let mut options = options(0.2, 64);
            options.moving.push("Plate".into());
            bake(&fixture, &nodes, &options);
            let above = row_around(&fixture, &nodes, [x, 0.36, -0.3]);
            // What is left comes from a probe in the opening, which these points see past the wall's end.
            assert!(
                above[0] > 0.04 && above[46..56].iter().all(|&light| light < 0.03 * above[0]),
                "{pipeline}, {x}, {turn}: {above:.3?}"
            );
            // Well below the wall's end, the light has no step at its plane. One that touches the probes hides them at once.
            let below = row_around(&fixture, &nodes, [x, 0.05, -0.3]);
            let is_smooth = below.windows(2).all(|pair| (pair[0] - pair[1]).abs() < 0.1 * below[0]);
            assert!(below[0] > 0.01 && (is_smooth || x < 0.1), "{pipeline}, {x}, {turn}: {below:.3?}");
        }
    }
}
