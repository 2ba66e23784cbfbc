use super::text::*;
use crate::support::*;
use glam::{DVec3, Vec3};
use vizir_formats::{
    animation::{Clip, ClipTrack},
    scene::{Joint, Kind},
};

fn track<'a>(clip: &'a Clip, name: &str) -> &'a ClipTrack {
    let names = Vec::from_iter(clip.tracks.iter().map(|track| &track.name));
    clip.tracks.iter().find(|track| track.name == name).unwrap_or_else(|| panic!("no {name} in {names:?}"))
}

/// A clip keeps a value that is no transform as a translation.
fn value(track: &ClipTrack, frame: usize) -> DVec3 {
    Vec3::from(track.samples[frame].translation).into()
}

#[test]
fn takes_are_named_clips_and_the_active_one_plays() {
    let mut fbx = Fbx::new();
    fbx.active_take = "Lower";
    fbx.settings += "; TimeMode=10";
    let mesh = fbx.triangle();
    let [hook, still] = ["Hook", "Still"].map(|name| fbx.model(name, ROOT, "", &[mesh]));
    for (name, heights) in [("Raise", "0 4"), ("Lower", "0 -2")] {
        let take = fbx.take(name, 1.0);
        fbx.keys(take, hook, "Lcl Translation", LINEAR, &["0 0", heights, "0 0"]);
        fbx.keys(take, still, "Lcl Translation", LINEAR, &["0 0", "0 0", "0 0"]);
    }
    for (choice, height) in [(None, -2.0), (Some("Raise"), 4.0)] {
        for output in fbx.import_with(|options| options.clip = choice.map(Into::into)) {
            let clip = output.clip();
            assert_eq!((clip.frames, clip.tracks.len(), output.import.summary.fps), (26, 1, 25.0));
            near(value(track(&clip, "Hook"), 25), [0.0, height, 0.0]);
            assert_eq!(Vec::from_iter(output.scene.named_clips.iter().map(|clip| &clip.name)), ["Raise", "Lower"]);
        }
    }
}

#[test]
fn a_full_turn_between_two_keys_goes_round_the_pivot() {
    let mut fbx = Fbx::new();
    let mesh = fbx.triangle();
    let drum = fbx.model("Drum", ROOT, "RotationPivot=1,0,0", &[mesh]);
    let take = fbx.take("Turn", 1.0);
    fbx.keys(take, drum, "Lcl Rotation", LINEAR, &["0 0", "0 0", "0 360"]);
    for output in fbx.import() {
        near(value(track(&output.clip(), "Drum"), 15), [2.0, 0.0, 0.0]);
    }
}

#[test]
fn keys_far_outside_a_take_do_not_lengthen_it() {
    for (key_count, frames, warnings) in [(4, 91, &[][..]), (1000, 31, &["curve"])] {
        let mut fbx = Fbx::new();
        let mesh = fbx.triangle();
        let hook = fbx.model("Hook", ROOT, "", &[mesh]);
        let take = fbx.take("Raise", 1.0);
        fbx.keys(
            take,
            hook,
            "Lcl Translation",
            LINEAR,
            &[&String::from_iter((0..key_count).map(|key| format!("{key} ")))],
        );
        for output in fbx.import() {
            assert_eq!((output.clip().frames, &output.warnings[..]), (frames, warnings));
            near(value(track(&output.clip(), "Hook"), 15), [0.5, 0.0, 0.0]);
        }
    }
}

#[test]
fn visibility_materials_and_lights_have_keys() {
    let mut fbx = Fbx::from_max(100.0);
    let mesh = fbx.triangle();
    let paint =
        fbx.material("Paint", "DiffuseColor=0,0,0; TransparentColor=1,1,1; TransparencyFactor=0; ReflectionFactor=0");
    let sign = fbx.model("Sign", ROOT, "Visibility=1", &[mesh, paint]);
    let bulb = fbx.attribute("Light", "Intensity=100");
    fbx.model("Lamp", ROOT, "", &[bulb]);
    let take = fbx.take("Alarm", 1.0);
    fbx.keys(take, sign, "Visibility", STEP, &["1 0"]);
    fbx.keys(take, paint, "DiffuseColor", LINEAR, &["0 1", "0 0", "0 0"]);
    fbx.keys(take, paint, "TransparencyFactor", LINEAR, &["0 0.75"]);
    fbx.keys(take, paint, "ReflectionFactor", LINEAR, &["0 1"]);
    fbx.keys(take, bulb, "Intensity", LINEAR, &["100 300"]);
    for output in fbx.import() {
        let clip = output.clip();
        let ends = Vec::from_iter(clip.tracks.iter().map(|track| (value(track, 0).x, value(track, 30).x)));
        assert_eq!(ends, [(1.0, 0.0), (1.0, 3.0), (1.0, 0.25), (0.0, 1.0)]);
        assert_eq!(clip.tracks[0].cuts, [30]);
        assert_eq!(output.warnings, ["channel"]);
        mentions(&output.said(), &["ReflectionFactor of \"Paint\""]);
    }
}

