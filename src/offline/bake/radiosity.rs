//! Solves for the irradiance at every texel sample: radiosity (Goral et al. 1984), and then a final gather.
//!
//! A few rays from each sample stand for its form factors, and Jacobi iteration passes light along them until it
//! converges. Many more rays then gather from that solution, which averages its noise away.

use super::{
    batches::{BatchRunner, Interruption},
    gather::{BakeScene, gather},
    leak_fix::Neighbourhood,
    light_sources::DirectIrradiance,
    texel_samples::{NEIGHBOURS, TexelSample},
};
use bytemuck::{Pod, Zeroable};
use glam::Vec3A;
use rayon::prelude::*;

/// The rays that stand for a sample's form factors.
const FORM_FACTOR_RAYS: u32 = 16;
/// The rough count of a sample's rays in the first pass, with those for lights and shadows.
const FIRST_PASS_RAYS: u32 = 3 * FORM_FACTOR_RAYS / 2;
/// Iteration ends when a bounce adds less than this share of all light.
const CONVERGED: f64 = 1e-4;
const MAX_BOUNCES: usize = 200;

/// Returns the rays of a final gather: `rays` over the hemisphere, and half as many at area lights.
fn final_gather_rays(rays: u32) -> u32 {
    rays * 3 / 2
}

/// Estimates the rays that one solution takes for a sample whose final gather has `rays` over the hemisphere.
pub fn rays_per_sample(rays: u32) -> u32 {
    FIRST_PASS_RAYS + final_gather_rays(rays)
}

/// One ray's part of a form factor: the index of the sample that it hits, with the transmittance in the top byte.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(transparent)]
struct FormFactor(u32);

impl FormFactor {
    fn new(sample: usize, transmittance: Vec3A) -> Self {
        let byte = (transmittance.element_sum() * (255.0 / 3.0)).round() as u32;
        Self(sample as u32 | byte << 24)
    }

    /// Returns the irradiance that the ray brings from the samples' radiance, times 255.
    fn apply(self, radiance: &[Vec3A]) -> Vec3A {
        radiance[self.0 as usize & 0xff_ffff] * (self.0 >> 24) as f32
    }
}

/// What the first pass finds out about a sample.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct FirstPass {
    direct: DirectIrradiance,
    /// A rough estimate of the irradiance from area lights and the sky.
    emitted_and_sky: [f32; 3],
    neighbourhood: Neighbourhood,
    form_factors: [FormFactor; FORM_FACTOR_RAYS as usize],
}

impl FirstPass {
    fn new(scene: BakeScene, sample: &TexelSample, seed: u64) -> Self {
        let BakeScene { geometry, samples, lights } = scene;
        let receiver = &sample.receiver;
        let mut pass = Self::zeroed();
        if !sample.is_lit {
            return pass;
        }
        pass.neighbourhood.sight = sample.sight;
        let mut shadow_origins = Vec::new();
        for (neighbour, offset) in NEIGHBOURS.iter().enumerate() {
            let is_visible_diagonal = sample.sight.visible & 1 << neighbour != 0 && !offset.contains(&0);
            if let Some(other) = samples.neighbour(sample, neighbour).filter(|_| is_visible_diagonal) {
                // On a convex surface the line between two samples runs inside, so the origin is lifted out.
                let shift = (samples.list[other].receiver.position - receiver.position) * 0.3;
                let depth = shift.dot(receiver.geometric_normal).min(0.0);
                shadow_origins.push(receiver.position + shift - receiver.geometric_normal * depth);
            }
        }
        pass.direct = lights.direct_irradiance(geometry, receiver, &shadow_origins);
        let mut hits = 0;
        let gathered = gather(scene, receiver, FORM_FACTOR_RAYS, seed, |hit, transmittance| {
            pass.form_factors[hits] = FormFactor::new(hit, transmittance);
            hits += 1;
        });
        pass.emitted_and_sky = (gathered.emitted + gathered.sky).into();
        pass.neighbourhood.back_face_share = gathered.back_face_share;
        pass
    }

    /// Returns the sample's irradiance, given the radiance of all samples.
    fn irradiance(&self, radiance: &[Vec3A]) -> Vec3A {
        let reflected: Vec3A = self.form_factors.iter().map(|form_factor| form_factor.apply(radiance)).sum();
        Vec3A::from(self.direct.baked)
            + Vec3A::from(self.direct.live)
            + Vec3A::from(self.emitted_and_sky)
            + reflected / (255 * FORM_FACTOR_RAYS) as f32
    }
}

/// The irradiance that the final gather finds for a sample.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct FinalGather {
    emitted: [f32; 3],
    sky: [f32; 3],
    /// The irradiance from other surfaces.
    reflected: [f32; 3],
}

/// The irradiance at each sample, where the sky is the only light.
pub struct SkyIrradiance {
    pub direct: Vec<Vec3A>,
    pub bounced: Vec<Vec3A>,
}

pub struct Radiosity<'a> {
    scene: BakeScene<'a>,
    /// This list and the next two have an entry for each sample.
    first_pass: Vec<FirstPass>,
    pub neighbourhoods: Vec<Neighbourhood>,
    /// What it reflects.
    pub radiance: Vec<Vec3A>,
}

