//! A window with a panel painted over its picture.

use crate::{console, window};
use std::{sync::Arc, time::Duration};
use vizir::{Canvas, Engine, Error, ErrorKind, Gpu, Renderer, Result, Scene, Settings, wgpu};
use winit::{event::WindowEvent, event_loop::ActiveEventLoop, window::Window};

/// How often a window that gets no events looks whether its device is lost, or a file was saved.
pub const POLL: Duration = Duration::from_millis(80);

pub struct PanelWindow {
    pub window: Arc<Window>,
    pub egui: egui_winit::State,
    canvas: Canvas,
    /// Made for the first frame on each device.
    painter: Option<egui_wgpu::Renderer>,
}

/// The texture to draw the next picture into.
pub struct WindowFrame {
    surface: wgpu::SurfaceTexture,
    gpu: Gpu,
}

impl WindowFrame {
    pub fn texture(&self) -> &wgpu::Texture {
        &self.surface.texture
    }
}

/// egui comes with no font. This is the one that overlays use, so that cameras' Cyrillic names show.
fn fonts() -> egui::FontDefinitions {
    let mut fonts = egui::FontDefinitions::empty();
    let name = "Ubuntu".to_owned();
    fonts.font_data.insert(name.clone(), egui::FontData::from_static(epaint_default_fonts::UBUNTU_LIGHT).into());
    for family in [egui::FontFamily::Proportional, egui::FontFamily::Monospace] {
        fonts.families.insert(family, vec![name.clone()]);
    }
    fonts
}

fn egui_state(window: &Window) -> egui_winit::State {
    let egui = egui_winit::State::new(Default::default(), egui::ViewportId::ROOT, window, None, None, None);
    egui.egui_ctx().set_theme(egui::Theme::Dark);
    egui.egui_ctx().set_fonts(fonts());
    egui
}

impl PanelWindow {
    pub fn open(events: &ActiveEventLoop, size: [u32; 2]) -> Result<Self> {
        let window = window::open(events, window::attributes(size))?;
        let target = window.clone();
        let make_surface = move |instance: &wgpu::Instance| instance.create_surface(target.clone()).map_err(Error::new);
        let canvas = Canvas::new(&window::instance(events.owned_display_handle()), make_surface);
        Ok(Self { egui: egui_state(&window), window, canvas, painter: None })
    }

    /// The first renderer, on a device that can show in the window.
    pub fn open_renderer(&mut self, scene: &Scene, settings: &Settings) -> Result<Renderer> {
        Renderer::open_on(|| self.canvas.gpu(), scene, settings)
    }

    /// Passes an event to the panel.
    pub fn offer(&mut self, event: &WindowEvent) -> egui_winit::EventResponse {
        self.egui.on_window_event(&self.window, event)
    }

    /// Replaces the engine's device if that is lost, and prints the engine's problems. Returns whether it can draw.
    pub fn recover(&mut self, engine: &mut Engine) -> bool {
        let can_draw = engine.recover(|| {
            // egui sends each texture once, so a new painter needs a new context.
            self.painter = None;
            self.egui = egui_state(&self.window);
            self.canvas.gpu()
        });
        console::report_problems(engine.events());
        can_draw
    }

    /// Returns the next frame, or `None` while nothing can be shown.
    pub fn acquire(&mut self, engine: &mut Engine) -> Option<WindowFrame> {
        let gpu = self.recover(engine).then(|| engine.gpu().cloned())??;
        let surface = self.canvas.acquire(&gpu, self.window.inner_size().into())?;
        Some(WindowFrame { surface, gpu })
    }

    /// Paints the panel over what is in `frame`, and shows it.
    pub fn present(&mut self, frame: WindowFrame, mut output: egui::FullOutput) -> Result<()> {
        self.egui.handle_platform_output(&self.window, std::mem::take(&mut output.platform_output));
        let painted = Canvas::paint(&frame.gpu, || self.paint(&frame, &mut output));
        // Texture updates that a lost device did not take must still count as handled.
        output.textures_delta.clear();
        painted?;
        self.window.pre_present_notify();
        Canvas::present(&frame.gpu, frame.surface);
        Ok(())
    }

    fn paint(&mut self, frame: &WindowFrame, output: &mut egui::FullOutput) {
        let device = frame.gpu.device();
        let queue = frame.gpu.queue();
        let texture = frame.texture();
        let painter =
            self.painter.get_or_insert_with(|| egui_wgpu::Renderer::new(device, texture.format(), Default::default()));
        for (id, deltas) in output.textures_delta.set.drain() {
            deltas.iter().for_each(|delta| painter.update_texture(device, queue, id, delta));
        }
        let shapes = self.egui.egui_ctx().tessellate(std::mem::take(&mut output.shapes), output.pixels_per_point);
        let size_in_pixels = [texture.width(), texture.height()];
        let screen = egui_wgpu::ScreenDescriptor { size_in_pixels, pixels_per_point: output.pixels_per_point };
        let mut encoder = device.create_command_encoder(&Default::default());
        let uploads = painter.update_buffers(device, queue, &mut encoder, &shapes, &screen);
        let view = &texture.create_view(&Default::default());
        let ops = wgpu::Operations { load: wgpu::LoadOp::Load, store: wgpu::StoreOp::Store };
        let color_attachments =
            &[Some(wgpu::RenderPassColorAttachment { view, depth_slice: None, resolve_target: None, ops })];
        let descriptor = wgpu::RenderPassDescriptor { label: Some("panel"), color_attachments, ..Default::default() };
        let pass = encoder.begin_render_pass(&descriptor);
        painter.render(&mut pass.forget_lifetime(), &shapes, &screen);
        queue.submit(uploads.into_iter().chain([encoder.finish()]));
        output.textures_delta.free.iter().for_each(|id| painter.free_texture(id));
    }
}

/// Drops the error of a lost device, since the next frame replaces that.
pub fn ignore_device_loss(drawn: Result<()>) -> Result<()> {
    drawn.or_else(|error| if error.kind() == ErrorKind::DeviceLost { Ok(()) } else { Err(error) })
}
