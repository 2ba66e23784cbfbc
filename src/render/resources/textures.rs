//! Textures and samplers on the device.

use super::{
    loader::Loader,
    use_counts::{OwnedCache, UseCounts},
};
use crate::{
    model::texture::{Texture, TextureDesc, TextureLimits, linear_from_srgb8},
    render::device::{
        gpu::{Gpu, texture_2d},
        states::SamplerKey,
    },
};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use vizir_formats::{
    ErrorKind, Result, SourceLocation, WarningKind,
    material::Sampler,
    pipeline::Conventions,
    shader::{SamplerDeclaration, SamplerKind, TextureUsage},
    texture::{ChannelType, Texture as Image},
};
use wgpu::{TextureFormat, TextureUsages, TextureView, TextureViewDimension};

/// A texture that a shader's sampler needs.
pub struct TextureRequest<'a> {
    pub desc: TextureDesc,
    /// A compute shader takes it as a storage image. Other shaders then sample the same texture.
    is_storage_image: bool,
    pub referenced_at: &'a SourceLocation,
}

impl<'a> TextureRequest<'a> {
    /// For the material's sampler, or else for the shader's default.
    pub fn new(declaration: &'a SamplerDeclaration, given: Option<&'a Sampler>, conventions: Conventions) -> Self {
        Self {
            desc: TextureDesc::new(declaration, given, conventions),
            is_storage_image: declaration.usage != TextureUsage::Texture,
            referenced_at: given.map_or(&declaration.place, |sampler| &sampler.place),
        }
    }

    /// Returns the resource name of its image. That of the default texture is empty.
    fn name(&self) -> &str {
        self.desc.resource.as_deref().unwrap_or_default()
    }
}

#[derive(Clone)]
pub struct Textures {
    /// Each is owned by the resource name of its image.
    loaded: OwnedCache<String, TextureDesc, Result<TextureView>>,
    /// The textures that node types make, by the name that their materials give as a map.
    pub generated: FxHashMap<String, TextureView>,
    samplers: FxHashMap<SamplerKey, wgpu::Sampler>,
}

impl Textures {
    pub(super) fn new() -> Self {
        let mut loaded = OwnedCache::default();
        // The default textures are never freed.
        loaded.owners.hold(String::new());
        Self { loaded, generated: FxHashMap::default(), samplers: FxHashMap::default() }
    }

    /// Loads those that it lacks, and decodes them on every core.
    pub(super) fn load(&mut self, loader: &mut Loader, mut requests: Vec<TextureRequest>) {
        // Of the requests for one texture the first counts, and a storage image is the one with a fixed format.
        requests.sort_by_key(|request| !request.is_storage_image);
        let mut seen = FxHashSet::default();
        requests.retain(|request| self.find(request).is_none() && seen.insert(request.desc.clone()));
        let Loader { gpu, content, warnings, .. } = loader;
        let max_side = gpu.device.limits().max_texture_dimension_2d;
        let decode = |request: &TextureRequest| {
            let limits = TextureLimits { max_side, allows_unorm16: !request.is_storage_image };
            request.desc.load(content, request.referenced_at, limits)
        };
        // A few at a time, so that a large scene's texels are never all in memory.
        for chunk in requests.chunks(4 * rayon::current_num_threads()) {
            let _span = tracing::debug_span!("load_textures", count = chunk.len()).entered();
            let decoded: Vec<_> = chunk.par_iter().map(decode).collect();
            for (request, texture) in chunk.iter().zip(decoded) {
                let name = request.name();
                let view = texture.and_then(|Texture { image, is_downscaled, .. }| {
                    if is_downscaled {
                        let cause = format!("\"{name}\" is scaled to the adapter's {max_side} texels");
                        warnings.add(WarningKind::Reduced, request.referenced_at, cause);
                    }
                    gpu.checked(|| upload(gpu, &request.desc, image)).map_err(|cause| {
                        let error = request.referenced_at.error(format!("cannot load \"{name}\": {cause}"));
                        error.with_kind(ErrorKind::Unsupported)
                    })
                });
                self.loaded.get_or_insert_with(name.into(), request.desc.clone(), || view);
            }
            gpu.queue.submit([]);
        }
    }

    fn find(&self, request: &TextureRequest) -> Option<Result<TextureView>> {
        self.generated.get(request.name()).cloned().map(Ok).or_else(|| self.loaded.get(&request.desc).cloned())
    }

