//! Cascaded shadow maps of a directional light: where each cascade lies, and how many a picture needs.
//!
//! The light's own `shadowMapCount` cascades reach to its `radius`. One that gives none has them reach to its default
//! range, and gets far cascades for all that lies beyond. The splits depend on the lens and not on what is in view, and
//! a cascade moves by whole texels, so edges do not shimmer (Valient, "Stable Rendering of Cascaded Shadow Maps").
//! Only under a long or an orthographic lens does a cascade shrink to what is in view, and then by halves.

use crate::{
    model::{
        bounds::Aabb,
        camera::Camera,
        light::{FAR_CASCADES, shadow_map_count},
    },
    scene::{ray::Ray, rooms::Volume},
};
use glam::{DMat3, DQuat, DVec2, DVec3};
use std::ops::Range;
use vizir_formats::scene::Light;

/// Each far cascade ends so many times as far away as it starts.
const GROWTH: f64 = 4.0;

/// A slice of the view that is so many times as deep as it is wide is trimmed to the receivers in it.
const NARROW: f64 = 3.0;

/// Returns how far from the camera its shadows reach on terrain that has no end.
pub fn max_distance(light: &Light) -> f64 {
    light.radius.unwrap_or(light.range() * GROWTH.powi(FAR_CASCADES as i32))
}

/// One light's cascades for one camera.
pub struct Cascades<'a> {
    light: &'a Light,
    camera: Camera,
    scene: Aabb,
}

impl<'a> Cascades<'a> {
    pub fn new(light: &'a Light, camera: &Camera, scene: &Aabb) -> Self {
        Self { light, camera: *camera, scene: *scene }
    }

    /// Returns how many cascades the shadow receivers reach into. `reach` says whether any lies beyond a depth.
    pub fn needed(&self, reach: impl Fn(f64) -> bool) -> u32 {
        let all = shadow_map_count(self.light);
        let is_used = |start: f64| start < self.camera.far && reach(start);
        (self.light.shadow_maps..all).find(|&index| !is_used(self.slice(index).start)).unwrap_or(all)
    }

    /// Returns the distances from the camera between which a cascade is used.
    fn slice(&self, index: u32) -> Range<f64> {
        index.checked_sub(1).map_or(self.camera.near, |before| self.end(before))..self.end(index)
    }

    fn end(&self, index: u32) -> f64 {
        let Self { light, camera, scene } = self;
        let own_end = light.range().min(camera.far).max(camera.near + 0.01);
        let Some(far_index) = index.checked_sub(light.shadow_maps) else {
            return camera.splits(own_end, light.shadow_maps, light.split_lambda)[index as usize];
        };
        let mut end = own_end * GROWTH.powi(far_index as i32 + 1);
        if far_index + 1 == FAR_CASCADES && !scene.is_empty() {
            // The last takes in the rest of the scene. It grows by doubling, so that its texels seldom change.
            let farthest =
                scene.corners().into_iter().map(|corner| corner.distance(camera.position)).fold(end, f64::max);
            end *= (farthest / end).log2().ceil().exp2();
        }
        end.min(camera.far).max(own_end)
    }

    /// Returns whether [`Cascades::view`] needs the receivers.
    pub fn is_narrow(&self) -> bool {
        (0..shadow_map_count(self.light)).any(|index| self.is_slice_narrow(&self.slice(index)))
    }

    fn is_slice_narrow(&self, slice: &Range<f64>) -> bool {
        slice.end - slice.start > NARROW * 2.0 * self.half_width(slice.end)
    }

    /// Returns half the diagonal of the view at a distance.
    fn half_width(&self, distance: f64) -> f64 {
        self.camera.half.length() * if self.camera.orthographic { 1.0 } else { distance }
    }

