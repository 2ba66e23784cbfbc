//! Binds a material for one context of one pipeline command: its uniforms, textures and buffers in a bind group.

use super::{
    conventions::DrawConventions,
    depth_inputs,
    lighting::HAS_SHADOWS,
    material_table::{Bound, CaptureBinding, GroupKey, GroupLayouts, MaterialTable, RowId},
};
use crate::{
    model::material::{Material, MaterialValues, UniformsByMaterial},
    model::weather::shelter::ShelterLayer,
    render::{
        device::{bindings, states::SamplerKey, target::AttachmentFormat},
        resources::{
            Resources,
            materials::{MaterialId, RenderMaterial, TubeOpacity},
            textures::TextureRequest,
        },
        shader::{
            blend_wrapper::{self, Capture},
            fade::{self, FadeMethod},
            material_inputs, oit_capture,
            program::{Program, ProgramKey, SceneDefines},
            reflect::MaterialSlot,
        },
    },
    scene::outputs::OUTPUT_IS_FLAT,
};
use std::sync::Arc;
use vizir_formats::{
    Result, SourceLocation, WarningKind,
    material::{Filtering, UvMapping, model_shader::flag},
    shader::{Context, Effect, Filter, SamplerDeclaration},
};
use wgpu::{BindingType, TextureFormat, TextureView};

/// A pass that draws into so many colour targets fills a G-buffer, which another lights.
const G_BUFFER_TARGETS: u32 = 3;

/// What a pipeline's commands and the settings have set by the time of a draw.
#[derive(Clone)]
pub struct PassState {
    /// The command's line.
    pub place: SourceLocation,
    /// The command's context, and its filter on the materials' classes.
    pub context: String,
    pub class_filter: String,
    pub conventions: DrawConventions,
    pub defines: SceneDefines,
    /// What the settings put in place of each material's own filtering.
    pub filtering: Option<Filtering>,
    pub max_anisotropy: u16,
    pub format: AttachmentFormat,
    /// The buffers being drawn into, which cannot be read at the same time.
    pub attachments: Vec<TextureView>,
    /// The stage's link, and then the light's material.
    pub outer_materials: Vec<Arc<Material>>,
    /// What `BindBuffer` has given the samplers of each name.
    pub bound_buffers: Vec<(String, TextureView)>,
    /// What `SetUniform` has changed.
    pub uniform_overrides: UniformsByMaterial,
    /// Back faces are drawn with no depth test, whatever the context says, so that the eye can be inside the volume.
    pub draws_light_volumes: bool,
    /// Where blended fragments go, if not into the target.
    pub capture: Option<Capture>,
    /// Bind group 2 has the [target's depth](depth_inputs).
    pub reads_depth: bool,
    pub draws_casters: bool,
    /// For a layer of the shelter map, what casts no shadow is drawn too, as a skylight must be, unless it is unlit, as a
    /// marker or a backdrop is.
    pub shelter: Option<ShelterLayer>,
    /// Surfaces may be wet or white, so contexts that have `Weathering` draw with their second programs.
    pub is_weathered: bool,
}

impl PassState {
    /// Returns the state for drawing a shadow map's casters within the same command.
    pub fn for_shadow_map(self) -> Self {
        Self {
            format: AttachmentFormat::SHADOW_MAP,
            attachments: Vec::new(),
            draws_light_volumes: false,
            draws_casters: true,
            ..self
        }
    }
}

/// The uniform by which `weathering.wgsl` knows a mover.
const IS_MOVER: &str = "isMover";

pub struct BoundMaterial {
    pub program: Arc<Program>,
    pub layout: wgpu::PipelineLayout,
    pub row: RowId,
    /// A bit for each of the shader's samplers whose texture cannot be filtered.
    pub unfilterable_samplers: u128,
    /// Whether it has a texture, which a coarser LOD would shift.
    pub is_textured: bool,
    /// Present if the pass captures its fragments.
    pub capture: Option<CaptureBinding>,
}

