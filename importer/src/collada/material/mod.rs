//! `<material>`: the materials that instances bind to their primitives, with each exporter's habits allowed for.

mod binding;
mod effect;
mod image;
mod opacity;
mod texture;

pub use binding::UsedUvSets;

use super::{asset::Exporter, xml::Element};
use crate::source::{
    BlinnPhong, Bump, BumpKind, ColorInput, MaterialBinding, Opacity, ScalarInput, ShadingModel, SourceMaterial,
};
use effect::{ColorOrTexture, Effect};
use image::ImageLibrary;
use rustc_hash::FxHashMap;
use vizir_formats::{Result, Warnings};

/// The name of the plain grey material of a primitive that has none.
const DEFAULT_NAME: &str = "default";

/// Reads each material when it is first bound, so that a fault in an unused one does no harm.
pub struct MaterialLibrary<'a> {
    pub materials: Vec<SourceMaterial>,
    pub images: ImageLibrary<'a>,
    root: Element<'a>,
    exporter: Exporter,
    /// By `<material>`; `None` is the default one.
    indices: FxHashMap<Option<Element<'a>>, usize>,
}

impl<'a> MaterialLibrary<'a> {
    pub fn new(root: Element<'a>, exporter: Exporter) -> Self {
        Self { materials: Vec::new(), images: ImageLibrary::default(), root, exporter, indices: FxHashMap::default() }
    }

    /// The names of all the file's materials, and that of the default one.
    pub fn all_names(&self) -> Vec<String> {
        let materials = self.root.all("library_materials").flat_map(|library| library.all("material"));
        materials.map(Some).chain([None]).map(name).collect()
    }

    /// The material that an instance gives a primitive. `second_uv_set` is the file's number for that set of it.
    pub fn bind(
        &mut self,
        instance: Element<'a>,
        primitive: Element<'a>,
        second_uv_set: Option<usize>,
        warnings: &mut Warnings,
    ) -> Result<MaterialBinding> {
        let bound = binding::find(instance, primitive, second_uv_set, warnings);
        if !self.indices.contains_key(&bound.material) {
            let material = self.read(bound.material)?;
            self.indices.insert(bound.material, self.materials.len());
            self.materials.push(material);
        }
        Ok(MaterialBinding { material: self.indices[&bound.material], second_uv_names: bound.second_uv_names })
    }

    fn read(&mut self, element: Option<Element<'a>>) -> Result<SourceMaterial> {
        let mut warnings = Warnings::default();
        let mut effect = element.map(|element| Effect::read(element, &mut warnings)).transpose()?.unwrap_or_default();
        // The colour of a `<constant>` material is its emission.
        if effect.unlit && effect.diffuse.color.is_none() && effect.diffuse.texture.is_none() {
            effect.diffuse = std::mem::take(&mut effect.emission);
        }
        let opacity = match effect.transparent.texture {
            Some(texture) => Opacity::Map {
                map: self.images.map(texture)?,
                with_alpha: opacity::ramp(&effect, self.exporter, true),
                without_alpha: opacity::ramp(&effect, self.exporter, false),
            },
            None => Opacity::Constant(opacity::constant(&effect, self.exporter)),
        };
        let exponent = specular_exponent(effect.shininess, self.exporter);
        let diffuse = self.color_input(effect.diffuse)?;
        let emission = self.color_input(effect.emission)?;
        let model = BlinnPhong {
            specular: self.color_input(effect.specular)?,
            // Exporters leave out the "specular level", so a matt material comes with a bright, broad highlight that
            // would wash it out. Spreading the same light over a wider spot dims it.
            specular_level: ScalarInput::constant(exponent.map_or(0.0, |exponent| (exponent / 64.0).min(1.0))),
            exponent: exponent.unwrap_or(1.0),
        };
        let kind = if effect.bump_is_normal_map { BumpKind::Normals } else { BumpKind::Unknown };
        let bump = effect.bump.map(|texture| self.images.map(texture)).transpose()?;
        Ok(SourceMaterial {
            id: element.and_then(|element| element.attribute("id")).map(str::to_owned),
            unlit: effect.unlit,
            double_sided: effect.double_sided,
            diffuse,
            emission,
            model: ShadingModel::BlinnPhong(model),
            opacity,
            bump: bump.map(|map| Bump { map, kind, scale: 1.0 }),
            warnings,
            ..SourceMaterial::new(element.unwrap_or(self.root).place(), name(element))
        })
    }

    fn color_input(&mut self, input: ColorOrTexture<'a>) -> Result<ColorInput> {
        Ok(ColorInput::replaced(
            input.color.map(|[red, green, blue, _]| self.exporter.linear([red, green, blue])),
            input.texture.map(|texture| self.images.map(texture)).transpose()?,
        ))
    }
}

fn name(material: Option<Element>) -> String {
    material.and_then(Element::label).unwrap_or(DEFAULT_NAME).into()
}

/// The Blinn-Phong exponent that a `<shininess>` stands for; `None` if there is no highlight.
fn specular_exponent(shininess: Option<f64>, exporter: Exporter) -> Option<f64> {
    match (shininess.unwrap_or(20.0), exporter) {
        (..=0.0, _) => None,
        // 3ds Max writes its glossiness, as a fraction or in per cent, and makes an exponent of it thus.
        (gloss @ ..=1.0, Exporter::Max) => Some(4.0 * 2f64.powf(10.0 * gloss)),
        (gloss, Exporter::Max) => Some(4.0 * 2f64.powf(gloss.min(100.0) / 10.0)),
        (fraction @ ..=1.0, _) => Some((128.0 * fraction).max(1.0)),
        (exponent, _) => Some(exponent),
    }
}
