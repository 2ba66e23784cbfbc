//! A view's plan: what is to be recorded, in order. Consecutive draws into one target share a render pass.

use super::{
    call::{DrawCall, DrawSource},
    encoder::{Attachments, CullJob, PassBindings, PassEncoder},
    frame_data::FrameData,
    targets::TargetId,
};
use crate::render::{device::target::AttachmentFormat, resources::materials::MaterialId};
use std::sync::Arc;
use vizir_formats::pipeline::Clear;

/// Planned work that is more than draw calls into a target, and which its pass records itself.
pub trait Encode: Send {
    /// Returns the target that it reads or writes, if any.
    fn target(&self) -> Option<TargetId>;

    fn encode(&self, encoder: &mut PassEncoder);
}

/// Draw calls, with the culling that those of resident instances need.
pub struct PlannedCalls {
    pub cull: Option<CullJob>,
    pub calls: Vec<DrawCall>,
}

impl From<Vec<DrawCall>> for PlannedCalls {
    fn from(calls: Vec<DrawCall>) -> Self {
        Self { cull: None, calls }
    }
}

/// Draw calls into one target.
struct RenderPass {
    label: Arc<str>,
    target: TargetId,
    clear: Clear,
    is_depth_prepass: bool,
    /// Runs just before it.
    cull: Option<CullJob>,
    calls: Vec<DrawCall>,
}

enum Step {
    Render(RenderPass),
    Other(Box<dyn Encode>),
}

impl Step {
    fn target(&self) -> Option<TargetId> {
        match self {
            Self::Render(pass) => Some(pass.target),
            Self::Other(work) => work.target(),
        }
    }
}

/// A render pass of a plan, to which calls can be added.
#[derive(Clone, Copy)]
pub struct RenderPassId(usize);

#[derive(Default)]
pub struct FramePlan {
    pub data: FrameData,
    /// The material of each call, with repeats.
    pub drawn_materials: Vec<MaterialId>,
    steps: Vec<Step>,
}

impl FramePlan {
    pub fn clear(&mut self) {
        self.data.clear();
        self.drawn_materials.clear();
        self.steps.clear();
    }

    pub fn begin_render_pass(&mut self, label: &Arc<str>, target: TargetId, clear: Clear) -> RenderPassId {
        let pass =
            RenderPass { label: label.clone(), target, clear, is_depth_prepass: false, cull: None, calls: Vec::new() };
        self.steps.push(Step::Render(pass));
        RenderPassId(self.steps.len() - 1)
    }

    /// Returns the last step, if that draws into a target, or else a new render pass that goes on drawing there.
    pub fn resume_render_pass(&mut self, label: &Arc<str>, target: TargetId) -> RenderPassId {
        match self.steps.last() {
            Some(Step::Render(pass)) if pass.target == target && !pass.is_depth_prepass => {
                RenderPassId(self.steps.len() - 1)
            }
            _ => self.begin_render_pass(label, target, Clear::default()),
        }
    }

    /// All culling shares one output. So calls that bring their own to a render pass that has some go into a new one.
    pub fn add_calls(&mut self, id: RenderPassId, planned: impl Into<PlannedCalls>) {
        let PlannedCalls { cull, calls } = planned.into();
        let Step::Render(pass) = &mut self.steps[id.0] else { return };
        if cull.is_some() && pass.cull.is_some() {
            let next = RenderPass { label: pass.label.clone(), clear: Clear::default(), cull, calls, ..*pass };
            self.steps.push(Step::Render(next));
        } else {
            pass.cull = pass.cull.take().or(cull);
            pass.calls.extend(calls);
        }
    }

    /// Adds a render pass that has only the target's depth buffer.
    pub fn add_depth_prepass(&mut self, target: TargetId, PlannedCalls { cull, calls }: PlannedCalls) {
        let label = "depth prepass".into();
        self.steps.push(Step::Render(RenderPass {
            label,
            target,
            clear: Clear::default(),
            is_depth_prepass: true,
            cull,
            calls,
        }));
    }

    pub fn add(&mut self, work: impl Encode + 'static) {
        self.steps.push(Step::Other(Box::new(work)));
    }

    pub fn encode(&self, encoder: &mut PassEncoder) {
        for (index, step) in self.steps.iter().enumerate() {
            match step {
                Step::Render(pass) => pass.encode(encoder, &self.steps[index + 1..]),
                Step::Other(work) => work.encode(encoder),
            }
        }
    }
}

impl RenderPass {
    fn encode(&self, encoder: &mut PassEncoder, later: &[Step]) {
        let targets = encoder.targets;
        let is_shadow_map = |target: TargetId| targets[target].format == AttachmentFormat::SHADOW_MAP;
        // MSAA is resolved only when the target is left. A light loop leaves it for shadow maps, which cannot read it.
        let next_target = later.iter().map(Step::target).find(|target| !target.is_some_and(is_shadow_map));
        let resolves = next_target != Some(Some(self.target));
        let indices = encoder.index_count(&self.calls);
        let attachments = if self.is_depth_prepass {
            encoder.work.prepass_indices += indices;
            Attachments::DepthOnly
        } else {
            encoder.work.indices += indices;
            Attachments::All { clear: self.clear, resolves }
        };
        if let Some(job) = &self.cull {
            encoder.cull(job);
        }
        let frame = encoder.frame.groups.for_target(&targets[self.target]);
        let mut pass = encoder.begin_render_pass(&self.label, self.target, attachments);
        let is_queued = |call: &DrawCall| call.source == DrawSource::Queued;
        for calls in self.calls.chunk_by(|call, next| is_queued(call) == is_queued(next)) {
            if is_queued(&calls[0]) {
                encoder.draw(&mut pass, calls, PassBindings { frame, pass: None }, None);
            } else {
                encoder.draw_culled(&mut pass, calls, self.target);
            }
        }
    }
}
