//! A material's maps: the bitmap behind each texture, and how it lies on the surface.

use super::images::{Images, has_image};
use crate::{
    fbx::properties::{Moment, Properties, short_name},
    source::{Opacity, OpacityRamp, ScalarInput, TextureMap},
};
use glam::{DAffine2, DMat2, DVec2, DVec3, Vec3Swizzles};
use rustc_hash::FxHashSet;
use ufbx::{BlendMode, MaterialMap, ShaderTextureType, Texture, WrapMode};
use vizir_formats::{
    SourceLocation, WarningKind, Warnings,
    material::{AlphaSource, model_shader::Channel},
    shader::Address,
};

/// How many textures are looked at in search of one map's bitmap. Their links may form a loop.
const MAX_GRAPH_TEXTURES: usize = 64;

/// The slots of Maya's Stingray material that hold its viewport's own light.
const VIEWPORT_SLOTS: &[&str] = &["TEX_brdf_lut", "TEX_global_diffuse_cube", "TEX_global_specular_cube"];

/// Reads the maps of one material, and notes which of its textures that has used.
pub struct Maps<'a, 'i> {
    pub place: SourceLocation,
    pub warnings: Warnings,
    images: &'a mut Images<'i>,
    used: FxHashSet<u32>,
}

impl<'a, 'i> Maps<'a, 'i> {
    pub fn new(place: SourceLocation, images: &'a mut Images<'i>) -> Self {
        Self { place, warnings: Warnings::default(), images, used: FxHashSet::default() }
    }

    pub fn warn(&mut self, cause: impl std::fmt::Display) {
        self.warnings.add(WarningKind::Material, &self.place, cause);
    }

    /// Returns the map of an input, unless it has none or the artist has switched it off.
    pub fn of(&mut self, input: &MaterialMap) -> Option<TextureMap> {
        let texture = input.texture.as_deref()?;
        self.pass_over(texture);
        input.texture_enabled.then(|| self.texture(texture))?
    }

    /// Returns the map of a colour, and the layer that multiplies it if there is one, such as dirt.
    pub fn with_detail(&mut self, input: &MaterialMap) -> [Option<TextureMap>; 2] {
        match input.texture.as_deref().filter(|_| input.texture_enabled).map(|texture| &*texture.layers) {
            Some([base, top]) if top.blend_mode == BlendMode::Multiply => {
                [base, top].map(|it| self.texture(&it.texture))
            }
            _ => [self.of(input), None],
        }
    }

    /// Returns a number, which the input's map replaces.
    pub fn scalar(&mut self, input: &MaterialMap, value: f64) -> ScalarInput {
        ScalarInput::replaced(value, self.of(input), input.texture.as_deref().map_or(Channel::Luminance, channel))
    }

    pub fn texture(&mut self, texture: &Texture) -> Option<TextureMap> {
        self.pass_over(texture);
        let name = &texture.element.name;
        let Some(bitmap) = bitmap(texture) else {
            self.warn(format!("the map \"{name}\" has no image, and is left out; bake it to a bitmap"));
            return None;
        };
        if !is_only_a_wrapper(texture, bitmap) {
            self.warn(format!("of the map \"{name}\" only the first bitmap is used; bake it to one"));
        }
        let properties = Properties::of(&bitmap.element);
        let input = |name| bitmap.shader.as_ref().and_then(|shader| ufbx::find_shader_texture_input(shader, name));
        let address = match input("WrapMode").map(|mode| &*mode.value_str) {
            Some("mirror") => [Address::Mirror; 2],
            Some("clamp") => [Address::Clamp; 2],
            Some("black") => [Address::Border; 2],
            _ => [bitmap.wrap_u, bitmap.wrap_v]
                .map(|mode| if mode == WrapMode::Clamp { Address::Clamp } else { Address::Wrap }),
        };
        let uv_name = match input("UVSet") {
            Some(channel) => format!("UVChannel_{}", channel.value_int),
            None => properties.text("UVSet").unwrap_or_default().into(),
        };
        let image = self.images.index(bitmap, &self.place);
        Some(TextureMap { uv_name, address, transform: uv_transform(bitmap, None), ..TextureMap::new(Some(image)) })
    }

    /// Notes that nothing is lost by not using a texture.
    pub fn pass_over(&mut self, texture: &Texture) {
        self.used.insert(bitmap(texture).unwrap_or(texture).element.element_id);
    }

    /// Warns of each of the material's textures that is switched on and has not been used.
    pub fn finish(mut self, material: &ufbx::Material) -> Warnings {
        let properties = Properties::of(&material.element);
        let is_off = |slot: &str| properties.flag(&format!("{slot}_on")) == Some(false);
        for link in material
            .textures
            .iter()
            .filter(|it| is_off(&it.material_prop) || VIEWPORT_SLOTS.contains(&short_name(&it.material_prop)))
        {
            self.pass_over(&link.texture);
        }
        for link in &material.textures {
            if self.used.insert(bitmap(&link.texture).unwrap_or(&link.texture).element.element_id) {
                self.warn(format!("the map in the slot \"{}\" is left out", short_name(&link.material_prop)));
            }
        }
        self.warnings
    }
}

