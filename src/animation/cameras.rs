//! A scene's cameras, each with its own frames.

use crate::scene::{
    graph::{Graph, NodeId, Serial},
    load::File,
    view::View,
};
use glam::DAffine3;
use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use std::sync::Arc;
use vizir_formats::{
    Error, ErrorKind, Result,
    scene::{self, Kind},
    track::{DEFAULT_FPS, Frame, Lens, Tracks},
    transform::look_rotation,
};

/// A camera of a scene: a track of frames, or a single frame if it stands still.
#[derive(Clone, Debug)]
pub struct Camera {
    pub(crate) name: String,
    /// A copy of the camera's range of the track file's frames, so that interpolation cannot reach another camera's.
    /// They are in the space of that file, which a reference or a command may have moved.
    frames: Arc<[Frame]>,
    world_from_track: Option<DAffine3>,
    /// The track that the frames come from. `None` for a camera of one frame.
    track: Option<TrackId>,
    /// The length of `frames`, except in a camera that is [held](Camera::held_for).
    frame_count: usize,
    fps: f64,
    /// What all the camera's views share: the clip planes, the node that carries it, and the time of frame 0.
    pub(crate) base: View,
    /// The camera is removed with this node: its camera node, or else the root of the file that has its track.
    pub(crate) owner: Serial,
    /// The resource name of the pipeline that the scene gives it.
    pub(crate) pipeline: Option<String>,
    /// Whether the camera renders to a texture (`outputTex`).
    pub(crate) has_output: bool,
}

impl Camera {
    /// The camera's name, which is unique in its scene. It is empty for the view that frames a scene without cameras.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The number of frames; at least 1.
    pub fn frames(&self) -> usize {
        self.frame_count
    }

    /// The time of its frame 0 on the scene's clock, in seconds.
    pub fn start(&self) -> f64 {
        self.base.time
    }

    /// The rate at which its frames were sampled.
    pub fn fps(&self) -> f64 {
        self.fps
    }

    pub(crate) fn still(name: String, base: View) -> Self {
        let frames = [Frame::new(base.position, base.rotation, base.lens)].into();
        Self {
            name,
            frames,
            frame_count: 1,
            fps: DEFAULT_FPS,
            owner: base.node.unwrap_or_default(),
            world_from_track: None,
            track: None,
            base,
            pipeline: None,
            has_output: false,
        }
    }

    /// Returns a camera with no poses, whose frames serve as the timeline of a recording.
    pub(crate) fn timeline(name: &str, frame_count: usize) -> Self {
        Self::still(name.into(), View::look_at([0.0; 3], [0.0, 0.0, -1.0])).held_for(frame_count)
    }

    /// Returns a camera of one frame as one of several, in which it stands still while the scene's clock runs.
    pub(crate) fn held_for(self, frame_count: usize) -> Self {
        Self { frame_count, ..self }
    }

    /// Returns the view at a time on the scene's clock.
    pub(crate) fn view_at(&self, time: f64) -> View {
        self.view(((time - self.start()) * self.fps).clamp(0.0, (self.frame_count - 1) as f64)).with_time(time)
    }

    /// Whether any two of its frames differ.
    pub(crate) fn moves(&self) -> bool {
        self.frames.iter().any(|frame| *frame != self.frames[0])
    }

    /// Returns the view at a frame from 0 to the last, interpolated if the frame is fractional.
    pub(crate) fn view(&self, frame: f64) -> View {
        let in_world = |frame: &Frame| transformed(frame, self.world_from_track);
        let from = in_world(&self.frames[(frame as usize).min(self.frames.len() - 1)]);
        let to = self.frames.get(frame as usize + 1).filter(|to| !to.cut && frame.fract() > 0.0).map(in_world);
        let mut view = View { position: from.position, rotation: from.rotation, lens: from.lens, ..self.base.clone() };
        view.time += frame / self.fps;
        view.near = from.near.unwrap_or(view.near);
        view.far = from.far.or(view.far);
        if let Some(to) = to {
            let fraction = frame.fract();
            view.position = from.position.lerp(to.position, fraction);
            view.rotation = from.rotation.slerp(to.rotation, fraction).normalize();
            let same_projection = from.lens.orthographic == to.lens.orthographic;
            let blend = |a: Option<f64>, b: Option<f64>| {
                a.map(|a| b.filter(|_| same_projection).map_or(a, |b| a + (b - a) * fraction))
            };
            view.lens = Lens { x: blend(from.lens.x, to.lens.x), y: blend(from.lens.y, to.lens.y), ..from.lens };
            view.near += (to.near.unwrap_or(self.base.near) - view.near) * fraction;
            view.far = blend(view.far, to.far.or(self.base.far));
        }
        // A frame's far plane may lie before the default near plane.
        view.near = view.far.filter(|&far| far <= view.near).map_or(view.near, |far| far / 2.0);
        view
    }
}

