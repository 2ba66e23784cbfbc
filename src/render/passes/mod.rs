//! The passes that a pipeline's commands become. Each module opens with what its pass reads and writes.
//!
//! | Command | Pass |
//! |---|---|
//! | `ClearTarget` | [`clear`] |
//! | `DrawGeometry` | [`geometry`]; [`hi_z`] with occlusion culling; [`oit`] in `PER_PIXEL` order; [`depth_reading`] with `readsDepth` or `among`, and for that [`transmittance`] |
//! | `DrawShadows`, `DrawShadowTints` | [`shadow_maps`] |
//! | `DrawOverlays` | [`overlays`] |
//! | `DrawQuad` | [`quad`] |
//! | `ToneMap` | [`post`] |
//! | `DoCompute` | [`compute`] |
//! | Light loops | [`horde3d::light_loops`](super::horde3d::light_loops) |
//!
//! A new pass implements [`Pass`], and gets a line in `views/passes.rs`. [`blit`] follows every pipeline,
//! or for a projector [`warp`]. Under a sky, [`shelter`] precedes it.

pub mod blit;
pub mod clear;
pub mod compute;
pub mod depth_reading;
pub mod geometry;
pub mod hi_z;
pub mod oit;
pub mod overlays;
pub mod post;
pub mod quad;
pub mod shadow_maps;
pub mod shelter;
pub mod transmittance;
pub mod warp;

use super::{
    draw::{context::PlanContext, material_binding::PassState, targets::TargetId, technique::Technique},
    resources::{Resources, materials::MaterialId},
    shader::interface::{self, GpuMatrix},
};
use glam::{DMat4, DVec2};
use std::sync::Arc;
use vizir_formats::{WarningKind, pipeline::Order};

/// One command of a pipeline, made ready for one viewport.
pub trait Pass: Send {
    /// Adds the pass's work for a view to the plan. Nothing is recorded on the device yet.
    fn plan(&mut self, context: &mut PlanContext);

    /// Returns false if a view that was recorded meanwhile has drawn over something that its last plan reads.
    fn is_plan_current(&self) -> bool {
        true
    }

    /// Returns the techniques that the pass draws with.
    fn techniques(&mut self) -> &mut [Technique];

    /// Drops all that it holds of materials that have been freed.
    fn evict(&mut self, freed: &[MaterialId], _resources: &Resources) {
        for technique in self.techniques() {
            technique.evict(freed);
        }
    }
}

/// A command that runs a context of materials' shaders.
#[derive(Clone)]
pub struct DrawCommand {
    /// Names its render passes in debuggers and profilers.
    pub label: Arc<str>,
    pub target: TargetId,
    pub order: Order,
    pub state: PassState,
}

impl DrawCommand {
    pub fn technique(&self) -> Technique {
        Technique::new(self.state.clone())
    }

    /// Loads the material that the command names, and warns if that lacks the command's context.
    fn own_material(&self, name: &str, resources: &mut Resources) -> Option<MaterialId> {
        let PassState { place, context, .. } = &self.state;
        let material = resources.material(name, place)?;
        if resources.materials[material].source.effect().is_none_or(|effect| effect.context(context).is_none()) {
            let cause = format!("the shader of \"{name}\" has no context {context}, so this command does nothing");
            resources.loader.warnings.add(WarningKind::Unknown, place, cause);
        }
        Some(material)
    }
}

/// In OpenGL's convention, the orthographic projection of the rectangle from 0, 0 to `size`, with z from 1 (near) to
/// -1. 0, 0 goes to the corner `origin` of clip space.
fn screen_projection(size: DVec2, origin: DVec2) -> GpuMatrix {
    let scale = (-2.0 * origin / size).extend(-1.0);
    interface::matrix(DMat4::from_translation(origin.extend(0.0)) * DMat4::from_scale(scale))
}
