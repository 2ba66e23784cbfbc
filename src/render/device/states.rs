//! An FX section's states in wgpu's terms.

use super::target::{AttachmentFormat, DEPTH_FORMAT};
use vizir_formats::{
    material::{Filtering, Sampler},
    scene::Topology,
    shader::{Address, BlendFactor, CullMode, DepthFunction, FillMode, Filter, RenderStates, SamplerDeclaration},
};
use wgpu::CompareFunction;

/// `is_mirrored` says that the transform has flipped the winding.
pub fn primitive(states: &RenderStates, topology: Topology, is_mirrored: bool) -> wgpu::PrimitiveState {
    wgpu::PrimitiveState {
        topology: match topology {
            Topology::TriangleList | Topology::Patches => wgpu::PrimitiveTopology::TriangleList,
            Topology::LineList => wgpu::PrimitiveTopology::LineList,
            Topology::PointList => wgpu::PrimitiveTopology::PointList,
        },
        // Drawing with the bottom row first flips the winding too.
        front_face: if is_mirrored { wgpu::FrontFace::Ccw } else { wgpu::FrontFace::Cw },
        cull_mode: match states.cull {
            CullMode::Back => Some(wgpu::Face::Back),
            CullMode::Front => Some(wgpu::Face::Front),
            CullMode::None => None,
        },
        polygon_mode: match states.fill {
            FillMode::Solid => wgpu::PolygonMode::Fill,
            FillMode::Wireframe => wgpu::PolygonMode::Line,
        },
        ..Default::default()
    }
}

pub fn depth(states: &RenderStates, format: &AttachmentFormat) -> Option<wgpu::DepthStencilState> {
    let [plain, reversed] = match states.depth_function {
        _ if !states.depth_test => [CompareFunction::Always; 2],
        DepthFunction::Always => [CompareFunction::Always; 2],
        DepthFunction::Equal => [CompareFunction::Equal; 2],
        DepthFunction::Less => [CompareFunction::Less, CompareFunction::Greater],
        DepthFunction::LessEqual => [CompareFunction::LessEqual, CompareFunction::GreaterEqual],
        DepthFunction::Greater => [CompareFunction::Greater, CompareFunction::Less],
        DepthFunction::GreaterEqual => [CompareFunction::GreaterEqual, CompareFunction::LessEqual],
    };
    let away = if format.reversed_depth { -1 } else { 1 } * i32::from(states.depth_bias);
    format.has_depth.then(|| wgpu::DepthStencilState {
        format: DEPTH_FORMAT,
        depth_write_enabled: Some(states.depth_test && states.depth_write),
        depth_compare: Some(if format.reversed_depth { reversed } else { plain }),
        stencil: Default::default(),
        // The constant part is for triangles that face the eye, and so have no slope.
        bias: wgpu::DepthBiasState { constant: 16 * away, slope_scale: away as f32, clamp: 0.0 },
    })
}

pub fn blend(states: &RenderStates, format: &AttachmentFormat) -> Option<wgpu::BlendState> {
    let [src_factor, dst_factor] = states.blend?.map(|factor| match factor {
        BlendFactor::Zero => wgpu::BlendFactor::Zero,
        BlendFactor::One => wgpu::BlendFactor::One,
        BlendFactor::SrcAlpha => wgpu::BlendFactor::SrcAlpha,
        BlendFactor::OneMinusSrcAlpha => wgpu::BlendFactor::OneMinusSrcAlpha,
        BlendFactor::DestAlpha => wgpu::BlendFactor::DstAlpha,
        BlendFactor::OneMinusDestAlpha => wgpu::BlendFactor::OneMinusDstAlpha,
        BlendFactor::SrcColor => wgpu::BlendFactor::Src,
        BlendFactor::OneMinusSrcColor => wgpu::BlendFactor::OneMinusSrc,
        BlendFactor::DestColor => wgpu::BlendFactor::Dst,
        BlendFactor::OneMinusDestColor => wgpu::BlendFactor::OneMinusDst,
        BlendFactor::Src1Color => wgpu::BlendFactor::Src1,
    });
    Some(blend_state(src_factor, dst_factor, format))
}

