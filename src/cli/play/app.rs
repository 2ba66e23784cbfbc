//! The event loop of the player's window.

use super::{
    panel::{self, Readout},
    panel_window::{POLL, PanelWindow, ignore_device_loss},
    picture,
    reloader::{OpenTimeline, Reloader},
    transport::Transport,
    viewer::Viewer,
};
use crate::cli::{
    console::Console,
    frame_graph::{self, FrameGraph},
    framing::Framing,
    options::SHADINGS,
    window,
};
use std::time::Instant;
use vizir::{Links, Repeat, Result, Segment, Settings};
use winit::{
    application::ApplicationHandler,
    event::{KeyEvent, WindowEvent},
    event_loop::{ActiveEventLoop, ControlFlow},
    keyboard::{KeyCode, PhysicalKey},
    window::WindowId,
};

pub fn run(
    open_timeline: OpenTimeline,
    name: &str,
    segment: Segment,
    fit: bool,
    repeat: Repeat,
    settings: Settings,
    console: Console,
) -> Result<()> {
    let mut timeline = open_timeline()?;
    let reloader = Reloader::new(open_timeline, timeline.engine().scene(), console);
    let framing = Framing::new(fit, timeline.engine().scene(), settings.size);
    let transport = Transport::new(timeline, segment, framing, repeat)?;
    window::expect_display("`vizir render`")?;
    let mut app = App {
        viewer: Viewer::new(transport, settings.size),
        settings,
        name: name.into(),
        title: String::new(),
        panel_window: None,
        reloader,
        last_frame: None,
        frame_ms: 0.0,
        graph: FrameGraph::new(Links::default().rate),
        shows_graph: false,
        outcome: Ok(()),
    };
    window::run(&mut app)?;
    app.outcome
}

struct App<'a> {
    viewer: Viewer,
    settings: Settings,
    name: String,
    title: String,
    panel_window: Option<PanelWindow>,
    reloader: Reloader<'a>,
    /// When the last picture was started, if things have been moving since.
    last_frame: Option<Instant>,
    frame_ms: f64,
    graph: FrameGraph,
    shows_graph: bool,
    outcome: Result<()>,
}

