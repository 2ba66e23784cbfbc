//! The lights and the fog of a world, as the rasteriser and the ray tracer take them.

use super::{
    graph::{Node, NodeId},
    world::World,
};
use crate::model::{
    beams::BeamAir,
    exposure::LightUnit,
    fog::Fog,
    light::{Light, LightingFeatures, Look},
};
use vizir_formats::scene::{Kind, Light as LightDesc, LightKind};

/// A light with its node.
pub struct LightNode<'a> {
    pub id: NodeId,
    pub node: &'a Node,
    pub light: Light<'a>,
}

impl World {
    /// Returns the light nodes by their serial numbers, hidden ones too. Those that shine only through the opened scene's
    /// bake are left out.
    pub fn live_lights(&self) -> impl Iterator<Item = LightNode<'_>> {
        self.light_nodes().filter(|&id| !self.bakes.replaces(id)).filter_map(|id| self.light(id))
    }

    /// Returns the nodes that give light. A sky does as its sun or moon. It comes first, and while it is shown takes the place of the scene's own
    /// directional and ambient lights, which would go on shining at night.
    pub fn light_nodes(&self) -> impl Iterator<Item = NodeId> {
        let has_sky = self.shown_sky_node().is_some();
        let is_replaced = move |id: NodeId| {
            let is_global = |light: &LightDesc| matches!(light.kind, LightKind::Directional | LightKind::Ambient);
            has_sky && matches!(&self.graph[id].kind, Kind::Light(light) if is_global(light))
        };
        self.sky_nodes().chain(self.graph.of_type("Light").filter(move |&id| !is_replaced(id)))
    }

    /// Returns `None` if the node is gone, or is no light.
    pub fn light(&self, id: NodeId) -> Option<LightNode<'_>> {
        let node = self.graph.get(id)?;
        let light = match &node.kind {
            Kind::Light(desc) => Light::new(desc, self.graph.world_of(node)).in_unit(self.light_unit()),
            Kind::Outdoors(_) => Light::of_sky(self.sky_of(id)),
            _ => return None,
        };
        Some(LightNode { id, node, light })
    }

    /// Returns the unit of its light. In the forward look, each light stays as its import has exposed it.
    pub fn light_unit(&self) -> LightUnit {
        self.host_light_unit.unwrap_or_else(|| match self.look {
            Look::Forward => LightUnit::default(),
            Look::Physical => self.physical_light_unit(),
        })
    }

    /// Returns the unit of its light where it is shaded physically, whatever its look.
    pub fn physical_light_unit(&self) -> LightUnit {
        if self.has_sky() {
            self.metering.night_unit()
        } else {
            self.metering.unit(self.environments().next().is_some())
        }
    }

    /// Returns a unit as it is at this hour. Under a sky, photometric lamps pale by day.
    pub fn adapted(&self, unit: LightUnit) -> LightUnit {
        self.sky().map_or(unit, |sky| self.physical_light_unit().adapted_to(sky.lighting().white_lux.into()))
    }

    /// Returns the nodes that decide the [lighting features](World::lighting_features).
    pub fn lighting_nodes(&self) -> impl Iterator<Item = &Node> {
        self.live_lights().map(|light| light.node).chain(self.atmosphere_nodes())
    }

    /// Returns those of them that are no lights.
    pub fn atmosphere_nodes(&self) -> impl Iterator<Item = &Node> {
        ["Fog", "Environment", "ReflectionProbe"]
            .into_iter()
            .flat_map(|tag| self.graph.of_type(tag))
            .map(|id| &self.graph[id])
    }

    pub fn lighting_features(&self) -> LightingFeatures {
        LightingFeatures::of(self.lighting_nodes().map(|node| &node.kind))
    }

    pub fn beam_air(&self) -> BeamAir<'_> {
        BeamAir::new(&self.fog(), self.sky())
    }

    /// Returns the fog of the last fog node that is shown, or clear air. Under a sky, its colour is lit by the daylight
    /// around the eye.
    pub fn fog(&self) -> Fog {
        let shown = self.graph.of_type("Fog").map(|id| &self.graph[id]).filter(|node| node.is_shown());
        match shown.last().map(|node| &node.kind) {
            Some(Kind::Fog(desc)) => {
                let fog = Fog::new(desc);
                Fog {
                    color: self
                        .sky()
                        .map_or(fog.color, |sky| fog.color * sky.lighting().total * sky.lighting().adapted_share),
                    ..fog
                }
            }
            _ => Fog::default(),
        }
    }
}