/// Returns `None` if the material is of another class, or its shader lacks the context, or its meshes take no part in the pass.
pub fn bind(
    state: &PassState,
    id: MaterialId,
    table: &mut MaterialTable,
    resources: &mut Resources,
) -> Result<Option<BoundMaterial>> {
    let flags = resources.materials[id].mesh_flags;
    let takes_part = if state.draws_casters { flags.casts_shadows } else { flags.seen_by_cameras };
    let takes_part = state.shelter.map_or(takes_part, |layer| {
        let material = &resources.materials[id];
        layer.has(material.is_mover) && (takes_part || flags.seen_by_cameras && !is_unlit(material))
    });
    if !takes_part || resources.materials[id].context(&state.context, &state.class_filter).is_none() {
        return Ok(None);
    }
    let material = resources.materials[id].clone();
    let (Some(shader), Some(context)) =
        (&material.source.shader, material.context(&state.context, &state.class_filter))
    else {
        return Ok(None);
    };
    let fade_method = if state.format.color_count == 0 { FadeMethod::Dither } else { FadeMethod::Blend };
    let overwrites = context.states.blend.is_none() && material.opacity >= 1.0;
    let mut key = ProgramKey {
        shader: material.source.shader_name().unwrap_or_default().into(),
        context: context.name.clone(),
        flags: material.state.flag_mask(),
        samplers: material.sampler_options.clone(),
        has_further_joints: material.has_further_joints,
        is_weathered: state.is_weathered && context.has_weathering,
        fade: (material.opacity < 1.0).then_some(fade_method),
        defines: if flags.receives_shadows { state.defines.clone() } else { without_shadows(&state.defines) },
        tone_mapped_samples: (state.format.is_tone_mapped && overwrites).then_some(state.format.samples),
    };
    if let Some(opacity) = material.tubes {
        let own = [
            Some("TUBE"),
            (opacity == TubeOpacity::Solid).then_some("TUBE_SOLID"),
            state.draws_casters.then_some("TUBE_SHADOW"),
        ];
        key.defines = key.defines.iter().copied().chain(own.into_iter().flatten()).collect();
    }
    let program = resources.shaders.program(&resources.loader, material.signature, key, shader, context)?;
    // A context that draws only depth would hide what shows through a faded surface.
    if program.key.fade == Some(FadeMethod::Blend) && program.color_outputs == 0 {
        return Ok(None);
    }
    if !flags.receives_shadows && state.defines.contains(&HAS_SHADOWS) && state.format.color_count >= G_BUFFER_TARGETS {
        let cause = "a deferred pipeline casts shadows on a mesh that is to receive none";
        resources.loader.warnings.add(WarningKind::Reduced, &material.source.desc.place, cause);
    }
    Binder { state, material: &material, effect: &shader.effect, context, program }.bind(table, resources).map(Some)
}

fn is_unlit(material: &RenderMaterial) -> bool {
    material.state.flags.iter().any(|given| given == flag::UNLIT)
}

fn without_shadows(defines: &SceneDefines) -> SceneDefines {
    defines.iter().copied().filter(|&name| name != HAS_SHADOWS).collect()
}

struct Binder<'a> {
    state: &'a PassState,
    material: &'a RenderMaterial,
    effect: &'a Effect,
    context: &'a Context,
    program: Arc<Program>,
}

