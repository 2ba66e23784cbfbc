//! `vizir doctor`, on a sound machine and with each failure.
#![cfg(target_os = "linux")]

use crate::{desktop::x_server, driver::Driver, serving::*, support::*};
use std::{
    fs,
    net::{TcpListener, UdpSocket},
    os::unix::fs::PermissionsExt,
    process::Command,
};

/// With no adapter and no ffmpeg, the other checks take no time.
fn quick_doctor(fixture: &Fixture, flags: &str) -> Command {
    let mut command = fixture.command(&format!("doctor {flags}"));
    command.env("WGPU_BACKEND", "gl").env("PATH", fixture.path("bin")).env_remove("VIZIR_TOKEN");
    command
}

/// Asserts a finding with some words, whose remedy on the next line has others.
#[track_caller]
fn assert_finding(report: &str, verdict: &str, words: &str, remedy: &str) {
    let mut lines = report.lines().skip_while(|line| !(line.starts_with(verdict) && line.contains(words)));
    assert!(
        lines.nth(1).is_some_and(|next| next.contains("-> ") && next.contains(remedy)),
        "no {verdict} {words} in\n{report}"
    );
}

#[test]
fn a_sound_machine_passes_and_its_report_has_the_log_but_not_the_token() {
    let fixture = Fixture::new();
    fixture.scene_file(&wall("red", 1.0));
    fixture.write("logs/vizir.log", "an earlier line\n");
    let file = "scene = 'set.scene.xml'\nlisten = 0\ntoken = 'sesame'\nlog-folder = 'logs'\nmsaa = 1\nsize = '8x8'\n\
        recordings = 'new/lessons'\nrecordings-reserve = 0";
    fixture.write("cab.toml", file);
    let (_desktop, display) = x_server();
    let mut doctor = fixture.command("doctor cab.toml --report report.txt --picture card.png");
    let [findings, _] = expect_exit(doctor.env("DISPLAY", display), 0);
    for subject in ["picture", "content", "monitors", "ports", "ffmpeg"] {
        assert_mentions(&findings, &[&format!("ok      {subject}")]);
    }
    assert_mentions(&findings, &["640x360 at x=0 y=0", "recordings: ", "failures: 0"]);
    let report = fs::read_to_string(fixture.path("report.txt")).unwrap();
    assert_mentions(&report, &[&findings, "--msaa=1", "DISPLAY=:", "an earlier line"]);
    assert!(!report.contains("sesame") && !report.contains("(token)") && !fixture.path("new").exists());
    assert_eq!(saved_pixel(&fixture.path("card.png"), [160, 32]), [0, 255, 0]);
}

#[test]
fn a_driver_that_draws_wrongly_or_resets_fails_the_test_picture() {
    let fixture = Fixture::new();
    let driver = Driver::build(&fixture.path(""));
    let mut doctor = quick_doctor(&fixture, "--headless --stdio --msaa 1");
    driver.install(&mut doctor).env_remove("WGPU_BACKEND").env("DRIVER_NO_BLENDING", "1");
    let [report, _] = expect_exit(&mut doctor, 1);
    assert_finding(&report, "WARNING", "it draws on the CPU", "Install the GPU's driver");
    assert_finding(&report, "FAILED", "blue glass over red is", "newest driver");
    driver.fail_at("vkQueueSubmit 0");
    assert_finding(&expect_exit(&mut doctor, 1)[0], "FAILED", "cannot be drawn", "newest driver");
}

