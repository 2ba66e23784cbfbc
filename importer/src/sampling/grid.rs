//! The frame grid k / fps, and the rounding in files' times that hides it.

use super::keys::{Extrapolation, Keys};
use crate::limits;
use vizir_formats::Result;

/// Evenly spaced keys slower or faster than this were set by hand, not baked.
const BAKED_RATES: std::ops::RangeInclusive<f64> = 9.99..=1000.0;

/// A few evenly spaced keys are as likely set by hand as baked.
const BAKED_KEYS: usize = 10;

/// Keys with handles are set by hand, unless there are this many: Blender and Maya bake to them too.
const BAKED_KEYS_WITH_HANDLES: usize = 30;

/// How far, in frames, a time may be off the grid through rounding alone. Exporters write about six digits.
fn rounding_tolerance(frame: f64) -> f64 {
    (1e-5 * frame.abs()).clamp(0.02, 0.45)
}

/// Returns the rate of the longest baked curve among those of cameras, else among all, if any is baked.
pub fn frame_rate<'a>(of_cameras: impl Iterator<Item = &'a Keys>, all: impl Iterator<Item = &'a Keys>) -> Option<f64> {
    fn longest<'a>(curves: impl Iterator<Item = &'a Keys>) -> Option<f64> {
        let baked = curves.filter_map(|keys| Some((keys.times.len(), baked_rate(keys)?)));
        let (_, rate) = baked.reduce(|best, other| if other > best { other } else { best })?;
        Some(rate)
    }
    longest(of_cameras).or_else(|| longest(all))
}

/// Returns the rate at which keys were baked, if they were.
fn baked_rate(Keys { times, is_curved, .. }: &Keys) -> Option<f64> {
    let [first, .., last] = times.as_slice() else { return None };
    if times.len() < if *is_curved { BAKED_KEYS_WITH_HANDLES } else { BAKED_KEYS } {
        return None;
    }
    let measured = (times.len() - 1) as f64 / (last - first);
    let fits = |rate: f64| {
        let on_grid = |(index, time): (usize, &f64)| {
            ((time - first) * rate - index as f64).abs() <= rounding_tolerance(time * rate)
        };
        BAKED_RATES.contains(&rate) && times.iter().enumerate().all(on_grid)
    };
    // Television's rates are whole numbers slowed by a thousandth.
    let rates = [measured.round(), (measured * 1.001).round() / 1.001, measured];
    let close = |rate: f64| (rate / measured - 1.0).abs() < 2e-4;
    let likeliest = rates[..2].iter().copied().find(|&rate| close(rate) && fits(rate));
    likeliest.or_else(|| rates.into_iter().find(|&rate| fits(rate)))
}

/// Returns the grid point that one of `times` is a rounded form of, or else that time itself.
pub fn snapped(times: &[f64], index: usize, fps: f64) -> f64 {
    let time = times[index];
    let frame = (time * fps).round();
    let point = frame / fps;
    let off = (time - point).abs();
    let neighbours = &times[index.saturating_sub(1)..(index + 2).min(times.len())];
    let is_nearer = |other: &f64| {
        (other - point).abs() < off || (other - point) * (time - point) < 0.0 && (other - point).abs() == off
    };
    if off * fps <= rounding_tolerance(frame) && !neighbours.iter().any(is_nearer) { point } else { time }
}

/// A span of time in seconds. It is empty if it starts after it ends.
#[derive(Clone, Copy, PartialEq)]
pub struct Span {
    pub start: f64,
    pub end: f64,
}

impl Span {
    pub const EMPTY: Self = Self { start: f64::INFINITY, end: f64::NEG_INFINITY };

    pub fn of_keys(keys: &Keys, fps: f64) -> Self {
        let [start, end] = [0, keys.times.len() - 1].map(|key| snapped(&keys.times, key, fps));
        Self { start, end }
    }

    /// Returns the range that a file states, unless it is one that no clip could fill. Exporters leave junk there.
    pub fn stated(range: Option<[f64; 2]>, fps: f64) -> Option<Self> {
        let [start, end] = range?.map(|time| snapped(&[time], 0, fps));
        (start < end && (end - start) * fps < limits::TRACK_FRAMES as f64 - 2.0).then_some(Self { start, end })
    }

    pub fn union(self, other: Self) -> Self {
        Self { start: self.start.min(other.start), end: self.end.max(other.end) }
    }
}

/// A run of frames on the grid.
#[derive(Clone, Copy, PartialEq)]
pub struct FrameRange {
    /// The number of the first frame, which may be negative.
    first: f64,
    pub count: usize,
    pub fps: f64,
}

impl FrameRange {
    /// Returns the frames from the last at or before a span's start to the first at or after its end. For an empty span
    /// that is one frame, at time 0.
    pub fn covering(span: Span, fps: f64) -> Self {
        let first = (span.start * fps + 1e-6).floor();
        let last = (span.end * fps - 1e-6).ceil();
        match first <= last {
            true => Self { first, count: ((last - first) as usize).saturating_add(1), fps },
            false => Self { first: 0.0, count: 1, fps },
        }
    }

    /// Returns the frames that cover `least` and some curves. A curve that goes on past its keys runs as far as `whole`.
    pub fn of_curves<'a>(curves: impl Iterator<Item = &'a Keys>, least: Span, whole: Span, fps: f64) -> Result<Self> {
        let mut span = least;
        for keys in curves {
            let mut own = Span::of_keys(keys, fps);
            let [before, after] = keys.extrapolation.map(|kind| kind != Extrapolation::Constant && own.start < own.end);
            own.start = if before { own.start.min(whole.start) } else { own.start };
            own.end = if after { own.end.max(whole.end) } else { own.end };
            span = span.union(own);
            let frames = Self::covering(span, fps);
            if frames.count as u64 > limits::TRACK_FRAMES || !(span.start * fps - span.end * fps).is_finite() {
                let times = format!("keys from {} s to {} s", span.start, span.end);
                return Err(keys
                    .place
                    .limit_error(format!("{times} are past the limit of {} frames", limits::TRACK_FRAMES)));
            }
        }
        Ok(Self::covering(span, fps))
    }

    pub fn time(&self, frame: usize) -> f64 {
        (self.first + frame as f64) / self.fps
    }
}
