//! All of a host's entities, as nodes of the scene.

use super::{
    earth::Earth,
    entity::{Change, Entity, Model, Part, name},
    probe::Probe,
};
use crate::{
    engine::{Engine, Outcome, Ticket},
    scene::graph::{Graph, NodeId},
};
use rustc_hash::FxHashSet;
use serde_json::{Value, json};
use std::collections::BTreeMap;
use vizir_formats::{Error, Result, cigi, entities::EntityType, transform::Transform};

/// The node that holds them all.
const TOP: &str = "cigi:entities";

/// Does a command that needs nothing from the disk but a clip.
pub fn run(engine: &mut Engine, command: Value) -> Result<Value> {
    engine.run(&command.try_into()?).map(|reply| json!(reply))
}

/// Starts a command that may need a load.
pub fn start(engine: &mut Engine, command: Value) -> Result<Option<Ticket>> {
    Ok(if let Outcome::Pending(ticket) = engine.start(&command.try_into()?, true)? { Some(ticket) } else { None })
}

/// Does a command that is about a node.
fn run_on(engine: &mut Engine, node: NodeId, mut command: Value) -> Result<Value> {
    command["node"] = engine.state.path_of(node).into();
    run(engine, command)
}

/// Makes the changes with one command. Another client may have removed some of the nodes.
fn set(engine: &mut Engine, changes: impl IntoIterator<Item = Change>) -> Result<()> {
    let mut nodes = Vec::new();
    for (node, mut fields) in changes {
        if engine.scene().world.graph.has(node) {
            fields["node"] = engine.state.path_of(node).into();
            nodes.push(fields);
        }
    }
    if nodes.is_empty() { Ok(()) } else { run(engine, json!({"cmd": "set", "nodes": Value::Array(nodes)})).map(drop) }
}

/// The child that has just been added under a name.
fn child(engine: &Engine, parent: NodeId, name: &str) -> Result<NodeId> {
    let graph = &engine.scene().world.graph;
    let found = graph.children_named(parent, name).filter(|&id| graph[id].parent() == Some(parent)).last();
    found.ok_or_else(|| Error::new(format!("another client has removed \"{name}\"")))
}

pub struct Fleet {
    pub entities: BTreeMap<u16, Entity>,
    pub types: BTreeMap<u32, EntityType>,
    /// The types that stand for nodes of the display's own scene, as those were at the start.
    own: BTreeMap<u16, Model>,
    /// Those of their nodes that the host has changed since the last reset.
    changed_own: FxHashSet<NodeId>,
    pub probe: Probe,
    /// The type that is being loaded for an entity's number. That entity may be gone by the time it comes.
    loads: BTreeMap<u16, (Ticket, u16)>,
    /// What has gone wrong since it was last taken.
    pub faults: Vec<Error>,
}

impl Fleet {
    pub fn new(types: BTreeMap<u32, EntityType>, earth: Earth, graph: &Graph) -> Result<Self> {
        let own = types.iter().filter(|(_, it)| it.scene.is_none());
        let own =
            own.map(|(&kind, it)| Ok((kind as u16, Model::borrow(graph, kind as u16, it)?))).collect::<Result<_>>()?;
        let (entities, loads, faults) = Default::default();
        Ok(Self {
            entities,
            types,
            own,
            changed_own: FxHashSet::default(),
            probe: Probe { earth, entities: None },
            loads,
            faults,
        })
    }

    pub fn get(&mut self, id: u16) -> Result<&mut Entity> {
        self.entities.get_mut(&id).ok_or_else(|| Error::new(format!("there is no entity {id}")))
    }

    pub fn part(&mut self, id: u16, part: u8) -> Result<&mut Part> {
        let kind = self.get(id)?.stated.kind;
        if !self.types.get(&kind.into()).is_some_and(|it| it.parts.contains_key(&part.into())) {
            return Err(Error::new(format!("entity type {kind} has no part {part}")));
        }
        Ok(self.get(id)?.parts.entry(part).or_default())
    }