/// Returns an opacity that is a map's alpha or, if it has none, its `brightness`.
pub fn opacity(map: TextureMap, brightness: AlphaSource) -> Opacity {
    let ramp = |channel| OpacityRamp { channel, low: 0.0, high: 1.0, per_channel: false };
    Opacity::Map { map, with_alpha: ramp(AlphaSource::Stored), without_alpha: ramp(brightness) }
}

/// Returns the textures that feed one. A layered texture's bottom layer comes first.
fn inputs(texture: &Texture) -> impl Iterator<Item = &Texture> {
    let linked = texture.element.connections_dst.iter().filter_map(|link| ufbx::as_texture(&link.src));
    let layers = texture.layers.iter().map(|layer| &*layer.texture);
    layers.chain(linked.filter(|_| texture.layers.is_empty()))
}

/// Returns the nearest texture with an image in the graph behind `texture`.
pub fn bitmap(texture: &Texture) -> Option<&Texture> {
    let mut queue = vec![texture];
    for next in 0..MAX_GRAPH_TEXTURES {
        let texture = *queue.get(next)?;
        if has_image(texture) {
            return Some(texture);
        }
        queue.extend(inputs(texture).take(MAX_GRAPH_TEXTURES));
    }
    None
}

/// Whether a texture gives its bitmap's texels as they are: it selects an output, has one layer, or makes a bump of them.
fn is_only_a_wrapper(texture: &Texture, bitmap: &Texture) -> bool {
    let passes_through = |texture: &Texture| {
        let name = texture.shader.as_ref().map(|shader| shader.shader_name.to_lowercase());
        let is_neutral = |name: String| ["multioutput", "bump", "normal"].iter().any(|word| name.contains(word));
        inputs(texture).take(2).count() == 1 && name.is_none_or(is_neutral)
    };
    let path = std::iter::successors(Some(texture), |texture| inputs(texture).next()).take(MAX_GRAPH_TEXTURES);
    path.take_while(|texture| !std::ptr::eq(*texture, bitmap)).all(passes_through)
}

/// The outputs of 3ds Max's OSL bitmaps are the colour, and then each channel.
fn channel(texture: &Texture) -> Channel {
    let selector = texture.shader.as_ref().filter(|shader| shader.type_ == ShaderTextureType::SelectOutput);
    match selector.map(|shader| shader.main_texture_output_index) {
        Some(1) => Channel::Red,
        Some(2) => Channel::Green,
        Some(3) => Channel::Blue,
        Some(4) => Channel::Alpha,
        _ => Channel::Luminance,
    }
}

/// Returns the transform from the mesh's UVs to a bitmap's.
pub fn uv_transform(bitmap: &Texture, moment: Option<Moment>) -> DAffine2 {
    let properties = Properties { element: &bitmap.element, moment };
    let prefix = bitmap.shader.as_ref().map_or("", |shader| &shader.prop_prefix);
    let value = |name: &str, default: DVec3| properties.vector(&format!("{prefix}{name}")).unwrap_or(default);
    let about = |pivot: &str, linear: DAffine2| {
        let pivot = value(pivot, DVec3::ZERO).xy();
        DAffine2::from_translation(pivot) * linear * DAffine2::from_translation(-pivot)
    };
    let transform = if bitmap.shader.is_some() {
        // As UberBitmap computes it. The other OSL bitmaps have only its scale.
        let is_real_world = value("RealWorld", DVec3::ZERO).x != 0.0;
        let size = ["RealWidth", "RealHeight"].map(|name| if is_real_world { value(name, DVec3::ONE).x } else { 1.0 });
        DAffine2::from_scale(value("Tiling", DVec3::ONE).xy() / DVec2::from(size) / value("Scale", DVec3::ONE).x)
            * about("RotCenter", DAffine2::from_angle(value("Rotate", DVec3::ZERO).x.to_radians()))
            * DAffine2::from_translation(-value("Offset", DVec3::ZERO).xy())
    } else {
        let is_swapped = properties.flag("UVSwap") == Some(true);
        DAffine2::from_translation(value("Translation", DVec3::ZERO).xy())
            * about("TextureRotationPivot", DAffine2::from_angle(value("Rotation", DVec3::ZERO).z.to_radians()))
            * about("TextureScalingPivot", DAffine2::from_scale(value("Scaling", DVec3::ONE).xy()))
            * DAffine2::from_mat2(if is_swapped { DMat2::from_cols(DVec2::Y, DVec2::X) } else { DMat2::IDENTITY })
    };
    if transform.as_affine2().is_finite() { transform } else { DAffine2::IDENTITY }
}
