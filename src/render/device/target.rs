//! A render target: colour buffers and a depth buffer of one size.

use super::gpu::{Gpu, texture_2d};
use glam::Vec2;
use vizir_formats::{ErrorKind, Result, SourceLocation, pipeline::DEPTH_BUFFER};
use wgpu::{TextureFormat, TextureUsages, TextureView};

pub const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

/// What a render pipeline must know of its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct AttachmentFormat {
    pub color: TextureFormat,
    pub color_count: u32,
    pub has_depth: bool,
    pub samples: u32,
    /// Reversed Z: nearer fragments have the greater depth.
    pub reversed_depth: bool,
    /// A `ToneMap` command reads its samples. Its alpha then holds indirect light, which blending dims and never adds to.
    pub is_tone_mapped: bool,
}

impl AttachmentFormat {
    pub const SHADOW_MAP: Self = Self {
        color: TextureFormat::Rgba8Unorm,
        color_count: 0,
        has_depth: true,
        samples: 1,
        reversed_depth: false,
        is_tone_mapped: false,
    };

    /// The transmittance of glass, with how near the first glass is to the light in alpha.
    pub const SHADOW_TINT: Self =
        Self { color: TextureFormat::Rgba16Float, color_count: 1, has_depth: false, ..Self::SHADOW_MAP };

    pub fn depth_only(self) -> Self {
        Self { color_count: 0, ..self }
    }
}

/// The most samples of a [`sample_pattern`].
pub const MAX_PATTERN_SAMPLES: usize = 8;

/// Returns each sample's offset from the middle of its pixel, in the standard pattern that Vulkan, Direct3D and Metal
/// share. There is none for more than [`MAX_PATTERN_SAMPLES`].
pub fn sample_pattern(samples: u32) -> impl ExactSizeIterator<Item = Vec2> {
    let sixteenths: &[[i8; 2]] = match samples {
        1 => &[[0, 0]],
        2 => &[[4, 4], [-4, -4]],
        4 => &[[-2, -6], [6, -2], [-6, 2], [2, 6]],
        8 => &[[1, -3], [-1, 3], [5, 1], [-3, -5], [-5, 5], [-7, -1], [3, 7], [7, -7]],
        _ => &[],
    };
    sixteenths.iter().map(|offset| Vec2::from(offset.map(f32::from)) / 16.0)
}

pub struct RenderTarget {
    pub format: AttachmentFormat,
    pub size: [u32; 2],
    /// The buffers that later passes read.
    pub colors: Vec<TextureView>,
    /// With MSAA, the buffers that are drawn into and then resolved to `colors`.
    pub multisampled_colors: Vec<TextureView>,
    pub depth: Option<TextureView>,
    /// It is a page of the shadow atlas's tints.
    pub is_shadow_tint: bool,
}

impl RenderTarget {
    /// `label` also names the target in errors, which point at `place`.
    pub fn new(
        gpu: &Gpu,
        label: &str,
        place: &SourceLocation,
        size: [u32; 2],
        format: AttachmentFormat,
    ) -> Result<Self> {
        let limit = gpu.device.limits().max_texture_dimension_2d;
        if size.iter().any(|side| !(1..=limit).contains(side)) {
            let [width, height] = size;
            let cause = format!("{label} is {width} by {height} pixels; a side must be 1 to {limit}");
            return Err(place.error(cause).with_kind(ErrorKind::LimitExceeded));
        }
        let colors = |samples| {
            (0..format.color_count)
                .map(move |_| attachment(gpu, label, size, format.color, samples, format.is_tone_mapped))
        };
        let target = gpu.checked(|| Self {
            format,
            size,
            colors: colors(1).collect(),
            multisampled_colors: if format.samples > 1 { colors(format.samples).collect() } else { Vec::new() },
            depth: format.has_depth.then(|| attachment(gpu, label, size, DEPTH_FORMAT, format.samples, true)),
            is_shadow_tint: false,
        });
        target.map_err(|cause| place.error(format!("cannot make {label}: {cause}")).with_kind(ErrorKind::Unsupported))
    }

    /// Returns a target that draws into one page of the shadow atlas's depths or tints.
    pub fn shadow_page(pages: &wgpu::Texture, page: u32) -> Self {
        let view = pages.create_view(&wgpu::TextureViewDescriptor {
            dimension: Some(wgpu::TextureViewDimension::D2),
            base_array_layer: page,
            array_layer_count: Some(1),
            ..Default::default()
        });
        let is_shadow_tint = pages.format() != DEPTH_FORMAT;
        Self {
            format: if is_shadow_tint { AttachmentFormat::SHADOW_TINT } else { AttachmentFormat::SHADOW_MAP },
            size: [pages.width(), pages.height()],
            colors: Vec::from_iter(is_shadow_tint.then(|| view.clone())),
            multisampled_colors: Vec::new(),
            depth: (!is_shadow_tint).then_some(view),
            is_shadow_tint,
        }
    }

    /// Returns a buffer by the index that `BindBuffer` gives.
    pub fn buffer(&self, index: u32) -> Option<&TextureView> {
        if index == DEPTH_BUFFER { self.depth.as_ref() } else { self.colors.get(index as usize) }
    }
}

fn attachment(
    gpu: &Gpu,
    label: &str,
    size: [u32; 2],
    format: TextureFormat,
    sample_count: u32,
    are_samples_read: bool,
) -> TextureView {
    let reading = if sample_count == 1 {
        TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC
    } else if are_samples_read {
        TextureUsages::TEXTURE_BINDING
    } else {
        TextureUsages::empty()
    };
    // A view without the sRGB curve lets a blit copy the bytes as they are.
    let raw_format = [format.remove_srgb_suffix()];
    let has_raw_view = sample_count == 1 && gpu.supports(wgpu::DownlevelFlags::VIEW_FORMATS);
    let descriptor = wgpu::TextureDescriptor {
        sample_count,
        view_formats: if has_raw_view { &raw_format } else { &[] },
        ..texture_2d(label, size, format, TextureUsages::RENDER_ATTACHMENT | reading)
    };
    gpu.device.create_texture(&descriptor).create_view(&Default::default())
}
