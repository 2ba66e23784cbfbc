//! A window that pictures are shown in.

use std::sync::Arc;
use vizir::{Canvas, Error, Gpu, Result, wgpu};
use winit::{
    dpi::PhysicalSize,
    event_loop::ActiveEventLoop,
    window::{Window, WindowAttributes},
};

pub struct Pane {
    pub canvas: Canvas,
    pub window: Arc<Window>,
}

pub fn instance(events: &ActiveEventLoop) -> wgpu::Instance {
    Canvas::instance(wgpu::InstanceDescriptor::new_with_display_handle(Box::new(events.owned_display_handle())))
}

pub fn attributes([width, height]: [u32; 2]) -> WindowAttributes {
    Window::default_attributes()
        .with_title("Vizir")
        .with_inner_size(PhysicalSize::new(width.min(8192), height.min(8192)))
}

impl Pane {
    pub fn open(events: &ActiveEventLoop, instance: &wgpu::Instance, attributes: WindowAttributes) -> Result<Self> {
        let window =
            events.create_window(attributes).map_err(|error| Error::new(format!("cannot open a window: {error}")));
        let window = Arc::new(window?);
        let own = window.clone();
        Ok(Self {
            canvas: Canvas::new(instance, Box::new(move |instance| instance.create_surface(own.clone()))),
            window,
        })
    }

    /// The texture to draw the next picture into, or `None` while nothing can be shown.
    pub fn acquire(&mut self, gpu: &Gpu) -> Option<wgpu::SurfaceTexture> {
        self.canvas.acquire(gpu, self.window.inner_size().into())
    }

    pub fn present(&self, gpu: &Gpu, picture: wgpu::SurfaceTexture) {
        self.window.pre_present_notify();
        Canvas::present(gpu, picture);
    }
}
