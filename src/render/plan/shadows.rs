//! `DrawShadows`: a layer of one texture for each cascade, spot light and side of a point light.

use super::{batches::Batch, detail::Casting, lighting::Lamp, pass::Pass, planner::Planner};
use crate::{
    render::{eye::Eye, frame, steps::DrawStep},
    scene::bounds::Aabb,
};
use glam::{DMat4, DQuat, DVec2, DVec3};
use vizir_formats::{
    pipeline::{Clear, Order},
    scene::LightKind,
};

/// A side of a point light sees a little more than a quarter turn, so that filtering at its edge stays within it.
const CUBE_DEGREES: f64 = 94.0;

impl Planner<'_> {
    pub fn shadows(&mut self, step: &mut DrawStep) {
        let (layers, frustum, scene) = (
            self.targets.layers.clone(),
            self.eye.frustum(),
            self.crowds.iter().map(|it| it.bounds()).fold(Aabb::EMPTY, Aabb::union),
        );
        self.data.shadows.resize(layers.len(), [0.0; 20]);
        let (context, class) = (step.draw.context.clone(), step.draw.class.clone());
        let is_seen = |lamp: &&Lamp| !self.culls || frustum.touches(&lamp.bounds(lamp.reach()));
        let lamps: Vec<_> = self.lamps.iter().filter(|_| !layers.is_empty()).filter(is_seen).collect();
        for (lamp, layer) in lamps.into_iter().flat_map(|lamp| lamp.layers.clone().map(move |layer| (lamp, layer))) {
            let target = layers.start + layer as usize;
            let side = f64::from(self.targets.list[target].size[0]);
            let eye = shadow_eye(lamp, layer - lamp.layers.start, (&self.eye, &scene), side);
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
                true => self.scratch.casters((self.crowds, &self.assets.parts), &eye, side as u32),
                false if layer == 0 => self.scratch.gather(self.crowds, None),
                false => self.scratch.take(),
            };
            let reach = if eye.orthographic {
                slice(lamp, layer - lamp.layers.start, &self.eye)[1] + eye.half.x
            } else {
                f64::INFINITY
            };
            let casting = Some(Casting::new(&eye, side as u32, &self.eye, reach));
            let batch = Batch { pass, uniforms, order: Order::StateChanges, square: None, casting };
            self.draw(step.technique(Some(&context), None, Some(&class)), &casters, batch);
            self.scratch.give_back(casters);
        }
    }
}

/// The view from which one of a lamp's layers is drawn.
fn shadow_eye(lamp: &Lamp, index: u32, (camera, scene): (&Eye, &Aabb), side: f64) -> Eye {
    if lamp.light.kind == LightKind::Directional {
        return cascade(lamp, index, (camera, scene), side);
    }
    let farthest = scene.corners().into_iter().map(|corner| corner.distance(lamp.position)).fold(1.0, f64::max);
    let far = lamp.reach().min(1.01 * farthest).max(1e-3);
    let depths = [(far / 2000.0).min(0.2), far];
    if lamp.layers.len() == 1 {
        return Eye::square(lamp.position, lamp.rotation, lamp.light.fov + 4.0, depths);
    }
    // In the order +X, -X, +Y, -Y, +Z, -Z, as the shader picks them.
    let axis = DVec3::AXES[index as usize / 2] * if index.is_multiple_of(2) { 1.0 } else { -1.0 };
    Eye::square(lamp.position, DQuat::from_rotation_arc(DVec3::NEG_Z, axis), CUBE_DEGREES, depths)
}

/// The distances from the camera at which a cascade starts and ends.
fn slice(lamp: &Lamp, index: u32, camera: &Eye) -> [f64; 2] {
    let far = lamp.light.radius.min(camera.far).max(camera.near + 0.01);
    let splits = camera.splits(far, lamp.layers.len() as u32, lamp.light.split_lambda);
    [if index == 0 { camera.near } else { splits[index as usize - 1] }, splits[index as usize]]
}

/// A parallel view of a slice of the camera's. Its size depends on the lens alone and it moves by whole texels, so
/// the edges of shadows stay still while the camera moves and turns.
fn cascade(lamp: &Lamp, index: u32, (camera, scene): (&Eye, &Aabb), side: f64) -> Eye {
    let corners = slice(lamp, index, camera).map(|distance| camera.corners(distance)).concat();
    let middle = corners.iter().sum::<DVec3>() / 8.0;
    let radius = corners.iter().map(|corner| corner.distance(middle)).fold(0.0, f64::max) * (1.0 + 8.0 / side);

    let (light_from_world, texel) = (lamp.rotation.inverse(), 2.0 * radius / side);
    let centre = light_from_world * (camera.position + camera.rotation * middle);
    // Casters may stand anywhere between the slice and the light.
    let casters = scene.corners().into_iter().filter(|_| !scene.is_empty());
    let top = casters.map(|corner| (light_from_world * corner).z).fold(centre.z + radius, f64::max).ceil() + 1.0;
    Eye {
        position: lamp.rotation * ((centre.truncate() / texel).round() * texel).extend(top),
        rotation: lamp.rotation,
        half: DVec2::splat(radius),
        shift: DVec2::ZERO,
        orthographic: true,
        near: 0.0,
        far: top - centre.z + radius,
    }
}
