//! The shadow maps that a view needs: from where each is seen, and how shaders find their way into it.

use super::{
    cascades::Cascades,
    layout::{Allotment, AtlasLayout, AtlasTile},
};
use crate::{
    model::{bounds::Aabb, camera::Camera, light::Light},
    render::{
        draw::{context::ViewInputs, lighting::ViewLight},
        resources::Resources,
        shader::interface::{self, GpuShadowLayer},
    },
    scene::rooms::Volume,
};
use bytemuck::Zeroable;
use glam::{DMat4, DQuat, DVec2, DVec3, DVec4};

/// A lamp's map sees more than its cone or cube face, so that filtering at its edge stays within it: so many degrees or,
/// if that is more, so many texels on each side.
const FOV_MARGIN: f64 = 4.0;
const TEXEL_MARGIN: f64 = 6.0;

#[derive(Clone, Copy)]
pub enum MapKind {
    /// It is read up to a distance from the camera.
    Cascade { max_distance: f64 },
    /// A spot light's map, or a face of a cube.
    Lamp { blur: f32 },
}

pub struct ShadowMap {
    /// Its index in the frame's shadow layers.
    pub layer: u32,
    pub tile: AtlasTile,
    pub camera: Camera,
    pub kind: MapKind,
}

impl ShadowMap {
    pub fn to_gpu(&self, page_side: u32, view: &ViewInputs) -> GpuShadowLayer {
        let rect = self.tile.rect(page_side);
        let texture_from_clip = DMat4::from_translation(DVec3::splat(0.5)) * DMat4::from_scale(DVec3::splat(0.5));
        let (blur, lod_error) = match self.kind {
            MapKind::Cascade { .. } => (1.0, [0.0; 2]),
            MapKind::Lamp { blur } => (blur, view.lod.max_error()),
        };
        let [x, y, side] = [rect.x, rect.y, rect.side].map(|texels| texels as f32 / page_side as f32);
        GpuShadowLayer {
            texture_from_world: interface::matrix(texture_from_clip * self.camera.clip_from_world(view.origin)),
            texel_metres: (2.0 * self.camera.half.x / f64::from(rect.side)) as f32,
            texel_uv: (rect.side as f32).recip(),
            blur,
            has_tint: 0,
            corner: [x, y],
            side,
            page: self.tile.page(),
            lod_error,
            padding: [0.0; 2],
        }
    }
}

/// Returns the layer of a map that is not drawn, which holds no point.
pub fn empty_layer() -> GpuShadowLayer {
    let to_outside = DMat4::from_cols(DVec4::ZERO, DVec4::ZERO, DVec4::ZERO, DVec4::new(2.0, 2.0, 2.0, 1.0));
    GpuShadowLayer { texture_from_world: interface::matrix(to_outside), ..GpuShadowLayer::zeroed() }
}

/// Returns the maps of the view's lights, without the faces that look at nothing in its frustum.
pub fn needed(view: &ViewInputs, layout: &AtlasLayout, page_side: u32, resources: &Resources) -> Vec<ShadowMap> {
    let frustum = view.camera.frustum();
    let receivers = receivers(view, resources);
    let mut maps = Vec::new();
    for ViewLight { id, light, shadow_layers, .. } in view.lights {
        let Some(Allotment { tiles, blur }) = layout.allotments.get(id) else { continue };
        for (index, (layer, &tile)) in (0..).zip(shadow_layers.clone().zip(tiles)) {
            let side = f64::from(tile.rect(page_side).side);
            if light.is_lamp() {
                let camera = lamp_camera(light, (tiles.len() > 1).then_some(index), side, &view.scene_bounds);
                let base = camera.corners(camera.far).map(|corner| camera.position + camera.rotation * corner);
                if view.is_warmup || frustum.touches_hull(base.into_iter().chain([camera.position])) {
                    maps.push(ShadowMap { layer, tile, camera, kind: MapKind::Lamp { blur: *blur } });
                }
            } else {
                let cascades = Cascades::new(light.desc, &view.camera, &view.scene_bounds);
                let cascade = cascades.view(index, light.rotation, side, &receivers);
                let kind = MapKind::Cascade { max_distance: cascade.max_distance };
                maps.push(ShadowMap { layer, tile, camera: cascade.camera, kind });
            }
        }
    }
    maps
}

/// Returns the boxes to which cascades are trimmed, if any light needs them. They are not culled by rooms, so that
/// portals do not change a shadow's texels.
fn receivers(view: &ViewInputs, resources: &Resources) -> Vec<Volume> {
    let is_trimmed = |ViewLight { light, shadow_layers, .. }: &ViewLight| {
        let has_cascades = !light.is_lamp() && !shadow_layers.is_empty();
        has_cascades && Cascades::new(light.desc, &view.camera, &view.scene_bounds).is_narrow()
    };
    if !view.lights.iter().any(is_trimmed) {
        return Vec::new();
    }
    let bounded = view.culler().in_frustum(&view.camera.frustum()).into_iter().filter(|instance| instance.is_bounded());
    bounded.map(|instance| instance.oriented_bounds(resources.submesh_of(instance.batch()))).collect()
}

/// Returns the view from which a spot light's map, or one face of a cube, is drawn with `side` texels.
fn lamp_camera(light: &Light, face: Option<u32>, side: f64, scene: &Aabb) -> Camera {
    let farthest = scene.corners().into_iter().map(|corner| corner.distance(light.position)).fold(1.0, f64::max);
    // The scene's extent counts by doublings, so that what moves at its rim leaves the map in the cache.
    let far = light.influence_radius().min((1.01 * farthest).log2().ceil().exp2()).max(1e-3);
    let (rotation, fov) = match face {
        None => (light.rotation, light.desc.fov),
        // In the order +X, -X, +Y, -Y, +Z, -Z, as the shader picks them.
        Some(face) => {
            let axis = DVec3::AXES[face as usize / 2] * if face.is_multiple_of(2) { 1.0 } else { -1.0 };
            (DQuat::from_rotation_arc(DVec3::NEG_Z, axis), 90.0)
        }
    };
    let camera = Camera::square(light.position, rotation, fov + FOV_MARGIN, [(far / 2000.0).min(0.2), far]);
    let with_texel_margin = (fov.to_radians() / 2.0).tan() / (1.0 - 2.0 * TEXEL_MARGIN / side);
    Camera { half: camera.half.max(DVec2::splat(with_texel_margin)), ..camera }
}
