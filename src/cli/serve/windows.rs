//! A window for each screen, and their event loop.
//!
//! Commands and frames run on another thread. Windows and macOS hold the event loop up for as long as a window is
//! dragged or a menu is open, and a simulator must be answered meanwhile.

use super::{
    args::Args,
    observer::{ObserverInput, ObserverMouse},
    session,
    window_surface::{self, WindowSurface, WindowUpdate},
};
use crate::cli::{
    console::{self, Console, interrupt},
    frame_graph::{self, FrameGraph},
    logging, window,
};
use std::{
    sync::{
        Arc,
        mpsc::{self, Sender},
    },
    thread::{Scope, ScopedJoinHandle},
    time::{Duration, Instant},
};
use vizir::{Canvas, Error, ErrorKind, Links, Renderer, Result, Scene, Screen, Settings, wgpu};
use winit::{
    application::ApplicationHandler,
    dpi::PhysicalPosition,
    event::{ElementState, KeyEvent, MouseButton, WindowEvent},
    event_loop::{ActiveEventLoop, ControlFlow, EventLoopProxy},
    keyboard::PhysicalKey,
    window::{Fullscreen, Window, WindowAttributes, WindowId},
};

/// How often the loop polls for what causes no event: a window minimised on X11, and the serving thread's end.
const POLL: Duration = Duration::from_millis(50);

/// How long the serving thread waits for a surface. It asks again at its next frame.
const SURFACE_TIMEOUT: Duration = Duration::from_secs(1);

/// On Windows and macOS only the event loop's thread can make a window's surface.
struct SurfaceRequest {
    window: Arc<Window>,
    reply: Sender<Result<wgpu::Surface<'static>>>,
}

/// The event loop's side of a screen's window.
struct ScreenWindow {
    window: Arc<Window>,
    updates: Sender<WindowUpdate>,
    pointer: [f64; 2],
    /// Only the observer's window has one.
    observer_mouse: Option<ObserverMouse>,
    is_occluded: bool,
    /// The size that the serving thread was last sent.
    size: Option<[u32; 2]>,
}

struct Startup {
    scene: Scene,
    config: Links,
}

struct App<'scope, 'env> {
    scope: &'scope Scope<'scope, 'env>,
    /// Taken when the windows are opened.
    startup: Option<Startup>,
    settings: &'env Settings,
    args: &'env Args,
    console: Console,
    instance: wgpu::Instance,
    proxy: EventLoopProxy<SurfaceRequest>,
    windows: Vec<ScreenWindow>,
    serving: Option<ScopedJoinHandle<'scope, Result<()>>>,
    outcome: Result<()>,
}

pub fn run(scene: Scene, settings: &Settings, config: Links, args: &Args, console: Console) -> Result<()> {
    window::expect_display("--headless")?;
    let event_loop = window::event_loop(&config.screens)?;
    std::thread::scope(|scope| {
        let mut app = App {
            scope,
            startup: Some(Startup { scene, config }),
            settings,
            args,
            console,
            instance: window::instance(event_loop.owned_display_handle()),
            proxy: event_loop.create_proxy(),
            windows: Vec::new(),
            serving: None,
            outcome: Ok(()),
        };
        let ran = event_loop.run_app(&mut app).map_err(window::display_error);
        app.end();
        ran.and(app.outcome)
    })
}

impl App<'_, '_> {
    fn attributes(&self, events: &ActiveEventLoop, screen: Option<&Screen>) -> Result<WindowAttributes> {
        let mut attributes = window::attributes(screen.and_then(Screen::size).unwrap_or(self.settings.size));
        attributes.fullscreen = self.args.fullscreen.then_some(Fullscreen::Borderless(None));
        let Some(screen) = screen else { return Ok(attributes) };
        let name = screen.name();
        attributes.title = format!("{name} - Vizir");
        match screen.position() {
            Some(_) if window::is_wayland(events) => console::warning(format_args!(
                "with no Xwayland the screen \"{name}\" cannot be placed; move its window, or state a monitor"
            )),
            Some(position) => {
                attributes.position = Some(PhysicalPosition::<i32>::from(position).into());
                attributes.decorations = false;
            }
            None => {}
        }
        if let Some(index) = screen.monitor() {
            let count = events.available_monitors().count();
            let missing = || {
                Error::new(format!("the screen \"{name}\" wants monitor {index}, and there are {count}, from 0"))
                    .with_kind(ErrorKind::NotFound)
            };
            let monitor = events.available_monitors().nth(index).ok_or_else(missing)?;
            attributes.fullscreen = Some(Fullscreen::Borderless(Some(monitor)));
        }
        Ok(attributes)
    }

    fn open_window(&mut self, events: &ActiveEventLoop, screen: Option<&Screen>) -> Result<WindowSurface> {
        self.open_with(events, self.attributes(events, screen)?, None)
    }

    /// Beside the trainee's windows it never fills the monitor, which would cover those.
    fn open_observer(&mut self, events: &ActiveEventLoop) -> Result<WindowSurface> {
        let mut attributes = self.attributes(events, None)?.with_title("Observer - Vizir");
        attributes.fullscreen.take_if(|_| !self.windows.is_empty());
        self.open_with(events, attributes, Some(ObserverMouse::default()))
    }

