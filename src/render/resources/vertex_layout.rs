//! The layouts of vertex buffers, and how a shader's inputs find their attributes in them.

use crate::render::shader::{interface::GpuInstance, reflect::VertexInput};
use bytemuck::{Pod, Zeroable};
use glam::I16Vec3;
use std::{borrow::Cow, mem::offset_of};
use vizir_formats::geometry::{FULL_WEIGHT, Geometry};
use wgpu::VertexFormat;

/// One value of each vertex. GLSL finds it by name, and WGSL by location.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Attribute {
    pub name: Cow<'static, str>,
    pub location: u32,
    pub format: VertexFormat,
    pub offset: u64,
}

pub const fn attribute(name: &'static str, location: u32, format: VertexFormat, offset: u64) -> Attribute {
    Attribute { name: Cow::Borrowed(name), location, format, offset }
}

/// The layout of one vertex buffer.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct StreamLayout {
    pub stride: u64,
    pub attributes: Vec<Attribute>,
}

/// The attributes that every geometry has.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Vertex {
    pub position: [f32; 3],
    pub normal: [i16; 4],
    pub uv: [f32; 2],
}

impl Vertex {
    /// The locations here, in [`ExtraVertex`] and in [`SkinVertex`] are those of Horde3D's OpenGL 4 shaders.
    pub const ATTRIBUTES: [Attribute; 3] = [
        attribute("vertPos", 0, VertexFormat::Float32x3, 0),
        attribute("normal", 1, VertexFormat::Snorm16x4, 12),
        attribute("texCoords0", 5, VertexFormat::Float32x2, 20),
    ];

    pub fn all_of(geometry: &Geometry) -> Vec<Self> {
        let vertex = |(index, &position): (usize, _)| {
            let [x, y, z] = geometry.normals.get(index).copied().unwrap_or_default();
            Self { position, normal: [x, y, z, 0], uv: geometry.uvs[0].get(index).copied().unwrap_or_default() }
        };
        geometry.positions.iter().enumerate().map(vertex).collect()
    }
}

/// The attributes that only some geometries have.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct ExtraVertex {
    pub tangent: [i16; 4],
    uv: [f32; 2],
    color: [u8; 4],
}

impl ExtraVertex {
    pub const ATTRIBUTES: [Attribute; 3] = [
        attribute("tangent", 2, VertexFormat::Snorm16x4, 0),
        attribute("texCoords1", 6, VertexFormat::Float32x2, 8),
        attribute("vertColor", 7, VertexFormat::Unorm8x4, 16),
    ];

    const DEFAULT: Self = Self { tangent: [0; 4], uv: [0.0; 2], color: [255; 4] };

    /// Returns `None` if the geometry has none of these attributes.
    pub fn all_of(geometry: &Geometry) -> Option<Vec<Self>> {
        let Geometry { normals, tangents, bitangents, uvs, colors, .. } = geometry;
        let lengths = [tangents.len(), uvs[1].len(), colors.len()];
        let vertex = |index: usize| {
            let [normal, tangent, bitangent] = [normals, tangents, bitangents]
                .map(|stream| I16Vec3::from_array(stream.get(index).copied().unwrap_or_default()));
            let is_left_handed = normal.as_vec3().cross(tangent.as_vec3()).dot(bitangent.as_vec3()) < 0.0;
            Self {
                tangent: tangent.extend(if is_left_handed { -i16::MAX } else { i16::MAX }).into(),
                uv: *uvs[1].get(index).unwrap_or(&Self::DEFAULT.uv),
                color: *colors.get(index).unwrap_or(&Self::DEFAULT.color),
            }
        };
        (lengths != [0; 3]).then(|| (0..geometry.positions.len()).map(vertex).collect())
    }
}

/// The first four joints of a skinned vertex.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct SkinVertex {
    joints: [u16; 4],
    weights: [u16; 4],
}

impl SkinVertex {
    pub const ATTRIBUTES: [Attribute; 2] =
        [attribute("joints", 3, VertexFormat::Uint16x4, 0), attribute("weights", 4, VertexFormat::Unorm16x4, 8)];

    const DEFAULT: Self = Self { joints: [0; 4], weights: [FULL_WEIGHT, 0, 0, 0] };

    /// Returns `None` if the geometry has no skin.
    pub fn all_of(geometry: &Geometry) -> Option<Vec<Self>> {
        let Geometry { positions, joint_indices, weights, .. } = geometry;
        let vertex = |index: usize| Self {
            joints: *joint_indices.get(index).unwrap_or(&Self::DEFAULT.joints),
            weights: *weights.get(index).unwrap_or(&Self::DEFAULT.weights),
        };
        (!joint_indices.is_empty() || !weights.is_empty()).then(|| (0..positions.len()).map(vertex).collect())
    }
}

