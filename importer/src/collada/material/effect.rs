//! `<effect>`: the values of its common profile as the file gives them, before any exporter's habits are allowed for.

use super::texture::{Parameters, TextureElement};
use crate::collada::xml::Element;
use vizir_formats::{Result, WarningKind, Warnings};

/// What an element such as `<diffuse>` holds.
#[derive(Clone, Copy, Default)]
pub struct ColorOrTexture<'a> {
    pub color: Option<[f64; 4]>,
    pub texture: Option<TextureElement<'a>>,
}

#[derive(Default)]
pub struct Effect<'a> {
    pub unlit: bool,
    pub double_sided: bool,
    pub diffuse: ColorOrTexture<'a>,
    pub emission: ColorOrTexture<'a>,
    pub specular: ColorOrTexture<'a>,
    pub shininess: Option<f64>,
    pub transparent: ColorOrTexture<'a>,
    /// The `opaque` attribute of `<transparent>`.
    pub opaque_mode: Option<&'a str>,
    pub transparency: Option<f64>,
    pub bump: Option<TextureElement<'a>>,
    /// The exporter says that `bump` holds normals, not heights.
    pub bump_is_normal_map: bool,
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
        let parameters = Parameters { effect, instance };
        let number = |name| {
            let float = model.child(name).and_then(|slot| value_of(slot, &["float"], parameters));
            float.map(Element::number).transpose()
        };
        let mut input = |slot: Option<Element<'a>>| {
            slot.map_or(Ok(ColorOrTexture::default()), |slot| ColorOrTexture::read(slot, parameters, warnings))
        };

        let unlit = model.name() == "constant";
        let is_bump =
            |element: &Element| matches!(element.name(), "bump" | "normal") && element.child("texture").is_some();
        let bump = effect.descendants().find(is_bump);
        let is_double_sided = |element: Element| element.name() == "double_sided" && element.is_true();
        let values = Self {
            unlit,
            double_sided: effect.descendants().chain(material.descendants()).any(is_double_sided),
            // SceneKit keeps the colour of a constant material in an extra.
            diffuse: input(model.child("diffuse").or_else(|| effect.find("constant_diffuse").filter(|_| unlit)))?,
            emission: input(model.child("emission"))?,
            specular: input(model.child("specular"))?,
            shininess: number("shininess")?,
            transparent: input(model.child("transparent"))?,
            opaque_mode: model.child("transparent").and_then(|transparent| transparent.attribute("opaque")),
            transparency: number("transparency")?,
            bump: input(bump)?.texture,
            bump_is_normal_map: bump.and_then(|bump| bump.attribute("bumptype")) == Some("NORMALMAP"),
        };
        // The ambient colour is taken to be the diffuse one, as it is in 3ds Max unless the artist unlocks it.
        let image = |input: ColorOrTexture<'a>| input.texture.map(|texture| texture.image);
        let ambient_is_diffuse = image(input(model.child("ambient"))?) == image(values.diffuse);
        for texture in effect.descendants().filter(|element| element.name() == "texture") {
            let slot = texture.parent();
            let is_used = match slot.name() {
                "diffuse" | "constant_diffuse" | "emission" | "specular" | "transparent" => true,
                "ambient" => ambient_is_diffuse,
                _ => Some(slot) == bump,
            };
            if !is_used {
                texture.warn(warnings, WarningKind::Material, format!("the <{}> texture is left out", slot.name()));
            }
        }
        Ok(values)
    }

    pub fn textures(&self) -> impl Iterator<Item = TextureElement<'a>> {
        let inputs = [self.diffuse, self.emission, self.specular, self.transparent];
        inputs.into_iter().filter_map(|input| input.texture).chain(self.bump)
    }
}

impl<'a> ColorOrTexture<'a> {
    fn read(slot: Element<'a>, parameters: Parameters<'a>, warnings: &mut Warnings) -> Result<Self> {
        if let Some(layer) = slot.all("texture").nth(1) {
            layer.warn(warnings, WarningKind::Material, "only the first of several layered textures is used");
        }
        let color =
            value_of(slot, &["color", "float4", "float3"], parameters).map(Element::finite_floats).transpose()?;
        let color = color.filter(|color| color.len() >= 3);
        Ok(Self {
            color: color.map(|color| std::array::from_fn(|index| color.get(index).copied().unwrap_or(1.0))),
            texture: slot.child("texture").map(|texture| TextureElement::read(texture, parameters, warnings)),
        })
    }
}

/// The element of one of these `types` that holds a slot's value: in a parameter that it refers to, or in the slot.
fn value_of<'a>(slot: Element<'a>, types: &[&str], parameters: Parameters<'a>) -> Option<Element<'a>> {
    let sid = slot.child("param").and_then(|param| param.attribute("ref"));
    let holders = sid.into_iter().flat_map(|sid| parameters.definitions(sid)).chain([slot]);
    holders.flat_map(Element::children).find(|child| types.contains(&child.name()))
}
