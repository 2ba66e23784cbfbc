//! A window with a panel painted over its picture.

use crate::window::{self, Pane};
use std::sync::Arc;
use vizir::{Gpu, Result, wgpu};
use winit::{event::WindowEvent, event_loop::ActiveEventLoop, window::Window};

pub struct Screen {
    pub window: Arc<Window>,
    pub gpu: Gpu,
    pub egui: egui_winit::State,
    pane: Pane,
    painter: egui_wgpu::Renderer,
}

/// egui comes with no font. This is the one that overlays use, so that cameras' Cyrillic names show.
fn fonts() -> egui::FontDefinitions {
    let (mut fonts, name) = (egui::FontDefinitions::empty(), "Ubuntu".to_owned());
    fonts.font_data.insert(name.clone(), egui::FontData::from_static(epaint_default_fonts::UBUNTU_LIGHT).into());
    fonts
        .families
        .extend([egui::FontFamily::Proportional, egui::FontFamily::Monospace].map(|it| (it, vec![name.clone()])));
    fonts
}

impl Screen {
    pub fn open(events: &ActiveEventLoop, size: [u32; 2]) -> Result<Self> {
        let mut pane = Pane::open(events, &window::instance(events), window::attributes(size))?;
        let (gpu, window) = (pane.canvas.gpu()?, pane.window.clone());
        let painter = egui_wgpu::Renderer::new(gpu.device(), pane.canvas.format(&gpu)?, Default::default());
        let egui = egui_winit::State::new(Default::default(), egui::ViewportId::ROOT, &window, None, None, None);
        egui.egui_ctx().set_theme(egui::Theme::Dark);
        egui.egui_ctx().set_fonts(fonts());
        Ok(Self { window, gpu, egui, pane, painter })
    }

    /// Passes an event to the panel. Gives whether that took it, and whether it wants to be drawn again.
    pub fn offer(&mut self, event: &WindowEvent) -> (bool, bool) {
        let response = self.egui.on_window_event(&self.window, event);
        (response.consumed, response.repaint)
    }

    /// The texture to draw the next picture into, or `None` while nothing can be shown.
    pub fn acquire(&mut self) -> Option<wgpu::SurfaceTexture> {
        self.pane.acquire(&self.gpu)
    }

    /// Paints the panel over what is in `frame`, and shows it.
    pub fn present(&mut self, frame: wgpu::SurfaceTexture, mut output: egui::FullOutput) {
        let (device, queue) = (self.gpu.device(), self.gpu.queue());
        self.egui.handle_platform_output(&self.window, output.platform_output);
        for (id, deltas) in output.textures_delta.set.drain() {
            deltas.iter().for_each(|delta| self.painter.update_texture(device, queue, id, delta));
        }
        let shapes = self.egui.egui_ctx().tessellate(output.shapes, output.pixels_per_point);
        let size_in_pixels = [frame.texture.width(), frame.texture.height()];
        let screen = egui_wgpu::ScreenDescriptor { size_in_pixels, pixels_per_point: output.pixels_per_point };
        let mut encoder = device.create_command_encoder(&Default::default());
        let uploads = self.painter.update_buffers(device, queue, &mut encoder, &shapes, &screen);
        let (view, ops) = (
            &frame.texture.create_view(&Default::default()),
            wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store },
        );
        let color_attachments =
            &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })];
        let pass = encoder.begin_render_pass(&wgpu::RenderPassDescriptor { color_attachments, ..Default::default() });
        self.painter.render(&mut pass.forget_lifetime(), &shapes, &screen);
        queue.submit(uploads.into_iter().chain([encoder.finish()]));
        self.pane.present(&self.gpu, frame);
        std::mem::take(&mut output.textures_delta.free).iter().for_each(|id| self.painter.free_texture(id));
    }
}
