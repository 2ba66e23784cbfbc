//! Textures and samplers on the device.

use super::{
    loader::Loader,
    texture_upload::{ContentKey, DeviceImage, Uploader},
    use_counts::{OwnedCache, UseCounts},
};
use crate::{
    model::{
        content::Content,
        texture::{SharedByContent, Texture, TextureDesc, TextureLimits},
    },
    render::device::{gpu::Gpu, states::SamplerKey},
};
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use std::sync::{
    Arc, Mutex, PoisonError,
    atomic::{AtomicUsize, Ordering},
};
use vizir_formats::{
    ErrorKind, Result, SourceLocation, WarningKind,
    material::Sampler,
    pipeline::Conventions,
    shader::{SamplerDeclaration, TextureUsage},
    texture::Texture as Image,
};
use wgpu::TextureView;

/// The most images that are decoded at once, each of which is in main memory until it has been uploaded.
const MAX_DECODERS: usize = 8;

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
    loaded: OwnedCache<String, TextureDesc, Result<Arc<TextureView>>>,
    by_content: SharedByContent<ContentKey, TextureView>,
    /// The textures that node types make, by the name that their materials give as a map.
    pub generated: FxHashMap<String, TextureView>,
    samplers: FxHashMap<SamplerKey, wgpu::Sampler>,
}

impl Textures {
    pub(super) fn new() -> Self {
        let mut loaded = OwnedCache::default();
        // The default textures are never freed.
        loaded.owners.hold(String::new());
        Self {
            loaded,
            by_content: SharedByContent::default(),
            generated: FxHashMap::default(),
            samplers: FxHashMap::default(),
        }
    }

    /// Loads those that it lacks, and decodes several at once.
    pub(super) fn load(&mut self, loader: &mut Loader, mut requests: Vec<TextureRequest>) {
        // Of the requests for one texture the first counts, and a storage image is the one with a fixed format.
        requests.sort_by_key(|request| !request.is_storage_image);
        let mut seen = FxHashSet::default();
        requests.retain(|request| self.find(request).is_none() && seen.insert(request.desc.clone()));
        if requests.is_empty() {
            return;
        }
        let _span = tracing::debug_span!("load_textures", count = requests.len()).entered();
        let Loader { gpu, content, warnings, .. } = loader;
        let max_side = gpu.device.limits().max_texture_dimension_2d;
        let load =
            TextureLoad { gpu, content, max_side, by_content: &self.by_content, uploader: Uploader::new(gpu).into() };
        for (request, outcome) in requests.iter().zip(load.run_all(&requests)) {
            let name = request.name();
            if outcome.as_ref().is_ok_and(|loaded| loaded.is_downscaled) {
                let cause = format!("\"{name}\" is scaled to the adapter's {max_side} texels");
                warnings.add(WarningKind::Reduced, request.referenced_at, cause);
            }
            self.loaded.get_or_insert_with(name.into(), request.desc.clone(), || outcome.map(|loaded| loaded.view));
        }
        gpu.queue.submit([]);
    }

    fn find(&self, request: &TextureRequest) -> Option<Result<TextureView>> {
        self.generated.get(request.name()).cloned().map(Ok).or_else(|| self.find_loaded(&request.desc))
    }

    fn find_loaded(&self, desc: &TextureDesc) -> Option<Result<TextureView>> {
        self.loaded.get(desc).map(|view| view.as_deref().cloned().map_err(Clone::clone))
    }

    pub fn get(&mut self, loader: &mut Loader, request: TextureRequest) -> Result<TextureView> {
        if let Some(known) = self.find(&request) {
            return known;
        }
        let desc = request.desc.clone();
        self.load(loader, vec![request]);
        self.find_loaded(&desc).expect("it has just been loaded")
    }

    /// Makes `name` stand for an image, whose bytes shaders get as they are.
    pub fn generate(&mut self, gpu: &Gpu, name: &str, image: Image) {
        let sampler = Sampler { map: name.into(), mipmaps: true, ..Sampler::default() };
        let desc = TextureDesc::new(&SamplerDeclaration::default(), Some(&sampler), Conventions::Vizir);
        self.generated.insert(name.into(), Uploader::new(gpu).upload(name, &DeviceImage::new(gpu, &desc, image)));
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

/// What the threads of one load share.
struct TextureLoad<'a> {
    gpu: &'a Gpu,
    content: &'a Content,
    max_side: u32,
    by_content: &'a SharedByContent<ContentKey, TextureView>,
    /// One texture at a time is on its way, and so in both memories.
    uploader: Mutex<Uploader<'a>>,
}

struct LoadedTexture {
    view: Arc<TextureView>,
    is_downscaled: bool,
}

impl TextureLoad<'_> {
    /// Returns the outcome of each request, in their order.
    fn run_all(&self, requests: &[TextureRequest]) -> impl Iterator<Item = Result<LoadedTexture>> {
        let next = AtomicUsize::new(0);
        let run_next = || {
            let index = next.fetch_add(1, Ordering::Relaxed);
            Some((index, self.run(requests.get(index)?)))
        };
        let decoders = (0..requests.len().min(MAX_DECODERS)).into_par_iter();
        let mut outcomes: Vec<_> = decoders.flat_map_iter(|_| std::iter::from_fn(run_next)).collect();
        outcomes.sort_by_key(|&(index, _)| index);
        outcomes.into_iter().map(|(_, outcome)| outcome)
    }

