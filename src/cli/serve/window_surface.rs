//! The serving thread's side of a screen's window: a surface, and what the event loop has reported of the window.

use super::observer::{self, Steering};
use crate::cli::{
    frame_graph::{FrameGraph, GraphOverlay},
    orbit::Orbit,
};
use std::{
    sync::{Arc, mpsc::Receiver},
    time::{Duration, Instant},
};
use vizir::{Canvas, Gpu, Server, wgpu};
use winit::window::Window;

/// How long a Wayland compositor may take to ask for the next picture before the window counts as hidden.
const FRAME_CALLBACK_TIMEOUT: Duration = Duration::from_millis(100);

/// What the event loop reports of a window.
pub enum WindowUpdate {
    /// Its size in pixels, which is 0 while it is hidden.
    Size([u32; 2]),
    Click {
        point: [f64; 2],
        button: u32,
    },
    Steer(Steering),
    ToggleGraph,
    /// The time at which it became ready for another picture.
    Redraw(Instant),
}

/// A mouse button that was pressed in a picture of `size`.
struct Click {
    size: [u32; 2],
    point: [f64; 2],
    button: u32,
}

pub struct WindowSurface {
    pub canvas: Canvas,
    window: Arc<Window>,
    updates: Receiver<WindowUpdate>,
    size: [u32; 2],
    is_wayland: bool,
    /// When a picture was presented whose frame callback has not come yet.
    ///
    /// Wayland does not say that a window is hidden. It only withholds the callback, and a second picture would wait
    /// for that inside the driver, with all clients unanswered.
    awaits_callback_since: Option<Instant>,
    /// In the observer's window, what the mouse has done since the last frame, and the camera that it moves.
    steerings: Vec<Steering>,
    orbit: Option<Orbit>,
    pub shows_graph: bool,
    /// Made when the graph is first shown on a device.
    overlay: Option<GraphOverlay>,
    scale_factor: f32,
}

impl WindowSurface {
    pub fn new(canvas: Canvas, window: Arc<Window>, updates: Receiver<WindowUpdate>, is_wayland: bool) -> Self {
        Self {
            canvas,
            size: window.inner_size().into(),
            scale_factor: window.scale_factor() as f32,
            window,
            updates,
            is_wayland,
            awaits_callback_since: None,
            steerings: Vec::new(),
            orbit: None,
            shows_graph: false,
            overlay: None,
        }
    }

    /// Takes in the updates, and returns the clicks.
    fn take_updates(&mut self) -> Vec<Click> {
        let mut clicks = Vec::new();
        loop {
            let timeout =
                self.awaits_callback_since.map(|since| FRAME_CALLBACK_TIMEOUT.saturating_sub(since.elapsed()));
            match self.updates.recv_timeout(timeout.unwrap_or_default()) {
                Ok(WindowUpdate::Size(size)) => self.size = size,
                Ok(WindowUpdate::Click { point, button }) => clicks.push(Click { size: self.size, point, button }),
                Ok(WindowUpdate::Steer(steering)) => self.steerings.push(steering),
                Ok(WindowUpdate::ToggleGraph) => self.shows_graph ^= true,
                // One from before the last picture, as for a change of focus, says nothing about that picture.
                Ok(WindowUpdate::Redraw(when)) => _ = self.awaits_callback_since.take_if(|since| *since <= when),
                Err(_) => return clicks,
            }
        }
    }

    fn acquire(&mut self, gpu: &Gpu) -> Option<wgpu::SurfaceTexture> {
        self.awaits_callback_since.is_none().then(|| self.canvas.acquire(gpu, self.size))?
    }

    fn present(&mut self, gpu: &Gpu, frame: wgpu::SurfaceTexture) {
        if self.is_wayland {
            // winit asks for a frame callback, and holds the redraw back until that comes.
            self.window.pre_present_notify();
            self.awaits_callback_since = Some(Instant::now());
            self.window.request_redraw();
        }
        Canvas::present(gpu, frame);
    }
}

/// Releases any earlier device, and opens one that can show in the windows.
pub fn open_gpu(surfaces: &mut [WindowSurface]) -> vizir::Result<Gpu> {
    for surface in surfaces.iter_mut() {
        surface.canvas.release();
        surface.overlay = None;
        // The last picture may never have reached the compositor.
        surface.awaits_callback_since = None;
    }
    surfaces[0].canvas.gpu()
}

/// Draws and shows a frame in each window that can take one.
pub fn frame(surfaces: &mut [WindowSurface], graph: &mut FrameGraph, server: &mut Server) {
    let clicks: Vec<_> = server.serve_during(|| surfaces.iter_mut().map(WindowSurface::take_updates).collect());
    for (screen, clicks) in clicks.into_iter().enumerate() {
        for Click { size, point, button } in clicks {
            // While one button is held, another can be pressed outside the window.
            _ = server.click(screen, size, point, button);
        }
    }
    for WindowSurface { steerings, orbit, size, .. } in surfaces.iter_mut() {
        for steering in steerings.drain(..).filter(|_| !size.contains(&0)) {
            // This fails only for a lens that no view can have, and the camera then stays where it is.
            _ = observer::steer(server.engine(), orbit, steering, *size);
        }
    }
    server.engine().recover(|| open_gpu(surfaces));
    let Some(gpu) = server.engine().gpu().cloned() else { return server.frame(&[]) };
    let frames: Vec<_> = server.serve_during(|| surfaces.iter_mut().map(|surface| surface.acquire(&gpu)).collect());
    let start = Instant::now();
    server.frame(&frames.iter().map(|frame| frame.as_ref().map(|frame| &frame.texture)).collect::<Vec<_>>());
    graph.add(start, server.cpu_time(), server.device_time());
    server.serve_during(|| {
        for (surface, frame) in surfaces.iter_mut().zip(frames) {
            if let Some(frame) = frame {
                if surface.shows_graph {
                    // This fails when the device is lost, which the next frame reports.
                    _ = surface.overlay.get_or_insert_with(GraphOverlay::default).paint(
                        graph,
                        &gpu,
                        &frame.texture,
                        surface.scale_factor,
                    );
                }
                surface.present(&gpu, frame);
            }
        }
    });
}