/// Returns the blending that weighs the source and the destination by two factors.
pub fn blend_state(
    src_factor: wgpu::BlendFactor,
    dst_factor: wgpu::BlendFactor,
    format: &AttachmentFormat,
) -> wgpu::BlendState {
    let color = wgpu::BlendComponent { src_factor, dst_factor, operation: wgpu::BlendOperation::Add };
    let adds_no_alpha = format.is_tone_mapped && src_factor != wgpu::BlendFactor::Dst;
    let alpha =
        if adds_no_alpha { wgpu::BlendComponent { src_factor: wgpu::BlendFactor::Zero, ..color } } else { color };
    wgpu::BlendState { color, alpha }
}

/// How a texture is read: the declaration's states after the material's overrides and the device's limits.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct SamplerKey {
    pub address: [Address; 2],
    pub filter: Filter,
    pub anisotropy: u16,
}

impl SamplerKey {
    /// For a render target's buffer or a shader's default texture.
    pub fn declared(declaration: &SamplerDeclaration) -> Self {
        Self { address: [declaration.address; 2], filter: declaration.filter, anisotropy: 1 }
    }

    /// For a material's image. The settings' filtering beats the material's, but spares what a shader reads in a way of
    /// its own, such as a lookup table.
    pub fn given(
        declaration: &SamplerDeclaration,
        given: &Sampler,
        from_settings: Option<Filtering>,
        max_anisotropy: u16,
    ) -> Self {
        let filtering = from_settings.filter(|_| declaration.filter == Filter::Trilinear).or(given.filter);
        let (filter, anisotropy) = match filtering {
            None => (declaration.filter, declaration.max_anisotropy.min(max_anisotropy)),
            Some(Filtering::Nearest) => (Filter::None, 1),
            Some(Filtering::Bilinear) => (Filter::Bilinear, 1),
            Some(Filtering::Trilinear) => (Filter::Trilinear, 1),
            Some(Filtering::Anisotropic) => (Filter::Trilinear, if max_anisotropy > 1 { max_anisotropy } else { 8 }),
        };
        Self { address: given.address.map(|address| address.unwrap_or(declaration.address)), filter, anisotropy }
    }

    pub fn descriptor(&self, features: wgpu::Features) -> wgpu::SamplerDescriptor<'static> {
        let [u, v] = self.address.map(|address| match address {
            Address::Wrap => wgpu::AddressMode::Repeat,
            Address::Mirror => wgpu::AddressMode::MirrorRepeat,
            Address::Border if features.contains(wgpu::Features::ADDRESS_MODE_CLAMP_TO_BORDER) => {
                wgpu::AddressMode::ClampToBorder
            }
            Address::Clamp | Address::Border => wgpu::AddressMode::ClampToEdge,
        });
        let texel_filter =
            if self.filter == Filter::None { wgpu::FilterMode::Nearest } else { wgpu::FilterMode::Linear };
        let is_trilinear = self.filter == Filter::Trilinear;
        wgpu::SamplerDescriptor {
            address_mode_u: u,
            address_mode_v: v,
            address_mode_w: u,
            mag_filter: texel_filter,
            min_filter: texel_filter,
            mipmap_filter: if is_trilinear { wgpu::MipmapFilterMode::Linear } else { wgpu::MipmapFilterMode::Nearest },
            anisotropy_clamp: if is_trilinear { self.anisotropy.max(1) } else { 1 },
            border_color: [u, v]
                .contains(&wgpu::AddressMode::ClampToBorder)
                .then_some(wgpu::SamplerBorderColor::TransparentBlack),
            ..Default::default()
        }
    }
}
