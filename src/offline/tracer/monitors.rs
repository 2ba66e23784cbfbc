//! Traces the pictures of the cameras that draw textures, each after those that it sees.

use crate::{
    model::texture::{Texture, TextureDesc},
    scene::{
        graph::{Node, NodeId},
        outputs::{self, DependencyOrder, OutputCamera, Step},
        view::View,
        world::World,
    },
};
use rustc_hash::FxHashMap;
use std::sync::Arc;
use vizir_formats::texture::{ChannelType, RgbaImage, Texture as Image, Transfer};

/// How a picture's pixels are stored.
#[derive(Clone, Copy)]
pub enum Encoding {
    /// Red, green and blue in sRGB, a byte each.
    Srgb,
    /// Linear light and an alpha, as half floats. The picture that shows such a monitor exposes and tone-maps it.
    Linear,
}

/// The outcome of tracing one view.
pub struct TracedView {
    /// From the top.
    pub pixels: Vec<u8>,
    pub encoding: Encoding,
    pub triangles: u64,
    /// The cameras whose screens its rays have hit.
    pub monitors_seen: Vec<NodeId>,
}

/// A camera's picture, for the samplers that decode sRGB and for those that do not.
struct MonitorTextures {
    srgb: Arc<Texture>,
    raw: Arc<Texture>,
}

impl MonitorTextures {
    fn of_linear(pixels: Vec<u8>, size: [u32; 2]) -> Self {
        let mut image = Image::flat(size, ChannelType::Float16, pixels.into());
        image.generate_mipmaps();
        let texture = Arc::new(Texture { image, is_downscaled: false });
        Self { srgb: texture.clone(), raw: texture }
    }

    fn of_srgb(rgb: &[u8], [width, height]: [u32; 2]) -> Self {
        let texel = |x, y| {
            let [red, green, blue] = rgb.as_chunks().0[(y * width + x) as usize];
            [red, green, blue, 255].into()
        };
        let mut image = Image { transfer: Transfer::Srgb, ..RgbaImage::from_fn(width, height, texel).into() };
        image.generate_mipmaps();
        let texture = |image| Arc::new(Texture { image, is_downscaled: false });
        Self { srgb: texture(image.clone()), raw: texture(Image { transfer: Transfer::Linear, ..image }) }
    }
}

pub struct Monitors<'a> {
    cameras: Vec<OutputCamera<'a>>,
    traced: FxHashMap<NodeId, MonitorTextures>,
    black: MonitorTextures,
}

impl<'a> Monitors<'a> {
    /// Returns the monitors with every screen black.
    pub fn untraced(world: &'a World) -> Self {
        Self {
            cameras: outputs::cameras(&world.graph).collect(),
            traced: FxHashMap::default(),
            black: MonitorTextures::of_srgb(&[0; 3], [1; 2]),
        }
    }

    /// Only rays can tell which screens a camera sees, since mirrors and glass bend them. So a camera is planned by
    /// tracing it, and is traced again if its rays hit screens that are still to be traced.
    pub fn trace_all(world: &'a World, trace: impl Fn(&Self, &View, [u32; 2]) -> TracedView) -> Self {
        let mut monitors = Self::untraced(world);
        let mut order = DependencyOrder::new(monitors.cameras.iter().map(|camera| camera.id).collect());
        while let Some(step @ (Step::Plan(id) | Step::Draw(id))) = order.next() {
            // A hidden camera switches its monitor off.
            let shown = OutputCamera::of(&world.graph, id).filter(|camera| camera.node.is_shown());
            let Some(camera @ OutputCamera { output, .. }) = shown else { continue };
            let view = View { mirror: [output.mirror, false], ..camera.view(&world.graph) };
            let TracedView { pixels, encoding, monitors_seen, .. } = trace(&monitors, &view, output.size);
            if matches!(step, Step::Plan(_)) && monitors_seen.iter().any(|&seen| !order.is_planned(seen)) {
                order.draw_after(id, monitors_seen);
            } else {
                let textures = match encoding {
                    Encoding::Srgb => MonitorTextures::of_srgb(&pixels, output.size),
                    Encoding::Linear => MonitorTextures::of_linear(pixels, output.size),
                };
                monitors.traced.insert(id, textures);
            }
        }
        monitors
    }

    /// Returns the camera whose texture a map shows on a node, if the map names one.
    pub fn shown_by(&self, map: &TextureDesc, node: &Node) -> Option<NodeId> {
        let name = map.resource.as_ref().filter(|_| map.is_2d())?;
        let named = self.cameras.iter().filter(|camera| camera.output.name == *name);
        outputs::nearest(&node.scope, named.map(|camera| (&camera.node.scope[..], camera.id)))
    }

    /// Returns a camera's texture. It is black until the camera is traced, and for a screen whose camera is gone.
    pub fn texture(&self, camera: Option<NodeId>, is_srgb: bool) -> Arc<Texture> {
        let textures = camera.and_then(|id| self.traced.get(&id)).unwrap_or(&self.black);
        if is_srgb { textures.srgb.clone() } else { textures.raw.clone() }
    }
}
