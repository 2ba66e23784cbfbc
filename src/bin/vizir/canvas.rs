//! A window with the surface that pictures are shown on. It outlives a lost surface or device.

use std::sync::Arc;
use vizir::{Error, Gpu, Result, wgpu};
use winit::{
    dpi::PhysicalSize,
    event_loop::ActiveEventLoop,
    window::{Window, WindowAttributes},
};

pub struct Canvas {
    pub window: Arc<Window>,
    instance: wgpu::Instance,
    /// `None` after it was lost, until another can be made.
    surface: Option<wgpu::Surface<'static>>,
    /// What the surface is set up for.
    size: Option<[u32; 2]>,
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot open a window: {cause}"))
}

/// The instance for all of a display's windows.
pub fn instance(events: &ActiveEventLoop) -> wgpu::Instance {
    let mut descriptor = wgpu::InstanceDescriptor::new_with_display_handle(Box::new(events.owned_display_handle()));
    // As in `Gpu::new`.
    descriptor.flags.remove(wgpu::InstanceFlags::VALIDATION_INDIRECT_CALL);
    wgpu::Instance::new(descriptor.with_env())
}

pub fn attributes([width, height]: [u32; 2]) -> WindowAttributes {
    Window::default_attributes()
        .with_title("Vizir")
        .with_inner_size(PhysicalSize::new(width.min(8192), height.min(8192)))
}

impl Canvas {
    pub fn open(events: &ActiveEventLoop, instance: &wgpu::Instance, attributes: WindowAttributes) -> Result<Self> {
        let window = Arc::new(events.create_window(attributes).map_err(failed)?);
        Ok(Self { window, instance: instance.clone(), surface: None, size: None })
    }

    /// Opens a device that can show on it.
    pub fn gpu(&mut self) -> Result<Gpu> {
        // With no adapter there is no surface either, and the adapter is the one to report.
        let surface = self.renew();
        let gpu = Gpu::for_surface(&self.instance, self.surface.as_ref())?;
        surface.and_then(|()| self.format(&gpu)).map(|_| gpu)
    }

    /// Makes a new surface, as another device needs.
    pub fn renew(&mut self) -> Result<()> {
        (self.surface, self.size) = (None, None);
        self.surface = Some(self.instance.create_surface(self.window.clone()).map_err(failed)?);
        Ok(())
    }

    /// The format of its textures: without sRGB conversion where there is the choice, since egui blends in sRGB.
    pub fn format(&self, gpu: &Gpu) -> Result<wgpu::TextureFormat> {
        let formats = self.surface.as_ref().map(|it| it.get_capabilities(gpu.adapter()).formats).unwrap_or_default();
        let plain =
            formats.iter().find(|it| matches!(it, wgpu::TextureFormat::Bgra8Unorm | wgpu::TextureFormat::Rgba8Unorm));
        plain.or(formats.first()).copied().ok_or_else(|| failed("the adapter cannot show on this display"))
    }

    /// The texture to draw the next picture into, or `None` while nothing can be shown.
    pub fn acquire(&mut self, gpu: &Gpu) -> Option<wgpu::SurfaceTexture> {
        let (size, limit) = (self.window.inner_size(), gpu.device().limits().max_texture_dimension_2d);
        let size = [size.width, size.height].map(|side| side.min(limit));
        if size.contains(&0) || self.surface.is_none() && self.renew().is_err() {
            return None;
        }
        // A window can change or vanish between any two calls, and wgpu would panic at that.
        let _errors = gpu.device().push_error_scope(wgpu::ErrorFilter::Validation);
        if self.size != Some(size) {
            self.size = self.configure(gpu, size);
        }
        match self.size.and(self.surface.as_ref()).map(wgpu::Surface::get_current_texture) {
            Some(wgpu::CurrentSurfaceTexture::Success(texture) | wgpu::CurrentSurfaceTexture::Suboptimal(texture)) => {
                return Some(texture);
            }
            Some(wgpu::CurrentSurfaceTexture::Timeout | wgpu::CurrentSurfaceTexture::Occluded) => return None,
            Some(wgpu::CurrentSurfaceTexture::Outdated) => self.size = None,
            _ => self.surface = None,
        }
        self.window.request_redraw();
        None
    }

    /// Gives the size if it worked.
    fn configure(&self, gpu: &Gpu, [width, height]: [u32; 2]) -> Option<[u32; 2]> {
        let (surface, errors) = (self.surface.as_ref()?, gpu.device().push_error_scope(wgpu::ErrorFilter::Validation));
        let mut configuration = surface.get_default_config(gpu.adapter(), width, height)?;
        (configuration.format, configuration.present_mode) = (self.format(gpu).ok()?, wgpu::PresentMode::AutoVsync);
        // Each picture that waits for the screen is a frame more from a command to its effect.
        configuration.desired_maximum_frame_latency = 1;
        surface.configure(gpu.device(), &configuration);
        (pollster::block_on(errors.pop()).is_none() && !gpu.is_lost()).then_some([width, height])
    }

    pub fn present(&self, gpu: &Gpu, frame: wgpu::SurfaceTexture) {
        let _errors = gpu.device().push_error_scope(wgpu::ErrorFilter::Validation);
        self.window.pre_present_notify();
        gpu.queue().present(frame);
    }
}
