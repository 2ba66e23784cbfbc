//! `DrawShadows`: the shadow maps of all lights, as layers of one texture. A directional light has a layer for each
//! [cascade](cascades), a spot light one, and a point light one for each face of a cube. `lighting.wgsl` samples them
//! with percentage-closer filtering (PCF; Reeves, Salesin and Cook 1987).
//!
//! - Reads: the instances that each light sees.
//! - Writes: the shadow maps, and the frame's shadow layers.

pub mod cascades;
pub mod layers;

use super::{DrawCommand, Pass};
use crate::{
    model::camera::Camera,
    render::{
        cull::{lod::ShadowLod, rooms::OccluderTable},
        draw::{
            context::{PlanContext, ViewInputs},
            indirect::{self, DrawView},
            lighting::ViewLight,
            targets::TargetId,
            technique::Technique,
        },
        resources::Resources,
        shader::interface::{self, GpuShadowLayer},
    },
    scene::rooms::Volume,
};
use bytemuck::Zeroable;
use cascades::{Cascades, ShadowView};
use glam::{DMat4, DQuat, DVec3};
use std::sync::Arc;
use vizir_formats::{
    pipeline::{Clear, Order},
    scene::LightKind,
};

/// A map sees so many degrees more than its light or cube face covers, so that PCF at its edge stays within it.
const FOV_MARGIN: f64 = 4.0;

pub struct ShadowPass {
    label: Arc<str>,
    /// The target of each layer.
    layers: Vec<TargetId>,
    technique: Technique,
}

impl ShadowPass {
    pub fn new(command: DrawCommand, layers: Vec<TargetId>) -> Self {
        Self { label: command.label, layers, technique: Technique::new(command.state.for_shadow_map()) }
    }

    /// Adds the casters that a shadow view sees to its layer.
    fn draw_layer(&mut self, context: &mut PlanContext, layer: u32, shadow: &ShadowView, occluders: &OccluderTable) {
        let view = context.view;
        let target = self.layers[layer as usize];
        let [side, _] = view.targets[target].size;
        let texture_from_clip = DMat4::from_translation(DVec3::splat(0.5)) * DMat4::from_scale(DVec3::splat(0.5));
        context.plan.data.shadow_layers[layer as usize] = GpuShadowLayer {
            texture_from_world: interface::matrix(texture_from_clip * shadow.camera.clip_from_world(view.origin)),
            texel_metres: (2.0 * shadow.camera.half.x / f64::from(side)) as f32,
            texel_uv: f64::from(side).recip() as f32,
            padding: [0.0; 2],
        };
        // A second command adds its casters to the maps of the first.
        let render_pass = context.plan.find_render_pass(target).unwrap_or_else(|| {
            context.plan.begin_render_pass(&self.label, target, Clear { depth: true, ..Clear::default() })
        });
        // In a warm-up, one layer compiles all that the others need.
        let has_casters = if view.is_warmup { layer == 0 } else { self.technique.has_materials(context.resources) };
        if !has_casters {
            return;
        }
        let casters = view.culler().visible(&shadow.camera, [side; 2], occluders, context.resources);
        let mut block = view.block_for(target);
        block.uniforms.set_camera(&shadow.camera, shadow.camera.clip_from_view(), view.origin, false);
        let shadow_lod = ShadowLod::new(&shadow.camera, side, &view.camera, shadow.max_distance);
        let draw_view = DrawView { visibility: &casters, block: &block, samples: 1, shadow_lod: Some(&shadow_lod) };
        indirect::draw_view(context, &mut self.technique, draw_view, Order::StateChanges, render_pass);
    }
}

impl Pass for ShadowPass {
    fn plan(&mut self, context: &mut PlanContext) {
        let view = context.view;
        let Some(&first_layer) = self.layers.first() else { return };
        // An earlier command has fitted and cleared the maps, and this one has no casters to add.
        let are_fitted = !context.plan.data.shadow_layers.is_empty();
        if are_fitted && !view.is_warmup && !self.technique.has_materials(context.resources) {
            return;
        }
        context.plan.data.shadow_layers.resize(self.layers.len(), GpuShadowLayer::zeroed());
        let mut occluders = OccluderTable::new(view.conventions.corrects_mirrored_winding);
        if view.culler().uses_rooms() {
            self.technique.describe_occlusion(&mut occluders, true, &view.scene.draw_order, context.resources);
        }
        let frustum = view.camera.frustum();
        let reaches_view = |ViewLight { light, .. }: &&ViewLight| {
            view.culler().may_touch(&frustum, &light.bounds(light.influence_radius()))
        };
        let lights: Vec<_> = view.lights.iter().filter(reaches_view).collect();
        let receivers = receivers(view, &lights, context.resources);
        let side = f64::from(view.targets[first_layer].size[0]);
        for light in lights {
            for (index, layer) in (0..).zip(light.shadow_layers.clone()) {
                let shadow =
                    match light.light.desc.kind {
                        LightKind::Directional => Cascades::new(light.light.desc, &view.camera, &view.scene_bounds)
                            .view(index, light.light.rotation, side, &receivers),
                        _ => local_light_view(light, index, view),
                    };
                self.draw_layer(context, layer, &shadow, &occluders);
            }
        }
    }

    fn techniques(&mut self) -> &mut [Technique] {
        std::slice::from_mut(&mut self.technique)
    }
}

/// Returns the boxes to which cascades are trimmed, if any light needs them. They are not culled by rooms, so that
/// portals do not change a shadow's texels.
fn receivers(view: &ViewInputs, lights: &[&ViewLight], resources: &Resources) -> Vec<Volume> {
    let is_trimmed = |ViewLight { light, shadow_layers, .. }: &&ViewLight| {
        let has_cascades = light.desc.kind == LightKind::Directional && !shadow_layers.is_empty();
        has_cascades && Cascades::new(light.desc, &view.camera, &view.scene_bounds).is_narrow()
    };
    if !lights.iter().any(is_trimmed) {
        return Vec::new();
    }
    let bounded = view.culler().in_frustum(&view.camera.frustum()).into_iter().filter(|instance| instance.is_bounded());
    bounded.map(|instance| instance.oriented_bounds(resources.submesh_of(instance.batch()))).collect()
}

/// The view from which a spot light's map, or one face of a cube, is drawn.
fn local_light_view(ViewLight { light, shadow_layers, .. }: &ViewLight, face: u32, view: &ViewInputs) -> ShadowView {
    let corners = view.scene_bounds.corners().into_iter();
    let farthest = corners.map(|corner| corner.distance(light.position)).fold(1.0, f64::max);
    let far = light.influence_radius().min(1.01 * farthest).max(1e-3);
    let depths = [(far / 2000.0).min(0.2), far];
    let camera = if shadow_layers.len() == 1 {
        Camera::square(light.position, light.rotation, light.desc.fov + FOV_MARGIN, depths)
    } else {
        // In the order +X, -X, +Y, -Y, +Z, -Z, as the shader picks them.
        let axis = DVec3::AXES[face as usize / 2] * if face.is_multiple_of(2) { 1.0 } else { -1.0 };
        Camera::square(light.position, DQuat::from_rotation_arc(DVec3::NEG_Z, axis), 90.0 + FOV_MARGIN, depths)
    };
    ShadowView { camera, max_distance: f64::INFINITY }
}
