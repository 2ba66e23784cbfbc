use super::{binary, text::*};
use crate::{materials::encoded, support::*};
use image::ImageFormat;
use std::{f64::consts::PI, fs, path::Path};
use vizir_formats::{material::Material, shader::Address};
use vizir_importer::Import;

const PHYSICAL: &str = "3dsMax|ClassIDa=1030429932; 3dsMax|ClassIDb=-559038463";
const GLTF: &str = "3dsMax|ClassIDa=943849874; 3dsMax|ClassIDb=1174294043";
const OPENPBR: &str = "3dsMax|ClassIDa=-246079949; 3dsMax|ClassIDb=939201335";

/// Writes an opaque image, which differs for each `shade`.
pub fn write_image(path: &Path, shade: u8) {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, encoded([[shade, 0, 0, 255], [255; 4]], ImageFormat::Png)).unwrap();
}

#[track_caller]
pub fn has_uniform(material: &Material, name: &str, wanted: &[f64]) {
    let got = material.uniforms.iter().find(|uniform| uniform.name == name).expect(name).value;
    assert!(got.iter().zip(wanted).all(|(&got, wanted)| (f64::from(got) - wanted).abs() < 1e-3), "{name} is {got:?}");
}

/// Returns each sampler's name and the name of its image.
pub fn maps(material: &Material) -> Vec<String> {
    let mut maps = Vec::from_iter(
        material.samplers.iter().map(|it| format!("{} {}", it.name, it.map.rsplit('/').next().unwrap())),
    );
    maps.sort();
    maps
}

/// Adds a triangle with a material. `class` makes it one of 3ds Max's own, whose properties are then in `group`.
fn add_material(fbx: &mut Fbx, class: &str, group: &str, list: &str) -> u32 {
    let own = String::from_iter(list.split(';').map(|property| format!("; {group}{}", property.trim())));
    let shading = if class.is_empty() { "phong" } else { "unknown" };
    let material =
        fbx.object("Material", "Paint", "", &format!("{class}{own}"), &format!("ShadingModel: \"{shading}\"\n"));
    let mesh = fbx.triangle();
    fbx.model("Sign", ROOT, "", &[mesh, material]);
    material
}

fn add_texture(fbx: &mut Fbx, owner: u32, slot: &str, path: &str, list: &str) -> u32 {
    let texture = fbx.object("Texture", "Map", "", list, &format!("RelativeFilename: \"{path}\"\n"));
    fbx.connect_to_property(texture, owner, slot);
    texture
}

/// Imports the file, as text and as binary, from a folder that holds `maps/a.png` to `maps/d.png`.
fn import_beside_images(fbx: &Fbx) -> [Output; 2] {
    let folder = tempfile::tempdir().unwrap();
    for name in 'a'..='d' {
        write_image(&folder.path().join(format!("maps/{name}.png")), name as u8);
    }
    [fbx.text().into_bytes(), binary::convert(&fbx.text())].map(|bytes| {
        let path = folder.path().join("x.fbx");
        fs::write(&path, bytes).unwrap();
        Output::new(Import::read(&path, &Default::default()).unwrap())
    })
}

#[test]
fn opacity_follows_each_exporter_s_habit() {
    for (application, list, wanted) in [
        (MAX, "TransparentColor=1,1,1; TransparencyFactor=0.3; Opacity=0.7", 0.7),
        (MAX, "TransparencyFactor=0.3", 0.7),
        ("Maya", "TransparentColor=0.6,0.6,0.6; TransparencyFactor=1; Opacity=0.4", 0.4),
        ("Maya", "TransparencyFactor=1; Opacity=1", 1.0),
        ("Blender", "TransparentColor=0.8,0,0; TransparencyFactor=0.25", 0.75),
        ("", "TransparentColor=1,1,1; TransparencyFactor=1; Opacity=1", 1.0),
    ] {
        let mut fbx = Fbx::new();
        fbx.application = application;
        add_material(&mut fbx, "", "", &format!("DiffuseColor=1,1,1; {list}"));
        for output in fbx.import() {
            has_uniform(&output.materials()[0], "matDiffuseCol", &[1.0, 1.0, 1.0, wanted]);
        }
    }
}

