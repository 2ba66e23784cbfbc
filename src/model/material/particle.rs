//! The material of an emitter's particles, with the formulas of `particle.shader`.

use super::{
    BuiltinShader, MaterialState, MaterialValues, TextureMap,
    builtin::{
        BuiltinInputs,
        particle_flag::{ADDITIVE, TEXTURED},
    },
};
use crate::model::mesh::MeshPoint;
use glam::Vec4;

/// The typed parameters of `particle.shader`.
#[derive(Clone)]
pub struct ParticleMaterial {
    /// Without one, a particle is a soft disc.
    pub map: Option<TextureMap>,
    /// A particle adds its light and hides nothing.
    pub is_additive: bool,
}

impl ParticleMaterial {
    /// Reads the parameters. The map is not loaded.
    pub fn new(values: MaterialValues, state: &MaterialState) -> Self {
        let inputs = BuiltinInputs { shader: BuiltinShader::Particle, values, state };
        Self { map: inputs.map("albedoMap").filter(|_| inputs.has(TEXTURED)), is_additive: inputs.has(ADDITIVE) }
    }

    /// Returns the premultiplied colour and the opacity at a point of the quad of a particle, whose own colour is
    /// `tint`.
    pub fn shade(&self, point: &MeshPoint, tint: Vec4) -> Vec4 {
        let footprint = point.texture_footprint(point.vertex_uvs(0));
        let disc = || Vec4::splat((1.0 - 4.0 * (footprint.uv - 0.5).length_squared()).max(0.0).powi(2));
        let shape = self.map.as_ref().map_or_else(disc, |map| map.sample(footprint));
        let color = shape * tint.max(Vec4::ZERO).with_w(1.0) * tint.w.clamp(0.0, 1.0);
        if self.is_additive { color.with_w(0.0) } else { color }
    }
}
