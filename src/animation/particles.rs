//! Particles in closed form: each one's whole life follows from the emitter's seed and its number.
//!
//! So any time can be shown at once, and playing backwards is exact.

use crate::{model::sky::Sky, scene::emission::EmissionInterval};
use glam::{DAffine3, DQuat, DVec3, EulerRot};
use vizir_formats::{
    particle::{ParticleEffect, Quantity},
    scene::Emitter,
};

/// The time over which an emitter's velocity is measured, in seconds.
const VELOCITY_INTERVAL: f64 = 0.02;

pub struct Particle {
    /// In scene space.
    pub position: DVec3,
    /// The full width, in metres.
    pub size: f64,
    /// In radians.
    pub angle: f64,
    pub color: [f64; 4],
}

/// The wind that carries an emitter's particles.
#[derive(Clone, Copy)]
pub struct Wind<'a> {
    pub sky: &'a Sky,
    /// The share of it that those born out of doors take up, unless the emitter states one.
    pub default_factor: f64,
}

/// Returns the particles that are alive at `time`. `world_at` returns the emitter's transform at any time.
pub fn alive(
    emitter: &Emitter,
    effect: &ParticleEffect,
    intervals: &[EmissionInterval],
    time: f64,
    wind: Option<Wind>,
    world_at: impl Fn(f64) -> DAffine3,
) -> impl Iterator<Item = Particle> {
    let slots = f64::from(emitter.max_count);
    let seed = u64::from(emitter.seed.unwrap_or(0));
    let total = if emitter.respawn_count < 0.0 { f64::INFINITY } else { slots * emitter.respawn_count };
    // The number and birth time of each particle that may still be alive.
    let births = intervals.iter().enumerate().filter(move |(_, it)| it.rate > 0.0 && it.start <= time).flat_map(
        move |(index, interval)| {
            let end = intervals
                .get(index + 1)
                .map_or(interval.count_at(time).floor() + 1.0, |next| next.count.ceil())
                .min(total);
            let first = interval.count_at(time - effect.longest_life()).max(interval.count).ceil().max(end - slots);
            (first as u64..end as u64).map(move |particle_number| {
                (particle_number, interval.start + (particle_number as f64 - interval.count) / interval.rate)
            })
        },
    );
    // Most emitters stand still, and so need one look at the interiors.
    let (mut birthplace, mut is_indoors) = (None, false);
    births.filter_map(move |(particle_number, birth)| {
        let mut random = fastrand::Rng::with_seed(particle_number.wrapping_mul(0x9E37_79B9_7F4A_7C15) ^ seed << 32);
        let mut uniform = |[low, high]: [f64; 2]| low + (high - low) * random.f64();
        let life = uniform(effect.life);
        let age = (time - birth).max(0.0);
        if age >= life {
            return None;
        }
        let birth_values = effect.channels.map(|channel| uniform(channel.start));
        let change = |quantity: Quantity| (effect.channels[quantity as usize].end_rate - 1.0) * age / life;
        let value = |quantity: Quantity| birth_values[quantity as usize] * (1.0 + change(quantity));
        let integral = |quantity: Quantity| birth_values[quantity as usize] * (1.0 + change(quantity) / 2.0) * age;

        let [x, y, z] = [(); 3].map(|()| uniform([-0.5, 0.5]) * emitter.spread.to_radians());
        let world = world_at(birth);
        let direction = world.matrix3 * (DQuat::from_euler(EulerRot::YXZ, y, x, z) * DVec3::NEG_Z);
        let mut position = world.translation + direction.normalize_or_zero() * integral(Quantity::MoveVel);
        position += DVec3::from(emitter.force) * age;
        if let Some(Wind { sky, default_factor }) = wind {
            if birthplace.replace(world.translation) != Some(world.translation) {
                is_indoors = sky.interiors.contains(world.translation);
            }
            position +=
                emitter.wind_factor.unwrap_or(if is_indoors { 0.0 } else { default_factor }) * sky.drift_over(age);
        }
        if birth_values[Quantity::Drag as usize] != 0.0 {
            let velocity = (world.translation - world_at(birth - VELOCITY_INTERVAL).translation) / VELOCITY_INTERVAL;
            position += velocity * integral(Quantity::Drag);
        }
        Some(Particle {
            position,
            size: 2.0 * value(Quantity::Size),
            angle: (uniform([0.0, 360.0]) + integral(Quantity::RotVel)).to_radians(),
            color: [Quantity::ColR, Quantity::ColG, Quantity::ColB, Quantity::ColA].map(value),
        })
    })
}
