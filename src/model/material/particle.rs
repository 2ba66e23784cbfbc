//! The material of an emitter's particles, with the formulas of `particle.shader`.

use super::{
    BuiltinShader, MaterialState, MaterialValues, TextureMap,
    builtin::{
        BuiltinInputs,
        particle_flag::{ADDITIVE, TEXTURED, UNLIT},
    },
};
use crate::model::{mesh::MeshPoint, weather::phase::Phase};
use glam::Vec4;

/// The typed parameters of `particle.shader`.
#[derive(Clone)]
pub struct ParticleMaterial {
    /// Without one, a particle is a soft disc.
    pub map: Option<TextureMap>,
    /// A particle adds its light and hides nothing.
    pub is_additive: bool,
    pub lighting: ParticleLighting,
}

/// How a particle is lit under a sky. Without one, each shows its own colour.
#[derive(Clone, Copy)]
pub enum ParticleLighting {
    Unlit,
    Smoke,
    /// It is a raindrop or a snowflake, as in `precipitation.shader`.
    Falling(Phase),
}

impl ParticleMaterial {
    /// Reads the parameters. The map is not loaded.
    pub fn new(values: MaterialValues, state: &MaterialState) -> Self {
        let inputs = BuiltinInputs { shader: BuiltinShader::Particle, values, state };
        let is_unlit = inputs.has(ADDITIVE) || inputs.has(UNLIT);
        let lighting = if is_unlit { ParticleLighting::Unlit } else { ParticleLighting::Smoke };
        Self {
            map: inputs.map("albedoMap").filter(|_| inputs.has(TEXTURED)),
            is_additive: inputs.has(ADDITIVE),
            lighting,
        }
    }

    /// Returns the share of the wind that its particles take up by default. Sparks are heavy, and smoke goes with the air.
    pub fn wind_factor(&self) -> f64 {
        if self.is_additive { 0.1 } else { 1.0 }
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
