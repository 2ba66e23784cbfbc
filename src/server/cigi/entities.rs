//! All of a host's entities, as nodes of the scene.

use super::{
    commands,
    earth::Earth,
    entity::{Entity, Part, node_name},
    height_query::HeightQuery,
    model::EntityModel,
    playback::EntityClip,
};
use crate::{
    command::{Add, Animate, Attach, Reply},
    engine::{Engine, Ticket},
    scene::graph::{Graph, NodeId},
};
use rustc_hash::FxHashSet;
use std::collections::BTreeMap;
use vizir_formats::{Error, ErrorKind, Result, cigi, entities::EntityType, transform::Transform};

/// The name of the node that holds all entities.
const TOP: &str = "cigi:entities";

/// The name of an entity's model, below the entity's own node.
const MODEL: &str = "model";

fn not_found(cause: String) -> Error {
    Error::new(cause).with_kind(ErrorKind::NotFound)
}

/// The load of an entity's model.
#[derive(Clone, Copy)]
struct ModelLoad {
    ticket: Ticket,
    /// The number of the entity type.
    kind: u16,
}

/// The child that has just been added under a name.
fn child(engine: &Engine, parent: NodeId, name: &str) -> Result<NodeId> {
    let graph = &engine.scene().world.graph;
    let found = graph.children_named(parent, name).filter(|&id| graph[id].parent() == Some(parent)).last();
    found.ok_or_else(|| not_found(format!("another client has removed \"{name}\"")))
}

pub struct EntitySet {
    pub by_id: BTreeMap<u16, Entity>,
    pub types: BTreeMap<u32, EntityType>,
    /// By type, the models that are nodes of the display's own scene, as those were at the start.
    scene_models: BTreeMap<u16, EntityModel>,
    /// The nodes of `scene_models` that the host has changed since the last reset.
    changed_scene_nodes: FxHashSet<NodeId>,
    pub heights: HeightQuery,
    /// The running loads, by entity. An entity may be gone by the time that its model comes.
    loads: BTreeMap<u16, ModelLoad>,
    /// The errors that have yet to be reported.
    pub faults: Vec<Error>,
}

impl EntitySet {
    pub fn new(types: BTreeMap<u32, EntityType>, earth: Earth, graph: &Graph) -> Result<Self> {
        let mut scene_models = BTreeMap::new();
        for (&kind, entity_type) in types.iter().filter(|(_, entity_type)| entity_type.scene.is_none()) {
            scene_models.insert(kind as u16, EntityModel::in_scene(graph, kind as u16, entity_type)?);
        }
        Ok(Self {
            by_id: BTreeMap::new(),
            types,
            scene_models,
            changed_scene_nodes: FxHashSet::default(),
            heights: HeightQuery { earth, entities: None },
            loads: BTreeMap::new(),
            faults: Vec::new(),
        })
    }

    pub fn get(&mut self, id: u16) -> Result<&mut Entity> {
        self.by_id.get_mut(&id).ok_or_else(|| not_found(format!("there is no entity {id}")))
    }

    pub fn part(&mut self, id: u16, part: u8) -> Result<&mut Part> {
        let kind = self.get(id)?.state.kind;
        if !self.types.get(&kind.into()).is_some_and(|entity_type| entity_type.parts.contains_key(&part.into())) {
            return Err(not_found(format!("entity type {kind} has no part {part}")));
        }
        Ok(self.get(id)?.parts.entry(part).or_default())
    }

    /// The entity that a node belongs to.
    pub fn owner(&self, engine: &Engine, node: NodeId) -> Option<u16> {
        let graph = &engine.scene().world.graph;
        graph.lineage(node).find_map(|id| {
            let number = graph[id].name.strip_prefix("entity:")?.parse().ok()?;
            (self.by_id.get(&number)?.node == id).then_some(number)
        })
    }

    /// Drops the entities whose nodes are gone, with a parent or by another client's command.
    pub fn drop_removed(&mut self, engine: &Engine) {
        let graph = &engine.scene().world.graph;
        self.by_id.retain(|_, entity| graph.has(entity.node));
        self.heights.entities = self.heights.entities.filter(|&top| graph.has(top));
    }

    /// Whether an entity has yet to get the model of its type.
    pub fn is_loading(&self, id: u16) -> bool {
        self.loads.contains_key(&id)
    }