impl<'a> Radiosity<'a> {
    pub fn solve(scene: BakeScene<'a>, runner: &mut BatchRunner) -> Result<Self, Interruption> {
        let samples = &scene.samples.list;
        let first_pass =
            runner.map(samples.len(), FIRST_PASS_RAYS, |index| FirstPass::new(scene, &samples[index], index as u64))?;
        let neighbourhoods: Vec<_> = first_pass.iter().map(|pass| pass.neighbourhood).collect();

        let mut radiance = vec![Vec3A::ZERO; samples.len()];
        let mut last_total = 0.0;
        for _ in 0..MAX_BOUNCES {
            let passes = first_pass.par_iter().zip(samples);
            radiance = passes.map(|(pass, sample)| pass.irradiance(&radiance) * sample.albedo).collect();
            let total: f64 = radiance.iter().map(|radiance| f64::from(radiance.element_sum())).sum();
            runner.report_progress()?;
            if total - last_total <= CONVERGED * total {
                break;
            }
            last_total = total;
        }
        Ok(Self { scene, first_pass, neighbourhoods, radiance })
    }

    /// Returns whether a sample is in the open, with nothing between it and its neighbours.
    pub fn is_unobstructed(&self, sample: usize) -> bool {
        self.neighbourhoods[sample].sight.occluded == 0 && !self.neighbourhoods[sample].is_inside_solid()
    }

    /// Returns the baked irradiance at each sample, from so many rays.
    pub fn final_gather(&self, rays: u32, runner: &mut BatchRunner) -> Result<Vec<Vec3A>, Interruption> {
        let gathered = self.gather_all(rays, runner)?;
        // Indirect light is the noisier and has the less detail to lose, so it is filtered three times, and the area
        // lights' once.
        let indirect: Vec<Vec3A> = gathered.iter().map(|it| Vec3A::from(it.sky) + Vec3A::from(it.reflected)).collect();
        let mut irradiance = self.denoise(&self.denoise(&indirect));
        for (irradiance, gathered) in irradiance.iter_mut().zip(&gathered) {
            *irradiance += Vec3A::from(gathered.emitted);
        }
        let mut irradiance = self.denoise(&irradiance);
        for (irradiance, pass) in irradiance.iter_mut().zip(&self.first_pass) {
            *irradiance += Vec3A::from(pass.direct.baked);
        }
        Ok(irradiance)
    }

    /// Like [`Radiosity::final_gather`], for a sky alone.
    pub fn gather_sky(&self, rays: u32, runner: &mut BatchRunner) -> Result<SkyIrradiance, Interruption> {
        let gathered = self.gather_all(rays, runner)?;
        let filtered = |part: fn(&FinalGather) -> [f32; 3]| {
            let noisy: Vec<Vec3A> = gathered.iter().map(|gathered| part(gathered).into()).collect();
            self.denoise(&self.denoise(&self.denoise(&noisy)))
        };
        Ok(SkyIrradiance { direct: filtered(|it| it.sky), bounced: filtered(|it| it.reflected) })
    }

    fn gather_all(&self, rays: u32, runner: &mut BatchRunner) -> Result<Vec<FinalGather>, Interruption> {
        runner.map(self.first_pass.len(), final_gather_rays(rays), |index| self.gather_at(index, rays))
    }

    fn gather_at(&self, index: usize, rays: u32) -> FinalGather {
        let sample = &self.scene.samples.list[index];
        let pass = &self.first_pass[index];
        let is_sealed_in = pass.neighbourhood.back_face_share > 0.99 && pass.direct == DirectIrradiance::default();
        if !sample.is_lit || is_sealed_in {
            return FinalGather::zeroed();
        }
        let mut reflected = Vec3A::ZERO;
        let gathered = gather(self.scene, &sample.receiver, rays, !(index as u64), |hit, transmittance| {
            reflected += self.radiance[hit] * transmittance;
        });
        FinalGather {
            emitted: gathered.emitted.into(),
            sky: gathered.sky.into(),
            reflected: (reflected / rays as f32).into(),
        }
    }

    /// Applies a 3 by 3 binomial filter over those pairs of opposite neighbours that a sample can see. An even gradient
    /// stays as it is, up to the edge of its chart.
    fn denoise(&self, irradiance: &[Vec3A]) -> Vec<Vec3A> {
        let samples = self.scene.samples;
        let filter = |(index, sample): (usize, &TexelSample)| {
            let own = self.neighbourhoods[index];
            let usable = |neighbour: usize| {
                let other = samples.neighbour(sample, neighbour).filter(|_| own.sight.visible & 1 << neighbour != 0)?;
                (self.neighbourhoods[other].is_inside_solid() == own.is_inside_solid()).then_some(other)
            };
            let mut sum = irradiance[index].extend(1.0) * 4.0;
            for (neighbour, weight) in [1.0, 2.0, 1.0, 2.0].into_iter().enumerate() {
                if let Some((first, second)) = usable(neighbour).zip(usable(7 - neighbour)) {
                    sum += (irradiance[first] + irradiance[second]).extend(2.0) * weight;
                }
            }
            Vec3A::from_vec4(sum / sum.w)
        };
        samples.list.par_iter().enumerate().map(filter).collect()
    }
}
