//! The materials that the scene's models use, each read once.

mod images;
mod maps;
mod mtl;
mod phong;
mod physical;
mod values;

use super::{
    context::{Context, Exporter},
    names::restored,
    properties::{Moment, Properties},
};
use crate::{
    input::FileFinder,
    source::{ColorInput, MaterialValue, SourceImage, SourceMaterial},
};
use glam::DVec3;
use images::Images;
use maps::Maps;
use rustc_hash::FxHashMap;
use ufbx::{Element, Material, ShaderType, Texture};
use values::{Tone, Values, mean};
use vizir_formats::SourceLocation;

/// The name of the material of a mesh that has none.
pub const DEFAULT_NAME: &str = "default";
/// The properties of a bitmap that move it over the surface.
pub const KEYED_BITMAP_VALUES: &[(MaterialValue, &[&str])] = &[
    (MaterialValue::UvOffset, &["Translation", "Offset", "Scaling", "Tiling"]),
    (MaterialValue::UvScale, &["Scaling", "Tiling"]),
];

pub struct Materials<'a> {
    scene: &'a ufbx::Scene,
    context: &'a Context,
    /// Where each material of an MTL file is defined, by its name.
    places: &'a FxHashMap<String, SourceLocation>,
    images: Images<'a>,
    materials: Vec<SourceMaterial>,
    /// For each of `materials`, the UV sets that its maps lie on.
    uv_names: Vec<Vec<String>>,
    /// For each of the file's materials that has been read, its index into `materials`.
    indices: Vec<Option<usize>>,
    stand_ins: FxHashMap<StandIn, usize>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct StandIn {
    /// In sRGB.
    color: Option<[u8; 3]>,
    unlit: bool,
}

/// What [`Materials`] has read.
pub struct UsedMaterials {
    pub materials: Vec<SourceMaterial>,
    pub images: Vec<SourceImage>,
    /// For each of the file's materials that is used, its index into `materials`.
    pub indices: Vec<Option<usize>>,
}

impl<'a> Materials<'a> {
    pub fn new(
        scene: &'a ufbx::Scene,
        places: &'a FxHashMap<String, SourceLocation>,
        context: &'a Context,
        finder: &'a mut FileFinder,
    ) -> Self {
        Self {
            scene,
            context,
            places,
            images: Images::new(finder),
            materials: Vec::new(),
            uv_names: Vec::new(),
            indices: vec![None; scene.materials.len()],
            stand_ins: FxHashMap::default(),
        }
    }

    /// Returns the source material for an index into the file's.
    pub fn index(&mut self, in_file: u32) -> usize {
        if let Some(index) = self.indices[in_file as usize] {
            return index;
        }
        let (material, context) = (&self.scene.materials[in_file as usize], self.context);
        let name = name(material);
        let place =
            self.places.get(&*material.element.name).cloned().unwrap_or_else(|| context.place("material", &name));
        let mut source = SourceMaterial::new(place.clone(), name);
        let mut maps = Maps::new(place, &mut self.images);
        match material.shader_type {
            ShaderType::WavefrontMtl => mtl::read(material, context.exporter, &mut maps, &mut source),
            _ if is_physical(material) => physical::read(material, context, &mut maps, &mut source),
            _ => phong::read(material, context.exporter, &mut maps, &mut source),
        }
        source.warnings = maps.finish(material);
        let index = self.push(source);
        *self.indices[in_file as usize].insert(index)
    }

