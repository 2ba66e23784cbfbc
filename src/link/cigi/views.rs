//! A host's views, one of which this display shows.

use super::{axes::Pose, entity, fleet};
use crate::{command::Engine, scene::graph::NodeId};
use glam::{DQuat, DVec3};
use serde_json::json;
use std::collections::BTreeMap;
use vizir_formats::{
    Error, Result,
    cigi::{Axes, ViewDefinition},
};

/// Left, right, top and bottom, where a host defines some and not others.
const ANGLES: [f64; 4] = [-30.0, 30.0, 22.5, -22.5];

/// An entity's number, and a pose on it. Until the host says otherwise, that is entity 0, its own vehicle.
type Seat = (u16, Pose);

#[derive(Default)]
pub struct Views {
    shown: Option<u16>,
    seat: Seat,
    groups: BTreeMap<u8, Seat>,
    group: u8,
    frustum: [Option<f64>; 6],
    mirror: [bool; 2],
    /// The node that the camera was last put on, unless something has changed since.
    rider: Option<NodeId>,
    /// A camera of the scene's plays, until the host places the view again.
    is_lent: bool,
}

impl Views {
    pub fn new(shown: Option<u16>) -> Self {
        Self { shown, ..Self::default() }
    }

    pub fn is_shown(&mut self, view: u16) -> bool {
        *self.shown.get_or_insert(view) == view
    }

    pub fn control(&mut self, (view, group): (u16, u8), entity: u16, axes: Axes) {
        let is_own = if group == 0 { self.is_shown(view) } else { group == self.group };
        if is_own || group != 0 {
            let seat = if group == 0 { &mut self.seat } else { self.groups.entry(group).or_default() };
            seat.0 = entity;
            seat.1.update(axes);
        }
        if is_own {
            (self.rider, self.is_lent) = (None, false);
        }
    }

    pub fn define(&mut self, stated: &ViewDefinition) -> Result<()> {
        if !self.is_shown(stated.view) {
            return Ok(());
        } else if stated.is_orthographic {
            return Err(Error::new(format!("view {} is orthographic, and only perspective is drawn", stated.view)));
        }
        self.frustum.iter_mut().zip(stated.frustum).for_each(|(old, new)| *old = new.or(*old));
        (self.group, self.mirror, self.rider) = (stated.group, stated.mirror, None);
        Ok(())
    }

    /// Plays one of the scene's cameras. The words are its number, the speed, and the first and last frame.
    pub fn play(&mut self, engine: &mut Engine, state: u8, [number, speed, from, to, ..]: [u32; 6]) -> Result<()> {
        let camera = engine.scene().cameras().get(number as usize);
        let camera = camera.ok_or_else(|| Error::new(format!("the scene has no camera number {number}")))?;
        let (last, fps) = (camera.frames() as u32, Some(f32::from_bits(speed)).filter(|&fps| fps != 0.0));
        let ends = [[0, last], [last, 0], [from, to]].get(usize::from(state)).copied();
        let [from, to] = ends.ok_or_else(|| Error::new(format!("a camera's state is 0 to 2, not {state}")))?;
        let play = json!({"cmd": "play", "camera": camera.name(), "from": from, "to": to, "fps": fps});
        fleet::run(engine, play).map(|_| self.is_lent = true)
    }

    /// Puts the camera where the host wants it, once its entity is there.
    pub fn show(&mut self, engine: &mut Engine, entities: &BTreeMap<u16, entity::Entity>) -> Result<()> {
        let (id, base) = self.groups.get(&self.group).copied().unwrap_or((self.seat.0, Pose::default()));
        let Some(rider) = entities.get(&id).map(|it| it.node).filter(|&it| self.rider != Some(it) && !self.is_lent)
        else {
            return Ok(());
        };
        self.rider = Some(rider);
        let ([near, far, angles @ ..], (position, rotation)) =
            (self.frustum, self.seat.1.from(base.from((DVec3::ZERO, DQuat::IDENTITY))));
        let frustum = (angles != [None; 4]).then(|| [0, 1, 3, 2].map(|side| angles[side].unwrap_or(ANGLES[side])));
        let camera = json!({
            "cmd": "camera", "node": entity::name(id), "position": position.to_array(), "rotation": rotation.to_array(),
            "frustum": frustum, "near": near, "far": far, "mirror": self.mirror,
        });
        fleet::run(engine, camera).map(drop)
    }
}
