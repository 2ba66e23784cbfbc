//! `SourceScene`: what a reader makes of a model file, whatever its format.
//!
//! It is plain data that borrows nothing from the file, and its parts refer to each other by index. Space is
//! right-handed, +Y up, in metres, and colours are linear. A reader has allowed for every exporter's quirks, and its
//! indices into the scene's own lists are in range. `process` checks the rest: vertex indices, and that numbers fit.
//!
//! A part whose faults matter only if it is drawn carries its own `warnings`, which `process` reports or drops.

mod animation;
mod axes;
mod camera;
mod light;
mod material;
mod mesh;
mod nodes;
mod polygon;

pub use animation::{MaterialValue, NamedClip, Property, SourceClip, SourceClips, SourceTrack, TrackValues};
pub use axes::AxisConversion;
pub use camera::{CameraMotion, Optics, SourceCamera};
pub use light::{SHADOW_MAPS, UNLIMITED_RANGE, inverse_square_light};
pub use material::{
    AlphaMode, BlinnPhong, Bump, BumpKind, ChannelMap, ColorInput, ImageData, MetallicRoughness, Opacity, OpacityRamp,
    ScalarInput, ShadingModel, SourceImage, SourceMaterial, TextureMap, linear_from_picked,
};
pub use mesh::{
    Attribute, CornerIndices, Influence, Joint, MAX_UV_SETS, MeshShape, MorphOffset, MorphShape, MorphTarget, NO_INDEX,
    Primitive, Skin, SourceMesh, pack_normal, pack_tangent,
};
pub use nodes::{NewNode, NodeFlags, NodeTree, NodeTreeBuilder};
pub use polygon::Triangulator;

use glam::{DAffine3, DMat3, DVec3};
use vizir_formats::{Result, SourceLocation, Warnings, scene::Light};

pub struct SourceScene {
    /// What the reader did to the file's axes to make them Y-up, without the unit. `process` needs it to apply the user's
    /// up axis, and applies the user's scale too, so a reader knows of neither.
    pub scene_from_file: DMat3,
    pub nodes: NodeTree,
    /// Sorted by node, as `cameras` and `lights` are.
    pub mesh_instances: Vec<MeshInstance>,
    pub cameras: Vec<SourceCamera>,
    pub lights: Vec<SourceLight>,
    pub meshes: Vec<SourceMesh>,
    pub materials: Vec<SourceMaterial>,
    /// The names of all the file's materials, the unused ones too. With these a material's file keeps its name when the
    /// artist starts to use another of the same name.
    pub material_names: Vec<String>,
    pub images: Vec<SourceImage>,
    /// A reader leaves it and `fps` at their defaults, and `sampling` sets them.
    pub clips: SourceClips,
    /// The rate at which clips and cameras were sampled.
    pub fps: f64,
}

/// A mesh, as one node shows it. The mesh has at least one primitive.
pub struct MeshInstance {
    pub place: SourceLocation,
    pub node: usize,
    pub mesh: usize,
    /// One for each of the mesh's primitives.
    pub materials: Vec<MaterialBinding>,
    pub double_sided: bool,
    /// The node of each joint of the mesh's skin, unless that is missing.
    pub joint_nodes: Vec<Option<usize>>,
    /// Its own weights for the first of the mesh's morph targets, if it has any.
    pub morph_weights: Box<[f64]>,
    pub warnings: Warnings,
}

/// The material of one primitive of an instance.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct MaterialBinding {
    pub material: usize,
    /// The values of [`TextureMap::uv_name`] that mean the primitive's second UV set. Any other means its first.
    pub second_uv_names: Vec<String>,
}

impl MaterialBinding {
    /// Returns the primitive's UV set, 0 or 1, that one of the material's maps lies on.
    pub fn uv_set_of(&self, map: &TextureMap) -> usize {
        usize::from(self.second_uv_names.contains(&map.uv_name))
    }
}

pub struct SourceLight {
    pub place: SourceLocation,
    pub node: usize,
    /// The name that is used if neither its node nor any ancestor has one.
    pub name: String,
    /// The light shines along its own -Z.
    pub node_from_light: DAffine3,
    pub light: Light,
}

/// Returns whether a number is finite in the single precision of the files that are written.
pub fn fits_f32(value: f64) -> bool {
    (value as f32).is_finite()
}

/// Returns whether a position, and its difference from any other such, is finite in single precision.
pub fn is_usable_position(position: DVec3) -> bool {
    fits_f32(2.0 * position.abs().element_sum())
}

/// Refuses a transform whose numbers have overflowed.
pub fn check_transform(transform: &DAffine3, place: impl FnOnce() -> SourceLocation) -> Result<()> {
    if transform.to_cols_array().into_iter().all(fits_f32) {
        Ok(())
    } else {
        Err(place().error("the node's transform is too large for a number to hold"))
    }
}
