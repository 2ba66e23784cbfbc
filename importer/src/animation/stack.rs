//! A run of transform elements as a function of time.

use super::{
    channels::{self, Channel, Channels},
    step,
};
use crate::read::{document::Element, numbers::fits};
use glam::DAffine3;
use vizir_formats::Result;

pub use super::curve::affine;

/// The transform elements of a node, outermost first.
pub fn steps(node: Element<'_>) -> impl Iterator<Item = Element<'_>> {
    node.children().filter(|child| step::arity(child.name()).is_some())
}

fn values(element: Element) -> Result<Vec<f64>> {
    let (values, name) = (element.finite()?, element.name());
    match step::arity(name) {
        Some(arity) if arity != values.len() => {
            Err(element.error(format!("<{name}> holds {} numbers, and needs {arity}", values.len())))
        }
        _ => Ok(values),
    }
}

/// Refuses a transform whose numbers have overflowed. `node` is the one to blame.
pub fn checked(node: Element, affine: DAffine3) -> Result<DAffine3> {
    let fine = affine.to_cols_array().into_iter().all(fits);
    if fine { Ok(affine) } else { Err(node.error("the node's transform is too large for a number to hold")) }
}

/// The transform that a node states, in the file's space.
pub fn stated(node: Element) -> Result<DAffine3> {
    steps(node).try_fold(DAffine3::IDENTITY, |outer, step| Ok(outer * step::matrix(step.name(), &values(step)?)))
}

/// A moving element, and the product of the still ones before it.
struct Moving<'a> {
    outer: DAffine3,
    name: &'a str,
    stated: Vec<f64>,
    channels: &'a [Channel<'a>],
}

/// The transforms of one node or a line of nodes, with each still run multiplied out.
pub struct Stack<'a> {
    moving: Vec<Moving<'a>>,
    innermost: DAffine3,
}

impl<'a> Stack<'a> {
    /// `nodes` run from the outermost in.
    pub fn new(nodes: impl IntoIterator<Item = Element<'a>>, channels: &'a Channels<'a>) -> Result<Self> {
        let (mut moving, mut still) = (Vec::new(), DAffine3::IDENTITY);
        for element in nodes.into_iter().flat_map(steps) {
            let (name, stated) = (element.name(), values(element)?);
            match channels.on(element) {
                [] => still *= step::matrix(name, &stated),
                channels => moving.push(Moving { outer: std::mem::take(&mut still), name, stated, channels }),
            }
        }
        Ok(Self { moving, innermost: still })
    }

    pub fn channels(&self) -> impl Iterator<Item = &'a Channel<'a>> {
        self.moving.iter().flat_map(|step| step.channels)
    }

    /// The transform at `time`, in the file's space.
    pub fn at(&self, time: f64) -> DAffine3 {
        let mut buffer = [0.0; 16];
        let product = self.moving.iter().fold(DAffine3::IDENTITY, |product, step| {
            let values = &mut buffer[..step.stated.len()];
            values.copy_from_slice(&step.stated);
            channels::apply(step.channels, time, values);
            product * step.outer * step::matrix(step.name, values)
        });
        product * self.innermost
    }
}
