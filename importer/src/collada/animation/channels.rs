//! Every `<channel>` of the file, and sets of them by the element that they animate.

use super::{
    address::{self, Selection},
    curve::Curve,
};
use crate::{
    collada::{
        asset::{Assets, Holder},
        cameras::OPTICS_VALUES,
        exporter::Exporter,
        transform::{self, arity},
        xml::Element,
    },
    names, parallel,
    sampling::{self, Curves, Keys},
};
use glam::DMat3;
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use vizir_formats::{Result, WarningKind, Warnings, track::DEFAULT_FPS};

pub struct Channel<'a> {
    pub element: Element<'a>,
    /// The element whose numbers it replaces.
    pub target: Element<'a>,
    selection: Selection,
    curve: Curve,
    /// For keys of a transform in another unit or other axes: the change from the transform's to theirs.
    keys_from_target: Option<Box<DMat3>>,
}

impl Channel<'_> {
    pub fn keys(&self) -> &Keys {
        &self.curve.keys
    }

    /// Whether all its keys have one value.
    pub fn is_flat(&self) -> bool {
        self.curve.is_flat()
    }

    pub fn report_left_out(&self, warnings: &mut Warnings, why: &str) {
        report_left_out(self.element, warnings, why);
    }
}

fn report_left_out(channel: Element, warnings: &mut Warnings, why: &str) {
    let path = names::abridged(channel.attribute("target").unwrap_or_default());
    channel.warn(warnings, WarningKind::Channel, format!("the channel for \"{path}\" is left out: {why}"));
}

pub struct ChannelLibrary<'a> {
    /// In the file's order.
    pub(super) channels: Vec<Channel<'a>>,
}

impl<'a> ChannelLibrary<'a> {
    pub fn read(root: Element<'a>, assets: &Assets<'a>, warnings: &mut Warnings) -> Result<Self> {
        let animations = root.roots().flat_map(|root| root.all("library_animations")).flat_map(Element::descendants);
        let elements: Vec<_> = animations.filter(|element| element.name() == "channel").collect();
        let read = |&element: &_, warnings: &mut _| read_channel(element, assets, warnings);
        Ok(Self { channels: parallel::map(&elements, warnings, read)?.into_iter().flatten().collect() })
    }

    /// Returns the elements whose values some channel changes.
    pub fn changed_elements(&self) -> FxHashSet<Element<'a>> {
        self.channels.iter().filter(|channel| !channel.is_flat()).map(|channel| channel.target).collect()
    }

    /// Returns the rate of the baked curves. Those that animate `of_cameras` come first.
    pub fn frame_rate(&self, of_cameras: impl Iterator<Item = Element<'a>>) -> f64 {
        let of_cameras: FxHashSet<_> = of_cameras.collect();
        let preferred = self.channels.iter().filter(|channel| of_cameras.contains(&channel.target));
        sampling::frame_rate(preferred.map(Channel::keys), self.channels.iter().map(Channel::keys))
            .unwrap_or(DEFAULT_FPS)
    }

    /// Takes the rounding out of the keys' times. In a curve that repeats, it would add up.
    pub fn snap_to_frames(&mut self, fps: f64) {
        self.channels.iter_mut().for_each(|channel| channel.curve.keys.snap(fps));
    }
}

fn read_channel<'a>(element: Element<'a>, assets: &Assets<'a>, warnings: &mut Warnings) -> Result<Option<Channel<'a>>> {
    let (root, asset) = (element.root(), assets.of(element));
    let path = element.attribute("target").unwrap_or_default();
    let skip = |warnings: &mut Warnings, why: &str| {
        report_left_out(element, warnings, why);
        Ok(None)
    };
    let stated = address::resolve(root, path);
    let misaimed_opacity = if asset.exporter == Exporter::Max { address::max_opacity(root, path) } else { None };
    if stated.is_none() && misaimed_opacity.is_none() {
        return skip(warnings, "the file has nothing of that name");
    }
    let Some(sampler) = element.link_or_warn("source", "sampler", warnings) else { return Ok(None) };
    let Some(curve) = Curve::read(sampler, warnings, |warnings, why| report_left_out(element, warnings, why))? else {
        return Ok(None);
    };
    let misaimed_opacity = misaimed_opacity.filter(|_| curve.width() == 1).map(|float| (float, Selection::Whole));
    let Some((target, mut selection)) = misaimed_opacity.or(stated) else {
        return skip(warnings, "the file has nothing of that name");
    };
    let target = address::holder_of_numbers(target);
    // A list may be longer than its channel: a colour has an alpha, and a morph has more weights.
    let (size, is_list) = match (target.name(), target.parent().name()) {
        ("source", "morph") => (Some(usize::MAX), true),
        (name, "node") => (arity(name), false),
        (name, "perspective" | "orthographic") => (OPTICS_VALUES.contains(&name).then_some(1), false),
        ("color" | "float3" | "float4", _) => (Some(4), curve.width() == 3),
        _ => (Some(target.text().split_ascii_whitespace().count()).filter(|&count| count > 0), false),
    };
    let Some(size) = size else { return skip(warnings, &format!("a <{}> cannot be animated", target.name())) };
    if selection == Selection::Whole && target.name() == "rotate" && curve.width() == 1 {
        selection = Selection::Index(3);
    }
    let fits = match selection {
        Selection::Whole => curve.width() == size || is_list,
        Selection::Index(index) => index + curve.width() <= size,
        Selection::Cell(first, second) => size == 16 && first < 4 && second < 4 && curve.width() == 1,
    };
    if !fits {
        return skip(warnings, &format!("its values do not fit a <{}>", target.name()));
    }
    let target_axes = assets.of(target).axes;
    let key_axes = assets.held_by(element, Holder { element: target, axes: target_axes }).axes;
    let keys_from_target = (target_axes != key_axes && target.parent().name() == "node")
        .then(|| Box::new(key_axes.points().matrix3.inverse() * target_axes.points().matrix3));
    Ok(Some(Channel { element, target, selection, curve, keys_from_target }))
}

