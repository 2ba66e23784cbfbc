//! LOD selection by screen-space error.

use crate::{
    model::{bounds::Frustum, camera::Camera},
    render::{
        gpu_scene::instance::RenderInstance,
        resources::submeshes::{Lod, Submesh},
    },
};
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3A};

/// The greatest error of a LOD, in pixels.
const MAX_ERROR: f64 = 1.0;

/// Selects LODs for one view.
#[derive(Clone, Copy, PartialEq)]
pub struct LodSelector {
    eye: DVec3,
    forward: Vec3A,
    /// The greatest error in metres: one metre ahead or, if orthographic, anywhere. 0 keeps the full detail.
    tolerance: f32,
    /// The cosine of the angle to the picture's corner, or 0 if orthographic.
    corner_cosine: f32,
    /// Whether an instance's [coarsest LOD](RenderInstance::max_lod) holds. On the device it always does.
    has_limits: bool,
}

/// The `LodSelector` of `cull/scene.wgsl`. `cull/cull.wgsl` selects by the same formulas.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GpuLodSelector {
    pub eye: [f32; 3],
    pub tolerance: f32,
    pub forward: [f32; 3],
    pub corner_cosine: f32,
}

#[derive(Clone, Copy)]
pub struct LodChoice {
    pub lod: u32,
    /// The distance from the eye to the instance's box.
    distance: f32,
}

impl LodSelector {
    /// `height` is the picture's, in pixels.
    pub fn new(camera: &Camera, height: u32, is_on: bool) -> Self {
        let corner_cosine = (camera.half + camera.shift.abs()).extend(1.0).length_recip();
        Self {
            eye: camera.position,
            forward: camera.forward().as_vec3().into(),
            tolerance: if is_on { (MAX_ERROR * 2.0 * camera.half.y / f64::from(height)) as f32 } else { 0.0 },
            corner_cosine: if camera.orthographic { 0.0 } else { corner_cosine as f32 },
            has_limits: true,
        }
    }

    /// Returns it for a picture that must not depend on what moves near an instance, as the limits do.
    pub fn without_limits(self) -> Self {
        Self { has_limits: false, ..self }
    }

    /// Returns the selector of one of its view's shadow maps. `side` is the map's, in texels.
    pub fn for_shadow_map(&self, light: &Camera, side: u32) -> Self {
        // A texel can cover several pixels.
        Self { has_limits: self.has_limits, ..Self::new(light, 4 * side, self.tolerance > 0.0) }
    }

    /// Returns the greatest error of a LOD in metres, as a constant term and one for each metre of depth.
    pub fn max_error(&self) -> [f32; 2] {
        if self.corner_cosine > 0.0 { [0.0, self.tolerance] } else { [self.tolerance, 0.0] }
    }

    /// For a world whose 0, 0, 0 is at `origin`.
    pub(super) fn to_gpu(self, origin: DVec3) -> GpuLodSelector {
        let Self { eye, forward, tolerance, corner_cosine, .. } = self;
        GpuLodSelector { eye: (eye - origin).as_vec3().into(), tolerance, forward: forward.into(), corner_cosine }
    }

    /// Returns the coarsest LOD that is good enough where an instance lies.
    #[inline]
    pub fn select(&self, instance: &RenderInstance, submesh: &Submesh, is_textured: bool) -> LodChoice {
        let low = (instance.bounds.min - self.eye).as_vec3a();
        let high = (instance.bounds.max - self.eye).as_vec3a();
        let distance = low.max(-high).max(Vec3A::ZERO).length();
        let mut tolerance = self.tolerance;
        if self.corner_cosine > 0.0 {
            // Away from the middle of the picture, things are stretched by the square of the angle's secant.
            let least_depth = (low * self.forward).min(high * self.forward).element_sum();
            let cosine = (least_depth / high.max(-low).length()).max(self.corner_cosine);
            tolerance *= distance * cosine * cosine;
        }
        let is_good_enough =
            |lod: &Lod| instance.max_scale() * if is_textured { lod.textured_error } else { lod.error } < tolerance;
        let max_lod = if self.has_limits { instance.max_lod } else { u8::MAX };
        let allowed = &submesh.lods[..submesh.lods.len().min(max_lod.into())];
        let lod = allowed.iter().rposition(is_good_enough).map_or(0, |index| index as u32 + 1);
        LodChoice { lod, distance }
    }
}

/// Selects the LODs of a shadow map's casters.
///
/// What the camera sees within the map must cast the shadow of the LOD that is drawn, or it would shadow itself.
/// Anything else can throw its shadow close to the eye from far away, so the map's texels count too.
#[derive(Clone, Copy)]
pub struct ShadowLod {
    pub(super) light: LodSelector,
    pub(super) camera_frustum: Frustum,
    /// How far from the camera the map is read.
    pub(super) max_distance: f32,
}

impl ShadowLod {
    /// `light` is the map's own selector.
    pub fn new(light: LodSelector, camera: &Camera, max_distance: f64) -> Self {
        Self { light, camera_frustum: camera.frustum(), max_distance: max_distance as f32 }
    }

    /// Takes the camera's choice, and returns the LOD to cast with.
    pub fn refine(&self, instance: &RenderInstance, submesh: &Submesh, is_textured: bool, choice: LodChoice) -> u32 {
        let is_receiver = || choice.distance <= self.max_distance && self.camera_frustum.touches(&instance.bounds);
        if choice.lod == 0 || is_receiver() {
            choice.lod
        } else {
            choice.lod.min(self.light.select(instance, submesh, is_textured).lod)
        }
    }
}
