//! The event loop of a demo that is worked by hand.

use crate::cli::{
    console::Console,
    play::panel_window::{POLL, PanelWindow},
    window,
};
use vizir::{Engine, Error, Result, Scene, Settings};
use winit::{
    application::ApplicationHandler,
    event::WindowEvent,
    event_loop::{ActiveEventLoop, ControlFlow},
    window::WindowId,
};

/// A demo whose window is open.
pub trait Demo {
    fn engine(&self) -> &Engine;
    fn handle(&mut self, events: &ActiveEventLoop, event: WindowEvent) -> Result<()>;
    fn draw(&mut self) -> Result<()>;
}

/// Opens a window on a scene, and runs the demo that `start` makes of the two until that ends the event loop.
pub fn run<D: Demo>(
    scene: Scene,
    settings: &Settings,
    console: Console,
    start: impl FnOnce(PanelWindow, Engine) -> Result<D>,
) -> Result<()> {
    let open = |events: &ActiveEventLoop| {
        let mut panel_window = PanelWindow::open(events, settings.size)?;
        let renderer = panel_window.open_renderer(&scene, settings)?;
        console.warn(renderer.warnings());
        panel_window.window.request_redraw();
        start(panel_window, Engine::new(scene, Some(renderer)))
    };
    let mut app = App { open: Some(open), demo: None, failure: None };
    window::run(&mut app)?;
    app.failure.map_or(Ok(()), Err)
}

struct App<D, Open> {
    /// winit lets a window be opened only once its event loop has resumed.
    open: Option<Open>,
    demo: Option<D>,
    failure: Option<Error>,
}

impl<D: Demo, Open: FnOnce(&ActiveEventLoop) -> Result<D>> ApplicationHandler for App<D, Open> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if let Some(open) = self.open.take() {
            self.demo = open(events).map_err(|error| self.failure = Some(error)).ok();
        }
    }

    fn window_event(&mut self, events: &ActiveEventLoop, _: WindowId, event: WindowEvent) {
        if let Some(Err(error)) = self.demo.as_mut().map(|demo| demo.handle(events, event)) {
            self.failure.get_or_insert(error);
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        // On Wayland no redraw follows a picture that the lost device did not present.
        if let Some(demo) = self.demo.as_mut().filter(|demo| demo.engine().device_loss().is_some()) {
            self.failure = self.failure.take().or(demo.draw().err());
        }
        events.set_control_flow(ControlFlow::wait_duration(POLL));
        if self.failure.is_some() {
            events.exit();
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surface must go before the connection to the display does.
        self.demo = None;
    }
}
