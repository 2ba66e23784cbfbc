//! The materials of a source scene, Blinn-Phong or metallic-roughness, and their images.
//!
//! A reader starts from [`SourceMaterial::new`] and sets what its file gives. It never looks at texels: whatever
//! depends on them, or on whether an image is found, is decided when the material is written.

use data_url::DataUrl;
use glam::DAffine2;
use vizir_formats::{
    Result, SourceLocation, Warnings,
    material::{AlphaSource, Filtering, model_shader::Channel},
    shader::Address,
    texture::linear_from_srgb,
};

pub struct SourceMaterial {
    pub place: SourceLocation,
    pub name: String,
    /// An identifier that is stable from one export to the next, and tells materials of one name apart.
    pub id: Option<String>,
    pub unlit: bool,
    pub double_sided: bool,
    /// The diffuse or base colour. Without a colour or a map it is grey, or white under vertex colours.
    pub diffuse: ColorInput,
    /// A second layer, such as dirt, whose colours multiply `diffuse`.
    pub detail: Option<TextureMap>,
    pub emission: ColorInput,
    pub model: ShadingModel,
    pub alpha_mode: AlphaMode,
    pub opacity: Opacity,
    /// Multiplies the light that `opacity` lets through, as MTL's `Tf` does. White changes nothing.
    pub tint: [f64; 3],
    pub bump: Option<Bump>,
    /// The share of the ambient light that reaches the surface.
    pub occlusion: Option<ChannelMap>,
    /// An authored light map, whose colours multiply the ambient light, or an unlit material's colour.
    pub light_map: Option<TextureMap>,
    pub warnings: Warnings,
}

impl SourceMaterial {
    /// Returns a plain grey, matt and opaque material.
    pub fn new(place: SourceLocation, name: String) -> Self {
        Self {
            place,
            name,
            id: None,
            unlit: false,
            double_sided: false,
            diffuse: ColorInput::default(),
            detail: None,
            emission: ColorInput::default(),
            model: ShadingModel::BlinnPhong(BlinnPhong::default()),
            alpha_mode: AlphaMode::Auto,
            opacity: Opacity::Constant(1.0),
            tint: [1.0; 3],
            bump: None,
            occlusion: None,
            light_map: None,
            warnings: Warnings::default(),
        }
    }

    pub fn maps(&self) -> impl Iterator<Item = &TextureMap> {
        let mut maps = vec![self.diffuse.map.as_ref(), self.emission.map.as_ref()];
        match &self.model {
            ShadingModel::BlinnPhong(model) => {
                maps.extend([model.specular.map.as_ref(), model.specular_level.texture()]);
            }
            ShadingModel::MetallicRoughness(model) => maps.extend(model.maps()),
        }
        maps.extend([
            if let Opacity::Map { map, .. } = &self.opacity { Some(map) } else { None },
            self.bump.as_ref().map(|bump| &bump.map),
            self.occlusion.as_ref().map(|occlusion| &occlusion.map),
            self.light_map.as_ref(),
            self.detail.as_ref(),
        ]);
        maps.into_iter().flatten()
    }
}

#[expect(clippy::large_enum_variant, reason = "the box only keeps the far larger model out of the common one")]
pub enum ShadingModel {
    BlinnPhong(BlinnPhong),
    MetallicRoughness(Box<MetallicRoughness>),
}

pub struct BlinnPhong {
    /// The highlight's colour, which is black without a colour or a map.
    pub specular: ColorInput,
    /// Multiplies `specular`, as 3ds Max's Specular Level does.
    pub specular_level: ScalarInput,
    pub exponent: f64,
}

impl Default for BlinnPhong {
    fn default() -> Self {
        Self { specular: ColorInput::default(), specular_level: ScalarInput::constant(1.0), exponent: 1.0 }
    }
}

