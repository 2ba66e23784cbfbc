//! `<effect>`: the values of its common profile and its extras as the file gives them, before any exporter's habits are
//! allowed for.

use super::{parameters::Parameters, texture::TextureElement};
use crate::collada::{
    animatable::{Color, Number},
    xml::Element,
};
use vizir_formats::{Result, WarningKind, Warnings};

/// What an element such as `<diffuse>` holds.
#[derive(Clone, Default)]
pub struct ColorOrTexture<'a> {
    pub color: Option<Color<'a>>,
    pub texture: Option<TextureElement<'a>>,
}

impl ColorOrTexture<'_> {
    pub fn is_stated(&self) -> bool {
        self.color.is_some() || self.texture.is_some()
    }

    pub fn is_black(&self) -> bool {
        self.texture.is_none() && self.color.is_none_or(|color| color.brightest() == 0.0)
    }
}

#[derive(Default)]
pub struct Effect<'a> {
    /// The `<effect>`, unless it is missing or of no use.
    pub element: Option<Element<'a>>,
    pub unlit: bool,
    pub double_sided: bool,
    pub diffuse: ColorOrTexture<'a>,
    /// Whether the effect has other colours and leaves the diffuse one out.
    pub lacks_diffuse: bool,
    pub emission: ColorOrTexture<'a>,
    pub specular: ColorOrTexture<'a>,
    pub shininess: Option<Number<'a>>,
    pub transparent: ColorOrTexture<'a>,
    /// The `opaque` attribute of `<transparent>`.
    pub opaque_mode: Option<&'a str>,
    pub transparency: Option<Number<'a>>,
    pub bump: Option<TextureElement<'a>>,
    /// The exporter says that `bump` holds normals, not heights.
    pub bump_is_normal_map: bool,
    /// A layer that multiplies the diffuse texture.
    pub detail: Option<TextureElement<'a>>,
    pub light_map: Option<TextureElement<'a>>,
    /// 3ds Max's Specular Level map.
    pub specular_level_map: Option<TextureElement<'a>>,
}

impl<'a> Effect<'a> {
    /// Reads the effect of a `<material>`.
    pub fn read(material: Element<'a>, warnings: &mut Warnings) -> Result<Self> {
        let instance = material.child("instance_effect").unwrap_or(material);
        let Some(effect) = instance.link_or_warn("url", "effect", warnings) else { return Ok(Self::default()) };
        let techniques = effect.all("profile_COMMON").flat_map(|profile| profile.all("technique"));
        let is_model = |element: &Element| matches!(element.name(), "constant" | "lambert" | "phong" | "blinn");
        let Some(model) = techniques.flat_map(Element::children).find(is_model) else {
            effect.warn(warnings, WarningKind::Material, "the effect has no common shading model; plain grey is used");
            return Ok(Self::default());
        };
        let mut slots = SlotReader { parameters: Parameters { effect, instance }, warnings };
        let mapped_extra = |names: &[&str]| {
            effect.descendants().find(|element| names.contains(&element.name()) && element.child("texture").is_some())
        };

        let unlit = model.name() == "constant";
        // SceneKit keeps the colour of a constant material in an extra.
        let diffuse = model.child("diffuse").or_else(|| effect.find("constant_diffuse").filter(|_| unlit));
        let bump = mapped_extra(&["bump", "normal"]);
        let is_double_sided = |element: Element| element.name() == "double_sided" && element.is_true();
        let mut values = Self {
            element: Some(effect),
            unlit,
            double_sided: effect.descendants().chain(material.descendants()).any(is_double_sided),
            diffuse: slots.input(diffuse)?,
            lacks_diffuse: false,
            emission: slots.input(model.child("emission"))?,
            specular: slots.input(model.child("specular"))?,
            shininess: slots.number(model.child("shininess"))?,
            transparent: slots.input(model.child("transparent"))?,
            opaque_mode: model.child("transparent").and_then(|transparent| transparent.attribute("opaque")),
            transparency: slots.number(model.child("transparency"))?,
            bump: slots.base_layer(bump),
            bump_is_normal_map: bump.and_then(|bump| bump.attribute("bumptype")) == Some("NORMALMAP"),
            detail: slots.multiplying_layer(diffuse),
            light_map: slots.base_layer(mapped_extra(&["lightmap", "light_map"])),
            specular_level_map: slots.base_layer(mapped_extra(&["specularLevel", "spec_level", "specular_level"])),
        };
        let ambient = slots.input(model.child("ambient"))?;
        let repeats_diffuse = values.take_ambient(ambient);
        values.report_unused_textures(effect, repeats_diffuse, warnings);
        Ok(values)
    }

