//! Animations, each of which becomes a take. This module reads their channels, and `binding` ties those to the scene.

mod binding;
mod curve;
mod target;

pub use binding::SceneIndices;

use super::{
    binary::BinaryData,
    json::{self, AnimationSampler, Index, Root},
};
use crate::{
    names,
    sampling::{Animation, Take},
    source::SourceScene,
};
use binding::{Binder, Drivers};
use curve::Curve;
use rustc_hash::FxHashMap;
use std::collections::BTreeMap;
use target::{Owner, Property};
use vizir_formats::{ErrorKind, Result, SourceLocation, WarningKind, Warnings};

pub struct Animations<'a> {
    root: &'a Root,
    curves: Vec<Curve>,
    /// The index into `curves` of each sampler that has been read. Animations that share one are one timeline.
    samplers: FxHashMap<AnimationSampler, usize>,
    /// For each of the file's animations, the index into `curves` of each property that it drives.
    channels: Vec<BTreeMap<Owner, BTreeMap<Property, usize>>>,
}

/// Why a channel is left out, while the rest of the file is read.
struct LeftOut {
    kind: WarningKind,
    cause: String,
}

impl LeftOut {
    fn link(what: &str) -> Self {
        Self { kind: WarningKind::BrokenLink, cause: format!("its {what} is not in the file") }
    }
}

impl<'a> Animations<'a> {
    pub fn read(root: &'a Root, data: &BinaryData, warnings: &mut Warnings) -> Result<Self> {
        let mut animations = Self { root, curves: Vec::new(), samplers: FxHashMap::default(), channels: Vec::new() };
        for (index, animation) in root.animations.iter() {
            let place = root.animations.place(index);
            let [channel_list, sampler_list] = ["channels", "samplers"].map(|list| place.within(list));
            let mut channels = BTreeMap::<_, BTreeMap<_, _>>::new();
            for (number, channel) in (0..).zip(&animation.channels) {
                let place = channel_list.at(number);
                let mut leave_out = |LeftOut { kind, cause }| {
                    warnings.add(kind, &place, format!("the channel is left out: {cause}"));
                };
                let Ok((owner, property)) = animations.target(channel).map_err(&mut leave_out) else { continue };
                let curve = animations.curve(data, animation, channel.sampler, &sampler_list)?;
                let Ok(curve) = curve.map_err(&mut leave_out) else { continue };
                let width = animations.curves[curve].width;
                if let Some(wanted) = property.width().filter(|&wanted| wanted != width) {
                    return Err(
                        place.error(format!("its target takes {wanted} numbers a key, and its sampler has {width}"))
                    );
                }
                if *channels.entry(owner).or_default().entry(property).or_insert(curve) != curve {
                    leave_out(LeftOut { kind: WarningKind::Channel, cause: "another has the same target".into() });
                }
            }
            animations.channels.push(channels);
        }
        Ok(animations)
    }

    fn target(&self, channel: &json::Channel) -> Result<(Owner, Property), LeftOut> {
        let target = &channel.target;
        let (owner, property) = target::parse(target).ok_or_else(|| {
            let cause = match target.pointer() {
                None if target.node.is_none() => "it names no node".into(),
                pointer => format!("Vizir does not animate \"{}\"", names::abridged(pointer.unwrap_or(&target.path))),
            };
            LeftOut { kind: WarningKind::Channel, cause }
        })?;
        let (index, count) = match owner {
            Owner::Node(index) => (index, self.root.nodes.items.len()),
            Owner::Material(index) => (index, self.root.materials.items.len()),
            Owner::Camera(index) => (index, self.root.cameras.items.len()),
            Owner::Light(index) => (index, self.root.lights().items.len()),
        };
        if index.get() < count { Ok((owner, property)) } else { Err(LeftOut::link("target")) }
    }

    /// Returns the index into `curves` of a channel's sampler. Data that is missing costs only the channel, while data
    /// that is damaged is an error.
    fn curve(
        &mut self,
        data: &BinaryData,
        animation: &json::Animation,
        link: Option<Index>,
        list: &SourceLocation,
    ) -> Result<Result<usize, LeftOut>> {
        let Some((index, sampler)) = link.and_then(|index| Some((index, *animation.samplers.get(index.get())?))) else {
            return Ok(Err(LeftOut::link("sampler")));
        };
        if let Some(&known) = self.samplers.get(&sampler) {
            return Ok(Ok(known));
        }
        let existing = |link: Option<Index>| link.filter(|accessor| accessor.get() < self.root.accessors.items.len());
        let Some((input, output)) = existing(sampler.input).zip(existing(sampler.output)) else {
            return Ok(Err(LeftOut::link("sampler's accessor")));
        };
        if self.root.accessors[input].count.get() == 0 {
            return Ok(Err(LeftOut { kind: WarningKind::Channel, cause: "it has no keys".into() }));
        }
        match Curve::read(data, [input, output], sampler.interpolation, list.at(index.get() as u32)) {
            Ok(curve) => self.curves.push(curve),
            Err(error) if error.kind() == ErrorKind::NotFound => {
                return Ok(Err(LeftOut { kind: WarningKind::BrokenLink, cause: error.to_string() }));
            }
            Err(error) => return Err(error),
        }
        self.samplers.insert(sampler, self.curves.len() - 1);
        Ok(Ok(self.curves.len() - 1))
    }

    /// Returns the takes, with the channels whose targets are in the scene.
    pub fn bind(
        &self,
        scene: &SourceScene,
        indices: &SceneIndices,
        data: &BinaryData,
        warnings: &mut Warnings,
    ) -> Result<Animation<'_>> {
        let mut takes = Vec::new();
        let mut spans = Vec::new();
        for ((index, animation), owners) in self.root.animations.iter().zip(&self.channels) {
            let (place, channels) = (self.root.animations.place(index), Default::default());
            let mut binder =
                Binder { root: self.root, scene, indices, data, place, channels, warnings: &mut *warnings };
            for (&owner, properties) in owners {
                let drivers = properties.iter().map(|(&property, &curve)| (property, &self.curves[curve]));
                binder.bind(owner, &Drivers(drivers.collect()))?;
            }
            let keys = owners.values().flat_map(BTreeMap::values).map(|&curve| self.curves[curve].keys.span());
            let Some(span) = keys.reduce(|[start, end], [from, to]| [start.min(from), end.max(to)]) else { continue };
            spans.push(span);
            let name = animation.name.get().map_or_else(|| format!("animation{}", index.get()), Into::into);
            takes.push(Take { place: binder.place, name, channels: binder.channels, ..Take::default() });
        }
        // An animation starts at 0 whatever its keys, unless they come after all of another's: Blender writes the ranges
        // of one timeline so.
        let earliest_end = spans.iter().filter(|[start, end]| start < end).map(|[_, end]| *end).reduce(f64::min);
        for (take, [start, end]) in takes.iter_mut().zip(spans) {
            take.range = earliest_end.is_none_or(|earliest| start < earliest).then_some([start.min(0.0), end]);
        }
        Ok(Animation { takes, ..Animation::default() })
    }
}
