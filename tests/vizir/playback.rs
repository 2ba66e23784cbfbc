use crate::support::*;
use proptest::{prelude::*, test_runner::RngSeed};
use std::{sync::LazyLock, time::Duration};
use vizir::{Event, Player, Repeat, Scene, Segment};

fn open_with_tracks(cameras: &str, frames: &str) -> vizir::Result<Scene> {
    let fixture = Fixture::new();
    let text = format!(
        "<CameraAnimation fps=\"30\">\n<Cameras>{cameras}</Cameras>\n<Frames>{frames}</Frames></CameraAnimation>"
    );
    fixture.write("x.camera.xml", text);
    Scene::open(fixture.write("x.scene.xml", "<Group/>"))
}

/// Cameras A, B and C of 60 frames each. x is a frame's index in the array, and y is 0, 1000 or 2000.
static PLAYER: LazyLock<Player> = LazyLock::new(|| {
    let camera =
        |(at, name)| format!(r#"<Camera name="{name}" firstFrame="{}" frameCount="60" start="{at}"/>"#, 60 * at);
    let frame = |at: u32| {
        let y = at / 60 * 1000;
        let (sine, cosine) = (f64::from(at) * 0.4).sin_cos();
        format!(r#"<Frame tx="{at}" ty="{y}" qy="{sine}" qw="{cosine}" yfov="{}"/>"#, 20 + at / 2)
    };
    let cameras: String = (0..).zip(["A", "B", "C"]).map(camera).collect();
    open_with_tracks(&cameras, &(0..180).map(frame).collect::<String>()).unwrap().player()
});

fn playing(segment: Segment) -> Player {
    let mut player = PLAYER.clone();
    player.play(&segment.camera("B")).unwrap();
    player
}

fn between(from: i64, to: i64) -> Segment {
    Segment::default().from(from).to(to)
}

fn speeds() -> impl Strategy<Value = f64> {
    prop_oneof![Just(25.0), Just(30.0), Just(50.0), Just(60.0), 0.5..500.0]
}

fn repeats() -> impl Strategy<Value = Repeat> {
    prop_oneof![Just(Repeat::Once), Just(Repeat::Loop), Just(Repeat::PingPong)]
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Default::default() })]

    #[test]
    fn reverse_mirrors_forward(from in 0..60i64, to in 0..60i64, fps in speeds(), share in 0.0..1.0) {
let mut forward = playing(between(from, to).fps(fps));
let mut back = playing(between(to, from).fps(fps));
        let length = from.abs_diff(to) as f64 / fps;
        forward.advance(Duration::from_secs_f64(length * share));
        back.advance(Duration::from_secs_f64(length * (1.0 - share)));
        assert_near(forward.view().position(), back.view().position());
        assert_near(forward.view().forward(), back.view().forward());
    }

    #[test]
    fn no_pose_takes_in_a_neighbours_frame(
        from in 0..=60i64, to in 0..=60i64, fps in speeds(), repeat in repeats(),
        steps in prop::collection::vec(0..400_000_000u64, 50),
    ) {
        let mut player = playing(between(from, to).fps(fps).repeat(repeat));
        for step in steps {
            player.advance(Duration::from_nanos(step));
            let [x, y, _] = player.view().position();
            prop_assert!((y - 1000.0).abs() < 1e-9);
            prop_assert!(x > (60 + from.min(to).min(59)) as f64 - 1e-9 && x < (60 + from.max(to).min(59)) as f64 + 1e-9);
        }
    }

    #[test]
    fn the_pose_does_not_depend_on_the_steps(
        fps in speeds(), repeat in repeats(), steps in prop::collection::vec(0..100_000_000u64, 0..80),
    ) {
        let mut stepped = playing(between(50, 3).fps(fps).repeat(repeat));
        let mut jumped = stepped.clone();
for &step in steps.iter() { stepped.advance(Duration::from_nanos(step)); }
        jumped.advance(Duration::from_nanos(steps.iter().sum()));
        prop_assert_eq!(stepped.view(), jumped.view());
    }
}

#[test]
fn a_segment_shows_both_its_ends_and_n_means_the_last_frame() {
    let shown =
        |segment| playing(segment).shots(None).unwrap().map(|it| it.view.position()[0] as i32).collect::<Vec<_>>();
    assert_eq!(shown(between(0, 60)), Vec::from_iter(60..120));
    assert_eq!(shown(between(60, 0)), Vec::from_iter((60..120).rev()));
    assert_eq!(shown(between(5, 7).reversed()), [67, 66, 65]);
    assert_eq!(shown(between(60, 59)), [119]);
}

