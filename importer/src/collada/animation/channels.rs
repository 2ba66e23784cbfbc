//! Every `<channel>` of the file, by the element that it animates.

use super::{
    address::{self, Selection},
    curve::{Curve, Jumps},
    frames::{self, FrameRange},
};
use crate::{
    collada::{transform::arity, xml::Element},
    limits, parallel,
};
use rustc_hash::FxHashMap;
use vizir_formats::{Result, WarningKind, Warnings, track::DEFAULT_FPS};

/// The parts of a lens that can move.
pub const LENS_VALUES: [&str; 5] = ["xfov", "yfov", "xmag", "ymag", "aspect_ratio"];

pub struct Channel<'a> {
    pub element: Element<'a>,
    selection: Selection,
    curve: Curve,
    /// An earlier channel animates the same numbers, until this one's first key.
    takes_over: bool,
}

impl Channel<'_> {
    /// Whether it animates the number of this index.
    pub fn animates(&self, index: usize) -> bool {
        (self.first()..self.first() + self.curve.width()).contains(&index)
    }

    fn first(&self) -> usize {
        if let Selection::Index(index) = self.selection { index } else { 0 }
    }
}

/// Returns the frames from the last at or before the first key to the first at or after the last key. With no keys that
/// is one frame, at time 0.
pub fn frame_range<'a>(channels: impl Iterator<Item = &'a Channel<'a>>, fps: f64) -> Result<FrameRange> {
    let mut first = f64::INFINITY;
    let mut last = f64::NEG_INFINITY;
    for channel in channels {
        let [start, end] = channel.curve.span();
        first = first.min((start * fps + 1e-6).floor());
        last = last.max((end * fps - 1e-6).ceil());
        if last - first >= limits::TRACK_FRAMES as f64 || !(last - first).is_finite() {
            let keys = format!("keys from {} s to {} s", first / fps, last / fps);
            return Err(channel
                .element
                .limit_error(format!("{keys} are past the limit of {} frames", limits::TRACK_FRAMES)));
        }
    }
    Ok(if first <= last {
        FrameRange { first, count: (last - first) as usize + 1, fps }
    } else {
        FrameRange { first: 0.0, count: 1, fps }
    })
}

/// Returns the frames, in order, that some channel reaches by a jump from the frame before.
pub fn cuts<'a>(channels: impl Iterator<Item = &'a Channel<'a>>, frames: FrameRange) -> Vec<u32> {
    let curves: Vec<Jumps> = channels.filter_map(|channel| channel.curve.jumps()).collect();
    let is_cut = |&frame: &usize| curves.iter().any(|jumps| jumps.between(frames.time(frame - 1), frames.time(frame)));
    (1..frames.count).filter(is_cut).map(|frame| frame as u32).collect()
}

/// Replaces the static `values` of an element by what its channels give at `time`.
pub fn apply_channels(channels: &[Channel], time: f64, values: &mut [f64]) {
    for channel in channels.iter().filter(|channel| !channel.takes_over || time >= channel.curve.span()[0]) {
        let first = channel.first();
        let end = values.len().min(first + channel.curve.width());
        if first < end {
            channel.curve.evaluate(time, &mut values[first..end]);
        }
    }
}

#[derive(Default)]
pub struct Channels<'a> {
    by_target: FxHashMap<Element<'a>, Vec<Channel<'a>>>,
}

impl<'a> Channels<'a> {
    pub fn read(root: Element<'a>, warnings: &mut Warnings) -> Result<Self> {
        let animations = root.all("library_animations").flat_map(Element::descendants);
        let elements: Vec<_> = animations.filter(|element| element.name() == "channel").collect();
        let mut channels = Self::default();
        let targeted = parallel::map(&elements, warnings, |&element, warnings| read_channel(root, element, warnings))?;
        for (target, channel) in targeted.into_iter().flatten() {
            channels.by_target.entry(target).or_default().push(channel);
        }
        channels.by_target.values_mut().for_each(|channels| put_in_order(channels));
        for behavior in root.all("library_animations").flat_map(Element::descendants) {
            if matches!(behavior.name(), "pre_infinity" | "post_infinity") && behavior.text() != "CONSTANT" {
                behavior.warn(warnings, WarningKind::Curve, "a curve's repetition is left out; it holds its end keys");
            }
        }
        Ok(channels)
    }

