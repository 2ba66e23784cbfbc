//! The clear atmosphere, as it is seen from the ground (Hillaire, "A Scalable and Production Ready Sky and Atmosphere Rendering
//! Technique", 2020).
//!
//! Its transmittance and multiple-scattering LUTs are constants. So is all of a view ray but the sunlight along it, which makes
//! the sky-view LUT cheap enough for the CPU, where the ray tracer and the exposure need it too. Lengths are in kilometres.

use super::table::{SKY_VIEW_SIZE, Table, signed_sqrt, sky_view_direction};
use glam::{Vec2, Vec3A};
use std::sync::LazyLock;

const GROUND_RADIUS: f32 = 6360.0;
const THICKNESS: f32 = 100.0;
const GROUND_ALBEDO: f32 = 0.25;
pub const EYE_HEIGHT: f32 = 0.05;
/// The angular radius of the sun, and about that of the moon.
pub const DISC_RADIUS: f32 = 0.004_65;

/// This and the ozone are for the middles of sRGB's primaries. The paper's red of 680 nm makes twilight purple.
const RAYLEIGH: Vec3A = Vec3A::new(5.9e-3, 12.6e-3, 31e-3);
const RAYLEIGH_HEIGHT: f32 = 8.0;
/// Aerosols of a fine day, with an Ångström exponent of about 1. The paper's would give a visibility of over 200 km.
const MIE: Vec3A = Vec3A::new(44e-3, 52.6e-3, 64e-3);
const MIE_ALBEDO: f32 = 0.96;
const MIE_HEIGHT: f32 = 0.9;
const MIE_ASYMMETRY: f32 = 0.78;
/// The share that aerosols scatter evenly. One lobe would have too little to the sides, and leave the horizon dark.
const MIE_ISOTROPIC: f32 = 0.27;
/// The absorption at the peak of the ozone layer, which keeps the zenith blue in twilight.
const OZONE: Vec3A = Vec3A::new(2.2e-3, 1.6e-3, 0.05e-3);

/// The lowest sine of the sun's elevation that still lights any air in view.
const LOWEST_SUN: f32 = -0.36;

/// Returns the extinction per metre at the ground.
pub fn ground_extinction() -> Vec3A {
    (RAYLEIGH + MIE) / 1e3
}

/// The Henyey-Greenstein phase function, times 4π.
pub fn henyey_greenstein(cosine: f32, asymmetry: f32) -> f32 {
    let squared = 1.0 + asymmetry * (asymmetry - 2.0 * cosine);
    (1.0 - asymmetry * asymmetry) / (squared * squared.sqrt())
}

/// One step along a ray.
struct Step {
    distance: f32,
    radius: f32,
    /// Its row in the LUTs.
    row: f32,
    horizon: f32,
    /// The share of the light there that each kind of particle scatters, and that reaches the ray's start.
    rayleigh: Vec3A,
    mie: Vec3A,
}

/// A ray through the air, to the ground or to space.
struct AirRay {
    start_radius: f32,
    cos_zenith: f32,
    steps: Vec<Step>,
    transmittance: Vec3A,
    hits_ground: bool,
}

/// Returns the cosine of the zenith angle of the horizon at a height.
fn horizon(height: f32) -> f32 {
    -(height * (height + 2.0 * GROUND_RADIUS)).sqrt() / (GROUND_RADIUS + height)
}

fn row_of(height: f32) -> f32 {
    (height / THICKNESS).sqrt()
}

impl AirRay {
    /// Steps grow with the distance, as the air thins.
    fn new(height: f32, cos_zenith: f32, step_count: usize) -> Self {
        let start_radius = GROUND_RADIUS + height;
        let along = start_radius * cos_zenith;
        let half_chord =
            |shell: f32| (along * along + (shell - height) * (2.0 * GROUND_RADIUS + shell + height)).max(0.0).sqrt();
        let hits_ground = cos_zenith < horizon(height);
        let length = -along + if hits_ground { -half_chord(0.0) } else { half_chord(THICKNESS) };
        let distance_at = |step: f32| length * (step / step_count as f32).powi(2);
        let mut transmittance = Vec3A::ONE;
        let step = |index: usize| {
            let [start, distance, end] = [0.0, 0.5, 1.0].map(|part| distance_at(index as f32 + part));
            let radius = (start_radius * start_radius + distance * (distance + 2.0 * along)).sqrt();
            let height = (radius - GROUND_RADIUS).max(0.0);
            let rayleigh = RAYLEIGH * (-height / RAYLEIGH_HEIGHT).exp();
            let mie = MIE * (-height / MIE_HEIGHT).exp();
            let extinction = rayleigh + mie + OZONE * (1.0 - (height - 25.0).abs() / 15.0).max(0.0);
            let passed = (extinction * (start - end)).exp();
            let weight = transmittance * (1.0 - passed) / extinction;
            transmittance *= passed;
            let (rayleigh, mie) = (weight * rayleigh, weight * mie * MIE_ALBEDO);
            Step { distance, radius, row: row_of(height), horizon: horizon(height), rayleigh, mie }
        };
        let steps = (0..step_count).map(step).collect();
        Self { start_radius, cos_zenith, steps, transmittance, hits_ground }
    }

    /// Returns the cosine of its angle to a sun at an azimuth from it.
    fn cos_to_sun(&self, sun_up: f32, cos_azimuth: f32) -> f32 {
        let level = ((1.0 - sun_up * sun_up) * (1.0 - self.cos_zenith * self.cos_zenith)).max(0.0).sqrt();
        sun_up * self.cos_zenith + level * cos_azimuth
    }