    /// The entity that a node belongs to.
    pub fn owner(&self, engine: &Engine, node: NodeId) -> Option<u16> {
        let graph = &engine.scene().world.graph;
        graph.lineage(node).find_map(|id| {
            let number = graph[id].name.strip_prefix("entity:")?.parse().ok()?;
            (self.entities.get(&number)?.node == id).then_some(number)
        })
    }

    /// Drops those whose nodes are gone, with a parent or by another client's command.
    pub fn forget(&mut self, engine: &Engine) {
        let graph = &engine.scene().world.graph;
        self.entities.retain(|_, entity| graph.has(entity.node));
        self.probe.entities = self.probe.entities.filter(|&top| graph.has(top));
    }

    /// Whether an entity has yet to get the model of its type.
    pub fn is_loading(&self, id: u16) -> bool {
        self.loads.contains_key(&id)
    }

    /// Removes all entities, and puts back what they have done to the display's own nodes.
    pub fn reset(&mut self, engine: &mut Engine) -> Result<()> {
        self.entities.clear();
        let changed = std::mem::take(&mut self.changed_own);
        set(engine, self.own.values().flat_map(Model::rest).filter(|(node, _)| changed.contains(node)))?;
        self.probe.entities.take().map_or(Ok(()), |top| run_on(engine, top, json!({"cmd": "remove"})).map(drop))
    }

    /// Makes an entity as if it had been destroyed and made again, without the gap in which its model would load.
    pub fn renew(&mut self, engine: &mut Engine, id: u16) -> Result<()> {
        let Some(entity) = self.entities.get_mut(&id) else { return Ok(()) };
        let is_loaded = entity.model.top.is_some();
        set(engine, entity.renew().filter(|_| is_loaded))
    }

    pub fn children(&self, id: u16) -> Vec<u16> {
        self.entities.values().filter(|it| it.parent() == Some(id)).map(|it| it.stated.id).collect()
    }

    /// Removes an entity with its children.
    pub fn destroy(&mut self, engine: &mut Engine, id: u16) -> Result<()> {
        if let Some(entity) = self.entities.get(&id) {
            run_on(engine, entity.node, json!({"cmd": "remove"}))?;
            self.forget(engine);
        }
        Ok(())
    }

    /// The node that holds all entities, which is made for the first.
    fn top(&mut self, engine: &mut Engine) -> Result<NodeId> {
        if let Some(top) = self.probe.entities {
            return Ok(top);
        }
        // Entities are placed in the world, whatever the scene's root does to its other children.
        let graph = &engine.scene().world.graph;
        let root = graph.root();
        let Transform { translation, rotation, scale, .. } =
            Transform::from_affine(&graph[root].local.to_affine().inverse());
        let (position, rotation, scale) = (translation.to_array(), rotation.to_array(), scale.to_array());
        run(engine, json!({"cmd": "add", "name": TOP, "position": position, "rotation": rotation, "scale": scale}))?;
        Ok(*self.probe.entities.insert(child(engine, root, TOP)?))
    }

    /// Makes or changes an entity that is not destroyed. `time` is when its pose was true, on the engine's clock.
    pub fn control(&mut self, engine: &mut Engine, stated: cigi::Entity, time: Option<f64>) -> Result<()> {
        let parent = stated.point.entity();
        let holder = match parent {
            Some(parent) => self.get(parent)?.node,
            None => self.top(engine)?,
        };
        match self.entities.get(&stated.id) {
            None => {
                let add = json!({"cmd": "add", "name": name(stated.id), "parent": engine.state.path_of(holder)});
                run(engine, add)?;
                self.entities.insert(stated.id, Entity::new(child(engine, holder, &name(stated.id))?, stated));
            }
            Some(entity) if entity.parent() != parent => {
                let attach = json!({"cmd": "attach", "parent": engine.state.path_of(holder)});
                run_on(engine, entity.node, attach)?;
            }
            Some(_) => {}
        }
        self.get(stated.id)?.control(stated, time);
        Ok(())
    }

