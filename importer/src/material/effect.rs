//! What a `<material>` and its `<effect>` state, before any exporter's habits are allowed for.

use super::map::{Map, Scope};
use crate::read::document::Element;
use vizir_formats::{Result, WarningKind, Warnings};

/// A colour or a texture, such as `<diffuse>` holds.
#[derive(Clone, Copy, Default)]
pub struct Paint<'a> {
    pub color: Option<[f64; 4]>,
    pub map: Option<Map<'a>>,
}

#[derive(Default)]
pub struct Effect<'a> {
    pub unlit: bool,
    pub double_sided: bool,
    pub diffuse: Paint<'a>,
    pub emission: Paint<'a>,
    pub specular: Paint<'a>,
    pub shininess: Option<f64>,
    pub transparent: Paint<'a>,
    /// The `opaque` attribute of `<transparent>`.
    pub opaque: Option<&'a str>,
    pub transparency: Option<f64>,
    pub bump: Option<Map<'a>>,
    /// The exporter says that `bump` holds normals, not heights.
    pub bump_is_normals: bool,
}

impl<'a> Effect<'a> {
    pub fn read(material: Element<'a>, warnings: &mut Warnings) -> Result<Self> {
        let instance = material.child("instance_effect").unwrap_or(material);
        let Some(effect) = instance.follow("url", "effect", warnings) else { return Ok(Self::default()) };
        let techniques = effect.all("profile_COMMON").flat_map(|profile| profile.all("technique"));
        let is_model = |it: &Element| matches!(it.name(), "constant" | "lambert" | "phong" | "blinn");
        let Some(model) = techniques.flat_map(Element::children).find(is_model) else {
            effect.warn(warnings, WarningKind::Material, "the effect has no common shading model; plain grey is used");
            return Ok(Self::default());
        };
        let scope = Scope { effect, instance };
        // A value stands in place or in a parameter.
        let value = |holder: Element<'a>, names: &[&str]| {
            let parameter = holder.child("param").and_then(|param| param.get("ref")).map(|sid| scope.parameter(sid));
            let holders = parameter.into_iter().flatten().chain([holder]);
            holders.flat_map(Element::children).find(|child| names.contains(&child.name()))
        };
        let number = |name| model.child(name).and_then(|it| value(it, &["float"])).map(Element::number).transpose();
        let mut paint = |holder: Option<Element<'a>>| -> Result<Paint<'a>> {
            let Some(holder) = holder else { return Ok(Paint::default()) };
            if let Some(layer) = holder.all("texture").nth(1) {
                layer.warn(warnings, WarningKind::Material, "only the first of several layered textures is used");
            }
            let color = value(holder, &["color", "float4", "float3"]).map(Element::finite).transpose()?;
            let color = color.filter(|color| color.len() >= 3);
            Ok(Paint {
                color: color.map(|color| std::array::from_fn(|index| color.get(index).copied().unwrap_or(1.0))),
                map: holder.child("texture").map(|texture| Map::read(texture, scope, warnings)),
            })
        };

        let unlit = model.name() == "constant";
        let bump =
            effect.descendants().find(|it| matches!(it.name(), "bump" | "normal") && it.child("texture").is_some());
        let is_two_sided = |it: Element| it.name() == "double_sided" && it.is_on();
        let read = Self {
            unlit,
            double_sided: effect.descendants().chain(material.descendants()).any(is_two_sided),
            // SceneKit keeps the colour of a constant material in an extra.
            diffuse: paint(model.child("diffuse").or_else(|| effect.find("constant_diffuse").filter(|_| unlit)))?,
            emission: paint(model.child("emission"))?,
            specular: paint(model.child("specular"))?,
            shininess: number("shininess")?,
            transparent: paint(model.child("transparent"))?,
            opaque: model.child("transparent").and_then(|transparent| transparent.get("opaque")),
            transparency: number("transparency")?,
            bump: paint(bump)?.map,
            bump_is_normals: bump.and_then(|bump| bump.get("bumptype")) == Some("NORMALMAP"),
        };
        // The ambient colour is taken to be the diffuse one, as it is in 3ds Max unless the artist unlocks it.
        let image = |paint: Paint<'a>| paint.map.map(|map| map.image);
        let ambient = image(paint(model.child("ambient"))?);
        for texture in effect.descendants().filter(|element| element.name() == "texture") {
            let slot = texture.parent();
            let is_used = match slot.name() {
                "diffuse" | "constant_diffuse" | "emission" | "specular" | "transparent" => true,
                "ambient" => ambient == image(read.diffuse),
                _ => Some(slot) == bump,
            };
            if !is_used {
                texture.warn(warnings, WarningKind::Material, format!("the <{}> texture is left out", slot.name()));
            }
        }
        Ok(read)
    }

    pub fn maps(&self) -> impl Iterator<Item = Map<'a>> {
        [self.diffuse.map, self.emission.map, self.specular.map, self.transparent.map, self.bump].into_iter().flatten()
    }
}
