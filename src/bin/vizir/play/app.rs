//! The event loop.

use super::{
    deck::Deck,
    panel::{self, Readout},
    screen::Screen,
    watch::{self, Watch},
};
use crate::{
    console::{self, Console},
    drawing::SHADINGS,
    stage::Stage,
};
use std::time::Instant;
use vizir::{Error, Renderer, Repeat, Result, Segment, Settings};
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    keyboard::{KeyCode, PhysicalKey},
    window::WindowId,
};

/// Whether a window could be opened at all.
pub fn has_display() -> bool {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

pub fn run(
    stage: Stage,
    name: &str,
    (segment, repeat): (Segment, Repeat),
    settings: Settings,
    console: Console,
) -> Result<()> {
    let deck = Deck::new(stage, segment, repeat)?;
    if !has_display() {
        return Err(Error::new("there is no display to open a window on; `vizir render` needs none"));
    }
    let failed = |error| Error::new(format!("cannot use the display: {error}"));
    let watch = Watch::new().inspect_err(|error| console::note(format_args!("warning: {error}"))).ok();
    let (name, title, shown, problem, outcome) = (name.into(), String::new(), None, None, Ok(()));
    let mut app =
        App { deck, settings, console, name, title, shown, watch, problem, last_frame: None, frame_ms: 0.0, outcome };
    EventLoop::new().map_err(failed)?.run_app(&mut app).map_err(failed)?;
    app.outcome
}

struct App {
    deck: Deck,
    settings: Settings,
    console: Console,
    name: String,
    title: String,
    shown: Option<Screen>,
    watch: Option<Watch>,
    /// Why the last edit to a file is not showing.
    problem: Option<Error>,
    /// When the last picture was started, if things have been moving since.
    last_frame: Option<Instant>,
    frame_ms: f64,
    outcome: Result<()>,
}

impl App {
    fn open(&mut self, events: &ActiveEventLoop) -> Result<()> {
        let screen = Screen::open(events, self.settings.size)?;
        self.load(&screen.gpu)?;
        screen.window.request_redraw();
        self.shown = Some(screen);
        Ok(())
    }

    fn load(&mut self, gpu: &vizir::Gpu) -> Result<()> {
        let engine = self.deck.stage.engine();
        let renderer =
            Renderer::new(gpu, engine.scene(), &self.settings).inspect(|it| self.console.warn(it.warnings()));
        if let Some(Err(error)) = self.watch.as_mut().map(|watch| watch.add(engine.scene().files())) {
            console::note(format_args!("warning: {error}"));
        }
        // The time that loading took is not time that the user has watched.
        self.last_frame = None;
        renderer.map(|renderer| engine.set_renderer(renderer))
    }

    /// Reads the shaders, materials, pipeline and textures again. If one is broken, the last good ones go on drawing.
    fn reload(&mut self) {
        let Some(screen) = self.shown.take() else { return };
        self.problem = self.load(&screen.gpu).err();
        console::note(self.problem.as_ref().map_or("reloaded".into(), |error| format!("error: {error}")));
        screen.window.request_redraw();
        self.shown = Some(screen);
    }

    /// Draws in another mode from now on or, if that cannot be loaded, says why.
    fn restyle(&mut self, settings: Settings) {
        let old = std::mem::replace(&mut self.settings, settings);
        self.reload();
        if self.problem.is_some() {
            self.settings = old;
        }
    }

    fn next_shading(&mut self) {
        let mut settings = self.settings.clone();
        let current = SHADINGS.iter().position(|&name| Some(name) == settings.shading.as_deref());
        settings.shading = SHADINGS.get(current.map_or(0, |index| index + 1)).map(|&name| name.into());
        self.restyle(settings);
    }

    fn handle(&mut self, events: &ActiveEventLoop, event: WindowEvent) -> Result<()> {
        let Some(screen) = &mut self.shown else { return Ok(()) };
        let (is_taken, is_due) = screen.offer(&event);
        if is_due && event != WindowEvent::RedrawRequested {
            screen.window.request_redraw();
        }
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::RedrawRequested => self.draw()?,
            WindowEvent::Focused(false) => self.deck.flight.iter_mut().for_each(|flight| flight.held.clear()),
            // By the key's place, so that the keys work under any layout.
            WindowEvent::KeyboardInput { event, is_synthetic: false, .. } => {
                match (event.physical_key, event.state.is_pressed()) {
                    (PhysicalKey::Code(key), false) => {
                        self.deck.flight.iter_mut().for_each(|flight| _ = flight.held.remove(&key))
                    }
                    (PhysicalKey::Code(KeyCode::Escape), true) if !is_taken => events.exit(),
                    (PhysicalKey::Code(KeyCode::KeyM), true) if !is_taken && !event.repeat => self.next_shading(),
                    (PhysicalKey::Code(key), true)
                        if !is_taken && (!event.repeat || matches!(key, KeyCode::ArrowLeft | KeyCode::ArrowRight)) =>
                    {
                        self.deck.flight.iter_mut().for_each(|flight| _ = flight.held.insert(key));
                        self.deck.press(key)?;
                    }
                    _ => {}
                }
            }
            _ => {}
        }
        Ok(())
    }

    fn draw(&mut self) -> Result<()> {
        let Some(screen) = &mut self.shown else { return Ok(()) };
        let Some(frame) = screen.acquire() else { return Ok(()) };
        let now = Instant::now();
        if let Some(step) = self.last_frame.map(|last| now - last) {
            self.deck.player.advance(step);
            self.deck.flight.iter_mut().for_each(|flight| flight.advance(step.as_secs_f64()));
            let milliseconds = 1e3 * step.as_secs_f64();
            self.frame_ms += (milliseconds - self.frame_ms) * (milliseconds / 300.0).min(1.0);
        }

        let readout = Readout {
            frame_ms: self.frame_ms,
            statistics: self.deck.stage.engine().statistics(),
            problem: self.problem.as_ref(),
        };
        let (input, context, mut outcome) =
            (screen.egui.take_egui_input(&screen.window), screen.egui.egui_ctx(), Ok(()));
        self.settings.size = [frame.texture.width(), frame.texture.height()];
        let mut chosen = self.settings.clone();
        let output = context.run_ui(input, |ui| outcome = panel::show(ui, &mut self.deck, &mut chosen, &readout));
        if let Some(flight) = self.deck.flight.as_mut().filter(|_| !context.egui_wants_pointer_input()) {
            let (drag, scroll) =
                context.input(|it| (it.pointer.delta() * f32::from(it.pointer.any_down()), it.smooth_scroll_delta));
            flight.steer([drag.x.into(), drag.y.into()], scroll.y.into());
        }
        let is_panel_due = context.has_requested_repaint();

        let view = outcome.and_then(|()| self.deck.view());
        let drawn = view.and_then(|view| self.deck.stage.engine().draw(&view, &frame.texture));
        screen.present(frame, output);
        self.last_frame = self.deck.is_moving().then_some(now);
        if self.deck.is_moving() || is_panel_due {
            screen.window.request_redraw();
        }
        let shading = self.settings.shading.as_ref().map_or(String::new(), |name| format!(" ({name})"));
        let title = format!("{}{shading} - {} - Vizir", self.name, self.deck.status());
        if title != self.title {
            screen.window.set_title(&title);
            self.title = title;
        }
        if chosen != self.settings {
            self.restyle(chosen);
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

impl ApplicationHandler for App {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let opened = if self.shown.is_none() { self.open(events) } else { Ok(()) };
        self.end_on_error(events, opened);
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        let handled = self.handle(events, event);
        self.end_on_error(events, handled);
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        if self.watch.as_mut().is_some_and(|watch| watch.poll(self.problem.is_some())) {
            self.reload();
        }
        events.set_control_flow(ControlFlow::wait_duration(watch::QUIET));
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must go before the connection to the display does.
        self.shown = None;
    }
}
