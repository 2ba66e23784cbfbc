//! The options that all formats share.

use crate::support::*;
use vizir_formats::{document::Document, scene::Kind};
use vizir_importer::{Import, ImportOptions, UpAxis};

/// A scene with some of everything that has a length or a direction.
fn everything(asset: &str) -> String {
    let normals = source("normals", 3, "0.6 0 0.8");
    let triangles = format!(
        r##"{normals}<triangles>{VERTEX}<input semantic="NORMAL" source="#normals" offset="1"/><p>0 0 1 0 2 0</p></triangles>"##
    );
    let meshes = geometry("mesh", "0 0 1  1 0 0  0 2 0", &triangles) + &geometry("tall", "0 0 1  1 0 3  0 4 0", "");
    let controllers = format!(
        r##"<library_controllers><controller id="morph"><morph source="#mesh">{}{}<targets>
        <input semantic="MORPH_TARGET" source="#shapes"/><input semantic="MORPH_WEIGHT" source="#blend"/></targets></morph></controller>
        <controller id="skin"><skin source="#morph">{}{}{}
        <joints><input semantic="JOINT" source="#names"/><input semantic="INV_BIND_MATRIX" source="#binds"/></joints>
        <vertex_weights><input semantic="JOINT" source="#names" offset="0"/><input semantic="WEIGHT" source="#weights" offset="1"/>
        <vcount>1 1 1</vcount><v>0 0 0 0 0 0</v></vertex_weights></skin></controller></library_controllers>"##,
        source("shapes", 1, "tall"),
        source("blend", 1, "0.5"),
        source("names", 1, "arm"),
        source("binds", 16, "0 -1 0 1  1 0 0 2  0 0 1 3  0 0 0 1"),
        source("weights", 1, "1"),
    );
    let optics = r#"<library_cameras><camera id="lens"><optics><technique_common><orthographic><ymag>3</ymag>
        <znear>0.5</znear><zfar sid="far">40</zfar></orthographic></technique_common></optics></camera></library_cameras>
        <library_lights><light id="lamp"><technique_common><spot><color>1 1 1</color><linear_attenuation>0.5</linear_attenuation>
        <quadratic_attenuation>0.25</quadratic_attenuation><falloff_angle>50</falloff_angle></spot></technique_common></light></library_lights>"#;
    let keys = channel("arm/turn.ANGLE", "0 0.1", 1, "10 80", &[])
        + &channel("arm/at.Z", "0 0.1", 1, "3 5", &[])
        + &channel("lens/far", "0 0.1", 1, "40 60", &[]);
    let nodes = format!(
        r##"<node id="arm" sid="arm" name="Arm"><translate sid="at">1 2 3</translate><rotate sid="turn">0.6 0 0.8 10</rotate>
        <scale>1 2 4</scale>{MESH}<node name="Eye"><translate>4 5 6</translate>{CAMERA}</node></node>
        <node name="Lamp"><translate>7 8 9</translate><rotate>1 0 0 30</rotate><instance_light url="#lamp"/></node>
        <node name="Figure"><instance_controller url="#skin"/></node>"##
    );
    dae(asset, &(meshes + &controllers + optics + &keys), &nodes)
}

/// Returns the words and the numbers of an import's documents, apart.
fn contents(output: &Output) -> (String, Vec<f64>) {
    let mut text = String::new();
    for (node, world, _) in output.nodes() {
        text += &format!("{} {world:?} {:?}\n", node.name, node.kind);
    }
    for frame in &output.tracks.frames {
        let axes = glam::DMat3::from_quat(frame.rotation);
        text += &format!("{:?} {axes:?} {:?} {:?} {:?}\n", frame.position, frame.lens, frame.near, frame.far);
    }
    text += &format!("{:?}", output.tracks.cameras);
    for document in output.import.documents.values() {
        match document {
            Document::Geometry(geometry) => text += &format!("{geometry:?}"),
            Document::Clip(clip) => {
                let poses = clip.tracks.iter().flat_map(|track| (0..clip.frames).map(|frame| track.at(frame.into())));
                text.extend(poses.map(|pose| format!("{:?}", pose.to_affine())));
            }
            _ => {}
        }
    }
    let words = text.split([' ', ',', '(', ')', '[', ']', '{', '}', '\n']);
    let numbers = words.clone().filter_map(|word| word.parse().ok()).collect();
    (words.filter(|word| word.parse::<f64>().is_err()).collect(), numbers)
}

#[test]
fn an_up_axis_and_a_scale_give_what_the_file_would_if_it_stated_them() {
    let axes = [UpAxis::X, UpAxis::Y, UpAxis::Z];
    let asset = |up: UpAxis, metres: f64| format!(r#"<unit meter="{metres}"/><up_axis>{up}_UP</up_axis>"#);
    for (stated, meant) in axes.into_iter().flat_map(|stated| axes.map(|meant| (stated, meant))) {
        let corrected = import_with(everything(&asset(stated, 0.5)), |options| {
            options.up = Some(meant);
            options.scale = Some(6.0);
        });
        let ((words, numbers), (wanted_words, wanted)) =
            (contents(&corrected), contents(&import(&everything(&asset(meant, 3.0)))));
        assert_eq!((words, numbers.len()), (wanted_words, wanted.len()), "{stated} as {meant}");
        for (index, (got, wanted)) in numbers.into_iter().zip(wanted).enumerate() {
            assert!((got - wanted).abs() < 2e-3, "{stated} as {meant}: number {index} is {got}, not {wanted}");
        }
    }
}

#[test]
fn lights_and_cameras_can_be_left_out_with_their_keys() {
    let count = |output: &Output, tag| output.nodes().iter().filter(|(node, ..)| node.kind.tag() == tag).count();
    let whole = import(&everything(""));
    let dark = import_with(everything(""), |options| options.no_lights = true);
    let blind = import_with(everything(""), |options| options.no_cameras = true);
    assert_eq!([&whole, &dark, &blind].map(|it| [count(it, "Light"), count(it, "Camera")]), [[1, 1], [0, 1], [1, 0]]);
    assert_eq!((blind.tracks.cameras.len(), blind.said(), dark.said()), (0, whole.said(), whole.said()));
    assert!(blind.nodes().iter().any(|(node, ..)| node.name == "Eye" && node.kind == Kind::Group));
    assert_eq!(blind.triangles(), whole.triangles());
}

#[test]
fn a_value_that_no_import_could_use_is_refused() {
    let refusal = |choose: &dyn Fn(&mut ImportOptions)| {
        Import::from_bytes("x", everything("").into(), &options(choose)).unwrap_err().to_string()
    };
    for scale in [0.0, -1.0, f64::NAN, f64::INFINITY, 1e10] {
        mentions(&refusal(&|options| options.scale = Some(scale)), &["scale", "1e-9 to 1e9"]);
    }
    mentions(&refusal(&|options| options.textures.push("no/such".into())), &["no/such", "folder"]);
    mentions(&"W".parse::<UpAxis>().unwrap_err().to_string(), &["\"W\"", "X, Y or Z"]);
}
