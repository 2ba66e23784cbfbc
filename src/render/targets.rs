//! What passes draw into: the picture, a pipeline's render targets, and shadow maps.

use super::gpu::{Gpu, flat_texture};
use vizir_formats::{
    Result, SourceLocation,
    pipeline::{self, Command, Conventions, DEPTH_BUFFER, Pipeline, TargetFormat},
};
use wgpu::{TextureFormat, TextureUsages, TextureView};

pub const DEPTH_FORMAT: TextureFormat = TextureFormat::Depth32Float;

/// The side of the one shadow map that light loops use, which is Horde3D's default.
pub const LOOP_SHADOW_SIDE: u32 = 1024;

/// What a render pipeline must know of its target.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Format {
    pub color: TextureFormat,
    pub colors: u32,
    pub depth: bool,
    pub samples: u32,
    /// Nearer is greater.
    pub reversed: bool,
}

impl Format {
    /// The same without its colour buffers.
    pub fn depth_only(self) -> Self {
        Self { colors: 0, ..self }
    }

    pub const SHADOW_MAP: Self =
        Self { color: TextureFormat::Rgba8Unorm, colors: 0, depth: true, samples: 1, reversed: false };
}

pub struct Target {
    pub format: Format,
    pub size: [u32; 2],
    /// What is read afterwards.
    pub colors: Vec<TextureView>,
    /// What is drawn into and then resolved to `colors`, if there are several samples.
    pub multisampled: Vec<TextureView>,
    pub depth: Option<TextureView>,
}

impl Target {
    fn new(gpu: &Gpu, (label, place): (&str, &SourceLocation), size: [u32; 2], format: Format) -> Result<Self> {
        let limit = gpu.device.limits().max_texture_dimension_2d;
        if size.iter().any(|side| !(1..=limit).contains(side)) {
            let [width, height] = size;
            return Err(place.error(format!("{label} is {width} by {height} pixels; a side must be 1 to {limit}")));
        }
        let texture = |format, sample_count| {
            let reading = if sample_count == 1 {
                TextureUsages::TEXTURE_BINDING | TextureUsages::COPY_SRC
            } else if format == DEPTH_FORMAT {
                TextureUsages::TEXTURE_BINDING
            } else {
                TextureUsages::empty()
            };
            let descriptor = flat_texture(label, size, format, TextureUsages::RENDER_ATTACHMENT | reading);
            // The picture's bytes can then be copied out as they are.
            let plain = [format.remove_srgb_suffix()];
            let view_formats =
                if sample_count == 1 && gpu.can(wgpu::DownlevelFlags::VIEW_FORMATS) { &plain[..] } else { &[] };
            gpu.device
                .create_texture(&wgpu::TextureDescriptor { sample_count, view_formats, ..descriptor })
                .create_view(&Default::default())
        };
        let colors = |samples| (0..format.colors).map(|_| texture(format.color, samples)).collect();
        let made = gpu.checked(|| Self {
            format,
            size,
            colors: colors(1),
            multisampled: if format.samples > 1 { colors(format.samples) } else { Vec::new() },
            depth: format.depth.then(|| texture(DEPTH_FORMAT, format.samples)),
        });
        made.map_err(|cause| place.error(format!("cannot make {label}: {cause}")))
    }

    /// A buffer as `BindBuffer` numbers them.
    pub fn buffer(&self, index: u32) -> Option<&TextureView> {
        if index == DEPTH_BUFFER { self.depth.as_ref() } else { self.colors.get(index as usize) }
    }
}

/// All of a viewport's targets. The picture is the first, and the pipeline's own follow it in their order.
pub struct Targets {
    pub list: Vec<Target>,
    /// The layers of the shadow maps that `DrawShadows` draws, as indices into `list`, and a view of them all.
    pub layers: std::ops::Range<usize>,
    pub layered: Option<TextureView>,
    /// The shadow map of the light loops.
    pub loop_shadow: Option<usize>,
}

