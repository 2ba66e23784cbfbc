//! Values of materials that the application has changed.

use crate::model::material::{AnimatedUniforms, Uniforms, UniformsByMaterial};
use serde::{Deserialize, Serialize};
use vizir_formats::material::model_shader::uniform::{DIFFUSE, EMISSION};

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
    /// Those of a highlight that the observer alone sees.
    #[serde(default, skip_serializing_if = "Uniforms::is_empty")]
    pub observer_highlight: Uniforms,
}

impl MeshOverrides {
    /// A highlight keeps the mesh's opacity, which a track may drive.
    pub fn shown(&self, animated: &AnimatedUniforms, is_observed: bool) -> Uniforms {
        let mut shown: Uniforms = self.values.clone().into_iter().chain(self.highlight.clone()).collect();
        if is_observed {
            shown.extend(self.observer_highlight.clone());
        }
        if let (Some([.., opacity]), Some(&[.., Some(driven)])) = (shown.get_mut(DIFFUSE), animated.get(DIFFUSE))
            && !self.values.contains_key(DIFFUSE)
        {
            *opacity = driven;
        }
        shown
    }
}

/// Returns the values by which a surface shows a colour. Half of that is lit, so that the surface keeps its shape, and half
/// glows, so that it shows in the dark.
pub fn half_lit(color: [f32; 3], opacity: f32) -> Uniforms {
    let [red, green, blue] = color.map(|channel| channel / 2.0);
    [(DIFFUSE.into(), [red, green, blue, opacity]), (EMISSION.into(), [red, green, blue, 0.0])].into()
}