impl App<'_> {
    fn open(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let mut panel_window = PanelWindow::open(events, self.settings.size)?;
        let renderer = panel_window.open_renderer(self.viewer.engine().scene(), &self.settings);
        self.reloader.install(&mut self.viewer.transport.timeline, renderer)?;
        if let Some(rate) = window::refresh_rate(&panel_window.window) {
            self.graph = FrameGraph::new(rate);
        }
        self.panel_window = Some(panel_window);
        self.show_loaded();
        Ok(())
    }

    fn show_loaded(&mut self) {
        // The time that loading took is not time that the user has watched.
        self.last_frame = None;
        self.panel_window.iter().for_each(|panel_window| panel_window.window.request_redraw());
    }

    /// Draws in another mode from now on or, if that cannot be loaded, says why.
    fn apply_settings(&mut self, settings: Settings) {
        let Some(gpu) = self.viewer.engine().gpu().cloned() else { return };
        if self.reloader.apply_settings(&mut self.viewer.transport, &gpu, &settings) {
            self.settings = settings;
        }
        self.show_loaded();
    }

    /// Replaces a lost device, and loads what has been saved. Neither causes a window event, so they are polled.
    fn poll(&mut self) -> Result<()> {
        if self.viewer.engine().device_loss().is_some() {
            self.last_frame = None;
            // On Wayland no redraw follows a picture that the lost device did not present.
            return self.draw();
        }
        let Some(gpu) = self.viewer.engine().gpu().cloned() else { return Ok(()) };
        if self.viewer.landmarks.poll()? | self.reloader.poll(&mut self.viewer.transport, &gpu, &self.settings) {
            self.show_loaded();
        }
        Ok(())
    }

    fn next_shading(&mut self) {
        let mut settings = self.settings.clone();
        let current = SHADINGS.iter().position(|&name| Some(name) == settings.shading.as_deref());
        settings.shading = SHADINGS.get(current.map_or(0, |index| index + 1)).map(|&name| name.into());
        self.apply_settings(settings);
    }

    fn handle(&mut self, events: &ActiveEventLoop, event: WindowEvent) -> Result<()> {
        let Some(panel_window) = &mut self.panel_window else { return Ok(()) };
        let response = panel_window.offer(&event);
        if response.repaint && event != WindowEvent::RedrawRequested {
            panel_window.window.request_redraw();
        }
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::RedrawRequested => self.draw()?,
            WindowEvent::Focused(false) => {
                self.viewer.transport.free_camera.iter_mut().for_each(|free_camera| free_camera.held.clear())
            }
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => {
                self.handle_key(events, &event, response.consumed)?;
            }
            _ => {}
        }
        Ok(())
    }

    fn handle_key(&mut self, events: &ActiveEventLoop, event: &KeyEvent, is_for_panel: bool) -> Result<()> {
        // By physical key, so that the keys work under any layout.
        let PhysicalKey::Code(key) = event.physical_key else { return Ok(()) };
        if !event.state.is_pressed() {
            self.viewer.transport.set_key_held(key, false);
            return Ok(());
        }
        let may_repeat = matches!(key, KeyCode::ArrowLeft | KeyCode::ArrowRight | KeyCode::Escape);
        match key {
            _ if is_for_panel || event.repeat && !may_repeat => {}
            KeyCode::Escape => events.exit(),
            frame_graph::KEY => self.shows_graph ^= true,
            KeyCode::KeyM => self.next_shading(),
            _ => {
                self.viewer.transport.set_key_held(key, true);
                self.viewer.follow_scene()?;
                self.viewer.press(key)?;
            }
        }
        Ok(())
    }

    fn draw(&mut self) -> Result<()> {
        let Some(panel_window) = &mut self.panel_window else { return Ok(()) };
        let Some(frame) = panel_window.acquire(self.viewer.engine()) else { return Ok(()) };
        let now = Instant::now();
        if let Some(step) = self.last_frame.map(|last| now - last) {
            self.viewer.transport.player.advance(step);
            self.viewer
                .transport
                .free_camera
                .iter_mut()
                .for_each(|free_camera| free_camera.advance(step.as_secs_f64()));
            let milliseconds = 1e3 * step.as_secs_f64();
            self.frame_ms += (milliseconds - self.frame_ms) * (milliseconds / 300.0).min(1.0);
        } else {
            self.graph.pause();
        }

        let readout = Readout {
            frame_ms: self.frame_ms,
            statistics: self.viewer.engine().statistics(),
            problem: self.reloader.problem(),
            warnings: self.reloader.warnings(),
        };
        let input = panel_window.egui.take_egui_input(&panel_window.window);
        let context = panel_window.egui.egui_ctx();
        let mut area = None;
        self.settings.size = self.viewer.picture_size;
        let mut chosen = self.settings.clone();
        let output = context.run_ui(input, |ui| {
            let viewer = &mut self.viewer;
            let shown = viewer.follow_scene().and_then(|()| panel::show(ui, viewer, &mut chosen, &readout));
            area = Some(shown.and_then(|()| picture::show(ui, viewer)));
            if let Some(Ok(area)) = area.as_ref().filter(|_| self.shows_graph) {
                self.graph.show(ui.painter(), area.rect);
            }
        });
        let is_panel_due = context.has_requested_repaint();

        let drawn = area.expect("egui lays the window out at least once").and_then(|area| {
            let target = panel_window.inset(&frame, area.rect, self.viewer.picture_size)?;
            self.viewer.engine().draw(&area.view, target)
        });
        self.graph.add(now, now.elapsed(), self.viewer.engine().statistics().device_time);
        let presented = panel_window.present(frame, output);
        let drawn = ignore_device_loss(drawn.and(presented));
        self.last_frame = self.viewer.transport.is_moving().then_some(now);
        if self.viewer.transport.is_moving() || is_panel_due {
            panel_window.window.request_redraw();
        }
        let shading = self.settings.shading.as_ref().map_or(String::new(), |name| format!(" ({name})"));
        let title = format!("{}{shading} - {} - Vizir", self.name, self.viewer.status());
        if title != self.title {
            panel_window.window.set_title(&title);
            self.title = title;
        }
        if chosen != self.settings {
            self.apply_settings(chosen);
        }
        drawn
    }

    fn end_on_error(&mut self, events: &ActiveEventLoop, outcome: Result<()>) {
        if outcome.is_err() {
            self.outcome = outcome;
            events.exit();
        }
    }
}

impl ApplicationHandler for App<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let opened = if self.panel_window.is_none() { self.open(events) } else { Ok(()) };
        self.end_on_error(events, opened);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let handled = self.handle(events, event);
        self.end_on_error(events, handled);
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        let polled = self.poll();
        self.end_on_error(events, polled);
        events.set_control_flow(ControlFlow::wait_duration(POLL));
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must go before the connection to the display does.
        self.panel_window = None;
    }
}