#[test]
fn a_standard_material_has_its_colours_and_maps() {
    let mut fbx = Fbx::from_max(1.0);
    let list = "DiffuseColor=1,0,0; SpecularColor=1,0.5,1; SpecularFactor=0.5; ShininessExponent=64; EmissiveColor=0,1,0; EmissiveFactor=0.25";
    let material = add_material(&mut fbx, "", "", list);
    let diffuse = add_texture(
        &mut fbx,
        material,
        "DiffuseColor",
        r"maps\a.png",
        "Scaling=2,3,1; Translation=0.5,0.25,0; WrapModeV=1",
    );
    fbx.connect_to_property(diffuse, material, "AmbientColor");
    for (slot, image) in
        [("TransparentColor", r"C:\Art\maps\B.PNG"), ("Bump", "maps/c.png"), ("ReflectionColor", "maps/d.png")]
    {
        add_texture(&mut fbx, material, slot, image, "");
    }
    for output in import_beside_images(&fbx) {
        let material = &output.materials()[0];
        assert_eq!(maps(material), ["albedoMap a.png", "normalMap c.png", "opacityMap b.png"]);
        has_uniform(material, "matSpecParams", &[0.5, 0.107, 0.5, 64.0]);
        has_uniform(material, "matEmissiveCol", &[0.0, 0.25, 0.0]);
        has_uniform(material, "matUvTransform", &[2.0, 3.0, 0.5, 0.25]);
        assert_eq!(material.samplers[0].address, [None, Some(Address::Clamp)]);
        assert_eq!(output.warnings, ["material"]);
        mentions(&output.said(), &["material \"Paint\"", "\"ReflectionColor\" is left out"]);
    }
}

#[test]
fn a_physical_material_is_metallic_roughness() {
    let mut fbx = Fbx::from_max(1.0);
    let list = "base_weight=0.5; base_color=1,0.5,0; metalness=0.25; roughness=0.75; roughness_inv=1; trans_ior=1.3; \
        emission=0.5; emit_color=0,0,1; emit_luminance=1500; coating=0.5; metalness_map=0; metalness_map_on=0; roughness_map=0";
    let material = add_material(&mut fbx, PHYSICAL, "3dsMax|Parameters|", list);
    add_texture(&mut fbx, material, "3dsMax|Parameters|metalness_map", "maps/a.png", "");
    add_texture(&mut fbx, material, "3dsMax|Parameters|roughness_map", "maps/b.png", "");
    for output in import_beside_images(&fbx) {
        let material = &output.materials()[0];
        assert_eq!((maps(material), output.said()), (vec!["roughnessMap b.png".into()], String::new()));
        has_uniform(material, "matDiffuseCol", &[0.5, 0.25, 0.0, 1.0]);
        has_uniform(material, "matEmissiveCol", &[0.0, 0.0, PI / 2.0]);
        // The map is one of glossiness.
        has_uniform(material, "matRoughness", &[0.0, 1.0]);
        for (name, value) in [("matMetallic", 0.25), ("matIor", 1.3), ("matClearcoat", 0.5)] {
            has_uniform(material, name, &[value]);
        }
    }
}

#[test]
fn the_gltf_and_openpbr_materials_have_their_own_inputs() {
    let mut fbx = Fbx::from_max(1.0);
    let list = "main|baseColor=0,1,0; main|alphaMode=2; main|alphaCutoff=0.25; main|DoubleSided=1; main|roughness=0.125; \
        extension|enableTransmission=0; extension|transmission=1";
    let material = add_material(&mut fbx, GLTF, "3dsMax|", list);
    add_texture(&mut fbx, material, "3dsMax|main|AlphaMap", "maps/a.png", "");
    let list = "base_metalness=0; transmission_weight=1; transmission_color=0,0,1; fuzz_weight=0.5; fuzz_color=1,0,0; subsurface_weight=1";
    add_material(&mut fbx, OPENPBR, "3dsMax|Parameters|", list);
    for output in import_beside_images(&fbx) {
        let [gltf, openpbr] = &output.materials()[..] else { panic!() };
        assert!(gltf.double_sided && gltf.flags.contains(&"_F05_AlphaTest".into()));
        assert!(gltf.uniforms.iter().all(|uniform| uniform.name != "matTransmission"));
        has_uniform(gltf, "matAlphaCutoff", &[0.25]);
        has_uniform(openpbr, "matTransmission", &[1.0]);
        has_uniform(openpbr, "matDiffuseCol", &[0.0, 0.0, 1.0]);
        has_uniform(openpbr, "matSheenCol", &[0.5, 0.0, 0.0]);
        mentions(&output.said(), &["subsurface scattering is left out"]);
    }
}

