//! A track before it is sampled: the channels that drive one target, one after another.

use super::{
    channels::{Channel, Evaluate},
    grid::{self, FrameRange, Span},
    keys::Keys,
};
use crate::source::Optics;
use glam::{DAffine3, DVec3};
use rustc_hash::FxHashSet;
use std::{borrow::Cow, ops::Range};
use vizir_formats::SourceLocation;

/// The most cycles of a curve that are tried as the period of its track.
const MOST_CYCLES: u32 = 12;

/// A channel, with the span of its take.
struct Segment<'a, T, V> {
    span: Span,
    channel: &'a Channel<'a, T, V>,
}

/// At least one segment. They are in order and do not overlap, and each runs on until the next starts.
pub struct Track<'a, T, V>(Vec<Segment<'a, T, V>>);

impl<'a, T, V> Track<'a, T, V> {
    pub fn new(channel: &'a Channel<'a, T, V>, span: Span) -> Self {
        Self(vec![Segment { span, channel }])
    }

    pub fn target(&self) -> &'a T {
        &self.0[0].channel.target
    }

    pub fn place(&self) -> &'a SourceLocation {
        &self.0[0].channel.place
    }

    pub fn keys(&self) -> impl Iterator<Item = &'a Keys> {
        self.0.iter().flat_map(|segment| segment.channel.keys())
    }

    /// Returns whether a channel would drive the target at the same time as one that has other curves.
    pub fn competes_with(&self, channel: &Channel<T, V>, span: Span) -> bool {
        let addresses = |channel: &Channel<T, V>| channel.keys().map(std::ptr::from_ref).collect::<FxHashSet<_>>();
        let own = addresses(channel);
        let mut others = self.0[self.overlapping(span)].iter().map(|segment| addresses(segment.channel));
        others.any(|other| !own.is_subset(&other) && !own.is_superset(&other))
    }

    /// Adds a channel that does not compete. Of those that overlap, the one with the most curves stands for all.
    pub fn insert(&mut self, channel: &'a Channel<'a, T, V>, span: Span) {
        let overlapping = self.overlapping(span);
        let start = overlapping.start;
        let merged = self.0.drain(overlapping).fold(Segment { span, channel }, |merged, other| Segment {
            span: merged.span.union(other.span),
            channel: std::cmp::max_by_key(merged.channel, other.channel, |channel| channel.curves.len()),
        });
        self.0.insert(start, merged);
    }

    fn overlapping(&self, span: Span) -> Range<usize> {
        let first = self.0.partition_point(|segment| segment.span.end < span.start);
        first..first + self.0[first..].partition_point(|segment| segment.span.start <= span.end)
    }

    pub fn sampler(&self, fps: f64) -> TrackSampler<'a, V> {
        let segment = |&Segment { span, channel }: &Segment<'a, T, V>| SnappedSegment {
            start: span.start,
            curves: channel.keys().map(|keys| SnappedCurve::new(keys, fps)).collect(),
            at: &*channel.at,
        };
        TrackSampler(self.0.iter().map(segment).collect())
    }
}

/// A curve whose keys have been moved onto the frames that they stand for.
struct SnappedCurve<'a> {
    snapped: Cow<'a, Keys>,
    stated_times: &'a [f64],
}

impl<'a> SnappedCurve<'a> {
    fn new(keys: &'a Keys, fps: f64) -> Self {
        let mut snapped = Cow::Borrowed(keys);
        if (0..keys.times.len()).any(|key| grid::snapped(&keys.times, key, fps) != keys.times[key]) {
            snapped.to_mut().snap(fps);
        }
        Self { snapped, stated_times: &keys.times }
    }

    /// Returns the time that the file states for the key at a frame's time, if a key may have been moved there.
    fn stated_time(&self, time: f64) -> Option<f64> {
        let Cow::Owned(Keys { times, .. }) = &self.snapped else { return None };
        let key = times.partition_point(|&key| key <= time).checked_sub(1)?;
        (times[key] == time).then(|| self.stated_times[key])
    }
}

