//! A scene's cameras, each with its own frames.

use crate::{
    model::bounds::Aabb,
    scene::{
        graph::{Graph, NodeId},
        load::File,
        view::View,
    },
};
use glam::{DAffine3, DVec3};
use std::sync::Arc;
use vizir_formats::{
    scene::{self, Kind},
    track::{DEFAULT_FPS, Frame, Lens},
    transform::aim,
};

/// A camera of a scene: a track of frames, or a single frame if it stands still.
#[derive(Clone, Debug)]
pub struct Camera {
    pub(crate) name: String,
    /// Its own window of the track file's array, so that no pose can take in a neighbour's frame.
    frames: Arc<[Frame]>,
    /// As many as `frames` has, unless it stands for a recording.
    count: usize,
    fps: f64,
    /// Its clip planes, its node and the time of frame 0.
    pub(crate) base: View,
    /// It is removed with this node: its own, or the root of the file that has its track.
    pub(crate) owner: NodeId,
    /// The resource name of the pipeline that the scene gives it.
    pub(crate) pipeline: Option<String>,
    /// It draws a texture for a monitor or a mirror.
    pub(crate) has_output: bool,
}

impl Camera {
    /// Unique in its scene. It is empty for the view that frames a scene without cameras.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// How many frames it has; at least 1.
    pub fn frames(&self) -> usize {
        self.count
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
        let frames = [Frame { position: base.position, rotation: base.rotation, lens: base.lens, cut: false }].into();
        Self {
            name,
            frames,
            count: 1,
            fps: DEFAULT_FPS,
            owner: NodeId::default(),
            base,
            pipeline: None,
            has_output: false,
        }
    }

    /// A view of everything in `bounds`, from the front, the right and above.
    pub(crate) fn framing(bounds: Aabb) -> Self {
        let bounds = if bounds.is_empty() { Aabb::around(DVec3::ZERO, 1.0) } else { bounds };
        let radius = (bounds.min.distance(bounds.max) / 2.0).max(1e-6);
        let distance = radius / Lens::default().half_extents(1.0)[1].atan().sin();
        let eye = bounds.centre() + DVec3::new(0.5, 0.4, 1.0).normalize() * distance;
        Self::still(String::new(), View { near: radius / 100.0, ..View::look_at(eye.into(), bounds.centre().into()) })
    }

    /// One that only counts frames.
    pub(crate) fn timeline(name: &str, count: usize) -> Self {
        Self { count, ..Self::still(name.into(), View::look_at([0.0; 3], [0.0, 0.0, -1.0])) }
    }

    /// The view at a time of the scene's clock.
    pub(crate) fn view_at(&self, time: f64) -> View {
        self.view(((time - self.start()) * self.fps).clamp(0.0, (self.count - 1) as f64)).with_time(time)
    }

    /// Whether any two of its frames differ.
    pub(crate) fn moves(&self) -> bool {
        self.frames.iter().any(|frame| *frame != self.frames[0])
    }

    /// The view at a frame from 0 to the last, which need not be whole.
    pub(crate) fn view(&self, frame: f64) -> View {
        let from = &self.frames[(frame as usize).min(self.frames.len() - 1)];
        let to = self.frames.get(frame as usize + 1).filter(|to| !to.cut && frame.fract() > 0.0);
        let mut view = View { position: from.position, rotation: from.rotation, lens: from.lens, ..self.base };
        view.time += frame / self.fps;
        if let Some(to) = to {
            let fraction = frame.fract();
            view.position = from.position.lerp(to.position, fraction);
            view.rotation = from.rotation.slerp(to.rotation, fraction).normalize();
            let alike = from.lens.orthographic == to.lens.orthographic;
            let blend =
                |a: Option<f64>, b: Option<f64>| a.map(|a| b.filter(|_| alike).map_or(a, |b| a + (b - a) * fraction));
            view.lens = Lens { x: blend(from.lens.x, to.lens.x), y: blend(from.lens.y, to.lens.y), ..from.lens };
        }
        view
    }
}

