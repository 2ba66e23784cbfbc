//! A unit or an up axis for a part of a Collada file.

use crate::support::*;
use glam::DVec3;

const MILLIMETRES_Z_UP: &str = r#"<asset><unit meter="0.001"/><up_axis>Z_UP</up_axis></asset>"#;

/// The corner of the triangle that is at (0, 1, 0) in its geometry.
fn apex(libraries: &str, nodes: &str) -> DVec3 {
    let output = import(&dae("", &libraries.replace(r#" material="m""#, ""), nodes));
    assert_eq!(output.said(), "");
    output.triangles()[0][2]
}

#[test]
fn a_mesh_takes_the_asset_of_its_source_its_geometry_or_its_library() {
    for owner in ["<library_geometries>", r#"<geometry id="mesh">"#, r#"<source id="xyz">"#] {
        let mesh = triangle("mesh").replace(owner, &format!("{owner}{MILLIMETRES_Z_UP}"));
        near(apex(&mesh, &format!("<node><translate>0 5 0</translate>{MESH}</node>")), [0.0, 5.0, -0.001]);
    }
}

#[test]
fn a_node_s_asset_holds_for_its_subtree_and_for_what_that_instances() {
    let part = format!(r#"<node id="part"><translate>0 0 3000</translate><rotate>0 0 1 90</rotate>{MESH}</node>"#);
    let library = triangle("mesh") + &format!("<library_nodes>{part}</library_nodes>");
    for inner in [&*part, r##"<instance_node url="#part"/>"##] {
        let outer = format!("<node>{MILLIMETRES_Z_UP}<translate>0 2000 0</translate>{inner}</node>");
        near(apex(&library, &outer), [-0.001, 3.0, -2.0]);
        near(apex(&library, &format!("{MILLIMETRES_Z_UP}<node>{inner}</node>")), [-0.001, 3.0, 0.0]);
    }
}

#[test]
fn an_asset_inherits_only_what_it_does_not_state() {
    let metres = r#"<asset><unit meter="1"/></asset>"#;
    let inner = format!("<node>{metres}<translate>0 0 3</translate>{MESH}</node>");
    near(apex(&triangle("mesh"), &format!("<node>{inner}{MILLIMETRES_Z_UP}</node>")), [0.0, 3.0, -1.0]);
    let mesh = triangle("mesh").replace("<mesh>", &format!("{metres}<mesh>"));
    near(apex(&mesh, &format!("<node>{MILLIMETRES_Z_UP}{MESH}</node>")), [0.0, 0.0, -1.0]);
}

#[test]
fn each_instance_of_a_moving_library_node_inherits_its_own_unit() {
    let part =
        format!(r#"<library_nodes><node id="part"><translate sid="t">0 0 0</translate>{MESH}</node></library_nodes>"#);
    let libraries = triangle("mesh") + &part + &channel("part/t.X", "0 1", 1, "0 1", &[]);
    let scene = |units: &[u32]| {
        let node =
            |unit| format!(r##"<node><asset><unit meter="{unit}"/></asset><instance_node url="#part"/></node>"##);
        dae("", &libraries, &units.iter().map(node).collect::<String>())
    };
    let output = import_at(&scene(&[2, 5, 2]), Some(1.0));
    assert_eq!(Vec::from_iter(output.triangles().iter().map(|corners| corners[2].y)), [2.0, 5.0, 2.0]);
    assert_eq!(Vec::from_iter(output.clip().tracks.iter().map(|track| track.samples[1].translation[0])), [2.0, 5.0]);
    assert_eq!(output.geometry("x.geo").positions.len(), 6);
    mentions(&refusal(scene(&Vec::from_iter(1..=17))), &["limit of 16 units"]);
}

#[test]
fn keys_address_a_transform_in_the_unit_and_axes_of_their_animation() {
    let keys = |target, values| {
        channel(target, "0 1", 1, values, &[]).replace("<animation>", &format!("<animation>{MILLIMETRES_Z_UP}"))
    };
    let libraries = triangle("mesh") + &keys("n/t.Z", "0 4000") + &keys("n/s.Y", "1 3");
    let node = format!(r#"<node id="n"><translate sid="t">7 0 8</translate><scale sid="s">1 2 1</scale>{MESH}</node>"#);
    let last = import_at(&dae("", &libraries, &node), Some(1.0)).clip().tracks[0].samples[1];
    near(last.translation.map(f64::from), [7.0, 4.0, 8.0]);
    near(last.scale.map(f64::from), [1.0, 2.0, 3.0]);
}

#[test]
fn a_camera_s_asset_gives_its_distances_and_its_node_s_gives_its_direction() {
    let lens = LENS.replace("<optics>", &format!("{MILLIMETRES_Z_UP}<optics>"));
    let lens = lens.replace("</xfov>", "</xfov><znear>100</znear><zfar>50000</zfar>");
    let output = import(&dae("", &lens, &format!("<node>{CAMERA}</node>")));
    assert_eq!((output.tracks.cameras[0].near, output.tracks.cameras[0].far), (Some(0.1), Some(50.0)));
    near(output.frames(0)[0].rotation * DVec3::NEG_Z, [0.0, 0.0, -1.0]);
}

#[test]
fn a_nested_unit_that_is_no_length_is_refused() {
    mentions(&refusal(dae("", "", r#"<node><asset><unit meter="0"/></asset></node>"#)), &["x:4:", "meter=\"0\""]);
}
