//! A loaded scene.

use super::{
    content_hashes::ContentHasher,
    defined::{Definitions, UseCounts},
    info::{self, ClipInfo, Info},
    source::SceneSource,
    subscene::{LoadContext, LoadedSubscene, Subscene, SubsceneRecord},
};
use crate::{
    animation::{
        cameras::{self, Camera},
        clip_cache::ClipCache,
        clips::SceneClips,
        mixer::Mixer,
        player::Player,
    },
    model::light::Look,
    raycast::SceneTlas,
    scene::{
        graph::{NodeId, Serial},
        view::View,
        world::World,
    },
};
use glam::{DQuat, DVec3, DVec4};
use rustc_hash::FxHashSet;
use std::{
    collections::BTreeMap,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
};
use vizir_formats::{
    Error, ErrorKind, Result, SourceLocation, Warning, Warnings,
    animation::Clip,
    scene::{Kind, NamedClip},
};

/// A node of a [`Scene`], for moving many in each frame without looking their names up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle(NodeId, SceneId);

/// Tells a scene from every other of the process. It is a count, since a dropped scene's address would be used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SceneId(u64);

impl SceneId {
    fn unique() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// A scene graph with its cameras and animation. It needs no GPU.
pub struct Scene {
    pub(crate) world: World,
    pub(crate) clips: SceneClips,
    pub(crate) mixer: Mixer,
    pub(crate) loaded_clips: ClipCache,
    pub(crate) cameras: Arc<[Camera]>,
    pub(crate) default_camera: Camera,
    /// When the last clip of its own files ends, in seconds.
    clips_end: f64,
    pub(crate) identity: SceneId,
    pub(crate) tlas: SceneTlas,
    /// By their first serial numbers. The opened scene's is 0.
    pub(crate) subscenes: BTreeMap<Serial, Subscene>,
    /// What the application has defined from memory, and the uses of that by the subscenes.
    pub(super) definitions: Definitions,
    pub(super) definition_uses: UseCounts,
    /// Set once a recording or another display needs the hashes of its content.
    pub(crate) hasher: Option<ContentHasher>,
    /// What it was opened from.
    pub(super) source: SceneSource,
    pub(super) warnings: Warnings,
    /// Where the trainee's last picture was taken from, and the observer's.
    last_eyes: [Option<DVec3>; 2],
}

impl SceneSource {
    /// Reads the scene.
    pub fn open(&self) -> Result<Scene> {
        let (scene, problems) = Scene::load(self)?;
        problems.into_iter().next().map_or(Ok(scene), Err)
    }
}

impl Scene {
    /// A scene with only its root, for nodes [from memory](Scene::define_mesh). It has no content folders.
    pub fn empty() -> Self {
        let root =
            LoadContext { world: World::default(), hasher: None, texture_folders: Vec::new() }.read(Default::default());
        Self::new(root.expect("an empty group reads no file"), &SceneSource::default())
    }

    /// Opens a `.scene.xml` file, a folder that holds exactly one, or a model file, which is imported in memory.
    /// A [`SceneSource`] takes options for that.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &[])
    }

    /// Like [`Scene::open`], but resources are looked for in the `content` folders before the scene's own.
    pub fn open_with(path: impl AsRef<Path>, content: &[PathBuf]) -> Result<Self> {
        SceneSource::with_content(path, content).open()
    }

    /// Returns the scene without its faulty nodes, and their errors.
    pub(crate) fn load(source: &SceneSource) -> Result<(Self, Vec<Error>)> {
        let source = &source.respelt();
        let (opened, problems) = LoadedSubscene::open(source)?;
        Ok((Self::new(opened, source), problems))
    }

