//! Named clips, curves that repeat, and keys on values other than transforms.

use crate::support::*;
use vizir_formats::{
    SourceLocation,
    animation::{Clip, ClipTrack},
    scene::{LightValue, NodeValue},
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
        let extra = r#"<extra><technique><visibility>1</visibility></technique></extra>"#;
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

/// A triangle of one material, and two instances of a spot light.
fn stage(exporter: &str, slots: &str, channels: &str) -> Output {
    let libraries = format!(
        r##"<library_effects><effect id="fx"><profile_COMMON><newparam sid="glow"><float4>0 0 0 1</float4></newparam>
        <technique sid="common"><phong><emission><param ref="glow"/></emission>{slots}</phong></technique></profile_COMMON>
        </effect></library_effects>
        <library_materials><material id="Paint"><instance_effect url="#fx"/></material></library_materials>
        <library_lights><light id="lamp"><technique_common><spot><color sid="color">1 1 1</color>
        <falloff_angle sid="cone">40</falloff_angle></spot></technique_common>
        <extra><technique><intensity>2</intensity></technique></extra></light></library_lights>{}{channels}"##,
        triangle("mesh")
    );
    let nodes = r##"<node><instance_geometry url="#mesh"><bind_material><technique_common>
        <instance_material symbol="m" target="#Paint"/></technique_common></bind_material></instance_geometry></node>
        <node name="A"><instance_light url="#lamp"/></node><node name="B"><instance_light url="#lamp"/></node>"##;
    import_at(&dae(&tool(exporter), &libraries, nodes), Some(1.0))
}

/// Returns each animated value of the scene's nodes, with its last sample.
fn last_values(output: &Output) -> Vec<(NodeValue, [f32; 3])> {
    let clip = output.clip();
    let animated = output.nodes().into_iter().flat_map(|(node, ..)| node.animated.clone());
    let rounded = |value: f32| (value * 1e3).round() / 1e3;
    animated.map(|it| (it.value, track(&clip, &it.track).samples.last().unwrap().translation.map(rounded))).collect()
}

fn uniform(name: &str, components: &[u8]) -> NodeValue {
    NodeValue::Uniform { name: name.into(), components: components.into() }
}

const SLOTS: &str = r#"<ambient><color sid="ambient">0 0 0 1</color></ambient><diffuse><color sid="diffuse">1 1 1 1</color></diffuse>
    <specular><color>0 0 0 1</color></specular><shininess><float sid="shininess">64</float></shininess>
    <transparent opaque="A_ONE"><color sid="filter">1 1 1 1</color></transparent>
    <transparency><float sid="transparency">1</float></transparency>"#;

#[test]
fn a_material_s_keys_drive_only_the_components_that_they_change() {
    for (target, stride, values, wanted) in [
        ("fx/common/diffuse", 3, "1 1 1 0.5 0 1", (uniform("matDiffuseCol", &[0, 1, 2]), [0.214, 0.0, 1.0])),
        ("fx/standard/diffuse.G", 1, "1 0", (uniform("matDiffuseCol", &[0, 1, 2]), [1.0, 0.0, 1.0])),
        ("fx/glow", 4, "0 0 0 1 1 0 0 1", (uniform("matEmissiveCol", &[0, 1, 2]), [1.0, 0.0, 0.0])),
        ("fx/common/specular", 3, "0 0 0 0 1 0", (uniform("matSpecParams", &[0, 1, 2]), [0.0, 1.0, 0.0])),
        ("fx/shininess", 1, "64 90", (uniform("matSpecParams", &[3]), [90.0, 0.0, 0.0])),
        ("fx/common/filter.A", 1, "1 0.25", (uniform("matDiffuseCol", &[3]), [0.25, 0.0, 0.0])),
    ] {
        let output = stage("", SLOTS, &channel(target, "0 1", stride, values, &[]));
        assert_eq!((last_values(&output), output.said()), (vec![wanted], String::new()), "{target}");
    }
    let unused = stage("", SLOTS, &keys("a", "fx/ambient.R", "0 1", "0 1"));
    assert_eq!((unused.scene.clip, unused.warnings), (None, vec!["channel"]));
}

#[test]
fn a_material_s_class_suits_every_key_of_its_opacity() {
    for (stated, values, class) in
        [("1", "1 0", "Translucent.Cutout"), ("0.5", "0.5 1", "Translucent.Cutout"), ("0.5", "0.5 0", "Translucent")]
    {
        let slots = SLOTS.replace(r#""transparency">1"#, &format!(r#""transparency">{stated}"#));
        assert_eq!(stage("", &slots, &keys("a", "fx/common/transparency", "0 1", values)).materials()[0].class, class);
    }
    let slots = SLOTS.replace("A_ONE", "RGB_ONE");
    let tinted = stage("", &slots, &channel("fx/filter", "0 1", 3, "1 1 1 0 1 0", &[]));
    assert_eq!(last_values(&tinted)[1], (uniform("matOpacityCol", &[0, 1, 2]), [0.0, 1.398, 0.0]));
    assert!(tinted.materials()[0].flags.iter().any(|flag| flag.ends_with("Tinted")));
}

#[test]
fn opencollada_s_keys_of_opacity_are_found_though_they_aim_at_the_specular_colour() {
    let output = stage("OpenCOLLADA for 3ds Max", SLOTS, &keys("a", "fx/common/specular", "0 1", "1 0.5"));
    assert_eq!(last_values(&output), [(uniform("matDiffuseCol", &[3]), [0.5, 0.0, 0.0])]);
}

#[test]
fn a_light_s_keys_drive_all_its_instances() {
    for (target, values, value, wanted) in [
        ("lamp/color.R", "1 0", LightValue::Color, [0.0, 2.0, 2.0]),
        ("lamp/intensity", "2 5", LightValue::Color, [5.0; 3]),
        ("lamp/cone", "40 20", LightValue::Cone, [20.0, 18.0, 0.0]),
    ] {
        let output = stage("", SLOTS, &keys("a", target, "0 1", values));
        assert_eq!(last_values(&output), vec![(NodeValue::Light(value), wanted); 2], "{target}");
    }
}

#[test]
fn a_clip_that_holds_a_light_as_it_is_can_be_played_over_one_that_changes_it() {
    let curves = keys("blink", "lamp/color.R", "0 1", "1 0") + &keys("steady", "lamp/color.R", "0 1", "1 1");
    let output =
        stage("", SLOTS, &(curves + &clip_element("Blink", "", &["blink"]) + &clip_element("Steady", "", &["steady"])));
    assert_eq!((xs(&output.clip(), "A.Color"), xs(&named(&output, "Steady"), "A.Color")), (vec![2.0, 0.0], vec![2.0]));
}

#[test]
fn a_node_that_grows_from_nothing_does_not_spin() {
    let node = format!(r#"<node id="n"><rotate>0 1 0 90</rotate><scale sid="size">1 1 1</scale>{MESH}</node>"#);
    let sizes = channel("n/size", "0 1 2 3", 3, "0 0 0 1 1 1 0 0 0 0 0 0", &[]);
    let samples = import_at(&dae("", &(triangle("mesh") + &sizes), &node), Some(1.0)).clip().tracks.remove(0).samples;
    assert!(samples.iter().all(|sample| sample.rotation == samples[1].rotation));
}

#[test]
fn an_object_that_only_reflections_should_not_show_is_reported() {
    let said =
        |properties: &str| import(&dae("", "", &format!("<node>{}</node>", extra("OpenCOLLADA", properties)))).said();
    let unreflected = "<secondary_visibility>0</secondary_visibility>";
    mentions(&said(unreflected), &["unsupported", "reflections"]);
    assert_eq!(said(&format!("{unreflected}<primary_visibility>0</primary_visibility>")), "");
}
