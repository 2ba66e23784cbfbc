//! Subscenes: the nodes that are read together, as the opened scene's or those of one `add`, and then put into a scene.

use super::{
    content_hashes::ContentHasher,
    import::{effective_options, import_in_memory, refuse_options},
    source::SceneSource,
};
use crate::{
    animation::clips::SceneClips,
    command::{Add, ParsedAdd},
    nodes,
    offline::bake,
    scene::{
        graph::{NodeId, Serial},
        load::{self, File, Loaded},
        open::{self, Mounted},
        pictures::check_picture_limits,
        serial_set::SerialSet,
        world::World,
    },
};
use serde::{Deserialize, Serialize};
use std::{
    collections::BTreeMap,
    hash::{BuildHasher, Hasher},
    ops::Range,
    path::{Path, PathBuf},
    sync::Arc,
};
use vizir_formats::{
    Error, Result, SourceLocation, Warnings, blob::ContentHash, document::Documents, recording::ContentHashes,
    scene::Kind,
};
use vizir_importer::ImportOptions;

/// The recipe for reading a subscene again and numbering its nodes. Snapshots hold this and not the nodes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct SubsceneRecord {
    /// The command that added it. The opened scene has none.
    pub source: Option<Add>,
    /// The serial numbers of its nodes, in the order of its files.
    pub serials: Range<Serial>,
    /// The scope of the parent that it was loaded below.
    pub outer_scope: Vec<Serial>,
    pub removed: SerialSet,
}

/// The content that a subscene holds on to for as long as any of its nodes is in the scene.
#[derive(Default)]
pub struct SubsceneContent {
    /// The resource names of its scene files and of the files that those name.
    pub names: Vec<String>,
    /// The hashes of those files and their dependencies, as they were read. Empty unless the engine logs its commands.
    pub hashes: ContentHashes,
    /// A model's import, which the content serves while this is held.
    _import: Option<Arc<Documents>>,
}

/// A subscene that is in a scene.
pub struct Subscene {
    pub record: SubsceneRecord,
    pub content: SubsceneContent,
}

/// A subscene with all its files read, in a world of its own.
pub struct LoadedSubscene {
    pub world: World,
    /// As [`Loaded::files`].
    pub files: Vec<(NodeId, Arc<File>)>,
    pub clips: SceneClips,
    pub content: SubsceneContent,
    pub warnings: Warnings,
    /// How many levels of nodes lie below its top.
    pub height: usize,
}

impl LoadedSubscene {
    /// Reads the scene that the user names. Returns it without its faulty nodes, and their errors.
    pub fn open(source: &SceneSource) -> Result<(Self, Vec<Error>)> {
        let mut opened = source.find()?;
        let inputs = std::mem::take(&mut opened.inputs);
        let (mut subscene, problems) = Self::finish(load::load(opened)?, Some(&source.path));
        check_picture_limits(None, &subscene.world.graph)?;
        subscene.content.names.extend(source.path.file_name().map(|name| name.to_string_lossy().into()));
        subscene.content.names.extend(inputs);
        Ok((subscene, problems))
    }

    /// Reads what the scene files leave to others: node states and bakes.
    fn finish(mut loaded: Loaded, opened: Option<&Path>) -> (Self, Vec<Error>) {
        let Loaded { world, warnings, problems, .. } = &mut loaded;
        for (id, node) in world.graph.iter() {
            match nodes::load_state(node, &world.content, warnings) {
                Ok(state) => world.node_states.extend(state.map(|state| (id, state))),
                Err(problem) => problems.push(problem),
            }
        }
        problems.extend(world.graph.rig_ropes(opened.is_none()));
        bake::attach(&mut loaded, opened);
        let Loaded { mut world, files, mut warnings, problems } = loaded;
        world.finish_loading();
        let clips = SceneClips::bind(&world.graph, &files, &mut warnings);
        let bakes = world.bakes.scenes().iter().map(|scene| world.content.name_of(Path::new(&scene.file)));
        let distinct: BTreeMap<&String, &Arc<File>> = files.iter().map(|(_, file)| (&file.name, file)).collect();
        let resources = distinct.into_iter().flat_map(|(name, file)| file.resources.iter().chain([name])).cloned();
        let content = SubsceneContent { names: resources.chain(bakes).collect(), ..Default::default() };
        let height = world.graph.height(world.graph.root());
        (Self { world, files, clips, content, warnings, height }, problems)
    }

    pub fn node_count(&self) -> usize {
        self.world.graph.node_count()
    }

    pub fn name(&self) -> &str {
        &self.world.graph[self.world.graph.root()].name
    }
}

/// The parts of the running scene that reading a subscene needs. It can be sent to another thread.
pub struct LoadContext {
    /// An empty world that shares the scene's resources.
    pub world: World,
    pub hasher: Option<ContentHasher>,
    /// Those that the scene was opened with.
    pub texture_folders: Vec<PathBuf>,
}

impl LoadContext {
    /// Reads the nodes. A reference at their top may also name a folder or a model file.
    pub fn read(self, parsed: ParsedAdd) -> Result<LoadedSubscene> {
        let ParsedAdd { mut file, mut warnings, import: options, is_confined } = parsed;
        let mut import = None;
        let mut input_names = Vec::new();
        if let Kind::Reference(name) = &mut file.root.kind {
            let mounted = self.mount(name, &options, is_confined, &mut warnings)?;
            input_names = mounted.inputs;
            input_names.push(std::mem::replace(name, mounted.name).replace('\\', "/"));
            import = mounted.import;
        }
        if import.is_none() {
            refuse_options(input_names.last().unwrap_or(&file.root.name), &options)?;
        }
        // Emitters are seeded by the top node's name, so that two copies of a scene do not smoke in step.
        let mut seed = rustc_hash::FxBuildHasher.build_hasher();
        seed.write(file.root.name.as_bytes());
        let is_named = file.root.place == SourceLocation::default();
        let mut loaded = load::load_nodes(self.world, &file, warnings, seed.finish() as u32)?;
        // A `<Reference>` replaces its scene's transform. A scene that is just named stands as it does when opened.
        let top = loaded.world.graph.root();
        if let Some((_, own)) = loaded.files.iter().rev().filter(|(root, _)| is_named && *root == top).nth(1) {
            *loaded.world.graph.edit(top).local_mut() = own.root_transform;
            loaded.world.graph.update();
        }
        let (mut subscene, problems) = LoadedSubscene::finish(loaded, None);
        if let Some(problem) = problems.into_iter().next() {
            return Err(problem);
        }
        subscene.content._import = import;
        subscene.content.names.extend(input_names);
        if let Some(hasher) = self.hasher {
            subscene.content.hashes = hasher.hash_all(&subscene.world, &subscene.content.names);
        }
        Ok(subscene)
    }

    /// Finds a scene file, or imports a model file.
    fn mount(
        &self,
        name: &str,
        options: &ImportOptions,
        is_confined: bool,
        warnings: &mut Warnings,
    ) -> Result<Mounted> {
        let content = &self.world.content;
        let sandbox = Vec::from_iter(content.folders().map(PathBuf::from).chain(self.texture_folders.iter().cloned()));
        let mut options = options.clone();
        options.textures.extend_from_slice(&self.texture_folders);
        let variant = effective_options(&options).map(|json| format!("@{}", ContentHash::of(json.as_bytes())));
        let import = |path: &Path| import_in_memory(path, &options, is_confined.then_some(&sandbox));
        open::mount(content, name, &variant.unwrap_or_default(), &import, warnings)
    }
}
