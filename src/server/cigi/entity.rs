//! One of a host's entities, with its model and parts.

use super::{
    axes::{self, Pose, Rates},
    earth::Earth,
    playback::Playback,
    probe::Probe,
};
use crate::{
    engine::Engine,
    scene::graph::{Graph, NodeId},
};
use glam::{DQuat, DVec3};
use serde_json::{Value, json};
use std::collections::BTreeMap;
use vizir_formats::{
    Error, Result,
    cigi::{self, Axes, Clamp, Point, Presence},
    entities::EntityType,
};

/// The name of the node that holds an entity's model and children.
pub fn name(id: u16) -> String {
    format!("entity:{id}")
}

/// The fields of a `set` command for a node, all but its path.
pub type Change = (NodeId, Value);

/// A node of a model, and how its file states it.
#[derive(Clone)]
pub struct Member {
    pub node: NodeId,
    rest: (DVec3, DQuat),
    is_visible: bool,
}

impl Member {
    fn new(graph: &Graph, node: NodeId) -> Self {
        let local = graph[node].local;
        Self { node, rest: (local.translation, local.rotation), is_visible: graph[node].visible }
    }
}

#[derive(Clone)]
pub struct Model {
    pub kind: u16,
    /// `None` if nothing has been loaded for it.
    pub top: Option<NodeId>,
    pub parts: BTreeMap<u32, Member>,
    components: BTreeMap<u32, Member>,
    /// The opacity that it is shown with.
    opacity: f64,
}

/// The seconds since a time, within what the `set` command takes.
fn age_of(time: Option<f64>, now: f64) -> Option<f64> {
    time.map(|time| (now - time).clamp(0.0, 1.0))
}

fn placement((position, rotation): (DVec3, DQuat), visible: bool) -> Value {
    json!({"position": position.to_array(), "rotation": rotation.to_array(), "visible": visible})
}

impl Model {
    pub fn none(kind: u16) -> Self {
        Self { kind, top: None, parts: BTreeMap::new(), components: BTreeMap::new(), opacity: 0.0 }
    }

    /// Finds what a type that has no scene names in the display's own.
    pub fn borrow(graph: &Graph, kind: u16, stated: &EntityType) -> Result<Self> {
        let find = |(number, path): (&u32, &String)| {
            let node = graph.find(path).map_err(|error| Error::new(format!("entity type {kind}: {error}")))?;
            Ok((*number, Member::new(graph, node)))
        };
        let [parts, components] =
            [&stated.parts, &stated.components].map(|it| it.iter().map(find).collect::<Result<_>>());
        Ok(Self { parts: parts?, components: components?, ..Self::none(kind) })
    }

    /// Finds what a type names in the model that has been loaded for an entity. A name that is not there is a fault.
    pub fn bind(graph: &Graph, top: NodeId, kind: u16, stated: &EntityType, faults: &mut Vec<Error>) -> Self {
        let mut find = |(number, wanted): (&u32, &String)| {
            let (last, end) = (wanted.rsplit('/').next().unwrap_or_default(), format!("/{wanted}"));
            let found = graph.subtree(top).find(|(id, node)| node.name == last && graph.path(*id).ends_with(&end));
            let found = found.map(|(id, _)| id).or_else(|| graph.find(&(graph.shortest_path(top) + &end)).ok());
            faults.extend(found.is_none().then(|| {
                Error::new(format!("{} has no node \"{wanted}\"", stated.scene.as_deref().unwrap_or_default()))
            }));
            Some((*number, Member::new(graph, found?)))
        };
        let [parts, components] =
            [&stated.parts, &stated.components].map(|it| it.iter().filter_map(&mut find).collect());
        Self { top: Some(top), parts, components, ..Self::none(kind) }
    }

    /// What brings each part and component back to how its file states it.
    pub fn rest(&self) -> impl Iterator<Item = Change> {
        let parts = self.parts.values().map(|it| (it.node, placement(it.rest, it.is_visible)));
        parts.chain(self.components.values().map(|it| (it.node, json!({"visible": it.is_visible}))))
    }
}

#[derive(Default)]
pub struct Part {
    pub pose: Pose,
    pub rates: Rates,
    is_hidden: bool,
    is_changed: bool,
    /// The axes that the host has stated since the last frame, and when they were true.
    restated: Axes,
    time: Option<f64>,
}

impl Part {
    pub fn control(&mut self, axes: Axes, is_shown: bool, time: Option<f64>) {
        self.pose.update(axes);
        self.restated.iter_mut().zip(axes).for_each(|(old, new)| *old = new.or(*old));
        self.is_hidden = !is_shown;
        self.is_changed = true;
        self.time = time;
    }
}

/// What the host has said of an entity's pose since the last frame.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum Restated {
    #[default]
    Nothing,
    /// Its latitude, longitude and yaw.
    Ground,
    All,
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
    restated: Restated,
    /// When what was restated was true, on the engine's clock, if the host's timestamps tell.
    time: Option<f64>,
}

impl Entity {
    pub fn new(node: NodeId, stated: cigi::Entity) -> Self {
        let (rates, parts, components, playback) = Default::default();
        Self {
            node,
            stated,
            rates,
            model: Model::none(0),
            parts,
            components,
            playback,
            is_changed: true,
            restated: Restated::All,
            time: None,
        }
    }

