//! `<animation>` and `<animation_clip>`: the file's curves, as channels for `sampling`. Curves are evaluated first and
//! composed after, so a full turn stays a full turn.

mod address;
mod channels;
mod clips;
mod curve;
mod infinity;
mod stack;
mod targets;

pub use channels::ChannelLibrary;
pub use targets::SceneParts;

use crate::{
    sampling::{Animation, Take},
    source::NodeTree,
};
use channels::ChannelSet;
use targets::Targets;
use vizir_formats::{Result, Warnings};

/// Returns the animation of a scene's parts.
pub fn read<'a>(
    library: &'a ChannelLibrary<'a>,
    parts: SceneParts<'a, '_>,
    warnings: &mut Warnings,
) -> Result<Animation<'a>> {
    let scene = parts.nodes[NodeTree::ROOT];
    let clips = clips::read(parts.root, library, warnings)?;
    let targets = Targets::new(parts, library, warnings);
    let mut is_loose = vec![true; library.channels.len()];
    clips.iter().flat_map(|clip| &clip.channels).for_each(|&channel| is_loose[channel] = false);
    let loose = ChannelSet::new(library.channels.iter().zip(is_loose).filter(|(_, it)| *it).map(|(it, _)| it), None);
    let mut takes = Vec::new();
    for clip in clips {
        let set = ChannelSet::new(clip.channels.iter().map(|&channel| &library.channels[channel]), Some(&loose));
        takes.push(Take {
            place: clip.element.place(),
            name: clip.element.label().unwrap_or_default().into(),
            range: clip.range,
            is_active: false,
            channels: targets.channels(&set)?,
        });
    }
    // ColladaMax and ColladaMaya state the timeline in an extra.
    let range = scene.extra_number("start_time").zip(scene.extra_number("end_time")).map(<[f64; 2]>::from);
    Ok(Animation { takes, loose: targets.channels(&loose)?, range, stated_fps: None })
}
