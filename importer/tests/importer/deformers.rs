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