struct SnappedSegment<'a, V> {
    start: f64,
    curves: Vec<SnappedCurve<'a>>,
    at: &'a (dyn Evaluate<V> + 'a),
}

impl<V> SnappedSegment<'_, V> {
    /// A frame on a key is evaluated at the key's own time, since rounding may have put that just after the frame.
    fn at(&self, time: f64) -> V {
        (self.at)(self.curves.iter().filter_map(|curve| curve.stated_time(time)).reduce(f64::max).unwrap_or(time))
    }
}

/// Evaluates a track on a grid of frames.
pub struct TrackSampler<'a, V>(Vec<SnappedSegment<'a, V>>);

impl<V: Continuous> TrackSampler<'_, V> {
    fn index_at(&self, time: f64) -> usize {
        self.0[1..].partition_point(|segment| segment.start <= time)
    }

    pub fn at(&self, time: f64) -> V {
        self.0[self.index_at(time)].at(time)
    }

    /// Returns the frames, in order, that are reached by a jump from the frame before.
    pub fn cuts(&self, frames: FrameRange) -> Vec<u32> {
        let jumping = |segment: usize| self.0[segment].curves.iter().filter(|curve| curve.snapped.can_jump());
        if self.0.len() == 1 && jumping(0).next().is_none() {
            return Vec::new();
        }
        let is_cut = |&frame: &usize| {
            let [from, to] = [frame - 1, frame].map(|frame| frames.time(frame));
            let [leaves, enters] = [from, to].map(|time| self.index_at(time));
            let seam = self.0[enters].start;
            leaves != enters && !(self.0[leaves].at)(seam).meets(&(self.0[enters].at)(seam))
                || jumping(leaves).chain(jumping(enters)).any(|curve| curve.snapped.jumps_between(from, to))
        };
        (1..frames.count).filter(is_cut).map(|frame| frame as u32).collect()
    }

    /// Returns how many of the first frames repeat before them, and how many of the last ones after them, or 0.
    pub fn periods(&self, frames: FrameRange) -> [u32; 2] {
        [0, 1].map(|side| {
            let segment = &self.0[side * (self.0.len() - 1)];
            let longest = segment.curves.iter().filter_map(|curve| curve.snapped.period(side)).reduce(f64::max);
            let Some(longest) = longest else { return 0 };
            let last = frames.count as i64 - 1;
            let at = |frame: i64| self.at(frames.time(0) + frame as f64 / frames.fps);
            let repeats = |&period: &i64| {
                let start = if side == 0 { 0 } else { last - period };
                let outside = if side == 0 { -period..0 } else { last + 1..last + period + 1 };
                outside.into_iter().all(|frame| at(frame).meets(&at(start + (frame - start).rem_euclid(period))))
            };
            // Curves of different lengths, or a turn by steps, come round only after several of the longest.
            let lengths = (1..=MOST_CYCLES).map(|cycles| f64::from(cycles) * longest * frames.fps);
            let whole = lengths.filter(|length| (length - length.round()).abs() < 1e-3).map(|it| it.round() as i64);
            whole.filter(|period| (1..=last).contains(period)).find(repeats).unwrap_or(0) as u32
        })
    }
}

/// A value that one take can leave where the next picks it up.
pub trait Continuous {
    /// Whether the two are equal but for rounding.
    fn meets(&self, other: &Self) -> bool;
}

/// Exporters write about six digits.
const SEAM_TOLERANCE: f64 = 1e-4;

impl Continuous for DAffine3 {
    fn meets(&self, other: &Self) -> bool {
        self.abs_diff_eq(*other, SEAM_TOLERANCE)
    }
}

impl Continuous for DVec3 {
    fn meets(&self, other: &Self) -> bool {
        self.abs_diff_eq(*other, SEAM_TOLERANCE)
    }
}

impl Continuous for Optics {
    fn meets(&self, other: &Self) -> bool {
        self == other
    }
}