    /// Returns the part of a slice in which the view may meet a receiver: where its axis comes within its half width of
    /// one.
    fn trimmed(&self, slice: Range<f64>, receivers: &[Volume]) -> Range<f64> {
        let Camera { position, rotation, shift, orthographic, .. } = self.camera;
        let (start, slope) = if orthographic { (shift, DVec2::ZERO) } else { (DVec2::ZERO, shift) };
        let origin = position + rotation * start.extend(0.0);
        let axis = Ray { origin, direction: rotation * slope.extend(-1.0), t_max: slice.end };
        let width = self.half_width(slice.end);
        let spans = receivers.iter().filter_map(|volume| span_within(&axis, volume, width));
        let hull = spans.filter(|span| span.end >= slice.start).reduce(|a, b| a.start.min(b.start)..a.end.max(b.end));
        hull.map_or(slice.start..slice.start, |hull| hull.start.max(slice.start)..hull.end)
    }

    /// Returns the sphere around a slice, in the camera's space.
    fn sphere(&self, slice: &Range<f64>) -> Sphere {
        let corners = [slice.start, slice.end].map(|distance| self.camera.corners(distance)).concat();
        let centre = corners.iter().sum::<DVec3>() / 8.0;
        Sphere { centre, radius: corners.iter().map(|corner| corner.distance(centre)).fold(0.0, f64::max) }
    }

    /// Returns the orthographic view from which a cascade of `side` texels is drawn, for a light of a rotation. If the
    /// view [is narrow](Cascades::is_narrow), `receivers` are the boxes of all the instances in its frustum.
    pub fn view(&self, index: u32, rotation: DQuat, side: f64, receivers: &[Volume]) -> ShadowView {
        let Self { camera, scene, .. } = self;
        let slice = self.slice(index);
        let mut sphere = self.sphere(&slice);
        if self.is_slice_narrow(&slice) {
            // Where the first trim ends, the view is narrower, so a second one is tighter.
            let tight = self.sphere(&self.trimmed(self.trimmed(slice.clone(), receivers), receivers));
            let halvings = (sphere.radius / tight.radius).log2().floor().min(20.0);
            sphere = Sphere { radius: sphere.radius / halvings.exp2(), ..tight };
        }
        let radius = sphere.radius * (1.0 + 8.0 / side);

        let light_from_world = rotation.inverse();
        let texel = 2.0 * radius / side;
        let centre = light_from_world * (camera.position + camera.rotation * sphere.centre);
        // Casters may stand anywhere between the slice and the light.
        let casters = scene.corners().into_iter().filter(|_| !scene.is_empty());
        let top = casters.map(|corner| (light_from_world * corner).z).fold(centre.z + radius, f64::max).ceil() + 1.0;
        let map_camera = Camera {
            position: rotation * ((centre.truncate() / texel).round() * texel).extend(top),
            rotation,
            half: DVec2::splat(radius),
            shift: DVec2::ZERO,
            orthographic: true,
            near: 0.0,
            far: top - centre.z + radius,
            clip_plane: None,
        };
        ShadowView {
            camera: map_camera,
            max_distance: if camera.orthographic { f64::INFINITY } else { slice.end + radius },
        }
    }
}

/// Returns where a ray is no more than `margin` outside each pair of a box's faces.
fn span_within(ray: &Ray, volume: &Volume, margin: f64) -> Option<Range<f64>> {
    let DMat3 { x_axis, y_axis, z_axis } = volume.matrix3;
    // The faces of a flat box that have no area get no normal, and then bound nothing.
    let [x, y, z] = [y_axis.cross(z_axis), z_axis.cross(x_axis), x_axis.cross(y_axis)].map(DVec3::normalize_or_zero);
    let along_normals = DMat3::from_cols(x, y, z).transpose();
    let half = (along_normals * volume.matrix3).abs() * DVec3::ONE + margin;
    let origin = along_normals * (ray.origin - volume.translation);
    Ray { origin, direction: along_normals * ray.direction, ..*ray }.clip(&Aabb { min: -half, max: half })
}

struct Sphere {
    centre: DVec3,
    radius: f64,
}

/// The view of one shadow map.
pub struct ShadowView {
    pub camera: Camera,
    /// How far from the camera the map is read.
    pub max_distance: f64,
}
