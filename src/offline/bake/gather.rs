//! Gathers the irradiance at a receiver from area lights, the sky, the environment and other surfaces, by Monte Carlo integration.
//!
//! Cosine-weighted rays over the hemisphere and samples on the area lights can both find an area light. They are
//! combined by multiple importance sampling with the balance heuristic (Veach and Guibas 1995), so a small or far light
//! is measured by its own samples, and a large or near one by the hemisphere's. So are the hemisphere's rays and those
//! that are drawn by the environment map's brightness.

use super::{
    environment::{BakeEnvironment, Beam},
    geometry::StaticGeometry,
    lattice,
    light_sources::LightSources,
    texel_samples::{Receiver, TexelSamples},
};
use crate::model::environment_map::EnvironmentSample;
use glam::{Vec2, Vec3A};
use std::f32::consts::{PI, TAU};

/// All that the rays of a bake read.
#[derive(Clone, Copy)]
pub struct BakeScene<'a> {
    pub geometry: &'a StaticGeometry<'a>,
    pub samples: &'a TexelSamples,
    pub lights: &'a LightSources,
}

/// The irradiance that a receiver's rays have found, apart from what other surfaces reflect.
#[derive(Default)]
pub struct Gathered {
    /// From area lights, and from the small bright parts of the environment.
    pub emitted: Vec3A,
    pub sky: Vec3A,
    /// The share of the hemisphere's rays that hit a side which is not drawn.
    pub back_face_share: f32,
}

/// Casts so many rays over the hemisphere, and half as many each at area lights and at the environment. `on_hit` gets
/// the index of each texel sample that one of the former hits, and the transmittance on the way there.
pub fn gather(
    scene: BakeScene,
    receiver: &Receiver,
    rays: u32,
    seed: u64,
    on_hit: impl FnMut(usize, Vec3A),
) -> Gathered {
    let lights = scene.lights.area_lights.iter();
    let importances: Vec<f32> = lights.map(|light| light.importance(scene.geometry, receiver)).collect();
    let estimator = Estimator {
        scene,
        receiver,
        hemisphere_rays: rays,
        light_rays: rays / 2,
        total_importance: importances.iter().sum(),
        importances,
    };
    let mut random = fastrand::Rng::with_seed(seed);
    let mut shift = || Vec2::new(random.f32(), random.f32());
    let mut gathered = estimator.sample_hemisphere(shift(), on_hit);
    if estimator.total_importance > 0.0 {
        gathered.emitted += estimator.sample_area_lights(shift());
    }
    if let Some(environment) = &scene.lights.environment {
        estimator.sample_environment(environment, shift(), &mut gathered);
    }
    gathered
}

struct Estimator<'a> {
    scene: BakeScene<'a>,
    receiver: &'a Receiver,
    hemisphere_rays: u32,
    light_rays: u32,
    /// The importance of each area light, which is sampled in proportion to it.
    importances: Vec<f32>,
    total_importance: f32,
}

