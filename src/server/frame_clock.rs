//! Advances an engine by the wall clock.

use crate::engine::Engine;
use std::time::{Duration, Instant};

/// The longest step of an engine that cannot keep up. Blocks fall by one layer in it.
const MAX_OVERLOADED_STEP: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct FrameClock {
    last_advance: Option<Instant>,
    overloaded_until: Option<Instant>,
}

impl FrameClock {
    /// Advances by the time since the last call. While steps are slow to simulate, as in a landslide, they are capped:
    /// each would otherwise be longer than the last (the "spiral of death").
    pub fn advance(&mut self, engine: &mut Engine) {
        let now = Instant::now();
        let step = now - self.last_advance.replace(now).unwrap_or(now);
        let is_overloaded = self.overloaded_until.is_some_and(|until| now < until);
        engine.pass_time(if is_overloaded { step.min(MAX_OVERLOADED_STEP) } else { step });
        let cost = now.elapsed();
        if cost > MAX_OVERLOADED_STEP / 2 {
            self.overloaded_until = Some(now + 10 * cost);
        }
    }
}
