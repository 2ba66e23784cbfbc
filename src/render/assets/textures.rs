//! Textures and samplers on the device.

use super::mipmaps;
use crate::{
    model::content::Content,
    render::{
        gpu::{Gpu, flat_texture},
        states::Sampling,
    },
};
use rayon::prelude::*;
use rustc_hash::FxHashMap;
use std::hash::{Hash, Hasher};
use vizir_formats::{
    Result, SourceLocation, WarningKind, Warnings,
    material::{AlphaSource, Sampler},
    pipeline::Conventions,
    shader::{SamplerDeclaration, SamplerKind, Texels, Usage},
    texture::{Channel, Texture},
};
use wgpu::{TextureFormat, TextureUsages, TextureView};

/// A software adapter would decode each of the eight sRGB texels that a pixel reads. It gets images of up to this many
/// texels in linear light instead, which takes twice the memory.
const MAX_WIDENED: usize = 1 << 20;

/// An image, and all that decides how it is prepared.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Request {
    /// `None` asks for the plain texture: white, or black for a cube.
    pub resource: Option<String>,
    kind: SamplerKind,
    mipmaps: bool,
    srgb: bool,
    premultiply: bool,
    alpha: AlphaSource,
    storage: Storage,
}

/// Whether a compute shader takes a texture as an image, which it declares with 8 bits or as floats. Requests that
/// differ only in this are equal, since what one shader writes another samples.
#[derive(Clone, Copy, Eq)]
struct Storage(bool);

impl PartialEq for Storage {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl Hash for Storage {
    fn hash<H: Hasher>(&self, _: &mut H) {}
}

impl Request {
    pub fn is_flat(&self) -> bool {
        self.kind == SamplerKind::Sampler2D
    }

    /// What a shader's sampler gets from a material's, or by default.
    pub fn new(declaration: &SamplerDeclaration, given: Option<&Sampler>, conventions: Conventions) -> Self {
        let is_color = declaration.texels == Texels::Color;
        Self {
            resource: given.map(|sampler| sampler.map.clone()).or_else(|| declaration.texture.clone()),
            kind: declaration.kind,
            mipmaps: given.is_none_or(|sampler| sampler.mipmaps),
            srgb: conventions == Conventions::Vizir && (is_color || given.is_some_and(|sampler| sampler.srgb)),
            premultiply: is_color,
            alpha: given.map_or(AlphaSource::Stored, |sampler| sampler.alpha),
            storage: Storage(declaration.usage != Usage::Texture),
        }
    }

    /// Reads and prepares the image. The flag says that it was scaled down to `limit` texels a side.
    pub fn prepare(&self, content: &Content, referenced_at: &SourceLocation, limit: u32) -> Result<(Texture, bool)> {
        let is_cube = self.kind == SamplerKind::SamplerCube;
        let Some(name) = &self.resource else {
            let (texel, layers) = if is_cube { ([0, 0, 0, 255], 6) } else { ([255; 4], 1) };
            return Ok((
                Texture {
                    size: [1, 1, layers],
                    is_cube,
                    channel: Channel::Unorm8,
                    levels: vec![texel.repeat(layers as usize)],
                },
                false,
            ));
        };
        if !name.contains('.') && !content.has(name) {
            return Err(
                referenced_at.error(format!("\"{name}\" is neither a file nor the outputTex of a camera in the scene"))
            );
        }
        let resource = content.read(name, referenced_at)?;
        let mut texture =
            Texture::read(name, &resource.bytes).map_err(|fault| resource.place.error(fault.to_string()))?;
        if texture.is_cube != is_cube || self.kind == SamplerKind::Sampler2D && texture.size[2] > 1 {
            let needed =
                if is_cube { "a cube map, in DDS or KTX" } else { "an image that is no cube map, or of its shape" };
            return Err(referenced_at
                .error(format!("\"{name}\" does not fit the shader's {:?}, which needs {needed}", self.kind)));
        }
        if self.storage.0 && texture.channel == Channel::Unorm16 {
            texture.convert(Channel::Unorm8);
        }
        mipmaps::apply_alpha(&mut texture, self.alpha, self.premultiply, self.srgb);
        let is_large = |texture: &Texture| texture.size[0].max(texture.size[1]) > limit;
        let reduced = is_large(&texture);
        if self.mipmaps || reduced {
            mipmaps::complete(&mut texture, self.srgb);
        }
        while is_large(&texture) && texture.levels.len() > 1 {
            texture.size = texture.level_size(1);
            texture.levels.remove(0);
        }
        texture.levels.truncate(if self.mipmaps { usize::MAX } else { 1 });
        Ok((texture, reduced))
    }

