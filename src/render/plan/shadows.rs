//! `DrawShadows`: a layer of one texture for each cascade, spot light and side of a point light.

use super::{
    batches::Batch,
    cascades::{Cascades, ShadowView},
    detail::Casting,
    lighting::Lamp,
    pass::Pass,
    planner::Planner,
    rooms::OcclusionTable,
};
use crate::{
    model::{bounds::Aabb, camera::Camera},
    render::{frame, steps::DrawStep},
    scene::rooms::Volume,
};
use glam::{DMat4, DQuat, DVec3};
use vizir_formats::{
    pipeline::{Clear, Order},
    scene::LightKind,
};

/// A side of a point light sees a little more than a quarter turn, so that filtering at its edge stays within it.
const CUBE_DEGREES: f64 = 94.0;

impl Planner<'_> {
    pub fn shadows(&mut self, step: &mut DrawStep) {
        let layers = self.targets.layers.clone();
        let frustum = self.eye.frustum();
        let (context, class) = (step.draw.context.clone(), step.draw.class.clone());
        let technique = step.technique(Some(&context), None, Some(&class));
        let is_idle = technique.is_idle(self.assets);
        // An earlier command has fitted and cleared the maps, and this one has no casters to add.
        if self.culls && is_idle && !self.data.shadows.is_empty() {
            return;
        }
        self.data.shadows.resize(layers.len(), [0.0; 20]);
        let mut occlusion = OcclusionTable::new(self.conventions);
        if self.culls && self.scratch.has_rooms() && !layers.is_empty() {
            occlusion.add(technique, true, self.assets);
        }
        let is_seen = |lamp: &&Lamp| !self.culls || frustum.touches(&lamp.bounds(lamp.reach()));
        let lamps: Vec<_> = self.lamps.iter().filter(|_| !layers.is_empty()).filter(is_seen).collect();
        let is_narrow = |lamp: &&Lamp| {
            let has_cascades = lamp.light.kind == LightKind::Directional && !lamp.layers.is_empty();
            has_cascades && Cascades::new(lamp.light, &self.eye, &self.scene).is_narrow()
        };
        // These are not culled by rooms, so that portals do not change a shadow's texels.
        let in_frustum = if lamps.iter().any(is_narrow) { self.gather(&frustum) } else { self.scratch.take() };
        let bounded = in_frustum.iter().filter(|item| item.bounds != Aabb::EVERYWHERE);
        let receivers: Vec<Volume> = bounded.map(|item| item.volume(&self.assets.parts)).collect();
        self.scratch.give_back(in_frustum);
        for (lamp, layer) in lamps.into_iter().flat_map(|lamp| lamp.layers.clone().map(move |layer| (lamp, layer))) {
            let target = layers.start + layer as usize;
            let side = f64::from(self.targets.list[target].size[0]);
            let ShadowView { eye, reach } =
                shadow_view(lamp, layer - lamp.layers.start, &self.eye, &self.scene, side, &receivers);
            let texture_from_clip = DMat4::from_translation(DVec3::splat(0.5)) * DMat4::from_scale(DVec3::splat(0.5));
            let (matrix, sizes) = self.data.shadows[layer as usize].split_at_mut(16);
            matrix.copy_from_slice(&frame::matrix(texture_from_clip * eye.clip_from_world(self.origin)));
            sizes[..2].copy_from_slice(&[(2.0 * eye.half.x / side) as f32, (1.0 / side) as f32]);

            // A second command adds its casters to the maps of the first.
            let drawn =
                self.passes.iter().rposition(|pass| matches!(pass, Pass::Render(pass) if pass.target == target));
            let pass = drawn.unwrap_or_else(|| self.start(target, Clear { depth: true, ..Clear::default() }));
            let mut uniforms = self.uniforms_for(target);
            uniforms.look(&eye, eye.clip_from_view(), self.origin, false);
            // While loading, one layer compiles all that the others need.
            let casters = match self.culls {
                true if is_idle => self.scratch.take(),
                true => self.scratch.in_view(self.crowds, &self.assets.parts, &occlusion, &eye, [side as u32; 2]),
                false if layer == 0 => self.scratch.gather(self.crowds, None),
                false => self.scratch.take(),
            };
            let casting = Some(Casting::new(&eye, side as u32, &self.eye, reach));
            let batch = Batch { pass, uniforms, order: Order::StateChanges, square: None, casting };
            self.draw(technique, &casters, batch);
            self.scratch.give_back(casters);
        }
    }
}

/// The view from which one of a lamp's layers is drawn.
fn shadow_view(lamp: &Lamp, index: u32, camera: &Camera, scene: &Aabb, side: f64, receivers: &[Volume]) -> ShadowView {
    if lamp.light.kind == LightKind::Directional {
        return Cascades::new(lamp.light, camera, scene).view(index, lamp.rotation, side, receivers);
    }
    let farthest = scene.corners().into_iter().map(|corner| corner.distance(lamp.position)).fold(1.0, f64::max);
    let far = lamp.reach().min(1.01 * farthest).max(1e-3);
    let depths = [(far / 2000.0).min(0.2), far];
    let eye = if lamp.layers.len() == 1 {
        Camera::square(lamp.position, lamp.rotation, lamp.light.fov + 4.0, depths)
    } else {
        // In the order +X, -X, +Y, -Y, +Z, -Z, as the shader picks them.
        let axis = DVec3::AXES[index as usize / 2] * if index.is_multiple_of(2) { 1.0 } else { -1.0 };
        Camera::square(lamp.position, DQuat::from_rotation_arc(DVec3::NEG_Z, axis), CUBE_DEGREES, depths)
    };
    ShadowView { eye, reach: f64::INFINITY }
}