    /// Gives an entity the model of its type, by one step.
    fn dress(&mut self, engine: &mut Engine, id: u16) -> Result<()> {
        let Some(entity) = self.entities.get_mut(&id).filter(|it| it.model.kind != it.stated.kind) else {
            return Ok(());
        };
        let (kind, old) = (entity.stated.kind, entity.model.top);
        let parent = engine.state.path_of(entity.node);
        entity.wear(self.own.get(&kind).cloned().unwrap_or_else(|| Model::none(kind)));
        if let Some(old) = old.filter(|&old| engine.scene().world.graph.has(old)) {
            run_on(engine, old, json!({"cmd": "remove"}))?;
        }
        if kind != 0 && !self.own.contains_key(&kind) {
            let unknown = || Error::new(format!("entity type {kind} is not in the entities file"));
            let scene = &self.types.get(&kind.into()).ok_or_else(unknown)?.scene;
            let add = json!({"cmd": "add", "scene": scene, "name": "model", "parent": parent, "visible": false});
            self.loads.extend(start(engine, add)?.map(|ticket| (id, (ticket, kind))));
        }
        Ok(())
    }

    /// A model has come into the scene.
    fn receive(&mut self, engine: &mut Engine, id: u16, kind: u16) -> Result<()> {
        let (Some(entity), Some(stated)) = (self.entities.get_mut(&id), self.types.get(&kind.into())) else {
            return Ok(());
        };
        let top = child(engine, entity.node, "model")?;
        entity.wear(Model::bind(&engine.scene().world.graph, top, kind, stated, &mut self.faults));
        if let Some(((clip, fps), scene)) = stated.clip.as_ref().zip(stated.scene.as_ref()) {
            let clip = engine.scene().world.content.locate(clip, &format!("{scene}/"));
            let reply = run_on(engine, top, json!({"cmd": "animate", "clip": clip, "frame": 0}))?;
            entity.playback.clip = Some((clip, (reply["frames"].as_f64().unwrap_or(1.0) - 1.0).max(0.0), *fps));
        }
        Ok(())
    }

    /// Takes in the models that have been loaded.
    pub fn take_loads(&mut self, engine: &mut Engine) {
        for (id, (ticket, kind)) in self.loads.clone() {
            let Some(result) = engine.result(ticket) else { continue };
            self.loads.remove(&id);
            let received = result.and_then(|_| self.receive(engine, id, kind));
            self.faults.extend(received.err().filter(|_| self.entities.contains_key(&id)));
        }
    }

    /// Moves all by their rates, up to `now` on the engine's clock. Gives those whose clip has ended.
    pub fn advance(&mut self, seconds: f64, now: f64) -> Vec<u16> {
        self.entities.values_mut().for_each(|entity| entity.advance(&self.probe.earth, seconds, now));
        self.entities.iter_mut().filter_map(|(&id, entity)| entity.playback.advance(seconds).then_some(id)).collect()
    }

    /// An entity's alpha, times those that it inherits.
    fn opacity(&self, entity: &Entity) -> f64 {
        let heir = |it: &&Entity| self.entities.get(&it.parent().filter(|_| it.stated.inherits_alpha)?);
        let line = std::iter::successors(Some(entity), heir).take(self.entities.len());
        line.map(|it| f64::from(it.stated.alpha) / 255.0).product()
    }

    /// Brings the scene up to date, with one command for all that has moved.
    pub fn show(&mut self, engine: &mut Engine) -> Result<()> {
        let opacities: Vec<_> = self.entities.iter().map(|(&id, it)| (id, self.opacity(it))).collect();
        let mut changes = Vec::new();
        for (id, opacity) in opacities {
            let dressed = if self.is_loading(id) { Ok(()) } else { self.dress(engine, id) };
            let Some(entity) = self.entities.get_mut(&id) else { continue };
            let top = entity.model.top.filter(|&top| engine.scene().world.graph.has(top));
            let animate = top.and_then(|top| Some((top, entity.playback.command()?)));
            let animated = animate.map_or(Ok(()), |(top, command)| run_on(engine, top, command).map(drop));
            let before = changes.len();
            let changed = entity.changes(engine, &self.probe, opacity, &mut changes);
            self.faults.extend(changed.and(dressed).and(animated).err());
            if self.own.contains_key(&entity.model.kind) {
                self.changed_own.extend(changes[before..].iter().map(|it| it.0).filter(|&node| node != entity.node));
            }
        }
        set(engine, changes)
    }
}
