//! The materials of an MTL file, with its PBR extension. ufbx gives each statement as a property or a texture.

use super::{
    maps::{self, Maps},
    values::{Tone, constant_opacity, mean},
};
use crate::{
    fbx::{context::Exporter, properties::Properties},
    source::{
        BlinnPhong, Bump, BumpKind, ChannelMap, ColorInput, MetallicRoughness, ScalarInput, ShadingModel,
        SourceMaterial, TextureMap,
    },
};
use glam::{DAffine2, DVec2, DVec3, Vec3Swizzles};
use ufbx::{Material, PropFlags, Texture};
use vizir_formats::{
    material::{AlphaSource, model_shader::Channel},
    shader::Address,
};

struct Statements<'a, 'm, 'i> {
    material: &'a Material,
    maps: &'a mut Maps<'m, 'i>,
}

impl<'a> Statements<'a, '_, '_> {
    fn number(&self, keyword: &str) -> Option<f64> {
        Properties::of(&self.material.element).number(keyword)
    }

    /// One number stands for all three.
    fn color(&self, keyword: &str) -> Option<DVec3> {
        let is_grey = ufbx::find_prop(&self.material.element.props, keyword)?.flags.has_any(PropFlags::VALUE_REAL);
        let color = Properties::of(&self.material.element).vector(keyword)?;
        Some(if is_grey { DVec3::splat(color.x) } else { color })
    }

    fn texture(&self, keyword: &str) -> Option<&'a Texture> {
        ufbx::find_prop_texture(self.material, keyword)
    }

    /// Returns a map that is used as it is.
    fn map(&mut self, keyword: &str) -> Option<TextureMap> {
        let options = Properties::of(&self.texture(keyword)?.element);
        if matches!(options.text("imfchan"), Some("r" | "g" | "b" | "z")) {
            self.maps.warn("-imfchan chooses a channel only of a PBR value's map");
        }
        if options.vector("mm").is_some_and(|range| range.y != 0.0 && range.xy() != DVec2::Y) {
            self.maps.warn("-mm scales only a PBR value's map");
        }
        self.placed_map(keyword)
    }

    fn placed_map(&mut self, keyword: &str) -> Option<TextureMap> {
        let texture = self.texture(keyword)?;
        let options = Properties::of(&texture.element);
        // A scale that is not stated reads as 0.
        let scale = options.vector("s").unwrap_or_default().xy().map(|scale| if scale == 0.0 { 1.0 } else { scale });
        let offset = options.vector("o").map_or(DVec2::ZERO, DVec3::xy);
        let address = [if options.flag("clamp") == Some(true) { Address::Clamp } else { Address::Wrap }; 2];
        let transform = DAffine2::from_scale_angle_translation(scale, 0.0, offset);
        Some(TextureMap { address, transform, ..self.maps.texture(texture)? })
    }

    /// `-imfchan` chooses a map's channel, and `-mm` gives its base and gain.
    fn scalar(&mut self, keyword: &str, default: f64) -> ScalarInput {
        let map = self.texture(keyword).zip(self.placed_map(keyword)).map(|(texture, map)| {
            let options = Properties::of(&texture.element);
            let channel = match options.text("imfchan") {
                Some("r") => Channel::Red,
                Some("g") => Channel::Green,
                Some("b") => Channel::Blue,
                Some("m") => Channel::Alpha,
                _ => Channel::Luminance,
            };
            let range = options.vector("mm").filter(|range| range.y != 0.0).unwrap_or(DVec3::Y);
            ChannelMap { map, channel, low: range.x, high: range.x + range.y }
        });
        ScalarInput { value: self.number(keyword).unwrap_or(default), map }
    }

    fn bump(&mut self, keyword: &str, kind: BumpKind) -> Option<Bump> {
        let scale = Properties::of(&self.texture(keyword)?.element).number("bm").unwrap_or(1.0);
        Some(Bump { map: self.map(keyword)?, kind, scale })
    }
}

