//! Drops the channels of lights and materials that have nothing to show.
//!
//! A reader may give a whole light or material as one function of time, which makes a channel for each of its values.

use super::channels::{Channel, Channels};
use crate::source::{AlphaMode, MaterialValue, Property, SourceScene, TextureMap};
use glam::DVec3;
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use std::sync::Arc;
use vizir_formats::{WarningKind, Warnings};

type PropertyChannel<'a> = Channel<'a, Property, DVec3>;

/// Keeps the channels that change a value. Curves that change none, as in a clip "Off", keep the values that other clips
/// change.
pub fn prune(all: &mut [&mut Channels], scene: &SourceScene, warnings: &mut Warnings) {
    let changes = |channels: &&mut Channels| channels.properties.par_iter().map(|it| changes(it, scene)).collect();
    let changes: Vec<Vec<bool>> = all.iter().map(changes).collect();
    let mut changed_properties = FxHashSet::default();
    let mut changing_curves = FxHashSet::default();
    for (channel, _) in all.iter().flat_map(|it| &it.properties).zip(changes.concat()).filter(|(_, changes)| *changes) {
        changed_properties.insert(channel.target.clone());
        changing_curves.insert(address_of_curves(channel));
    }
    for (channels, changes) in all.iter_mut().zip(changes) {
        let mut changes = changes.into_iter();
        channels.properties.retain(|channel| {
            let resets =
                changed_properties.contains(&channel.target) && !changing_curves.contains(&address_of_curves(channel));
            (changes.next() == Some(true) || resets) && can_be_shown(channel, scene, warnings)
        });
    }
}

fn address_of_curves(channel: &PropertyChannel) -> usize {
    Arc::as_ptr(&channel.curves).addr()
}

/// Whether a channel ever differs from the scene's own value, at a key or between two.
fn changes(channel: &PropertyChannel, scene: &SourceScene) -> bool {
    let still = DVec3::from(match &channel.target {
        Property::Light { lights, value } => value.of(&scene.lights[lights[0]].light),
        Property::Material { material, value } => value.of(&scene.materials[*material]),
        Property::Visibility { .. } | Property::MorphWeight { .. } => return true,
    });
    // Halfway between two equal keys, an S-shaped curve has their value too.
    let between = |keys: &[f64]| keys[0] + (keys[1] - keys[0]) / 3.0;
    let times = channel.keys().flat_map(|keys| keys.times.iter().copied().chain(keys.times.windows(2).map(between)));
    // A value that is worked out from others, such as a grey's tint, has their rounding.
    times.chain([0.0]).any(|time| !(channel.at)(time).abs_diff_eq(still, 1e-6 * still.abs().max_element()))
}

fn can_be_shown(channel: &PropertyChannel, scene: &SourceScene, warnings: &mut Warnings) -> bool {
    let Property::Material { material, value } = channel.target else { return true };
    let material = &scene.materials[material];
    let is_rotated = |map: &TextureMap| map.transform.x_axis.y.abs().max(map.transform.y_axis.x.abs()) > 1e-12;
    match value {
        MaterialValue::Opacity => material.alpha_mode != AlphaMode::Opaque,
        MaterialValue::UvOffset | MaterialValue::UvScale if material.maps().next().is_some_and(is_rotated) => {
            warnings.add(WarningKind::Channel, &channel.place, "a texture that is rotated cannot move; it stays still");
            false
        }
        _ => true,
    }
}
