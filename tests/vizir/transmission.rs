//! Rough and refracting glass in the physical pipeline.

use crate::{physical::metallic_roughness, support::*};

/// No light, so that glass shows only what it lets through.
const NIGHT: &str = r#"<Light type="ambient" col_R="0" col_G="0" col_B="0"/><Light type="directional" colMult="0"/>"#;

/// `glass` reflects nothing, so it lets all light through.
pub fn fixture(roughness: f64, more: &str) -> Fixture {
    let fixture = Fixture::physical_without_effects();
    fixture.model_material("black", "", BLACK, 1.0, UNLIT);
    let body = metallic_roughness(0.0, roughness)
        + &flag("_F28_Refracts")
        + &flag("_F31_Tinted")
        + &uniform("matTransmission", &[1.0])
        + &uniform("matSpecularLevel", &[0.0]);
    fixture.model_material("glass", r#"class="Translucent""#, WHITE, 1.0, &(body + more));
    fixture
}

/// Black on the left and white on the right, at a distance.
fn edge(distance: f64) -> String {
    let half = |material, x: f64| square(material, &format!(r#"tx="{x}" tz="-{distance}" sx="100" sy="100""#));
    half("black", -100.0) + &half("white", 100.0) + NIGHT
}

/// Returns the light along the middle row.
fn row(picture: &vizir::Picture) -> Vec<f64> {
    (0..SIDE).map(|x| linear(pixel(picture, [x, 32]))[1]).collect()
}

#[test]
fn frosted_glass_blurs_what_is_far_behind_it_and_keeps_its_light() {
    let fixture = fixture(0.45, "");
    let blur_at = |distance| {
        let row = row(&fixture.picture(&(wall("glass", 2.0) + &edge(distance))));
        assert!((row.iter().sum::<f64>() - 32.0).abs() < 0.5, "{row:?}");
        // A Gaussian carries its standard deviation over the root of 2 pi across an edge.
        row[..32].iter().sum::<f64>() * std::f64::consts::TAU.sqrt()
    };
    assert_eq!(blur_at(2.01), 0.0);
    for distance in [4.0, 40.0] {
        let wanted = 32.0 * 1.1 * 0.45 * 0.45 * (1.0 - 2.0 / distance);
        assert!((blur_at(distance) / wanted - 1.0).abs() < 0.25, "{} for {wanted}", blur_at(distance));
    }
}

#[test]
fn an_orthographic_view_blurs_alike_from_any_distance() {
    let fixture = fixture(0.4, "");
    let [near, far] = [-1.8, 100.0].map(|z| {
        let view = vizir::View::look_at([0.0, 0.0, z], [0.0, 0.0, -4.0]);
        let view = view.with_projection(vizir::Projection::Orthographic { height: 4.0 }).unwrap();
        row(&fixture.picture_from(&view, &(wall("glass", 2.0) + &edge(4.0))))[..32].iter().sum::<f64>()
    });
    let wanted = 16.0 * 2.0 * 1.1 * 0.4 * 0.4 / std::f64::consts::TAU.sqrt();
    assert!((near / wanted - 1.0).abs() < 0.25 && (far / near - 1.0).abs() < 0.1, "{near} and {far}");
}

#[test]
fn a_slanted_volume_shifts_what_is_behind_it_by_snells_law_and_absorbs_by_its_scaled_thickness() {
    let fixture = fixture(0.0, &(uniform("matThickness", &[0.5]) + &uniform("matAttenuation", &[1.0, 0.8, 1.0, 0.5])));
    let slab = square("glass", r#"tz="-4" ry="45" sx="3" sy="3" sz="3""#);
    let row = row(&fixture.picture(&(slab + &edge(50.0))));
    let passed = 0.8f64.powi(3);
    assert!((row[38] - passed).abs() < 0.01, "{row:?}");

    // The edge is seen along the ray that leaves the 1.5 m of glass on the camera's axis.
    let exit_x = |x: f64| {
        let ray = glam::DVec3::new(x - 32.0, 0.0, -32.0).normalize();
        let normal = glam::DVec3::Z.rotate_y(45f64.to_radians());
        (ray * (-4.0 * normal.z / ray.dot(normal)) + 1.5 * ray.refract(normal, 1.0 / 1.5)).x
    };
    let wanted = (0..640).map(|tenth| f64::from(tenth) / 10.0).skip(200).find(|&x| exit_x(x) > 0.0).unwrap();
    let seen = 42.0 - row[24..42].iter().sum::<f64>() / passed;
    assert!((wanted - 32.0).abs() > 2.0 && (seen - wanted).abs() < 0.4, "{seen} for {wanted}");
}

#[test]
fn every_translucent_layer_behind_frosted_glass_counts() {
    let fixture = fixture(0.3, &uniform("matDiffuseCol", &[1.0, 0.8, 0.5, 1.0]));
    fixture.glass("red", RED, 0.5);
    let picture = fixture.picture(&[wall("glass", 2.0), wall("red", 3.0), wall("glass", 4.0), edge(40.0)].concat());
    let tint = [1.0, 0.8, 0.5];
    assert_pixel(&picture, RIGHT, product(tint, over(tint, &[(RED, 0.5)])));
}
