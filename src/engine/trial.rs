//! Loads and compiles what new nodes need on another thread, so that adding them to a running scene is quick.

use super::{stock::Stock, studio::Studio};
use crate::{
    animation::clips::SceneClips,
    offline::tracer::Tracer,
    render::{
        assets::Assets,
        crowd::Crowd,
        source::{Source, Update},
        viewport::{Purpose, Quality},
    },
    scene::{
        graph::{Graph, Node, NodeId},
        view::View,
        world::World,
    },
};
use vizir_formats::{Error, Result, pipeline::Pipeline};

pub enum Trial {
    Raster(Box<Rehearsal>),
    Traced(Box<Tracer>),
}

impl Trial {
    /// Gives what it has loaded on a device for `subscene`, or the first thing that is wrong. On a device that is lost it
    /// gives nothing: the renderer that takes over loads the whole scene.
    pub fn run(self, subscene: &World) -> Result<Option<Assets>> {
        match self {
            Self::Raster(rehearsal) => {
                let gpu = rehearsal.assets.gpu.clone();
                match gpu.guarded(|| rehearsal.run(subscene)) {
                    Err(_) if gpu.is_lost() => Ok(None),
                    outcome => outcome.map(Some),
                }
            }
            Self::Traced(mut tracer) => tracer.sync(subscene).map(|()| None),
        }
    }
}

/// A copy of what a renderer has loaded.
pub struct Rehearsal {
    assets: Assets,
    pipeline: Pipeline,
    quality: Quality,
    /// The running scene's lights and fog, since shaders are compiled for those.
    atmosphere: Vec<Node>,
    stand_ins: Vec<StandIns>,
}

/// An item for each part of a running source. A new kind of light needs new shaders for these too.
struct StandIns {
    items: Crowd,
    is_overlay: bool,
}

impl Source for StandIns {
    fn add(&mut self, _: NodeId, _: &World, _: &mut Assets) {}

    fn forget(&mut self, _: &Graph, _: &mut Assets) {}

    fn update(&mut self, _: &mut Update) {}

    fn items(&self) -> &Crowd {
        &self.items
    }

    fn is_overlay(&self) -> bool {
        self.is_overlay
    }
}

impl Rehearsal {
    pub(super) fn new(stock: &Stock, studio: &Studio, world: &World) -> Self {
        let stand_ins = stock.sources.iter().map(|source| {
            let (mut items, mut seen) = (Crowd::default(), rustc_hash::FxHashSet::default());
            let firsts = source.items().all().filter(|item| seen.insert((item.part, item.is_mirrored())));
            firsts.for_each(|item| _ = items.add(item.clone()));
            StandIns { items, is_overlay: source.is_overlay() }
        });
        Self {
            assets: stock.assets.lend(),
            pipeline: studio.pipeline.clone(),
            quality: Quality { size: [16; 2], shadow_side: 16, ..studio.quality },
            atmosphere: stock.atmosphere.iter().filter_map(|&id| world.graph.get(id).cloned()).collect(),
            stand_ins: stand_ins.collect(),
        }
    }

    /// Rehearses a picture of `subscene`, and gives what that loaded, or the first thing that is wrong.
    fn run(self, subscene: &World) -> Result<Assets> {
        let (mut world, mut stock) = (subscene.clone(), Stock::new(self.assets));
        let root = world.graph.root();
        self.atmosphere.iter().for_each(|node| _ = world.graph.copy(root, node));
        world.graph.update();
        stock.sources.extend(self.stand_ins.into_iter().map(|it| Box::new(it) as Box<dyn Source>));
        stock.follow(&world);
        let mut studio = Studio::new(&mut stock, &world, self.pipeline, self.quality)?;
        let (gpu, view) = (stock.assets.gpu.clone(), View::look_at([0.0; 3], [0.0, 0.0, -1.0]));
        let submitted = gpu.checked(|| {
            let mut encoder = gpu.device.create_command_encoder(&Default::default());
            studio.record(&mut stock, (&world, &SceneClips::default()), (&view, Purpose::Loading), &mut encoder);
            gpu.queue.submit([encoder.finish()]);
        });
        submitted.map_err(|cause| Error::new(format!("the graphics device refused the new nodes: {cause}")))?;
        let problem = stock.assets.problems.drain(..).next();
        problem.map_or(Ok(stock.assets), Err)
    }
}
