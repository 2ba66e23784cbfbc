//! A material made ready to draw in one context: its values, textures and buffers in a bind group.

use super::{
    assets::{
        Assets,
        materials::{MaterialId, Materials},
        textures::Request,
    },
    kernels, layers,
    shader::{Program, Slot, Variant, capture, fade},
    states::Sampling,
    targets::Format,
};
use crate::scene::outputs::OUTPUT_IS_FLAT;
use std::sync::Arc;
use vizir_formats::{
    Result, SourceLocation, WarningKind,
    material::Material,
    pipeline::Conventions,
    shader::{Effect, Filter, SamplerDeclaration},
};
use wgpu::{BindingResource, BindingType, TextureFormat, TextureView};

/// What the pipeline's commands have set by the time of a draw.
#[derive(Clone)]
pub struct Setting {
    /// The command's line.
    pub place: SourceLocation,
    pub conventions: Conventions,
    pub max_anisotropy: u16,
    pub format: Format,
    /// The stage's link, and then the light's material.
    pub links: Vec<MaterialId>,
    /// What `BindBuffer` gives samplers of each name.
    pub bound: Vec<(String, TextureView)>,
    /// What `SetUniform` has changed, later entries winning.
    pub uniforms: Vec<(MaterialId, String, [f32; 4])>,
    /// The buffers being drawn into, which cannot be read at the same time.
    pub attachments: Vec<TextureView>,
    /// A light's volume is drawn from inside, whatever the context says.
    pub is_volume: bool,
    /// Blended fragments are sorted at each pixel.
    pub is_per_pixel: bool,
}

pub struct Wear {
    pub program: Arc<Program>,
    pub layout: wgpu::PipelineLayout,
    pub group: wgpu::BindGroup,
    /// A bit for each of the shader's samplers that reads a buffer which cannot be filtered.
    pub unfilterable: u128,
    /// Whether the material has a texture, which a coarser level of detail would shift.
    pub is_textured: bool,
    /// If its fragments can be sorted at each pixel, and are to be.
    pub captures: Option<Captures>,
}

pub struct Captures {
    /// The pixel shaders for capturing and for spilling.
    pub modules: [wgpu::ShaderModule; 2],
    pub layout: wgpu::PipelineLayout,
    /// Whether it may let some colours through more than others.
    pub filters: bool,
}

impl Setting {
    /// `None` if the material is of another class, or its shader lacks the context.
    pub fn dress(&self, assets: &mut Assets, id: MaterialId, (context, class): (&str, &str)) -> Result<Option<Wear>> {
        let entry = &assets.materials[id];
        let Some(shader) = entry.shader.filter(|_| entry.material.is_of_class(class)) else { return Ok(None) };
        let opacity = entry.opacity;
        let is_shadow_map = self.format.colors == 0;
        let fade = (opacity < 1.0).then_some(if is_shadow_map { fade::Method::Dither } else { fade::Method::Blend });
        let variant = Variant { context: entry.context(context), flags: entry.material.flag_mask(), fade };
        let program = assets.programs.get((&assets.gpu, &assets.content), shader, variant, entry.signature)?;
        // A context that draws only depth would hide what shows through a faded surface.
        let is_drawn = |program: &Arc<Program>| fade != Some(fade::Method::Blend) || program.outputs != 0;
        let Some(program) = program.filter(is_drawn) else { return Ok(None) };
        let shader = assets.programs.shader(shader).clone();
        let layers = assets.materials.layers(id, &self.links);
        let layers: Vec<_> = layers.into_iter().map(|id| (id, assets.materials[id].material.clone())).collect();

        let (mut entries, mut resources, mut unfilterable) = (Vec::new(), Vec::new(), 0);
        for &(slot, mut entry) in &program.bindings {
            resources.push(match slot {
                Slot::Uniforms => {
                    let values = self.values(&assets.materials, &shader.effect, &layers);
                    Owned::Buffer(assets.gpu.buffer(
                        &program.label,
                        bytemuck::cast_slice(&values),
                        wgpu::BufferUsages::UNIFORM,
                    ))
                }
                Slot::Fade => {
                    let stated = shader.effect.context_for(variant.context, variant.flags);
                    let values = fade::uniform(stated.map_or(&program.states, |it| &it.states), opacity);
                    let values = bytemuck::cast_slice(&values);
                    Owned::Buffer(assets.gpu.buffer(&program.label, values, wgpu::BufferUsages::UNIFORM))
                }
                Slot::Buffer(index) => {
                    let (name, own) = (&shader.effect.buffers[index], &layers[0].1);
                    let mut given =
                        layers.iter().flat_map(|(_, it)| it.buffers.iter().map(move |buffer| (buffer, &it.place)));
                    let missing = || own.place.error(format!("the material needs a <DataBuffer> named \"{name}\""));
                    let ((_, source), referenced_at) =
                        given.rfind(|((known, _), _)| known == name).ok_or_else(missing)?;
                    Owned::Buffer(assets.compute_buffer(source, referenced_at)?.1.clone())
                }
                Slot::Texture(index) | Slot::Sampler(index) => {
                    let (view, mut sampling) = self.texture(assets, &shader.effect.samplers[index], &layers)?;
                    if matches!(view.texture().format(), TextureFormat::Depth32Float | TextureFormat::Rgba32Float) {
                        (unfilterable, sampling.filter) = (unfilterable | 1 << index, Filter::None);
                        match &mut entry.ty {
                            BindingType::Sampler(kind @ wgpu::SamplerBindingType::Filtering) => {
                                *kind = wgpu::SamplerBindingType::NonFiltering
                            }
                            BindingType::Texture {
                                sample_type: wgpu::TextureSampleType::Float { filterable }, ..
                            } => *filterable = false,
                            _ => {}
                        }
                    }
                    if slot == Slot::Texture(index) {
                        Owned::Texture(view)
                    } else {
                        Owned::Sampler(assets.textures.sampler(&assets.gpu, sampling))
                    }
                }
            });
            entries.push(entry);
        }
        let (device, label) = (&assets.gpu.device, Some(program.label.as_str()));
        let made = assets.gpu.checked(|| {
            let own = device.create_bind_group_layout(&wgpu::BindGroupLayoutDescriptor { label, entries: &entries });
            let entries = entries
                .iter()
                .zip(&resources)
                .map(|(it, owned)| wgpu::BindGroupEntry { binding: it.binding, resource: owned.bind() });
            let group = device.create_bind_group(&wgpu::BindGroupDescriptor {
                label,
                layout: &own,
                entries: &entries.collect::<Vec<_>>(),
            });
            (kernels::pipeline_layout(&assets.gpu, &[&assets.engine_layout, &own]), group, own)
        });
        let (layout, group, own) = made.map_err(|cause| program.error(cause))?;
        let is_textured = layers.iter().any(|(_, it)| !it.samplers.is_empty())
            || shader.effect.samplers.iter().any(|it| it.texture.is_some());
        let captures = self.captures(assets, &program, &own);
        Ok(Some(Wear { program, layout, group, unfilterable, is_textured, captures }))
    }