/// Identifies one camera's frames in one instance of a scene file.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
struct TrackId {
    /// The node that the file's root became. A file that starts with a reference shares that with another.
    root: Serial,
    file: String,
    index: usize,
}

/// The serialisable state of a [`Camera`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct CameraSnapshot {
    name: String,
    frames: FramesSnapshot,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    held_for: Option<usize>,
    world_from_track: Option<DAffine3>,
    fps: f64,
    base: View,
    owner: Serial,
    pipeline: Option<String>,
    has_output: bool,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
enum FramesSnapshot {
    Track(TrackId),
    Inline(Vec<Frame>),
}

impl Camera {
    pub(crate) fn snapshot(&self) -> CameraSnapshot {
        self.snapshot_among(std::iter::once(self))
    }

    /// Returns a snapshot that refers to the frames by track if one of `others`, whose files are loaded, has the same
    /// track. Otherwise the snapshot holds the frames.
    pub(crate) fn snapshot_among<'a>(&self, mut others: impl Iterator<Item = &'a Self>) -> CameraSnapshot {
        let track = self.track.clone().filter(|_| others.any(|other| other.track == self.track));
        CameraSnapshot {
            name: self.name.clone(),
            frames: track.map_or_else(|| FramesSnapshot::Inline(self.frames.to_vec()), FramesSnapshot::Track),
            held_for: Some(self.frame_count).filter(|&count| count > self.frames.len()),
            world_from_track: self.world_from_track,
            fps: self.fps,
            base: self.base.clone(),
            owner: self.owner,
            pipeline: self.pipeline.clone(),
            has_output: self.has_output,
        }
    }
}

/// The frames of the loaded tracks, which camera snapshots refer to.
#[derive(Default)]
pub struct TrackLibrary(FxHashMap<TrackId, Arc<[Frame]>>);

impl TrackLibrary {
    pub fn add_cameras<'a>(&mut self, cameras: impl Iterator<Item = &'a Camera>) {
        self.0.extend(cameras.filter_map(|camera| Some((camera.track.clone()?, camera.frames.clone()))));
    }

    pub fn add_files(&mut self, graph: &Graph, files: &[(NodeId, Arc<File>)]) {
        for (root, file) in files {
            let Some(tracks) = &file.tracks else { continue };
            for index in 0..tracks.cameras.len() {
                let id = TrackId { root: graph[*root].serial, file: file.name.clone(), index };
                self.0.insert(id, frames_of(tracks, index));
            }
        }
    }

    pub fn restore(&self, snapshot: &CameraSnapshot) -> Result<Camera> {
        let CameraSnapshot { name, frames, held_for, world_from_track, fps, base, owner, pipeline, has_output } =
            snapshot.clone();
        let (frames, track) = match frames {
            FramesSnapshot::Track(id) => (self.0.get(&id).cloned(), Some(id)),
            FramesSnapshot::Inline(frames) => (Some(frames.into()), None),
        };
        let missing =
            || Error::new(format!("the camera \"{name}\" has no track here")).with_kind(ErrorKind::ContentMismatch);
        let frames = frames.filter(|frames| !frames.is_empty()).ok_or_else(missing)?;
        Ok(Camera {
            name,
            frame_count: held_for.unwrap_or(0).max(frames.len()),
            frames,
            world_from_track,
            track,
            fps,
            base,
            owner,
            pipeline,
            has_output,
        })
    }
}

fn frames_of(tracks: &Tracks, index: usize) -> Arc<[Frame]> {
    let camera = &tracks.cameras[index];
    tracks.frames[camera.first_frame..][..camera.frame_count].into()
}

