//! `<texture>`: which image it means, and how that lies on the surface.

use crate::collada::xml::Element;
use glam::DAffine2;
use vizir_formats::{WarningKind, Warnings, shader::Address};

#[derive(Clone, Copy)]
pub struct TextureElement<'a> {
    /// The `<image>`, unless the link to it is broken.
    pub image: Option<Element<'a>>,
    /// The name by which an instance binds a UV set to it.
    pub texcoord: &'a str,
    pub address: [Address; 2],
    pub transform: DAffine2,
}

/// The parameters that an effect can refer to.
#[derive(Clone, Copy)]
pub struct Parameters<'a> {
    pub effect: Element<'a>,
    /// The material's `<instance_effect>`, whose `<setparam>`s override the effect's own values.
    pub instance: Element<'a>,
}

impl<'a> Parameters<'a> {
    /// The elements that give a parameter its value, in order of precedence.
    pub fn definitions(self, sid: &'a str) -> impl Iterator<Item = Element<'a>> {
        let overrides = self.instance.all("setparam").filter(move |setparam| setparam.attribute("ref") == Some(sid));
        let defines = move |element: &Element| element.name() == "newparam" && element.attribute("sid") == Some(sid);
        overrides.chain(self.effect.descendants().filter(defines))
    }

    /// The first element of a name within a parameter.
    fn find(self, sid: &'a str, name: &str) -> Option<Element<'a>> {
        self.definitions(sid).find_map(|parameter| parameter.find(name))
    }
}

impl<'a> TextureElement<'a> {
    pub fn read(texture: Element<'a>, parameters: Parameters<'a>, warnings: &mut Warnings) -> Self {
        let sampler = texture.attribute("texture").unwrap_or_default();
        // Collada 1.5 names the image in the sampler, and 1.4 goes through a surface. Some exporters skip both.
        let surface = parameters.find(sampler, "source").map_or(sampler, Element::text);
        let urls = [
            parameters.find(sampler, "instance_image").and_then(|instance| instance.attribute("url")),
            parameters.find(surface, "init_from").map(Element::text),
            Some(surface),
        ];
        let image = urls.into_iter().flatten().find_map(|url| parameters.effect.resolve(url, "image"));
        if image.is_none() {
            let cause = format!("the texture \"{sampler}\" leads to no <image>; a placeholder stands in");
            texture.warn(warnings, WarningKind::BrokenLink, cause);
        }
        let address = |standard, wrap_extra, mirror_extra| match parameters.find(sampler, standard).map(Element::text) {
            Some("MIRROR" | "MIRROR_ONCE") => Address::Mirror,
            Some("CLAMP" | "BORDER" | "NONE") => Address::Clamp,
            _ if texture.extra(mirror_extra).is_some_and(Element::is_true) => Address::Mirror,
            _ if texture.extra(wrap_extra).is_some_and(|wrap| !wrap.is_true()) => Address::Clamp,
            _ => Address::Wrap,
        };
        if texture.extra_number("rotateUV").is_some_and(|angle| angle != 0.0) {
            texture.warn(warnings, WarningKind::Material, "the rotation of a texture is left out");
        }
        Self {
            image,
            texcoord: texture.attribute("texcoord").unwrap_or_default(),
            address: [address("wrap_s", "wrapU", "mirrorU"), address("wrap_t", "wrapV", "mirrorV")],
            transform: DAffine2::from_scale_angle_translation(
                ["repeatU", "repeatV"].map(|name| texture.extra_number(name).unwrap_or(1.0)).into(),
                0.0,
                ["offsetU", "offsetV"].map(|name| texture.extra_number(name).unwrap_or(0.0)).into(),
            ),
        }
    }
}
