//! Limits the share of its time that the frame's thread gives to work which can wait.

use std::time::{Duration, Instant};

/// Such work gets one part in so many of the time.
const TIME_DIVISOR: u32 = 3;

/// The most time that is saved up over a pause.
const MAX_ALLOWANCE: Duration = Duration::from_millis(50);

/// A token bucket of time. The allowance follows the time between calls, so it suits frames of any length.
#[derive(Default)]
pub struct Pacer {
    /// The instant up to which the time has been used, if there is work under way.
    used_until: Option<Instant>,
}

impl Pacer {
    /// Returns when the work that is about to start should end. That may be past.
    pub fn deadline(&mut self, now: Instant) -> Instant {
        let used_until = self.used_until.get_or_insert(now);
        if let Some(earliest) = now.checked_sub(MAX_ALLOWANCE * TIME_DIVISOR) {
            *used_until = earliest.max(*used_until);
        }
        now + now.saturating_duration_since(*used_until) / TIME_DIVISOR
    }

    pub fn charge(&mut self, work: Duration) {
        self.used_until = self.used_until.map(|until| until + work * TIME_DIVISOR);
    }

    /// Notes that no work is left, so that no time is saved up for the next.
    pub fn rest(&mut self) {
        self.used_until = None;
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn work_takes_a_third_of_frames_of_any_length_however_often_it_asks() {
        const SLICE: Duration = Duration::from_millis(1);
        for drawing in [10, 80].map(Duration::from_millis) {
            let mut pacer = Pacer::default();
            let mut now = Instant::now();
            let frame = |()| {
                let start = now;
                for _ in 0..5 {
                    let deadline = pacer.deadline(now);
                    while now < deadline {
                        now += SLICE;
                        pacer.charge(SLICE);
                    }
                }
                let work = now - start;
                now += drawing;
                work
            };
            let work = [(); 20].map(frame);
            assert!(work[5..].iter().all(|work| work.abs_diff(drawing / 2) <= SLICE), "{work:?}");
        }
    }
}
