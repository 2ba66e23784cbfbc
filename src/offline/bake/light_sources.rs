//! The sources of a bake's light: punctual lights, emissive triangles as area lights, an even sky and an environment map.

use super::{
    environment::BakeEnvironment,
    geometry::{Face, StaticGeometry},
    inputs::{BakeInputs, StaticLight},
    texel_samples::Receiver,
};
use crate::{
    model::{
        light::{MIN_IRRADIANCE, PunctualLight},
        sky::relighting,
    },
    scene::world::World,
};
use bytemuck::{Pod, Zeroable};
use glam::{Vec2, Vec3A};
use rustc_hash::FxHashMap;
use vizir_formats::{Result, scene::LightKind};

/// The most emissive triangles that are sampled as lights. Rays find dimmer ones by chance, which is unbiased but
/// noisier.
const MAX_AREA_LIGHTS: usize = 2048;
/// A light that gives less irradiance casts a shadow of one ray.
const MIN_FILTERED_IRRADIANCE: f32 = 0.02;
const MAX_COLOR: f32 = 1e9;

struct BakeLight {
    light: PunctualLight,
    stays_live: bool,
}

impl BakeLight {
    fn unshadowed_irradiance(&self, receiver: &Receiver) -> Vec3A {
        let Some(incidence) = self.light.incidence(receiver.position) else { return Vec3A::ZERO };
        self.light.color * (incidence.falloff * receiver.normal.dot(incidence.to_light).max(0.0))
    }
}

/// The irradiance from punctual lights.
#[derive(Clone, Copy, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub struct DirectIrradiance {
    pub baked: [f32; 3],
    /// The irradiance from the lights that stay live, of which only the bounces are baked.
    pub live: [f32; 3],
}

/// An emissive triangle.
pub struct AreaLight {
    /// An index into the faces.
    pub face: usize,
    centroid: Vec3A,
    pub normal: Vec3A,
    pub area: f32,
    /// The radiant flux, up to a factor that all area lights share.
    power: f32,
    is_double_sided: bool,
}

impl AreaLight {
    fn new(geometry: &StaticGeometry, index: usize, face: &Face) -> Self {
        let points = [[0.33, 0.33], [0.1, 0.1], [0.8, 0.1], [0.1, 0.8]].map(Vec2::from);
        let radiance: f32 = points.iter().map(|&point| geometry.emitted_radiance(face, point).element_sum()).sum();
        let area = face.area_normal().length() / 2.0;
        Self {
            face: index,
            centroid: face.origin + (face.edges[0] + face.edges[1]) / 3.0,
            normal: face.area_normal().normalize(),
            area,
            power: area * radiance,
            is_double_sided: geometry.instance(face).is_double_sided(),
        }
    }

    /// Estimates the light's unshadowed irradiance at a receiver. The estimate is above 0 if any part of the light is
    /// above the receiver's horizon.
    pub fn importance(&self, geometry: &StaticGeometry, receiver: &Receiver) -> f32 {
        let offset = self.centroid - receiver.position;
        let rises = geometry.faces[self.face].edges.map(|edge| edge.dot(receiver.normal));
        let highest = offset.dot(receiver.normal) + rises[0].max(rises[1]).max(0.0) - (rises[0] + rises[1]) / 3.0;
        let facing = -offset.dot(self.normal);
        let facing = if self.is_double_sided { facing.abs() } else { facing.max(0.0) };
        let distance_squared = offset.length_squared() + self.area;
        self.power * highest.max(0.0) * facing / (distance_squared * distance_squared)
    }
}

#[derive(Default)]
pub struct LightSources {
    punctual: Vec<BakeLight>,
    /// The sum of the ambient lights, which shine from wherever a ray leaves the scene.
    ambient: Vec3A,
    has_even_sky: bool,
    /// Whether emissive surfaces give light.
    pub has_emission: bool,
    pub environment: Option<BakeEnvironment>,
    /// The area lights, from the brightest.
    pub area_lights: Vec<AreaLight>,
    /// Indices into the area lights, by face.
    pub area_light_of_face: FxHashMap<usize, usize>,
}

impl LightSources {
    /// Returns the [even sky](relighting) alone.
    pub fn even_sky() -> Self {
        Self { has_even_sky: true, ..Self::default() }
    }

