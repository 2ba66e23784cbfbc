use crate::support::*;
use vizir_formats::scene::{Joint, Kind};

fn controller(id: &str, body: &str) -> String {
    format!(r#"<library_controllers><controller id="{id}">{body}</controller></library_controllers>"#)
}

#[test]
fn a_skin_gets_its_joints_weights_and_bind_matrices_in_our_space() {
    let binds = "1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1  1 0 0 0 0 1 0 0 0 0 1 -2 0 0 0 1";
    let sources = source("names", 1, "hip knee") + &source("binds", 16, binds) + &source("weights", 1, "1 3");
    let skin = format!(
        r##"<skin source="#mesh"><bind_shape_matrix>1 0 0 7 0 1 0 0 0 0 1 0 0 0 0 1</bind_shape_matrix>{sources}
        <joints><input semantic="JOINT" source="#names"/><input semantic="INV_BIND_MATRIX" source="#binds"/></joints>
        <vertex_weights><input semantic="JOINT" source="#names" offset="0"/><input semantic="WEIGHT" source="#weights" offset="1"/>
        <vcount>1 2 0</vcount><v>0 0  0 0 1 1</v></vertex_weights></skin>"##
    );
    let nodes = r##"<node id="root" sid="hip" name="Hip"><node sid="knee" name="Knee"><translate>0 0 2</translate></node></node>
        <node><translate>99 0 0</translate><instance_controller url="#skin"><skeleton>#root</skeleton></instance_controller></node>"##;
    let output = import(&dae(Z_UP, &(triangle("mesh") + &controller("skin", &skin)), nodes));

    let geometry = output.geometry("geometry/x/mesh.geo");
    assert_eq!(geometry.joint_indices, [[1, 0, 0, 0], [2, 1, 0, 0], [0; 4]]);
    assert_eq!(geometry.weights, [[65535, 0, 0, 0], [49151, 16384, 0, 0], [65535, 0, 0, 0]]);
    assert_eq!(geometry.joints[2][12..15], [0.0, -2.0, 0.0]);
    // The node that holds a skin does not move it.
    near(output.triangles()[0][0], [7.0, 0.0, 0.0]);
    let [(knee, world, _)] = Vec::from_iter(output.nodes().into_iter().filter(|(it, ..)| it.name == "Knee"))[..] else {
        panic!("the joint is not listed once")
    };
    assert_eq!(knee.kind, Kind::Joint(Joint::Id(2)));
    assert!(output.nodes().iter().any(|(it, ..)| matches!(&it.kind, Kind::Model(it) if *it.joints == [0, 1, 2])));
    near(world.translation, [0.0, 2.0, 0.0]);
    assert!(output.materials()[0].flags.contains(&"_F01_Skinning".into()));
}

#[test]
fn a_morph_holds_differences_and_its_weights_move() {
    for (method, target) in [("NORMALIZED", "0 0 0  1 0 0  0 4 0"), ("RELATIVE", "0 0 0  0 0 0  0 3 0")] {
        let morph = format!(
            r##"<morph source="#mesh" method="{method}">{}{}<targets><input semantic="MORPH_TARGET" source="#shapes"/>
            <input semantic="MORPH_WEIGHT" source="#weights"/></targets></morph>"##,
            source("shapes", 1, "tall"),
            source("weights", 1, "0.25")
        );
        let libraries = triangle("mesh") + &geometry("tall", target, "") + &controller("morph", &morph);
        let libraries = libraries + &channel("weights(0)", "0 1", 1, "0 1", &[]);
        let output =
            import_at(&dae("", &libraries, r##"<node><instance_controller url="#morph"/></node>"##), Some(2.0));

        let stored = output.geometry("geometry/x/mesh.geo").morphs.remove(0);
        assert_eq!((&*stored.name, stored.vertices, stored.differences[0][0]), ("tall", vec![2], [0.0, 3.0, 0.0]));
        let Kind::Model(model) = &output.nodes()[1].0.kind else { panic!() };
        assert_eq!((model.morphs[0].weight, model.morphs[0].track.as_deref()), (0.25, Some("tall")));
        assert_eq!(output.clip().tracks[0].samples[1].translation[0], 0.5);
    }
}

#[test]
fn a_controller_of_itself_is_left_out() {
    let output = import(&dae(
        "",
        &controller("c", r##"<morph source="#c"/>"##),
        r##"<node><instance_controller url="#c"/></node>"##,
    ));
    assert_eq!(output.warnings, ["deformer"]);
}

#[test]
fn a_moving_weight_that_overflows_is_refused() {
    let inputs = r##"<targets><input semantic="MORPH_TARGET" source="#shapes"/><input semantic="MORPH_WEIGHT" source="#weights"/></targets>"##;
    let morph = format!(
        r##"<morph source="#mesh">{}{}{inputs}</morph>"##,
        source("shapes", 1, "mesh"),
        source("weights", 1, "0")
    );
    let tangents = [("INTERPOLATION", 1, "HERMITE HERMITE"), ("IN_TANGENT", 1, "0 0"), ("OUT_TANGENT", 1, "1e300 0")];
    let libraries =
        triangle("mesh") + &controller("morph", &morph) + &channel("weights(0)", "0 1", 1, "0 1", &tangents);
    mentions(
        &refusal(dae("", &libraries, r##"<node><instance_controller url="#morph"/></node>"##)),
        &["\"mesh\"", "too large"],
    );
}

#[test]
fn too_many_joints_with_every_instance_counted() {
    let sources = source("names", 1, &"j ".repeat(4000)) + &source("binds", 16, &"0 ".repeat(16 * 4000));
    let skin = format!(
        r##"<skin source="#mesh">{sources}
        <joints><input semantic="JOINT" source="#names"/><input semantic="INV_BIND_MATRIX" source="#binds"/></joints>
        <vertex_weights><input semantic="JOINT" source="#names"/><input semantic="WEIGHT" source="#binds"/></vertex_weights></skin>"##
    );
    let nodes = r##"<node><instance_controller url="#skin"/></node>"##.repeat(4001);
    mentions(
        &refusal(dae("", &(triangle("mesh") + &controller("skin", &skin)), &nodes)),
        &["limit of 16000000 joints"],
    );
}

#[test]
fn a_morph_target_with_a_position_that_is_no_number_is_refused() {
    let target = triangle("target").replacen("0 0 0", "0 nan 0", 1);
    for method in ["NORMALIZED", "RELATIVE"] {
        let sources = source("targets", 1, "target") + &source("weights", 1, "1");
        let morph = format!(
            r##"<morph source="#mesh" method="{method}">{sources}<targets>
            <input semantic="MORPH_TARGET" source="#targets"/><input semantic="MORPH_WEIGHT" source="#weights"/></targets></morph>"##
        );
        let libraries = triangle("mesh") + &target + &controller("morph", &morph);
        let node = r##"<node><instance_controller url="#morph"/></node>"##;
        mentions(&refusal(dae("", &libraries, node)), &["position 0 is not a number"]);
    }
}

/// A skin whose one joint, `bone`, is bound 2 m up and moves the whole triangle.
fn skin_of(source_id: &str, accessor: &str) -> String {
    let binds = format!(
        r##"<source id="binds"><float_array id="array">1 0 0 0 0 1 0 0 0 0 1 0 0 0 0 1  1 0 0 0 0 1 0 -2 0 0 1 0 0 0 0 1</float_array>
        <technique_common><accessor source="#array" {accessor}><param name="TRANSFORM" type="float4x4"/></accessor></technique_common></source>"##
    );
    format!(
        r##"<skin source="#{source_id}">{}{binds}{}
        <joints><input semantic="JOINT" source="#names"/><input semantic="INV_BIND_MATRIX" source="#binds"/></joints>
        <vertex_weights><input semantic="JOINT" source="#names" offset="0"/><input semantic="WEIGHT" source="#weights" offset="1"/>
        <vcount>1 1 1</vcount><v>1 0 1 0 1 0</v></vertex_weights></skin>"##,
        source("names", 1, "bone bone"),
        source("weights", 1, "1")
    )
}

fn morph_of(source_id: &str, method: &str, target: &str, weight: f64) -> String {
    format!(
        r##"<morph source="#{source_id}" method="{method}">{}{}<targets><input semantic="MORPH_TARGET" source="#shapes"/>
        <input semantic="MORPH_WEIGHT" source="#{target}-weights"/></targets></morph>"##,
        source("shapes", 1, target),
        source(&format!("{target}-weights"), 1, &weight.to_string())
    )
}

/// Imports the controller `outer` over the controller `inner`, with the morph targets `tall` and `wide`.
fn chained(outer: &str, inner: &str, more: &str) -> Output {
    let shapes = geometry("tall", "0 0 0  1 0 0  0 4 0", "") + &geometry("wide", "0 0 0  3 0 0  0 1 0", "");
    let mesh = triangle("mesh").replace(r#" material="m""#, "");
    let libraries = mesh + &shapes + &controller("outer", outer) + &controller("inner", inner) + more;
    import_at(
        &dae("", &libraries, r##"<node sid="bone"/><node><instance_controller url="#outer"/></node>"##),
        Some(2.0),
    )
}

fn morph_weights(output: &Output) -> Vec<(String, f64)> {
    let models =
        output.nodes().into_iter().filter_map(|(it, ..)| if let Kind::Model(it) = &it.kind { Some(it) } else { None });
    models.flat_map(|model| &model.morphs).map(|morph| (morph.target.clone(), morph.weight)).collect()
}

#[test]
fn a_morph_and_a_skin_chain_in_either_order() {
    let count = r#"count="2" stride="16""#;
    let over = chained(&morph_of("inner", "NORMALIZED", "tall", 0.5), &skin_of("mesh", count), "");
    let under = chained(&skin_of("inner", count), &morph_of("mesh", "NORMALIZED", "tall", 0.5), "");
    let geometry = over.geometry("geometry/x/mesh.geo");
    assert_eq!((geometry.morphs[0].differences[0][0], geometry.joints.last().unwrap()[13]), ([0.0, 3.0, 0.0], -2.0));
    assert_eq!((morph_weights(&over), over.said()), (vec![("tall".into(), 0.5)], "".into()));
    assert!(over.files == under.files);
}

#[test]
fn a_normalised_morph_leaves_the_morph_under_it_the_rest_of_the_weight() {
    let inner = morph_of("mesh", "NORMALIZED", "tall", 0.5);
    for (method, wanted) in [("NORMALIZED", 0.375), ("RELATIVE", 0.5)] {
        let output = chained(&morph_of("inner", method, "wide", 0.25), &inner, "");
        assert_eq!(morph_weights(&output), [("tall".into(), wanted), ("wide".into(), 0.25)]);
    }
    let keys = channel("wide-weights(0)", "0 1", 1, "0 1", &[]);
    let clip = chained(&morph_of("inner", "NORMALIZED", "wide", 0.25), &inner, &keys).clip();
    let tall = clip.tracks.iter().find(|track| track.name == "tall").unwrap();
    assert_eq!(Vec::from_iter(tall.samples.iter().map(|sample| sample.translation[0])), [0.5, 0.25, 0.0]);
}

#[test]
fn a_morph_that_counts_more_targets_than_it_has_keeps_those() {
    let morph = morph_of("mesh", "NORMALIZED", "tall", 0.5).replace(r#"count="1" stride"#, r#"count="2" stride"#);
    let output = chained(&morph, "", "");
    assert_eq!((morph_weights(&output), output.warnings), (vec![("tall".into(), 0.5)], vec!["geometry"]));
}

#[test]
fn a_skin_under_a_skin_costs_its_motion_and_not_the_mesh() {
    let output = chained(&skin_of("inner", r#"stride="16""#), &skin_of("mesh", r#"stride="16""#), "");
    assert_eq!((output.triangles().len(), output.warnings), (1, vec!["deformer"]));
}

#[test]
fn an_accessor_with_no_stride_takes_the_width_of_its_parameters() {
    for accessor in [r#"count="2""#, r#"count="2" stride="1""#, ""] {
        let output = chained(&skin_of("mesh", accessor), "", "");
        assert_eq!(
            (output.geometry("geometry/x/mesh.geo").joints.last().unwrap()[13], output.warnings),
            (-2.0, vec![])
        );
    }
    let xyz = r#"<param name="X" type="float"/><param name="Y" type="float"/><param name="Z" type="float"/>"#;
    for parameters in [xyz, r#"<param name="P" type="float3"/>"#] {
        let mesh = triangle("mesh").replace(r#" stride="3"/>"#, &format!(">{parameters}</accessor>"));
        near(import(&dae("", &mesh, &format!("<node>{MESH}</node>"))).triangles()[0][2], [0.0, 1.0, 0.0]);
    }
}
