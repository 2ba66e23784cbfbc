//! Materials, with the `KHR_materials_*` extensions.

mod textures;

pub use textures::{uv_set_name, uv_transform};

use super::{
    binary::BinaryData,
    json::{self, Index, Material, Root, TextureLink},
};
use crate::source::{
    AlphaMode, Bump, BumpKind, ChannelMap, ColorInput, MetallicRoughness, Opacity, ScalarInput, ShadingModel,
    SourceMaterial,
};
use rustc_hash::FxHashMap;
use textures::TextureLibrary;
use vizir_formats::{Result, SourceLocation, material::model_shader::Channel};

const DEFAULT_NAME: &str = "default";

/// Reads each material when a primitive first uses it.
pub struct MaterialLibrary<'a> {
    root: &'a Root,
    pub materials: Vec<SourceMaterial>,
    /// The index into `materials` of each of the file's. `None` is glTF's default material.
    pub indices: FxHashMap<Option<Index>, usize>,
    pub textures: TextureLibrary<'a>,
}

impl<'a> MaterialLibrary<'a> {
    pub fn new(root: &'a Root, data: &'a BinaryData<'a>) -> Self {
        Self { root, materials: Vec::new(), indices: FxHashMap::default(), textures: TextureLibrary::new(root, data) }
    }

    /// Returns the index into `materials` of the one that `from` links to.
    pub fn index_of(&mut self, link: Option<Index>, from: &SourceLocation) -> Result<usize> {
        if let Some(&known) = self.indices.get(&link) {
            return Ok(known);
        }
        let (json, mut material) = match link {
            Some(index) => {
                let json = self.root.materials.get(index, from)?;
                (json, SourceMaterial::new(self.root.materials.place(index), name(index, json)))
            }
            None => (&Material::default(), SourceMaterial::new(from.clone(), DEFAULT_NAME.into())),
        };
        material.id = link.map(|index| index.get().to_string());
        MaterialReader { textures: &mut self.textures, material: &mut material }.read(json)?;
        self.indices.insert(link, self.materials.len());
        self.materials.push(material);
        Ok(self.materials.len() - 1)
    }
}

pub fn all_names(root: &Root) -> Vec<String> {
    root.materials.iter().map(|(index, material)| name(index, material)).chain([DEFAULT_NAME.into()]).collect()
}

fn name(index: Index, material: &Material) -> String {
    material.name.get().map_or_else(|| format!("material{}", index.get()), Into::into)
}

pub fn emissive_strength(material: &Material) -> f64 {
    material.extensions.emissive_strength.as_ref().and_then(|it| it.emissive_strength).unwrap_or(1.0).max(0.0)
}

/// Holds a factor to the range that most of them have.
fn share(factor: f64) -> f64 {
    factor.clamp(0.0, 1.0)
}

struct MaterialReader<'r, 'a> {
    textures: &'r mut TextureLibrary<'a>,
    material: &'r mut SourceMaterial,
}

impl MaterialReader<'_, '_> {
    fn read(mut self, json: &Material) -> Result<()> {
        let pbr = &json.pbr_metallic_roughness;
        let (factor, texture) = match &json.extensions.specular_glossiness {
            Some(model) => (model.diffuse_factor, &model.diffuse_texture),
            None => (pbr.base_color_factor, &pbr.base_color_texture),
        };
        let [red, green, blue, alpha] = factor.unwrap_or([1.0; 4]);
        self.material.diffuse = self.color([red, green, blue], texture)?;
        self.material.double_sided = json.double_sided;
        self.material.alpha_mode = match json.alpha_mode {
            json::AlphaMode::Opaque => AlphaMode::Opaque,
            json::AlphaMode::Mask => AlphaMode::Mask { cutoff: json.alpha_cutoff.unwrap_or(0.5).clamp(0.0, 2.0) },
            json::AlphaMode::Blend => AlphaMode::Blend,
        };
        if json.alpha_mode != json::AlphaMode::Opaque {
            self.material.opacity = Opacity::Constant(share(alpha));
        }
        // An unlit material's other properties are a fallback for viewers that lack the extension.
        if json.extensions.unlit.is_some() {
            self.material.unlit = true;
            self.material.model = ShadingModel::MetallicRoughness(Box::default());
            return Ok(());
        }
        self.material.emission = self.color(json.emissive_factor, &json.emissive_texture)?;
        self.material.emission.strength = emissive_strength(json);
        self.material.bump = self.normal_map(&json.normal_texture)?;
        let strength = json.occlusion_texture.as_ref().and_then(|info| info.strength).unwrap_or(1.0);
        let occlusion = self.textures.map(&json.occlusion_texture, self.material)?;
        self.material.occlusion =
            occlusion.map(|map| ChannelMap { map, channel: Channel::Red, low: 1.0 - share(strength), high: 1.0 });
        let mut model = match &json.extensions.specular_glossiness {
            Some(model) => self.specular_glossiness(model)?,
            None => self.metallic_roughness(json)?,
        };
        self.add_layers(&mut model, &json.extensions)?;
        self.material.model = ShadingModel::MetallicRoughness(model.into());
        Ok(())
    }

