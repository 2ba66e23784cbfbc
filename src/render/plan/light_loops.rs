//! Horde3D's light loops: for each light a shadow map, and then what it reaches or its volume.

use super::{
    batches::Batch,
    detail::Casting,
    lighting::Lamp,
    planner::{self, Planner},
};
use crate::{
    model::{
        bounds::{Aabb, Frustum},
        camera::Camera,
    },
    render::{
        assets::materials::MaterialId,
        frame::{self, Uniforms},
        item::Item,
        steps::DrawStep,
        targets::LOOP_SHADOW_SIDE,
    },
};
use glam::{DAffine3, DMat4, DVec3, Vec4Swizzles};
use vizir_formats::{
    pipeline::{Clear, Order, Subject},
    scene::LightKind,
};

/// The size of shadow map by which Horde3D's shaders know that there is none.
const NO_SHADOW_MAP: f32 = 4.0;

impl Planner<'_> {
    pub fn light_loop(&mut self, step: &mut DrawStep, target: usize, shadows: bool) {
        let frustum = self.eye.frustum();
        for lamp in self.lamps.iter().filter(|lamp| lamp.light.kind != LightKind::Ambient) {
            let (light, bounds) = (lamp.light, lamp.bounds(lamp.light.range()));
            if self.culls && !frustum.touches(&bounds) {
                continue;
            }
            let material = light.material.as_ref().and_then(|name| self.assets.material(name, lamp.place));
            let mut uniforms = self.uniforms_for(target);
            uniforms.light_position = frame::vector(lamp.position - self.origin, light.range());
            uniforms.light_direction = frame::vector(lamp.direction(), (light.fov.to_radians() / 2.0).cos());
            uniforms.light_color = light.color.map(|channel| channel as f32);
            (uniforms.shadow_bias, uniforms.shadow_map_size) = (light.shadow_bias as f32, NO_SHADOW_MAP);
            let is_cone = light.kind == LightKind::Spot && light.fov < 180.0;
            let cone = Camera::square(
                lamp.position,
                lamp.rotation,
                light.fov,
                [self.eye.near.clamp(1e-3, 1e3).min(light.range() / 2.0), light.range()],
            );
            let volume = Camera { near: 1e-6, ..cone }.frustum();
            let lit: Vec<&Item> = match is_cone {
                true => self.within(self.in_view, &volume),
                false => self.in_view.iter().copied().filter(|it| !self.culls || it.bounds.touches(&bounds)).collect(),
            };
            if let Some(map) = self.targets.loop_shadow.filter(|_| shadows && is_cone && light.shadow_maps > 0) {
                // The map is fitted to all that is in the frustum, so that culling by rooms does not change its texels.
                let receivers = self.gather(&frustum);
                let lit = planner::bounds(&self.within(&receivers, &volume));
                self.loop_shadow(step, (lamp, material, &cone), (map, lit), &receivers, &mut uniforms);
                self.scratch.give_back(receivers);
            }

            let context = step.draw.context.is_empty().then_some(light.contexts[0].as_str());
            let batch =
                Batch { pass: self.resume(target), uniforms, order: step.draw.order, square: None, casting: None };
            if matches!(step.draw.subject, Subject::ForwardLights(_)) {
                self.draw(step.technique(context, material, None), &lit, batch);
            } else if let Some(material) = material {
                let (shape, scale) = match is_cone {
                    true => (self.assets.shapes.cone, cone.half.extend(1.0) * light.range()),
                    false => (self.assets.shapes.sphere, DVec3::splat(light.range())),
                };
                let mut volume = Item::new(Default::default(), self.assets.parts.get(material, shape));
                volume.place(&DAffine3::from_scale_rotation_translation(scale, lamp.rotation, lamp.position));
                self.draw(step.technique(context, Some(material), None), &[&volume], batch);
            }
        }
    }

    /// Draws up to four cascades into the quarters of one map, and puts their matrices into `uniforms`. `lit` holds
    /// all that the light reaches in view.
    fn loop_shadow(
        &mut self,
        step: &mut DrawStep,
        (lamp, material, cone): (&Lamp, Option<MaterialId>, &Camera),
        (map, lit): (usize, Aabb),
        receivers: &[&Item],
        uniforms: &mut Uniforms,
    ) {
        let (camera, count) = (self.eye, lamp.light.shadow_maps);
        let depths = lit
            .corners()
            .into_iter()
            .filter(|_| !lit.is_empty())
            .map(|it| (it - camera.position).dot(camera.forward()));
        let splits = camera.splits(depths.fold(camera.near + 0.01, f64::max), count, lamp.light.split_lambda);
        (uniforms.shadow_splits, uniforms.shadow_map_size) =
            (splits.map(|split| split as f32), LOOP_SHADOW_SIDE as f32);
        let pass = self.start(map, Clear { depth: true, ..Clear::default() });
        for index in 0..count as usize {
            let slice =
                Camera { near: if index == 0 { camera.near } else { splits[index - 1] }, far: splits[index], ..camera };
            let projection = crop(cone, &slice, &self.within(receivers, &slice.frustum())) * cone.clip_from_view();
            let side = if count == 1 { LOOP_SHADOW_SIDE } else { LOOP_SHADOW_SIDE / 2 };
            let square = [side * (index as u32 % 2), side * (index as u32 / 2), side];
            let [x, y, side] = square.map(|texels| f64::from(texels) / f64::from(LOOP_SHADOW_SIDE));
            let texture_from_clip = DMat4::from_translation(DVec3::new(x + side / 2.0, y + side / 2.0, 0.0))
                * DMat4::from_scale(DVec3::new(side / 2.0, side / 2.0, 1.0));
            // Shaders take the last matrix for whatever lies beyond the last cascade.
            uniforms.shadow_from_world[index..]
                .fill(frame::matrix(texture_from_clip * projection * cone.view_from_world(self.origin)));

            let mut own = *uniforms;
            own.look(cone, projection, self.origin, false);
            own.size = [LOOP_SHADOW_SIDE as f32; 2];
            let casting = Some(Casting::new(cone, LOOP_SHADOW_SIDE, &camera, f64::INFINITY));
            let casters = self.gather(&Frustum::new(projection * cone.view_from_world(DVec3::ZERO)));
            let batch = Batch { pass, uniforms: own, order: Order::StateChanges, square: Some(square), casting };
            self.draw(step.technique(Some(&lamp.light.contexts[1]), material, Some("")), &casters, batch);
            self.scratch.give_back(casters);
        }
    }
}