    /// Removes all entities, and puts back what they have done to the display's own nodes.
    pub fn reset(&mut self, engine: &mut Engine) -> Result<()> {
        self.by_id.clear();
        let changed = std::mem::take(&mut self.changed_scene_nodes);
        let changes = self.scene_models.values().flat_map(EntityModel::reset_changes);
        commands::set(engine, changes.filter(|change| changed.contains(&change.node)))?;
        self.heights.entities.take().map_or(Ok(()), |top| commands::remove(engine, top))
    }

    /// Gives all entities new nodes in the states that the host has left them in, after a `reset` command has put back those
    /// of another time.
    pub fn rebuild(&mut self, engine: &mut Engine) -> Result<()> {
        for load in std::mem::take(&mut self.loads).into_values() {
            engine.take_result(load.ticket);
        }
        self.heights.entities = None;
        let mut waiting = std::mem::take(&mut self.by_id);
        let root = engine.scene().world.graph.root();
        child(engine, root, TOP).map_or(Ok(()), |top| commands::remove(engine, top))?;
        // Each round takes the entities whose parents are there.
        loop {
            let has_parent =
                |_: &u16, entity: &mut Entity| entity.parent().is_none_or(|id| self.by_id.contains_key(&id));
            let ready: Vec<_> = waiting.extract_if(.., has_parent).collect();
            if ready.is_empty() {
                return Ok(());
            }
            for (id, old) in ready {
                self.control(engine, old.state, None)?;
                self.get(id)?.take_over(old);
            }
        }
    }

    /// Resets an entity as if it had been destroyed and created again, without the gap in which its model would load.
    pub fn recreate(&mut self, engine: &mut Engine, id: u16) -> Result<()> {
        let Some(entity) = self.by_id.get_mut(&id) else { return Ok(()) };
        let is_loaded = entity.model.top.is_some();
        commands::set(engine, entity.reset().filter(|_| is_loaded))
    }

    pub fn children(&self, id: u16) -> Vec<u16> {
        self.by_id.values().filter(|entity| entity.parent() == Some(id)).map(|entity| entity.state.id).collect()
    }

    /// Removes an entity with its children.
    pub fn destroy(&mut self, engine: &mut Engine, id: u16) -> Result<()> {
        if let Some(entity) = self.by_id.get(&id) {
            commands::remove(engine, entity.node)?;
            self.drop_removed(engine);
        }
        Ok(())
    }

    /// The node that holds all entities, which is made for the first.
    fn top(&mut self, engine: &mut Engine) -> Result<NodeId> {
        if let Some(top) = self.heights.entities {
            return Ok(top);
        }
        // Entities are placed in the world, whatever the scene's root does to its other children.
        let graph = &engine.scene().world.graph;
        let root = graph.root();
        let local = Transform::from_affine(&graph[root].local().to_affine().inverse());
        commands::run(
            engine,
            Add::new().name(TOP).position(local.translation).rotation(local.rotation).scale(local.scale),
        )?;
        Ok(*self.heights.entities.insert(child(engine, root, TOP)?))
    }

    /// Applies an Entity Control that creates or changes an entity. `time` is when its pose was true, on the engine's
    /// clock.
    pub fn control(&mut self, engine: &mut Engine, state: cigi::EntityControl, time: Option<f64>) -> Result<()> {
        let parent = state.point.entity();
        let parent_node = match parent {
            Some(parent) => self.get(parent)?.node,
            None => self.top(engine)?,
        };
        match self.by_id.get(&state.id) {
            None => {
                let name = node_name(state.id);
                let add = Add::new().name(&name).parent(engine.state.path_of(parent_node));
                commands::run(engine, add)?;
                self.by_id.insert(state.id, Entity::new(child(engine, parent_node, &name)?, state));
            }
            Some(entity) if entity.parent() != parent => {
                let attach = Attach::new(engine.state.path_of(entity.node), engine.state.path_of(parent_node));
                commands::run(engine, attach)?;
            }
            Some(_) => {}
        }
        self.get(state.id)?.control(state, time);
        Ok(())
    }

