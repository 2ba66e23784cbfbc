//! `DrawGeometry` with `readsDepth`: no depth test, but shaders read the target's depth through `scene_depth.wgsl`. A light
//! point finds there whether it is hidden, and a beam where it ends. With nothing to draw it records nothing.
//!
//! With `among` it is two passes, one on either side of the translucent layers, which share a [transmittance
//! map](super::transmittance). The map and the second pass are drawn only for a view that has such layers.
//!
//! - Reads: the visible instances that the CPU culls, lights, shadow maps, and the target's depth, sample by sample.
//! - Writes: the target's colour.

use super::{
    DrawCommand, Pass,
    oit::tiles::Rect,
    transmittance::{TransmittanceMap, TransmittanceMapper},
};
use crate::render::{
    device::target::sample_pattern,
    draw::{
        batching::{self, DrawParams},
        call::DrawCall,
        context::PlanContext,
        depth_inputs,
        encoder::{Attachments, PassBindings, PassEncoder},
        plan::Encode,
        queue::{self, QueueEntry},
        targets::TargetId,
        technique::Technique,
    },
    resources::{Resources, materials::MaterialId},
};
use std::sync::{Arc, Mutex, PoisonError};
use vizir_formats::shader::BlendFactor;

/// Defined for WGSL code if the depth buffer has several samples.
const HAS_DEPTH_SAMPLES: &str = "HAS_DEPTH_SAMPLES";
/// Defined for WGSL code in the pass after the translucent layers.
const HAS_LAYERS_BEHIND: &str = "HAS_LAYERS_BEHIND";

/// Hands the map of the view that is being planned from the first pass to the second.
#[derive(Clone, Default)]
struct SharedMap(Arc<Mutex<Option<TransmittanceMap>>>);

impl SharedMap {
    fn set(&self, map: Option<TransmittanceMap>) {
        *self.0.lock().unwrap_or_else(PoisonError::into_inner) = map;
    }

    fn get(&self) -> Option<TransmittanceMap> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }
}

/// What a pass draws, in relation to the translucent layers.
enum Part {
    Whole,
    BehindLayers(Box<TransmittanceMapper>, SharedMap),
    AmongLayers(SharedMap),
}

pub struct DepthReadingPass {
    command: DrawCommand,
    technique: Technique,
    part: Part,
}

impl DepthReadingPass {
    /// The command's target must have depth.
    pub fn new(command: DrawCommand) -> Self {
        Self::of_part(command, Part::Whole)
    }

    /// Returns the passes to run before and after `layers`, which draws into the same target.
    pub fn around(command: DrawCommand, layers: DrawCommand) -> [Self; 2] {
        let map = SharedMap::default();
        let mapper = Box::new(TransmittanceMapper::new(layers));
        [Part::BehindLayers(mapper, map.clone()), Part::AmongLayers(map)]
            .map(|part| Self::of_part(command.clone(), part))
    }

    fn of_part(mut command: DrawCommand, part: Part) -> Self {
        let state = &mut command.state;
        let own_defines = [
            (state.format.samples > 1).then_some(HAS_DEPTH_SAMPLES),
            matches!(part, Part::AmongLayers(_)).then_some(HAS_LAYERS_BEHIND),
        ];
        state.defines = state.defines.iter().copied().chain(own_defines.into_iter().flatten()).collect();
        state.format.has_depth = false;
        state.reads_depth = true;
        Self { technique: command.technique(), command, part }
    }

    fn only_adds_light(&self, entry: &QueueEntry, resources: &Resources) -> bool {
        let bound = self.technique.bound(resources.batches[entry.instance.batch()].material);
        bound.is_some_and(|bound| matches!(bound.program.states.blend, Some([_, BlendFactor::One])))
    }
}

impl Pass for DepthReadingPass {
    fn plan(&mut self, context: &mut PlanContext) {
        let DrawCommand { label, target, order, state } = &self.command;
        let view = context.view;
        if matches!(&self.part, Part::AmongLayers(shared) if shared.get().is_none()) {
            return;
        }
        let mut queue = queue::build(context, &mut self.technique, &view.visibility.queued, None);
        let (map, scissor) = match &mut self.part {
            Part::Whole => (None, None),
            Part::BehindLayers(mapper, shared) => {
                shared.set(if queue.is_empty() { None } else { mapper.plan(context) });
                (shared.get(), None)
            }
            Part::AmongLayers(shared) => (shared.get(), shared.get().map(|map| map.pixels)),
        };
        if queue.is_empty() {
            return;
        }
        queue::sort(&mut queue, *order, view.camera.position);
        // What covers comes last: a snowflake that is large enough to show is nearer than nearly all of a beam.
        queue.sort_by_key(|entry| !self.only_adds_light(entry, context.resources));
        let params = DrawParams::new(context.plan.data.add_block(view.block_for(*target)));
        let mut calls = batching::batch(context, &mut self.technique, &queue, params);
        let first_sample = sample_pattern(state.format.samples).next().unwrap_or_default();
        let parameters = context.plan.data.add_pass_parameters(first_sample.to_array());
        for call in &mut calls {
            call.pass_parameters = parameters;
        }
        context.plan.add(DepthReadingWork { label: label.clone(), target: *target, calls, map, scissor });
        if state.format.samples > 1 {
            // Samples are resolved at the end of a render pass of the plan's own.
            context.plan.resume_render_pass(label, *target);
        }
    }

    /// The mapper's and the second pass's are left out, so that they compile only what they draw.
    fn techniques(&mut self) -> &mut [Technique] {
        match self.part {
            Part::AmongLayers(_) => &mut [],
            _ => std::slice::from_mut(&mut self.technique),
        }
    }

    fn evict(&mut self, freed: &[MaterialId], _: &Resources) {
        self.technique.evict(freed);
        if let Part::BehindLayers(mapper, _) = &mut self.part {
            mapper.technique.evict(freed);
        }
    }
}

struct DepthReadingWork {
    label: Arc<str>,
    target: TargetId,
    calls: Vec<DrawCall>,
    map: Option<TransmittanceMap>,
    scissor: Option<Rect>,
}

impl Encode for DepthReadingWork {
    fn target(&self) -> Option<TargetId> {
        Some(self.target)
    }

    fn encode(&self, encoder: &mut PassEncoder) {
        let PassEncoder { targets, frame, .. } = *encoder;
        let map = self.map.as_ref().map_or(&[][..], |map| &map.textures);
        let Some(group) = depth_inputs::group(encoder, &targets[self.target], map) else { return };
        let mut pass = encoder.begin_render_pass(&self.label, self.target, Attachments::ColorOnly);
        if let Some(pixels) = self.scissor {
            pass.set_scissor_rect(pixels.start.x, pixels.start.y, pixels.size().x, pixels.size().y);
        }
        encoder.draw(&mut pass, &self.calls, PassBindings { frame: &frame.groups.default, pass: Some(&group) }, None);
        encoder.work.indices += encoder.index_count(&self.calls);
    }
}
