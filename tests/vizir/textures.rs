use crate::support::*;
use png::{BitDepth, ColorType};
use vizir::{Renderer, Scene, View};

fn textured(fixture: &Fixture, attributes: &str, sampler: &str) {
    fixture.model_material("map", attributes, WHITE, 1.0, &format!(r#"{UNLIT}<Sampler name="albedoMap" {sampler}/>"#));
}

#[test]
fn an_unlit_texel_comes_out_unchanged_and_upright() {
    let fixture = Fixture::new();
    let texel = |x: u32, y: u32| [(x + 64 * (y % 4)) as u8, 4 * y as u8, 7, 255];
    fixture.png("a.png", [SIDE; 2], texel);
    textured(&fixture, "", r#"map="a.png""#);
    let picture = fixture.picture(&square("map", r#"tz="-1""#));
    for (x, y) in (0..SIDE).flat_map(|x| (0..SIDE).map(move |y| (x, y))) {
        assert!(pixel(&picture, [x, y]).iter().zip(texel(x, y)).all(|(got, wanted)| got.abs_diff(wanted) <= 1));
    }
}

/// An image of one row. With one pixel, an interlaced file differs from a plain one in its header alone.
fn png(color: ColorType, depth: BitDepth, data: &[u8], palette: &[u8], trns: &[u8], interlaced: bool) -> Vec<u8> {
    let mut info = png::Info::with_size((8 * data.len() / color.samples() / depth as usize) as u32, 1);
    info.color_type = color;
    info.bit_depth = depth;
    info.interlaced = interlaced;
    [info.palette, info.trns] = [palette, trns].map(|it| (!it.is_empty()).then(|| it.to_vec().into()));
    let mut bytes = Vec::new();
    png::Encoder::with_info(&mut bytes, info).unwrap().write_header().unwrap().write_image_data(data).unwrap();
    bytes
}

#[test]
fn every_kind_of_png_alpha_is_blended_with_no_edit_by_the_artist() {
    use {BitDepth::*, ColorType::*};
    let fixture = Fixture::new();
    let orange = [200, 100, 0];
    let file = max_export(&fixture);
    for (bytes, color, alpha) in [
        (png(Rgba, Eight, &[200, 100, 0, 51], &[], &[], false), orange, 0.2),
        (png(Rgba, Eight, &[200, 100, 0, 153], &[], &[], true), orange, 0.6),
        (png(Rgba, Sixteen, &[200, 200, 100, 100, 0, 0, 102, 102], &[], &[], false), orange, 0.4),
        (png(GrayscaleAlpha, Eight, &[60, 204], &[], &[], false), [60; 3], 0.8),
        (png(GrayscaleAlpha, Sixteen, &[60, 60, 153, 153], &[], &[], false), [60; 3], 0.6),
        (png(Indexed, Eight, &[1], &[0, 0, 0, 200, 100, 0], &[0, 102], false), orange, 0.4),
        (png(Indexed, Eight, &[1], &[0, 0, 0, 200, 100, 0], &[0], false), orange, 1.0),
        // The first pixel is opaque, since an alpha that hides all is no opacity.
        (png(Rgb, Eight, &[[0; 3], orange, orange, orange].concat(), &[], &[0, 200, 0, 100, 0, 0], false), orange, 0.0),
        (png(Grayscale, Eight, &[0, 60, 60, 60], &[], &[0, 60], false), [60; 3], 0.0),
    ] {
        fixture.write("glass.png", bytes);
        let mut scene = Scene::open(&file).unwrap();
        let view = scene.player().view();
        let picture = Renderer::new(&GPU, &scene, &fixture.settings).unwrap().picture(&mut scene, &view).unwrap();
        assert_pixel(&picture, MIDDLE, over(WHITE, &[(linear(color), alpha)]));
    }
}

#[test]
fn what_lies_under_clear_texels_leaves_no_fringe() {
    let fixture = Fixture::new();
    fixture.png("a.png", [8, 8], |x, _| if x % 2 == 0 { [255, 0, 0, 255] } else { [0, 255, 0, 0] });
    textured(&fixture, r#"class="Translucent""#, r#"map="a.png""#);
    for distance in [1, 20] {
        let picture = fixture.picture(&(square("map", &format!(r#"tz="-{distance}""#)) + &wall("red", 30.0)));
        assert!(picture.rgb().chunks(3).all(|it| it[0] > 250 && it[1] == 0));
    }
}

#[test]
fn mipmaps_average_in_linear_light() {
    let fixture = Fixture::new();
    fixture.png("a.png", [256, 256], |x, y| if (x + y) % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] });
    textured(&fixture, "", r#"map="a.png""#);
    assert_pixel(&fixture.picture(&square("map", r#"tz="-7""#)), MIDDLE, [0.5; 3]);
}

#[test]
fn anisotropic_filtering_keeps_stripes_that_run_into_the_distance() {
    let mut fixture = Fixture::new();
    fixture.png("a.png", [128, 128], |x, _| if x / 8 % 2 == 0 { [255; 4] } else { [0, 0, 0, 255] });
    textured(&fixture, "", r#"map="a.png""#);
    let mut contrast = |anisotropy| {
        fixture.settings.anisotropy = Some(anisotropy);
        let (mut scene, mut renderer) = fixture.open(&square("map", r#"rx="-90""#)).unwrap();
        let picture = renderer.picture(&mut scene, &View::look_at([0.0, 0.25, 2.5], [0.0; 3])).unwrap();
        let row = || (20..44).map(|x| pixel(&picture, [x, 32])[0]);
        row().max().unwrap() - row().min().unwrap()
    };
    let plain = contrast(1);
    let sharp = contrast(8);
    assert!(plain < 40 && sharp > 120, "{plain} and {sharp}");
}

#[test]
fn a_material_chooses_what_lies_outside_its_texture() {
    let fixture = Fixture::new();
    fixture.png("a.png", [32, 1], |x, _| if x < 16 { [255, 0, 0, 255] } else { [0, 0, 255, 255] });
    for (address, colors) in [("Wrap", [RED, BLUE]), ("Clamp", [BLUE, BLUE]), ("Mirror", [BLUE, RED])] {
        let shift = r#"/><Uniform name="matUvTransform" a="1" b="1" c="1""#;
        textured(&fixture, "", &format!(r#"map="a.png" addressU="{address}"{shift}"#));
        let picture = fixture.picture(&square("map", r#"tz="-1""#));
        assert_pixel(&picture, LEFT, colors[0]);
        assert_pixel(&picture, RIGHT, colors[1]);
    }
}

#[test]
fn a_dds_cube_map_makes_a_sky() {
    // The header of an uncompressed BGRA cube, whose faces follow in the order +X, -X, +Y, -Y, +Z, -Z.
    let mut header = [0u32; 32];
    header[..6].copy_from_slice(&[u32::from_le_bytes(*b"DDS "), 124, 0x100F, 8, 8, 32]);
    header[19..29].copy_from_slice(&[32, 0x41, 0, 32, 0xFF_0000, 0xFF00, 0xFF, 0xFF00_0000, 0x1008, 0xFE00]);
    let faces = [0xFFFF_0000u32, 0xFF00_0000, 0xFF00_FF00, 0xFF00_0000, 0xFFFF_FFFF, 0xFF00_00FF];
    let words = header.into_iter().chain(faces.into_iter().flat_map(|face| [face; 64]));
    let fixture = Fixture::new();
    fixture.write("sky.dds", words.flat_map(u32::to_le_bytes).collect::<Vec<_>>());
    let body = r#"<ShaderFlag name="_F01_CubeMap"/><Sampler name="cubeMap" map="sky.dds"/>"#;
    fixture.material("sky", "", "builtin:shaders/sky.shader", body);
    let (mut scene, mut renderer) = fixture.open(r#"<Sky material="sky.material.xml"/>"#).unwrap();
    for (target, color) in [([1.0, 0.0, 0.0], RED), ([0.0, 1.0, 0.1], GREEN), ([0.0, 0.0, -1.0], BLUE)] {
        assert_pixel(&renderer.picture(&mut scene, &View::look_at([0.0; 3], target)).unwrap(), MIDDLE, color);
    }
    textured(&fixture, "", r#"map="sky.dds""#);
    assert_mentions(&fixture.open_error(&wall("map", 1.0)), &["map.material.xml:3:", "sky.dds"]);
}

#[test]
fn a_broken_or_missing_image_is_named() {
    let fixture = Fixture::new();
    textured(&fixture, "", r#"map="a.png""#);
    assert_mentions(&fixture.open_error(&wall("map", 1.0)), &["map.material.xml:3:", "a.png"]);
    fixture.png("a.png", [32, 32], |x, y| [x as u8, y as u8, 0, 255]);
    fixture.write("a.png", &std::fs::read(fixture.path("a.png")).unwrap()[..60]);
    assert_mentions(&fixture.open_error(&wall("map", 1.0)), &["a.png: "]);
}

fn save_16_bits(fixture: &Fixture, name: &str, texel: impl Fn(u32) -> [u16; 3]) {
    image::ImageBuffer::<image::Rgb<u16>, _>::from_fn(SIDE, SIDE, |x, _| texel(x).into())
        .save(fixture.path(name))
        .unwrap();
}

#[test]
fn maps_of_16_bits_keep_what_lies_between_two_steps_of_8() {
    for (pipeline, name) in [("forward", "a.png"), ("forward", "a.tif"), ("raytrace", "a.png")] {
        let fixture = Fixture::with_pipeline(pipeline);
        // A colour below half a step of 8 bits, which the material brightens.
        save_16_bits(&fixture, name, |_| [100, 50, 0]);
        fixture.model_material(
            "map",
            "",
            [4000.0; 3],
            1.0,
            &format!(r#"{UNLIT}<Sampler name="albedoMap" map="{name}"/>"#),
        );
        // 16 bits of linear light hold these as 8 and 4.
        assert_pixel(
            &fixture.picture(&square("map", r#"tz="-1""#)),
            MIDDLE,
            [8.0, 4.0, 0.0].map(|it| it * 4000.0 / 65535.0),
        );

        // Under a sun that shines along -X, a surface is as bright as its normal leans towards +X.
        let lit = |flag: &str, scale: f64| {
            let body = format!(
                r#"<ShaderFlag name="{flag}"/><Sampler name="normalMap" map="{name}"/>
                <Uniform name="matBumpScale" a="{scale}"/><Uniform name="matSpecParams" a="0" b="0" c="0"/>"#
            );
            fixture.model_material("map", "", WHITE, 1.0, &body);
            let lights = r#"<Light type="Directional" ry="90"/><Light type="Ambient" colMult="0"/>"#;
            fixture.picture(&(square("map", r#"tz="-1""#) + lights))
        };
        // Each map gives a slope of 3 in 4.
        save_16_bits(&fixture, name, |_| [32768 + 50, 32768, 65535]);
        let normals = lit("_F02_NormalMapping", 0.75 * 65535.0 / 101.0);
        save_16_bits(&fixture, name, |x| [30000 - 16 * x as u16; 3]);
        let heights = lit("_F10_BumpMap", 0.75 * 65535.0 / 32.0);
        for x in 8..56 {
            assert_pixel(&normals, [x, 32], [0.6; 3]);
            assert_pixel(&heights, [x, 32], [0.6; 3]);
        }
    }
}

#[test]
fn an_import_keeps_an_image_of_16_bits_as_it_is() {
    let fixture = Fixture::new();
    let file = max_export(&fixture);
    save_16_bits(&fixture, "glass.png", |x| [x as u16; 3]);
    let imported = vizir::import(file, fixture.path("out"), &Default::default()).unwrap();
    let copy = Scene::open(imported.scene).unwrap().info().unwrap().materials[0].textures[0].clone();
    assert_eq!(
        std::fs::read(fixture.path("out").join(copy)).unwrap(),
        std::fs::read(fixture.path("glass.png")).unwrap()
    );
}

#[test]
fn a_texture_of_several_bands_arrives_whole() {
    let fixture = Fixture::new();
    let texel = |x: u32, y: u32| [(4 * (x / 20)) as u8, (4 * (y / 20)) as u8, 9, 255];
    fixture.png("a.png", [20 * SIDE; 2], texel);
    textured(&fixture, "", r#"map="a.png" mipmaps="false""#);
    let picture = fixture.picture(&square("map", r#"tz="-1""#));
    for (x, y) in (0..SIDE).flat_map(|x| (0..SIDE).map(move |y| (x, y))) {
        assert_eq!(pixel(&picture, [x, y]), texel(20 * x, 20 * y)[..3]);
    }
}

/// Returns the resident memory of `vizir serve` after its first frame, in MiB.
#[cfg(target_os = "linux")]
fn resident_memory(fixture: &Fixture, nodes: &str) -> f64 {
    use std::{
        io::{BufRead, BufReader, Write},
        process::Stdio,
    };
    fixture.scene_file(nodes);
    let mut command = fixture.command("serve set.scene.xml --stdio --headless --lockstep --size 8x8");
    let mut server = ChildGuard(command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap());
    writeln!(server.0.stdin.as_ref().unwrap(), r#"{{"cmd": "snapshot", "path": "frame.png"}}"#).unwrap();
    let reply = BufReader::new(server.0.stdout.as_mut().unwrap()).lines().next().unwrap().unwrap();
    assert_mentions(&reply, &["true"]);
    let status = std::fs::read_to_string(format!("/proc/{}/status", server.0.id())).unwrap();
    let kibibytes = status.split_whitespace().skip_while(|word| *word != "VmRSS:").nth(1).unwrap();
    kibibytes.parse::<f64>().unwrap() / 1024.0
}

/// A software adapter's textures are in the process's own memory, beside any copy that loading leaves behind.
#[cfg(target_os = "linux")]
#[test]
fn a_picture_is_in_memory_once_however_it_is_named() {
    const MAP_SIDE: u32 = 2048;
    const MAP_MIB: f64 = 16.0 * 4.0 / 3.0;
    let fixture = Fixture::new();
    let model = |name: &str, side: u32, shade: u8| {
        let texels = vec![shade; 3 * (side * side) as usize];
        fixture.write(&format!("{name}.png"), vizir_formats::texture::encode_png(side, side, &texels));
        fixture.model_material(name, "", WHITE, 1.0, &format!(r#"<Sampler name="albedoMap" map="{name}.png"/>"#));
        square(name, r#"tz="-1""#)
    };
    // Each of four pictures is there twice.
    let models: Vec<_> = (0..8).map(|index| model(&format!("map{index}"), MAP_SIDE, index / 2)).collect();
    let tiny = model("tiny", 4, 0);
    // The first run fills the driver's cache of shaders, as compiling them takes memory too.
    let [_, base] = [(); 2].map(|()| resident_memory(&fixture, &tiny));
    let maps = (resident_memory(&fixture, &models.concat()) - base) / MAP_MIB;
    // Staging buffers, materials and the driver's threads add 0.6 to 0.8.
    assert!(maps < 5.5, "four pictures take the memory of {maps}");
}