/// Where a vertex's own start and end among its geometry's further influences.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct FurtherInfluenceRange {
    start: u32,
    end: u32,
}

impl FurtherInfluenceRange {
    pub const ATTRIBUTES: [Attribute; 1] = [attribute("", 13, VertexFormat::Uint32x2, 0)];

    /// Returns `None` if no vertex has more than four joints.
    pub fn all_of(geometry: &Geometry) -> Option<Vec<Self>> {
        let all = &geometry.further_influences;
        let start_of = |vertex: usize| all.partition_point(|further| (further.vertex as usize) < vertex) as u32;
        let range = |vertex| Self { start: start_of(vertex), end: start_of(vertex + 1) };
        (!all.is_empty()).then(|| (0..geometry.positions.len()).map(range).collect())
    }
}

/// The values of the attributes that a mesh lacks.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct DefaultVertex {
    further: FurtherInfluenceRange,
    skin: SkinVertex,
    extra: ExtraVertex,
}

impl DefaultVertex {
    pub const VALUES: Self = Self {
        further: FurtherInfluenceRange { start: 0, end: 0 },
        skin: SkinVertex::DEFAULT,
        extra: ExtraVertex::DEFAULT,
    };

    fn layout() -> StreamLayout {
        let parts: [(usize, &[Attribute]); 3] = [
            (offset_of!(Self, further), &FurtherInfluenceRange::ATTRIBUTES),
            (offset_of!(Self, skin), &SkinVertex::ATTRIBUTES),
            (offset_of!(Self, extra), &ExtraVertex::ATTRIBUTES),
        ];
        let attributes = parts.into_iter().flat_map(|(start, attributes)| {
            attributes.iter().map(move |own| Attribute { offset: start as u64 + own.offset, ..own.clone() })
        });
        StreamLayout { stride: 0, attributes: attributes.collect() }
    }
}

pub const LIGHT_MAP_ATTRIBUTES: [Attribute; 1] = [attribute("", 12, VertexFormat::Float32x3, 0)];

/// A [`GpuInstance`] as vertex inputs. Shaders can also index `instances`, which is slower on some adapters.
const INSTANCE_ATTRIBUTES: [Attribute; 4] = [
    attribute("", 8, VertexFormat::Float32x4, 0),
    attribute("", 9, VertexFormat::Float32x4, 16),
    attribute("", 10, VertexFormat::Float32x4, 32),
    attribute("", 11, VertexFormat::Uint32x2, 48),
];

/// What an input that no stream has gets: the zeros with which [`DefaultVertex::VALUES`] starts.
const ZEROS: Attribute = attribute("", u32::MAX, VertexFormat::Float32x2, 0);

/// The layouts of all the vertex buffers of a draw. The first is that of the instances. The last has a stride of 0, and
/// holds the [`DefaultVertex`].
#[derive(PartialEq, Eq, Hash)]
pub struct VertexLayout(Vec<StreamLayout>);

/// The attributes that a shader reads from one vertex buffer.
pub struct BoundStream {
    pub stride: u64,
    pub step_mode: wgpu::VertexStepMode,
    pub attributes: Vec<wgpu::VertexAttribute>,
}

impl VertexLayout {
    pub fn new(mesh_streams: Vec<StreamLayout>) -> Self {
        let instances =
            StreamLayout { stride: size_of::<GpuInstance>() as u64, attributes: INSTANCE_ATTRIBUTES.into() };
        Self([instances].into_iter().chain(mesh_streams).chain([DefaultVertex::layout()]).collect())
    }

    /// Finds each of a shader's inputs by its name, or else by the location that its author gave it.
    pub fn bind(&self, inputs: &[VertexInput]) -> Vec<BoundStream> {
        let empty = |(slot, stream): (usize, &StreamLayout)| BoundStream {
            stride: stream.stride,
            step_mode: if slot == 0 { wgpu::VertexStepMode::Instance } else { wgpu::VertexStepMode::Vertex },
            attributes: Vec::new(),
        };
        let mut streams: Vec<_> = self.0.iter().enumerate().map(empty).collect();
        let attributes = || {
            let streams = self.0.iter().enumerate();
            streams.flat_map(|(slot, stream)| stream.attributes.iter().map(move |attribute| (slot, attribute)))
        };
        for input in inputs {
            let found = attributes()
                .find(|(_, attribute)| input.name.as_deref() == Some(&attribute.name))
                .or_else(|| attributes().find(|(_, attribute)| input.declared_location == Some(attribute.location)));
            let (slot, &Attribute { format, offset, .. }) = found.unwrap_or((self.0.len() - 1, &ZEROS));
            streams[slot].attributes.push(wgpu::VertexAttribute { format, offset, shader_location: input.location });
        }
        streams
    }
}
