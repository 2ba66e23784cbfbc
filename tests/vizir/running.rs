//! A display that is left running: its logs, its dated recordings and its frame-time graph.

use crate::{serving::*, support::*};
use serde_json::json;
use std::{
    fs::{self, File},
    path::Path,
    time::{Duration, SystemTime, UNIX_EPOCH},
};
use vizir_formats::recording::dated;

fn names_in(folder: &Path) -> Vec<String> {
    let mut names: Vec<_> =
        folder.read_dir().unwrap().map(|it| it.unwrap().file_name().into_string().unwrap()).collect();
    names.sort();
    names
}

/// Serves a script on stdin with the ray tracer, which opens no adapter. Returns stdout and stderr.
fn serve_script(fixture: &Fixture, flags: &str, script: &str) -> [String; 2] {
    fixture.scene_file("");
    let line = format!("serve set.scene.xml --stdio --headless --lockstep --pipeline raytrace {flags}");
    expect_exit(fixture.command(&line).stdin(File::open(fixture.write("script", script)).unwrap()), 0)
}

#[test]
fn logs_rotate_within_their_bounds_and_keep_the_newest_lines_in_order() {
    let fixture = Fixture::new();
    fixture.write("logs/vizir.7.log", "from a run that kept more files");
    fixture.write("logs/notes.txt", "the user's");
    let request = |index| format!("{}\n", json!({"cmd": "get", "node": format!("{}#{index}#", "x".repeat(20_000))}));
    let script: String = (0..200).map(request).collect();
    let [_, stderr] = serve_script(&fixture, "--log-folder logs --log vizir=debug --log-size 1 --log-files 3", &script);
    assert_eq!(stderr, "");
    assert_eq!(names_in(&fixture.path("logs")), ["notes.txt", "vizir.1.log", "vizir.2.log", "vizir.log"]);
    let files =
        ["2.log", "1.log", "log"].map(|end| fs::read_to_string(fixture.path(&format!("logs/vizir.{end}"))).unwrap());
    assert!(files.iter().all(|text| text.len() <= 1_000_000) && files[1].len() > 900_000);
    let log = files.concat();
    let numbers: Vec<usize> = log.lines().filter_map(|line| line.split('#').nth(1)?.parse().ok()).collect();
    assert_eq!(numbers, Vec::from_iter(numbers[0]..200));
    assert!(log.lines().all(|line| line.starts_with("20") && line[26..].starts_with("Z ")));

    serve_script(&fixture, "--log-folder quiet --log off", r#"{"cmd": "add", "xml": "<Group name='A'/>"}"#);
    let log = fs::read_to_string(fixture.path("quiet/vizir.log")).unwrap();
    assert!(log.contains("starts") && log.contains("ended") && !log.contains("loaded"), "{log}");
}

#[test]
#[cfg(target_os = "linux")]
fn a_full_disk_costs_lines_of_the_log_and_not_the_display() {
    let fixture = Fixture::new();
    fixture.scene_file("");
    let file = fixture.write("logs/notes.txt", "").with_file_name("vizir.log");
    std::os::unix::fs::symlink("/dev/full", &file).unwrap();
    let (_display, address) =
        process(&fixture, "set.scene.xml --lockstep --pipeline raytrace --log-folder logs", "stderr");
    JsonClient::to(address).stats();
    let stderr = || fs::read_to_string(fixture.path("stderr")).unwrap();
    eventually(stderr, |text| text.contains("lines are lost"));
    fs::remove_file(&file).unwrap();
    JsonClient::to(address).stats();
    eventually(
        || fs::read_to_string(&file).unwrap_or_default(),
        |log| log.contains("could not be written") && log.contains("opened"),
    );
    assert_eq!(stderr().matches("lines are lost").count(), 1);
}

#[test]
#[cfg(target_os = "linux")]
fn a_panic_reaches_the_log() {
    let fixture = Fixture::new();
    fixture.scene_file("");
    let mut serve =
        fixture.command("serve set.scene.xml --stdio --headless --size 8x8 --msaa 1 --log-folder logs --log off");
    crate::driver::Driver::build(&fixture.path("")).install(&mut serve);
    expect_exit(serve.env("DRIVER_TINY_VIEWPORTS", "1").env("WGPU_VALIDATION", "1"), 101);
    let log = fs::read_to_string(fixture.path("logs/vizir.log")).unwrap();
    assert_mentions(&log, &["ERROR", "panicked at", "validation layers found an error", "vizir::cli::serve"]);
}

#[test]
fn dated_names_sort_and_never_replace_a_file() {
    let fixture = Fixture::new();
    let folder = fixture.path("new/lessons");
    let at = |seconds| dated::create(&folder, UNIX_EPOCH + Duration::from_secs(seconds)).unwrap();
    let made: Vec<_> = [1_782_050_709; 11].into_iter().chain([1_782_050_710, 1_782_100_000]).map(at).collect();
    let names = names_in(&folder);
    assert_eq!(Vec::from_iter(names.iter().map(|name| folder.join(name))), made);
    assert_eq!(names[..2], ["2026-06-21T14-05-09Z.jsonl", "2026-06-21T14-05-09Z_002.jsonl"]);
    assert!(names.iter().all(|name| dated::is_dated(name)));
    assert!(
        !["2026-06-21T14-05-09Z ivanov.jsonl", "2026-06-21T14-05-09Z.jsonl.files", "a.jsonl"]
            .into_iter()
            .any(dated::is_dated)
    );
}

#[test]
#[cfg(unix)]
fn each_run_and_each_lesson_gets_a_recording_and_sigterm_ends_it_cleanly() {
    let fixture = Fixture::new();
    let flags = "--recordings lessons --recordings-reserve 0";
    serve_script(&fixture, flags, "");
    let line = format!("set.scene.xml --lockstep --pipeline raytrace {flags}");
    let (mut display, address) = process(&fixture, &line, "stderr");
    let mut client = JsonClient::to(address);
    assert_eq!(client.stats()["recording"], true);
    // A display that cannot start leaves none.
    expect_exit(&mut fixture.command(&format!("serve {line} --headless --listen {address}")), 1);
    assert_eq!(names_in(&fixture.path("lessons")).len(), 2);

    let mut record = |path| client.ok(json!({"cmd": "record", "path": path}))["path"].as_str().map(str::to_owned);
    assert_eq!(record("."), Some(format!("lessons/{}", names_in(&fixture.path("lessons"))[2])));
    assert_eq!(record("exam.jsonl"), None);
    assert!(fixture.path("lessons/exam.jsonl").exists());
    let last = record("Иванов/").unwrap();
    assert!(last.starts_with("lessons/Иванов/20"), "{last}");
    for outside in ["../", "..", "../new/", r"new\..\..\", fixture.path("").to_str().unwrap()] {
        client.refused(json!({"cmd": "record", "path": outside}), &["is not a folder in"]);
    }
    client.ok(json!({"cmd": "mark", "name": "lift"}));
    expect_exit(std::process::Command::new("kill").arg(display.0.id().to_string()), 0);
    assert!(display.0.wait().unwrap().success());
    assert_mentions(fs::read_to_string(fixture.path(&last)).unwrap().lines().last().unwrap(), &["\"events\":", "lift"]);
}

#[test]
fn a_nearly_full_disk_stops_recording_and_deletes_nothing_unless_an_age_is_set() {
    let fixture = Fixture::new();
    fixture.scene_file("");
    let old = ["2020-01-01T00-00-00Z.jsonl", "2020-01-01T00-00-00Z ivanov.jsonl", "kept/2020-01-01T00-00-00Z.jsonl"];
    let recent = "2020-01-02T00-00-00Z.jsonl";
    for (name, days) in old.map(|name| (name, 31)).into_iter().chain([(recent, 29)]) {
        let file = File::options().write(true).open(fixture.write(&format!("lessons/{name}"), "lesson")).unwrap();
        file.set_modified(SystemTime::now() - Duration::from_secs(days * 24 * 3600)).unwrap();
    }
    fixture.write(&format!("lessons/{}.files/blob", old[0]), "");
    let before = names_in(&fixture.path("lessons"));
    let line = "set.scene.xml --lockstep --pipeline raytrace --recordings lessons";
    let (display, address) = process(&fixture, &format!("{line} --recordings-reserve 4000000000"), "stderr");
    assert_mentions(&fs::read_to_string(fixture.path("stderr")).unwrap(), &["error: lessons: the disk is nearly full"]);
    assert_eq!(names_in(&fixture.path("lessons")), before);
    let mut client = JsonClient::to(address);
    let path = client.ok(json!({"cmd": "record", "path": "."}))["path"].as_str().unwrap().to_owned();
    eventually(|| client.stats()["recording"].clone(), |is_recording| is_recording == false);
    assert_mentions(&fs::read_to_string(fixture.path(&path)).unwrap(), &["\"events\":"]);
    assert!(before.iter().all(|name| fixture.path("lessons").join(name).exists()));
    drop(display);

    let _running = process(&fixture, &format!("{line} --recordings-reserve 0 --recordings-days 30"), "stderr");
    let exists = |name: &str| fixture.path("lessons").join(name).exists();
    eventually(|| exists(&format!("{}.files", old[0])), |exists| !exists);
    assert_eq!([old[0], old[1], old[2], recent].map(exists), [false, true, true, true]);
}

#[test]
#[cfg(unix)]
fn a_recording_that_fails_is_followed_by_another() {
    let fixture = Fixture::new();
    fixture.scene_file("");
    let line = "set.scene.xml --lockstep --pipeline raytrace --recordings lessons --recordings-reserve 0";
    let (_display, address) = process(&fixture, line, "stderr");
    let mut client = JsonClient::to(address);
    // The pipe's reader goes after the first byte, as a network share might.
    let pipe = fixture.path("lessons/pipe.jsonl");
    expect_exit(std::process::Command::new("mkfifo").arg(&pipe), 0);
    let reader = std::thread::spawn(move || std::io::Read::read_exact(&mut fs::File::open(pipe).unwrap(), &mut [0]));
    client.ok(json!({"cmd": "record", "path": "pipe.jsonl"}));
    reader.join().unwrap().unwrap();
    let dated_after_a_command = || {
        client.ok(json!({"cmd": "step", "seconds": 1}));
        client.ok(json!({"cmd": "text", "text": "Lift"}));
        names_in(&fixture.path("lessons")).iter().filter(|name| dated::is_dated(name)).count()
    };
    eventually(dated_after_a_command, |&count| count == 2);
}

#[test]
fn recording_starts_once_its_folder_can_be_written() {
    let fixture = Fixture::new();
    fixture.scene_file("");
    let obstacle = fixture.write("share", "");
    let line = "set.scene.xml --lockstep --pipeline raytrace --recordings share/lessons --recordings-reserve 0";
    let (_display, address) = process(&fixture, line, "stderr");
    let mut client = JsonClient::to(address);
    assert_eq!(client.stats()["recording"], false);
    fs::remove_file(obstacle).unwrap();
    eventually(|| client.stats()["recording"].clone(), |is_recording| is_recording == true);
}

#[test]
#[cfg(target_os = "linux")]
fn f3_shows_the_graph_in_the_window_and_in_no_snapshot() {
    use crate::desktop::Window;
    let fixture = Fixture::new();
    fixture.scene_file(&square("white", r#"tz="-1" sx="9" sy="9""#));
    let on_plate = [12, 60];
    let is_dark = |pixel: [u8; 3]| pixel.iter().all(|&channel| channel < 60);
    // No frame takes a millisecond, so all are late. The newest has its bar at the plot's right edge.
    let window = Window::open(&fixture, "serve set.scene.xml --listen 0 --rate 1000", "Vizir");
    let mut client = JsonClient::to(address_in(&fixture.path("log/stderr"), "JSON"));
    window.assert_pixel(on_plate, [255; 3]);
    window.xdotool("key F3");
    window.wait_for_pixel(on_plate, is_dark);
    window.assert_pixel([374, 90], [235, 60, 50]);
    client.ok(json!({"cmd": "snapshot", "path": "snapshot.png"}));
    assert_eq!(saved_pixel(&fixture.path("snapshot.png"), on_plate), [255; 3]);
    window.xdotool("key F3");
    window.assert_pixel(on_plate, [255; 3]);
    drop(window);

    let window = Window::open(&fixture, "play set.scene.xml", "fps.*Vizir");
    window.assert_pixel(on_plate, [255; 3]);
    window.xdotool("key F3");
    window.wait_for_pixel(on_plate, is_dark);
}
