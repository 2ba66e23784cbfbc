//! `vizir play` under Xvfb, with real key presses.
#![cfg(target_os = "linux")]

use crate::support::*;
use std::{
    fmt::Debug,
    io::{BufRead, BufReader},
    process::{Child, Command, Stdio},
    time::{Duration, Instant},
};

/// Stops a process when its test ends, however that is.
struct Running(Child);

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

struct Window {
    vizir: Running,
    display: String,
    id: String,
    _server: Running,
}

/// Waits for a state. The deadline only turns a hang into a failure.
#[track_caller]
fn eventually<T: Debug>(mut get: impl FnMut() -> T, holds: impl Fn(&T) -> bool) -> T {
    let start = Instant::now();
    loop {
        let value = get();
        if holds(&value) {
            return value;
        }
        assert!(start.elapsed().as_secs() < 60, "it stayed at {value:?}");
        std::thread::sleep(Duration::from_millis(30));
    }
}

impl Window {
    fn open(set: &Set, line: &str) -> Self {
        let mut server = Command::new("Xvfb");
        server.args("-displayfd 1 -nolisten tcp -noreset -screen 0 640x360x24".split(' '));
        let mut server = Running(server.stdout(Stdio::piped()).spawn().expect("this test needs Xvfb and xdotool"));
        let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
        let mut vizir = set.command(&format!("{line} --size 640x360 --msaa 1"));
        vizir.env("DISPLAY", &display).stderr(std::fs::File::create(set.write("log/stderr", "")).unwrap());
        let mut window = Self { vizir: Running(vizir.spawn().unwrap()), display, id: String::new(), _server: server };
        window.id = eventually(|| window.xdotool("search --onlyvisible --name fps.*Vizir"), |id| !id.is_empty());
        window.xdotool(&format!("windowfocus --sync {}", window.id));
        window
    }

    fn tool(&self, name: &str, line: &str) -> Vec<u8> {
        Command::new(name).args(line.split(' ')).env("DISPLAY", &self.display).output().unwrap().stdout
    }

    fn xdotool(&self, line: &str) -> String {
        String::from_utf8(self.tool("xdotool", line)).unwrap().trim().into()
    }

    #[track_caller]
    fn says(&self, words: &str) {
        eventually(|| self.xdotool(&format!("getwindowname {}", self.id)), |title| title.contains(words));
    }

    #[track_caller]
    fn press(&self, keys: &str, words: &str) {
        self.xdotool(&format!("key {keys}"));
        self.says(words);
    }

    #[track_caller]
    fn shows(&self, [x, y]: [u32; 2], wanted: [u8; 3]) {
        let grab = format!("-v error -f x11grab -draw_mouse 0 -video_size 2x2 -i {}+{x},{y}", self.display);
        let grab = || self.tool("ffmpeg", &format!("{grab} -frames:v 1 -f rawvideo -pix_fmt rgb24 -"));
        eventually(grab, |got| got.len() > 3 && (0..3).all(|at| got[at].abs_diff(wanted[at]) <= 2));
    }
}

#[test]
fn the_keys_and_the_panel_work_the_player() {
    let set = Set::new();
    max_export(&set);
    let mut window = Window::open(&set, "play plant.dae");
    window.says("Camera01, 0 to 30, 30 fps, once, ended at 30");
    window.shows([320, 150], [255; 3]);
    window.press("4 r", "30 to 0, 60 fps, once, ended at 0");
    window.shows([320, 150], [255, 187, 187]);
    window.press("Right Right Right Left", "paused at 2");
    window.press("1 Home l", "25 fps, loop, paused at 30");
    window.press("space", "playing");
    window.press("space End f", "free camera, 30 to 0, 25 fps, loop, paused at 0");
    window.xdotool("keydown d");
    window.shows([320, 150], [56, 60, 66]);
    window.xdotool("keyup d");
    window.press("c", "Camera02");
    window.press("c l l", "Camera01, 0 to 30, 25 fps, once, paused at 0");
    // The panel's first button.
    window.xdotool("mousemove 30 307 sleep 0.2 click 1");
    window.says("ended at 30");
    window.xdotool("key Escape");
    assert!(eventually(|| window.vizir.0.try_wait().unwrap(), Option::is_some).unwrap().success());
}

#[test]
fn saved_files_show_at_once_and_a_broken_one_leaves_the_last_good_picture() {
    let (set, stock, at) = (Set::new(), vizir::builtin("shaders/model.shader").unwrap(), [320, 150]);
    let paint = |red| {
        let body = format!(
            r#"{UNLIT}<Sampler name="albedoMap" map="a.png"/><Uniform name="matDiffuseCol" a="{red}" b="1" c="1"/>"#
        );
        set.material("own", "", "own.shader", &body);
    };
    let pipeline = vizir::builtin("pipelines/forward.pipeline.xml").unwrap();
    paint(1);
    set.png("a.png", [1, 1], |_, _| [255; 4]);
    set.write("own.shader", stock);
    set.write("own.pipeline.xml", pipeline);
    set.scene_file(&wall("own", 1.0));
    let window = Window::open(&set, "play set.scene.xml --pipeline own.pipeline.xml");
    window.press("space", "paused");
    window.shows(at, [255; 3]);
    paint(0);
    window.shows(at, [0, 255, 255]);
    set.png("a.png", [1, 1], |_, _| [255, 0, 255, 255]);
    window.shows(at, [0, 0, 255]);

    let old = "shade_in(constants(in).around, surface, in.clip.xy)";
    let place = format!("own.shader:{}:", stock.lines().position(|line| line.contains(old)).unwrap() + 1);
    set.write("own.shader", stock.replace(old, "oops"));
    eventually(|| std::fs::read_to_string(set.path("log/stderr")).unwrap(), |log| log.contains(&place));
    window.shows(at, [0, 0, 255]);
    // As editors save: a new file takes the old one's place.
    std::fs::rename(set.write("own.new", stock.replace(old, "1.0, 1.0, 0.0")), set.path("own.shader")).unwrap();
    window.shows(at, [255, 255, 0]);
    set.write("own.pipeline.xml", pipeline.replace("context=\"OPAQUE\"", "context=\"NONE\""));
    window.shows(at, [56, 60, 66]);
}
