//! Draws a world: its stock, through the viewports of the picture and of the monitors.

use super::{
    monitors::{self, Monitor},
    stock::Stock,
};
use crate::{
    animation::clips::SceneClips,
    render::{
        output::Copier,
        viewport::{Purpose, Quality, Subjects, Viewport, Work},
    },
    scene::{
        outputs::{DependencyOrder, Step},
        view::View,
        world::World,
    },
};
use vizir_formats::{Result, pipeline::Pipeline};

pub struct Studio {
    pub pipeline: Pipeline,
    pub quality: Quality,
    pub main: Viewport,
    /// Those of other sizes, the last used last.
    spares: Vec<Viewport>,
    /// How many sizes are drawn by turns.
    pub sizes: usize,
    monitors: Vec<Monitor>,
    pub copier: Copier,
    /// That of the baked light which its viewports have bound.
    baked_generation: u32,
}

impl Studio {
    pub fn new(stock: &mut Stock, world: &World, pipeline: Pipeline, quality: Quality) -> Result<Self> {
        let monitors = Monitor::all(stock, world, &pipeline, quality)?;
        let lamps = stock.lamps(world);
        let main = Viewport::new(&mut stock.assets, &lamps, &pipeline, quality)?;
        stock.assets.load_textures(pipeline.conventions);
        Ok(Self {
            pipeline,
            quality,
            main,
            spares: Vec::new(),
            sizes: 1,
            monitors,
            copier: Copier::default(),
            baked_generation: stock.assets.baked.generation,
        })
    }

    /// Brings everything up to date with the world's nodes.
    pub fn follow(&mut self, stock: &mut Stock, world: &World) -> Result<()> {
        stock.follow(world);
        let is_current = |monitor: &Monitor| stock.outputs.binary_search(&monitor.node).is_ok();
        let has_all_monitors = self.monitors.len() == stock.outputs.len() && self.monitors.iter().all(is_current);
        if self.baked_generation != stock.assets.baked.generation
            || !self.main.suits(&stock.lamps(world))
            || !has_all_monitors
        {
            stock.assets.outputs.textures.clear();
            // The new viewports may need no shadow maps.
            stock.assets.shadow_maps = None;
            let new = Self::new(stock, world, self.pipeline.clone(), self.quality)?;
            *self = Self { sizes: self.sizes, copier: std::mem::take(&mut self.copier), ..new };
        }
        let retired = stock.sweep(world);
        if !retired.is_empty() {
            let monitors = self.monitors.iter_mut().map(|monitor| &mut monitor.viewport);
            monitors.chain(&mut self.spares).chain([&mut self.main]).for_each(|viewport| viewport.undress(&retired));
        }
        Ok(())
    }

    /// Gives whether a new viewport had to be made.
    pub fn resize(&mut self, stock: &mut Stock, world: &World, size: [u32; 2]) -> Result<bool> {
        if size == self.quality.size {
            return Ok(false);
        }
        let (spare, lamps) = (self.spares.iter().position(|viewport| viewport.size() == size), stock.lamps(world));
        let viewport = match spare {
            Some(index) => self.spares.remove(index),
            None => Viewport::new(&mut stock.assets, &lamps, &self.pipeline, Quality { size, ..self.quality })?,
        };
        self.spares.push(std::mem::replace(&mut self.main, viewport));
        self.spares.drain(..(self.spares.len() + 1).saturating_sub(self.sizes));
        self.quality.size = size;
        Ok(spare.is_none())
    }

    /// Records a view into the main viewport's picture.
    pub fn record(
        &mut self,
        Stock { assets, sources, atmosphere, .. }: &mut Stock,
        (world, clips): (&World, &SceneClips),
        (view, purpose): (&View, Purpose),
        encoder: &mut wgpu::CommandEncoder,
    ) -> Work {
        let Self { main, monitors, copier, .. } = self;
        let (mut subjects, mut work) = (Subjects { world, clips, atmosphere, sources }, Work::default());
        let is_loading = purpose == Purpose::Loading;
        assets.counters.receive();
        main.plan(assets, &mut subjects, view, purpose);
        let monitor_purpose = if is_loading { purpose } else { Purpose::Texture };
        let shown =
            if is_loading { monitors.iter().map(|it| it.node).collect() } else { monitors::shown_by(main, assets) };
        let mut order = DependencyOrder::new(shown);
        while let Some(step @ (Step::Plan(camera) | Step::Draw(camera))) = order.next() {
            let Some(monitor) = monitors.iter_mut().find(|monitor| monitor.node == camera) else { continue };
            match step {
                Step::Plan(_) => {
                    monitor.clear(encoder);
                    if monitor.plan(assets, &mut subjects, view.time, monitor_purpose) {
                        order.draw_after(camera, monitors::shown_by(&monitor.viewport, assets));
                    }
                }
                Step::Draw(_) => monitor.encode(assets, copier, encoder, monitor_purpose, &mut work),
            }
        }
        main.encode(assets, encoder, purpose, &mut work);
        if work.is_counted {
            assets.counters.send(encoder)
        } else {
            assets.counters.values = [0; 2]
        }
        work
    }
}
