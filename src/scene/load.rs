//! Loads scene files into one graph: expands references, reads geometry, and checks every range and link.

use super::{
    graph::{MAX_DEPTH, NodeId},
    open::Opened,
    rooms::CellGraph,
    world::World,
};
use crate::model::content::Content;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vizir_formats::{
    Error, Result, SourceLocation, Warnings,
    animation::Clip,
    scene::{self, ClipLink, Kind, SceneFile},
    track::Tracks,
};

/// Nodes with every reference expanded: room for four imports of the greatest size.
pub const MAX_NODES: u64 = 4_000_000;

/// A scene file with its camera tracks and its clip.
pub struct File {
    /// The file's resource name, which is empty for nodes that no file holds.
    pub name: String,
    pub scene: SceneFile,
    pub tracks: Option<Arc<Tracks>>,
    pub clip: Option<(ClipLink, Arc<Clip>)>,
    /// The resources that it names, its clip and its tracks included.
    pub resources: Vec<String>,
}

pub struct Loaded {
    pub world: World,
    /// Each file, as often as it is used, with the node that its root became. The top one is last.
    pub files: Vec<(NodeId, Arc<File>)>,
    pub warnings: Warnings,
    /// The errors. Each faulty node is missing from the graph, so that all faults are found in one pass.
    pub problems: Vec<Error>,
}

struct Loader {
    loaded: Loaded,
    /// Each file with the size of its expansion; `None` while that is being measured.
    files: FxHashMap<String, Option<(Arc<File>, Size)>>,
    /// The random seed of the next emitter that has none of its own.
    seed: u32,
}

#[derive(Clone, Copy)]
struct Size {
    nodes: u64,
    depth: usize,
}

pub fn load(Opened { name, own, content, warnings }: Opened) -> Result<Loaded> {
    let mut loader = Loader::new(World { content, ..World::default() }, warnings, 0);
    let (file, _) = loader.file(&own, &name, &SourceLocation::default(), 0)?;
    let mut loaded = loader.finish(file);
    CellGraph::default().sync(&loaded.world.graph, &mut loaded.warnings);
    Ok(loaded)
}

/// Loads nodes that no file holds into a world whose graph is empty. `seed` is that of their first emitter.
pub fn load_nodes(world: World, mut scene: SceneFile, warnings: Warnings, seed: u32) -> Result<Loaded> {
    let mut loader = Loader::new(world, warnings, seed);
    let mut located = FxHashMap::default();
    loader.prepare(&mut scene.root, "", &mut located, 0)?;
    let clip = loader.clip(&mut scene, "", &mut located)?;
    Ok(loader.finish(Arc::new(File {
        name: String::new(),
        scene,
        tracks: None,
        clip,
        resources: located.into_values().collect(),
    })))
}

/// Loads one of a world's files again by itself, as it stands when it is opened.
pub fn load_alone(host: &World, name: &str) -> Result<World> {
    let mut loader = Loader::new(host.without_nodes(), Warnings::default(), 0);
    let (file, _) = loader.file(&host.content, name, &SourceLocation::default(), 0)?;
    Ok(loader.finish(file).world)
}

impl Loader {
    fn new(world: World, warnings: Warnings, seed: u32) -> Self {
        Self {
            loaded: Loaded { world, files: Vec::new(), warnings, problems: Vec::new() },
            files: FxHashMap::default(),
            seed,
        }
    }

    fn finish(mut self, top: Arc<File>) -> Loaded {
        self.expand(top, None);
        self.loaded.world.graph.update();
        self.loaded
    }

    /// Reads the clip of the scene file `name`.
    fn clip(
        &self,
        scene: &mut SceneFile,
        name: &str,
        located: &mut FxHashMap<String, String>,
    ) -> Result<Option<(ClipLink, Arc<Clip>)>> {
        let Some(link) = scene.clip.take() else { return Ok(None) };
        let content = &self.loaded.world.content;
        let resource = content.locate(&link.name, name);
        let clip = content.clip(&resource, &scene.root.place)?;
        located.insert(link.name.clone(), resource);
        Ok(Some((link, clip)))
    }

    /// Reads a file and those that it refers to, and measures it before anything is expanded.
    fn file(
        &mut self,
        content: &Content,
        name: &str,
        referenced_at: &SourceLocation,
        level: usize,
    ) -> Result<(Arc<File>, Size)> {
        if let Some(known) = self.files.get(name) {
            return known
                .clone()
                .ok_or_else(|| referenced_at.error(format!("this reference makes \"{name}\" hold itself")));
        }
        let warnings = &mut self.loaded.warnings;
        let mut scene = Arc::unwrap_or_clone(content.scene(name, referenced_at, warnings)?);
        let stem = name.len().checked_sub(scene::SUFFIX.len()).and_then(|end| name.get(..end));
        let tracks = stem.map(scene::tracks_name).filter(|name| content.has(name));
        let mut located: FxHashMap<_, _> = tracks.iter().map(|name| (name.clone(), name.clone())).collect();
        let tracks = tracks.map(|name| content.tracks(&name, referenced_at, warnings)).transpose()?;
        let clip = self.clip(&mut scene, name, &mut located)?;

        self.files.insert(name.into(), None);
        let size = self.prepare(&mut scene.root, name, &mut located, level);
        self.files.remove(name);
        let known = (
            Arc::new(File { name: name.into(), scene, tracks, clip, resources: located.into_values().collect() }),
            size?,
        );
        self.files.insert(name.into(), Some(known.clone()));
        Ok(known)
    }

