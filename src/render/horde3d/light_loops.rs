//! `DoForwardLightLoop` and `DoDeferredLightLoop`: for each light, its shadow map and then one lighting pass. The
//! shadow map of a spot light has up to four parallel-split cascades, each cropped to its slice of the view.
//!
//! - Reads: the visible instances and the lights; a deferred loop also reads the bound G-buffer.
//! - Writes: the target, and one shadow map that each light uses in turn.

use super::frame_block::LightLoopUniforms;
use crate::{
    model::{
        bounds::{Aabb, Frustum},
        camera::Camera,
        light::Light,
    },
    render::{
        cull::lod::ShadowLod,
        device::{
            gpu::Gpu,
            target::{AttachmentFormat, RenderTarget},
        },
        draw::{
            batching::{self, SortedDraw},
            call::Tile,
            context::{PlanContext, ViewInputs},
            lighting::ViewLight,
            material_binding::PassState,
            targets::TargetId,
            technique::Technique,
        },
        gpu_scene::instance::RenderInstance,
        passes::{DrawCommand, Pass},
        resources::{Resources, batches::Batch, materials::MaterialId},
        shader::interface::{self, FrameBlock},
    },
};
use bytemuck::Zeroable;
use glam::{DAffine3, DMat4, DVec3, Vec4Swizzles};
use std::sync::Arc;
use vizir_formats::{
    Result, SourceLocation,
    pipeline::{Clear, Order},
    scene::LightKind,
};

/// The side of the shadow map, which is Horde3D's default.
const SHADOW_MAP_SIDE: u32 = 1024;

/// The `shadowMapSize` by which Horde3D's shaders know that there is no shadow map.
const NO_SHADOW_MAP: f32 = 4.0;

pub fn create_shadow_map(gpu: &Gpu, place: &SourceLocation) -> Result<RenderTarget> {
    RenderTarget::new(gpu, "the shadow map", place, [SHADOW_MAP_SIDE; 2], AttachmentFormat::SHADOW_MAP)
}

#[derive(Clone, Copy, PartialEq)]
pub enum LightLoopKind {
    /// Draws the instances that each light reaches.
    Forward,
    /// Draws each light's volume with the light's material.
    Deferred,
}

pub struct LightLoopPass {
    command: DrawCommand,
    kind: LightLoopKind,
    /// `None` if it draws no shadows.
    shadow_map: Option<TargetId>,
    /// A technique for each context and light's material, for the target and for the shadow map.
    techniques: Vec<Technique>,
}

/// The light that a loop is at.
struct LoopLight<'a> {
    light: Light<'a>,
    material: Option<MaterialId>,
    /// The view along its cone, if it is a spot light that has one.
    cone: Option<Camera>,
    uniforms: LightLoopUniforms,
}

impl<'a> LoopLight<'a> {
    fn new(&ViewLight { light, node, .. }: &ViewLight<'a>, view: &ViewInputs, resources: &mut Resources) -> Self {
        let desc = light.desc;
        let near = view.camera.near.clamp(1e-3, 1e3).min(desc.range() / 2.0);
        let has_cone = desc.kind == LightKind::Spot && desc.fov < 180.0;
        Self {
            light,
            material: desc.material.as_ref().and_then(|name| resources.material(name, &node.place)),
            cone: has_cone.then(|| Camera::square(light.position, light.rotation, desc.fov, [near, desc.range()])),
            uniforms: LightLoopUniforms {
                light_position: interface::row(light.position - view.origin, desc.range()),
                light_direction: interface::row(light.direction(), (desc.fov.to_radians() / 2.0).cos()),
                light_color: desc.color.map(|channel| channel as f32),
                shadow_bias: desc.shadow_bias as f32,
                shadow_map_size: NO_SHADOW_MAP,
                ..LightLoopUniforms::zeroed()
            },
        }
    }

    /// Returns the instances among `instances` that it may reach.
    fn lit<'i>(&self, instances: &[&'i RenderInstance], view: &ViewInputs<'i>) -> Vec<&'i RenderInstance> {
        if let Some(cone) = self.cone {
            return view.culler().filter(instances, &Camera { near: 1e-6, ..cone }.frustum());
        }
        let bounds = self.light.bounds(self.light.desc.range());
        instances.iter().copied().filter(|instance| view.is_warmup || instance.bounds.touches(&bounds)).collect()
    }

    /// Its cone or sphere, if it has a material to draw that with.
    fn volume(&self, resources: &mut Resources) -> Option<RenderInstance> {
        let (submesh, shape_scale) = match self.cone {
            Some(cone) => (resources.shapes.cone, cone.half.extend(1.0)),
            None => (resources.shapes.sphere, DVec3::ONE),
        };
        let Light { desc, position, rotation, .. } = self.light;
        let mut volume = RenderInstance::without_node(resources.batch(Batch { material: self.material?, submesh }));
        volume.set_transform(&DAffine3::from_scale_rotation_translation(
            shape_scale * desc.range(),
            rotation,
            position,
        ));
        Some(volume)
    }

    fn block(&self, view: &ViewInputs, target: TargetId) -> FrameBlock {
        FrameBlock { light_loop: self.uniforms.into(), ..view.block_for(target) }
    }
}

