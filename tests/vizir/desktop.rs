//! The command's windows under Xvfb.
#![cfg(target_os = "linux")]

use crate::support::*;
use std::{
    io::{BufRead, BufReader},
    process::{Command, Stdio},
};

pub struct Window {
    pub vizir: ChildGuard,
    display: String,
    pub id: String,
    _server: ChildGuard,
}

/// Starts a desktop with one monitor of 640x360, and returns it with its value of `DISPLAY`.
pub fn x_server() -> (ChildGuard, String) {
    let mut server = Command::new("Xvfb");
    server.args("-displayfd 1 -nolisten tcp -noreset -screen 0 640x360x24".split(' '));
    let mut server = ChildGuard(server.stdout(Stdio::piped()).spawn().expect("this test needs Xvfb and xdotool"));
    let display = format!(":{}", BufReader::new(server.0.stdout.take().unwrap()).lines().next().unwrap().unwrap());
    (server, display)
}

impl Window {
    /// Runs the command, and waits for a window whose title fits a pattern.
    pub fn open(fixture: &Fixture, line: &str, title: &str) -> Self {
        Self::open_with(fixture, line, title, |_| {})
    }

    /// `adjust` changes the command before it is run.
    pub fn open_with(fixture: &Fixture, line: &str, title: &str, adjust: impl FnOnce(&mut Command)) -> Self {
        let (server, display) = x_server();
        let mut vizir = fixture.command(&format!("{line} --size 640x360 --msaa 1"));
        vizir.env("DISPLAY", &display).stderr(std::fs::File::create(fixture.write("log/stderr", "")).unwrap());
        adjust(&mut vizir);
        let mut window =
            Self { vizir: ChildGuard(vizir.spawn().unwrap()), display, id: String::new(), _server: server };
        window.id = eventually(|| window.xdotool(&format!("search --onlyvisible --name {title}")), |id| !id.is_empty());
        window.xdotool(&format!("windowfocus --sync {}", window.id));
        window
    }

    fn tool(&self, name: &str, line: &str) -> Vec<u8> {
        Command::new(name).args(line.split(' ')).env("DISPLAY", &self.display).output().unwrap().stdout
    }

    pub fn xdotool(&self, line: &str) -> String {
        String::from_utf8(self.tool("xdotool", line)).unwrap().trim().into()
    }

    #[track_caller]
    pub fn wait_for_title(&self, words: &str) {
        eventually(|| self.xdotool(&format!("getwindowname {}", self.id)), |title| title.contains(words));
    }

    #[track_caller]
    pub fn press(&self, keys: &str, words: &str) {
        self.xdotool(&format!("key {keys}"));
        self.wait_for_title(words);
    }

    /// Waits until a pixel's sRGB bytes meet a condition.
    #[track_caller]
    pub fn wait_for_pixel(&self, [x, y]: [u32; 2], holds: impl Fn([u8; 3]) -> bool) {
        let grab = format!("-v error -f x11grab -draw_mouse 0 -video_size 2x2 -i {}+{x},{y}", self.display);
        let grab = || self.tool("ffmpeg", &format!("{grab} -frames:v 1 -f rawvideo -pix_fmt rgb24 -"));
        eventually(grab, |got| got.first_chunk().is_some_and(|&pixel| holds(pixel)));
    }

    #[track_caller]
    pub fn assert_pixel(&self, at: [u32; 2], wanted: [u8; 3]) {
        self.wait_for_pixel(at, |got| (0..3).all(|channel| got[channel].abs_diff(wanted[channel]) <= 2));
    }
}