    /// Returns some of a bake's lights, and nothing else.
    pub fn of_lights<'a>(geometry: &StaticGeometry, lights: impl Iterator<Item = &'a StaticLight<'a>> + Clone) -> Self {
        let clamped = |color: Vec3A| color.clamp(Vec3A::ZERO, Vec3A::splat(MAX_COLOR));
        let punctual = lights.clone().filter_map(|input| {
            let mut light = input.light.punctual(geometry.atlas.origin)?;
            light.color = clamped(light.color);
            Some(BakeLight { light, stays_live: input.stays_live })
        });
        let ambient = lights.map(|input| input.light).filter(|light| light.desc.kind == LightKind::Ambient);
        let ambient = ambient.map(|light| clamped(light.color().as_vec3a())).sum();
        Self { punctual: punctual.collect(), ambient, ..Self::default() }
    }

    /// Returns it with the emissive surfaces, and with the environment map if the bake has one.
    pub fn with_surroundings(self, geometry: &StaticGeometry, inputs: &BakeInputs, world: &World) -> Result<Self> {
        let emissive =
            geometry.faces.iter().enumerate().filter(|(_, face)| geometry.instance(face).material.may_emit());
        let mut area_lights: Vec<_> = emissive.map(|(index, face)| AreaLight::new(geometry, index, face)).collect();
        area_lights.retain(|light| light.power > 0.0);
        area_lights.sort_by(|a, b| b.power.total_cmp(&a.power));
        area_lights.truncate(MAX_AREA_LIGHTS);
        Ok(Self {
            has_emission: true,
            environment: inputs.environment.map(|node| BakeEnvironment::load(world, node)).transpose()?,
            area_light_of_face: area_lights.iter().enumerate().map(|(index, light)| (light.face, index)).collect(),
            area_lights,
            ..self
        })
    }

    pub fn is_dark(&self) -> bool {
        let has_sky = self.ambient != Vec3A::ZERO || self.has_even_sky || self.environment.is_some();
        self.punctual.is_empty() && self.area_lights.is_empty() && !has_sky
    }

    /// Returns the radiance along a ray that leaves the scene, without the environment map's.
    pub fn sky_radiance(&self, direction: Vec3A) -> Vec3A {
        self.ambient + f32::from(self.has_even_sky) * relighting::even_radiance(direction)
    }

    /// Shadows are the mean of those at `shadow_origins`, which filters them over a texel, or else that at the
    /// receiver.
    pub fn direct_irradiance(
        &self,
        geometry: &StaticGeometry,
        receiver: &Receiver,
        shadow_origins: &[Vec3A],
    ) -> DirectIrradiance {
        let mut baked = Vec3A::ZERO;
        let mut live = Vec3A::ZERO;
        for light in &self.punctual {
            let unshadowed = light.unshadowed_irradiance(receiver);
            if unshadowed.max_element() > MIN_IRRADIANCE {
                let is_filtered = !shadow_origins.is_empty() && unshadowed.max_element() >= MIN_FILTERED_IRRADIANCE;
                let origins = if is_filtered { shadow_origins } else { std::slice::from_ref(&receiver.position) };
                let transmittances = origins.iter().map(|&origin| {
                    let (to_light, distance) = light.light.seen_from(origin);
                    geometry.transmittance(origin, to_light, distance * 0.9999, |_| true)
                });
                let sum = if light.stays_live { &mut live } else { &mut baked };
                *sum += unshadowed * transmittances.sum::<Vec3A>() / origins.len() as f32;
            }
        }
        DirectIrradiance { baked: baked.into(), live: live.into() }
    }

    /// Returns the baked irradiance far outside the scene.
    pub fn distant_irradiance(&self, normal: Vec3A) -> Vec3A {
        let receiver = Receiver::in_space(Vec3A::ZERO, normal);
        let suns = self.punctual.iter().filter(|sun| sun.light.kind == LightKind::Directional && !sun.stays_live);
        let environment =
            self.environment.as_ref().map_or(Vec3A::ZERO, |environment| environment.placed.irradiance(normal));
        let sky = self.ambient + f32::from(self.has_even_sky) * relighting::even_irradiance(normal);
        sky + environment + suns.map(|sun| sun.unshadowed_irradiance(&receiver)).sum::<Vec3A>()
    }
}
