//! Prefilters a cube map for image-based lighting (IBL), by the split-sum approximation (Karis 2013).
//!
//! A prefiltered cube has the radiance as GGX lobes of rising roughness see it in its first levels, and the irradiance in its
//! last. `shaders/passes/prefilter.wgsl` has the kernels, and `shaders/include/ibl.wgsl` reads the result.

use super::{
    bindings,
    gpu::{Gpu, texture_2d},
};
use wgpu::{BindingResource, Texture, TextureUsages, TextureView, TextureViewDimension};

pub const FORMAT: wgpu::TextureFormat = wgpu::TextureFormat::Rgba16Float;
/// The side of a face in texels. `prefilter.wgsl` has the same number.
pub const SIDE: u32 = 256;
/// The levels of a prefiltered cube.
const LEVELS: u32 = 6;
const WORKGROUP_SIDE: u32 = 8;

/// The level of a cube that a kernel writes.
pub const DESTINATION: wgpu::BindingType = wgpu::BindingType::StorageTexture {
    access: wgpu::StorageTextureAccess::WriteOnly,
    format: FORMAT,
    view_dimension: TextureViewDimension::D2Array,
};

/// Makes an array of cubes for [`Prefilter::convolve`] to fill.
pub fn cube_array(gpu: &Gpu, count: u32) -> Texture {
    cubes(gpu, "prefiltered environments", count, SIDE, LEVELS)
}

/// Makes a cube for [`Prefilter::convolve`] to read, whose first level is to be filled.
pub fn source_cube(gpu: &Gpu) -> Texture {
    cubes(gpu, "environment", 1, SIDE, SIDE.ilog2() + 1)
}

/// Makes an array of one black cube, which nothing reads.
pub fn placeholder(gpu: &Gpu) -> Texture {
    cubes(gpu, "no environment", 1, 1, 1)
}

fn cubes(gpu: &Gpu, label: &str, count: u32, side: u32, levels: u32) -> Texture {
    let mut descriptor = texture_2d(
        label,
        [side; 2],
        FORMAT,
        TextureUsages::TEXTURE_BINDING
            | TextureUsages::STORAGE_BINDING
            | TextureUsages::COPY_SRC
            | TextureUsages::COPY_DST,
    );
    descriptor.size.depth_or_array_layers = 6 * count;
    descriptor.mip_level_count = levels;
    gpu.device.create_texture(&descriptor)
}

/// Copies one cube of a [`cube_array`] into another.
pub fn copy_cube(gpu: &Gpu, source: &Texture, source_cube: u32, destination: &Texture, destination_cube: u32) {
    let mut commands = gpu.command_encoder("prefilter");
    for mip_level in 0..LEVELS {
        let faces = |texture, cube: u32| wgpu::TexelCopyTextureInfo {
            texture,
            mip_level,
            origin: wgpu::Origin3d { x: 0, y: 0, z: 6 * cube },
            aspect: wgpu::TextureAspect::All,
        };
        let size = wgpu::Extent3d { width: SIDE >> mip_level, height: SIDE >> mip_level, depth_or_array_layers: 6 };
        commands.copy_texture_to_texture(faces(source, source_cube), faces(destination, destination_cube), size);
    }
    gpu.queue.submit([commands.finish()]);
}

/// Returns a view of one level of one cube, or with `None` of all its levels.
pub fn view(texture: &Texture, dimension: TextureViewDimension, cube: u32, level: Option<u32>) -> TextureView {
    texture.create_view(&wgpu::TextureViewDescriptor {
        dimension: Some(dimension),
        base_array_layer: 6 * cube,
        array_layer_count: Some(6),
        base_mip_level: level.unwrap_or(0),
        mip_level_count: level.map(|_| 1),
        ..Default::default()
    })
}

/// Runs a kernel with a thread for each texel of a cube's level.
pub fn dispatch(pass: &mut wgpu::ComputePass, level: u32) {
    let workgroups = (SIDE >> level).div_ceil(WORKGROUP_SIDE);
    pass.dispatch_workgroups(workgroups, workgroups, 6);
}

