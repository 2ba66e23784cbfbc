//! Copies textures to the device through little memory.
//!
//! wgpu gives each write a staging buffer, and frees it only once the device has run the copy. Its allocator then keeps
//! the memory. So a texture goes in bands of rows, and only a few bands are ever under way.

use crate::{
    model::texture::{TextureDesc, linear_from_srgb8},
    render::device::gpu::{Gpu, texture_2d},
};
use std::borrow::Cow;
use vizir_formats::{
    shader::SamplerKind,
    texture::{BlockFormat, ChannelType, Texture as Image, Transfer},
};
use wgpu::{Features, TextureFormat, TextureUsages, TextureView, TextureViewDimension};

/// The most bytes of one write, and the least of one submission.
const BAND_BYTES: usize = 1 << 20;

/// An image in a form that the device takes.
pub struct DeviceImage {
    image: Image,
    format: TextureFormat,
    kind: SamplerKind,
    /// Compute shaders can write to it.
    pub is_writable: bool,
}

impl DeviceImage {
    /// Decompresses or converts what the device cannot take as it is.
    pub fn new(gpu: &Gpu, desc: &TextureDesc, mut image: Image) -> Self {
        let features = gpu.device.features();
        // wgpu takes only whole blocks in the top level, and blocks in a 3D texture only with a further feature.
        let takes_blocks = features.contains(Features::TEXTURE_COMPRESSION_BC)
            && desc.kind != SamplerKind::Sampler3D
            && image.size[..2].iter().all(|side| side.is_multiple_of(BlockFormat::SIDE));
        if !takes_blocks {
            image.decompress();
        }
        if image.channel == ChannelType::Unorm16 && !features.contains(Features::TEXTURE_FORMAT_16BIT_NORM) {
            image.convert(ChannelType::Float16);
        }
        let format = match (image.compression, image.channel) {
            (Some(BlockFormat::Bc1), _) => TextureFormat::Bc1RgbaUnorm,
            (Some(BlockFormat::Bc2), _) => TextureFormat::Bc2RgbaUnorm,
            (Some(BlockFormat::Bc3), _) => TextureFormat::Bc3RgbaUnorm,
            (Some(BlockFormat::Bc4), _) => TextureFormat::Bc4RUnorm,
            (Some(BlockFormat::Bc5), _) => TextureFormat::Bc5RgUnorm,
            (Some(BlockFormat::Bc6h), _) => TextureFormat::Bc6hRgbUfloat,
            (Some(BlockFormat::Bc7), _) => TextureFormat::Bc7RgbaUnorm,
            (None, ChannelType::Unorm8) => TextureFormat::Rgba8Unorm,
            (None, ChannelType::Unorm16) => TextureFormat::Rgba16Unorm,
            (None, ChannelType::Float16) => TextureFormat::Rgba16Float,
        };
        let mut format = if image.transfer == Transfer::Srgb { format.add_srgb_suffix() } else { format };
        if format == TextureFormat::Rgba8UnormSrgb
            && gpu.software_tuning().linearizes_srgb(image.levels[0].len() / 4, features)
        {
            format = TextureFormat::Rgba16Unorm;
        }
        let is_writable =
            !desc.preparation.has_mipmaps && matches!(format, TextureFormat::Rgba8Unorm | TextureFormat::Rgba16Float);
        Self { image, format, kind: desc.kind, is_writable }
    }

    /// Returns a key that is equal for images that are equal on the device.
    pub fn content_key(&self) -> ContentKey {
        ContentKey { digest: self.image.digest(), kind: self.kind }
    }

    /// Returns rows of the image in the device's format.
    fn device_rows<'a>(&self, rows: &'a [u8]) -> Cow<'a, [u8]> {
        if self.format != TextureFormat::Rgba16Unorm || self.image.channel != ChannelType::Unorm8 {
            return rows.into();
        }
        let channels = rows.as_chunks().0.iter().flat_map(|&texel| linear_from_srgb8(texel).to_array());
        channels.flat_map(|value| ((value * 65535.0 + 0.5) as u16).to_le_bytes()).collect()
    }
}

