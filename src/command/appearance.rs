//! The commands that change how things look: lights, fog, emitters, material values, highlights and text.

use super::{limits::Limited, macros::command_structs};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use vizir_formats::Result;

command_structs! {
    /// Changes a light, or the colour of light points.
    pub struct SetLight {
        /// The light, or a node that holds just one.
        node: String,
    }
    optional {
        /// Its colour, which may be above 1.
        color: [f64; 3],
        /// Its range in metres.
        #[schemars(range(min = 1e-6, max = 1e9))]
        radius: f64,
        /// The full angle of its cone.
        #[schemars(range(min = 1e-3, max = 360))]
        fov: f64,
        /// The full angle of its inner cone, where it is at full strength. By default its ratio to `fov` is kept.
        #[schemars(range(min = 0, max = 360))]
        hotspot: f64,
    }

    /// Changes the scene's fog, or adds one.
    pub struct SetFog {}
    optional {
        /// Its colour.
        color: [f64; 3],
        /// Its extinction per metre.
        #[schemars(range(min = 0, max = 1e6))]
        density: f64,
        /// The distance at which it starts.
        start: f64,
        /// The distance at which a linear fog hides all.
        end: f64,
    }

    /// Changes a particle emitter.
    pub struct SetEmitter {
        /// The emitter, or a node that holds just one.
        node: String,
    }
    optional {
        /// Particles a second. Those already emitted live on.
        #[schemars(range(min = 0, max = 1e9))]
        rate: f64,
        /// The angle over which their directions spread.
        #[schemars(range(min = 0, max = 360))]
        spread: f64,
        /// The force that acts on them.
        force: [f64; 3],
    }

    /// Sets a uniform of materials. It needs a `node`, a `material` or both.
    pub struct SetUniform {
        /// The uniform's name, such as `matDiffuseCol`.
        uniform: String,
    }
    nullable {
        /// Its first 1 to 4 components. With none, the material's own value comes back.
        value: UniformValue,
    }
    optional {
        /// Only for the meshes from this node down.
        node: String,
        /// Only for this material: its resource name, or its artist's name for it.
        material: String,
    }

    /// Makes the meshes from a node down glow.
    pub struct Highlight {
        /// The node.
        node: String,
    }
    optional {
        /// Amber by default.
        #[schemars(extend("default" = [1.0, 0.55, 0.0]))]
        color: [f32; 3],
        /// False ends the highlight.
        #[schemars(extend("default" = true))]
        on: bool,
        /// Whether it is the observer's highlight, which nobody else sees, and which hides any other from the observer.
        #[schemars(extend("default" = false))]
        observer: bool,
    }

    /// Changes an overlay's text.
    pub struct SetText {
        /// Up to 10,000 bytes.
        #[schemars(length(max = 10_000))]
        text: String,
    }
    optional {
        /// The overlay; by default a caption at the bottom.
        node: String,
        /// Its distance from the left, as a fraction of the picture's width.
        x: f64,
        /// Its distance from the top, as a fraction of the picture's height.
        y: f64,
        /// A line's height, as a fraction of the picture's, from 0.0001 to 1. For a label it is in metres.
        height: f64,
        /// The text's colour.
        color: [f64; 3],
    }
}

/// The value of a [`SetUniform`]. Make it from a number or an array.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a value is a number, or a list of 1 to 4")]
pub enum UniformValue {
    /// The first component.
    Scalar(f32),
    /// The first 1 to 4 components.
    Vector(#[schemars(length(min = 1, max = 4))] Vec<f32>),
}

impl From<f32> for UniformValue {
    fn from(number: f32) -> Self {
        Self::Scalar(number)
    }
}

impl<const N: usize> From<[f32; N]> for UniformValue {
    fn from(numbers: [f32; N]) -> Self {
        Self::Vector(numbers.into())
    }
}

impl Limited for UniformValue {
    fn check_limits(&self) -> Result<usize> {
        match self {
            Self::Scalar(number) => number.check_limits(),
            Self::Vector(numbers) => numbers.check_limits(),
        }
    }
}
