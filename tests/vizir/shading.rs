use crate::support::*;
use vizir::Picture;
use vizir_formats::{geometry::Geometry, material::Filtering, texture::linear_from_srgb};

const LINE: Color = [0.75, 0.85, 0.95];

/// Draws nodes whose material "own" is in a mode: by its flag, and by the view against another flag. The pictures of
/// both pipelines must be the same.
fn picture_in_mode(
    fixture: &mut Fixture,
    [name, mode_flag]: [&str; 2],
    color: Color,
    body: &str,
    nodes: &str,
) -> Picture {
    fixture.model_material("own", "", color, 1.0, &(flag(mode_flag) + body));
    fixture.settings.pipeline = Some("deferred".into());
    let by_flag = fixture.picture(nodes);
    fixture.model_material(
        "own",
        "",
        color,
        1.0,
        &(flag(if name == "matcap" { "_F13_Flat" } else { "_F15_Matcap" }) + body),
    );
    fixture.settings.pipeline = None;
    fixture.settings.shading = Some(name.into());
    let by_view = fixture.picture(nodes);
    assert_similar(&by_flag, &by_view, 2, 0);
    fixture.settings.shading = None;
    by_view
}

/// Returns the direction from the eye through the centre of a pixel, with z = -1.
fn ray([x, y]: [u32; 2]) -> [f64; 3] {
    [(f64::from(x) + 0.5) / 32.0 - 1.0, 1.0 - (f64::from(y) + 0.5) / 32.0, -1.0]
}

fn unit(vector: [f64; 3]) -> [f64; 3] {
    vector.map(|part| part / vector.iter().map(|it| it * it).sum::<f64>().sqrt())
}

