//! Assigns shadow layers to the scene's lights, and finds the features that shaders are compiled for.

use crate::{
    render::{
        draw::lighting::{SceneFeatures, ViewLight},
        gpu_scene::GpuScene,
        passes::shadow_maps::layers::LayerAllocator,
    },
    scene::{bakes::InnerScenes, lights::LightNode, world::World},
};

/// Returns each live light, shown or not, with the layers that it gets if there are shadow maps. `inner` numbers the
/// bakes.
pub fn view_lights<'a>(world: &'a World, inner: &InnerScenes) -> Vec<ViewLight<'a>> {
    let mut layers = LayerAllocator::default();
    let view_light = |LightNode { id, node, light }: LightNode<'a>| ViewLight {
        light,
        node,
        shadow_layers: layers.allocate(light.desc),
        baked_in: world.bakes.scene_of_light(id).map_or(0, |scene| inner.number(scene)) as i32,
    };
    world.live_lights().map(view_light).collect()
}

pub fn features(world: &World, scene: &GpuScene, has_shadows: bool) -> SceneFeatures {
    let mut layers = LayerAllocator::default();
    for LightNode { light, .. } in world.live_lights().filter(|_| has_shadows) {
        layers.allocate(light.desc);
    }
    SceneFeatures { lighting: world.lighting_features(), bakes: scene.baked_light.kinds, shadow_layers: layers.count }
}
