//! Finds the lights of a view, and the features that shaders are compiled for.

use crate::{
    model::{
        bounds::{Aabb, Frustum},
        camera::Camera,
        exposure::LightUnit,
        light::LightingFeatures,
    },
    render::{
        cull::culler::Culler,
        draw::lighting::{SceneFeatures, ShadowPages, ViewLight},
        gpu_scene::{GpuScene, reflection_probes::Capture},
        passes::shadow_maps::{
            cascades::Cascades,
            layout::{self, AtlasLayout},
        },
    },
    scene::{bakes::InnerScenes, lights::LightNode, world::World},
};
use vizir_formats::pipeline::Lighting;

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

/// Returns whether a light shines in a view. A sky with no sun and no moon does not, and so needs no shadow maps.
pub fn is_on(ViewLight { id, light, node, .. }: &ViewLight, world: &World, capture: Option<Capture>) -> bool {
    let is_shown = capture.map_or(node.is_shown(), |capture| capture.is_lit_by(*id));
    is_shown && (light.is_lamp() || light.brightness() > 0.0 || !world.has_sky())
}

/// Returns the unit of a view's light. A reflection probe's layer is for any hour, and so is not adapted to this one.
pub fn unit(world: &World, lighting: Lighting, capture: Option<Capture>) -> LightUnit {
    match lighting {
        Lighting::Physical if capture.is_some_and(|capture| capture.layer.is_some()) => world.physical_light_unit(),
        Lighting::Physical => world.adapted(world.physical_light_unit()),
        Lighting::BlinnPhong => world.adapted(LightUnit::default()),
    }
}

/// Numbers the lights' shadow maps. Far cascades in which the camera sees nothing are left out, and so are neither drawn
/// nor read.
pub fn assign_shadow_layers(
    lights: &mut [ViewLight],
    layout: &AtlasLayout,
    camera: &Camera,
    scene: &Aabb,
    culler: Culler,
) {
    let mut next = 0;
    for ViewLight { id, light, shadow_layers, .. } in lights {
        let Some(allotment) = layout.allotments.get(id) else { continue };
        let count = match light.is_lamp() || !culler.is_on {
            true => allotment.tiles.len() as u32,
            false => Cascades::new(light.desc, camera, scene).needed(|depth| culler.sees_beyond(camera, depth)),
        };
        *shadow_layers = next..next + count;
        next += count;
    }
}

pub fn features(world: &World, scene: &GpuScene, has_shadows: bool) -> SceneFeatures {
    let nodes = scene.lights.of_each_kind().map(|id| &world.graph[id]).chain(world.atmosphere_nodes());
    SceneFeatures {
        lighting: LightingFeatures::of(nodes.map(|node| &node.kind)),
        bakes: scene.baked_light.kinds,
        shadow_pages: if has_shadows { layout::pages(scene.lights.shadow_demand) } else { ShadowPages::default() },
    }
}
