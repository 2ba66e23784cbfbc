//! A window for each screen, and the loop that keeps them drawn.

use super::args::Args;
use crate::{
    console, play,
    window::{self, Pane},
};
use std::time::{Duration, Instant};
use vizir::{Error, Gpu, Links, Renderer, Result, Scene, Screen, Server, Settings};
use winit::{
    application::ApplicationHandler,
    dpi::PhysicalPosition,
    event::{ElementState, MouseButton, WindowEvent},
    event_loop::{ActiveEventLoop, ControlFlow, EventLoop},
    window::{Fullscreen, WindowId},
};

/// The time between tries to replace a lost device.
const RETRY: Duration = Duration::from_secs(1);

struct Outlet {
    pane: Pane,
    pointer: [f64; 2],
    is_hidden: bool,
}

struct Shown {
    // The surfaces go first.
    outlets: Vec<Outlet>,
    server: Server,
    gpu: Gpu,
    /// When a lost device was last tried to be replaced.
    tried: Option<Instant>,
}

struct App<Open, GoesOn> {
    open: Option<Open>,
    goes_on: GoesOn,
    shown: Option<Shown>,
    outcome: Result<()>,
}

/// `start` makes the server once there is a device, and `goes_on` has it serve until a frame is due.
pub fn run(
    (scene, settings): (Scene, &Settings),
    mut links: Links,
    args: &Args,
    start: impl FnOnce(Scene, Renderer, &Links) -> Result<Server>,
    goes_on: impl FnMut(&mut Server) -> bool,
) -> Result<()> {
    if !play::has_display() {
        return Err(Error::new("there is no display to open a window on; --headless needs none"));
    }
    let open = |events: &ActiveEventLoop| {
        let (instance, screens) = (window::instance(events), links.screens.iter().map(Some));
        let open = |screen| open_outlet(events, &instance, screen, settings.size, args.fullscreen);
        let mut outlets =
            screens.chain(links.screens.is_empty().then_some(None)).map(open).collect::<Result<Vec<_>>>()?;
        let (gpu, monitor) = (outlets[0].pane.canvas.gpu()?, outlets[0].pane.window.current_monitor());
        let refresh = monitor.and_then(|it| it.refresh_rate_millihertz()).map(|it| f64::from(it) / 1e3);
        links.rate = args.rate.or(refresh.filter(|rate| (20.0..=1000.0).contains(rate))).unwrap_or(links.rate);
        let renderer = Renderer::new(&gpu, &scene, settings)?;
        Ok(Shown { outlets, server: start(scene, renderer, &links)?, gpu, tried: None })
    };
    let mut app = App { open: Some(open), goes_on, shown: None, outcome: Ok(()) };
    let failed = |error| Error::new(format!("cannot use the display: {error}"));
    EventLoop::new().map_err(failed)?.run_app(&mut app).map_err(failed)?;
    app.outcome
}

fn open_outlet(
    events: &ActiveEventLoop,
    instance: &vizir::wgpu::Instance,
    screen: Option<&Screen>,
    size: [u32; 2],
    is_full: bool,
) -> Result<Outlet> {
    let mut attributes = window::attributes(screen.and_then(Screen::size).unwrap_or(size));
    attributes.fullscreen = is_full.then_some(Fullscreen::Borderless(None));
    if let Some(screen) = screen {
        attributes.title = format!("{} - Vizir", screen.name());
        attributes.position = screen.position().map(|at| PhysicalPosition::<i32>::from(at).into());
        attributes.decorations = screen.position().is_none();
    }
    if let Some((index, name)) = screen.and_then(|screen| Some((screen.monitor()?, screen.name()))) {
        let count = events.available_monitors().count();
        let missing =
            || Error::new(format!("the screen \"{name}\" wants monitor {index}, and there are {count}, from 0"));
        attributes.fullscreen =
            Some(Fullscreen::Borderless(Some(events.available_monitors().nth(index).ok_or_else(missing)?)));
    }
    Ok(Outlet { pane: Pane::open(events, instance, attributes)?, pointer: [0.0; 2], is_hidden: false })
}

impl Shown {
    fn frame(&mut self) {
        let mut is_lost = self.gpu.is_lost();
        if is_lost && self.tried.is_none_or(|tried| tried.elapsed() > RETRY) {
            let mended = self.mend();
            (is_lost, self.tried) = (mended.is_err(), Some(Instant::now()));
            let outcome = mended.map_or_else(|error| format!("another failed: {error}"), |()| "another draws".into());
            console::note(format_args!("warning: the graphics device was lost, and {outcome}"));
        }
        let acquire = |Outlet { pane, is_hidden, .. }: &mut Outlet| {
            let is_seen = !is_lost && !*is_hidden && pane.window.is_minimized() != Some(true);
            is_seen.then(|| pane.acquire(&self.gpu)).flatten()
        };
        let frames: Vec<_> = self.outlets.iter_mut().map(acquire).collect();
        self.server.frame(&frames.iter().map(|frame| frame.as_ref().map(|it| &it.texture)).collect::<Vec<_>>());
        for (outlet, frame) in self.outlets.iter().zip(frames) {
            frame.into_iter().for_each(|frame| outlet.pane.present(&self.gpu, frame));
        }
    }

    fn mend(&mut self) -> Result<()> {
        self.outlets.iter_mut().try_for_each(|outlet| outlet.pane.canvas.renew())?;
        let gpu = self.outlets[0].pane.canvas.gpu()?;
        self.server.engine().set_gpu(&gpu).map(|()| self.gpu = gpu)
    }
}

impl<Open, GoesOn> ApplicationHandler for App<Open, GoesOn>
where
    Open: FnOnce(&ActiveEventLoop) -> Result<Shown>,
    GoesOn: FnMut(&mut Server) -> bool,
{
    fn resumed(&mut self, events: &ActiveEventLoop) {
        events.set_control_flow(ControlFlow::Poll);
        self.outcome = self.open.take().map_or(Ok(()), |open| open(events).map(|shown| self.shown = Some(shown)));
    }

    fn window_event(&mut self, events: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        let Some(Shown { outlets, server, .. }) = &mut self.shown else { return };
        let Some((index, outlet)) = outlets.iter_mut().enumerate().find(|(_, it)| it.pane.window.id() == id) else {
            return;
        };
        match event {
            WindowEvent::CloseRequested => events.exit(),
            WindowEvent::Occluded(is_hidden) => outlet.is_hidden = is_hidden,
            WindowEvent::CursorMoved { position, .. } => outlet.pointer = position.into(),
            WindowEvent::MouseInput { state: ElementState::Pressed, button, .. } => {
                let buttons = [MouseButton::Left, MouseButton::Middle, MouseButton::Right].into_iter().zip(1..);
                for (_, number) in buttons.filter(|(known, _)| *known == button) {
                    // While one button is held, another can be pressed outside the window.
                    _ = server.click(index, outlet.pane.window.inner_size().into(), outlet.pointer, number);
                }
            }
            _ => {}
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        let goes_on = self.shown.as_mut().is_some_and(|shown| (self.goes_on)(&mut shown.server));
        match &mut self.shown {
            Some(shown) if goes_on => shown.frame(),
            _ => events.exit(),
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        // The surfaces must go before the connection to the display does.
        if let Some(mut shown) = self.shown.take() {
            self.outcome = shown.server.engine().close();
        }
    }
}
