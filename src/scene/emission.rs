//! When an emitter's particles are born.

use serde::{Deserialize, Serialize};
use vizir_formats::{particle::ParticleEffect, scene::Emitter};

/// An interval in which particles are born at a steady rate. Particle n is born when the count passes n.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct EmissionInterval {
    pub start: f64,
    /// The count at its start.
    pub count: f64,
    pub rate: f64,
}

impl EmissionInterval {
    /// The only interval of an emitter that no command has changed.
    pub fn stated(emitter: &Emitter, effect: &ParticleEffect) -> Self {
        // Horde3D waits for a free slot. Births are slowed to the rate that always finds one, which needs no history.
        let rate = emitter.rate.min(f64::from(emitter.max_count) / effect.longest_life()).max(0.0);
        Self { start: emitter.delay, count: 0.0, rate }
    }

    pub fn count_at(&self, time: f64) -> f64 {
        self.count + (time - self.start) * self.rate
    }
}

/// The births of an emitter whose rate the application sets. It has left the scene's clock, which may jump.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Emission {
    /// The emitter's own time minus the world's running time.
    pub offset: f64,
    /// The intervals in order. Those whose particles have all died are dropped.
    pub intervals: Vec<EmissionInterval>,
}

impl Emission {
    /// Changes to the emitter's new rate. The particles that are alive live on.
    pub fn change(&mut self, running: f64, emitter: &Emitter, effect: &ParticleEffect) {
        let start = running + self.offset;
        let rate = EmissionInterval::stated(emitter, effect).rate;
        let count = self.intervals.last().map_or(0.0, |last| last.count_at(start).max(last.count));
        self.intervals.retain(|interval| interval.start < start);
        self.intervals.push(EmissionInterval { start, count, rate });
        let past = self.intervals.partition_point(|interval| interval.start < start - effect.longest_life());
        self.intervals.drain(..past.saturating_sub(1));
    }
}
