//! One of a host's entities: its state, its articulated parts, and their dead reckoning.

use super::{
    axes::{self, BodyPose, Rates},
    commands::NodeChange,
    earth::Earth,
    height_query::HeightQuery,
    model::EntityModel,
    playback::Playback,
    probes::Probes,
};
use crate::{
    engine::Engine,
    scene::{graph::NodeId, pose::Pose},
};
use glam::{DQuat, DVec3};
use std::collections::BTreeMap;
use vizir_formats::{
    Error, Result,
    cigi::{self, Axes, EntityState, GroundClamp, Point},
};

/// The name of the node that holds an entity's model and children.
pub fn node_name(id: u16) -> String {
    format!("entity:{id}")
}

/// The seconds since a time, within what the `set` command takes.
fn age_of(time: Option<f64>, now: f64) -> Option<f64> {
    time.map(|time| (now - time).clamp(0.0, 1.0))
}

/// A node that the host shows or hides by Component Control.
pub struct Component {
    pub is_visible: bool,
    pub is_changed: bool,
}

/// An articulated part.
#[derive(Default)]
pub struct Part {
    pub pose: BodyPose,
    pub rates: Rates,
    is_hidden: bool,
    is_changed: bool,
    /// The axes that the host has stated since the last frame, and when they were true.
    updated: Axes,
    time: Option<f64>,
}

impl Part {
    pub fn control(&mut self, axes: Axes, is_shown: bool, time: Option<f64>) {
        self.pose.update(axes);
        self.updated.iter_mut().zip(axes).for_each(|(old, new)| *old = new.or(*old));
        self.is_hidden = !is_shown;
        self.is_changed = true;
        self.time = time;
    }
}

/// How much of an entity's pose the host has updated since the last frame.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
enum PoseUpdate {
    #[default]
    Nothing,
    /// Its latitude, longitude and yaw.
    Ground,
    All,
}

pub struct Entity {
    pub node: NodeId,
    /// As the host last stated it, and moved on by its rates.
    pub state: cigi::EntityControl,
    pub rates: Rates,
    pub model: EntityModel,
    pub parts: BTreeMap<u8, Part>,
    pub components: BTreeMap<u16, Component>,
    pub playback: Playback,
    pub probes: Probes,
    pub is_changed: bool,
    updated: PoseUpdate,
    /// When that update was true, on the engine's clock, if the host's timestamps tell.
    time: Option<f64>,
}

impl Entity {
    pub fn new(node: NodeId, state: cigi::EntityControl) -> Self {
        Self {
            node,
            state,
            rates: Rates::default(),
            model: EntityModel::empty(0),
            parts: BTreeMap::new(),
            components: BTreeMap::new(),
            playback: Playback::default(),
            probes: Probes::default(),
            is_changed: true,
            updated: PoseUpdate::All,
            time: None,
        }
    }

    /// Applies Entity Control.
    pub fn control(&mut self, state: cigi::EntityControl, time: Option<f64>) {
        self.state = state;
        self.playback.control(&state);
        self.note_update(PoseUpdate::All, time);
    }

    /// Applies Conformal Clamped Entity Control, which keeps the altitude, pitch and roll.
    pub fn move_on_ground(&mut self, [latitude, longitude]: [f64; 2], yaw: f64, time: Option<f64>) -> Result<()> {
        let Point::Geodetic([.., altitude]) = self.state.point else {
            return Err(Error::new(format!("entity {} is attached, and has no latitude of its own", self.state.id)));
        };
        self.state.point = Point::Geodetic([latitude, longitude, altitude]);
        self.state.attitude[2] = yaw;
        self.note_update(PoseUpdate::Ground, time);
        Ok(())
    }

    fn note_update(&mut self, what: PoseUpdate, time: Option<f64>) {
        self.updated = self.updated.max(what);
        self.time = time.filter(|_| self.state.smooth);
        self.is_changed = true;
    }

    /// Resets all but its last Entity Control. Returns the changes that its model's nodes need for that.
    pub fn reset(&mut self) -> impl Iterator<Item = NodeChange> {
        self.rates = Rates::default();
        self.parts.clear();
        self.components.clear();
        self.probes = Probes::default();
        self.model.reset_changes()
    }

    /// Takes what the host has said of an entity whose nodes are gone. Its next model gets all of that.
    pub fn take_over(&mut self, old: Self) {
        self.rates = old.rates;
        self.parts = old.parts;
        self.components = old.components;
        self.playback = old.playback;
        self.probes = old.probes;
    }

    pub fn parent(&self) -> Option<u16> {
        self.state.point.entity()
    }

    /// Replaces its model by another, which gets the states of the parts, the components and the clip.
    pub fn set_model(&mut self, model: EntityModel) {
        self.model = model;
        self.playback.clip = None;
        self.playback.is_changed = true;
        self.parts.values_mut().for_each(|part| part.is_changed = true);
        self.components.values_mut().for_each(|component| component.is_changed = true);
    }

