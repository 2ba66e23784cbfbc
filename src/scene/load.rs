//! Loads scene files into one graph: expands references, reads geometry, and checks every range and link.

pub use super::template::File;
use super::{
    declaration::{Attributes, Declaration},
    graph::{MAX_DEPTH, NodeId},
    open::{Opened, has_model_extension},
    rooms::CellGraph,
    skeleton::link_skins,
    template::{AttributeInterner, FileTemplate, Size, Template},
    world::World,
};
use crate::model::content::Content;
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vizir_formats::{
    Error, Result, SourceLocation, WarningKind, Warnings,
    animation::Clip,
    scene::{self, ClipLink, Joint, Kind, MAX_NODES, NamedClip, SceneFile},
    track::Tracks,
};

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
    /// Each file that has been read; `None` while it is being read.
    files: FxHashMap<String, Option<Arc<FileTemplate>>>,
    /// The random seed of the next emitter that has none of its own.
    seed: u32,
    /// The environment that the top file's root gets as its last child, unless another is read first.
    given_environment: Option<scene::Node>,
}

/// What is kept while one file's elements are made into templates.
struct FileContext<'a> {
    /// The file's resource name.
    name: &'a str,
    /// The resource that each name in the file leads to.
    located: FxHashMap<String, String>,
    attributes: AttributeInterner<'a>,
    /// Whether a model names shared joints.
    has_skin_links: bool,
}

impl<'a> FileContext<'a> {
    fn new(name: &'a str) -> Self {
        Self { name, located: FxHashMap::default(), attributes: AttributeInterner::default(), has_skin_links: false }
    }

    /// Returns an element's attributes, with its resource names resolved.
    fn attributes(&mut self, node: &'a scene::Node, content: &Content) -> Arc<Attributes> {
        self.has_skin_links |= matches!(&node.kind, Kind::Model(model) if !model.joints.is_empty());
        self.attributes.intern(node, |kind| {
            for resource in kind.resources() {
                let located = self.located.entry(resource.clone());
                *resource = located.or_insert_with(|| content.locate(resource, self.name)).clone();
            }
        })
    }
}

pub fn load(Opened { name, own, content, warnings, environment, .. }: Opened) -> Result<Loaded> {
    let mut world = World::default();
    world.content = content;
    let mut loader = Loader::new(world, warnings, 0);
    loader.given_environment = environment;
    let file = loader.file(&own, &name, &SourceLocation::default(), 0)?;
    let mut loaded = loader.finish(&file);
    CellGraph::default().sync(&loaded.world.graph, &mut loaded.warnings);
    Ok(loaded)
}

/// Loads nodes that no file holds into a world whose graph is empty. `seed` is that of their first emitter.
pub fn load_nodes(world: World, scene: &SceneFile, warnings: Warnings, seed: u32) -> Result<Loaded> {
    let mut loader = Loader::new(world, warnings, seed);
    let file = loader.file_template(scene, FileContext::new(""), None, 0)?;
    Ok(loader.finish(&file))
}

/// Loads one of a world's files again by itself, as it stands when it is opened.
pub fn load_alone(host: &World, name: &str) -> Result<World> {
    let mut loader = Loader::new(host.without_nodes(), Warnings::default(), 0);
    let file = loader.file(&host.content, name, &SourceLocation::default(), 0)?;
    Ok(loader.finish(&file).world)
}

/// Reading files into templates, which measures the scene before anything is expanded.
impl Loader {
    fn new(world: World, warnings: Warnings, seed: u32) -> Self {
        Self {
            loaded: Loaded { world, files: Vec::new(), warnings, problems: Vec::new() },
            files: FxHashMap::default(),
            seed,
            given_environment: None,
        }
    }