    fn metallic_roughness(&mut self, json: &Material) -> Result<MetallicRoughness> {
        let pbr = &json.pbr_metallic_roughness;
        let texture = &pbr.metallic_roughness_texture;
        let mut model = MetallicRoughness {
            metallic: self.share(pbr.metallic_factor.unwrap_or(1.0), texture, Channel::Blue)?,
            roughness: self.share(pbr.roughness_factor.unwrap_or(1.0), texture, Channel::Green)?,
            ..MetallicRoughness::default()
        };
        if let Some(ior) = json.extensions.ior.as_ref().and_then(|extension| extension.ior) {
            model.ior = if ior == 0.0 { ior } else { ior.max(1.0) };
        }
        if let Some(specular) = &json.extensions.specular {
            let factor = specular.specular_factor.unwrap_or(1.0);
            model.specular = self.share(factor, &specular.specular_texture, Channel::Alpha)?;
            let color = specular.specular_color_factor.unwrap_or([1.0; 3]);
            model.specular_color = self.color(color, &specular.specular_color_texture)?;
        }
        Ok(model)
    }

    /// Converts as `KHR_materials_specular` describes, without loss: at an IOR of 0, the specular colour is the
    /// reflectance.
    fn specular_glossiness(&mut self, json: &json::SpecularGlossiness) -> Result<MetallicRoughness> {
        let texture = &json.specular_glossiness_texture;
        Ok(MetallicRoughness {
            metallic: ScalarInput::constant(0.0),
            roughness: self.share(json.glossiness_factor.unwrap_or(1.0), texture, Channel::Alpha)?.inverted(),
            ior: 0.0,
            specular_color: self.color(json.specular_factor.unwrap_or([1.0; 3]), texture)?,
            ..MetallicRoughness::default()
        })
    }

    fn add_layers(&mut self, model: &mut MetallicRoughness, extensions: &json::MaterialExtensions) -> Result<()> {
        if let Some(coat) = &extensions.clearcoat {
            model.clearcoat = self.share(coat.clearcoat_factor, &coat.clearcoat_texture, Channel::Red)?;
            model.clearcoat_roughness =
                self.share(coat.clearcoat_roughness_factor, &coat.clearcoat_roughness_texture, Channel::Green)?;
            model.clearcoat_normal = self.normal_map(&coat.clearcoat_normal_texture)?;
        }
        if let Some(sheen) = &extensions.sheen {
            model.sheen_color = self.color(sheen.sheen_color_factor, &sheen.sheen_color_texture)?;
            model.sheen_roughness =
                self.share(sheen.sheen_roughness_factor, &sheen.sheen_roughness_texture, Channel::Alpha)?;
        }
        if let Some(glass) = &extensions.transmission {
            model.transmission = self.share(glass.transmission_factor, &glass.transmission_texture, Channel::Red)?;
        }
        if let Some(volume) = &extensions.volume {
            let map = self.textures.map(&volume.thickness_texture, self.material)?;
            model.thickness = ScalarInput::multiplied(volume.thickness_factor.max(0.0), map, Channel::Green);
            model.attenuation_color = volume.attenuation_color.unwrap_or([1.0; 3]).map(share);
            model.attenuation_distance = volume.attenuation_distance.filter(|&it| it > 0.0).unwrap_or(f64::INFINITY);
        }
        Ok(())
    }

    fn color(&mut self, factor: [f64; 3], texture: &TextureLink) -> Result<ColorInput> {
        Ok(ColorInput::multiplied(factor.map(|channel| channel.max(0.0)), self.textures.map(texture, self.material)?))
    }

    fn share(&mut self, factor: f64, texture: &TextureLink, channel: Channel) -> Result<ScalarInput> {
        Ok(ScalarInput::multiplied(share(factor), self.textures.map(texture, self.material)?, channel))
    }

    fn normal_map(&mut self, texture: &TextureLink) -> Result<Option<Bump>> {
        let scale = texture.as_ref().and_then(|info| info.scale).unwrap_or(1.0);
        Ok(self.textures.map(texture, self.material)?.map(|map| Bump { map, kind: BumpKind::Normals, scale }))
    }
}