    fn new(opened: LoadedSubscene, source: &SceneSource) -> Self {
        let LoadedSubscene { world, files, clips, content: own_content, warnings, .. } = opened;
        let cameras = cameras::join(&[], cameras::collect(&world.graph, &files));
        // A camera that draws a monitor is not the one to look through.
        let usable = || cameras.iter().filter(|camera| !camera.has_output);
        let first = usable()
            .find(|camera| camera.moves())
            .or_else(|| usable().find(|camera| camera.frames() > 1))
            .or_else(|| usable().next());
        let default_camera =
            first.cloned().unwrap_or_else(|| Camera::still(String::new(), View::framing(info::framed(&world), 1.0)));
        let serials = 0..world.graph.next_serial();
        let record = SubsceneRecord { source: None, serials, outer_scope: Vec::new(), removed: Default::default() };
        let linked = files.iter().filter_map(|(_, file)| file.clip.as_ref());
        let clips_end =
            linked.map(|(link, clip)| link.start + (f64::from(clip.frames) - 1.0) / link.fps).fold(0.0, f64::max);
        let mut loaded_clips = ClipCache::default();
        for (root, file) in &files {
            file.clip.iter().for_each(|(link, clip)| loaded_clips.keep(&link.name, clip, *root));
        }
        Self {
            world,
            clips,
            mixer: Mixer::default(),
            loaded_clips,
            cameras,
            default_camera,
            clips_end,
            identity: SceneId::unique(),
            tlas: SceneTlas::default(),
            subscenes: [(0, Subscene { record, content: own_content })].into(),
            definitions: Definitions::default(),
            definition_uses: UseCounts::default(),
            hasher: None,
            source: source.clone(),
            warnings,
            last_eyes: [None; 2],
        }
    }

    /// Reads the opened scene again, for nodes of it that were removed and are wanted back.
    pub(super) fn reopen(&self) -> Result<LoadedSubscene> {
        let (mut opened, problems) = LoadedSubscene::open(&self.source)?;
        if let Some(hasher) = &self.hasher {
            opened.content.hashes = hasher.hash_all(&self.world, &opened.content.names);
        }
        problems.into_iter().next().map_or(Ok(opened), Err)
    }

    /// What was left out or approximated while it was read.
    pub fn warnings(&self) -> &[Warning] {
        self.warnings.as_slice()
    }

    /// Whether its content asks for the `physical` pipeline.
    pub fn is_physical(&self) -> bool {
        self.world.look == Look::Physical
    }

    /// Its cameras, in the order of its files.
    pub fn cameras(&self) -> &[Camera] {
        &self.cameras
    }

    /// A player at the start of the default [`Segment`](crate::Segment).
    pub fn player(&self) -> Player {
        Player::new(self.cameras.clone(), self.default_camera.clone(), self.clips_end)
    }

    /// A view of all that is shown, from the front, the right and above, for pictures of `size`. It owes nothing to the
    /// scene's cameras. Until the scene is first drawn, it stands in the pose that its file states.
    pub fn framing_view(&self, [width, height]: [u32; 2]) -> View {
        View::framing(info::framed(&self.world), f64::from(width) / f64::from(height))
    }

    /// Counts its triangles and reads its materials. Until it is first drawn, it stands in the pose that its file states.
    pub fn info(&self) -> Result<Info> {
        info::gather(&self.world)
    }

    /// The clips that its files name, for the `animate` command. A file that is used twice is listed once.
    pub fn clips(&self) -> Result<Vec<ClipInfo>> {
        let mut seen = FxHashSet::default();
        let named = self.clips.named.around(&self.world.graph, self.world.graph.root());
        let describe = |named: &NamedClip| {
            Ok(ClipInfo { name: named.name.clone(), frames: self.load_clip(&named.resource)?.frames, fps: named.fps })
        };
        named.filter(|named| seen.insert((&named.name, &named.resource))).map(describe).collect()
    }

    /// Returns the clip of a resource name, which is read unless it is in use.
    pub(crate) fn load_clip(&self, resource: &str) -> Result<Arc<Clip>> {
        self.loaded_clips
            .get(resource)
            .map_or_else(|| self.world.content.clip(resource, &SourceLocation::default()), Ok)
    }

    /// The `<Attachment>` element of a node, as XML. A node is given by name, or by path where names repeat.
    pub fn attachment(&self, node: &str) -> Result<Option<&str>> {
        Ok(self.world.graph[self.world.graph.find(node)?].attachment.as_deref())
    }

    /// The node of a name, or of a path where names repeat.
    pub fn node(&self, name: &str) -> Result<Handle> {
        self.world.graph.find(name).map(|id| self.handle(id))
    }