    /// If an entity's type has changed, removes its model and starts to load that of the new type.
    fn update_model(&mut self, engine: &mut Engine, id: u16) -> Result<()> {
        let Some(entity) = self.by_id.get_mut(&id).filter(|entity| entity.model.kind != entity.state.kind) else {
            return Ok(());
        };
        let kind = entity.state.kind;
        let old_top = entity.model.top;
        let parent = engine.state.path_of(entity.node);
        entity.set_model(self.scene_models.get(&kind).cloned().unwrap_or_else(|| EntityModel::empty(kind)));
        if let Some(old_top) = old_top.filter(|&top| engine.scene().world.graph.has(top)) {
            commands::remove(engine, old_top)?;
        }
        if kind != 0 && !self.scene_models.contains_key(&kind) {
            let scene = self.types.get(&kind.into()).and_then(|entity_type| entity_type.scene.as_ref());
            let scene = scene.ok_or_else(|| not_found(format!("entity type {kind} is not in the entities file")))?;
            let add = Add::new().scene(scene).name(MODEL).parent(parent).visible(false);
            self.loads.extend(commands::start(engine, add)?.map(|ticket| (id, ModelLoad { ticket, kind })));
        }
        Ok(())
    }

    /// Gives an entity the model that has just come into the scene.
    fn bind_model(&mut self, engine: &mut Engine, id: u16, kind: u16) -> Result<()> {
        let (Some(entity), Some(entity_type)) = (self.by_id.get_mut(&id), self.types.get(&kind.into())) else {
            return Ok(());
        };
        let top = child(engine, entity.node, MODEL)?;
        entity.set_model(EntityModel::loaded(&engine.scene().world.graph, top, kind, entity_type, &mut self.faults));
        if let Some(((clip, fps), scene)) = entity_type.clip.as_ref().zip(entity_type.scene.as_ref()) {
            let resource = engine.scene().world.content.locate(clip, &format!("{scene}/"));
            let first_frame = Animate::new(engine.state.path_of(top)).clip(&resource).frame(0.0);
            if let Reply::Clip { frames } = engine.run(&first_frame.into())? {
                entity.playback.clip =
                    Some(EntityClip { resource, last_frame: frames.saturating_sub(1).into(), fps: *fps });
            }
        }
        Ok(())
    }

    /// Takes in the models that have been loaded.
    pub fn take_loads(&mut self, engine: &mut Engine) {
        for (id, load) in self.loads.clone() {
            let Some(result) = engine.take_result(load.ticket) else { continue };
            self.loads.remove(&id);
            let bound = result.and_then(|_| self.bind_model(engine, id, load.kind));
            self.faults.extend(bound.err().filter(|_| self.by_id.contains_key(&id)));
        }
    }

    /// Moves all entities by their rates, up to `now` on the engine's clock. Returns those whose clip has ended.
    pub fn advance(&mut self, seconds: f64, now: f64) -> Vec<u16> {
        self.by_id.values_mut().for_each(|entity| entity.advance(&self.heights.earth, seconds, now));
        self.by_id.iter_mut().filter_map(|(&id, entity)| entity.playback.advance(seconds).then_some(id)).collect()
    }

    /// An entity's alpha, times those that it inherits.
    fn opacity(&self, entity: &Entity) -> f64 {
        let inherits_from = |child: &&Entity| self.by_id.get(&child.parent().filter(|_| child.state.inherits_alpha)?);
        let chain = std::iter::successors(Some(entity), inherits_from).take(self.by_id.len());
        chain.map(|entity| f64::from(entity.state.alpha) / 255.0).product()
    }

    /// Brings the scene up to date, with one command for all that has moved.
    pub fn apply(&mut self, engine: &mut Engine) -> Result<()> {
        let opacities: Vec<_> = self.by_id.iter().map(|(&id, entity)| (id, self.opacity(entity))).collect();
        let mut changes = Vec::new();
        for (id, opacity) in opacities {
            let modelled = if self.is_loading(id) { Ok(()) } else { self.update_model(engine, id) };
            let Some(entity) = self.by_id.get_mut(&id) else { continue };
            let top = entity.model.top.filter(|&top| engine.scene().world.graph.has(top));
            let animate = top.and_then(|top| entity.playback.take_command(|| engine.state.path_of(top)));
            let animated = animate.map_or(Ok(()), |animate| commands::run(engine, animate));
            let first_change = changes.len();
            let changed = entity.take_changes(engine, &self.heights, opacity, &mut changes);
            self.faults.extend(changed.and(modelled).and(animated).err());
            if self.scene_models.contains_key(&entity.model.kind) {
                let nodes = changes[first_change..].iter().map(|change| change.node);
                self.changed_scene_nodes.extend(nodes.filter(|&node| node != entity.node));
            }
        }
        commands::set(engine, changes)
    }
}