    /// Reads a file and those that it refers to.
    fn file(
        &mut self,
        content: &Content,
        name: &str,
        referenced_at: &SourceLocation,
        level: usize,
    ) -> Result<Arc<FileTemplate>> {
        if let Some(known) = self.files.get(name) {
            return known
                .clone()
                .ok_or_else(|| referenced_at.error(format!("this reference makes \"{name}\" hold itself")));
        }
        let warnings = &mut self.loaded.warnings;
        let scene = content.scene(name, referenced_at, warnings).map_err(|error| match has_model_extension(name) {
            true => referenced_at.error(format!("\"{name}\" is a model file; import it, and refer to its scene file")),
            false => error,
        })?;
        let stem = name.len().checked_sub(scene::SUFFIX.len()).and_then(|end| name.get(..end));
        let tracks = stem.map(scene::tracks_name).filter(|name| content.has(name));
        let mut context = FileContext::new(name);
        context.located.extend(tracks.iter().map(|name| (name.clone(), name.clone())));
        let tracks = tracks.map(|name| content.tracks(&name, referenced_at, warnings)).transpose()?;

        self.files.insert(name.into(), None);
        let template = self.file_template(&scene, context, tracks, level);
        self.files.remove(name);
        let template = Arc::new(template?);
        self.files.insert(name.into(), Some(template.clone()));
        Ok(template)
    }

    fn file_template<'a>(
        &mut self,
        scene: &'a SceneFile,
        mut context: FileContext<'a>,
        tracks: Option<Arc<Tracks>>,
        level: usize,
    ) -> Result<FileTemplate> {
        let clip = self.clip(scene, &mut context)?;
        let named_clips = scene.named_clips.iter().map(|clip| self.locate_clip(clip, &mut context)).collect();
        let (mut root, size) = self.template(&scene.root, &mut context, level)?;
        if context.has_skin_links {
            link_skins(&mut root)?;
        }
        let resources = context.located.into_values().collect();
        let file = File {
            name: context.name.into(),
            root_transform: scene.root.transform,
            tracks,
            clip,
            named_clips,
            resources,
        };
        Ok(FileTemplate { file: file.into(), root, size })
    }

    fn clip(&self, scene: &SceneFile, context: &mut FileContext) -> Result<Option<(ClipLink, Arc<Clip>)>> {
        let Some(link) = scene.clip.clone() else { return Ok(None) };
        let content = &self.loaded.world.content;
        let resource = content.locate(&link.name, context.name);
        let clip = content.clip(&resource, &scene.root.place)?;
        context.located.insert(link.name.clone(), resource);
        Ok(Some((link, clip)))
    }

    fn locate_clip(&self, clip: &NamedClip, context: &mut FileContext) -> NamedClip {
        let resource = self.loaded.world.content.locate(&clip.resource, context.name);
        context.located.insert(clip.resource.clone(), resource.clone());
        NamedClip { resource, ..clip.clone() }
    }

    /// Returns the template of an element with its subtree, and the size of its expansion.
    fn template<'a>(
        &mut self,
        node: &'a scene::Node,
        context: &mut FileContext<'a>,
        level: usize,
    ) -> Result<(Template, Size)> {
        if level > MAX_DEPTH {
            return Err(too_deep(node));
        }
        let mut attributes = context.attributes(node, &self.loaded.world.content);
        if matches!(node.kind, Kind::Environment(_) | Kind::Outdoors(_))
            && let Some(unused) = self.given_environment.take()
        {
            let cause = format!("the scene has this environment, so {} is not used", unused.place);
            self.loaded.warnings.add(WarningKind::Unsupported, &node.place, cause);
        }
        let mut target = None;
        if let Kind::Reference(name) = &attributes.kind {
            target = self.target(name, node, level)?;
            if target.is_none() {
                Arc::make_mut(&mut attributes).kind = Kind::Group;
            }
        }
        let (mut declaration, mut size) = match &target {
            Some(target) => (target.declaration_for(node), Size { depth: target.size.depth + 1, ..target.size }),
            None => (
                Declaration::new(node.place.clone(), node.name.clone(), node.transform, attributes),
                Size { nodes: 1, depth: 0 },
            ),
        };
        let mut child_offsets = std::mem::take(&mut declaration.child_offsets).into_vec();
        child_offsets.reserve_exact(node.children.len());
        let mut children = Vec::with_capacity(node.children.len());
        let mut own_children = node.children.iter();
        loop {
            let (mut template, inner) = if let Some(child) = own_children.next() {
                self.template(child, context, level + 1)?
            } else if let Some(environment) = self.given_environment.take_if(|_| level == 0) {
                let mut own_context = FileContext::new("");
                let template = self.template(&environment, &mut own_context, 1)?;
                context.located.extend(own_context.located);
                template
            } else {
                break;
            };
            let own = Arc::make_mut(&mut template.declaration);
            own.number = child_offsets.len() as u32;
            own.parent_offset = size.nodes as u32;
            child_offsets.push(own.parent_offset);
            children.push(template);
            size = Size { nodes: size.nodes + inner.nodes, depth: size.depth.max(inner.depth + 1) };
            if size.nodes > MAX_NODES {
                let cause = format!("with its references the scene is past the limit of {MAX_NODES} nodes");
                return Err(node.place.limit_error(cause));
            }
        }
        declaration.child_offsets = child_offsets.into();
        Ok((Template { declaration: declaration.into(), target, children: children.into() }, size))
    }

    /// Reads the file that a reference names. `None` stands for a fault, which is listed among the problems.
    fn target(&mut self, name: &str, reference: &scene::Node, level: usize) -> Result<Option<Arc<FileTemplate>>> {
        // Reading a file takes far more stack than a node does, so it counts as ten.
        match self.file(&self.loaded.world.content.clone(), name, &reference.place, level + 10) {
            Ok(target) if level + target.size.depth > MAX_DEPTH => Err(too_deep(reference)),
            Ok(target) => Ok(Some(target)),
            // Going on after a fault in a deep reference would read its file again for every path to it.
            Err(problem) if self.files.values().filter(|file| file.is_none()).count() > 1 => Err(problem),
            Err(problem) => {
                self.loaded.problems.push(problem);
                Ok(None)
            }
        }
    }
}

