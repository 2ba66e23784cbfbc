//! What all kinds of step share while a frame is planned.

use super::{
    detail::Detail,
    lighting::Lamp,
    pass::{DrawCall, Pass, RenderPass},
    scratch::Scratch,
};
use crate::{
    model::{
        bounds::{Aabb, Frustum},
        camera::Camera,
    },
    render::{
        assets::Assets,
        crowd::Crowd,
        frame::{FrameData, Uniforms},
        item::Item,
        targets::Targets,
    },
};
use glam::DVec3;
use vizir_formats::pipeline::{Clear, Conventions};

pub struct Planner<'a> {
    pub assets: &'a mut Assets,
    pub data: &'a mut FrameData,
    pub scratch: &'a mut Scratch,
    pub targets: &'a Targets,
    pub conventions: Conventions,
    pub eye: Camera,
    /// What shaders see as 0, 0, 0.
    pub origin: DVec3,
    /// The camera's values, from which each step makes its own.
    pub uniforms: Uniforms,
    pub detail: Detail,
    /// All the items of the scene but its overlays.
    pub crowds: &'a [&'a Crowd],
    /// The box around them.
    pub scene: Aabb,
    /// Those of them that the camera may see.
    pub in_view: &'a [&'a Item],
    pub overlays: &'a [&'a Item],
    pub lamps: &'a [Lamp<'a>],
    /// Off while loading, so that everything is compiled.
    pub culls: bool,
    /// Off for a while after occlusion culling has not paid.
    pub tests_occlusion: bool,
    pub passes: Vec<Pass>,
}

impl<'a> Planner<'a> {
    /// The items of the scene that a frustum may hold. The list should go back to the scratch.
    pub fn gather(&mut self, frustum: &Frustum) -> Vec<&'a Item> {
        self.scratch.gather(self.crowds, self.culls.then_some(frustum))
    }

    /// The items among `items` that a frustum may hold.
    pub fn within<'b>(&self, items: &[&'b Item], frustum: &Frustum) -> Vec<&'b Item> {
        items.iter().copied().filter(|item| !self.culls || frustum.touches(&item.bounds)).collect()
    }

    /// The camera's values for drawing into a target.
    pub fn uniforms_for(&self, target: usize) -> Uniforms {
        let mut uniforms = self.uniforms;
        uniforms.size = self.targets.list[target].size.map(|side| side as f32);
        uniforms
    }

    /// Starts a pass, and gives its index.
    pub fn start(&mut self, target: usize, clear: Clear) -> usize {
        self.passes.push(Pass::Render(RenderPass { target, clear, is_depth_only: false, calls: Vec::new() }));
        self.passes.len() - 1
    }

    /// Adds calls to the end of a render pass.
    pub fn extend(&mut self, pass: usize, calls: Vec<DrawCall>) {
        if let Pass::Render(pass) = &mut self.passes[pass] {
            pass.calls.extend(calls);
        }
    }

    /// The index of a pass that goes on drawing into a target.
    pub fn resume(&mut self, target: usize) -> usize {
        match self.passes.last() {
            Some(Pass::Render(pass)) if pass.target == target && !pass.is_depth_only => self.passes.len() - 1,
            _ => self.start(target, Clear::default()),
        }
    }
}

/// The box around the items that have an extent, which a sky has not.
pub fn bounds(items: &[&Item]) -> Aabb {
    items.iter().map(|item| item.bounds).filter(|bounds| *bounds != Aabb::EVERYWHERE).fold(Aabb::EMPTY, Aabb::union)
}
