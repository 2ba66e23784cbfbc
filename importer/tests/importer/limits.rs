use crate::{files::archive, support::*};

fn with_library(library: &str) -> String {
    refusal(dae(
        "",
        &format!("<library_nodes>{library}</library_nodes>"),
        r##"<node><instance_node url="#n0"/></node>"##,
    ))
}

fn chain(length: usize, instances: usize) -> String {
    let link = |index: usize| format!(r##"<instance_node url="#n{}"/>"##, index + 1).repeat(instances);
    (0..length).map(|index| format!(r#"<node id="n{index}">{}</node>"#, link(index))).collect()
}

#[test]
fn a_count_larger_than_the_file() {
    let text = dae("", &triangle("mesh"), &format!("<node>{MESH}</node>"));
    for (old, new) in [
        (r#"count="9""#, r#"count="4000000000""#),
        (r#"count="3""#, r#"count="99999999999999999999""#),
        ("<triangles", r#"<triangles count="900000""#),
    ] {
        mentions(&refusal(text.replace(old, new)), &["count=", "more than the whole file"]);
    }
    mentions(&refusal(text.replace(r#"count="3""#, r#"count="30""#)), &["counts 30 rows", "holds 3"]);
}

#[test]
fn a_key_years_away() {
    for (held, times) in [(CAMERA, "0 3e9"), (MESH, "-3e9 0"), (MESH, "0 3e38")] {
        let libraries = LENS.to_owned() + &triangle("mesh") + &channel("n/at.X", times, 1, "0 1", &[]);
        let node = format!(r#"<node id="n"><translate sid="at">0 0 0</translate>{held}</node>"#);
        mentions(&refusal(dae("", &libraries, &node)), &["limit of 1000000 frames"]);
    }
}

#[test]
fn too_many_frames_in_all() {
    for (held, count, limit) in [(CAMERA, 3, "limit of 2000000"), (MESH, 9, "limit of 8000000")] {
        let channels: String =
            (0..count).map(|index| channel(&format!("n{index}/at.X"), "0 30000", 1, "0 1", &[])).collect();
        let nodes: String = (0..count)
            .map(|index| format!(r#"<node id="n{index}"><translate sid="at">0 0 0</translate>{held}</node>"#))
            .collect();
        mentions(&refusal(dae("", &(LENS.to_owned() + &triangle("mesh") + &channels), &nodes)), &[limit]);
    }
}

#[test]
fn a_node_that_holds_itself() {
    mentions(
        &with_library(r##"<node id="n0"><node><instance_node url="#n0"/></node></node>"##),
        &["x:3:", "hold itself"],
    );
}

#[test]
fn instances_that_double_at_each_level() {
    mentions(&with_library(&chain(60, 2)), &["limit of 4000000 nodes"]);
}

#[test]
fn deep_nesting() {
    mentions(&with_library(&chain(5000, 1)), &["limit of 256 deep"]);
    let nested = |depth| dae("", "", &("<node>".repeat(depth) + &"</node>".repeat(depth)));
    mentions(&refusal(nested(300)), &["limit of 256 deep"]);
    mentions(&refusal(nested(100_000)), &["limit of 1000 deep"]);
    assert_eq!(import(&nested(256)).nodes().len(), 257);
}

#[test]
fn an_archive_that_unpacks_without_end_or_lies_about_its_size() {
    let honest = archive(&[("a.dae", &[b' '; 100_000])]);
    let stating = |size: u32| {
        let mut bytes = honest.clone();
        let stated = 100_000u32.to_le_bytes();
        for at in (0..honest.len() - 4).filter(|&at| honest[at..at + 4] == stated) {
            bytes[at..at + 4].copy_from_slice(&size.to_le_bytes());
        }
        refusal(bytes)
    };
    mentions(&stating(4_000_000_000), &["unpacks to 4000000000 bytes", "limit"]);
    mentions(&stating(40_000_000), &["unpacks to 40000000 bytes", "limit"]);
    mentions(&stating(10), &["unpack"]);
}

/// A scene that shows `leaf` 2 to the power of `levels` times.
fn doubled(levels: usize, libraries: &str, leaf: &str) -> String {
    let nodes = format!(r#"<library_nodes>{}<node id="n{levels}">{leaf}</node></library_nodes>"#, chain(levels, 2));
    refusal(dae("", &(nodes + libraries), r##"<node><instance_node url="#n0"/></node>"##))
}

#[test]
fn whatever_multiplies_with_instances_counts_for_each() {
    let parts = geometry("mesh", "0 0 0", &format!("<lines>{VERTEX}<p>0 0</p></lines>").repeat(1000));
    mentions(&doubled(12, &parts, MESH), &["parts", "limit of 4000000 nodes"]);
    mentions(&doubled(17, "", &format!(r#"<node name="{}"/>"#, "n".repeat(4000))), &["bytes of names"]);
    mentions(&doubled(15, "", &"<scale>1 1 1</scale>".repeat(1000)), &["limit of 32000000 elements"]);
    mentions(&doubled(14, LENS, CAMERA), &["limit of 10000 cameras"]);
    let lamp =
        r#"<library_lights><light id="l"><technique_common><point/></technique_common></light></library_lights>"#;
    mentions(&doubled(10, lamp, &r##"<instance_light url="#l"/>"##.repeat(100)), &["limit of 100000 lights"]);
}

#[test]
fn a_million_instances_are_within_the_limits() {
    let library = format!(r#"<library_nodes>{}<node id="n3" name="Bolt">{MESH}</node></library_nodes>"#, chain(3, 100));
    let text = dae("", &(library + &triangle("mesh")), r##"<node><instance_node url="#n0"/></node>"##);
    assert_eq!(
        vizir_importer::Import::from_bytes("x", text.into(), &Default::default()).unwrap().summary.triangles,
        1_000_000
    );
}

#[test]
fn a_name_without_end() {
    mentions(
        &refusal(dae("", "", &format!(r#"<node name="{}"/>"#, "n".repeat(5000)))),
        &["x:4:", "limit of 4096 bytes"],
    );
}

#[test]
fn only_the_entries_that_are_read_count_against_an_archive() {
    let mut bytes = archive(&[("a.dae", dae("", "", "").as_bytes()), ("unused.bmp", &[0; 100_000])]);
    while let Some(at) = bytes.windows(4).position(|it| it == 100_000u32.to_le_bytes()) {
        bytes[at..at + 4].copy_from_slice(&4_000_000_000u32.to_le_bytes());
    }
    assert_eq!(vizir_importer::Import::from_bytes("x", bytes, &Default::default()).unwrap().summary.nodes, 0);
}
