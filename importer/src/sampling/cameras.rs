//! Samples each camera's pose in scene space, composed in double precision from the unrounded transforms above it.

use super::{
    channels::{Channel, Channels},
    grid::{FrameRange, Span},
    keys::Keys,
    timeline::Timeline,
    track::Track,
};
use crate::{
    limits,
    source::{CameraMotion, NodeTree, Optics, SourceCamera, SourceScene, check_transform},
};
use glam::DAffine3;
use rayon::prelude::*;
use rustc_hash::{FxHashMap, FxHashSet};
use vizir_formats::{Result, track::Frame, transform::look_rotation};

type TransformTrack<'a> = Track<'a, Vec<usize>, DAffine3>;

/// Returns the nodes that hold a camera or lie above one.
pub fn carriers(scene: &SourceScene) -> FxHashSet<usize> {
    scene.cameras.iter().flat_map(|camera| scene.nodes.ancestry(camera.node)).collect()
}

/// Returns the curves that move or zoom cameras.
pub fn keys<'a>(scene: &SourceScene, all: impl Iterator<Item = &'a Channels<'a>>) -> impl Iterator<Item = &'a Keys> {
    let carriers = carriers(scene);
    let mut keys = Vec::new();
    for channels in all {
        let moves = channels.transforms.iter().filter(|it| it.target.iter().any(|node| carriers.contains(node)));
        keys.extend(moves.flat_map(Channel::keys).chain(channels.optics.iter().flat_map(Channel::keys)));
    }
    keys.into_iter()
}

/// Samples each camera over the span of its own keys.
pub fn sample(scene: &SourceScene, timeline: &Timeline) -> Result<Vec<CameraMotion>> {
    let carriers = carriers(scene);
    let mut by_node = FxHashMap::default();
    for track in &timeline.tracks.transforms.tracks {
        by_node.extend(track.target().iter().filter(|node| carriers.contains(node)).map(|&node| (node, track)));
    }
    let rig =
        |index: usize| Rig::new(&scene.cameras[index], &scene.nodes, &by_node, timeline.tracks.optics.get(&index));
    let range = |index| FrameRange::of_curves(rig(index).keys(), Span::EMPTY, timeline.whole, scene.fps);
    let ranges: Vec<FrameRange> = (0..scene.cameras.len()).map(range).collect::<Result<_>>()?;
    let total: usize = ranges.iter().map(|range| range.count).sum();
    if total as u64 > limits::CAMERA_FRAMES {
        let cause = format!("the cameras have {total} frames, past the limit of {}", limits::CAMERA_FRAMES);
        return Err(scene.nodes[NodeTree::ROOT].place.limit_error(cause));
    }
    ranges.into_iter().enumerate().map(|(index, range)| rig(index).sample(scene, range)).collect()
}

/// An animated node above a camera.
struct Link<'a> {
    track: &'a TransformTrack<'a>,
    /// The product of the still transforms between it and the next animated node below, or the camera.
    inner: DAffine3,
}

/// A camera with all that moves it.
struct Rig<'a> {
    camera: &'a SourceCamera,
    /// The product of the still transforms above the outermost link.
    outer: DAffine3,
    /// From the innermost out.
    links: Vec<Link<'a>>,
    optics: Option<&'a Track<'a, usize, Optics>>,
}

impl<'a> Rig<'a> {
    fn new(
        camera: &'a SourceCamera,
        nodes: &NodeTree,
        tracks: &FxHashMap<usize, &'a TransformTrack<'a>>,
        optics: Option<&'a Track<'a, usize, Optics>>,
    ) -> Self {
        let mut links = Vec::new();
        let mut still = camera.node_from_camera;
        for node in nodes.ancestry(camera.node) {
            match tracks.get(&node) {
                Some(track) => links.push(Link { track, inner: std::mem::take(&mut still) }),
                None => still = nodes[node].transform * still,
            }
        }
        Self { camera, outer: still, links, optics }
    }

    fn keys(&self) -> impl Iterator<Item = &'a Keys> {
        self.links.iter().flat_map(|link| link.track.keys()).chain(self.optics.into_iter().flat_map(Track::keys))
    }

    fn sample(&self, scene: &SourceScene, range: FrameRange) -> Result<CameraMotion> {
        let samplers: Vec<_> = self.links.iter().map(|link| link.track.sampler(scene.fps)).collect();
        let optics = self.optics.map(|track| track.sampler(scene.fps));
        let frame = |index| {
            let time = range.time(index);
            let links = self.links.iter().zip(&samplers).rev();
            let pose = links.fold(self.outer, |outer, (link, sampler)| outer * sampler.at(time) * link.inner);
            check_transform(&pose, || scene.nodes[self.camera.node].place.clone())?;
            let Optics { lens, near, far } = optics.as_ref().map_or(self.camera.optics, |optics| optics.at(time));
            Ok(Frame { position: pose.translation, rotation: look_rotation(&pose), lens, near, far, cut: false })
        };
        let mut frames: Vec<Frame> =
            (0..range.count).into_par_iter().with_min_len(256).map(frame).collect::<Result<_>>()?;
        let cuts = samplers.iter().flat_map(|sampler| sampler.cuts(range));
        for cut in cuts.chain(optics.iter().flat_map(|optics| optics.cuts(range))) {
            frames[cut as usize].cut = true;
        }
        Ok(CameraMotion { start: range.time(0), frames, optics_place: self.optics.map(|track| track.place().clone()) })
    }
}
