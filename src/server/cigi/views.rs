//! A host's views, one of which this display shows.

use super::{axes::Pose, entity, fleet};
use crate::{engine::Engine, scene::graph::NodeId};
use glam::{DQuat, DVec3};
use serde_json::json;
use std::collections::BTreeMap;
use vizir_formats::{
    Error, Result,
    cigi::{Axes, ViewDefinition},
};

/// The component of a view that plays one of the scene's cameras.
pub const CAMERA: u16 = 1;

/// Left, right, top and bottom, where a host defines some and not others.
const ANGLES: [f64; 4] = [-30.0, 30.0, 22.5, -22.5];

/// An entity's number, and a pose on it. Until the host says otherwise, that is entity 0, its own vehicle.
type Seat = (u16, Pose);

#[derive(Clone, Copy, Default)]
struct View {
    mount_offset: Seat,
    /// The group that it belongs to, or 0.
    group: u8,
}

/// The entity that a view or a group rides on, and its position and rotation there.
pub struct Mount {
    pub entity: u16,
    pub pose: (DVec3, DQuat),
}

#[derive(Default)]
pub struct Views {
    shown: Option<u16>,
    views: BTreeMap<u16, View>,
    groups: BTreeMap<u8, Seat>,
    frustum: [Option<f64>; 6],
    mirror: [bool; 2],
    /// The node that the camera was last put on, unless something has changed since.
    rider: Option<NodeId>,
    /// A camera of the scene's plays, until the host places the view again.
    is_lent: bool,
    /// The host has changed the display's camera.
    has_camera: bool,
}

impl Views {
    pub fn new(shown: Option<u16>) -> Self {
        Self { shown, ..Self::default() }
    }

    pub fn is_shown(&mut self, view: u16) -> bool {
        *self.shown.get_or_insert(view) == view
    }

    /// Goes back to the state at the start, in which `shown` was chosen.
    pub fn reset(&mut self, engine: &mut Engine, shown: Option<u16>) -> Result<()> {
        let had_camera = std::mem::replace(self, Self::new(shown)).has_camera;
        if had_camera { fleet::run(engine, json!({"cmd": "play"})).map(drop) } else { Ok(()) }
    }

    fn view(&self, view: Option<u16>) -> View {
        view.and_then(|view| self.views.get(&view)).copied().unwrap_or_default()
    }

    /// Whether a view shows one of the scene's cameras, and not its mount.
    pub fn is_playing(&self, view: u16) -> bool {
        self.is_lent && self.shown == Some(view)
    }

    /// `None` stands for a view of which the host has said nothing.
    pub fn mount(&self, view: Option<u16>) -> Mount {
        let View { mount_offset: (entity, pose), group } = self.view(view);
        let base = self.group_mount(group).unwrap_or(Mount { entity, pose: (DVec3::ZERO, DQuat::IDENTITY) });
        Mount { pose: pose.from(base.pose), ..base }
    }

    pub fn group_mount(&self, group: u8) -> Option<Mount> {
        self.groups.get(&group).map(|&(entity, pose)| Mount { entity, pose: pose.from((DVec3::ZERO, DQuat::IDENTITY)) })
    }

    pub fn control(&mut self, (view, group): (u16, u8), entity: u16, axes: Axes) {
        let is_own = if group == 0 { self.is_shown(view) } else { group == self.view(self.shown).group };
        let mount_offset = match group {
            0 => &mut self.views.entry(view).or_default().mount_offset,
            _ => self.groups.entry(group).or_default(),
        };
        mount_offset.0 = entity;
        mount_offset.1.update(axes);
        if is_own {
            (self.rider, self.is_lent) = (None, false);
        }
    }

    pub fn define(&mut self, stated: &ViewDefinition) -> Result<()> {
        self.views.entry(stated.view).or_default().group = stated.group;
        if !self.is_shown(stated.view) {
            return Ok(());
        } else if stated.is_orthographic {
            return Err(Error::new(format!("view {} is orthographic, and only perspective is drawn", stated.view)));
        }
        self.frustum.iter_mut().zip(stated.frustum).for_each(|(old, new)| *old = new.or(*old));
        self.mirror = stated.mirror;
        self.rider = None;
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
        fleet::run(engine, play)?;
        self.is_lent = true;
        self.has_camera = true;
        Ok(())
    }

    /// Puts the camera where the host wants it, once its entity is there.
    pub fn show(&mut self, engine: &mut Engine, entities: &BTreeMap<u16, entity::Entity>) -> Result<()> {
        let Mount { entity: id, pose: (position, rotation) } = self.mount(self.shown);
        let Some(rider) = entities.get(&id).map(|it| it.node).filter(|&it| self.rider != Some(it) && !self.is_lent)
        else {
            return Ok(());
        };
        self.rider = Some(rider);
        self.has_camera = true;
        let [near, far, angles @ ..] = self.frustum;
        let frustum = (angles != [None; 4]).then(|| [0, 1, 3, 2].map(|side| angles[side].unwrap_or(ANGLES[side])));
        let camera = json!({
            "cmd": "camera", "node": engine.state.path_of(rider),
            "position": position.to_array(), "rotation": rotation.to_array(),
            "frustum": frustum, "near": near, "far": far, "mirror": self.mirror,
        });
        fleet::run(engine, camera).map(drop)
    }
}