pub fn read(material: &Material, exporter: Exporter, maps: &mut Maps, source: &mut SourceMaterial) {
    let mut statements = Statements { material, maps };
    let is_physical =
        ["Pr", "Pm"].into_iter().any(|it| statements.number(it).is_some() || statements.texture(it).is_some());
    let illumination = statements.number("illum");
    // The format has a map multiply its colour. The modelling programs write the colour that the map has replaced.
    let mut color_input = |keyword| {
        let color = statements.color(keyword).map(|color| if is_physical { color } else { exporter.linear(color) });
        match (color, statements.map(keyword)) {
            (Some(color), map) if matches!(exporter, Exporter::Other | Exporter::ZBrush) && color != DVec3::ZERO => {
                ColorInput::multiplied(color.into(), map)
            }
            (color, map) => ColorInput::replaced(color.map(Into::into), map),
        }
    };
    source.diffuse = color_input("Kd");
    source.emission = color_input("Ke");
    source.model = if is_physical {
        ShadingModel::MetallicRoughness(Box::new(metallic_roughness(&mut statements)))
    } else {
        let specular = color_input("Ks");
        let exponent = statements.number("Ns").unwrap_or(0.0);
        let has_highlight = exponent > 0.0 && !matches!(illumination, Some(0.0 | 1.0));
        ShadingModel::BlinnPhong(match has_highlight {
            true => BlinnPhong { specular, exponent, ..BlinnPhong::default() },
            false => BlinnPhong::default(),
        })
    };
    source.unlit = illumination == Some(0.0);
    source.bump = statements.bump("norm", BumpKind::Normals).or_else(|| statements.bump("bump", BumpKind::Unknown));
    // 3ds Max repeats the diffuse map as the ambient one.
    source.light_map =
        statements.map("Ka").filter(|map| Some(map.image) != source.diffuse.map.as_ref().map(|it| it.image));
    add_opacity(&mut statements, exporter, source);
}

fn add_opacity(statements: &mut Statements, exporter: Exporter, source: &mut SourceMaterial) {
    // Some exporters write `Tr 1` for opaque, and nobody means an invisible material by it.
    let from_transparency = statements.number("Tr").filter(|&transparency| transparency < 1.0).map(|it| 1.0 - it);
    let dissolve = statements.number("d").or(from_transparency);
    let filter = statements.color("Tf");
    source.opacity = if let Some(map) = statements.map("d") {
        maps::opacity(map, AlphaSource::Luminance)
    } else if let Some(map) = statements.map("Tr") {
        maps::opacity(map, AlphaSource::InverseLuminance)
    } else {
        // Maya writes its opacity as the filter.
        constant_opacity(
            dissolve.map(DVec3::splat).or(filter.filter(|_| exporter == Exporter::Maya)).unwrap_or(DVec3::ONE),
        )
    };
    // A grey filter repeats the opacity, or is a default.
    let is_coloured = |filter: &DVec3| !filter.abs_diff_eq(DVec3::splat(mean(*filter)), 1e-3);
    if let Some(filter) = filter.filter(is_coloured).filter(|_| exporter != Exporter::Maya) {
        source.tint = exporter.linear(filter).into();
    }
}

fn metallic_roughness(statements: &mut Statements) -> MetallicRoughness {
    if statements.number("aniso").is_some_and(|anisotropy| anisotropy != 0.0) {
        statements.maps.warn("anisotropy is left out");
    }
    let sheen = Tone { color: statements.color("Ps").unwrap_or_default(), strength: 1.0 };
    MetallicRoughness {
        metallic: statements.scalar("Pm", 0.0),
        roughness: statements.scalar("Pr", 0.5),
        ior: statements.number("Ni").filter(|&ior| ior > 1.0).unwrap_or(MetallicRoughness::default().ior),
        clearcoat: statements.scalar("Pc", 0.0),
        clearcoat_roughness: statements.scalar("Pcr", 0.0),
        sheen_color: sheen.with(statements.map("Ps")),
        sheen_roughness: ScalarInput::constant(0.5),
        ..MetallicRoughness::default()
    }
}
