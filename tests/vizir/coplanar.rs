//! Coplanar surfaces: occlusion culling does not change which of them shows.

use crate::support::*;
use vizir::{Picture, View};

/// Returns the pictures of the views, and asserts that they are the same with occlusion culling and without.
fn pictures_equal_with_culling(fixture: &mut Fixture, nodes: &str, views: &[View]) -> Vec<Picture> {
    let [on, off] = [true, false].map(|is_on| {
        fixture.settings.occlusion_culling = is_on;
        let (mut scene, mut renderer) = fixture.open(nodes).unwrap();
        views.iter().map(|view| renderer.picture(&mut scene, view).unwrap()).collect::<Vec<_>>()
    });
    on.iter().zip(&off).for_each(|(on, off)| assert_similar(on, off, 0, 0));
    on
}

/// Enough squares behind the wall for a prepass and a Hi-Z test, and some near ones beside it.
fn clutter() -> String {
    let one =
        |at: u32| square("blue", &format!(r#"tx="{}" ty="{}" tz="-{}""#, at % 30, at / 30 % 10, 12 + at / 300 * 20));
    (0..900).map(one).chain([square("blue", r#"tx="-1.5" tz="-4" sx="0.1""#)]).collect()
}

#[test]
fn the_later_material_wins_a_tie_in_depth_from_every_place() {
    let sign = square("red", r#"tx="12" tz="-8""#);
    let wall = square("white", r#"tz="-8" sx="32" sy="32""#);
    let views = [0.0, 8.0, 24.0].map(|z| View::look_at([12.0, 0.0, z], [12.0, 0.0, -8.0]));
    for pipeline in ["forward", "deferred"] {
        let mut fixture = Fixture::with_pipeline(pipeline);
        for (nodes, wanted) in [(format!("{wall}{sign}"), RED), (format!("{sign}{wall}"), WHITE)] {
            pictures_equal_with_culling(&mut fixture, &(nodes + &clutter()), &views)
                .iter()
                .for_each(|picture| assert_pixel(picture, MIDDLE, wanted));
        }
    }
}

#[test]
fn highlighting_a_wall_does_not_bury_its_sign() {
    let nodes = square("white", r#"name="Wall" tz="-8" sx="32" sy="32""#) + &square("red", r#"tz="-8""#);
    let fixture = Fixture::new();
    let mut engine = fixture.engine(&nodes);
    run(&mut engine, r#"{"cmd": "highlight", "node": "Wall"}"#);
    assert_pixel(&engine.picture().unwrap(), MIDDLE, RED);
}

#[test]
fn markings_on_a_floor_and_a_wall_look_the_same_with_culling_off() {
    let mut fixture = Fixture::new();
    fixture.settings.msaa = 4;
    let on = |placement: &str| {
        let marking =
            |at: usize| square(["red", "green"][at % 2], &format!(r#"tx="{}" ty="{at}" sx="4""#, 20 - 3 * at as i32));
        let (before, after): (String, String) =
            ((0..12).step_by(2).map(marking).collect(), (1..12).step_by(2).map(marking).collect());
        format!("<Group {placement}>{before}{}{after}</Group>", square("white", r#"sx="64" sy="64""#))
    };
    let nodes = on(r#"ty="-2" rx="-90""#) + &on(r#"tz="-8""#) + &clutter();
    let views = [
        View::look_at([0.0, 30.0, 0.0], [0.0, 0.0, 0.0]).with_pose(
            [0.0, 30.0, 0.0],
            [0.0, -1.0, 0.0],
            [0.0, 0.0, -1.0],
        ),
        View::look_at([0.0, 4.0, 30.0], [0.0, 4.0, 0.0]),
        View::look_at([-20.0, 1.0, 0.0], [10.0, 2.0, -8.0]),
        View::look_at([5.0, 0.0, 6.0], [5.0, -2.0, -4.0]),
    ];
    pictures_equal_with_culling(&mut fixture, &nodes, &views);
}
