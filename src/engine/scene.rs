//! A loaded scene.

use super::info::{self, Info};
use crate::{
    animation::{
        cameras::{self, Camera},
        clips::SceneClips,
        mixer::Mixer,
        player::Player,
    },
    scene::{
        graph::NodeId,
        load::{self, Loaded, World},
        open,
        view::View,
    },
};
use glam::{DQuat, DVec3, DVec4};
use rustc_hash::FxHashMap;
use std::{
    path::{Path, PathBuf},
    sync::Arc,
};
use vizir_formats::{Error, Result, Warning, Warnings, animation::Clip, scene::Kind, transform::aim};

/// A node of a [`Scene`], for moving many in each frame without looking their names up.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle(NodeId);

/// A scene graph with its cameras and animation. It needs no GPU.
pub struct Scene {
    pub(crate) world: World,
    pub(crate) clips: SceneClips,
    pub(crate) mixer: Mixer,
    /// The clips that have been read, by resource name.
    pub(crate) loaded_clips: FxHashMap<String, Arc<Clip>>,
    /// The pointer also tells this scene from any other.
    pub(crate) cameras: Arc<[Camera]>,
    pub(crate) default_camera: Camera,
    warnings: Warnings,
}

impl Scene {
    /// Opens a `.scene.xml` file, a folder that holds exactly one, or a Collada file, which is imported in memory.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        Self::open_with(path, &[])
    }

    /// Like [`Scene::open`], but resources are looked for in the `content` folders before the scene's own.
    pub fn open_with(path: impl AsRef<Path>, content: &[PathBuf]) -> Result<Self> {
        let (scene, problems) = Self::load(path.as_ref(), content)?;
        problems.into_iter().next().map_or(Ok(scene), Err)
    }

    /// The scene without the nodes that are at fault, and their faults.
    pub(crate) fn load(path: &Path, content: &[PathBuf]) -> Result<(Self, Vec<Error>)> {
        let Loaded { world, files, mut warnings, problems } = load::load(open::open(path, content)?)?;
        let cameras: Arc<[Camera]> = cameras::collect(&world.graph, &files).into();
        // A camera that draws a monitor is not the one to look through.
        let usable = || cameras.iter().filter(|camera| !camera.has_output);
        let first =
            usable().find(|it| it.moves()).or_else(|| usable().find(|it| it.frames() > 1)).or_else(|| usable().next());
        let default_camera = first.cloned().unwrap_or_else(|| Camera::framing(info::measure(&world).1));
        let clips = SceneClips::bind(&world.graph, &files, &mut warnings);
        let own = files.iter().filter_map(|(_, file)| file.clip.as_ref());
        let loaded_clips = own.map(|(link, clip)| (link.name.clone(), clip.clone())).collect();
        Ok((Self { world, clips, mixer: Mixer::default(), loaded_clips, cameras, default_camera, warnings }, problems))
    }

    /// What was left out or approximated while it was read.
    pub fn warnings(&self) -> &[Warning] {
        self.warnings.as_slice()
    }

    /// Its cameras, in the order of its files.
    pub fn cameras(&self) -> &[Camera] {
        &self.cameras
    }

    /// A player at the start of the default [`Segment`](crate::Segment).
    pub fn player(&self) -> Player {
        Player::new(self.cameras.clone(), self.default_camera.clone())
    }

    /// Counts its triangles and reads its materials. Until it is first drawn, it stands in the pose that its file states.
    pub fn info(&self) -> Result<Info> {
        info::gather(&self.world)
    }

    /// The `<Attachment>` element of a node, as XML. A node is given by name, or by path where names repeat.
    pub fn attachment(&self, node: &str) -> Result<Option<&str>> {
        Ok(self.world.graph[self.world.graph.find(node)?].attachment.as_deref())
    }

    /// The node of a name, or of a path where names repeat.
    pub fn node(&self, name: &str) -> Result<Handle> {
        self.world.graph.find(name).map(Handle)
    }

    /// The nodes that draw meshes, in the order of its files.
    pub fn meshes(&self) -> Vec<Handle> {
        self.world
            .graph
            .iter()
            .filter(|(_, node)| matches!(node.kind, Kind::Mesh(_)))
            .map(|(id, _)| Handle(id))
            .collect()
    }

    /// A node's position and rotation (x, y, z, w), relative to its parent.
    pub fn placement(&self, Handle(id): Handle) -> Result<([f64; 3], [f64; 4])> {
        let local = self.world.graph.get(id).ok_or_else(stranger)?.local;
        Ok((local.translation.into(), local.rotation.into()))
    }

    /// Sets a node's position and rotation (x, y, z, w), relative to its parent. The scene's clip stops moving it.
    #[inline]
    pub fn place(&mut self, Handle(id): Handle, position: [f64; 3], rotation: [f64; 4]) -> Result<()> {
        let rotation = DVec4::from(rotation).try_normalize().filter(|_| DVec3::from(position).is_finite());
        let rotation =
            rotation.ok_or_else(|| Error::new("a position must be finite, and a rotation must have a length"))?;
        self.world.graph.get(id).ok_or_else(stranger)?;
        self.clips.release(id);
        let local = &mut self.world.graph.edit(id).local;
        (local.translation, local.rotation) = (position.into(), DQuat::from_vec4(rotation));
        Ok(())
    }

    /// The files on disk that it and its renderers have read so far, for an application that reloads on a change.
    pub fn files(&self) -> Vec<PathBuf> {
        self.world.content.files()
    }

    /// Moves everything to a view's time, and gives the view from where its camera then is.
    pub(crate) fn pose(&mut self, view: &View) -> View {
        let graph = &mut self.world.graph;
        self.clips.apply(graph, view.time);
        self.mixer.apply(graph);
        graph.update();
        match view.node.and_then(|id| graph.get(id)) {
            Some(node) => View { position: node.world().translation, rotation: aim(node.world()), ..*view },
            None => view.clone(),
        }
    }
}

fn stranger() -> Error {
    Error::new("the handle names no node of this scene")
}

impl std::fmt::Debug for Scene {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Scene").field("cameras", &self.cameras.len()).finish_non_exhaustive()
    }
}
