//! OBJ and MTL.

use crate::{
    fbx::{
        damage::mutate,
        materials::{has_uniform, maps, write_image},
    },
    support::*,
};
use glam::{DVec3, I16Vec3};
use std::fs;
use vizir_formats::{
    Result,
    scene::{Kind, Topology},
    shader::Address,
};
use vizir_importer::Import;

const SQUARE: &str = "v 0 0 0\nv 1 0 0\nv 1 1 0\nv 0 1 0\nvt 0 0\nvt 1 1\nvn 0 0 1\nf 1/1/1 2/1/1 3/2/1 4/2/1\n";

#[test]
fn groups_become_nodes_within_their_objects() {
    let output = import(
        "v 0 0 0\nv 1 0 0\nv 0 1 0\no Pump #2\ng Body\nf 1 2 3\ng Lid\nv 0 0 1\nf -1 -2 -3\ng Body\nf 1 2 4\no Cable\nl 1 2 4\n",
    );
    let named = Vec::from_iter(output.nodes().into_iter().map(|(node, ..)| &node.name).filter(|name| !name.is_empty()));
    assert_eq!(named, ["x", "Pump #2", "Body", "Lid", "Cable"]);
    let mesh = |(node, ..): (&vizir_formats::scene::Node, _, _)| match &node.kind {
        Kind::Mesh(mesh) => Some((mesh.topology, mesh.batch_count)),
        _ => None,
    };
    let meshes = Vec::from_iter(output.nodes().into_iter().filter_map(mesh));
    assert_eq!(meshes, [(Topology::TriangleList, 6), (Topology::TriangleList, 3), (Topology::LineList, 4)]);
    assert_eq!(output.triangles()[2], [DVec3::Z, DVec3::Y, DVec3::X]);
    assert_eq!(output.said(), "");
}

#[test]
fn smoothing_groups_make_the_normals() {
    for (first, second, is_smooth) in [("1", "1", true), ("1", "3", false), ("0", "0", false), ("off", "off", false)] {
        let output = import(&format!("v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\ns {first}\nf 1 2 3\ns {second}\nf 1 4 2\n"));
        let wanted = if is_smooth { DVec3::new(0.0, 1.0, 1.0).normalize() } else { DVec3::Z };
        near(I16Vec3::from(output.geometry("x.geo").normals[0]).as_dvec3() / 32767.0, wanted.into());
    }
}

#[test]
fn a_vertex_s_colour_follows_its_position() {
    for text in ["v 0 0 0 1 0 0.2\nv 1 0 0\nv 0 1 0\nf 1 2 3\n", "v 0 0 0 255 0 51\nv 1 0 0\nv 0 1 0\nf 1 2 3\n"] {
        assert_eq!(import(text).geometry("x.geo").colors[..2], [[255, 0, 51, 255], [255; 4]]);
    }
}

#[test]
fn a_file_reads_alike_however_it_was_saved() {
    let wanted = import(SQUARE).files;
    let utf16 = Vec::from_iter(format!("\u{feff}{SQUARE}").encode_utf16().flat_map(u16::to_le_bytes));
    let texts = [
        SQUARE.replace('\n', "\r\n"),
        SQUARE.replace('\n', "\r"),
        SQUARE.replace('\n', " # note\n\n  "),
        SQUARE.replace(' ', "\t"),
        SQUARE.replace("v 1 1 0", "v 1,0 \\\n +1.0E0 0,0"),
        SQUARE.replace("vt 0 0", "vt 0"),
        SQUARE.trim_end().into(),
        format!("{SQUARE}\n\0\n"),
        format!("\u{feff}{SQUARE}\u{1a}"),
    ];
    for bytes in texts.map(String::into_bytes).into_iter().chain([utf16, [b"# caf\xe9\n", SQUARE.as_bytes()].concat()])
    {
        let output = import_with(bytes, |_| {});
        assert!(output.files == wanted && output.warnings.is_empty());
    }
}

