//! The graphics device.

use super::{instance, log, loss::Loss, software::SoftwareTuning};
use std::{
    any::{Any, TypeId},
    collections::HashMap,
    sync::{Arc, Mutex, PoisonError},
};
use vizir_formats::{Error, ErrorKind, Result};
use wgpu::{Features, TextureFormat};

/// A graphics device and its queue. Clones share the device.
#[derive(Clone, Debug)]
pub struct Gpu {
    pub(crate) device: wgpu::Device,
    pub(crate) queue: wgpu::Queue,
    adapter: wgpu::Adapter,
    capabilities: wgpu::DownlevelFlags,
    device_type: wgpu::DeviceType,
    backend: wgpu::Backend,
    software_tuning: SoftwareTuning,
    /// The record of the device's loss, which also serves as its identity.
    loss: Loss,
    cache: Arc<Mutex<ObjectCache>>,
}

/// The memory that a device holds, in bytes. That of the driver itself, and of windows, is left out.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceMemory {
    /// What its buffers and textures take.
    pub allocated: u64,
    /// The blocks from which those are allocated, with their free space.
    pub reserved: u64,
}
/// What [`Gpu::cached`] has made, by type and variant.
type ObjectCache = HashMap<(TypeId, Variant), Arc<dyn Any + Send + Sync>>;

/// The target that a cached object is for, as far as that matters to it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(crate) struct Variant {
    pub samples: u32,
    pub color: Option<TextureFormat>,
    pub is_tone_mapped: bool,
}

impl Gpu {
    /// Opens the fastest adapter, or a software one where there is no GPU. It needs no display.
    ///
    /// It draws with Vulkan, Direct3D 12 or Metal. wgpu's `WGPU_BACKEND` and `WGPU_POWER_PREF` variables steer the
    /// choice.
    pub fn new() -> Result<Self> {
        Self::for_surface(&instance::create(wgpu::InstanceDescriptor::new_without_display_handle()), None)
    }

    /// Opens the fastest adapter of `instance` that can show on `surface`.
    pub fn for_surface(instance: &wgpu::Instance, surface: Option<&wgpu::Surface<'_>>) -> Result<Self> {
        let adapter = instance::adapter(instance, surface)?;
        let optional_features = Features::ADDRESS_MODE_CLAMP_TO_BORDER
            | Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES
            | Features::DUAL_SOURCE_BLENDING
            | Features::FLOAT32_BLENDABLE
            | Features::INDIRECT_FIRST_INSTANCE
            | Features::MULTI_DRAW_INDIRECT_COUNT
            | Features::POLYGON_MODE_LINE
            | Features::SHADER_EARLY_DEPTH_TEST
            | Features::TEXTURE_COMPRESSION_BC
            | Features::TEXTURE_FORMAT_16BIT_NORM
            | Features::TIMESTAMP_QUERY;
        let descriptor = wgpu::DeviceDescriptor {
            label: Some("vizir"),
            required_features: adapter.features() & optional_features,
            required_limits: adapter.limits(),
            ..Default::default()
        };
        let (device, queue) = pollster::block_on(adapter.request_device(&descriptor)).map_err(|error| {
            let cause = format!("cannot open the adapter {}: {error}", adapter.get_info().name);
            Error::new(cause).with_kind(ErrorKind::NoAdapter)
        })?;
        let gpu = Self::from_device(adapter, device, queue);
        let loss = gpu.loss.clone();
        gpu.device.set_device_lost_callback(move |reason, message| match reason {
            wgpu::DeviceLostReason::Destroyed => loss.record("it was destroyed"),
            wgpu::DeviceLostReason::Unknown => loss.record(&format!("the driver reports \"{message}\"")),
        });
        Ok(gpu)
    }

