//! Skins: their joints, and the influences of any number of `JOINTS_n` and `WEIGHTS_n` sets.

use super::{layout::PrimitiveLayout, vertices::Vertices};
use crate::{
    gltf::{
        binary::{BinaryData, Fingerprint},
        json::{ElementType, Index, Root},
        tree::affine,
    },
    source::{Influence, Joint, Skin},
};
use glam::DAffine3;
use vizir_formats::{Result, SourceLocation};

/// What a mesh takes from a skin. The copies of a character have skins of their own, which are equal in this.
#[derive(PartialEq, Eq, Hash)]
pub struct BindPose {
    joints: usize,
    inverse_bind_matrices: Option<Fingerprint>,
}

impl BindPose {
    /// Also checks the skin's links.
    pub fn new(root: &Root, data: &BinaryData, index: Index) -> Result<Self> {
        let (skin, place) = (&root.skins[index], root.skins.place(index));
        skin.joints.iter().try_for_each(|&joint| root.nodes.get(joint, &place).map(drop))?;
        let matrices = skin.inverse_bind_matrices.map(|matrices| data.fingerprint(matrices, &place));
        Ok(Self { joints: skin.joints.len(), inverse_bind_matrices: matrices.transpose()? })
    }
}

/// Returns a skin with no influences yet. Its [`BindPose`] must have been made.
pub fn read(root: &Root, data: &BinaryData, index: Index, mesh_place: &SourceLocation) -> Result<Skin> {
    let (skin, place) = (&root.skins[index], root.skins.place(index));
    let matrices = skin.inverse_bind_matrices.map(|it| data.accessor(it, &[ElementType::Mat4], &place)).transpose()?;
    if let Some(count) = matrices.as_ref().map(|matrices| matrices.count).filter(|&count| count < skin.joints.len()) {
        return Err(place.error(format!("it has {count} inverse bind matrices for {} joints", skin.joints.len())));
    }
    let mut joints = Vec::new();
    for (number, &node) in skin.joints.iter().enumerate() {
        let name = root.nodes[node].name.get().map_or_else(|| format!("nodes[{}]", node.get()), String::from);
        data.charge(1, size_of::<Joint>() + name.len(), &place)?;
        let inverse_bind = matrices.as_ref().map_or(DAffine3::IDENTITY, |it| affine(&it.get(number).map(f64::from)));
        joints.push(Joint { name, inverse_bind });
    }
    Ok(Skin { place, joints, influences: Vec::new(), influences_place: mesh_place.clone() })
}

/// Appends the influences on a primitive's vertices.
pub fn add_influences(skin: &mut Skin, data: &BinaryData, layout: &PrimitiveLayout, vertices: &Vertices) -> Result<()> {
    let vertex_bytes = size_of::<Vec<Influence>>() + layout.influences.len() * size_of::<[Influence; 4]>();
    data.charge(vertices.elements.len(), vertex_bytes, &layout.positions.place)?;
    let first = skin.influences.len();
    skin.influences.resize(first + vertices.elements.len(), Vec::new());
    for set in &layout.influences {
        let joints = set.joints.open(data, &[ElementType::Vec4])?;
        let weights = set.weights.open(data, &[ElementType::Vec4])?;
        for (influences, &element) in skin.influences[first..].iter_mut().zip(&vertices.elements) {
            let pairs = joints.get::<4>(element as usize).into_iter().zip(weights.get::<4>(element as usize));
            for (joint, weight) in pairs.filter(|&(_, weight)| weight > 0.0 && weight.is_finite()) {
                if !(0.0..skin.joints.len() as f32).contains(&joint) {
                    let cause =
                        format!("element {element} names joint {joint}, and the skin has {}", skin.joints.len());
                    return Err(joints.place.error(cause));
                }
                influences.push(Influence { joint: joint as u32, weight: weight.into() });
            }
        }
    }
    Ok(())
}