impl Estimator<'_> {
    /// Returns what the emitted radiance along a ray of either kind is multiplied by: its MIS weight and cosine, over
    /// its density. `light` is the area light that it hits, if it is one.
    fn weight(&self, light: Option<usize>, direction: Vec3A, distance: f32) -> f32 {
        let light_pdf = light.filter(|&index| self.importances[index] > 0.0).map_or(0.0, |index| {
            let light = &self.scene.lights.area_lights[index];
            let projected_area = (light.area * light.normal.dot(direction).abs()).max(1e-20);
            self.importances[index] / self.total_importance * distance * distance / projected_area
        });
        self.balanced_weight(direction, light_pdf)
    }

    /// As [`Estimator::weight`], for a direction that the rays at lights are drawn in with a density.
    fn balanced_weight(&self, direction: Vec3A, light_pdf: f32) -> f32 {
        let hemisphere_pdf = self.receiver.normal.dot(direction).max(1e-6) / PI;
        hemisphere_pdf / (self.hemisphere_rays as f32 * hemisphere_pdf + self.light_rays as f32 * light_pdf)
    }

    fn environment_irradiance(&self, sample: EnvironmentSample) -> Vec3A {
        sample.radiance * self.balanced_weight(sample.direction, sample.pdf)
    }

    fn sample_environment(&self, environment: &BakeEnvironment, shift: Vec2, gathered: &mut Gathered) {
        let &Receiver { position, normal, .. } = self.receiver;
        let transmittance = |direction| match self.receiver.faces(direction) {
            true => self.scene.geometry.transmittance(position, direction, f32::INFINITY, |_| true),
            false => Vec3A::ZERO,
        };
        for point in lattice::fibonacci(self.light_rays, shift) {
            if let Some(sample) = environment.sample_smooth(point) {
                gathered.sky += transmittance(sample.direction) * self.environment_irradiance(sample);
            }
            if let Some(Beam { direction, irradiance }) = environment.beam(point.x) {
                gathered.emitted +=
                    irradiance * transmittance(direction) * normal.dot(direction) / self.light_rays as f32;
            }
        }
    }

    fn sample_hemisphere(&self, shift: Vec2, mut on_hit: impl FnMut(usize, Vec3A)) -> Gathered {
        let BakeScene { geometry, samples, lights } = self.scene;
        let &Receiver { position, normal, geometric_normal } = self.receiver;
        let (tangent, bitangent) = normal.any_orthonormal_pair();
        let rays = self.hemisphere_rays as f32;
        let mut gathered = Gathered::default();
        for point in lattice::fibonacci(self.hemisphere_rays, shift) {
            let (sine, cosine) = (point.y * TAU).sin_cos();
            let direction =
                (tangent * cosine + bitangent * sine) * point.x.sqrt() + normal * (1.0 - point.x).max(0.0).sqrt();
            // A smooth normal can send a ray into its own surface, from which it is mirrored back out.
            let direction = direction - 2.0 * geometric_normal * direction.dot(geometric_normal).min(0.0);
            let (hit, transmittance) = geometry.closest_hit(position, direction);
            let Some(hit) = hit else {
                gathered.sky += lights.sky_radiance(direction) * transmittance / rays;
                if let Some(sample) = lights.environment.as_ref().and_then(|it| it.smooth_at(direction)) {
                    gathered.sky += transmittance * self.environment_irradiance(sample);
                }
                continue;
            };
            let face = &geometry.faces[hit.face];
            if geometry.is_culled(face, direction) {
                gathered.back_face_share += 1.0 / rays;
                continue;
            }
            if lights.has_emission && geometry.instance(face).material.may_emit() {
                let weight = self.weight(lights.area_light_of_face.get(&hit.face).copied(), direction, hit.distance);
                gathered.emitted += geometry.emitted_radiance(face, hit.barycentrics) * transmittance * weight;
            }
            if let Some(sample) = samples.at_hit(geometry, &hit, direction) {
                on_hit(sample, transmittance);
            }
        }
        gathered
    }

    fn sample_area_lights(&self, shift: Vec2) -> Vec3A {
        let BakeScene { geometry, lights, .. } = self.scene;
        let position = self.receiver.position;
        let mut irradiance = Vec3A::ZERO;
        // The points come in the order of x, so one walk through the cumulative importances finds all their lights.
        let mut index = 0;
        let mut cumulative = 0.0;
        for point in lattice::fibonacci(self.light_rays, shift) {
            let target = point.x * self.total_importance;
            while cumulative + self.importances[index] <= target && index + 1 < self.importances.len() {
                cumulative += self.importances[index];
                index += 1;
            }
            if self.importances[index] <= 0.0 {
                continue;
            }
            let face = &geometry.faces[lights.area_lights[index].face];
            let radius = ((target - cumulative) / self.importances[index]).min(1.0).sqrt();
            let barycentrics = radius * Vec2::new(point.y, 1.0 - point.y);
            let offset = face.position(barycentrics) - position;
            if let Some(direction) = offset.try_normalize().filter(|&direction| self.receiver.faces(direction)) {
                let distance = offset.length();
                let transmittance =
                    geometry.transmittance(position, direction, distance * 0.9999, |other| !std::ptr::eq(other, face));
                let weight = self.weight(Some(index), direction, distance);
                irradiance += geometry.emitted_radiance(face, barycentrics) * transmittance * weight;
            }
        }
        irradiance
    }
}
