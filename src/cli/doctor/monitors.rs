//! Checks that windows can be opened and drawn in, and that the monitors are those of the screens file.

use super::finding::Finding;
use crate::cli::{console::Console, serve, window};
use vizir::{Canvas, Error, Result, Screen};
use winit::{
    application::ApplicationHandler, event::WindowEvent, event_loop::ActiveEventLoop, monitor::MonitorHandle,
    window::WindowId,
};

const DESKTOP_REMEDY: &str =
    "Run this on the machine's desktop, as the user who is logged on. For a display with no windows, set `headless`.";

pub fn check(display: &serve::Args, has_adapter: bool, console: Console) -> Vec<Finding> {
    let mut findings = Vec::new();
    let screens = display.screens.read(console).unwrap_or_else(|error| {
        findings.push(Finding::failure(error, "Correct the screens file, or the keys `screens` and `screen`."));
        Vec::new()
    });
    if display.headless {
        findings.push(Finding::skipped("the display is headless"));
        return findings;
    }
    let mut survey = Survey { screens: &screens, default_size: display.drawing.settings().size, has_adapter, findings };
    let surveyed = window::expect_display("--headless")
        .and_then(|()| window::event_loop::<()>(&screens))
        .and_then(|events| events.run_app(&mut survey).map_err(window::display_error));
    survey.findings.extend(surveyed.err().map(|error| Finding::failure(error, DESKTOP_REMEDY)));
    survey.findings
}

/// winit lists monitors only within its event loop.
struct Survey<'a> {
    screens: &'a [Screen],
    default_size: [u32; 2],
    has_adapter: bool,
    findings: Vec<Finding>,
}

impl Survey<'_> {
    fn check_screen(&self, index: usize, monitors: &[MonitorHandle], can_place: bool) -> Finding {
        let screen = &self.screens[index];
        let subject = format!("the screen \"{}\"", screen.name());
        if let Some(number) = screen.monitor() {
            return match self.screens[..index].iter().find(|other| other.monitor() == Some(number)) {
                _ if number >= monitors.len() => Finding::failure(
                    format!("{subject} wants monitor {number}, counted from 0, and the desktop has {}", monitors.len()),
                    "Connect that monitor, switch it on and extend the desktop to it, or correct `monitor` in the screens file.",
                ),
                Some(other) => Finding::failure(
                    format!("{subject} covers \"{}\" on monitor {number}", other.name()),
                    "Give each its own `monitor` in the screens file, or choose this machine's screens with `screen`.",
                ),
                None => Finding::fine(format!("{subject} fills monitor {number}")),
            };
        }
        let Some(corner) = screen.position() else {
            return Finding::fine(format!("{subject} is a window that can be moved"));
        };
        let size = screen.size().unwrap_or(self.default_size);
        let place = format!("{subject}, {}x{} at x={} y={},", size[0], size[1], corner[0], corner[1]);
        let shown: f64 = monitors.iter().map(|monitor| share_on(monitor, corner, size)).sum();
        let remedy =
            "Arrange the monitors as the screens file has them, or correct `x`, `y`, `width` and `height` there.";
        if !can_place {
            Finding::warning(
                format!("{place} cannot be placed under Wayland"),
                "Install Xwayland, or state a `monitor` for it.",
            )
        } else if shown == 0.0 {
            Finding::failure(format!("{place} is on no monitor"), remedy)
        } else if shown < 0.999 {
            Finding::warning(format!("{place} has only {:.0}% on a monitor", (100.0 * shown).floor()), remedy)
        } else {
            Finding::fine(format!("{place} lies on the desktop"))
        }
    }
}

/// The share of a window's area that lies on a monitor.
fn share_on(monitor: &MonitorHandle, corner: [i32; 2], size: [u32; 2]) -> f64 {
    let (start, extent): ([i32; 2], [u32; 2]) = (monitor.position().into(), monitor.size().into());
    let share = |axis: usize| {
        let end = |start: i32, length: u32| f64::from(start) + f64::from(length);
        let overlap = end(corner[axis], size[axis]).min(end(start[axis], extent[axis]))
            - f64::from(corner[axis].max(start[axis]));
        overlap.max(0.0) / f64::from(size[axis])
    };
    share(0) * share(1)
}

/// Opens a hidden window, and a device that can show in it.
fn try_window(events: &ActiveEventLoop) -> Result<()> {
    let target = window::open(events, window::attributes([64, 64]).with_visible(false))?;
    let instance = window::instance(events.owned_display_handle());
    Canvas::new(&instance, move |instance| instance.create_surface(target.clone()).map_err(Error::new)).gpu().map(drop)
}

impl ApplicationHandler for Survey<'_> {
    fn resumed(&mut self, events: &ActiveEventLoop) {
        let monitors: Vec<_> = events.available_monitors().collect();
        let listed = monitors
            .iter()
            .enumerate()
            .map(|(number, monitor)| format!("monitor {number}: {}", window::describe(monitor)));
        self.findings.extend(listed.map(Finding::fine));
        if monitors.is_empty() {
            self.findings.push(Finding::failure("the desktop has no monitor", "Connect one, and switch it on."));
        }
        for index in 0..self.screens.len() {
            self.findings.push(self.check_screen(index, &monitors, !window::is_wayland(events)));
        }
        if self.has_adapter
            && let Err(error) = try_window(events)
        {
            self.findings
                .push(Finding::failure(error, "Plug the monitors into the GPU, and install its newest driver."));
        }
        events.exit();
    }

    fn window_event(&mut self, _: &ActiveEventLoop, _: WindowId, _: WindowEvent) {}
}
