//! What `render` leaves on the disk: videos, and folders of frames.

use crate::support::*;
use std::{collections::BTreeMap, fs, path::Path, process::Command};

const CONTAINERS: [&str; 10] = ["mp4", "m4v", "mov", "mkv", "webm", "avi", "mpg", "mpeg", "ogv", "gif"];
const PATCHES: [[u8; 3]; 4] = [[255, 79, 79], [0, 200, 0], [30, 60, 220], [128, 128, 128]];

/// Writes a scene whose picture is filled by `texel`, and a long recording in which nothing happens. The tests draw it
/// with the ray tracer, which starts faster than a graphics device.
fn write_film_scene(fixture: &Fixture, texel: impl Fn(u32, u32) -> [u8; 3]) {
    fixture.png("a.png", [SIDE; 2], |x, y| {
        let [red, green, blue] = texel(x, y);
        [red, green, blue, 255]
    });
    fixture.model_material("map", "", WHITE, 1.0, &format!(r#"{UNLIT}<Sampler name="albedoMap" map="a.png"/>"#));
    fixture.scene_file(&square("map", r#"tz="-1""#));
    let header = r#"{"format":"vizir-recording","version":1}"#;
    fixture.write("long.jsonl", format!("{header}\n{{\"ns\":1000000000000}}\n"));
}

fn render(rest: &str) -> String {
    format!("render set.scene.xml --replay long.jsonl --pipeline raytrace --msaa 1 --size 64x64 {rest}")
}

#[cfg(unix)]
fn noise(x: u32, y: u32) -> [u8; 3] {
    let mut chance = fastrand::Rng::with_seed((y * SIDE + x).into());
    std::array::from_fn(|_| chance.u8(..))
}

fn ffprobe(path: &Path, entries: &str) -> String {
    let mut command = Command::new("ffprobe");
    command.args(["-v", "error", "-count_frames", "-show_entries", &format!("stream={entries}")]);
    let [out, _] = expect_exit(command.args(["-of", "default=nw=1:nk=1"]).arg(path), 0);
    out.split_whitespace().collect::<Vec<_>>().join(" ")
}

/// Returns a folder's contents by name. A subfolder has no bytes.
fn contents(folder: &Path) -> BTreeMap<String, Vec<u8>> {
    let entries = fs::read_dir(folder).unwrap().map(Result::unwrap);
    entries.map(|it| (it.file_name().into_string().unwrap(), fs::read(it.path()).unwrap_or_default())).collect()
}

fn names(folder: &Path) -> Vec<String> {
    contents(folder).into_keys().collect()
}

fn frames(numbers: std::ops::Range<usize>) -> Vec<String> {
    numbers.map(|number| format!("frame_{number:05}.png")).collect()
}

/// Returns the command, limited to files of `blocks` blocks of 512 bytes, as if the disk were full.
#[cfg(unix)]
fn with_file_size_limit(fixture: &Fixture, line: &str, blocks: u64) -> Command {
    let mut command = Command::new("sh");
    command.args(["-c", &format!("trap '' XFSZ; ulimit -f {blocks}; exec \"$0\" {line}"), env!("CARGO_BIN_EXE_vizir")]);
    command.current_dir(fixture.path(""));
    command
}

#[test]
fn every_container_has_the_right_colours_tags_and_ntsc_rate() {
    let fixture = Fixture::new();
    write_film_scene(&fixture, |x, y| PATCHES[(y / 32 * 2 + x / 32) as usize]);
    for container in CONTAINERS {
        fixture.vizir(&render(&format!("--to 5 --fps 29.97 -o a.{container}")));
        let path = fixture.path(&format!("a.{container}"));
        let mut decode = Command::new("ffmpeg");
        expect_exit(decode.args(["-y", "-i"]).arg(&path).args(["-frames:v", "1"]).arg(fixture.path("decoded.png")), 0);
        for (at, wanted) in [[16, 16], [48, 16], [16, 48], [48, 48]].into_iter().zip(PATCHES) {
            let got = saved_pixel(&fixture.path("decoded.png"), at);
            assert!((0..3).all(|it| got[it].abs_diff(wanted[it]) <= 3), "{container}: {got:?} for {wanted:?}");
        }
        if container != "gif" {
            assert_eq!(ffprobe(&path, "r_frame_rate"), "30000/1001", "{container}");
        }
        // Theora stores no picture for a frame that repeats the last.
        if container != "ogv" {
            assert_eq!(ffprobe(&path, "nb_read_frames"), "6", "{container}");
        }
        if !["avi", "ogv", "gif"].contains(&container) {
            let tags = ffprobe(&path, "color_range,color_space,color_transfer,color_primaries");
            assert_eq!(tags, "tv bt709 iec61966-2-1 bt709", "{container}");
        }
    }
    for (rate, wanted) in [("23.976", "24000/1001"), ("59.94", "60000/1001"), ("30", "30/1"), ("12.5", "25/2")] {
        fixture.vizir(&render(&format!("--to 2 --fps {rate} -o a.mp4")));
        assert_eq!(ffprobe(&fixture.path("a.mp4"), "r_frame_rate"), wanted);
    }
}

#[cfg(unix)]
#[test]
fn a_video_that_does_not_fit_fails_and_keeps_the_earlier_one() {
    let fixture = Fixture::new();
    write_film_scene(&fixture, noise);
    for container in CONTAINERS {
        let line = render(&format!("--to 3 -o out/a.{container}"));
        fixture.vizir(&line);
        let name = format!("out/a.{container}");
        let blocks = (fixture.path(&name).metadata().unwrap().len() - 1) / 512;
        fixture.write(&name, "the earlier film");
        let before = contents(&fixture.path("out"));
        // The limit is reached within the first picture, or within the last bytes.
        for blocks in [1, blocks] {
            assert_mentions(
                &expect_exit(&mut with_file_size_limit(&fixture, &line, blocks), 1)[1],
                &[&name, "File too large"],
            );
            assert_eq!(contents(&fixture.path("out")), before, "{container} in {blocks} blocks");
        }
    }
}

#[cfg(unix)]
#[test]
fn a_stopped_video_keeps_the_earlier_one_and_its_draft_goes() {
    let fixture = Fixture::new();
    write_film_scene(&fixture, noise);
    fixture.write("out/a.mkv", "the earlier film");
    let before = contents(&fixture.path("out"));
    // A stand-in for ffmpeg, which is killed when it has written a part.
    let script = fixture.write("bin/ffmpeg", "#!/bin/sh\necho part > video.mkv\nkill -9 $$\n");
    expect_exit(Command::new("chmod").arg("+x").arg(script), 0);
    assert_mentions(
        &expect_exit(fixture.command(&render("--to 1 -o out/a.mkv")).env("PATH", fixture.path("bin")), 1)[1],
        &["ffmpeg failed"],
    );
    assert_eq!(contents(&fixture.path("out")), before);

    let mut running =
        ChildGuard(fixture.command(&render("-o out/a.mkv")).stderr(std::process::Stdio::null()).spawn().unwrap());
    eventually(|| names(&fixture.path("out")), |all| fixture.path("out").join(&all[0]).join("video.mkv").exists());
    expect_exit(Command::new("sh").args(["-c", &format!("kill -TERM {}", running.0.id())]), 0);
    assert_eq!(running.0.wait().unwrap().code(), Some(1));
    assert_eq!(contents(&fixture.path("out")), before);
}

#[test]
fn a_shorter_film_leaves_no_frame_of_a_longer_one_and_all_that_is_not_ours() {
    let fixture = Fixture::new();
    write_film_scene(&fixture, |_, _| PATCHES[0]);
    let foreign = ["frame_00007.png.bak", "frame_00099.png", "frame_7.png", "notes.txt"];
    for shards in [1, 3] {
        fixture.vizir(&render("--to 8 -o out"));
        let ours = fs::read(fixture.path("out/frame_00000.png")).unwrap();
        // As a film of more than 100,000 pictures names its frames.
        fixture.write("out/frame_000001.png", &ours);
        for name in &foreign {
            fixture.write(&format!("out/{name}"), &ours);
        }
        fixture.png("out/frame_00099.png", [4, 4], |_, _| [9; 4]);

        write_film_scene(&fixture, |_, _| PATCHES[shards]);
        let start = |shard| {
            fixture
                .command(&render(&format!("--to 4 --shard {shard}/{shards} -o out")))
                .stdout(std::process::Stdio::null())
                .spawn()
        };
        let running: Vec<_> = (1..=shards).map(|shard| ChildGuard(start(shard).unwrap())).collect();
        running.into_iter().for_each(|mut it| assert!(it.0.wait().unwrap().success()));
        assert_eq!(names(&fixture.path("out")), [frames(0..5), foreign.map(String::from).into()].concat());
        assert!(
            frames(0..5).iter().all(|name| saved_pixel(&fixture.path("out").join(name), MIDDLE) == PATCHES[shards])
        );
    }
}

#[cfg(unix)]
#[test]
fn a_failed_or_killed_film_leaves_the_earlier_frames_as_they_were() {
    let fixture = Fixture::new();
    write_film_scene(&fixture, |_, _| PATCHES[0]);
    fixture.vizir(&render("--to 3 -o out"));
    let before = contents(&fixture.path("out"));
    write_film_scene(&fixture, noise);
    expect_exit(&mut with_file_size_limit(&fixture, &render("--to 2 -o out"), 2), 1);
    assert_eq!(contents(&fixture.path("out")), before);

    let running = ChildGuard(fixture.command(&render("-o out")).spawn().unwrap());
    let all = eventually(
        || names(&fixture.path("out")),
        |all| fixture.path("out").join(&all[0]).join("frame_00001.png").exists(),
    );
    drop(running);
    let mut after = contents(&fixture.path("out"));
    after.remove(&all[0]);
    assert_eq!(after, before);
    fixture.vizir(&render("--to 1 -o out"));
    assert_eq!(names(&fixture.path("out")), frames(0..2));
}

#[cfg(unix)]
#[test]
fn a_failed_shard_leaves_a_gap_and_not_the_earlier_films_frames() {
    let fixture = Fixture::new();
    write_film_scene(&fixture, |_, _| PATCHES[0]);
    fixture.vizir(&render("--to 3 -o out"));
    write_film_scene(&fixture, noise);
    fixture.vizir(&render("--to 3 --shard 1/2 -o out"));
    expect_exit(&mut with_file_size_limit(&fixture, &render("--to 3 --shard 2/2 -o out"), 2), 1);
    assert_eq!(names(&fixture.path("out")), frames(0..2));
}

#[cfg(unix)]
#[test]
fn a_picture_or_a_land_that_does_not_fit_leaves_the_earlier_one() {
    let fixture = Fixture::new();
    write_film_scene(&fixture, noise);
    fixture.vizir("land -o out --side 64 --seed 1");
    fixture.write("out/a.png", "the earlier picture");
    let before = contents(&fixture.path("out"));
    expect_exit(&mut with_file_size_limit(&fixture, &render("--frame 0 -o out/a.png"), 2), 1);
    // The limit allows the height map, and not the colour map.
    let blocks = before["height.png"].len() as u64 / 512 + 2;
    expect_exit(&mut with_file_size_limit(&fixture, "land -o out --side 64 --seed 2", blocks), 1);
    assert_eq!(contents(&fixture.path("out")), before);
}