pub fn submit(gpu: &Gpu, record: impl FnOnce(&mut wgpu::ComputePass)) {
    let mut commands = gpu.command_encoder("prefilter");
    record(&mut commands.begin_compute_pass(&Default::default()));
    gpu.queue.submit([commands.finish()]);
}

pub struct Prefilter {
    from_equirectangular: wgpu::ComputePipeline,
    copy_level: wgpu::ComputePipeline,
    convolve_ggx: wgpu::ComputePipeline,
    convolve_lambert: wgpu::ComputePipeline,
    sampler: wgpu::Sampler,
}

/// One level of one cube.
#[derive(Clone, Copy)]
struct Destination<'a> {
    texture: &'a Texture,
    cube: u32,
    level: u32,
}

impl Prefilter {
    /// `module` is `prefilter.wgsl`.
    pub fn new(gpu: &Gpu, module: &wgpu::ShaderModule) -> Self {
        let kernel = |name, dimension| {
            let source = bindings::texture(wgpu::TextureSampleType::Float { filterable: true }, dimension);
            let types = [source, wgpu::BindingType::Sampler(wgpu::SamplerBindingType::Filtering), DESTINATION];
            let layout = bindings::layout(gpu, name, wgpu::ShaderStages::COMPUTE, &types);
            bindings::compute_pipeline(gpu, name, module, &bindings::pipeline_layout(gpu, &[&layout]), Some(name))
        };
        let sampler =
            wgpu::SamplerDescriptor { address_mode_u: wgpu::AddressMode::Repeat, ..bindings::trilinear_sampler() };
        Self {
            from_equirectangular: kernel("from_equirectangular", TextureViewDimension::D2),
            copy_level: kernel("copy_level", TextureViewDimension::Cube),
            convolve_ggx: kernel("convolve_ggx", TextureViewDimension::Cube),
            convolve_lambert: kernel("convolve_lambert", TextureViewDimension::Cube),
            sampler: gpu.device.create_sampler(&sampler),
        }
    }

    /// Fills the first level of a [`source_cube`] from an equirectangular map.
    pub fn project(&self, gpu: &Gpu, map: &TextureView, source: &Texture) {
        let first_level = Destination { texture: source, cube: 0, level: 0 };
        submit(gpu, |pass| self.run(gpu, pass, &self.from_equirectangular, map, first_level));
    }

    /// Fills one cube of a [`cube_array`] from the first level of a [`source_cube`].
    pub fn convolve(&self, gpu: &Gpu, source: &Texture, array: &Texture, cube: u32) {
        submit(gpu, |pass| self.record_levels(gpu, pass, source, array, cube));
    }

    fn record_levels(&self, gpu: &Gpu, pass: &mut wgpu::ComputePass, source: &Texture, array: &Texture, cube: u32) {
        for level in 1..source.mip_level_count() {
            let finer = view(source, TextureViewDimension::Cube, 0, Some(level - 1));
            self.run(gpu, pass, &self.copy_level, &finer, Destination { texture: source, cube: 0, level });
        }
        let radiance = view(source, TextureViewDimension::Cube, 0, None);
        for level in 0..LEVELS {
            let kernel = match level {
                0 => &self.copy_level,
                _ if level == LEVELS - 1 => &self.convolve_lambert,
                _ => &self.convolve_ggx,
            };
            self.run(gpu, pass, kernel, &radiance, Destination { texture: array, cube, level });
        }
    }

    fn run(
        &self,
        gpu: &Gpu,
        pass: &mut wgpu::ComputePass,
        kernel: &wgpu::ComputePipeline,
        source: &TextureView,
        Destination { texture, cube, level }: Destination,
    ) {
        let destination = view(texture, TextureViewDimension::D2Array, cube, Some(level));
        let resources = [
            BindingResource::TextureView(source),
            BindingResource::Sampler(&self.sampler),
            BindingResource::TextureView(&destination),
        ];
        pass.set_pipeline(kernel);
        pass.set_bind_group(0, &bindings::group(gpu, "prefilter", &kernel.get_bind_group_layout(0), resources), &[]);
        dispatch(pass, level);
    }
}