impl LightLoopPass {
    pub fn new(mut command: DrawCommand, kind: LightLoopKind, shadow_map: Option<TargetId>) -> Self {
        command.state.draws_light_volumes = kind == LightLoopKind::Deferred;
        Self { command, kind, shadow_map, techniques: Vec::new() }
    }

    /// Returns the technique for a light's lighting or, with `is_shadow`, for its casters.
    fn technique(&mut self, light: &LoopLight, is_shadow: bool, resources: &Resources) -> &mut Technique {
        let base = &self.command.state;
        let [lighting_context, shadow_context] = &light.light.desc.contexts;
        let context = match is_shadow {
            true => shadow_context,
            false if base.context.is_empty() => lighting_context,
            false => &base.context,
        };
        let material = light.material.map(|id| &resources.materials[id].source);
        let format = if is_shadow { AttachmentFormat::SHADOW_MAP } else { base.format };
        let is_wanted = |Technique { state, .. }: &Technique| {
            let own_material = state.outer_materials.get(base.outer_materials.len());
            state.context == *context
                && state.format == format
                && own_material.map(Arc::as_ptr) == material.map(Arc::as_ptr)
        };
        let index = self.techniques.iter().position(is_wanted).unwrap_or_else(|| {
            let mut state = PassState { context: context.clone(), ..base.clone() };
            state.outer_materials.extend(material.cloned());
            if is_shadow {
                state = PassState { class_filter: String::new(), ..state.for_shadow_map() };
            }
            self.techniques.push(Technique::new(state));
            self.techniques.len() - 1
        });
        &mut self.techniques[index]
    }

    /// Draws a light's cascades into the quarters of the shadow map, and puts their matrices into its uniforms.
    fn draw_shadow_map(&mut self, context: &mut PlanContext, light: &mut LoopLight, cone: &Camera, map: TargetId) {
        let view = context.view;
        let camera = view.camera;
        // The map is fitted to all that is in the frustum, so that culling by rooms does not change its texels.
        let receivers = view.culler().in_frustum(&camera.frustum());
        let count = light.light.desc.shadow_maps;
        let splits =
            camera.splits(farthest_depth(&light.lit(&receivers, view), &camera), count, light.light.desc.split_lambda);
        light.uniforms.shadow_splits = splits.map(|split| split as f32);
        light.uniforms.shadow_map_size = SHADOW_MAP_SIDE as f32;

        let clear = Clear { depth: true, ..Clear::default() };
        let render_pass = context.plan.begin_render_pass(&self.command.label, map, clear);
        let side = if count == 1 { SHADOW_MAP_SIDE } else { SHADOW_MAP_SIDE / 2 };
        for index in 0..count as usize {
            let near = index.checked_sub(1).map_or(camera.near, |before| splits[before]);
            let slice = Camera { near, far: splits[index], ..camera };
            let in_slice = view.culler().filter(&receivers, &slice.frustum());
            let projection = crop_matrix(cone, &slice, &in_slice) * cone.clip_from_view();
            let tile = Tile { x: side * (index as u32 % 2), y: side * (index as u32 / 2), side };
            // Shaders take the last matrix for whatever lies beyond the last cascade.
            light.uniforms.shadow_from_world[index..]
                .fill(interface::matrix(texture_from_clip(tile) * projection * cone.view_from_world(view.origin)));

            let mut block = light.block(view, map);
            block.uniforms.set_camera(cone, projection, view.origin, false);
            let casters = view.culler().in_frustum(&Frustum::new(projection * cone.view_from_world(DVec3::ZERO)));
            let draw = SortedDraw {
                viewport: Some(tile),
                shadow_lod: Some(ShadowLod::new(
                    view.lod.for_shadow_map(cone, SHADOW_MAP_SIDE),
                    &camera,
                    f64::INFINITY,
                )),
                ..SortedDraw::new(render_pass, block, Order::StateChanges)
            };
            let technique = self.technique(light, true, context.resources);
            batching::draw_sorted(context, technique, &casters, draw);
        }
    }
}