    /// Resolves the resource names in a subtree of the file `name`, and measures it. `located` caches the names.
    fn prepare(
        &mut self,
        node: &mut scene::Node,
        name: &str,
        located: &mut FxHashMap<String, String>,
        level: usize,
    ) -> Result<Size> {
        let content = &self.loaded.world.content;
        for resource in node.kind.resources() {
            if !located.contains_key(resource) {
                located.insert(resource.clone(), content.locate(resource, name));
            }
            resource.clone_from(&located[resource.as_str()]);
        }
        let too_deep = || node.place.limit_error(format!("nodes are nested past the limit of {MAX_DEPTH} deep"));
        if level > MAX_DEPTH {
            return Err(too_deep());
        }
        let mut size = Size { nodes: 1, depth: 0 };
        if let Kind::Reference(target) = &node.kind {
            // Reading a file takes far more stack than a node does, so it counts as ten.
            match self.file(&content.clone(), target, &node.place, level + 10) {
                Ok((_, inner)) if level + inner.depth > MAX_DEPTH => return Err(too_deep()),
                Ok((_, inner)) => size = Size { depth: inner.depth + 1, ..inner },
                // Going on after a fault in a deep reference would read its file again for every path to it.
                Err(problem) if self.files.values().filter(|file| file.is_none()).count() > 1 => return Err(problem),
                Err(problem) => {
                    self.loaded.problems.push(problem);
                    node.kind = Kind::Group;
                }
            }
        }
        for child in &mut node.children {
            let inner = self.prepare(child, name, located, level + 1)?;
            size = Size { nodes: size.nodes + inner.nodes, depth: size.depth.max(inner.depth + 1) };
            if size.nodes > MAX_NODES {
                let cause = format!("with its references the scene is past the limit of {MAX_NODES} nodes");
                return Err(node.place.limit_error(cause));
            }
        }
        Ok(size)
    }

    fn expand(&mut self, file: Arc<File>, parent: Option<NodeId>) -> Option<NodeId> {
        let root = self.add(&file.scene.root, parent, true)?;
        self.loaded.files.push((root, file));
        Some(root)
    }

    fn add(&mut self, node: &scene::Node, parent: Option<NodeId>, is_root: bool) -> Option<NodeId> {
        let id = if let Kind::Reference(target) = &node.kind {
            let id = self.expand(self.files.get(target)?.clone()?.0, parent)?;
            let root = self.loaded.world.graph.edit(id);
            root.local = node.transform;
            root.attachment = node.attachment.clone().or(root.attachment.take());
            root.track = node.track.clone().or(root.track.take());
            if !node.name.is_empty() {
                root.name.clone_from(&node.name);
            }
            id
        } else if let Err(problem) = self.check(node, parent) {
            if !self.loaded.problems.iter().rev().take(100).any(|known| *known == problem) {
                self.loaded.problems.push(problem);
            }
            return None;
        } else {
            let mut kind = node.kind.clone();
            if let Kind::Emitter(emitter) = &mut kind {
                emitter.seed.get_or_insert(self.seed);
                self.seed = self.seed.wrapping_add(1);
            }
            let id = self.loaded.world.graph.add(parent, node, kind);
            if is_root {
                self.loaded.world.graph.start_scope(id);
            }
            id
        };
        for child in &node.children {
            self.add(child, Some(id), false);
        }
        Some(id)
    }

    /// Reads a model's geometry, and checks that a mesh, joint or morph weight is within it.
    fn check(&mut self, node: &scene::Node, parent: Option<NodeId>) -> Result<()> {
        let world = &mut self.loaded.world;
        if let Kind::Model(model) = &node.kind {
            let read = || world.content.geometry(&model.geometry, &node.place);
            let targets = &world.geometries.load(&model.geometry, read)?.morphs;
            if let Some(unknown) =
                model.morphs.iter().find(|morph| targets.iter().all(|target| target.name != morph.target))
            {
                return Err(node
                    .place
                    .error(format!("\"{}\" has no morph target \"{}\"", model.geometry, unknown.target)));
            }
        }
        let model = || parent.and_then(|parent| world.model_of(parent));
        let model = || model().ok_or_else(|| node.place.error("a <Mesh> or <Joint> must be within a <Model>"));
        let (what, needed, present) = match &node.kind {
            Kind::Mesh(mesh) => {
                ("indices", u64::from(mesh.batch_start) + u64::from(mesh.batch_count), model()?.geometry.indices.len())
            }
            Kind::Joint(index) => ("joints", u64::from(*index) + 1, model()?.geometry.joints.len().max(1)),
            _ => return Ok(()),
        };
        if needed > present as u64 {
            return Err(node
                .place
                .error(format!("the node needs {needed} {what}, and \"{}\" has {present}", model()?.desc.geometry)));
        }
        Ok(())
    }
}