fn too_deep(node: &scene::Node) -> Error {
    node.place.limit_error(format!("nodes are nested past the limit of {MAX_DEPTH} deep"))
}

/// Expanding templates into the graph.
impl Loader {
    fn finish(mut self, top: &FileTemplate) -> Loaded {
        self.loaded.world.graph.reserve(top.size.nodes as usize);
        if let Some(root) = self.add(&top.root, None) {
            self.loaded.files.push((root, top.file.clone()));
        }
        self.loaded.world.graph.update();
        self.loaded.world.settle_look_and_metering();
        self.loaded
    }

    fn add(&mut self, template: &Template, parent: Option<NodeId>) -> Option<NodeId> {
        let mut declaration = template.declaration.clone();
        if let Err(problem) = self.check(&declaration, parent) {
            if !self.loaded.problems.iter().rev().take(100).any(|known| *known == problem) {
                self.loaded.problems.push(problem);
            }
            return None;
        }
        if matches!(declaration.kind, Kind::Emitter(_))
            && let Kind::Emitter(emitter) = &mut Arc::make_mut(&mut declaration).kind
        {
            emitter.seed.get_or_insert(self.seed);
            self.seed = self.seed.wrapping_add(1);
        }
        let id = self.loaded.world.graph.instantiate(parent, declaration);
        if parent.is_none() || template.target.is_some() {
            self.loaded.world.graph.start_scope(id);
        }
        self.add_children(template, id);
        Some(id)
    }

    /// The children of a reference come after those of its file's root.
    fn add_children(&mut self, template: &Template, id: NodeId) {
        if let Some(target) = &template.target {
            self.add_children(&target.root, id);
            self.loaded.files.push((id, target.file.clone()));
        }
        for child in &template.children {
            self.add(child, Some(id));
        }
    }

    /// Reads a model's geometry, and checks that a mesh, joint or morph weight is within it.
    fn check(&mut self, node: &Declaration, parent: Option<NodeId>) -> Result<()> {
        let world = &mut self.loaded.world;
        if let Some(parent) = parent {
            world.graph.check_can_hold(parent).map_err(|error| node.place.error(error))?;
        }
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
            Kind::Joint(Joint::Index(index)) => {
                ("joints", u64::from(*index) + 1, model()?.geometry.joints.len().max(1))
            }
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