/// A channel, as it applies among the others of its element.
#[derive(Clone, Copy)]
struct AppliedChannel<'a> {
    channel: &'a Channel<'a>,
    /// The index of the first number that it replaces, unless it addresses the whole element.
    index: Option<usize>,
    /// An earlier channel animates the same numbers, until this one's first key.
    takes_over: bool,
}

/// The channels of one element, in the order in which they apply.
#[derive(Clone, Default)]
pub struct ElementChannels<'a>(Vec<AppliedChannel<'a>>);

impl<'a> ElementChannels<'a> {
    fn new(channels: &[&'a Channel<'a>]) -> Self {
        // Most exporters write (column)(row). If that would animate the bottom row, this one writes (row)(column).
        let row_first = channels
            .iter()
            .any(|channel| matches!(channel.selection, Selection::Cell(0..3, 3)) && !channel.curve.is_zero());
        let applied = |&channel: &&'a Channel<'a>| {
            let index = match channel.selection {
                Selection::Whole => None,
                Selection::Index(index) => Some(index),
                Selection::Cell(first, second) => Some(if row_first { 4 * first + second } else { 4 * second + first }),
            };
            AppliedChannel { channel, index, takes_over: false }
        };
        let mut applied: Vec<_> = channels.iter().map(applied).collect();
        let start = |applied: &AppliedChannel| applied.channel.keys().span()[0];
        applied.sort_by(|a, b| a.index.cmp(&b.index).then(start(a).total_cmp(&start(b))));
        for at in 1..applied.len() {
            applied[at].takes_over = applied[at].index == applied[at - 1].index;
        }
        Self(applied)
    }

    /// Replaces the element's static `values` by what its channels give at `time`.
    pub fn apply(&self, time: f64, values: &mut [f64]) {
        for AppliedChannel { channel, index, takes_over } in &self.0 {
            let first = index.unwrap_or(0);
            let end = values.len().min(first + channel.curve.width());
            if first < end && (!takes_over || time >= channel.keys().span()[0]) {
                let change = channel.keys_from_target.as_deref();
                change.inspect(|&change| transform::change_axes(channel.target.name(), values, *change));
                channel.curve.evaluate(time, &mut values[first..end]);
                change.inspect(|&change| transform::change_axes(channel.target.name(), values, change.inverse()));
            }
        }
    }

    /// Returns the channels that animate the number of this index.
    pub fn of_number(&self, number: usize) -> Self {
        let animates = |applied: &&AppliedChannel| {
            let first = applied.index.unwrap_or(0);
            (first..first + applied.channel.curve.width()).contains(&number)
        };
        Self(self.0.iter().filter(animates).copied().collect())
    }

    pub fn curves(&self) -> Curves<'a> {
        self.0.iter().map(|applied| Cow::Borrowed(applied.channel.keys())).collect()
    }
}

/// The channels that play together: those of a clip, or those that are in none.
pub struct ChannelSet<'a, 'b> {
    by_target: FxHashMap<Element<'a>, Vec<&'a Channel<'a>>>,
    /// The channels that are in no clip, which play with every clip.
    loose: Option<&'b ChannelSet<'a, 'b>>,
}

impl<'a, 'b> ChannelSet<'a, 'b> {
    pub fn new(channels: impl Iterator<Item = &'a Channel<'a>>, loose: Option<&'b Self>) -> Self {
        let mut by_target = FxHashMap::<_, Vec<_>>::default();
        channels.for_each(|channel| by_target.entry(channel.target).or_default().push(channel));
        Self { by_target, loose }
    }

    /// The elements that its own channels animate, in no order.
    pub fn targets(&self) -> impl Iterator<Item = Element<'a>> {
        self.by_target.keys().copied()
    }

    /// Returns the channels that animate an element, if any do.
    pub fn on(&self, target: Element<'a>) -> Option<ElementChannels<'a>> {
        let sets = self.loose.into_iter().chain([self]);
        let channels: Vec<_> = sets.filter_map(|set| set.by_target.get(&target)).flatten().copied().collect();
        (!channels.is_empty()).then(|| ElementChannels::new(&channels))
    }
}

/// The channels on some elements.
#[derive(Clone)]
pub struct Animator<'a>(Vec<(Element<'a>, ElementChannels<'a>)>);

impl<'a> Animator<'a> {
    pub fn new(elements: impl IntoIterator<Item = Element<'a>>, set: &ChannelSet<'a, '_>) -> Self {
        Self(elements.into_iter().filter_map(|element| Some((element, set.on(element)?))).collect())
    }

    /// Replaces the static `values` of one of the elements by what its channels give at `time`.
    pub fn apply(&self, element: Element<'a>, time: f64, values: &mut [f64]) {
        if let Some((_, channels)) = self.0.iter().find(|(own, _)| *own == element) {
            channels.apply(time, values);
        }
    }

    pub fn curves(&self) -> Curves<'a> {
        self.0.iter().flat_map(|(_, channels)| channels.curves()).collect()
    }
}