    fn run(&self, request: &TextureRequest) -> Result<LoadedTexture> {
        let limits = TextureLimits { max_side: self.max_side, needs_plain_bytes: request.is_storage_image };
        let Texture { image, is_downscaled } = request.desc.load(self.content, request.referenced_at, limits)?;
        let image = DeviceImage::new(self.gpu, &request.desc, image);
        // What a compute shader writes under one name must not show under another.
        let key = (!image.is_writable).then(|| image.content_key());

        let mut uploader = self.uploader.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(view) = key.as_ref().and_then(|key| self.by_content.get(key)) {
            return Ok(LoadedTexture { view, is_downscaled });
        }
        let label = request.desc.resource.as_deref().unwrap_or("default texture");
        let view = self.gpu.checked(|| uploader.upload(label, &image)).map_err(|cause| {
            let error = request.referenced_at.error(format!("cannot load \"{}\": {cause}", request.name()));
            error.with_kind(ErrorKind::Unsupported)
        })?;
        // Its texels are freed before the next upload starts.
        drop(image);
        let view = match key {
            Some(key) => self.by_content.share(key, view),
            None => Arc::new(view),
        };
        Ok(LoadedTexture { view, is_downscaled })
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::content::Layer;
    use vizir_formats::{
        document::Document,
        texture::{BlockFormat, RgbaImage, Transfer, encode_png},
    };
    use wgpu::TextureFormat;

    fn loader(gpu: Gpu) -> Loader {
        let texels = RgbaImage::from_pixel(4, 4, [1, 2, 3, 255].into());
        let plain = Image { transfer: Transfer::Srgb, ..texels.clone().into() };
        let blocks = Image { compression: Some(BlockFormat::Bc7), levels: vec![vec![64; 16].into()], ..plain.clone() };
        let files = [
            ("a.png", encode_png(4, 4, &texels)),
            ("same.ktx2", plain.write_ktx2()),
            ("other.png", encode_png(4, 4, &[7; 48])),
            ("blocks.ktx2", blocks.write_ktx2()),
        ];
        let documents = files.map(|(name, bytes)| (name.into(), Document::Bytes(bytes.into())));
        let content = Content::new(vec![Layer::Memory(Arc::new(documents.into()))]);
        Loader { gpu, content, material_cache: Default::default(), warnings: Default::default(), errors: Vec::new() }
    }

    fn get(textures: &mut Textures, loader: &mut Loader, map: &str, mipmaps: bool, usage: TextureUsage) -> TextureView {
        let declaration = SamplerDeclaration { usage, ..SamplerDeclaration::default() };
        let sampler = Sampler { map: map.into(), mipmaps, ..Sampler::default() };
        textures.get(loader, TextureRequest::new(&declaration, Some(&sampler), Conventions::Vizir)).unwrap()
    }

    #[test]
    fn equal_pictures_share_a_texture_while_any_is_in_use_unless_it_can_be_written() {
        let loader = &mut loader(Gpu::new().unwrap());
        let mut textures = Textures::new();
        let mut fork = textures.clone();
        let first = get(&mut textures, loader, "a.png", true, TextureUsage::Texture);
        assert_eq!(get(&mut fork, loader, "same.ktx2", true, TextureUsage::Texture), first);
        assert_ne!(get(&mut fork, loader, "other.png", true, TextureUsage::Texture), first);
        let writable = ["a.png", "same.ktx2"].map(|map| get(&mut fork, loader, map, false, TextureUsage::Texture));
        assert_ne!(writable[0], writable[1]);

        textures.merge(fork);
        textures.collect();
        assert_ne!(get(&mut textures, loader, "a.png", true, TextureUsage::Texture), first);

        let desc = |map: &str| {
            let sampler = Sampler { map: map.into(), ..Sampler::default() };
            TextureDesc::new(&SamplerDeclaration::default(), Some(&sampler), Conventions::Vizir)
        };
        let on_cpu = |map| loader.material_cache.texture(&loader.content, &desc(map), &Default::default()).unwrap();
        assert!(Arc::ptr_eq(&on_cpu("a.png"), &on_cpu("same.ktx2")));
        assert!(!Arc::ptr_eq(&on_cpu("a.png"), &on_cpu("other.png")));
    }

    #[test]
    fn blocks_reach_a_device_that_has_them_unless_a_compute_shader_writes_there() {
        let gpu = Gpu::new().unwrap();
        let (device, queue) = pollster::block_on(gpu.adapter().request_device(&Default::default())).unwrap();
        let featureless = Gpu::from_device(gpu.adapter().clone(), device, queue);
        let format = |gpu: &Gpu, usage| {
            get(&mut Textures::new(), &mut loader(gpu.clone()), "blocks.ktx2", false, usage).texture().format()
        };
        assert_eq!(format(&gpu, TextureUsage::Texture), TextureFormat::Bc7RgbaUnorm);
        assert_eq!(format(&gpu, TextureUsage::ComputeImageRW), TextureFormat::Rgba8Unorm);
        assert_eq!(format(&featureless, TextureUsage::Texture), TextureFormat::Rgba8Unorm);
    }
}
