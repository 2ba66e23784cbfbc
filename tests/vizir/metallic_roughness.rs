//! Metallic-roughness materials, by the formulas of docs/materials.md.

use crate::support::*;
use glam::DVec3;

const MODEL: &str = r#"<ShaderFlag name="_F30_MetallicRoughness"/>"#;
/// A sun from behind the eye, and ambient light.
const LIGHTS: &str = r#"<Light type="directional" colMult="0.5"/><Light type="ambient" colMult="0.2"/>"#;
const BASE: Color = [0.8, 0.4, 0.1];

/// Returns what a pixel shows of a wall under [`LIGHTS`]. `dielectric` is the reflectance at normal incidence.
fn expected(at: [u32; 2], metallic: f64, roughness: f64, dielectric: Color) -> Color {
    let cosine = (DVec3::Z - sight(at)).normalize().z;
    let alpha_squared = roughness.max(0.15).powi(4);
    let lobe = cosine.powf(2.0 / alpha_squared - 2.0) / (4.0 * alpha_squared);
    [0, 1, 2].map(|channel| {
        let reflectance = dielectric[channel] * (1.0 - metallic) + 0.5 * BASE[channel] * metallic;
        BASE[channel] * (1.0 - 0.5 * metallic) * (0.5 + 0.2) + 0.5 * reflectance * lobe
    })
}

fn picture(fixture: &Fixture, body: &[String]) -> vizir::Picture {
    fixture.model_material("own", "", BASE, 1.0, &(MODEL.to_owned() + &body.concat()));
    fixture.picture_in_forward_look(&(wall("own", 2.0) + LIGHTS))
}

#[test]
fn metals_and_dielectrics_of_any_roughness_follow_the_formula() {
    for pipeline in SHADING_PIPELINES {
        let fixture = Fixture::with_pipeline(pipeline);
        for [metallic, roughness] in [[0.0, 1.0], [0.0, 0.4], [1.0, 0.7], [0.5, 0.55], [1.0, 0.0]] {
            let picture =
                picture(&fixture, &[uniform("matMetallic", &[metallic]), uniform("matRoughness", &[roughness])]);
            for at in [MIDDLE, [40, 32], LEFT] {
                assert_pixel(&picture, at, expected(at, metallic, roughness, [0.04; 3]));
            }
        }
    }
}

#[test]
fn the_index_of_refraction_and_the_specular_inputs_set_a_dielectrics_highlight() {
    for pipeline in SHADING_PIPELINES {
        let fixture = Fixture::with_pipeline(pipeline);
        fixture.png("map.png", [1, 1], |_, _| [255, 255, 128, 255]);
        let body = [
            uniform("matMetallic", &[0.0]),
            uniform("matRoughness", &[0.5]),
            uniform("matIor", &[3.0]),
            uniform("matSpecularLevel", &[0.2]),
            uniform("matSpecularTint", &[8.0, 0.5, 2.0]),
            flag("_F11_SpecularMap") + &nearest_sampler("specularMap", "map.png", ""),
        ];
        let dielectric = [1.0, 0.25 * 0.5, 0.25 * 2.0 * linear([128; 3])[2]].map(|channel| 0.2 * channel);
        assert_pixel(&picture(&fixture, &body), MIDDLE, expected(MIDDLE, 0.0, 0.5, dielectric));
    }
}

#[test]
fn a_map_gives_its_number_from_any_channel_and_in_either_sense() {
    let texels = [[51, 204, 255, 102], [153, 102, 0, 153]];
    let places = [[28, 32], [36, 32]];
    for pipeline in SHADING_PIPELINES {
        let fixture = Fixture::with_pipeline(pipeline);
        fixture.png("map.png", [2, 1], |x, _| texels[x as usize]);
        let maps = nearest_sampler("metallicMap", "map.png", "") + &nearest_sampler("roughnessMap", "map.png", "");
        let packed = picture(&fixture, std::slice::from_ref(&maps));
        let ramps = uniform("matMetallic", &[0.5, 0.0, 4.0]) + &uniform("matRoughness", &[0.0, 1.0, 3.0]);
        let glossy = picture(&fixture, &[maps, ramps]);
        for (at, texel) in places.into_iter().zip(texels) {
            let [red, green, blue, alpha] = texel.map(|value| f64::from(value) / 255.0);
            let luminance = 0.2127 * red + 0.7152 * green + 0.0722 * blue;
            assert_pixel(&packed, at, expected(at, blue, green, [0.04; 3]));
            assert_pixel(&glossy, at, expected(at, 0.5 * luminance, 1.0 - alpha, [0.04; 3]));
        }
    }
}

#[test]
fn a_metal_of_the_specular_glossiness_model_looks_like_any_other() {
    for pipeline in SHADING_PIPELINES {
        let fixture = Fixture::with_pipeline(pipeline);
        let picture = |color, values: String| {
            fixture.model_material("own", "", color, 1.0, &(values + MODEL + &uniform("matRoughness", &[0.7])));
            fixture.picture_in_forward_look(&(wall("own", 2.0) + LIGHTS))
        };
        let yellow = [1.0, 1.0, 0.0];
        let by_specular =
            uniform("matMetallic", &[0.0]) + &uniform("matIor", &[0.0]) + &uniform("matSpecularTint", &yellow);
        assert_similar(&picture(BLACK, by_specular), &picture(yellow, String::new()), 1, 0);
    }
}

#[test]
fn an_unlit_metal_shows_its_whole_colour() {
    for pipeline in SHADING_PIPELINES {
        assert_pixel(&picture(&Fixture::with_pipeline(pipeline), &[UNLIT.into()]), MIDDLE, BASE);
    }
}

#[test]
fn a_material_with_every_map_fits_a_device_of_the_least_limits() {
    let fixture = Fixture::with_pipeline("forward");
    fixture.png("map.png", [1, 1], |_, _| [128, 128, 255, 255]);
    let maps = "albedo opacityColor normal specular emissive specularLevel occlusion light metallic roughness \
        transmission thickness clearcoat clearcoatRoughness clearcoatNormal sheenColor sheenRoughness";
    let samplers =
        maps.split_whitespace().map(|name| nearest_sampler(&format!("{name}Map"), "map.png", r#"uvSet="1""#));
    let flags = "_F02_A _F08_A _F09_A _F11_A _F29_A _F30_A _F31_A".split(' ').map(flag);
    let body: String = samplers.chain(flags).chain([uniform("matOpacityCol", &[1.0; 4])]).collect();
    fixture.model_material("own", r#"class="Translucent""#, BASE, 1.0, &body);
    let panes = [20, -20].map(|turn| square("own", &format!(r#"tz="-2" ry="{turn}""#))).concat() + LIGHTS;

    let (mut scene, mut renderer) = fixture.open(&panes).unwrap();
    let view = scene.player().view();
    let mut plain = vizir::Renderer::new(&plain_device(), &scene, &fixture.settings).unwrap();
    assert_eq!((renderer.warnings(), plain.warnings()), (&[][..], &[][..]));
    assert_similar(&renderer.picture(&mut scene, &view).unwrap(), &plain.picture(&mut scene, &view).unwrap(), 2, 0);
}
