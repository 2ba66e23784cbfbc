//! The timing of one curve: when it has keys, where it jumps and how it repeats.

use super::grid;
use vizir_formats::{Result, SourceLocation};

/// What a curve does outside its keys.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub enum Extrapolation {
    #[default]
    Constant,
    /// It goes on at the slope of its end.
    Linear,
    Cycle,
    /// Each cycle starts at the value where the one before it ended.
    CycleRelative,
    Oscillate,
}

/// The timing of one curve. Its values stay with the reader.
#[derive(Clone, Default)]
pub struct Keys {
    pub place: SourceLocation,
    /// In seconds: at least one, and never decreasing.
    pub times: Vec<f64>,
    /// Whether any two keys are joined by a curve, and not by a line or a step.
    pub is_curved: bool,
    /// The indices of the keys that the value jumps to, in rising order: where a step ends on another value, or where two
    /// keys share a time.
    pub jumps: Vec<usize>,
    /// Before the first key, and after the last.
    pub extrapolation: [Extrapolation; 2],
    /// Whether the last value differs from the first, so that a cycle starts with a jump.
    pub is_open: bool,
}

/// A time, mapped into the keys of a curve.
pub struct Cycle {
    /// `Constant` within the keys.
    pub extrapolation: Extrapolation,
    /// Which repetition of the keys the time falls in; 0 for the keys themselves.
    pub number: f64,
    /// The time within the keys that stands for it, if they repeat.
    pub time: f64,
    is_reversed: bool,
}

impl Keys {
    /// The times of the first and last key.
    pub fn span(&self) -> [f64; 2] {
        [self.times[0], self.times[self.times.len() - 1]]
    }

    /// Takes the rounding out of the times that stand for frames at `fps`, so that a baked key is sampled exactly.
    pub fn snap(&mut self, fps: f64) {
        self.times = (0..self.times.len()).map(|key| grid::snapped(&self.times, key, fps)).collect();
    }

    pub fn cycle(&self, time: f64) -> Cycle {
        let [start, end] = self.span();
        let is_within = start == end || (start..=end).contains(&time);
        let extrapolation =
            if is_within { Extrapolation::Constant } else { self.extrapolation[usize::from(time > end)] };
        if matches!(extrapolation, Extrapolation::Constant | Extrapolation::Linear) {
            return Cycle { extrapolation, number: 0.0, time, is_reversed: false };
        }
        // A frame on the seam belongs to the new cycle, however the division rounds.
        let number = ((time - start) / (end - start) + 1e-9).floor();
        let within = (time - start - number * (end - start)).clamp(0.0, end - start);
        let is_reversed = extrapolation == Extrapolation::Oscillate && number % 2.0 != 0.0;
        Cycle { extrapolation, number, time: if is_reversed { end - within } else { start + within }, is_reversed }
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.times.is_empty() || !self.times.is_sorted() || !self.span().iter().all(|time| time.is_finite()) {
            return Err(self.place.error("a curve needs keys whose times are numbers in rising order"));
        }
        Ok(())
    }

    /// Returns the time after which the curve repeats before its keys, on side 0, or after them, on side 1.
    pub(super) fn period(&self, side: usize) -> Option<f64> {
        let [start, end] = self.span();
        match self.extrapolation[side] {
            _ if start == end => None,
            Extrapolation::Constant | Extrapolation::Linear => None,
            Extrapolation::Cycle | Extrapolation::CycleRelative => Some(end - start),
            Extrapolation::Oscillate => Some(2.0 * (end - start)),
        }
    }

    pub(super) fn can_jump(&self) -> bool {
        !self.jumps.is_empty() || self.is_open && self.extrapolation.contains(&Extrapolation::Cycle)
    }

    /// Returns whether the value jumps after the time `from`, up to and including `to`.
    pub(super) fn jumps_between(&self, from: f64, to: f64) -> bool {
        let passed = |time: f64| self.jumps.partition_point(|&key| self.times[key] <= time);
        let [start, end] = self.span();
        let [from, to] = [from, to].map(|time| self.cycle(time));
        if from.number == to.number {
            return passed(from.time) != passed(to.time);
        }
        let leaves = if from.is_reversed { start } else { end };
        let enters = if to.is_reversed { end } else { start };
        self.is_open && [from.extrapolation, to.extrapolation].contains(&Extrapolation::Cycle)
            || passed(from.time) != passed(leaves)
            || passed(enters) != passed(to.time)
    }
}