#[derive(PartialEq, Eq, Hash)]
pub struct ContentKey {
    digest: u128,
    kind: SamplerKind,
}

/// Uploads one texture after another. What it has written last goes with the queue's next submission.
pub struct Uploader<'a> {
    gpu: &'a Gpu,
    unsubmitted_bytes: usize,
    last_submission: Option<wgpu::SubmissionIndex>,
}

impl<'a> Uploader<'a> {
    pub fn new(gpu: &'a Gpu) -> Self {
        Self { gpu, unsubmitted_bytes: 0, last_submission: None }
    }

    pub fn upload(&mut self, label: &str, source: &DeviceImage) -> TextureView {
        let mut usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
        usage.set(TextureUsages::STORAGE_BINDING, source.is_writable);
        let dimension = match source.kind {
            SamplerKind::Sampler2D => TextureViewDimension::D2,
            SamplerKind::SamplerCube => TextureViewDimension::Cube,
            SamplerKind::Sampler3D => TextureViewDimension::D3,
        };
        let [width, height, depth_or_array_layers] = source.image.size;
        let texture = self.gpu.device.create_texture(&wgpu::TextureDescriptor {
            size: wgpu::Extent3d { width, height, depth_or_array_layers },
            mip_level_count: source.image.levels.len() as u32,
            dimension: dimension.compatible_texture_dimension(),
            ..texture_2d(label, [1; 2], source.format, usage)
        });
        for level in 0..source.image.levels.len() {
            self.write_level(&texture, source, level);
        }
        texture.create_view(&wgpu::TextureViewDescriptor { dimension: Some(dimension), ..Default::default() })
    }

    /// A row is one of blocks if the image is compressed, and the last of those may overhang the level.
    fn write_level(&mut self, texture: &wgpu::Texture, source: &DeviceImage, level: usize) {
        let [width, _, layers] = source.image.level_size(level);
        let (block_width, block_height) = source.format.block_dimensions();
        let row_bytes = source.image.row_bytes(level);
        let band_rows = (BAND_BYTES / row_bytes).max(1);
        let bytes = &source.image.levels[level];
        for (layer, z) in bytes.chunks(bytes.len() / layers as usize).zip(0..) {
            for (band, first_row) in layer.chunks(band_rows * row_bytes).zip((0..).step_by(band_rows)) {
                let rows = (band.len() / row_bytes) as u32;
                let band = source.device_rows(band);
                let origin = wgpu::Origin3d { x: 0, y: first_row * block_height, z };
                self.gpu.queue.write_texture(
                    wgpu::TexelCopyTextureInfo { mip_level: level as u32, origin, ..texture.as_image_copy() },
                    &band,
                    wgpu::TexelCopyBufferLayout { bytes_per_row: Some(band.len() as u32 / rows), ..Default::default() },
                    wgpu::Extent3d {
                        width: width.next_multiple_of(block_width),
                        height: rows * block_height,
                        depth_or_array_layers: 1,
                    },
                );
                self.limit_staging(band.len());
            }
        }
    }

    /// Submits once there is a band's worth, and then waits for the submission before, so that the device is kept busy.
    fn limit_staging(&mut self, written_bytes: usize) {
        self.unsubmitted_bytes += written_bytes;
        if self.unsubmitted_bytes < BAND_BYTES {
            return;
        }
        self.unsubmitted_bytes = 0;
        if let Some(earlier) = self.last_submission.replace(self.gpu.queue.submit([])) {
            // Only a lost device fails here, which the caller's guard reports.
            _ = self.gpu.device.poll(wgpu::PollType::Wait { submission_index: Some(earlier), timeout: None });
        }
    }
}
