//! A material's colour and opacity, which may share a map, and the class that decides when it is drawn.

use super::builder::{self, MaterialBuilder};
use crate::{
    process::{TexelStatistics, Textures},
    source::{
        AlphaMode, ImageData, Opacity, OpacityRamp, ScalarInput, ShadingModel, SourceMaterial, SourceScene, TextureMap,
    },
    write::animated::AnimatedOpacity,
};
use vizir_formats::{
    material::{
        AlphaSource, CUTOUT_CLASS, TRANSLUCENT_CLASS,
        model_shader::{DEFAULT_ALPHA_CUTOFF, MapSlot, flag, uniform},
    },
    texture::luminance,
};

/// The diffuse colour of a material that has none.
const DEFAULT_GREY: f64 = 0.6;
/// What is more opaque hides all that is behind it.
const SOLID: f64 = 0.9999;

pub fn add_with_albedo(builder: &mut MaterialBuilder, scene: &SourceScene, animated: AnimatedOpacity) {
    let MaterialBuilder { source, textures, variant, .. } = *builder;
    let opacity = ResolvedOpacity::new(source, scene, textures, variant.vertex_colors, animated);
    add_maps(builder, &opacity);

    let grey = if variant.vertex_colors { 1.0 } else { DEFAULT_GREY };
    let color = builder::factor(&source.diffuse, source.diffuse.map.is_some(), grey);
    let OpacityRamp { low, high, .. } = opacity.ramp;
    builder.color(uniform::DIFFUSE, color, high);
    match opacity.per_channel {
        Some(PerChannel::Constant(factors)) => builder.color(uniform::OPACITY_COLOR, factors, 0.0),
        Some(PerChannel::Map { at_white, at_black }) => builder.color(uniform::OPACITY_COLOR, [at_white; 3], at_black),
        None if low > 0.0 => builder.number(uniform::OPACITY_FLOOR, low),
        None => {}
    }

    let [least_transmission, most_transmission] = transmission_range(source, textures);
    let transmits = most_transmission > 0.0;
    let cutoff = match source.alpha_mode {
        AlphaMode::Mask { cutoff } if variant.vertex_colors || opacity.range()[0] < cutoff => Some(cutoff),
        // What is blended for its transmission alone must not be blended by its vertices' alpha.
        AlphaMode::Opaque if transmits && variant.vertex_colors => Some(0.0),
        _ => None,
    };
    builder.flag(flag::ALPHA_TEST, cutoff.is_some());
    if let Some(cutoff) = cutoff.filter(|&cutoff| cutoff != f64::from(DEFAULT_ALPHA_CUTOFF)) {
        builder.number(uniform::ALPHA_CUTOFF, cutoff);
    }

    let [least, most] = match source.alpha_mode {
        AlphaMode::Opaque | AlphaMode::Mask { .. } => [1.0; 2],
        AlphaMode::Blend if variant.vertex_colors => [0.0, opacity.range()[1]],
        AlphaMode::Blend | AlphaMode::Auto => opacity.range(),
    };
    builder.material.class = class([least * (1.0 - most_transmission), most * (1.0 - least_transmission)]).into();
    let has_tint = source.tint != [1.0; 3] && least <= SOLID;
    if has_tint {
        builder.color(uniform::TINT, source.tint.map(|channel| channel.clamp(0.0, 1.0)), 0.0);
    }
    builder.flag(flag::TINTED, has_tint || transmits || opacity.per_channel.is_some());
    builder.flag(flag::REFRACTS, transmits && scatters_or_bends(source));
}

/// Returns whether a material is rough or has a volume. A smooth, thin pane needs no backdrop.
fn scatters_or_bends(source: &SourceMaterial) -> bool {
    let ShadingModel::MetallicRoughness(model) = &source.model else { return false };
    [&model.roughness, &model.thickness].into_iter().any(|input| input.value > 0.0 || input.map.is_some())
}

