//! The settings file of `vizir serve`.

use crate::support::*;
use std::process::Stdio;

/// Returns the flags that a file and a command line come to, with the file's folder as `@`. The log has them before the
/// scene is opened, so with no scene to open this needs no adapter.
fn settings(fixture: &Fixture, file: impl AsRef<[u8]>, flags: &str) -> String {
    let folder = vizir_formats::paths::real(fixture.write("cab 1/кабина.toml", file).parent().unwrap()).unwrap();
    let mut serve = fixture.command(&format!("serve {flags}"));
    let [_, log] = expect_exit(serve.args(["--config", "cab 1/кабина.toml"]).env("VIZIR_LOG", "info"), 1);
    assert!(!log.contains(".toml:") || log.contains("no scene is named"), "{log}");
    let line = log.lines().find_map(|line| line.split_once("--config=cab 1/кабина.toml")).unwrap();
    let before = line.0.split_once("settings: ").unwrap().1;
    format!("{before}{}", line.1).trim().replace(folder.to_str().unwrap(), "@").replace('\\', "/")
}

fn refusal(fixture: &Fixture, file: impl AsRef<[u8]>) -> String {
    fixture.write("bad.toml", file);
    let [_, stderr] = expect_exit(&mut fixture.command("serve bad.toml"), 1);
    stderr
}

#[test]
fn keys_become_flags_and_paths_count_from_the_file() {
    let fixture = Fixture::new();
    fixture.write("cab 1/own.pipeline.xml", "");
    let file = r#"scene = 'plant\lost.fbx'
        content = ['a', "b\\c"]
        fullscreen = true
        lockstep = false
        rate = 59.94
        bloom = false
        origin = [-33.9, 151.2, 0]
        environment = 'sky'
        pipeline = 'own.pipeline.xml'"#;
    let wanted = "--content=@/a --content=@/b/c --fullscreen --rate=59.94 --bloom=off --origin=-33.9,151.2,0 \
        --environment=sky --pipeline=@/own.pipeline.xml --output=@ @/plant/lost.fbx";
    assert_eq!(settings(&fixture, file, ""), wanted);
    assert_eq!(
        settings(&fixture, "environment = 'room.hdr'\npipeline = 'hdr'\ntextures = 'maps'\noutput = 'out'", ""),
        "--environment=@/room.hdr --pipeline=hdr --textures=@/maps --output=@/out"
    );
}

#[test]
fn every_flag_of_serve_is_a_key() {
    let fixture = Fixture::new();
    let [help, _] = fixture.vizir("serve --help");
    let flags = help.lines().filter_map(|line| line.trim_start().trim_start_matches("-v, ").strip_prefix("--"));
    let mut keys: Vec<_> = flags.filter_map(|rest| rest.split(' ').next()).collect();
    keys.retain(|key| !["config", "without"].contains(key));
    assert!(
        ["content", "up", "msaa", "log", "verbose", "cigi-host", "recordings"].iter().all(|key| keys.contains(key))
    );
    // An empty text is a value of no key, so each is answered.
    let errors = refusal(&fixture, keys.iter().map(|key| format!("{key} = ''\n")).collect::<String>());
    assert_eq!(errors.lines().count(), keys.len());
    assert!(!errors.contains("unknown key"), "{errors}");
}

#[test]
fn flags_override_keys_and_turn_them_off() {
    let fixture = Fixture::new();
    let file = "output = 'o'\nfullscreen = true\nmsaa = 8\ncontent = ['a', 'b']\nscreens = 's.xml'\nscreen = ['left']";
    let with = |flags| settings(&fixture, file, flags);
    assert_eq!(
        with("--headless --msaa 2 --content c --screen right other.fbx"),
        "--content=c --headless --screen=right --msaa=2 --output=@/o --screens=@/s.xml other.fbx"
    );
    assert_eq!(
        with("--without fullscreen --without screens --without content"),
        "--without=fullscreen --without=screens --without=content --output=@/o --msaa=8"
    );
    let [_, stderr] = expect_exit(fixture.command("serve --without fulscreen").arg("cab 1/кабина.toml"), 1);
    assert_mentions(&stderr, &["--without: unknown key", "\"fullscreen\""]);
    for usage in ["serve", "serve set.scene.xml --screen left", "serve set.scene.xml --without fit"] {
        expect_exit(&mut fixture.command(usage), 2);
    }
}

