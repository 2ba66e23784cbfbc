//! Cameras that draw into textures, for the mirrors and CCTV monitors of a cab.

use super::{settings::read_pipeline, stock::Stock};
use crate::{
    render::{
        assets::Assets,
        gpu::flat_texture,
        output::{self, Copier, Flips},
        viewport::{self, Purpose, Quality, Subjects, Viewport, Work},
    },
    scene::{
        graph::{Graph, NodeId},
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
    /// What materials give as their map.
    pub name: String,
}

impl Monitor {
    /// One for each camera that has an output. `main` is the picture's pipeline, which they use unless they name one.
    pub fn all(stock: &mut Stock, world: &World, main: &Pipeline, quality: Quality) -> Result<Vec<Self>> {
        let (mut monitors, lamps, assets) = (Vec::new(), stock.lamps(world), &mut stock.assets);
        for (id, node) in stock.outputs.iter().map(|&id| (id, &world.graph[id])) {
            let Kind::Camera(camera) = &node.kind else { continue };
            let Some(output) = &camera.output else { continue };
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
            assets.textures.drawn.insert(output.name.clone(), texture.create_view(&Default::default()));
            // Horde3D leaves the bottom row first, and its content is mapped for that.
            let flips = Flips { rows: main.conventions == Conventions::Vizir, columns: output.mirror };
            monitors.push(Self {
                node: id,
                viewport,
                levels: (0..descriptor.mip_level_count).map(level).collect(),
                flips,
                name: output.name.clone(),
            });
        }
        Ok(monitors)
    }

    /// Whether a viewport's last plan drew a material that shows this monitor.
    pub fn is_seen_by(&self, viewport: &Viewport, assets: &Assets) -> bool {
        let shows = |id| {
            assets
                .materials
                .layers(id, &[])
                .into_iter()
                .any(|it| assets.materials[it].material.samplers.iter().any(|it| it.map == self.name))
        };
        viewport.drawn().any(shows)
    }

    /// `None` while its camera is hidden, which switches the monitor off.
    fn view(&self, graph: &Graph, time: f64) -> Option<View> {
        let node = &graph[self.node];
        let Kind::Camera(camera) = &node.kind else { return None };
        node.is_shown().then(|| View::of_node(self.node, camera, node.world()).with_time(time))
    }

    /// Makes the texture black, so that no picture holds anything of the one before.
    pub fn clear(&self, encoder: &mut wgpu::CommandEncoder) {
        self.levels.iter().for_each(|level| drop(output::begin_clearing(encoder, level)));
    }

    pub fn draw(
        &mut self,
        (assets, copier): (&mut Assets, &mut Copier),
        subjects: &mut Subjects,
        (time, purpose): (f64, Purpose),
        (encoder, work): (&mut wgpu::CommandEncoder, &mut Work),
    ) {
        let Some(view) = self.view(&subjects.world.graph, time) else { return };
        self.viewport.plan(assets, subjects, &view, purpose);
        self.viewport.encode(assets, encoder, purpose, work);
        let (mut from, mut flips) = (self.viewport.picture(), self.flips);
        for level in &self.levels {
            copier.copy(&assets.gpu, encoder, [from, level], from != self.viewport.picture(), flips);
            (from, flips) = (level, Flips { rows: false, columns: false });
        }
    }
}
