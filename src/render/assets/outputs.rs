//! The textures that cameras draw, for monitors and mirrors.

use super::materials::{MaterialId, Materials};
use crate::scene::{
    graph::{NodeId, Serial},
    outputs,
};
use rustc_hash::FxHashSet;
use std::sync::Arc;

#[derive(Clone)]
pub struct OutputTexture {
    pub camera: NodeId,
    /// The camera's.
    pub scope: Arc<[Serial]>,
    /// What materials give as their map.
    pub name: String,
    pub view: wgpu::TextureView,
}

#[derive(Clone, Default)]
pub struct Outputs {
    /// Those of the scene's cameras. They are known before the textures are made.
    pub names: FxHashSet<String>,
    /// In the order of the scene.
    pub textures: Vec<OutputTexture>,
}

impl Outputs {
    /// The one that a material shows where it, or one that it links to, has a map of this name.
    pub fn find(&self, map: &str, materials: &Materials, id: MaterialId) -> Option<&OutputTexture> {
        let named = self.textures.iter().filter(|texture| texture.name == map);
        outputs::nearest(&materials[id].scope, named.map(|texture| (&*texture.scope, texture)))
    }
}