    /// Takes Entity Control.
    pub fn control(&mut self, stated: cigi::Entity, time: Option<f64>) {
        self.stated = stated;
        self.playback.control(&stated);
        self.restate(Restated::All, time);
    }

    /// Takes Conformal Clamped Entity Control, which keeps the altitude, pitch and roll.
    pub fn move_on_ground(&mut self, [latitude, longitude]: [f64; 2], yaw: f64, time: Option<f64>) -> Result<()> {
        let Point::Geodetic([.., altitude]) = self.stated.point else {
            return Err(Error::new(format!("entity {} is attached, and has no latitude of its own", self.stated.id)));
        };
        self.stated.point = Point::Geodetic([latitude, longitude, altitude]);
        self.stated.attitude[2] = yaw;
        self.restate(Restated::Ground, time);
        Ok(())
    }

    fn restate(&mut self, what: Restated, time: Option<f64>) {
        self.restated = self.restated.max(what);
        self.time = time.filter(|_| self.stated.smooth);
        self.is_changed = true;
    }

    /// Forgets all that was said of it but its last Entity Control. Gives what its model's nodes need for that.
    pub fn renew(&mut self) -> impl Iterator<Item = Change> {
        self.rates = Rates::default();
        self.parts.clear();
        self.components.clear();
        self.model.rest()
    }

    pub fn parent(&self) -> Option<u16> {
        self.stated.point.entity()
    }

    /// All that the host has said of the last model is to be said of this one.
    pub fn wear(&mut self, model: Model) {
        (self.model, self.playback.clip, self.playback.is_changed) = (model, None, true);
        self.parts.values_mut().for_each(|part| part.is_changed = true);
        self.components.values_mut().for_each(|(_, is_changed)| *is_changed = true);
    }

    /// Moves it and its parts by their rates. What the host has just stated moves on from the next frame, and until
    /// then only by its age.
    pub fn advance(&mut self, earth: &Earth, seconds: f64, now: f64) {
        for part in self.parts.values_mut() {
            let restated = std::mem::take(&mut part.restated);
            if part.rates.moves() {
                let age = age_of(part.time.take(), now).unwrap_or(0.0);
                let aged = std::array::from_fn(|axis| Some(restated[axis]? + part.rates.values[axis] * age));
                part.pose = part.rates.advance(part.pose, seconds);
                part.pose.update(aged);
                part.is_changed = true;
            }
        }
        let restated = std::mem::take(&mut self.restated);
        if !self.rates.moves() {
            return;
        }
        let age = age_of(self.time.take(), now).unwrap_or(0.0);
        let mut next = self.moved(earth, if restated == Restated::All { age } else { seconds });
        if restated == Restated::Ground {
            let aged = self.moved(earth, age);
            if let (Point::Geodetic(point), Point::Geodetic(ground)) = (&mut next.point, aged.point) {
                point[..2].copy_from_slice(&ground[..2]);
            }
            next.attitude[2] = aged.attitude[2];
        }
        self.stated = next;
        self.is_changed = true;
    }

    /// Its state after so many seconds at its rates.
    fn moved(&self, earth: &Earth, seconds: f64) -> cigi::Entity {
        if seconds == 0.0 {
            return self.stated;
        }
        let step = self.rates.advance(Pose([0.0; 3], self.stated.attitude), seconds);
        let point = match self.stated.point {
            Point::Geodetic(point) => Point::Geodetic(earth.geodetic(step.from(earth.place(point)).0)),
            Point::Entity(parent, at) => Point::Entity(parent, [0, 1, 2].map(|axis| at[axis] + step.0[axis])),
        };
        cigi::Entity { point, attitude: step.1, ..self.stated }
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

    /// Adds what has changed to `changes`. `opacity` is its model's, with what it inherits.
    pub fn changes(
        &mut self,
        engine: &mut Engine,
        probe: &Probe,
        opacity: f64,
        changes: &mut Vec<Change>,
    ) -> Result<()> {
        let is_smooth = self.stated.smooth;
        let now = engine.state.clock.as_secs_f64();
        let smoothed = |mut fields: Value, rates: &Rates, time: Option<f64>| {
            if is_smooth && !rates.moves() {
                fields["smooth"] = true.into();
                age_of(time, now).into_iter().for_each(|age| fields["age"] = age.into());
            }
            fields
        };
        if std::mem::take(&mut self.is_changed) {
            let fields = placement(self.pose(engine, probe)?, self.stated.presence == Presence::Active);
            changes.push((self.node, smoothed(fields, &self.rates, self.time.take())));
        }
        let model = &mut self.model;
        if let Some(top) = model.top.filter(|_| model.opacity != opacity) {
            model.opacity = opacity;
            changes.push((top, json!({"visible": opacity > 0.0, "opacity": opacity})));
        }
        for (&number, part) in self.parts.iter_mut().filter(|(_, part)| part.is_changed) {
            if let Some(member) = model.parts.get(&number.into()) {
                let fields = placement(part.pose.from(member.rest), !part.is_hidden);
                changes.push((member.node, smoothed(fields, &part.rates, part.time.take())));
            }
            part.is_changed = false;
        }
        for (&number, (visible, is_changed)) in &mut self.components {
            let member = model.components.get(&number.into()).filter(|_| std::mem::take(is_changed));
            changes.extend(member.map(|member| (member.node, json!({"visible": visible}))));
        }
        Ok(())
    }
}
