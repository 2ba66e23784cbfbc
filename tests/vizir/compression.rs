//! `import --compress`, and compressed textures in every reader.

use crate::support::*;
use image::RgbaImage;
use serde_json::json;
use vizir::{Gpu, ImportOptions, Imported, Picture, Renderer, Scene, View};
use vizir_formats::texture::{BlockFormat, Texture, Transfer};

const TEXELS: u32 = 128;
const MAP: &str = r#"<texture texture="sampler" texcoord="CHANNEL1"/>"#;

fn color_effect() -> String {
    format!("<constant><emission>{MAP}</emission></constant>")
}

fn mask_effect() -> String {
    let transparent = format!(r#"<transparent opaque="RGB_ZERO">{MAP}</transparent>"#);
    format!("<constant><emission><color>1 1 1 1</color></emission>{transparent}</constant>")
}

fn bump_effect() -> String {
    let diffuse = "<lambert><diffuse><color>1 1 1 1</color></diffuse></lambert>";
    format!("{diffuse}<extra><technique><bump>{MAP}</bump></technique></extra>")
}

/// Imports a model whose material Glass has `effect`, with `glass.png` as its map: to `plain`, and compressed to `small`.
fn import_both(fixture: &Fixture, effect: &str) -> Imported {
    let file = fixture.write("plant.dae", include_str!("plant.dae").replace(&color_effect(), effect));
    let mut options = ImportOptions::default();
    vizir::import(&file, fixture.path("plain"), &options).unwrap();
    options.compress = true;
    vizir::import(&file, fixture.path("small"), &options).unwrap()
}

fn texture_files(fixture: &Fixture) -> Vec<String> {
    let entries = fixture.path("small/textures/plant").read_dir().unwrap();
    let mut names: Vec<_> = entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

fn compressed(fixture: &Fixture, name: &str) -> Texture {
    Texture::read(name, &std::fs::read(fixture.path("small/textures/plant").join(name)).unwrap()).unwrap()
}

/// A square of an import's material, on which each texel is a pixel at a distance of 1.
fn pane(folder: &str, distance: u32) -> String {
    square(&format!("{folder}/materials/plant/Glass"), &format!(r#"tz="-{distance}""#))
}

/// Lettering of 9 to 20 pixels in a real font: white on black.
fn lettering() -> RgbaImage {
    let mut fixture = Fixture::new();
    fixture.settings.size = [TEXELS; 2];
    fixture.model_material("black", "", BLACK, 1.0, UNLIT);
    let line = |(index, pixels): (usize, u32)| {
        let (y, size) = (index as f64 / 6.0, f64::from(pixels) / f64::from(TEXELS));
        format!(r#"<Overlay text="SWL 12.5 t  Danger: hoist №7 &amp; Wg" x="0.01" y="{y}" height="{size}"/>"#)
    };
    let lines: String = [9, 10, 12, 14, 17, 20].into_iter().enumerate().map(line).collect();
    let picture = fixture.picture(&(lines + &wall("black", 1.0)));
    RgbaImage::from_fn(TEXELS, TEXELS, |x, y| [pixel(&picture, [x, y])[0]; 4].into())
}

/// How far two pictures differ, in 255ths.
#[derive(Debug)]
struct Difference {
    root_mean_square: f64,
    greatest: u8,
}

fn difference(a: &Picture, b: &Picture) -> Difference {
    let steps = || a.rgb().iter().zip(b.rgb()).map(|(a, b)| a.abs_diff(*b));
    let squares: f64 = steps().map(|step| f64::from(step).powi(2)).sum();
    Difference { root_mean_square: (squares / a.rgb().len() as f64).sqrt(), greatest: steps().max().unwrap() }
}

/// Holds the compressed import's pictures to the plain one's, rasterised and traced, texel for pixel and from afar.
/// What the callers allow is up to a quarter above what lavapipe gives. The greatest differences are where the sRGB
/// curve is steepest, in a channel that is nearly black.
#[track_caller]
fn assert_looks_the_same(fixture: &mut Fixture, other_nodes: &str, allowed: Difference) {
    fixture.settings.size = [TEXELS; 2];
    for (pipeline, distance) in [("forward", 1), ("forward", 3), ("raytrace", 1)] {
        fixture.settings.pipeline = Some(pipeline.into());
        let [plain, small] = ["plain", "small"].map(|folder| fixture.picture(&(pane(folder, distance) + other_nodes)));
        let contrast = plain.rgb().iter().max().unwrap() - plain.rgb().iter().min().unwrap();
        assert!(contrast > 128, "the map does not show");
        let found = difference(&plain, &small);
        let is_close = found.root_mean_square <= allowed.root_mean_square && found.greatest <= allowed.greatest;
        assert!(is_close, "{pipeline} at {distance} m: {found:?}");
    }
}

fn mix(from: [u8; 3], to: [u8; 3], share: u8) -> [u8; 4] {
    let share = f64::from(share) / 255.0;
    let channel = |at: usize| (f64::from(from[at]) * (1.0 - share) + f64::from(to[at]) * share).round() as u8;
    [channel(0), channel(1), channel(2), 255]
}

#[test]
fn lettering_stays_crisp() {
    let mut fixture = Fixture::new();
    let ink = lettering();
    // The sign's two fields meet within a column of blocks.
    let texel = |x, y| match x < 62 {
        true => mix([250, 200, 0], [0; 3], ink[(x, y)][0]),
        false => mix([10, 60, 170], [255; 3], ink[(x, y)][0]),
    };
    fixture.png("glass.png", [TEXELS; 2], texel);
    assert_eq!(import_both(&fixture, &color_effect()).warnings, []);
    assert_eq!(texture_files(&fixture), ["glass.ktx2"]);
    let texture = compressed(&fixture, "glass.ktx2");
    assert_eq!((texture.compression, texture.transfer), (Some(BlockFormat::Bc7), Transfer::Srgb));
    assert_eq!(texture.levels.len(), 8);
    assert_looks_the_same(&mut fixture, "", Difference { root_mean_square: 1.5, greatest: 16 });
}

#[test]
fn a_decal_keeps_its_edges_and_gets_no_fringe() {
    let mut fixture = Fixture::new();
    let ink = lettering();
    // What lies under the clear texels must not show.
    let texel = |x, y| if ink[(x, y)][0] == 0 { [0, 255, 0, 0] } else { [255, 0, 0, ink[(x, y)][0]] };
    fixture.png("glass.png", [TEXELS; 2], texel);
    import_both(&fixture, &color_effect());
    assert!(compressed(&fixture, "glass.ktx2").is_premultiplied);
    assert_looks_the_same(&mut fixture, &wall("blue", 9.0), Difference { root_mean_square: 5.0, greatest: 112 });
    let picture = fixture.picture(&(pane("small", 1) + &wall("blue", 9.0)));
    assert!(picture.rgb().chunks(3).all(|it| it[1] < 32), "{:?}", picture.rgb().chunks(3).map(|it| it[1]).max());
}

#[test]
fn a_mask_keeps_its_edges_and_its_clear_and_solid_texels() {
    let mut fixture = Fixture::new();
    let ink = lettering();
    fixture.png("glass.png", [TEXELS; 2], |x, y| mix([0; 3], [255; 3], ink[(x, y)][0]));
    import_both(&fixture, &mask_effect());
    assert_eq!(texture_files(&fixture), ["glass.luminance.ktx2"]);
    let mask = compressed(&fixture, "glass.luminance.ktx2").into_image();
    let extremes = || ink.pixels().zip(mask.pixels()).filter(|(before, _)| matches!(before[0], 0 | 255));
    assert!(extremes().count() > 8000);
    assert_eq!(extremes().filter(|(before, after)| before[0] != after[3]).count(), 0);
    assert_looks_the_same(&mut fixture, &wall("blue", 9.0), Difference { root_mean_square: 2.5, greatest: 72 });
}

#[test]
fn a_fence_is_exact_for_pictures_and_for_picks() {
    let is_wire = |x: u32, y: u32| (x + y).is_multiple_of(7) || (x + 700 - y).is_multiple_of(7);
    for effect in [color_effect(), mask_effect()] {
        let mut fixture = Fixture::new();
        fixture.settings.size = [TEXELS; 2];
        fixture.png("glass.png", [TEXELS; 2], |x, y| [200, 150, 90, if is_wire(x, y) { 255 } else { 0 }]);
        import_both(&fixture, &effect);
        assert!(texture_files(&fixture)[0].ends_with(".ktx2"));
        let [plain, small] = ["plain", "small"].map(|folder| fixture.picture(&(pane(folder, 1) + &wall("blue", 9.0))));
        assert_similar(&plain, &small, 2, 0);
        let mut engine = fixture.engine(&pane("small", 1));
        let mut hits = |x: u32, y: u32| {
            let [x, y] = [x, y].map(|at| f64::from(at) + 0.5);
            !reply_to(&mut engine, json!({"cmd": "pick", "x": x, "y": y}))["hit"].is_null()
        };
        assert!((30..44).all(|x| (50..57).all(|y| hits(x, y) == is_wire(x, y))));
    }
}

/// The height of domed rivets and of a groove, in texels.
fn relief(x: f64, y: f64) -> f64 {
    let from_rivet = (x.rem_euclid(21.0) - 10.0).hypot(y.rem_euclid(19.0) - 9.0);
    (100.0 - from_rivet.min(7.0).powi(2)).sqrt() - 7.0 + 0.5 * (x + 0.3 * y - 70.0).abs().min(2.0)
}

const SIDE_LIGHT: &str = r#"<Light type="Directional" ry="60" rx="-30"/><Light type="Ambient" colMult="0"/>"#;

#[test]
fn a_normal_map_keeps_its_directions() {
    let mut fixture = Fixture::new();
    let direction = |texel: [u8; 4]| glam::DVec3::from_array([0, 1, 2].map(|at| f64::from(texel[at]) / 127.5 - 1.0));
    // The normals are shorter than 1, as a painted or scaled map's are.
    let texel = |x: u32, y: u32| {
        let [x, y] = [x, y].map(f64::from);
        let slopes = [relief(x - 0.5, y) - relief(x + 0.5, y), relief(x, y + 0.5) - relief(x, y - 0.5)];
        let normal = 0.9 * glam::DVec3::new(slopes[0], slopes[1], 1.0).normalize();
        normal.extend(1.0).to_array().map(|part| (127.5 * (part + 1.0)).round() as u8)
    };
    fixture.png("glass.png", [TEXELS; 2], texel);
    import_both(&fixture, &bump_effect());
    assert_eq!(texture_files(&fixture), ["glass.normals.ktx2"]);
    let map = compressed(&fixture, "glass.normals.ktx2").into_image();
    let degrees = map.enumerate_pixels().map(|(x, y, stored)| {
        let flat = direction(stored.0).with_z(0.0);
        flat.with_z((1.0 - flat.length_squared()).sqrt()).angle_between(direction(texel(x, y))).to_degrees()
    });
    let degrees: Vec<f64> = degrees.collect();
    let mean = degrees.iter().sum::<f64>() / degrees.len() as f64;
    let greatest = degrees.into_iter().fold(0.0, f64::max);
    assert!(mean < 0.6 && greatest < 9.0, "{mean} and {greatest} degrees");
    assert_looks_the_same(&mut fixture, SIDE_LIGHT, Difference { root_mean_square: 3.0, greatest: 72 });
}

#[test]
fn a_bump_map_keeps_its_slopes() {
    let mut fixture = Fixture::new();
    let texel = |x: u32, y: u32| mix([0; 3], [255; 3], (60.0 * relief(x.into(), y.into())) as u8);
    fixture.png("glass.png", [TEXELS; 2], texel);
    import_both(&fixture, &bump_effect());
    assert_eq!(texture_files(&fixture), ["glass.heights.ktx2"]);
    assert_looks_the_same(&mut fixture, SIDE_LIGHT, Difference { root_mean_square: 3.0, greatest: 32 });
}

#[test]
fn every_kind_of_map_stays_compressed_on_the_device() {
    const MAP_SIDE: u32 = 512;
    // Other tests' textures would count on the shared device.
    let gpu = Gpu::new().unwrap();
    let fixture = Fixture::new();
    let device_bytes = |folder: &str| {
        let mut scene = Scene::open(fixture.scene_file(&pane(folder, 1))).unwrap();
        let mut renderer = Renderer::new(&gpu, &scene, &fixture.settings).unwrap();
        renderer.picture(&mut scene, &View::look_at([0.0; 3], [0.0, 0.0, -1.0])).unwrap();
        gpu.memory().unwrap().allocated as f64
    };
    for (effect, texel) in [
        (color_effect(), [200, 90, 10, 255]),
        (color_effect(), [200, 90, 10, 128]),
        (mask_effect(), [90, 90, 90, 255]),
        (bump_effect(), [90, 90, 90, 255]),
        (bump_effect(), [128, 128, 255, 255]),
    ] {
        fixture.png("glass.png", [MAP_SIDE; 2], |_, _| texel);
        import_both(&fixture, &effect);
        let compressed = device_bytes("small");
        fixture.png("plain/textures/plant/glass.png", [4; 2], |_, _| texel);
        // One byte a texel, and a third more for the mip levels.
        let bytes_per_texel = (compressed - device_bytes("plain")) / f64::from(MAP_SIDE * MAP_SIDE);
        assert!((1.0..1.6).contains(&bytes_per_texel), "{bytes_per_texel} bytes a texel of {texel:?}");
    }
}

#[test]
fn an_image_that_would_suffer_stays_as_it_is() {
    let fixture = Fixture::new();
    let stays = |effect: &str, warning: Option<&str>| {
        let warnings = import_both(&fixture, effect).warnings;
        assert_eq!(texture_files(&fixture), ["glass.png"]);
        assert_eq!(warnings.len(), usize::from(warning.is_some()), "{warnings:?}");
        warning.inspect(|cause| assert_mentions(&warnings[0].to_string(), &["plant.dae:", "glass.png", cause]));
    };
    let palette = |x: u32, y: u32| ((x + 8 * y + 1).wrapping_mul(0x9E37_79B9) | 0xFF00_0000).to_le_bytes();
    fixture.png("glass.png", [8, 8], palette);
    stays(&color_effect(), None);
    fixture.png("glass.png", [302, 300], |_, _| [9, 9, 9, 255]);
    stays(&color_effect(), Some("302 by 300"));
    let heights = image::ImageBuffer::<image::Luma<u16>, _>::from_fn(300, 300, |x, _| [x as u16].into());
    heights.save(fixture.path("glass.png")).unwrap();
    stays(&bump_effect(), Some("16 bits"));
}

#[test]
fn each_use_of_an_image_gets_a_file_and_a_later_import_tidies_them() {
    let fixture = Fixture::new();
    fixture.png("glass.png", [12, 20], |x, _| mix([0; 3], [255; 3], x as u8));
    let effect = bump_effect().replace("<color>1 1 1 1</color>", MAP);
    fixture.write("plant.dae", include_str!("plant.dae").replace(&color_effect(), &effect));
    fixture.vizir("import plant.dae -o small --compress --strict");
    let info = Scene::open(fixture.path("small")).unwrap().info().unwrap();
    let glass = info.materials.iter().find(|material| material.name == "Glass").unwrap();
    assert_eq!(glass.textures, ["textures/plant/glass.ktx2", "textures/plant/glass.heights.ktx2"]);
    // Its smaller levels are no whole blocks.
    fixture.picture(&pane("small", 20));

    // A file that is compressed as it should be is not compressed again.
    let first = compressed(&fixture, "glass.ktx2");
    fixture.write("glass.png", first.write_ktx2());
    assert_eq!(import_both(&fixture, &color_effect()).warnings, []);
    assert_eq!(texture_files(&fixture), ["glass.ktx2"]);
    assert_eq!(compressed(&fixture, "glass.ktx2"), first);
}

/// Returns a BC1 texture with one block for each colour, and no mip levels.
fn bc1(size: [u32; 3], colors: &[u16]) -> Texture {
    let blocks: Vec<u8> = colors.iter().flat_map(|&color| u64::from(color).to_le_bytes()).collect();
    let compression = Some(BlockFormat::Bc1);
    Texture { size, compression, transfer: Transfer::Srgb, levels: vec![blocks.into()], ..RgbaImage::new(1, 1).into() }
}

const RED_565: u16 = 0xF800;
const GREEN_565: u16 = 0x07E0;
const BLUE_565: u16 = 0x001F;

#[test]
fn blocks_of_any_size_and_cubes_are_rasterised_and_traced() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        let map = r#"<Sampler name="albedoMap" map="a.ktx2" mipmaps="false" filter="Nearest"/>"#;
        fixture.model_material("map", "", WHITE, 1.0, &format!("{UNLIT}{map}"));
        for size in [[8, 8, 1], [7, 6, 1]] {
            fixture.write("a.ktx2", bc1(size, &[RED_565, GREEN_565, BLUE_565, u16::MAX]).write_ktx2());
            let picture = fixture.picture(&square("map", r#"tz="-1""#));
            for (at, color) in [([4, 4], RED), ([60, 4], GREEN), ([4, 60], BLUE), ([60, 60], WHITE)] {
                assert_pixel(&picture, at, color);
            }
        }
        let cube = Texture { is_cube: true, ..bc1([4, 4, 6], &[RED_565, 0, GREEN_565, 0, 0, BLUE_565]) };
        fixture.write("sky.ktx2", cube.write_ktx2());
        let body = r#"<ShaderFlag name="_F01_CubeMap"/><Sampler name="cubeMap" map="sky.ktx2" mipmaps="false"/>"#;
        fixture.material("sky", "", "builtin:shaders/sky.shader", body);
        let (mut scene, mut renderer) = fixture.open(r#"<Sky material="sky.material.xml"/>"#).unwrap();
        for (target, color) in [([1.0, 0.0, 0.0], RED), ([0.0, 1.0, 0.1], GREEN), ([0.0, 0.0, -1.0], BLUE)] {
            assert_pixel(&renderer.picture(&mut scene, &View::look_at([0.0; 3], target)).unwrap(), MIDDLE, color);
        }
    }
}

#[test]
fn a_ktx2_file_says_whether_its_colours_are_linear() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        fixture.model_material("map", "", WHITE, 1.0, &format!(r#"{UNLIT}<Sampler name="albedoMap" map="a.ktx2"/>"#));
        for (transfer, wanted) in [(Transfer::Srgb, linear([51; 3])), (Transfer::Linear, [0.2; 3])] {
            let grey = Texture { transfer, ..RgbaImage::from_pixel(2, 2, [51, 51, 51, 255].into()).into() };
            fixture.write("a.ktx2", grey.write_ktx2());
            assert_pixel(&fixture.picture(&wall("map", 1.0)), MIDDLE, wanted);
        }
        fixture.write("a.ktx2", &bc1([4, 4, 1], &[0]).write_ktx2()[..150]);
        assert_mentions(&fixture.open_error(&wall("map", 1.0)), &["a.ktx2: ", "cut off"]);
    }
}

#[test]
fn terrain_takes_a_compressed_colour_map() {
    for pipeline in ["forward", "raytrace"] {
        let fixture = Fixture::with_pipeline(pipeline);
        fixture.png("height.png", [8, 8], |_, _| [0, 0, 0, 255]);
        let mut colors = bc1([8, 8, 1], &[RED_565, GREEN_565, BLUE_565, u16::MAX]);
        colors.levels.extend(bc1([4, 4, 1], &[0]).levels);
        fixture.write("colors.ktx2", colors.write_ktx2());
        colors.into_image().save(fixture.path("colors.png")).unwrap();
        let [plain, small] = ["png", "ktx2"].map(|extension| {
            let place = r#"tx="-1" ty="1" tz="-1" rx="90" sx="2" sz="2" sy="0.01""#;
            fixture.picture(&format!(r#"<Terrain heightmap="height.png" colormap="colors.{extension}" {place}/>"#))
        });
        let [red, green, _] = pixel(&small, [12, 12]);
        assert!(red > 100 && green < 40, "{red} and {green}");
        assert_similar(&plain, &small, 2, 0);
    }
}

#[test]
fn a_compressed_map_lights_a_bake_as_the_plain_one_does() {
    let fixture = Fixture::new();
    fixture.png("glass.png", [TEXELS; 2], |x, _| if x < 64 { [255, 40, 0, 255] } else { [0, 40, 255, 255] });
    import_both(&fixture, &color_effect());
    fixture.model_material("matt", "", WHITE, 1.0, "");
    let [plain, small] = ["plain", "small"].map(|folder| {
        let lamp = square(&format!("{folder}/materials/plant/Glass"), r#"tz="0.01" ry="180""#);
        let nodes = lamp + &square("matt", r#"tz="-1""#);
        let mut options = vizir::BakeOptions::default();
        options.texel = Some(0.25);
        options.rays = 64;
        vizir::bake(fixture.scene_file(&nodes), &[], &options, |_| true).unwrap();
        fixture.picture(&nodes)
    });
    assert!(pixel(&small, RIGHT)[0] > pixel(&small, LEFT)[0] + 40);
    assert_similar(&plain, &small, 3, 0);
}
