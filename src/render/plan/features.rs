//! What kinds of light a scene has. Built-in shaders leave out the code for the others, which a software adapter would
//! work through at every pixel.

use super::lighting::Lamp;
use crate::scene::graph::Node;
use vizir_formats::scene::{Kind, LightKind};

/// Hidden nodes count, so that switching one on compiles nothing.
#[derive(Clone, Copy, PartialEq)]
pub struct Features {
    /// It has no light but ambient ones, and gets the default.
    pub is_unlit: bool,
    has_sun: bool,
    /// It has more than one directional light to shine.
    pub has_lamps: bool,
    has_fog: bool,
    has_linear_fog: bool,
    /// The layers of the shadow maps.
    pub layers: u32,
}

impl Features {
    pub fn of<'a>(mut nodes: impl Iterator<Item = &'a Node> + Clone) -> Self {
        let (mut suns, mut lamps, mut layers) = (0, 0, 0);
        for (_, lamp) in Lamp::all(nodes.clone()) {
            suns += usize::from(lamp.light.kind == LightKind::Directional);
            lamps += usize::from(matches!(lamp.light.kind, LightKind::Point | LightKind::Spot));
            layers = lamp.layers.end;
        }
        let has_linear_fog = nodes.clone().any(|node| matches!(&node.kind, Kind::Fog(fog) if fog.end.is_some()));
        let (is_unlit, has_fog) = (suns + lamps == 0, nodes.any(|node| matches!(node.kind, Kind::Fog(_))));
        Self {
            is_unlit,
            has_sun: suns > 0 || is_unlit,
            has_lamps: lamps > 0 || suns > 1,
            has_fog,
            has_linear_fog,
            layers,
        }
    }

    /// The names that WGSL code finds defined. `engine.wgsl` explains them.
    pub fn names(self, shadows: bool) -> Vec<&'static str> {
        let all = [
            ("HAS_SUN", self.has_sun),
            ("HAS_LAMPS", self.has_lamps),
            ("HAS_SHADOWS", self.layers > 0 && shadows),
            ("HAS_FOG", self.has_fog),
            ("HAS_LINEAR_FOG", self.has_linear_fog),
        ];
        all.into_iter().filter_map(|(name, is_on)| is_on.then_some(name)).collect()
    }
}
