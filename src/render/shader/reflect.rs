//! Validates a translated stage, and finds what it reads and writes.

use super::code::ShaderCode;
use naga::{AddressSpace, Binding, ImageClass, ImageDimension, StorageAccess, TypeInner, valid};
use vizir_formats::{Result, SourceLocation, shader::Effect};
use wgpu::{BindingType, BufferBindingType, TextureSampleType};

/// The most samplers that a shader can declare.
pub const MAX_SAMPLERS: usize = 99;

/// What a binding of the material's group holds. Indices are into the FX section's declarations.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MaterialSlot {
    Uniforms,
    Texture(usize),
    Sampler(usize),
    Buffer(usize),
    /// The uniform that the engine adds to a fading program.
    Fade,
}

impl MaterialSlot {
    pub fn binding(self) -> u32 {
        (match self {
            Self::Uniforms => 0,
            Self::Texture(index) => 1 + 2 * index,
            Self::Sampler(index) => 2 + 2 * index,
            Self::Fade => 799,
            Self::Buffer(index) => 800 + index,
        }) as u32
    }

    fn of(binding: u32, effect: &Effect) -> Option<Self> {
        let samplers =
            (0..effect.samplers.len().min(MAX_SAMPLERS)).flat_map(|index| [Self::Texture(index), Self::Sampler(index)]);
        let mut all = samplers.chain((0..effect.buffers.len()).map(Self::Buffer)).chain([Self::Uniforms, Self::Fade]);
        all.find(|slot| slot.binding() == binding)
    }
}

/// A vertex attribute that a shader reads.
#[derive(Clone, Debug)]
pub struct VertexInput {
    /// Where the compiled code expects it.
    pub location: u32,
    /// What GLSL calls it.
    pub name: Option<String>,
    /// The location that the author gave it.
    pub declared_location: Option<u32>,
}

/// One stage, in naga's form.
pub struct TranslatedStage {
    pub module: naga::Module,
    /// What naga was given.
    pub source: ShaderCode,
    pub vertex_inputs: Vec<VertexInput>,
}

/// What a valid stage does.
pub struct Reflection {
    /// What it uses of the material's bind group.
    pub bindings: Vec<(MaterialSlot, BindingType)>,
    /// The stage may leave a fragment's samples out, by `discard` or by a sample mask.
    pub may_discard: bool,
    /// The stage computes its own depth.
    pub writes_frag_depth: bool,
    /// The stage returns two colours, for dual-source blending.
    pub has_second_color: bool,
}

/// Returns the binding of an entry point's argument or result, or else those of its members.
pub fn bindings<'a>(
    module: &'a naga::Module,
    own: Option<&'a Binding>,
    kind: naga::Handle<naga::Type>,
) -> Vec<&'a Binding> {
    match &module.types[kind].inner {
        TypeInner::Struct { members, .. } => members.iter().filter_map(|member| member.binding.as_ref()).collect(),
        _ => own.into_iter().collect(),
    }
}

/// Returns whether an output is the second colour of dual-source blending.
pub fn is_second_color(binding: &Binding) -> bool {
    matches!(binding, Binding::Location { blend_src: Some(1), .. })
}

fn locations(module: &naga::Module, own: Option<&Binding>, kind: naga::Handle<naga::Type>) -> Vec<u32> {
    let location =
        |binding: &Binding| if let Binding::Location { location, .. } = binding { Some(*location) } else { None };
    bindings(module, own, kind).into_iter().filter_map(location).collect()
}

/// Returns the inputs of a module's vertex shader, by their locations alone.
pub fn vertex_inputs(module: &naga::Module) -> Vec<VertexInput> {
    let entries = module.entry_points.iter().filter(|entry| entry.stage == naga::ShaderStage::Vertex);
    let all = entries
        .flat_map(|entry| &entry.function.arguments)
        .flat_map(|argument| locations(module, argument.binding.as_ref(), argument.ty));
    all.map(|location| VertexInput { location, name: None, declared_location: Some(location) }).collect()
}

impl TranslatedStage {
    /// Returns a bit for each location that it writes.
    pub fn output_locations(&self) -> u32 {
        let results = self.module.entry_points.iter().filter_map(|entry| entry.function.result.as_ref());
        let all = results.flat_map(|result| locations(&self.module, result.binding.as_ref(), result.ty));
        all.fold(0, |mask, location| mask | 1 << location.min(31))
    }