impl<'a> Binder<'a> {
    /// Returns the values of the files and the pipeline, without those that commands have set for whole materials.
    fn values(&self) -> MaterialValues<'a> {
        MaterialValues {
            outer: &self.state.outer_materials,
            pipeline_overrides: Some(&self.state.uniform_overrides),
            mesh_overrides: Some(&self.material.mesh_overrides),
            ..MaterialValues::of(&self.material.source)
        }
    }

    fn bind(self, table: &mut MaterialTable, resources: &mut Resources) -> Result<BoundMaterial> {
        let mut row = Vec::new();
        let mut layout_entries = Vec::new();
        let mut contents = Vec::new();
        let mut unfilterable_samplers = 0;
        for &(slot, mut entry) in &self.program.bindings {
            let bound = match slot {
                MaterialSlot::Uniforms => add_uniforms(&mut row, &self.uniforms(resources), &mut entry.ty),
                MaterialSlot::Fade => {
                    let mut uniform = fade::uniform(&self.context.states, self.material.opacity);
                    if self.state.draws_casters {
                        // The alpha of a shadow's tint holds its depth.
                        [uniform[0][3], uniform[1][3]] = [1.0, 0.0];
                    }
                    add_uniforms(&mut row, &uniform, &mut entry.ty)
                }
                MaterialSlot::Buffer(index) => self.storage_buffer(&self.effect.buffers[index], resources)?,
                MaterialSlot::Texture(index) | MaterialSlot::Sampler(index) => {
                    let (view, mut sampler) = self.texture(&self.effect.samplers[index], resources)?;
                    if matches!(view.texture().format(), TextureFormat::Depth32Float | TextureFormat::Rgba32Float) {
                        unfilterable_samplers |= 1 << index;
                        sampler.filter = Filter::None;
                        make_non_filtering(&mut entry.ty);
                    }
                    if slot == MaterialSlot::Texture(index) {
                        Bound::Texture(view)
                    } else {
                        Bound::Sampler(resources.textures.sampler(&resources.loader.gpu, sampler))
                    }
                }
            };
            contents.push((entry.binding, bound));
            layout_entries.push(entry);
        }

        resources.materials.uploaded_bytes += row.len();
        let key = GroupKey { signature: self.material.signature, program: self.program.key.clone(), contents };
        let row = table.add(&resources.gpu().clone(), key, row, || self.layouts(&layout_entries, resources));
        let row = row.map_err(|cause| self.program.error(cause))?;
        let is_textured = self.values().layers().any(|layer| !layer.desc.samplers.is_empty())
            || self.effect.samplers.iter().any(|sampler| sampler.texture.is_some());
        let GroupLayouts { pipeline: layout, capture, .. } = table.layouts(row).clone();
        Ok(BoundMaterial { program: self.program, layout, row, unfilterable_samplers, is_textured, capture })
    }

    /// The error is the device's message.
    fn layouts(
        &self,
        entries: &[wgpu::BindGroupLayoutEntry],
        resources: &mut Resources,
    ) -> Result<GroupLayouts, String> {
        let gpu = resources.gpu();
        let descriptor = wgpu::BindGroupLayoutDescriptor { label: Some(&self.program.label), entries };
        let group = gpu.checked(|| gpu.device.create_bind_group_layout(&descriptor))?;
        let frame = resources.shaders.frame_layouts.for_defines(&self.program.key.defines);
        let depth = self.state.reads_depth.then(|| depth_inputs::layout(gpu, self.state.format.samples));
        let groups = Vec::from_iter([&frame.group, &group].into_iter().chain(&depth));
        let pipeline = gpu.checked(|| bindings::pipeline_layout(gpu, &groups))?;
        Ok(GroupLayouts { capture: self.capture_binding(&group, resources), group, pipeline })
    }

    /// Four numbers for each of the shader's uniforms, and then the samplers' own UV mappings.
    fn uniforms(&self, resources: &Resources) -> Vec<[f32; 4]> {
        let values = MaterialValues {
            material_overrides: Some(resources.materials.overrides()),
            is_daylight: resources.materials.is_daylight(),
            ..self.values()
        };
        let declared = self.effect.uniforms.iter().map(|it| match it.name == IS_MOVER {
            true => [self.material.is_mover.into(); 4],
            false => values.uniform(&it.name).unwrap_or(it.default),
        });
        let mapping_of = |&index: &usize| {
            let name = &self.effect.samplers[index].name;
            let linked = values.sampler(name).and_then(|sampler| sampler.uv_mapping);
            // The program has been compiled for a mapping, though a stage's link may give a sampler that has none.
            material_inputs::uv_mapping_rows(linked.unwrap_or(UvMapping::IDENTITY))
        };
        declared.chain(self.program.key.samplers.mapped.iter().flat_map(mapping_of)).collect()
    }

    fn storage_buffer(&self, name: &str, resources: &mut Resources) -> Result<Bound> {
        let place = &self.material.source.desc.place;
        let missing = || place.error(format!("the material needs a <DataBuffer> named \"{name}\""));
        let (resource, referenced_at) = self.values().buffer(name).ok_or_else(missing)?;
        Ok(Bound::Buffer(resources.compute_buffers.get(&mut resources.loader, resource, referenced_at)?.buffer))
    }

    fn texture(
        &self,
        declaration: &SamplerDeclaration,
        resources: &mut Resources,
    ) -> Result<(TextureView, SamplerKey)> {
        let state = self.state;
        let name = &declaration.name;
        // A bound buffer beats the material itself, and loses to every link.
        let is_linked =
            self.values().layers().skip(1).flat_map(|link| &link.desc.samplers).any(|given| given.name == *name);
        if let Some((_, view)) = state.bound_buffers.iter().rfind(|(sampler, _)| sampler == name && !is_linked) {
            if state.attachments.contains(view) {
                let cause = format!("\"{name}\" is bound to a buffer of the target that is being drawn into");
                return Err(state.place.error(cause));
            }
            return Ok((view.clone(), SamplerKey::declared(declaration)));
        }

        let given = self.values().sampler(name);
        let request = TextureRequest::new(declaration, given, state.conventions.name);
        let map = request.desc.resource.as_ref();
        let scope = &self.material.scope;
        let of_panel = map.and_then(|map| resources.panel_textures.find(map, scope));
        // A panel is there to be read, also at an angle.
        let filtering =
            state.filtering.or(of_panel.and(given).map(|given| given.filter.unwrap_or(Filtering::Anisotropic)));
        let view = match map.and_then(|map| Some(&resources.camera_textures.find(map, scope)?.view)).or(of_panel) {
            Some(_) if !request.desc.is_2d() => return Err(request.referenced_at.error(OUTPUT_IS_FLAT)),
            Some(view) => view.clone(),
            None => resources.textures.get(&mut resources.loader, request)?,
        };
        let sampler = match given {
            Some(given) => SamplerKey::given(declaration, given, filtering, state.max_anisotropy),
            None => SamplerKey::declared(declaration),
        };
        Ok((view, sampler))
    }

    /// Warns if the context's blending allows OIT and its code does not.
    fn capture_binding(
        &self,
        group_layout: &wgpu::BindGroupLayout,
        resources: &mut Resources,
    ) -> Option<CaptureBinding> {
        let Self { state, program, .. } = self;
        let Resources { loader, shaders: cache, .. } = resources;
        let gpu = &loader.gpu;
        let capture = state.capture?;
        let own_layout = match capture {
            Capture::ABuffer if oit_capture::supports(program) => oit_capture::layout(gpu, state.format.samples),
            Capture::Transmittance if blend_wrapper::supports(program) => {
                depth_inputs::layout(gpu, state.format.samples)
            }
            _ => return None,
        };
        let shaders = cache.capture_shaders(gpu, self.material.signature, program, capture, state.format);
        let binding = shaders.and_then(|shaders| {
            let frame = cache.frame_layouts.for_defines(&program.key.defines);
            let groups = [&frame.group, group_layout, &own_layout];
            gpu.checked(|| CaptureBinding { shaders, layout: bindings::pipeline_layout(gpu, &groups) })
        });
        let warn = |cause: &String| {
            let outcome = match capture {
                Capture::ABuffer => "is sorted by whole objects, not at each pixel",
                Capture::Transmittance => "dims light points, beams and rain even from behind them",
            };
            loader.warnings.add(WarningKind::Reduced, &program.place, format!("{} {outcome}: {cause}", program.label));
        };
        binding.inspect_err(warn).ok()
    }
}

/// Appends a block of uniforms to a material's row, and makes its binding dynamic.
fn add_uniforms(row: &mut Vec<u8>, values: &[[f32; 4]], binding: &mut BindingType) -> Bound {
    *binding = bindings::DYNAMIC_UNIFORM;
    let start = row.len().next_multiple_of(bindings::OFFSET_ALIGNMENT);
    row.resize(start, 0);
    row.extend(bytemuck::cast_slice::<_, u8>(values));
    Bound::Row(start..row.len())
}

fn make_non_filtering(binding: &mut BindingType) {
    match binding {
        BindingType::Sampler(kind @ wgpu::SamplerBindingType::Filtering) => {
            *kind = wgpu::SamplerBindingType::NonFiltering;
        }
        BindingType::Texture { sample_type: wgpu::TextureSampleType::Float { filterable }, .. } => *filterable = false,
        _ => {}
    }
}
