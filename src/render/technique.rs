//! One context drawn in one setting: for each material its bind group, and for each part its render pipelines.

use super::{
    assets::{Assets, PartId, materials::MaterialId, pipelines::Key, textures::Request},
    shader::{Program, Slot},
    states::Sampling,
    targets::Format,
};
use std::sync::Arc;
use vizir_formats::{
    Place, Result,
    material::Material,
    pipeline::Conventions,
    scene::Topology,
    shader::{CullMode, Effect, Filter, SamplerDeclaration, States},
};
use wgpu::{BindingResource, BindingType, TextureFormat, TextureView};

/// What the pipeline's commands have set by the time of a draw.
#[derive(Clone)]
pub struct Setting {
    /// The command's line.
    pub place: Place,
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
}

/// A material ready to draw.
pub struct Wear {
    pub program: Arc<Program>,
    pub layout: wgpu::PipelineLayout,
    pub group: wgpu::BindGroup,
    unfilterable: u128,
}

pub struct Technique {
    pub setting: Setting,
    context: String,
    class: String,
    /// By material: its revision, and `None` if it is not drawn here.
    wears: Vec<Option<(u32, Option<Wear>)>>,
    /// By twice the part, plus one if mirrored. A see-through part that has two sides has two.
    pipelines: Vec<Option<Vec<wgpu::RenderPipeline>>>,
}

impl Technique {
    pub fn new(setting: Setting, context: &str, class: &str) -> Self {
        Self { setting, context: context.into(), class: class.into(), wears: Vec::new(), pipelines: Vec::new() }
    }

    /// `None` if the material is of another class, its shader lacks the context, or something is wrong with it.
    #[inline]
    pub fn wear(&mut self, assets: &mut Assets, id: MaterialId) -> Option<&Wear> {
        let (index, revision) = (id.0 as usize, assets.materials[id].revision);
        if !matches!(self.wears.get(index), Some(Some((known, _))) if *known == revision) {
            let wear = self.dress(assets, id);
            self.wears.resize_with(assets.materials.list.len(), || None);
            self.wears[index] = Some((revision, assets.note(wear).flatten()));
        }
        self.wears[index].as_ref()?.1.as_ref()
    }

    /// The bind group and the render pipelines, each of which draws the part once.
    pub fn draws(
        &mut self,
        assets: &mut Assets,
        id: PartId,
        mirrored: bool,
    ) -> Option<(&wgpu::BindGroup, &[wgpu::RenderPipeline])> {
        let part = assets.parts[id.0 as usize].clone();
        self.wear(assets, part.material)?;
        let wear = self.wears[part.material.0 as usize].as_ref()?.1.as_ref()?;
        self.pipelines.resize(2 * assets.parts.len(), None);
        let pipelines = self.pipelines[2 * id.0 as usize + usize::from(mirrored)].get_or_insert_with(|| {
            let (stated, &Setting { format, is_volume, .. }) = (wear.program.states, &self.setting);
            let is_two_sided =
                assets.materials[part.material].material.double_sided && part.topology == Topology::TriangleList;
            let culls = match () {
                () if is_volume => vec![CullMode::Front],
                // The far side of a glass body must be blended before the near one.
                () if is_two_sided && stated.blend.is_some() => vec![CullMode::Front, CullMode::Back],
                () if is_two_sided => vec![CullMode::None],
                () => vec![stated.cull],
            };
            let pipeline = |cull| {
                let states = States { cull, depth_test: stated.depth_test && !is_volume, ..stated };
                let (program, vertex_layout) = (wear.program.id, assets.meshes[part.mesh].layout);
                let key = Key {
                    program,
                    unfilterable: wear.unfilterable,
                    states,
                    format,
                    vertex_layout,
                    topology: part.topology,
                    mirrored,
                };
                let made = assets.pipelines.get(key, &assets.gpu, &wear.program, (&wear.layout, &assets.meshes));
                assets.note(made)
            };
            culls.into_iter().filter_map(pipeline).collect()
        });
        Some((&wear.group, pipelines))
    }

    fn dress(&self, assets: &mut Assets, id: MaterialId) -> Result<Option<Wear>> {
        let entry = &assets.materials[id];
        let Some(shader) = entry.shader.filter(|_| entry.material.is_of_class(&self.class)) else { return Ok(None) };
        let program =
            assets.programs.get((&assets.gpu, &assets.content), shader, &self.context, entry.material.flag_mask());
        let Some(program) = program? else { return Ok(None) };
        let shader = assets.programs.shader(shader).clone();
        let layers = assets.materials.layers(id, &self.setting.links);
        let layers: Vec<_> = layers.into_iter().map(|id| (id, assets.materials[id].material.clone())).collect();

        let (mut entries, mut resources, mut unfilterable) = (Vec::new(), Vec::new(), 0);
        for &(slot, mut entry) in &program.bindings {
            resources.push(match slot {
                Slot::Uniforms => {
                    let values = self.values(&shader.effect, &layers);
                    Owned::Buffer(assets.gpu.buffer(
                        &program.label,
                        bytemuck::cast_slice(&values),
                        wgpu::BufferUsages::UNIFORM,
                    ))
                }
                Slot::Buffer(index) => {
                    let (name, own) = (&shader.effect.buffers[index], &layers[0].1);
                    let mut given =
                        layers.iter().flat_map(|(_, it)| it.buffers.iter().map(move |buffer| (buffer, &it.place)));
                    let missing = || own.place.error(format!("the material needs a <DataBuffer> named \"{name}\""));
                    let ((_, source), asker) = given.rfind(|((known, _), _)| known == name).ok_or_else(missing)?;
                    Owned::Buffer(assets.compute_buffer(source, asker)?.1.clone())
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
            let bind_group_layouts = &[Some(&assets.engine_layout), Some(&own)];
            (
                device.create_pipeline_layout(&wgpu::PipelineLayoutDescriptor {
                    label,
                    bind_group_layouts,
                    immediate_size: 0,
                }),
                group,
            )
        });
        let (layout, group) = made.map_err(|cause| program.error(cause))?;
        Ok(Some(Wear { program, layout, group, unfilterable }))
    }

    /// Four numbers for each of the shader's uniforms.
    fn values(&self, effect: &Effect, layers: &[(MaterialId, Material)]) -> Vec<[f32; 4]> {
        let value = |name: &String| {
            layers.iter().rev().find_map(|(id, material)| {
                let stated = material.uniforms.iter().rfind(|uniform| uniform.name == *name)?;
                let set =
                    self.setting.uniforms.iter().rfind(|(material, uniform, _)| material == id && uniform == name);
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
        let Setting { bound, place, attachments, conventions, max_anisotropy, .. } = &self.setting;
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
        let (request, asker) =
            (Request::new(declaration, given, *conventions), given.map_or(&declaration.place, |it| &it.place));
        let view = assets.textures.get((&assets.gpu, &assets.content), request, asker, &mut assets.warnings)?;
        let max_anisotropy = if given.is_some() && *conventions == Conventions::Vizir { *max_anisotropy } else { 1 };
        Ok((view, Sampling::new(declaration, given.map_or([None; 2], |it| it.address), max_anisotropy)))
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
