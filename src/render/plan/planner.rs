//! What all kinds of step share while a frame is planned.

use super::{
    lighting::Lamp,
    pass::{Pass, RenderPass},
    shapes::Shapes,
};
use crate::{
    render::{
        assets::Assets,
        eye::Eye,
        frame::{FrameData, Uniforms},
        item::Item,
        targets::Targets,
    },
    scene::bounds::{Aabb, Frustum},
};
use glam::DVec3;
use vizir_formats::pipeline::{Clear, Conventions};

pub struct Planner<'a> {
    pub assets: &'a mut Assets,
    pub data: &'a mut FrameData,
    pub targets: &'a Targets,
    pub shapes: &'a Shapes,
    pub conventions: Conventions,
    pub eye: Eye,
    /// What shaders see as 0, 0, 0.
    pub origin: DVec3,
    /// The camera's values, from which each step makes its own.
    pub uniforms: Uniforms,
    /// The items of the scene that are shown, at their level of detail.
    pub items: &'a [&'a Item],
    /// Those of them that the camera may see.
    pub in_view: &'a [&'a Item],
    pub overlays: &'a [&'a Item],
    pub lamps: &'a [Lamp<'a>],
    /// Off while loading, so that everything is compiled.
    pub culls: bool,
    pub passes: Vec<Pass>,
}

impl<'a> Planner<'a> {
    /// The items among `items` that a frustum may hold.
    pub fn within(&self, items: &[&'a Item], frustum: &Frustum) -> Vec<&'a Item> {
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
        self.passes.push(Pass::Render(RenderPass { target, clear, draws: Vec::new() }));
        self.passes.len() - 1
    }

    /// The index of a pass that goes on drawing into a target.
    pub fn resume(&mut self, target: usize) -> usize {
        match self.passes.last() {
            Some(Pass::Render(pass)) if pass.target == target => self.passes.len() - 1,
            _ => self.start(target, Clear::default()),
        }
    }
}

/// The box around the items that have an extent, which a sky has not.
pub fn bounds(items: &[&Item]) -> Aabb {
    items.iter().map(|item| item.bounds).filter(|bounds| *bounds != Aabb::EVERYWHERE).fold(Aabb::EMPTY, Aabb::union)
}
