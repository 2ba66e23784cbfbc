//! Physically based shading and image-based light, against closed forms.

use crate::support::*;
use glam::DVec3;
use std::f64::consts::{PI, TAU};

const METALLIC_ROUGHNESS: &str = r#"<ShaderFlag name="_F30_MetallicRoughness"/>"#;

/// Shades physically, straight into the picture, so that a pixel is its radiance.
fn fixture() -> Fixture {
    let fixture = Fixture::with_pipeline("linear.pipeline.xml");
    fixture.write(
        "linear.pipeline.xml",
        r#"<Pipeline conventions="Vizir" lighting="Physical"><CommandQueue><Stage id="All">
        <ClearTarget depthBuf="true" colBuf0="true"/><DrawGeometry context="OPAQUE" class="~Translucent"/>
        <DrawGeometry context="SKY"/><DrawGeometry context="TRANSLUCENT" class="Translucent" order="PER_PIXEL"/>
        </Stage></CommandQueue></Pipeline>"#,
    );
    fixture
}

/// Writes an environment map from the radiance in each direction.
pub fn write_map(fixture: &Fixture, name: &str, width: u32, radiance: impl Fn(DVec3) -> Color) {
    let texel = |x: u32, y: u32| {
        let azimuth = TAU * ((f64::from(x) + 0.5) / f64::from(width) - 0.5);
        let (sine, cosine) = (TAU * (f64::from(y) + 0.5) / f64::from(width)).sin_cos();
        radiance(DVec3::new(sine * azimuth.cos(), cosine, sine * azimuth.sin())).map(|light| light as f32).into()
    };
    image::Rgb32FImage::from_fn(width, width / 2, texel).save(fixture.path(name)).unwrap();
}

pub fn metallic_roughness(metallic: f64, roughness: f64) -> String {
    format!("{METALLIC_ROUGHNESS}{}{}", uniform("matMetallic", &[metallic]), uniform("matRoughness", &[roughness]))
}

