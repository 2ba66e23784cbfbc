//! Samples the timeline and each take into a clip.

use super::{
    Take, cameras,
    grid::{FrameRange, Span},
    keys::{Extrapolation, Keys},
    timeline::{Timeline, Tracks},
    track::Track,
};
use crate::{
    limits, parallel,
    source::{
        NamedClip, NodeTree, Property, SourceClip, SourceClips, SourceScene, SourceTrack, TrackValues, check_transform,
    },
};
use glam::{DAffine3, DVec3, Vec3};
use rayon::prelude::*;
use rustc_hash::FxHashSet;
use vizir_formats::{Result, WarningKind, Warnings, animation::Sample, transform::Transform};

/// A change of shear by this much is a twentieth of a degree, and above the rounding in baked matrices.
const SHEAR_TOLERANCE: f64 = 1e-3;

pub fn sample(
    scene: &SourceScene,
    takes: &[Take],
    timeline: &Timeline,
    warnings: &mut Warnings,
) -> Result<SourceClips> {
    let rigs = camera_rigs(scene);
    let playing: Vec<_> = timeline.choices.iter().filter(|choice| choice.plays).collect();
    let stated = playing.iter().filter_map(|choice| choice.stated_span).fold(Span::EMPTY, Span::union);
    let tracks = ClipTracks::new(&timeline.tracks, &rigs);
    let least = tracks.keys().map(|keys| one_period(keys, scene.fps)).fold(stated, Span::union);
    let whole = ClipPlan { frames: FrameRange::of_curves(tracks.keys(), least, timeline.whole, scene.fps)?, tracks };

    // Camera tracks hold only the takes that play. So where there is a choice, each take keeps the cameras' nodes.
    let left_out = if takes.len() > 1 { FxHashSet::default() } else { rigs };
    let take_tracks: Vec<Tracks> = takes.iter().map(|take| Tracks::of(&take.channels)).collect();
    let mut plans = Vec::new();
    for (tracks, choice) in take_tracks.iter().zip(&timeline.choices) {
        let tracks = ClipTracks::new(tracks, &left_out);
        let frames = match choice.stated_span {
            Some(span) => FrameRange::covering(span, scene.fps),
            None => FrameRange::of_curves(tracks.keys(), Span::EMPTY, choice.span, scene.fps)?,
        };
        let is_timeline =
            choice.plays && playing.len() == 1 && frames == whole.frames && tracks.has_targets_of(&whole.tracks);
        if tracks.len() > 0 {
            plans.push((choice, (!is_timeline).then_some(ClipPlan { tracks, frames })));
        }
    }
    check_size(scene, plans.iter().filter_map(|(_, plan)| plan.as_ref()).chain([&whole]))?;

    let mut clips = SourceClips::default();
    if whole.tracks.len() > 0 {
        clips.timeline = Some(whole.sample(scene, warnings)?);
    }
    for (choice, plan) in plans {
        let clip = plan.map(|plan| plan.sample(scene, warnings)).transpose()?;
        clips.named.push(NamedClip { name: choice.name.clone(), plays: choice.plays, clip });
    }
    Ok(clips)
}

/// Returns the span that holds a whole period of a curve that oscillates, so that the engine can repeat it.
fn one_period(keys: &Keys, fps: f64) -> Span {
    let Span { start, end } = Span::of_keys(keys, fps);
    let range = match keys.extrapolation {
        [_, Extrapolation::Oscillate] => Some([start, 2.0 * end - start]),
        [Extrapolation::Oscillate, _] => Some([2.0 * start - end, end]),
        _ => None,
    };
    Span::stated(range, fps).unwrap_or(Span::EMPTY)
}

/// Returns the nodes whose subtrees hold a camera, and no mesh, light or joint. The cameras' frames hold their motion.
fn camera_rigs(scene: &SourceScene) -> FxHashSet<usize> {
    let mut rigs = cameras::carriers(scene);
    if !rigs.is_empty() {
        let joints = scene.mesh_instances.iter().flat_map(|instance| instance.joint_nodes.iter().flatten().copied());
        let meshes = scene.mesh_instances.iter().map(|instance| instance.node);
        let mut holders: Vec<usize> = meshes.chain(joints).chain(scene.lights.iter().map(|light| light.node)).collect();
        holders.sort_unstable();
        let first_from = |node: usize| holders.get(holders.partition_point(|&holder| holder < node));
        rigs.retain(|&node| first_from(node).is_none_or(|&holder| holder >= scene.nodes[node].subtree_end));
    }
    rigs
}

fn check_size<'a>(scene: &SourceScene, plans: impl Iterator<Item = &'a ClipPlan<'a>>) -> Result<()> {
    let mut samples = 0;
    for ClipPlan { tracks, frames } in plans {
        let others = if samples > 0 { ", with the other clips," } else { "" };
        samples += tracks.len() as u64 * frames.count as u64;
        if samples > limits::CLIP_SAMPLES {
            let size = format!("{} moving nodes over {} frames{others}", tracks.len(), frames.count);
            let place = &scene.nodes[NodeTree::ROOT].place;
            return Err(place.limit_error(format!("{size} are past the limit of {}", limits::CLIP_SAMPLES)));
        }
    }
    Ok(())
}