/// glTF's model with its `KHR_materials_*` extensions, whose meanings and defaults all fields have.
pub struct MetallicRoughness {
    pub metallic: ScalarInput,
    /// Perceptual roughness: the square root of GGX's alpha.
    pub roughness: ScalarInput,
    pub ior: f64,
    /// The strength of a dielectric's reflection.
    pub specular: ScalarInput,
    /// Multiplies a dielectric's reflectance at normal incidence. It is white without a colour or a map.
    pub specular_color: ColorInput,
    pub clearcoat: ScalarInput,
    pub clearcoat_roughness: ScalarInput,
    /// A normal map, whatever its `kind`.
    pub clearcoat_normal: Option<Bump>,
    /// It is black without a colour or a map.
    pub sheen_color: ColorInput,
    pub sheen_roughness: ScalarInput,
    /// The share of a dielectric's diffuse light that passes through instead, tinted by the base colour.
    pub transmission: ScalarInput,
    /// The thickness of the volume under the surface, in the mesh's units. At 0 it is a thin wall.
    pub thickness: ScalarInput,
    /// The colour that white light has after `attenuation_distance` metres in the volume.
    pub attenuation_color: [f64; 3],
    /// It may be infinite.
    pub attenuation_distance: f64,
}

impl Default for MetallicRoughness {
    fn default() -> Self {
        Self {
            metallic: ScalarInput::constant(1.0),
            roughness: ScalarInput::constant(1.0),
            ior: 1.5,
            specular: ScalarInput::constant(1.0),
            specular_color: ColorInput::default(),
            clearcoat: ScalarInput::constant(0.0),
            clearcoat_roughness: ScalarInput::constant(0.0),
            clearcoat_normal: None,
            sheen_color: ColorInput::default(),
            sheen_roughness: ScalarInput::constant(0.0),
            transmission: ScalarInput::constant(0.0),
            thickness: ScalarInput::constant(0.0),
            attenuation_color: [1.0; 3],
            attenuation_distance: f64::INFINITY,
        }
    }
}

impl MetallicRoughness {
    fn maps(&self) -> [Option<&TextureMap>; 11] {
        [
            self.metallic.texture(),
            self.roughness.texture(),
            self.specular.texture(),
            self.specular_color.map.as_ref(),
            self.clearcoat.texture(),
            self.clearcoat_roughness.texture(),
            self.clearcoat_normal.as_ref().map(|normal| &normal.map),
            self.sheen_color.map.as_ref(),
            self.sheen_roughness.texture(),
            self.transmission.texture(),
            self.thickness.texture(),
        ]
    }
}

/// Converts a colour as an artist picked it, which is in sRGB, to linear light. A brightness over 1 is kept as a factor.
pub fn linear_from_picked(color: [f64; 3]) -> [f64; 3] {
    let brightest = color.iter().fold(1.0, |most: f64, channel| most.max(channel.abs()));
    color.map(|channel| linear_from_srgb(channel.abs() / brightest).copysign(channel) * brightest)
}

/// A colour, a map, or both.
pub struct ColorInput {
    pub color: Option<[f64; 3]>,
    pub map: Option<TextureMap>,
    /// Whether the map multiplies `color`. Otherwise it replaces it, unless its image is missing.
    pub map_multiplies: bool,
    /// Multiplies the result, as glTF's emissive strength and FBX's factors do.
    pub strength: f64,
}

impl Default for ColorInput {
    fn default() -> Self {
        Self::replaced(None, None)
    }
}

impl ColorInput {
    /// Returns a colour that a map replaces, as in Collada and FBX.
    pub fn replaced(color: Option<[f64; 3]>, map: Option<TextureMap>) -> Self {
        Self { color, map, map_multiplies: false, strength: 1.0 }
    }

    /// Returns a colour that a map multiplies, as in glTF.
    pub fn multiplied(color: [f64; 3], map: Option<TextureMap>) -> Self {
        Self { color: Some(color), map, map_multiplies: true, strength: 1.0 }
    }
}

/// A number, or a map of numbers.
pub struct ScalarInput {
    /// The number where there is no map, or its image is missing.
    pub value: f64,
    pub map: Option<ChannelMap>,
}

impl ScalarInput {
    pub fn constant(value: f64) -> Self {
        Self { value, map: None }
    }

    /// Returns a number that a channel of a map replaces.
    pub fn replaced(value: f64, map: Option<TextureMap>, channel: Channel) -> Self {
        Self { value, map: map.map(|map| ChannelMap { map, channel, low: 0.0, high: 1.0 }) }
    }

    /// Returns a number that a channel of a map multiplies.
    pub fn multiplied(value: f64, map: Option<TextureMap>, channel: Channel) -> Self {
        Self { value, map: map.map(|map| ChannelMap { map, channel, low: 0.0, high: value }) }
    }

