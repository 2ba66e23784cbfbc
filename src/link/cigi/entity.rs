//! One of a host's entities, with its model and parts.

use super::{
    axes::{self, Pose, Rates},
    earth::Earth,
    playback::Playback,
    probe::Probe,
};
use crate::{
    command::Engine,
    scene::graph::{Graph, NodeId},
};
use glam::{DQuat, DVec3};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use vizir_formats::{
    Error, Result,
    cigi::{self, Clamp, Point, Presence},
    entities::EntityType,
};

/// The name of the node that holds an entity's model and children.
pub fn name(id: u16) -> String {
    format!("entity:{id}")
}

/// A node of a model, with a path that holds wherever its entity is attached, and its pose at rest.
#[derive(Clone)]
struct Member {
    node: NodeId,
    path: String,
    rest: (DVec3, DQuat),
}

#[derive(Clone)]
pub struct Model {
    pub kind: u16,
    /// `None` if nothing has been loaded for it.
    pub path: Option<String>,
    parts: BTreeMap<u32, Member>,
    components: BTreeMap<u32, Member>,
    is_shown: bool,
}

impl Model {
    pub fn none(kind: u16) -> Self {
        Self { kind, path: None, parts: BTreeMap::new(), components: BTreeMap::new(), is_shown: false }
    }

    /// Finds what a type that has no scene names in the display's own.
    pub fn borrow(graph: &Graph, kind: u16, stated: &EntityType) -> Result<Self> {
        let find = |(number, path): (&u32, &String)| {
            let node = graph.find(path).map_err(|error| Error::new(format!("entity type {kind}: {error}")))?;
            // Models that are loaded later may have nodes of the same name.
            let (path, local) = (format!("/{}", graph.path(node)), graph[node].local);
            Ok((*number, Member { node, path, rest: (local.translation, local.rotation) }))
        };
        let [parts, components] =
            [&stated.parts, &stated.components].map(|it| it.iter().map(find).collect::<Result<_>>());
        Ok(Self { parts: parts?, components: components?, ..Self::none(kind) })
    }

    /// Finds what a type names in the model that has been loaded for an entity. A name that is not there is a fault.
    pub fn bind(graph: &Graph, (id, kind): (u16, u16), stated: &EntityType, faults: &mut Vec<Error>) -> Result<Self> {
        let path = format!("{}/model", name(id));
        let top = graph.find(&path)?;
        let above = graph.path(top).len();
        let mut find = |(number, wanted): (&u32, &String)| {
            let (last, end) = (wanted.rsplit('/').next().unwrap_or_default(), format!("/{wanted}"));
            let found = graph.subtree(top).find(|(id, node)| node.name == last && graph.path(*id).ends_with(&end));
            faults.extend(found.is_none().then(|| {
                Error::new(format!("{} has no node \"{wanted}\"", stated.scene.as_deref().unwrap_or_default()))
            }));
            let (node, local) = found.map(|(id, node)| (id, node.local))?;
            let path = format!("{path}{}", &graph.path(node)[above..]);
            Some((*number, Member { node, path, rest: (local.translation, local.rotation) }))
        };
        let [parts, components] =
            [&stated.parts, &stated.components].map(|it| it.iter().filter_map(&mut find).collect());
        Ok(Self { kind, path: Some(path), parts, components, is_shown: false })
    }
}

#[derive(Default)]
pub struct Part {
    pub pose: Pose,
    pub rates: Rates,
    pub is_hidden: bool,
    pub is_changed: bool,
}

pub struct Entity {
    pub node: NodeId,
    /// As the host last stated it, and moved on by its rates.
    pub stated: cigi::Entity,
    pub rates: Rates,
    pub model: Model,
    pub parts: BTreeMap<u8, Part>,
    /// Whether each is shown, and whether that is news.
    pub components: BTreeMap<u16, (bool, bool)>,
    pub playback: Playback,
    pub is_changed: bool,
}

impl Entity {
    pub fn new(node: NodeId, stated: cigi::Entity) -> Self {
        let (rates, parts, components, playback) = Default::default();
        Self { node, stated, rates, model: Model::none(0), parts, components, playback, is_changed: true }
    }

