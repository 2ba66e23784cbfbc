//! A host's views, one of which this display shows.

use super::{axes::BodyPose, commands, entity::Entity};
use crate::{
    command::{Play, SetCamera},
    engine::Engine,
    scene::graph::NodeId,
    scene::pose::Pose,
};
use std::collections::BTreeMap;
use vizir_formats::{
    Error, ErrorKind, Result,
    cigi::{Axes, ViewDefinition},
};

/// The component of a view that plays one of the scene's cameras.
pub const CAMERA: u16 = 1;

/// The frustum's sides in degrees, where a host defines some and not others.
const DEFAULT_HALF_WIDTH: f64 = 30.0;
const DEFAULT_HALF_HEIGHT: f64 = 22.5;

/// What View Control states of a view or a group. Until the host says otherwise, it is on entity 0, the ownship.
#[derive(Clone, Copy, Default)]
struct Attachment {
    entity: u16,
    pose: BodyPose,
}

#[derive(Clone, Copy, Default)]
struct HostView {
    attachment: Attachment,
    /// The group that it belongs to, or 0.
    group: u8,
}

/// The entity that a view or a group rides on, and its pose there.
pub struct Mount {
    pub entity: u16,
    pub pose: Pose,
}

#[derive(Default)]
pub struct Views {
    shown: Option<u16>,
    views: BTreeMap<u16, HostView>,
    groups: BTreeMap<u8, Attachment>,
    /// Near, far, left, right, top and bottom, as in View Definition.
    frustum: [Option<f64>; 6],
    mirror: [bool; 2],
    /// The node that the camera was last put on, unless the view has changed since.
    camera_node: Option<NodeId>,
    /// One of the scene's cameras plays, until the host places the view again.
    plays_track: bool,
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
        if had_camera { commands::run(engine, Play::new()) } else { Ok(()) }
    }

    /// Has the camera put on its entity again, after a `reset` command.
    pub fn reapply(&mut self) {
        self.camera_node = None;
    }

    fn view(&self, view: Option<u16>) -> HostView {
        view.and_then(|view| self.views.get(&view)).copied().unwrap_or_default()
    }

    /// Whether a view shows one of the scene's cameras, and not its mount.
    pub fn is_playing(&self, view: u16) -> bool {
        self.plays_track && self.shown == Some(view)
    }

    /// `None` stands for a view of which the host has said nothing.
    pub fn mount(&self, view: Option<u16>) -> Mount {
        let HostView { attachment, group } = self.view(view);
        let base = self.group_mount(group).unwrap_or(Mount { entity: attachment.entity, pose: Pose::default() });
        Mount { pose: base.pose * attachment.pose.transform(), ..base }
    }

    pub fn group_mount(&self, group: u8) -> Option<Mount> {
        self.groups.get(&group).map(|attachment| Mount { entity: attachment.entity, pose: attachment.pose.transform() })
    }

    /// Applies View Control, which is for the view if `group` is 0.
    pub fn control(&mut self, view: u16, group: u8, entity: u16, axes: Axes) {
        let moves_camera = if group == 0 { self.is_shown(view) } else { group == self.view(self.shown).group };
        let attachment = match group {
            0 => &mut self.views.entry(view).or_default().attachment,
            _ => self.groups.entry(group).or_default(),
        };
        attachment.entity = entity;
        attachment.pose.update(axes);
        if moves_camera {
            self.camera_node = None;
            self.plays_track = false;
        }
    }

    pub fn define(&mut self, definition: &ViewDefinition) -> Result<()> {
        self.views.entry(definition.view).or_default().group = definition.group;
        if !self.is_shown(definition.view) {
            return Ok(());
        } else if definition.is_orthographic {
            let cause = format!("view {} is orthographic, and only perspective is drawn", definition.view);
            return Err(Error::new(cause).with_kind(ErrorKind::Unsupported));
        }
        self.frustum.iter_mut().zip(definition.frustum).for_each(|(old, new)| *old = new.or(*old));
        self.mirror = definition.mirror;
        self.camera_node = None;
        Ok(())
    }

    /// Plays one of the scene's cameras. The words are its number, the speed, and the first and last frame.
    pub fn play(&mut self, engine: &mut Engine, state: u8, [number, speed, from, to, ..]: [u32; 6]) -> Result<()> {
        let unknown = || Error::new(format!("the scene has no camera number {number}")).with_kind(ErrorKind::NotFound);
        let camera = engine.scene().cameras().get(number as usize).ok_or_else(unknown)?;
        let last = camera.frames() as u32;
        let [from, to] = match state {
            0 => [0, last],
            1 => [last, 0],
            2 => [from, to],
            _ => return Err(Error::new(format!("a camera's state is 0 to 2, not {state}"))),
        };
        // A data word may hold any bits, and one that is not a valid speed leaves the track's own.
        let fps = Some(f32::from_bits(speed).into()).filter(|&fps: &f64| fps != 0.0 && fps.is_finite());
        let play = Play { fps, ..Play::new().camera(camera.name()).from(from).to(to) };
        commands::run(engine, play)?;
        self.plays_track = true;
        self.has_camera = true;
        Ok(())
    }

    /// Puts the camera where the host wants it, once its entity is there.
    pub fn apply(&mut self, engine: &mut Engine, entities: &BTreeMap<u16, Entity>) -> Result<()> {
        let mount = self.mount(self.shown);
        let Some(node) = entities.get(&mount.entity).map(|entity| entity.node) else { return Ok(()) };
        if self.plays_track || self.camera_node == Some(node) {
            return Ok(());
        }
        self.camera_node = Some(node);
        self.has_camera = true;
        let [near, far, left, right, top, bottom] = self.frustum;
        let frustum = left.or(right).or(top).or(bottom).map(|_| {
            [
                left.unwrap_or(-DEFAULT_HALF_WIDTH),
                right.unwrap_or(DEFAULT_HALF_WIDTH),
                bottom.unwrap_or(-DEFAULT_HALF_HEIGHT),
                top.unwrap_or(DEFAULT_HALF_HEIGHT),
            ]
        });
        let posed = SetCamera::new()
            .node(engine.state.path_of(node))
            .position(mount.pose.position)
            .rotation(mount.pose.rotation);
        commands::run(engine, SetCamera { frustum, near, far, ..posed.mirror(self.mirror) })
    }
}
