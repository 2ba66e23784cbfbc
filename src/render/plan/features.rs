//! What kinds of light a scene has. Built-in shaders leave out the code for the others, which a software adapter would
//! work through at every pixel.

use super::lighting;
use crate::scene::graph::Node;
use vizir_formats::scene::{Kind, LightKind};

/// Hidden nodes count, so that switching one on compiles nothing.
#[derive(Clone, Copy, Default)]
pub struct Features {
    /// The directional lights, and the point and spot lights.
    suns: usize,
    lamps: usize,
    has_casters: bool,
    has_fog: bool,
}

impl Features {
    pub fn of<'a>(nodes: impl Iterator<Item = &'a Node>) -> Self {
        let mut features = Self::default();
        for node in nodes {
            features.has_fog |= matches!(node.kind, Kind::Fog(_));
            if let Kind::Light(light) = &node.kind {
                features.suns += usize::from(light.kind == LightKind::Directional);
                features.lamps += usize::from(matches!(light.kind, LightKind::Point | LightKind::Spot));
                features.has_casters |= lighting::wanted_layers(light) > 0;
            }
        }
        features
    }

    /// Whether it has no light but ambient ones, and gets the default.
    pub fn is_unlit(self) -> bool {
        self.suns + self.lamps == 0
    }

    /// Whether it has more than one directional light to shine.
    pub fn has_lamps(self) -> bool {
        self.lamps > 0 || self.suns > 1
    }

    /// The names that WGSL code finds defined. `engine.wgsl` explains them.
    pub fn names(self, shadows: bool) -> Vec<&'static str> {
        let all = [
            ("HAS_SUN", self.suns > 0 || self.is_unlit()),
            ("HAS_LAMPS", self.has_lamps()),
            ("HAS_SHADOWS", self.has_casters && shadows),
            ("HAS_FOG", self.has_fog),
        ];
        all.into_iter().filter_map(|(name, is_on)| is_on.then_some(name)).collect()
    }
}
