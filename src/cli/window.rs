//! What all of the command's windows share.

use std::cell::Cell;
use vizir::{
    Canvas, Error, ErrorKind, Result, Screen,
    wgpu::{
        self,
        rwh::{HasDisplayHandle, RawDisplayHandle},
    },
};
use winit::{
    application::ApplicationHandler,
    dpi::PhysicalSize,
    error::EventLoopError,
    event_loop::{ActiveEventLoop, EventLoop, OwnedDisplayHandle},
    monitor::MonitorHandle,
    platform::run_on_demand::EventLoopExtRunOnDemand,
    window::{Window, WindowAttributes},
};

/// Whether a window could be opened at all.
pub fn has_display() -> bool {
    let is_set = |name: &str| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    cfg!(any(windows, target_os = "macos")) || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY")
}

/// Refuses to go on with no display. `remedy` is what needs none.
pub fn expect_display(remedy: &str) -> Result<()> {
    let cause = format!("there is no display to open a window on; {remedy} needs none");
    if has_display() { Ok(()) } else { Err(Error::new(cause).with_kind(ErrorKind::Unsupported)) }
}

pub fn display_error(error: EventLoopError) -> Error {
    Error::new(format!("cannot use the display: {error}")).with_kind(ErrorKind::Io)
}

/// Runs an application until it exits. Another may follow it, as a lesson's debrief does.
pub fn run(app: &mut impl ApplicationHandler) -> Result<()> {
    thread_local! {
        /// winit lets a process make only one.
        static EVENT_LOOP: Cell<Option<EventLoop<()>>> = const { Cell::new(None) };
    }
    let mut events = EVENT_LOOP.take().map_or_else(EventLoop::new, Ok).map_err(display_error)?;
    let outcome = events.run_app_on_demand(app);
    EVENT_LOOP.set(Some(events));
    outcome.map_err(display_error)
}

/// Wayland lets no program place its windows, so screens that state a place use Xwayland where there is one.
pub fn event_loop<UserEvent>(screens: &[Screen]) -> Result<EventLoop<UserEvent>> {
    let mut builder = EventLoop::with_user_event();
    let has_x11 = std::env::var_os("DISPLAY").is_some_and(|name| !name.is_empty());
    if has_x11 && screens.iter().any(|screen| screen.position().is_some()) {
        #[cfg(all(unix, not(target_os = "macos")))]
        winit::platform::x11::EventLoopBuilderExtX11::with_x11(&mut builder);
    }
    builder.build().map_err(display_error)
}

pub fn is_wayland(events: &ActiveEventLoop) -> bool {
    events.display_handle().is_ok_and(|display| matches!(display.as_raw(), RawDisplayHandle::Wayland(_)))
}

/// The refresh rate in hertz, if the system states a plausible one.
fn monitor_rate(monitor: &MonitorHandle) -> Option<f64> {
    monitor.refresh_rate_millihertz().map(|rate| f64::from(rate) / 1e3).filter(|rate| (20.0..=1000.0).contains(rate))
}

/// The refresh rate of the window's monitor.
pub fn refresh_rate(window: &Window) -> Option<f64> {
    monitor_rate(&window.current_monitor()?)
}

/// A monitor's name, size, place and refresh rate.
pub fn describe(monitor: &MonitorHandle) -> String {
    let (size, corner) = (monitor.size(), monitor.position());
    let rate = monitor_rate(monitor).map(|rate| format!(", {rate:.0} Hz")).unwrap_or_default();
    let name = monitor.name().unwrap_or_else(|| "unnamed".into());
    format!("{name}, {}x{} at x={} y={}{rate}", size.width, size.height, corner.x, corner.y)
}

pub fn instance(display: OwnedDisplayHandle) -> wgpu::Instance {
    Canvas::instance(wgpu::InstanceDescriptor::new_with_display_handle(Box::new(display)))
}

pub fn attributes([width, height]: [u32; 2]) -> WindowAttributes {
    Window::default_attributes()
        .with_title("Vizir")
        .with_inner_size(PhysicalSize::new(width.min(8192), height.min(8192)))
}

pub fn open(events: &ActiveEventLoop, attributes: WindowAttributes) -> Result<std::sync::Arc<Window>> {
    events
        .create_window(attributes)
        .map(Into::into)
        .map_err(|error| Error::new(format!("cannot open a window: {error}")).with_kind(ErrorKind::Io))
}
