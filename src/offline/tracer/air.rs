//! Lights, fog and sky. `lighting.wgsl`, `fog.wgsl` and `sky.shader` have the same formulas.

use super::{
    baked::{Mapped, Probes},
    image::{Image, Map, Patch},
    library::Library,
    look::{ALBEDO, EMISSIVE, Role},
    surface::Surface,
};
use crate::{
    render::plan::{
        features::Features,
        lighting::{self, Lamp},
    },
    scene::{material_overrides::Values, world::World},
};
use glam::{DQuat, DVec3, Mat3A, Vec2, Vec3A};
use std::f32::consts::{PI, TAU};
use vizir_formats::scene::{Fog, Kind, LightKind};

/// What the forward pipeline clears to.
const BACKGROUND: Vec3A = Vec3A::new(0.04, 0.045, 0.055);
/// The cosine below which light grazes a surface, and its shadow ray starts from the bulge.
const GRAZING: f32 = 0.4;

struct Light {
    kind: LightKind,
    position: Vec3A,
    direction: Vec3A,
    color: Vec3A,
    radius: f32,
    /// Beyond this it adds nothing that could be seen.
    reach: f32,
    attenuation: Vec3A,
    /// The cosines at its cone's edge and at its hotspot's.
    cone: [f32; 2],
    exponent: f32,
    casts_shadows: bool,
    baked_in: i32,
}

struct Sky {
    own_from_world: Mat3A,
    /// Of the zenith, the horizon and the ground.
    colors: [Vec3A; 3],
    cube: Option<Map>,
    panorama: Option<Map>,
}

pub struct Air {
    lights: Vec<Light>,
    /// From above and from below.
    ambient: [Vec3A; 2],
    probes: Probes,
    fog: Option<Fog>,
    pub fog_color: Vec3A,
    sky: Option<Sky>,
}

fn single(vector: impl Into<DVec3>) -> Vec3A {
    vector.into().as_vec3().into()
}

impl Light {
    fn new(lamp: &Lamp, eye: DVec3, shadows: bool) -> Self {
        let (light, cosine) = (lamp.light, |degrees: f64| (degrees.to_radians() / 2.0).cos() as f32);
        let outer = cosine(light.fov.min(360.0));
        Self {
            kind: light.kind,
            position: single(lamp.position - eye),
            direction: single(lamp.direction()),
            color: single(light.color),
            radius: light.range() as f32,
            reach: lamp.reach() as f32,
            attenuation: single(light.attenuation),
            cone: [outer, cosine(light.hotspot).max(outer + 1e-4)],
            exponent: light.exponent as f32,
            casts_shadows: shadows && light.shadow_maps > 0,
            baked_in: lamp.baked_in,
        }
    }

    /// The unit vector to it from a point, its distance, and the share of it that arrives; `None` if it is too far.
    fn from(&self, point: Vec3A) -> Option<(Vec3A, f32, f32)> {
        if self.kind == LightKind::Directional {
            return Some((-self.direction, f32::INFINITY, 1.0));
        }
        let square = Some(self.position.distance_squared(point)).filter(|&it| it < self.reach * self.reach)?;
        let distance = square.sqrt().max(1e-6);
        let (to_light, spread) = ((self.position - point) / distance, Vec3A::new(1.0, distance, square));
        let mut strength = (1.0 - (distance / self.radius).powi(2)).max(0.0) / self.attenuation.dot(spread).max(1.0);
        if self.kind == LightKind::Spot {
            let cosine = -self.direction.dot(to_light);
            let within = ((cosine - self.cone[0]) / (self.cone[1] - self.cone[0])).clamp(0.0, 1.0);
            strength *= within * within * (3.0 - 2.0 * within) * cosine.max(1e-6).powf(self.exponent);
        }
        Some((to_light, distance, strength))
    }
}

