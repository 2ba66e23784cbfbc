//! All that the renderer does only for a software adapter, such as Mesa's lavapipe. `shaders/include/software.wgsl` has
//! the shader code.

use wgpu::{DeviceType, Features, LoadOp};

/// `0` turns the tuning off on any adapter, and `1` turns it on. Tests use it to run the code that GPUs get.
const OVERRIDE_VARIABLE: &str = "VIZIR_SOFTWARE_TUNING";

/// The largest sRGB image that is uploaded in linear light, which takes twice the memory.
const MAX_LINEARIZED_TEXELS: usize = 1 << 20;

/// The choices that differ between a GPU and a software adapter.
#[derive(Clone, Copy, Debug)]
pub struct SoftwareTuning {
    is_software_adapter: bool,
    is_on: bool,
}

impl SoftwareTuning {
    pub fn new(adapter_type: DeviceType) -> Self {
        let is_software_adapter = adapter_type == DeviceType::Cpu;
        let is_on = match std::env::var(OVERRIDE_VARIABLE).as_deref() {
            Ok("0") => false,
            Ok("1") => true,
            _ => is_software_adapter,
        };
        Self { is_software_adapter, is_on }
    }

    /// Returns the anisotropy of texture filtering where the settings give none. The override leaves this alone,
    /// since it changes the picture: unlike a GPU's, lavapipe's anisotropic filter blurs even a magnified texture.
    pub fn default_anisotropy(self) -> u16 {
        if self.is_software_adapter { 1 } else { 8 }
    }

    /// Returns whether to upload an 8-bit sRGB image as 16-bit linear light. A software adapter would decode each of
    /// the eight texels that a trilinear sample reads.
    pub fn linearizes_srgb(self, texels: usize, features: Features) -> bool {
        self.is_on && texels <= MAX_LINEARIZED_TEXELS && features.contains(Features::TEXTURE_FORMAT_16BIT_NORM)
    }

    /// Returns the load operation of a pass that overwrites every pixel. A clear spares a tiled GPU the read of the old
    /// contents, and is only more work for a software adapter.
    pub fn overwriting_load(self) -> LoadOp<wgpu::Color> {
        if self.is_on { LoadOp::Load } else { LoadOp::Clear(wgpu::Color::BLACK) }
    }

    /// Returns the names to define for a shader's WGSL. Packed constants need the vertex stage's help, so only the
    /// built-in shaders get them.
    pub fn defines(self, is_builtin_shader: bool) -> &'static [&'static str] {
        match (self.is_on, is_builtin_shader) {
            (false, _) => &[],
            (true, false) => &["SOFTWARE"],
            (true, true) => &["SOFTWARE", "PACKED_CONSTANTS"],
        }
    }

    #[cfg(test)]
    pub const ON: Self = Self { is_software_adapter: true, is_on: true };
}
