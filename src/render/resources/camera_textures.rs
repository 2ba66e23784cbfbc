//! The textures that cameras render to, for monitors and mirrors.

use crate::scene::{
    graph::{NodeId, Serial},
    outputs,
};
use rustc_hash::FxHashSet;
use std::sync::Arc;

#[derive(Clone)]
pub struct CameraTexture {
    pub camera: NodeId,
    /// The camera's [scope](crate::scene::node::NodeData::scope).
    pub scope: Arc<[Serial]>,
    /// The camera's `outputTex`, which materials give as their map.
    pub name: String,
    pub view: wgpu::TextureView,
}

#[derive(Clone, Default)]
pub struct CameraTextures {
    /// The `outputTex` of each camera in the scene. Materials need these before the textures are made.
    pub names: FxHashSet<String>,
    /// In the order of their cameras' serial numbers.
    pub textures: Vec<CameraTexture>,
    /// While preloading, the textures of the scene that the nodes will join.
    host_textures: Vec<CameraTexture>,
}

impl CameraTextures {
    /// Returns a copy for preloading nodes that will join this scene, and may show its cameras.
    pub(super) fn fork(&self) -> Self {
        Self { host_textures: self.textures.clone(), ..self.clone() }
    }

    pub fn set_names(&mut self, names: impl Iterator<Item = String>) {
        self.names = names.chain(self.host_textures.iter().map(|texture| texture.name.clone())).collect();
    }

    /// Returns the texture that a map's name stands for in a material of a scope.
    pub fn find(&self, map: &str, scope: &[Serial]) -> Option<&CameraTexture> {
        let named = self.textures.iter().chain(&self.host_textures).filter(|texture| texture.name == map);
        outputs::nearest(scope, named.map(|texture| (&*texture.scope, texture)))
    }
}
