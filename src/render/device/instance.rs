//! The wgpu instance, and the choice of an adapter from it.

use super::log;
use vizir_formats::{Error, ErrorKind, Result};
use wgpu::{Backend, Backends, InstanceFlags};

/// The back ends that draw right. wgpu's OpenGL one cannot sample a multisampled depth buffer, and lays uniforms out
/// otherwise than WGSL states, so its pictures come out black or untextured.
const BACKENDS: Backends = Backends::VULKAN.union(Backends::DX12).union(Backends::METAL);

const WHAT_TO_INSTALL: &str = if cfg!(windows) {
    "install your GPU's driver, which brings Vulkan and Direct3D 12"
} else if cfg!(target_os = "macos") {
    "a Mac that has Metal is needed"
} else {
    "install your GPU's Vulkan driver or, to draw without a GPU, a software one \
     (on Debian: apt-get install mesa-vulkan-drivers libvulkan1)"
};

/// Makes an instance. Only the display handle of `descriptor` is the caller's to choose.
pub fn create(mut descriptor: wgpu::InstanceDescriptor) -> wgpu::Instance {
    // The engine writes all indirect draws itself, and wgpu would check each one in every frame. The driver's
    // validation is slow too, so it runs only where `WGPU_VALIDATION` asks for it.
    descriptor.flags.remove(InstanceFlags::VALIDATION_INDIRECT_CALL | InstanceFlags::VALIDATION);
    let mut descriptor = descriptor.with_env();
    descriptor.backends &= BACKENDS;
    if descriptor.flags.contains(InstanceFlags::VALIDATION) {
        // wgpu hears the layers only through the debugging extension.
        descriptor.flags.insert(InstanceFlags::DEBUG);
        log::install();
    }
    wgpu::Instance::new(descriptor)
}

/// Returns the fastest adapter that can show on `surface`.
pub fn adapter(instance: &wgpu::Instance, surface: Option<&wgpu::Surface<'_>>) -> Result<wgpu::Adapter> {
    let options = wgpu::RequestAdapterOptions {
        power_preference: wgpu::PowerPreference::from_env().unwrap_or(wgpu::PowerPreference::HighPerformance),
        compatible_surface: surface,
        ..Default::default()
    };
    let best = pollster::block_on(instance.request_adapter(&options)).ok();
    // An application's own instance may have OpenGL, and rank that above a software Vulkan driver.
    let any_supported = || {
        let mut adapters = pollster::block_on(instance.enumerate_adapters(BACKENDS)).into_iter();
        adapters.find(|adapter| surface.is_none_or(|surface| adapter.is_surface_supported(surface)))
    };
    best.filter(|adapter| check_backend(adapter.get_info().backend).is_ok()).or_else(any_supported).ok_or_else(|| {
        let is_ruled_out = Backends::from_env().is_some_and(|wanted| !wanted.intersects(BACKENDS));
        let cause = if is_ruled_out { ", as WGPU_BACKEND names none of vulkan, dx12 and metal" } else { "" };
        Error::new(format!("no graphics adapter was found{cause}; {WHAT_TO_INSTALL}")).with_kind(ErrorKind::NoAdapter)
    })
}

/// Refuses a back end whose pictures would be wrong.
pub fn check_backend(backend: Backend) -> Result<()> {
    if BACKENDS.contains(backend.into()) {
        return Ok(());
    }
    let needed = "Vizir draws with Vulkan, Direct3D 12 or Metal";
    let cause = format!("the device is of wgpu's back end \"{backend}\", and {needed}; {WHAT_TO_INSTALL}");
    Err(Error::new(cause).with_kind(ErrorKind::NoAdapter))
}

/// Returns whether a back end's shaders get the right `instance_index` and `vertex_index` in an indirect draw.
///
/// Direct3D 12 counts both from 0. wgpu adds the draw's offsets only under `VALIDATION_INDIRECT_CALL`, which a device
/// cannot be asked about, and never in a draw whose count is in a buffer. `num_workgroups` is 0 in an indirect dispatch
/// for the same reason, so no shader that is dispatched indirectly may read it.
pub fn offsets_indirect_indices(backend: Backend) -> bool {
    backend != Backend::Dx12
}