impl Targets {
    pub fn new(gpu: &Gpu, pipeline: &Pipeline, size: [u32; 2], samples: u32) -> Result<Self> {
        let reversed = pipeline.conventions == Conventions::Vizir;
        let format = |color, colors, depth, wanted| Format {
            color,
            colors,
            depth,
            samples: gpu.samples(wanted, &[color, DEPTH_FORMAT]),
            reversed,
        };
        let picture = format(picture_format(pipeline.conventions), 1, true, samples);
        let mut list = vec![Target::new(gpu, ("the picture", &SourceLocation::default()), size, picture)?];
        for (index, target) in pipeline.targets.iter().enumerate() {
            let mut commands = pipeline.stages.iter().flat_map(|stage| &stage.commands);
            // A device cannot resolve depth, so a target whose depth is read has one sample.
            let is_read = commands.any(
                |(_, it)| matches!(it, Command::BindBuffer { target, buffer: DEPTH_BUFFER, .. } if *target == index),
            );
            let pipeline::Target { colors, depth, scale, max_samples, .. } = *target;
            let color = match target.format {
                TargetFormat::Rgba8 => TextureFormat::Rgba8Unorm,
                TargetFormat::Rgba16F => TextureFormat::Rgba16Float,
                TargetFormat::Rgba32F => TextureFormat::Rgba32Float,
            };
            let side = |axis: usize| if target.size[axis] > 0 { target.size[axis] } else { size[axis] };
            let size = [0, 1].map(|axis| ((f64::from(side(axis)) * scale).round() as u32).max(1));
            let format = format(color, colors, depth, if is_read { 1 } else { samples.min(max_samples) });
            list.push(Target::new(gpu, (&format!("the target \"{}\"", target.id), &target.place), size, format)?);
        }
        Ok(Self { list, layers: 0..0, layered: None, loop_shadow: None })
    }

    /// Adds the layered shadow maps, unless they are there. The `shared` texture is used if it fits, and else replaced.
    pub fn add_layers(
        &mut self,
        gpu: &Gpu,
        place: &SourceLocation,
        side: u32,
        count: u32,
        shared: &mut Option<wgpu::Texture>,
    ) -> Result<()> {
        if count == 0 || self.layered.is_some() {
            return Ok(());
        }
        let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
        let mut descriptor = flat_texture("shadow maps", [side; 2], DEPTH_FORMAT, usage);
        descriptor.size.depth_or_array_layers = count;
        let known = shared.take().filter(|texture| texture.size() == descriptor.size);
        let made = known.map_or_else(|| gpu.checked(|| gpu.device.create_texture(&descriptor)), Ok);
        let texture =
            shared.insert(made.map_err(|cause| place.error(format!("cannot make the shadow maps: {cause}")))?);
        self.layers = self.list.len()..self.list.len() + count as usize;
        self.list.extend((0..count).map(|base_array_layer| {
            let dimension = Some(wgpu::TextureViewDimension::D2);
            let layer = wgpu::TextureViewDescriptor {
                dimension,
                base_array_layer,
                array_layer_count: Some(1),
                ..Default::default()
            };
            let depth = Some(texture.create_view(&layer));
            Target { format: Format::SHADOW_MAP, size: [side; 2], colors: Vec::new(), multisampled: Vec::new(), depth }
        }));
        let dimension = Some(wgpu::TextureViewDimension::D2Array);
        self.layered = Some(texture.create_view(&wgpu::TextureViewDescriptor { dimension, ..Default::default() }));
        Ok(())
    }

    /// Makes the light loops' shadow map, unless it is there.
    pub fn add_loop_shadow(&mut self, gpu: &Gpu, place: &SourceLocation) -> Result<()> {
        if self.loop_shadow.is_none() {
            self.loop_shadow = Some(self.list.len());
            self.list.push(Target::new(gpu, ("the shadow map", place), [LOOP_SHADOW_SIDE; 2], Format::SHADOW_MAP)?);
        }
        Ok(())
    }

    pub fn picture(&self) -> &TextureView {
        &self.list[0].colors[0]
    }
}

/// Either way its bytes are what a screen should show.
pub fn picture_format(conventions: Conventions) -> TextureFormat {
    if conventions == Conventions::Vizir { TextureFormat::Rgba8UnormSrgb } else { TextureFormat::Rgba8Unorm }
}
