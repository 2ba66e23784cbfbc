use crate::support::*;
use glam::DVec3;
use vizir_formats::track::Frame;

const IDENTITY: &str = "1 0 0 0  0 1 0 0  0 0 1 0  0 0 0 1";

/// A camera under one of each transform, sampled four times a second.
fn animated(channels: &str) -> Output {
    let stack = format!(
        r#"<translate sid="at">0 0 0</translate><rotate sid="turn">0 1 0 0</rotate><matrix sid="m.1">{IDENTITY}</matrix>"#
    );
    import_at(
        &dae("", &(LENS.to_owned() + channels), &format!(r#"<node id="Cam.01">{stack}{CAMERA}</node>"#)),
        Some(4.0),
    )
}

#[track_caller]
fn assert_xs(frames: &[Frame], wanted: &[f64]) {
    assert_eq!(frames.len(), wanted.len());
    frames.iter().zip(wanted).for_each(|(frame, x)| close(frame.position.x, *x));
}

#[test]
fn every_form_of_address_reaches_its_number() {
    let matrices = format!("{IDENTITY} 1 0 0 4  0 1 0 0  0 0 1 0  0 0 0 1");
    for (target, stride, values) in [
        ("Cam.01/at", 3, "0 0 0 4 0 0"),
        ("Cam.01/at.X", 1, "0 4"),
        ("Cam.01/at(0)", 1, "0 4"),
        ("Cam.01/m.1", 16, &*matrices),
        ("Cam.01/m.1", 1, &*matrices),
        ("Cam.01/m.1(3)", 1, "0 4"),
        ("Cam.01/m.1(3)(0)", 1, "0 4"),
        ("Cam.01/m.1(0)(3)", 1, "0 4"),
    ] {
        let output = animated(&channel(target, "0 1", stride, values, &[]));
        assert_eq!(output.warnings, [""; 0], "{target}");
        assert_xs(output.frames(0), &[0.0, 1.0, 2.0, 3.0, 4.0]);
    }
}

#[test]
fn a_full_turn_between_two_keys_is_a_full_turn() {
    for target in ["Cam.01/turn.ANGLE", "Cam.01/turn"] {
        let output = animated(&channel(target, "0 1", 1, "0 360", &[]));
        near(output.frames(0)[1].rotation * DVec3::NEG_Z, [-1.0, 0.0, 0.0]);
        near(output.frames(0)[2].rotation * DVec3::NEG_Z, [0.0, 0.0, 1.0]);
    }
}

#[test]
fn matrix_keys_turn_at_a_steady_rate() {
    let output =
        animated(&channel("Cam.01/m.1", "0 1", 16, &format!("{IDENTITY} 0 0 1 0  0 1 0 0  -1 0 0 0  0 0 0 1"), &[]));
    close(output.frames(0)[1].rotation.angle_between(glam::DQuat::IDENTITY).to_degrees(), 22.5);
}

#[test]
fn bezier_and_hermite_curves_follow_their_tangents() {
    // Each of these is 3s² - 2s³, with time running evenly.
    for (kind, stride, arriving, leaving) in [
        ("BEZIER", 2, "99 1.#QNAN 0.6666667 1", "0.3333333 0 -5 5"),
        ("BEZIER", 1, "0 1", "0 1"),
        ("HERMITE", 1, "0 0", "0 0"),
        ("HERMITE", 2, "1 0 1 0", "1 0 1 0"),
    ] {
        let inputs = [
            ("INTERPOLATION", 1, &*format!("{kind} {kind}")),
            ("IN_TANGENT", stride, arriving),
            ("OUT_TANGENT", stride, leaving),
        ];
        assert_xs(
            animated(&channel("Cam.01/at.X", "0 1", 1, "0 1", &inputs)).frames(0),
            &[0.0, 0.15625, 0.5, 0.84375, 1.0],
        );
    }
    // With both handles at the first key, time and value are both s³, so the value equals the time.
    let inputs = [("INTERPOLATION", 1, "BEZIER BEZIER"), ("IN_TANGENT", 2, "0 0 0 0"), ("OUT_TANGENT", 2, "0 0 0 0")];
    assert_xs(animated(&channel("Cam.01/at.X", "0 1", 1, "0 1", &inputs)).frames(0), &[0.0, 0.25, 0.5, 0.75, 1.0]);
    // A slope of 4 at the start adds 4(s³ - 2s² + s).
    let inputs = [("INTERPOLATION", 1, "HERMITE HERMITE"), ("IN_TANGENT", 1, "0 0"), ("OUT_TANGENT", 1, "4 0")];
    close(animated(&channel("Cam.01/at.X", "0 1", 1, "0 1", &inputs)).frames(0)[2].position.x, 1.0);
}

#[test]
fn kinds_mix_within_a_curve_and_a_jump_is_a_cut() {
    let stepped =
        animated(&channel("Cam.01/at.X", "0 0.5 1", 1, "0 2 10", &[("INTERPOLATION", 1, "LINEAR STEP LINEAR")]));
    assert_xs(stepped.frames(0), &[0.0, 1.0, 2.0, 2.0, 10.0]);
    assert_eq!(stepped.frames(0).iter().map(|it| it.cut).collect::<Vec<_>>(), [false, false, false, false, true]);
    let doubled = animated(&channel("Cam.01/at.X", "0 0.3 0.3 1", 1, "0 0 7 7", &[]));
    assert_eq!(doubled.frames(0).iter().map(|it| it.cut).collect::<Vec<_>>(), [false, false, true, false, false]);
}

#[test]
fn frames_cover_the_keys_on_the_grid() {
    let output = animated(&channel("Cam.01/at.X", "0.6 1.1", 1, "0 5", &[]));
    assert_eq!(output.tracks.cameras[0].start, 0.5);
    assert_xs(output.frames(0), &[0.0, 1.5, 4.0, 5.0]);
}

#[test]
fn the_rate_is_that_of_baked_keys_however_they_are_rounded() {
    for (step, count, wanted) in
        [(0.04, 50, 25.0), (1.0 / 24.0, 9000, 24.0), (1.001 / 30.0, 300, 30.0 / 1.001), (1.0, 4, 30.0)]
    {
        let times: String = (0..count).map(|key| format!("{:.5e} ", f64::from(key) * step)).collect();
        let values: String = (0..count).map(|key| format!("{key} ")).collect();
        let node = format!(r#"<node id="c"><translate sid="at">0 0 0</translate>{CAMERA}</node>"#);
        let output = import(&dae("", &(LENS.to_owned() + &channel("c/at.X", &times, 1, &values, &[])), &node));
        assert_eq!(output.tracks.fps, wanted);
        if step < 1.0 {
            assert_xs(output.frames(0), &(0..count).map(f64::from).collect::<Vec<_>>());
        }
    }
}

#[test]
fn a_sampler_can_repeat_its_curve() {
    for (behavior, wanted) in
        [("CYCLE", 1.0), ("CYCLE_RELATIVE", 5.0), ("OSCILLATE", 3.0), ("GRADIENT", 5.0), ("CONSTANT", 4.0)]
    {
        let short = channel("Cam.01/at.X", "0 1", 1, "0 4", &[])
            .replace("<sampler ", &format!("<sampler post_behavior=\"{behavior}\" "));
        close(animated(&(short + &channel("Cam.01/at.Y", "0 2", 1, "0 1", &[]))).frames(0)[5].position.x, wanted);
    }
}

#[test]
fn a_camera_follows_its_parent_and_its_lens_moves() {
    let channels = channel("arm/turn.ANGLE", "0 1", 1, "0 90", &[]) + &channel("lens/xfov", "0 1", 1, "60 20", &[]);
    let nodes = format!(
        r#"<node id="arm"><rotate sid="turn">0 0 1 0</rotate><node><translate>2 0 0</translate>{CAMERA}</node></node>"#
    );
    let output = import_at(&dae(Z_UP, &(LENS.to_owned() + &channels), &nodes), Some(2.0));
    near(output.frames(0)[1].position, [2f64.sqrt(), 0.0, -2f64.sqrt()]);
    assert_eq!((output.frames(0)[1].lens.x, output.scene.clip), (Some(40.0), None));
}

#[test]
fn moving_objects_get_a_clip_on_the_scene_s_clock() {
    let node = format!(r#"<node id="hook" name="Hook"><translate sid="at">0 0 9</translate>{MESH}</node>"#);
    let output =
        import_at(&dae(Z_UP, &(triangle("mesh") + &channel("hook/at.Z", "1 2", 1, "0 4", &[])), &node), Some(2.0));
    let (link, clip) = (output.scene.clip.clone().unwrap(), output.clip());
    assert_eq!((link.start, link.fps, clip.frames, &*clip.tracks[0].name), (1.0, 2.0, 3, "Hook"));
    assert_eq!(
        (clip.tracks[0].samples[1].translation, output.nodes()[1].0.track.as_deref()),
        ([0.0, 2.0, 0.0], Some("Hook"))
    );
    near(output.triangles()[0][0], [0.0, 9.0, 0.0]);
}

#[test]
fn channels_that_lead_nowhere_or_have_no_keys_are_reported_and_change_nothing() {
    let channels = [
        channel("Cam.01/gone.X", "0 1", 1, "0 4", &[]),
        channel("Cam.01/at.X", "", 1, "", &[]),
        channel("Cam.01/at", "0 1", 2, "0 0 1 1", &[]),
    ];
    for channel in channels {
        let output = animated(&channel);
        assert_eq!((output.frames(0).len(), output.warnings.clone()), (1, vec!["channel"]));
    }
    let tension = animated(&channel("Cam.01/at.X", "0 1", 1, "0 4", &[("INTERPOLATION", 1, "TCB TCB")]));
    assert_eq!((tension.frames(0)[4].position.x, tension.warnings.clone()), (4.0, vec!["curve"]));
}

fn cuts(frames: &[Frame]) -> Vec<usize> {
    (0..frames.len()).filter(|&frame| frames[frame].cut).collect()
}

#[test]
fn a_few_even_keys_are_not_taken_for_baked_ones() {
    for (kind, count, wanted) in [("LINEAR", 3, 30.0), ("LINEAR", 12, 10.0), ("BEZIER", 12, 30.0), ("BEZIER", 40, 10.0)]
    {
        let times: String = (0..count).map(|key| format!("{} ", f64::from(key) / 10.0)).collect();
        let inputs = [
            ("INTERPOLATION", 1, &*format!("{kind} ").repeat(count as usize)),
            ("IN_TANGENT", 1, &times),
            ("OUT_TANGENT", 1, &times),
        ];
        let node = format!(r#"<node id="c"><translate sid="at">0 0 0</translate>{CAMERA}</node>"#);
        let output = import(&dae("", &(LENS.to_owned() + &channel("c/at.X", &times, 1, &times, &inputs)), &node));
        assert_eq!(output.tracks.fps, wanted, "{count} {kind} keys");
    }
}

#[test]
fn an_object_holds_until_a_step_as_a_camera_does() {
    let keys = channel("hook/at.X", "0 0.5 1", 1, "0 2 10", &[("INTERPOLATION", 1, "LINEAR STEP LINEAR")]);
    let node = format!(r#"<node id="hook"><translate sid="at">0 0 0</translate>{MESH}</node>"#);
    let clip = import_at(&dae("", &(triangle("mesh") + &keys), &node), Some(4.0)).clip();
    assert_eq!((clip.tracks.len(), &*clip.tracks[0].cuts), (1, &[4][..]));
    assert_eq!([0.5, 3.9, 4.0].map(|frame| clip.tracks[0].at(frame).translation.x), [0.5, 2.0, 10.0]);
}

#[test]
fn each_component_can_have_its_own_interpolation() {
    let kinds = [("INTERPOLATION", 3, "LINEAR STEP LINEAR LINEAR STEP LINEAR")];
    let output = animated(&channel("Cam.01/at", "0 1", 3, "0 0 0 4 4 8", &kinds));
    near(output.frames(0)[2].position, [2.0, 0.0, 4.0]);
    assert_eq!(cuts(output.frames(0)), [4]);
}

#[test]
fn a_repeating_curve_is_cut_wherever_it_jumps() {
    for (behavior, kinds, values, wanted) in [
        ("CYCLE", "LINEAR LINEAR LINEAR", "0 2 4", &[5, 8, 12][..]),
        ("CYCLE", "LINEAR LINEAR LINEAR", "0 2 0", &[]),
        ("CYCLE_RELATIVE", "LINEAR LINEAR LINEAR", "0 2 4", &[]),
        ("CYCLE_RELATIVE", "STEP LINEAR LINEAR", "0 2 4", &[2, 6, 10]),
        ("OSCILLATE", "STEP LINEAR LINEAR", "0 2 4", &[2, 7, 10]),
    ] {
        let short = channel("Cam.01/at.X", "0 0.5 1", 1, values, &[("INTERPOLATION", 1, kinds)])
            .replace("<sampler ", &format!("<sampler post_behavior=\"{behavior}\" "));
        let output = animated(&(short + &channel("Cam.01/at.Y", "0 3", 1, "0 1", &[])));
        assert_eq!(cuts(output.frames(0)), wanted, "{behavior} {kinds} {values}");
    }
}

#[test]
fn keys_a_hair_out_of_order_are_a_cut_and_those_far_out_are_refused() {
    let output = animated(&channel("Cam.01/at.X", "0 0.3000001 0.3 1", 1, "0 0 7 7", &[]));
    assert_xs(output.frames(0), &[0.0, 0.0, 7.0, 7.0, 7.0]);
    let node = r#"<node id="n"><translate sid="at">0 0 0</translate></node>"#;
    mentions(&refusal(dae("", &channel("n/at.X", "0 2 1", 1, "0 1 2", &[]), node)), &["backwards", "from 2 s to 1 s"]);
}

#[test]
fn a_moving_scale_that_overflows_is_refused() {
    // Each cell fits single precision, and the length of their column does not.
    let node = r#"<node id="n"><translate sid="at">0 0 0</translate><matrix>3e38 0 0 0 3e38 1 0 0 0 0 1 0 0 0 0 1</matrix></node>"#;
    mentions(&refusal(dae("", &channel("n/at.X", "0 1", 1, "0 1", &[]), node)), &["x:7:", "\"n\"", "too large"]);
}
