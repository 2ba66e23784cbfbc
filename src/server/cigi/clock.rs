//! Turns a host's timestamps into times of the engine's clock.
//!
//! The two clocks have no common origin, so the quickest message so far is taken to have had no delay. What is left is
//! the jitter of the network and of the host's frames, which is what makes motion uneven.

use vizir_formats::cigi::IgControl;

/// The unit of a timestamp, in seconds.
const TICK: f64 = 1e-5;

/// The share by which the host's clock may be slower than ours. Quartz clocks differ by a tenth of this.
const DRIFT: f64 = 1e-3;

/// A message that seems older than this, in seconds, is from a host whose clock has stood still or been set back.
const MAX_DELAY: f64 = 0.25;

#[derive(Default)]
pub struct HostClock {
    last: Option<Reading>,
}

#[derive(Clone, Copy)]
struct Reading {
    frame: u32,
    ticks: u32,
    /// On the engine's clock.
    time: f64,
}

impl HostClock {
    /// Returns the engine's time at which a message that arrived `now` was sent, unless its timestamp is missing or
    /// stands still. Messages must be given in order.
    pub fn time_of(&mut self, control: &IgControl, now: f64) -> Option<f64> {
        let ticks = control.ticks?;
        if self.last.is_some_and(|last| last.ticks == ticks && last.frame != control.frame) {
            return None;
        }
        // The count wraps after 12 hours.
        let expected =
            self.last.map(|last| last.time + f64::from(ticks.wrapping_sub(last.ticks)) * TICK * (1.0 + DRIFT));
        let time = expected.filter(|time| now - time <= MAX_DELAY).map_or(now, |time| time.min(now));
        self.last = Some(Reading { frame: control.frame, ticks, time });
        Some(time)
    }
}