#[test]
fn faults_of_the_settings_adapter_content_ports_folders_and_ffmpeg_are_all_told_with_remedies() {
    let fixture = Fixture::new();
    fixture.scene_file("<Model geometry=\"lost.geo\"/>");
    let tcp = TcpListener::bind("127.0.0.1:0").unwrap();
    let udp = UdpSocket::bind("127.0.0.1:0").unwrap();
    let ports = format!("listen = '{}'\ncigi = '{}'", tcp.local_addr().unwrap(), udp.local_addr().unwrap());
    let folders =
        "output = 'nowhere'\nlog-folder = 'square.geo/logs'\nrecordings = '.'\nrecordings-reserve = 4000000000";
    fixture.write("cab.toml", format!("scene = 'set.scene.xml'\nmsa = 4\nscreens = 'lost.xml'\n{ports}\n{folders}"));
    let [report, _] = expect_exit(quick_doctor(&fixture, "cab.toml").env("VIZIR_TOKEN", ""), 1);
    for (words, remedy) in [
        ("cab.toml:2: unknown key", "settings file"),
        ("no graphics adapter", "driver"),
        ("lost.geo", "missing file"),
        ("lost.xml", "screens file"),
        ("no display", "headless"),
        ("the token is empty", "same secret"),
        ("TCP 127.0.0.1", "`listen`"),
        ("UDP 127.0.0.1", "`cigi`"),
        ("nowhere is no folder", "`output`"),
        ("logs cannot be written", "`log-folder`"),
        ("nearly full", "Move old recordings"),
    ] {
        assert_finding(&report, "FAILED", words, remedy);
    }
    assert_finding(&report, "WARNING", "ffmpeg is not on the PATH", "apt-get install ffmpeg");
    assert_mentions(&report, &["failures: 11, warnings: 1"]);

    fixture.scene_file("");
    fixture.write("bad.entities.xml", "<Entities");
    let broken = fixture.write("bin/ffmpeg", "#!/bin/sh\necho '[error] no encoder' >&2; exit 1");
    fs::set_permissions(broken, fs::Permissions::from_mode(0o755)).unwrap();
    let flags = "set.scene.xml --headless --stdio --record square.geo --entities bad.entities.xml";
    let [report, _] = expect_exit(&mut quick_doctor(&fixture, flags), 1);
    assert_finding(&report, "FAILED", "square.geo exists", "`recordings`");
    assert_finding(&report, "FAILED", "bad.entities.xml:1", "author");
    assert_finding(&report, "WARNING", "no encoder", "full build");
}

#[test]
fn screens_are_held_against_the_monitors() {
    let fixture = Fixture::new();
    let places = [
        ("front", r#"monitor="0""#),
        ("twin", r#"monitor="0""#),
        ("side", r#"monitor="1""#),
        ("inside", r#"x="540""#),
        ("half", r#"x="590""#),
        ("outside", r#"x="640""#),
    ];
    let corners = r#"lowerLeft="-1 -1 -1" lowerRight="1 -1 -1" upperLeft="-1 1 -1""#;
    let screens = places.map(|(name, place)| format!(r#"<Screen name="{name}" {corners} {place}/>"#)).concat();
    fixture.write("cab.screens.xml", format!("<Screens>{screens}</Screens>"));
    let (_desktop, display) = x_server();
    let mut doctor = quick_doctor(&fixture, "--stdio --size 100x100 --screens cab.screens.xml");
    let [report, _] = expect_exit(doctor.env("DISPLAY", display), 1);
    assert_mentions(&report, &["\"front\" fills monitor 0", "x=540 y=0, lies on the desktop"]);
    assert_finding(&report, "FAILED", "\"twin\" covers \"front\"", "its own `monitor`");
    assert_finding(&report, "FAILED", "\"side\" wants monitor 1", "Connect");
    assert_finding(&report, "WARNING", "only 50% on a monitor", "Arrange");
    assert_finding(&report, "FAILED", "x=640 y=0, is on no monitor", "Arrange");
}

#[test]
fn a_followers_leader_must_answer_lead_and_take_its_token() {
    let fixture = Fixture::new();
    let display = |leads| {
        let mut config = server_config(&fixture);
        config.lead = leads;
        config.token = Some("sesame".into());
        TestServer::new(engine_without_gpu(&fixture, ""), &config)
    };
    let report = |address, token: &str| {
        fixture.write("side.toml", format!("follow = '{address}'\nheadless = true\ntoken = '{token}'"));
        let [report, _] = expect_exit(&mut quick_doctor(&fixture, "side.toml"), 1);
        report
    };
    let (leader, other) = (display(true), display(false));
    assert_mentions(&report(leader.address, "sesame"), &["ok      ports     the leader"]);
    assert_finding(&report(leader.address, "barley"), "FAILED", "the token is wrong", "same token");
    assert_finding(&report(other.address, "sesame"), "FAILED", "does not lead", "`lead`");
    let silent = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = silent.local_addr().unwrap();
    std::thread::spawn(move || drop(silent.accept()));
    assert_finding(&report(address, "sesame"), "WARNING", "no leader answers", "Start the leader");
}
