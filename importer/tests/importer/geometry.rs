use crate::support::*;
use glam::DVec3;
use vizir_formats::scene::{Kind, Topology};

const SQUARE: &str = "0 0 0  1 0 0  1 1 0  0 1 0";

fn mesh(positions: &str, rest: &str) -> Output {
    import(&dae("", &geometry("mesh", positions, rest), &format!("<node>{MESH}</node>")))
}

/// Each triangle's area as seen from +Z; negative if it faces away.
fn areas(output: &Output) -> Vec<f64> {
    output.triangles().iter().map(|[a, b, c]| (b - a).cross(c - a).z / 2.0).collect()
}

#[test]
fn axes_and_units_are_converted_once() {
    let node = format!("<node><translate>10 20 30</translate><rotate>0 0 1 90</rotate>{MESH}</node>");
    // The corner (1, 0, 0) is turned to (0, 1, 0) and moved to (10, 21, 30).
    for (axis, wanted) in [("Z_UP", [5.0, 15.0, -10.5]), ("Y_UP", [5.0, 10.5, 15.0]), ("X_UP", [-10.5, 5.0, 15.0])] {
        let output =
            import(&dae(&format!(r#"<unit meter="0.5"/><up_axis>{axis}</up_axis>"#), &triangle("mesh"), &node));
        near(output.triangles()[0][1], wanted);
    }
}

#[test]
fn every_primitive_covers_the_square_and_faces_the_front() {
    for primitive in [
        format!("<triangles>{VERTEX}<p>0 1 2 0 2 3</p></triangles>"),
        format!("<polylist>{VERTEX}<vcount>4</vcount><p>0 1 2 3</p></polylist>"),
        format!("<polygons>{VERTEX}<p>0 1 2</p><p>0 2 3</p></polygons>"),
        format!("<tristrips>{VERTEX}<p>0 1 3 2</p></tristrips>"),
        format!("<trifans>{VERTEX}<p>0 1 2 3</p></trifans>"),
    ] {
        assert_eq!(areas(&mesh(SQUARE, &primitive)), [0.5, 0.5], "{primitive}");
    }
}

#[test]
fn a_concave_polygon_stays_within_its_outline_either_way_round() {
    for (order, sign) in [("0 1 2 3 4 5", 1.0), ("5 4 3 2 1 0", -1.0)] {
        let primitive = format!("<polylist>{VERTEX}<vcount>6</vcount><p>{order}</p></polylist>");
        let areas = areas(&mesh("2 1 0  1 1 0  1 2 0  0 2 0  0 0 0  2 0 0", &primitive));
        assert_eq!((areas.len(), areas.iter().sum::<f64>()), (4, 3.0 * sign));
        assert!(areas.iter().all(|area| area * sign >= 0.0));
    }
}

#[test]
fn a_hole_is_left_open() {
    let primitive = format!("<polygons>{VERTEX}<ph><p>0 1 2 3</p><h>4 5 6 7</h></ph></polygons>");
    let areas = areas(&mesh("0 0 0 3 0 0 3 3 0 0 3 0  1 1 0 1 2 0 2 2 0 2 1 0", &primitive));
    assert_eq!((areas.len(), areas.iter().map(|area| area.abs()).sum::<f64>()), (8, 8.0));
}

#[test]
fn lines_are_kept_and_not_counted_as_triangles() {
    let output =
        mesh(SQUARE, &format!("<linestrips>{VERTEX}<p>0 1 2</p></linestrips><lines>{VERTEX}<p>3 0</p></lines>"));
    let meshes =
        output.nodes().into_iter().filter_map(|(it, ..)| if let Kind::Mesh(it) = &it.kind { Some(it) } else { None });
    let shapes: Vec<_> = meshes.map(|mesh| (mesh.topology, mesh.batch_count)).collect();
    assert_eq!((shapes, output.import.summary.triangles), (vec![(Topology::LineList, 4), (Topology::LineList, 2)], 0));
}

#[test]
fn corners_share_a_vertex_only_if_all_their_values_agree() {
    let inputs =
        r##"<input semantic="TEXCOORD" source="#uv" offset="1"/><input semantic="COLOR" source="#rgb" offset="0"/>"##;
    let sources = source("uv", 2, "0 0  0 0  1 0.5") + &source("rgb", 3, "1 0 0  0 1 0  0 0 1  0.5 0.5 0.5");
    // Position 0 comes with two equal UVs, and position 2 with two that differ.
    let output =
        mesh(SQUARE, &format!("{sources}<triangles>{VERTEX}{inputs}<p>0 0 1 0 2 0  0 1 2 2 3 0</p></triangles>"));
    let geometry = output.geometry("x.geo");
    assert_eq!(geometry.indices, [0, 1, 2, 0, 3, 4]);
    assert_eq!((geometry.uvs[0][3], geometry.colors[4]), ([1.0, 0.5], [128, 128, 128, 255]));
    assert!(output.materials()[0].flags.contains(&"_F09_VertexColors".into()));
}

#[test]
fn missing_normals_are_smooth_across_a_bend_and_sharp_across_a_crease() {
    for (height, vertices) in [(0.2, 4), (2.0, 6)] {
        let positions = format!("0 0 0  1 0 0  0 1 0  1 1 {height}");
        let geometry =
            mesh(&positions, &format!("<triangles>{VERTEX}<p>0 1 2 2 1 3</p></triangles>")).geometry("x.geo");
        assert_eq!((geometry.positions.len(), geometry.normals[0]), (vertices, [0, 0, 32767]));
    }
}

#[test]
fn an_accessor_skips_its_offset_and_unnamed_parameters() {
    let accessor =
        r#"count="3" stride="4" offset="1"><param name="X"/><param/><param name="Y"/><param name="Z"/></accessor>"#;
    let library =
        geometry("mesh", "9  0 9 0 0  1 9 0 0  0 9 1 0", &format!("<triangles>{VERTEX}<p>0 1 2</p></triangles>"));
    let output =
        import(&dae("", &library.replace(r#"count="4" stride="3"/>"#, accessor), &format!("<node>{MESH}</node>")));
    assert_eq!(output.triangles(), [[DVec3::ZERO, DVec3::X, DVec3::Y]]);
}

#[test]
fn nested_instances_count_each_time_and_store_the_mesh_once() {
    let library = format!(
        r##"<library_nodes><node id="one">{MESH}</node><node id="two"><instance_node url="#one"/>
        <node><translate>5 0 0</translate><instance_node url="#one"/></node></node></library_nodes>"##
    );
    let nodes =
        r##"<node><instance_node url="#two"/></node><node><scale>-1 1 1</scale><instance_node url="#two"/></node>"##;
    let output = import(&dae("", &(triangle("mesh") + &library), nodes));
    assert_eq!((output.import.summary.triangles, output.geometry("x.geo").indices.len()), (4, 3));
    near(output.triangles()[3][1], [-6.0, 0.0, 0.0]);
}

#[test]
fn skew_and_matrices_with_shear_survive_the_scene_file() {
    for transform in ["<skew>45 0 1 0 1 0 0</skew>", "<matrix>1 1 0 0  0 1 0 0  0 0 1 0  0 0 0 1</matrix>"] {
        near(
            import(&dae("", &triangle("mesh"), &format!("<node>{transform}{MESH}</node>"))).triangles()[0][2],
            [1.0, 1.0, 0.0],
        );
    }
}

#[test]
fn a_mesh_far_from_its_origin_keeps_its_millimetres() {
    let positions = "6000000.001 0 0  6000001.002 0 0  6000000.001 1 0";
    near(
        mesh(positions, &format!("<triangles>{VERTEX}<p>0 1 2</p></triangles>")).triangles()[0][1],
        [6000001.002, 0.0, 0.0],
    );
}

#[test]
fn a_normal_that_is_not_a_number_is_repaired_and_reported() {
    let normals = source("n", 3, "1.#QNAN 1.#QNAN -1.#IND");
    let input = r##"<input semantic="NORMAL" source="#n" offset="1"/>"##;
    let output = mesh(SQUARE, &format!("{normals}<triangles>{VERTEX}{input}<p>0 0 1 0 2 0</p></triangles>"));
    assert_eq!((output.geometry("x.geo").normals[0], output.warnings), ([0, 0, 32767], vec!["geometry"]));
}

#[test]
fn faults_in_a_mesh_name_their_line_and_cause() {
    let fault = |positions, primitive: String| {
        refusal(dae("", &geometry("mesh", positions, &primitive), &format!("<node>{MESH}</node>")))
    };
    mentions(&fault(SQUARE, format!("<triangles>{VERTEX}<p>0 1 4</p></triangles>")), &["x:5:", "index 4", "4 values"]);
    mentions(&fault(SQUARE, format!("<triangles>{VERTEX}<p>0 1\n\nx</p></triangles>")), &["x:7:", "\"x\""]);
    mentions(&fault(SQUARE, format!("<triangles>{VERTEX}<p>0 1</p></triangles>")), &["2 corners"]);
    mentions(
        &fault(SQUARE, format!("<polylist>{VERTEX}<vcount>4</vcount><p>0 1 2</p></polylist>")),
        &["4 corners", "holds 3"],
    );
    mentions(
        &fault("0 0 0 0 0 1e99", format!("<lines>{VERTEX}<p>0 1</p></lines>")),
        &["x:3:", "position 1", "too large"],
    );
}

#[test]
fn broken_links_and_unsupported_geometry_are_counted_warnings() {
    let library = r#"<library_geometries><geometry id="mesh"><spline/></geometry></library_geometries>"#;
    let output = import(&dae(
        "",
        library,
        &format!("<node>{MESH}<instance_node url=\"#a\"/>\n<instance_light url=\"b.dae#c\"/></node>"),
    ));
    assert_eq!(output.warnings, ["broken-link", "unsupported"]);
    mentions(&output.import.warnings.as_slice()[0].to_string(), &["x:4:", "\"#a\"", "and 1 more"]);
}

#[test]
fn a_position_that_is_no_number_matters_only_if_it_is_used() {
    let (positions, face) =
        (format!("{SQUARE} NaN 1.#INF 0"), |last| format!("<polygons>{VERTEX}<p>0 1 2 {last}</p></polygons>"));
    let output = mesh(&positions, &face(3));
    assert_eq!((areas(&output), output.warnings), (vec![0.5, 0.5], vec![]));
    mentions(
        &refusal(dae("", &geometry("mesh", &positions, &face(4)), &format!("<node>{MESH}</node>"))),
        &["x:3:", "position 4"],
    );
}

#[test]
fn a_primitive_that_miscounts_is_reported() {
    for (name, body, count) in [
        ("triangles", "<p>0 1 2 0 2 3</p>", 2),
        ("lines", "<p>0 1 1 2 2 3</p>", 3),
        ("polylist", "<vcount>3 3</vcount><p>0 1 2 0 2 3</p>", 2),
        ("polygons", "<p>0 1 2 3</p>", 1),
        ("tristrips", "<p>0 1 3 2</p>", 1),
    ] {
        let warnings = |count| mesh(SQUARE, &format!(r#"<{name} count="{count}">{VERTEX}{body}</{name}>"#)).warnings;
        assert_eq!([count, count + 1].map(warnings), [vec![], vec!["geometry"]], "{name}");
    }
}

#[test]
fn a_uv_index_out_of_range_is_reported() {
    let uvs = source("uv", 2, "1 1");
    let input = r##"<input semantic="TEXCOORD" source="#uv" offset="1"/>"##;
    let output = mesh(SQUARE, &format!("{uvs}<triangles>{VERTEX}{input}<p>0 0 1 0 2 9</p></triangles>"));
    assert_eq!(output.geometry("x.geo").uvs[0], [[1.0; 2], [1.0; 2], [0.0; 2]]);
    mentions(&output.said(), &["[geometry]", "index 9", "TEXCOORD"]);
}

/// Ear clipping can do without a corner of a hole, which must not hide that the corner is unusable.
#[test]
fn a_polygon_with_a_corner_that_is_missing_or_no_number_is_refused() {
    for (corner, index, cause) in [
        ("3 1e39 0", 5, "position 5 is not a number"),
        ("3 nan 0", 5, "position 5 is not a number"),
        ("3 2 0", 70, "index 70 is outside"),
    ] {
        let positions = format!("0 0 0  9 0 0  9 9 0  0 9 1  2 1 0  {corner}  4 1 0");
        let polygon = format!("<polygons>{VERTEX}<ph><p>0 1 2 3</p><h>4 {index} 6</h></ph></polygons>");
        mentions(&refusal(dae("", &geometry("mesh", &positions, &polygon), &format!("<node>{MESH}</node>"))), &[cause]);
    }
}