/// Narrows a light's clip space to where a slice of the camera's view and the items in it overlap.
fn crop(light: &Camera, slice: &Camera, items: &[&Item]) -> DMat4 {
    let (clip_from_world, whole) = (light.clip_from_world(DVec3::ZERO), Aabb::around(DVec3::ZERO, 1.0));
    // What reaches round or behind the light may cover any part of its view.
    let project = |corners: &[DVec3], holds_light: bool| {
        let clips = corners.iter().map(|corner| clip_from_world * corner.extend(1.0));
        if holds_light { whole } else { clips.map(|clip| clip.xyz() / clip.w.abs()).collect() }
    };
    let holds = |bounds: &Aabb| bounds.distance_squared(light.position) == 0.0;
    let seen = items.iter().map(|it| project(&it.bounds.corners(), holds(&it.bounds))).fold(Aabb::EMPTY, Aabb::union);
    let corners = [slice.corners(slice.near), slice.corners(slice.far)].concat();
    let corners: Vec<DVec3> = corners.into_iter().map(|corner| slice.position + slice.rotation * corner).collect();
    let view = project(&corners, slice.frustum().touches(&Aabb::around(light.position, 0.0)));
    let (low, high) =
        (view.min.max(seen.min).max(whole.min).with_z(-1.0), view.max.min(seen.max).min(whole.max).with_z(1.0));
    if low.cmplt(high).all() {
        DMat4::from_scale(2.0 / (high - low)) * DMat4::from_translation(-low.midpoint(high))
    } else {
        DMat4::IDENTITY
    }
}