    /// Vizir's ambient colour is the diffuse one, as it is in 3ds Max unless the artist unlocks it. So the ambient slot
    /// counts only as a light map, or where there is no diffuse one. Returns its `<texture>` if that repeats the diffuse.
    fn take_ambient(&mut self, ambient: ColorOrTexture<'a>) -> Option<Element<'a>> {
        if !self.diffuse.is_stated() {
            if self.unlit {
                self.diffuse = std::mem::take(&mut self.emission);
            } else if ambient.is_black() {
                self.lacks_diffuse = [&ambient, &self.emission, &self.specular].into_iter().any(|it| it.is_stated());
            } else {
                self.diffuse = ambient;
            }
            return None;
        }
        let texture = ambient.texture?;
        let repeats = |diffuse: &TextureElement<'a>| diffuse.shows_same_file(&texture);
        if self.diffuse.texture.as_ref().is_some_and(repeats) {
            return Some(texture.element);
        }
        self.light_map.get_or_insert(texture);
        None
    }

    fn report_unused_textures(&self, effect: Element<'a>, repeat: Option<Element<'a>>, warnings: &mut Warnings) {
        let used: Vec<_> = self.textures().map(|texture| texture.element).chain(repeat).collect();
        for texture in effect.descendants().filter(|element| element.name() == "texture") {
            if !used.contains(&texture) && is_enabled(texture) {
                let slot = texture.parent();
                let is_layer = used.iter().any(|used| used.parent() == slot);
                let what = if is_layer { "a further layer of the" } else { "the" };
                texture.warn(warnings, WarningKind::Material, format!("{what} <{}> texture is left out", slot.name()));
            }
        }
    }

    pub fn textures(&self) -> impl Iterator<Item = &TextureElement<'a>> {
        let inputs = [&self.diffuse, &self.emission, &self.specular, &self.transparent].map(|input| &input.texture);
        inputs.into_iter().chain([&self.bump, &self.detail, &self.light_map, &self.specular_level_map]).flatten()
    }
}

/// Reads the slots of one effect. A slot may hold several textures: the layers of Maya's layered texture from the bottom
/// up, or the maps of 3ds Max's Mix or Composite.
struct SlotReader<'a, 'w> {
    parameters: Parameters<'a>,
    warnings: &'w mut Warnings,
}

impl<'a> SlotReader<'a, '_> {
    fn input(&mut self, slot: Option<Element<'a>>) -> Result<ColorOrTexture<'a>> {
        let color = slot.and_then(|slot| self.parameters.value_of(slot, &["color", "float4", "float3"]));
        Ok(ColorOrTexture { color: color.map(Color::read).transpose()?.flatten(), texture: self.base_layer(slot) })
    }

    fn number(&self, slot: Option<Element<'a>>) -> Result<Option<Number<'a>>> {
        slot.and_then(|slot| self.parameters.value_of(slot, &["float"])).map(Number::read).transpose()
    }

    fn base_layer(&mut self, slot: Option<Element<'a>>) -> Option<TextureElement<'a>> {
        Some(TextureElement::read(base_layer(slot?)?, self.parameters, self.warnings))
    }

    /// Returns the first layer that multiplies the base one.
    fn multiplying_layer(&mut self, slot: Option<Element<'a>>) -> Option<TextureElement<'a>> {
        let base = base_layer(slot?)?;
        let layer = slot?.all("texture").find(|&layer| layer != base && is_enabled(layer) && multiplies(layer))?;
        Some(TextureElement::read(layer, self.parameters, self.warnings))
    }
}

/// Returns the `<texture>` that stands for a slot: the first that is enabled and does not multiply another.
fn base_layer(slot: Element<'_>) -> Option<Element<'_>> {
    slot.all("texture").min_by_key(|&layer| (!is_enabled(layer), multiplies(layer)))
}

/// ColladaMax gives an amount of 0 to a mask, and to a map that is switched off within another.
fn is_enabled(layer: Element) -> bool {
    layer.extra_number("amount") != Some(0.0)
}

fn multiplies(layer: Element) -> bool {
    layer.extra("blend_mode").is_some_and(|mode| matches!(mode.text(), "MULTIPLY" | "MODULATE"))
}