/// Returns the class of a material of this least and greatest opacity.
fn class(range: [f64; 2]) -> &'static str {
    match range.map(|opacity| opacity > SOLID) {
        [true, _] => "",
        [_, true] => CUTOUT_CLASS,
        _ => TRANSLUCENT_CLASS,
    }
}

fn add_maps(builder: &mut MaterialBuilder, opacity: &ResolvedOpacity) {
    let albedo = builder.source.diffuse.map.as_ref();
    let opacity_map = opacity.map.map(|(map, _)| map);
    let channel = opacity.ramp.channel;
    let is_albedo_alpha = opacity_map.is_some() && opacity_map == albedo && channel == AlphaSource::Stored;
    builder.flag(flag::NO_ALBEDO_MAP, albedo.is_none());
    if let Some(map) = albedo {
        builder.sampler(MapSlot::Albedo, map, if is_albedo_alpha { AlphaSource::Stored } else { AlphaSource::None });
    }
    match opacity_map.filter(|_| !is_albedo_alpha) {
        Some(map) if matches!(opacity.per_channel, Some(PerChannel::Map { .. })) => {
            builder.sampler(MapSlot::OpacityColor, map, AlphaSource::None);
        }
        Some(map) => {
            builder.flag(flag::OPACITY_MAP, true);
            builder.sampler(MapSlot::Opacity, map, channel);
        }
        None => {}
    }
}

/// A material's opacity, now that its images are known. With no map it is the ramp's high end.
struct ResolvedOpacity<'a> {
    ramp: OpacityRamp,
    map: Option<(&'a TextureMap, TexelStatistics)>,
    per_channel: Option<PerChannel>,
    animated: AnimatedOpacity,
}

/// What multiplies the ramp's high end for each of red, green and blue.
#[derive(Clone, Copy)]
enum PerChannel {
    Constant([f64; 3]),
    /// The map's colours take the place of its luminance.
    Map {
        at_white: f64,
        at_black: f64,
    },
}

impl<'a> ResolvedOpacity<'a> {
    fn opaque() -> Self {
        Self { ramp: up_to(1.0), map: None, per_channel: None, animated: AnimatedOpacity::default() }
    }

    fn new(
        material: &'a SourceMaterial,
        scene: &SourceScene,
        textures: &Textures,
        has_vertex_colors: bool,
        animated: AnimatedOpacity,
    ) -> Self {
        let mut stated = Self { animated, ..Self::stated(material, scene, textures) };
        stated.per_channel = stated.per_channel.or(animated.is_tinted.then_some(PerChannel::Constant([1.0; 3])));
        match material.alpha_mode {
            AlphaMode::Opaque => Self::opaque(),
            // The colours of clear texels show too, which premultiplying would lose.
            AlphaMode::Mask { cutoff } if cutoff <= 0.0 => Self::opaque(),
            AlphaMode::Mask { cutoff } if !has_vertex_colors && stated.range()[0] >= cutoff => Self::opaque(),
            AlphaMode::Mask { .. } => Self { per_channel: None, ..stated },
            AlphaMode::Auto | AlphaMode::Blend => stated,
        }
    }