#[test]
fn a_skin_has_its_bind_pose_and_leaves_unweighted_vertices_with_the_mesh() {
    let mut fbx = Fbx::from_max(10.0);
    let mesh = fbx.mesh("0 0 0  10 0 0  0 0 10", "0 1 -3", "");
    fbx.model("Hose", ROOT, "Lcl Translation=50,0,0", &[mesh]);
    let bone = fbx.model("Bone", ROOT, "Lcl Translation=50,0,30", &[]);
    let skin = fbx.object("Deformer", "", "Skin", "", "");
    let matrix = |name, translation| array(name, &format!("1 0 0 0  0 1 0 0  0 0 1 0  {translation} 1"));
    let arrays = array("Indexes", "2")
        + &array("Weights", "1")
        + &matrix("Transform", "0 0 -10")
        + &matrix("TransformLink", "50 0 10");
    let cluster = fbx.object("Deformer", "", "Cluster", "", &arrays);
    for (source, destination) in [(skin, mesh), (cluster, skin), (bone, cluster)] {
        fbx.connect(source, destination);
    }
    for output in fbx.import() {
        let nodes = output.nodes();
        let geometry = output.geometry(nodes.iter().find(|(node, ..)| matches!(node.kind, Kind::Mesh(_))).unwrap().2);
        let model =
            nodes.iter().find_map(|(node, ..)| if let Kind::Model(it) = &node.kind { Some(it) } else { None }).unwrap();
        let posed = |vertex: usize| {
            let joint = geometry.joint_indices[vertex][0];
            let world = nodes
                .iter()
                .find(|(node, ..)| node.kind == Kind::Joint(Joint::Id(model.joints[joint as usize])))
                .unwrap()
                .1;
            let bound = glam::Mat4::from_cols_array(&geometry.joints[joint as usize])
                .transform_point3(geometry.positions[vertex].into());
            world.transform_point3(bound.into())
        };
        near(posed(1), [6.0, 0.0, 0.0]);
        near(posed(2), [5.0, 3.0, 0.0]);
    }
}

#[test]
fn a_morph_channel_passes_through_its_in_between_shapes() {
    let mut fbx = Fbx::from_max(10.0);
    let mesh = fbx.triangle();
    fbx.model("Bag", ROOT, "", &[mesh]);
    let morpher = fbx.object("Deformer", "", "BlendShape", "", "");
    let channel =
        fbx.object("Deformer", "Fill", "BlendShapeChannel", "DeformPercent=0", &array("FullWeights", "25 100"));
    fbx.connect(morpher, mesh);
    fbx.connect(channel, morpher);
    for offset in ["10 0 0", "0 0 20"] {
        let shape = fbx.object("Geometry", "", "Shape", "", &(array("Indexes", "1") + &array("Vertices", offset)));
        fbx.connect(shape, channel);
    }
    let take = fbx.take("Inflate", 1.0);
    fbx.keys(take, channel, "DeformPercent", LINEAR, &["0 100"]);
    for output in fbx.import() {
        let morphs = output.geometry(output.nodes().last().unwrap().2).morphs;
        near(Vec3::from(morphs[1].differences[0][0]), [0.0, 2.0, 0.0]);
        let clip = output.clip();
        for (frame, partial, full) in [(3, 0.4, 0.0), (15, 2.0 / 3.0, 1.0 / 3.0), (30, 0.0, 1.0)] {
            close(value(track(&clip, "Fill.25"), frame).x, partial);
            close(value(track(&clip, "Fill"), frame).x, full);
        }
    }
}
