//! The window, its surface, and the painting of the panel.

use std::sync::Arc;
use vizir::{Error, Gpu, Result, wgpu};
use winit::{dpi::PhysicalSize, event::WindowEvent, event_loop::ActiveEventLoop, window::Window};

pub struct Screen {
    pub window: Arc<Window>,
    pub gpu: Gpu,
    pub egui: egui_winit::State,
    surface: wgpu::Surface<'static>,
    configuration: wgpu::SurfaceConfiguration,
    painter: egui_wgpu::Renderer,
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot open a window: {cause}"))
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
    pub fn open(events: &ActiveEventLoop, [width, height]: [u32; 2]) -> Result<Self> {
        let side = |pixels: u32| pixels.min(8192);
        let attributes = Window::default_attributes()
            .with_title("Vizir")
            .with_inner_size(PhysicalSize::new(side(width), side(height)));
        let window = Arc::new(events.create_window(attributes).map_err(failed)?);
        let mut descriptor = wgpu::InstanceDescriptor::new_with_display_handle(Box::new(events.owned_display_handle()));
        // As in `Gpu::new`.
        descriptor.flags.remove(wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL);
        let instance = wgpu::Instance::new(descriptor.with_env());
        // With no adapter there is no surface either, and the adapter is the one to report.
        let surface = instance.create_surface(window.clone());
        let (gpu, surface) = (Gpu::for_surface(&instance, surface.as_ref().ok())?, surface.map_err(failed)?);
        let configuration = surface.get_default_config(gpu.adapter(), 0, 0);
        let mut configuration = configuration.ok_or_else(|| failed("the adapter cannot show on this display"))?;
        // egui blends in sRGB, as its fonts expect.
        let formats = surface.get_capabilities(gpu.adapter()).formats;
        let plain = formats
            .into_iter()
            .find(|it| matches!(it, wgpu::TextureFormat::Bgra8Unorm | wgpu::TextureFormat::Rgba8Unorm));
        configuration.format = plain.unwrap_or(configuration.format);
        configuration.present_mode = wgpu::PresentMode::AutoVsync;
        let painter = egui_wgpu::Renderer::new(gpu.device(), configuration.format, Default::default());
        let egui = egui_winit::State::new(Default::default(), egui::ViewportId::ROOT, &window, None, None, None);
        egui.egui_ctx().set_theme(egui::Theme::Dark);
        egui.egui_ctx().set_fonts(fonts());
        Ok(Self { window, gpu, egui, surface, configuration, painter })
    }

    /// Passes an event to the panel. Gives whether that took it, and whether it wants to be drawn again.
    pub fn offer(&mut self, event: &WindowEvent) -> (bool, bool) {
        let response = self.egui.on_window_event(&self.window, event);
        (response.consumed, response.repaint)
    }

    /// The texture to draw the next picture into, or `None` while nothing can be shown.
    pub fn acquire(&mut self) -> Option<wgpu::SurfaceTexture> {
        let (size, limit) = (self.window.inner_size(), self.gpu.device().limits().max_texture_dimension_2d);
        let size = [size.width, size.height].map(|side| side.min(limit));
        if size.contains(&0) {
            return None;
        }
        if size != [self.configuration.width, self.configuration.height] {
            [self.configuration.width, self.configuration.height] = size;
            self.surface.configure(self.gpu.device(), &self.configuration);
        }
        match self.surface.get_current_texture() {
            wgpu::CurrentSurfaceTexture::Success(texture) | wgpu::CurrentSurfaceTexture::Suboptimal(texture) => {
                Some(texture)
            }
            wgpu::CurrentSurfaceTexture::Timeout | wgpu::CurrentSurfaceTexture::Occluded => None,
            _ => {
                self.configuration.width = 0;
                self.window.request_redraw();
                None
            }
        }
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
        self.window.pre_present_notify();
        queue.present(frame);
        std::mem::take(&mut output.textures_delta.free).iter().for_each(|id| self.painter.free_texture(id));
    }
}