    fn stated(material: &'a SourceMaterial, scene: &SourceScene, textures: &Textures) -> Self {
        let albedo = material.diffuse.map.as_ref().filter(|_| !textures.has_foreign_alpha(material));
        let mut per_channel = None;
        let (map, ramp) = match &material.opacity {
            Opacity::Constant(opacity) => (albedo, up_to(*opacity)),
            Opacity::PerChannel(channels) => {
                let channels @ [red, green, blue] = channels.map(|channel| channel.clamp(0.0, 1.0));
                let is_grey = red.max(green).max(blue) - red.min(green).min(blue) < 1e-3;
                let mean = luminance(channels);
                per_channel = (!is_grey).then(|| PerChannel::Constant(channels.map(|channel| channel / mean)));
                (albedo, up_to(mean))
            }
            Opacity::Map { map, with_alpha, without_alpha } => match textures.statistics_of(map) {
                Some(texels) => {
                    let ramp = if texels.has_alpha() { *with_alpha } else { *without_alpha };
                    per_channel = PerChannel::of_map(ramp).filter(|_| texels.is_colored);
                    (Some(map), ramp)
                }
                // Exporters name the colour map here whether or not it has any alpha.
                None if albedo.is_some_and(|albedo| show_same_file(albedo, map, scene)) => (None, up_to(1.0)),
                // Nothing is known of a missing map, except that the artist wanted to see through it.
                None => (None, up_to(0.5)),
            },
        };
        let map = map.and_then(|map| Some((map, textures.statistics_of(map)?)));
        Self { ramp, map: map.filter(|(_, texels)| texels.is_translucent(ramp.channel)), per_channel, ..Self::opaque() }
    }

    /// Returns the least and the greatest opacity, anywhere and at any time.
    fn range(&self) -> [f64; 2] {
        let OpacityRamp { channel, low, high, .. } = self.ramp;
        let texels = self.map.map_or([u8::MAX; 2], |(_, texels)| texels.range(channel));
        let with_tracks = |still: f64, range: Option<[f64; 2]>| {
            range.map_or([still; 2], |[least, most]| [least.min(still), most.max(still)])
        };
        let (lows, highs) = (with_tracks(low, self.animated.low), with_tracks(high, self.animated.high));
        [0, 1].map(|end| along_ramp(texels, lows[end], highs[end])[end])
    }
}

impl PerChannel {
    fn of_map(OpacityRamp { channel, low, high, per_channel }: OpacityRamp) -> Option<Self> {
        match channel {
            _ if !per_channel || high <= 0.0 => None,
            AlphaSource::Luminance => Some(Self::Map { at_white: 1.0, at_black: low / high }),
            AlphaSource::InverseLuminance => Some(Self::Map { at_white: low / high, at_black: 1.0 }),
            AlphaSource::Stored | AlphaSource::Inverse | AlphaSource::None => None,
        }
    }
}

const fn up_to(high: f64) -> OpacityRamp {
    OpacityRamp { channel: AlphaSource::Stored, low: 0.0, high, per_channel: false }
}

/// Returns the least and the greatest value that a ramp gives a range of texels.
fn along_ramp(texels: [u8; 2], low: f64, high: f64) -> [f64; 2] {
    let [first, second] = texels.map(|value| low + (high - low) * f64::from(value) / 255.0);
    [first.min(second), first.max(second)]
}

/// Returns the least and the greatest share of the light that passes through by transmission, which metal stops.
fn transmission_range(material: &SourceMaterial, textures: &Textures) -> [f64; 2] {
    let ShadingModel::MetallicRoughness(model) = &material.model else { return [0.0; 2] };
    if material.unlit {
        return [0.0; 2];
    }
    let range = |input: &ScalarInput| {
        let mapped = input.map.as_ref().and_then(|map| {
            Some(along_ramp(textures.statistics_of(&map.map)?.channel_range(map.channel), map.low, map.high))
        });
        mapped.unwrap_or([input.value; 2]).map(|value| value.clamp(0.0, 1.0))
    };
    let [least, most] = range(&model.transmission);
    let [least_metallic, most_metallic] = range(&model.metallic);
    [least * (1.0 - most_metallic), most * (1.0 - least_metallic)]
}

/// Autodesk's exporter lists an image again for each use of its file.
fn show_same_file(a: &TextureMap, b: &TextureMap, scene: &SourceScene) -> bool {
    let names_a_file = |data: &&ImageData| !matches!(data, ImageData::File(uri) if uri.is_empty());
    let data = |map: &TextureMap| map.image.map(|image| &scene.images[image].data).filter(names_a_file);
    a.image == b.image || data(a).is_some() && data(a) == data(b)
}