#[test]
fn damage_is_reported_with_its_line() {
    for (from, to, words) in [
        ("v 1 1 0", "v 1 x 0", ["x:3: ", "\"x\" is not a number"]),
        ("v 1 1 0", "v 1 1-1 0", ["x:3: ", "damaged"]),
        ("v 1 1 0", "v 1 1", ["x:3: ", "too few"]),
        ("3/2/1", "9/2/1", ["x:8: ", "index 9 is outside the file's 4"]),
        ("3/2/1", "3?2/1", ["x:8: ", "not a corner"]),
        ("/1\n", "", ["x:8: ", "cut off"]),
        ("vt 1 1", "\u{1}\u{2}", ["x:6: ", "damaged"]),
        ("f 1/1/1 2/1/1 3/2/1 4/2/1\n", "", ["x:7: ", "no faces"]),
    ] {
        mentions(&refusal(SQUARE.replace(from, to)), &words);
    }
    let output = import(&format!("{SQUARE}curv 0 1 1 2\nf 1/7 2/7 3/7\n"));
    assert_eq!((output.triangles().len(), &output.warnings[..]), (3, &["geometry", "unsupported"][..]));
}

#[test]
fn changed_bytes_give_an_error_or_a_sound_import() {
    let text = format!("o A\ng B\ns 1\nusemtl M\n{SQUARE}v 1 2 3 1 0 0\n#MRGB ff00ff00\ng C\nl 1 2 3\nf -1 -2 -3\n");
    mutate("x.obj", text.as_bytes(), b"0123456789-/ \n\\#");
}

/// Imports `obj` from a folder that holds `libraries`, and two images below the folder `lib`.
fn import_with_libraries(obj: &[u8], libraries: &[(&str, &[u8])]) -> Result<Output> {
    let folder = tempfile::tempdir().unwrap();
    write_image(&folder.path().join("lib/old maps/a 1.png"), 1);
    write_image(&folder.path().join("lib/Сталь.png"), 2);
    for (name, text) in libraries.iter().chain(&[("x.obj", obj)]) {
        fs::write(folder.path().join(name), text).unwrap();
    }
    Import::read(&folder.path().join("x.obj"), &Default::default()).map(Output::new)
}

/// Imports a square whose material has these statements.
fn painted(statements: &str) -> Result<Output> {
    let obj = format!("mtllib lib/my paints.mtl\nusemtl Paint\n{SQUARE}");
    import_with_libraries(obj.as_bytes(), &[("lib/my paints.mtl", format!("newmtl Paint\n{statements}").as_bytes())])
}

#[test]
fn a_material_has_its_colours_and_its_maps_with_their_options() {
    let output = painted(
        "Kd 1 0,5 0\nKs 1\nNs 30\nmap_kd -s 2 3 -o 0.5 -clamp on old maps\\a 1.png\nmap_Bump Сталь.png -bm 0.5\nmap_Ns Сталь.png\ndisp b.png",
    )
    .unwrap();
    let material = &output.materials()[0];
    assert_eq!(maps(material), ["albedoMap a 1.png", "normalMap Сталь.png"]);
    has_uniform(material, "matDiffuseCol", &[1.0, 0.214, 0.0, 1.0]);
    has_uniform(material, "matSpecParams", &[1.0, 1.0, 1.0, 30.0]);
    has_uniform(material, "matUvTransform", &[2.0, 3.0, 0.5, 0.0]);
    has_uniform(material, "matBumpScale", &[0.5]);
    assert_eq!(material.samplers[0].address, [Some(Address::Clamp); 2]);
    mentions(&output.said(), &["my paints.mtl:1: ", "is left out (and 1 more)"]);
}

#[test]
fn opacity_is_d_or_else_one_minus_tr() {
    for (statements, wanted) in
        [("d 0.25", 0.25), ("Tr 0.25", 0.75), ("Tr 0.5\nd 1", 1.0), ("Tr 1", 1.0), ("d -halo 0.5", 0.5)]
    {
        let output = painted(&format!("Kd 1 1 1\n{statements}")).unwrap();
        has_uniform(&output.materials()[0], "matDiffuseCol", &[1.0, 1.0, 1.0, wanted]);
    }
    has_uniform(&painted("d 0.5\nTf 0 1 0").unwrap().materials()[0], "matTint", &[0.0, 1.0, 0.0]);
}

#[test]
fn the_pbr_extension_makes_a_material_metallic_roughness() {
    let output = painted("Kd 0.5 0.5 0.5\nPm 0.75\nPc 1\nNi 1.4\nmap_Pr -imfchan b Сталь.png").unwrap();
    let material = &output.materials()[0];
    has_uniform(material, "matRoughness", &[1.0, 0.0, 2.0]);
    for (name, value) in [("matDiffuseCol", 0.5), ("matMetallic", 0.75), ("matClearcoat", 1.0), ("matIor", 1.4)] {
        has_uniform(material, name, &[value]);
    }
}

