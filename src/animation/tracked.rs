//! Which values of a node tracks can drive, other than its transform.

use crate::scene::graph::Node;
use vizir_formats::scene::{Kind, NodeValue};

/// One of a node's values that can name a track.
#[derive(Clone, Copy, PartialEq)]
pub enum Value<'a> {
    Animated(&'a NodeValue),
    /// By its index among the model's weights.
    MorphWeight(usize),
}

/// Returns a node's values that can name tracks, with those names. A value's place in this list is its *slot*.
pub fn tracked_values(node: &Node) -> impl Iterator<Item = (Value<'_>, Option<&str>)> {
    let morphs = if let Kind::Model(model) = &node.kind { model.morphs.as_slice() } else { &[] };
    let morphs = morphs.iter().enumerate().map(|(index, morph)| (Value::MorphWeight(index), morph.track.as_deref()));
    node.animated.iter().map(|animated| (Value::Animated(&animated.value), Some(&*animated.track))).chain(morphs)
}