    pub fn get(&mut self, loader: &mut Loader, request: TextureRequest) -> Result<TextureView> {
        if let Some(known) = self.find(&request) {
            return known;
        }
        let desc = request.desc.clone();
        self.load(loader, vec![request]);
        self.loaded.get(&desc).expect("it has just been loaded").clone()
    }

    /// Makes `name` stand for an image, whose bytes shaders get as they are.
    pub fn generate(&mut self, gpu: &Gpu, name: &str, image: Image) {
        let sampler = Sampler { map: name.into(), mipmaps: true, ..Sampler::default() };
        let desc = TextureDesc::new(&SamplerDeclaration::default(), Some(&sampler), Conventions::Vizir);
        self.generated.insert(name.into(), upload(gpu, &desc, image));
    }

    pub fn sampler(&mut self, gpu: &Gpu, key: SamplerKey) -> wgpu::Sampler {
        let create = || gpu.device.create_sampler(&key.descriptor(gpu.device.features()));
        self.samplers.entry(key).or_insert_with(create).clone()
    }

    /// By the resource names of images. Their users are the materials that name them.
    pub(super) fn users(&mut self) -> &mut UseCounts<String> {
        &mut self.loaded.owners
    }

    pub(super) fn merge(&mut self, other: Self) {
        self.loaded.merge(other.loaded);
    }

    pub(super) fn collect(&mut self) {
        self.loaded.collect();
    }

    /// Counts all but the default textures.
    pub fn count(&self) -> usize {
        self.loaded.keys().filter(|desc| desc.resource.is_some()).count() + self.generated.len()
    }
}

fn upload(gpu: &Gpu, desc: &TextureDesc, mut image: Image) -> TextureView {
    let features = gpu.device.features();
    if image.channel == ChannelType::Unorm16 && !features.contains(wgpu::Features::TEXTURE_FORMAT_16BIT_NORM) {
        image.convert(ChannelType::Float16);
    }
    let is_srgb8 = desc.is_srgb && image.channel == ChannelType::Unorm8;
    let is_linearized = is_srgb8 && gpu.software_tuning().linearizes_srgb(image.levels[0].len() / 4, features);
    let format = match image.channel {
        ChannelType::Float16 => TextureFormat::Rgba16Float,
        ChannelType::Unorm16 => TextureFormat::Rgba16Unorm,
        ChannelType::Unorm8 if is_linearized => TextureFormat::Rgba16Unorm,
        ChannelType::Unorm8 if is_srgb8 => TextureFormat::Rgba8UnormSrgb,
        ChannelType::Unorm8 => TextureFormat::Rgba8Unorm,
    };
    let mut usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST;
    // Compute shaders can write to a texture of one level that is not sRGB.
    if !desc.has_mipmaps && !format.is_srgb() && format != TextureFormat::Rgba16Unorm {
        usage |= TextureUsages::STORAGE_BINDING;
    }
    let dimension = match desc.kind {
        SamplerKind::Sampler2D => TextureViewDimension::D2,
        SamplerKind::SamplerCube => TextureViewDimension::Cube,
        SamplerKind::Sampler3D => TextureViewDimension::D3,
    };
    let extent =
        |[width, height, depth_or_array_layers]: [u32; 3]| wgpu::Extent3d { width, height, depth_or_array_layers };
    let texture = gpu.device.create_texture(&wgpu::TextureDescriptor {
        size: extent(image.size),
        mip_level_count: image.levels.len() as u32,
        dimension: dimension.compatible_texture_dimension(),
        ..texture_2d(desc.resource.as_deref().unwrap_or("default texture"), [1; 2], format, usage)
    });
    for (level, texels) in image.levels.iter().enumerate() {
        let size = extent(image.level_size(level));
        let bytes_per_row = format.block_copy_size(None).map(|bytes| size.width * bytes);
        let texels = if is_linearized { Cow::Owned(linear_unorm16(texels)) } else { Cow::Borrowed(&texels[..]) };
        gpu.queue.write_texture(
            wgpu::TexelCopyTextureInfo { mip_level: level as u32, ..texture.as_image_copy() },
            &texels,
            wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image: Some(size.height) },
            size,
        );
    }
    texture.create_view(&wgpu::TextureViewDescriptor { dimension: Some(dimension), ..Default::default() })
}

/// sRGB texels in linear light, with 16 bits a channel.
fn linear_unorm16(texels: &[u8]) -> Vec<u8> {
    let channels = texels.as_chunks().0.iter().flat_map(|&texel| linear_from_srgb8(texel).to_array());
    channels.flat_map(|value| ((value * 65535.0 + 0.5) as u16).to_le_bytes()).collect()
}
