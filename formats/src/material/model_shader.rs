//! The flag, uniform and sampler names of the built-in `model.shader`. The importer writes them, and the engine reads
//! them.

/// The shader's flags. `docs/shaders.md` says what each does.
pub mod flag {
    /// Joints move the vertices.
    pub const SKINNING: &str = "_F01_Skinning";
    /// The normal map holds normals.
    pub const NORMAL_MAP: &str = "_F02_NormalMapping";
    /// The surface reflects a cube map.
    pub const ENVIRONMENT_MAP: &str = "_F04_EnvMapping";
    /// Fragments under half opacity are dropped.
    pub const ALPHA_TEST: &str = "_F05_AlphaTest";
    /// No lighting.
    pub const UNLIT: &str = "_F06_Unlit";
    /// The opacity map is read.
    pub const OPACITY_MAP: &str = "_F07_OpacityMap";
    /// The emissive map is read.
    pub const EMISSIVE_MAP: &str = "_F08_EmissiveMap";
    /// Vertex colours multiply the colour.
    pub const VERTEX_COLORS: &str = "_F09_VertexColors";
    /// The normal map holds heights.
    pub const BUMP_MAP: &str = "_F10_BumpMap";
    /// The specular map is read.
    pub const SPECULAR_MAP: &str = "_F11_SpecularMap";
    /// The albedo map is not read.
    pub const NO_ALBEDO_MAP: &str = "_F12_NoAlbedoMap";
    /// Each triangle is lit by its own normal.
    pub const FLAT: &str = "_F13_Flat";
    /// The surface reflects a sphere map.
    pub const SPHERE_MAP: &str = "_F19_SphereMap";
}

/// The shader's uniforms. `model.shader` gives their defaults.
pub mod uniform {
    /// Colour and opacity.
    pub const DIFFUSE: &str = "matDiffuseCol";
    /// The specular colour and exponent.
    pub const SPECULAR: &str = "matSpecParams";
    /// The emitted light.
    pub const EMISSION: &str = "matEmissiveCol";
    /// The opacity where a map's alpha is 0.
    pub const OPACITY_FLOOR: &str = "matOpacityFloor";
    /// Multiplies the slopes of the normal or bump map.
    pub const BUMP_SCALE: &str = "matBumpScale";
    /// The UV set of each map: see [`MapSlot::uv_set_index`](super::MapSlot::uv_set_index).
    pub const UV_SETS: &str = "matUvSets";
    /// The scale of u and v, then their offset.
    pub const UV_TRANSFORM: &str = "matUvTransform";
    /// The mirror reflectance of each channel.
    pub const REFLECTANCE: &str = "matReflectCol";
    /// The index of refraction.
    pub const REFRACTION: &str = "matRefraction";
}

/// One of the shader's UV-mapped textures.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MapSlot {
    /// Multiplies colour and opacity.
    Albedo,
    /// Its alpha multiplies the opacity.
    Opacity,
    /// Holds normals or heights.
    Normal,
    /// Multiplies the emission.
    Emissive,
    /// Multiplies the specular colour.
    Specular,
}

impl MapSlot {
    /// All slots, in the order of their discriminants.
    pub const ALL: [Self; 5] = [Self::Albedo, Self::Opacity, Self::Normal, Self::Emissive, Self::Specular];

    /// The name of the slot's sampler.
    pub fn sampler(self) -> &'static str {
        match self {
            Self::Albedo => "albedoMap",
            Self::Opacity => "opacityMap",
            Self::Normal => "normalMap",
            Self::Emissive => "emissiveMap",
            Self::Specular => "specularMap",
        }
    }

    /// The component of [`uniform::UV_SETS`] that holds its UV set. The specular map shares the albedo map's.
    pub fn uv_set_index(self) -> usize {
        match self {
            Self::Albedo | Self::Specular => 0,
            Self::Opacity => 1,
            Self::Normal => 2,
            Self::Emissive => 3,
        }
    }
}

/// The part of a texel that a map of numbers is read from. A uniform holds it as its discriminant.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Channel {
    /// The first channel.
    Red,
    /// The second.
    Green,
    /// The third.
    Blue,
    /// The fourth, which is 1 in an image without alpha.
    Alpha,
    /// The brightness of red, green and blue together.
    Luminance,
}
