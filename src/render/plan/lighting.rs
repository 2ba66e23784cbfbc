//! The scene's lights as the built-in shaders take them: all at once, with a list for each tile of the picture.

use super::cascades::{self, Cascades};
use crate::{
    model::{bounds::Aabb, camera::Camera},
    render::frame::{self, FrameData, Uniforms},
    scene::{
        bakes::BakedScene,
        graph::{Node, NodeId},
        world::World,
    },
};
use glam::{DQuat, DVec2, DVec3, Vec4Swizzles};
use std::sync::Arc;
use vizir_formats::{
    SourceLocation,
    scene::{Kind, Light, LightKind},
    transform::aim,
};

/// The tiles along each side of the picture. `engine.wgsl` has the same number.
const TILES: usize = 16;

/// A light that adds less than this to a white surface is left out; it is under half a step of the darkest sRGB.
const FAINT: f64 = 1.5e-4;

/// The most layers of shadow maps. A spot light takes one, a point light six, and a directional one up to four.
/// Its far cascades come on top.
pub const MAX_SHADOW_LAYERS: u32 = 32;

/// The `baked_in` of the default light, which no baked surface needs. `probes.wgsl` has the same number.
pub const EVERY_BAKE: i32 = -1;

pub struct Lamp<'a> {
    pub light: &'a Light,
    pub place: &'a SourceLocation,
    pub position: DVec3,
    pub rotation: DQuat,
    /// Its layers of the shadow maps.
    pub layers: std::ops::Range<u32>,
    /// The number of the inner baked scene that already has its light, or 0.
    pub baked_in: i32,
}

impl<'a> Lamp<'a> {
    /// The lights among `nodes`. Layers go to the first that cast shadows, shown or not, so that they stay put.
    pub fn all(nodes: impl Iterator<Item = &'a Node>) -> impl Iterator<Item = (bool, Self)> {
        let mut next = 0;
        let mut counted = 0;
        nodes.filter_map(move |node| {
            let Kind::Light(light) = &node.kind else { return None };
            let first = next;
            let wanted = wanted_layers(light);
            if wanted > 0 && counted + wanted <= MAX_SHADOW_LAYERS {
                counted += wanted;
                next += if light.kind == LightKind::Directional { cascades::count(light) } else { wanted };
            }
            let (position, rotation) = (node.world().translation, aim(node.world()));
            Some((
                node.is_shown(),
                Self { light, place: &node.place, position, rotation, layers: first..next, baked_in: 0 },
            ))
        })
    }

    /// The shown lights among `ids`, or all of them. `number` gives a baked scene's number for `baked_in`.
    pub fn of_world(
        world: &'a World,
        ids: &[NodeId],
        with_hidden: bool,
        number: impl Fn(&Arc<BakedScene>) -> u32,
    ) -> Vec<Self> {
        let lights = ids.iter().copied().filter(|&id| matches!(world.graph[id].kind, Kind::Light(_)));
        let lamps = Self::all(lights.clone().map(|id| &world.graph[id])).zip(lights);
        let baked_in = |id| world.bakes.scene_of_light(id).map_or(0, &number) as i32;
        lamps
            .filter(|((shown, _), _)| *shown || with_hidden)
            .map(|((_, lamp), id)| Self { baked_in: baked_in(id), ..lamp })
            .collect()
    }

    /// The default light shines from above the left shoulder of a head, so every side that comes into view is lit.
    pub fn over_shoulder((light, place): (&'a Light, &'a SourceLocation), head: DQuat) -> Self {
        let rotation = head * DQuat::from_rotation_arc(DVec3::NEG_Z, DVec3::new(0.3, -0.5, -0.8).normalize());
        Self { light, place, position: DVec3::ZERO, rotation, layers: 0..0, baked_in: EVERY_BAKE }
    }

    /// Gives up the far cascades in which a camera sees none of the boxes, so that they are neither drawn nor read.
    pub fn drop_unused_cascades(&mut self, camera: &Camera, scene: &Aabb, in_view: impl Iterator<Item = Aabb>) {
        if self.light.kind == LightKind::Directional && !self.layers.is_empty() {
            self.layers.end = self.layers.start + Cascades::new(self.light, camera, scene).needed(in_view);
        }
    }

    pub fn direction(&self) -> DVec3 {
        self.rotation * DVec3::NEG_Z
    }

    /// The distance beyond which it adds nothing that could be seen.
    pub fn reach(&self) -> f64 {
        let [constant, linear, quadratic] = self.light.attenuation.map(|term| term.max(0.0));
        let rest = (DVec3::from(self.light.color).abs().max_element() / FAINT - constant).max(0.0);
        (2.0 * rest / (linear + (linear * linear + 4.0 * quadratic * rest).sqrt())).min(self.light.range())
    }

    /// A box around all that it lights.
    pub fn bounds(&self, reach: f64) -> Aabb {
        match self.light.kind {
            LightKind::Directional | LightKind::Ambient => Aabb::EVERYWHERE,
            LightKind::Spot if self.light.fov < 120.0 => {
                let corners = Camera::square(self.position, self.rotation, self.light.fov, [0.0, reach]).corners(reach);
                corners.into_iter().chain([DVec3::ZERO]).map(|it| self.position + self.rotation * it).collect()
            }
            LightKind::Spot | LightKind::Point => Aabb::around(self.position, reach),
        }
    }
}

