//! Bloom and ambient occlusion where two screens meet.

use crate::support::*;
use vizir::{Picture, Projection, View};

/// A lamp and a post that stand just to the right of straight ahead, before a wall.
fn nodes(fixture: &Fixture) -> String {
    fixture.model_material("dark", "", [0.08; 3], 1.0, "");
    fixture.model_material("lamp", "", [60.0; 3], 1.0, UNLIT);
    [
        square("dark", r#"tz="-10" sx="100" sy="100""#),
        square("dark", r#"tx="0.3" ty="-1.5" tz="-9.5" ry="-50" sx="0.4" sy="0.8""#),
        square("lamp", r#"tx="0.25" ty="1.5" tz="-9.9" sx="0.15" sy="0.15""#),
        r#"<Light type="ambient" colMult="2"/><Light type="directional" colMult="0"/>"#.into(),
    ]
    .concat()
}

fn column(picture: &Picture, x: u32) -> Vec<u8> {
    (0..picture.size()[1]).map(|y| pixel(picture, [x, y])[1]).collect()
}

fn largest_step(a: &[u8], b: &[u8]) -> u8 {
    a.iter().zip(b).map(|(a, b)| a.abs_diff(*b)).max().unwrap()
}

#[test]
fn two_halves_make_the_wide_view() {
    let mut fixture = Fixture::with_pipeline("physical");
    fixture.settings.msaa = 4;
    let nodes = nodes(&fixture);
    let picture = |fixture: &mut Fixture, left: f64, right: f64| {
        fixture.settings.size = [(8.0 * (right - left)) as u32, 160];
        let frustum = Projection::OffAxis { left, right, bottom: -20.0, top: 20.0 };
        let view = View::look_at([0.0; 3], [0.0, 0.0, -1.0]).with_projection(frustum).unwrap();
        fixture.picture_from(&view, &nodes)
    };
    let [wide, left, right] =
        [[-20.0, 20.0], [-20.0, 0.0], [0.0, 20.0]].map(|[from, to]| picture(&mut fixture, from, to));
    for x in 0..320 {
        let half = if x < 160 { column(&left, x) } else { column(&right, x - 160) };
        let step = largest_step(&half, &column(&wide, x));
        assert!(step <= 6, "column {x} differs by {step}");
    }

    // Each effect does cross the seam.
    for [bloom, ambient_occlusion] in [[false, true], [true, false]] {
        (fixture.settings.bloom, fixture.settings.ambient_occlusion) = (bloom, ambient_occlusion);
        assert!(largest_step(&column(&picture(&mut fixture, -20.0, 0.0), 159), &column(&left, 159)) > 12);
    }
}

#[test]
fn screens_at_unequal_angles_agree_along_their_edge() {
    let mut fixture = Fixture::with_pipeline("physical");
    let nodes = nodes(&fixture);
    // One faces the eye at the edge that they share, and the other is turned by 50 degrees.
    let screens = r#"<Screens>
        <Screen name="left" lowerLeft="-0.5 -0.3 -0.4" lowerRight="0 -0.3 -1" upperLeft="-0.5 0.3 -0.4"/>
        <Screen name="right" lowerLeft="0 -0.3 -1" lowerRight="1 -0.3 -1" upperLeft="0 0.3 -1"/></Screens>"#;
    let (screens, _) = vizir::Screen::read_all(fixture.write("cab.screens.xml", screens)).unwrap();
    let camera = View::look_at([0.0; 3], [0.0, 0.0, -1.0]);
    fixture.settings.size = [312, 240];
    let left = fixture.picture_from(&screens[0].view(&camera), &nodes);
    fixture.settings.size = [400, 240];
    let right = fixture.picture_from(&screens[1].view(&camera), &nodes);
    // The step across the seam is no larger than those beside it.
    let own_step = largest_step(&column(&right, 0), &column(&right, 1));
    let step = largest_step(&column(&left, 311), &column(&right, 0));
    assert!(step <= own_step + 6, "{step} and {own_step}");
}

#[test]
fn a_picture_does_not_depend_on_the_guard_bands_before_it() {
    let fixture = Fixture::with_pipeline("physical");
    let (mut scene, mut renderer) = fixture.open(&nodes(&fixture)).unwrap();
    let plain = scene.player().view();
    let off_axis =
        plain.clone().with_projection(Projection::OffAxis { left: -30.0, right: 0.0, bottom: -15.0, top: 15.0 });
    let views = [plain, off_axis.unwrap()];
    let [first, second] = [(); 2].map(|()| views.each_ref().map(|view| renderer.picture(&mut scene, view).unwrap()));
    assert!(first == second);
}