    /// Moves it and its parts by their rates. A pose that the host has just sent is extrapolated only by its age; the
    /// rates move it from the next frame on.
    pub fn advance(&mut self, earth: &Earth, seconds: f64, now: f64) {
        for part in self.parts.values_mut() {
            let updated = std::mem::take(&mut part.updated);
            if part.rates.moves() {
                let age = age_of(part.time.take(), now).unwrap_or(0.0);
                let aged = std::array::from_fn(|axis| Some(updated[axis]? + part.rates.values[axis] * age));
                part.pose = part.rates.advance(part.pose, seconds);
                part.pose.update(aged);
                part.is_changed = true;
            }
        }
        let updated = std::mem::take(&mut self.updated);
        if !self.rates.moves() {
            return;
        }
        let age = age_of(self.time.take(), now).unwrap_or(0.0);
        let mut next = self.moved(earth, if updated == PoseUpdate::All { age } else { seconds });
        if updated == PoseUpdate::Ground {
            let aged = self.moved(earth, age);
            if let (Point::Geodetic(point), Point::Geodetic(ground)) = (&mut next.point, aged.point) {
                point[..2].copy_from_slice(&ground[..2]);
            }
            next.attitude[2] = aged.attitude[2];
        }
        self.state = next;
        self.is_changed = true;
    }

    /// Its state after so many seconds at its rates.
    fn moved(&self, earth: &Earth, seconds: f64) -> cigi::EntityControl {
        if seconds == 0.0 {
            return self.state;
        }
        let step = self.rates.advance(BodyPose { offset: [0.0; 3], attitude: self.state.attitude }, seconds);
        let point = match self.state.point {
            Point::Geodetic(point) => {
                Point::Geodetic(earth.geodetic((earth.local_frame(point) * step.transform()).position))
            }
            Point::Entity(parent, at) => Point::Entity(parent, [0, 1, 2].map(|axis| at[axis] + step.offset[axis])),
        };
        cigi::EntityControl { point, attitude: step.attitude, ..self.state }
    }

    /// Its pose relative to its parent entity, or in the world with its clamp to the ground applied.
    fn pose(&self, engine: &mut Engine, heights: &HeightQuery) -> Result<Pose> {
        let attitude = self.state.attitude;
        let [latitude, longitude, altitude] = match self.state.point {
            Point::Entity(_, offset) => return Ok(BodyPose { offset, attitude }.transform()),
            Point::Geodetic(point) => point,
        };
        let ground = match self.state.clamp {
            GroundClamp::Free => None,
            _ => heights.highest(engine, [latitude, longitude, altitude])?,
        };
        let ground_altitude = ground.as_ref().map_or(0.0, |ground| ground.altitude);
        let level = heights.earth.local_frame([latitude, longitude, altitude + ground_altitude]);
        let tilt = match ground.filter(|_| self.state.clamp == GroundClamp::Conformal) {
            Some(ground) => DQuat::from_rotation_arc(level.rotation * DVec3::Y, ground.normal),
            None => DQuat::IDENTITY,
        };
        Ok(Pose { position: level.position, rotation: tilt * level.rotation * axes::rotation(attitude) })
    }

    /// Adds what has changed to `changes`. `opacity` is its model's, with what it inherits.
    pub fn take_changes(
        &mut self,
        engine: &mut Engine,
        heights: &HeightQuery,
        opacity: f64,
        changes: &mut Vec<NodeChange>,
    ) -> Result<()> {
        let is_smooth = self.state.smooth;
        let now = engine.state.clock.as_secs_f64();
        // A node that moves by its rates is extrapolated here already, and needs no smoothing.
        let smoothed = |mut change: NodeChange, rates: &Rates, time: Option<f64>| {
            if is_smooth && !rates.moves() {
                change.set.smooth = Some(true);
                change.set.age = age_of(time, now);
            }
            change
        };
        if std::mem::take(&mut self.is_changed) {
            let is_active = self.state.entity_state == EntityState::Active;
            let change = NodeChange::placement(self.node, self.pose(engine, heights)?, is_active);
            changes.push(smoothed(change, &self.rates, self.time.take()));
        }
        let model = &mut self.model;
        if let Some(top) = model.top.filter(|_| model.opacity != opacity) {
            model.opacity = opacity;
            let mut change = NodeChange::visibility(top, opacity > 0.0);
            change.set.opacity = Some(opacity);
            changes.push(change);
        }
        for (&number, part) in &mut self.parts {
            if std::mem::take(&mut part.is_changed)
                && let Some(target) = model.parts.get(&number.into())
            {
                let change =
                    NodeChange::placement(target.node, target.rest_pose * part.pose.transform(), !part.is_hidden);
                changes.push(smoothed(change, &part.rates, part.time.take()));
            }
        }
        for (&number, component) in &mut self.components {
            if let Some(target) = model.components.get(&number.into())
                && std::mem::take(&mut component.is_changed)
            {
                changes.push(NodeChange::visibility(target.node, component.is_visible));
            }
        }
        Ok(())
    }
}
