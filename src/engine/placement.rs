//! Moves many nodes at once by their handles, with no names to look up.

use super::{Engine, Handle, Scene, unit};
use crate::command::{Command, Set, SetMany, check_numbers};
use vizir_formats::Result;

/// A node's position and rotation relative to its parent, for [`Scene::place_many`] and [`Engine::place_many`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Placement {
    /// The node.
    pub node: Handle,
    /// In metres.
    pub position: [f64; 3],
    /// A quaternion (x, y, z, w), of any length above 0.
    pub rotation: [f64; 4],
}

impl Scene {
    /// Like [`Scene::place`] for several nodes. After an error, none has moved.
    pub fn place_many(&mut self, placements: &[Placement]) -> Result<()> {
        self.check_placements(placements)?;
        placements.iter().try_for_each(|placement| self.place(placement.node, placement.position, placement.rotation))
    }

    /// Refuses what the `set` command would, so that it makes no difference whether an engine records.
    fn check_placements(&self, placements: &[Placement]) -> Result<()> {
        for placement in placements {
            self.id(placement.node)?;
            check_numbers(&placement.position).map_err(|error| error.context("position"))?;
            check_numbers(&placement.rotation).map_err(|error| error.context("rotation"))?;
            unit(placement.rotation)?;
        }
        Ok(())
    }
}

impl Engine {
    /// Like the `set` command with a position and a rotation (x, y, z, w), but with no name to look up.
    pub fn place(&mut self, node: Handle, position: [f64; 3], rotation: [f64; 4]) -> Result<()> {
        self.place_many(&[Placement { node, position, rotation }])
    }

    /// Like [`Engine::place`] for several nodes. After an error, none has moved. A recording gets one command for all.
    pub fn place_many(&mut self, placements: &[Placement]) -> Result<()> {
        if self.command_log.is_active() {
            let command = self.placing_command(placements)?;
            return self.run(&command).map(drop);
        }
        self.begin_change();
        self.state.flush_mixer();
        self.state.scene.place_many(placements)?;
        for placement in placements {
            self.state.stop_smoothing(self.state.scene.id(placement.node)?);
        }
        Ok(())
    }

    fn placing_command(&mut self, placements: &[Placement]) -> Result<Command> {
        let mut sets = Vec::with_capacity(placements.len());
        for &Placement { node, position, rotation } in placements {
            let path = self.state.path_of(self.state.scene.id(node)?);
            sets.push(Set::new(path).position(position).rotation(rotation));
        }
        Ok(match <[Set; 1]>::try_from(sets) {
            Ok([set]) => set.into(),
            Err(sets) => SetMany::new(sets).into(),
        })
    }
}