    /// Returns the material of a shape that has none. 3ds Max renders such an object in its wire colour.
    pub fn stand_in(&mut self, geometry: &Element, is_line: bool) -> usize {
        let properties = Properties::of(geometry);
        let color =
            properties.vector("Color").filter(|_| self.context.exporter == Exporter::Max && properties.states("Color"));
        let key = StandIn { color: color.map(|color| (color * 255.0).round().as_u8vec3().into()), unlit: is_line };
        if let Some(&index) = self.stand_ins.get(&key) {
            return index;
        }
        let kind = if is_line { "line" } else { DEFAULT_NAME };
        let name = key.color.map_or(kind.into(), |color| format!("{kind}-{}", hex::encode(color)));
        let color =
            key.color.map(|color| self.context.exporter.linear(DVec3::from(color.map(f64::from)) / 255.0).into());
        let plain = SourceMaterial::new(self.context.file.clone(), name);
        let index = self.push(SourceMaterial { diffuse: ColorInput::replaced(color, None), unlit: is_line, ..plain });
        self.stand_ins.insert(key, index);
        index
    }

    fn push(&mut self, material: SourceMaterial) -> usize {
        self.uv_names.push(material.maps().map(|map| map.uv_name.clone()).collect());
        self.materials.push(material);
        self.materials.len() - 1
    }

    pub fn get(&self, material: usize) -> &SourceMaterial {
        &self.materials[material]
    }

    /// Returns the UV sets that a source material's maps lie on.
    pub fn uv_names(&self, material: usize) -> impl Iterator<Item = &String> {
        self.uv_names[material].iter()
    }

    pub fn finish(self) -> UsedMaterials {
        UsedMaterials { materials: self.materials, images: self.images.images, indices: self.indices }
    }
}

pub fn name(material: &Material) -> String {
    Some(restored(&material.element.name)).filter(|name| !name.is_empty()).unwrap_or_else(|| "material".into())
}

fn is_physical(material: &Material) -> bool {
    material.features.pbr.enabled
}

/// Returns the values that keys can drive, each with names of the properties that it follows, without their groups. A value
/// may be listed more than once.
pub fn keyed_values(material: &Material) -> &'static [(MaterialValue, &'static [&'static str])] {
    if is_physical(material) { physical::KEYED_VALUES } else { phong::KEYED_VALUES }
}

/// Returns the bitmap of a material's colour map.
pub fn color_bitmap(material: &Material) -> Option<&Texture> {
    let input = if is_physical(material) { &material.pbr.base_color } else { &material.fbx.diffuse_color };
    maps::bitmap(input.texture.as_deref().filter(|_| input.texture_enabled)?)
}

/// Returns one of a material's values at a moment.
pub fn value_at(material: &Material, value: MaterialValue, moment: Moment, context: &Context) -> DVec3 {
    let properties = Properties { element: &material.element, moment: Some(moment) };
    let (values, emission_input) = match is_physical(material) {
        true => (physical::values(material, properties), &material.pbr.emission_color),
        false => (phong::values(material, properties, context.exporter), &material.fbx.emission_color),
    };
    let Values { diffuse, emission, specular, exponent, metallic, roughness, opacity } = values;
    let has_map = |input: &ufbx::MaterialMap| input.texture.is_some() && input.texture_enabled;
    let uv_transform = || color_bitmap(material).map(|it| maps::uv_transform(it, Some(moment))).unwrap_or_default();
    match value {
        MaterialValue::Color => diffuse.factor(color_bitmap(material).is_some()),
        MaterialValue::Emission => emission.factor(has_map(emission_input)),
        MaterialValue::Specular => {
            let strength = if has_map(&material.fbx.specular_factor) { 1.0 } else { specular.strength };
            Tone { strength, ..specular }.factor(has_map(&material.fbx.specular_color))
        }
        MaterialValue::SpecularExponent => DVec3::splat(exponent),
        MaterialValue::Metallic => DVec3::splat(metallic),
        MaterialValue::Roughness => DVec3::splat(roughness),
        MaterialValue::Opacity => DVec3::splat(mean(opacity).clamp(0.0, 1.0)),
        MaterialValue::OpacityFloor => DVec3::ZERO,
        MaterialValue::OpacityColor | MaterialValue::SpecularLevel => DVec3::ONE,
        MaterialValue::UvOffset => uv_transform().translation.extend(0.0),
        MaterialValue::UvScale => DVec3::new(uv_transform().x_axis.x, uv_transform().y_axis.y, 0.0),
    }
}
