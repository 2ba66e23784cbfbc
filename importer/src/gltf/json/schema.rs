//! The parts of glTF's schema that are read, with the specification's names and defaults.
//!
//! What most items lack is boxed, since a file may hold millions of nodes and accessors.

use super::{
    list::{Count, Index, List, Name},
    material::{Image, Material, Sampler, Texture},
};
use crate::limits;
use serde::{Deserialize, de::IgnoredAny};
use serde_json::value::RawValue;
use std::collections::BTreeMap;
use vizir_formats::SourceLocation;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase", expecting = "a glTF object")]
pub struct Root {
    #[serde(skip)]
    pub place: SourceLocation,
    pub asset: Asset,
    pub scene: Option<Index>,
    #[serde(default)]
    pub extensions_used: List<Box<str>>,
    #[serde(default)]
    pub extensions_required: List<Box<str>>,
    #[serde(default)]
    pub scenes: List<Scene>,
    #[serde(default)]
    pub nodes: List<Node>,
    #[serde(default)]
    pub meshes: List<Mesh>,
    #[serde(default)]
    pub skins: List<Skin>,
    #[serde(default)]
    pub cameras: List<Camera>,
    #[serde(default)]
    pub animations: List<Animation>,
    #[serde(default, deserialize_with = "List::at_most::<{ limits::MATERIALS }, _>")]
    pub materials: List<Material>,
    #[serde(default)]
    pub textures: List<Texture>,
    #[serde(default)]
    pub samplers: List<Sampler>,
    #[serde(default)]
    pub images: List<Image>,
    #[serde(default)]
    pub accessors: List<Accessor>,
    #[serde(default)]
    pub buffer_views: List<BufferView>,
    #[serde(default)]
    pub buffers: List<Buffer>,
    #[serde(default)]
    extensions: RootExtensions,
}

impl Root {
    pub fn lights(&self) -> &List<Light> {
        &self.extensions.lights_punctual.lights
    }

    /// Gives each list its place in the file.
    pub(super) fn locate(&mut self, file: &SourceLocation) {
        self.place = file.clone();
        self.extensions_used.locate(file, "extensionsUsed");
        self.extensions_required.locate(file, "extensionsRequired");
        self.scenes.locate(file, "scenes");
        self.nodes.locate(file, "nodes");
        self.meshes.locate(file, "meshes");
        self.skins.locate(file, "skins");
        self.cameras.locate(file, "cameras");
        self.animations.locate(file, "animations");
        self.materials.locate(file, "materials");
        self.textures.locate(file, "textures");
        self.samplers.locate(file, "samplers");
        self.images.locate(file, "images");
        self.accessors.locate(file, "accessors");
        self.buffer_views.locate(file, "bufferViews");
        self.buffers.locate(file, "buffers");
        self.extensions.lights_punctual.lights.locate(file, "extensions.KHR_lights_punctual.lights");
    }
}