/// A `wall` whose normals lean outwards by 60 degrees at its left and right edges.
fn bulge(fixture: &Fixture) -> String {
    let normals = [-1, 1, 1, -1].map(|side| [side * 28377, 0, 16384]).into();
    fixture.write("square.geo", Geometry { normals, ..square_geometry() }.write());
    square("own", r#"tz="-4" sx="4.4" sy="4.4" sz="4.4""#)
}

/// The normal at a pixel of that `bulge`.
fn bulge_normal(at: [u32; 2]) -> [f64; 3] {
    unit([0.75f64.sqrt() * ray(at)[0] / 1.1, 0.0, 0.5])
}

/// An image whose red is u and whose green is v, in linear light, from the top left.
fn write_uv_ramp(fixture: &Fixture, name: &str) {
    let byte = |at: u32| (vizir_formats::texture::srgb_from_linear((f64::from(at) + 0.5) / 64.0) * 255.0).round() as u8;
    fixture.png(name, [64, 64], |x, y| [byte(x), byte(y), 0, 255]);
}

#[test]
fn flat_gouraud_and_phong_light_the_face_the_vertices_and_the_pixel() {
    let mut fixture = Fixture::new();
    let nodes = [DARK, r#"<Light type="directional" ry="20"/>"#, &bulge(&fixture)].concat();
    let (sine, cosine) = 20f64.to_radians().sin_cos();
    let lambert = |[x, _, z]: [f64; 3]| (x * sine + z * cosine).max(0.0);
    let ends = [-1.0, 1.0].map(|side| lambert([side * 0.75f64.sqrt(), 0.0, 0.5]));
    let flat = picture_in_mode(&mut fixture, ["flat", "_F13_Flat"], WHITE, "", &nodes);
    let gouraud = picture_in_mode(&mut fixture, ["gouraud", "_F14_Gouraud"], WHITE, "", &nodes);
    let phong = picture_in_mode(&mut fixture, ["phong", "_F12_NoAlbedoMap"], WHITE, "", &nodes);
    for at in [LEFT, MIDDLE, RIGHT] {
        assert_pixel(&flat, at, [cosine; 3]);
        assert_pixel(&gouraud, at, [ends[0] + (ends[1] - ends[0]) * (0.5 + ray(at)[0] / 2.2); 3]);
        assert_pixel(&phong, at, [lambert(bulge_normal(at)); 3]);
    }
}

#[test]
fn gouraud_misses_the_highlight_between_vertices_that_phong_shows() {
    let mut fixture = Fixture::new();
    let shiny = r#"<Uniform name="matSpecParams" a="1" b="1" c="1" d="2"/>"#;
    let nodes = [DARK, r#"<Light type="point" radius="1e4"/>"#, &wall("own", 4.0)].concat();
    // With the lamp at the eye, the cosine counts once for the light and twice for the highlight.
    let cubed = |direction| [(-unit(direction)[2]).powi(3); 3];
    assert_pixel(
        &picture_in_mode(&mut fixture, ["gouraud", "_F14_Gouraud"], BLACK, shiny, &nodes),
        MIDDLE,
        cubed([1.1, 1.1, -1.0]),
    );
    assert_pixel(
        &picture_in_mode(&mut fixture, ["phong", "_F12_NoAlbedoMap"], BLACK, shiny, &nodes),
        LEFT,
        cubed(ray(LEFT)),
    );
}

#[test]
fn a_matcap_is_looked_up_by_the_normal() {
    let mut fixture = Fixture::new();
    write_uv_ramp(&fixture, "ball.png");
    let body = r#"<Sampler name="matcapMap" map="ball.png"/>"#;
    let nodes = bulge(&fixture);
    let picture = picture_in_mode(&mut fixture, ["matcap", "_F15_Matcap"], [1.0, 0.5, 1.0], body, &nodes);
    [LEFT, RIGHT].into_iter().for_each(|at| assert_pixel(&picture, at, [0.5 + 0.5 * bulge_normal(at)[0], 0.25, 0.0]));
}

#[test]
fn a_wireframe_shows_all_edges_and_hidden_line_only_those_in_sight() {
    let mut fixture = Fixture::new();
    // The edges run through the middles of pixels: 16.5 from the picture's middle, and 8.5.
    let squares = [r#"tz="-2" sx="1.03125" sy="1.03125""#, r#"tz="-4" sx="1.0625" sy="1.0625""#];
    let nodes = squares.map(|it| square("own", it)).concat();
    let fill = r#"<Uniform name="matFillCol" c="1"/>"#;
    let wires = picture_in_mode(&mut fixture, ["wireframe", "_F16_Wireframe"], RED, fill, &nodes);
    let hidden = picture_in_mode(&mut fixture, ["hidden-line", "_F17_HiddenLine"], RED, fill, &nodes);
    for (at, in_wires, in_hidden) in
        [([48, 30], LINE, LINE), ([20, 43], LINE, LINE), ([40, 30], LINE, BLUE), ([44, 30], BACKGROUND, BLUE)]
    {
        assert_pixel(&wires, at, in_wires);
        assert_pixel(&hidden, at, in_hidden);
    }
    fixture.settings.shading = Some("wireframe".into());
    assert_similar(
        &fixture.picture(&(nodes + r#"<Sky material="builtin:materials/sky.material.xml"/>"#)),
        &wires,
        0,
        0,
    );
}

#[test]
fn glenz_shows_the_facets_behind_a_facet() {
    let mut fixture = Fixture::new();
    let nodes = wall("own", 2.0) + &square("own", r#"tz="-4" ry="180" sx="5" sy="5""#);
    let picture = picture_in_mode(&mut fixture, ["glenz", "_F18_Glenz"], RED, "", &nodes);
    for at in [MIDDLE, LEFT] {
        let facing = -unit(ray(at))[2];
        let light = 0.4 + 0.6 * facing;
        let opacity = 0.6 + (0.25 - 0.6) * facing;
        assert_pixel(
            &picture,
            at,
            over(BACKGROUND, &[([light / 2.0, 0.0, 0.0], opacity), ([light, 0.0, 0.0], opacity)]),
        );
    }
}

#[test]
fn panes_that_cross_read_the_same_uniforms_as_those_that_do_not() {
    let mut fixture = Fixture::new();
    fixture.model_material("own", "", RED, 1.0, &flag("_F18_Glenz"));
    let nodes = square("own", r#"tz="-2" ry="30""#) + &square("own", r#"tz="-2" ry="-30""#);
    let exact = fixture.picture(&nodes);
    fixture.settings.exact_translucency = false;
    // In the middle column both have the same colour, so their order does not matter.
    assert_pixel_bytes(&exact, MIDDLE, pixel(&fixture.picture(&nodes), MIDDLE));
}

#[test]
fn a_bump_map_tilts_the_surface_by_its_slope() {
    let fixture = Fixture::new();
    fixture.png("heights.png", [8, 1], |x, _| [0, 32 * x as u8, 0, 255]);
    let body = r#"<Sampler name="normalMap" map="heights.png"/><Uniform name="matBumpScale" a="3"/>"#;
    fixture.model_material("own", "", WHITE, 1.0, &(flag("_F10_BumpMap") + body));
    let picture = fixture.picture(&[DARK, r#"<Light type="directional" ry="-90"/>"#, &wall("own", 4.0)].concat());
    assert_pixel(&picture, MIDDLE, [unit([3.0 * 2.0 * 32.0 / 255.0, 0.0, 1.0])[0]; 3]);
}

#[test]
fn a_parallax_map_shows_the_texel_that_the_ray_meets_below_the_surface() {
    let fixture = Fixture::new();
    write_uv_ramp(&fixture, "ramps.png");
    fixture.png("heights.png", [1, 1], |_, _| [0, 102, 0, 255]);
    let body = r#"<Sampler name="albedoMap" map="ramps.png"/><Sampler name="normalMap" map="heights.png"/>
        <Uniform name="matParallaxDepth" a="2"/>"#;
    fixture.model_material("own", "", WHITE, 1.0, &[&flag("_F03_ParallaxMapping"), UNLIT, body].concat());
    let picture = fixture.picture(&wall("own", 4.0));
    for at in [LEFT, TOP, [50, 45]] {
        let [x, y, _] = ray(at).map(|slope| slope * (4.0 + 2.0 * 0.6) / 8.8);
        assert_pixel(&picture, at, [0.5 + x, 0.5 - y, 0.0]);
    }
}

#[test]
fn environment_maps_are_looked_up_by_the_mirrored_ray() {
    let fixture = Fixture::new();
    write_uv_ramp(&fixture, "ball.png");
    let half = r#"<Uniform name="matReflectCol" a="0.5" b="0.5" c="0.5"/>"#;
    let body = [&flag("_F19_SphereMap"), half, r#"<Sampler name="sphereMap" map="ball.png"/>"#].concat();
    fixture.model_material("own", "", BLUE, 1.0, &body);
    let picture = fixture.picture(&(wall("own", 4.0) + r#"<Light type="directional"/>"# + DARK));
    for at in [LEFT, TOP] {
        let [x, y, z] = unit(ray(at));
        let [u, v, _] = unit([x, y, 1.0 - z]);
        assert_pixel(&picture, at, [0.25 + 0.25 * u, 0.25 - 0.25 * v, 0.5]);
    }

    // A KTX file of six faces of one texel: +X, -X, +Y, -Y, +Z and -Z.
    let header = [0x0403_0201u32, 0x1401, 1, 0x1908, 0x8058, 0x1908, 1, 1, 0, 0, 6, 1, 0, 4].map(u32::to_le_bytes);
    let faces = [40, 80, 120, 160, 200, 240].map(|red| [red, 0, 0, 255]);
    fixture.write("cube.ktx", [b"\xabKTX 11\xbb\r\n\x1a\n", header.as_flattened(), faces.as_flattened()].concat());
    let body = [&flag("_F04_EnvMapping"), half, r#"<Sampler name="envMap" map="cube.ktx" filter="Nearest"/>"#].concat();
    fixture.model_material("own", "", BLACK, 1.0, &body);
    for (turn, red) in [(r#"ry="40""#, 40.0), (r#"rx="-40""#, 120.0), ("", 200.0)] {
        let picture = fixture.picture(&square("own", &format!(r#"tz="-3" {turn}"#)));
        assert_pixel(&picture, MIDDLE, [0.5 * linear_from_srgb(red / 255.0), 0.0, 0.0]);
    }
}

#[test]
fn glow_falls_off_as_a_gaussian_of_the_light_above_one() {
    let fixture = Fixture::with_pipeline("hdr");
    fixture.model_material("lamp", "", BLACK, 1.0, &format!(r#"{UNLIT}<Uniform name="matEmissiveCol" a="3"/>"#));
    let picture = fixture.picture(&square("lamp", r#"tx="-4" tz="-2" sx="4" sy="4""#));
    // The left half glows. The blur's taps are 6 pixels apart, and the quarter-size picture's edge is 4 wide.
    let weight = |tap: i32| (-f64::from(tap * tap) / 8.0).exp();
    let blurred = |x: f64| {
        let taps = (-5..=5).map(|tap| weight(tap) * ((34.0 - x - 6.0 * f64::from(tap)) / 4.0).clamp(0.0, 1.0));
        taps.sum::<f64>() / (-5..=5).map(weight).sum::<f64>()
    };
    for x in [38, 46, 54] {
        let glow = 0.875 * blurred(f64::from(x)) + 0.125 * blurred(f64::from(x) + 4.0);
        assert_pixel(&picture, [x, 32], [BACKGROUND[0] + 0.4 * (3.0 - 1.0) * glow, BACKGROUND[1], BACKGROUND[2]]);
    }
}

#[test]
fn each_filter_blends_the_texels_that_it_should() {
    let mut fixture = Fixture::new();
    // Black and white stripes of two texels. They are one texel wide at the next size, and grey at the one after.
    fixture.png("stripes.png", [64, 64], |x, _| if x & 2 == 0 { [0, 0, 0, 255] } else { [255; 4] });
    let mut drawn = |filter: Filtering, [across, down, shift]: [f64; 3]| {
        let paint = |fixture: &Fixture, filter: Filtering| {
            let map = format!(r#"<Sampler name="albedoMap" map="stripes.png" filter="{filter:?}"/>"#);
            let tiles = format!(r#"<Uniform name="matUvTransform" a="{across}" b="{down}" c="{}"/>"#, shift / 64.0);
            fixture.model_material("own", "", WHITE, 1.0, &[UNLIT, &map, &tiles].concat());
            fixture.picture(&square("own", r#"tz="-1""#))
        };
        fixture.settings.filtering = None;
        let by_material = paint(&fixture, filter);
        fixture.settings.filtering = Some(filter);
        assert_similar(&paint(&fixture, Filtering::Trilinear), &by_material, 0, 0);
        linear(pixel(&by_material, [0, 32]))[0]
    };
    // Each has the texels that a pixel covers across and down, and where in the image the first pixel starts.
    let near = [0.5, 0.5, 2.0];
    let between = [2.5, 2.5, 1.75];
    let squeezed = [0.25, 4.0, 2.875];
    for (filter, placing, wanted, slack) in [
        (Filtering::Nearest, near, 1.0, 0.01),
        (Filtering::Bilinear, near, 0.75, 0.01),
        (Filtering::Bilinear, between, 1.0, 0.01),
        // Devices are free to approximate the logarithm and the footprint.
        (Filtering::Trilinear, between, 1.0 - 0.5 * (2.5f64.log2() - 1.0), 0.05),
        (Filtering::Trilinear, squeezed, 0.5, 0.01),
        (Filtering::Anisotropic, squeezed, 1.0, 0.15),
    ] {
        let got = drawn(filter, placing);
        assert!((got - wanted).abs() <= slack, "{filter:?} gives {got}, not {wanted}");
    }
}

#[test]
fn fog_is_exponential_or_linear_in_the_distance() {
    let fixture = Fixture::new();
    let distance = -4.0 / unit(ray(LEFT))[2];
    for (law, clear) in [(r#"density="0.3""#, (-0.3 * (distance - 1.0)).exp()), (r#"end="9""#, (9.0 - distance) / 8.0)]
    {
        let fog = format!(r#"<Fog {law} start="1" col_R="0" col_G="0" col_B="1"/>"#);
        assert_pixel(&fixture.picture(&(fog + &wall("red", 4.0))), LEFT, [clear, 0.0, 1.0 - clear]);
    }
}

#[test]
fn a_shader_declares_a_mode_of_its_own_and_an_unknown_one_is_refused() {
    let fixture = Fixture::new();
    let shader = vizir::builtin("shaders/model.shader")
        .unwrap()
        .replace(r#"shading "phong" { }"#, r#"shading "thermal" { Flag = _F06_Unlit; } shading "phong" { }"#);
    fixture.write("own.shader", shader);
    fixture.material("own", "", "own.shader", r#"<Uniform name="matDiffuseCol" a="1" d="1"/>"#);
    fixture.scene_file(&wall("own", 4.0));
    fixture.vizir("render set.scene.xml -o hot.png --size 8x8 --shading thermal --filter nearest");
    assert_eq!(saved_pixel(&fixture.path("hot.png"), [4, 4]), [255, 0, 0]);
    let [_, errors] = expect_exit(&mut fixture.command("render set.scene.xml -o hot.png --shading toon"), 1);
    assert_mentions(&errors, &["toon", "thermal", "hidden-line"]);
}
