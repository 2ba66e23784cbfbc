//! What a channel drives: a node's property, or one that `KHR_animation_pointer` names.

use crate::gltf::json::{ChannelTarget, Index};
use xxhash_rust::xxh3::xxh3_64;

/// The item of the file that a channel drives.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Owner {
    Node(Index),
    Material(Index),
    Camera(Index),
    Light(Index),
}

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Property {
    Translation,
    Rotation,
    Scale,
    Weights,
    /// One of a node's morph weights.
    Weight(usize),
    Visible,

    BaseColor,
    Metallic,
    Roughness,
    Emissive,
    EmissiveStrength,
    BaseColorOffset,
    /// The UV offset of another map, by a hash of its path. It can only follow the base colour's.
    OtherOffset(u64),

    YFov,
    AspectRatio,
    XMag,
    YMag,
    ZNear,
    ZFar,

    Color,
    Intensity,
    Range,
    InnerCone,
    OuterCone,
}

impl Property {
    /// Returns the numbers in one of its values, unless that depends on the mesh.
    pub fn width(self) -> Option<usize> {
        match self {
            Self::Weights => None,
            Self::Rotation | Self::BaseColor => Some(4),
            Self::Translation | Self::Scale | Self::Emissive | Self::Color => Some(3),
            Self::BaseColorOffset | Self::OtherOffset(_) => Some(2),
            _ => Some(1),
        }
    }
}

/// Returns `None` for a target that clips cannot drive.
pub fn parse(target: &ChannelTarget) -> Option<(Owner, Property)> {
    let Some(pointer) = target.pointer() else {
        return Some((Owner::Node(target.node?), node_property(&target.path)?));
    };
    let item = |list: &str| {
        let (index, path) = pointer.strip_prefix(list)?.split_once('/')?;
        Some((Index::new(index.parse::<u32>().ok()? as usize), path))
    };
    if let Some((index, path)) = item("/nodes/") {
        Some((Owner::Node(index), node_property(path)?))
    } else if let Some((index, path)) = item("/materials/") {
        Some((Owner::Material(index), material_property(path)?))
    } else if let Some((index, path)) = item("/cameras/") {
        Some((Owner::Camera(index), camera_property(path)?))
    } else {
        let (index, path) = item("/extensions/KHR_lights_punctual/lights/")?;
        Some((Owner::Light(index), light_property(path)?))
    }
}

fn node_property(path: &str) -> Option<Property> {
    match path {
        "translation" => Some(Property::Translation),
        "rotation" => Some(Property::Rotation),
        "scale" => Some(Property::Scale),
        "weights" => Some(Property::Weights),
        "extensions/KHR_node_visibility/visible" => Some(Property::Visible),
        _ => path.strip_prefix("weights/")?.parse().ok().map(Property::Weight),
    }
}

fn material_property(path: &str) -> Option<Property> {
    match path {
        "pbrMetallicRoughness/baseColorFactor" => Some(Property::BaseColor),
        "pbrMetallicRoughness/metallicFactor" => Some(Property::Metallic),
        "pbrMetallicRoughness/roughnessFactor" => Some(Property::Roughness),
        "emissiveFactor" => Some(Property::Emissive),
        "extensions/KHR_materials_emissive_strength/emissiveStrength" => Some(Property::EmissiveStrength),
        _ => match path.strip_suffix("/extensions/KHR_texture_transform/offset")? {
            "pbrMetallicRoughness/baseColorTexture" => Some(Property::BaseColorOffset),
            map => Some(Property::OtherOffset(xxh3_64(map.as_bytes()))),
        },
    }
}

fn camera_property(path: &str) -> Option<Property> {
    match path {
        "perspective/yfov" => Some(Property::YFov),
        "perspective/aspectRatio" => Some(Property::AspectRatio),
        "orthographic/xmag" => Some(Property::XMag),
        "orthographic/ymag" => Some(Property::YMag),
        "perspective/znear" | "orthographic/znear" => Some(Property::ZNear),
        "perspective/zfar" | "orthographic/zfar" => Some(Property::ZFar),
        _ => None,
    }
}

fn light_property(path: &str) -> Option<Property> {
    match path {
        "color" => Some(Property::Color),
        "intensity" => Some(Property::Intensity),
        "range" => Some(Property::Range),
        "spot/innerConeAngle" => Some(Property::InnerCone),
        "spot/outerConeAngle" => Some(Property::OuterCone),
        _ => None,
    }
}
