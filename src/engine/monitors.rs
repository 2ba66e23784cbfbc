//! Cameras that draw into textures, for the mirrors and CCTV monitors of a cab.

use super::{settings::read_pipeline, stock::Stock};
use crate::{
    render::{
        assets::{Assets, outputs::OutputTexture},
        gpu::flat_texture,
        output::{self, Copier, Flips},
        viewport::{self, Purpose, Quality, Subjects, Viewport, Work},
    },
    scene::{
        graph::{Graph, NodeId},
        outputs::{self, OutputCamera},
        view::View,
        world::World,
    },
};
use vizir_formats::{
    Result,
    pipeline::{Conventions, Pipeline},
    scene::Kind,
};
use wgpu::{TextureUsages, TextureView};

pub struct Monitor {
    pub node: NodeId,
    pub viewport: Viewport,
    /// Each level of the texture.
    levels: Vec<TextureView>,
    flips: Flips,
}

impl Monitor {
    /// One for each camera that has an output. `main` is the picture's pipeline, which they use unless they name one.
    pub fn all(stock: &mut Stock, world: &World, main: &Pipeline, quality: Quality) -> Result<Vec<Self>> {
        let (mut monitors, lamps, assets) = (Vec::new(), stock.lamps(world), &mut stock.assets);
        // Finding them in their order takes a walk through the whole scene.
        for OutputCamera { id, node, camera, output } in outputs::cameras(&world.graph).take(stock.outputs.len()) {
            let own = camera
                .pipeline
                .as_ref()
                .map(|name| read_pipeline(&world.content, name, &mut assets.warnings))
                .transpose()?;
            let viewport =
                Viewport::new(assets, &lamps, own.as_ref().unwrap_or(main), Quality { size: output.size, ..quality });
            let viewport =
                viewport.map_err(|error| if error.file().is_none() { node.place.error(error) } else { error })?;

            let usage = TextureUsages::RENDER_ATTACHMENT | TextureUsages::TEXTURE_BINDING;
            let mut descriptor =
                flat_texture(&output.name, output.size, viewport::picture_format(main.conventions), usage);
            descriptor.mip_level_count = descriptor.size.max_mips(wgpu::TextureDimension::D2);
            let texture = assets.gpu.device.create_texture(&descriptor);
            let level = |base_mip_level| {
                texture.create_view(&wgpu::TextureViewDescriptor {
                    base_mip_level,
                    mip_level_count: Some(1),
                    ..Default::default()
                })
            };
            let (name, view) = (output.name.clone(), texture.create_view(&Default::default()));
            assets.outputs.textures.push(OutputTexture { camera: id, scope: node.scope.clone(), name, view });
            // Horde3D leaves the bottom row first, and its content is mapped for that.
            let flips = Flips { rows: main.conventions == Conventions::Vizir, columns: output.mirror };
            monitors.push(Self {
                node: id,
                viewport,
                levels: (0..descriptor.mip_level_count).map(level).collect(),
                flips,
            });
        }
        Ok(monitors)
    }

    /// `None` while its camera is hidden, which switches the monitor off.
    fn view(&self, graph: &Graph, time: f64) -> Option<View> {
        let node = &graph[self.node];
        let Kind::Camera(camera) = &node.kind else { return None };
        node.is_shown().then(|| View::of_node(node, camera).with_time(time))
    }

    /// Makes the texture black, so that no picture holds anything of the one before.
    pub fn clear(&self, encoder: &mut wgpu::CommandEncoder) {
        self.levels.iter().for_each(|level| drop(output::begin_clearing(encoder, level)));
    }

    /// Plans its picture. Gives false while it is switched off.
    pub fn plan(&mut self, assets: &mut Assets, subjects: &mut Subjects, time: f64, purpose: Purpose) -> bool {
        let view = self.view(&subjects.world.graph, time);
        view.map(|view| self.viewport.plan(assets, subjects, &view, purpose)).is_some()
    }

    /// Records what was planned, and copies it into each level of the texture.
    pub fn encode(
        &mut self,
        assets: &Assets,
        copier: &mut Copier,
        encoder: &mut wgpu::CommandEncoder,
        purpose: Purpose,
        work: &mut Work,
    ) {
        self.viewport.encode(assets, encoder, purpose, work);
        let (mut from, mut flips) = (self.viewport.picture(), self.flips);
        for level in &self.levels {
            copier.copy(&assets.gpu, encoder, [from, level], from != self.viewport.picture(), flips);
            (from, flips) = (level, Flips { rows: false, columns: false });
        }
    }
}

/// The cameras whose textures a viewport's last plan shows.
pub fn shown_by(viewport: &Viewport, assets: &Assets) -> Vec<NodeId> {
    let Assets { materials, programs, outputs, .. } = assets;
    let shown = |id| materials.maps(id, programs).filter_map(move |map| outputs.find(map, materials, id));
    viewport.drawn().filter(|_| !outputs.textures.is_empty()).flat_map(shown).map(|texture| texture.camera).collect()
}
