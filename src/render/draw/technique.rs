//! A technique: one context drawn in one pass state. It keeps each material's binding and render pipelines for that.

use super::{
    material_binding::{self, BoundMaterial, PassState},
    material_table::{MaterialGroup, MaterialTable},
    reflection,
};
use crate::render::{
    cull::rooms::OccluderTable,
    device::target::AttachmentFormat,
    gpu_scene::draw_order::DrawOrder,
    resources::{
        Resources,
        batches::BatchId,
        materials::MaterialId,
        render_pipeline::{FragmentOutput, PipelineKey, PipelineSource},
    },
};
use arrayvec::ArrayVec;
use std::borrow::Cow;
use vizir_formats::{
    scene::Topology,
    shader::{CullMode, DepthFunction, RenderStates},
};

/// What tells the render pipelines of one bound material apart.
#[derive(Clone, Copy, PartialEq)]
struct PipelineVariant {
    vertex_layout: u64,
    topology: Topology,
    is_mirrored: bool,
    output: FragmentOutput,
}

/// Each draws a batch once. A double-sided blended material has one for its back faces and one for its front faces.
pub type BatchPipelines = ArrayVec<wgpu::RenderPipeline, 2>;

struct MaterialEntry {
    /// The material's revision when it was bound.
    revision: u32,
    /// `None` if the technique does not draw it.
    bound: Option<BoundMaterial>,
    pipelines: Vec<(PipelineVariant, BatchPipelines)>,
}

pub struct Technique {
    pub state: PassState,
    /// See [`Technique::slot`].
    materials: Vec<Option<MaterialEntry>>,
    table: MaterialTable,
    /// The pictures that the materials of mirrors and water show in the view that is being planned.
    reflections: Vec<(MaterialId, wgpu::TextureView)>,
    /// Whether it draws any material, with the selections' revision for which that holds.
    has_materials: Option<(u64, bool)>,
}

impl Technique {
    pub fn new(state: PassState) -> Self {
        Self {
            state,
            materials: Vec::new(),
            table: MaterialTable::default(),
            reflections: Vec::new(),
            has_materials: None,
        }
    }

    /// Gives some materials their reflections' pictures, and takes them from all others.
    pub fn set_reflections(&mut self, reflections: &[(MaterialId, wgpu::TextureView)]) {
        if self.reflections == reflections {
            return;
        }
        let old = std::mem::replace(&mut self.reflections, reflections.to_vec());
        let changed = old.iter().chain(reflections).filter(|it| !old.contains(it) || !reflections.contains(it));
        self.evict(&Vec::from_iter(changed.map(|&(id, _)| id)));
    }

    /// Returns a material's place in `materials`. Each has one for dry weather and one for wet, so a change compiles nothing.
    #[inline]
    fn slot(&self, id: MaterialId) -> usize {
        2 * id.0 + usize::from(self.state.is_weathered)
    }

    /// Returns `None` if the material is of another class, its shader lacks the context, or it has an error.
    #[inline]
    pub fn bind(&mut self, id: MaterialId, resources: &mut Resources) -> Option<&BoundMaterial> {
        let revision = resources.materials[id].revision;
        if !matches!(self.materials.get(self.slot(id)), Some(Some(entry)) if entry.revision == revision) {
            self.bind_anew(id, resources);
        }
        self.bound(id)
    }

    #[cold]
    fn bind_anew(&mut self, id: MaterialId, resources: &mut Resources) {
        let mut state = Cow::Borrowed(&self.state);
        if let Some((_, map)) = self.reflections.iter().find(|(material, _)| *material == id) {
            state.to_mut().bound_buffers.push((reflection::SAMPLER.into(), map.clone()));
        }
        let bound = material_binding::bind(&state, id, &mut self.table, resources);
        let slot = self.slot(id);
        self.vacate(slot);
        if slot >= self.materials.len() {
            self.materials.resize_with(slot + 1, || None);
        }
        self.materials[slot] = Some(MaterialEntry {
            revision: resources.materials[id].revision,
            bound: resources.loader.report(bound).flatten(),
            pipelines: Vec::new(),
        });
    }

    /// Returns what [`Technique::bind`] last gave.
    #[inline]
    pub fn bound(&self, id: MaterialId) -> Option<&BoundMaterial> {
        self.materials.get(self.slot(id))?.as_ref()?.bound.as_ref()
    }

    /// Returns the bind group of a material that is bound.
    pub fn group(&self, id: MaterialId) -> Option<MaterialGroup> {
        Some(self.table.group(self.bound(id)?.row))
    }

    /// Drops the bindings of materials that have been freed, and so their textures.
    pub fn evict(&mut self, freed: &[MaterialId]) {
        for id in freed {
            self.vacate(2 * id.0);
            self.vacate(2 * id.0 + 1);
        }
    }

    fn vacate(&mut self, slot: usize) {
        if let Some(bound) = self.materials.get_mut(slot).and_then(|entry| entry.take()?.bound) {
            self.table.remove(bound.row);
        }
    }

    /// Whether any loaded material is of its class and has its context.
    pub fn has_materials(&mut self, Resources { materials, .. }: &Resources) -> bool {
        let PassState { context, class_filter, .. } = &self.state;
        let revision = materials.selections_revision();
        self.has_materials.take_if(|(known, _)| *known != revision);
        let search = || materials.any_has_context(context, class_filter);
        self.has_materials.get_or_insert_with(|| (revision, search())).1
    }

