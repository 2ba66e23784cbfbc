//! Lets an engine's time pass by the clock.

use crate::engine::Engine;
use std::time::{Duration, Instant};

/// The longest step of an engine that cannot keep up. Blocks fall by one layer in it.
const STRIDE: Duration = Duration::from_millis(100);

#[derive(Default)]
pub struct Pace {
    /// When time last passed.
    then: Option<Instant>,
    /// Until then the engine counts as too slow.
    strained: Option<Instant>,
}

impl Pace {
    /// Where steps take long to work out, as in a landslide, time slows down. Each would else be longer than the last.
    pub fn advance(&mut self, engine: &mut Engine) {
        let now = Instant::now();
        let step = now - self.then.replace(now).unwrap_or(now);
        engine.advance(if self.strained.is_some_and(|until| now < until) { step.min(STRIDE) } else { step });
        let cost = now.elapsed();
        if cost > STRIDE / 2 {
            self.strained = Some(now + 10 * cost);
        }
    }
}
