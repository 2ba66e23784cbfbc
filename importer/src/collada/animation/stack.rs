//! A run of transform elements as a function of time.

use super::channels::{ChannelSet, ElementChannels};
use crate::{
    collada::{transform, xml::Element},
    sampling::Curves,
};
use glam::DAffine3;
use vizir_formats::Result;

struct AnimatedTransform<'a> {
    /// The product of the static elements between it and the animated one before it.
    outer: DAffine3,
    name: &'a str,
    static_values: Vec<f64>,
    channels: ElementChannels<'a>,
}

/// The transforms of one node, with each static run multiplied out.
pub struct TransformStack<'a> {
    animated: Vec<AnimatedTransform<'a>>,
    innermost: DAffine3,
}

impl<'a> TransformStack<'a> {
    pub fn new(node: Element<'a>, channels: &ChannelSet<'a, '_>) -> Result<Self> {
        let mut animated = Vec::new();
        let mut static_run = DAffine3::IDENTITY;
        for element in transform::elements(node) {
            let name = element.name();
            let static_values = transform::values(element)?;
            match channels.on(element) {
                None => static_run *= transform::matrix(name, &static_values),
                Some(channels) => animated.push(AnimatedTransform {
                    outer: std::mem::take(&mut static_run),
                    name,
                    static_values,
                    channels,
                }),
            }
        }
        Ok(Self { animated, innermost: static_run })
    }

    pub fn curves(&self) -> Curves<'a> {
        self.animated.iter().flat_map(|element| element.channels.curves()).collect()
    }

    /// The transform at `time`, in the file's space.
    pub fn at(&self, time: f64) -> DAffine3 {
        let mut buffer = [0.0; 16];
        let product = self.animated.iter().fold(DAffine3::IDENTITY, |product, element| {
            let values = &mut buffer[..element.static_values.len()];
            values.copy_from_slice(&element.static_values);
            element.channels.apply(time, values);
            product * element.outer * transform::matrix(element.name, values)
        });
        product * self.innermost
    }
}