#[test]
fn a_fault_has_its_line_its_cause_and_advice() {
    let fixture = Fixture::new();
    let cases = [
        ("fulscreen = true", "unknown key \"fulscreen\"; did you mean \"fullscreen\"?"),
        ("Cigi_Host = 1", "did you mean \"cigi-host\"?"),
        ("zzz = 1", "vizir serve --help"),
        ("msaa = 64", "it must be 1 to 16"),
        ("msaa = 'four'", "a whole number"),
        ("rate = 0", "1 to 1000"),
        ("rate = 59,94", "with a point"),
        ("tonemap = 'acse'", "neutral, aces, agx, none"),
        ("size = [1920, 1080]", "such as 1920x1080"),
        ("origin = [91, 0, 0]", "a latitude to 90"),
        ("fullscreen = 'yes'", "true or false"),
        ("screens = false", "remove the line"),
        ("screen = 'left'", "screen needs screens"),
        ("fullscreen = true", "fullscreen cannot be used with headless"),
        ("headless = true", "each key once"),
        ("[drawing]\nmsaa = 4", "no sections"),
        ("msaa =\u{a0}4", "no-break space"),
        ("scene = plant.fbx", "in quotes"),
        ("scene = “plant.fbx”", "straight quotes"),
        (r#"scene = "C:\Users\plant.fbx""#, "single quotes"),
        (r#"scene = "C:\temp\new.fbx""#, "single quotes"),
        (r#"content = ["D:\x64"]"#, "single quotes"),
        (r#"output = "C:\\out\""#, "single quotes"),
    ];
    for (line, advice) in cases {
        let errors = refusal(&fixture, format!("# The cab\r\nheadless = true\r\n{line}\r\n"));
        assert_mentions(&errors, &["error: bad.toml:3: ", advice]);
        assert_eq!(errors.lines().count(), 1, "{errors}");
    }
    assert_mentions(&refusal(&fixture, "headless = true"), &["bad.toml: no scene is named"]);
    fixture.write("saved.toml.txt", "");
    assert_mentions(&expect_exit(&mut fixture.command("serve saved.toml"), 1)[1], &["rename saved.toml.txt"]);
}

#[test]
fn a_file_reads_alike_in_each_of_notepads_encodings() {
    let fixture = Fixture::new();
    let text = "\u{feff}scene = 'цех.fbx' # цех\r\nmsaa = 2";
    let little: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = text.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [text.as_bytes(), &little, &big] {
        assert_eq!(settings(&fixture, bytes, ""), "--msaa=2 --output=@ @/цех.fbx");
    }
    assert_eq!(settings(&fixture, b"# \xf6\xe5\xf5\r\nmsaa = 2", ""), "--msaa=2 --output=@");
    assert_mentions(&refusal(&fixture, b"\nscene = '\xf6\xe5\xf5.fbx'"), &["bad.toml:2: ", "UTF-8"]);
}

#[test]
fn a_fault_reaches_the_files_log_and_never_shows_the_token() {
    let fixture = Fixture::new();
    for line in ["token = sesame", "token = ['sesame']", "tokn = 'sesame'", "token = 'sesame", "token sesame"] {
        let errors = refusal(&fixture, format!("{line}\nlog-folder = 'logs'"));
        let log = std::fs::read_to_string(fixture.path("logs/vizir.log")).unwrap();
        assert_mentions(log.lines().last().unwrap(), &["ERROR", "bad.toml:1: "]);
        assert!(!(errors + &log).contains("sesame"), "{line}");
        std::fs::remove_dir_all(fixture.path("logs")).unwrap();
    }
}

#[test]
fn the_example_runs() {
    let fixture = Fixture::new();
    fixture.write("cab/display.toml", include_str!("../../examples/service/display.toml"));
    fixture.write("cab/hall/crane-hall.scene.xml", "<Group/>");
    let line = "serve cab/display.toml --headless --stdio --listen 0 --size 8x8 --recordings-reserve 0";
    expect_exit(fixture.command(line).stdin(Stdio::null()), 0);
    assert_eq!(fixture.path("cab/recordings").read_dir().unwrap().count(), 1);
    let log = std::fs::read_to_string(fixture.path("cab/logs/vizir.log")).unwrap();
    assert_mentions(
        &log,
        &["starts, as process", "--shadows=on", "adapter: ", "recording to", "JSON lines on", "ended"],
    );
}
