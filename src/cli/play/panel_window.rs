//! A window with panels, which are painted over its picture or around it.

use crate::cli::{
    console,
    painter::{self, Painter},
    window,
};
use std::{sync::Arc, time::Duration};
use vizir::{Canvas, Engine, Error, ErrorKind, Gpu, Renderer, Result, Scene, Settings, wgpu};
use winit::{event::WindowEvent, event_loop::ActiveEventLoop, window::Window};

/// How often a window that gets no events looks whether its device is lost, or a file was saved.
pub const POLL: Duration = Duration::from_millis(80);

pub struct PanelWindow {
    pub window: Arc<Window>,
    pub egui: egui_winit::State,
    canvas: Canvas,
    painter: Painter,
    inset: Option<Inset>,
}

/// A picture that fills a part of the window.
struct Inset {
    texture: wgpu::Texture,
    id: egui::TextureId,
    /// In egui's points.
    rect: egui::Rect,
}

fn inset_texture(device: &wgpu::Device, [width, height]: [u32; 2]) -> wgpu::Texture {
    device.create_texture(&wgpu::TextureDescriptor {
        label: Some("inset picture"),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format: wgpu::TextureFormat::Rgba8Unorm,
        usage: wgpu::TextureUsages::RENDER_ATTACHMENT | wgpu::TextureUsages::TEXTURE_BINDING,
        view_formats: &[],
    })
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

fn egui_state(window: &Window) -> egui_winit::State {
    egui_winit::State::new(painter::context(), egui::ViewportId::ROOT, window, None, None, None)
}

impl PanelWindow {
    pub fn open(events: &ActiveEventLoop, size: [u32; 2]) -> Result<Self> {
        let window = window::open(events, window::attributes(size))?;
        let target = window.clone();
        let make_surface = move |instance: &wgpu::Instance| instance.create_surface(target.clone()).map_err(Error::new);
        let canvas = Canvas::new(&window::instance(events.owned_display_handle()), make_surface);
        Ok(Self { egui: egui_state(&window), window, canvas, painter: Painter::default(), inset: None })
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
            self.painter = Painter::default();
            self.inset = None;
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

    /// Returns a texture of `size` pixels to draw into, which is shown in `rect` under the panels from now on.
    pub fn inset(&mut self, frame: &WindowFrame, rect: egui::Rect, size: [u32; 2]) -> Result<&wgpu::Texture> {
        Canvas::paint(&frame.gpu, || {
            let (device, painter) = (frame.gpu.device(), self.painter.renderer(&frame.gpu, frame.texture()));
            if let Some(old) = self.inset.take_if(|inset| [inset.texture.width(), inset.texture.height()] != size) {
                painter.free_texture(&old.id);
            }
            let create = || {
                let texture = inset_texture(device, size);
                let view = texture.create_view(&Default::default());
                Inset { id: painter.register_native_texture(device, &view, wgpu::FilterMode::Nearest), texture, rect }
            };
            self.inset.get_or_insert_with(create).rect = rect;
        })?;
        Ok(&self.inset.as_ref().expect("it has just been made").texture)
    }

    /// Paints the panel over what is in `frame`, and shows it.
    pub fn present(&mut self, frame: WindowFrame, mut output: egui::FullOutput) -> Result<()> {
        self.egui.handle_platform_output(&self.window, std::mem::take(&mut output.platform_output));
        if let Some(Inset { id, rect, .. }) = self.inset {
            let whole = egui::Rect::from_min_size(egui::Pos2::ZERO, egui::Vec2::ONE);
            let shape = egui::Shape::image(id, rect, whole, egui::Color32::WHITE);
            output.shapes.insert(0, egui::epaint::ClippedShape::new(rect, shape));
        }
        self.painter.paint(&frame.gpu, frame.texture(), self.egui.egui_ctx(), output)?;
        self.window.pre_present_notify();
        Canvas::present(&frame.gpu, frame.surface);
        Ok(())
    }
}

/// Drops the error of a lost device, since the next frame replaces that.
pub fn ignore_device_loss(drawn: Result<()>) -> Result<()> {
    drawn.or_else(|error| if error.kind() == ErrorKind::DeviceLost { Ok(()) } else { Err(error) })
}