    fn captures(&self, assets: &mut Assets, program: &Program, own: &wgpu::BindGroupLayout) -> Option<Captures> {
        let (terms, filters) = capture::terms(&program.states).filter(|_| self.is_per_pixel)?;
        let gpu = &assets.gpu;
        let made = assets.pipelines.wrapped(gpu, (program, program.blended.as_ref()?), &terms, self.format).and_then(
            |modules| {
                let groups = [&assets.engine_layout, own, &layers::capture_layout(gpu, self.format.samples)];
                gpu.checked(|| Captures { modules, layout: kernels::pipeline_layout(gpu, &groups), filters })
            },
        );
        let warn = |cause| {
            let cause = format!("{} is sorted by whole objects, not at each pixel: {cause}", program.label);
            assets.warnings.add(WarningKind::Reduced, &program.place, cause);
        };
        made.map_err(warn).ok()
    }

    /// Four numbers for each of the shader's uniforms.
    fn values(&self, materials: &Materials, effect: &Effect, layers: &[(MaterialId, Material)]) -> Vec<[f32; 4]> {
        let value = |name: &String| {
            layers.iter().rev().find_map(|(id, material)| {
                if let Some(value) = materials.set_value(*id, name) {
                    return Some(value);
                }
                let stated = material.uniforms.iter().rfind(|uniform| uniform.name == *name)?;
                let set = self.uniforms.iter().rfind(|(material, uniform, _)| material == id && uniform == name);
                Some(set.map_or(stated.value, |(.., value)| *value))
            })
        };
        effect.uniforms.iter().map(|uniform| value(&uniform.name).unwrap_or(uniform.default)).collect()
    }

    fn texture(
        &self,
        assets: &mut Assets,
        declaration: &SamplerDeclaration,
        layers: &[(MaterialId, Material)],
    ) -> Result<(TextureView, Sampling)> {
        let Setting { bound, place, attachments, conventions, max_anisotropy, .. } = self;
        let name = &declaration.name;
        let mut given =
            layers.iter().enumerate().flat_map(|(layer, (_, it))| it.samplers.iter().map(move |it| (layer, it)));
        let given = given.rfind(|(_, sampler)| sampler.name == *name);
        // A bound buffer beats the material itself, and loses to every link.
        let bound =
            bound.iter().rfind(|(sampler, _)| sampler == name).filter(|_| given.is_none_or(|(layer, _)| layer == 0));
        if let Some((_, view)) = bound {
            if attachments.contains(view) {
                return Err(
                    place.error(format!("\"{name}\" is bound to a buffer of the target that is being drawn into"))
                );
            }
            return Ok((view.clone(), Sampling::new(declaration, [None; 2], 1)));
        }
        let given = given.map(|(_, sampler)| sampler);
        let (request, referenced_at) =
            (Request::new(declaration, given, *conventions), given.map_or(&declaration.place, |it| &it.place));
        let output = request.resource.as_ref().and_then(|map| assets.outputs.find(map, &assets.materials, layers[0].0));
        let view = match output {
            Some(_) if !request.is_flat() => return Err(referenced_at.error(OUTPUT_IS_FLAT)),
            Some(output) => output.view.clone(),
            None => {
                assets.textures.get((&assets.gpu, &assets.content), request, referenced_at, &mut assets.warnings)?
            }
        };
        let max_anisotropy = if *conventions == Conventions::Vizir { *max_anisotropy } else { 1 };
        let sampling = given.map(|given| Sampling::of(declaration, given, assets.filtering, max_anisotropy));
        Ok((view, sampling.unwrap_or_else(|| Sampling::new(declaration, [None; 2], 1))))
    }
}

enum Owned {
    Buffer(wgpu::Buffer),
    Texture(TextureView),
    Sampler(wgpu::Sampler),
}

impl Owned {
    fn bind(&self) -> BindingResource<'_> {
        match self {
            Self::Buffer(buffer) => buffer.as_entire_binding(),
            Self::Texture(view) => BindingResource::TextureView(view),
            Self::Sampler(sampler) => BindingResource::Sampler(sampler),
        }
    }
}
