//! What all of the command's windows share.

use std::cell::Cell;
use vizir::{Canvas, Error, ErrorKind, Result, wgpu};
use winit::{
    application::ApplicationHandler,
    dpi::PhysicalSize,
    error::EventLoopError,
    event_loop::{ActiveEventLoop, EventLoop, OwnedDisplayHandle},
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
