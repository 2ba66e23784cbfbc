//! Values of materials that the application has changed.

use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;

/// Uniforms by name.
pub type Values = BTreeMap<String, [f32; 4]>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MaterialOverrides {
    /// By the material's resource name, for all that is drawn with it.
    pub materials: BTreeMap<String, Values>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MeshOverrides {
    pub values: Values,
    /// Those of a highlight, which hide the others while it is on.
    pub highlight: Values,
}

impl MeshOverrides {
    pub fn shown(&self) -> Values {
        self.values.clone().into_iter().chain(self.highlight.clone()).collect()
    }
}