    /// Returns each step with the sine of the sun's elevation there.
    fn under_sun(&self, sun_up: f32, cos_to_sun: f32) -> impl Iterator<Item = (&Step, f32)> {
        self.steps
            .iter()
            .map(move |step| (step, (self.start_radius * sun_up + step.distance * cos_to_sun) / step.radius))
    }
}

pub struct Atmosphere {
    transmittance: Table,
    multiple_scattering: Table,
    /// One for each row of the sky-view LUT, from the horizon up.
    view_rays: Vec<AirRay>,
}

pub static ATMOSPHERE: LazyLock<Atmosphere> = LazyLock::new(Atmosphere::new);

impl Atmosphere {
    fn new() -> Self {
        let height_of = |row: f32| THICKNESS * row * row;
        let transmittance = Table::from_fn([48, 32], |uv| {
            let horizon = horizon(height_of(uv.y));
            AirRay::new(height_of(uv.y), horizon + (1.0 - horizon) * uv.x * uv.x, 32).transmittance
        });
        let rows = SKY_VIEW_SIZE[1] / 2;
        let view_ray = |row: usize| AirRay::new(EYE_HEIGHT, (row as f32 / rows as f32).powi(2), 20);
        let view_rays = (0..=rows).map(view_ray).collect();
        let mut atmosphere = Self { multiple_scattering: Table::new([0; 2], []), transmittance, view_rays };

        const SIZE: [usize; 2] = [64, 12];
        let mut values = Vec::new();
        for row in 0..SIZE[1] {
            let height = height_of(row as f32 / (SIZE[1] - 1) as f32).max(EYE_HEIGHT);
            // Twilight comes from near the horizon, so the rays are densest there.
            let ray = |index: i8| {
                let root = (f32::from(index) + 0.5) / 5.0;
                (AirRay::new(height, root * root.abs(), 10), root.abs() / 5.0)
            };
            let rays: Vec<_> = (-5..5).map(ray).collect();
            let lowest = signed_sqrt(LOWEST_SUN);
            let roots = (0..SIZE[0]).map(|column| lowest + (1.0 - lowest) * column as f32 / (SIZE[0] - 1) as f32);
            values.extend(roots.map(|root| atmosphere.higher_orders(&rays, root * root.abs())));
        }
        atmosphere.multiple_scattering = Table::new(SIZE, values);
        atmosphere
    }

    /// Returns the mean radiance of all orders of scattering at a point, times 4π. Each ray has its share of the sphere.
    fn higher_orders(&self, rays: &[(AirRay, f32)], sun_up: f32) -> Vec3A {
        const COS_AZIMUTHS: [f32; 3] = [-0.866, 0.0, 0.866];
        let mut first_order = Vec3A::ZERO;
        let mut transfer = Vec3A::ZERO;
        for (ray, share) in rays {
            transfer += *share * ray.steps.iter().map(|step| step.rayleigh + step.mie).sum::<Vec3A>();
            for cos_azimuth in COS_AZIMUTHS {
                let steps = ray.under_sun(sun_up, ray.cos_to_sun(sun_up, cos_azimuth));
                let scattered =
                    steps.map(|(step, up)| (step.rayleigh + step.mie) * self.sunlight(step.row, step.horizon, up));
                first_order += share / COS_AZIMUTHS.len() as f32 * scattered.sum::<Vec3A>();
            }
            if ray.hits_ground {
                let reflected = 4.0 * GROUND_ALBEDO * sun_up.max(0.0) * self.transmittance(0.0, sun_up);
                first_order += *share * ray.transmittance * reflected;
            }
        }
        first_order / (1.0 - transfer)
    }

    #[inline]
    fn sunlight(&self, row: f32, horizon: f32, sun_up: f32) -> Vec3A {
        let risen_share = (0.5 + (sun_up - horizon) / (2.0 * DISC_RADIUS)).min(1.0);
        if risen_share <= 0.0 {
            return Vec3A::ZERO;
        }
        risen_share * self.transmittance.at(Vec2::new(((sun_up - horizon) / (1.0 - horizon)).max(0.0).sqrt(), row))
    }

    /// Returns the share of the sun's or the moon's light that reaches a height. `up` is the sine of its elevation.
    pub fn transmittance(&self, height: f32, up: f32) -> Vec3A {
        self.sunlight(row_of(height), horizon(height), up)
    }

    /// Returns π times the sky's radiance at a point of the sky-view LUT, under a sun of one lux. Rows below the horizon repeat it.
    pub fn radiance(&self, uv: Vec2, sun_up: f32) -> Vec3A {
        if sun_up < LOWEST_SUN {
            return Vec3A::ZERO;
        }
        let ray = &self.view_rays[((2.0 * uv.y - 1.0) * (self.view_rays.len() - 1) as f32).round() as usize];
        let cosine = ray.cos_to_sun(sun_up, sky_view_direction(uv.with_y(0.5), Vec2::X).x);
        let rayleigh_phase = 0.75 * (1.0 + cosine * cosine);
        let mie_phase = MIE_ISOTROPIC + (1.0 - MIE_ISOTROPIC) * henyey_greenstein(cosine, MIE_ASYMMETRY);
        let lowest = signed_sqrt(LOWEST_SUN);
        let scattered = ray.under_sun(sun_up, cosine).map(|(step, up)| {
            let multiple =
                self.multiple_scattering.at(Vec2::new((signed_sqrt(up) - lowest) / (1.0 - lowest), step.row));
            let single = self.sunlight(step.row, step.horizon, up);
            (step.rayleigh * rayleigh_phase + step.mie * mie_phase) * single + (step.rayleigh + step.mie) * multiple
        });
        scattered.sum::<Vec3A>() / 4.0
    }
}
