//! Ambient occlusion, by docs/picture.md.

use crate::support::*;
use vizir::{Picture, Projection, View};

const AMBIENT: &str = r#"<Light type="ambient" colMult="5"/><Light type="directional" colMult="0"/>"#;
const SIZE: u32 = 192;

/// Has `dark`, of which next to nothing bounces, and `pale`.
fn fixture() -> Fixture {
    let mut fixture = Fixture::physical_without_effects();
    fixture.settings.size = [SIZE; 2];
    fixture.settings.msaa = 4;
    fixture.model_material("dark", "", [0.08; 3], 1.0, "");
    fixture.model_material("pale", "", [0.8; 3], 1.0, "");
    fixture
}

fn floor(material: &str) -> String {
    square(material, r#"rx="-90" sx="500" sy="500""#)
}

/// A floor, and a wall that stands on its X axis.
fn corner(material: &str) -> String {
    floor(material) + &square(material, r#"sx="500" sy="500""#)
}

/// Looks into the corner at 45 degrees, and sees 4 m from bottom to top there.
fn corner_view(distance: f64, origin: f64) -> View {
    let away = distance / 2f64.sqrt();
    let degrees = 2.0 * (2.0 / distance).atan().to_degrees();
    let view = View::look_at([origin, away, away], [origin, 0.0, 0.0]);
    view.with_projection(Projection::VerticalFov { degrees }).unwrap()
}

/// Returns the pictures with and without ambient occlusion.
fn pictures(fixture: &mut Fixture, view: &View, nodes: &str) -> [Picture; 2] {
    [true, false].map(|is_on| {
        fixture.settings.ambient_occlusion = is_on;
        fixture.picture_from(view, nodes)
    })
}

/// Returns the share of a row's light that is left, so many rows under the middle.
fn visibility([with, without]: &[Picture; 2], rows: u32) -> f64 {
    let sum = |picture| (64..128).map(|x| linear(pixel(picture, [x, SIZE / 2 + rows]))[1]).sum::<f64>();
    sum(with) / sum(without)
}

#[test]
fn a_wall_hides_up_to_half_of_the_sky_within_a_radius_in_metres() {
    let mut fixture = fixture();
    let nodes = corner("dark") + AMBIENT;
    let orthographic = corner_view(20.0, 0.0).with_projection(Projection::Orthographic { height: 4.0 }).unwrap();
    let far_out = format!(r#"<Group tx="6000000">{nodes}</Group>"#);
    let near = pictures(&mut fixture, &corner_view(10.0, 0.0), &nodes);
    // A row is 3 cm of the floor.
    let profile = [2, 8, 16, 40].map(|rows| visibility(&near, rows));
    assert!((0.5..0.72).contains(&profile[0]) && profile.is_sorted() && profile[3] == 1.0, "{profile:?}");
    for (view, nodes) in [(corner_view(300.0, 0.0), &nodes), (corner_view(10.0, 6e6), &far_out)] {
        let other = pictures(&mut fixture, &view, nodes);
        let other = [2, 8, 16, 40].map(|rows| visibility(&other, rows));
        assert!((0..4).all(|at| (other[at] - profile[at]).abs() < 0.04), "{other:?} and {profile:?}");
    }
    let orthographic = pictures(&mut fixture, &orthographic, &nodes);
    assert!((0.5..0.8).contains(&visibility(&orthographic, 2)) && visibility(&orthographic, 40) == 1.0);
}

#[test]
fn flat_ground_and_a_distant_background_are_not_occluded() {
    let mut fixture = fixture();
    let nodes = floor("dark") + &square("dark", r#"ty="3" tz="-8" rz="30""#) + AMBIENT;
    let level = View::look_at([0.0, 1.7, 0.0], [3.0, 1.0, -10.0]);
    let from_above = View::look_at([0.0, 30.0, 10.0], [0.0, 0.0, -8.0]);
    let orthographic = |height| from_above.clone().with_projection(Projection::Orthographic { height }).unwrap();
    for view in [level, orthographic(20.0), orthographic(0.2)] {
        let [with, without] = pictures(&mut fixture, &view, &nodes);
        assert_similar(&with, &without, 1, 0);
    }
}

#[test]
fn terrain_is_occluded_by_a_wall_and_not_by_itself() {
    let mut fixture = fixture();
    fixture.png("height.png", [4, 4], |_, _| [255; 4]);
    fixture.png("color.png", [1, 1], |_, _| [80, 80, 80, 255]);
    let ground =
        r#"<Terrain heightmap="height.png" colormap="color.png" tx="-500" ty="-1" tz="-500" sx="1000" sz="1000"/>"#;
    let [with, without] =
        pictures(&mut fixture, &View::look_at([0.0, 1.7, 0.0], [3.0, 1.0, -10.0]), &(ground.to_owned() + AMBIENT));
    assert_similar(&with, &without, 0, 0);
    let nodes = square("dark", r#"sx="500" sy="500""#) + ground + AMBIENT;
    let at_foot = visibility(&pictures(&mut fixture, &corner_view(10.0, 0.0), &nodes), 2);
    let on_mesh = visibility(&pictures(&mut fixture, &corner_view(10.0, 0.0), &(corner("dark") + AMBIENT)), 2);
    assert!((at_foot - on_mesh).abs() < 0.04, "{at_foot} and {on_mesh}");
}

#[test]
fn direct_light_emission_and_fog_are_not_occluded() {
    let mut fixture = fixture();
    fixture.model_material("glowing", "", [0.5; 3], 1.0, &uniform("matEmissiveCol", &[0.1, 0.2, 0.0]));
    let view = corner_view(10.0, 0.0);
    let sun = r#"<Light type="directional" rx="-45" colMult="0.5"/><Fog density="0.02"/>"#;
    let [with, without] = pictures(&mut fixture, &view, &(corner("glowing") + sun + DARK));
    assert_similar(&with, &without, 0, 0);

    // As much sunlight as ambient light halves the effect.
    let sun = format!(r#"<Light type="directional" rx="-45" colMult="{}"/>"#, 5.0 * 2f64.sqrt());
    fixture.settings.exposure = Some(1.0);
    let [shaded, sunlit] =
        ["", &sun].map(|sun| 1.0 - visibility(&pictures(&mut fixture, &view, &(corner("dark") + AMBIENT + sun)), 2));
    assert!((sunlit / shaded - 0.5).abs() < 0.04, "{sunlit} and {shaded}");
}

#[test]
fn pale_surfaces_give_back_some_of_what_they_hide() {
    let mut fixture = fixture();
    fixture.settings.exposure = Some(0.2);
    let [dark, pale] = ["dark", "pale"].map(|material| {
        1.0 - visibility(&pictures(&mut fixture, &corner_view(10.0, 0.0), &(corner(material) + AMBIENT)), 2)
    });
    assert!((pale / dark - (1.072 - 0.868 * 0.8)).abs() < 0.05, "{pale} and {dark}");
}

#[test]
fn it_shows_through_glass_and_leaves_the_glass_its_own_light() {
    let mut fixture = fixture();
    fixture.glass("pane", [0.4; 3], 0.3);
    let view = corner_view(10.0, 0.0);
    let nodes = corner("dark") + AMBIENT;
    let bare = 1.0 - visibility(&pictures(&mut fixture, &view, &nodes), 2);
    // Panes that cross go through the A-buffer. All surfaces here are equally bright.
    let pane = |turn| square("pane", &format!(r#"ty="3" tz="3" rx="-45" rz="{turn}" ry="{turn}" sx="2" sy="2""#));
    for (panes, clear) in [(pane(0), 0.7), (pane(-5) + &pane(5), 0.49)] {
        let behind = 1.0 - visibility(&pictures(&mut fixture, &view, &(nodes.clone() + &panes)), 2);
        assert!((behind / bare - clear).abs() < 0.04, "{behind} and {bare}");
    }
}
