//! `<animation_clip>`: a name and a range of time for some of the file's channels.

use super::channels::ChannelLibrary;
use crate::{collada::xml::Element, limits};
use rustc_hash::FxHashMap;
use vizir_formats::{Result, WarningKind, Warnings, text::number};

pub struct ClipElement<'a> {
    pub element: Element<'a>,
    /// `None` if it spans its keys.
    pub range: Option<[f64; 2]>,
    /// Indices into the library's channels, in rising order.
    pub channels: Vec<usize>,
}

pub fn read<'a>(
    root: Element<'a>,
    library: &ChannelLibrary<'a>,
    warnings: &mut Warnings,
) -> Result<Vec<ClipElement<'a>>> {
    let libraries = root.roots().flat_map(|root| root.all("library_animation_clips"));
    let mut elements = libraries.flat_map(|library| library.all("animation_clip")).peekable();
    if elements.peek().is_none() {
        return Ok(Vec::new());
    }
    let indices: FxHashMap<Element, usize> = library.channels.iter().map(|channel| channel.element).zip(0..).collect();
    let mut by_animation = FxHashMap::<Element, Vec<usize>>::default();
    let mut clips = Vec::new();
    let mut total = 0;
    for element in elements {
        let mut channels = Vec::new();
        let mut add = |more: &[usize]| {
            total += more.len();
            if total > limits::CLIP_CHANNELS {
                let cause = format!("the clips are past the limit of {} channels in all", limits::CLIP_CHANNELS);
                return Err(element.limit_error(cause));
            }
            channels.extend_from_slice(more);
            Ok(())
        };
        for instance in element.all("instance_animation") {
            let Some(animation) = instance.link_or_warn("url", "animation", warnings) else { continue };
            let within = || animation.descendants().filter_map(|inner| indices.get(&inner).copied()).collect();
            add(by_animation.entry(animation).or_insert_with(within))?;
        }
        // A clip that names no animation marks a range of the whole timeline.
        if element.child("instance_animation").is_none() {
            add(&Vec::from_iter(0..library.channels.len()))?;
        }
        channels.sort_unstable();
        channels.dedup();
        if channels.is_empty() {
            let name = element.label().unwrap_or_default();
            element.warn(
                warnings,
                WarningKind::Channel,
                format!("the clip \"{name}\" animates nothing, and is left out"),
            );
            continue;
        }
        let [start, end] = ["start", "end"].map(|key| element.attribute(key).and_then(|word| number(word.trim())));
        let last_key =
            || channels.iter().map(|&index| library.channels[index].keys().span()[1]).fold(f64::MIN, f64::max);
        let range = start.or(end).map(|_| [start.unwrap_or(0.0), end.unwrap_or_else(last_key)]);
        clips.push(ClipElement { element, range, channels });
    }
    Ok(clips)
}
