//! The textures of the panels that have an `outputTex`, for the materials that show them.

use crate::scene::{graph::Serial, outputs};
use rustc_hash::FxHashMap;
use std::sync::Arc;

#[derive(Clone)]
pub struct PanelTexture {
    /// The panel's [scope](crate::scene::graph::Node::scope).
    pub scope: Arc<Vec<Serial>>,
    pub view: wgpu::TextureView,
}

/// By `outputTex`, and then in the order of the panels' serial numbers.
#[derive(Clone, Default)]
pub struct PanelTextures(FxHashMap<String, Vec<PanelTexture>>);

impl PanelTextures {
    pub fn has(&self, map: &str) -> bool {
        self.0.contains_key(map)
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Replaces the panels of a name.
    pub fn set(&mut self, name: String, textures: Vec<PanelTexture>) {
        self.0.insert(name, textures);
    }

    /// Returns the texture that a map's name stands for in a material of a scope.
    pub fn find(&self, map: &str, scope: &[Serial]) -> Option<&wgpu::TextureView> {
        outputs::nearest(scope, self.0.get(map)?.iter().map(|texture| (&texture.scope[..], &texture.view)))
    }
}