    pub(super) fn handle(&self, id: NodeId) -> Handle {
        Handle(id, self.identity)
    }

    #[inline]
    pub(crate) fn id(&self, handle: Handle) -> Result<NodeId> {
        let is_own = handle == self.handle(handle.0) && self.world.graph.has(handle.0);
        let stale = || Error::new("the handle names no node of this scene").with_kind(ErrorKind::NotFound);
        is_own.then_some(handle.0).ok_or_else(stale)
    }

    /// The nodes that draw meshes, in the order of its files.
    pub fn meshes(&self) -> Vec<Handle> {
        self.world
            .graph
            .iter()
            .filter(|(_, node)| matches!(node.kind, Kind::Mesh(_)))
            .map(|(id, _)| self.handle(id))
            .collect()
    }

    /// A node's position and rotation (x, y, z, w), relative to its parent.
    pub fn placement(&self, node: Handle) -> Result<([f64; 3], [f64; 4])> {
        let local = self.world.graph[self.id(node)?].local();
        Ok((local.translation.into(), local.rotation.into()))
    }

    /// Sets a node's position and rotation (x, y, z, w), relative to its parent. The scene's clip stops moving it.
    #[inline]
    pub fn place(&mut self, node: Handle, position: [f64; 3], rotation: [f64; 4]) -> Result<()> {
        if !DVec3::from(position).is_finite() {
            return Err(Error::new("a position must be finite"));
        }
        let id = self.id(node)?;
        let rotation = unit(rotation)?;
        self.clips.release(id);
        let local = self.world.graph.edit(id).local_mut();
        local.translation = position.into();
        local.rotation = rotation;
        Ok(())
    }

    /// The files on disk that it and its renderers have read so far, for an application that reloads on a change.
    pub fn files(&self) -> Vec<PathBuf> {
        self.world.content.files()
    }

    /// Moves everything to a view's time, and gives the view from where its camera then is.
    pub(crate) fn pose(&mut self, view: &View) -> View {
        self.world.posed_time = view.time;
        self.clips.apply(&mut self.world.graph, view.time, &mut self.mixer);
        self.world.update();
        self.world.pose_sky(view.time);
        let graph = &self.world.graph;
        match view.node.and_then(|serial| graph.get(graph.by_serial(serial)?)) {
            Some(node) => view.clone().carried_by(graph.world_of(node)),
            None => view.clone(),
        }
    }

    /// Runs `work` with the graph switched to the observer's, if the view is that.
    pub(crate) fn as_seen_by<T>(&mut self, view: &View, work: impl FnOnce(&Self) -> T) -> T {
        self.world.graph.set_observing(view.is_observer);
        let result = work(self);
        self.world.graph.set_observing(false);
        result
    }

    /// Tells the node states the eye positions of the next picture and of the visible monitors, for streaming. The trainee's and
    /// the observer's pictures come by turns, so neither evicts what the other needs.
    pub(crate) fn look_from(&mut self, view: &View, is_live: bool) {
        self.last_eyes[usize::from(view.is_observer)] = Some(view.eye().position);
        let World { graph, node_states, .. } = &mut self.world;
        let nodes = self
            .cameras
            .iter()
            .filter_map(|camera| graph.get(graph.by_serial(camera.owner)?))
            .filter(|node| node.is_shown());
        let monitors = nodes.filter(|node| node.output().is_some());
        let eyes = self.last_eyes.into_iter().flatten().chain(monitors.map(|node| graph.world_of(node).translation));
        for (id, state) in node_states {
            let node_from_world = graph.world(id).inverse();
            let own = eyes.clone().map(|eye| node_from_world.transform_point3(eye));
            state.stream_around(&Vec::from_iter(own.filter(|eye| eye.is_finite())), is_live);
        }
    }
}

/// Normalises a quaternion given as x, y, z and w.
#[inline]
pub(crate) fn unit(parts: [f64; 4]) -> Result<DQuat> {
    DVec4::from(parts).try_normalize().map(DQuat::from_vec4).ok_or_else(|| Error::new("the rotation has no length"))
}

impl std::fmt::Debug for Scene {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scene").field("cameras", &self.cameras.len()).finish_non_exhaustive()
    }
}
