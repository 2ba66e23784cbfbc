//! The flag, uniform and sampler names of the built-in `model.shader`. The importer writes them, and the engine reads
//! them.

/// The default of [`uniform::ALPHA_CUTOFF`].
pub const DEFAULT_ALPHA_CUTOFF: f32 = 0.5;

/// The shader's flags. `docs/shaders.md` says what each does.
pub mod flag {
    /// Joints move the vertices.
    pub const SKINNING: &str = "_F01_Skinning";
    /// The normal map holds normals.
    pub const NORMAL_MAP: &str = "_F02_NormalMapping";
    /// The surface reflects a cube map.
    pub const ENVIRONMENT_MAP: &str = "_F04_EnvMapping";
    /// Fragments that are less opaque than the cutoff are dropped.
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
    /// What it transmits is blurred by its roughness, and bent by its volume.
    pub const REFRACTS: &str = "_F28_Refracts";
    /// The normal map lies along the mesh's tangents.
    pub const TANGENTS: &str = "_F29_Tangents";
    /// The material has the metallic-roughness model, and not the Blinn-Phong one.
    pub const METALLIC_ROUGHNESS: &str = "_F30_MetallicRoughness";
    /// Red, green and blue each pass through the surface by their own share.
    pub const TINTED: &str = "_F31_Tinted";
}

/// The shader's uniforms. `model.shader` gives their defaults.
///
/// A *ramp* is a number that a map can vary: its value with no map or where the map is 1, its value where the map is 0,
/// and the map's [`Channel`].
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
    /// The least opacity that passes the alpha test.
    pub const ALPHA_CUTOFF: &str = "matAlphaCutoff";
    /// Multiplies the opacity of red, green and blue. The fourth number takes their place where the map is 0.
    pub const OPACITY_COLOR: &str = "matOpacityCol";
    /// Multiplies the light that the opacity lets through.
    pub const TINT: &str = "matTint";
    /// A ramp: the share of the ambient light that arrives.
    pub const OCCLUSION: &str = "matOcclusion";
    /// A ramp that multiplies the highlight.
    pub const SPECULAR_LEVEL: &str = "matSpecularLevel";
    /// A ramp, from a dielectric to a metal.
    pub const METALLIC: &str = "matMetallic";
    /// A ramp: the perceptual roughness.
    pub const ROUGHNESS: &str = "matRoughness";
    /// A dielectric's index of refraction.
    pub const IOR: &str = "matIor";
    /// Multiplies a dielectric's reflectance at normal incidence.
    pub const SPECULAR_TINT: &str = "matSpecularTint";
    /// A ramp: the share of a dielectric's diffuse light that passes through instead.
    pub const TRANSMISSION: &str = "matTransmission";
    /// A ramp: the thickness of the volume, in the mesh's units.
    pub const THICKNESS: &str = "matThickness";
    /// The colour that white light has after a distance in the volume, and that distance in metres; 0 is endless.
    pub const ATTENUATION: &str = "matAttenuation";
    /// A ramp: the strength of the clear coat.
    pub const CLEARCOAT: &str = "matClearcoat";
    /// A ramp: the clear coat's roughness.
    pub const CLEARCOAT_ROUGHNESS: &str = "matClearcoatRoughness";
    /// Multiplies the slopes of the clear coat's normal map.
    pub const CLEARCOAT_BUMP_SCALE: &str = "matClearcoatBumpScale";
    /// The colour of the sheen.
    pub const SHEEN_COLOR: &str = "matSheenCol";
    /// A ramp: the sheen's roughness.
    pub const SHEEN_ROUGHNESS: &str = "matSheenRoughness";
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
    /// A second layer, such as dirt, which multiplies the colour.
    Detail,
    /// Varies [`uniform::SPECULAR_LEVEL`].
    SpecularLevel,
    /// Varies [`uniform::OPACITY_COLOR`].
    OpacityColor,
    /// Varies [`uniform::OCCLUSION`].
    Occlusion,
    /// An authored light map, which multiplies the ambient light.
    Light,
    /// Varies [`uniform::METALLIC`].
    Metallic,
    /// Varies [`uniform::ROUGHNESS`].
    Roughness,
    /// Varies [`uniform::TRANSMISSION`].
    Transmission,
    /// Varies [`uniform::THICKNESS`].
    Thickness,
    /// Varies [`uniform::CLEARCOAT`].
    Clearcoat,
    /// Varies [`uniform::CLEARCOAT_ROUGHNESS`].
    ClearcoatRoughness,
    /// Holds the clear coat's normals.
    ClearcoatNormal,
    /// Multiplies [`uniform::SHEEN_COLOR`].
    SheenColor,
    /// Varies [`uniform::SHEEN_ROUGHNESS`].
    SheenRoughness,
}

impl MapSlot {
    /// All slots, in the order of their discriminants.
    pub const ALL: [Self; 19] = [
        Self::Albedo,
        Self::Opacity,
        Self::Normal,
        Self::Emissive,
        Self::Specular,
        Self::Detail,
        Self::SpecularLevel,
        Self::OpacityColor,
        Self::Occlusion,
        Self::Light,
        Self::Metallic,
        Self::Roughness,
        Self::Transmission,
        Self::Thickness,
        Self::Clearcoat,
        Self::ClearcoatRoughness,
        Self::ClearcoatNormal,
        Self::SheenColor,
        Self::SheenRoughness,
    ];

    /// The name of the slot's sampler.
    pub fn sampler(self) -> &'static str {
        match self {
            Self::Albedo => "albedoMap",
            Self::Opacity => "opacityMap",
            Self::Normal => "normalMap",
            Self::Emissive => "emissiveMap",
            Self::Specular => "specularMap",
            Self::Detail => "detailMap",
            Self::SpecularLevel => "specularLevelMap",
            Self::OpacityColor => "opacityColorMap",
            Self::Occlusion => "occlusionMap",
            Self::Light => "lightMap",
            Self::Metallic => "metallicMap",
            Self::Roughness => "roughnessMap",
            Self::Transmission => "transmissionMap",
            Self::Thickness => "thicknessMap",
            Self::Clearcoat => "clearcoatMap",
            Self::ClearcoatRoughness => "clearcoatRoughnessMap",
            Self::ClearcoatNormal => "clearcoatNormalMap",
            Self::SheenColor => "sheenColorMap",
            Self::SheenRoughness => "sheenRoughnessMap",
        }
    }

    /// The component of [`uniform::UV_SETS`] that holds its UV set. A slot that has none shares the albedo map's UVs.
    /// A sampler's own [`UvMapping`](super::UvMapping) overrides both.
    pub fn uv_set_index(self) -> Option<usize> {
        [Self::Albedo, Self::Opacity, Self::Normal, Self::Emissive].iter().position(|&slot| slot == self)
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
