//! Nodes that are read while a scene runs, and then put into it.

use super::{
    import::import_in_memory,
    scene::{Scene, load_node_states},
};
use crate::{
    animation::cameras,
    scene::{
        graph::{MAX_DEPTH, NodeId},
        load::{self, Loaded, MAX_NODES},
        open,
        world::World,
    },
};
use std::hash::{BuildHasher, Hasher};
use vizir_formats::{
    Error, Result, SourceLocation, Warnings,
    scene::{self, Kind, SceneFile},
};

/// Nodes with all their files read.
pub struct LoadedSubscene(pub(crate) Loaded);

/// What reading a guest needs of the running scene. It can go to another thread.
pub struct LoadContext(World);

impl LoadContext {
    /// Reads the nodes. A reference at their top may also name a folder or a Collada file.
    pub fn read(self, (mut file, mut warnings): (SceneFile, Warnings)) -> Result<LoadedSubscene> {
        let Self(world) = self;
        let mut import = None;
        if let Kind::Reference(name) = &mut file.root.kind {
            let mounted = open::mount(&world.content, name, import_in_memory, &mut warnings)?;
            *name = mounted.name;
            import = mounted.import;
        }
        // Emitters scatter by their top's name, so that two of a kind do not smoke in step.
        let mut seed = rustc_hash::FxBuildHasher.build_hasher();
        seed.write(file.root.name.as_bytes());
        let is_named = file.root.place == SourceLocation::default();
        let mut loaded = load::load_nodes(world, (file, warnings), seed.finish() as u32)?;
        // A `<Reference>` replaces its scene's transform. A scene that is just named stands as it does when opened.
        let top = loaded.world.graph.root();
        if let Some((_, own)) = loaded.files.iter().rev().filter(|(root, _)| is_named && *root == top).nth(1) {
            loaded.world.graph.edit(top).local = own.scene.root.transform;
            loaded.world.graph.update();
        }
        load_node_states(&mut loaded);
        crate::offline::bake::attach(&mut loaded, None);
        let World { graph, imports, geometries, .. } = &mut loaded.world;
        imports.extend(import.iter().flat_map(|files| graph.ids().map(|id| (id, files.clone()))));
        let model = |(_, node): (_, &crate::scene::graph::Node)| match &node.kind {
            Kind::Model(scene::Model { geometry, .. }) => Some(geometry.clone()),
            _ => None,
        };
        let used: rustc_hash::FxHashSet<String> = graph.iter().filter_map(model).collect();
        geometries.retain(|name, _| used.contains(name));
        let problem = loaded.problems.drain(..).next();
        problem.map_or(Ok(LoadedSubscene(loaded)), Err)
    }
}

impl Scene {
    pub(crate) fn load_context(&self) -> LoadContext {
        let World { content, geometries, .. } = &self.world;
        LoadContext(World { content: content.clone(), geometries: geometries.clone(), ..World::default() })
    }

    /// Refuses a guest that would take the scene past a limit.
    pub(crate) fn check_limits(&self, parent: NodeId, LoadedSubscene(subscene): &LoadedSubscene) -> Result<()> {
        let (own, graph, top) = (&self.world.graph, &subscene.world.graph, subscene.world.graph.root());
        if (own.ids().len() + graph.ids().len()) as u64 > MAX_NODES {
            return Err(Error::new(format!("the scene would be past the limit of {MAX_NODES} nodes")));
        } else if own.lineage(parent).count() + graph.height(top) > MAX_DEPTH {
            return Err(Error::new(format!("nodes would be nested past the limit of {MAX_DEPTH} deep")));
        }
        Ok(())
    }

    /// Puts a guest below a node, and gives its top. Its first cameras are renamed to `camera_names`.
    pub(crate) fn admit(
        &mut self,
        parent: NodeId,
        LoadedSubscene(subscene): LoadedSubscene,
        camera_names: &[String],
    ) -> NodeId {
        let (top, ids) = (subscene.world.graph.root(), self.world.graft(parent, subscene.world));
        let files: Vec<_> = subscene.files.into_iter().map(|(root, file)| (ids[root], file)).collect();
        self.world.graph.update();
        self.clips.bind(&self.world.graph, &files, &mut Warnings::default());
        let mut new = cameras::collect(&self.world.graph, &files);
        new.iter_mut().zip(camera_names).for_each(|(camera, name)| camera.name.clone_from(name));
        if !new.is_empty() {
            self.cameras = cameras::join(&self.cameras, new);
        }
        ids[top]
    }

    /// Removes a node with all below it. What they keep on disk is saved first; if that fails, nothing has changed.
    pub(crate) fn remove(&mut self, top: NodeId) -> Result<()> {
        let World { graph, node_states, .. } = &mut self.world;
        if top == graph.root() {
            return Err(Error::new("the scene's root cannot be removed"));
        }
        node_states
            .iter_mut()
            .filter(|(id, _)| graph.lineage(*id).any(|it| it == top))
            .try_for_each(|(_, it)| it.save())?;
        self.world.remove(top);
        let graph = &self.world.graph;
        self.clips.forget(graph);
        self.mixer.forget(graph);
        self.loaded_clips.forget(graph);
        self.caster.forget(graph);
        if self.cameras.iter().any(|camera| !graph.has(camera.owner)) {
            self.cameras = self.cameras.iter().filter(|camera| graph.has(camera.owner)).cloned().collect();
        }
        Ok(())
    }
}
