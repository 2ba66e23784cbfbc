//! What a scene file says of its animation: its clips, and the values that their tracks drive.

use super::Light;
use crate::{
    Result,
    keyword::{Keyword, keywords},
    track::DEFAULT_FPS,
    xml::{Element, Writer},
};
use serde::{Deserialize, Serialize};

/// The clip that plays on the scene's clock.
#[derive(Clone, Debug, PartialEq)]
pub struct ClipLink {
    /// The `.anim` resource.
    pub name: String,
    /// The clip's frames a second.
    pub fps: f64,
    /// The scene time of its frame 0, in seconds.
    pub start: f64,
}

/// A `<Clip>`: a name by which the application can play an `.anim` resource on the scene's nodes.
#[derive(Clone, Debug, PartialEq)]
pub struct NamedClip {
    /// What the artist calls it.
    pub name: String,
    /// The `.anim` resource.
    pub resource: String,
    /// Its frames a second.
    pub fps: f64,
}

impl NamedClip {
    pub(super) fn read(element: &Element) -> Result<Self> {
        Ok(Self {
            name: element.required_string("name")?,
            resource: element.required_string("animation")?,
            fps: element.positive("fps")?.unwrap_or(DEFAULT_FPS),
        })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.open("Clip").text("name", &self.name).text("animation", &self.resource).value("fps", self.fps).close();
    }
}

/// An `<Animated>`: a value of its parent node that a track's translation replaces.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct AnimatedValue {
    /// Which value.
    pub value: NodeValue,
    /// The track's name, in every clip that drives the value.
    pub track: String,
}

/// A value of a node, of up to three numbers.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum NodeValue {
    /// 0 hides the node with its subtree, 1 shows it, and a value between fades it.
    Visibility,
    /// Of a light.
    Light(LightValue),
    /// Some components of a uniform of a mesh's material.
    Uniform {
        /// The uniform's name.
        name: String,
        /// The components, from 0 to 3, that the track's x, y and z replace.
        components: Vec<u8>,
    },
}

keywords! {
    /// A value of a light that can be animated.
    #[derive(Serialize, Deserialize)]
    LightValue {
        /// With its intensity.
        Color,
        /// `fov`, `hotspot` and `exponent`.
        Cone,
        /// `radius` and `fade_start`.
        Radius,
        /// The constant, linear and quadratic terms.
        Attenuation,
    }
}

impl LightValue {
    /// Every value.
    pub const ALL: [Self; 4] = [Self::Color, Self::Cone, Self::Radius, Self::Attenuation];

    /// Returns the value that a light has.
    pub fn of(self, light: &Light) -> [f64; 3] {
        match self {
            Self::Color => light.color,
            Self::Cone => [light.fov, light.hotspot, light.exponent],
            Self::Radius => [light.range(), light.fade_start, 0.0],
            Self::Attenuation => light.attenuation,
        }
    }

    /// Gives a light the nearest value that it can have.
    pub fn set(self, light: &mut Light, value @ [x, y, z]: [f64; 3]) {
        match self {
            Self::Color => light.color = value,
            Self::Cone => {
                light.fov = x.clamp(1e-3, 360.0);
                light.hotspot = y.clamp(0.0, 360.0);
                light.exponent = z.max(0.0);
            }
            Self::Radius => {
                light.radius = Some(x.max(1e-6));
                light.fade_start = y.max(0.0);
            }
            Self::Attenuation => light.attenuation = value,
        }
    }
}

const VISIBILITY: &str = "Visibility";
/// As a material's `<Uniform>` calls them.
const COMPONENTS: &[u8; 4] = b"abcd";

impl AnimatedValue {
    pub(super) fn read(element: &Element) -> Result<Self> {
        let value = if let Some(name) = element.string("uniform") {
            let letters = element.text("components").unwrap_or("abc");
            let index = |letter: u8| COMPONENTS.iter().position(|&known| known == letter).map(|index| index as u8);
            let components = letters.bytes().map(index).collect::<Option<Vec<u8>>>();
            let refusal = || element.error(format!("components=\"{letters}\" is not 1 to 3 of the letters a to d"));
            let components = components.filter(|it| (1..=3).contains(&it.len())).ok_or_else(refusal)?;
            NodeValue::Uniform { name, components }
        } else {
            match element.required_string("value")? {
                word if word.eq_ignore_ascii_case(VISIBILITY) => NodeValue::Visibility,
                word => NodeValue::Light(
                    LightValue::from_word(&word).map_err(|cause| element.error(format!("{cause}, {VISIBILITY}")))?,
                ),
            }
        };
        Ok(Self { value, track: element.required_string("track")? })
    }

    pub(super) fn write(&self, out: &mut Writer) {
        out.open("Animated");
        match &self.value {
            NodeValue::Visibility => out.text("value", VISIBILITY),
            NodeValue::Light(value) => out.text("value", value.word()),
            NodeValue::Uniform { name, components } => {
                let letters: String = components.iter().map(|&index| char::from(COMPONENTS[index as usize])).collect();
                out.text("uniform", name).text("components", &letters)
            }
        };
        out.text("track", &self.track).close();
    }
}