    fn open_with(
        &mut self,
        events: &ActiveEventLoop,
        attributes: WindowAttributes,
        observer_mouse: Option<ObserverMouse>,
    ) -> Result<WindowSurface> {
        let window = window::open(events, attributes)?;
        let (sender, receiver) = mpsc::channel();
        self.windows.push(ScreenWindow {
            window: window.clone(),
            updates: sender,
            pointer: [0.0; 2],
            observer_mouse,
            is_occluded: false,
            size: None,
        });
        let proxy = self.proxy.clone();
        let target = window.clone();
        let make_surface = move |_: &wgpu::Instance| {
            let (reply, surface) = mpsc::channel();
            // If the loop has ended, the request is dropped, and no reply comes.
            _ = proxy.send_event(SurfaceRequest { window: target.clone(), reply });
            surface.recv_timeout(SURFACE_TIMEOUT).map_err(|_| Error::new("the window does not respond"))?
        };
        let mut surface =
            WindowSurface::new(Canvas::new(&self.instance, make_surface), window, receiver, window::is_wayland(events));
        surface.shows_graph = self.args.frame_graph;
        Ok(surface)
    }

    /// Opens the windows, and starts the serving thread.
    fn start(&mut self, events: &ActiveEventLoop, scene: Scene, mut config: Links) -> Result<()> {
        let mut surfaces = match &config.screens[..] {
            [] if config.is_observer_alone() => Vec::new(),
            [] => vec![self.open_window(events, None)?],
            screens => screens.iter().map(|screen| self.open_window(events, Some(screen))).collect::<Result<_>>()?,
        };
        if config.observer {
            surfaces.push(self.open_observer(events)?);
        }
        for (index, monitor) in events.available_monitors().enumerate() {
            logging::fact(format_args!("monitor {index}: {}", window::describe(&monitor)));
        }
        config.rate = self.args.rate.or(window::refresh_rate(&self.windows[0].window)).unwrap_or(config.rate);
        let Self { settings, args, console, .. } = *self;
        self.serving = Some(self.scope.spawn(move || {
            let renderer = Renderer::open_on(|| window_surface::open_gpu(&mut surfaces), &scene, settings)?;
            let mut graph = FrameGraph::new(config.rate);
            session::run(scene, renderer, &config, args, console, |server| {
                window_surface::frame(&mut surfaces, &mut graph, server)
            })
        }));
        Ok(())
    }

    /// Waits for the serving thread, whose surfaces must go before the windows and the connection to the display do.
    fn end(&mut self) {
        interrupt::request();
        if let Some(serving) = self.serving.take() {
            self.outcome = serving.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic));
        }
        self.windows.clear();
    }
}

impl ScreenWindow {
    fn send(&self, update: WindowUpdate) {
        // This fails only once the serving thread has ended.
        _ = self.updates.send(update);
    }

    fn send_click(&self, button: MouseButton) {
        let button = match button {
            MouseButton::Left => 1,
            MouseButton::Middle => 2,
            MouseButton::Right => 3,
            _ => return,
        };
        self.send(WindowUpdate::Click { point: self.pointer, button });
    }

    fn send_size(&mut self) {
        let is_hidden = self.is_occluded || self.window.is_minimized() == Some(true);
        let size = if is_hidden { [0; 2] } else { self.window.inner_size().into() };
        if self.size.replace(size) != Some(size) {
            self.send(WindowUpdate::Size(size));
        }
    }
}

impl ApplicationHandler<SurfaceRequest> for App<'_, '_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        if let Some(Startup { scene, config }) = self.startup.take() {
            self.outcome = self.start(events, scene, config);
        }
    }

    fn user_event(&mut self, _: &ActiveEventLoop, SurfaceRequest { window, reply }: SurfaceRequest) {
        _ = reply.send(self.instance.create_surface(window).map_err(Error::new));
    }

    fn window_event(&mut self, _: &ActiveEventLoop, id: WindowId, event: WindowEvent) {
        let has_others = self.windows.len() > 1;
        let Some(screen) = self.windows.iter_mut().find(|screen| screen.window.id() == id) else { return };
        match screen.observer_mouse.as_mut().and_then(|mouse| mouse.interpret(&event)) {
            Some(ObserverInput::Steer(steering)) => screen.send(WindowUpdate::Steer(steering)),
            Some(ObserverInput::Click(button)) => screen.send_click(button),
            None => {}
        }
        match event {
            // An instructor who puts the second window away must not end the trainee's lesson.
            WindowEvent::CloseRequested if screen.observer_mouse.is_some() && has_others => {
                screen.window.set_minimized(true)
            }
            WindowEvent::CloseRequested => {
                logging::fact("a window was closed");
                interrupt::request();
            }
            WindowEvent::KeyboardInput {
                event:
                    KeyEvent {
                        physical_key: PhysicalKey::Code(frame_graph::KEY),
                        state: ElementState::Pressed,
                        repeat: false,
                        ..
                    },
                is_synthetic: false,
                ..
            } => screen.send(WindowUpdate::ToggleGraph),
            WindowEvent::RedrawRequested => screen.send(WindowUpdate::Redraw(Instant::now())),
            WindowEvent::Resized(_) => screen.send_size(),
            WindowEvent::Occluded(is_occluded) => screen.is_occluded = is_occluded,
            WindowEvent::CursorMoved { position, .. } => screen.pointer = position.into(),
            WindowEvent::MouseInput { state: ElementState::Pressed, button, .. } if screen.observer_mouse.is_none() => {
                screen.send_click(button);
            }
            _ => {}
        }
    }

    fn about_to_wait(&mut self, events: &ActiveEventLoop) {
        self.windows.iter_mut().for_each(ScreenWindow::send_size);
        events.set_control_flow(ControlFlow::wait_duration(POLL));
        if self.serving.as_ref().is_none_or(ScopedJoinHandle::is_finished) {
            events.exit();
        }
    }

    fn exiting(&mut self, _: &ActiveEventLoop) {
        self.end();
    }
}