    /// Draws with the application's own device, which `adapter` made. One of OpenGL's is refused when a
    /// [`Renderer`](crate::Renderer) is made for it.
    ///
    /// Only wireframes need a feature, `POLYGON_MODE_LINE`. `INDIRECT_FIRST_INSTANCE` allows far fewer draw calls and
    /// occlusion culling, and with `MULTI_DRAW_INDIRECT_COUNT` the device does the culling. That and
    /// `SHADER_EARLY_DEPTH_TEST` make exact translucency cheaper. `TIMESTAMP_QUERY` gives the times of passes, and
    /// `TEXTURE_COMPRESSION_BC` keeps compressed textures small. On a software adapter, `TEXTURE_FORMAT_16BIT_NORM`
    /// speeds up textures. Without `DUAL_SOURCE_BLENDING`, tinted glass dims all colours alike.
    pub fn from_device(adapter: wgpu::Adapter, device: wgpu::Device, queue: wgpu::Queue) -> Self {
        let capabilities = adapter.get_downlevel_capabilities().flags;
        let wgpu::AdapterInfo { device_type, backend, .. } = adapter.get_info();
        let software_tuning = SoftwareTuning::new(device_type);
        Self {
            device,
            queue,
            adapter,
            capabilities,
            device_type,
            backend,
            software_tuning,
            loss: Loss::default(),
            cache: Arc::default(),
        }
    }

    /// Passes wgpu's log on to `tracing`, as events with the target `wgpu`. Call it after installing a subscriber. It
    /// does nothing if the process has a logger of the `log` crate already.
    pub fn forward_log() {
        log::install();
    }

    /// Returns the adapter.
    pub fn adapter(&self) -> &wgpu::Adapter {
        &self.adapter
    }

    /// Returns the device, for making the textures that a [`Renderer`](crate::Renderer) draws into.
    pub fn device(&self) -> &wgpu::Device {
        &self.device
    }

    /// Returns the queue to which pictures are submitted.
    pub fn queue(&self) -> &wgpu::Queue {
        &self.queue
    }

    /// Returns the memory that all users of the device hold, or `None` on Metal, where wgpu does not count it. It
    /// visits every allocation.
    pub fn memory(&self) -> Option<DeviceMemory> {
        let report = self.device.generate_allocator_report()?;
        Some(DeviceMemory { allocated: report.total_allocated_bytes, reserved: report.total_reserved_bytes })
    }

    /// Returns whether the adapter draws on the CPU.
    pub fn is_software(&self) -> bool {
        self.device_type == wgpu::DeviceType::Cpu
    }

    /// Returns whether the device has stopped for good, as after a reset of the driver. See
    /// [`Engine::recover`](crate::Engine::recover). For the application's own device, ask wgpu.
    pub fn is_lost(&self) -> bool {
        self.loss().is_some()
    }

    /// Returns the error that says why the device was lost, if it was.
    pub fn loss(&self) -> Option<Error> {
        // wgpu learns of a loss only from a call that fails.
        _ = self.poll(wgpu::PollType::Poll);
        self.expect_alive().err()
    }

    /// Fails if the device is known to be lost.
    fn expect_alive(&self) -> Result<()> {
        match self.loss.cause() {
            Some(cause) => {
                Err(Error::new(format!("the graphics device was lost: {cause}")).with_kind(ErrorKind::DeviceLost))
            }
            None => Ok(()),
        }
    }

    fn poll(&self, how: wgpu::PollType) -> Result<()> {
        self.expect_alive()?;
        match self.loss.catch(|| self.device.poll(how)) {
            Some(Err(error)) => {
                Err(Error::new(format!("the graphics device stopped: {error}")).with_kind(ErrorKind::DeviceLost))
            }
            _ => self.expect_alive(),
        }
    }

    pub(crate) fn software_tuning(&self) -> SoftwareTuning {
        self.software_tuning
    }

    pub(crate) fn is_same_device(&self, other: &Self) -> bool {
        self.loss.is(&other.loss)
    }

    pub(crate) fn supports(&self, capabilities: wgpu::DownlevelFlags) -> bool {
        self.capabilities.contains(capabilities)
    }

