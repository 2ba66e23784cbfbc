//! Values of materials that the application has changed.

use crate::model::material::{Uniforms, UniformsByMaterial};
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MaterialOverrides {
    /// By the material's resource name, for all that is drawn with it.
    pub materials: UniformsByMaterial,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct MeshOverrides {
    pub values: Uniforms,
    /// Those of a highlight, which hide the others while it is on.
    pub highlight: Uniforms,
}

impl MeshOverrides {
    pub fn shown(&self) -> Uniforms {
        self.values.clone().into_iter().chain(self.highlight.clone()).collect()
    }
}