/// The tracks that go into a clip.
struct ClipTracks<'a> {
    transforms: Vec<&'a Track<'a, Vec<usize>, DAffine3>>,
    properties: &'a [Track<'a, Property, DVec3>],
}

impl<'a> ClipTracks<'a> {
    fn new(tracks: &'a Tracks<'a>, left_out: &FxHashSet<usize>) -> Self {
        let is_wanted = |track: &&Track<Vec<usize>, _>| !track.target().iter().all(|node| left_out.contains(node));
        Self {
            transforms: tracks.transforms.tracks.iter().filter(is_wanted).collect(),
            properties: &tracks.properties.tracks,
        }
    }

    fn len(&self) -> usize {
        self.transforms.len() + self.properties.len()
    }

    fn keys(&self) -> impl Iterator<Item = &'a Keys> {
        self.transforms.iter().flat_map(|track| track.keys()).chain(self.properties.iter().flat_map(Track::keys))
    }

    fn has_targets_of(&self, other: &Self) -> bool {
        self.transforms.iter().map(|track| track.target()).eq(other.transforms.iter().map(|track| track.target()))
            && self.properties.iter().map(Track::target).eq(other.properties.iter().map(Track::target))
    }
}

/// A clip whose size is known before it is sampled.
struct ClipPlan<'a> {
    tracks: ClipTracks<'a>,
    frames: FrameRange,
}

impl ClipPlan<'_> {
    fn sample(&self, scene: &SourceScene, warnings: &mut Warnings) -> Result<SourceClip> {
        let frames = self.frames;
        let transform = |track: &&_, warnings: &mut _| sample_transform(track, scene, frames, warnings);
        let mut tracks = parallel::map(&self.tracks.transforms, warnings, transform)?;
        tracks.par_extend(self.tracks.properties.par_iter().map(|track| sample_property(track, frames)));
        Ok(SourceClip { start: frames.time(0), frame_count: frames.count, tracks })
    }
}

fn sample_transform(
    track: &Track<Vec<usize>, DAffine3>,
    scene: &SourceScene,
    frames: FrameRange,
    warnings: &mut Warnings,
) -> Result<SourceTrack> {
    let (place, nodes) = (track.place().clone(), track.target().clone());
    let sampler = track.sampler(scene.fps);
    let static_shear = Transform::from_affine(&scene.nodes[nodes[0]].transform).shear;
    let mut samples = Vec::with_capacity(frames.count);
    let mut shear_changes = false;
    for frame in 0..frames.count {
        let matrix = sampler.at(frames.time(frame));
        check_transform(&matrix, || place.clone())?;
        let transform = Transform::from_affine(&matrix);
        shear_changes |= transform.shear.distance(static_shear) > SHEAR_TOLERANCE;
        samples.push(Sample::from(transform));
    }
    keep_rotation_while_collapsed(&mut samples);
    if shear_changes {
        let cause = "the node's shear changes, which a clip cannot hold; it keeps one shear";
        warnings.add(WarningKind::Curve, &place, cause);
    }
    Ok(SourceTrack {
        place,
        values: TrackValues::Transform { nodes, samples },
        cuts: sampler.cuts(frames),
        periods: sampler.periods(frames),
    })
}

/// A node that is scaled to nothing has no rotation. With any but its neighbour's, it would spin as it grows.
fn keep_rotation_while_collapsed(samples: &mut [Sample]) {
    let is_collapsed = |sample: &Sample| sample.scale == [0.0; 3];
    for frame in (1..samples.len()).rev() {
        if is_collapsed(&samples[frame - 1]) {
            samples[frame - 1].rotation = samples[frame].rotation;
        }
    }
    for frame in 1..samples.len() {
        let grows_next = samples.get(frame + 1).is_some_and(|next| !is_collapsed(next));
        if is_collapsed(&samples[frame]) && !grows_next {
            samples[frame].rotation = samples[frame - 1].rotation;
        }
    }
}

fn sample_property(track: &Track<Property, DVec3>, frames: FrameRange) -> SourceTrack {
    let sampler = track.sampler(frames.fps);
    let values: Vec<Vec3> = (0..frames.count).map(|frame| sampler.at(frames.time(frame)).as_vec3()).collect();
    let mut cuts = sampler.cuts(frames);
    // A switch that was baked to linear keys is no fade.
    if let Property::Visibility { .. } = track.target() {
        let switches = (1..frames.count).filter(|&frame| (values[frame].x - values[frame - 1].x).abs() == 1.0);
        cuts.extend(switches.map(|frame| frame as u32));
        cuts.sort_unstable();
        cuts.dedup();
    }
    let values = TrackValues::Property { property: track.target().clone(), values };
    SourceTrack { place: track.place().clone(), values, cuts, periods: sampler.periods(frames) }
}
