//! A window's surface, which outlives being resized or lost, and the loss of the device.

use super::{gpu::Gpu, instance};
use vizir_formats::{Error, ErrorKind, Result};

type SurfaceFactory = dyn Fn(&wgpu::Instance) -> Result<wgpu::Surface<'static>> + Send;

/// The frames that may be under way at once. With 1, the CPU and the GPU take turns within one refresh, so that 9 ms
/// of each gives 30 frames a second on a screen of 60.
const FRAMES_IN_FLIGHT: u32 = 2;

/// The swapchain of an application's window. It is made again when the window is resized, or the surface or the device
/// is lost.
///
/// ```no_run
/// use vizir::{Canvas, Engine, Error, Renderer, Scene, Settings, wgpu};
///
/// # fn show(window: impl wgpu::WindowHandle + wgpu::rwh::HasDisplayHandle + Clone + 'static) -> vizir::Result<()> {
/// let instance = Canvas::instance(wgpu::InstanceDescriptor::new_without_display_handle());
/// let mut canvas = Canvas::new(&instance, move |instance| instance.create_surface(window.clone()).map_err(Error::new));
/// let scene = Scene::open("hall")?;
/// let renderer = Renderer::open_on(|| canvas.gpu(), &scene, &Settings::default())?;
/// let mut engine = Engine::new(scene, Some(renderer));
///
/// // In each frame:
/// if engine.recover(|| canvas.gpu())
///     && let Some(gpu) = engine.gpu().cloned()
///     && let Some(frame) = canvas.acquire(&gpu, [1280, 720])
/// {
///     engine.draw(&engine.view(), &frame.texture)?;
///     Canvas::present(&gpu, frame);
/// }
/// # Ok(())
/// # }
/// ```
pub struct Canvas {
    /// `None` after it was lost, until another can be made.
    surface: Option<wgpu::Surface<'static>>,
    /// What the surface is set up for.
    size: Option<[u32; 2]>,
    /// The texture that was handed out last.
    acquired: Option<wgpu::Texture>,
    instance: wgpu::Instance,
    create_surface: Box<SurfaceFactory>,
}

fn failed(cause: impl std::fmt::Display) -> Error {
    Error::new(format!("cannot show pictures in the window: {cause}")).with_kind(ErrorKind::Unsupported)
}

impl Canvas {
    /// Creates a wgpu instance with the backends that Vizir can draw on. One serves all of an application's windows.
    pub fn instance(descriptor: wgpu::InstanceDescriptor) -> wgpu::Instance {
        instance::create(descriptor)
    }

    /// `create_surface` is called whenever a surface is needed.
    pub fn new(
        instance: &wgpu::Instance,
        create_surface: impl Fn(&wgpu::Instance) -> Result<wgpu::Surface<'static>> + Send + 'static,
    ) -> Self {
        Self {
            surface: None,
            size: None,
            acquired: None,
            instance: instance.clone(),
            create_surface: Box::new(create_surface),
        }
    }

    /// Opens a device that can present to the window, with a new surface.
    pub fn gpu(&mut self) -> Result<Gpu> {
        // With no adapter there is no surface either, and the adapter is the one to report.
        let surface = self.renew();
        let gpu = Gpu::for_surface(&self.instance, self.surface.as_ref())?;
        surface.and_then(|()| self.format(&gpu)).map(|_| gpu)
    }

    /// Drops the surface, and with it its hold on the device. The next use makes another.
    pub fn release(&mut self) {
        self.release_texture();
        self.surface = None;
        self.size = None;
    }

    /// On a lost device wgpu neither presents nor discards a texture, and then panics when the swapchain is dropped.
    /// Destroying the texture frees its hold on the swapchain. To one that was presented it does nothing.
    fn release_texture(&mut self) {
        if let Some(texture) = self.acquired.take() {
            texture.destroy();
        }
    }

    fn renew(&mut self) -> Result<()> {
        self.release();
        self.surface = Some((self.create_surface)(&self.instance).map_err(failed)?);
        Ok(())
    }

    /// The format of its textures: without sRGB conversion where there is the choice, since egui blends in sRGB.
    fn format(&self, gpu: &Gpu) -> Result<wgpu::TextureFormat> {
        use wgpu::TextureFormat::{Bgra8Unorm, Rgba8Unorm};
        let capabilities = self.surface.as_ref().map(|surface| surface.get_capabilities(gpu.adapter()));
        let formats = capabilities.unwrap_or_default().formats;
        let plain = formats.iter().find(|format| matches!(format, Bgra8Unorm | Rgba8Unorm));
        plain.or(formats.first()).copied().ok_or_else(|| failed("the adapter cannot show on this display"))
    }

    /// Returns the texture for the next picture, or `None` while nothing can be shown. `size` is the window's, in pixels.
    pub fn acquire(&mut self, gpu: &Gpu, size: [u32; 2]) -> Option<wgpu::SurfaceTexture> {
        use wgpu::CurrentSurfaceTexture::{Occluded, Outdated, Suboptimal, Success, Timeout};
        let size = size.map(|side| side.min(gpu.device.limits().max_texture_dimension_2d));
        self.release_texture();
        // A surface that turns out to be outdated or lost is renewed, and tried once more.
        for _ in 0..2 {
            if size.contains(&0) || gpu.is_lost() || self.surface.is_none() && self.renew().is_err() {
                break;
            } else if self.size != Some(size) {
                self.size = self.configure(gpu, size);
            }
            // A window can change or vanish between any two calls, and wgpu would panic at that.
            match gpu.checked(|| self.size.and(self.surface.as_ref()).map(wgpu::Surface::get_current_texture)) {
                Ok(Some(Success(texture) | Suboptimal(texture))) => {
                    self.acquired = Some(texture.texture.clone());
                    return Some(texture);
                }
                Ok(Some(Timeout | Occluded)) => break,
                Ok(Some(Outdated)) => self.size = None,
                _ => self.release(),
            }
        }
        None
    }

    /// Returns the size if it worked.
    fn configure(&self, gpu: &Gpu, size @ [width, height]: [u32; 2]) -> Option<[u32; 2]> {
        let surface = self.surface.as_ref()?;
        let mut configuration = surface.get_default_config(gpu.adapter(), width, height)?;
        configuration.format = self.format(gpu).ok()?;
        configuration.present_mode = wgpu::PresentMode::AutoVsync;
        configuration.desired_maximum_frame_latency = FRAMES_IN_FLIGHT;
        (gpu.checked(|| surface.configure(&gpu.device, &configuration)).is_ok() && !gpu.is_lost()).then_some(size)
    }

    /// Runs the caller's own drawing into a frame. The loss of the device is an error, and no panic.
    pub fn paint(gpu: &Gpu, work: impl FnOnce()) -> Result<()> {
        gpu.guarded(|| {
            work();
            Ok(())
        })
    }

    /// Shows a picture. If that fails, the next [`Canvas::acquire`] finds out why.
    pub fn present(gpu: &Gpu, frame: wgpu::SurfaceTexture) {
        _ = gpu.checked(|| gpu.queue.present(frame));
    }
}

impl std::fmt::Debug for Canvas {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Canvas").field("size", &self.size).finish_non_exhaustive()
    }
}

impl Drop for Canvas {
    fn drop(&mut self) {
        self.release();
    }
}