    /// Returns one minus the input, which makes a roughness of a glossiness.
    pub fn inverted(self) -> Self {
        let map = self.map.map(|map| ChannelMap { low: 1.0 - map.low, high: 1.0 - map.high, ..map });
        Self { value: 1.0 - self.value, map }
    }

    fn texture(&self) -> Option<&TextureMap> {
        self.map.as_ref().map(|map| &map.map)
    }
}

/// A number that runs from `low` where a texel's `channel` is 0 to `high` where it is 1. Texels are not decoded from
/// sRGB.
pub struct ChannelMap {
    pub map: TextureMap,
    pub channel: Channel,
    pub low: f64,
    pub high: f64,
}

/// A map that tilts the normal.
pub struct Bump {
    pub map: TextureMap,
    pub kind: BumpKind,
    /// Multiplies the slopes.
    pub scale: f64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum BumpKind {
    /// Tangent-space normals, with green towards the top of the image.
    Normals,
    /// Heights or normals: the texels tell which.
    Unknown,
}

/// What a material's opacity does.
#[derive(Clone, Copy, PartialEq)]
pub enum AlphaMode {
    /// The file does not say. As `Blend`, but the diffuse map's alpha is ignored if it is plainly no opacity.
    Auto,
    /// Nothing: all alpha is ignored.
    Opaque,
    /// What is less opaque than `cutoff` is dropped, and the rest is solid.
    Mask { cutoff: f64 },
    /// The surface is blended over what lies behind it, by the alpha of vertex colours too.
    Blend,
}

pub enum Opacity {
    /// The diffuse map's alpha multiplies it.
    Constant(f64),
    /// As `Constant`, with a value of its own for red, green and blue, as in Collada's RGB modes. A channel shows its
    /// value of the surface, and the rest of what lies behind.
    PerChannel([f64; 3]),
    /// What an exporter means by a map can depend on whether its image has alpha, which a reader cannot know.
    Map { map: TextureMap, with_alpha: OpacityRamp, without_alpha: OpacityRamp },
}

/// The opacity runs from `low` where a texel's `channel` is 0 to `high` where it is 1.
#[derive(Clone, Copy)]
pub struct OpacityRamp {
    pub channel: AlphaSource,
    pub low: f64,
    pub high: f64,
    /// If `channel` is a luminance and the image has colours, red, green and blue each get their own opacity.
    pub per_channel: bool,
}

/// An image, and how it lies on the surface.
#[derive(Clone, PartialEq)]
pub struct TextureMap {
    /// `None` if the link to the image is broken.
    pub image: Option<usize>,
    /// See [`MaterialBinding::second_uv_names`](super::MaterialBinding::second_uv_names).
    pub uv_name: String,
    /// The wrap modes along U and V.
    pub address: [Address; 2],
    /// `None` leaves the filter to the renderer, which takes the best that it has.
    pub filter: Option<Filtering>,
    pub mipmaps: bool,
    /// From the mesh's UVs to the image's. In both, V runs from the bottom of the image up.
    pub transform: DAffine2,
}

impl TextureMap {
    /// Returns a map that repeats, and lies on the first UV set as it is.
    pub fn new(image: Option<usize>) -> Self {
        Self {
            image,
            uv_name: String::new(),
            address: [Address::Wrap; 2],
            filter: None,
            mipmaps: true,
            transform: DAffine2::IDENTITY,
        }
    }
}

pub struct SourceImage {
    pub place: SourceLocation,
    pub name: String,
    /// As [`SourceMaterial::id`].
    pub id: Option<String>,
    pub data: ImageData,
}

#[derive(PartialEq)]
pub enum ImageData {
    /// A path or URL as the artist's machine had it. It is empty if the file gives none.
    File(String),
    /// The bytes of an image file, with its extension.
    Embedded { extension: String, bytes: Vec<u8> },
}

impl ImageData {
    /// Returns the image that a `data:` URL holds, or the file that any other URI names.
    pub fn from_uri(uri: &str, place: &SourceLocation) -> Result<Self> {
        let Ok(url) = DataUrl::process(uri) else { return Ok(Self::File(uri.into())) };
        let (bytes, _) = url.decode_to_vec().map_err(|_| place.error("the embedded image is not valid base64"))?;
        Ok(Self::Embedded { extension: url.mime_type().subtype.trim_start_matches("x-").into(), bytes })
    }
}
