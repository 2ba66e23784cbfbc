//! Makes a source material of an effect, with each exporter's habits allowed for.

use super::{
    effect::{ColorOrTexture, Effect},
    image::ImageLibrary,
    levels::{SelfIllumination, SpecularLevel},
    opacity::Transparency,
    texture::TextureElement,
};
use crate::{
    collada::{
        animatable::{Animate, elements_read_by},
        asset::Assets,
        exporter::Exporter,
        xml::Element,
    },
    source::{BlinnPhong, Bump, BumpKind, ColorInput, Opacity, ScalarInput, ShadingModel, SourceMaterial, TextureMap},
};
use rustc_hash::FxHashMap;
use vizir_formats::{Result, SourceLocation, Warnings, material::model_shader::Channel};

/// A `<material>`, or the default one, before its animation is applied.
pub struct ColladaMaterial<'a> {
    pub place: SourceLocation,
    effect: Effect<'a>,
    exporter: Exporter,
    specular_level: SpecularLevel<'a>,
    self_illumination: Option<SelfIllumination<'a>>,
    /// The index in the scene of each `<image>` of its textures.
    image_indices: FxHashMap<Element<'a>, usize>,
    /// Whether a mesh with vertex colours uses it. Those stand in for a diffuse colour that is left out.
    pub(super) has_vertex_colors: bool,
}

impl<'a> ColladaMaterial<'a> {
    pub(super) fn read(
        element: Option<Element<'a>>,
        place: SourceLocation,
        assets: &Assets<'a>,
        images: &mut ImageLibrary<'a>,
        warnings: &mut Warnings,
    ) -> Result<Self> {
        let mut effect = element.map(|element| Effect::read(element, warnings)).transpose()?.unwrap_or_default();
        let asset = effect.element.map_or(assets.model, |effect| assets.of(effect));
        let used_images = effect.textures().filter_map(|texture| texture.image);
        Ok(Self {
            place,
            image_indices: used_images.map(|image| Ok((image, images.index_of(image)?))).collect::<Result<_>>()?,
            exporter: asset.exporter,
            specular_level: SpecularLevel::take_from(&mut effect, asset),
            self_illumination: SelfIllumination::read(&effect),
            effect,
            has_vertex_colors: false,
        })
    }

    /// Returns the elements that channels may animate.
    pub fn elements(&self) -> Vec<Element<'a>> {
        elements_read_by(|animate| drop(self.at(animate)))
    }

    /// Returns the material with the values that `animate` gives, and without its name, id and warnings.
    pub fn at(&self, animate: Animate<'_, 'a>) -> SourceMaterial {
        let effect = &self.effect;
        let kind = if effect.bump_is_normal_map { BumpKind::Normals } else { BumpKind::Unknown };
        let mut material = SourceMaterial {
            unlit: effect.unlit,
            double_sided: effect.double_sided,
            diffuse: self.diffuse(animate),
            emission: self.color_input(&effect.emission, animate),
            model: ShadingModel::BlinnPhong(self.highlight(animate)),
            opacity: self.opacity(animate),
            bump: self.map(&effect.bump, animate).map(|map| Bump { map, kind, scale: 1.0 }),
            detail: self.map(&effect.detail, animate),
            light_map: self.map(&effect.light_map, animate),
            ..SourceMaterial::new(self.place.clone(), String::new())
        };
        match self.self_illumination {
            Some(SelfIllumination::Amount(amount)) => {
                // The light adds the rest, so the surface is never brighter than its colour.
                let strength = self.linear_level(amount.at(animate).clamp(0.0, 1.0));
                material.emission = ColorInput { strength, ..self.diffuse(animate) };
                material.diffuse.strength = 1.0 - strength;
            }
            // A diffuse map and a mask are all but always one image, which the emission then shows as it is.
            Some(SelfIllumination::Mask)
                if let (Some(color), None) = (material.diffuse.color, &material.diffuse.map) =>
            {
                material.emission = ColorInput::multiplied(color, material.emission.map);
            }
            Some(SelfIllumination::Mask) | None => {}
        }
        material
    }

    fn diffuse(&self, animate: Animate<'_, 'a>) -> ColorInput {
        if self.effect.lacks_diffuse && !self.has_vertex_colors {
            return ColorInput::replaced(Some([0.0; 3]), None);
        }
        self.color_input(&self.effect.diffuse, animate)
    }

    fn highlight(&self, animate: Animate<'_, 'a>) -> BlinnPhong {
        let effect = &self.effect;
        let exponent = specular_exponent(effect.shininess.map(|it| it.at(animate)), self.exporter);
        let mut specular = self.color_input(&effect.specular, animate);
        let level_map = self.map(&effect.specular_level_map, animate);
        let level = match self.specular_level {
            // The colour takes the level before it is made linear. Where there is a map, the level stays apart.
            SpecularLevel::Known(level) if specular.map.is_none() && level_map.is_none() => {
                let level = level.at(animate).max(0.0);
                let color = effect.specular.color.map(|color| color.rgb_at(animate).map(|channel| channel * level));
                specular.color = color.map(|color| self.exporter.linear(color));
                1.0
            }
            SpecularLevel::Known(level) => self.linear_level(level.at(animate).max(0.0)),
            // Spreading the same light over a wider spot dims it, so that it does not wash a matt material out.
            SpecularLevel::Unknown => (exponent.unwrap_or(0.0) / 64.0).min(1.0),
        };
        let specular_level = match exponent {
            Some(_) => ScalarInput::replaced(level, level_map, Channel::Luminance),
            None => ScalarInput::constant(0.0),
        };
        BlinnPhong { specular, specular_level, exponent: exponent.unwrap_or(1.0) }
    }

    fn opacity(&self, animate: Animate<'_, 'a>) -> Opacity {
        let effect = &self.effect;
        let transparency = Transparency {
            mode: effect.opaque_mode,
            color: effect.transparent.color.map(|color| color.at(animate)),
            keyed_factor: effect.transparency.and_then(|factor| factor.keyed_at(animate)),
            static_factor: effect.transparency.map(|factor| factor.value),
            exporter: self.exporter,
        };
        match self.map(&effect.transparent.texture, animate) {
            Some(map) => {
                Opacity::Map { map, with_alpha: transparency.ramp(true), without_alpha: transparency.ramp(false) }
            }
            None => transparency.constant(),
        }
    }

    /// Returns the factor on linear light that a factor on the artist's colour stands for.
    fn linear_level(&self, level: f64) -> f64 {
        self.exporter.linear([level; 3])[0]
    }

    fn color_input(&self, input: &ColorOrTexture<'a>, animate: Animate<'_, 'a>) -> ColorInput {
        let color = input.color.map(|color| self.exporter.linear(color.rgb_at(animate)));
        ColorInput::replaced(color, self.map(&input.texture, animate))
    }

    fn map(&self, texture: &Option<TextureElement<'a>>, animate: Animate<'_, 'a>) -> Option<TextureMap> {
        let texture = texture.as_ref()?;
        Some(TextureMap {
            uv_name: texture.texcoord.into(),
            address: texture.address,
            transform: texture.placement.at(animate),
            ..TextureMap::new(texture.image.map(|image| self.image_indices[&image]))
        })
    }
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