/// That of a scene which has none.
pub fn default_light() -> (Light, SourceLocation) {
    (Light { color: [0.7; 3], ..Light::new(LightKind::Directional) }, SourceLocation::default())
}

/// The light that falls on every surface, from above and from below.
pub fn ambient(lamps: &[Lamp], is_unlit: bool) -> [DVec3; 2] {
    let stated = lamps.iter().filter(|lamp| lamp.light.kind == LightKind::Ambient);
    let stated = stated.map(|lamp| DVec3::from(lamp.light.color)).reduce(|a, b| a + b);
    // Without any, what a lamp does not reach would be pure black.
    let [up, down] = stated.map_or([0.05, 0.03].map(DVec3::splat), |it| [it; 2]);
    if is_unlit { [up.max(DVec3::splat(0.3)), down.max(DVec3::splat(0.12))] } else { [up, down] }
}

pub fn wanted_layers(light: &Light) -> u32 {
    match light.kind {
        _ if light.shadow_maps == 0 => 0,
        LightKind::Ambient => 0,
        LightKind::Directional => light.shadow_maps,
        LightKind::Spot if light.fov <= 140.0 => 1,
        LightKind::Spot | LightKind::Point => 6,
    }
}

/// How the lights' values are settled for a picture.
pub struct Lighting<'a> {
    pub lamps: &'a [Lamp<'a>],
    /// The camera's rotation, which all its screens share.
    pub head: DQuat,
    /// The scene gets the default light.
    pub is_unlit: bool,
    /// Its shaders read the tiles' lists.
    pub has_lamps: bool,
    pub has_shadows: bool,
}

impl Lighting<'_> {
    pub fn gather(&self, eye: &Camera, origin: DVec3, data: &mut FrameData, uniforms: &mut Uniforms) {
        let ([up, down], (light, place)) = (ambient(self.lamps, self.is_unlit), default_light());
        let default = Lamp::over_shoulder((&light, &place), self.head);
        (uniforms.ambient_up, uniforms.ambient_down) = (frame::vector(up, 0.0), frame::vector(down, 0.0));

        let (frustum, mut areas, mut has_sun) = (eye.frustum(), Vec::new(), false);
        for lamp in self.lamps.iter().chain(self.is_unlit.then_some(&default)) {
            let (light, bounds) = (lamp.light, lamp.bounds(lamp.reach()));
            if light.kind == LightKind::Ambient || light.color == [0.0; 3] || !frustum.touches(&bounds) {
                continue;
            }
            let cosine = |degrees: f64| (degrees.to_radians() / 2.0).cos() as f32;
            let outer = cosine(light.fov.min(360.0));
            let values = frame::Light {
                position_radius: frame::vector(lamp.position - origin, light.range()),
                direction_kind: frame::vector(lamp.direction(), f64::from(light.kind as u8)),
                color_exponent: frame::vector(light.color.into(), light.exponent),
                attenuation: frame::vector(light.attenuation.into(), f64::from(lamp.baked_in)),
                cone: [outer, cosine(light.hotspot).max(outer + 1e-4)],
                first_shadow: lamp.layers.start,
                shadows: if self.has_shadows { lamp.layers.len() as u32 } else { 0 },
            };
            if light.kind == LightKind::Directional && !std::mem::replace(&mut has_sun, true) {
                uniforms.sun = values;
            } else {
                data.lights.push(values);
                areas.push(area(eye, &bounds));
            }
        }
        if !self.has_lamps {
            return;
        }
        data.tiles.resize(2 * TILES * TILES, 0);
        for tile in 0..TILES * TILES {
            let reaches = |[columns, rows]: &[std::ops::Range<usize>; 2]| {
                columns.contains(&(tile % TILES)) && rows.contains(&(tile / TILES))
            };
            data.tiles[2 * tile] = data.tiles.len() as u32;
            data.tiles.extend((0..).zip(&areas).filter(|(_, area)| reaches(area)).map(|(index, _): (u32, _)| index));
            data.tiles[2 * tile + 1] = data.tiles.len() as u32;
        }
    }
}

/// The columns and rows of the tiles that a box may cover.
fn area(eye: &Camera, bounds: &Aabb) -> [std::ops::Range<usize>; 2] {
    let (clip_from_world, mut low, mut high) = (eye.clip_from_world(DVec3::ZERO), DVec2::MAX, DVec2::MIN);
    for corner in bounds.corners() {
        let clip = clip_from_world * corner.extend(1.0);
        if clip.w <= 0.0 {
            return [0..TILES, 0..TILES];
        }
        (low, high) = (low.min(clip.xy() / clip.w), high.max(clip.xy() / clip.w));
    }
    let tile = |clip: f64| ((clip + 1.0) / 2.0 * TILES as f64).clamp(0.0, TILES as f64);
    [0, 1].map(|axis| tile(low[axis]) as usize..tile(high[axis]).ceil() as usize)
}
