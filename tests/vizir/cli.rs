//! The subcommands of `vizir` that need no window.

mod films;

use crate::support::*;
use serde_json::{Value, json};
use std::process::Command;

fn plant() -> Fixture {
    let fixture = Fixture::new();
    max_export(&fixture);
    fixture
}

fn lines(text: &str) -> Vec<Value> {
    text.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn the_main_job_runs_from_a_max_export_to_pictures() {
    let fixture = plant();
    assert_mentions(&fixture.vizir("import plant.dae -o out")[0], &["plant.scene.xml", "2 cameras"]);
    assert_mentions(
        &std::fs::read_to_string(fixture.path("out/plant.camera.xml")).unwrap(),
        &[r#"<CameraAnimation version="1" fps="30">"#],
    );

    let info = &lines(&fixture.vizir("info out --json")[0])[0];
    assert_eq!(
        (&info["triangles"], &info["bounds"]),
        (&json!(4), &json!({"min": [-10.0, -10.0, -6.0], "max": [10.0, 10.0, -3.0]}))
    );
    assert_eq!([&info["cameras"][0]["frames"], &info["materials"][0]["translucent"]], [&json!(31), &json!(true)]);

    let poses = lines(&fixture.vizir("poses out --camera Camera01 --from 31 --to 0 --fps 60 --rate 4 --json")[0]);
    let forward = [0.0, 0.0, -1.0];
    let up = [0.0, 1.0, 0.0];
    let middle = json!({"time": 0.25, "frame": 15.0, "position": [1.0, 0.0, 0.0], "forward": forward, "up": up, "xfov_deg": 90.0, "yfov_deg": null});
    assert_eq!((poses.len(), &poses[1]), (3, &middle));

    fixture.vizir("render out --reverse --rate 2 --size 64x64 -o frames");
    let pink = |number| saved_pixel(&fixture.path(&format!("frames/frame_0000{number}.png")), [28, 32]) != [255; 3];
    assert_eq!([0, 1, 2].map(pink), [false, true, true]);
}

#[test]
fn a_video_has_each_picture_and_its_rate() {
    let fixture = plant();
    fixture.vizir("render plant.dae --to 9 --fps 25 --size 65x33 -o a.mp4");
    let mut probe = Command::new("ffprobe");
    probe.args("-v error -count_frames -show_entries stream=nb_read_frames,r_frame_rate -of csv=p=0".split(' '));
    assert_eq!(expect_exit(probe.arg(fixture.path("a.mp4")), 0)[0].trim(), "25/1,10");
    let [_, error] = expect_exit(fixture.command("render plant.dae --size 64x64 -o b.mp4").env("PATH", ""), 1);
    assert_mentions(&error, &["needs ffmpeg"]);
}

#[test]
fn the_demo_renders_with_no_display_and_says_where() {
    let fixture = Fixture::new();
    let [out, notes] = fixture.vizir("demo --frame 150 --size 160x90");
    assert_mentions(&out, &["vizir-demo"]);
    assert!(!notes.contains("warning"), "{notes}");
    let picture = image::open(fixture.path("vizir-demo/frame_00000.png")).unwrap().to_rgb8();
    assert!(picture.pixels().map(|it| it.0).collect::<std::collections::HashSet<_>>().len() > 1000);

    fixture.vizir("demo --export hall");
    let cameras = lines(&fixture.vizir("info hall --json")[0])[0]["cameras"].as_array().unwrap().clone();
    assert_eq!(cameras.iter().filter(|it| it["frames"] != 1).count(), 3);
}

#[test]
fn bad_input_gets_one_clear_error_and_status_1() {
    let fixture = plant();
    let whole = include_str!("plant.dae");
    fixture.write("empty.dae", "");
    fixture.write("cut.dae", &whole[..whole.find("<library_cameras>").unwrap()]);
    fixture.write("page.dae", "<html>\n</html>");
    fixture.write("broken/plant.dae", whole);
    fixture.write("broken/glass.png", b"\x89PNG\r\n\x1a\nnot one");
    for (line, words) in [
        ("import absent.dae -o out", &["absent.dae"][..]),
        ("import empty.dae -o out", &["empty.dae", "empty"]),
        ("import cut.dae -o out", &["cut.dae:"]),
        ("import page.dae -o out", &["page.dae:1:", "COLLADA"]),
        ("import broken/plant.dae -o out", &["glass.png"]),
        ("import plant.dae -o empty.dae/out", &["empty.dae"]),
        ("poses plant.dae --camera Camera03", &["Camera03", "Camera01, Camera02"]),
        ("poses plant.dae --from -1", &["0 to 31"]),
        ("render plant.dae --frame 0 -o empty.dae/a.png", &["empty.dae"]),
        ("render plant.dae --size 99999x1 -o a.png", &["99999"]),
        ("play plant.dae", &["no display", "vizir render"]),
        ("info .", &["exactly one"]),
    ] {
        let [out, error] = expect_exit(&mut fixture.command(line), 1);
        assert!(out.is_empty() && error.starts_with("error: ") && error.lines().count() == 1, "{line}: {error}");
        assert_mentions(&error, words);
    }
    assert!(!fixture.path("out/plant.scene.xml").exists());
}

#[test]
fn with_no_adapter_it_says_what_to_install_and_poses_still_work() {
    let fixture = plant();
    let [_, error] = expect_exit(fixture.command("render plant.dae -o a.png").env("WGPU_BACKEND", "noop"), 1);
    assert_mentions(&error, &["no graphics adapter", "mesa-vulkan-drivers"]);
    assert_eq!(expect_exit(fixture.command("poses plant.dae").env("WGPU_BACKEND", "noop"), 0)[0].lines().count(), 31);
}

#[test]
fn bad_usage_gets_status_2() {
    for line in ["", "render", "poses a --fps 0", "render a -o b --size 640", "poses a --frame 1 --from 2"] {
        assert_mentions(&expect_exit(&mut Fixture::new().command(line), 2)[1], &["--help"]);
    }
}

#[test]
fn a_missing_texture_is_a_warning_unless_strict() {
    let fixture = plant();
    std::fs::remove_file(fixture.path("glass.png")).unwrap();
    assert_mentions(
        &expect_exit(&mut fixture.command("import plant.dae -o out --strict"), 1)[1],
        &["missing-texture", "plant.dae:9:"],
    );
    assert!(!fixture.path("out").exists());
    assert_mentions(&fixture.vizir("import plant.dae -o out")[1], &["warning: [missing-texture]"]);
}

#[test]
fn importing_again_keeps_an_edited_material_and_says_so() {
    let fixture = plant();
    fixture.vizir("import plant.dae -o out");
    fixture.write("out/materials/plant/Wall.material.xml", std::fs::read(fixture.path("green.material.xml")).unwrap());
    assert_mentions(&fixture.vizir("import plant.dae -o out")[1], &["kept", "Wall.material.xml"]);
    fixture.vizir("render out --frame 0 --size 64x64 -o a.png");
    assert_eq!(saved_pixel(&fixture.path("a.png"), LEFT), [0, 255, 0]);
}

#[test]
fn a_recording_of_changed_content_is_filmed_only_with_ignore_changes() {
    let fixture = Fixture::new();
    let mut engine = crate::serving::engine_without_gpu(&fixture, &wall("red", 3.0));
    engine.record(fixture.path("run.jsonl")).unwrap();
    engine.close().unwrap();
    fixture.model_material("red", "", BLUE, 1.0, UNLIT);
    let render = "render set.scene.xml --replay run.jsonl --size 64x64 --msaa 1 -o a.png";
    let [_, refusal] = expect_exit(&mut fixture.command(render), 1);
    assert_mentions(&refusal, &["red.material.xml", "--ignore-changes"]);
    fixture.vizir(&format!("{render} --ignore-changes"));
    assert_eq!(saved_pixel(&fixture.path("a.png"), MIDDLE), [0, 0, 255]);
}

#[test]
fn bash_completes_commands_and_flags() {
    let fixture = Fixture::new();
    let script = fixture.write("vizir.bash", &fixture.vizir("completions bash")[0]);
    let complete = r#"source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1)); _vizir vizir "${@: -1}" "${@: -2:1}"; echo "${COMPREPLY[@]}""#;
    for (typed, completed) in [("vizir ren", "render"), ("vizir serve --locks", "--lockstep")] {
        let mut bash = Command::new("bash");
        assert_eq!(
            expect_exit(bash.args(["-c", complete]).arg(&script).args(typed.split(' ')), 0)[0].trim(),
            completed
        );
    }
}
