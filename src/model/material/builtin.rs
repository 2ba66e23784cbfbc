//! Reads any material as one of a built-in shader, which is how the CPU shades it: the CPU runs no WGSL or GLSL.

use super::{Material, MaterialState, MaterialValues};
use crate::model::{
    content::{Content, builtin},
    texture::{Footprint, SamplerState, Texture, TextureDesc},
};
use glam::{Vec3A, Vec4};
use std::sync::{Arc, OnceLock};
use vizir_formats::{
    SourceLocation,
    material::{Filtering, MODEL_SHADER, model_shader::flag},
    pipeline::Conventions,
    shader::{Effect, SamplerDeclaration, Shader, flag_bit},
};

/// The flags of `model.shader` that the CPU implements. Skinning follows the geometry, and the scene itself is
/// mirrored in place of a cube or sphere map.
const MODEL_FLAGS: &[&str] = &[
    flag::SKINNING,
    flag::NORMAL_MAP,
    flag::ENVIRONMENT_MAP,
    flag::ALPHA_TEST,
    flag::UNLIT,
    flag::OPACITY_MAP,
    flag::EMISSIVE_MAP,
    flag::VERTEX_COLORS,
    flag::BUMP_MAP,
    flag::SPECULAR_MAP,
    flag::NO_ALBEDO_MAP,
    flag::FLAT,
    flag::SPHERE_MAP,
    flag::REFRACTS,
    flag::TANGENTS,
    flag::METALLIC_ROUGHNESS,
    flag::TINTED,
];

/// The flags of `particle.shader`.
pub(super) mod particle_flag {
    pub const TEXTURED: &str = "_F01_Texture";
    pub const ADDITIVE: &str = "_F02_Glow";
    pub const UNLIT: &str = "_F03_Unlit";
}

/// The flags of `sky.shader`.
pub(super) mod sky_flag {
    pub const CUBE_MAP: &str = "_F01_CubeMap";
    pub const PANORAMA: &str = "_F02_Panorama";
}

/// The shaders whose formulas have a copy in Rust.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum BuiltinShader {
    Model,
    Particle,
    Sky,
}

impl BuiltinShader {
    pub fn resource(self) -> &'static str {
        match self {
            Self::Model => MODEL_SHADER,
            Self::Particle => "builtin:shaders/particle.shader",
            Self::Sky => "builtin:shaders/sky.shader",
        }
    }

    /// Returns what its file declares, which is the one place where its defaults are written.
    fn effect(self) -> &'static Effect {
        static EFFECTS: [OnceLock<Effect>; 3] = [const { OnceLock::new() }; 3];
        EFFECTS[self as usize].get_or_init(|| {
            let source = builtin(self.resource()).unwrap_or_default();
            Shader::read(&SourceLocation::file(self.resource()), source).expect("a built-in shader is valid").effect
        })
    }

    /// Returns whether a material names this shader, or names none.
    pub fn is_shader_of(self, material: &Material) -> bool {
        material.shader_name().is_none_or(|name| name == self.resource())
    }

    /// Returns the flags that its Rust copy implements.
    fn flags(self) -> &'static [&'static str] {
        match self {
            Self::Model => MODEL_FLAGS,
            Self::Particle => &[particle_flag::TEXTURED, particle_flag::ADDITIVE, particle_flag::UNLIT],
            Self::Sky => &[sky_flag::CUBE_MAP, sky_flag::PANORAMA],
        }
    }

    /// Returns the flags of a material of this very shader that only its WGSL implements.
    pub fn unsupported_flags(self, material: &Material) -> impl Iterator<Item = &String> {
        let is_supported = move |flag: &str| self.flags().iter().any(|known| flag_bit(known) == flag_bit(flag));
        material.desc.flags.iter().filter(move |flag| self.is_shader_of(material) && !is_supported(flag))
    }
}

/// A material's values under the names of a built-in shader.
pub(super) struct BuiltinInputs<'a> {
    pub shader: BuiltinShader,
    pub values: MaterialValues<'a>,
    pub state: &'a MaterialState,
}

impl BuiltinInputs<'_> {
    /// A flag is its number, but means the same in another shader only under its whole name.
    pub fn has(&self, flag: &str) -> bool {
        let is_own_shader = self.shader.is_shader_of(self.values.material);
        self.state.flags.iter().any(|given| given == flag || is_own_shader && flag_bit(given) == flag_bit(flag))
    }

    /// Returns the material's value, else its shader's default, else the built-in shader's.
    pub fn uniform(&self, name: &str) -> Vec4 {
        let default = || self.shader.effect().uniforms.iter().find(|uniform| uniform.name == name);
        self.values.uniform(name).or_else(|| Some(default()?.default)).map_or(Vec4::ZERO, Vec4::from)
    }

    pub fn color(&self, name: &str) -> Vec3A {
        Vec3A::from_vec4(self.uniform(name))
    }

    /// Returns the material's image, if its shader declares a sampler of this name and of the built-in one's kind.
    pub fn map(&self, name: &str) -> Option<TextureMap> {
        let is_named = |sampler: &&SamplerDeclaration| sampler.name == name;
        let given = self.values.sampler(name)?;
        let declaration = self.shader.effect().samplers.iter().find(is_named)?;
        let own = self.values.material.effect().map_or(Some(declaration), |own| own.samplers.iter().find(is_named))?;
        (own.kind == declaration.kind && own.is_optional == declaration.is_optional).then(|| TextureMap {
            desc: TextureDesc::new(declaration, Some(given), Conventions::Vizir),
            referenced_at: given.place.clone(),
            sampler: SamplerState {
                address: given.address.map(|address| address.unwrap_or(declaration.address)),
                filter: given.filter.unwrap_or(Filtering::Anisotropic),
                max_anisotropy: 1,
            },
            texture: None,
        })
    }
}

/// An image that a material names, and how it is read.
#[derive(Clone)]
pub struct TextureMap {
    pub desc: TextureDesc,
    pub referenced_at: SourceLocation,
    pub sampler: SamplerState,
    /// Each reader loads only the maps that it needs, at the size that it needs. Until then the map is white.
    pub texture: Option<Arc<Texture>>,
}

impl TextureMap {
    /// Returns whether a file holds its image. That of a monitor is drawn by a camera.
    pub fn is_file(&self, content: &Content) -> bool {
        self.desc.resource.as_ref().is_some_and(|name| content.has(name))
    }

    #[inline]
    pub fn sample(&self, footprint: Footprint) -> Vec4 {
        self.texture.as_ref().map_or(Vec4::ONE, |texture| texture.sample(&self.sampler, footprint))
    }
}