impl Air {
    /// `head` is the camera's rotation, which the default light follows.
    pub fn new(world: &World, library: &Library, (eye, head): (DVec3, DQuat), shadows: bool) -> Self {
        let ids: Vec<_> = world.graph.ids().filter(|&id| !world.bakes.replaces(id)).collect();
        let nodes: Vec<_> = ids.iter().map(|&id| &world.graph[id]).collect();
        let lights: Vec<_> = ids.into_iter().filter(|&id| matches!(world.graph[id].kind, Kind::Light(_))).collect();
        let probes = Probes::new(world, &lights, eye);
        let is_unlit = !world.bakes.has_opened() && Features::of(nodes.iter().copied()).is_unlit;
        let (default, place) = lighting::default_light();
        let mut lamps = Lamp::of_world(world, &lights, false, |scene| probes.scenes.number(scene));
        lamps.extend(is_unlit.then(|| Lamp::over_shoulder((&default, &place), head)));
        let lit = lamps.iter().filter(|lamp| lamp.light.kind != LightKind::Ambient && lamp.light.color != [0.0; 3]);
        let (mut fog, mut sky) = (None, None);
        for node in nodes.into_iter().filter(|node| node.is_shown()) {
            match &node.kind {
                Kind::Fog(stated) => fog = Some(*stated),
                Kind::Sky(material) => {
                    let recipe = library.recipe(Role::Sky, material);
                    let color = |name| Vec3A::from_vec4(recipe.value(name, &world.overrides, &Values::new()));
                    let maps = library.look(Role::Sky, material, node, &world.overrides, &Values::new()).maps;
                    sky = Some(Sky {
                        own_from_world: Mat3A::from(node.world().matrix3.as_mat3()).transpose(),
                        colors: ["zenithCol", "horizonCol", "groundCol"].map(color),
                        cube: maps[ALBEDO],
                        panorama: maps[EMISSIVE],
                    });
                }
                _ => {}
            }
        }
        Self {
            lights: lit.map(|lamp| Light::new(lamp, eye, shadows)).collect(),
            ambient: lighting::ambient(&lamps, is_unlit).map(single),
            probes,
            fog_color: fog.as_ref().map_or(Vec3A::ZERO, |fog| single(fog.color)),
            fog,
            sky,
        }
    }

    /// The light that a surface sends towards the eye. `unblocked` gives the share that gets along a shadow ray, from
    /// its origin, direction and length. `mapped` is its light map's light.
    pub fn shade(
        &self,
        surface: &Surface,
        mapped: Option<Mapped>,
        to_eye: Vec3A,
        mut unblocked: impl FnMut(Vec3A, Vec3A, f32) -> f32,
    ) -> Vec3A {
        let &Surface { position, normal, facet, albedo, .. } = surface;
        if normal == Vec3A::ZERO {
            return albedo + surface.emission;
        }
        let live = self.ambient[1].lerp(self.ambient[0], 0.5 + 0.5 * normal.y);
        let indirect = self.probes.indirect(position, normal, mapped, live);
        let mut color = albedo * indirect.light + surface.emission;
        for light in &self.lights {
            let Some((to_light, distance, mut strength)) = light.from(position) else { continue };
            strength *= normal.dot(to_light).max(0.0) * indirect.unbaked_share(light.baked_in);
            if strength > 0.0 && light.casts_shadows {
                let grazing = (2.0 - 2.0 * facet.dot(to_light) / GRAZING).clamp(0.0, 1.0);
                let lift = facet * surface.clearance + surface.bulge * grazing;
                // A lamp may lie in the surface that holds it.
                strength *= unblocked(position + lift, to_light, (distance - lift.dot(to_light)) * 0.999);
            }
            if strength > 0.0 {
                let cosine = || normal.dot((to_light + to_eye).normalize_or_zero()).max(1e-6);
                let highlight = if surface.specular == Vec3A::ZERO { 0.0 } else { cosine().powf(surface.shininess) };
                color += light.color * strength * (albedo + surface.specular * highlight);
            }
        }
        color
    }

    /// The share of a surface's light that gets through so many metres of fog to the eye.
    pub fn clearness(&self, distance: f32) -> f32 {
        let Some(Fog { density, start, end, .. }) = self.fog else { return 1.0 };
        let linear = end.map_or(1.0, |end| ((end - f64::from(distance)) / (end - start)).clamp(0.0, 1.0));
        (-density as f32 * (distance - start as f32).max(0.0)).exp() * linear as f32
    }

    /// What a ray that meets nothing sees.
    pub fn beyond(&self, direction: Vec3A, images: &[Image]) -> Vec3A {
        let Some(Sky { own_from_world, colors: [zenith, horizon, ground], cube, panorama }) = &self.sky else {
            return BACKGROUND;
        };
        let own = (*own_from_world * direction).normalize_or_zero();
        let color = if let Some(map) = panorama {
            let uv = Vec2::new(0.5 + own.x.atan2(-own.z) / TAU, own.y.clamp(-1.0, 1.0).acos() / PI);
            Vec3A::from_vec4(images[map.image].sample(map, Patch { uv, axes: [Vec2::ZERO; 2] }))
        } else if let Some(map) = cube {
            Vec3A::from_vec4(images[map.image].towards(map, own))
        } else if own.y > 0.0 {
            zenith.lerp(*horizon, (-3.0 * own.y).exp())
        } else {
            ground.lerp(*horizon, (20.0 * own.y).exp())
        };
        // Fog lies in a layer about 100 m deep, so it hides the horizon first.
        let density = self.fog.as_ref().map_or(0.0, |fog| fog.density as f32);
        self.fog_color.lerp(color, (-density * 100.0 / own.y.max(1e-3)).exp())
    }
}
