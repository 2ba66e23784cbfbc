//! The punctual and ambient lights of one view. Those of a bake are among them, since paths find what the bake holds.

use super::light_tree::{LightBounds, LightTree, Receiver, TreeLight};
use crate::{
    model::light::{AmbientLight, Light, LightingFeatures, PunctualLight},
    scene::{lights::LightNode, world::World},
};
use glam::{DQuat, DVec3, Vec3A};
use vizir_formats::scene::LightKind;

pub struct Lamp {
    pub light: PunctualLight,
    pub casts_shadows: bool,
    /// The corners of the box that it lights.
    reach: [Vec3A; 2],
}

impl Lamp {
    fn new(light: Light, eye: DVec3, casts_shadows: bool) -> Option<Self> {
        let bounds = light.influence_bounds();
        let reach = [bounds.min, bounds.max].map(|corner| (corner - eye).as_vec3a());
        Some(Self { light: light.punctual(eye)?, casts_shadows, reach })
    }

    fn brightness(&self) -> f32 {
        self.light.color.abs().max_element()
    }
}

impl TreeLight for Lamp {
    fn bounds(&self) -> LightBounds {
        let falloff = self.light.attenuation.max(Vec3A::X).abs() / self.brightness();
        LightBounds { extent: [self.light.position; 2], reach: self.reach, falloff }
    }

    fn importance(&self, receiver: &Receiver) -> f32 {
        let Some(incidence) = self.light.incidence(receiver.position) else { return 0.0 };
        self.brightness() * incidence.falloff * receiver.cosine(receiver.normal.dot(incidence.to_light), 1.0)
    }
}

/// Positions are taken from the eye.
pub struct Lamps {
    pub suns: Vec<Lamp>,
    /// The point and spot lights.
    pub local: LightTree<Lamp>,
    pub ambient: AmbientLight,
}

impl Lamps {
    /// The headlight of a scene that has no light follows `camera_rotation`.
    pub fn new(world: &World, eye: DVec3, camera_rotation: DQuat, shadows: bool) -> Self {
        let nodes: Vec<LightNode> = world.light_nodes().filter_map(|id| world.light(id)).collect();
        let kinds = nodes.iter().map(|light| light.node).chain(world.atmosphere_nodes()).map(|node| &node.kind);
        let features = LightingFeatures::of(kinds);
        let is_baked = world.bakes.has_opened();
        let has_headlight = features.needs_headlight && !is_baked;

        let unit = world.adapted(world.light_unit());
        let shown = || nodes.iter().filter(|light| light.node.is_shown());
        let own = shown().filter_map(|&LightNode { id, light, .. }| {
            // A bake gives its lights shadows, whether or not they have maps.
            let has_shadows = light.desc.shadow_maps > 0 || world.bakes.scene_of_light(id).is_some();
            Lamp::new(light.in_unit(unit), eye, shadows && has_shadows)
        });
        let headlight = Lamp::new(Light::headlight(camera_rotation), eye, false).filter(|_| has_headlight);
        let usable =
            own.chain(headlight).filter(|lamp| lamp.brightness().is_normal() && lamp.light.position.is_finite());
        let (suns, local) = usable.partition(|lamp| lamp.light.kind == LightKind::Directional);
        let has_other_sky = features.has_environment || is_baked;
        let ambient = AmbientLight::new(shown().map(|node| node.light), has_headlight, has_other_sky);
        Self { suns, local: LightTree::new(local), ambient }
    }
}
