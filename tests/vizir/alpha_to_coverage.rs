//! The alpha test in the `physical` pipeline, by docs/picture.md.

use crate::support::*;

/// Returns the share of the picture that a white material covers, whose map is repeated so many times across.
fn coverage(fixture: &Fixture, repeats: f64, shift: f64, body: &str) -> f64 {
    let map = r#"<ShaderFlag name="_F05_AlphaTest"/><Sampler name="albedoMap" map="mask.png"/>"#;
    let tiling = uniform("matUvTransform", &[repeats, repeats, shift, shift]);
    fixture.model_material("masked", "", WHITE, 1.0, &format!("{UNLIT}{map}{tiling}{body}"));
    fixture.model_material("black", "", BLACK, 1.0, UNLIT);
    mean_green(&fixture.picture(&(square("masked", r#"tz="-1""#) + &wall("black", 2.0))))
}

#[test]
fn a_wire_mesh_keeps_its_coverage_at_any_distance() {
    for msaa in [1, 4] {
        let mut fixture = Fixture::physical_without_effects();
        fixture.settings.msaa = msaa;
        fixture.png("mask.png", [16, 16], |x, y| [255, 255, 255, if x < 2 || y < 2 { 255 } else { 0 }]);
        for (repeats, shift) in [(2.0, 0.0), (7.0, 0.3), (19.0, 0.1), (150.0, 0.0), (150.0, 0.4)] {
            let covered = coverage(&fixture, repeats, shift, "");
            assert!((covered - 60.0 / 256.0).abs() < 0.035, "{covered} at {repeats} with {msaa}");
        }
    }
}

#[test]
fn a_smooth_alpha_is_cut_off_sharply_near_and_far() {
    let mut fixture = Fixture::physical_without_effects();
    fixture.settings.msaa = 4;
    for side in [8, 512] {
        fixture.png("mask.png", [side, side], |x, _| [255, 255, 255, ((256 * x + 128) / side) as u8]);
        let covered = coverage(&fixture, 1.0, 0.0, &uniform("matAlphaCutoff", &[0.75]));
        // The map repeats, so over its last half texel the alpha falls to 0.5.
        let half_texel = 0.5 / f64::from(side);
        let wanted = 0.25 - half_texel * 0.25 / (0.5 - half_texel);
        assert!((covered - wanted).abs() < 0.02, "{covered} with {side} texels");
    }
}

#[test]
fn a_near_edge_is_anti_aliased_over_one_pixel() {
    let mut fixture = Fixture::physical_without_effects();
    fixture.settings.msaa = 4;
    fixture.png("mask.png", [2, 1], |x, _| [255, 255, 255, 255 * x as u8]);
    let map = r#"<ShaderFlag name="_F05_AlphaTest"/><Sampler name="albedoMap" map="mask.png"/>"#;
    fixture.model_material("masked", "", WHITE, 1.0, &format!("{UNLIT}{map}"));
    fixture.model_material("black", "", BLACK, 1.0, UNLIT);
    let picture = fixture.picture(&(square("masked", r#"tz="-1" rz="10" sx="3" sy="3""#) + &wall("black", 2.0)));
    let partial = picture.rgb().iter().step_by(3).filter(|byte| (1..255).contains(*byte)).count() as u32;
    assert!((SIDE / 2..=3 * SIDE / 2).contains(&partial), "{partial}");
}
