use crate::support::*;
use image::{ImageFormat, RgbaImage};
use std::{fs, io::Cursor};
use vizir_formats::{
    material::{AlphaSource, Material},
    shader::Address,
};
use vizir_importer::Import;

const MAX: &str = "OpenCOLLADA for 3ds Max";
const FBX: &str = "FBX COLLADA exporter";
pub const TEXTURE: &str = r#"<texture texture="image" texcoord="UV"/>"#;

/// An image of two texels.
pub fn encoded(texels: [[u8; 4]; 2], format: ImageFormat) -> Vec<u8> {
    let (image, mut bytes) =
        (image::DynamicImage::from(RgbaImage::from_raw(2, 1, texels.concat()).unwrap()), Cursor::new(Vec::new()));
    if format == ImageFormat::Jpeg {
        image.into_rgb8().write_to(&mut bytes, format)
    } else {
        image.write_to(&mut bytes, format)
    }
    .unwrap();
    bytes.into_inner()
}

pub fn embedded(texels: [[u8; 4]; 2]) -> String {
    let digits: String = encoded(texels, ImageFormat::Png).iter().map(|byte| format!("{byte:02X} ")).collect();
    format!(r#"<init_from><hex format="PNG">{digits}</hex></init_from>"#)
}

/// `profile` is what `<profile_COMMON>` holds, and `image` what the one `<image>` does.
pub fn document(exporter: &str, profile: &str, image: &str) -> String {
    let libraries = format!(
        r##"<library_images><image id="image">{image}</image></library_images>
        <library_effects><effect id="effect"><profile_COMMON>{profile}</profile_COMMON></effect></library_effects>
        <library_materials><material id="paint" name="Paint"><instance_effect url="#effect"/></material></library_materials>"##
    );
    let node = r##"<node><instance_geometry url="#mesh"><bind_material><technique_common><instance_material symbol="m" target="#paint">
        <bind_vertex_input semantic="UV" input_semantic="TEXCOORD" input_set="7"/></instance_material>
        </technique_common></bind_material></instance_geometry></node>"##;
    dae(&tool(exporter), &(libraries + &triangle("mesh")), node)
}

pub fn phong(values: &str) -> String {
    format!("<technique><phong>{values}</phong></technique>")
}

fn material(exporter: &str, values: &str, image: &str) -> Material {
    import(&document(exporter, &phong(values), image)).materials().remove(0)
}

pub fn uniform(material: &Material, name: &str) -> [f32; 4] {
    material.uniforms.iter().find(|uniform| uniform.name == name).unwrap().value
}

#[test]
fn opacity_follows_the_specification_and_each_exporter_s_habit() {
    for (exporter, mode, color, factor, wanted) in [
        ("", "A_ONE", "0 0 0 0.5", 0.5, 0.25),
        ("", "A_ZERO", "0 0 0 0.5", 0.5, 0.75),
        ("", "RGB_ZERO", "1 1 1 0", 0.2, 0.8),
        ("", "RGB_ZERO", "0 0 0 1", 1.0, 1.0),
        ("", "RGB_ONE", "0.5 0.5 0.5 0", 0.8, 0.4),
        ("", "", "1 1 1 1", 0.8, 0.8),
        ("Google SketchUp 6.0", "", "1 1 1 1", 0.0, 1.0),
        ("Google SketchUp 6.0", "", "1 1 1 1", 0.25, 0.75),
        ("SketchUp 8.0", "", "1 1 1 0.25", 1.0, 0.25),
        ("SketchUp 8.0", "A_ONE", "1 1 1 1", 0.25, 0.25),
        (FBX, "", "1 1 1 1", 0.2, 0.8),
        (FBX, "RGB_ZERO", "1 1 1 1", 0.3, 0.7),
        (MAX, "A_ONE", "1 1 1 1", 0.4, 0.4),
        (MAX, "RGB_ZERO", "1 1 1 1", 1.0, 1.0),
    ] {
        let values = format!(
            r#"<transparent opaque="{mode}"><color>{color}</color></transparent><transparency><float>{factor}</float></transparency>"#
        );
        let material = material(exporter, &values, "");
        assert_eq!(
            (uniform(&material, "matDiffuseCol")[3], material.class == "Translucent"),
            (wanted, wanted < 1.0),
            "{exporter} {values}"
        );
    }
}

#[test]
fn the_alpha_of_a_diffuse_image_picks_the_class() {
    for (alphas, class) in [([255, 255], ""), ([90, 120], "Translucent"), ([0, 255], "Translucent.Cutout")] {
        let material =
            material(MAX, &format!("<diffuse>{TEXTURE}</diffuse>"), &embedded(alphas.map(|alpha| [9, 9, 9, alpha])));
        assert_eq!((&*material.class, material.samplers.len()), (class, 1));
    }
}

#[test]
fn white_is_opaque_in_an_opacity_map_from_3ds_max_and_clear_by_the_specification() {
    let (values, grey) =
        (format!(r#"<transparent opaque="RGB_ZERO">{TEXTURE}</transparent>"#), embedded([[40, 40, 40, 255], [255; 4]]));
    for (exporter, source) in
        [(MAX, AlphaSource::Luminance), (FBX, AlphaSource::Luminance), ("", AlphaSource::InverseLuminance)]
    {
        let material = material(exporter, &values, &grey);
        assert_eq!((&*material.samplers[0].name, material.samplers[0].alpha), ("opacityMap", source));
        assert!(vizir_formats::material::class_matches(&material.class, "Translucent"));
    }
}

#[test]
fn a_constant_material_is_unlit_and_colours_become_linear() {
    let profile = r#"<newparam sid="tint"><float4>1 0.5 0 1</float4></newparam>
        <technique><constant><emission><param ref="tint"/></emission></constant></technique>"#;
    let material = import(&document("", profile, "")).materials().remove(0);
    assert!(material.flags.contains(&"_F06_Unlit".into()));
    assert_eq!(uniform(&material, "matDiffuseCol"), [1.0, 0.214041, 0.0, 1.0]);
}

#[test]
fn samplers_of_both_versions_give_their_image_and_wrap_modes() {
    let wraps = "<wrap_s>MIRROR</wrap_s><wrap_t>CLAMP</wrap_t>";
    let old = format!(
        r#"<newparam sid="f"><surface><init_from>image</init_from></surface></newparam><newparam sid="s"><sampler2D><source>f</source>{wraps}</sampler2D></newparam>"#
    );
    let new = format!(r##"<newparam sid="s"><sampler2D><instance_image url="#image"/>{wraps}</sampler2D></newparam>"##);
    for parameters in [old, new] {
        let profile = parameters + &phong(r#"<diffuse><texture texture="s" texcoord="UV"/></diffuse>"#);
        let sampler =
            import(&document("", &profile, &embedded([[255; 4]; 2]))).materials().remove(0).samplers.remove(0);
        assert_eq!(
            (&*sampler.map, sampler.address),
            ("textures/x/image.png", [Some(Address::Mirror), Some(Address::Clamp)])
        );
    }
}

#[test]
fn a_textured_uv_set_is_kept_before_others() {
    let inputs = [1, 3, 7]
        .map(|set| format!(r##"<input semantic="TEXCOORD" source="#uv{set}" offset="0" set="{set}"/>"##))
        .concat();
    let sources = [1, 3, 7].map(|set| source(&format!("uv{set}"), 2, &format!("{set} ").repeat(6))).concat();
    let text = document("", &phong(&format!("<diffuse>{TEXTURE}</diffuse>")), &embedded([[255; 4]; 2]));
    // Exporters bind every set, though no texture lies on these two.
    let idle = [1, 3].map(|set| format!(r#"<bind_vertex_input semantic="CHANNEL{set}" input_set="{set}"/>"#)).concat();
    let text = text.replace("</instance_material>", &format!("{idle}</instance_material>"));
    let output =
        import(&text.replace(r#"<triangles material="m">"#, &format!(r#"{sources}<triangles material="m">{inputs}"#)));
    assert_eq!(output.geometry("x.geo").uvs.map(|uvs| uvs[0][0]), [1.0, 7.0]);
    assert_eq!((uniform(&output.materials()[0], "matUvSets")[0], output.warnings), (1.0, vec!["geometry"]));
}

#[test]
fn extras_give_two_sides_and_bump_or_normal_maps() {
    for (texel, flag) in [([128, 128, 255, 255], "_F02_NormalMapping"), ([90, 90, 90, 255], "_F10_BumpMap")] {
        let profile = format!(
            "<technique><phong/><extra><technique><bump>{TEXTURE}</bump><double_sided>1</double_sided></technique></extra></technique>"
        );
        let material = import(&document("", &profile, &embedded([texel; 2]))).materials().remove(0);
        assert!(material.double_sided && material.flags.contains(&flag.into()), "{material:?}");
    }
}

fn with_file(uri: &str, name: &str, bytes: &[u8]) -> vizir_formats::Result<Output> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir_all(folder.path().join(name).parent().unwrap()).unwrap();
    fs::write(folder.path().join(name), bytes).unwrap();
    let text = document("", &phong(&format!("<diffuse>{TEXTURE}</diffuse>")), &format!("<init_from>{uri}</init_from>"));
    fs::write(folder.path().join("x.dae"), text).unwrap();
    Import::read(&folder.path().join("x.dae"), &Default::default()).map(Output::new)
}

#[test]
fn images_are_found_however_the_path_is_written() {
    let png = encoded([[255; 4]; 2], ImageFormat::Png);
    for (uri, name) in [
        ("file:///C:/Users/Artist/My%20Maps/steel.png", "steel.png"),
        (r"<![CDATA[D:\work\maps\steel.png]]>", "maps/steel.png"),
        (r"file://..\..\Maps\STEEL.PNG", "maps/steel.png"),
        ("./%D1%81%D1%82%D0%B0%D0%BB%D1%8C.png", "сталь.png"),
        ("%F1%F2%E0%EB%FC.png", "сталь.png"),
        ("gr%FCn.png", "grün.png"),
        ("R&D &amp; co.png", "R&D & co.png"),
        ("R&amp;D 50%20.png", "R&D 50%20.png"),
        ("steel.png", "textures/steel.png"),
    ] {
        let output = with_file(uri, name, &png).unwrap();
        assert_eq!((&output.files[&output.materials()[0].samplers[0].map], output.warnings), (&png, vec![]), "{uri}");
    }
}

#[test]
fn images_of_each_format_come_through_unchanged() {
    for format in [ImageFormat::Jpeg, ImageFormat::Bmp, ImageFormat::Tga, ImageFormat::Tiff] {
        let name = format!("a.{}", format.extensions_str()[0]);
        let bytes = encoded([[9, 9, 9, 255]; 2], format);
        assert_eq!(with_file(&name, &name, &bytes).unwrap().files[&format!("textures/x/{name}")], bytes);
    }
}

#[test]
fn a_missing_or_foreign_image_gets_a_placeholder_and_a_broken_one_is_refused() {
    for (uri, kind) in [("gone.png", "missing-texture"), ("a.max", "texture-format")] {
        let output = with_file(uri, "a.max", b"no image").unwrap();
        assert_eq!(
            (&*output.materials()[0].samplers[0].map, output.warnings),
            ("textures/x/placeholder.png", vec![kind])
        );
        assert!(output.files.contains_key("textures/x/placeholder.png"));
    }
    let png = encoded([[255; 4]; 2], ImageFormat::Png);
    mentions(&with_file("a.png", "a.png", &png[..40]).err().unwrap().to_string(), &["a.png", "damaged"]);
}

#[test]
fn a_texture_that_has_no_use_is_reported() {
    assert_eq!(
        import(&document("", &phong(&format!("<reflective>{TEXTURE}</reflective>")), "")).warnings,
        ["material"]
    );
}

#[test]
fn a_missing_opacity_map_is_see_through_unless_it_is_also_the_colour() {
    let both = format!("<diffuse>{TEXTURE}</diffuse><transparent>{TEXTURE}</transparent>");
    for (values, class) in [(both, ""), (format!("<transparent>{TEXTURE}</transparent>"), "Translucent")] {
        assert_eq!(material("", &values, "<init_from>gone.png</init_from>").class, class);
    }
}

#[test]
fn a_data_url_is_an_embedded_image() {
    // A TGA file of one grey texel, whose value is 0x7F.
    let output = with_file("data:image/x-tga;base64,AAADAAAAAAAAAAAAAQABAAgAfw==", "a", b"").unwrap();
    assert_eq!((output.files["textures/x/image.tga"].last(), output.warnings), (Some(&0x7F), vec![]));
    mentions(&with_file("data:image/png;base64,@@", "a", b"").err().unwrap().to_string(), &["x.dae:3:", "base64"]);
}

#[test]
fn an_empty_or_endless_path_gets_a_short_message() {
    mentions(&with_file("", "a", b"").unwrap().said(), &["[missing-texture]", "\"image\" names no file"]);
    let said = with_file(&"long".repeat(9000), "a", b"").unwrap().said();
    assert!(said.contains("longlong...") && said.len() < 500, "{said}");
}

#[test]
fn a_sound_image_that_cannot_be_read_gets_a_placeholder() {
    // The tag that says RGB, changed to say L*a*b*.
    let mut tiff = encoded([[255; 4]; 2], ImageFormat::Tiff);
    let tag = tiff.windows(9).position(|it| it == [6, 1, 3, 0, 1, 0, 0, 0, 2]).unwrap();
    tiff[tag + 8] = 8;
    let output = with_file("a.tif", "a.tif", &tiff).unwrap();
    assert_eq!(output.materials()[0].samplers[0].map, "textures/x/placeholder.png");
    assert!(output.files.contains_key("textures/x/placeholder.png") && !output.files.contains_key("textures/x/a.tiff"));
    mentions(&output.said(), &["[texture-format]", "a.tif", "save it as PNG"]);
}

#[test]
fn materials_and_images_of_one_name_keep_their_files_when_the_scene_is_reordered() {
    let files = |order: [(&str, u8); 2]| {
        let library = |(id, red): (&str, u8)| {
            let (image, profile) =
                (embedded([[red, 0, 0, 255]; 2]), phong(&format!(r#"<diffuse><texture texture="i{id}"/></diffuse>"#)));
            format!(
                r##"<library_images><image id="i{id}" name="Rust">{image}</image></library_images>
                <library_effects><effect id="e{id}"><profile_COMMON>{profile}</profile_COMMON></effect></library_effects>
                <library_materials><material id="{id}" name="Paint"><instance_effect url="#e{id}"/></material></library_materials>"##
            )
        };
        let node = |(id, _)| {
            format!(
                r##"<node><instance_geometry url="#mesh"><bind_material><instance_material symbol="m" target="#{id}"/></bind_material></instance_geometry></node>"##
            )
        };
        let mut files =
            import(&dae("", &(order.map(library).concat() + &triangle("mesh")), &order.map(node).concat())).files;
        files.retain(|name, _| name.contains('/'));
        files
    };
    let first = files([("a", 1), ("b", 2)]);
    assert!(first.contains_key("materials/x/Paint.b.material.xml") && first.contains_key("textures/x/Rust.ia.png"));
    assert!(first == files([("b", 2), ("a", 1)]));
}

#[test]
fn a_diffuse_alpha_that_is_plainly_no_opacity_is_ignored_with_a_warning() {
    let diffuse = format!("<diffuse>{TEXTURE}</diffuse>");
    for (what, texels, is_ignored) in [
        ("an unused channel", [[90, 90, 90, 0]; 2], true),
        ("a dim gloss mask", [[90, 90, 90, 0], [90, 90, 90, 14]], true),
        ("a gloss mask over a picture", [[40, 30, 20, 3], [200, 180, 90, 50]], true),
        ("faint glass", [[200, 220, 255, 10]; 2], false),
        ("dirty glass", [[40, 30, 20, 40], [200, 220, 255, 25]], false),
        ("a beam of light", [[0, 0, 0, 0], [255, 250, 220, 38]], false),
        ("a cut-out", [[40, 30, 20, 0], [200, 180, 90, 255]], false),
    ] {
        let output = import(&document(MAX, &phong(&diffuse), &embedded(texels)));
        let material = &output.materials()[0];
        let got = [
            material.class.is_empty(),
            material.samplers[0].alpha == AlphaSource::None,
            output.warnings == ["material"],
        ];
        assert_eq!(got, [is_ignored; 3], "{what}");
    }
    let stated = format!(r#"{diffuse}<transparent opaque="A_ONE">{TEXTURE}</transparent>"#);
    assert_eq!(material(MAX, &stated, &embedded([[90, 90, 90, 0]; 2])).class, "Translucent");
}
