//! `<texture>`: which image it means, and how that is laid on the surface.

use crate::read::document::Element;
use vizir_formats::{WarningKind, Warnings, shader::Address};

/// No repetition and no offset.
pub const UNTRANSFORMED: [f64; 4] = [1.0, 1.0, 0.0, 0.0];

#[derive(Clone, Copy, PartialEq)]
pub struct Map<'a> {
    /// `None` if the link to it is broken.
    pub image: Option<Element<'a>>,
    /// The name by which an instance binds a UV set to it.
    pub texcoord: &'a str,
    pub address: [Address; 2],
    /// What U and V are multiplied by, then what is added to them.
    pub transform: [f64; 4],
}

/// The parameters that an effect can refer to.
#[derive(Clone, Copy)]
pub struct Scope<'a> {
    pub effect: Element<'a>,
    /// The material's `<instance_effect>`, whose `<setparam>`s override the effect's own values.
    pub instance: Element<'a>,
}

impl<'a> Scope<'a> {
    /// The elements that give a parameter its value, the one that counts most first.
    pub fn parameter(self, sid: &'a str) -> impl Iterator<Item = Element<'a>> {
        let set = self.instance.all("setparam").filter(move |it| it.get("ref") == Some(sid));
        set.chain(self.effect.descendants().filter(move |it| it.name() == "newparam" && it.get("sid") == Some(sid)))
    }

    /// The first element of a name within a parameter.
    fn within(self, sid: &'a str, name: &str) -> Option<Element<'a>> {
        self.parameter(sid).find_map(|parameter| parameter.find(name))
    }
}

/// The path or URL that an `<image>` gives; empty if it gives none.
pub fn uri(image: Element<'_>) -> &str {
    image.find("ref").or_else(|| image.find("init_from")).map_or("", Element::text)
}

impl<'a> Map<'a> {
    /// Whether both name one image. Autodesk's exporter writes an `<image>` for each use of a file.
    pub fn shows_same_file(self, other: Self) -> bool {
        let path = |map: Self| map.image.map(uri).filter(|uri| !uri.is_empty());
        self.image == other.image || path(self).is_some() && path(self) == path(other)
    }

    pub fn read(texture: Element<'a>, scope: Scope<'a>, warnings: &mut Warnings) -> Self {
        let sampler = texture.get("texture").unwrap_or_default();
        // Collada 1.5 names the image in the sampler, and 1.4 goes through a surface. Some exporters skip both.
        let surface = scope.within(sampler, "source").map_or(sampler, Element::text);
        let links = [
            scope.within(sampler, "instance_image").and_then(|instance| instance.get("url")),
            scope.within(surface, "init_from").map(Element::text),
            Some(surface),
        ];
        let image = links.into_iter().flatten().find_map(|link| scope.effect.resolve(link, "image"));
        if image.is_none() {
            let cause = format!("the texture \"{sampler}\" leads to no <image>; a placeholder stands in");
            texture.warn(warnings, WarningKind::BrokenLink, cause);
        }
        let address = [("wrap_s", "wrapU", "mirrorU"), ("wrap_t", "wrapV", "mirrorV")].map(|(key, wrap, mirror)| {
            match scope.within(sampler, key).map(Element::text) {
                Some("MIRROR" | "MIRROR_ONCE") => Address::Mirror,
                Some("CLAMP" | "BORDER" | "NONE") => Address::Clamp,
                _ if texture.extra(mirror).is_some_and(Element::is_on) => Address::Mirror,
                _ if texture.extra(wrap).is_some_and(|wrap| !wrap.is_on()) => Address::Clamp,
                _ => Address::Wrap,
            }
        });
        let extra = |name| texture.extra(name).and_then(|extra| extra.number().ok());
        if extra("rotateUV").is_some_and(|angle| angle != 0.0) {
            texture.warn(warnings, WarningKind::Material, "the rotation of a texture is left out");
        }
        let stated = ["repeatU", "repeatV", "offsetU", "offsetV"].map(extra);
        let transform = std::array::from_fn(|index| stated[index].unwrap_or(UNTRANSFORMED[index]));
        Self { image, texcoord: texture.get("texcoord").unwrap_or_default(), address, transform }
    }
}
