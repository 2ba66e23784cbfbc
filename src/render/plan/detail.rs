//! Chooses each item's level of detail by how far that strays on screen.

use crate::{
    model::{bounds::Frustum, camera::Camera},
    render::{assets::parts::Form, item::Item},
};
use glam::{DVec3, Vec3A};

/// The most that a level may stray, in pixels.
const TOLERANCE: f64 = 1.0;

/// A view by which levels are chosen.
#[derive(Clone, Copy)]
pub struct Detail {
    eye: DVec3,
    forward: Vec3A,
    /// The tolerance in metres: one metre ahead or, if orthographic, anywhere. 0 keeps the full detail.
    tolerance: f32,
    /// Of the angle to the picture's corner, or 0 if orthographic.
    corner_cosine: f32,
}

/// The level that a view has chosen for an item.
#[derive(Clone, Copy)]
pub struct Choice {
    pub level: u32,
    /// From the eye to the item's box.
    distance: f32,
}

impl Detail {
    /// `height` is the picture's, in pixels.
    pub fn new(eye: &Camera, height: u32, is_on: bool) -> Self {
        let corner = (eye.half + eye.shift.abs()).extend(1.0).length_recip();
        Self {
            eye: eye.position,
            forward: eye.forward().as_vec3().into(),
            tolerance: if is_on { (TOLERANCE * 2.0 * eye.half.y / f64::from(height)) as f32 } else { 0.0 },
            corner_cosine: if eye.orthographic { 0.0 } else { corner as f32 },
        }
    }

    /// The coarsest level that is good enough where an item lies.
    #[inline]
    pub fn choose(&self, item: &Item, form: &Form, is_textured: bool) -> Choice {
        let (low, high) = ((item.bounds.min - self.eye).as_vec3a(), (item.bounds.max - self.eye).as_vec3a());
        let distance = low.max(-high).max(Vec3A::ZERO).length();
        let mut allowed = self.tolerance;
        if self.corner_cosine > 0.0 {
            // Away from the middle of the picture, things are stretched by the square of the angle's secant.
            let least_depth = (low * self.forward).min(high * self.forward).element_sum();
            let cosine = (least_depth / high.max(-low).length()).max(self.corner_cosine);
            allowed *= distance * cosine * cosine;
        }
        let fits = |(_, errors): &(_, [f32; 2])| errors[usize::from(is_textured)] * item.stretch() < allowed;
        let levels = &form.levels[..form.levels.len().min(item.max_level.into())];
        let level = levels.iter().rposition(fits).map_or(0, |index| index as u32 + 1);
        Choice { level, distance }
    }
}

/// How a shadow map chooses. What the camera sees within the map must cast the shadow of what is drawn, or it would
/// shade itself. Anything else can throw its shadow close to the eye from far away, so it goes by the map's texels too.
#[derive(Clone, Copy)]
pub struct Casting {
    light: Detail,
    camera: Frustum,
    /// How far from the camera the map is used.
    reach: f32,
}

impl Casting {
    /// `side` is the map's, in texels.
    pub fn new(light: &Camera, side: u32, camera: &Camera, reach: f64) -> Self {
        // A texel can cover several pixels.
        Self { light: Detail::new(light, 4 * side, true), camera: camera.frustum(), reach: reach as f32 }
    }

    /// Takes what the camera has chosen, and gives the level to cast with.
    pub fn refine(&self, item: &Item, form: &Form, is_textured: bool, Choice { level, distance }: Choice) -> u32 {
        let is_kept = level == 0 || distance <= self.reach && self.camera.touches(&item.bounds);
        if is_kept { level } else { level.min(self.light.choose(item, form, is_textured).level) }
    }
}
