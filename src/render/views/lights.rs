//! Finds the lights of a view, and the features that shaders are compiled for.

use crate::{
    model::{bounds::Frustum, light::LightingFeatures},
    render::{
        draw::lighting::{SceneFeatures, ShadowPages, ViewLight},
        gpu_scene::GpuScene,
        passes::shadow_maps::layout,
    },
    scene::{bakes::InnerScenes, lights::LightNode, world::World},
};

/// Returns the live lights that may reach into a frustum, or else all, by serial number and with no shadow layers yet.
/// Hidden ones are among them. `inner` numbers the bakes.
pub fn view_lights<'a>(
    world: &'a World,
    scene: &GpuScene,
    frustum: Option<&Frustum>,
    inner: &InnerScenes,
) -> Vec<ViewLight<'a>> {
    let view_light = |LightNode { id, node, light }: LightNode<'a>| ViewLight {
        id,
        light,
        node,
        shadow_layers: 0..0,
        baked_in: world.bakes.scene_of_light(id).map_or(0, |scene| inner.number(scene)) as i32,
    };
    let Some(frustum) = frustum else { return world.live_lights().map(view_light).collect() };
    let mut ids = scene.lights.reaching(frustum);
    ids.sort_by_cached_key(|&id| world.graph[id].serial);
    ids.into_iter().filter_map(|id| world.light(id)).map(view_light).collect()
}

pub fn features(world: &World, scene: &GpuScene, has_shadows: bool) -> SceneFeatures {
    let nodes = scene.lights.of_each_kind().map(|id| &world.graph[id]).chain(world.atmosphere_nodes());
    SceneFeatures {
        lighting: LightingFeatures::of(nodes.map(|node| &node.kind)),
        bakes: scene.baked_light.kinds,
        shadow_pages: if has_shadows { layout::pages(scene.lights.shadow_demand) } else { ShadowPages::default() },
    }
}
