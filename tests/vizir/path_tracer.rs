//! `raytrace` on scenes of the physical look, against closed forms and the `physical` pipeline.

use crate::{
    physical::{metallic_roughness, write_map},
    support::*,
};
use glam::{DVec3, Vec3};
use std::f64::consts::{PI, TAU};
use vizir::{Picture, ToneMapping};
use vizir_formats::{
    geometry::Geometry,
    texture::{ChannelType, Texture},
};

const TRANSLUCENT: &str = r#"class="Translucent""#;
/// Gives a scene the physical look, and no light.
const NIGHT: &str = r#"<Environment map="black.hdr"/>"#;

/// Traces with no bias and no curve, so that a pixel shows its light.
fn fixture(samples: u32) -> Fixture {
    let mut fixture = Fixture::physical_without_effects();
    fixture.settings.pipeline = Some("raytrace".into());
    fixture.settings.samples = samples;
    fixture.settings.denoise = false;
    write_map(&fixture, "black.hdr", 2, |_| BLACK);
    write_map(&fixture, "grey.hdr", 8, |_| [0.5; 3]);
    fixture.model_material("matte", "", [0.5; 3], 1.0, "");
    fixture
}

fn glass(roughness: f64, thickness: f64) -> String {
    let transmission = uniform("matTransmission", &[1.0]) + &uniform("matThickness", &[thickness]);
    metallic_roughness(0.0, roughness) + &transmission + &flag("_F31_Tinted")
}

