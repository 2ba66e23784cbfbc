//! An effect as the flags, samplers and uniforms of `shaders/model.shader`.

use super::{
    effect::{Effect, Paint},
    images::Textures,
    map::{Map, UNTRANSFORMED},
    opacity::Opacity,
};
use crate::asset::Exporter;
use vizir_formats::{
    SourceLocation,
    material::{AlphaSource, DIFFUSE_UNIFORM, MODEL_SHADER, Material, Sampler, TRANSLUCENT_CLASS, Uniform},
    shader::Address,
};

/// What the mesh that wears a material adds to it. Each variant is a file of its own.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Variant<'a> {
    pub double_sided: bool,
    pub vertex_colors: bool,
    pub skinned: bool,
    /// The `texcoord` names that are bound to the mesh's second UV set.
    pub second_uvs: Vec<&'a str>,
}

struct Builder<'a, 'b> {
    material: Material,
    textures: &'b Textures<'a>,
    variant: &'b Variant<'a>,
    /// For the albedo, opacity, normal and emissive maps.
    uv_sets: [f64; 4],
    /// That of the first map.
    uv_transform: Option<[f64; 4]>,
}

impl<'a> Builder<'a, '_> {
    fn flag(&mut self, name: &str, is_set: bool) {
        self.material.flags.extend(is_set.then(|| name.to_owned()));
    }

    fn uniform(&mut self, name: &str, value: [f64; 4]) {
        let value = value.map(|part| ((part * 1e6).round() / 1e6).clamp(-1e30, 1e30) as f32);
        self.material.uniforms.push(Uniform { place: SourceLocation::default(), name: name.into(), value });
    }

    fn sampler(&mut self, (name, slot): (&str, Option<usize>), map: Map<'a>, alpha: AlphaSource) {
        let texture = &self.textures[&map.image];
        self.material.samplers.push(Sampler {
            name: name.into(),
            map: texture.resource.clone(),
            mipmaps: true,
            address: map.address.map(|address| Some(address).filter(|&address| address != Address::Wrap)),
            alpha: if alpha == AlphaSource::None && !texture.has_alpha() { AlphaSource::Stored } else { alpha },
            ..Sampler::default()
        });
        if let Some(slot) = slot {
            self.uv_sets[slot] = f64::from(self.variant.second_uvs.contains(&map.texcoord));
        }
        self.uv_transform.get_or_insert(map.transform);
    }

    /// A map other than the albedo is left out if its image is missing: a checker would only hide the colour.
    fn optional(&mut self, flag: &str, sampler: (&str, Option<usize>), map: Option<Map<'a>>) -> bool {
        let map = map.filter(|map| !self.textures[&map.image].is_placeholder);
        self.flag(flag, map.is_some());
        map.inspect(|&map| self.sampler(sampler, map, AlphaSource::None)).is_some()
    }
}

