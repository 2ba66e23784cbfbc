//! The lesson of the `site` demo, from the keyboard. Its model is that of `examples/site`.

#[path = "../../../examples/site/crane.rs"]
mod crane;
#[path = "../../../examples/site/lesson.rs"]
mod lesson;
#[path = "../../../examples/site/trainee.rs"]
mod trainee;

pub use trainee::take_lesson;

use super::window::{self, Demo};
use crate::cli::{
    console::{self, Console},
    play::panel_window::{self, PanelWindow},
};
use glam::DVec3;
use lesson::Lesson;
use rustc_hash::FxHashSet;
use std::{
    cell::Cell,
    path::Path,
    time::{Duration, Instant},
};
use vizir::{Engine, Result, Scene, Settings};
use winit::{
    event::{KeyEvent, WindowEvent},
    event_loop::ActiveEventLoop,
    keyboard::{KeyCode, PhysicalKey},
};

const HELP: &str =
    "A D slew  ·  W S trolley  ·  Up Down hoist  ·  V view  ·  H hour  ·  F weather  ·  R again  ·  Enter debrief";

/// The keys that move each lever forward and back: the slew, the trolley and the hoist.
const LEVERS: [[KeyCode; 2]; 3] =
    [[KeyCode::KeyA, KeyCode::KeyD], [KeyCode::KeyW, KeyCode::KeyS], [KeyCode::ArrowUp, KeyCode::ArrowDown]];

/// With slower frames than this, the lesson runs slow and stays controllable.
const MAX_STEP: Duration = Duration::from_millis(250);

/// Runs the lesson in a window, and leaves its recording. Returns whether the user asked for the debrief.
pub fn run(scene: Scene, recording: &Path, settings: &Settings, console: Console) -> Result<bool> {
    let wants_debrief = &Cell::new(false);
    window::run(scene, settings, console, |panel_window, mut engine| {
        Ok(Trainer {
            lesson: Lesson::start(&mut engine, recording)?,
            panel_window,
            engine,
            held: FxHashSet::default(),
            is_observing: false,
            last_frame: Instant::now(),
            title: String::new(),
            wants_debrief,
        })
    })?;
    Ok(wants_debrief.get())
}

struct Trainer<'a> {
    panel_window: PanelWindow,
    engine: Engine,
    lesson: Lesson,
    held: FxHashSet<KeyCode>,
    /// Whether the window shows the instructor's view, and not the cab's.
    is_observing: bool,
    last_frame: Instant,
    title: String,
    wants_debrief: &'a Cell<bool>,
}

impl Trainer<'_> {
    fn press(&mut self, events: &ActiveEventLoop, key: KeyCode) -> Result<()> {
        match key {
            KeyCode::KeyV => self.is_observing ^= true,
            KeyCode::KeyH => self.lesson.next_hour(&mut self.engine)?,
            KeyCode::KeyF => self.lesson.next_weather(&mut self.engine)?,
            KeyCode::KeyR => self.lesson.reset(&mut self.engine)?,
            KeyCode::Enter | KeyCode::Escape => {
                self.wants_debrief.set(key == KeyCode::Enter);
                events.exit();
            }
            _ => _ = self.held.insert(key),
        }
        Ok(())
    }

    fn show_title(&mut self) {
        let [slew, radius, height] = self.lesson.drives().to_array();
        let bearing = (-slew).rem_euclid(360.0);
        let outcome = if self.lesson.is_done { ", landed" } else { "" };
        let title = format!("site - bearing {bearing:.0}, radius {radius:.1} m, height {height:.1} m{outcome} - Vizir");
        if title != self.title {
            self.panel_window.window.set_title(&title);
            self.title = title;
        }
    }
}

impl Demo for Trainer<'_> {
    fn engine(&self) -> &Engine {
        &self.engine
    }

    fn handle(&mut self, events: &ActiveEventLoop, event: WindowEvent) -> Result<()> {
        _ = self.panel_window.offer(&event);
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::RedrawRequested => return self.draw(),
            WindowEvent::Focused(false) => self.held.clear(),
            WindowEvent::KeyboardInput {
                event: KeyEvent { physical_key: PhysicalKey::Code(key), state, repeat: false, .. },
                is_synthetic: false,
                ..
            } => match state.is_pressed() {
                true => self.press(events, key)?,
                false => _ = self.held.remove(&key),
            },
            _ => {}
        }
        self.panel_window.window.request_redraw();
        Ok(())
    }

    fn draw(&mut self) -> Result<()> {
        let Some(frame) = self.panel_window.acquire(&mut self.engine) else { return Ok(()) };
        let step = std::mem::replace(&mut self.last_frame, Instant::now()).elapsed().min(MAX_STEP);
        let pressure = |key| f64::from(self.held.contains(&key));
        let levers = DVec3::from(LEVERS.map(|[forward, back]| pressure(forward) - pressure(back)));
        console::report_problems(self.lesson.step(&mut self.engine, levers, step)?);

        let input = self.panel_window.egui.take_egui_input(&self.panel_window.window);
        let output = self.panel_window.egui.egui_ctx().run_ui(input, |ui| {
            let plate = egui::Frame::new().fill(egui::Color32::from_black_alpha(170)).inner_margin(4.0);
            plate.show(ui, |ui| ui.colored_label(egui::Color32::WHITE, HELP));
        });
        let view = if self.is_observing { self.engine.observer_view() } else { self.engine.view() };
        let drawn = self.engine.draw(&view, frame.texture());
        let presented = self.panel_window.present(frame, output);
        self.panel_window.window.request_redraw();
        self.show_title();
        panel_window::ignore_device_loss(drawn.and(presented))
    }
}