/// Writes a coarse sphere of radius 1 with smooth normals, and returns a function that places it.
fn ball(fixture: &Fixture) -> impl Fn(&str, &str) -> String + use<> {
    const SIDE: u32 = 12;
    let normal = |vertex: u32| {
        let [around, down] = [vertex % SIDE, vertex / SIDE].map(|at| at as f32 / SIDE as f32 * TAU as f32);
        Vec3::Y.rotate_x(down / 2.0).rotate_y(around)
    };
    let normals: Vec<Vec3> = (0..SIDE * (SIDE + 1)).map(normal).collect();
    let quad = |corner: u32| {
        let next = corner / SIDE * SIDE + (corner + 1) % SIDE;
        [corner, corner + SIDE, next + SIDE, corner, next + SIDE, next]
    };
    let geometry = Geometry {
        positions: normals.iter().map(Vec3::to_array).collect(),
        normals: normals.iter().map(|normal| (normal * 32767.0).as_i16vec3().into()).collect(),
        indices: (0..SIDE * SIDE).flat_map(quad).collect(),
        ..Geometry::default()
    };
    fixture.write("ball.geo", geometry.write());
    |material, attributes| {
        let mesh = mesh(material, "").replace(r#"Count="6""#, &format!(r#"Count="{}""#, 6 * SIDE * SIDE));
        format!(r#"<Model geometry="ball.geo" {attributes}>{mesh}</Model>"#)
    }
}

/// The six walls of a cube of side 4 around the eye.
fn room(material: &str) -> String {
    let turns = [r#"ry="0""#, r#"ry="90""#, r#"ry="180""#, r#"ry="270""#, r#"rx="90""#, r#"rx="-90""#];
    turns.map(|turn| format!("<Group {turn}>{}</Group>", wall(material, 2.0))).concat()
}

/// Returns the mean light of a square of pixels.
fn mean(picture: &Picture, [left, top]: [u32; 2], side: u32) -> DVec3 {
    let light = |at: u32| DVec3::from(linear(pixel(picture, [left + at % side, top + at / side])));
    (0..side * side).map(light).sum::<DVec3>() / f64::from(side * side)
}

/// Asserts the mean light of the 8 by 8 pixels around one, to 2%.
#[track_caller]
fn assert_light(picture: &Picture, at: [u32; 2], wanted: Color) {
    let got = mean(picture, at.map(|at| at - 4), 8);
    let tolerance = 0.02 * DVec3::from(wanted).max_element() + 1e-3;
    assert!(got.abs_diff_eq(wanted.into(), tolerance), "around {at:?} is {got}, not {wanted:?}");
}

/// Returns the path tracer's picture, and the rasteriser's.
fn traced_and_rasterised(fixture: &mut Fixture, nodes: &str) -> [Picture; 2] {
    ["raytrace", "physical"].map(|pipeline| {
        fixture.settings.pipeline = Some(pipeline.into());
        fixture.picture(nodes)
    })
}

#[test]
fn a_white_furnace_stays_white_at_every_roughness() {
    let mut fixture = fixture(64);
    let ball = ball(&fixture);
    let mut balls = String::from(r#"<Environment map="grey.hdr"/>"#);
    for column in 0..8 {
        let roughness = f64::from(column) / 7.0;
        let coat = uniform("matClearcoat", &[1.0]) + &uniform("matClearcoatRoughness", &[roughness]);
        let sheen = uniform("matSheenCol", &WHITE) + &uniform("matSheenRoughness", &[roughness]);
        let kinds = [
            ("", metallic_roughness(1.0, roughness)),
            ("", metallic_roughness(0.0, roughness)),
            ("", metallic_roughness(0.5, 0.5) + &coat),
            ("", metallic_roughness(0.0, 0.8) + &sheen),
            ("", uniform("matSpecParams", &[0.5, 0.5, 0.5, 4f64.powi(column)])),
            (TRANSLUCENT, glass(roughness, 0.0)),
            (r#"class="Translucent" doubleSided="true""#, glass(roughness, 0.0)),
            (TRANSLUCENT, glass(roughness, 1.0)),
        ];
        for (row, (attributes, body)) in (0..).zip(kinds) {
            let name = format!("m{row}x{column}");
            fixture.model_material(&name, attributes, WHITE, 1.0, &body);
            let place = format!(r#"tx="{}" ty="{}" tz="-8" sx="0.9" sy="0.9" sz="0.5""#, 2 * column - 7, 7 - 2 * row);
            balls += &ball(&name, &place);
        }
    }
    for denoise in [false, true] {
        fixture.settings.denoise = denoise;
        let picture = fixture.picture(&balls);
        (0..64).for_each(|tile| assert_light(&picture, [tile % 8 * 8 + 4, tile / 8 * 8 + 4], [0.5; 3]));
        assert!((mean_green(&picture) / 0.5 - 1.0).abs() < 0.005, "{}", mean_green(&picture));
    }
}

#[test]
fn the_light_of_a_closed_room_is_the_sum_of_all_its_bounces() {
    let fixture = fixture(16);
    let albedo = [0.9, 0.5, 0.0];
    let summed = |first: Color| [0, 1, 2].map(|at| first[at] / (1.0 - albedo[at]));
    let emission = [0.04, 0.2, 0.3];
    fixture.model_material("glowing", "", albedo, 1.0, &uniform("matEmissiveCol", &emission));
    let picture = fixture.picture(&(room("glowing") + r#"<Environment map="grey.hdr"/>"#));
    assert!(
        mean(&picture, [0; 2], SIDE).abs_diff_eq(summed(emission).into(), 0.005),
        "{}",
        mean(&picture, [0; 2], SIDE)
    );

    // An integrating sphere, with a lamp that does not fall off.
    fixture.model_material("lining", r#"doubleSided="true""#, albedo, 1.0, "");
    let lamp = r#"<Light type="Point" radius="1000" colMult="0.05" shadowMapCount="1"/>"#;
    let picture = fixture.picture(&(ball(&fixture)("lining", r#"sx="3" sy="3" sz="3""#) + lamp + NIGHT));
    let wanted = summed(product(albedo, [0.05; 3]));
    assert!(mean(&picture, [0; 2], SIDE).abs_diff_eq(wanted.into(), 0.005), "{}", mean(&picture, [0; 2], SIDE));
}

#[test]
fn an_emissive_panel_lights_by_its_form_factor_and_only_from_its_front() {
    let fixture = fixture(16);
    fixture.model_material("panel", "", BLACK, 1.0, &uniform("matEmissiveCol", &[100.0, 50.0, 0.0]));
    let side: f64 = 0.25 / 5.0;
    let slant = side / side.hypot(1.0);
    let form_factor = 4.0 / PI * slant * slant.atan();
    for (turn, share) in [(r#"ry="180""#, 1.0), (r#"ry="180" sz="-1""#, 0.0), ("", 0.0)] {
        let panel = square("panel", &format!(r#"tz="4" sx="0.25" sy="0.25" {turn}"#));
        let picture = fixture.picture(&(wall("matte", 1.0) + &panel + NIGHT));
        assert_light(&picture, MIDDLE, [100.0, 50.0, 0.0].map(|light| share * 0.5 * light * form_factor));
    }
}

/// Sixteen squares in one plane, which fill the view. Each has another term of the material.
fn swatches(fixture: &Fixture) -> String {
    fixture.png("tilt.png", [1, 1], |_, _| [150, 110, 250, 255]);
    fixture.png("numbers.png", [1, 1], |_, _| [200, 150, 100, 220]);
    let map = |name| nearest_sampler(name, "numbers.png", "");
    let plastic = metallic_roughness(0.0, 0.5);
    let coat = uniform("matClearcoat", &[1.0]) + &uniform("matClearcoatRoughness", &[0.5]);
    let sheen = uniform("matSheenCol", &[0.2, 0.5, 1.0]) + &uniform("matSheenRoughness", &[0.7]);
    let highlight = uniform("matSpecParams", &[0.6, 0.6, 0.6, 20.0]);
    let terms = [
        ("", metallic_roughness(0.0, 1.0) + &sheen),
        ("", metallic_roughness(1.0, 0.7)),
        ("", metallic_roughness(1.0, 1.0) + &map("metallicMap") + &map("roughnessMap")),
        ("", plastic.clone() + &sheen + &map("sheenColorMap") + &map("sheenRoughnessMap")),
        ("", highlight.clone()),
        ("", plastic.clone() + &coat + &uniform("matEmissiveCol", &[0.0, 0.0, 0.3])),
        ("", plastic.clone() + &uniform("matIor", &[2.5]) + &uniform("matSpecularTint", &[0.3, 1.0, 1.0])),
        ("", highlight + &uniform("matReflectCol", &[0.2, 0.4, 0.6])),
        ("", plastic.clone() + &flag("_F02_NormalMapping") + &nearest_sampler("normalMap", "tilt.png", "")),
        ("", plastic.clone() + &coat + &nearest_sampler("clearcoatNormalMap", "tilt.png", "")),
        ("", plastic.clone() + &coat + &map("clearcoatMap") + &map("clearcoatRoughnessMap")),
        ("", plastic.clone() + &uniform("matSpecularLevel", &[0.3])),
        ("", UNLIT.into()),
        (TRANSLUCENT, plastic),
        (TRANSLUCENT, uniform("matTint", &[1.0, 0.4, 0.1]) + &flag("_F31_Tinted")),
        (TRANSLUCENT, glass(0.0, 0.0)),
    ];
    let swatch = |(index, (attributes, body)): (i32, (&str, String))| {
        let name = format!("swatch{index}");
        fixture.model_material(&name, attributes, [0.7, 0.4, 0.2], 0.6, &body);
        square(&name, &format!(r#"tx="{}" ty="{}" tz="-4""#, index % 4 * 2 - 3, 3 - index / 4 * 2))
    };
    (0..).zip(terms).map(swatch).collect()
}

#[test]
fn where_no_bounce_matters_it_agrees_with_the_physical_pipeline() {
    let mut fixture = fixture(16);
    fixture.settings.msaa = 4;
    let swatches = swatches(&fixture);
    let lights = r#"<Light type="Directional" rx="-10" ry="15" colMult="0.5"/><Fog density="0.03" start="2" end="40"/>
        <Light type="Spot" tx="1" tz="1" fov="120" hotspot="20" radius="12" col_G="0.2" attLinear="0.3"/>"#;
    let [traced, drawn] = traced_and_rasterised(&mut fixture, &format!("{swatches}{lights}{DARK}"));
    assert_similar(&traced, &drawn, 3, 10);

    write_map(&fixture, "axes.hdr", 64, |direction| (0.5 + 0.1 * direction).into());
    let sky =
        r#"<Environment map="axes.hdr" ry="70" intensity="0.8"/><Light type="Ambient" col_R="0.5" colMult="0.2"/>"#;
    fixture.settings.samples = 64;
    let [traced, drawn] = traced_and_rasterised(&mut fixture, &(swatches + sky));
    for at in (0..16).map(|tile| [tile % 4 * 16 + 8, tile / 4 * 16 + 8]) {
        assert_light(&traced, at, mean(&drawn, at.map(|at| at - 4), 8).into());
    }
}

#[test]
fn hundreds_of_lamps_and_particles_agree_with_it_too() {
    let mut fixture = fixture(64);
    fixture.settings.msaa = 4;
    let lamp = |index: u32| {
        let [x, y] = [index % 20, index / 20].map(|at| f64::from(at) - 9.5);
        let kind = ["Point", "Spot"][index as usize % 2];
        let color = f64::from(index % 7) / 6.0;
        format!(
            r#"<Light type="{kind}" tx="{x}" ty="{y}" tz="-3" radius="3" attQuadratic="1" col_R="{color}" colMult="0.6"/>"#
        )
    };
    let channels = r#"<ChannelOverLife channel="size" startMin="0.6"/><ChannelOverLife channel="moveVel" startMin="2"/>
        <ChannelOverLife channel="colR" startMin="1"/><ChannelOverLife channel="colA" startMin="0.6"/>"#;
    fixture
        .write("puff.particle.xml", format!(r#"<ParticleEffect lifeMin="2" lifeMax="2">{channels}</ParticleEffect>"#));
    let smoke = r#"<Emitter material="builtin:materials/smoke.material.xml" particleEffect="puff.particle.xml" maxCount="20"
        respawnCount="-1" emissionRate="4" delay="-3" spreadAngle="40" tz="-2" ty="-2" rx="90"/>"#;
    let nodes = String::from_iter((0..400).map(lamp)) + smoke + &wall("matte", 4.0) + NIGHT;
    let [traced, drawn] = traced_and_rasterised(&mut fixture, &nodes);
    for at in (0..64).map(|tile| [tile % 8 * 8 + 4, tile / 8 * 8 + 4]) {
        assert_light(&traced, at, mean(&drawn, at.map(|at| at - 4), 8).into());
    }
}

#[test]
fn the_sun_of_a_map_turns_with_its_node_and_casts_shadows_as_a_lamp_does() {
    let fixture = fixture(4);
    let texel_angle = TAU / 256.0;
    let sun = DVec3::NEG_X.rotate_y(texel_angle / 2.0).rotate_z(texel_angle / 2.0);
    let radiance = 0.5 * PI / (texel_angle * texel_angle);
    write_map(&fixture, "sun.exr", 256, |direction| [radiance * f64::from(direction.distance(sun) < 0.005); 3]);
    fixture.model_material("green", TRANSLUCENT, [0.1, 0.9, 0.1], 1.0, &glass(0.0, 0.0));
    fixture.glass("veil", BLUE, 0.25);
    fixture.model_material("black", "", BLACK, 1.0, "");
    let flagged = |flag: &str, place| square("black", place).replace("<Mesh ", &format!(r#"<Mesh {flag}="false" "#));
    // The wall has 8 pixels a metre. Only the last caster is before the eye.
    let nodes = wall("matte", 4.0)
        + &square("red", r#"tx="-2.5" tz="1""#)
        + &square("green", r#"tx="2.5" tz="1""#)
        + &square("veil", r#"ty="2.5" tz="1""#)
        + &flagged("castsShadows", r#"tz="1""#)
        + &flagged("seenByCameras", r#"ty="-2.5" tz="-3.9""#);
    let by_map = r#"<Environment map="sun.exr" ry="90" intensity="2" background="false"/>"#.to_owned();
    for light in [by_map, format!(r#"<Light type="Directional" shadowMapCount="1"/>{NIGHT}"#)] {
        let picture = fixture.picture(&(light + &nodes));
        let behind_glass = [0.1, 0.9, 0.1].map(|share| 0.5 * 0.96 * share);
        for (at, light) in
            [(MIDDLE, [0.5; 3]), (LEFT, BLACK), (RIGHT, behind_glass), (TOP, [0.375; 3]), (BOTTOM, BLACK)]
        {
            assert_light(&picture, at, light);
        }
    }
}

#[test]
fn a_background_that_is_off_is_seen_only_in_mirrors() {
    let fixture = fixture(16);
    fixture.model_material("mirror", "", WHITE, 1.0, &metallic_roughness(1.0, 0.0));
    fixture.model_material(
        "frosted",
        TRANSLUCENT,
        WHITE,
        1.0,
        &(glass(0.5, 0.0) + &uniform("matSpecularLevel", &[0.0])),
    );
    let tiles = square("mirror", r#"tx="-2.5" tz="-4""#) + &square("frosted", r#"tx="2.5" tz="-4""#);
    let picture = fixture.picture(&(tiles + r#"<Environment map="grey.hdr" background="false"/>"#));
    for (at, light) in [(LEFT, [0.5; 3]), (MIDDLE, BACKGROUND), (RIGHT, BACKGROUND)] {
        assert_light(&picture, at, light);
    }
}

#[test]
fn a_volume_bends_rays_and_absorbs_by_the_way_through_it() {
    let fixture = fixture(64);
    let absorbing = glass(0.0, 0.1) + &uniform("matAttenuation", &[1.0, 0.5, 1.0, 1.5]);
    fixture.model_material("slab", TRANSLUCENT, WHITE, 1.0, &absorbing);
    fixture.model_material("crown", TRANSLUCENT, WHITE, 0.0, &uniform("matRefraction", &[1.5]));
    // A ray makes 2 m in the air and 3 m in the glass.
    let slope: f64 = 20.5 / 32.0;
    let reached = 2.0 * slope + 3.0 * (slope.atan().sin() / 1.5).asin().tan();
    let targets = square("red", &format!(r#"tx="{reached}" tz="-4.99" sx="0.15""#)) + &wall("green", 5.0) + NIGHT;
    for (material, left) in [("slab", 0.25), ("crown", 1.0)] {
        let slab =
            square(material, r#"tz="-1" sx="9" sy="9""#) + &square(material, r#"tz="-4" ry="180" sx="9" sy="9""#);
        let picture = fixture.picture(&(slab + &targets));
        assert_light(&picture, MIDDLE, [0.0, 0.96 * 0.96 * left, 0.0]);
        let [red, green, _] = linear(pixel(&picture, RIGHT));
        assert!(red > 0.8 && green < 0.02, "{material}: {red} {green}");
    }

    let slab = square("slab", r#"tz="4""#) + &square("slab", r#"tz="1" ry="180""#);
    let sun = r#"<Light type="Directional" shadowMapCount="1"/>"#;
    let picture = fixture.picture(&(wall("matte", 4.0) + &slab + sun + NIGHT));
    assert_light(&picture, MIDDLE, [1.0, 0.25, 1.0].map(|share| 0.5 * 0.96 * 0.96 * share));
}

#[test]
fn a_monitor_is_exposed_and_tone_mapped_once() {
    let mut fixture = fixture(4);
    fixture.settings.tonemap = ToneMapping::Aces;
    fixture.settings.exposure = Some(0.25);
    let light = [6.0, 1.6, 0.2];
    fixture.model_material("load", "", light, 1.0, UNLIT);
    fixture.model_material("screen", "", WHITE, 1.0, &format!(r#"{UNLIT}<Sampler name="albedoMap" map="feed"/>"#));
    let camera = format!(r#"<Camera ry="180" outputTex="feed" outputHeight="16" {LENS}/>"#);
    let nodes = wall("screen", 2.0) + &square("load", r#"tz="0.5" ry="180""#) + &camera + NIGHT;
    let mapped = ToneMapping::Aces.map(light.map(|channel| 0.25 * channel as f32));
    assert_pixel(&fixture.picture(&nodes), MIDDLE, mapped.map(f64::from));
}

#[test]
fn the_edge_of_a_bright_lamp_is_smoothed_by_its_coverage() {
    let fixture = fixture(16);
    fixture.model_material("lamp", "", [500.0; 3], 1.0, UNLIT);
    // The square ends 3/8 of the way through pixel 40.
    let picture = fixture.picture(&(square("lamp", r#"tx="0.046875" tz="-4""#) + NIGHT));
    assert_pixel(&picture, [40, 32], [0.375; 3]);
}

/// A corner of a room under an open sky, with a chequered floor.
fn corner(fixture: &Fixture) -> String {
    fixture.png("chequer.png", [8, 8], |x, y| if (x + y) % 2 == 0 { [250; 4] } else { [120, 60, 60, 255] });
    fixture.model_material("floor", "", WHITE, 1.0, &nearest_sampler("albedoMap", "chequer.png", ""));
    let floor = square("floor", r#"ty="-1" tz="-3" rx="-90" sx="4" sy="4""#);
    floor + &wall("matte", 4.0) + &square("matte", r#"tx="-2" tz="-3" ry="90" sx="2" sy="2""#)
}

#[test]
fn the_denoiser_brings_a_picture_nearer_to_the_converged_one_and_keeps_its_light() {
    let mut fixture = fixture(256);
    let nodes = corner(&fixture) + r#"<Environment map="grey.hdr"/>"#;
    let converged = fixture.picture(&nodes);
    fixture.settings.samples = 16;
    let [noisy, clean] = [false, true].map(|denoise| {
        fixture.settings.denoise = denoise;
        fixture.picture(&nodes)
    });
    let differing = [&noisy, &clean].map(|picture| count_differing(picture, &converged, 4));
    assert!(3 * differing[1] < differing[0], "{differing:?}");
    assert!((mean_green(&clean) / mean_green(&converged) - 1.0).abs() < 0.01);
}

#[test]
fn the_denoiser_leaves_no_fireflies_of_a_sunlit_mirror() {
    let mut fixture = fixture(32);
    fixture.model_material("chrome", "", WHITE, 1.0, &metallic_roughness(1.0, 0.1));
    let sun = r#"<Light type="Directional" ry="110" colMult="20"/><Light type="Ambient" colMult="0.2"/>"#;
    let nodes = wall("matte", 4.0) + &ball(&fixture)("chrome", r#"tz="1.5""#) + sun;
    let [noisy, clean] = [false, true].map(|denoise| {
        fixture.settings.denoise = denoise;
        let picture = fixture.picture(&nodes);
        let limit = 2.0 * mean_green(&picture);
        picture.rgb().as_chunks().0.iter().filter(|&&bytes| linear(bytes)[1] > limit).count()
    });
    assert!(noisy >= 5 && clean == 0, "{noisy} {clean}");
}

#[test]
fn a_nan_in_a_texture_stays_on_its_own_surface() {
    let mut fixture = fixture(8);
    fixture.settings.denoise = true;
    let place = r#"tx="1.5" ty="-0.5" tz="-3" sx="0.4" sy="0.4""#;
    let nodes = corner(&fixture) + &square("odd", place) + r#"<Environment map="grey.hdr"/>"#;
    fixture.model_material("odd", "", BLACK, 1.0, "");
    let plain = fixture.picture(&nodes);
    let flags = flag("_F02_NormalMapping") + &flag("_F08_EmissiveMap") + &uniform("matEmissiveCol", &[0.01; 3]);
    let [nan, one] = [0x7e00u16, 0x3c00].map(u16::to_le_bytes);
    let texel = [nan, nan, nan, one].concat();
    fixture.write("bad.ktx2", Texture::flat([1; 2], ChannelType::Float16, texel.into()).write_ktx2());
    for map in ["albedoMap", "normalMap", "emissiveMap", "roughnessMap"] {
        let body = format!(r#"{flags}{}<Sampler name="{map}" map="bad.ktx2"/>"#, metallic_roughness(0.0, 1.0));
        fixture.model_material("odd", "", [0.01; 3], 1.0, &body);
        // The square covers about 80 pixels.
        assert_similar(&fixture.picture(&nodes), &plain, 20, 110);
    }
}

#[test]
fn a_bake_adds_nothing_to_the_traced_bounces() {
    let fixture = fixture(8);
    fixture.model_material("paint", "", [0.6; 3], 1.0, &metallic_roughness(0.0, 0.8));
    let lights =
        r#"<Light type="Point" radius="9" colMult="0.3" shadowMapCount="1"/><Light type="Ambient" colMult="0.2"/>"#;
    let nodes = corner(&fixture) + &square("paint", r#"tx="1" tz="-3""#) + lights;
    let before = fixture.picture(&nodes);
    let mut options = vizir::BakeOptions::default();
    options.texel = Some(1.0);
    options.rays = 16;
    vizir::bake(fixture.scene_file(&nodes), &[], &options, |_| true).unwrap().unwrap();
    assert!(mean_green(&before) > 0.05);
    assert_similar(&fixture.picture(&nodes), &before, 0, 0);
}

#[test]
fn the_command_takes_the_pictures_flags_and_any_number_of_threads_gives_the_same_bytes() {
    let fixture = fixture(1);
    fixture.scene_file(&corner(&fixture));
    // The picture has more rows than one band.
    let line =
        "render set.scene.xml --pipeline raytrace --size 16x300 --environment grey.hdr --samples 4 -o traced.png";
    let render = |threads, flags: &str| {
        let mut command = fixture.command(&format!("{line} {flags}"));
        let [_, log] = expect_exit(command.env("RAYON_NUM_THREADS", threads).env("WGPU_BACKEND", "metal"), 0);
        assert!(!log.contains("warning"), "{log}");
        std::fs::read(fixture.path("traced.png")).unwrap()
    };
    let plain = render("1", "");
    assert!(plain == render("5", ""));
    for flags in ["--tonemap agx", "--exposure 2", "--denoise off"] {
        assert!(plain != render("2", flags), "{flags}");
    }
}

#[test]
fn an_environment_that_is_added_to_a_forward_scene_lights_it_as_on_the_gpu() {
    let [traced, drawn] = ["raytrace", "forward"].map(|pipeline| {
        let mut fixture = fixture(1);
        fixture.settings.pipeline = Some(pipeline.into());
        write_map(&fixture, "axes.hdr", 64, |direction| (0.4 + 0.3 * direction).into());
        let tile = square("matte", r#"tz="-3" rx="-40""#);
        fixture.picture_in_forward_look(&(tile + r#"<Environment map="axes.hdr" ry="30"/>"#))
    });
    assert_similar(&traced, &drawn, 3, 10);
}

#[test]
fn a_missing_map_and_too_few_samples_are_errors() {
    assert_mentions(&fixture(1).open_error(r#"<Environment map="gone.hdr"/>"#), &["set.scene.xml:2", "gone.hdr"]);
    assert_mentions(&fixture(0).open_error(NIGHT), &["samples", "65536"]);
}