/// The tracks of every file, those of the top one first, and then the camera nodes that have no track.
pub fn collect(graph: &Graph, files: &[(NodeId, Arc<File>)]) -> Vec<Camera> {
    let nodes = |top| {
        graph.subtree(top).filter_map(|(id, node)| match &node.kind {
            Kind::Camera(camera) => Some((id, node, camera)),
            _ => None,
        })
    };
    let (mut cameras, mut tracked) = (Vec::new(), rustc_hash::FxHashSet::default());
    for (root, file) in files.iter().rev() {
        let Some(tracks) = &file.tracks else { continue };
        let mut by_name = rustc_hash::FxHashMap::default();
        nodes(*root).for_each(|(id, node, camera)| _ = by_name.entry(node.name.as_str()).or_insert((id, camera)));
        // Frames are in the space of their own file, which a reference may have moved.
        let placement = *graph[*root].world() * file.scene.root.transform.to_affine().inverse();
        let place = |frame: &Frame| {
            let pose = placement * DAffine3::from_rotation_translation(frame.rotation, frame.position);
            Frame { position: pose.translation, rotation: aim(&pose), ..*frame }
        };
        let is_moved = placement.is_finite() && !placement.abs_diff_eq(DAffine3::IDENTITY, 1e-12);
        for window in &tracks.cameras {
            let frames = &tracks.frames[window.first_frame..][..window.frame_count];
            let frames: Arc<[Frame]> = if is_moved { frames.iter().map(place).collect() } else { frames.into() };
            let node = by_name.get(window.name.as_str());
            tracked.extend(node.map(|&(id, _)| id));
            let base = View {
                near: window.near.unwrap_or(scene::Camera::DEFAULT_NEAR.min(window.far.unwrap_or(1.0) / 2.0)),
                far: window.far,
                time: window.start,
                // A still camera rides on its node, as in a cab that the application drives, unless its frame was edited.
                node: node
                    .map(|&(id, _)| id)
                    .filter(|&id| matches!(*frames, [only] if is_at(&only, graph[id].world())))
                    .map(|id| graph[id].serial),
                ..View::look_at([0.0; 3], [0.0, 0.0, -1.0])
            };
            let pipeline = node.and_then(|(_, camera)| camera.pipeline.clone());
            cameras.push(Camera {
                name: window.name.clone(),
                frames,
                count: window.frame_count,
                fps: tracks.fps,
                owner: node.map_or(*root, |&(id, _)| id),
                base,
                pipeline,
                has_output: false,
            });
        }
    }
    for (id, node, camera) in files.last().into_iter().flat_map(|(root, _)| nodes(*root)) {
        if !tracked.contains(&id) {
            let name = if node.name.is_empty() { "Camera".into() } else { node.name.clone() };
            let still = Camera::still(name, View::of_node(node, camera));
            cameras.push(Camera {
                pipeline: camera.pipeline.clone(),
                has_output: camera.output.is_some(),
                owner: id,
                ..still
            });
        }
    }
    cameras
}

/// Both lists, with a number after each new name that is taken. A file that is used twice brings its cameras twice.
pub fn join(known: &[Camera], new: Vec<Camera>) -> Arc<[Camera]> {
    let mut uses: rustc_hash::FxHashMap<String, u32> = known.iter().map(|camera| (camera.name.clone(), 1)).collect();
    let renamed = new.into_iter().map(|camera| {
        let mut name = camera.name.clone();
        while uses.contains_key(&name) {
            name =
                format!("{}#{}", camera.name, uses.entry(camera.name.clone()).and_modify(|it| *it += 1).or_default());
        }
        uses.insert(name.clone(), 1);
        Camera { name, ..camera }
    });
    known.iter().cloned().chain(renamed).collect()
}

fn is_at(frame: &Frame, world: &DAffine3) -> bool {
    let near = 1e-4 * (1.0 + frame.position.length());
    frame.position.distance(world.translation) < near && frame.rotation.angle_between(aim(world)) < 1e-3
}
