//! `<texture>`: which image it means, and how that lies on the surface.

use super::parameters::Parameters;
use crate::collada::{
    animatable::{Animate, Number},
    xml::Element,
};
use glam::{DAffine2, DVec2};
use vizir_formats::{WarningKind, Warnings, shader::Address};

#[derive(Clone)]
pub struct TextureElement<'a> {
    pub element: Element<'a>,
    /// The `<image>`, unless the link to it is broken.
    pub image: Option<Element<'a>>,
    /// The name by which an instance binds a UV set to it.
    pub texcoord: &'a str,
    pub address: [Address; 2],
    pub placement: Box<Placement<'a>>,
}

/// The values of Maya's `place2dTexture`, in whose terms all exporters write tiling. Angles are in degrees.
#[derive(Clone)]
pub struct Placement<'a> {
    rotate_frame: Number<'a>,
    translate_frame: [Number<'a>; 2],
    coverage: [Number<'a>; 2],
    repeat: [Number<'a>; 2],
    offset: [Number<'a>; 2],
    rotate: Number<'a>,
}

impl<'a> TextureElement<'a> {
    pub fn read(texture: Element<'a>, parameters: Parameters<'a>, warnings: &mut Warnings) -> Self {
        let sampler = texture.attribute("texture").unwrap_or_default();
        // Collada 1.5 names the image in the sampler, and 1.4 goes through a surface. Some exporters skip both.
        let surface = parameters.find(sampler, "source").map_or(sampler, Element::text);
        // A material may set the image of an effect in another file, so each URL counts from the element that holds it.
        let by_instance = || parameters.find(sampler, "instance_image")?.link("url", "image");
        let by_setparam = || parameters.find(sampler, "sampler_image")?.link("url", "image");
        let by_surface = || parameters.find(surface, "init_from").and_then(|link| link.resolve(link.text(), "image"));
        let direct = || parameters.effect.resolve(surface, "image");
        let image = by_setparam().or_else(by_instance).or_else(by_surface).or_else(direct);
        if image.is_none() {
            let cause = format!("the texture \"{sampler}\" leads to no <image>; a placeholder stands in");
            texture.warn(warnings, WarningKind::BrokenLink, cause);
        }

        let sampler_element = parameters.find(sampler, "sampler2D");
        let extra = |name: &str| texture.extra(name).or_else(|| sampler_element?.extra(name));
        let switch = |name| extra(name).and_then(Element::switch);
        let address = |standard, wrap_extra, mirror_extra| match parameters.find(sampler, standard).map(Element::text) {
            Some("MIRROR" | "MIRROR_ONCE") => Address::Mirror,
            Some("CLAMP" | "BORDER" | "NONE") => Address::Clamp,
            _ if switch(mirror_extra) == Some(true) => Address::Mirror,
            _ if switch(wrap_extra) == Some(false) => Address::Clamp,
            _ => Address::Wrap,
        };
        if ["stagger", "noiseU", "noiseV"].into_iter().any(|name| switch(name) == Some(true)) {
            texture.warn(warnings, WarningKind::Material, "the stagger or noise of a texture's UVs is left out");
        }
        Self {
            element: texture,
            image,
            texcoord: texture.attribute("texcoord").unwrap_or_default(),
            address: [address("wrap_s", "wrapU", "mirrorU"), address("wrap_t", "wrapV", "mirrorV")],
            placement: Box::new(Placement::read(extra)),
        }
    }

    /// Whether both show one file. Autodesk's exporter lists an image again for each use of its file.
    pub fn shows_same_file(&self, other: &Self) -> bool {
        let file = |texture: &Self| texture.image.map(super::image::uri).filter(|uri| !uri.is_empty());
        self.image == other.image || file(self).is_some() && file(self) == file(other)
    }
}

impl<'a> Placement<'a> {
    fn read(extra: impl Fn(&str) -> Option<Element<'a>>) -> Self {
        let number = |name, default| extra(name).and_then(|it| Number::read(it).ok()).unwrap_or(Number::fixed(default));
        let pair = |names: [&'static str; 2], default| names.map(|name| number(name, default));
        Self {
            rotate_frame: number("rotateFrame", 0.0),
            translate_frame: pair(["translateFrameU", "translateFrameV"], 0.0),
            coverage: pair(["coverageU", "coverageV"], 1.0),
            repeat: pair(["repeatU", "repeatV"], 1.0),
            offset: pair(["offsetU", "offsetV"], 0.0),
            rotate: number("rotateUV", 0.0),
        }
    }

    /// Returns the transform from the mesh's UVs to the image's. The frame is turned, moved and sized; within it the UVs
    /// are repeated, offset and turned. Both turns are about (0.5, 0.5), and turn the image clockwise.
    pub fn at(&self, animate: Animate<'_, 'a>) -> DAffine2 {
        let vector = |pair: [Number<'a>; 2]| DVec2::from(pair.map(|number| number.at(animate)));
        let turn = |angle: Number<'a>| {
            let rotation = DAffine2::from_angle(angle.at(animate).to_radians());
            DAffine2 { translation: DVec2::splat(0.5) - rotation.transform_vector2(DVec2::splat(0.5)), ..rotation }
        };
        let coverage = vector(self.coverage).map(|size| if size > 1e-9 { size } else { 1.0 });
        turn(self.rotate)
            * DAffine2::from_scale_angle_translation(vector(self.repeat) / coverage, 0.0, vector(self.offset))
            * DAffine2::from_translation(-vector(self.translate_frame))
            * turn(self.rotate_frame)
    }
}