#[test]
fn a_map_chooses_the_uv_set_that_is_kept() {
    let mut fbx = Fbx::from_max(1.0);
    let set = |index| {
        layer("UV", &format!("UVChannel_{index}"), "ByPolygonVertex", "UV", &format!("{index} 0  0 0  0 0"))
            .replace(": 0 {", &format!(": {index} {{"))
    };
    let mesh = fbx.mesh("0 0 0  1 0 0  0 1 0", "0 1 -3", &String::from_iter((1..=3).map(set)));
    let material = fbx.material("Paint", "");
    fbx.model("Sign", ROOT, "", &[mesh, material]);
    add_texture(&mut fbx, material, "DiffuseColor", "maps/a.png", "UVSet=\"UVChannel_3\"");
    for output in import_beside_images(&fbx) {
        assert_eq!(output.geometry("x.geo").uvs.map(|uvs| uvs[0][0]), [1.0, 3.0]);
        has_uniform(&output.materials()[0], "matUvSets", &[1.0]);
    }
}

#[test]
fn a_normal_map_gets_the_file_s_tangents() {
    let mut fbx = Fbx::new();
    let vectors = |kind: &str, vector: &str| layer(kind, "", "ByPolygonVertex", &format!("{kind}s"), &vector.repeat(3));
    let entries = ["UV", "Tangent", "Binormal"]
        .map(|kind| format!("LayerElement: {{\nType: \"LayerElement{kind}\"\nTypedIndex: 0\n}}\n"));
    let uvs = layer("UV", "", "ByPolygonVertex", "UV", "0 0  1 0  0 1");
    let layers =
        [uvs, vectors("Normal", "0 0 1 "), vectors("Tangent", "0 1 0 "), vectors("Binormal", "1 0 0 ")].concat();
    let mesh = fbx.mesh("0 0 0  1 0 0  0 1 0", "0 1 -3", &format!("{layers}Layer: 0 {{\n{}}}\n", entries.concat()));
    let material = fbx.object("Material", "Paint", "", GLTF, "ShadingModel: \"unknown\"\n");
    fbx.model("Sign", ROOT, "", &[mesh, material]);
    add_texture(&mut fbx, material, "3dsMax|main|normalMap", "maps/a.png", "");
    for output in import_beside_images(&fbx) {
        let geometry = output.geometry("x.geo");
        assert_eq!([geometry.tangents[0], geometry.bitangents[0]], [[0, 32767, 0], [32767, 0, 0]]);
    }
}

#[test]
fn an_embedded_image_is_written_out() {
    let mut fbx = Fbx::new();
    let material = add_material(&mut fbx, "", "", "DiffuseFactor=1");
    let texture = add_texture(&mut fbx, material, "DiffuseColor", r"D:\gone\steel.png", "");
    let video = fbx.object("Video", "", "Clip", "", "RelativeFilename: \"D:\\gone\\steel.png\"\nContent: 0\n");
    fbx.connect(video, texture);
    let image = encoded([[1, 2, 3, 255]; 2], ImageFormat::Png);
    let mut records = binary::parse(&fbx.text());
    let content = records[3].children.last_mut().unwrap().children.last_mut().unwrap();
    content.values = [b"R", &(image.len() as u32).to_le_bytes()[..], &image].concat();
    let output = import_with(binary::write(&records, 7500, true), |_| {});
    assert_eq!((&output.files["textures/x/steel.png"], output.said()), (&image, String::new()));
}

#[test]
fn an_object_without_a_material_has_its_wire_colour() {
    let mut fbx = Fbx::from_max(1.0);
    let mesh = fbx.object(
        "Geometry",
        "",
        "Mesh",
        "Color=1,0,0",
        &(array("Vertices", "0 0 0 1 0 0 0 1 0") + &array("PolygonVertexIndex", "0 1 -3")),
    );
    fbx.model("Box", ROOT, "", &[mesh]);
    for output in fbx.import() {
        has_uniform(&output.materials()[0], "matDiffuseCol", &[1.0, 0.0, 0.0]);
    }
}