    /// Adds how it draws each of the scene's materials to a table. `has_wall_depth` says that it draws into the depth
    /// buffer of the walls.
    pub fn describe_occlusion(
        &mut self,
        table: &mut OccluderTable,
        has_wall_depth: bool,
        order: &DrawOrder,
        resources: &mut Resources,
    ) {
        if !self.has_materials(resources) {
            return;
        }
        for id in order.materials() {
            let Some(BoundMaterial { program, .. }) = self.bind(id, resources) else { continue };
            let states = program.states;
            let is_tested = states.keeps_nearer() || states.depth_test && states.depth_function == DepthFunction::Equal;
            let traits = table.traits_mut(id);
            traits.ignores_depth |= !(has_wall_depth && is_tested);
            // Seen edge on, a depth bias pushes a face back by any distance.
            if has_wall_depth && program.is_occluder() && states.depth_bias == 0 {
                let is_double_sided = resources.materials[id].state.is_double_sided;
                traits.occluder_culling = Some(if is_double_sided { CullMode::None } else { states.cull });
            }
        }
    }

    /// Returns the material's bind group and the render pipelines for a batch. Its material must have been bound.
    pub fn pipelines(
        &mut self,
        batch: BatchId,
        is_mirrored: bool,
        output: FragmentOutput,
        resources: &mut Resources,
    ) -> Option<(MaterialGroup, &BatchPipelines)> {
        let submesh = resources.submesh_of(batch);
        let vertex_layout = resources.meshes[submesh.mesh].layout_hash;
        let variant = PipelineVariant { vertex_layout, topology: submesh.topology, is_mirrored, output };
        let slot = self.slot(resources.batches[batch].material);
        let entry = self.materials.get_mut(slot)?.as_mut()?;
        let bound = entry.bound.as_ref()?;
        let index = entry.pipelines.iter().position(|(known, _)| *known == variant).unwrap_or_else(|| {
            entry.pipelines.push((variant, create_pipelines(&self.state, bound, batch, variant, resources)));
            entry.pipelines.len() - 1
        });
        Some((self.table.group(bound.row), &entry.pipelines[index].1))
    }
}

fn create_pipelines(
    state: &PassState,
    bound: &BoundMaterial,
    batch: BatchId,
    variant: PipelineVariant,
    resources: &mut Resources,
) -> BatchPipelines {
    let PipelineVariant { vertex_layout, topology, is_mirrored, output } = variant;
    let mesh = resources.submesh_of(batch).mesh;
    let material = &resources.materials[resources.batches[batch].material];

    let declared = bound.program.states;
    let has_triangles = topology == Topology::TriangleList;
    let is_double_sided = material.state.is_double_sided && has_triangles;
    let cull_modes: &[CullMode] = if state.draws_light_volumes {
        &[CullMode::Front]
    } else if is_double_sided && declared.blend.is_some() && output == FragmentOutput::Target {
        // The far side of a glass body must be blended before the near one.
        &[CullMode::Front, CullMode::Back]
    } else if is_double_sided {
        &[CullMode::None]
    } else {
        &[declared.cull]
    };
    // A prepass stands back a little, so that its own surface passes however the two round their depth.
    let depth_bias = declared.depth_bias.saturating_add(u8::from(output == FragmentOutput::DepthPrepass));
    let states = RenderStates {
        depth_test: declared.depth_test && !state.draws_light_volumes,
        // wgpu refuses a bias for lines and points.
        depth_bias: if has_triangles { depth_bias } else { 0 },
        ..declared
    };
    let (layout, fragment_override) = match (&bound.capture, output) {
        (Some(capture), FragmentOutput::OitCapture | FragmentOutput::OuterLayers) => {
            (&capture.layout, Some(&capture.shaders.first))
        }
        (Some(capture), FragmentOutput::OitSpill | FragmentOutput::InnerLayers) => {
            (&capture.layout, Some(&capture.shaders.second))
        }
        _ => (&bound.layout, None),
    };
    let vertex_streams = &resources.meshes[mesh].layout;
    let source = PipelineSource { program: &bound.program, fragment_override, layout, vertex_layout: vertex_streams };
    let format = match output {
        FragmentOutput::OitCapture | FragmentOutput::DepthPrepass => state.format.depth_only(),
        // The transmittance map has buffers of its own. The target's samples still tell its shaders apart.
        FragmentOutput::OuterLayers | FragmentOutput::InnerLayers => {
            AttachmentFormat { has_depth: false, ..state.format }
        }
        _ => state.format,
    };
    let create = |&cull: &CullMode| {
        let key = PipelineKey {
            program: bound.program.key.clone(),
            unfilterable_samplers: bound.unfilterable_samplers,
            states: RenderStates { cull, ..states },
            format,
            vertex_layout,
            topology,
            is_mirrored,
            output,
        };
        let pipeline = resources.shaders.pipeline(&resources.loader.gpu, material.signature, key, &source);
        resources.loader.report(pipeline)
    };
    cull_modes.iter().filter_map(create).collect()
}
