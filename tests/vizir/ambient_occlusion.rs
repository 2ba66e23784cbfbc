//! Ambient occlusion, by docs/picture.md.

use crate::{physical::write_map, support::*};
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
    // A row is 3 cm of the floor.
    let mut profile_of = |view: &View, nodes: &str| {
        let pictures = pictures(&mut fixture, view, nodes);
        [2, 8, 16, 90].map(|rows| visibility(&pictures, rows))
    };
    let profile = profile_of(&corner_view(30.0, 0.0), &nodes);
    assert!((0.5..0.6).contains(&profile[0]) && profile.is_sorted() && profile[3] > 0.99, "{profile:?}");
    for (view, nodes) in [(corner_view(300.0, 0.0), &nodes), (corner_view(30.0, 6e6), &far_out)] {
        let other = profile_of(&view, nodes);
        assert!((0..4).all(|at| (other[at] - profile[at]).abs() < 0.04), "{other:?} and {profile:?}");
    }
    let orthographic = profile_of(&orthographic, &nodes);
    assert!((0.5..0.8).contains(&orthographic[0]) && orthographic[3] == 1.0, "{orthographic:?}");
}

#[test]
fn flat_ground_and_a_distant_background_are_not_occluded() {
    let mut fixture = fixture();
    // The square hangs farther above the ground than the radius.
    let ground = square("dark", r#"ty="-2" rx="-90" sx="500" sy="500""#);
    let nodes = ground + &square("dark", r#"ty="3" tz="-8" rz="30""#) + AMBIENT;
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

/// A box from `low` to `high` above the floor, 1.2 m wide and deep.
fn box_at(low: f64, high: f64) -> String {
    let side = |turn: i32| {
        let placing = format!(r#"ty="{}" tz="0.6" sx="0.6" sy="{}""#, (low + high) / 2.0, (high - low) / 2.0);
        format!(r#"<Group ry="{turn}">{}</Group>"#, square("dark", &placing))
    };
    let lid = |height: f64, tilt: i32| square("dark", &format!(r#"ty="{height}" rx="{tilt}" sx="0.6" sy="0.6""#));
    [0, 90, 180, 270].map(side).concat() + &lid(low, 90) + &lid(high, -90)
}

#[test]
fn corners_and_the_floor_under_a_load_are_nearly_as_dark_as_the_path_tracer_has_them() {
    let mut fixture = fixture();
    write_map(&fixture, "even.hdr", 8, |_| [5.0; 3]);
    fixture.settings.samples = 16;
    let wall = square("dark", r#"ty="1.5" tz="-0.3" sx="50" sy="1.5""#);
    // Each has the floor's point at the origin: 0.3 m before a wall or a crate, or under a load.
    let crate_behind = format!(r#"<Group tz="-0.9">{}</Group>"#, box_at(0.001, 1.0));
    for (name, occluder) in [("wall", wall), ("crate", crate_behind), ("load", box_at(0.4, 1.2))] {
        let nodes = floor("dark") + &occluder + r#"<Environment map="even.hdr"/>"#;
        let view = |distance: f64, degrees: f64| {
            let view = View::look_at([0.0, 0.42 * distance, 0.91 * distance], [0.0; 3]);
            view.with_projection(Projection::VerticalFov { degrees }).unwrap()
        };
        let occlusion = |fixture: &Fixture, view: &View| {
            let picture = fixture.picture_from(view, &nodes);
            let middle = fixture.settings.size[0] / 2;
            let greens = (middle - 4..middle + 4).map(|x| linear(pixel(&picture, [x, middle]))[1]);
            1.0 - greens.sum::<f64>() / 8.0 / (5.0 * 0.08)
        };
        (fixture.settings.pipeline, fixture.settings.size) = (Some("raytrace".into()), [16; 2]);
        let wanted = occlusion(&fixture, &view(6.0, 1.0));
        (fixture.settings.pipeline, fixture.settings.size) = (Some("physical".into()), [SIZE; 2]);
        fixture.settings.ambient_occlusion = true;
        let got = [3.0, 6.0, 15.0].map(|distance| occlusion(&fixture, &view(distance, 16.0)));
        println!("{name}: {got:.2?} from 3, 6 and 15 m, for {wanted:.2}");
        // From 3 m, the search barely reaches the wall and the crate.
        assert!(
            got[0] > 0.35 * wanted && got[1..].iter().all(|got| (0.7..1.35).contains(&(got / wanted))),
            "{name}: {got:?}"
        );
    }
}