    /// Returns whether one call can make a list of draws from a buffer.
    pub(crate) fn draws_indirectly(&self) -> bool {
        instance::offsets_indirect_indices(self.backend)
            && self.supports(wgpu::DownlevelFlags::INDIRECT_EXECUTION)
            && self.device.features().contains(Features::INDIRECT_FIRST_INSTANCE)
    }

    /// Returns whether an indirect call can take the number of its draws from a buffer.
    pub(crate) fn reads_draw_counts(&self) -> bool {
        self.device.features().contains(Features::MULTI_DRAW_INDIRECT_COUNT)
    }

    /// Returns the new size of a storage buffer that must grow to hold `needed` bytes, or `None` if none can.
    pub(crate) fn grown_size(&self, size: u64, needed: u64) -> Option<u64> {
        let limits = self.device.limits();
        let limit = limits.max_storage_buffer_binding_size.min(limits.max_buffer_size) & !3;
        (needed <= limit).then(|| (needed + needed / 16).max(size + size / 2).next_multiple_of(1024).min(limit))
    }

    /// Returns the device's one object of a type and a variant, such as the pipelines of one of the engine's own
    /// passes. So another renderer or picture size compiles nothing. The object must not hold a `Gpu`.
    pub(crate) fn cached<T: Any + Send + Sync>(&self, variant: Variant, make: impl FnOnce() -> T) -> Arc<T> {
        let mut cache = self.cache.lock().unwrap_or_else(PoisonError::into_inner);
        let object = cache.entry((TypeId::of::<T>(), variant)).or_insert_with(|| Arc::new(make()));
        object.clone().downcast().expect("the key holds the type")
    }

    /// Returns the most samples a pixel, up to `wanted`, that all of `formats` can have.
    pub(crate) fn supported_samples(&self, wanted: u32, formats: &[TextureFormat]) -> u32 {
        let features = self.device.features();
        let supports = |format: &TextureFormat, count| {
            let is_adapter_specific = features.contains(Features::TEXTURE_ADAPTER_SPECIFIC_FORMAT_FEATURES);
            let flags = if is_adapter_specific {
                self.adapter.get_texture_format_features(*format)
            } else {
                format.guaranteed_format_features(features)
            }
            .flags;
            let resolves =
                format.has_depth_aspect() || flags.contains(wgpu::TextureFormatFeatureFlags::MULTISAMPLE_RESOLVE);
            resolves && flags.sample_count_supported(count)
        };
        let possible = |&count: &u32| count <= wanted && formats.iter().all(|format| supports(format, count));
        [16, 8, 4, 2].into_iter().find(possible).unwrap_or(1)
    }

