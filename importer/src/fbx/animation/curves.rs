//! The curves of a file's takes, and which properties they drive.

use crate::{
    fbx::{context::Context, properties::Properties},
    sampling::{Curves, Extrapolation, Keys},
};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use ufbx::{AnimCurve, AnimProp, AnimStack, Element, ExtrapolationMode, Interpolation};
use vizir_formats::{SourceLocation, WarningKind, Warnings};

/// Exporters bake in single precision, so a curve that stays within this share of a value does not change it.
const STILL_TOLERANCE: f64 = 1e-6;
/// How long after a key, in seconds, the jump of a "constant next" key is put: too long to be taken for rounding.
const JUMP_DELAY: f64 = 0.002;

/// Keys outside a take's range play if they are within so many times its length of it, or within so many seconds.
const REACH_IN_TAKES: f64 = 10.0;
const LEAST_REACH: f64 = 600.0;

/// The timing of all of a file's curves.
pub struct CurveLibrary<'a> {
    /// For each curve that has keys.
    keys: Vec<Option<Keys>>,
    /// The properties that some take changes. Exporters bake keys for all the others too.
    changed: FxHashSet<(u32, &'a str)>,
}

impl<'a> CurveLibrary<'a> {
    pub fn read(scene: &'a ufbx::Scene, context: &Context) -> Self {
        let mut library = Self { keys: vec![None; scene.anim_curves.len()], changed: FxHashSet::default() };
        for link in scene.anim_layers.iter().flat_map(|layer| &layer.anim_props) {
            if changes_its_property(link) {
                library.changed.insert((link.element.element_id, &link.prop_name));
            }
            for curve in curves(link) {
                let place = || context.place(&format!("{} of", link.prop_name), owner_name(&link.element));
                library.keys[curve.element.typed_id as usize].get_or_insert_with(|| keys(curve, place()));
            }
        }
        library
    }
}

/// Returns the name by which the artist knows an element: an attribute has its model's.
pub fn owner_name(element: &Element) -> &str {
    element.instances.first().map_or(&element.name, |node| &node.element.name)
}

fn curves(link: &AnimProp) -> impl Iterator<Item = &AnimCurve> {
    link.anim_value.curves.iter().flatten().map(|curve| &**curve).filter(|curve| !curve.keyframes.is_empty())
}

fn changes_its_property(link: &AnimProp) -> bool {
    let stated = Properties::of(&link.element).vector(&link.prop_name).unwrap_or_default().to_array();
    let differs = |(curve, stated): (&Option<ufbx::Ref<AnimCurve>>, f64)| {
        let is_off = |key: &ufbx::Keyframe| {
            let handles =
                if key.interpolation == Interpolation::Cubic { key.left.dy.abs().max(key.right.dy.abs()) } else { 0.0 };
            let distance = (key.value - stated).abs() + f64::from(handles);
            distance.is_nan() || distance > STILL_TOLERANCE * stated.abs().max(1.0)
        };
        curve.iter().flat_map(|curve| &curve.keyframes).any(is_off)
    };
    link.anim_value.curves.iter().zip(stated).any(differs)
}

fn keys(curve: &AnimCurve, place: SourceLocation) -> Keys {
    let frames = &*curve.keyframes;
    let extrapolation = [&curve.pre_extrapolation, &curve.post_extrapolation].map(|beyond| match beyond.mode {
        ExtrapolationMode::Slope => Extrapolation::Linear,
        ExtrapolationMode::Constant => Extrapolation::Constant,
        _ if beyond.repeat_count == 0 => Extrapolation::Constant,
        ExtrapolationMode::Repeat => Extrapolation::Cycle,
        ExtrapolationMode::RepeatRelative => Extrapolation::CycleRelative,
        ExtrapolationMode::Mirror => Extrapolation::Oscillate,
    });
    let is_open = frames[0].value != frames[frames.len() - 1].value;
    let mut keys = Keys { place, times: vec![frames[0].time], extrapolation, is_open, ..Keys::default() };
    for (from, to) in frames.iter().zip(&frames[1..]) {
        let changes = from.value != to.value;
        keys.is_curved |= from.interpolation == Interpolation::Cubic;
        if changes
            && (from.time == to.time
                || matches!(from.interpolation, Interpolation::ConstantPrev | Interpolation::ConstantNext))
        {
            keys.jumps.push(keys.times.len());
            if from.interpolation == Interpolation::ConstantNext {
                keys.times.push((from.time + JUMP_DELAY).min(to.time));
            }
        }
        keys.times.push(to.time);
    }
    keys
}

