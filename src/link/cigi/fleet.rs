//! All of a host's entities, as nodes of the scene.

use super::{
    earth::Earth,
    entity::{Entity, Model, Part, name},
    probe::Probe,
};
use crate::{
    command::{Engine, Outcome, Ticket},
    scene::graph::{Graph, NodeId},
};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use vizir_formats::{
    Error, Result,
    cigi::{self, Point, Presence},
    entities::EntityType,
    transform::Transform,
};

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

pub struct Fleet {
    pub entities: BTreeMap<u16, Entity>,
    pub types: BTreeMap<u32, EntityType>,
    /// The types that stand for nodes of the display's own scene, as those were at the start.
    own: BTreeMap<u16, Model>,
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
        Ok(Self { entities, types, own, probe: Probe { earth, entities: None }, loads, faults })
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

    pub fn clear(&mut self, engine: &mut Engine) -> Result<()> {
        self.entities.clear();
        self.probe.entities.take().map_or(Ok(()), |_| run(engine, json!({"cmd": "remove", "node": TOP})).map(drop))
    }

    pub fn control(&mut self, engine: &mut Engine, stated: cigi::Entity) -> Result<()> {
        let node = name(stated.id);
        if stated.presence == Presence::Destroyed {
            if self.entities.contains_key(&stated.id) {
                run(engine, json!({"cmd": "remove", "node": node}))?;
                self.forget(engine);
            }
            return Ok(());
        } else if self.probe.entities.is_none() {
            // Entities are placed in the world, whatever the scene's root does to its other children.
            let graph = &engine.scene().world.graph;
            let Transform { translation, rotation, scale, .. } =
                Transform::from_affine(&graph[graph.root()].local.to_affine().inverse());
            let (position, rotation, scale) = (translation.to_array(), rotation.to_array(), scale.to_array());
            run(
                engine,
                json!({"cmd": "add", "name": TOP, "position": position, "rotation": rotation, "scale": scale}),
            )?;
            self.probe.entities = Some(engine.state.find(TOP)?);
        }
        let parent = if let Point::Entity(parent, _) = stated.point { Some(self.get(parent)?.stated.id) } else { None };
        let parent_node = || parent.map_or(TOP.into(), name);
        match self.entities.get(&stated.id).map(Entity::parent) {
            None => {
                run(engine, json!({"cmd": "add", "name": node, "parent": parent_node()}))?;
                self.entities.insert(stated.id, Entity::new(engine.state.find(&node)?, stated));
            }
            Some(old) if old != parent => {
                _ = run(engine, json!({"cmd": "attach", "node": node, "parent": parent_node()}))?
            }
            Some(_) => {}
        }
        let entity = self.get(stated.id)?;
        (entity.stated, entity.is_changed) = (stated, true);
        entity.playback.control(&stated);
        Ok(())
    }

    /// Gives an entity the model of its type, by one step.
    fn dress(&mut self, engine: &mut Engine, id: u16) -> Result<()> {
        let Some(entity) = self.entities.get_mut(&id).filter(|it| it.model.kind != it.stated.kind) else {
            return Ok(());
        };
        let (kind, old) = (entity.stated.kind, entity.model.path.take());
        entity.wear(self.own.get(&kind).cloned().unwrap_or_else(|| Model::none(kind)));
        old.map(|path| run(engine, json!({"cmd": "remove", "node": path}))).transpose()?;
        if kind != 0 && !self.own.contains_key(&kind) {
            let unknown = || Error::new(format!("entity type {kind} is not in the entities file"));
            let scene = &self.types.get(&kind.into()).ok_or_else(unknown)?.scene;
            let add = json!({"cmd": "add", "scene": scene, "name": "model", "parent": name(id), "visible": false});
            self.loads.extend(start(engine, add)?.map(|ticket| (id, (ticket, kind))));
        }
        Ok(())
    }

    /// A model has come into the scene.
    fn receive(&mut self, engine: &mut Engine, id: u16, kind: u16) -> Result<()> {
        let (Some(entity), Some(stated)) = (self.entities.get_mut(&id), self.types.get(&kind.into())) else {
            return Ok(());
        };
        entity.wear(Model::bind(&engine.scene().world.graph, (id, kind), stated, &mut self.faults)?);
        if let Some(((clip, fps), scene)) = stated.clip.as_ref().zip(stated.scene.as_ref()) {
            let clip = engine.scene().world.content.locate(clip, &format!("{scene}/"));
            let reply = run(engine, json!({"cmd": "animate", "node": entity.model.path, "clip": clip, "frame": 0}))?;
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

    /// Moves all by their rates. Gives those whose clip has ended.
    pub fn advance(&mut self, seconds: f64) -> Vec<u16> {
        self.entities.values_mut().for_each(|entity| entity.advance(&self.probe.earth, seconds));
        self.entities.iter_mut().filter_map(|(&id, entity)| entity.playback.advance(seconds).then_some(id)).collect()
    }

    fn is_seen(&self, entity: &Entity) -> bool {
        let heir = |it: &&Entity| self.entities.get(&it.parent().filter(|_| it.stated.inherits_alpha)?);
        std::iter::successors(Some(entity), heir).take(self.entities.len()).all(|it| it.stated.alpha > 0)
    }

    /// Brings the scene up to date, with one command for all that has moved.
    pub fn show(&mut self, engine: &mut Engine) -> Result<()> {
        let (all, mut sets) =
            (Vec::from_iter(self.entities.iter().map(|(&id, it)| (id, self.is_seen(it)))), Vec::new());
        for (id, is_seen) in all {
            let dressed = if self.loads.contains_key(&id) { Ok(()) } else { self.dress(engine, id) };
            let Some(entity) = self.entities.get_mut(&id) else { continue };
            let animate = entity.model.path.as_ref().and_then(|path| entity.playback.command(path));
            let animated = animate.map_or(Ok(()), |command| run(engine, command).map(drop));
            self.faults
                .extend(entity.changes(engine, &self.probe, is_seen, &mut sets).and(dressed).and(animated).err());
        }
        if sets.is_empty() { Ok(()) } else { run(engine, json!({"cmd": "set", "nodes": Value::Array(sets)})).map(drop) }
    }
}