    fn returns(&self, wanted: naga::BuiltIn) -> bool {
        let results = self.module.entry_points.iter().filter_map(|entry| entry.function.result.as_ref());
        let mut all = results.flat_map(|result| bindings(&self.module, result.binding.as_ref(), result.ty));
        all.any(|binding| *binding == Binding::BuiltIn(wanted))
    }

    /// Keeps the one entry point of `stage`, and validates it.
    pub fn validate(
        &mut self,
        stage: naga::ShaderStage,
        effect: &Effect,
        place: &SourceLocation,
    ) -> Result<Reflection> {
        self.module.entry_points.retain(|entry| entry.stage == stage);
        if self.module.entry_points.len() != 1 {
            let count = self.module.entry_points.len();
            let stage = format!("{stage:?}").to_lowercase();
            return Err(place.error(format!("the section needs one @{stage} function, and has {count}")));
        }
        let mut validator = valid::Validator::new(valid::ValidationFlags::all(), valid::Capabilities::all());
        let info = validator.validate(&self.module).map_err(|error| {
            let causes =
                std::iter::successors(Some(error.as_inner() as &dyn std::error::Error), |cause| cause.source());
            let offset = error.spans().filter_map(|(span, _)| span.to_range()).last().map(|range| range.start);
            self.source.error(offset, place, causes.last().map(ToString::to_string).unwrap_or_default())
        })?;
        let mut bindings = Vec::new();
        for (handle, global) in
            self.module.global_variables.iter().filter(|&(handle, _)| !info.get_entry_point(0)[handle].is_empty())
        {
            let Some(binding) = global.binding.as_ref().filter(|binding| binding.group == 1) else { continue };
            let kind = binding_type(global.space, &self.module.types[global.ty].inner);
            bindings.push(MaterialSlot::of(binding.binding, effect).zip(kind).ok_or_else(|| {
                let name = global.name.as_deref().unwrap_or_default().split("_vz").next().unwrap_or_default();
                let offset = self.module.global_variables.get_span(handle).to_range().map(|range| range.start);
                self.source.error(
                    offset,
                    place,
                    format!("\"{name}\" is not declared in the [[FX]] section, so nothing can set it"),
                )
            })?);
        }
        let may_discard = info.get_entry_point(0).may_kill || self.returns(naga::BuiltIn::SampleMask);
        let has_second_color = info.get_entry_point(0).dual_source_blending;
        Ok(Reflection {
            bindings,
            may_discard,
            has_second_color,
            writes_frag_depth: self.returns(naga::BuiltIn::FragDepth),
        })
    }
}

fn binding_type(space: AddressSpace, kind: &TypeInner) -> Option<BindingType> {
    let buffer = |ty| BindingType::Buffer { ty, has_dynamic_offset: false, min_binding_size: None };
    Some(match (space, kind) {
        (AddressSpace::Uniform, _) => buffer(BufferBindingType::Uniform),
        (AddressSpace::Storage { access }, _) => {
            buffer(BufferBindingType::Storage { read_only: !access.contains(StorageAccess::STORE) })
        }
        (_, TypeInner::Sampler { comparison: false }) => BindingType::Sampler(wgpu::SamplerBindingType::Filtering),
        (_, TypeInner::Image { dim, class, .. }) => {
            let view_dimension = match dim {
                ImageDimension::Cube => wgpu::TextureViewDimension::Cube,
                ImageDimension::D3 => wgpu::TextureViewDimension::D3,
                _ => wgpu::TextureViewDimension::D2,
            };
            let ImageClass::Storage { format, access } = class else {
                let sample_type = TextureSampleType::Float { filterable: true };
                return Some(BindingType::Texture { sample_type, view_dimension, multisampled: false });
            };
            let access = match (access.contains(StorageAccess::LOAD), access.contains(StorageAccess::STORE)) {
                (true, true) => wgpu::StorageTextureAccess::ReadWrite,
                (true, false) => wgpu::StorageTextureAccess::ReadOnly,
                (false, _) => wgpu::StorageTextureAccess::WriteOnly,
            };
            let format = match format {
                naga::StorageFormat::Rgba16Float => wgpu::TextureFormat::Rgba16Float,
                naga::StorageFormat::Rgba32Float => wgpu::TextureFormat::Rgba32Float,
                _ => wgpu::TextureFormat::Rgba8Unorm,
            };
            BindingType::StorageTexture { access, format, view_dimension }
        }
        _ => return None,
    })
}