impl Pass for LightLoopPass {
    fn plan(&mut self, context: &mut PlanContext) {
        let view = context.view;
        let frustum = view.camera.frustum();
        let DrawCommand { target, order, .. } = self.command;
        for view_light @ ViewLight { light, .. } in view.lights {
            let desc = light.desc;
            if desc.kind == LightKind::Ambient || !view.culler().may_touch(&frustum, &light.bounds(desc.range())) {
                continue;
            }
            let mut light = LoopLight::new(view_light, view, context.resources);
            if let Some((map, cone)) = self.shadow_map.zip(light.cone).filter(|_| desc.shadow_maps > 0) {
                self.draw_shadow_map(context, &mut light, &cone, map);
            }
            let volume;
            let instances = match self.kind {
                LightLoopKind::Forward => light.lit(&view.visibility.queued, view),
                LightLoopKind::Deferred => {
                    volume = light.volume(context.resources);
                    volume.iter().collect()
                }
            };
            let render_pass = context.plan.resume_render_pass(&self.command.label, target);
            let draw = SortedDraw::new(render_pass, light.block(view, target), order);
            let technique = self.technique(&light, false, context.resources);
            batching::draw_sorted(context, technique, &instances, draw);
        }
    }

    fn techniques(&mut self) -> &mut [Technique] {
        &mut self.techniques
    }

    fn evict(&mut self, freed: &[MaterialId], resources: &Resources) {
        // All that a technique draws has the values of its light's material.
        let has_live_materials = |technique: &Technique| {
            let mut own = technique.state.outer_materials.iter().skip(self.command.state.outer_materials.len());
            own.all(|material| resources.materials.is_loaded(material))
        };
        self.techniques.retain(has_live_materials);
        for technique in &mut self.techniques {
            technique.evict(freed);
        }
    }
}

/// Returns the greatest distance along the view of the box around some instances.
fn farthest_depth(instances: &[&RenderInstance], camera: &Camera) -> f64 {
    let bounded = instances.iter().filter(|instance| instance.is_bounded());
    let bounds = bounded.map(|instance| instance.bounds).fold(Aabb::EMPTY, Aabb::union);
    let corners = bounds.corners().into_iter().filter(|_| !bounds.is_empty());
    corners.map(|corner| (corner - camera.position).dot(camera.forward())).fold(camera.near + 0.01, f64::max)
}

/// Takes clip space to a tile of the shadow map. Depth stays as it is.
fn texture_from_clip(Tile { x, y, side }: Tile) -> DMat4 {
    let [x, y, side] = [x, y, side].map(|texels| f64::from(texels) / f64::from(SHADOW_MAP_SIDE));
    DMat4::from_translation(DVec3::new(x + side / 2.0, y + side / 2.0, 0.0))
        * DMat4::from_scale(DVec3::new(side / 2.0, side / 2.0, 1.0))
}

/// Narrows a light's clip space to where a slice of the camera's view and the receivers in it overlap.
fn crop_matrix(light: &Camera, slice: &Camera, receivers: &[&RenderInstance]) -> DMat4 {
    let clip_from_world = light.clip_from_world(DVec3::ZERO);
    let whole = Aabb::around(DVec3::ZERO, 1.0);
    // What reaches round or behind the light may cover any part of its view.
    let project = |corners: &[DVec3], holds_light: bool| {
        let clips = corners.iter().map(|corner| clip_from_world * corner.extend(1.0));
        if holds_light { whole } else { clips.map(|clip| clip.xyz() / clip.w.abs()).collect() }
    };
    let project_box = |bounds: &Aabb| project(&bounds.corners(), bounds.distance_squared(light.position) == 0.0);
    let of_receivers = receivers.iter().map(|receiver| project_box(&receiver.bounds)).fold(Aabb::EMPTY, Aabb::union);
    let corners = [slice.corners(slice.near), slice.corners(slice.far)].concat();
    let corners: Vec<DVec3> = corners.into_iter().map(|corner| slice.position + slice.rotation * corner).collect();
    let of_slice = project(&corners, slice.frustum().touches(&Aabb::around(light.position, 0.0)));
    let low = of_slice.min.max(of_receivers.min).max(whole.min).with_z(-1.0);
    let high = of_slice.max.min(of_receivers.max).min(whole.max).with_z(1.0);
    if low.cmplt(high).all() {
        DMat4::from_scale(2.0 / (high - low)) * DMat4::from_translation(-low.midpoint(high))
    } else {
        DMat4::IDENTITY
    }
}
