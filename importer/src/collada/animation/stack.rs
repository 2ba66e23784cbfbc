//! A run of transform elements as a function of time.

use super::channels::{Channel, Channels, apply_channels};
use crate::collada::{transform, xml::Element};
use glam::DAffine3;
use vizir_formats::Result;

struct AnimatedTransform<'a> {
    /// The product of the static elements between it and the animated one before it.
    outer: DAffine3,
    name: &'a str,
    static_values: Vec<f64>,
    channels: &'a [Channel<'a>],
}

/// The transforms of one node or a path of nodes, with each static run multiplied out.
pub struct TransformStack<'a> {
    animated: Vec<AnimatedTransform<'a>>,
    innermost: DAffine3,
}

impl<'a> TransformStack<'a> {
    /// `nodes` run from the outermost in.
    pub fn new(nodes: impl IntoIterator<Item = Element<'a>>, channels: &'a Channels<'a>) -> Result<Self> {
        let mut animated = Vec::new();
        let mut static_run = DAffine3::IDENTITY;
        for element in nodes.into_iter().flat_map(transform::elements) {
            let name = element.name();
            let static_values = transform::values(element)?;
            match channels.on(element) {
                [] => static_run *= transform::matrix(name, &static_values),
                channels => animated.push(AnimatedTransform {
                    outer: std::mem::take(&mut static_run),
                    name,
                    static_values,
                    channels,
                }),
            }
        }
        Ok(Self { animated, innermost: static_run })
    }

    pub fn channels(&self) -> impl Iterator<Item = &'a Channel<'a>> {
        self.animated.iter().flat_map(|element| element.channels)
    }

    /// The transform at `time`, in the file's space.
    pub fn at(&self, time: f64) -> DAffine3 {
        let mut buffer = [0.0; 16];
        let product = self.animated.iter().fold(DAffine3::IDENTITY, |product, element| {
            let values = &mut buffer[..element.static_values.len()];
            values.copy_from_slice(&element.static_values);
            apply_channels(element.channels, time, values);
            product * element.outer * transform::matrix(element.name, values)
        });
        product * self.innermost
    }
}
