//! Loads and compiles what new nodes need on another thread, so that adding them to a running scene is quick.
//!
//! The thread warms up a small rasteriser of its own, on a fork of the running one's resources. Merging that fork back
//! fills the caches.

use super::{
    gpu_scene::{
        GpuScene,
        baked_light::BakedLight,
        environment_light::EnvironmentLight,
        instance::RenderInstance,
        provider::{DrawProvider, ProviderContext},
    },
    rasterizer::{Frame, Rasterizer},
    resources::{Resources, batches::BatchId},
    views::view_set::{ViewSet, ViewSetDesc},
};
use crate::{
    animation::clips::SceneClips,
    scene::{
        graph::{Node, NodeId},
        view::View,
        world::World,
    },
};
use rustc_hash::FxHashSet;
use std::time::Instant;
use vizir_formats::Result;

/// The side of the warm-up's picture and shadow maps, in pixels.
const SIDE: u32 = 16;

/// All that the thread needs of a running rasteriser.
pub struct RasterPreload {
    resources: Resources,
    baked_light: BakedLight,
    environment_light: EnvironmentLight,
    views: ViewSetDesc,
    /// The running scene's live lights, environments and fog, since shaders are compiled for those.
    lights_and_fog: Vec<Node>,
    /// A new kind of light needs new programs for the running scene's batches too.
    scene_batches: StandIns,
    overlay_batches: StandIns,
}

/// What a warm-up has made.
pub struct Preloaded {
    pub resources: Resources,
    /// They hold what providers share between renderers, and are to be kept until the running one has the nodes.
    pub providers: Vec<Box<dyn DrawProvider>>,
}

impl RasterPreload {
    pub fn new(running: &Rasterizer, world: &World) -> Self {
        let mut views = ViewSetDesc { max_shadow_side: SIDE, ..running.views.desc.clone() };
        views.settings.size = [SIDE; 2];
        let overlays = running.scene.overlay_sets().flat_map(|set| set.iter());
        let overlay_batches: FxHashSet<_> = overlays.map(RenderInstance::batch).collect();
        let scene_batches = running.scene.draw_order.batches().filter(|batch| !overlay_batches.contains(batch));
        Self {
            resources: running.resources.fork(),
            baked_light: running.scene.baked_light.fork(),
            environment_light: running.scene.environment_light.clone(),
            views,
            lights_and_fog: world.lighting_nodes().cloned().collect(),
            scene_batches: StandIns { batches: scene_batches.collect(), is_overlay: false },
            overlay_batches: StandIns { batches: overlay_batches.into_iter().collect(), is_overlay: true },
        }
    }

    /// Returns the resources with all that `subscene` needs, or its first error. On a device that is lost it returns
    /// nothing: the renderer that takes over loads the whole scene.
    pub fn run(self, subscene: &World, providers: Vec<Box<dyn DrawProvider>>) -> Result<Option<Preloaded>> {
        let _span = tracing::info_span!("preload").entered();
        let gpu = self.resources.gpu().clone();
        match gpu.guarded(|| self.warm_up(subscene, providers)) {
            Err(_) if gpu.is_lost() => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    fn warm_up(self, subscene: &World, mut providers: Vec<Box<dyn DrawProvider>>) -> Result<Preloaded> {
        let mut world = subscene.clone();
        let root = world.graph.root();
        for node in &self.lights_and_fog {
            world.graph.copy(root, node);
        }
        world.graph.update();
        providers.push(Box::new(self.scene_batches));
        providers.push(Box::new(self.overlay_batches));

        let mut resources = self.resources;
        let mut scene = GpuScene::new(providers, self.baked_light, self.environment_light, false);
        scene.sync(&world, &mut resources);
        let views = ViewSet::new(self.views, &world, &scene, &mut resources)?;
        let mut rasterizer = Rasterizer::assemble(resources, scene, views);
        let view = &View::look_at([0.0; 3], [0.0, 0.0, -1.0]);
        rasterizer.submit(
            Frame { world: &world, clips: &SceneClips::default(), view, target: None },
            true,
            Instant::now(),
        );
        rasterizer.resources.loader.take_first_error()?;
        Ok(Preloaded { resources: rasterizer.resources, providers: rasterizer.scene.into_providers() })
    }
}

/// Offers an instance of each of some batches.
struct StandIns {
    /// The batches that have no instance yet.
    batches: Vec<BatchId>,
    is_overlay: bool,
}

impl DrawProvider for StandIns {
    fn add(&mut self, _: NodeId, ProviderContext { instances, .. }: &mut ProviderContext) {
        for batch in self.batches.drain(..) {
            instances.add(RenderInstance::without_node(batch));
        }
    }

    fn remove(&mut self, _: NodeId, _: &mut ProviderContext) {}

    fn is_overlay(&self) -> bool {
        self.is_overlay
    }
}