fn transformed(frame: &Frame, world_from_track: Option<DAffine3>) -> Frame {
    let Some(world_from_track) = world_from_track else { return *frame };
    let pose = world_from_track * DAffine3::from_rotation_translation(frame.rotation, frame.position);
    Frame { position: pose.translation, rotation: look_rotation(&pose), ..*frame }
}

/// Returns the cameras of all files' tracks, the outermost file's first, and then the camera nodes that have no track.
pub fn collect(graph: &Graph, files: &[(NodeId, Arc<File>)]) -> Vec<Camera> {
    let camera_nodes = |top| {
        graph.of_type_within("Camera", top).map(|id| &graph[id]).filter_map(|node| match &node.kind {
            Kind::Camera(camera) => Some((node, camera)),
            _ => None,
        })
    };
    let mut cameras = Vec::new();
    let mut tracked = FxHashSet::default();
    for (root, file) in files.iter().rev() {
        let Some(tracks) = &file.tracks else { continue };
        let mut by_name = FxHashMap::default();
        for (node, camera) in camera_nodes(*root) {
            by_name.entry(node.name.as_str()).or_insert((node, camera));
        }
        let world_from_track = Some(*graph.world(*root) * file.root_transform.to_affine().inverse())
            .filter(|moved| moved.is_finite() && !moved.abs_diff_eq(DAffine3::IDENTITY, 1e-12));
        for (index, track) in tracks.cameras.iter().enumerate() {
            let frames = frames_of(tracks, index);
            let camera_node = by_name.get(track.name.as_str());
            let node = camera_node.map(|&(node, _)| node);
            tracked.extend(node.map(|node| node.serial));
            // A camera of one frame follows its node, as in a cab that the application drives, unless its frame was
            // edited.
            let parent_node = node.filter(
                |node| matches!(&*frames, [only] if is_at(&transformed(only, world_from_track), graph.world_of(node))),
            );
            let base = View {
                near: track.near.unwrap_or(scene::Camera::DEFAULT_NEAR.min(track.far.unwrap_or(1.0) / 2.0)),
                far: track.far,
                time: track.start,
                node: parent_node.map(|node| node.serial),
                ..View::look_at([0.0; 3], [0.0, 0.0, -1.0])
            };
            cameras.push(Camera {
                name: track.name.clone(),
                frame_count: frames.len(),
                track: (frames.len() > 1).then(|| TrackId {
                    root: graph[*root].serial,
                    file: file.name.clone(),
                    index,
                }),
                frames,
                world_from_track,
                fps: tracks.fps,
                owner: node.unwrap_or(&graph[*root]).serial,
                base,
                pipeline: camera_node.and_then(|(_, camera)| camera.pipeline.clone()),
                has_output: false,
            });
        }
    }
    for (node, camera) in files.last().into_iter().flat_map(|(root, _)| camera_nodes(*root)) {
        if !tracked.contains(&node.serial) {
            let name = if node.name.is_empty() { "Camera".into() } else { node.name.clone() };
            let still = Camera::still(name, View::of_node(graph, node, camera));
            cameras.push(Camera { pipeline: camera.pipeline.clone(), has_output: camera.output.is_some(), ..still });
        }
    }
    cameras
}

/// Appends `new` to `known`, and adds `#2`, `#3` and so on to names that are taken. A file that is instanced twice
/// brings its cameras twice.
pub fn join(known: &[Camera], new: Vec<Camera>) -> Arc<[Camera]> {
    let mut name_counts: FxHashMap<String, u32> = known.iter().map(|camera| (camera.name.clone(), 1)).collect();
    let renamed = new.into_iter().map(|camera| {
        let mut name = camera.name.clone();
        while name_counts.contains_key(&name) {
            name = format!(
                "{}#{}",
                camera.name,
                name_counts.entry(camera.name.clone()).and_modify(|it| *it += 1).or_default()
            );
        }
        name_counts.insert(name.clone(), 1);
        Camera { name, ..camera }
    });
    known.iter().cloned().chain(renamed).collect()
}

/// Whether a frame has the pose of `world`, within the rounding of a track file.
fn is_at(frame: &Frame, world: &DAffine3) -> bool {
    let tolerance = 1e-4 * (1.0 + frame.position.length());
    frame.position.distance(world.translation) < tolerance && frame.rotation.angle_between(look_rotation(world)) < 1e-3
}
