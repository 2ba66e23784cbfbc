//! Values of materials that the application has changed.

use super::graph::NodeId;
use std::collections::BTreeMap;

/// Uniforms by name.
pub type Values = BTreeMap<String, [f32; 4]>;

#[derive(Clone, Default)]
pub struct Paints {
    /// By the material's resource name, for all that is drawn with it.
    pub materials: BTreeMap<String, Values>,
    /// For single meshes.
    pub nodes: BTreeMap<NodeId, Paint>,
}

#[derive(Clone, Default, PartialEq)]
pub struct Paint {
    pub values: Values,
    /// Those of a highlight, which hide the others while it is on.
    pub highlight: Values,
}

impl Paint {
    pub fn shown(&self) -> Values {
        self.values.clone().into_iter().chain(self.highlight.clone()).collect()
    }
}
