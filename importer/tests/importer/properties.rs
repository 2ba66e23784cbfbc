//! The visibility and the object properties of Collada's nodes.

use crate::support::*;
use vizir_formats::scene::{Kind, MeshFlags};

fn scene(nodes: &str) -> Output {
    let output = import(&dae("", &triangle("mesh").replace(r#" material="m""#, ""), nodes));
    assert_eq!(output.said(), "");
    output
}

#[test]
fn a_node_is_hidden_however_its_visibility_is_written() {
    let hidden = ["0", "0.000000", "0,000000", "-1", "false", "FALSE", "<bool>false</bool>", "<float>0</float>"];
    let shown = ["1", "1.000000", "0.5", "true", "", "inherit"];
    for (value, wanted) in hidden.map(|it| (it, true)).into_iter().chain(shown.map(|it| (it, false))) {
        let bare = format!(r#"<technique profile="OpenCOLLADAMaya"><visibility>{value}</visibility></technique>"#);
        for extra in [format!("<extra>{bare}</extra>"), bare] {
            let output = scene(&format!(r#"<node name="Group"><node name="Part">{MESH}</node>{extra}</node>"#));
            let hidden = output.nodes().into_iter().filter(|(node, ..)| node.hidden).map(|(node, ..)| &*node.name);
            assert_eq!(Vec::from_iter(hidden), Vec::from_iter(wanted.then_some("Group")), "{extra}");
        }
    }
}

#[test]
fn an_object_s_properties_reach_its_pivot_and_not_its_children() {
    let all = MeshFlags::default();
    for (name, wanted) in [
        ("cast_shadows", MeshFlags { casts_shadows: false, ..all }),
        ("receive_shadows", MeshFlags { receives_shadows: false, ..all }),
        ("primary_visibility", MeshFlags { seen_by_cameras: false, ..all }),
    ] {
        let off = extra("OpenCOLLADA", &format!(r#"<{name} type="bool">0</{name}>"#));
        let output =
            scene(&format!(r#"<node id="a">{MESH}<node>{MESH}</node><node id="child">{MESH}</node>{off}</node>"#));
        let flags = output.nodes().into_iter().filter_map(|(node, ..)| match &node.kind {
            Kind::Mesh(mesh) => Some(mesh.flags),
            _ => None,
        });
        assert_eq!(Vec::from_iter(flags), [wanted, wanted, all], "{name}");
    }
}

#[test]
fn an_object_that_only_reflections_leave_out_is_warned_of() {
    let off = extra("OpenCOLLADA", r#"<secondary_visibility type="bool">0</secondary_visibility>"#);
    let node = format!(r#"<node id="a">{MESH}{off}</node>"#);
    let said = import(&dae("", &triangle("mesh").replace(r#" material="m""#, ""), &node)).said();
    assert_eq!(said, "[unsupported] x:6: an object that reflections should not show is shown in them\n");
}