pub fn material<'a>(
    effect: &Effect<'a>,
    variant: &Variant<'a>,
    exporter: Exporter,
    textures: &Textures<'a>,
) -> Material {
    let material = Material {
        shader: Some((MODEL_SHADER.into(), SourceLocation::default())),
        double_sided: effect.double_sided || variant.double_sided,
        ..Material::default()
    };
    let mut out = Builder { material, textures, variant, uv_sets: [0.0; 4], uv_transform: None };
    // A texture replaces the colour that stands beside it.
    let color = |paint: Paint, has_map: bool, default: f64, fourth: f64| {
        let stated = paint.color.map(|[red, green, blue, _]| exporter.linear([red, green, blue]));
        let [red, green, blue] = if has_map { [1.0; 3] } else { stated.unwrap_or([default; 3]) };
        [red, green, blue, fourth]
    };
    let is_given = |paint: Paint| paint.color.is_some() || paint.map.is_some();
    let emits_albedo = effect.unlit && !is_given(effect.diffuse);
    let albedo = if emits_albedo { effect.emission } else { effect.diffuse };
    let opacity = Opacity::of(effect, albedo.map, exporter, textures);

    out.flag("_F01_Skinning", variant.skinned);
    out.flag("_F06_Unlit", effect.unlit);
    out.flag("_F09_VertexColors", variant.vertex_colors);
    let shares_alpha =
        opacity.map.is_some_and(|(map, source)| Some(map) == albedo.map && source == AlphaSource::Stored);
    out.flag("_F12_NoAlbedoMap", albedo.map.is_none());
    if let Some(map) = albedo.map {
        out.sampler(("albedoMap", Some(0)), map, if shares_alpha { AlphaSource::Stored } else { AlphaSource::None });
    }
    if let Some((map, source)) = opacity.map.filter(|_| !shares_alpha) {
        out.flag("_F07_OpacityMap", true);
        out.sampler(("opacityMap", Some(1)), map, source);
    }
    let grey = if variant.vertex_colors { 1.0 } else { 0.6 };
    out.uniform(DIFFUSE_UNIFORM, color(albedo, albedo.map.is_some(), grey, opacity.range[1]));
    if opacity.range[0] > 0.0 {
        out.uniform("matOpacityFloor", [opacity.range[0], 0.0, 0.0, 0.0]);
    }
    out.material.class = match opacity.extremes(textures).map(|opacity| opacity > 0.9999) {
        [true, _] => String::new(),
        [_, true] => format!("{TRANSLUCENT_CLASS}.Cutout"),
        _ => TRANSLUCENT_CLASS.into(),
    };

    if !effect.unlit {
        let has_map = out.optional("_F11_SpecularMap", ("specularMap", None), effect.specular.map);
        let (strength, exponent) = highlight(effect, exporter);
        let [red, green, blue, _] = color(effect.specular, has_map, 0.0, 0.0).map(|channel| channel * strength);
        out.uniform("matSpecParams", [red, green, blue, exponent]);
        let holds_normals = |map: Map<'a>| effect.bump_is_normals || textures[&map.image].looks_like_normals;
        let flag = if effect.bump.is_some_and(holds_normals) { "_F02_NormalMapping" } else { "_F10_BumpMap" };
        out.optional(flag, ("normalMap", Some(2)), effect.bump);
    }
    if !emits_albedo {
        let has_map = out.optional("_F08_EmissiveMap", ("emissiveMap", Some(3)), effect.emission.map);
        let emission = color(effect.emission, has_map, 0.0, 0.0);
        if emission != [0.0; 4] {
            out.uniform("matEmissiveCol", emission);
        }
    }
    if out.uv_sets != [0.0; 4] {
        out.uniform("matUvSets", out.uv_sets);
    }
    if let Some(transform) = out.uv_transform.filter(|&transform| transform != UNTRANSFORMED) {
        out.uniform("matUvTransform", transform);
    }
    out.material.flags.sort();
    out.material
}

/// What the specular colour is multiplied by, and the Blinn exponent.
fn highlight(effect: &Effect, exporter: Exporter) -> (f64, f64) {
    let exponent = match (effect.shininess.unwrap_or(20.0), exporter) {
        (..=0.0, _) => return (0.0, 1.0),
        // 3ds Max writes its glossiness, which it raises to an exponent thus: as a fraction or in per cent.
        (gloss @ ..=1.0, Exporter::Max) => 4.0 * 2f64.powf(10.0 * gloss),
        (gloss, Exporter::Max) => 4.0 * 2f64.powf(gloss.min(100.0) / 10.0),
        (fraction @ ..=1.0, _) => (128.0 * fraction).max(1.0),
        (exponent, _) => exponent,
    };
    // Exporters leave out the "specular level", so a matt material comes with a bright, broad highlight that would
    // wash it out. Spreading the same light over a wider spot dims it.
    ((exponent / 64.0).min(1.0), exponent)
}
