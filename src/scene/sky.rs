//! A world's sky: the `<Environment>` nodes that have a time, and what commands have made of them.

use super::{graph::NodeId, world::World};
use crate::model::sky::{
    Sky,
    interiors::Interiors,
    weather::{Clocks, SkyState},
};
use glam::{DAffine3, DVec3};
use std::borrow::Cow;
use vizir_formats::scene::Kind;

impl World {
    /// Returns the nodes that bring a sky, hidden ones too.
    pub fn sky_nodes(&self) -> impl Iterator<Item = NodeId> {
        self.graph.of_type("Environment").filter(|&id| matches!(self.graph[id].kind, Kind::Outdoors(_)))
    }

    pub fn has_sky(&self) -> bool {
        self.sky_nodes().next().is_some()
    }

    /// Returns the node of the sky that is shown. It needs no pose, and so serves a warm-up.
    pub fn shown_sky_node(&self) -> Option<NodeId> {
        self.shown_environment().filter(|&id| matches!(self.graph[id].kind, Kind::Outdoors(_)))
    }

    /// Returns the sky that is shown, as it was when the scene was last posed.
    pub fn sky(&self) -> Option<&Sky> {
        self.posed_sky.as_ref().map(|(_, sky)| sky)
    }

    /// Returns that sky if it is this node's.
    pub fn sky_of(&self, id: NodeId) -> Option<&Sky> {
        self.posed_sky.as_ref().filter(|(node, _)| *node == id).map(|(_, sky)| sky)
    }

    /// Returns `None` for a node that brings no sky.
    pub fn sky_state(&self, id: NodeId) -> Option<Cow<'_, SkyState>> {
        let Kind::Outdoors(desc) = &self.graph[id].kind else { return None };
        Some(self.sky_states.get(id).map_or_else(|| Cow::Owned(SkyState::new(desc)), Cow::Borrowed))
    }

    /// Returns the sky that commands change: the one that is shown, or else the last.
    pub fn commanded_sky(&self) -> Option<(NodeId, Cow<'_, SkyState>)> {
        let nodes = self.sky_nodes().last().into_iter().chain(self.shown_environment());
        nodes.filter_map(|id| Some((id, self.sky_state(id)?))).last()
    }

    /// `time` is that of the scene's clock.
    pub fn sky_clocks(&self, time: f64) -> Clocks {
        Clocks { scene: time + self.overtime, running: self.running.as_secs_f64() }
    }

    /// Returns the boxes of the rooms and the indoor reflection probes that are shown.
    fn interiors(&self) -> Interiors {
        let nodes = self.graph.of_type("Room").chain(self.graph.of_type("ReflectionProbe")).map(|id| &self.graph[id]);
        Interiors::new(nodes.filter(|node| node.is_shown()).filter_map(|node| {
            let size = match &node.kind {
                Kind::Room(room) => room.size,
                Kind::ReflectionProbe(probe) if probe.is_indoors => probe.size,
                _ => return None,
            };
            Some(*self.graph.world_of(node) * DAffine3::from_scale(DVec3::from(size) / 2.0))
        }))
    }

    /// Returns what multiplies the texture of a camera at `eye`. One in the open is exposed for that, though its monitor is in a hall.
    pub fn camera_texture_gain(&self, eye: DVec3) -> f32 {
        self.sky().filter(|sky| !sky.interiors.contains(eye)).map_or(1.0, |sky| sky.lighting().outdoor_gain)
    }

    /// See [`Sky::adapt_to`].
    pub fn adapt_sky(&mut self, daylight_factor: f64) {
        if let Some((_, sky)) = &mut self.posed_sky {
            sky.adapt_to(daylight_factor as f32);
        }
    }

    /// Brings the sky to a time of the scene's clock, and switches the lamps that wait for dusk. The graph must be up to date.
    pub fn pose_sky(&mut self, time: f64) {
        self.posed_sky = self.shown_environment().and_then(|id| {
            let state = self.sky_state(id)?;
            Some((id, Sky::new(&state, self.sky_clocks(time), self.graph.world(id), self.interiors(), self.sky())))
        });
        self.graph.set_daylight(self.sky().is_some_and(|sky| !sky.is_dark()));
        self.graph.update();
    }
}
