//! What a pass is given to plan with.

use super::{
    conventions::DrawConventions,
    lighting::ViewLight,
    plan::FramePlan,
    targets::{TargetId, Targets},
};
use crate::{
    model::{bounds::Aabb, camera::Camera, exposure::LightUnit, weather::shelter::Shelter},
    render::{
        cull::{
            compute::ScratchLayout,
            culler::{Culler, Visibility},
            lod::LodSelector,
        },
        device::counters::CounterValues,
        gpu_scene::{GpuScene, draw_order::BatchRanks, instance::RenderInstance, reflection_probes::ProbeContents},
        resources::Resources,
        shader::interface::{FrameBlock, FrameUniforms},
    },
};
use bytemuck::Zeroable;
use glam::DVec3;

/// The view that is being planned, which no pass changes.
#[derive(Clone, Copy)]
pub struct ViewInputs<'a> {
    pub scene: &'a GpuScene,
    /// The box around the scene's visible instances.
    pub scene_bounds: Aabb,
    pub targets: &'a Targets,
    pub conventions: DrawConventions,
    pub camera: Camera,
    /// What shaders see as 0, 0, 0.
    pub origin: DVec3,
    /// The uniforms of the camera and the lights, from which each pass makes its own.
    pub uniforms: FrameUniforms,
    pub lod: LodSelector,
    /// See [`Culler::subset`].
    pub subset: Option<&'a ProbeContents>,
    /// What the camera may see.
    pub visibility: &'a Visibility<'a>,
    pub overlays: &'a [&'a RenderInstance],
    /// Those that may reach the picture, or all if the pipeline has a light loop.
    pub lights: &'a [ViewLight<'a>],
    pub light_unit: LightUnit,
    /// Present if materials show its picture as a colour, which is not pre-exposed: the
    /// [gain](crate::scene::world::World::camera_texture_gain) for that camera's place.
    pub camera_texture_gain: Option<f32>,
    /// Present if the view is to bring the shelter map up to date.
    pub shelter: Option<Shelter>,
    /// Nothing is culled, and every way of drawing is planned, so that all is compiled and allocated.
    pub is_warmup: bool,
    /// Present if the device culls the resident instances.
    pub cull_layout: Option<ScratchLayout>,
    /// What the device counted in a recent picture, and whether that has only just come.
    pub counted: CounterValues,
    pub is_count_new: bool,
}

impl<'a> ViewInputs<'a> {
    pub fn culler(&self) -> Culler<'a> {
        Culler {
            scene: self.scene,
            is_on: !self.is_warmup,
            is_gpu_driven: self.cull_layout.is_some(),
            subset: self.subset,
        }
    }

    /// Returns the camera's uniforms for drawing into a target.
    pub fn block_for(&self, target: TargetId) -> FrameBlock {
        let mut uniforms = self.uniforms;
        uniforms.size = self.targets[target].size.map(|side| side as f32);
        FrameBlock { uniforms, ..FrameBlock::zeroed() }
    }
}

pub struct PlanContext<'a> {
    pub view: &'a ViewInputs<'a>,
    /// What passes add to.
    pub plan: &'a mut FramePlan,
    /// Materials are bound, and programs and render pipelines made, when they are first drawn.
    pub resources: &'a mut Resources,
    pub batch_ranks: &'a mut BatchRanks,
}