#[test]
fn the_speed_does_not_depend_on_the_screens_rate() {
    for (fps, hertz) in [(25.0, 60), (30.0, 144), (50.0, 75), (60.0, 24)] {
        let mut player = playing(Segment::default().fps(fps));
        for _ in 0..hertz / 3 {
            player.advance(Duration::from_secs(1) / hertz);
        }
        assert!((player.frame() - fps / 3.0).abs() < 1e-4, "{fps} fps at {hertz} Hz");
    }
}

#[test]
fn ten_hours_of_steps_do_not_drift() {
    let mut player = playing(Segment::default().fps(25.0).repeat(Repeat::Loop));
    let laps = (0..10 * 3600 * 50 + 14).filter_map(|_| player.advance(Duration::from_millis(20))).count();
    assert_eq!((player.frame(), laps), (7.0, 10 * 3600 * 25 / 60));
}

#[test]
fn a_bad_request_states_the_range_and_disturbs_nothing() {
    let mut player = playing(between(10, 50));
    player.advance(Duration::from_millis(100));
    let before = player.view();
    for (segment, words) in [
        (between(0, 61).camera("B"), "0 to 60"),
        (between(-1, 5).camera("A"), "0 to 60"),
        (between(0, 5).camera("D"), "A, B, C"),
        (between(0, 5).fps(f64::NAN), "speed"),
    ] {
        assert_mentions(&player.play(&segment).unwrap_err().to_string(), &[words]);
    }
    assert_mentions(&player.seek(9.0).unwrap_err().to_string(), &["10 to 50"]);
    assert_eq!(player.view(), before);
    player.advance(Duration::from_millis(100));
    assert_eq!(player.frame(), 16.0);
}

#[test]
fn it_pauses_seeks_changes_speed_and_reports_the_end_once() {
    let mut player = playing(between(20, 0));
    let tenth = Duration::from_millis(100);
    player.set_paused(true);
    assert_eq!((player.advance(tenth), player.frame()), (None, 20.0));
    player.set_paused(false);
    player.seek(12.0).unwrap();
    assert_eq!((player.advance(tenth), player.frame()), (None, 9.0));
    player.set_fps(50.0).unwrap();
    assert_eq!((player.advance(tenth), player.frame()), (None, 4.0));
    assert_eq!((player.advance(tenth), player.frame()), (Some(Event::Finished), 0.0));
    assert_eq!((player.advance(tenth), player.is_finished()), (None, true));
}

#[test]
fn it_loops_and_ping_pongs() {
    let frames = |repeat| {
        let mut player = playing(between(1, 3).fps(10.0).repeat(repeat));
        [(); 6].map(|()| (player.advance(Duration::from_millis(100)), player.frame()).1)
    };
    assert_eq!(frames(Repeat::Loop), [2.0, 3.0, 1.0, 2.0, 3.0, 1.0]);
    assert_eq!(frames(Repeat::PingPong), [2.0, 3.0, 2.0, 1.0, 2.0, 3.0]);
}

#[test]
fn between_frames_it_interpolates_the_short_way_except_into_a_cut() {
    // The second quaternion is a quarter turn, written the long way round.
    let frames = r#"<Frame yfov="40"/><Frame tx="2" qy="-1" qw="-1" yfov="60"/><Frame tx="9" yfov="10" cut="true"/>"#;
    let mut player =
        open_with_tracks(r#"<Camera name="A" firstFrame="0" frameCount="3" start="2"/>"#, frames).unwrap().player();
    player.seek(0.5).unwrap();
    let view = player.view();
    assert_near([view.position()[0], view.yfov_degrees().unwrap(), view.time()], [1.0, 50.0, 2.0 + 0.5 / 30.0]);
    assert_near(view.forward(), [-(0.5f64.sqrt()), 0.0, -(0.5f64.sqrt())]);
    player.seek(1.9).unwrap();
    assert_near(player.view().position(), [2.0, 0.0, 0.0]);
}

#[test]
fn a_window_outside_the_array_is_refused_with_its_line() {
    let error =
        open_with_tracks(r#"<Camera name="A" firstFrame="1" frameCount="1"/>"#, r#"<Frame yfov="40"/>"#).unwrap_err();
    assert_mentions(&error.to_string(), &["x.camera.xml:2:", "\"A\""]);
}
