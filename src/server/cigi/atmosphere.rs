//! Turns the visibility of Atmosphere Control into fog, in a scene with no sky.

use super::commands;
use crate::{
    command::SetFog,
    engine::{Engine, Ticket, handlers::appearance},
};
use vizir_formats::{Result, scene::Kind};

/// Koschmieder's law: at the limit of visibility, 2% of the contrast is left.
const EXTINCTION: f64 = 3.912;

#[derive(Default)]
pub struct Atmosphere {
    /// The density that the host wants. `None` leaves the scene's own.
    wanted: Option<f64>,
    /// The value of `wanted` that was last applied.
    shown: Option<f64>,
    /// The scene's own density, from before the host's was first shown.
    scene_density: f64,
    /// The load that a scene's first fog needs.
    load: Option<Ticket>,
    /// A `reset` command may have changed the fog since it was applied.
    is_stale: bool,
}

impl Atmosphere {
    pub fn set_visibility(&mut self, metres: f64) {
        // Hosts that do not model it leave it at 0.
        self.wanted = Some(if metres > 0.0 { (EXTINCTION / metres).min(1e3) } else { 0.0 });
    }

    pub fn reset(&mut self) {
        self.wanted = None;
    }

    /// Has the host's visibility applied again, after a `reset` command.
    pub fn reapply(&mut self, engine: &mut Engine) {
        _ = self.load.take().map(|cancelled| engine.take_result(cancelled));
        self.is_stale = self.shown.is_some();
    }

    /// Brings the scene's fog up to date.
    pub fn apply(&mut self, engine: &mut Engine) -> Result<()> {
        if let Some(ticket) = self.load {
            let Some(result) = engine.take_result(ticket) else { return Ok(()) };
            self.load = None;
            result?;
        }
        let wanted = self.wanted.filter(|_| !engine.scene().world.has_sky());
        if !std::mem::take(&mut self.is_stale) && self.shown == wanted {
            return Ok(());
        } else if self.shown.is_none() {
            self.scene_density = density(engine);
        }
        self.shown = wanted;
        self.load = commands::start(engine, SetFog::new().density(wanted.unwrap_or(self.scene_density)))?;
        Ok(())
    }
}

/// Returns the density of the active fog, which is the last visible fog node.
fn density(engine: &Engine) -> f64 {
    let graph = &engine.scene().world.graph;
    let shown = appearance::fog_nodes(graph).map(|id| &graph[id]).filter(|node| node.is_shown());
    let densities = shown.filter_map(|node| if let Kind::Fog(fog) = &node.kind { Some(fog.density) } else { None });
    densities.last().unwrap_or(0.0)
}
