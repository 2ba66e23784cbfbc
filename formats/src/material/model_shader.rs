//! The names by which a material talks to the built-in `model.shader`. The importer writes them, and the engine reads them.

/// Its flags. `docs/shaders.md` says what each does.
pub mod flag {
    /// Joints move the vertices.
    pub const SKINNING: &str = "_F01_Skinning";
    /// The normal map holds normals.
    pub const NORMAL_MAP: &str = "_F02_NormalMapping";
    /// A cube map is mirrored.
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
    /// The image of a mirror ball is mirrored.
    pub const SPHERE_MAP: &str = "_F19_SphereMap";
}

/// Its uniforms. `model.shader` gives their defaults.
pub mod uniform {
    /// Colour and opacity.
    pub const DIFFUSE: &str = "matDiffuseCol";
    /// The highlight's colour and exponent.
    pub const SPECULAR: &str = "matSpecParams";
    /// The surface's own light.
    pub const EMISSION: &str = "matEmissiveCol";
    /// The opacity where a map's alpha is 0.
    pub const OPACITY_FLOOR: &str = "matOpacityFloor";
    /// Multiplies the slopes of the normal or bump map.
    pub const BUMP_SCALE: &str = "matBumpScale";
    /// The UV set of each map: see [`MapSlot::uv_set_index`](super::MapSlot::uv_set_index).
    pub const UV_SETS: &str = "matUvSets";
    /// What u and v are multiplied by, then what is added to them.
    pub const UV_TRANSFORM: &str = "matUvTransform";
    /// The share of each colour that is mirrored.
    pub const REFLECTANCE: &str = "matReflectCol";
    /// The index of refraction.
    pub const REFRACTION: &str = "matRefraction";
}

/// One of the maps that are laid on a mesh by its UVs.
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
    /// Multiplies the highlight.
    Specular,
}

impl MapSlot {
    /// In the order of their discriminants.
    pub const ALL: [Self; 5] = [Self::Albedo, Self::Opacity, Self::Normal, Self::Emissive, Self::Specular];

    /// The name of its sampler.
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