    /// Returns the channels that animate an element.
    pub fn on(&self, target: Element<'a>) -> &[Channel<'a>] {
        self.by_target.get(&target).map_or(&[], Vec::as_slice)
    }

    /// Returns the rate of the longest baked curve among those that animate `preferred`, else among all, else the
    /// default.
    pub fn baked_rate(&self, preferred: impl Iterator<Item = Element<'a>>) -> f64 {
        fn longest<'c>(channels: impl Iterator<Item = &'c Channel<'c>>) -> Option<f64> {
            let keys_and_rate =
                |curve: &Curve| Some((curve.times.len(), frames::baked_rate(&curve.times, curve.has_handles())?));
            let baked = channels.filter_map(|channel| keys_and_rate(&channel.curve));
            let (_, rate) = baked.reduce(|best, other| if other > best { other } else { best })?;
            Some(rate)
        }
        let preferred = longest(preferred.flat_map(|target| self.on(target)));
        preferred.or_else(|| longest(self.by_target.values().flatten())).unwrap_or(DEFAULT_FPS)
    }

    /// Takes the rounding out of the keys' times.
    pub fn snap_to_frames(&mut self, fps: f64) {
        self.by_target.values_mut().flatten().for_each(|channel| frames::snap(&mut channel.curve.times, fps));
    }
}

fn read_channel<'a>(
    root: Element<'a>,
    element: Element<'a>,
    warnings: &mut Warnings,
) -> Result<Option<(Element<'a>, Channel<'a>)>> {
    let path = element.attribute("target").unwrap_or_default();
    let skip = |warnings: &mut Warnings, why: &str| {
        element.warn(warnings, WarningKind::Channel, format!("the channel for \"{path}\" is left out: {why}"));
        Ok(None)
    };
    let Some((target, mut selection)) = address::resolve(root, path) else {
        return skip(warnings, "the file has nothing of that name");
    };
    // Morph weights are addressed by their source or by its array.
    let target = if target.name() == "float_array" { target.parent() } else { target };
    let size = match (target.name(), target.parent().name()) {
        ("source", "morph") => Some(usize::MAX),
        (name, "node") => arity(name),
        (name, "perspective" | "orthographic") => LENS_VALUES.contains(&name).then_some(1),
        _ => None,
    };
    let Some(size) = size else {
        return skip(warnings, "only transforms, lenses and morph weights can move");
    };
    let Some(sampler) = element.link_or_warn("source", "sampler", warnings) else { return Ok(None) };
    let Some(curve) = Curve::read(sampler, warnings)? else { return skip(warnings, "it has no keys") };
    if selection == Selection::Whole && target.name() == "rotate" && curve.width() == 1 {
        selection = Selection::Index(3);
    }
    let fits = match selection {
        Selection::Whole => curve.width() == size || size == usize::MAX,
        Selection::Index(index) => index + curve.width() <= size,
        Selection::Cell(first, second) => size == 16 && first < 4 && second < 4 && curve.width() == 1,
    };
    if !fits {
        return skip(warnings, &format!("its values do not fit a <{}>", target.name()));
    }
    Ok(Some((target, Channel { element, selection, curve, takes_over: false })))
}

/// Turns the cells of one element's channels into indices, and puts the channels in the order in which they apply.
fn put_in_order(channels: &mut [Channel]) {
    // Most exporters write (column)(row). If that would animate the bottom row, this one writes (row)(column).
    let row_first = channels
        .iter()
        .any(|channel| matches!(channel.selection, Selection::Cell(0..3, 3)) && !channel.curve.is_zero());
    for channel in channels.iter_mut() {
        if let Selection::Cell(first, second) = channel.selection {
            channel.selection = Selection::Index(if row_first { 4 * first + second } else { 4 * second + first });
        }
    }
    let rank = |channel: &Channel| if let Selection::Index(index) = channel.selection { index + 1 } else { 0 };
    channels.sort_by(|a, b| rank(a).cmp(&rank(b)).then(a.curve.span()[0].total_cmp(&b.curve.span()[0])));
    for index in 1..channels.len() {
        channels[index].takes_over = channels[index].selection == channels[index - 1].selection;
    }
}