    /// Runs all that a caller wants of the device. If the device is lost before or meanwhile, the error is that
    /// loss, and not whatever failed because of it.
    pub(crate) fn guarded<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        instance::check_backend(self.backend)?;
        self.expect_alive()?;
        let refused = |cause| {
            Error::new(format!("the graphics device refused a call: {cause}")).with_kind(ErrorKind::Unsupported)
        };
        match self.checked(work).map_err(refused).flatten() {
            Ok(value) => self.expect_alive().map(|()| value),
            Err(error) => Err(self.loss().unwrap_or(error)),
        }
    }

    /// Runs `work`, and returns wgpu's message as an error where wgpu would panic.
    ///
    /// # Panics
    /// Under `WGPU_VALIDATION=1`, if Vulkan's validation layers find an error. No content or command may cause one.
    pub(crate) fn checked<T>(&self, work: impl FnOnce() -> T) -> Result<T, String> {
        let filters = [wgpu::ErrorFilter::Internal, wgpu::ErrorFilter::OutOfMemory, wgpu::ErrorFilter::Validation];
        let scopes = filters.map(|filter| self.device.push_error_scope(filter));
        let value = self.loss.catch(work);
        let errors: Vec<_> = scopes.into_iter().rev().filter_map(|scope| pollster::block_on(scope.pop())).collect();
        if let Some(error) = log::take_validation_error().filter(|_| self.loss.cause().is_none()) {
            panic!("Vulkan's validation layers found an error: {error}");
        }
        let value = value.ok_or("the device was lost")?;
        errors.first().map_or(Ok(value), |error| {
            let text = error.to_string();
            let causes = text.rsplit("Caused by:").next().unwrap_or_default().lines().map(str::trim);
            Err(causes.filter(|line| !line.is_empty() && !line.starts_with("In ")).collect::<Vec<_>>().join(": "))
        })
    }

    /// Waits until all that was submitted is done.
    pub(crate) fn finish(&self) -> Result<()> {
        self.poll(wgpu::PollType::wait_indefinitely())
    }

    pub(crate) fn command_encoder(&self, label: &str) -> wgpu::CommandEncoder {
        self.device.create_command_encoder(&wgpu::CommandEncoderDescriptor { label: Some(label) })
    }

    pub(crate) fn buffer(&self, label: &str, contents: &[u8], usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let buffer = self.empty_buffer(label, contents.len().next_multiple_of(16).max(16) as u64, usage);
        self.queue.write_buffer(&buffer, 0, contents);
        buffer
    }

    /// Returns a buffer of `size` bytes that starts with the contents of another, which needs `COPY_SRC` usage.
    pub(crate) fn larger_copy(&self, label: &str, buffer: &wgpu::Buffer, size: u64) -> wgpu::Buffer {
        let larger = self.empty_buffer(label, size, buffer.usage());
        let mut commands = self.command_encoder(label);
        commands.copy_buffer_to_buffer(buffer, 0, &larger, 0, buffer.size());
        // Later writes through the queue would otherwise come before the copy.
        self.queue.submit([commands.finish()]);
        larger
    }

    pub(crate) fn empty_buffer(&self, label: &str, size: u64, usage: wgpu::BufferUsages) -> wgpu::Buffer {
        let usage = usage | wgpu::BufferUsages::COPY_DST;
        self.device.create_buffer(&wgpu::BufferDescriptor {
            label: Some(label),
            size,
            usage,
            mapped_at_creation: false,
        })
    }
}

/// Describes a 2D texture of one mip level and one sample.
pub fn texture_2d<'a>(
    label: &'a str,
    [width, height]: [u32; 2],
    format: TextureFormat,
    usage: wgpu::TextureUsages,
) -> wgpu::TextureDescriptor<'a> {
    wgpu::TextureDescriptor {
        label: Some(label),
        size: wgpu::Extent3d { width, height, depth_or_array_layers: 1 },
        mip_level_count: 1,
        sample_count: 1,
        dimension: wgpu::TextureDimension::D2,
        format,
        usage,
        view_formats: &[],
    }
}

/// Returns a view of one mip level.
pub fn mip_level(texture: &wgpu::Texture, base_mip_level: u32) -> wgpu::TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor { base_mip_level, mip_level_count: Some(1), ..Default::default() })
}

#[cfg(test)]
mod tests {
    use super::*;
    use wgpu::Backend;

    #[test]
    fn direct3d_12_draws_directly_and_opengl_is_refused() {
        let gpu = Gpu::new().unwrap();
        let as_if = |backend| Gpu { backend, ..gpu.clone() };
        let supported = [Backend::Vulkan, Backend::Metal, Backend::Dx12].map(as_if);
        assert_eq!(supported.each_ref().map(Gpu::draws_indirectly), [true, true, false]);
        assert!(supported.iter().all(|gpu| gpu.guarded(|| Ok(())).is_ok()));
        let refusal = as_if(Backend::Gl).guarded(|| Ok(())).unwrap_err().to_string();
        assert!(refusal.contains("\"gl\"") && refusal.contains("Vulkan"), "{refusal}");
    }
}