#[test]
fn materials_come_from_every_library_and_keep_their_names_apart() {
    // The last two names, and the image's, are in windows-1251.
    let uses =
        b"f 1 2 3\nusemtl Paint #1\nf 1 2 3\nusemtl Paint #2\nf 1 2 3\nusemtl \xc0\nf 1 2 3\nusemtl \xc1\nf 1 2 3\n";
    let obj = [b"mtllib a.mtl lib/b.mtl\nv 0 0 0\nv 1 0 0\nv 0 1 0\n", &uses[..]].concat();
    let first = b"newmtl Paint #1\nKd 1 0 0\nnewmtl Paint #2\nKd 0 1 0\n";
    let second = b"newmtl \xc0\nKd 0 0 1\nnewmtl \xc1\nmap_Kd \xd1\xf2\xe0\xeb\xfc.png\n";
    let output = import_with_libraries(&obj, &[("a.mtl", first), ("lib/b.mtl", second)]).unwrap();
    let [_plain, red, green, blue, mapped] = &output.materials()[..] else { panic!() };
    for (material, color) in [(red, DVec3::X), (green, DVec3::Y), (blue, DVec3::Z)] {
        has_uniform(material, "matDiffuseCol", &color.to_array());
    }
    assert_eq!((maps(mapped), &output.warnings[..]), (vec!["albedoMap Сталь.png".into()], &["encoding"][..]));
}

#[test]
fn a_missing_library_costs_only_its_materials() {
    let obj = format!("mtllib old.mtl\nusemtl Paint\n{SQUARE}");
    let output = import_with_libraries(obj.as_bytes(), &[]).unwrap();
    assert_eq!((output.triangles().len(), &output.warnings[..]), (2, &["broken-link"][..]));
    mentions(&output.said(), &["x.obj:1: ", "\"old.mtl\" is not beside the model"]);
    let renamed = import_with_libraries(obj.as_bytes(), &[("x.mtl", b"newmtl Paint\nKd 1 0 0")]).unwrap();
    has_uniform(&renamed.materials()[0], "matDiffuseCol", &[1.0, 0.0, 0.0]);
    mentions(&painted("\nKd 1 x 0").map(drop).unwrap_err().to_string(), &["my paints.mtl:3: ", "not a number"]);
}

fn node_names(text: &str) -> Vec<String> {
    import(text)
        .nodes()
        .into_iter()
        .skip(1)
        .map(|(node, ..)| node.name.clone())
        .filter(|name| !name.is_empty())
        .collect()
}

#[test]
fn names_keep_their_hashes_and_an_object_stays_one_node() {
    let triangles = |statements: &[&str]| {
        "v 0 0 0\nv 1 0 0\nv 0 1 0\n".to_owned() + &statements.join("\nf 1 2 3\n") + "\nf 1 2 3\n"
    };
    assert_eq!(node_names(&triangles(&["o Door #left", "o Door #right # a comment"])), ["Door #left", "Door #right"]);
    assert_eq!(node_names(&triangles(&["o A\ng B", "g A", "g C"])), ["A", "B", "A", "C"]);
    // Only the first program that a file names has written it.
    let groups = triangles(&["g Head", "g Neck"]);
    assert_eq!(node_names(&format!("# Blender v2.93 OBJ File: 'ZBrush_head.blend'\n{groups}")), ["Head", "Neck"]);
    assert!(!node_names(&format!("# File exported by ZBrush\n{groups}")).contains(&"Neck".into()));
}

#[test]
fn the_range_of_vertex_colours_is_that_of_the_whole_file() {
    let colors = |last: &str| {
        let mut colors = import(&format!("v 0 0 0 0 1 0\nv 1 0 0 0 1 0\nv 0 1 0 {last}\nf 1 2 3\n"))
            .geometry("x.geo")
            .colors
            .clone();
        colors.sort_unstable();
        [colors[0], colors[2]]
    };
    assert_eq!(colors("255 0 0"), [[0, 1, 0, 255], [255, 0, 0, 255]]);
    assert_eq!(colors("1.000001 1 1"), [[0, 255, 0, 255], [255; 4]]);
}
