//! The material of a `<Sky>`, with the formulas of `sky.shader`.

use super::{
    BuiltinShader, MaterialState, MaterialValues, TextureMap,
    builtin::{
        BuiltinInputs,
        sky_flag::{CUBE_MAP, PANORAMA},
    },
};
use crate::model::texture::Footprint;
use glam::{Vec2, Vec3A};
use std::f32::consts::{PI, TAU};

/// The typed parameters of `sky.shader`.
#[derive(Clone)]
pub struct SkyMaterial {
    zenith: Vec3A,
    horizon: Vec3A,
    ground: Vec3A,
    intensity: f32,
    /// An equirectangular panorama or a cube map, which takes the place of the gradient.
    pub map: Option<TextureMap>,
}

impl SkyMaterial {
    /// Reads the parameters. The map is not loaded.
    pub fn new(values: MaterialValues, state: &MaterialState) -> Self {
        let inputs = BuiltinInputs { shader: BuiltinShader::Sky, values, state };
        let map = |flag, sampler| inputs.map(sampler).filter(|_| inputs.has(flag));
        Self {
            zenith: inputs.color("zenithCol"),
            horizon: inputs.color("horizonCol"),
            ground: inputs.color("groundCol"),
            intensity: inputs.uniform("intensity").x,
            map: map(PANORAMA, "panoramaMap").or_else(|| map(CUBE_MAP, "cubeMap")),
        }
    }

    /// Returns the radiance along a unit direction in the sky's own space, before fog.
    pub fn radiance(&self, direction: Vec3A) -> Vec3A {
        let color = match &self.map {
            Some(panorama) if panorama.desc.is_2d() => {
                let u = 0.5 + direction.x.atan2(-direction.z) / TAU;
                let v = direction.y.clamp(-1.0, 1.0).acos() / PI;
                Vec3A::from_vec4(panorama.sample(Footprint::point(Vec2::new(u, v))))
            }
            Some(TextureMap { texture: Some(cube), sampler, .. }) => {
                Vec3A::from_vec4(cube.sample_cube(sampler, direction))
            }
            _ if direction.y > 0.0 => self.zenith.lerp(self.horizon, (-3.0 * direction.y).exp()),
            _ => self.ground.lerp(self.horizon, (20.0 * direction.y).exp()),
        };
        self.intensity * color
    }
}
