//! Glass that lets each colour through by its own share, by the formulas of docs/materials.md.

use crate::support::*;
use serde_json::json;

const TRANSLUCENT: &str = r#"class="Translucent""#;
const TINTED: &str = r#"<ShaderFlag name="_F31_Tinted"/>"#;
const AMBIENT: &str = r#"<Light type="ambient"/><Light type="directional" ry="180"/>"#;

/// What a pane adds, and what it multiplies the light from behind by.
#[derive(Clone, Copy)]
struct Pane {
    radiance: Color,
    transmittance: Color,
}

impl Pane {
    fn over(self, behind: Color) -> Color {
        [0, 1, 2].map(|at| self.radiance[at] + self.transmittance[at] * behind[at])
    }
}

/// Writes the materials "filter", "channels" and "clear", and returns what each does under [`AMBIENT`].
fn write_panes(fixture: &Fixture) -> [Pane; 3] {
    let write = |name, color, opacity, body: String| {
        fixture.model_material(name, &format!(r#"name="{name}" {TRANSLUCENT}"#), color, opacity, &(body + TINTED));
    };
    write("filter", GREEN, 0.25, uniform("matTint", &[1.0, 0.4, 0.02]));
    write("channels", [0.5; 3], 0.5, uniform("matOpacityCol", &[1.6, 0.4, 1.0]));
    let volume = uniform("matThickness", &[0.1]) + &uniform("matAttenuation", &[1.0, 0.25, 1.0, 0.2]);
    let transmission = uniform("matMetallic", &[0.0]) + &uniform("matTransmission", &[0.8]);
    write("clear", [0.5, 1.0, 0.8], 1.0, flag("_F30_MetallicRoughness") + &transmission + &volume);
    let passed = 0.8 * 0.9;
    [
        Pane { radiance: [0.0, 0.25, 0.0], transmittance: [0.75, 0.3, 0.015] },
        Pane { radiance: [0.4, 0.1, 0.25], transmittance: [0.2, 0.8, 0.5] },
        Pane {
            radiance: product([0.5, 1.0, 0.8], [1.0 - passed; 3]),
            transmittance: product([0.5, 0.5, 0.8], [passed; 3]),
        },
    ]
}

/// Every way in which panes are blended, each with its samples.
fn fixtures() -> impl Iterator<Item = Fixture> {
    let kinds = [
        ("forward", true, 1),
        ("forward", true, 4),
        ("forward", false, 1),
        ("deferred", true, 1),
        ("raytrace", true, 1),
    ];
    kinds.into_iter().map(|(pipeline, is_exact, samples)| {
        let mut fixture = Fixture::with_pipeline(pipeline);
        fixture.settings.exact_translucency = is_exact;
        fixture.settings.msaa = samples;
        fixture
    })
}

#[test]
fn panes_multiply_what_lies_behind_them_by_their_own_colours() {
    for fixture in fixtures() {
        let [filter, channels, clear] = write_panes(&fixture);
        fixture.glass("plain", BLUE, 0.3);
        let walls = [("channels", 3.0), ("white", 9.0), ("filter", 2.0), ("clear", 5.0), ("plain", 4.0)];
        let picture =
            fixture.picture_in_forward_look(&(walls.map(|(name, distance)| wall(name, distance)).concat() + AMBIENT));
        assert_pixel(&picture, MIDDLE, filter.over(channels.over(over(clear.over(WHITE), &[(BLUE, 0.3)]))));
    }
}

#[test]
fn crossing_panes_are_in_order_on_both_sides() {
    for fixture in fixtures().filter(|fixture| fixture.settings.exact_translucency) {
        let [filter, channels, _] = write_panes(&fixture);
        let pane = |name, turn| square(name, &format!(r#"tz="-4" ry="{turn}" sx="9" sy="9""#));
        let picture = fixture.picture(&(pane("filter", 30) + &pane("channels", -30) + &wall("white", 30.0) + AMBIENT));
        assert_pixel(&picture, LEFT, filter.over(channels.over(WHITE)));
        assert_pixel(&picture, RIGHT, channels.over(filter.over(WHITE)));
    }
}

#[test]
fn panes_past_the_limit_of_layers_still_tint() {
    let fixture = Fixture::with_pipeline("forward");
    let tint = [0.99, 0.95, 0.98];
    fixture.model_material("pane", TRANSLUCENT, BLACK, 0.0, &(uniform("matTint", &tint) + TINTED));
    let panes: String = (0..40).map(|turn| square("pane", &format!(r#"tz="-4" ry="{}""#, turn - 20))).collect();
    let (mut scene, mut renderer) = fixture.open(&(panes + &wall("white", 9.0))).unwrap();
    let view = scene.player().view();
    let picture = renderer.picture(&mut scene, &view).unwrap();
    renderer.finish().unwrap();
    assert!(renderer.statistics().overflowed_pixels > 0);
    let wanted = tint.map(|share| share.powi(40));
    let got = linear(pixel(&picture, [35, 32]));
    // Each pane's tint is stored to 0.4%, and these all round the same way.
    assert!((0..3).all(|at| (got[at] / wanted[at]).ln().abs() < 40.0 * 0.004), "{got:?} is not {wanted:?}");
}

#[test]
fn a_map_gives_each_channel_its_opacity_and_holes_in_glass_have_no_tint() {
    for fixture in fixtures() {
        fixture.png("stained.png", [2, 1], |x, _| [[200, 30, 100, 255], [0, 0, 0, 0]][x as usize]);
        let stained = uniform("matOpacityCol", &[0.0, 0.0, 0.0, 1.0])
            + &nearest_sampler("opacityColorMap", "stained.png", r#"alpha="None""#);
        fixture.model_material("stained", TRANSLUCENT, BLACK, 1.0, &(stained + TINTED));
        let picture = fixture.picture(&(wall("stained", 2.0) + &wall("white", 4.0) + AMBIENT));
        assert_pixel_bytes(&picture, LEFT, [200, 30, 100]);
        assert_pixel(&picture, RIGHT, BLACK);

        let glass = [
            flag("_F30_MetallicRoughness"),
            flag("_F05_AlphaTest"),
            uniform("matMetallic", &[0.0]),
            uniform("matTransmission", &[1.0]),
            nearest_sampler("albedoMap", "stained.png", ""),
        ];
        fixture.model_material("broken", TRANSLUCENT, WHITE, 0.6, &(glass.concat() + TINTED));
        let picture = fixture.picture_in_forward_look(&(wall("broken", 2.0) + &wall("green", 4.0) + AMBIENT));
        assert_pixel(&picture, LEFT, product(linear([200, 30, 100]), [0.1, 1.0, 0.1]));
        assert_pixel(&picture, RIGHT, GREEN);
    }
}

#[test]
fn a_pane_fades_to_nothing_and_vanishes_in_fog() {
    for fixture in fixtures() {
        let [filter, ..] = write_panes(&fixture);
        let pane = square("filter", r#"name="Pane" tz="-2""#) + &wall("white", 4.0) + AMBIENT;
        let mut engine = fixture.engine(&pane);
        run(&mut engine, r#"{"cmd": "set", "node": "Pane", "opacity": 0.25}"#);
        assert_pixel(&engine.picture().unwrap(), MIDDLE, over(WHITE, &[(filter.over(WHITE), 0.25)]));

        let fogged = fixture.picture(&(pane + r#"<Fog col_R="0.5" col_G="0.5" col_B="0.5" start="0" end="4"/>"#));
        assert_pixel(&fogged, MIDDLE, over(filter.over([0.5; 3]), &[([0.5; 3], 0.5)]));
    }
}

#[test]
fn without_dual_source_blending_a_pane_dims_all_colours_alike() {
    let fixture = Fixture::new();
    let [filter, ..] = write_panes(&fixture);
    let picture = fixture.picture_on(&plain_device(), &(wall("filter", 2.0) + &wall("white", 4.0) + AMBIENT));
    let grey = vizir_formats::texture::luminance(filter.transmittance);
    assert_pixel(&picture, MIDDLE, Pane { transmittance: [grey; 3], ..filter }.over(WHITE));
}

#[test]
fn the_ray_tracer_and_a_bake_tint_the_light_that_comes_through() {
    let mut fixture = Fixture::with_pipeline("raytrace");
    let [filter, ..] = write_panes(&fixture);
    fixture.model_material("matt", "", [0.8; 3], 1.0, "");
    let sun = r#"<Light type="directional" shadowMapCount="1"/>"#;
    let nodes = [&wall("matt", 1.0), &square("filter", r#"tz="1" sx="3" sy="3""#), sun, DARK].concat();
    let wanted = product(filter.transmittance, [0.8; 3]);
    assert_pixel(&fixture.picture(&nodes), MIDDLE, wanted);

    // A sun with shadow maps would stay live.
    let nodes = nodes.replace(r#" shadowMapCount="1""#, "");
    let mut options = vizir::BakeOptions::default();
    options.texel = Some(0.5);
    options.rays = 16;
    vizir::bake(fixture.scene_file(&nodes), &[], &options, |_| true).unwrap().unwrap();
    fixture.settings.pipeline = None;
    assert_pixel(&fixture.picture(&nodes), MIDDLE, wanted);

    fixture.model_material("filter", TRANSLUCENT, GREEN, 0.25, &(uniform("matTint", &RED) + TINTED));
    let scene = vizir::Scene::open(fixture.scene_file(&nodes)).unwrap();
    assert_eq!(Vec::from_iter(scene.warnings().iter().map(|warning| warning.kind())), [vizir::WarningKind::Bake]);
}

#[test]
fn info_and_picks_see_transmission() {
    let fixture = Fixture::new();
    write_panes(&fixture);
    let mut engine = fixture.engine(&(wall("clear", 2.0) + &wall("white", 4.0)));
    let info = engine.scene().info().unwrap().materials.remove(0);
    assert_eq!((info.translucent, info.opacity), (true, 0.2));
    assert_eq!(reply_to(&mut engine, json!({"cmd": "pick", "x": 32, "y": 32}))["hit"]["material"], "clear");
}