    fn upload(&self, gpu: &Gpu, texture: &Texture) -> TextureView {
        let has_unorm16 = gpu.device.features().contains(wgpu::Features::TEXTURE_FORMAT_16BIT_NORM);
        if texture.channel == Channel::Unorm16 && !has_unorm16 {
            let mut halves = texture.clone();
            halves.convert(Channel::Float16);
            return self.upload(gpu, &halves);
        }
        let is_widened = self.srgb
            && texture.channel == Channel::Unorm8
            && texture.levels[0].len() <= 4 * MAX_WIDENED
            && gpu.is_software()
            && has_unorm16;
        let format = match texture.channel {
            Channel::Float16 => TextureFormat::Rgba16Float,
            Channel::Unorm16 => TextureFormat::Rgba16Unorm,
            Channel::Unorm8 if is_widened => TextureFormat::Rgba16Unorm,
            Channel::Unorm8 if self.srgb => TextureFormat::Rgba8UnormSrgb,
            Channel::Unorm8 => TextureFormat::Rgba8Unorm,
        };
        // Compute shaders can write to a texture of one level that is not sRGB.
        let is_writable = !self.mipmaps && !format.is_srgb() && format != TextureFormat::Rgba16Unorm;
        let writing = if is_writable { TextureUsages::STORAGE_BINDING } else { TextureUsages::empty() };
        let usage = TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_DST | writing;
        let mut descriptor = flat_texture(self.resource.as_deref().unwrap_or("plain"), [1; 2], format, usage);
        let extent =
            |[width, height, depth_or_array_layers]: [u32; 3]| wgpu::Extent3d { width, height, depth_or_array_layers };
        (descriptor.size, descriptor.mip_level_count) = (extent(texture.size), texture.levels.len() as u32);
        let dimension = match self.kind {
            SamplerKind::Sampler2D => wgpu::TextureViewDimension::D2,
            SamplerKind::SamplerCube => wgpu::TextureViewDimension::Cube,
            SamplerKind::Sampler3D => wgpu::TextureViewDimension::D3,
        };
        descriptor.dimension = dimension.compatible_texture_dimension();
        let made = gpu.device.create_texture(&descriptor);
        for (level, texels) in texture.levels.iter().enumerate() {
            let size = extent(texture.level_size(level));
            let bytes_per_row = format.block_copy_size(None).map(|bytes| size.width * bytes);
            let wide = is_widened.then(|| mipmaps::widened(texels));
            let layout = wgpu::TexelCopyBufferLayout { offset: 0, bytes_per_row, rows_per_image: Some(size.height) };
            gpu.queue.write_texture(
                wgpu::TexelCopyTextureInfo { mip_level: level as u32, ..made.as_image_copy() },
                wide.as_ref().unwrap_or(texels),
                layout,
                size,
            );
        }
        made.create_view(&wgpu::TextureViewDescriptor { dimension: Some(dimension), ..Default::default() })
    }
}

#[derive(Clone, Default)]
pub struct Textures {
    loaded: FxHashMap<Request, Result<TextureView>>,
    /// Textures that the engine draws, by the name that materials give as their map.
    pub drawn: FxHashMap<String, TextureView>,
    samplers: FxHashMap<Sampling, wgpu::Sampler>,
}

impl Textures {
    /// Decodes on every core. Each request comes with the line that makes it.
    pub fn load(
        &mut self,
        (gpu, content): (&Gpu, &Content),
        mut requests: Vec<(Request, SourceLocation)>,
        warnings: &mut Warnings,
    ) {
        // Of equal requests the first counts, and that must be a compute shader's.
        requests.sort_by_key(|(request, _)| !request.storage.0);
        let mut seen = rustc_hash::FxHashSet::default();
        requests.retain(|(it, _)| !self.loaded.contains_key(it) && self.drawn(it).is_none() && seen.insert(it.clone()));
        let limit = gpu.device.limits().max_texture_dimension_2d;
        // A few at a time, so that a large scene's texels are never all in memory.
        for batch in requests.chunks(4 * rayon::current_num_threads()) {
            let prepared: Vec<_> = batch
                .par_iter()
                .map(|(request, referenced_at)| request.prepare(content, referenced_at, limit))
                .collect();
            for ((request, referenced_at), prepared) in batch.iter().zip(prepared) {
                let name = request.resource.as_deref().unwrap_or_default();
                let view = prepared.and_then(|(texture, reduced)| {
                    if reduced {
                        warnings.add(
                            WarningKind::Reduced,
                            referenced_at,
                            format!("\"{name}\" is scaled to the adapter's {limit} texels"),
                        );
                    }
                    gpu.checked(|| request.upload(gpu, &texture))
                        .map_err(|it| referenced_at.error(format!("cannot load \"{name}\": {it}")))
                });
                self.loaded.insert(request.clone(), view);
            }
            gpu.queue.submit([]);
        }
    }

    pub fn absorb(&mut self, other: Self) {
        other.loaded.into_iter().for_each(|(request, view)| _ = self.loaded.entry(request).or_insert(view));
    }

    /// Keeps the images of these names.
    pub fn sweep(&mut self, kept: &rustc_hash::FxHashSet<&String>) {
        self.loaded.retain(|request, _| request.resource.as_ref().is_none_or(|name| kept.contains(name)));
    }

    /// Those that come from files or are drawn.
    pub fn count(&self) -> usize {
        self.loaded.keys().filter(|request| request.resource.is_some()).count() + self.drawn.len()
    }

    fn drawn(&self, request: &Request) -> Option<&TextureView> {
        self.drawn.get(request.resource.as_ref()?)
    }

    pub fn get(
        &mut self,
        from: (&Gpu, &Content),
        request: Request,
        referenced_at: &SourceLocation,
        warnings: &mut Warnings,
    ) -> Result<TextureView> {
        if let Some(view) = self.drawn(&request) {
            return Ok(view.clone());
        }
        self.load(from, vec![(request.clone(), referenced_at.clone())], warnings);
        self.loaded[&request].clone()
    }

    /// Makes `name` stand for these texels: bytes that the shader gets as they are, with the top row first.
    pub fn draw(&mut self, gpu: &Gpu, name: &str, texture: &Texture) {
        let given = Sampler { map: name.into(), mipmaps: true, ..Sampler::default() };
        let request = Request::new(&SamplerDeclaration::default(), Some(&given), Conventions::Horde3D);
        self.drawn.insert(name.into(), request.upload(gpu, texture));
    }

    pub fn sampler(&mut self, gpu: &Gpu, sampling: Sampling) -> wgpu::Sampler {
        let make = || gpu.device.create_sampler(&sampling.descriptor(gpu.device.features()));
        self.samplers.entry(sampling).or_insert_with(make).clone()
    }
}
