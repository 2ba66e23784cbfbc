//! The motion of objects: one clip for the scene, on the cameras' clock.

use super::{
    channels::{self, Channels},
    grid::Frames,
    stack::{self, Stack},
};
use crate::{asset::Space, limits, names::Unique, parallel, read::document::Element, tree::Tree};
use rustc_hash::FxHashMap;
use vizir_formats::{
    Result, WarningKind, Warnings,
    animation::{Clip, ClipTrack, Sample},
    transform::Transform,
};

/// A morph's weights: their `<source>`, what it states, and the targets' names.
pub struct Weights<'a> {
    pub source: Element<'a>,
    pub stated: Vec<f64>,
    pub names: Vec<String>,
}

pub struct Motion<'a> {
    pub clip: Clip,
    pub frames: Frames,
    /// The track of each moving node, and of each weight of a moving morph, by element and index.
    tracks: FxHashMap<(Element<'a>, usize), usize>,
}

impl<'a> Motion<'a> {
    pub fn sample(
        tree: &Tree<'a>,
        morphs: &[&Weights<'a>],
        channels: &'a Channels<'a>,
        (space, fps): (Space, f64),
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let stack = |node| Ok((node, Stack::new([node], channels)?));
        let nodes: Vec<(Element, Stack)> =
            moving_nodes(tree, channels).into_iter().map(stack).collect::<Result<_>>()?;
        let morphs: Vec<_> = morphs.iter().filter(|weights| !channels.on(weights.source).is_empty()).collect();
        let of_morphs = morphs.iter().flat_map(|weights| channels.on(weights.source));
        let all = nodes.iter().flat_map(|(_, stack)| stack.channels()).chain(of_morphs);
        let frames = Frames::covering(all.map(|channel| channel.span()), fps)?;
        let count = nodes.len() + morphs.iter().map(|weights| weights.stated.len()).sum::<usize>();
        if count as u64 * frames.count as u64 > limits::CLIP_SAMPLES {
            let size = format!("{count} moving nodes over {} frames", frames.count);
            return Err(tree.items[0].element.error(format!("{size} are past the limit of {}", limits::CLIP_SAMPLES)));
        }

        let clip = Clip { frames: frames.count as u32, tracks: Vec::new() };
        let mut motion = Self { clip, frames, tracks: FxHashMap::default() };
        let mut names = Unique::default();
        let sampled = parallel::map(&nodes, warnings, |(node, stack), own| sample(*node, stack, space, frames, own))?;
        for ((node, stack), samples) in nodes.iter().zip(sampled) {
            let cuts = channels::cuts(stack.channels(), frames);
            motion.add((*node, 0), node.label().unwrap_or("node"), (samples, cuts), &mut names)?;
        }
        for weights in morphs {
            let at = |frame| {
                let mut values = weights.stated.clone();
                channels::apply(channels.on(weights.source), frames.time(frame), &mut values);
                values
            };
            let table: Vec<Vec<f64>> = (0..frames.count).map(at).collect();
            for (index, name) in weights.names.iter().enumerate() {
                let moved =
                    |row: &Vec<f64>| Transform { translation: glam::DVec3::X * row[index], ..Transform::default() };
                let samples = table.iter().map(|row| Sample::from(moved(row))).collect();
                let drivers = channels.on(weights.source).iter().filter(|channel| channel.drives(index));
                motion.add((weights.source, index), name, (samples, channels::cuts(drivers, frames)), &mut names)?;
            }
        }
        Ok(motion)
    }

    fn add(
        &mut self,
        key: (Element<'a>, usize),
        name: &str,
        (mut samples, mut cuts): (Vec<Sample>, Vec<u32>),
        names: &mut Unique,
    ) -> Result<()> {
        let is_finite =
            |it: &Sample| it.rotation.iter().chain(&it.translation).chain(&it.scale).all(|it| it.is_finite());
        if !samples.iter().all(is_finite) {
            return Err(key.0.error(format!("the motion of \"{name}\" is too large for a number to hold")));
        }
        if samples.iter().all(|sample| *sample == samples[0]) {
            (samples, cuts) = (vec![samples[0]], Vec::new());
        }
        self.tracks.insert(key, self.clip.tracks.len());
        // The file keeps 255 bytes of a name, and a repeat needs room for its number.
        self.clip.tracks.push(ClipTrack { name: names.name(&name[..name.floor_char_boundary(240)]), samples, cuts });
        Ok(())
    }

    /// The name of the track of a node, or of the weight `index` of a morph's source.
    pub fn track(&self, element: Element<'a>, index: usize) -> Option<String> {
        self.tracks.get(&(element, index)).map(|&track| self.clip.tracks[track].name.clone())
    }
}

/// Each animated node once, except those that carry cameras and nothing else: the camera tracks hold their motion.
fn moving_nodes<'a>(tree: &Tree<'a>, channels: &Channels<'a>) -> Vec<Element<'a>> {
    let (mut has_camera, mut has_more) = (vec![false; tree.items.len()], vec![false; tree.items.len()]);
    for (index, item) in tree.items.iter().enumerate().rev() {
        has_more[index] |= item.element.get("type") == Some("JOINT");
        for child in item.element.children() {
            has_camera[index] |= child.name() == "instance_camera";
            has_more[index] |= matches!(child.name(), "instance_geometry" | "instance_controller" | "instance_light");
        }
        has_camera[item.parent] |= has_camera[index];
        has_more[item.parent] |= has_more[index];
    }
    let mut seen = rustc_hash::FxHashSet::default();
    let wanted = tree.items.iter().enumerate().filter(|&(index, _)| has_more[index] || !has_camera[index]);
    let moves = |node: &Element<'a>| stack::steps(*node).any(|step| !channels.on(step).is_empty());
    wanted.map(|(_, item)| item.element).filter(|node| moves(node) && seen.insert(*node)).collect()
}

fn sample(node: Element, stack: &Stack, space: Space, frames: Frames, warnings: &mut Warnings) -> Result<Vec<Sample>> {
    let shear = Transform::from_affine(&stack::checked(node, space.transform(&stack::stated(node)?))?).shear;
    let (mut samples, mut drift) = (Vec::with_capacity(frames.count), 0.0f64);
    for frame in 0..frames.count {
        let transform = Transform::from_affine(&stack::checked(node, space.transform(&stack.at(frames.time(frame))))?);
        drift = drift.max(transform.shear.distance(shear));
        samples.push(Sample::from(transform));
    }
    // A thousandth is a twentieth of a degree, and above the rounding in baked matrices.
    if drift > 1e-3 {
        node.warn(
            warnings,
            WarningKind::Curve,
            "the node's shear changes, which a clip cannot hold; it keeps one shear",
        );
    }
    Ok(samples)
}