/// Cuts a curve down to its take's range, if it has keys so far outside that they would be nearly all of the clip.
fn within_reach<'a>(keys: &'a Keys, take: &AnimStack, warnings: &mut Warnings) -> Cow<'a, Keys> {
    let [start, end] = [take.time_begin, take.time_end];
    let reach = (REACH_IN_TAKES * (end - start)).max(LEAST_REACH);
    let [first, last] = keys.span();
    if start >= end || first >= start - reach && last <= end + reach || !keys.times.is_sorted() {
        return Cow::Borrowed(keys);
    }
    let cause =
        format!("the keys from {first} s to {last} s are used only within the take's range, {start} s to {end} s");
    warnings.add(WarningKind::Curve, &keys.place, cause);
    let kept = keys.times.partition_point(|&time| time <= start)..keys.times.partition_point(|&time| time <= end);
    let jumps = keys.jumps.iter().filter(|key| kept.contains(key)).map(|key| key - kept.start + 1).collect();
    let times = [&[start], &keys.times[kept], &[end]].concat();
    Cow::Owned(Keys { place: keys.place.clone(), times, jumps, is_curved: keys.is_curved, ..Keys::default() })
}

/// The curves of one take, by what they drive.
pub struct TakeCurves<'a> {
    by_element: FxHashMap<u32, Vec<DrivenProperty<'a>>>,
}

/// A property, and the curves that one layer has for it.
pub struct DrivenProperty<'a> {
    pub element: &'a Element,
    pub name: &'a str,
    pub curves: Vec<Cow<'a, Keys>>,
    /// Whether the value changes within the take.
    pub varies: bool,
    is_used: bool,
}

impl<'a> TakeCurves<'a> {
    pub fn new(take: &'a AnimStack, library: &'a CurveLibrary, warnings: &mut Warnings) -> Self {
        let keys_of =
            |link: &'a AnimProp| curves(link).filter_map(|it| library.keys[it.element.typed_id as usize].as_ref());
        let mut by_element = FxHashMap::<_, Vec<_>>::default();
        for layer in &take.layers {
            let own_links = ufbx::find_anim_props(layer, &layer.element);
            let weight_curves = Vec::from_iter(own_links.iter().take(1).flat_map(keys_of));
            for link in &layer.anim_props {
                let varies = curves(link).any(|curve| curve.max_value - curve.min_value > STILL_TOLERANCE);
                let mut curves = Vec::from_iter(keys_of(link));
                // Keys that equal the stated value still change it in a layer that is added to another.
                let may_change =
                    take.layers.len() > 1 || library.changed.contains(&(link.element.element_id, &link.prop_name));
                if may_change && !curves.is_empty() {
                    curves.extend(&weight_curves);
                    let curves = curves.into_iter().map(|keys| within_reach(keys, take, warnings)).collect();
                    let driven = DrivenProperty {
                        element: &link.element,
                        name: &link.prop_name,
                        curves,
                        varies,
                        is_used: false,
                    };
                    by_element.entry(link.element.element_id).or_default().push(driven);
                }
            }
        }
        Self { by_element }
    }

    pub fn is_empty(&self) -> bool {
        self.by_element.is_empty()
    }

    /// Adds to `found` the curves of those of an element's properties that `is_wanted` accepts by name.
    pub fn collect(&mut self, element: &Element, is_wanted: impl Fn(&str) -> bool, found: &mut Curves<'a>) {
        // A property may take its value from another object's, as a morph channel's weight does in FBX 6.
        let links =
            element.connections_dst.iter().filter(|link| !link.src_prop.is_empty() && is_wanted(&link.dst_prop));
        for link in links {
            self.collect_own(&link.src, |name| link.src_prop == name, found);
        }
        self.collect_own(element, is_wanted, found);
    }

    fn collect_own(&mut self, element: &Element, is_wanted: impl Fn(&str) -> bool, found: &mut Curves<'a>) {
        for driven in self.by_element.get_mut(&element.element_id).into_iter().flatten().filter(|it| is_wanted(it.name))
        {
            driven.is_used = true;
            found.extend(driven.curves.iter().cloned());
        }
    }

    /// Returns the properties whose curves have not been collected, in the file's order.
    pub fn unused(self) -> impl Iterator<Item = DrivenProperty<'a>> {
        let mut all = Vec::from_iter(self.by_element.into_values().flatten().filter(|driven| !driven.is_used));
        all.sort_by_key(|driven| driven.element.element_id);
        all.into_iter()
    }
}
