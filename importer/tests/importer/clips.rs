//! Named clips, curves that repeat, and keys on values other than transforms.

use crate::support::*;
use vizir_formats::{
    SourceLocation,
    animation::{Clip, ClipTrack},
    scene::NodeValue,
};
use vizir_importer::Import;

/// A channel in an `<animation>` of this id.
fn keys(id: &str, target: &str, times: &str, values: &str) -> String {
    channel(target, times, 1, values, &[]).replace("<animation>", &format!(r#"<animation id="{id}">"#))
}

fn clip_element(name: &str, range: &str, animations: &[&str]) -> String {
    let instances: String = animations.iter().map(|id| format!(r##"<instance_animation url="#{id}"/>"##)).collect();
    format!(
        r#"<library_animation_clips><animation_clip name="{name}" {range}>{instances}</animation_clip></library_animation_clips>"#
    )
}

/// A gate, a hook and a camera, each of which can move.
fn yard(libraries: &[String]) -> String {
    let node =
        |id: &str, holds: &str| format!(r#"<node id="{id}"><translate sid="at">0 0 0</translate>{holds}</node>"#);
    let nodes = [node("gate", MESH), node("hook", MESH), node("eye", CAMERA)].concat();
    dae("", &[LENS, &triangle("mesh"), &libraries.concat()].concat(), &nodes)
}

fn import_yard(libraries: &[String], clip: Option<&str>) -> Output {
    import_with(yard(libraries), |options| {
        options.fps = Some(2.0);
        options.clip = clip.map(str::to_owned);
    })
}

fn named(output: &Output, name: &str) -> Clip {
    let link = output.scene.named_clips.iter().find(|clip| clip.name == name).unwrap();
    Clip::read(&SourceLocation::default(), &output.files[&link.resource]).unwrap()
}

#[track_caller]
fn track<'a>(clip: &'a Clip, name: &str) -> &'a ClipTrack {
    clip.tracks.iter().find(|track| track.name == name).unwrap()
}

#[track_caller]
fn xs(clip: &Clip, name: &str) -> Vec<f32> {
    track(clip, name).samples.iter().map(|sample| sample.translation[0]).collect()
}

fn rivals() -> [String; 8] {
    [
        keys("open", "gate/at.X", "0 1", "0 4"),
        keys("shut", "gate/at.X", "0 1", "0 -6"),
        keys("pan", "eye/at.X", "0 1", "0 2"),
        keys("tilt", "eye/at.Y", "0 0.5", "0 3"),
        keys("lift", "hook/at.X", "0 0.5", "0 1"),
        clip_element("Open", "", &["open", "pan"]),
        clip_element("Shut/2", r#"start="0" end="1""#, &["shut", "tilt"]),
        clip_element("Lift", "", &["lift"]),
    ]
}

#[test]
fn of_clips_that_compete_the_first_plays_with_those_that_do_not() {
    let output = import_yard(&rivals(), None);
    assert_eq!((xs(&output.clip(), "gate"), xs(&output.clip(), "hook")), (vec![0.0, 2.0, 4.0], vec![0.0, 1.0, 1.0]));
    near(output.frames(0)[2].position, [2.0, 0.0, 0.0]);
    assert_eq!(xs(&named(&output, "Shut/2"), "gate"), [0.0, -3.0, -6.0]);
    assert_eq!(xs(&named(&output, "Lift"), "hook"), [0.0, 1.0]);
    assert!(output.files.contains_key("animations/x/Shut_2.anim"));
    mentions(&output.import.summary.to_string(), &[r#"plays "Open", "Lift" in place of "Shut/2""#, "--clip"]);
}

#[test]
fn the_user_can_choose_the_clip_for_nodes_and_cameras() {
    let output = import_yard(&rivals(), Some("Shut/2"));
    assert_eq!(xs(&output.clip(), "gate"), [0.0, -3.0, -6.0]);
    near(output.frames(0).last().unwrap().position, [0.0, 3.0, 0.0]);
    let refusal = |libraries: &[String]| {
        let options = options(|options| options.clip = Some("Close".into()));
        Import::from_bytes("x", yard(libraries).into(), &options).unwrap_err().to_string()
    };
    mentions(&refusal(&rivals()), &["\"Close\"", "Open, Shut/2, Lift"]);
    mentions(&refusal(&[]), &["\"Close\"", "no named clips"]);
}

#[test]
fn ranges_of_one_timeline_all_play() {
    let ranges = [("All", 0, 3), ("Open", 0, 1), ("Shut", 1, 2)];
    let clips =
        ranges.map(|(name, start, end)| clip_element(name, &format!(r#"start="{start}" end="{end}""#), &["all"]));
    let output = import_yard(&[keys("all", "gate/at.X", "0 1 2 3", "0 4 0 8"), clips.concat()], None);
    assert_eq!(xs(&output.clip(), "gate"), [0.0, 2.0, 4.0, 2.0, 0.0, 4.0, 8.0]);
    assert_eq!(xs(&named(&output, "Shut"), "gate"), [4.0, 2.0, 0.0]);
    assert_eq!(output.import.summary.idle_clips, [""; 0]);
}

#[test]
fn clips_that_follow_each_other_on_a_node_are_joined_by_a_cut_where_they_differ() {
    for (second, cuts) in [("4 0", &[][..]), ("9 0", &[2])] {
        let clips = clip_element("Shut", "", &["shut"]) + &clip_element("Open", "", &["open"]);
        let curves = keys("open", "gate/at.X", "0 1", "0 4") + &keys("shut", "gate/at.X", "1 2", second);
        let clip = import_yard(&[curves, clips], None).clip();
        assert_eq!((xs(&clip, "gate")[1], xs(&clip, "gate")[4], &*clip.tracks[0].cuts), (2.0, 0.0, cuts));
    }
}

#[test]
fn channels_in_no_clip_play_with_every_clip_and_a_sole_clip_is_stored_once() {
    let loose = keys("sway", "gate/at.Y", "0 1", "0 2");
    let output =
        import_yard(&[keys("open", "gate/at.X", "0 1", "0 4"), loose, clip_element("Open", "", &["open"])], None);
    assert_eq!(output.clip().tracks[0].samples[2].translation, [4.0, 2.0, 0.0]);
    assert_eq!(output.scene.named_clips[0].resource, "x.anim");
}

/// Adds Maya's infinity to the times of a channel.
fn with_infinity(channel: &str, pre: &str, post: &str) -> String {
    let extra = format!("<pre_infinity>{pre}</pre_infinity><post_infinity>{post}</post_infinity>");
    channel.replacen("</source>", &format!(r#"<technique profile="MAYA">{extra}</technique></source>"#), 1)
}

#[test]
fn a_curve_goes_on_by_its_infinity_for_as_long_as_anything_moves() {
    for (kind, before, after) in [
        ("CONSTANT", 0.0, 4.0),
        ("LINEAR", -1.0, 5.0),
        ("CYCLE", 3.0, 1.0),
        ("CYCLE_RELATIVE", -1.0, 5.0),
        ("OSCILLATE", 1.0, 3.0),
    ] {
        let gate = with_infinity(&keys("a", "gate/at.X", "2 4", "0 4"), kind, kind);
        let output = import_yard(&[gate, keys("b", "eye/at.X", "0 6", "0 1")], None);
        let (clip, start) = (output.clip(), output.scene.clip.as_ref().unwrap().start);
        let x = |time: f64| clip.tracks[0].at(2.0 * (time - start)).translation.x;
        assert_eq!([x(1.5), x(4.5)], [before, after], "{kind}");
        assert!(!output.warnings.contains(&"curve"));
    }
    assert!(
        import_yard(&[with_infinity(&keys("a", "gate/at.X", "0 1", "0 4"), "", "SPIN")], None).said().contains("SPIN")
    );
}

#[test]
fn a_linear_infinity_follows_the_end_key_s_tangent() {
    let inputs = [("INTERPOLATION", 1, "HERMITE HERMITE"), ("IN_TANGENT", 1, "0 1"), ("OUT_TANGENT", 1, "2 0")];
    let eye = with_infinity(&channel("eye/at.X", "0 1", 1, "0 4", &inputs), "LINEAR", "LINEAR");
    let output = import_yard(&[eye, keys("b", "hook/at.X", "-1 3", "0 1")], None);
    close(output.frames(0)[0].position.x, -2.0);
    close(output.frames(0)[8].position.x, 6.0);
}

#[test]
fn a_periodic_track_repeats_for_ever() {
    for (kind, wanted) in
        [("CYCLE", [3.0, 0.0, 1.0]), ("OSCILLATE", [1.0, 4.0, 3.0]), ("CYCLE_RELATIVE", [0.0, 4.0, 4.0])]
    {
        let clip = import_yard(&[with_infinity(&keys("a", "gate/at.X", "0 2", "0 4"), kind, kind)], None).clip();
        let gate = &clip.tracks[0];
        assert_eq!([-801.0, 804.0, 805.0].map(|frame| gate.at(gate.wrapped(frame)).translation.x), wanted, "{kind}");
    }
}

#[test]
fn a_broken_link_costs_its_channel_alone() {
    let good = keys("a", "hook/at.X", "0 1", "0 4").replace("OUTPUT\"><", "kept\"><").replace("#OUTPUT\"", "#kept\"");
    for (old, new) in [
        ("\"#OUTPUT\"", "\"#gone\""),
        ("\"#INPUT\"", "\"#gone\""),
        ("\"#sampler\"", "\"#gone\""),
        ("gate/at", "gone/at"),
        ("semantic=\"OUTPUT\"", "semantic=\"OTHER\""),
        ("float_array", "unknown"),
    ] {
        let broken = keys("b", "gate/at.X", "0 1", "0 4").replace("-array", "-own").replace(old, new);
        let output = import_yard(&[good.clone(), broken, clip_element("Both", "", &["a", "b", "gone"])], None);
        assert_eq!((output.clip().tracks.len(), xs(&output.clip(), "hook")), (1, vec![0.0, 2.0, 4.0]), "{old}");
        let count: usize = output.import.warnings.as_slice().iter().map(|it| it.count()).sum();
        assert_eq!(count, import_yard(&[], None).import.warnings.as_slice()[0].count() + 2, "{}", output.said());
    }
    let no_kinds = channel("gate/at.X", "0 1", 1, "0 4", &[("INTERPOLATION", 1, "STEP STEP")]);
    let output = import_yard(&[no_kinds.replace("\"#INTERPOLATION\"", "\"#gone\"")], None);
    assert!(output.warnings.contains(&"broken-link") && xs(&output.clip(), "gate") == [0.0, 2.0, 4.0]);
}

#[test]
fn visibility_keys_switch_or_fade_a_node() {
    let blinking = |channel: String| {
        let extra = r#"<extra><technique><visibility sid="visibility">1</visibility></technique></extra>"#;
        let output = import_at(
            &dae("", &(triangle("mesh") + &channel), &format!(r#"<node id="n">{MESH}{extra}</node>"#)),
            Some(2.0),
        );
        let animated = &output.scene.root.children[0].animated[0];
        assert_eq!(animated.value, NodeValue::Visibility);
        (xs(&output.clip(), &animated.track), output.clip().tracks[0].cuts.clone())
    };
    assert_eq!(blinking(keys("a", "n/visibility", "0 0.5 1", "1 -1 1")), (vec![1.0, 0.0, 1.0], vec![1, 2]));
    assert_eq!(blinking(keys("a", "n/visibility", "0 1", "1 0")), (vec![1.0, 0.5, 0.0], vec![]));
    let switch = keys("a", "n/visibility", "0 1", "true false").replace("Name_array", "bool_array");
    assert_eq!(blinking(switch), (vec![1.0, 1.0, 0.0], vec![2]));
}

#[test]
fn clip_planes_move_and_stop_short_of_each_other() {
    let lens = LENS.replace("</xfov>", r#"</xfov><znear sid="znear">2</znear><zfar sid="zfar">10</zfar>"#);
    let planes = |asset: &str, channel: String| {
        let output = import_at(&dae(asset, &(lens.clone() + &channel), &format!("<node>{CAMERA}</node>")), Some(2.0));
        Vec::from_iter(output.frames(0).iter().map(|frame| (frame.near, frame.far)))
    };
    let cut = keys("a", "lens/znear", "0 1", "2 20");
    assert_eq!(planes("", cut.clone()), [(Some(2.0), None), (Some(11.0), Some(11.011)), (Some(20.0), Some(20.02))]);
    assert_eq!(planes(&tool("OpenCOLLADA for 3ds Max"), cut)[2], (Some(20.0), None));
    assert_eq!(planes(r#"<unit meter="0.5"/>"#, keys("a", "lens/zfar", "0 1", "10 30"))[1], (None, Some(10.0)));
}