    pub fn parent(&self) -> Option<u16> {
        if let Point::Entity(parent, _) = self.stated.point { Some(parent) } else { None }
    }

    /// All that the host has said of the last model is to be said of this one.
    pub fn wear(&mut self, model: Model) {
        (self.model, self.playback.clip, self.playback.is_changed) = (model, None, true);
        self.parts.values_mut().for_each(|part| part.is_changed = true);
        self.components.values_mut().for_each(|(_, is_changed)| *is_changed = true);
    }

    /// Moves it and its parts by their rates.
    pub fn advance(&mut self, earth: &Earth, seconds: f64) {
        for part in self.parts.values_mut().filter(|part| part.rates.moves()) {
            (part.pose, part.is_changed) = (part.rates.advance(part.pose, seconds), true);
        }
        if self.rates.moves() {
            let step = self.rates.advance(Pose([0.0; 3], self.stated.attitude), seconds);
            self.stated.point = match self.stated.point {
                Point::Geodetic(point) => Point::Geodetic(earth.geodetic(step.from(earth.place(point)).0)),
                Point::Entity(parent, at) => Point::Entity(parent, [0, 1, 2].map(|axis| at[axis] + step.0[axis])),
            };
            (self.stated.attitude, self.is_changed) = (step.1, true);
        }
    }

    fn pose(&self, engine: &mut Engine, probe: &Probe) -> Result<(DVec3, DQuat)> {
        let turn = axes::rotation(self.stated.attitude);
        let point = match self.stated.point {
            Point::Entity(_, offset) => return Ok((axes::vector(offset), turn)),
            Point::Geodetic(point) => point,
        };
        let ground = if self.stated.clamp == Clamp::Free { None } else { probe.highest(engine, point)? };
        let height = ground.as_ref().map_or(0.0, |(height, _)| *height);
        let (position, level) = probe.earth.place([point[0], point[1], point[2] + height]);
        let slope = ground.filter(|_| self.stated.clamp == Clamp::Conformal).map(|(_, hit)| hit.normal.into());
        let tilt = slope.map_or(DQuat::IDENTITY, |normal| DQuat::from_rotation_arc(level * DVec3::Y, normal));
        Ok((position, tilt * level * turn))
    }

    /// Adds what has changed to the nodes of a `set` command.
    pub fn changes(&mut self, engine: &mut Engine, probe: &Probe, is_seen: bool, sets: &mut Vec<Value>) -> Result<()> {
        let place = |node: &str, (position, rotation): (DVec3, DQuat), visible: bool, smooth: bool| {
            let (position, rotation) = (position.to_array(), rotation.to_array());
            json!({"node": node, "position": position, "rotation": rotation, "visible": visible, "smooth": smooth})
        };
        if std::mem::take(&mut self.is_changed) {
            let (is_active, smooth) =
                (self.stated.presence == Presence::Active, self.stated.smooth && !self.rates.moves());
            sets.push(place(&name(self.stated.id), self.pose(engine, probe)?, is_active, smooth));
        }
        let (graph, Model { path, parts, components, is_shown, .. }) = (&engine.scene().world.graph, &mut self.model);
        // Another client may have removed it, and one name that fails would stop the whole command.
        if path.as_ref().is_some_and(|path| *is_shown != is_seen && graph.find(path).is_ok()) {
            *is_shown = is_seen;
            sets.push(json!({"node": path, "visible": is_seen}));
        }
        for (number, part) in self.parts.iter_mut().filter(|(_, part)| part.is_changed) {
            let (member, smooth) = (parts.get(&(*number).into()), self.stated.smooth && !part.rates.moves());
            let member = member.filter(|member| graph.has(member.node));
            sets.extend(member.map(|it| place(&it.path, part.pose.from(it.rest), !part.is_hidden, smooth)));
            part.is_changed = false;
        }
        for (number, (visible, is_changed)) in &mut self.components {
            let member =
                components.get(&(*number).into()).filter(|it| std::mem::take(is_changed) && graph.has(it.node));
            sets.extend(member.map(|member| json!({"node": member.path, "visible": visible})));
        }
        Ok(())
    }
}