#[test]
fn a_white_furnace_stays_white_at_every_roughness_and_angle() {
    let fixture = fixture();
    write_map(&fixture, "furnace.hdr", 8, |_| [0.5; 3]);
    let layers = [
        String::new(),
        uniform("matClearcoat", &[1.0]) + &uniform("matClearcoatRoughness", &[0.4]),
        uniform("matSheenCol", &WHITE) + &uniform("matSheenRoughness", &[0.3]) + &uniform("matIor", &[2.4]),
        uniform("matTransmission", &[0.7]) + &flag("_F31_Tinted"),
    ];
    let mut tiles = String::new();
    for (row, (layer, metallic)) in layers.iter().flat_map(|layer| [(layer, 0.0), (layer, 1.0)]).enumerate() {
        for column in 0..8 {
            let name = format!("m{row}x{column}");
            let class = if layer.contains("Tinted") { r#"class="Translucent""# } else { "" };
            let body = metallic_roughness(metallic, f64::from(column) / 7.0) + layer;
            fixture.model_material(&name, class, WHITE, 1.0, &body);
            let [x, y] = [f64::from(column), row as f64].map(|at| 2.0 * at - 7.0);
            tiles += &square(&name, &format!(r#"tx="{x}" ty="{y}" tz="-8" ry="{}""#, 30 - 9 * column));
        }
    }
    let picture = fixture.picture(&(tiles + r#"<Environment map="furnace.hdr"/>"#));
    (0..SIDE).flat_map(|y| (0..SIDE).map(move |x| [x, y])).for_each(|at| assert_pixel(&picture, at, [0.5; 3]));
}

#[test]
fn the_background_a_mirror_and_a_matte_surface_see_the_map_as_its_node_turns_it() {
    let fixture = fixture();
    // A radiance that is linear in the direction has an irradiance with two thirds of its slope.
    let light = |direction: DVec3| (0.4 + 0.3 * direction).to_array();
    write_map(&fixture, "axes.hdr", 128, light);
    fixture.model_material("mirror", "", WHITE, 1.0, &metallic_roughness(1.0, 0.0));
    fixture.model_material("matte", "", WHITE, 1.0, "");
    let tiles = square("mirror", r#"tx="-5" tz="-8""#) + &square("matte", r#"tx="5" tz="-8" rx="-40""#);
    let environment = r#"<Environment name="Sky" map="axes.hdr" intensity="0.8" ry="30" rx="20"/>"#;
    let picture = fixture.picture(&(tiles + environment));
    let turn = glam::DQuat::from_rotation_y(30f64.to_radians()) * glam::DQuat::from_rotation_x(20f64.to_radians());
    let seen = |direction: DVec3| light(turn.inverse() * direction).map(|channel| 0.8 * channel);
    let ray = |[x, y]: [u32; 2]| DVec3::new(f64::from(x) - 31.5, 31.5 - f64::from(y), -32.0).normalize();
    assert_pixel(&picture, TOP, seen(ray(TOP)));
    assert_pixel(&picture, LEFT, seen(ray(LEFT).reflect(DVec3::Z)));
    assert_pixel(&picture, RIGHT, seen(DVec3::Z.rotate_x(-40f64.to_radians()) * 2.0 / 3.0));
}

#[test]
fn a_sun_past_the_range_of_half_floats_keeps_its_power() {
    let fixture = fixture();
    let width = 2048;
    let texel_angle = TAU / f64::from(width);
    let sun = DVec3::Z.rotate_y(texel_angle / 2.0).rotate_x(texel_angle / 2.0);
    let radiance = 0.6 * PI / (texel_angle * texel_angle);
    write_map(&fixture, "sun.hdr", width, |direction| {
        [radiance * f64::from(direction.angle_between(sun) < texel_angle / 4.0); 3]
    });
    fixture.model_material("matte", "", WHITE, 1.0, "");
    let picture = fixture.picture(&(wall("matte", 4.0) + r#"<Environment map="sun.hdr" background="false"/>"#));
    let seen = linear(pixel(&picture, MIDDLE));
    assert!(radiance > 1e5 && seen.iter().all(|light| (light / 0.6 - 1.0).abs() < 0.05), "{seen:?}");
}

#[test]
fn a_highlight_has_the_height_and_the_width_of_ggx() {
    let fixture = fixture();
    fixture.model_material("gloss", "", BLACK, 1.0, &metallic_roughness(0.0, 0.5));
    let sun = r#"<Light type="directional" col_R="4" col_G="4" col_B="4" shadowMapCount="0"/>"#;
    let picture = fixture.picture(&(wall("gloss", 4.0) + sun + DARK));
    for x in [32, 40, 50] {
        let cos_view = DVec3::new(f64::from(x) - 31.5, 0.5, 32.0).normalize().z;
        let alpha_squared = 0.5f64.powi(4);
        let distribution = alpha_squared / ((1.0 + cos_view) / 2.0 * (alpha_squared - 1.0) + 1.0).powi(2);
        let visibility = 0.5 / (cos_view + (cos_view * cos_view * (1.0 - alpha_squared) + alpha_squared).sqrt());
        assert_pixel(&picture, [x, 32], [4.0 * 0.04 * distribution * visibility; 3]);
    }
}

#[test]
fn the_last_environment_that_is_shown_lights_the_scene_in_any_pipeline() {
    for mut fixture in [fixture(), Fixture::with_pipeline("forward"), Fixture::with_pipeline("deferred")] {
        write_map(&fixture, "day.hdr", 8, |_| [0.5, 0.5, 0.25]);
        fixture.png("night.png", [8, 4], |_, _| [0, 0, 128, 255]);
        fixture.model_material("matte", "", WHITE, 1.0, "");
        fixture.settings.shadows = false;
        let environments = r#"<Environment map="day.hdr"/><Environment name="Night" map="night.png"/>"#;
        let mut engine = fixture.engine(&(square("matte", r#"tz="-4""#) + environments));
        for (is_night, light) in [(true, linear([0, 0, 128])), (false, [0.5, 0.5, 0.25])] {
            run(&mut engine, &format!(r#"{{"cmd": "set", "node": "Night", "visible": {is_night}}}"#));
            let picture = engine.picture().unwrap();
            [MIDDLE, TOP].into_iter().for_each(|at| assert_pixel(&picture, at, light));
        }
    }
}

#[test]
fn a_scene_is_physical_by_default_if_it_opens_with_such_content() {
    let mut fixture = Fixture::new();
    fixture.model_material("steel", "", WHITE, 1.0, &metallic_roughness(1.0, 0.4));
    fixture.model_material("paint", "", WHITE, 1.0, "");
    for (material, pipeline, other) in [("steel", "physical", "forward"), ("paint", "forward", "physical")] {
        let pictures = [None, Some(pipeline), Some(other)].map(|name| {
            fixture.settings.pipeline = name.map(String::from);
            fixture.picture(&wall(material, 4.0))
        });
        assert!(pictures[0] == pictures[1] && pictures[0] != pictures[2], "{material}");
    }
}

#[test]
fn a_map_that_is_missing_damaged_or_huge_is_an_error_that_names_it() {
    let fixture = fixture();
    write_map(&fixture, "whole.hdr", 64, |direction| direction.abs().into());
    fixture.write("cut.hdr", &std::fs::read(fixture.path("whole.hdr")).unwrap()[..600]);
    fixture.write("huge.hdr", "#?RADIANCE\nFORMAT=32-bit_rle_rgbe\n\n-Y 8000 +X 16000\n");
    for (map, cause) in [("gone.hdr", "set.scene.xml:2"), ("cut.hdr", "damaged"), ("huge.hdr", "past the limit")] {
        let error = fixture.open_error(&format!(r#"<Environment map="{map}" background="false"/>"#));
        assert!(error.contains(map) && error.contains(cause), "{error}");
    }
}

#[test]
fn an_exr_map_lights_and_what_is_no_light_in_it_counts_as_none() {
    let fixture = Fixture::physical_without_effects();
    fixture.model_material("matte", "", WHITE, 1.0, "");
    fixture.model_material("steel", "", WHITE, 1.0, &metallic_roughness(1.0, 0.3));
    let nodes = square("matte", r#"tx="-5" tz="-8""#) + &square("steel", r#"tx="5" tz="-8""#);
    let under = |flaw: f64| {
        write_map(&fixture, "sky.exr", 64, |direction| [if direction.y > 0.8 { flaw } else { 0.5 }; 3]);
        fixture.picture(&format!(r#"{nodes}<Environment map="sky.exr"/>"#))
    };
    assert_pixel(&under(0.5), LEFT, [0.5; 3]);
    let clean = under(0.0);
    for flaw in [f64::NAN, f64::INFINITY, -3.0] {
        assert_similar(&under(flaw), &clean, 0, 0);
    }

    let whole = std::fs::read(fixture.path("sky.exr")).unwrap();
    fixture.write("sky.exr", &whole[..whole.len() / 2]);
    assert_mentions(&fixture.open_error(r#"<Environment map="sky.exr"/>"#), &["sky.exr"]);
}

#[test]
fn a_bevel_thinner_than_a_pixel_has_no_normal_beyond_its_ends() {
    let mut fixture = Fixture::physical_without_effects();
    fixture.settings.msaa = 4;
    // Its normals turn from the eye to the right, so none faces a light on the left.
    let mut bevel = square_geometry();
    bevel.normals =
        bevel.positions.iter().map(|[x, ..]| if *x < 0.0 { [0, 0, i16::MAX] } else { [i16::MAX, 0, 0] }).collect();
    fixture.write("square.geo", bevel.write());
    fixture.model_material("matte", "", WHITE, 1.0, "");
    let lit_from = |degrees: i32| {
        let sun = format!(r#"<Light type="directional" ry="{degrees}"/>"#);
        let picture = fixture.picture(&(square("matte", r#"tz="-1" rz="3" sx="0.005""#) + &sun + DARK));
        // The background is darker than this.
        picture.rgb().iter().filter(|&&byte| byte > 70).count()
    };
    assert!(lit_from(45) > 30);
    assert_eq!(lit_from(-90), 0);
}