#[derive(Default, Deserialize)]
struct RootExtensions {
    #[serde(default, rename = "KHR_lights_punctual")]
    lights_punctual: Lights,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Lights {
    lights: List<Light>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Asset {
    pub version: String,
    pub min_version: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Scene {
    pub name: Name,
    pub nodes: Box<[Index]>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Node {
    pub name: Name,
    pub children: Box<[Index]>,
    pub mesh: Option<Index>,
    pub skin: Option<Index>,
    pub camera: Option<Index>,
    pub matrix: Option<Box<[f64; 16]>>,
    pub translation: Option<Box<[f64; 3]>>,
    pub rotation: Option<Box<[f64; 4]>>,
    pub scale: Option<Box<[f64; 3]>>,
    pub weights: Box<[f64]>,
    extensions: Option<Box<NodeExtensions>>,
}

impl Node {
    pub fn light(&self) -> Option<Index> {
        Some(self.extensions.as_ref()?.light.as_ref()?.light)
    }

    pub fn is_visible(&self) -> bool {
        self.extensions.as_ref().and_then(|extensions| extensions.visibility.visible).unwrap_or(true)
    }

    /// Returns the attributes of its GPU instances, if it has any.
    pub fn instancing(&self) -> Option<&Attributes> {
        Some(&self.extensions.as_ref()?.instancing.attributes).filter(|it| !it.is_empty() && self.mesh.is_some())
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeExtensions {
    #[serde(rename = "KHR_lights_punctual")]
    light: Option<NodeLight>,
    #[serde(rename = "KHR_node_visibility")]
    visibility: NodeVisibility,
    #[serde(rename = "EXT_mesh_gpu_instancing")]
    instancing: NodeInstancing,
}

#[derive(Deserialize)]
struct NodeLight {
    light: Index,
}

#[derive(Default, Deserialize)]
struct NodeVisibility {
    visible: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct NodeInstancing {
    attributes: Attributes,
}

/// Accessors by their semantics, such as `POSITION`. It is a sorted list, which is far smaller than a map.
#[derive(Default, Deserialize)]
#[serde(from = "BTreeMap<Box<str>, Index>")]
pub struct Attributes(Box<[(Box<str>, Index)]>);

impl From<BTreeMap<Box<str>, Index>> for Attributes {
    fn from(map: BTreeMap<Box<str>, Index>) -> Self {
        Self(map.into_iter().collect())
    }
}

impl Attributes {
    pub fn get(&self, semantic: &str) -> Option<Index> {
        self.0.binary_search_by(|(own, _)| (**own).cmp(semantic)).ok().map(|found| self.0[found].1)
    }

    pub fn iter(&self) -> impl Iterator<Item = (&str, Index)> {
        self.0.iter().map(|(semantic, accessor)| (&**semantic, *accessor))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Mesh {
    pub name: Name,
    pub primitives: Box<[Primitive]>,
    pub weights: Box<[f64]>,
    extras: Option<Box<RawValue>>,
}

impl Mesh {
    /// Returns its primitives and morph targets, each of which counts as a node wherever the mesh is shown.
    pub fn part_count(&self) -> usize {
        self.primitives.len() + self.primitives.iter().map(|primitive| primitive.targets.len()).max().unwrap_or(0)
    }

    /// Returns the names of its morph targets, which tools keep by convention in extras of any shape.
    pub fn target_names(&self) -> Vec<Name> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Extras {
            target_names: Vec<Name>,
        }
        let extras = self.extras.as_ref().and_then(|extras| serde_json::from_str::<Extras>(extras.get()).ok());
        extras.map(|extras| extras.target_names).unwrap_or_default()
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Primitive {
    pub attributes: Attributes,
    pub indices: Option<Index>,
    pub material: Option<Index>,
    pub mode: Mode,
    pub targets: Box<[Attributes]>,
    pub extensions: PrimitiveExtensions,
}

#[derive(Default, Deserialize)]
pub struct PrimitiveExtensions {
    #[serde(rename = "KHR_draco_mesh_compression")]
    pub draco: Option<IgnoredAny>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "Count")]
pub enum Mode {
    Points,
    Lines,
    LineLoop,
    LineStrip,
    #[default]
    Triangles,
    TriangleStrip,
    TriangleFan,
}

impl TryFrom<Count> for Mode {
    type Error = String;

    fn try_from(code: Count) -> Result<Self, String> {
        use Mode::*;
        let modes = [Points, Lines, LineLoop, LineStrip, Triangles, TriangleStrip, TriangleFan];
        modes.get(code.get()).copied().ok_or_else(|| format!("{} is no primitive mode", code.get()))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Skin {
    pub joints: Box<[Index]>,
    pub inverse_bind_matrices: Option<Index>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Camera {
    pub name: Name,
    #[serde(rename = "type")]
    pub kind: Box<str>,
    pub perspective: Option<Box<Projection>>,
    pub orthographic: Option<Box<Projection>>,
}

/// The properties of either projection.
#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Projection {
    pub yfov: Option<f64>,
    pub aspect_ratio: Option<f64>,
    pub xmag: Option<f64>,
    pub ymag: Option<f64>,
    pub znear: Option<f64>,
    pub zfar: Option<f64>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Light {
    pub name: Name,
    #[serde(rename = "type")]
    pub kind: Box<str>,
    pub color: Option<[f64; 3]>,
    pub intensity: Option<f64>,
    pub range: Option<f64>,
    pub spot: Spot,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(default, rename_all = "camelCase")]
pub struct Spot {
    pub inner_cone_angle: f64,
    pub outer_cone_angle: f64,
}

impl Default for Spot {
    fn default() -> Self {
        Self { inner_cone_angle: 0.0, outer_cone_angle: std::f64::consts::FRAC_PI_4 }
    }
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Animation {
    pub name: Name,
    pub channels: Box<[Channel]>,
    pub samplers: Box<[AnimationSampler]>,
}

/// Its links are optional here, since a channel that lacks one costs only itself.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Channel {
    pub sampler: Option<Index>,
    pub target: ChannelTarget,
}

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct ChannelTarget {
    pub node: Option<Index>,
    pub path: Box<str>,
    extensions: TargetExtensions,
}

impl ChannelTarget {
    pub fn pointer(&self) -> Option<&str> {
        self.extensions.pointer.as_ref().map(|extension| &*extension.pointer)
    }
}

#[derive(Default, Deserialize)]
struct TargetExtensions {
    #[serde(rename = "KHR_animation_pointer")]
    pointer: Option<Pointer>,
}

#[derive(Deserialize)]
struct Pointer {
    pointer: Box<str>,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(default)]
pub struct AnimationSampler {
    pub input: Option<Index>,
    pub output: Option<Index>,
    pub interpolation: Interpolation,
}

#[derive(Clone, Copy, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Interpolation {
    #[default]
    Linear,
    Step,
    CubicSpline,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Accessor {
    pub buffer_view: Option<Index>,
    #[serde(default)]
    pub byte_offset: Count,
    pub component_type: ComponentType,
    #[serde(default)]
    pub normalized: bool,
    pub count: Count,
    #[serde(rename = "type")]
    pub element_type: ElementType,
    pub sparse: Option<Box<Sparse>>,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash, Deserialize)]
#[serde(try_from = "Count")]
pub enum ComponentType {
    I8,
    U8,
    I16,
    U16,
    U32,
    F32,
}

impl TryFrom<Count> for ComponentType {
    type Error = String;

    fn try_from(code: Count) -> Result<Self, String> {
        match code.get() {
            5120 => Ok(Self::I8),
            5121 => Ok(Self::U8),
            5122 => Ok(Self::I16),
            5123 => Ok(Self::U16),
            5125 => Ok(Self::U32),
            5126 => Ok(Self::F32),
            other => Err(format!("{other} is no component type")),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum ElementType {
    Scalar,
    Vec2,
    Vec3,
    Vec4,
    Mat2,
    Mat3,
    Mat4,
}

#[derive(Deserialize)]
pub struct Sparse {
    pub count: Count,
    pub indices: SparseIndices,
    pub values: SparseValues,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SparseIndices {
    pub buffer_view: Index,
    #[serde(default)]
    pub byte_offset: Count,
    pub component_type: ComponentType,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SparseValues {
    pub buffer_view: Index,
    #[serde(default)]
    pub byte_offset: Count,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BufferView {
    pub buffer: Index,
    #[serde(default)]
    pub byte_offset: Count,
    pub byte_length: Count,
    #[serde(default)]
    pub byte_stride: Count,
    #[serde(default)]
    extensions: ViewExtensions,
}

impl BufferView {
    pub fn meshopt(&self) -> Option<&Meshopt> {
        self.extensions.khr_meshopt.as_deref().or(self.extensions.ext_meshopt.as_deref())
    }
}

#[derive(Default, Deserialize)]
struct ViewExtensions {
    #[serde(rename = "KHR_meshopt_compression")]
    khr_meshopt: Option<Box<Meshopt>>,
    #[serde(rename = "EXT_meshopt_compression")]
    ext_meshopt: Option<Box<Meshopt>>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Meshopt {
    pub buffer: Index,
    #[serde(default)]
    pub byte_offset: Count,
    pub byte_length: Count,
    pub byte_stride: Count,
    pub count: Count,
    pub mode: MeshoptMode,
    #[serde(default)]
    pub filter: MeshoptFilter,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum MeshoptMode {
    Attributes,
    Triangles,
    Indices,
}

#[derive(Clone, Copy, Default, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum MeshoptFilter {
    #[default]
    None,
    Octahedral,
    Quaternion,
    Exponential,
    Color,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Buffer {
    pub uri: Option<String>,
    pub byte_length: Count,
}
