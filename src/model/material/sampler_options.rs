//! What a material's samplers change in its programs. Flags could not say this, since there are only 32 of them.

use super::{Material, MaterialValues};
use vizir_formats::shader::SamplerKind;

/// Indices into the samplers of the material's shader, in rising order.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct SamplerOptions {
    /// The optional samplers that the material or its links give.
    pub given: Vec<usize>,
    /// The samplers that they give a UV mapping of their own.
    pub mapped: Vec<usize>,
}

impl SamplerOptions {
    pub fn of(material: &Material) -> Self {
        let mut options = Self::default();
        for (index, declaration) in material.effect().into_iter().flat_map(|effect| &effect.samplers).enumerate() {
            let Some(given) = MaterialValues::of(material).sampler(&declaration.name) else { continue };
            let is_mapped = given.uv_mapping.is_some() && declaration.kind == SamplerKind::Sampler2D;
            options.given.extend(declaration.is_optional.then_some(index));
            options.mapped.extend(is_mapped.then_some(index));
        }
        options
    }
}
